"""The queries for schedules, their ticks, and the notices that wait to be sent."""

import uuid
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection, Update, exists, select

from agents.runs.records import UNFINISHED
from agents.store.database import Database, Queries, readable, reads, transaction
from agents.store.tables import (
    alerts,
    aliases,
    drafts,
    mutes,
    notices,
    runs,
    schedules,
    ticks,
    undelivered,
    watch_events,
)
from agents.store.unsent import UnsentPosts
from agents.types import Json, Micros, SetupError, now
from bot.schedules.alerts import fates
from bot.schedules.alerts import rows as alert_rows
from bot.schedules.alerts.fates import Fate
from bot.schedules.alerts.mutes import mutes_in
from bot.schedules.alerts.store import AlertStore
from bot.schedules.definitions import Schedule
from bot.schedules.events import EventStore, count_in, next_batch_in, take_in
from bot.schedules.stored import KeptMessage, Notice, StoredSchedule, Tick, tick_id_of

OPEN = ("due", "fired")
RETRY_AFTER = timedelta(seconds=15)
STORED = select(schedules.c.schedule, schedules.c.standing.label("state"), schedules.c.cursor)
HAS_WORK = select(
    exists().where(ticks.c.status.in_(OPEN))
    | exists().where(watch_events.c.state.in_(("new", "waiting")))
    | exists().where(alerts.c.due.is_not(None))
    | exists().where(undelivered.c.kind == "notice")
)


