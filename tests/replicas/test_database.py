import asyncio
import sys
import uuid
from contextlib import closing

import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import DataError

from agents.endings import answered
from agents.runs.records import Records
from agents.store.database import Database
from agents.store.tables import aliases
from agents.toolbox.journal import Journal
from agents.types import Allowance, Request, SetupError


def count(database):
    """A write that returns how often it had been made before."""

    def add(db):
        db.execute(aliases.insert().values(name=uuid.uuid4().hex, thread="t"))
        return db.scalar(select(func.count()).select_from(aliases)) - 1

    return database.persist(add, write=True)


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
async def test_what_a_database_refuses_is_stored_as_nearly_as_it_can_be(request, tmp_path, kind):
    url = request.getfixturevalue("postgres_url") if kind == "postgres" else f"sqlite:///{tmp_path}/a.db"
    with closing(Database(url)) as database:
        database.migrate()
        records, journal = Records(database), Journal(database)
        await records.store(Request(id="r", thread="t\0", user="u", channel="c", view="v", text="a\0b"))
        await records.end("r", answered("a\0b é"))
        run = await records.run("r")
        assert (run.request.text, run.answer) == ("a\0b", "a\ufffdb é")

        write = await journal.enter("t\ud800", "r", "step", "tool", {"text": "\0\ud800"})
        await journal.end("t\ud800", write, "sent", [float("nan"), float("-inf"), 10**30, "NaN"])
        assert await journal.results("t\ud800", [1, 10**12]) == {1: [None, None, 10**30, "NaN"]}
        await journal.grant("r", "card", [Allowance.model_construct(tool="tool", count=10**12)])
        assert await journal.use_allowance("r", write)


async def test_a_transaction_whose_commit_gets_no_reply_is_made_once(database, postgres, tmp_path):
    losses = []

    async def relay(reader, writer):
        from_server, to_server = await asyncio.open_unix_connection(postgres.folder / ".s.PGSQL.5432")

        async def carry(source, sink):
            while data := await source.read(65536):
                if source is from_server and b"COMMIT" in data and losses:
                    losses.pop()
                    break
                sink.write(data)
            sink.close()

        await asyncio.gather(carry(reader, to_server), carry(from_server, writer))

    async with await asyncio.start_server(relay, "127.0.0.1", 0) as server:
        port = server.sockets[0].getsockname()[1]
        url = database.engine.url.set(host="127.0.0.1", port=port, query={"sslmode": "disable"})
        with closing(Database(url.render_as_string())) as unlucky:
            assert await count(unlucky) == 0
            losses += ["the commit", "that of the second attempt"]
            assert await count(unlucky) == 1 and not losses
            assert await count(unlucky) == 2


async def test_a_query_waits_out_a_restart_but_not_its_own_mistake(database, postgres):
    assert await count(database) == 0
    postgres.crash()
    waiting = asyncio.create_task(count(database))
    await asyncio.to_thread(postgres.start)
    assert await waiting == 1
    with pytest.raises(DataError):
        await database.persist(lambda db: db.exec_driver_sql("SELECT 1 / 0"), write=True)


async def test_processes_that_start_together_migrate_once(postgres_url):
    script = "import sys, agents.store.database as store; store.Database(sys.argv[1]).migrate()"
    starts = [await asyncio.create_subprocess_exec(sys.executable, "-c", script, postgres_url) for _ in "ab"]
    assert [await start.wait() for start in starts] == [0, 0]


def test_a_database_that_cannot_be_reached_is_named_without_its_password(tmp_path):
    with pytest.raises(SetupError, match="Check database_url") as refusal:
        Database(f"postgresql://ana:hunter2@/shop?host={tmp_path}").migrate()
    assert "shop" in str(refusal.value) and "hunter2" not in str(refusal.value)
