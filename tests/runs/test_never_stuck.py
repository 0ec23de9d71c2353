"""Every accepted request ends in a message, once the fault has passed."""

import asyncio
import sqlite3

import pytest
from dbos import DBOS
from sqlalchemy.exc import OperationalError

from agents.runs import notices, workflows
from bot.playground.model import say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import BEN
from tests.harness import received_writes, until
from tests.runs.test_approvals import ONE, titles


def never(asked):
    return asyncio.Event().wait()


@pytest.mark.slow
async def test_a_run_that_waits_says_so_and_stops_at_once(serve, workspace, model):
    await serve(sandbox={"max_kernels": 1})
    model.script(never)
    await workspace.mention("Slow")
    await model.wait_for(1)
    asked = await workspace.mention("Quick", user=BEN)
    [queued] = await workspace.until(lambda: workspace.replies(asked, "progress"))
    assert "Queued" in content(queued)
    await workspace.click("Stop", queued, user=BEN)
    assert "Stopped" in content(await workspace.answer(asked))
    await workspace.until(lambda: content(queued) == "Stopped")
    assert len(model.asked) == 1


async def test_a_run_that_was_given_a_slot_which_no_replica_serves_stops(start, model):
    bot = await start(sandbox={"max_kernels": 1})
    queue = bot.services.workflows.queue
    queue.is_shared, queue.slots = True, 2  # As when the other is a draining replica's.
    model.script(never)
    await bot.send("Slow", user="ben", thread="other")
    await model.wait_for(1)
    asked, bot.patience = await bot.send("Quick"), 15
    await until(lambda: DBOS.list_workflows_async(status="ENQUEUED"))
    await bot.runs.stop(asked.id, "ana", admin=False)
    assert (await bot.outcome(asked.id)).status == "stopped" and len(model.asked) == 1


async def test_a_paused_run_stops_while_every_slot_is_taken(start, model):
    bot = await start(sample=True, sandbox={"max_kernels": 1})
    model.script(ONE, never)
    waiting = await bot.ask("Go")
    await bot.send("Slow", user="ben", thread="other")
    await model.wait_for(2)
    assert await bot.click(waiting) is None
    await bot.runs.stop(waiting.run_id, "ana", admin=False)
    assert (await bot.outcome(waiting.run_id)).status == "stopped" and bot.writes() == []


async def test_an_outcome_that_slack_refuses_arrives_after_a_restart(serve, workspace, model, tmp_path):
    bot, faults = await serve(sample=True), []

    def revoked_meanwhile(asked):
        faults.append(workspace.fail("*", "invalid_auth", times=10**6))
        return say("Filed it.")

    model.script(ONE, revoked_meanwhile)
    asked = await workspace.mention("Go")
    await workspace.click("Approve", await workspace.card(asked))

    async def has_ended():
        return (await bot.runs.run(f"{asked.channel}-{asked.ts}")).status == "done"

    await until(has_ended)
    faults[0].times = 0
    await serve(sample=True)
    assert "Filed it." in content(await workspace.answer(asked))
    assert len(workspace.replies(asked, "answer")) == len(received_writes(tmp_path)) == 1


@pytest.mark.slow
async def test_a_step_that_cannot_be_recorded_is_resumed_with_no_restart(start, model, monkeypatch):
    bot, step = await start(sample=True), DBOS.run_step_async
    model.script(ONE, say("Filed."))
    waiting = await bot.ask("Go")

    async def full_disk(options, work):
        if options["name"] != "send":
            return await step(options, work)
        monkeypatch.setattr(DBOS, "run_step_async", step)
        await work()
        raise OperationalError("INSERT", {}, sqlite3.OperationalError("database or disk is full"))

    monkeypatch.setattr(DBOS, "run_step_async", full_disk)
    assert (await bot.decide(waiting)).answer == "Filed." and titles(bot) == ["A"]


@pytest.mark.slow
async def test_a_dead_workflow_ends_in_a_message_with_its_writes_and_frees_its_thread(
    start, model, monkeypatch
):
    bot, carry_out = await start(sample=True), workflows.carry_out
    model.script(ONE, never, say("Here again."))
    waiting = await bot.ask("Go")

    async def dies_after_its_write(*arguments):
        monkeypatch.setattr(workflows, "carry_out", carry_out)
        working = asyncio.ensure_future(carry_out(*arguments))
        await model.wait_for(2)
        working.cancel()
        raise RuntimeError("The workflow failed")

    monkeypatch.setattr(workflows, "carry_out", dies_after_its_write)
    ended = await bot.decide(waiting)
    assert ended.status == "failed" and "broke off" in ended.answer and "had sent 1 write" in ended.answer
    assert (await bot.ask("Hello")).answer == "Here again." and titles(bot) == ["A"]


@pytest.mark.slow
async def test_a_run_that_fails_outside_its_steps_loses_its_progress_message(
    serve, workspace, model, monkeypatch
):
    await serve()

    async def fails(*_):
        raise RuntimeError("A bug")

    async def once_shown(_):
        await workspace.until(lambda: workspace.replies(asked, "progress"))
        return say("Never seen.")

    monkeypatch.setattr(notices, "about_budgets", fails)
    model.script(once_shown)
    asked = await workspace.mention("Go")
    assert "went wrong" in content(await workspace.answer(asked))
    await workspace.until(lambda: [content(m) for m in workspace.replies(asked, "progress")] == ["Failed"])


@pytest.mark.slow
async def test_a_mention_is_not_acked_while_slack_refuses_the_token(serve, workspace, model):
    await serve()
    model.script(say("Hello."))
    workspace.events.retry_delays = [0, 0, 0]
    workspace.fail("users.info", "invalid_auth", times=2)
    workspace.fail("chat.postEphemeral", "invalid_auth", times=2)
    assert "Hello." in content(await workspace.answer(await workspace.mention("Go")))


async def test_a_request_that_is_started_again_late_leaves_its_own_card_open(start, model):
    bot = await start(sample=True)
    model.script(ONE)
    waiting = await bot.ask("Go")
    await bot.runs._start((await bot.runs.run(waiting.run_id)).request)
    assert (await bot.runs.card(waiting.card.id)).decision is None
