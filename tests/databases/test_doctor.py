from agents.toolbox.catalogue import Catalogue
from bot.setup import checks, database_checks


async def test_doctor_connects_to_each_database_and_warns_of_a_superuser(on_postgres, on_sqlite, monkeypatch):
    monkeypatch.delenv("POSTGRES_URL", raising=False)
    toolsets = {
        "plain": on_postgres.tools(),
        "mighty": on_postgres.tools(url=on_postgres.admin),
        "file": on_sqlite.tools(writes=True),
        "typo": on_postgres.tools(url=on_postgres.url.replace("/test_", "/no_")),
        "postgres": on_postgres.tools(url=""),
    }

    found = [f async for f in database_checks.examine(toolsets)]
    found += [f async for f in checks.toolsets(Catalogue(toolsets, {}), [])]

    assert [(f.check.removeprefix("tools: "), f.state) for f in found] == [
        ("plain", "ok"),
        ("mighty", "ok"),
        ("mighty", "warning"),
        ("file", "ok"),
        ("typo", "failed"),
        ("postgres", "failed"),
    ]
    assert "superuser" in found[2].text and found[3].text == "SQLite, with execute, query, tables"
    assert "does not exist" in found[4].text and "set POSTGRES_URL" in found[5].text
