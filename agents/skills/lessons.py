"""What was taught: the workspace's notes, skills and runbooks, and each channel's notes.

Each change adds a version. The workspace keeps them all, and a channel keeps no text that it has forgotten.
"""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, bindparam, func, select

from agents.store.database import Database, Queries, quick_read, readable, reads, transaction
from agents.store.tables import lessons
from agents.types import ToolError, Value, now

Kind = Literal["note", "skill", "runbook"]
MOST: dict[Kind, int] = {"note": 2000, "skill": 500, "runbook": 500}
WORKSPACE = ""
"""In place of a channel."""
COUNT = select(func.count()).where(lessons.c.channel == WORKSPACE, lessons.c.kind == bindparam("kind"))


class Content(Value):
    text: str
    """A note, a skill's instructions or a runbook's script."""
    description: str = ""
    files: dict[str, str] = Field(default_factory=dict)


class Lesson(Value):
    """One version."""

    kind: Kind
    name: str
    """A note's is its number."""
    version: int
    content: Content | None
    """None where this version is the removal."""
    restores: int | None = None
    """The version that this one went back to."""
    author: str
    approver: str
    at: datetime

    @property
    def title(self) -> str:
        return f"{self.kind} {self.name}"

    @property
    def text(self) -> str:
        return self.content.text if self.content else ""


class Lessons(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._latest: dict[Kind, tuple[int, list[Lesson]]] = {}

    async def current(self, kind: Kind) -> list[Lesson]:
        """The workspace's that are in force, the oldest first."""
        return [lesson for lesson in await self.latest(kind) if lesson.content]

    async def latest(self, kind: Kind) -> list[Lesson]:
        """The last version of each, removals too. Rows are only added, so their count tells of any change."""
        count, (known, found) = await self._count(kind), self._latest.get(kind, (0, []))
        if count != known:
            found = await self._read(kind)
            self._latest[kind] = count, found
        return found

    @reads
    def versions(self, db: Connection, kind: Kind, name: str) -> list[Lesson]:
        """The oldest first."""
        rows = select(lessons).filter_by(channel=WORKSPACE, kind=kind, name=name)
        return readable(Lesson.from_row, db.execute(rows.order_by(lessons.c.version)))

    @transaction
    def add(
        self,
        db: Connection,
        kind: Kind,
        name: str | None,
        content: Content | None,
        *,
        after: int,
        author: str,
        approver: str,
        restores: int | None = None,
    ) -> Lesson:
        """The version after `after`, which must still be the last. With no name, a new note."""
        self.database.lock(db, "lessons")
        versions = _last_versions(db, WORKSPACE, kind)
        name = name or _next_number(versions)
        if versions.get(name, 0) != after:
            raise ToolError(f"The {kind} {name} was changed in the meantime. Look at it again first.")
        row = {"kind": kind, "name": name, "version": after + 1, "restores": restores, "at": now()}
        lesson = Lesson(**row, content=content, author=author, approver=approver)
        return _insert(db, WORKSPACE, lesson)

    @reads
    def channel_notes(self, db: Connection, channel: str) -> list[Lesson]:
        """Those in force, the oldest first."""
        return _channel_notes(db, channel)

    @transaction
    def add_channel_note(
        self, db: Connection, channel: str, text: str, author: str, most: int
    ) -> Lesson | None:
        """The note that has this text, or None if there is none and the channel has `most` already."""
        if channel == WORKSPACE:
            raise ToolError("A channel's note needs a channel, and this request has none.")
        self.database.lock(db, f"notes:{channel}")
        kept = _channel_notes(db, channel)
        if same := [note for note in kept if note.text == text]:
            return same[0]
        if len(kept) >= most:
            return None
        name, content = _next_number(_last_versions(db, channel, "note")), Content(text=text)
        note = Lesson(
            kind="note", name=name, version=1, content=content, author=author, approver="", at=now()
        )
        return _insert(db, channel, note)

    @transaction
    def erase_channel_note(self, db: Connection, channel: str, name: str) -> bool:
        """Whether the channel had such a note. Its row stays, so that no later note gets its number."""
        note = lessons.update().filter_by(channel=channel, kind="note", name=name)
        is_in_channel = lessons.c.channel != WORKSPACE
        erased = db.execute(note.where(is_in_channel, lessons.c.content.is_not(None)).values(content=None))
        return bool(erased.rowcount)

    @quick_read
    def _count(self, db: Connection, kind: Kind) -> int:
        return db.execute(COUNT, {"kind": kind}).scalar_one()

    @reads
    def _read(self, db: Connection, kind: Kind) -> list[Lesson]:
        return _latest(db, WORKSPACE, kind)


def _latest(db: Connection, channel: str, kind: Kind) -> list[Lesson]:
    other = lessons.alias()
    last = select(func.max(other.c.version)).filter_by(channel=channel, kind=kind, name=lessons.c.name)
    rows = select(lessons).filter_by(channel=channel, kind=kind, version=last.scalar_subquery())
    return readable(Lesson.from_row, db.execute(rows.order_by(lessons.c.at)))


def _channel_notes(db: Connection, channel: str) -> list[Lesson]:
    if channel == WORKSPACE:  # A caller with no channel must not reach the workspace's notes this way.
        return []
    return [note for note in _latest(db, channel, "note") if note.content]


def _last_versions(db: Connection, channel: str, kind: Kind) -> dict[str, int]:
    last = select(lessons.c.name, func.max(lessons.c.version)).filter_by(channel=channel, kind=kind)
    return dict(db.execute(last.group_by(lessons.c.name)).all())


def _next_number(names: Iterable[str]) -> str:
    return str(max(map(int, names), default=0) + 1)


def _insert(db: Connection, channel: str, lesson: Lesson) -> Lesson:
    db.execute(lessons.insert().values(**lesson.model_dump(), channel=channel))
    return lesson


def earlier(versions: list[Lesson]) -> Lesson | None:
    """The version to go back to. Twice goes back two, and a removal goes back to what it removed."""
    last = versions[-1]
    before = [lesson for lesson in versions[: (last.restores or last.version) - 1] if lesson.content]
    if not before:
        return None
    return versions[(before[-1].restores or before[-1].version) - 1]
