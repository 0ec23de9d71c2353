"""`save` streams a result to a file in the workspace, with its types."""

from datetime import date
from decimal import Decimal

import duckdb
import pytest

from agents import secrets
from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import as_current
from agents.sandbox.settings import SandboxSettings
from agents.toolbox.stubs import make_stub
from agents.types import ToolError
from tests.builtin.calling import caller
from tests.databases.test_limits import rows, text

TEXTS = ["", None, 'a,"b"\nc\r\n', " NULL ", "\\.", "#é😀\x01n"]


class Saving:
    def __init__(self, sandbox, folder):
        self.sandbox, self.folder = sandbox, folder
        self.duckdb = duckdb.connect(config={"threads": 1})
        self.duckdb.execute("SET TimeZone = 'UTC'")

    async def __call__(self, books, sql, path="rows.parquet", **params):
        with as_current(self.sandbox):
            return await books.calling()("save", sql=sql, path=path, params=params)

    async def copy(self, path):
        file = self.folder / path.replace("/", "_")
        file.write_bytes(await self.sandbox.workspace.read(path, 1 << 30))
        return file

    async def read(self, columns="*", path="rows.parquet"):
        return self.duckdb.sql(f"SELECT {columns} FROM '{await self.copy(path)}'").fetchall()

    async def cell(self, books, code, **settings):
        tools = books.tools(**settings)
        stubs = [make_stub("books", tool, "books", tool.name) for tool in await tools.list()]

        async def call(name, arguments):
            with as_current(self.sandbox):
                return await tools.call(name.removeprefix("books."), arguments, caller())

        result = await self.sandbox.run(code, stubs, call)
        assert result.error is None, result.error
        return result.output.strip()


@pytest.fixture
async def save(request, tmp_path):
    backend = getattr(request, "param", "local")
    if backend == "modal":
        request.getfixturevalue("modal_service")
    settings = SandboxSettings(backend=backend, disk_mb=20)
    async with Sandboxes(settings, tmp_path / "workspaces") as pool, pool.lease("t", user="ana") as sandbox:
        yield Saving(sandbox, tmp_path)


@pytest.mark.slow
async def test_parquet_and_csv_hold_what_is_stored(books, save):
    exact = "text" if books.kind == "sqlite" else "decimal(19,2)"
    books.run(f"CREATE TABLE t (id integer, words text, big bigint, amount {exact}, day date)")
    for at, words in enumerate(TEXTS):
        insert = "INSERT INTO t VALUES (:at, :words, 9007199254740993, '12345678901234567.89', '2026-03-01')"
        await books.calling(writes=True)("execute", sql=insert, params={"at": at, "words": words})
    sql = "SELECT words, nullif(big, big * id) AS big, amount, day, id, id FROM t WHERE id >= :low ORDER BY t.id; -- all"
    rest = ("12345678901234567.89", "2026-03-01")
    if books.kind != "sqlite":
        rest = (Decimal(rest[0]), date(2026, 3, 1))

    saved = await save(books, sql, low=0)

    assert (saved["path"], saved["rows"], list(saved["columns"])[-2:]) == ("rows.parquet", 6, ["id", "id_2"])
    assert await save.read() == [
        (w, None if at == 1 else 2**53 + 1, *rest, at, at) for at, w in enumerate(TEXTS)
    ]
    await save(books, sql, "outputs/rows.csv", low=0)
    assert (
        (await save.copy("outputs/rows.csv"))
        .read_bytes()
        .startswith(
            b'words,big,amount,day,id,id_2\n"",9007199254740993,12345678901234567.89,2026-03-01,0,0\n'
            b',,12345678901234567.89,2026-03-01,1,1\n"a,""b""\nc\r\n",'
        )
    )
    assert (await save(books, sql, low=99))["rows"] == 0
    assert await save.read() == []
    await save(books, "SELECT words FROM t ORDER BY id")
    assert await save.read() == [(words,) for words in TEXTS]


