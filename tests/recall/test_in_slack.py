"""Recall on the whole bot: links, alerts, corrections, and what must stay closed."""

import pytest

from agents.types import Outcome, ToolError, Unavailable
from bot.playground.model import code, say
from bot.playground.prompt import Prompt
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, BEN
from bot.slack.recall import conversations
from tests.alerts import alerting
from tests.alerts.conftest import monitor, quick
from tests.audience.test_leaks import FOR_ANA, PAY, all_sent, payroll
from tests.harness import until
from tests.recall.recalling import CHURN, answered, call, ended, hinted, link, run_of
from tests.sign_in.conftest import provider, secret_key
from tests.sign_in.test_in_slack import connect, servers

__all__ = ["monitor", "payroll", "provider", "quick", "secret_key"]
NOTE = "import tools\ntools.memory.remember('A pony for Zoe')"
ALLOW_NOTES = {"memory.remember": {"effect": "allow"}}


async def refusal(bot, tool, **arguments):
    with pytest.raises(ToolError) as raised:
        await call(bot, tool, **arguments)
    return str(raised.value)


async def assert_closed(bot, workspace, messages, **who):
    """By its words, its id and its links, it is as if it had never been."""
    unknown = await refusal(bot, "read", id="nothing", **who)
    assert await call(bot, "search", words="bonus", **who) == [] == await call(bot, "writes", **who)
    assert await refusal(bot, "read", id=run_of(messages[1]), **who) == unknown
    for message in messages:
        assert await refusal(bot, "read", id=link(workspace, message), **who) == unknown
        assert await call(bot, "search", thread=link(workspace, message), **who) == []


@pytest.mark.slow
async def test_a_run_is_found_from_another_channel_and_from_any_link_in_its_thread(serve, workspace, model):
    finance = workspace.add_channel("finance")
    bot = await serve()
    asked, answer = await answered(bot, workspace, model, "Churn in November?", "3.23%", channel=finance)
    aside = await workspace.say("Thanks", thread=asked, channel=finance, user=BEN)
    _, later = await answered(
        bot, workspace, model, "And in May?", "The same.", thread=asked, channel=finance
    )
    [hit] = await call(bot, "search", words="churn", channel="Finance")
    assert (hit["channel"], hit["requester"], hit["answer"]) == ("#finance", "Ana", "3.23%")
    assert hit["url"] == hit["thread"] == link(workspace, asked)
    for message, meant in [(asked, answer), (answer, answer), (aside, later)]:
        whole = await call(bot, "read", id=f"<{link(workspace, message)}>")
        assert (whole["id"], whole["cells"][0]["code"]) == (run_of(meant), CHURN)
        in_thread = await call(bot, "search", thread=link(workspace, message))
        assert [each["id"] for each in in_thread] == [run_of(later), run_of(answer)]

    await answered(bot, workspace, model, "November churn, please", "3.23%")
    assert [(line["id"], line["in"]) for line in hinted(model.asked[-2])] == [(hit["id"], "#finance")]


@pytest.mark.slow
@pytest.mark.parametrize("place", ["private", "turns private", "dm"])
async def test_a_private_conversations_runs_are_found_only_there(serve, workspace, model, place):
    board = workspace.add_channel("board", private=place != "turns private")
    bot = await serve(tools=ALLOW_NOTES)
    where = {"dm": True} if place == "dm" else {"channel": board}
    messages = await answered(bot, workspace, model, "Who gets a bonus?", "Zelda.", NOTE, **where)
    if place == "turns private":
        assert len(await call(bot, "search")) == len(await call(bot, "writes")) == 1
        workspace.state.channels[board].private = True
    await assert_closed(bot, workspace, messages)
    assert await call(bot, "search") == []
    assert (await refusal(bot, "search", channel="#board")).replace("#board", "#none") == await refusal(
        bot, "search", channel="#none"
    )
    since = len(model.asked)
    await answered(bot, workspace, model, "Who gets a bonus?", "I cannot tell.")
    assert "Zelda" not in all_sent(model, since)
    inside = await call(bot, "read", id=link(workspace, messages[1]), where=messages[0].channel)
    assert inside["writes"][0]["arguments"]["text"] == "A pony for Zoe"


