"""Whole runs, with a model that binds each thought to all that came before it."""

import asyncio

import pytest
from PIL import Image

from bot.playground.model import Reply, code, say, use
from bot.playground.slack.render import content
from tests.model.talking import PATHS, every_api, settings_for, thoughts
from tests.runs.turns import repeat
from tests.schedules.conftest import office
from tests.test_mention import BY_CITY, chart_of

__all__ = ["office"]


@pytest.mark.slow
@every_api
async def test_a_csv_gives_totals_and_a_chart(serve, workspace, model, api):
    await serve(model=settings_for(api, model))
    looking = use("view_image", path="outputs/cities.png")
    model.script(code(BY_CITY) + looking, repeat)
    sales = b"City,Total\nYangon,1000.25\nMandalay,20.5\nYangon,234.25\n"
    mention = await workspace.mention("Total by city, with a chart", files={"sales.csv": sales})
    answer = content(await workspace.answer(mention))
    assert "Mandalay: 20.50" in answer and "Yangon: 1,234.50" in answer
    assert (await chart_of(workspace, mention)).startswith(b"\x89PNG")
    assert [asked.path for asked in model.asked] == [PATHS[api]] * 2 and len(model.asked[1].images) == 1


@pytest.mark.slow
async def test_sixty_turns_with_pictures_compactions_a_restart_and_a_new_server(start, model, tmp_path):
    Image.new("RGB", (40, 40), "red").save(tmp_path / "photo.png")
    settings = {"model": {"history_tokens": 3000}, "limits": {"requests_a_minute": 1000}}

    def answer(asked):
        if not asked.tools:
            return say("They counted.")
        if "Look" in asked.last and not asked.images:  # A summary repeats the request.
            return Reply(thinking="Hm.") + use("view_image", path="inputs/photo.png")
        return Reply(thinking="Hm.", text="Answer. " + "padding " * 40)

    model.default = answer
    bot = await start(**settings)
    for number in range(60):
        if number == 30:
            bot = await start(sample=True, **settings)
        looks = number % 20 == 5
        outcome = await bot.ask(
            "Look" if looks else f"Count {number}", files=[tmp_path / "photo.png"] * looks
        )
        assert outcome.answer.startswith("Answer."), (number, outcome.answer)
    turns = [asked for asked in model.asked if asked.tools]
    assert len(model.asked) - len(turns) >= 3 and sum(bool(asked.images) for asked in turns) == 3
    assert len({asked.system for asked in turns}) == 2
    assert sum(bool(thoughts(asked)) for asked in turns) > 40


@pytest.mark.slow
async def test_a_run_keeps_its_prompt_and_tools_through_a_card_and_a_restart(start, model, tmp_path):
    bot = await start(sample=True)
    write = code("from tools.sample import create_issue\ncreate_issue(title='A')")
    model.script(write, lambda asked: asyncio.Event().wait(), say("Filed."), say("Next."))
    paused = await bot.ask("File it")
    await bot.click(paused)
    await model.wait_for(2)
    (tmp_path / "skills/pruning").mkdir(parents=True)
    (tmp_path / "skills/pruning/SKILL.md").write_text("---\nname: pruning\ndescription: Prune\n---\nCut.")
    bot = await start()
    assert (await bot.outcome(paused.run_id)).answer == "Filed."
    assert len({(asked.system, *asked.tools) for asked in model.asked}) == 1 and thoughts(model.asked[2])
    assert (await bot.ask("More")).answer == "Next." and "pruning" in model.asked[3].system


@pytest.mark.slow
async def test_an_empty_closing_turn_gives_the_answer_beside_the_last_call_or_fails(start, model):
    bot = await start()
    look = use("find_tools", query="prices")
    model.script(say("Marketing sold the most.") + look, say(""))
    answered = await bot.ask("Go")
    assert (answered.status, answered.answer) == ("done", "Marketing sold the most.")
    announced = [[say(words) + look] for words in ("OK, let me check.", "Pulling the numbers.")]
    for before in ([], *announced, [say("Sales were 42.") + use("no_such_tool")]):
        model.script(*before, say(" \n"))
        outcome = await bot.ask("Again")
        assert (outcome.status, outcome.answer) == ("failed", "The model ended without an answer.")


@pytest.mark.slow
async def test_a_fire_that_says_only_white_space_fails_and_since_stays(office, model):
    office.write({"prompt": "Digest"})
    await office.open()
    model.script(say("Monday."), say(" \n"), say("Wednesday."))
    await office.wait(hours=1)
    await office.wait(days=1)
    await office.wait(days=1)
    assert await office.ticks() == ["done", "failed", "done"]
    assert (
        "without an answer" in office.told()[0] and "last good fire was at 2026-03-02" in model.asked[2].text
    )


@pytest.mark.parametrize(("thinking", "summarised"), [(3000, True), (7000, False)])
async def test_a_summary_has_room_to_think_and_an_empty_one_loses_nothing(start, model, thinking, summarised):
    bot = await start(model={"history_tokens": 500})
    turns = [say("Noted."), use("find_tools", query="prices"), say("Done.")]
    summary = Reply(thinking="Hm. " * thinking, text="The word is a fruit.")
    model.default = lambda asked: turns.pop(0) if asked.tools else summary
    await bot.ask("The word is plum. " + "padding " * 300)
    assert (await bot.ask("And now?")).answer == "Done."
    assert ("a fruit" in model.asked[-1].text, "plum" in model.asked[-1].text) == (summarised, not summarised)
    assert [asked.effort for asked in model.asked if not asked.tools] == ["low"]
