"""The first recording, of 0.1.0. Later ones are made of stories."""

import json
import shutil
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from agents.types import Decision
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from tests.harness import received_writes

MONDAY = datetime(2026, 3, 2, 8, tzinfo=UTC)


@pytest.mark.slow
async def test_what_0_1_0_stored_opens_and_its_work_is_finished(serve, workspace, model, tmp_path):
    release = Path(__file__).with_name("0.1.0")
    data, facts = tmp_path / ".dayshift", json.loads((release / "facts.json").read_text())
    shutil.copytree(release / "workspaces", data / "workspaces")
    with closing(sqlite3.connect(data / "dayshift.db")) as database:
        database.executescript((release / "dayshift.sql").read_text())
        old_holds = [id for [id] in database.execute("SELECT id FROM holds")]
    channels = {user: workspace.state.dm(user).id for user in (ANA, BEN, ADMIN)}

    async def said(user, words):
        messages = workspace.state.messages
        await workspace.until(
            lambda: any(m.channel == channels[user] and words in content(m) for m in messages), words
        )

    model.script(lambda asked: say(f"It is {asked.last}"))
    bot = await serve(sample=True, clock=lambda: MONDAY + timedelta(days=1, hours=1))
    await said(BEN, "It is 42")
    await said(ADMIN, "Fire number 2")

    model.script(code("print(read_table('inputs/fruit.csv').b.sum() * 1000)"), lambda asked: say(asked.last))
    assert await bot.runs.decide(facts["card"], Decision(action="approve", user=ANA)) is None
    await said(ANA, "2000")
    assert [write["arguments"] for write in received_writes(tmp_path)] == [{"title": "Kept"}]
    assert "The word is plum" in model.asked[-1].text and len(model.asked) == 3

    with closing(sqlite3.connect(data / "dayshift.db")) as database:
        costs = dict(database.execute("SELECT id, cost FROM holds"))
    assert sum(costs[id] for id in old_holds) == facts["spent"] + facts["held"]