class ScheduleStore(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self.events = EventStore(database)
        self.alerts = AlertStore(database)

    @reads
    def all(self, db: Connection) -> list[StoredSchedule]:
        return _all(db)

    @reads
    def at_a_beat(self, db: Connection) -> tuple[list[StoredSchedule], bool]:
        """All of them, and whether any tick, event, alert or notice waits. An idle beat reads no more."""
        return _all(db), bool(db.scalar(HAS_WORK))

    @reads
    def get(self, db: Connection, name: str) -> StoredSchedule | None:
        return _get(db, name)

    @transaction
    def sync(self, db: Connection, in_file: Sequence[Schedule]) -> None:
        """Make the stored schedules of the file these, keeping what has become of each."""
        is_in_file = {row.name: row.schedule.get("in_file") for row in db.execute(select(schedules))}
        for schedule in in_file:
            if is_in_file.get(schedule.name) is False:
                raise SetupError(
                    f"A schedule made in Slack is already called {schedule.name}. "
                    "Delete that one with `/dayshift schedules`, or rename the one in the file."
                )
            self._put(db, self._with_approved_script(db, schedule), None)
        gone = {name for name, is_files in is_in_file.items() if is_files} - {s.name for s in in_file}
        self._delete(db, gone)

    def _with_approved_script(self, db: Connection, filed: Schedule) -> Schedule:
        document = db.scalar(select(schedules.c.schedule).filter_by(name=filed.name).with_for_update())
        if not (document and document.get("file_script")):
            return filed
        stored = Schedule.model_validate(document)
        schedule = filed.keeping_approved_script(stored)
        if schedule.script != stored.script:
            text = "Its job has changed in schedules.yaml, so the script approved in Slack no longer runs."
            self.notify_in(db, Notice.about(filed, f"{filed.name}/{stored.digest}/replaced", text, None))
        return schedule

    @transaction
    def put(self, db: Connection, schedule: Schedule, start: datetime) -> None:
        """Store an approved schedule. Approving a change also lifts the effects of earlier failures."""
        self._put(db, schedule, start)
        _change(db, schedule.name, paused=None, failures=0, told=[], repair=None)

    @transaction
    def revert(self, db: Connection, name: str) -> None:
        """Go back to the file's script from one that was approved in Slack."""
        if stored := _get(db, name, lock=True):
            self._put(db, stored.schedule.as_filed, None)

    def _put(self, db: Connection, schedule: Schedule, start: datetime | None) -> None:
        row = {"schedule": schedule.model_dump(mode="json")}
        which = schedules.c.name == schedule.name
        found = db.execute(select(schedules).where(which).with_for_update()).first()
        timing = {"cron", "at", "timezone", "enabled", "watch"}
        if found is None:
            added = self.database.insert(schedules).values(
                name=schedule.name, standing={}, cursor=start, **row
            )
            db.execute(added.on_conflict_do_nothing())
        elif found.schedule != row["schedule"]:
            self._leave_behind(db, found.schedule, schedule)
            same = all(found.schedule.get(key) == row["schedule"][key] for key in timing)
            db.execute(schedules.update().where(which).values(cursor=found.cursor if same else start, **row))

    def _leave_behind(self, db: Connection, was: dict[str, Json], schedule: Schedule) -> None:
        """What was posted in one channel is not for another, and a message that no fire will edit says so."""
        has_moved = was.get("channel") != schedule.channel
        if has_moved or (was.get("replace") and not schedule.replace):
            self._mark_outdated(db, schedule.name, "its schedule no longer edits it")
            _change(db, schedule.name, message=None, **({"previous": None} if has_moved else {}))
        elif was.get("enabled") and not schedule.enabled:
            self._mark_outdated(db, schedule.name, "its schedule is switched off")

    def _mark_outdated(self, db: Connection, name: str, why: str, unless_by: str = "") -> None:
        """Have the schedule's kept message, if it has one, say that it is out of date."""
        state = db.scalar(select(schedules.c.standing).where(schedules.c.name == name)) or {}
        if not state.get("message"):
            return
        kept = KeptMessage.model_validate(state["message"])
        if kept.ts and kept.shows != unless_by:
            text, id = f"This is out of date: {why}.", f"{name}/outdated/{uuid.uuid4().hex}"
            self.notify_in(db, Notice(id=id, text=text, channel=kept.channel, schedule=name, marks=kept.ts))

    @transaction
    def change(self, db: Connection, /, name: str, **state: Json) -> None:
        _change(db, name, **state)
        if state.get("paused"):
            self._mark_outdated(db, name, "its schedule was paused")

    @transaction
    def delete(self, db: Connection, name: str) -> None:
        self._delete(db, [name])

    def _delete(self, db: Connection, names: Collection[str]) -> None:
        for name in names:
            self._mark_outdated(db, name, "its schedule was deleted")
        _delete_rows(db, names)

    @transaction
    def advance(
        self, db: Connection, stored: StoredSchedule, to: datetime, new: Sequence[Tick], notice: Notice | None
    ) -> None:
        """Move the cursor and record its ticks, unless another replica just did."""
        unmoved = schedules.update().where(
            schedules.c.name == stored.schedule.name, schedules.c.cursor == stored.cursor
        )
        if db.execute(unmoved.values(cursor=to)).rowcount:
            self._add(db, new)
            self.notify_in(db, notice)
            if new and all(tick.status == "skipped" for tick in new):
                self._mark_outdated(db, stored.schedule.name, "its latest update was skipped")

    @transaction
    def add(self, db: Connection, tick: Tick) -> None:
        self._add(db, [tick])

    async def gather(self, schedule: Schedule, time: datetime) -> bool:
        """Give a watch's waiting events one tick, if they lack it. It takes them when its turn comes."""
        if lacks_tick := await self._lacks_tick(schedule.name):
            await self._gather(schedule, time)
        return lacks_tick

    @reads
    def _lacks_tick(self, db: Connection, name: str) -> bool:
        return _lacks_tick(db, name)

    @transaction
    def _gather(self, db: Connection, schedule: Schedule, time: datetime) -> None:
        self.database.lock(db, f"gather {schedule.name}")
        if _lacks_tick(db, schedule.name):
            tick = Tick.at(schedule, time)
            self._add(db, [tick.model_copy(update={"id": f"{tick.id}-{uuid.uuid4().hex[:6]}"})])

    def _add(self, db: Connection, new: Sequence[Tick]) -> None:
        if new:
            db.execute(
                self.database.insert(ticks).on_conflict_do_nothing(), [tick.model_dump() for tick in new]
            )

    @transaction
    def move(
        self,
        db: Connection,
        /,
        tick: Tick,
        status: str,
        reason: str = "",
        notice: Notice | None = None,
        fate: Fate | None = None,
        **state: Json,
    ) -> bool:
        """Take a tick on from where it was seen, with all that follows. Only one replica succeeds.

        `fate` is that of a watch's events. A tick that ends without one has handled them only if it is done.
        """
        alert_rows.lock(self.database, db, tick.schedule)
        if moved := db.execute(_unmoved(tick).values(status=status, reason=reason)).rowcount == 1:
            _change(db, tick.schedule, **state)
            if tick.status == "due":
                if tick.is_by_hand:
                    fates.take_up(db, tick.schedule)
                take_in(db, tick.schedule, tick.id)
            if fate is None and status not in OPEN:
                fate = fates.HANDLED if status == "done" else fates.not_looked_into("its fire did not finish")
            if fate:
                fates.settle(db, tick.id, fate)
            self.notify_in(db, notice)
            if status in ("failed", "skipped"):
                why = "its latest update failed" if status == "failed" else "its latest update was skipped"
                self._mark_outdated(db, tick.schedule, why, unless_by=tick.run_id)
        return moved

    @transaction
    def postpone(self, db: Connection, tick: Tick, reason: str, cost: Micros | None, fate: Fate) -> None:
        """Leave a tick open for another try. `cost` is that of the run that failed, if one was started."""
        alert_rows.lock(self.database, db, tick.schedule)
        anew = (
            {} if cost is None else {"retries": tick.retries + 1, "spent": tick.spent + cost, "saved": None}
        )
        if db.execute(_unmoved(tick).values(reason=reason, **anew)).rowcount:
            fates.settle(db, tick.id, fate)
            if not tick.reason:
                self._mark_outdated(db, tick.schedule, "its latest update is being tried again")

    @reads
    def run_statuses(self, db: Connection, among: Sequence[Tick]) -> dict[str, str]:
        """By the id of each tick whose present try has a run."""
        ids = {tick.run_id: tick.id for tick in among}
        return {
            ids[id]: status
            for id, status in db.execute(select(runs.c.id, runs.c.status).where(runs.c.id.in_(ids)))
        }

    @reads
    def have_paused(self, db: Connection, among: Sequence[Tick]) -> set[str]:
        """The ticks whose run has paused and not ended, whether or not it has gone on since."""
        ids = {tick.run_id: tick.id for tick in among}
        paused = select(runs.c.id).where(runs.c.status.in_(UNFINISHED), runs.c.state.is_not(None))
        return {ids[id] for id in db.scalars(paused.where(runs.c.id.in_(ids)))}

    @transaction
    def save_state(self, db: Connection, run_id: str, saved: dict[str, Json]) -> None:
        db.execute(ticks.update().where(ticks.c.id == tick_id_of(run_id)).values(saved=saved))

    @transaction
    def move_alias(self, db: Connection, name: str, thread: str) -> None:
        """Make requests to the thread `name` carry on `thread`, whichever they carried on before."""
        added = self.database.insert(aliases).values(name=name, thread=thread)
        db.execute(added.on_conflict_do_update(index_elements=["name"], set_={"thread": thread}))

    @transaction
    def withdraw(self, db: Connection, tick: Tick) -> bool:
        """Take back a tick that nobody has started."""
        return db.execute(ticks.delete().where(ticks.c.id == tick.id, ticks.c.status == "due")).rowcount == 1

    @reads
    def tick(self, db: Connection, id: str) -> Tick:
        return Tick.from_row(db.execute(select(ticks).where(ticks.c.id == id)).one())

    @reads
    def ticks_among(self, db: Connection, ids: Collection[str]) -> list[Tick]:
        return readable(Tick.from_row, db.execute(select(ticks).where(ticks.c.id.in_(ids))))

    @reads
    def open_ticks(self, db: Connection, name: str | None = None) -> list[Tick]:
        """Those that have fired come first, since the others may be waiting for them."""
        query = select(ticks).where(ticks.c.status.in_(OPEN))
        query = query if name is None else query.where(ticks.c.schedule == name)
        rows = db.execute(query.order_by(ticks.c.status.desc(), ticks.c.due, ticks.c.id))
        return readable(Tick.from_row, rows)

    @reads
    def history(self, db: Connection, name: str, count: int) -> list[Tick]:
        """The latest first."""
        rows = db.execute(
            select(ticks).where(ticks.c.schedule == name).order_by(ticks.c.due.desc()).limit(count)
        )
        return readable(Tick.from_row, rows)

    @transaction
    def notify(self, db: Connection, notice: Notice) -> None:
        self.notify_in(db, notice)

    def notify_in(self, db: Connection, notice: Notice | None) -> None:
        if notice is None:
            return
        added = self.database.insert(notices).values(id=notice.id, at=now()).on_conflict_do_nothing()
        if db.scalar(added.returning(notices.c.id)) is not None:
            self.notices.add_in(db, f"notice/{notice.id}", notice)

    @property
    def notices(self) -> UnsentPosts[Notice]:
        return UnsentPosts(self.database, "notice", Notice)

    @transaction
    def keep_draft(self, db: Connection, schedule: Schedule) -> str:
        """Store what a card shows, under a digest that the card's write names."""
        row = {"id": schedule.digest, "schedule": schedule.model_dump(mode="json"), "at": now()}
        db.execute(self.database.insert(drafts).values(row).on_conflict_do_nothing())
        return schedule.digest

    @reads
    def draft(self, db: Connection, id: str) -> Schedule:
        return Schedule.model_validate(db.scalar(select(drafts.c.schedule).where(drafts.c.id == id)))


def _all(db: Connection) -> list[StoredSchedule]:
    every = readable(StoredSchedule.from_row, db.execute(STORED.order_by(schedules.c.name)))
    if not any(each.schedule.watch for each in every):
        return every
    unhandled, failed, muted = count_in(db, "unhandled"), count_in(db, "failed"), mutes_in(db)

    def of_watch(name: str) -> dict[str, Json]:
        own = [mute for mute in muted if mute.schedule == name]
        return {"unhandled": unhandled.get(name, 0), "set_aside": failed.get(name, 0), "mutes": own}

    return [each.model_copy(update=of_watch(each.schedule.name)) for each in every]


def _lacks_tick(db: Connection, name: str) -> bool:
    is_due = db.scalar(select(ticks.c.id).where(ticks.c.schedule == name, ticks.c.status == "due"))
    return not is_due and bool(next_batch_in(db, name))


def _unmoved(tick: Tick) -> Update:
    return ticks.update().where(
        ticks.c.id == tick.id, ticks.c.status == tick.status, ticks.c.retries == tick.retries
    )


def _delete_rows(db: Connection, names: Collection[str]) -> None:
    db.execute(schedules.delete().where(schedules.c.name.in_(names)))
    db.execute(mutes.delete().where(mutes.c.schedule.in_(names)))
    # What a fire has taken stays for retention, since it says in which thread that fire's card is to close.
    db.execute(
        watch_events.delete().where(watch_events.c.schedule.in_(names), watch_events.c.state != "taken")
    )
    own, is_in_use = alerts.c.schedule.in_(names), exists().where(watch_events.c.alert == alerts.c.id)
    db.execute(alerts.delete().where(own, ~is_in_use))
    db.execute(alerts.update().where(own).values(key=None, state="lapsed", due=None))


def _get(db: Connection, name: str, *, lock: bool = False) -> StoredSchedule | None:
    query = STORED.where(schedules.c.name == name)
    row = db.execute(query.with_for_update() if lock else query).first()
    return StoredSchedule.from_row(row) if row else None


def _change(db: Connection, name: str, **state: Json) -> None:
    if state and (stored := _get(db, name, lock=True)):
        changed = stored.state.model_copy(update=state).model_dump(mode="json")
        db.execute(schedules.update().where(schedules.c.name == name).values(standing=changed))
