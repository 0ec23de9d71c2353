"""What arrives with a request, so that the first turn can do the work."""

import sqlite3
from contextlib import closing

import pytest

from agents.types import Tool
from benchmarks.catalogues import toolsets
from bot.playground.model import code, say
from bot.playground.slack.workspace import ANA, GENERAL
from bot.running import open_services
from tests.harness import Harness, RecordingView, make_config


class Crm:
    summary, problem = "Customers", None

    async def list(self):
        return [Tool(name=name, description=f"List {name}.", read_only=True) for name in ("accounts", "dump")]

    async def call(self, name, arguments, caller):
        rows = [
            {"id": 71_234, "owner": "Umbrella", "umbrella": 1},
            {"id": 72_345, "owner": "Hooli", "hooli": 2},
        ]
        return rows if name == "accounts" else repr(rows)


@pytest.mark.slow
async def test_shapes_reach_other_threads_after_a_restart_but_no_value_does(tmp_path, model):
    config = make_config(tmp_path, model, tools={"crm.*": {"users": ["ana", "ben"]}})

    async def first_request(**who):
        view = RecordingView()
        async with open_services(config, {"test": view}, "test", {"crm": Crm(), **toolsets(30)}) as services:
            earlier, bot = len(model.asked), Harness(services, view, tmp_path)
            await bot.ask("Which accounts do we have?", **who)
            if who["thread"] == "b":
                await bot.ask("Which accounts do we have?", thread="b", user="cy")
        return model.asked[earlier].text

    model.script(code("from tools.crm import *\naccounts()\ndump()[0]['id']"))
    model.default = say("Done.")
    await first_request(thread="a")
    assert "crm.dump returned a str: \"[{'id': 71234" in model.asked[1].last
    told = await first_request(thread="b", user="ben")
    assert "accounts() -> list[{id: int, owner: str}]" in told and "dump() -> str (text" in told
    assert not any(value in told.lower() for value in ("umbrella", "hooli", "71234"))
    assert "owner: str}" not in model.asked[-1].text and model.asked[-1].text.count("Which accounts") == 2


@pytest.mark.slow
async def test_a_request_has_its_place_its_tables_its_skill_and_word_of_a_new_kernel(
    serve, workspace, model, tmp_path
):
    with closing(sqlite3.connect(tmp_path / "books.db")) as books:
        books.execute("CREATE TABLE refunds (id INTEGER, cents INTEGER)")
    for number in range(8):
        (folder := tmp_path / "skills" / f"chore-{number}").mkdir(parents=True)
        about = f"{'Long words. ' * 20}Use it for topic{number}."
        (folder / "SKILL.md").write_text(f"---\nname: chore-{number}\ndescription: {about}\n---\nDo it.")
    settings = {"databases": {"books": {"url": "sqlite:///books.db", "notes": "Amounts are in cents."}}}
    await serve(**settings)
    model.script(code("x = 1"), say("One."), say("Two."))
    asked = await workspace.mention("Total refunds for topic5?")
    await workspace.answer(asked)
    told = model.asked[0].last
    assert f'user_id="{ANA}" in="#general ({GENERAL})"' in told and "kernel is new" not in told
    assert (
        "Table in tools.books: refunds(id INTEGER, cents INTEGER)" in told and "Amounts are in cents." in told
    )
    assert "Use it for topic5." in told and "topic4" not in told

    await serve(**settings)
    await workspace.answer(await workspace.mention("And by month?", thread=asked))
    assert "The kernel is new" in model.asked[2].last and "refunds(id" not in model.asked[2].last
