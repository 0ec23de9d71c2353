"""Teaching, on the whole app with no Slack."""

import pytest

from agents.toolbox.approvers import Approvers
from agents.toolbox.rules import Rule
from agents.toolbox.settings import ToolRule
from agents.types import Allowance, ToolError, Write
from bot.playground.model import code, say, use
from tests.runs.turns import repeat

ACTIVE = "An active customer ordered in the last 90 days:\nSELECT id FROM orders\n  WHERE age < 90"
ADMIN = {"user": "boss", "admin": True}


def remember(text, **more):
    return code(f"import tools\ntools.memory.remember({text!r}, **{ {'scope': 'workspace'} | more!r})")


def save(instructions="Count the herons.", name="bird-count", **more):
    return code(f"import tools\ntools.skills.save({name!r}, 'Counts birds', {instructions!r}, **{more!r})")


async def told(bot, model, text="Hello", **fields):
    """All that the model is sent for a request."""
    model.script(say("Hi."))
    await bot.ask(text, **fields)
    return model.asked[-1].system + model.asked[-1].text


@pytest.mark.slow
async def test_a_definition_reaches_other_channels_after_a_restart_and_a_channels_own_do_not(start, model):
    settings = {
        "instructions": "Our year starts in February.",
        "channels": {"C0FIN": {"instructions": "Use euros."}},
    }
    bot = await start(**settings)
    model.script(remember(ACTIVE), say("Kept."), remember("Ana signs off", scope="channel"), say("Kept."))
    asked = await bot.ask("Remember", channel="C0FIN")
    assert ACTIVE in asked.card.summary and "whole workspace" in asked.card.summary
    await bot.decide(asked, **ADMIN)
    await bot.decide(await bot.ask("And this", channel="C0FIN"))

    bot = await start(**settings)
    there = await told(bot, model, channel="C0OPS", thread="ops")
    assert ACTIVE in there and "February" in there and "euros" not in there and "signs off" not in there
    here = await told(bot, model, channel="C0FIN", thread="fin")
    assert all(words in here for words in (ACTIVE, "February", "euros", "signs off"))
    again = await told(bot, model, channel="C0FIN", thread="fin")
    assert [again.count(words) for words in (ACTIVE, "euros", "signs off")] == [1, 1, 1]
    assert ACTIVE in await told(bot, model, thread="fire", schedule="nightly")

    model.script(use("delegate", tasks=[{"prompt": "Count them"}]), say("Four."), say("Four."))
    await bot.ask("Delegate", channel="C0FIN", thread="team")
    subagent = model.asked[-2]
    assert "<task" in subagent.text and ACTIVE in subagent.text and "euros" in subagent.system


@pytest.mark.slow
async def test_nothing_is_learned_before_a_teacher_approves_whatever_rules_and_grants_say(start, model):
    rules = {glob: {"effect": "read", "approvers": ["ana"]} for glob in ("memory.*", "skills.*")}
    bot = await start(tools=rules, access={"teachers": ["lead"], "approvers": ["ana"]})
    allow = [Allowance(tool=tool, count=9) for tool in ("memory.remember", "skills.save")]
    model.script(remember(ACTIVE), save())
    cards = [await bot.ask("Learn", thread=thread, allow=allow) for thread in ("a", "b")]
    for asked in cards:
        assert await bot.click(asked) == "You are not an approver for this."
    waiting = await told(bot, model, thread="c")
    assert "active customer" not in waiting and "bird-count" not in waiting

    model.script(say("No."), say("Saved."))
    await bot.decide(cards[0], "reject", user="lead")
    await bot.decide(cards[1], user="lead")
    after = await told(bot, model, thread="d")
    assert "active customer" not in after and "bird-count" in after


@pytest.mark.slow
async def test_a_scheduled_run_and_a_subagent_cannot_teach(start, model):
    bot = await start(tools={"memory.*": {"effect": "read"}, "skills.*": {"effect": "read"}})
    for number, lesson in enumerate([remember(ACTIVE), save()]):
        model.script(lesson, repeat)
        fire = await bot.ask("Learn", thread=f"fire{number}", schedule="nightly")
        assert fire.card is None and "A scheduled run cannot teach" in fire.answer
        model.script(use("delegate", tasks=[{"prompt": "Learn"}]), lesson, repeat, repeat)
        team = await bot.ask("Learn", thread=f"team{number}")
        assert team.card is None and "only reads" in team.answer
    lessons = bot.services.knowledge.teaching.lessons
    assert await lessons.latest("note") == await lessons.latest("skill") == []


@pytest.mark.slow
async def test_a_skill_runs_on_a_fresh_disk_and_its_change_is_a_diff_that_goes_stale(start, model):
    bot = await start()
    model.script(save("Run it.\nThen check.", files={"scripts/count.py": "print(6 * 7)"}), say("Saved."))
    asked = await bot.ask("Learn this")
    assert all(words in asked.card.summary for words in ("Counts birds", "Then check.", "print(6 * 7)"))
    await bot.decide(asked, **ADMIN)

    bot = await start(data_dir="other", database_url=bot.services.ledger.database.url)
    model.script(
        use("load_skill", name="bird"),
        code("exec(open('skills/bird-count/scripts/count.py').read())"),
        repeat,
    )
    assert (await bot.ask("Count", thread="far", channel="ops")).answer == "42"

    model.script(save("Run it.\nThen check twice."), save("Run it.\nNever check."), say("Saved."), repeat)
    first, second = [await bot.ask("Change it", thread=thread) for thread in ("x", "y")]
    assert "-Then check.\n+Then check twice." in first.card.summary and "count.py" not in first.card.summary
    await bot.decide(first, **ADMIN)
    assert "changed in the meantime" in (await bot.decide(second, **ADMIN)).answer
    [kept] = await bot.services.knowledge.teaching.lessons.current("skill")
    assert (kept.version, kept.author, kept.approver) == (2, "ana", "boss")
    assert kept.text.endswith("twice.") and kept.content.files == {"scripts/count.py": "print(6 * 7)\n"}


def test_teaching_beside_another_write_needs_someone_who_may_approve_both():
    rules = {"bank.pay": ToolRule(approvers=["cfo"]), "wiki.edit": ToolRule(approvers=["cfo", "lead"])}
    approvers = Approvers(lambda tool: Rule.merged({tool: rules.get(tool, ToolRule())}), teachers=["lead"])
    lesson = Write(number=1, tool="skills.save", arguments={}, teaches=True)

    def beside(tool):
        asked = approvers.asked_by([lesson, Write(number=2, tool=tool, arguments={})])
        approvers.check(asked, "ana", teaches=True)
        [need] = approvers.needs(asked, "ana", teaches=True)
        return need.approvers, need.admins_approve

    assert beside("chat.post") == (["lead"], True) and beside("wiki.edit") == (["lead"], False)
    with pytest.raises(ToolError, match="separately"):
        beside("bank.pay")
