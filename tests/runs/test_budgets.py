import asyncio

import pytest
from sqlalchemy.exc import IntegrityError

from agents.types import Caller
from bot.playground.model import Reply, code, say, use
from tests.harness import until

PRICE = {"input": 2, "output": 10, "cache_read": 0.2, "cache_write": 2.5}


def billed(model):
    """Micro-dollars, worked out from the server's own records."""
    return sum(u.input * 2 + u.output * 10 + u.cache_read * 0.2 + u.cache_write * 2.5 for u in model.billed)


def spender():
    """A model that uses every output token it is allowed, and never finishes."""
    count = iter(range(10**6))
    return lambda asked: code(f"print('step {next(count)}')") + Reply(usage={"output": asked.max_tokens})


async def test_each_kind_of_token_has_its_own_price(start, model):
    bot = await start()
    model.script(
        say("Hi") + Reply(usage={"input": 100, "cache_write": 1000, "cache_read": 500, "output": 10})
    )
    assert (await bot.ask("Hello")).receipt.cost == 100 * 2 + 1000 * 2.5 + 500 * 0.10 + 10 * 10


async def test_at_its_ceiling_a_run_pauses_and_goes_on_when_budget_is_added(start, model):
    bot = await start(model={"price": PRICE}, budgets={"run": 0.15})
    model.default = spender()
    paused = await bot.ask("Count")
    assert paused.status == "over_budget" and billed(model) <= paused.receipt.cost <= 150_000
    assert model.asked[0].max_tokens == 8192 > model.asked[1].max_tokens
    assert (
        f"step {len(model.asked) - 1}" in paused.answer
        and "this run's budget of $0.15" in paused.card.summary
    )
    assert "Only the person who asked" in await bot.click(paused, user="ben")
    model.script(say("Finished."))
    assert (await bot.decide(paused)).answer == "Finished."
    assert "step 1" in model.asked[-1].text and model.asked[-1].text.count("\nCount\n") == 1


async def test_a_run_that_pauses_with_nothing_to_show_posts_only_its_card(start):
    bot = await start(budgets={"user_daily": 1})
    await bot.services.gate.ledger.charge(
        Caller(run_id="earlier", user="ana", channel="general", thread="t"), "tool", 1_000_000
    )
    paused = await bot.ask("Go")
    assert (paused.status, paused.card.kind, paused.answer) == ("over_budget", "budget", "")


@pytest.mark.slow
async def test_a_days_ceiling_warns_once_and_only_an_admin_raises_it(start, model):
    bot = await start(
        model={"price": PRICE, "max_output_tokens": 1100}, budgets={"user_daily": 1}, timezone="Asia/Tokyo"
    )
    model.script(*[say("Ok") + Reply(usage={"input": tokens}) for tokens in (300_000, 110_000, 85_000)])
    answers = [(await bot.ask("Go", thread=thread)).answer for thread in "abc"]
    assert ["Heads-up" in answer for answer in answers] == [False, True, False]
    paused = await bot.ask("Go")
    assert (
        "the requester's daily budget of $1.00" in paused.card.summary and "00:00 JST" in paused.card.summary
    )
    assert "Only an admin" in await bot.click(paused)
    model.default = say("Ok")
    assert (await bot.ask("Go", user="ben", thread="other")).status == "done"
    assert (await bot.decide(paused, user="boss", admin=True, amount=5_000_000)).status == "done"
    assert (await bot.ask("More")).status == "done"


@pytest.mark.slow
async def test_twenty_racing_runs_stay_within_the_ceiling_and_use_most_of_it(start, model):
    bot = await start(model={"price": PRICE}, budgets={"total_daily": 3}, sandbox={"max_kernels": 20})
    count = iter(range(10**6))
    model.default = lambda a: (
        use("find_tools", query=str(next(count))) + Reply(usage={"output": a.max_tokens})
    )
    outcomes = await asyncio.gather(*(bot.ask("Go", thread=f"t{n}", user=f"u{n}") for n in range(20)))
    assert {outcome.card.ceiling.scope for outcome in outcomes} == {"total_daily"}
    assert 0.8 * 3_000_000 < billed(model) <= 3_000_000


async def test_a_priced_tool_counts_even_when_code_catches_the_refusal(start, model):
    bot = await start(sample=True, tools={"sample.get_issue": {"price": 0.3}})
    loop = "from tools.sample import get_issue\nfor n in range(1, 9):\n    try: get_issue(n)\n    except Exception: pass"
    model.script(code(loop))
    paused = await bot.ask("Go")
    assert (
        paused.status == "over_budget"
        and paused.receipt.tool_calls == 3
        and 900_000 < paused.receipt.cost < 10**6
    )


