"""Runbooks and waits, as people meet them on Slack."""

import math
import shutil

import pytest

from bot.playground.model import code, say, use
from bot.playground.slack import render
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, BEN, GENERAL
from tests.harness import until


@pytest.fixture
async def served(serve, ops, runbook):
    return await serve(apis={"ops": ops.settings})


async def live(workspace, asked, words):
    def showing():
        return [
            m
            for m in workspace.replies(asked, "progress")
            if words in content(m) and "Check now" in content(m)
        ]

    [message] = await workspace.until(showing, words)
    return message


async def told(workspace, words, user=ANA):
    await workspace.until(lambda: any(words in content(m) for m in workspace.ephemerals(user)), words)


@pytest.mark.slow
async def test_a_restart_takes_one_card_no_model_and_one_live_message_in_the_incidents_thread(
    served, workspace, model, ops
):
    ops.start_seconds = math.inf
    incident = await workspace.say("The API is down", user=BEN)
    await workspace.mention("run restart service=api", thread=incident)
    await workspace.click("Approve", await workspace.card(incident))
    message = await live(workspace, incident, "Waiting until: it is healthy")
    assert "Looks every 5 seconds, until" in content(message)

    model.script(say("It is being restarted."))
    await workspace.mention("What is going on?", thread=incident)
    assert "being restarted" in content(await workspace.answer(incident))
    assert "[I began the runbook restart" in model.asked[0].text

    ops.healthy_at["api"] = 0
    assert await live(workspace, incident, "Waiting to check again") is message
    assert content(message).startswith("api is healthy after job 1.")
    await workspace.click("Check now", message, user=BEN)
    await told(workspace, "Only the person who asked", BEN)
    await workspace.click("Check now", message)
    await until(lambda: content(message) == "api is healthy after job 1.\nDone")
    assert "Restarted api (job 1). It is still healthy." in content(workspace.replies(incident, "answer")[-1])
    assert (len(workspace.replies(incident, "card")), len(model.asked), ops.changes) == (
        1,
        1,
        [("restart", "api")],
    )
    assert all(m.thread_ts == incident.ts for m in workspace.state.messages if m is not incident)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("version", "said", "changes"), [("1.5", "Rolled out 1.5 to 8", 8), ("1.6", "Undone:", 6)]
)
async def test_the_guarded_rollout_takes_one_card_and_finishes_as_it_began(
    served, workspace, ops, runbook, version, said, changes
):
    asked = await workspace.thread_from(f"/dayshift run rollout version={version}")
    await workspace.click("Approve", await workspace.card(asked))
    message = await live(workspace, asked, "Watching the first servers")
    assert len(ops.changes) == 3
    runbook("rollout", "print('Edited')")
    await workspace.click("Check now", message)
    assert said in content(await workspace.answer(asked))
    assert (len(ops.changes), len(workspace.replies(asked, "card"))) == (changes, 1)
    assert set(ops.versions.values()) == {"1.5" if version == "1.5" else "1.4"}


async def test_the_command_lists_refuses_and_asks_for_what_is_missing(served, workspace, runbook):
    runbook("broken", "def main(:")
    runbook(
        "greet",
        "import datetime\ndef main(who: str, day: datetime.date, loud=False, times=1):\n    print(who, day, loud, times)",
    )
    await workspace.command("/dayshift run")
    await told(workspace, "restart service=api|worker [minutes=10]")
    await told(workspace, "broken.py: Line 1")
    await workspace.command("/dayshift run restart service=db")
    await told(workspace, "Give one of: api, worker.")
    await workspace.command("/dayshift run restrat")
    await told(workspace, "Did you mean `restart`?")

    await workspace.command("/dayshift run greet who=&lt;!channel&gt; loud=on")
    refused = await workspace.submit({"day": "2026-03-01", "times": "many"})
    assert "Give a whole number" in refused.reply["errors"]["times"]
    await workspace.submit({"day": "2026-03-01", "who": " <!channel> "})
    [asked] = [m for m in workspace.state.messages if m.kind == "dayshift_request"]
    assert content(await workspace.answer(asked)).startswith("<!channel> 2026-03-01 True 1\nrun greet who=")
    assert set(workspace.state.pings) == {f"<@{ANA}>"}


