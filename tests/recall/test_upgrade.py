"""Runs that were stored before there was an index."""

import json
from contextlib import closing
from pathlib import Path

import pytest
from alembic import command
from alembic.config import Config
from sqlalchemy import text

from agents import store
from agents.store.database import Database
from agents.trace.index import Index, Query, terms_in

RUN = """INSERT INTO runs (id, thread, "user", view, request, status, answer, seconds, created_at)
VALUES (:id, :id, 'ana', 'slack', :request, :status, :answer, 0, '2026-01-01 00:00:00.000000')"""
WRITE = """INSERT INTO writes (thread, number, run_id, step, tool, arguments, state, at)
VALUES ('fire', 1, 'fire', 's', 'ops.restart', '{"service": "worker"}', 'sent', '2026-01-01 00:00:00')"""


def run(id, status="done", answer=None, **request):
    return {"id": id, "request": json.dumps({"channel": "C1"} | request), "status": status, "answer": answer}


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_each_stored_run_is_indexed_once_even_if_many_have_one_time(request, tmp_path, kind):
    url = request.getfixturevalue("postgres_url") if kind == "postgres" else f"sqlite:///{tmp_path}/old.db"
    stored = [run(f"run-{number}", text="Churn?", answer=f"It is 3.{number}%") for number in range(450)]
    stored += [run("word", text="Help!"), run("steered", "merged", text="Churn?")]
    stored += [run("fire", schedule="pages", events=[{"text": "Disk full"}])]
    with closing(Database(url)) as database:
        with database.engine.begin() as db:
            config = Config(attributes={"connection": db, "limits": {}})
            config.set_main_option("script_location", str(Path(store.__file__).parent / "migrations"))
            command.upgrade(config, "0016")
            db.execute(text(RUN), stored)
            db.execute(text(WRITE))
        database.migrate()

        async def found(words):
            return [row.run_id for row in await Index(database).find(Query(terms_in(words)), 1000)]

        assert len(await found("churn")) == 450 and len(await found("")) == 451
        assert await found("3.23%") == ["run-23"] and await found("pages disk restarted worker") == ["fire"]
