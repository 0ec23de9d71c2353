"""Stored runs as recall reads them, before anyone has asked who may."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, select

from agents.store.database import Queries, readable, reads
from agents.store.tables import cards, corrections, events, runs, stored_card, writes
from agents.trace.corrections import Correction
from agents.trace.transcript import asked_in
from agents.types import Card, Json, Request, Value
from agents.types.audience import Audience


class PastRun(Value):
    request: Request
    status: str
    answer: str
    audience: Audience
    """Of what it read, and of the tools that it wrote to or meant to."""
    has_writes: bool
    card: Card | None
    """The one at which it waits."""
    corrects: Correction | None
    """What made it answer again."""
    marked: Correction | None
    """The latest Not right on its own answer."""

    @property
    def id(self) -> str:
        return self.request.id

    @property
    def asked(self) -> str:
        return self.corrects.asked if self.corrects else asked_in(self.request)


class Past(Queries):
    @reads
    def runs(self, db: Connection, ids: Collection[str]) -> dict[str, PastRun]:
        """A run's audience is read last. It narrows before the run reads, so it then covers all the rest."""
        waiting = db.execute(select(cards).where(cards.c.run_id.in_(ids), cards.c.state == "open"))
        card_of = {card.run_id: card for card in readable(stored_card, waiting)}
        about = select(corrections).where(corrections.c.id.in_(ids) | corrections.c.run_id.in_(ids))
        said = [Correction.from_row(row) for row in db.execute(about.order_by(corrections.c.at))]
        corrects, marked = {each.id: each for each in said}, {each.run_id: each for each in said}
        written = defaultdict(set)
        for write in db.execute(
            select(writes.c.run_id, writes.c.tool).where(writes.c.run_id.in_(ids)).distinct()
        ):
            written[write.run_id].add(write.tool)

        def parse(row: Json) -> PastRun:
            posted = [row.held if row.status == "done" else None, row.answer]
            return PastRun(
                request=row.request,
                status=row.status,
                answer="\n\n".join(filter(None, posted)),
                audience=Audience.model_validate(row.audience).narrowed(Audience(tools=written[row.id])),
                has_writes=bool(written[row.id]),
                card=card_of.get(row.id),
                corrects=corrects.get(row.id),
                marked=marked.get(row.id),
            )

        c = runs.c
        rows = db.execute(
            select(c.id, c.request, c.status, c.answer, c.held, c.audience).where(c.id.in_(ids))
        )
        return {run.id: run for run in readable(parse, rows)}

    @reads
    def working_code(self, db: Connection, ids: Collection[str]) -> dict[str, str]:
        """For each run, the model's own cells that did not fail, in their order."""
        cells = select(events.c.run_id, events.c.data).where(
            events.c.run_id.in_(ids), events.c.kind == "cell"
        )
        code = defaultdict(list)
        for run_id, cell in db.execute(cells.order_by(events.c.id)):
            if not cell["error"] and cell.get("role", "run") == "run":
                code[run_id].append(cell["code"].strip())
        return {run_id: "\n".join(pieces) for run_id, pieces in code.items()}