async def test_a_mention_that_lacks_an_argument_offers_the_form_and_runs_in_its_thread(
    served, workspace, model
):
    asked = await workspace.mention("run restart minutes=2")
    assert "`restart` needs `service` (one of: api, worker)" in content(await workspace.answer(asked))
    await workspace.click("Fill in")
    await workspace.submit({"service": "worker"})
    assert 'name: "worker"' in content(await workspace.card(asked))
    assert "started `restart service=worker minutes=2`" in content(workspace.replies(asked, "request")[0])

    assert "`run rollout version=TEXT" in content(await workspace.answer(await workspace.mention("run")))
    model.script(say("Numbers."))
    assert "Numbers." in content(await workspace.answer(await workspace.mention("run the numbers for May")))


async def test_home_starts_a_runbook_and_lists_what_waits_to_those_who_may_see_it(
    serve, workspace, runbook, tmp_path
):
    for example in (tmp_path / "runbooks").glob("*.py"):
        example.unlink()
    runbook("nap", 'def main():\n    """Do nothing."""\n    tools.run.wait(3600, "A secret nap")')
    await serve()
    closed = workspace.add_channel("closed", private=True)
    workspace.state.channels[closed].members.discard(BEN)

    await workspace.open_home(BEN)
    await workspace.click("Run", user=BEN)
    refused = await workspace.submit({"Run it in": closed}, user=BEN)
    assert "both in" in refused.reply["errors"]["where:"]
    await workspace.open_home()
    await workspace.click("Run")
    await workspace.submit({"Run it in": closed})
    [asked] = [m for m in workspace.state.messages if m.kind == "dayshift_request"]
    await live(workspace, asked, "A secret nap")

    workspace.state.homes.clear()
    await workspace.open_home(BEN)
    await workspace.open_home()
    await until(lambda: len(workspace.state.homes) == 2)
    assert "secret" not in render.blocks(workspace.state.homes[BEN])
    home = workspace.state.homes[ANA]
    assert "A secret nap" in render.blocks(home) and "No approvals are waiting" in render.blocks(home)
    [stop] = [
        each
        for block in home["blocks"]
        for each in block.get("elements", [])
        if each.get("action_id") == "wait:stop"
    ]
    await workspace.press(home, stop)
    assert "Stopped." in content(await workspace.answer(asked))
    await until(lambda: content(workspace.replies(asked, "progress")[0]) == "Stopped")


@pytest.mark.slow
async def test_repeat_this_makes_a_runbook_for_when_someone_asks(serve, workspace, model):
    await serve(access={"teachers": [ANA]})
    source = 'def main(n: int):\n    """Double it."""\n    print(2 * n)'
    model.script(
        code("print(2 * 21)"),
        say("42"),
        use("propose_runbook", name="double", script=source, example={"n": 21}),
    )
    asked = await workspace.mention("Double 21")
    await workspace.click("Repeat this", await workspace.answer(asked))
    await workspace.submit({"When": "When someone asks"})
    await workspace.click("Approve", await workspace.card(asked))
    await until(lambda: "Saved version 1." in content(workspace.thread(asked)[-1]))
    assert "make a typed parameter of whatever would vary" in model.asked[2].text
    assert "propose_routine" not in model.asked[2].tools
    again = await workspace.thread_from("/dayshift run double n=4", user=BEN, channel=GENERAL)
    assert content(await workspace.answer(again)).startswith("8\n")
    await workspace.command("/dayshift taught")
    await told(workspace, "runbook double")

    guest = workspace.add_user("Gus", guest=True)
    workspace.state.channels[GENERAL].members.add(guest)
    await workspace.command("/dayshift run double n=4")
    await told(workspace, "There is no runbook called `double`")


@pytest.mark.slow
async def test_a_restored_backup_does_not_go_on_from_a_wait_a_second_time(
    serve, workspace, ops, runbook, tmp_path
):
    settings = {"apis": {"ops": ops.settings}}
    bot = await serve(**settings)
    asked = await workspace.thread_from("/dayshift run rollout version=1.5")
    await workspace.click("Approve", await workspace.card(asked))
    message = await live(workspace, asked, "Watching")
    [card] = await bot.runs.open_cards()
    await serve(data_dir="elsewhere")
    shutil.copytree(tmp_path / ".dayshift", tmp_path / "backup")
    await serve(**settings)
    await workspace.click("Check now", message)
    await workspace.answer(asked)

    bot = await serve(**settings, data_dir="backup")
    await bot.runs.expire(card)
    await until(lambda: "a backup is restored" in content(workspace.thread(asked)[-1]))
    assert len(ops.changes) == 8