async def test_an_approved_batch_that_runs_out_of_money_goes_on_where_it_was(start, model):
    bot = await start(sample=True, tools={"sample.create_issue": {"price": 0.4}})
    model.script(code("from tools.sample import *\nfor t in 'ABC': create_issue(title=t)"), say("Filed."))
    paused = await bot.decide(await bot.ask("Go"))
    assert paused.status == "over_budget" and "2 of 3" in paused.answer
    assert (await bot.decide(paused)).answer == "Filed."
    assert [write["arguments"]["title"] for write in bot.writes()] == list("ABC")


async def test_retrying_a_tool_that_no_longer_exists_trips_a_breaker(start, model):
    bot = await start(sample=True)
    gone = code("from tools.sample import old_tool")
    model.default = lambda asked: (
        gone if "execute_code" in asked.tools else use("call_tool", name="sample.old_tool")
    )
    outcome = await bot.ask("Go")
    assert outcome.status == "failed" and "kept failing" in outcome.answer and len(model.asked) == 6
    assert [event["cause"] for event in await bot.trace(outcome, "breaker")] == ["breaker: same failure"]


@pytest.mark.slow
async def test_the_other_breakers_each_end_a_run_with_a_plain_message(start, model):
    bot = await start(sample=True, limits={"tool_calls": 20})
    forever = "from tools.sample import *\nwhile True:\n    try: get_issue({})\n    except Exception: pass"
    for cell, cause, words in [
        ("print(1)", "same call", "same call 4 times"),
        (forever.format(999), "same failing call", "failed 5 times"),
        (forever.format(1), "too many tool calls", "20 tool calls"),
    ]:
        model.default = code(cell)
        outcome = await bot.ask("Go", thread=cause)
        assert outcome.status == "failed" and words in outcome.answer
        assert [event["cause"] for event in await bot.trace(outcome, "breaker")] == [f"breaker: {cause}"]


@pytest.mark.slow
async def test_a_burst_queues_behind_the_cap_on_model_calls(start, model):
    bot, go = await start(model={"max_concurrent": 2}), asyncio.Event()

    async def held_back(asked):
        await go.wait()
        return say("Ok")

    model.default = held_back
    asking = asyncio.gather(*(bot.ask("Go", thread=f"t{n}") for n in range(5)))
    await until(lambda: sum(progress.steps == ["Thinking"] for progress in bot.view.shown) == 5)
    await model.wait_for(2)
    await bot.ask("help")
    assert len(model.asked) == 2
    go.set()
    assert {outcome.answer for outcome in await asking} == {"Ok"}


async def test_an_admins_pause_stops_runs_and_keeps_cards_until_resume(start, model):
    bot = await start(sample=True)
    model.script(code("from tools.sample import *\nclose_issue(1)"), say("Closed."))
    waiting = await bot.ask("Go")
    await bot.services.gate.switches.pause("boss")
    assert "paused" in (await bot.ask("Hello", thread="other")).answer
    assert "paused" in await bot.click(waiting)
    await bot.services.gate.switches.resume()
    assert (await bot.decide(waiting)).answer == "Closed."


@pytest.mark.slow
async def test_a_pause_in_mid_batch_gives_the_rest_back_as_a_card(start, model, tmp_path):
    bot = await start(sample=True)
    model.script(code("from tools.sample import *\nfor n in range(100): create_issue(title=str(n))"))
    waiting = await bot.ask("Go")
    await bot.click(waiting)
    await until(bot.writes)
    await bot.services.gate.switches.pause("boss")
    rest = await bot.outcome(waiting.run_id)
    assert "paused" in rest.answer and len(bot.writes()) + len(rest.card.writes) == 100


async def test_a_write_that_was_paid_for_and_never_journaled_is_charged_once(start):
    bot = await start(sample=True, tools={"sample.close_issue": {"price": 0.25}})
    gate, caller = bot.services.gate, Caller(run_id="r", user="ana", channel="general", thread="t")
    entry = await gate.resolve("sample.close_issue", {}, caller)
    # What a process leaves that dies just after paying.
    die = "CREATE TRIGGER die BEFORE UPDATE ON writes BEGIN SELECT RAISE(ABORT, 'killed'); END"

    async def send():
        await gate.send(caller, entry, await gate.journal.enter("t", "r", "step", entry.name, {"number": 1}))

    gate.journal.database.run(lambda db: db.exec_driver_sql(die), write=True)
    with pytest.raises(IntegrityError):
        await send()
    gate.journal.database.run(lambda db: db.exec_driver_sql("DROP TRIGGER die"), write=True)
    for sent in (1, 2):
        await send()
        assert (len(bot.writes()), await bot.services.ledger.cost("r")) == (sent, sent * 250_000)
