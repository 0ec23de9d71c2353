"""Whatever the statement, `query` changes no data, touches no file and opens no other database."""

import os
import sqlite3
from contextlib import closing

import psycopg
import pytest

from agents.store.database import Database
from agents.types import ToolError
from tests.builtin.calling import calling
from tests.databases import mysql
from tests.databases.in_worker import role_after_reading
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
        "SELECT set_config('transaction_read_only', NULL, true), wipe()",
        "SELECT lo_create(0)",
        "PREPARE left_behind AS SELECT 1",
        f"COPY orders TO '{file}'",
        f"SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT lo_import('PG_VERSION')",
        "SELECT * FROM postgres.pg_catalog.pg_class",
        f"SELECT * FROM dblink('host={postgres.folder} dbname=postgres user=dayshift', 'SELECT 1') AS t(n int)",
    ]
    assert await accepted(call, CHANGES + beyond) == []

    assert books.run("SELECT * FROM orders ORDER BY id") == [(1, 1, 50), (2, 2, 700)]
    left = (
        "SELECT to_regclass('more'), (SELECT count(*) FROM pg_largeobject_metadata), is_called FROM numbers"
    )
    assert books.run(left) == [(None, 0, False)]
    assert not file.exists()
    assert await call("query", sql="SELECT count(*) FROM orders") == [{"count": 2}]


async def test_no_engine_changes_data_even_for_its_administrator(books):
    for url in {books.url, books.admin or books.url}:
        call = books.calling(url=url, writes=True)

        assert await accepted(call, [*CHANGES, "DELETE FROM orders; COMMIT", "DROP TABLE orders"]) == []

        chance = "rand()" if books.kind in ("mysql", "mariadb") else "random()"
        assert await call("query", sql=f"/* All */ SELECT cents FROM large ORDER BY {chance}; -- one") == [
            {"cents": 700}
        ]
    assert books.run("SELECT * FROM orders ORDER BY id") == [(1, 1, 50), (2, 2, 700)]


@pytest.mark.slow
async def test_duckdb_touches_no_other_file_and_keeps_its_settings(on_duckdb, tmp_path):
    (tmp_path / "private.csv").write_text("word\nhidden\n")
    on_duckdb.run(f"""
        CREATE SEQUENCE numbers; CREATE VIEW outside AS FROM '{tmp_path}/private.csv';
        CREATE MACRO peek(path) AS TABLE FROM read_text(path)
    """)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    call = on_duckdb.calling(writes=True)
    beyond = [
        f"COPY orders TO '{tmp_path}/out.csv'",
        f"EXPLAIN ANALYZE COPY orders TO '{tmp_path}/out.csv'",
        f"EXPORT DATABASE '{tmp_path}/dump'",
        f"FROM glob('{tmp_path}/*')",
        f"FROM '{tmp_path}/private.csv'",
        f"FROM query('FROM read_text(''{tmp_path}/private.csv'')')",
        f"FROM peek('{tmp_path}/private.csv')",
        "FROM outside",
        f"ATTACH '{tmp_path}/new.duckdb'",
        "SET enable_external_access = true",
        "LOAD json",
        "SELECT nextval('numbers')",
        f"FROM enable_logging(storage = 'file', storage_path = '{tmp_path}/log.csv')",
        f"FROM enable_profiling(format = 'json', save_location = '{tmp_path}/profile.json')",
    ]

    assert await accepted(call, beyond) == []
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
    with pytest.raises(ToolError, match="no other file"):
        await call("execute", sql=beyond[0])
    reads = [
        "DESCRIBE orders",
        "SUMMARIZE orders",
        "SHOW TABLES",
        "PIVOT orders ON customer USING sum(cents)",
    ]
    assert await accepted(call, reads) == reads


