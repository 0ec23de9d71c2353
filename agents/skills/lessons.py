"""What the workspace was taught: notes and skills. Each change adds a version, and none is overwritten."""

from datetime import datetime
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, func, select

from agents.store.database import Database, Queries, glances, readable, reads, transaction
from agents.store.tables import lessons
from agents.types import ToolError, Value, now

Kind = Literal["note", "skill"]
MOST: dict[Kind, int] = {"note": 2000, "skill": 500}


class Content(Value):
    text: str
    """A note, or a skill's instructions."""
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
        """Those in force, the oldest first."""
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
        rows = db.execute(select(lessons).filter_by(kind=kind, name=name).order_by(lessons.c.version))
        return readable(Lesson.from_row, rows)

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
        last = (
            select(lessons.c.name, func.max(lessons.c.version)).filter_by(kind=kind).group_by(lessons.c.name)
        )
        versions: dict[str, int] = dict(db.execute(last).all())
        name = name or str(len(versions) + 1)
        if versions.get(name, 0) != after:
            raise ToolError(f"The {kind} {name} was changed in the meantime. Look at it again first.")
        row = {"kind": kind, "name": name, "version": after + 1, "restores": restores, "at": now()}
        lesson = Lesson(**row, content=content, author=author, approver=approver)
        db.execute(lessons.insert().values(lesson.model_dump()))
        return lesson

    @glances
    def _count(self, db: Connection, kind: Kind) -> int:
        return db.scalar(select(func.count()).select_from(lessons).filter_by(kind=kind)) or 0

    @reads
    def _read(self, db: Connection, kind: Kind) -> list[Lesson]:
        other = lessons.alias()
        last = select(func.max(other.c.version)).where(other.c.kind == kind, other.c.name == lessons.c.name)
        rows = select(lessons).where(lessons.c.kind == kind, lessons.c.version == last.scalar_subquery())
        return readable(Lesson.from_row, db.execute(rows.order_by(lessons.c.at)))


def earlier(versions: list[Lesson]) -> Lesson | None:
    """The version to go back to. Twice goes back two, and a removal goes back to what it removed."""
    last = versions[-1]
    before = [lesson for lesson in versions[: (last.restores or last.version) - 1] if lesson.content]
    if not before:
        return None
    return versions[(before[-1].restores or before[-1].version) - 1]
