import asyncio
import socket

import pytest
from sqlalchemy.dialects import registry

from agents.toolbox.databases import results
from agents.types import OutcomeUnknown, ServerDown, ToolError, Unavailable
from tests.harness import until
from tests.replicas.postgres import query

ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) "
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
    with pytest.raises(ToolError, match=r'^(no such column: cent|column "cent" does not exist\nPerhaps .*)$'):
        await call("query", sql="SELECT cent FROM orders")


async def test_tables_gives_columns_types_and_keys(books):
    call = books.calling()

    assert [(t["name"], t["view"]) for t in await call("tables")] == [
        ("customers", False),
        ("large", True),
        ("orders", False),
    ]
    [orders] = await call("tables", pattern="ORD")
    assert orders["columns"][2] == {"name": "cents", "type": "INTEGER", "nullable": True}
    assert (orders["primary_key"], orders["foreign_keys"]) == (["id"], ["customer -> customers(id)"])


@pytest.mark.filterwarnings("ignore:Did not recognize type")
async def test_tables_gives_comments_and_other_schemas_as_sql_names_them(on_postgres):
    query(
        on_postgres.admin,
        """
        CREATE SCHEMA sales; CREATE TYPE stage AS ENUM ('won', 'lost');
        CREATE TABLE sales."Deals" (stage stage, place point, places point[]);
        COMMENT ON TABLE sales."Deals" IS 'One a row'; COMMENT ON COLUMN sales."Deals".stage IS 'At close'
    """,
    )

    [deals] = await on_postgres.calling()("tables", pattern="sales.*")

    assert (deals["name"], deals["comment"]) == ('sales."Deals"', "One a row")
    assert deals["columns"][0] == {
        "name": "stage",
        "type": "ENUM('won', 'lost')",
        "nullable": True,
        "comment": "At close",
    }


async def test_sqlite_reads_virtual_tables_and_lists_the_rest_when_a_view_is_broken(on_sqlite):
    for sql in [
        "CREATE VIRTUAL TABLE words USING fts5(text)",
        "INSERT INTO words VALUES ('late fee')",
        "CREATE VIEW broken AS SELECT * FROM gone",
    ]:
        on_sqlite.run(sql)
    call = on_sqlite.calling()

    assert await call("query", sql="SELECT text, value FROM words('fee'), json_each('[7]')") == [
        {"text": "late fee", "value": 7}
    ]
    assert {"broken", "orders"} <= {table["name"] for table in await call("tables")}


async def test_a_result_is_whole_or_an_error_and_a_statement_has_a_time_limit(books, monkeypatch):
    monkeypatch.setattr(results, "MAX_ROWS", 1000)
    call = books.calling()

    assert len(await call("query", sql=f"{ENDLESS} SELECT i FROM n LIMIT 1000")) == 1000
    with pytest.raises(ToolError, match="over the limit of 1,000 rows, so none"):
        await call("query", sql=f"{ENDLESS} SELECT i FROM n")
    with pytest.raises(ToolError, match="over the limit of 30 MB"):
        await call("query", sql=f"{ENDLESS} SELECT :text AS text FROM n", params={"text": "x" * 100_000})
    with pytest.raises(ToolError, match=r"time limit of 1 seconds \(`databases.books.timeout_seconds`\)"):
        await books.calling(timeout_seconds=1)("query", sql=f"{ENDLESS} SELECT count(*) FROM n")


async def test_a_value_that_cannot_be_carried_is_an_error_of_that_call(on_postgres, on_sqlite):
    for text in ["[" * 400 + "]" * 400, "[" * 2000 + "]" * 2000, '"\\ud800"']:
        with pytest.raises(ToolError):
            await on_postgres.calling()("query", sql="SELECT :text::json", params={"text": text})
    with pytest.raises(ToolError, match="too large"):
        await on_sqlite.calling()("query", sql="SELECT :n", params={"n": 10**30})


async def test_a_stopped_run_stops_its_statement(on_postgres):
    running = asyncio.create_task(on_postgres.calling()("query", sql="SELECT pg_sleep(50)"))
    await until(lambda: query(on_postgres.admin, SLEEPING))

    running.cancel()

    await until(lambda: not query(on_postgres.admin, SLEEPING), 20)


async def test_execute_is_offered_only_with_writes_and_commits_one_statement(books):
    assert [tool.name for tool in await books.tools().list()] == ["query", "tables"]
    with pytest.raises(ToolError, match="read-only"):
        await books.calling()("execute", sql="DELETE FROM orders")
    call = books.calling(writes=True)

    done = await call(
        "execute", sql="UPDATE orders SET cents = :cents WHERE id = 1 RETURNING id", params={"cents": 5}
    )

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


async def test_a_database_that_cannot_be_reached_is_down_and_its_password_is_not_told(on_sqlite, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        for url, words in [
            (f"sqlite:///{tmp_path}/typo.db", "there is no file"),
            (f"postgresql://ana:hunter2@/books?host={tmp_path}", "cannot be reached"),
            (f"postgresql://ana:hunter2@127.0.0.1:{silent.getsockname()[1]}/books", "does not answer"),
            ("postgresql://ana:a@hunter2@127.0.0.1/books", "write @ as %40"),
            ("nosuch://ana:hunter2@127.0.0.1/books", "the driver for nosuch"),
            ("", "is empty"),
        ]:
            with pytest.raises(ServerDown, match=words) as caught:
                await on_sqlite.calling(url=url, writes=True, timeout_seconds=0.5)("execute", sql="SELECT 1")
            assert "hunter2" not in str(caught.value)
    assert not (tmp_path / "typo.db").exists()


async def test_another_dialect_works_and_says_that_only_the_accounts_rights_protect_it(on_sqlite):
    registry.register("other", "sqlalchemy.dialects.sqlite.pysqlite", "dialect")
    url = on_sqlite.url.replace("sqlite:", "other:")
    call = on_sqlite.calling(url=url, writes=True)

    assert await call(
        "query", sql="SELECT name, ' :no' AS t FROM customers WHERE id = :id", params={"id": 2}
    ) == [{"name": "Bö", "t": " :no"}]
    await call("query", sql="DELETE FROM orders")
    assert await call("execute", sql="DELETE FROM orders") == {"rowcount": 2, "rows": []}
    assert len(await call("tables")) == 3
    assert "only the account's own rights" in (await on_sqlite.tools(url=url).risks())[0]
