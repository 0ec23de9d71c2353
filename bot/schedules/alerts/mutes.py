"""A mute, and which alerts it covers."""

import re
import uuid
from collections.abc import Iterable
from datetime import datetime

from pydantic import Field
from sqlalchemy import Connection, select

from agents.store.tables import mutes
from agents.types import Value
from bot.schedules.alerts.alert import Alert


class Mute(Value):
    """With neither `words` nor `key`, it covers all of a watch's alerts."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:16])
    schedule: str
    until: datetime
    words: str = ""
    key: str | None = None
    title: str = ""
    """Of the alert that has the `key`."""

    def covers(self, alert: Alert) -> bool:
        """A group is covered only if each of its alerts has all the words."""
        if self.key is not None:
            return alert.key == self.key
        subjects = list(alert.members.values()) or ["\n".join([alert.title, alert.key or "", alert.text])]
        return all(_has(subject, word) for subject in subjects for word in self.words.split())

    def is_like(self, other: "Mute") -> bool:
        return (self.key, self.words.casefold()) == (other.key, other.words.casefold())


def _has(text: str, word: str) -> bool:
    """`disk` is in DiskFull, but `db1` is not in db10."""
    before = r"(?<!\d)" if word[0].isdigit() else ""
    after = r"(?!\d)" if word[-1].isdigit() else ""
    return re.search(before + re.escape(word) + after, text, re.IGNORECASE) is not None


def muted_until(alert: Alert, among: Iterable[Mute]) -> datetime | None:
    return max((mute.until for mute in among if mute.covers(alert)), default=None)


def mutes_in(db: Connection, name: str | None = None) -> list[Mute]:
    """Those of one watch, or of all. One whose time is up is here until the channel has been told."""
    query = select(mutes.c.mute).order_by(mutes.c.until)
    rows = db.scalars(query if name is None else query.where(mutes.c.schedule == name))
    return [Mute.model_validate(row) for row in rows]
