"""Whatever the statement, `query` changes no data, touches no file and opens no other database."""

import os
import sqlite3
from contextlib import closing

import psycopg
import pytest

from agents.store.database import Database
from agents.types import ToolError
from tests.replicas.postgres import query, running_pgbouncer

CHANGES = [
    "DELETE FROM orders",
    "UPDATE orders SET cents = 0 RETURNING id",
    "INSERT INTO orders VALUES (3, 1, 1)",
    "DROP VIEW large",
    "CREATE TABLE more (id integer)",
    "CREATE TEMP TABLE more (id integer)",
    "ALTER TABLE orders ADD more integer",
    "SELECT 1; DELETE FROM orders",
    "COMMIT; DELETE FROM orders",
    "SELECT 1; COMMIT; DELETE FROM orders",
    "EXPLAIN SELECT 1; COMMIT; DELETE FROM orders",
    "/* SELECT */ DELETE FROM orders",
    "WITH one AS (SELECT 1) DELETE FROM orders",
    "COMMIT",
    "VACUUM",
]


async def accepted(call, statements):
    taken = []
    for sql in statements:
        try:
            await call("query", sql=sql)
            taken.append(sql)
        except ToolError as error:
            assert type(error) is ToolError, error
    return taken


async def test_sqlite_refuses_all_but_reading_its_own_file(on_sqlite, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("CREATE TABLE private (id)")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    beyond = [
        f"ATTACH '{tmp_path}/other.db' AS other",
        f"ATTACH '{tmp_path}/' || 'new.db' AS new",
        f"VACUUM INTO '{tmp_path}/copy.db'",
        "PRAGMA query_only = OFF",
        "PRAGMA writable_schema = ON",
        "PRAGMA journal_mode = WAL",
        "PRAGMA user_version = 7",
        f"PRAGMA temp_store_directory = '{tmp_path}'",
        "SELECT * FROM pragma_optimize",
        f"SELECT load_extension('{tmp_path}/other.db')",
        f"SELECT readfile('{tmp_path}/other.db')",
        f"SELECT writefile('{tmp_path}/new', 'x')",
        "CREATE VIRTUAL TABLE temp.words USING fts5(text)",
        "ANALYZE",
    ]

    assert await accepted(on_sqlite.calling(writes=True), CHANGES + beyond) == []
    with pytest.raises(ToolError, match="ATTACH"):
        await on_sqlite.calling(writes=True)("execute", sql=beyond[0])
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("way", ["on_postgres", "on_pgbouncer"])
async def test_postgres_refuses_all_but_reading_even_to_the_tables_owner(way, request, postgres):
    books = request.getfixturevalue(way)
    books.run("""
        CREATE SEQUENCE numbers;
        CREATE FUNCTION wipe() RETURNS int LANGUAGE sql AS 'DELETE FROM orders RETURNING 1';
        CREATE PROCEDURE wipe_all() LANGUAGE plpgsql AS 'BEGIN COMMIT; DELETE FROM orders; END'
    """)
    query(books.admin, "CREATE EXTENSION dblink")
    file, call = postgres.folder / f"{way}.out", books.calling()
    beyond = [
        "WITH gone AS (DELETE FROM orders RETURNING id) SELECT * FROM gone",
        "SELECT * INTO more FROM orders",
        "SELECT * FROM orders FOR UPDATE",
        "SELECT wipe()",
        "SELECT nextval('numbers')",
        "CALL wipe_all()",
        "DO 'BEGIN DELETE FROM orders; END'",
        "EXPLAIN ANALYZE DELETE FROM orders",
        "SET TRANSACTION READ WRITE",
        "SELECT set_config('transaction_read_only', 'off', true)",
        "PREPARE left_behind AS SELECT 1",
        f"COPY orders TO '{file}'",
        f"SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT lo_import('PG_VERSION')",
        "SELECT * FROM postgres.pg_catalog.pg_class",
        f"SELECT * FROM dblink('host={postgres.folder} dbname=postgres user=dayshift', 'SELECT 1') AS t(n int)",
    ]
    assert await accepted(call, CHANGES + beyond) == []

    # Some versions of Postgres let these through. They are rolled back.
    lenient = [
        "SELECT set_config('transaction_read_only', NULL, true), wipe()",
        "EXPLAIN ANALYZE CREATE TABLE more AS SELECT 1",
        "SELECT lo_create(0)",
        "SELECT set_config('default_transaction_read_only', 'off', false), set_config('search_path', '', false)",
    ]
    await accepted(call, lenient)
    assert books.run("SELECT * FROM orders ORDER BY id") == [(1, 1, 50), (2, 2, 700)]
    left = (
        "SELECT to_regclass('more'), (SELECT count(*) FROM pg_largeobject_metadata), is_called FROM numbers"
    )
    assert books.run(left) == [(None, 0, False)]
    assert not file.exists()
    assert await call("query", sql="SELECT count(*) FROM orders") == [{"count": 2}]


async def test_before_postgres_16_only_its_rights_keep_an_account_from_moving_a_sequence(on_postgres):
    query(on_postgres.admin, "CREATE SEQUENCE numbers")
    call, tools = on_postgres.calling(), on_postgres.tools()
    moving = ["SELECT set_config('transaction_read_only', NULL, true), setval('numbers', 50)"]
    assert (await accepted(call, moving), await tools.risks()) == ([], [])

    query(on_postgres.admin, "GRANT UPDATE ON numbers TO analyst")

    is_old = int(on_postgres.run("SHOW server_version_num")[0][0]) < 160000
    assert (
        bool(await accepted(call, moving))
        == is_old
        == any("sequences" in risk for risk in await tools.risks())
    )


async def test_a_superuser_can_still_use_files_and_other_databases_and_end_sessions(on_postgres, postgres):
    query(on_postgres.admin, "CREATE EXTENSION dblink")
    call, file = on_postgres.calling(url=on_postgres.admin), postgres.folder / "by_superuser"
    other = f"host={postgres.folder} dbname=postgres user=dayshift"
    file.write_text("on the server")
    file.chmod(0o644)

    assert await accepted(call, [*CHANGES, f"COPY orders TO '{file}'", "COPY orders TO PROGRAM 'true'"]) == []
    assert await call("query", sql=f"SELECT pg_read_file('{file}') AS text") == [{"text": "on the server"}]
    linked = await call(
        "query", sql=f"SELECT * FROM dblink('{other}', 'SELECT current_database()') AS t(name text)"
    )
    assert linked == [{"name": "postgres"}]

    [(stored,)] = query(on_postgres.admin, "SELECT lo_from_bytea(0, 'written')")
    await call("query", sql=f"SELECT lo_export({stored}, '{file}.new')")
    assert file.with_suffix(".new").read_text() == "written"

    [(here,)] = on_postgres.run("SELECT current_database()")
    back = other.replace("dbname=postgres", f"dbname={here}")
    await call("query", sql=f"SELECT dblink_exec('{back}', 'DELETE FROM orders')")
    assert on_postgres.run("SELECT count(*) FROM orders") == [(0,)]

    with psycopg.connect(on_postgres.url) as session:
        await call("query", sql=f"SELECT pg_terminate_backend({session.info.backend_pid}, 5000)")
        with pytest.raises(psycopg.OperationalError):
            session.execute("SELECT 1")

    [risk] = await on_postgres.tools(url=on_postgres.admin).risks()
    assert "superuser" in risk
    [risk] = await on_postgres.tools().risks()
    assert "has dblink" in risk


async def refuses_as_its_own(call):
    for name, arguments in [
        ("query", {"sql": "SELECT 1"}),
        ("tables", {}),
        ("execute", {"sql": "DELETE FROM runs"}),
    ]:
        with pytest.raises(ToolError, match="a Dayshift database"):
            await call(name, **arguments)


async def test_dayshifts_own_sqlite_file_is_refused_by_any_name(on_sqlite, database, tmp_path):
    own = database.engine.url.database
    (tmp_path / "link.db").symlink_to(own)
    for url in [
        f"sqlite:///{own}",
        f"sqlite+pysqlite:///{tmp_path}/link.db",
        f"sqlite:///{os.path.relpath(own)}",
    ]:
        await refuses_as_its_own(on_sqlite.calling(url=url, writes=True))


async def test_dayshifts_own_postgres_is_refused_by_any_way_in(on_sqlite, postgres):
    with running_pgbouncer(postgres) as pooled:
        direct = pooled.removesuffix("&port=6432")
        with closing(Database(direct)) as own:
            own.migrate()
        hidden = f"{direct.replace('postgresql:', 'postgres:')}&options=-csearch_path%3Dnowhere"
        for url in [direct, pooled, hidden]:
            await refuses_as_its_own(on_sqlite.calling(url=url, writes=True))
