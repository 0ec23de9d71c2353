"""What people and the model are told of writes: nothing is called sent, unsent or waiting that is not."""

import pytest

from agents.types import Receipt
from bot.playground.model import code, say, use
from tests.runs.test_approvals import FLAKY, IMPORT, plan, titles
from tests.runs.turns import repeat

BROKEN_BATCH = code(IMPORT + "create_issue(title='A'); close_issue(999); create_issue(title='B')")


@pytest.mark.parametrize(
    ("counts", "said"),
    [
        ({"writes": 0}, "no writes sent"),
        ({"writes": 1}, "1 write sent"),
        ({"writes": 0, "failed_writes": 1}, "1 write failed"),
        ({"writes": 0, "unknown_writes": 2}, "2 writes with unknown outcome"),
        (
            {"writes": 3, "failed_writes": 1, "unknown_writes": 1},
            "3 writes sent, 1 write failed, 1 write with unknown outcome",
        ),
    ],
)
def test_a_receipt_counts_each_kind_of_write(counts, said):
    assert str(Receipt(**counts)).rpartition(" · ")[2] == said


async def test_a_write_that_arrived_without_a_reply_is_not_reported_as_unsent(start, model, tmp_path):
    bot = await start(mcpServers={"flaky": FLAKY})
    done = await bot.decide(await bot.ask(script="import tools.flaky\ntools.flaky.write('die')"))
    assert (tmp_path / "flaky.log").read_text() == "die\n"
    assert str(done.receipt).endswith("1 write with unknown outcome")
    assert "**Outcome unknown:**" in done.answer and "Sent 0" not in done.answer


async def test_the_thread_hears_once_of_a_failed_write_whatever_the_model_says(start, model):
    bot = await start(sample=True)
    swallowed = IMPORT + "try: close_issue(999)\nexcept tools.ToolError: pass"
    model.script(plan(close_issue=1), code(swallowed), code("create_issue(title='A')"), say("All done."))
    waiting = await bot.decide(await bot.ask("Go"))
    assert 'sample.close_issue {"number": 999}: failed' in model.asked[2].last
    assert "**Failed:** `sample.close_issue`" in waiting.answer
    done = await bot.decide(waiting)
    assert done.answer == "All done." and str(done.receipt).endswith("1 write sent, 1 write failed")


async def test_a_cell_whose_write_failed_is_not_told_that_it_made_it(start, model):
    bot = await start(sample=True)
    model.script(plan(close_issue=1), code(IMPORT + "close_issue(999)"), repeat)
    await bot.decide(await bot.ask("Go"))
    assert ": failed" in model.asked[2].last and "made these writes" not in model.asked[2].last


async def test_the_model_sees_a_batchs_error_before_the_rest_come_back_as_a_card(start, model):
    bot = await start(sample=True)
    model.script(BROKEN_BATCH, say("There is no issue 999. B is unaffected."), say("Filed."))
    short = await bot.decide(await bot.ask("Go"))
    assert 'close_issue {"number": 999}: failed' in model.asked[1].last
    assert short.answer.startswith("There is no issue 999.") and "**Failed:**" in short.answer
    assert [write.arguments for write in short.card.writes] == [{"title": "B"}]
    done = await bot.decide(short)
    assert (done.answer, done.card) == ("Filed.", None) and titles(bot) == ["A", None, "B"]


async def test_writes_that_the_model_stages_after_a_failure_replace_the_rest(start, model):
    bot = await start(sample=True)
    model.script(BROKEN_BATCH, code("close_issue(9); create_issue(title='B')"), say("Done."))
    mended = await bot.decide(await bot.ask("Go"))
    assert len(mended.card.writes) == 2 and "1 write from the earlier card was not sent" in mended.answer
    done = await bot.decide(mended)
    assert (done.answer, done.card) == ("Done.", None) and titles(bot).count("B") == 1


async def test_after_approval_a_placeholder_is_the_real_value(start, model):
    bot = await start(sample=True)
    staging = (
        "new = create_issue(title='A'); number = new['number']\n"
        "kept = [{'issue': new}]; pair = (new, number); text = f'Filed #{number}'\n"
        "other = create_issue(title='B')"
    )
    using = (
        "import json\n"
        "print(number + 1, type(new).__name__, json.dumps(kept[0]['issue']['number']))\n"
        "print(pair[1] * 2, pair[0]['number'] == 13, f'{pair[1]:.1f}', text)"
    )
    model.script(code(IMPORT + staging), code(using), code("if other: pass"), say("Done."))
    waiting = await bot.ask("Go")
    await bot.decide(waiting, leave_out=[waiting.card.writes[1].number])
    assert model.asked[2].last.splitlines() == ["14 dict 13", "26 True 13.0 Filed #13"]
    assert "was not sent" in model.asked[3].last and "waiting for approval" not in model.asked[3].last


async def test_a_read_after_a_staged_write_is_said_to_show_the_old_state(start, model):
    bot = await start(sample=True)
    cell = IMPORT + "close_issue(1)\nprint(len(list_issues()))"
    model.script(code(IMPORT + "list_issues()\nclose_issue(2);"), code(cell), say("Done."))
    await bot.decide(await bot.decide(await bot.ask("Go")))
    assert "read before" not in model.asked[1].last
    assert "sample.list_issues was read before" in model.asked[2].last
    assert "read before" in (await bot.ask(script=cell, thread="other")).answer


async def test_a_reason_is_on_a_card_that_the_host_words_too(start, model):
    bot, cell = await start(), "tools.memory.remember('West has Oregon', scope='workspace')"
    model.script(say("It was 12.") + use("execute_code", code=cell, reason="I guessed which states."))
    waiting = await bot.ask("Go")
    assert (waiting.answer, waiting.card.said) == ("It was 12.", "I guessed which states.")
    model.script(say("It was 12.") + code(cell))
    assert (await bot.ask("Go", thread="other")).card.said == ""


async def test_the_reason_for_a_write_is_an_argument_of_the_call(start, model):
    bot = await start(sample=True)
    cell = IMPORT + "create_issue(title='A')"
    model.script(use("execute_code", code=cell, reason="Files the Safari report."))
    assert (await bot.ask("Go")).card.said == "Files the Safari report."
    made_up = say("I will file it.") + use("execute_code", code=cell, reason="It cost $184,327.")
    model.script(code(IMPORT + "print(list_tickers())"), made_up)
    waiting = await bot.ask("Go", thread="other")
    assert (waiting.card.said, waiting.untraced) == ("It cost $184,327.", ["$184,327"])
