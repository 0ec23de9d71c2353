import asyncio
import gzip
import json
import shutil
import sqlite3
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import pytest

from bot.playground.slack.render import content
from bot.playground.slack.state import Message
from tests.harness import received_writes
from tests.releases.stories import NINE, SETTINGS, STORIES, column, decide, turn_for

PATIENCE = 150
UNFINISHED = "SELECT workflow_uuid FROM workflow_status WHERE status IN ('PENDING', 'ENQUEUED')"
each_release = pytest.mark.parametrize(
    "release", sorted(Path(__file__).parent.glob("*-in-flight")), ids=lambda path: path.name
)


def unpack(release, file):
    with closing(sqlite3.connect(file)) as database:
        database.execute("PRAGMA synchronous = OFF")
        database.executescript(gzip.decompress((release / "dayshift.sql.gz").read_bytes()).decode())
    return json.loads((release / "facts.json").read_text())


def label(write):
    return next((value for value in write["arguments"].values() if isinstance(value, str)), write["tool"])


@each_release
def test_a_recording_has_a_run_in_flight_past_every_step_and_a_card_of_each_kind(release, tmp_path):
    facts = unpack(release, file := tmp_path / "dayshift.db")
    steps = column(file, f"SELECT function_name FROM operation_outputs WHERE workflow_uuid IN ({UNFINISHED})")
    assert set(facts["steps"]) - set(steps) == set() and {"think", "doubt"} < set(facts["steps"])
    assert "ENQUEUED" in column(file, "SELECT status FROM workflow_status")
    cards = [json.loads(card) for card in column(file, "SELECT card FROM cards WHERE state = 'open'")]
    assert {card["kind"] for card in cards} >= {"writes", "plan", "budget"}
    assert {w["tool"] for card in cards for w in card["writes"]} >= {"schedules.create", "schedules.change"}
    assert min(card["expires_at"] for card in cards) > "2200"


@each_release
@pytest.mark.timeout(400)
async def test_every_run_and_card_that_a_release_left_is_finished(release, serve, workspace, model, tmp_path):
    shutil.copytree(release / "workspaces", tmp_path / ".dayshift/workspaces")
    facts = unpack(release, file := tmp_path / ".dayshift/dayshift.db")
    stories = {name: STORIES[name] for name in facts["stories"]}
    for name in stories:
        workspace.add_channel(name)
    for line in (release / "slack.jsonl").read_text().splitlines():
        message = json.loads(line)
        workspace.state.messages.append(Message(**message | {"user": workspace.state.users[message["user"]]}))
    model.default = lambda asked: turn_for(asked)[1]

    def posts(words):
        return [m for m in workspace.state.messages if m.kind != "dayshift_card" and words in content(m)]

    async def finish(name, story):
        for button in story.to_click:
            await decide(workspace, name, button, PATIENCE)
        if story.answer is not None:
            words = story.answer or f"Finished {name}."
            await workspace.until(lambda: posts(words), words, PATIENCE)

    await serve(clock=lambda: NINE + timedelta(minutes=5), **SETTINGS)
    await asyncio.gather(*(finish(name, story) for name, story in stories.items()))
    await workspace.until(lambda: not column(file, UNFINISHED), "every workflow's end", PATIENCE)

    assert set(column(file, "SELECT status FROM workflow_status")) == {"SUCCESS"}
    unsuccessful = column(file, "SELECT thread FROM runs WHERE status NOT IN ('done', 'merged')")
    assert [thread.startswith("C0REFUSED") for thread in unsuccessful] == [True], unsuccessful
    assert set(column(file, "SELECT state FROM cards")) == {"resumed"}
    for name, story in stories.items():
        expected = 0 if story.answer is None else 1
        assert len(posts(story.answer or f"Finished {name}.")) == expected, name
    assert [shared.name for m in workspace.state.messages for shared in m.files] == ["dot.png"]

    turns = [turn_for(asked)[0] for asked in model.asked]
    assert len(turns) == len(set(turns)) and not set(turns) & set(facts["bought"])
    last = {turn.split()[0]: asked for turn, asked in zip(turns, model.asked, strict=True)}
    for name, story in stories.items():
        assert [words for words in story.saw if words not in last[name].text] == [], name
    assert len(last["actions"].images) == 1 and "ab ab" not in last["compaction"].text

    writes = [*facts["writes"], *received_writes(tmp_path)]
    assert sorted(map(label, writes)) == sorted(write for story in stories.values() for write in story.writes)
    assert {"title": "batch two", "body": "After batch one"} in [write["arguments"] for write in writes]

    await workspace.until(lambda: set(column(file, "SELECT status FROM ticks")) == {"done"}, "the fires' end")
    for name, fires_at in {"creation": "12:00", "change": "16:00", "routine": "18:00"}.items():
        assert fires_at in last[name].last and "failed" not in last[name].last, name
