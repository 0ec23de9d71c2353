"""A database that Dayshift knows nothing about, through its SQLAlchemy dialect."""

import pytest

from agents.types import ToolError
from bot.playground.model import code, say


@pytest.fixture
def url(on_sqlite, tmp_path, monkeypatch):
    """A dialect is installed as any other would be. It is SQLite's, under another name."""
    (about := tmp_path / "installed/other-1.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: other\nVersion: 1")
    (about / "entry_points.txt").write_text(
        "[sqlalchemy.dialects]\nother = sqlalchemy.dialects.sqlite.pysqlite:dialect"
    )
    monkeypatch.syspath_prepend(about.parent)
    return on_sqlite.url.replace("sqlite", "other", 1)


@pytest.mark.slow
async def test_it_lists_reads_and_rolls_back(on_sqlite, url):
    on_sqlite.run('CREATE TABLE "Notes" ("order" text)')
    call = on_sqlite.calling(url=url, read_only_account=True, timeout_seconds=3)

    notes, _, large, orders = await call("tables")
    assert (notes["name"], notes["columns"][0]["name"], large["view"]) == ('"Notes"', '"order"', True)
    assert (orders["primary_key"], orders["foreign_keys"]) == (["id"], ["customer -> customers(id)"])

    await call("query", sql="DELETE FROM orders RETURNING id")
    assert await call(
        "query", sql="SELECT ':x' AS text, cents FROM orders WHERE id IN :ids", params={"ids": [2]}
    ) == [{"text": ":x", "cents": 700}]
    with pytest.raises(ToolError, match="time limit of 3 seconds"):
        await call(
            "query", sql="WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) FROM n"
        )


@pytest.mark.slow
async def test_a_query_waits_for_a_card_and_doctor_names_the_way_out(on_sqlite, url, start, model):
    bot = await start(databases={"books": {"url": url}})
    model.script(code("tools.books.query('SELECT sum(cents) AS cents FROM orders')"), say("Done."))

    waiting = await bot.ask("How much?")

    assert [write.tool for write in waiting.card.writes] == ["books.query"]
    await bot.decide(waiting)
    assert "750" in model.asked[-1].last
    findings = [finding.text for finding in await on_sqlite.tools(url=url).examine("books")]
    assert "`databases.books.read_only_account: true`" in findings[1]
