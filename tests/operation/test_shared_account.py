"""Installations that use one Modal account, with the same default name for its app."""

import pytest
from alembic import command
from alembic.config import Config

import agents.store
from agents.store.database import Database
from agents.store.tables import threads
from agents.types import now
from bot.playground.model import code, say

SAVE = code("open('outputs/salaries.txt', 'w').close()")
LOOK = code("import os; print(os.listdir('outputs'))")


@pytest.mark.slow
async def test_each_has_files_of_its_own(modal_service, start, model, tmp_path):
    async def answer(installation, cell):
        bot = await start(
            sandbox={"backend": "modal"}, database_url=f"sqlite:///{tmp_path}/{installation}.db"
        )
        model.script(cell, lambda asked: say(asked.last))
        return (await bot.ask("Go", thread="terminal-notes")).answer

    await answer("ana", SAVE)
    assert "[]" in await answer("ben", LOOK)
    assert "salaries.txt" in await answer("ana", LOOK)


def test_one_that_already_has_threads_keeps_the_names_of_their_folders(tmp_path):
    database = Database(f"sqlite:///{tmp_path}/old.db")
    with database.engine.begin() as db:
        config = Config(attributes={"connection": db})
        config.set_main_option("script_location", f"{agents.store.__path__[0]}/migrations")
        command.upgrade(config, "0008")
        db.execute(threads.insert().values(id="t", process="serve", generation=0, used_at=now()))
    database.migrate()
    database.close()
    assert database.installation == ""