@pytest.mark.slow
async def test_a_restricted_tools_runs_stay_with_its_users_also_once_recalled(
    serve, workspace, model, payroll
):
    bot = await serve(databases=payroll, tools=FOR_ANA | ALLOW_NOTES)
    first = await answered(bot, workspace, model, "Who gets a bonus?", "Zelda.", f"{PAY}\n{NOTE}")
    look = "import tools\nprint(tools.runs.search('bonus'))"
    searched = await answered(bot, workspace, model, "Look back", "A bonus.", look)
    assert "Zelda" in model.asked[-1].last
    told = await answered(bot, workspace, model, "Who gets the bonus?", "As before.")
    assert hinted(model.asked[-2])[0]["answer"] == "Zelda."
    for messages in (first, searched, told):
        await assert_closed(bot, workspace, messages, user=BEN)
    since = len(model.asked)
    for thread in (searched[0], told[0], None):
        await answered(bot, workspace, model, "Who gets a bonus?", "No idea.", user=BEN, thread=thread)
    assert "Zelda" not in all_sent(model, since)


async def test_where_a_guest_reads_only_that_conversation_is_recalled(serve, workspace, model, monkeypatch):
    finance = workspace.add_channel("finance")
    bot = await serve()
    messages = await answered(bot, workspace, model, "Who gets a bonus?", "Zelda.", channel=finance)
    recalled = await answered(bot, workspace, model, "Who gets the bonus?", "As before.")

    monkeypatch.setattr(conversations, "RETRY_SECONDS", 0)
    workspace.fail("users.conversations", "missing_scope")
    with pytest.raises(Unavailable, match="would not say"):
        await call(bot, "search")

    workspace.add_user("Gus", guest=True)
    for each in (messages, recalled):
        await assert_closed(bot, workspace, each)


async def test_what_came_from_a_personal_sign_in_stays_in_its_dm(serve, workspace, model, provider):
    bot = await serve(mcpServers=servers(provider, "personal"))
    model.script(
        code("from tools.wiki import *\nconnect_account()"),
        code("from tools.wiki import *\nprint(whoami())"),
        say("A bonus."),
    )
    asked = await workspace.dm("Is my bonus in the wiki?")
    card = await workspace.card(asked)
    await connect(workspace, provider, ANA, "ana", card)
    await until(lambda: len(model.asked) == 3)
    own = await call(bot, "read", id=run_of(card), where=asked.channel)
    assert "diary_of_ana" in own["cells"][-1]["output"]
    await assert_closed(bot, workspace, (asked, card))
    _, other_dm = await answered(bot, workspace, model, "Hello", "Hello.", dm=True, user=BEN)
    await assert_closed(bot, workspace, (asked, card), user=BEN, where=other_dm.channel)


async def test_a_like_request_is_quoted_apart_from_the_one_to_answer(serve, workspace, model):
    bot = await serve()
    await answered(bot, workspace, model, "Churn in region 10?", "3.23% there, and 1 refund.")
    await answered(bot, workspace, model, "Churn in region 1?", "Also 3.23%.")
    assert [line["request"] for line in hinted(model.asked[-2])] == ["Churn in region 10?"]
    assert Prompt.of(model.asked[-2]).words == "Churn in region 1?"


async def test_a_rule_that_denies_the_tools_also_stops_the_lines(serve, workspace, model):
    bot = await serve(tools={"runs.*": {"effect": "deny"}})
    for _ in range(2):
        await answered(bot, workspace, model, "Churn in November?", "3.23%")
    assert "past_runs" not in all_sent(model)


