"""The stored events of watches.

An event comes in as `new`, and is sorted into its alert. One that needs no fire, such as a repeat, is
`noted`, and one that a mute covers is `muted` until that ends. Any other is `waiting`, then `taken` by one
tick, and ends as `handled`, as `unhandled` if its fire could not do its work, or as `failed` if the fault
seems to be the event's own. Those two are kept until a person takes them up or discards them.
"""

import uuid
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, takewhile
from typing import Literal

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, func, select

from agents.store.database import Queries, reads, transaction
from agents.store.tables import alerts, watch_events
from agents.types import Json, Value

MAX_A_FIRE = 100
MAX_BYTES_A_FIRE = 500_000
SAME_BODY = timedelta(minutes=10)
MAX_TITLE = 200
State = Literal["new", "noted", "muted", "waiting", "taken", "handled", "unhandled", "failed"]
ENDED: tuple[State, ...] = ("noted", "handled")
KEPT: tuple[State, ...] = ("unhandled", "failed")
_c = watch_events.c


def post_url(channel: str, ts: str) -> str:
    """A post's event is stored under this, and is found again by it."""
    return f"https://slack.com/archives/{channel}/p{ts.replace('.', '')}"


class Event(Value):
    text: str
    time: datetime
    """When a post was made, or a webhook was received."""
    url: str | None = None
    data: Json = None
    ts: str | None = None
    """Of the post in whose thread the reply goes."""
    key: str | None = None
    """The same for all the events of one alert."""
    resolved: bool = False
    kind: str | None = None
    """What its sender calls this sort of event."""
    is_update: bool = False
    """Whether it only tells of a change to an alert, such as a note, and so never makes it fire again."""
    title: str = ""
    lines: list[str] = Field(default_factory=list)
    """What people are shown under the title."""
    link: str | None = None
    """To the alert on its sender's site."""
    members: dict[str, str] = Field(default_factory=dict)
    """For a group of alerts: a line for each that is firing, by its id."""
    happened: datetime | None = None
    """The sender's time for this very event, if it gives one."""
    began: datetime | None = None
    ended: datetime | None = None
    """The sender's times for the alert."""
    is_late: bool = False
    """Whether it was found more than `catch_up` after its time."""
    last_time: dict[str, Json] | None = None
    """What became of its alert when that last fired."""

    @property
    def headline(self) -> str:
        return (self.title or " ".join(self.text[: 4 * MAX_TITLE].split()) or "An empty event")[:MAX_TITLE]

    @property
    def stored(self) -> dict[str, Json]:
        return self.model_dump(mode="json", exclude_defaults=True)

    @property
    def shown(self) -> dict[str, Json]:
        """As `this_fire` gives it."""
        shown: dict[str, Json] = {"text": self.text, "time": self.time.isoformat()}
        shown |= {"url": self.url} if self.ts else {"data": self.data}
        shown |= {"key": self.key, "resolved": self.resolved, "kind": self.kind}
        if self.last_time:
            shown["last_time"] = self.last_time
        return shown


class StoredEvent(Value):
    id: int
    schedule: str
    event: Event
    state: State
    tick: str | None
    alert: str | None
    """The id of the alert that shows it, once there is one."""


@dataclass(frozen=True)
class Arrival:
    event: Event
    id: str | None = None
    """With one, it counts once, ever."""
    body: str | None = None
    """A digest. With one, it does not count if the event just before it had the same, and was recent."""