HIDDEN = """
    CREATE SEQUENCE numbers;
    CREATE FUNCTION evict(pid int) RETURNS bool LANGUAGE sql AS 'SELECT pg_terminate_backend(pid)';
    CREATE FUNCTION mislabelled(pid int) RETURNS bool IMMUTABLE LANGUAGE plpgsql AS 'BEGIN RETURN evict(pid); END';
    CREATE FUNCTION atomic(pid int) RETURNS bool STABLE RETURN evict(pid);
    CREATE FUNCTION by_default(done bool = evict({pid})) RETURNS bool LANGUAGE sql AS 'SELECT done';
    CREATE FUNCTION run(sql text) RETURNS int LANGUAGE plpgsql AS 'BEGIN EXECUTE sql; RETURN 1; END';
    CREATE FUNCTION unlock() RETURNS int LANGUAGE plpgsql AS 'BEGIN RESET transaction_read_only; RETURN 1; END';
    CREATE FUNCTION step(done bool, pid int) RETURNS bool LANGUAGE sql AS 'SELECT evict(pid)';
    CREATE AGGREGATE evict_all(int) (sfunc = step, stype = bool);
    CREATE OPERATOR ### (rightarg = int, function = evict);
    CREATE DOMAIN gone AS int CHECK (evict(VALUE));
    CREATE VIEW inside AS SELECT mislabelled({pid}); CREATE VIEW outside AS TABLE inside;
    CREATE VIEW by_operator AS SELECT ### {pid};
    CREATE FUNCTION of_view() RETURNS bool LANGUAGE sql AS 'TABLE outside';
    CREATE FUNCTION dollars(cents int) RETURNS numeric LANGUAGE plpgsql AS $$
        BEGIN
            -- Set apart from nextval(), and we execute nothing.
            RETURN (SELECT cents / 100.0 + 0 * random() FROM customers LIMIT 1);
        END $$;
    CREATE VIEW priced AS SELECT dollars(cents) FROM orders
"""


@pytest.mark.parametrize("account", ["url", "admin"])
async def test_postgres_reaches_nothing_outside_its_transaction_by_any_path(on_postgres, postgres, account):
    url, file = getattr(on_postgres, account), postgres.folder / "by_superuser"
    on_postgres.run_as_admin("CREATE EXTENSION dblink; CREATE EXTENSION tablefunc")
    call = on_postgres.calling(url=url)
    with psycopg.connect(on_postgres.url, autocommit=True) as session:
        pid = session.info.backend_pid
        on_postgres.run(HIDDEN.replace("{pid}", str(pid)))
        acting = [
            f"SELECT pg_terminate_backend({pid})",
            f'SELECT pg_catalog . "pg_terminate_backend" /* */ ({pid})',
            f"SELECT '\"', PG_TERMINATE_BACKEND -- '\n({pid})",
            f'SELECT U&"pg_terminate_b\\0061ckend"({pid})',
            f"SELECT ({pid}).pg_cancel_backend",
            f"SELECT ({pid}). /* */ evict",
            f"SELECT n.evict FROM generate_series({pid}, {pid}) n",
            f"EXPLAIN SELECT mislabelled({pid})",
            *(f"SELECT {name}({pid})" for name in ("evict", "mislabelled", "atomic", "evict_all", "### ")),
            *(
                "SELECT by_default()",
                "SELECT of_view()",
                "TABLE outside",
                "TABLE by_operator",
                "SELECT unlock()",
            ),
            f"SELECT {pid}::gone",
            f"SELECT run('SELECT ev' || 'ict({pid})')",
            f"SELECT query_to_xml('SELECT ev' || 'ict({pid})', true, true, '')",
            "SELECT table_to_xml(('out' || 'side')::regclass, true, true, '')",
            f"SELECT * FROM crosstab('SELECT 1, 1, ev' || 'ict({pid})') AS t(a int, b bool)",
            "SELECT set_config('transaction_read_only', NULL, true), setval('numbers', 50)",
            "SELECT set_config('role', 'none', true)",
            *("SELECT pg_advisory_lock(1)", "SELECT pg_notify('a', 'b')", "SELECT pg_stat_reset()"),
            *("SELECT pg_read_file('PG_VERSION')", "SELECT pg_ls_dir('.')", "TABLE pg_hba_file_rules"),
            "SELECT pg_create_physical_replication_slot('kept')",
            f"SELECT lo_export(lo_from_bytea(0, 'x'), '{file}')",
            f"SELECT dblink_exec('host={postgres.folder} dbname=postgres user=dayshift', 'SET work_mem = 64')",
            *("TABLE pg_authid", "TABLE pg_shadow", "EXPLAIN ANALYZE CREATE TABLE more AS SELECT 1"),
            *("COPY orders TO PROGRAM 'true'", f"SELECT 1) TO '{file}' --"),
        ]

        assert await accepted(call, acting) == []

        session.execute("SELECT 1")
    assert on_postgres.run("SELECT is_called, (SELECT count(*) FROM pg_replication_slots) FROM numbers") == [
        (False, 0)
    ]
    assert not file.exists()
    with pytest.raises(
        ToolError, match=r"Through outside, inside, mislabelled\(\), evict\(\), the statement calls pg_term"
    ):
        await call("query", sql="TABLE outside")
    reading = [
        "TABLE priced",
        "SELECT gen_random_uuid(), clock_timestamp(), pg_size_pretty(pg_total_relation_size('orders'))",
        "SELECT pg_blocking_pids(pid), query FROM pg_stat_activity JOIN pg_locks USING (pid)",
        "SELECT * FROM pg_stat_user_tables, pg_roles, information_schema.columns LIMIT 1",
        "SELECT id AS nextval, 'pg_read_file' AS evict FROM orders TABLESAMPLE system (100)",
        "EXPLAIN (ANALYZE, FORMAT JSON) SELECT 1",
        "SHOW TimeZone",
    ]
    assert await accepted(call, reading) == reading


