"""The stored cards. One is `open`, then `decided` by a single conditional UPDATE, then `resumed`."""

from collections.abc import Callable, Collection

from sqlalchemy import ColumnElement, Connection, select

from agents.store.database import Database, Queries, readable, reads, transaction
from agents.store.tables import cards, runs, stored_card, threads
from agents.toolbox.approvers import Approvers
from agents.types import Card, Decision, Json, Request, now


class Cards(Queries):
    """A card comes out addressed to those whom the config names today, not to those it was posted for."""

    def __init__(self, database: Database, approvers: Approvers) -> None:
        super().__init__(database)
        self.approvers = approvers
        self.on_wait: Callable[[Card], None] = lambda card: None
        """Hears of each wait that this process begins, so that a short one can end on time."""

    async def post(self, card: Card) -> Card:
        await self._post(card := self.approvers.address(card))
        return card

    @transaction
    def _post(self, db: Connection, card: Card) -> None:
        row = {"id": card.id, "run_id": card.run_id, "expires_at": card.expires_at, "state": "open"}
        added = self.database.insert(cards).values(**row, card=card.model_dump(mode="json"))
        db.execute(added.on_conflict_do_nothing())

    @transaction
    def decide(self, db: Connection, card_id: str, decision: Decision) -> bool:
        """False if it was decided already."""
        still_open = cards.update().where(cards.c.id == card_id, cards.c.state == "open")
        return db.execute(still_open.values(state="decided", decision=decision.model_dump())).rowcount == 1

    @transaction
    def approve(self, db: Connection, card_id: str, decision: Decision) -> Card | None:
        """Add one approval, and decide the card if it needs no more. None if it was decided already."""
        self.database.lock(db, f"card:{card_id}")
        still_open = (cards.c.id == card_id) & (cards.c.state == "open")
        if not (row := db.execute(select(cards).where(still_open)).first()):
            return None
        card = self.approvers.address(stored_card(row)).with_approval(decision)
        values: dict[str, Json] = {"card": row.card | card.model_dump(mode="json", include={"approvals"})}
        if card.decision:
            values |= {"state": "decided", "decision": card.decision.model_dump()}
        return card if db.execute(cards.update().where(still_open).values(values)).rowcount == 1 else None

    @transaction
    def add_copy(self, db: Connection, card_id: str, approver: str, place: dict[str, str]) -> None:
        self.database.lock(db, f"card:{card_id}")
        if card := db.scalar(select(cards.c.card).where(cards.c.id == card_id)):
            copies = card.get("copies", {}) | {approver: place}
            db.execute(cards.update().where(cards.c.id == card_id).values(card=card | {"copies": copies}))

    @transaction
    def mark_resumed(self, db: Connection, card_id: str) -> None:
        db.execute(cards.update().where(cards.c.id == card_id).values(state="resumed"))

    async def get(self, card_id: str) -> Card | None:
        return next((card for card, _ in await self._find(cards.c.id == card_id)), None)

    async def in_thread(self, thread: str, state: str) -> list[Card]:
        return [card for card, _ in await self._find((runs.c.thread == thread) & (cards.c.state == state))]

    async def open_of(self, request: Request) -> list[Card]:
        return [card for card in await self.in_thread(request.thread, "open") if card.run_id == request.id]

    async def open(self) -> list[tuple[Card, Request]]:
        return await self._find(cards.c.state == "open")

    async def overdue(self, views: Collection[str], process: str | None) -> list[Card]:
        which = runs.c.view.in_(views) & (cards.c.state == "open") & (cards.c.expires_at <= now())
        if process is not None:
            which &= runs.c.thread.in_(select(threads.c.id).where(threads.c.process == process))
        return [card for card, _ in await self._find(which)]

    async def to_resume(self, views: Collection[str]) -> list[tuple[Card, Request]]:
        return await self._find(runs.c.view.in_(views) & (cards.c.state == "decided"))

    @reads
    def _find(self, db: Connection, which: ColumnElement[bool]) -> list[tuple[Card, Request]]:
        def parse(row: Json) -> tuple[Card, Request]:
            return self.approvers.address(stored_card(row)), Request.model_validate(row.request)

        rows = select(cards, runs.c.request).join(runs, runs.c.id == cards.c.run_id).where(which)
        return readable(parse, db.execute(rows.order_by(cards.c.expires_at)))
