"""Slash commands, on the whole bot."""

import asyncio
import json

import pytest

from agents.types import Caller
from bot.playground.model import say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN, GENERAL


async def reply(workspace, line, user=ANA, channel=GENERAL):
    """Run a command, and return the private reply."""
    before = len(workspace.ephemerals(user))
    assert (await workspace.command(line, user=user, channel=channel)).acked
    return content((await workspace.until(lambda: workspace.ephemerals(user)[before:]))[0])


def openers(workspace):
    return [message for message in workspace.state.messages if message.kind == "dayshift_request"]


def add_skill(folder, name):
    (folder / "skills" / name).mkdir(parents=True)
    text = (
        f"---\ndescription: Counts the {name} for <!channel>. {'And so on. ' * 20}\n---\nCount every heron."
    )
    (folder / "skills" / name / "SKILL.md").write_text(text)


async def test_ask_opens_one_thread_or_says_how_to_let_the_bot_in(serve, workspace, model):
    await serve("http")
    model.default = say("Twelve.")
    workspace.fail("chat.postMessage", "drop_after")
    first = await workspace.command("/dayshift ask Is 11 &lt; 12, <!channel>?")
    await asyncio.gather(workspace.events.send(first.payload), workspace.events.send(first.payload))
    [opener] = await workspace.until(lambda: openers(workspace))
    await workspace.answer(opener)
    await workspace.answer(await workspace.mention("And again?", thread=opener))
    assert len(model.asked) == 2 and "Is 11 < 12" in model.asked[1].text
    assert set(workspace.state.pings) == {f"<@{ANA}>"}

    for private in (False, True):
        closed = workspace.add_channel(f"closed{private}", private=private, bot=False)
        told = await reply(workspace, "/dayshift ask My long question", channel=closed)
        assert "/invite @Dayshift" in told and "My long question" in told
    assert "Add your question" in await reply(workspace, "/dayshift ask  ")
    assert "other organisations" in await reply(
        workspace, "/dayshift ask Hi", workspace.add_user("Olga", outsider=True)
    )
    assert openers(workspace) == [opener]


async def test_a_report_is_named_in_short_or_chosen_among_many(serve, workspace, model, tmp_path):
    for name in ["bird-census", *(f"other-{n}" for n in range(120))]:
        add_skill(tmp_path, name)
    bot = await serve()
    model.default = say("Twelve.")
    assert "Did you mean bird-census" in await reply(workspace, "/report bird-censsu")
    await workspace.command("/dayshift report census last week")
    await workspace.command("/report")
    assert "not listed" in json.dumps(await workspace.modal())
    chosen = await workspace.submit({"Report": "bird-census", "Details": "a <b> c"})
    await workspace.events.send(chosen.payload)
    requests = []
    for opener in await workspace.until(lambda: openers(workspace)[1:] and openers(workspace)):
        answer = await workspace.answer(opener)
        requests.append((await bot.services.records.run(answer.metadata["event_payload"]["run_id"])).request)
    assert [(r.skill, r.text) for r in requests] == [("bird-census", "last week"), ("bird-census", "a <b> c")]
    assert "more. Try `/dayshift skills WORDS`" in await reply(workspace, "/dayshift skills")
    assert "other-1" not in await reply(workspace, "/dayshift skills bird")
    assert "<!channel>" not in workspace.state.pings


async def test_help_tools_and_notes_answer_privately(serve, workspace):
    rules = {"sample.add_label": {"users": [BEN]}}
    bot = await serve(sample=True, mcpServers={"broken": {"command": "no-such-program"}}, tools=rules)
    assert await reply(workspace, "/dayshift") == await reply(workspace, "/dayshift HELP")
    assert "/dayshift spend" in await reply(workspace, "/dayshift spned")
    tools = await reply(workspace, "/dayshift tools")
    assert "*broken* is down" in tools and "*sample* is up" in tools and "add_label" not in tools
    assert "add_label (write)" in await reply(workspace, "/dayshift tools", BEN)

    memory = bot.services.knowledge.memory
    for channel, text in ((GENERAL, "Q1 starts in February"), (GENERAL, "Use euros"), ("C0HR", "Secret")):
        await memory.remember(Caller(run_id="r", user=BEN, channel=channel), text)
    notes = await reply(workspace, "/dayshift memory")
    assert "February" in notes and "Secret" not in notes
    await workspace.click("Delete")
    await workspace.until(lambda: "February" not in content(workspace.ephemerals()[-1]))
    assert [note.text for note in await memory.notes(GENERAL)] == ["Use euros"]
    assert workspace.state.visible(GENERAL) == []


async def test_only_an_admin_pauses_and_resumes(serve, workspace, model):
    await serve()
    model.script(say("Hello."))
    assert "Only an admin" in await reply(workspace, "/dayshift pause")
    assert "Paused" in await reply(workspace, "/dayshift pause", ADMIN)
    assert "Only an admin" in await reply(workspace, "/dayshift resume")
    assert "has paused" in content(await workspace.answer(await workspace.mention("Hi")))
    assert model.asked == []
    assert "Resumed" in await reply(workspace, "/dayshift resume", ADMIN)
    assert "Hello." in content(await workspace.answer(await workspace.mention("Hi")))


@pytest.mark.slow
async def test_spend_shows_an_admin_everyone_and_a_member_their_own(serve, workspace):
    ledger = (await serve(access={"guests": True})).services.gate.ledger
    assert "Nothing in the last" in await reply(workspace, "/dayshift spend")
    secret = workspace.add_channel("layoffs", private=True)
    await ledger.charge(Caller(run_id="a", user=ANA, channel=GENERAL), "model", 250_000)
    await ledger.charge(Caller(run_id="b", user=BEN, channel=secret, schedule="digest"), "model", 750_000)

    everyone = await reply(workspace, "/dayshift spend", ADMIN)
    for line in ("this month: $1.00 of $500.00", "Ben: $0.75 (today $0.75 of $10.00)", "schedule: $0.75"):
        assert line in everyone
    assert "#general: $0.25" in everyone and "A private channel: $0.75" in everyone
    assert "layoffs" not in everyone and "#layoffs" in await reply(
        workspace, "/dayshift spend", ADMIN, secret
    )
    assert "digest" not in everyone
    assert "digest: $0.75" in await reply(workspace, "/dayshift spend", ADMIN, secret)
    own = await reply(workspace, "/dayshift spend")
    assert "You, today: $0.25 of $10.00" in own and "$0.75" not in own.replace("Schedules, today: $0.75", "")
    assert "Workspace" not in await reply(workspace, "/dayshift spend", workspace.add_user("Gus", guest=True))
    [chart] = await workspace.until(lambda: workspace.state.visible(workspace.state.dm(ANA).id))
    assert chart.files[0].content.startswith(b"\x89PNG") and workspace.state.visible(GENERAL) == []
