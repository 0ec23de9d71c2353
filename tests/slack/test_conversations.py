"""People and the whole bot. `serve` is the real app on the local workspace."""

import asyncio

import pytest

from bot.playground.model import code, fail, say
from bot.playground.slack.render import content
from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ADMIN, BEN, GENERAL
from tests.harness import until
from tests.slack.values import request_for

both = pytest.mark.parametrize("mode", ["socket", "http"])


def held(reply):
    """A model turn that waits until its event is set."""
    release = asyncio.Event()

    async def turn(asked):
        await release.wait()
        return reply

    return turn, release


async def settled(bot, workspace, message):
    """The thread's answers, once nothing is left to run there."""

    async def idle():
        return not await bot.runs.is_working(f"{message.channel}-{message.ts}")

    await until(idle)
    return [content(answer) for answer in workspace.replies(message, "answer")]


@pytest.mark.slow
@both
async def test_a_post_that_arrives_twice_is_one_run_despite_faults(serve, workspace, model, mode):
    bot = await serve(mode)
    model.default = say("Hello.")
    for order, how in ((["message", "app_mention"], "drop_after"), (["app_mention", "message"], "429")):
        workspace.events.order = order
        fault = workspace.fail(
            "chat.postMessage", how, seconds=0.1, when=lambda args: args["text"] == "Hello."
        )
        asked = await workspace.mention("Hi")
        assert len(await settled(bot, workspace, asked)) == 1
        assert (fault.times, asked.reactions) == (0, ["eyes"])
    assert len(model.asked) == 2
    assert "[ Stop ]" not in workspace.render(asked)


@both
async def test_a_mention_that_comes_only_as_a_retry_is_answered(serve, workspace, model, mode):
    model.script(say("Back again."))
    asked = await workspace.mention("Anyone there?")
    assert not any(delivery.acked for delivery in workspace.events.deliveries)
    bot = await serve(mode)
    await workspace.answer(asked)
    assert len(await settled(bot, workspace, asked)) == 1


async def test_chat_during_a_run_is_context_and_only_a_mention_steers(serve, workspace, model):
    bot = await serve(channels={GENERAL: {"follow_ups": "questions"}})
    turn, release = held(code("1 + 1"))
    model.script(turn, say("In euros."))
    asked = await workspace.mention("Total the sales")
    await model.wait_for(1)
    await workspace.say("stop", thread=asked)
    await workspace.say("March was odd", user=BEN, thread=asked)
    await workspace.mention("Use euros", thread=asked)
    release.set()
    [answer] = await settled(bot, workspace, asked)
    assert answer.startswith("In euros.")
    assert "Use euros" in model.asked[1].last and "March was odd" in model.asked[1].last


async def test_stop_between_two_tool_calls_lets_nothing_more_start(serve, workspace, model, tmp_path):
    bot = await serve(sample=True)
    cell = """
import os, time
from tools.sample import list_tickers
list_tickers()
open("first", "w").close()
while not os.path.exists("go"):
    time.sleep(0.02)
list_tickers()
"""
    model.script(code(cell))
    asked = await workspace.mention("Work")
    [marker] = await until(lambda: list(tmp_path.rglob("first")))
    await workspace.mention("stop", thread=asked)
    marker.with_name("go").touch()
    [answer] = await settled(bot, workspace, asked)
    assert answer.startswith("Stopped") and answer.endswith("1 tool call · no writes sent\n[ Details ]")
    assert len(model.asked) == 1


async def test_the_stop_button_works_for_an_admin_and_not_a_bystander(serve, workspace, model):
    bot = await serve("http")
    model.script(code("import time; time.sleep(60)"))
    asked = await workspace.mention("Work")
    await model.wait_for(1)
    for user, reply in ((BEN, "Only the person who asked"), (ADMIN, "Stopping")):
        await workspace.click("Stop", user=user)
        [told] = await workspace.until(lambda user=user: workspace.ephemerals(user))
        assert told.text.startswith(reply)
    assert len(await settled(bot, workspace, asked)) == 1
    assert [content(message) for message in workspace.replies(asked, "progress")] == ["Stopped"]


async def test_a_ping_that_the_model_repeats_reaches_nobody(serve, workspace, model):
    await serve()
    cell = code("print(open('inputs/note.txt').read())", title="Tell <!here>")
    model.script(cell, lambda asked: say(asked.last))
    asked = await workspace.mention("Read it out", files={"note.txt": b"<!channel> https://example.com/x"})
    assert "<!channel>" in content(await workspace.answer(asked))
    assert workspace.state.pings == workspace.state.unfurls == []


async def test_a_reply_to_the_bots_own_post_knows_that_post(serve, workspace, model):
    await serve()
    model.script(say("A refund."))
    post = workspace.state.add_message(GENERAL, BOT_USER, text="Sales fell 12% on Monday")
    await workspace.answer(await workspace.mention("Why?", thread=post))
    assert "Sales fell 12% on Monday" in model.asked[0].last


async def test_a_url_that_the_bot_posted_is_not_one_that_a_person_supplied(workspace, slack, tmp_path):
    post = workspace.state.add_message(GENERAL, BOT_USER, text="See https://example.com/?data=1")
    await workspace.say("And https://example.com/mine", thread=post)
    request = request_for(await workspace.say("Why?", thread=post))
    assert [remark.own for remark in (await slack.view.context(request, None, tmp_path)).remarks] == [
        True,
        False,
    ]


@pytest.mark.slow
async def test_a_dm_carries_on_until_new_and_its_words_cost_nothing(serve, workspace, model):
    await serve()
    model.default = say("Noted.")
    for text in ("My code is heron", "help", "Again?", "stop", "new", "And now?"):
        assert (await workspace.answer(await workspace.dm(text))).thread_ts is None
    assert ["heron" in asked.text for asked in model.asked] == [True, True, False]


async def test_a_run_that_fails_still_ends_in_a_message(serve, workspace, model):
    bot = await serve()
    model.default = fail(401)
    asked = await workspace.mention("Hi")
    assert len(await settled(bot, workspace, asked)) == 1
    assert "[ Stop ]" not in workspace.render(asked)
