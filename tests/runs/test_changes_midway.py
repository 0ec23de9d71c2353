"""Things change while a run works or a card waits: the config, the request, the thread."""

import asyncio
from contextvars import Context as Outside

import pytest

from agents.types import Context
from bot.playground.model import code, say, use
from tests.harness import until
from tests.runs.test_approvals import IMPORT, ONE, titles
from tests.runs.test_subagents import cast, delegate, task_of
from tests.runs.turns import repeat


def never(asked):
    return asyncio.Event().wait()


@pytest.mark.slow
async def test_a_run_in_flight_keeps_the_limits_that_it_began_with(start, model):
    bot = await start(limits={"steps": 5, "subagents": 2})
    own_turns = iter([use("find_tools", query="a"), delegate("one", "two"), use("find_tools", query="b")])
    model.default = lambda a: say("Found.") if task_of(a) else next(own_turns, None) or never(a)
    request = await bot.send("Go")
    await model.wait_for(6)
    model.default = say("Finished.")
    bot = await start(limits={"steps": 1, "subagents": 1})
    assert (await bot.outcome(request.id)).answer == "Finished."


@pytest.mark.slow
async def test_a_waiting_card_follows_todays_approvers(start, model):
    bot = await start(sample=True, access={"approvers": ["old"]})
    model.script(ONE, say("Filed."))
    waiting = await bot.ask("Go")
    assert waiting.card.approvers == ["old"]
    bot = await start(sample=True, tools={"sample.create_*": {"approvers": ["new"]}})
    assert "not an approver" in await bot.click(waiting, user="old")
    assert "Only the requester or an approver" in await bot.click(waiting, "reject", user="old")
    assert (await bot.decide(waiting, user="new")).answer == "Filed." and titles(bot) == ["A"]


async def test_a_correction_during_the_turn_that_stages_a_write_leaves_one_card(start, model):
    bot = await start(sample=True)

    async def corrected_meanwhile(asked):
        await bot.send("No wait, call it X")
        return ONE

    model.script(corrected_meanwhile, code(IMPORT + "create_issue(title='X')"), say("Filed."))
    waiting = await bot.ask("File A")
    assert "no card was posted" in model.asked[1].text and "call it X" in model.asked[1].text
    await bot.decide(waiting)
    assert titles(bot) == ["X"] and sum(bool(outcome.card) for outcome in bot.view.outcomes) == 1


async def test_a_correction_that_just_misses_the_turn_voids_its_card(start, model, monkeypatch):
    bot = await start(sample=True)
    cards = bot.services.cards
    post, later = cards.post, []

    async def corrected_meanwhile(card):
        if not later:
            later.append(await asyncio.create_task(bot.send("No wait, call it X"), context=Outside()))
        return await post(card)

    monkeypatch.setattr(cards, "post", corrected_meanwhile)
    model.script(ONE, code(IMPORT + "create_issue(title='X')"), say("Filed."))
    first = await bot.ask("File A")
    second = await bot.outcome(later[0].id)
    assert await bot.click(first) == "That run was stopped."
    await bot.decide(second)
    assert titles(bot) == ["X"]


@pytest.mark.slow
async def test_subagents_share_the_runs_tool_calls(start, model):
    bot = await start(sample=True, limits={"tool_calls": 10})
    greedy = code(IMPORT + "for _ in range(10): list_tickers()")
    cast(model, [delegate(*"abcd")], lambda task, asked: greedy if "<task" in asked.last else say("Done."))
    outcome = await bot.ask("Go")
    assert len(await bot.trace(outcome, "tool")) == outcome.receipt.tool_calls == 10


@pytest.mark.slow
async def test_stop_does_not_wait_for_a_slot_that_other_peoples_subagents_hold(start, model):
    bot = await start(sandbox={"max_kernels": 2})
    model.default = lambda asked: never(asked) if task_of(asked) else delegate("a", "b")
    await bot.send("Go", user="ben", thread="other")
    await model.wait_for(3)
    mine = await bot.send("Go")
    await until(lambda: any(p.run_id == mine.id and len(p.subagents) == 2 for p in bot.view.shown))
    await bot.runs.stop(mine.id, "ana", admin=False)
    assert (await bot.outcome(mine.id)).status == "stopped" and len(model.asked) == 4


async def test_a_follow_up_at_the_step_limit_gets_a_run_of_its_own(start, model):
    bot, later = await start(limits={"steps": 2}), []

    async def followed_up(asked):
        later.append(await bot.send("Also by city"))
        return use("find_tools", query="b")

    model.script(use("find_tools", query="a"), followed_up, say("So far."), repeat)
    assert "limit of 2 steps" in (await bot.ask("Go")).answer
    assert "Also by city" in (await bot.outcome(later[0].id)).answer


async def test_the_position_moves_only_over_what_was_read(start, model, monkeypatch):
    bot, starts = await start(), []

    async def context(request, after, folder):
        starts.append(after)
        return Context(problems=["Unread."], position=after or "") if request.text == "Fails" else Context()

    monkeypatch.setattr(bot.view, "context", context)
    model.default = say("Ok.")
    for position, text in enumerate(["Fails", "Works", "Fails", "Works"]):
        await bot.ask(text, position=str(position))
    assert starts == [None, None, "1", "1"]


async def test_a_script_in_a_plan_channel_waits_for_approval(start):
    bot = await start(approvals={"plan_channels": ["CPLAN"]})
    waiting = await bot.ask(script="print(6 * 7)", channel="CPLAN")
    assert (waiting.card.kind, waiting.answer) == ("plan", "") and "print(6 * 7)" in waiting.card.summary
    assert await bot.trace(waiting, "cell") == []
    assert (await bot.decide(waiting)).answer == "42"
