"""The stored events of watches. Each waits, is taken by one tick, and ends as handled or unhandled."""

import uuid
from datetime import datetime, timedelta
from itertools import accumulate

from sqlalchemy import Connection, func, select

from agents.store.database import Queries, reads, transaction
from agents.store.tables import watch_events
from agents.types import Json, Value

MAX_A_FIRE = 100
MAX_BYTES_A_FIRE = 500_000
_c = watch_events.c


class Event(Value):
    text: str
    time: datetime
    url: str | None = None
    data: Json = None
    ts: str | None = None
    """Of the post in whose thread the reply goes."""
    from_app: bool = False

    @property
    def shown(self) -> dict[str, Json]:
        """As `this_fire` gives it."""
        more = {"url": self.url} if self.ts else {"data": self.data}
        return {"text": self.text, "time": self.time.isoformat(), **more}


class EventStore(Queries):
    @transaction
    def add(
        self, db: Connection, name: str, event: Event, key: str | None = None, within: timedelta | None = None
    ) -> bool:
        """False if an event with this key came before: ever, or `within` that time."""
        key = f"{name}/{key or uuid.uuid4().hex}"
        self.database.lock(db, key)
        same = select(_c.id).where(_c.key == key)
        if db.scalar(same.where(_c.at > event.time - within) if within else same):
            return False
        row = {"schedule": name, "key": key, "state": "waiting", "at": event.time}
        size = len(event.model_dump_json())
        db.execute(watch_events.insert().values(**row, event=event.model_dump(mode="json"), size=size))
        return True

    @reads
    def of(self, db: Connection, tick_id: str) -> list[Event]:
        rows = db.scalars(select(_c.event).where(_c.tick == tick_id).order_by(_c.at, _c.id))
        return [Event.model_validate(row) for row in rows]

    @reads
    def latest(self, db: Connection, name: str) -> Event | None:
        newest = db.scalar(select(func.max(_c.id)).where(_c.schedule == name))
        row = db.scalar(select(_c.event).where(_c.id == newest))
        return Event.model_validate(row) if row else None

    @reads
    def counts(self, db: Connection, state: str) -> dict[str, int]:
        """By schedule."""
        return count_in(db, state)


def count_in(db: Connection, state: str) -> dict[str, int]:
    rows = db.execute(select(_c.schedule, func.count()).where(_c.state == state).group_by(_c.schedule))
    return {row[0]: row[1] for row in rows}


def take_in(db: Connection, name: str, tick_id: str, *, unhandled_too: bool) -> None:
    """Give a tick the oldest events that wait, as many as one fire may have."""
    own = _c.schedule == name
    if unhandled_too:
        db.execute(watch_events.update().where(own, _c.state == "unhandled").values(state="waiting"))
    waiting = select(_c.id, _c.size).where(own, _c.state == "waiting").order_by(_c.at, _c.id)
    rows = db.execute(waiting.limit(MAX_A_FIRE).with_for_update()).all()
    before = accumulate((row.size for row in rows), initial=0)
    ids = [row.id for row, size in zip(rows, before, strict=False) if size < MAX_BYTES_A_FIRE]
    db.execute(watch_events.update().where(_c.id.in_(ids)).values(state="taken", tick=tick_id))


def close_in(db: Connection, tick_id: str, *, handled: bool) -> None:
    taken = watch_events.update().where(_c.tick == tick_id, _c.state == "taken")
    db.execute(taken.values(state="handled" if handled else "unhandled"))
