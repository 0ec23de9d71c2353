"""Stored runs as recall reads them, before anyone has asked who may."""

from collections import defaultdict
from collections.abc import Collection

from sqlalchemy import Connection, Text, bindparam, select

from agents.store.database import Queries, readable, reads
from agents.store.tables import cards, corrections, events, runs, stored_card, writes
from agents.trace.corrections import Correction
from agents.trace.transcript import asked_in
from agents.types import Card, Json, Request, Value
from agents.types.audience import Audience

IDS = bindparam("ids", type_=Text, expanding=True)
OPEN_CARDS = select(cards).where(cards.c.run_id.in_(IDS), cards.c.state == "open")
CORRECTIONS = (
    select(corrections)
    .where(corrections.c.id.in_(IDS) | corrections.c.run_id.in_(IDS))
    .order_by(corrections.c.at)
)
WRITTEN_TO = select(writes.c.run_id, writes.c.tool).where(writes.c.run_id.in_(IDS)).distinct()
RUNS = select(runs.c.id, runs.c.request, runs.c.status, runs.c.answer, runs.c.held, runs.c.audience).where(
    runs.c.id.in_(IDS)
)
CELLS = (
    select(events.c.run_id, events.c.data)
    .where(events.c.run_id.in_(IDS), events.c.kind == "cell")
    .order_by(events.c.id)
)
CHECKS = (
    select(events.c.run_id, events.c.data)
    .where(events.c.run_id.in_(IDS), events.c.kind == "check")
    .order_by(events.c.id)
)


class PastRun(Value):
    request: Request
    status: str
    answer: str
    untraced: list[str]
    """The figures and links that were flagged under its answer."""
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
        given = {"ids": list(ids)}
        card_of = {card.run_id: card for card in readable(stored_card, db.execute(OPEN_CARDS, given))}
        said = [Correction.from_row(row) for row in db.execute(CORRECTIONS, given)]
        corrects, marked = {each.id: each for each in said}, {each.run_id: each for each in said}
        flagged = {id: [*check["untraced"], *check["unsupplied"]] for id, check in db.execute(CHECKS, given)}
        written = defaultdict(set)
        for run_id, tool in db.execute(WRITTEN_TO, given):
            written[run_id].add(tool)

        def parse(row: Json) -> PastRun:
            posted = [row.held if row.status == "done" else None, row.answer]
            return PastRun(
                request=row.request,
                status=row.status,
                answer="\n\n".join(filter(None, posted)),
                untraced=flagged.get(row.id, []),
                audience=Audience.model_validate(row.audience).narrowed(Audience(tools=written[row.id])),
                has_writes=bool(written[row.id]),
                card=card_of.get(row.id),
                corrects=corrects.get(row.id),
                marked=marked.get(row.id),
            )

        return {run.id: run for run in readable(parse, db.execute(RUNS, given))}

    @reads
    def working_code(self, db: Connection, ids: Collection[str]) -> dict[str, str]:
        """For each run, the model's own cells that did not fail, in their order."""
        code = defaultdict(list)
        for run_id, cell in db.execute(CELLS, {"ids": list(ids)}):
            if not cell["error"] and cell.get("role", "run") == "run":
                code[run_id].append(cell["code"].strip())
        return {run_id: "\n".join(pieces) for run_id, pieces in code.items()}
