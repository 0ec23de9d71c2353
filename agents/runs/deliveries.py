"""Hands outcomes to their Views. One that a View would not take is kept, and offered again."""

from collections.abc import Mapping
from datetime import datetime, timedelta

import structlog
from sqlalchemy import Connection, select

from agents.cards.store import Cards
from agents.store.database import Queries, readable, reads, transaction
from agents.store.tables import replicas, runs, undelivered
from agents.types import Outcome, Request, Value, View, now

KEPT_FOR = timedelta(days=7)
log = structlog.get_logger()


class Undelivered(Value):
    request: Request
    outcome: Outcome
    process: str
    at: datetime


class Deliveries(Queries):
    """An outcome stays with the process that has its files, for as long as that lives."""

    def __init__(self, cards: Cards, views: Mapping[str, View], process: str) -> None:
        super().__init__(cards.database)
        self._cards, self._views, self._process = cards, views, process

    async def deliver(self, request: Request, outcome: Outcome) -> None:
        if not await self._offer(request, outcome):
            await self.keep(outcome)

    async def retry(self) -> None:
        for kept in await self._waiting():
            outcome = kept.outcome
            if kept.process != self._process and not await self._take_over(kept):
                continue
            if outcome.card:  # It may have expired, or its approvers changed.
                card = await self._cards.get(outcome.card.id)
                outcome = outcome.model_copy(update={"card": None if not card or card.decision else card})
            if await self._offer(kept.request, outcome):
                await self._forget(outcome)
            elif kept.at < now() - KEPT_FOR:
                log.error("gave up delivering an outcome", run_id=outcome.run_id)
                await self._forget(outcome)

    async def _offer(self, request: Request, outcome: Outcome) -> bool:
        try:
            await self._views[request.view].deliver(request, outcome)
        except Exception as error:
            log.warning("an outcome was not delivered, and is kept", run_id=request.id, reason=repr(error))
            return False
        return True

    @transaction
    def keep(self, db: Connection, outcome: Outcome) -> None:
        row = {"id": outcome.id, "run_id": outcome.run_id, "process": self._process, "at": now()}
        added = self.database.insert(undelivered).values(**row, outcome=outcome.model_dump(mode="json"))
        db.execute(added.on_conflict_do_nothing())

    @reads
    def _waiting(self, db: Connection) -> list[Undelivered]:
        others = select(replicas.c.id).where(replicas.c.id != self._process)
        rows = select(undelivered, runs.c.request).join(runs, runs.c.id == undelivered.c.run_id)
        rows = rows.where(runs.c.view.in_(self._views), undelivered.c.process.not_in(others))
        return readable(Undelivered.from_row, db.execute(rows.order_by(undelivered.c.at)))

    @transaction
    def _take_over(self, db: Connection, kept: Undelivered) -> bool:
        same = undelivered.c.id == kept.outcome.id, undelivered.c.process == kept.process
        return db.execute(undelivered.update().where(*same).values(process=self._process)).rowcount == 1

    @transaction
    def _forget(self, db: Connection, outcome: Outcome) -> None:
        db.execute(undelivered.delete().where(undelivered.c.id == outcome.id))
