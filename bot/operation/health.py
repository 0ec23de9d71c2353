"""Checks for `/healthz` and the metrics. Each answers from memory, so that a probe never waits."""

import time
import uuid

from sqlalchemy import Connection

from agents.durable import periodic
from agents.store.database import Queries, transaction
from agents.store.tables import commits
from agents.types import now

WRITE_SECONDS = 10
SILENT_SECONDS = 30
"""How long a write may hang."""


class WriteCheck(Queries):
    _has_failed = False
    _begun: float | None = None

    async def attempt(self) -> None:
        self._begun = time.monotonic()
        try:
            await self._write()
            self._has_failed = False
        except Exception:
            self._has_failed = True
            raise
        finally:
            self._begun = None

    async def problem(self) -> str | None:
        if self._begun is not None and time.monotonic() - self._begun > SILENT_SECONDS:
            return "a write gets no answer"
        return "a write failed; see the log" if self._has_failed else None

    @transaction
    def _write(self, db: Connection) -> None:
        # A row of its own, so that replicas never wait for each other. Even deleted, it reaches the disk.
        id = uuid.uuid4().hex
        db.execute(commits.insert().values(id=id, at=now()))
        db.execute(commits.delete().where(commits.c.id == id))


async def stalled_jobs() -> str | None:
    return f"stalled: {', '.join(names)}" if (names := periodic.stalled()) else None
