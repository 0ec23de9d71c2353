"""The migrations of what 0.2.0 read back from its trace, and of its unsent posts. No bot runs here."""

import json
from contextlib import closing

import pytest
from sqlalchemy import text

from agents.runs.records import Records
from agents.store.database import Database
from agents.store.tables import undelivered
from agents.toolbox.fire_calls import CallSummary
from agents.trace.events import Trace
from agents.trace.transcript import entries
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice
from tests.releases.databases import loaded

AT = "2026-03-02 09:00:07.000000"


class Recording:
    """Of 0.2.0. Its watch `roused` has a fire that waits at a card of writes."""

    def __init__(self, stored, database):
        self.database = database
        [self.fire] = stored.column("SELECT id FROM ticks WHERE schedule = 'roused' AND status = 'fired'")

    def execute(self, statement, **values):
        with self.database.engine.begin() as db:
            db.execute(text(statement), values)

    def trace(self, kind, **data):
        statement = "INSERT INTO events (run_id, at, kind, data) VALUES (:run, :at, :kind, :data)"
        self.execute(statement, run=self.fire, at=AT, kind=kind, data=json.dumps(data))

    def keep(self, number, status):
        outcome = {"id": f"{self.fire}.{number}", "run_id": self.fire, "status": status, "answer": ""}
        statement = (
            "INSERT INTO undelivered (id, run_id, outcome, process, at) VALUES (:id, :run, :outcome, '', :at)"
        )
        self.execute(statement, id=outcome["id"], run=self.fire, outcome=json.dumps(outcome), at=AT)

    async def upgraded(self):
        self.database.migrate()
        return await Records(self.database).run(self.fire)


@pytest.fixture(params=["0.2.0", pytest.param("0.2.0-postgres", marks=pytest.mark.slow)])
def recording(request, tmp_path):
    stored = loaded(request, tmp_path)
    with closing(Database(stored.url or f"sqlite:///{tmp_path}/.dayshift/dayshift.db")) as database:
        yield Recording(stored, database)


async def test_a_held_post_goes_to_its_run_and_to_the_outcomes_that_were_kept(recording):
    recording.trace("held post", answer="Filed <<write 1.number>>")
    for number, status in enumerate(["needs_approval", "needs_approval", "done"], 1):
        recording.keep(number, status)
    assert (await recording.upgraded()).held == "Filed <<write 1.number>>"
    with recording.database.engine.connect() as db:
        kept = db.execute(undelivered.select().filter_by(run_id=recording.fire).order_by("id")).all()
    assert [row.post.get("held") for row in kept] == [
        "Filed <<write 1.number>>",
        None,
        "Filed <<write 1.number>>",
    ]


async def test_nothing_is_held_for_a_script_that_will_run_again(recording):
    recording.trace("held post", answer="")
    card = json.dumps({"kind": "sign_in", "server": "wiki", "writes": [], "grants": []})
    recording.execute("UPDATE cards SET card = :card WHERE run_id = :run", card=card, run=recording.fire)
    assert (await recording.upgraded()).held is None


async def test_a_fire_with_no_verdict_yet_gets_its_calls_and_a_failed_cell_its_line(recording):
    call = {"arguments": "{}", "caller": "code"}
    recording.trace("refused", tool="crm.drop", error="Not allowed", **call)
    recording.trace("tool", tool="wiki.find", error="wiki is down", fault="down", **call)
    recording.trace("cell", title="Late", code="a = 1\nb", output="", error="Line 2: b\nNameError", seconds=0)
    recording.trace("outcome", status="done", cause="", answer="Filed")
    run = await recording.upgraded()
    assert run.calls == CallSummary(
        servers=["crm", "schedules", "wiki"],
        any_succeeded=True,
        first_error="Not allowed",
        any_unserved=True,
        down="wiki is down",
    )
    assert (run.held, run.answered_at.isoformat()) == (None, "2026-03-02T09:00:07+00:00")
    cells = [event for event in await Trace(recording.database).of(recording.fire) if event.kind == "cell"]
    assert {cell.title: cell.line for cell in entries(cells) if cell.error} == {"Late": 2}


async def test_an_unsent_notice_still_waits_and_a_sent_one_is_not_told_again(recording):
    statement = "INSERT INTO notices (id, notice, try_at, at) VALUES (:id, :notice, :try_at, :at)"
    for id, try_at in {"sent": None, "unsent": AT}.items():
        recording.execute(statement, id=id, notice=json.dumps({"id": id, "text": "Hi"}), try_at=try_at, at=AT)
    await recording.upgraded()
    store = ScheduleStore(recording.database)
    await store.notify(Notice(id="sent", text="Again"))
    assert [(each.post.id, each.post.text) for each in await store.notices.due()] == [("unsent", "Hi")]