class EventStore(Queries):
    @transaction
    def add(self, db: Connection, name: str, arrivals: Sequence[Arrival]) -> list[bool]:
        """All at once, so that none is handled before an earlier one. Says of each whether it is new."""
        self.database.lock(db, f"events {name}")
        return [_add(db, name, arrival) for arrival in arrivals]

    @reads
    def of(self, db: Connection, tick_id: str) -> list[Event]:
        return [stored.event for stored in find_in(db, _c.tick == tick_id)]

    @reads
    def latest(self, db: Connection, name: str) -> Event | None:
        """Of those that are more than a repeat or a resolution."""
        newest = select(func.max(_c.id)).where(_c.schedule == name, _c.state != "noted").scalar_subquery()
        return next((stored.event for stored in find_in(db, _c.id == newest)), None)

    @reads
    def last_time(self, db: Connection, name: str) -> datetime | None:
        time: datetime | None = db.scalar(
            select(_c.at).where(_c.schedule == name).order_by(_c.id.desc()).limit(1)
        )
        return time

    @reads
    def next_waiting(self, db: Connection, name: str) -> Event | None:
        found = find_in(db, _c.schedule == name, _c.state == "waiting", limit=1)
        return found[0].event if found else None

    @reads
    def any_without_key(self, db: Connection, tick_ids: Collection[str]) -> bool:
        return any(stored.event.key is None for stored in find_in(db, _c.tick.in_(tick_ids)))

    @reads
    def handled_since(
        self, db: Connection, name: str, since: datetime, most: int, most_bytes: int
    ) -> tuple[list[StoredEvent], int]:
        """The latest that fit, the latest first, and how many there are in all."""
        handled = select(_c.id, _c.size).where(_c.schedule == name, _c.state == "handled", _c.at >= since)
        rows = db.execute(handled.order_by(_c.at.desc(), _c.id.desc())).all()
        return find_in(db, _c.id.in_(_that_fit(rows[:most], most_bytes)))[::-1], len(rows)

    @reads
    def counts(self, db: Connection, *states: State) -> dict[str, int]:
        """By schedule."""
        return count_in(db, *states)


def _add(db: Connection, name: str, arrival: Arrival) -> bool:
    event, key = arrival.event, f"{name}/{arrival.id or arrival.body or uuid.uuid4().hex}"
    same = select(_c.id).where(_c.key == key)
    if not arrival.id:
        newest = select(func.max(_c.id)).where(_c.schedule == name).scalar_subquery()
        same = same.where(_c.id == newest, _c.at > event.time - SAME_BODY)
    if (arrival.id or arrival.body) and db.scalar(same):
        return False
    row = {"schedule": name, "key": key, "state": "new", "at": event.time, "alone": event.key is not None}
    db.execute(watch_events.insert(), row | {"event": event.stored, "size": len(event.model_dump_json())})
    return True


def find_in(db: Connection, *which: ColumnElement[bool], limit: int | None = None) -> list[StoredEvent]:
    """In the order of their times."""
    rows = db.execute(select(watch_events).where(*which).order_by(_c.at, _c.id).limit(limit))
    return [StoredEvent.from_row(row) for row in rows]


def change_in(db: Connection, events: Collection[StoredEvent], **columns: Json) -> None:
    if events:
        db.execute(watch_events.update().where(_c.id.in_([each.id for each in events])).values(**columns))


def count_in(db: Connection, *states: State) -> dict[str, int]:
    rows = db.execute(select(_c.schedule, func.count()).where(_c.state.in_(states)).group_by(_c.schedule))
    return {row[0]: row[1] for row in rows}


def next_batch_in(db: Connection, name: str) -> list[int]:
    """The oldest events that wait, as many as one fire may have. Each waits for its alert to be posted."""
    waiting = (
        select(_c.id, _c.size, _c.alone, alerts.c.due)
        .outerjoin(alerts, alerts.c.id == _c.alert)
        .where(_c.schedule == name, _c.state == "waiting")
    )
    rows = db.execute(waiting.order_by(_c.at, _c.id).limit(MAX_A_FIRE)).all()
    ready = list(takewhile(lambda row: row.due != "post", rows))
    together = list(takewhile(lambda row: not row.alone, ready))
    return _that_fit(together or ready[:1], MAX_BYTES_A_FIRE)


def _that_fit(rows: Collection[Json], most_bytes: int) -> list[int]:
    before = accumulate((row.size for row in rows), initial=0)
    return [row.id for row, size in zip(rows, before, strict=False) if size < most_bytes]


def take_in(db: Connection, name: str, tick_id: str) -> None:
    db.execute(
        watch_events.update().where(_c.id.in_(next_batch_in(db, name))).values(state="taken", tick=tick_id)
    )
