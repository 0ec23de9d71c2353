"""A statement is stopped at its limits of time, size, memory and disk, and people take turns."""

import asyncio
import tempfile

import psutil
import pytest

from agents.toolbox.databases import workers
from agents.toolbox.databases.turns import MOST, SHARED, Turns
from agents.types import OutcomeUnknown, ToolError, Unavailable
from benchmarks.memory import growth
from tests.builtin.calling import calling
from tests.databases import in_worker
from tests.harness import until

DIGITS = "(SELECT 0 AS n UNION ALL " + " UNION ALL ".join(f"SELECT {n}" for n in range(1, 10)) + ")"


def rows(power):
    return ", ".join(f"{DIGITS} d{at}" for at in range(power))


def text(books, size):
    if books.kind == "sqlite":
        return f"printf('%.*c', {size} + d0.n, 'x')"
    return f"repeat('x', {size} + d0.n)"


ENDLESS = f"SELECT sum({' + '.join(f'd{at}.n' for at in range(12))}) AS endless FROM {rows(12)}"


def still_running(books):
    if books.kind == "postgres":
        sql = "SELECT 1 FROM pg_stat_activity WHERE state = 'active' AND query LIKE 'SELECT sum(%' AND datname = current_database()"
    else:
        sql = (
            "SELECT 1 FROM information_schema.processlist WHERE info LIKE 'SELECT sum(%' AND db = database()"
        )
    return books.run_as_admin(sql)


@pytest.mark.slow
async def test_a_statement_is_stopped_at_its_time_limit(books):
    tools = books.tools(timeout_seconds=2)
    worker = await tools.database.run(in_worker.process_id)

    with pytest.raises(ToolError, match=r"time limit of 2 seconds \(`databases.books.timeout_seconds`\)"):
        await calling(tools)("query", sql=ENDLESS)

    if books.admin:
        await until(lambda: not still_running(books), 1)
    else:
        assert not psutil.pid_exists(worker)


async def test_a_stopped_run_stops_its_statement(on_server):
    running = asyncio.create_task(on_server.calling()("query", sql=ENDLESS))
    await until(lambda: still_running(on_server), 30)

    running.cancel()

    await until(lambda: not still_running(on_server), 20)


@pytest.mark.slow
async def test_a_write_that_is_stopped_changes_nothing_or_is_unknown(books):
    with pytest.raises(ToolError, match="time limit") as stopped:
        await books.calling(writes=True, timeout_seconds=2)(
            "execute", sql=f"UPDATE orders SET cents = ({ENDLESS})"
        )

    # MySQL commits some statements as they run.
    assert stopped.type is (OutcomeUnknown if books.kind in ("mysql", "mariadb") else ToolError)
    assert books.run("SELECT sum(cents) FROM orders") == [(750,)]


@pytest.mark.slow
async def test_a_result_of_any_shape_is_refused_within_the_memory_limit_which_comes_back(
    books, tmp_path, monkeypatch
):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    scratch.mkdir()
    call = books.calling()
    shapes = {
        "one huge value": f"SELECT {text(books, 300_000_000)} AS v FROM {rows(1)} WHERE d0.n = 0",
        "wide rows": f"SELECT {text(books, 2_000_000)} AS v FROM {rows(2)}",
        "many rows": f"SELECT {text(books, 200)} AS v FROM {rows(8)}",
    }
    if books.kind == "duckdb":
        shapes["sorted"] = f"SELECT *, random() AS r FROM {rows(8)} ORDER BY r"
    for shape, sql in shapes.items():
        workers.end_idle()
        with growth() as grown, pytest.raises(ToolError, match=r"limit of (30|140) MB.* use `?save"):
            await call("query", sql=sql)
        workers.end_idle()
        assert (shape, grown.peak_mb < 150, grown.kept_mb < 20) == (shape, True, True), grown
    assert list(scratch.iterdir()) == []


