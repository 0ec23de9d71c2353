"""Which runs belong to which Slack thread, as far as the database knows. A fire's request names none."""

from collections.abc import Collection, Sequence
from itertools import islice

from sqlalchemy import ColumnElement, Connection, exists, select

from agents.store.database import Queries, reads
from agents.store.tables import alerts, aliases, runs, schedules, ticks, watch_events, writes
from agents.types import Request
from bot.schedules.alerts import rows
from bot.schedules.events import StoredEvent, post_url
from bot.schedules.stored import run_id_of, tick_id_of

MAX_EARLIER = 200
"""How many alerts or events to look through for the last that had a fire."""
MAX_FIRES = 20
"""How many of those fires to look through for one that changed something."""


class RunThreads(Queries):
    @reads
    def runs_in(self, db: Connection, channel: str, thread_ts: str, alert_ids: Collection[str]) -> list[str]:
        """`alert_ids` are those whose messages stand in the thread."""
        name = f"{channel}-{thread_ts}"
        names = [name, *db.scalars(select(aliases.c.thread).where(aliases.c.name == name))]
        asked = db.scalars(select(runs.c.id).where(runs.c.thread.in_(names))).all()
        return [*asked, *_fires(db, _events_in(db, channel, thread_ts, alert_ids))]

    @reads
    def last_fires(
        self, db: Connection, channel: str, thread_ts: str, alert_ids: Collection[str]
    ) -> list[str]:
        """For the last time before this one that the thread's alert had a fire. The newest last.

        If that fire changed nothing, those of the last time that one did come before it.
        """
        in_thread = select(watch_events).where(_events_in(db, channel, thread_ts, alert_ids))
        row = db.execute(in_thread.order_by(watch_events.c.id).limit(1)).first()
        if row is None:
            return []
        own = StoredEvent.from_row(row)
        earlier = _same_key(db, own) if own.event.key else _same_headline(db, own)
        last: list[str] = []
        for fires in islice(filter(None, (_fires(db, events) for events in earlier)), MAX_FIRES):
            if db.scalar(select(exists().where(writes.c.run_id.in_(fires), writes.c.state == "sent"))):
                return [*fires, *last]
            last = last or fires
        return last

    @reads
    def of_fires(self, db: Connection, fires: Sequence[Request]) -> dict[str, str]:
        """By run, the `ts` of the thread that its post began, or else that of its alert."""
        by_thread = {fire.thread: fire for fire in fires}
        found = {}
        for name, thread in db.execute(select(aliases).where(aliases.c.thread.in_(by_thread))):
            found[by_thread[thread].id] = name.rpartition("-")[2]
        by_tick = {tick_id_of(fire.id): fire for fire in fires if fire.events and fire.id not in found}
        ts = watch_events.c.event["ts"].as_string()
        taken = select(watch_events.c.tick, watch_events.c.alert, ts).where(watch_events.c.tick.in_(by_tick))
        events = db.execute(taken.order_by(watch_events.c.id)).all()
        shown = {alert.id: alert for alert in rows.find(db, alerts.c.id.in_({each.alert for each in events}))}
        for tick, alert_id, post_ts in events:
            fire, alert = by_tick[tick], shown.get(alert_id)
            is_here = alert is not None and alert.channel == fire.channel
            if thread_ts := (alert.thread_ts if alert and is_here else post_ts):
                found[fire.id] = thread_ts
        return found


def _events_in(
    db: Connection, channel: str, thread_ts: str, alert_ids: Collection[str]
) -> ColumnElement[bool]:
    """Those of the thread's alerts, and the post that began it, if a watch took that in."""
    keys = [f"{name}/{post_url(channel, thread_ts)}" for name in db.scalars(select(schedules.c.name))]
    return watch_events.c.alert.in_(alert_ids) | watch_events.c.key.in_(keys)


def _same_key(db: Connection, own: StoredEvent) -> list[ColumnElement[bool]]:
    """The events of each earlier time that it fired, newest first."""
    number = select(alerts.c.number).where(alerts.c.id == own.alert).scalar_subquery()
    earlier = select(alerts.c.id).where(
        alerts.c.key == own.event.key, alerts.c.schedule == own.schedule, alerts.c.number < number
    )
    ids = db.scalars(earlier.order_by(alerts.c.number.desc()).limit(MAX_EARLIER))
    return [watch_events.c.alert == id for id in ids]


def _same_headline(db: Connection, own: StoredEvent) -> list[ColumnElement[bool]]:
    """The same for an event with no key."""
    earlier = select(watch_events).where(watch_events.c.schedule == own.schedule, watch_events.c.id < own.id)
    found = map(
        StoredEvent.from_row, db.execute(earlier.order_by(watch_events.c.id.desc()).limit(MAX_EARLIER))
    )
    return [watch_events.c.id == each.id for each in found if each.event.headline == own.event.headline]


def _fires(db: Connection, events: ColumnElement[bool]) -> list[str]:
    taken = select(ticks.c.id, ticks.c.retries).where(
        ticks.c.id.in_(select(watch_events.c.tick).where(events))
    )
    return [run_id_of(id, retry) for id, retries in db.execute(taken) for retry in range(retries + 1)]
