"""The check in a run: what goes back to the model, and what people are shown."""

import pytest
from PIL import Image

from agents import figures
from agents.driver import loop
from agents.trace.archive import Archive
from bot.evals import judge
from bot.evals.cases import Case
from bot.playground.model import Reply, code, fail, say, use
from bot.playground.slack.render import content
from bot.traces.markdown import render
from tests.runs.test_approvals import ONE
from tests.runs.test_subagents import cast, delegate

TOTAL = code("print(22_000 + 417)")


@pytest.mark.slow
async def test_only_an_untraced_figure_costs_a_turn_and_only_one(start, model):
    bot = await start()
    model.script(say("A mile is 5,280 feet."), TOTAL, say("It is $22,417, against your $19,250."))
    assert (await bot.ask("How long is a mile?")).untraced == []
    traced = await bot.ask("Total? We planned 19,250")
    assert traced.untraced == [] and len(model.asked) == 3
    details = render(await Archive(bot.services.records.database).transcript(traced.run_id))
    assert "`$22,417` is from cell 1" in details and "`$19,250` is from a message" in details

    model.script(say("That is 3,167 more."), code("print(22417 - 19250)"), say("That is $3,167 more."))
    mended = await bot.ask("By how much?")
    assert "these figures: 3,167." in model.asked[4].last
    assert (mended.answer, mended.untraced) == ("That is $3,167 more.", [])

    model.script(say("Up 16.9%."), code("print('16.9%')"), say("Up 16.9%, to 22,417."))
    stubborn = await bot.ask("In percent?")
    assert (stubborn.answer, stubborn.untraced, len(model.asked)) == ("Up 16.9%, to 22,417.", ["16.9%"], 9)
    transcript = await Archive(bot.services.records.database).transcript(stubborn.run_id)
    case = Case(name="share", request="In percent?", figures_traced=True)
    assert list(judge.problems(case, transcript)) == ["did not trace 16.9%"]

    await bot.ask("new")
    model.script(code("print(1)"), say("It was 22,417."), say("It was 22,417."))
    assert (await bot.ask("And the total?")).untraced == ["22,417"]


async def test_the_first_answer_stands_when_the_second_fails_or_cannot_be_paid_for(start, model):
    bot = await start(model={"price": {"input": 0, "output": 100}}, budgets={"run": 0.5})
    costly = say("It is $29,999.") + Reply(usage={"output": 4000})
    model.script(TOTAL, say("It is $29,999."), fail(400), fail(400))
    for thread in "ab":
        outcome = await bot.ask("Total?", thread=thread)
        assert (outcome.status, outcome.answer, outcome.untraced) == ("done", "It is $29,999.", ["$29,999"])
        model._turns.clear()
        model.script(TOTAL, costly)


async def test_a_check_that_fails_costs_no_answer(start, model, monkeypatch):
    bot = await start()
    monkeypatch.setattr(figures, "judge", lambda *_: 1 / 0)
    model.script(TOTAL, say("It is $22,417."))
    assert (await bot.ask("Total?")).answer == "It is $22,417."


async def test_a_subagents_cell_is_a_source_but_not_its_words_nor_a_small_models(start, model):
    bot = await start()
    asks = code("import tools.llm\nprint(tools.llm.ask('Guess'))")
    answer = say("22,417, 55,123 and 77,456")
    cast(
        model,
        [delegate("sum"), asks, say("77,456"), answer, answer],
        lambda task, a: TOTAL if "<task" in a.last else say("55,123"),
    )
    assert (await bot.ask("Go")).untraced == ["55,123", "77,456"]


async def test_the_check_can_be_turned_off(start, model):
    bot = await start(checks={"figures": False})
    model.script(TOTAL, say("It is $29,999."))
    assert (await bot.ask("Total?")).untraced == [] and len(model.asked) == 2


@pytest.mark.slow
async def test_slack_names_what_is_left_and_counts_the_writes(serve, workspace, model):
    await serve(sample=True, tools={"sample.list_tickers": {"callers": ["direct"]}})
    claim = say("I filed the tickets: $29,999. See https://made.example/up and https://given.example/a.")
    model.script(use("call_tool", name="sample.list_tickers"), claim, claim, ONE, say("Filed."))
    answer = content(await workspace.answer(await workspace.mention("Use https://given.example/a")))
    assert "Not traced to any result: `$29,999`\n" in answer and "no writes sent" in answer
    assert "Links that no person or tool gave: `https://made.example/up`\n" in answer
    asked = await workspace.mention("File it")
    await workspace.click("Approve", await workspace.card(asked))
    assert "1 write sent" in content(await workspace.answer(asked))


async def test_a_message_that_comes_as_an_answer_is_ready_loses_neither(start, model):
    bot = await start()

    def interrupted(reply):
        async def turn(asked):
            await bot.send("And March?")
            return reply

        return turn

    model.script(interrupted(code("from dayshift_guest.reports import reply\nreply('Quiet')")), say("Both."))
    assert (await bot.ask("Digest")).answer == "Both."
    assert loop.NOT_POSTED in model.asked[1].text and "And March?" in model.asked[1].last

    model.script(interrupted(say("It is $29,999.")), fail(400), fail(400))
    outcome = await bot.ask("Total?")
    assert (outcome.status, outcome.untraced) == ("failed", ["$29,999"])
    assert outcome.answer.startswith("It is $29,999.\n\n")


async def test_an_answer_with_no_cell_is_checked_when_a_source_is_connected(start, model):
    bot = await start(sample=True)
    model.script(say("Revenue was $184,327."), TOTAL, say("Revenue was $22,417."))
    outcome = await bot.ask("Revenue?")
    assert (outcome.answer, outcome.untraced) == ("Revenue was $22,417.", [])
    assert "these figures: $184,327." in model.asked[1].last


async def test_figures_that_a_person_pastes_are_a_source_of_data(start, model):
    bot = await start()
    model.script(say("They come to 7,146."), say("They come to 7,146."))
    assert (await bot.ask("Add 1,234 and 5,678 and 345")).untraced == ["7,146"]


@pytest.mark.slow
async def test_a_figure_read_in_a_picture_costs_no_turn_and_is_said_to_come_from_it(start, model, tmp_path):
    Image.new("RGB", (8, 8)).save(tmp_path / "receipt.png")
    bot = await start()
    model.script(use("view_image", path="inputs/receipt.png"), say("The total is $1,284.09."))
    outcome = await bot.ask("Total?", files=[tmp_path / "receipt.png"])
    assert outcome.caveats == ["Read from a picture, so not checked: `$1,284.09`"] and len(model.asked) == 2
    assert "`$1,284.09` was read from a picture" in render(await bot.runs.transcript(outcome.run_id))

    draw, claim = (
        code("import shutil; shutil.copy('inputs/receipt.png', 'outputs/chart.png')"),
        say("$29,999"),
    )
    model.script(draw, use("view_image", path="outputs/chart.png"), claim, claim)
    assert (await bot.ask("Chart it")).untraced == ["$29,999"]


async def test_a_past_run_does_not_vouch_for_a_figure_that_was_flagged_in_it(start, model):
    bot = await start()
    for thread in "ab":
        model.script(TOTAL, *[say("It is $22,417, of $29,999.")] * 2)
        assert (await bot.ask("Total?", thread=thread)).untraced == ["$29,999"]
    assert '"answer":"It is $22,417, of [untraced]."' in model.asked[-1].text

    model.script(code("print(tools.runs.search('total')[0]['untraced'])"), lambda asked: say(asked.last))
    assert (await bot.ask("Which were in doubt?", thread="c")).answer == "['$29,999']"