@pytest.mark.parametrize("way", ["by COPY", "by rows"])
async def test_postgres_types_are_kept_in_parquet(on_postgres, save, way):
    columns = {
        "true": ("BOOLEAN", "true"),
        "sum(12345678901234567.891)": ("DECIMAL(38,3)", "12345678901234567.891"),
        "1 / 4.0": ("DOUBLE", "0.25"),
        "'NaN'::float8": ("DOUBLE", "nan"),
        "timestamptz '2026-03-01 12:00:00.000001Z'": (
            "TIMESTAMP WITH TIME ZONE",
            "2026-03-01 12:00:00.000001+00",
        ),
        "'infinity'::date": ("DATE", "infinity"),
        "'\\x00ff'::bytea": ("BLOB", "\\x00\\xFF"),
        """'{"a": "50%"}'::jsonb""": ("JSON", '{"a": "50%"}'),
        "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'::uuid": ("UUID", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11"),
    }
    if way == "by rows":
        columns |= {
            "interval '1 month 2 days 3.5 seconds'": ("INTERVAL", "1 month 2 days 00:00:03.5"),
            "ARRAY[[12345678901234567.89, NULL]]": ("DECIMAL(38,2)[][]", "[[12345678901234567.89, NULL]]"),
            "ARRAY[date '2026-03-01']": ("DATE[]", "[2026-03-01]"),
            "ARRAY[9007199254740993]": ("BIGINT[]", "[9007199254740993]"),
            "1.5::money": ("DECIMAL(38,2)", "1.50"),
        }

    saved = await save(on_postgres, f"SELECT {', '.join(columns)}")

    kinds, texts = zip(*columns.values(), strict=True)
    assert (tuple(saved["columns"].values()), await save.read("COLUMNS(*)::VARCHAR")) == (kinds, [texts])
    assert await save.read("typeof(COLUMNS(*))") == [kinds]


async def test_duckdb_types_are_kept_in_parquet(on_duckdb, save):
    sql = """SELECT sum(9007199254740993) a, [sum(9007199254740993)] b, {'HUGEINT': [INTERVAL 1 MONTH], 'd': 1.25} c,
        MAP {1: 'x'} d, TIMESTAMP_NS '2026-03-01 12:00:00.000000001' e, ['\\xFF'::BLOB] f, 'a'::ENUM('a') g,
        ['nan'::DOUBLE] h, [1, 2]::INTEGER[2] i, union_value(n := 2) j, (1, 'a') k"""

    await save(on_duckdb, sql)

    [expected] = on_duckdb.run(f"SELECT COLUMNS(* EXCLUDE (j, k))::VARCHAR FROM ({sql})")
    assert await save.read("COLUMNS(* EXCLUDE (j, k))::VARCHAR") == [expected]


async def test_sqlite_columns_get_the_type_that_all_their_values_fit(on_sqlite, save):
    saved = await save(
        on_sqlite, "VALUES (1, 1, 1, NULL, x'ff', 9007199254740993), (2, 2.5, 'a', NULL, NULL, 0.5)"
    )

    assert list(saved["columns"].values()) == ["BIGINT", "DOUBLE", "VARCHAR", "VARCHAR", "BLOB", "VARCHAR"]
    assert (await save.read())[0] == (1, 1.0, "1", None, b"\xff", "9007199254740993")


async def test_what_parquet_would_change_is_refused_and_goes_in_csv(on_postgres, save):
    for value in [
        "interval '-1 day'",
        "interval '1.000001 s'",
        "10::numeric ^ 40::int",
        "'NaN'::numeric(5, 2)",
    ]:
        with pytest.raises(ToolError, match=r"or save it as \.csv"):
            await save(on_postgres, f"SELECT {value} AS v")
        assert (await save(on_postgres, f"SELECT {value} AS v", "rows.csv"))["rows"] == 1


async def test_save_only_reads_and_its_values_stay_values(on_postgres, save):
    for sql in [
        "DELETE FROM orders RETURNING id",
        "SELECT pg_advisory_lock(1)::text",
        "SELECT 1) TO STDOUT --",
    ]:
        with pytest.raises(ToolError, match="only reads"):
            await save(on_postgres, sql)
    with pytest.raises(ToolError, match="division by zero"):
        await save(on_postgres, "SELECT 1 / (100000 - n) FROM generate_series(1, 100000) n")
    with pytest.raises(ToolError, match="no file"):
        await save.read()

    for value in ["'); SELECT pg_notify('a', 'b') --", "it's \\ 5%"]:
        await save(on_postgres, "SELECT :value AS v, 5 -:n AS n", value=value, n=-1)
        assert await save.read() == [(value, 6)]


@pytest.mark.slow
async def test_a_result_over_querys_limit_is_saved_in_order(books, save):
    if books.kind == "duckdb":
        sql = "SELECT i AS n, repeat('x', 500) AS v FROM range(100000) t(i)"
    else:
        number = " + ".join(f"d{at}.n * {10**at}" for at in range(5))
        sql = f"SELECT d0.n, {text(books, 500)} AS v FROM (SELECT {number} AS n FROM {rows(5)} ORDER BY 1 LIMIT 100000) d0"
        sql = sql.replace(" + d0.n,", ",").replace("500 + d0.n)", "500)")

    assert (await save(books, sql))["rows"] == 100_000
    assert [n for (n,) in await save.read("n")] == list(range(100_000))
    with pytest.raises(ToolError, match=r"free in the workspace \(`sandbox.disk_mb`\)"):
        await save(books, sql, "rows.csv")


async def test_text_with_lines_and_rows_of_null_keep_their_places_in_a_large_file(on_postgres, save):
    value = "CASE WHEN n % 3 = 0 THEN n || repeat(E'\\nline', 40) END"

    await save(on_postgres, f"SELECT {value} AS v FROM generate_series(1, 300000) n")

    assert await save.read() == [(None if n % 3 else f"{n}" + "\nline" * 40,) for n in range(1, 300_001)]
    await save(on_postgres, "SELECT NULL::int FROM generate_series(1, 5000000)")
    assert await save.read("count(*)") == [(5_000_000,)]


async def test_a_table_with_hundreds_of_columns_is_saved(on_postgres, save):
    columns = ", ".join(f"n % 7 + {at} AS n{at}, 'word ' || n % 9 AS w{at}" for at in range(200))

    await save(on_postgres, f"SELECT {columns} FROM generate_series(1, 20000) n")

    assert await save.read("count(*), max(n199), max(w199)") == [(20_000, 205, "word 8")]


@pytest.mark.slow
async def test_wide_rows_are_saved(on_server, save):
    await save(on_server, f"SELECT {text(on_server, 2_000_000)} AS v FROM {rows(2)}")

    assert await save.read("count(*), min(length(v))") == [(100, 2_000_000)]


async def test_the_bots_own_secrets_are_masked_in_the_file(on_sqlite, save):
    secrets.learn(['saved-"secret"-1234'])

    await save(on_sqlite, """SELECT 'a saved-"secret"-1234 b'""")

    assert await save.read() == [("a [secret] b",)]


async def test_a_path_must_be_a_data_file_in_the_workspace(on_sqlite, save):
    for path in ["../rows.csv", "/tmp/rows.csv", "skills/a/rows.csv", "a\0.csv", "rows.xlsx", ""]:
        with pytest.raises(ToolError, match=r"not in the workspace|must end in"):
            await save(on_sqlite, "SELECT 1", path)
    with pytest.raises(ToolError, match="from code"), as_current(None):
        await on_sqlite.calling()("save", sql="SELECT 1", path="rows.csv")


@pytest.mark.slow
@pytest.mark.parametrize("save", ["local", pytest.param("modal", marks=pytest.mark.slow)], indirect=True)
async def test_a_cell_reads_what_it_saved_and_its_links_are_not_followed(on_sqlite, save, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (outside / "kept.csv").write_text("kept")
    many = f"SELECT hex(randomblob(600)) AS v FROM {rows(4)}"

    output = await save.cell(
        on_sqlite,
        f"""
import os, duckdb, datetime, decimal
from tools.books import save, frame
os.symlink({str(outside)!r}, "folder"); os.symlink({str(outside / "kept.csv")!r}, "link.csv")
save("SELECT * FROM orders", "folder/kept.csv"); save("SELECT * FROM orders", "/workspace/link.csv")
for again in range(2):
    saved = save({many!r}, "outputs/many.csv")
save("SELECT * FROM orders WHERE cents > :least", "rows.parquet", {{"least": decimal.Decimal("50.5")}})
print(duckdb.sql("SELECT sum(cents) FROM 'rows.parquet'").fetchall(), open("link.csv").read().split()[1])
print(saved["bytes"] == os.path.getsize("outputs/many.csv") > 10 << 20, frame("SELECT * FROM orders").cents.dtype)
print(frame("SELECT :at AS at", {{"at": datetime.datetime(2026, 3, 1)}})["at"][0])
""",
    )

    assert output == "[(700,)] 1,1,50\nTrue Int64\n2026-03-01 00:00:00"
    assert [(file.name, file.read_text()) for file in outside.iterdir()] == [("kept.csv", "kept")]


@pytest.mark.parametrize("path", ["rows.parquet", "rows.csv"])
async def test_a_cell_cuts_the_days_of_a_saved_file_where_its_database_does(on_duckdb, save, path):
    saving = f"""tools.books.save("SELECT timestamptz '2026-04-01 03:00Z' AS at", {path!r})"""
    day = f"""sql('''SELECT "at"::date::text FROM '{path}' ''').fetchone()[0]"""
    in_los_angeles = {"timezone": "America/Los_Angeles"}

    output = await save.cell(
        on_duckdb,
        f"""
import duckdb, tools
earlier, closed, chosen = duckdb.connect(), duckdb.connect(), duckdb.connect()
closed.close(); chosen.execute("SET TimeZone = 'UTC'")
print({saving}["timezone"])
print(duckdb.{day}, earlier.{day}, duckdb.connect().{day}, chosen.{day})
""",
        **in_los_angeles,
    )
    assert output == "America/Los_Angeles\n2026-03-31 2026-03-31 2026-03-31 2026-04-01"

    await save.cell(on_duckdb, "tools.books.save('SELECT 1', 'other.csv')", timezone="Asia/Tokyo")
    await save.sandbox.run("import os; os._exit(0)", [], None)
    assert await save.cell(on_duckdb, f"import duckdb; print(duckdb.{day})") == "2026-03-31"
    if path.endswith(".parquet"):
        assert await save.cell(on_duckdb, f"print(read_table({path!r})['at'][0].day)") == "31"
