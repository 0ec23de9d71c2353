"""Whom the things behind an answer are for: its cells, its thread's history and its files."""

from sqlalchemy import Connection, Table, select

from agents.store.database import Database, Queries, reads, transaction
from agents.store.tables import runs, threads
from agents.types.audience import EVERYONE, Audience

MOST_RUNS = 1000


class Provenance(Queries):
    def __init__(self, database: Database) -> None:
        super().__init__(database)
        self._stored: dict[str, set[Audience]] = {}
        """By run, so that only the first call of a tool costs a commit."""

    async def narrow(self, run_id: str, audience: Audience) -> None:
        """Call this before the run reads something that is for `audience`, so that no crash comes between."""
        if audience == EVERYONE or audience in self._stored.get(run_id, ()):
            return
        await self._narrow(run_id, audience)
        self._stored.setdefault(run_id, set()).add(audience)
        if len(self._stored) > MOST_RUNS:
            del self._stored[next(iter(self._stored))]

    async def join(self, run_id: str, branch: str) -> None:
        """Put a run on a branch of its thread. Each can then hold what the other has read."""
        self._stored.pop(run_id, None)
        await self._join(run_id, branch)

    @reads
    def of(self, db: Connection, run_id: str) -> Audience:
        """Of all that the run has read."""
        return _audience_of(db, runs, run_id)

    @transaction
    def _narrow(self, db: Connection, run_id: str, audience: Audience) -> None:
        # Subagents call at the same time.
        row = select(runs.c.thread, runs.c.branch).where(runs.c.id == run_id).with_for_update()
        if run := db.execute(row).first():
            _narrow_row(db, runs, run_id, audience)
            _narrow_row(db, threads, run.branch or run.thread, audience)

    @transaction
    def _join(self, db: Connection, run_id: str, branch: str) -> None:
        db.execute(runs.update().where(runs.c.id == run_id).values(branch=branch))
        _narrow_row(db, runs, run_id, _audience_of(db, threads, branch))
        _narrow_row(db, threads, branch, _audience_of(db, runs, run_id))


def _audience_of(db: Connection, table: Table, id: str) -> Audience:
    return Audience.model_validate(db.scalar(select(table.c.audience).where(table.c.id == id)) or {})


def _narrow_row(db: Connection, table: Table, id: str, audience: Audience) -> None:
    narrowed = _audience_of(db, table, id).narrowed(audience)
    stored = narrowed.model_dump(mode="json", exclude_defaults=True)
    db.execute(table.update().where(table.c.id == id).values(audience=stored))