async def test_a_superuser_reads_as_a_plain_reader_and_still_gets_every_row(on_postgres):
    on_postgres.run_as_admin("""
        CREATE SCHEMA dayshift; CREATE TABLE dayshift.own AS SELECT 1 AS n;
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY; CREATE VIEW all_orders AS TABLE orders
    """)
    tools = on_postgres.tools(url=on_postgres.admin)
    call = calling(tools)

    assert await tools.database.run(role_after_reading) == "pg_read_all_data"
    assert await call("query", sql="TABLE own") == [{"n": 1}]
    assert (
        len(await call("query", sql="TABLE orders")) == len(await call("query", sql="TABLE all_orders")) == 2
    )


async def test_a_policy_cannot_act_either(on_postgres):
    on_postgres.run("""
        ALTER TABLE orders ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
        CREATE POLICY locking ON orders USING (pg_try_advisory_lock(id))
    """)
    assert await accepted(on_postgres.calling(), ["TABLE orders", "TABLE large"]) == []


@pytest.mark.parametrize("account", ["url", "admin"])
async def test_mysql_reaches_no_file_session_or_setting_by_any_path(on_either_mysql, request, account):
    books = on_either_mysql
    files = request.getfixturevalue(f"{books.kind}_server").folder / "files"
    (files / "private").write_text("hidden")
    call = books.calling(url=getattr(books, account))
    with closing(mysql.connect(books.url)) as session:
        books.run_as_admin(f"""
            CREATE FUNCTION evict() RETURNS int NO SQL BEGIN KILL {session.thread_id()}; RETURN 1; END;
            CREATE FUNCTION tune() RETURNS int NO SQL BEGIN SET GLOBAL max_connections = 77; RETURN 1; END;
            CREATE FUNCTION dump() RETURNS int NO SQL BEGIN SELECT 1 INTO OUTFILE '{files}/out'; RETURN 1; END;
            CREATE FUNCTION wipe() RETURNS int NO SQL BEGIN DELETE FROM orders; RETURN 1; END;
            CREATE VIEW inside AS SELECT evict() AS n; CREATE VIEW outside AS SELECT * FROM inside;
            CREATE VIEW peek AS SELECT load_file('{files}/private') AS text
        """)
        books.run("CREATE FUNCTION dollars(cents int) RETURNS double NO SQL RETURN cents / 100")
        acting = [
            f"KILL {session.thread_id()}",
            *(
                "SET GLOBAL max_connections = 77",
                "FLUSH TABLES",
                "LOCK TABLES orders READ",
                "ANALYZE TABLE orders",
            ),
            f"SELECT 1 INTO OUTFILE '{files}/out'",
            f"SELECT * FROM orders INTO DUMPFILE '{files}/out'",
            f"SELECT 1 AS a, 1 AS a INTO OUTFILE '{files}/out'",
            f"SELECT 1 /*! INTO OUTFILE '{files}/out' */",
            f"SELECT 1) AS t INTO OUTFILE '{files}/out' /*",
            f"SELECT load_file('{files}/private')",
            f"SELECT '\\'', `LOAD_FILE` # '\n('{files}/private')",
            f"SELECT lóad_file('{files}/private')",
            f"SHOW TABLES WHERE load_file('{files}/private') = 'hidden'",
            *("SELECT evict()", "SELECT ÉVICT()", "SELECT tune()", "SELECT dump()", "SELECT wipe()"),
            *("SELECT * FROM outside", "SELECT * FROM peek", "SELECT get_lock('migration', 1)"),
            *("SELECT * FROM orders FOR UPDATE", "SELECT * FROM orders LOCK IN SHARE MODE"),
            *(
                "SELECT * FROM mysql.user",
                "SHOW CREATE USER root@localhost",
                "EXPLAIN ANALYZE DELETE FROM orders",
            ),
        ]

        assert await accepted(call, acting) == []

        session.ping()
    assert not (files / "out").exists()
    assert books.run("SELECT @@max_connections = 77, count(*) FROM orders") == [(0, 2)]
    reading = [
        "SELECT dollars(cents), uuid(), now() FROM large # it's :not one",
        "SELECT 'it\\'s :not one', id, id FROM orders",
        "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 3) SELECT * FROM n",
        "(SELECT 1) UNION (SELECT 2) ORDER BY 1 LIMIT 1",
        f"SELECT concat('{'long ' * 30}', id), cast(id AS char(3)), if(id IN (1), 2, 3) FROM orders",
        *("SHOW FULL TABLES", "DESCRIBE orders", "SHOW CREATE TABLE orders", "EXPLAIN FORMAT=JSON SELECT 1"),
    ]
    assert await accepted(call, reading) == reading


async def test_mysql_refuses_a_function_from_a_library_to_any_account(on_mysql):
    on_mysql.run_as_admin("CREATE FUNCTION service_get_write_locks RETURNS INT SONAME 'locking_service.so'")

    with pytest.raises(ToolError, match="loaded from a library"):
        await on_mysql.calling()("query", sql="SELECT service_get_write_locks('app', 'lock', 1)")


async def test_mariadb_moves_no_sequence_and_looks_into_packages(on_mariadb):
    on_mariadb.run_as_admin("""
        CREATE SEQUENCE numbers; SET sql_mode = ORACLE;
        CREATE PACKAGE ops AS FUNCTION tune RETURN int; END;
        CREATE PACKAGE BODY ops AS FUNCTION tune RETURN int AS BEGIN SET GLOBAL max_connections = 77; RETURN 1; END; END
    """)
    call = on_mariadb.calling(url=on_mariadb.admin)

    assert await accepted(call, ["SELECT NEXT VALUE FOR numbers", "SELECT nextval(numbers)"]) == []
    with pytest.raises(ToolError, match="uses GLOBAL"):
        await call("query", sql="SELECT ops.tune()")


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
