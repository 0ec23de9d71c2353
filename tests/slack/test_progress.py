import asyncio

import pytest

from bot.playground.slack.render import content
from bot.slack.outbox import SPARE_PER_MINUTE, SlackError
from tests.slack.values import outcome_for, progress_for, request_for

pytestmark = pytest.mark.usefixtures("quick_clock")


@pytest.fixture
async def asked(workspace):
    return await workspace.mention("Go")


async def shown(workspace, asked, text):
    [message] = await workspace.until(
        lambda: [m for m in workspace.replies(asked, "progress") if text in content(m)], text
    )
    return message


async def test_one_message_is_edited_and_ends_without_its_button(workspace, slack, asked):
    request = request_for(asked)
    slack.view.progress(request, progress_for(request, "Reading"))
    message = await shown(workspace, asked, "▸ Reading")
    slack.view.progress(request, progress_for(request, "Reading", "Plotting"))
    assert await shown(workspace, asked, "✓ Reading\n▸ Plotting\n$0.02") is message
    await shown(workspace, asked, "13s · 3 tool calls\n[ Stop ]")
    await slack.view.deliver(request, outcome_for(request, status="stopped"))
    assert content(message) == "Stopped"
    assert [m.kind for m in workspace.replies(asked)] == ["dayshift_progress", "dayshift_answer"]


async def test_a_restarted_run_finds_its_message(workspace, restart, asked):
    request = request_for(asked)
    for step in ("Before", "After"):
        async with restart() as slack:
            slack.view.progress(request, progress_for(request, step))
            await shown(workspace, asked, step)
    async with restart() as slack:
        await slack.view.deliver(request, outcome_for(request))
    assert [content(m) for m in workspace.replies(asked, "progress")] == ["Done"]


async def test_a_replayed_run_does_not_bring_the_button_back(workspace, restart, asked):
    request = request_for(asked)
    async with restart() as slack:
        slack.view.progress(request, progress_for(request))
        message = await shown(workspace, asked, "Working")
        await slack.view.deliver(request, outcome_for(request))
    edits = message.edits
    async with restart() as slack:
        slack.view.progress(request, progress_for(request))
        await workspace.until(lambda: not slack.view._tickers)
    assert (content(message), message.edits) == ("Done", edits)


@pytest.mark.parametrize("how", ["delay", "drop_after"])
async def test_a_doubtful_first_post_still_ends_as_one_finished_message(workspace, slack, asked, how):
    fault = workspace.fail("chat.postMessage", how, seconds=1.2)
    request = request_for(asked)
    slack.view.progress(request, progress_for(request))
    await workspace.until(lambda: fault.times == 0)
    await slack.view.deliver(request, outcome_for(request))
    assert [content(m) for m in workspace.replies(asked, "progress")] == ["Done"]


async def test_hundreds_of_long_steps_fit(workspace, slack, asked):
    request = request_for(asked)
    slack.view.progress(request, progress_for(request, *["<&>" * 900] * 300))
    await shown(workspace, asked, "294 earlier")


async def test_the_answer_does_not_wait_for_a_limit_on_edits(workspace, slack, asked):
    request = request_for(asked)
    limit = workspace.fail("chat.update", "429", seconds=60)
    slack.view.progress(request, progress_for(request))
    await workspace.until(lambda: limit.times == 0)
    delivery = asyncio.create_task(slack.view.deliver(request, outcome_for(request)))
    await workspace.answer(asked)
    assert len(workspace.calls("chat.update")) == 1
    delivery.cancel()


async def test_busy_runs_leave_room_for_the_edits_that_matter(workspace, slack):
    requests = [request_for(await workspace.mention("Go")) for _ in range(12)]
    for request in requests:
        slack.view.progress(request, progress_for(request))
    await workspace.until(lambda: len(workspace.calls("chat.update")) >= SPARE_PER_MINUTE)
    await asyncio.gather(*(slack.view.deliver(request, outcome_for(request)) for request in requests))
    assert len(workspace.calls("chat.update")) == SPARE_PER_MINUTE + 12
    assert [content(m) for m in workspace.state.messages if m.kind == "dayshift_progress"] == ["Done"] * 12


@pytest.mark.parametrize("late", ["conversations.replies", "chat.postMessage"])
async def test_queued_does_not_outlast_a_run_that_another_replica_took_up(
    workspace, slack, restart, asked, late
):
    request = request_for(asked)
    async with restart() as other:
        slow = workspace.fail(late, "delay", seconds=1)
        slack.view.progress(request, progress_for(request, "Queued").model_copy(update={"queued": True}))
        await workspace.until(lambda: not slow.times)
        await other.view.deliver(request, outcome_for(request))
    await asyncio.gather(*(ticker.task for ticker in slack.view._tickers.values()))
    assert "Queued" not in workspace.render(asked)


async def test_queued_is_said_after_a_rate_limit(workspace, slack, asked):
    request = request_for(asked)
    workspace.fail("chat.postMessage", "429", seconds=0.05)
    slack.view.progress(request, progress_for(request, "Queued").model_copy(update={"queued": True}))
    await shown(workspace, asked, "Queued")


@pytest.mark.parametrize("refused", ["conversations.replies", "chat.postMessage", "chat.update"])
async def test_a_refused_token_leaves_the_outcome_to_be_offered_again(workspace, slack, asked, refused):
    request = request_for(asked)
    slack.view.progress(request, progress_for(request, "Queued").model_copy(update={"queued": True}))
    message = await shown(workspace, asked, "Queued")
    await asyncio.gather(*(ticker.task for ticker in slack.view._tickers.values()))
    workspace.fail(refused, "invalid_auth")
    with pytest.raises(SlackError, match="invalid_auth"):
        await slack.view.deliver(request, outcome_for(request))
    await slack.view.deliver(request, outcome_for(request))
    await workspace.until(lambda: content(message) == "Done")
    assert len(workspace.replies(asked, "answer")) == 1