async def test_a_result_under_the_limits_is_whole(books):
    call = books.calling()

    wide = await call("query", sql=f"SELECT {text(books, 2_000_000)} AS v FROM {rows(1)}")
    [long] = await call("query", sql=f"SELECT {text(books, 10_000_000)} AS v FROM {rows(1)} WHERE d0.n = 0")

    assert sorted(len(row["v"]) for row in wide) == list(range(2_000_000, 2_000_010))
    assert len(long["v"]) == 10_000_000


@pytest.mark.slow
async def test_a_million_rows_is_the_limit(on_sqlite):
    with pytest.raises(ToolError, match="over the limit of 1,000,000 rows, so none"):
        await on_sqlite.calling()("query", sql=f"SELECT 1 FROM {rows(7)} LIMIT 1000001")


@pytest.mark.parametrize("engine", ["on_sqlite", "on_duckdb"])
async def test_a_sort_cannot_fill_the_disk(engine, request):
    call = request.getfixturevalue(engine).calling(temp_mb=20, working_mb=40)

    with pytest.raises(ToolError, match=r"20 MB of temporary files \(`databases.books.temp_mb`\)"):
        await call("query", sql=f"SELECT *, random() AS r FROM {rows(9)} ORDER BY r")


@pytest.mark.slow
async def test_duckdb_has_memory_to_work_in_beyond_what_a_result_may_take(on_duckdb):
    on_duckdb.run(
        "CREATE TABLE events AS SELECT i, i % 1000000 AS person, 'p' || i % 999 AS page FROM range(5000000) t(i)"
    )
    sql = """WITH people AS (SELECT person, count(DISTINCT page) AS pages FROM events GROUP BY 1)
        SELECT count(*) AS n, median(pages) AS m FROM events JOIN people USING (person) WHERE i % 10 = 0"""

    assert await on_duckdb.calling()("query", sql=sql) == [{"n": 500_000, "m": 5}]


async def test_a_small_call_leaves_its_worker_for_the_next_and_a_crash_costs_only_its_call(on_sqlite):
    database = on_sqlite.tools().database
    first = await database.run(in_worker.process_id)
    assert await database.run(in_worker.process_id) == first

    with pytest.raises(Unavailable, match="ended with no reply"):
        await database.run(in_worker.crash)

    assert await database.run(in_worker.process_id) != first


async def test_one_persons_slow_queries_do_not_hold_up_anothers(on_postgres):
    tools = on_postgres.tools()
    ana, ben = calling(tools, user="U0ANA"), calling(tools, user="U0BEN")
    slow = [asyncio.create_task(ana("query", sql="SELECT sum(1), pg_sleep(55)")) for _ in range(31)]
    await until(lambda: len(still_running(on_postgres)) == SHARED, 40)

    assert await ben("query", sql="SELECT 1 AS one") == [{"one": 1}]

    assert not any(task.done() for task in slow)
    for task in slow:
        task.cancel()
    await until(lambda: not still_running(on_postgres), 20)


async def test_a_free_turn_goes_to_whoever_has_fewest_and_a_cancelled_wait_takes_none():
    turns, started, ends = Turns(), [], []

    async def work(person):
        async with turns.of(person):
            started.append(person)
            ends.append(end := asyncio.Event())
            await end.wait()

    people = ["ana"] * 6 + ["ben", "ben", "cy", "di", "ed", "flo", "gus"]
    tasks = [asyncio.create_task(work(person)) for person in people]
    await until(lambda: len(started) == MOST)
    assert started == ["ana"] * SHARED + ["ben", "cy", "di", "ed"]

    tasks[people.index("flo")].cancel()
    ends[0].set()
    await until(lambda: len(started) == MOST + 1)
    assert started[-1] == "gus"

    await until(lambda: [end.set() for end in ends] and all(task.done() for task in tasks))
    assert len(started) == len(people) - 1