@pytest.mark.slow
@pytest.mark.parametrize("sender", ["webhook", "post"])
async def test_a_thread_under_an_alert_has_its_fire_and_is_told_of_the_last(
    serve, workspace, model, tmp_path, quick, monitor, sender
):
    when = alerting.KEYED if sender == "webhook" else {"message": {"from": ["B0MONITOR"]}}
    script = "event = tools.schedules.this_fire()['events'][0]\n"
    script += "if not event['resolved']: tools.memory.remember('Restarted at ' + event['time'])"
    alerting.write(tmp_path, when, script=script)  # It posts nothing.
    bot = await serve(tools=ALLOW_NOTES)
    await until(bot.scheduler.store.all)

    async def fire(name, number):
        if sender == "post":
            message = await workspace.say(f"{name} is down", user=monitor)
        else:
            await alerting.send(bot, {"name": name, "state": "firing", "number": number})
            message = await alerting.alert_number(workspace, number)
        [hit] = await until(lambda: call(bot, "search", thread=link(workspace, message), words="restarted"))
        assert (hit["schedule"], hit["thread"]) == ("pages", link(workspace, message))
        return message, hit["id"]

    first, last_time = await fire("disk", 1)
    if sender == "webhook":
        await alerting.send(bot, {"name": "disk", "state": "ok"})
        await alerting.shows(workspace, first, "esolved")
    await fire("queue", 2)
    again, _ = await fire("disk", 3)
    await answered(bot, workspace, model, "What did we do last time?", "A restart.", thread=again)
    [line] = [line for line in hinted(model.asked[-2]) if "writes" in line]
    assert line["id"] == last_time and "Restarted at" in line["writes"][0]


@pytest.mark.slow
async def test_last_time_reaches_back_to_the_fire_that_changed_something(
    serve, workspace, model, tmp_path, quick
):
    script = "if tools.schedules.this_fire()['events'][0]['data']['number'] == 1:\n"
    script += "    tools.memory.remember('Restarted')\nprint('Looked.')"
    alerting.write(tmp_path, alerting.KEYED, script=script, owner=ANA)
    bot = await serve(tools={"memory.remember": {"effect": "allow"}, "schedules.this_fire": {"users": [ANA]}})
    await until(bot.scheduler.store.all)
    for number in (1, 2, 3):
        await alerting.send(bot, {"name": "disk", "state": "firing", "number": number})
        alert = await alerting.alert_number(workspace, number)
        await ended(bot, run_of(await workspace.answer(alert)))
        await alerting.send(bot, {"name": "disk", "state": "ok"})
        await alerting.shows(workspace, alert, "esolved")

    await answered(bot, workspace, model, "What did we do last time?", "A restart.", thread=alert)
    lines = [(line["request"].split()[1], "writes" in line) for line in hinted(model.asked[-2])]
    assert lines == [("last", False), ("earlier", True)]
    await answered(bot, workspace, model, "And before?", "I cannot see.", thread=alert, user=BEN)
    assert "cannot be read by this request" in model.asked[-2].last
    assert [[*line] for line in hinted(model.asked[-2])] == [["note"]]


async def not_right(workspace, answer, words):
    await workspace.click("Not right", answer, user=BEN)
    await workspace.modal(BEN)
    await workspace.submit({"What is wrong?": words}, user=BEN)


@pytest.mark.slow
async def test_a_wrong_answer_links_to_its_correction_and_is_recalled_only_with_it(serve, workspace, model):
    bot = await serve()
    asked, wrong = await answered(bot, workspace, model, "Churn in November?", "3.23%")
    blocks, metadata = wrong.blocks, wrong.metadata
    model.script(code("import tools\ntools.memory.remember('Trials are no customers')"), say("It was 2.5%."))
    await not_right(workspace, wrong, "Leave out trials")
    card = await workspace.card(asked)
    await ended(bot, run_of(card))
    assert wrong.edits == 0
    assert (await call(bot, "read", id=run_of(wrong)))["not_right"]["answer"] is None

    await workspace.click("Approve", card, user=BEN)
    await workspace.until(lambda: wrong.edits)
    right = workspace.replies(asked, "answer")[-1]
    assert "2.5%" in content(right) and link(workspace, right) in wrong.blocks[0]["text"]["text"]
    assert (wrong.blocks[1:], wrong.metadata) == (blocks, metadata)

    await ended(bot, run_of(right))
    bot = await serve()
    request = await bot.services.records.request(run_of(right))
    again = Outcome(id=f"{request.id}.2", run_id=request.id, status="done", answer="It was 2.5%.")
    await bot.slack.view.deliver(request, again)
    assert wrong.edits == 1

    marked = (await call(bot, "search", words="3.23"))[0]["not_right"]
    assert marked["said"] == "Leave out trials" and marked["id"] == request.id and "2.5%" in marked["answer"]
    await answered(bot, workspace, model, "November churn?", "2.5%")
    [line] = hinted(model.asked[-2])
    assert (line["id"], line["after_correction"]) == (request.id, "Leave out trials")
    assert "3.23" not in model.asked[-2].text and "code" in line
