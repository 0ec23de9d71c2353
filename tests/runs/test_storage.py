import asyncio

import pytest
from dbos import DBOS
from sqlalchemy import MetaData, select

from bot.playground.model import say
from tests.harness import until

WORDS = "orchard harvest " * 60
NOT_COUNTED = ("commits", "run_index", "run_words")
"""The index of runs has a limit of its own for each."""


def stored_bytes(bot):
    """Of every row of the other tables, DBOS's too."""
    database, tables = bot.services.records.database, MetaData()
    with database.engine.connect() as db:
        for schema in [None] if database.is_sqlite else [None, "dbos"]:
            tables.reflect(db, schema=schema, only=lambda name, _: not name.startswith(NOT_COUNTED))
        return sum(
            len(str(cell)) for t in tables.tables.values() for row in db.execute(select(t)) for cell in row
        )


@pytest.mark.slow
async def test_a_late_turn_stores_about_as_much_as_the_first(start, model):
    bot, model.default = await start(), lambda asked: say(WORDS)

    async def is_idle():
        return not await DBOS.list_workflows_async(status=["PENDING", "ENQUEUED"])

    async def growth(turns):
        before = stored_bytes(bot)
        for _ in range(turns):
            await bot.ask(WORDS)
        await until(is_idle)
        await bot.services.workflows.review()
        return stored_bytes(bot) - before

    first, _, late = await growth(1), await growth(14), await growth(1)
    assert late < 1.1 * first
    assert first < 10 * len(WORDS), "no copy of the system prompt is kept"
    assert model.asked[-1].text.count(WORDS.strip()) == 31


@pytest.mark.slow
async def test_a_run_keeps_its_steps_until_it_ends_and_then_never_starts_again(start, model):
    bot, release = await start(), asyncio.Event()

    async def held(asked):
        await release.wait()
        return say("Done.")

    async def are_forgotten():
        return not await DBOS.list_workflow_steps_async(request.id)

    model.script(held)
    request = await bot.send("Wait")
    await until(lambda: model.asked)
    await bot.services.workflows.review()
    assert not await are_forgotten()
    release.set()
    await bot.outcome(request.id)
    await until(are_forgotten)
    await bot.runs.submit(request)
    model.script(say("Next."))
    assert (await bot.ask("And now?")).answer == "Next."
    assert (len(model.asked), len(bot.view.outcomes)) == (2, 2)
