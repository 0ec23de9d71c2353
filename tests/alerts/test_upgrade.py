"""Watches as 0.2.0 stored them."""

import json
from contextlib import closing

import pytest
from sqlalchemy import select, text

from agents.store.database import Database
from agents.store.tables import grants, writes
from bot.schedules.definitions import Schedule
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Tick
from tests.releases.databases import loaded

GRANT = {"sample.close_issue": 1}
AT = "2026-03-02 09:00:07.000000"


@pytest.mark.parametrize("release", ["0.2.0", "0.2.0-postgres"])
async def test_a_watch_that_paused_itself_goes_on_with_its_events_and_its_scripts_grants(
    release, request, tmp_path
):
    request.param = release
    recording = loaded(request, tmp_path)

    def document(query):
        return json.loads(*recording.column(query))

    with closing(Database(recording.url or f"sqlite:///{tmp_path}/.dayshift/dayshift.db")) as database:

        def execute(statement, **values):
            with database.engine.begin() as db:
                db.execute(
                    text(statement),
                    {k: v if isinstance(v, str) else json.dumps(v) for k, v in values.items()},
                )

        made_in_slack = document("SELECT CAST(schedule AS TEXT) FROM schedules WHERE name = 'roused'")
        made_in_slack |= {"in_file": False, "allow": GRANT}
        execute("UPDATE schedules SET schedule = :schedule WHERE name = 'roused'", schedule=made_in_slack)
        itself = {"paused": "it failed 3 times in a row", "failures": 3, "echoes": 4, "saved": {"n": 1}}
        for name, standing in {
            "hooked": itself,
            "counter": itself,
            "woken": {"paused": "Ana paused it"},
        }.items():
            execute(
                "UPDATE schedules SET standing = :standing WHERE name = :name", standing=standing, name=name
            )
        event = {
            "text": "kept",
            "time": "2026-03-02T09:00:07Z",
            "url": None,
            "data": None,
            "ts": None,
            "from_app": False,
        }
        execute(
            "INSERT INTO watch_events (schedule, key, event, size, state, at) "
            "VALUES ('hooked', 'hooked/old', :event, 90, 'unhandled', :at)",
            event=event,
            at=AT,
        )
        [fire] = recording.column("SELECT id FROM ticks WHERE schedule = 'roused' AND status = 'fired'")
        asked = document(f"SELECT CAST(request AS TEXT) FROM runs WHERE id = '{fire}'")
        asked["allow"] = [{"tool": "sample.close_issue", "count": 1, "arguments": {}}]
        execute("UPDATE runs SET request = :request WHERE id = :id", request=asked, id=fire)
        change = {"name": "roused", "draft": "d", "replaces": Schedule.model_validate(made_in_slack).digest}
        execute("UPDATE writes SET arguments = :arguments WHERE run_id = :id", arguments=change, id=fire)

        database.migrate()
        store = ScheduleStore(database)
        known = {stored.schedule.name: stored for stored in await store.all()}
        hooked, roused = known["hooked"], known["roused"].schedule
        assert hooked.is_active and (hooked.unhandled, hooked.state.saved) == (1, {"n": 1})
        assert not (known["woken"].is_active or known["counter"].is_active)
        assert (roused.allow, roused.script_allow) == ({}, GRANT)
        with database.engine.connect() as db:
            assert db.scalars(select(grants.c.remaining).filter_by(run_id=fire)).all() == [0]
            assert db.scalar(select(writes.c.arguments).filter_by(run_id=fire))["replaces"] == roused.digest

        # The same file again does not move the place up to which a watch has read its channel.
        await store.sync([stored.schedule for stored in known.values() if stored.schedule.in_file])
        assert known["woken"].cursor and (await store.get("woken")).cursor == known["woken"].cursor
        await store.add(tick := Tick.by_hand(hooked.schedule, known["woken"].cursor))
        await store.move(tick, "fired")
        assert [each.shown["text"] for each in await store.events.of(tick.id)] == ["kept"]
