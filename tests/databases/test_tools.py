import asyncio
import socket

import pytest

from agents.types import OutcomeUnknown, ServerDown, ToolError, Unavailable
from tests.harness import until
from tests.replicas.postgres import query

SLEEPING = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"


async def test_parameters_are_values_and_quoted_colons_and_percent_signs_are_text(books):
    call = books.calling()
    sql = """SELECT c.id, o.id, '{"a":1} :no 5%' AS text, :odd AS odd -- it's :not one
        FROM customers c JOIN orders o ON o.customer = c.id WHERE name LIKE 'B%' AND o.id IN :ids AND o.id % 2 = 0;"""

    rows = await call("query", sql=sql, params={"ids": [1, 2], "odd": "'; DROP TABLE orders --"})

    assert rows == [{"id": 2, "id_2": 2, "text": '{"a":1} :no 5%', "odd": "'; DROP TABLE orders --"}]
    assert await call("query", sql="SELECT * FROM orders WHERE id IN (:ids)", params={"ids": [9]}) == []
    assert await call("query", sql="EXPLAIN SELECT * FROM orders")
    with pytest.raises(ToolError, match="`params` has no 'day'"):
        await call("query", sql="SELECT :day")
    with pytest.raises(ToolError, match="is empty"):
        await call("query", sql="SELECT 1 WHERE 1 NOT IN :ids", params={"ids": []})
    with pytest.raises(ToolError, match=r"(?i)column.{1,3}cent\b"):
        await call("query", sql="SELECT cent FROM orders")


async def test_sqlite_reads_virtual_tables(on_sqlite):
    for sql in [
        "CREATE VIRTUAL TABLE words USING fts5(text)",
        "INSERT INTO words VALUES ('late fee')",
    ]:
        on_sqlite.run(sql)
    call = on_sqlite.calling()

    assert await call("query", sql="SELECT text, value FROM words('fee'), json_each('[7]')") == [
        {"text": "late fee", "value": 7}
    ]


async def test_a_value_that_cannot_be_carried_is_an_error_of_that_call(on_postgres, on_sqlite):
    for text in ["[" * 400 + "]" * 400, "[" * 2000 + "]" * 2000, '"\\ud800"']:
        with pytest.raises(ToolError):
            await on_postgres.calling()("query", sql="SELECT :text::json", params={"text": text})
    with pytest.raises(ToolError, match="too large"):
        await on_sqlite.calling()("query", sql="SELECT :n", params={"n": 10**30})


async def test_execute_is_offered_only_with_writes_and_commits_one_statement(books):
    assert [tool.name for tool in await books.tools().list()] == ["frame", "query", "save", "tables"]
    with pytest.raises(ToolError, match="read-only"):
        await books.calling()("execute", sql="DELETE FROM orders")
    call = books.calling(writes=True)

    update = "UPDATE orders SET cents = :cents WHERE id = 1"

    assert await call("execute", sql=update, params={"cents": 5}) == {"rowcount": 1, "rows": []}
    if books.kind not in ("mysql", "mariadb"):
        done = await call("execute", sql=f"{update} RETURNING id", params={"cents": 5})
        assert done == {"rowcount": 1, "rows": [{"id": 1}]}
    for sql in ["DELETE FROM orders; DELETE FROM customers", "INSERT INTO orders VALUES (3, 99, 1)"]:
        with pytest.raises(ToolError) as refusal:
            await call("execute", sql=sql)
        assert refusal.type is ToolError
    assert books.run("SELECT cents FROM orders ORDER BY id") == [(5,), (700,)]


@pytest.mark.parametrize(("tool", "failure"), [("execute", OutcomeUnknown), ("query", Unavailable)])
async def test_a_connection_lost_after_sending(on_postgres, tool, failure):
    running = asyncio.create_task(on_postgres.calling(writes=True)(tool, sql="SELECT pg_sleep(50)"))
    [(pid,)] = await until(lambda: query(on_postgres.admin, SLEEPING))

    query(on_postgres.admin, f"SELECT pg_terminate_backend({pid})")

    with pytest.raises(failure, match="was lost") as caught:
        await running
    assert caught.type is failure


@pytest.mark.slow
async def test_a_database_that_cannot_be_reached_is_down_and_its_password_is_not_told(on_sqlite, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for url, words in [
            (f"sqlite:///{tmp_path}/typo.db", "there is no file"),
            (f"postgresql://ana:hunter2@/books?host={tmp_path}", "cannot be reached"),
            (f"postgresql://ana:hunter2@127.0.0.1:{silent.getsockname()[1]}/books", "does not answer"),
            (f"duckdb:///{tmp_path}/typo.db", "there is no file"),
            ("duckdb:///:memory:", "names no file"),
            (f"mysql://ana:hunter2@127.0.0.1:{silent.getsockname()[1]}/books", "does not answer"),
            (f"mariadb+pymysql://ana:hunter2@/books?unix_socket={tmp_path}/none", "cannot be reached"),
            ("mysql://ana:hunter2@127.0.0.1", "names no database"),
            ("mysql://ana:hunter2@127.0.0.1/books?local_infile=1", "local_infile .* is not understood"),
            ("postgresql://ana:a@hunter2@127.0.0.1/books", "write @ as %40"),
            ("nosuch://ana:hunter2@127.0.0.1/books", "the driver for nosuch"),
            ("", "is empty"),
        ]:
            with pytest.raises(ServerDown, match=words) as caught:
                await on_sqlite.calling(url=url, writes=True, timeout_seconds=0.5)("execute", sql="SELECT 1")
            assert "hunter2" not in str(caught.value)
    assert not (tmp_path / "typo.db").exists()
