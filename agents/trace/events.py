"""What each run did, in order."""

import logging
from collections.abc import Awaitable, Callable, Collection
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select

from agents.secrets import redact
from agents.store.database import Database, Queries, quick_read, reads, transaction
from agents.store.tables import branch_of, events, runs
from agents.types import Json, Request, Value, now

LOGGED = ("agent", "user", "model", "tool", "action", "status", "cause", "cost", "seconds")
"""The fields that also go to the log. None holds what people or tools said."""
TOOL_CALLS = select(func.count()).where(events.c.run_id == bindparam("run"), events.c.kind == "tool")
INSERT = events.insert()
log = logging.getLogger(__name__)


class Event(Value):
    run_id: str
    at: datetime
    kind: str
    data: dict[str, Json]


class Trace(Queries):
    """Events are kept in memory until the end of the step, so a tool call costs no commit."""

    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._unsaved: list[dict[str, Json]] = []

    def add(self, run_id: str, kind: str, /, **data: Json) -> None:
        self.add_quietly(run_id, kind, **data)
        if data.get("effect") != "read" or data.get("error"):  # One cell can make thousands of reads.
            fields = {name: data[name] for name in LOGGED if data.get(name)}
            log.info(f"{kind} failed" if data.get("error") else kind, extra={"run_id": run_id, **fields})

    def add_quietly(self, run_id: str, kind: str, /, **data: Json) -> None:
        """With no line in the log."""
        self._unsaved.append({"run_id": run_id, "at": now(), "kind": kind, "data": redact(data)})

    async def flush(self) -> None:
        if self._unsaved:
            await self.flush_with(lambda db: None)

    def flush_with(self, work: Callable[[Connection], None]) -> Awaitable[None]:
        """Save the events so far in one commit with `work`."""
        rows, self._unsaved = self._unsaved, []
        return self._save(rows, work)

    @transaction
    def _save(self, db: Connection, rows: list[dict[str, Json]], work: Callable[[Connection], None]) -> None:
        if rows:
            db.execute(INSERT, rows)
        work(db)

    async def forget_look(self, run_id: str, after: datetime) -> None:
        """Drop the cell and the calls of a look at a wait's condition that changed nothing."""
        of_look = (events.c.at > after) & events.c.kind.in_(("cell", "tool", "refused"))
        forget = events.delete().where(events.c.run_id == run_id, of_look)
        await self.flush_with(lambda db: db.execute(forget).close())

    @reads
    def of(self, db: Connection, run_id: str) -> list[Event]:
        rows = db.execute(select(events).where(events.c.run_id == run_id).order_by(events.c.at, events.c.id))
        return [Event.from_row(row) for row in rows]

    @reads
    def on_branch(self, db: Connection, request: Request, kinds: Collection[str], most: int) -> list[Event]:
        """The latest of these kinds on the run's branch of its thread, oldest first."""
        branch = branch_of(db, request.id, request.thread)
        is_on_branch = func.coalesce(runs.c.branch, runs.c.thread) == branch
        own = events.c.run_id.in_(select(runs.c.id).where(runs.c.thread == request.thread, is_on_branch))
        newest = select(events).where(own, events.c.kind.in_(kinds)).order_by(events.c.id.desc()).limit(most)
        return [Event.from_row(row) for row in db.execute(newest)][::-1]

    @quick_read
    def tool_calls(self, db: Connection, run_id: str) -> int:
        return tool_calls_in(db, run_id)


def tool_calls_in(db: Connection, run_id: str) -> int:
    return db.execute(TOOL_CALLS, {"run": run_id}).scalar_one()
