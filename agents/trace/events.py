"""What each run did, in order."""

import logging
from collections.abc import Awaitable, Callable
from datetime import datetime

from sqlalchemy import Connection, bindparam, func, select

from agents.secrets import redact
from agents.store.database import Database, Queries, glances, reads, transaction
from agents.store.tables import events
from agents.types import Json, Value, now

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
        self._unsaved.append({"run_id": run_id, "at": now(), "kind": kind, "data": redact(data)})
        if data.get("effect") != "read" or data.get("error"):  # One cell can make thousands of reads.
            fields = {name: data[name] for name in LOGGED if data.get(name)}
            log.info(f"{kind} failed" if data.get("error") else kind, extra={"run_id": run_id, **fields})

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

    @reads
    def of(self, db: Connection, run_id: str) -> list[Event]:
        rows = db.execute(select(events).where(events.c.run_id == run_id).order_by(events.c.at, events.c.id))
        return [Event.model_validate(row, from_attributes=True) for row in rows]

    @glances
    def tool_calls(self, db: Connection, run_id: str) -> int:
        return db.execute(TOOL_CALLS, {"run": run_id}).scalar_one()
