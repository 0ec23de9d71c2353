"""Hands outcomes to their Views. One that a View would not take is kept, and offered again."""

from collections.abc import Mapping
from datetime import timedelta

import structlog
from sqlalchemy import Connection, select

from agents.cards.store import Cards
from agents.runs.records import Records
from agents.store.database import Queries, transaction
from agents.store.tables import runs, undelivered
from agents.store.unsent import UnsentPosts
from agents.types import Outcome, Request, View, WaitPause, now

KEPT_FOR = timedelta(days=7)
NOT_DELIVERED = "an outcome was not delivered, and is kept"
log = structlog.get_logger()


class Deliveries(Queries):
    """An outcome stays with the process that has its files, for as long as that lives."""

    def __init__(self, cards: Cards, views: Mapping[str, View], process: str) -> None:
        super().__init__(cards.database)
        self._cards, self._views = cards, views
        self._kept = UnsentPosts(cards.database, "outcome", Outcome, process)

    async def deliver(self, request: Request, outcome: Outcome) -> None:
        try:
            await self._views[request.view].deliver(request, outcome)
        except Exception as error:
            log.warning(NOT_DELIVERED, run_id=request.id, reason=repr(error))
            await self.keep(outcome)

    @transaction
    def keep(self, db: Connection, outcome: Outcome) -> None:
        self._kept.add_in(db, outcome.id, outcome, outcome.run_id)

    async def retry(self) -> None:
        has_view = select(runs.c.id).where(runs.c.id == undelivered.c.run_id, runs.c.view.in_(self._views))
        for kept in await self._kept.due(has_view.exists()):
            try:
                await self._kept.send(kept, self._offer_again)
            except Exception as error:
                log.warning(NOT_DELIVERED, run_id=kept.post.run_id, reason=repr(error))
                if kept.at < now() - KEPT_FOR:
                    log.error("gave up delivering an outcome", run_id=kept.post.run_id)
                    await self._kept.forget(kept.id)

    async def _offer_again(self, outcome: Outcome) -> None:
        request = await Records(self.database).request(outcome.run_id)
        if outcome.card and isinstance(wait := outcome.card.question, WaitPause):
            # Each look since has made a new card, of which no View was told.
            same = [card for card in await self._cards.open_of(request) if wait.continues(card.question)]
            outcome = outcome.model_copy(update={"card": same[0] if same else None})
        elif outcome.card:  # It may have expired, or its approvers changed.
            card = await self._cards.get(outcome.card.id)
            is_open = card is not None and card.decision is None
            outcome = outcome.model_copy(update={"card": card if is_open else None})
        await self._views[request.view].deliver(request, outcome)
