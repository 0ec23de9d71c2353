"""Every write, with who asked for it and who let it through.

It is read from the journal, the cards and the trace, so it cannot disagree with them.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from fnmatch import fnmatchcase
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field
from sqlalchemy import ColumnElement, Connection, func, select, tuple_

from agents.secrets import redact
from agents.store.database import Queries, readable, reads
from agents.store.tables import cards, events, runs, stored_card, writes
from agents.types import Allowance, Card, Json, Value
from agents.types.audience import EVERYONE, Audience

MAX_WRITES = 10_000
BATCH = 500
NEWEST_FIRST = (writes.c.at.desc(), writes.c.thread, writes.c.number.desc())
GRANTED = "granted"
"""The kind of event that holds, for a write that had no card, the rule that allowed it and its old values."""

Outcome = Literal[
    "sent", "failed", "unknown", "waiting", "rejected", "left out", "changes requested", "expired", "not sent"
]
ATTEMPTED: dict[str, Outcome] = {"sent": "sent", "failed": "failed", "sending": "unknown"}
DECIDED: dict[str, Outcome] = {"reject": "rejected", "changes": "changes requested", "expire": "expired"}


class AuditedWrite(Value):
    time: datetime
    """When it was sent, or else when it was staged."""
    tool: str
    arguments: dict[str, Json] | None
    """None where they are withheld from the reader."""
    before: dict[str, Json] | None = None
    """The values that it changes, where its run had read them."""
    requester: str
    schedule: str | None
    approver: str | None = None
    """Who completed the approval of its card, or of the plan that allowed it."""
    approvers: list[str] = Field(default_factory=list)
    """Everyone who approved, even if that was not enough."""
    grant: Literal["card", "plan", "schedule", "request", "rule"] | None = None
    rule: str | None = None
    """The rule that allowed it, if one did."""
    declined_by: str | None = None
    outcome: Outcome
    error: str | None
    result: Json = Field(default=None, exclude=True)
    channel: str
    run_id: str
    audience: Audience = Field(default=EVERYONE, exclude=True)
    """Of its arguments and error, which can hold whatever its run had read."""

    @property
    def people(self) -> set[str]:
        return {id for id in (self.requester, *self.approvers, self.declined_by) if id}


@dataclass(frozen=True)
class Filter:
    """Raises ValueError, with the fix."""

    person: str | None = None
    """The id of whoever asked or decided."""
    tool: str | None = None
    """A tool, a server or a glob."""
    since: date | None = None
    until: date | None = None
    """The last day that is included."""

    def __post_init__(self) -> None:
        if any(day and not 1970 <= day.year < 9999 for day in (self.since, self.until)):
            raise ValueError("Write a date from 1970 on, such as 2026-03-01.")
        if self.since and self.until and self.since > self.until:
            raise ValueError(f"The first day, {self.since}, is after the last, {self.until}. Swap them.")

    def has_tool(self, name: str) -> bool:
        glob = (self.tool or "*").lower()
        return fnmatchcase(name.lower(), glob) or fnmatchcase(name.lower(), f"{glob}.*")

    def has_person(self, write: AuditedWrite) -> bool:
        return self.person is None or self.person in write.people


class Audit(Queries):
    @reads
    def find(
        self,
        db: Connection,
        wanted: Filter,
        zone: ZoneInfo,
        limit: int = MAX_WRITES,
        among: Sequence[ColumnElement[bool]] = (),
        is_shown: Callable[[AuditedWrite], bool] = lambda write: True,
    ) -> tuple[list[AuditedWrite], bool]:
        """The newest writes, newest first, and whether older ones were left out."""
        which = list(among)
        if wanted.tool:
            used = db.scalars(select(writes.c.tool).distinct())
            which.append(writes.c.tool.in_([*filter(wanted.has_tool, used)]))
        if wanted.since:
            which.append(writes.c.at >= datetime.combine(wanted.since, time(), zone))
        if wanted.until:
            which.append(writes.c.at < datetime.combine(wanted.until + timedelta(days=1), time(), zone))
        # Streamed, so that a page reads only its own end of the index.
        keys = select(writes.c.thread, writes.c.number).where(*which).order_by(*NEWEST_FIRST)
        with db.execute(keys.execution_options(yield_per=min(limit + 1, BATCH))) as newest:
            shown = filter(is_shown, _writes(db, newest.partitions(), zone))
            found = [*itertools.islice(filter(wanted.has_person, shown), limit + 1)]
        return found[:limit], len(found) > limit

    @reads
    def names(self, db: Connection) -> dict[str, str]:
        """By id, what each person was called when they last asked for something."""
        return {
            run.user: run.request["user_name"]
            for run in sorted(_latest_runs(db), key=lambda run: run.created_at)
            if run.request.get("user_name") and not run.request.get("schedule")
        }


def _latest_runs(db: Connection) -> Iterator[Json]:
    """Each person's last in each view. It steps through the index, where GROUP BY would read all of it."""
    order = (runs.c.user, runs.c.view, runs.c.created_at)
    last = select(*order, runs.c.request).order_by(*(column.desc() for column in order)).limit(1)
    run = db.execute(last).first()
    while run:
        yield run
        in_another_view = db.execute(last.where(runs.c.user == run.user, runs.c.view < run.view)).first()
        run = in_another_view or db.execute(last.where(runs.c.user < run.user)).first()


def _writes(db: Connection, batches: Iterable[Sequence[Json]], zone: ZoneInfo) -> Iterator[AuditedWrite]:
    """The join leaves out the empty rows that retention keeps of a pruned run."""
    joined = select(writes, runs.c.request, runs.c.audience).join(runs, runs.c.id == writes.c.run_id)
    for batch in batches:
        in_batch = tuple_(writes.c.thread, writes.c.number).in_([tuple(key) for key in batch])
        # SQLite uses no index for a list of pairs.
        in_threads = writes.c.thread.in_({key.thread for key in batch})
        rows = db.execute(joined.where(in_batch, in_threads).order_by(*NEWEST_FIRST)).all()
        run_ids = {row.run_id for row in rows}
        (shown_on, plans), granted = _cards(db, run_ids), _granted(db, run_ids)
        for row in rows:
            arguments = row.arguments
            if card := shown_on.get((row.run_id, row.number)):
                on_card = next(write for write in card.writes if write.number == row.number)
                arguments = on_card.shown or arguments
                before, leave = on_card.before, _by_card(row, card)
            else:
                event = granted.get((row.run_id, row.number), {})
                before, leave = event.get("before"), _without_card(row, plans[row.run_id], event)
            if row.state in ATTEMPTED:
                leave["outcome"] = ATTEMPTED[row.state]
            yield AuditedWrite(
                time=row.at.astimezone(zone),
                tool=row.tool,
                arguments=redact(arguments),
                before=redact(before) or None,
                requester=row.request["user"],
                schedule=row.request.get("schedule"),
                error=redact(str(row.result)) if row.state == "failed" else None,
                result=row.result if row.state == "sent" else None,
                channel=row.request["channel"],
                run_id=row.run_id,
                audience=Audience.model_validate(row.audience).narrowed(
                    Audience(tools=frozenset([row.tool]))
                ),
                **leave,
            )


def _cards(db: Connection, ids: set[str]) -> tuple[dict[tuple[str, int], Card], dict[str, list[Card]]]:
    """The last card that each write was on, and each run's approved plans."""
    # A run's cards are numbered in their ids.
    order = (func.length(cards.c.id), cards.c.id)
    rows = db.execute(select(cards).where(cards.c.run_id.in_(ids)).order_by(*order))
    shown_on: dict[tuple[str, int], Card] = {}
    plans = defaultdict(list)
    for card in readable(stored_card, rows):
        if card.question.approves_writes:
            shown_on |= {(card.run_id, write.number): card for write in card.writes}
        elif card.allow and card.decision and card.decision.action == "approve":
            plans[card.run_id].append(card)
    return shown_on, plans


def _granted(db: Connection, ids: set[str]) -> dict[tuple[str, int], Json]:
    rows = db.execute(select(events).where(events.c.run_id.in_(ids), events.c.kind == GRANTED))
    return {(row.run_id, row.data["number"]): row.data for row in rows}


def _by_card(row: Json, card: Card) -> dict[str, Json]:
    decision = card.decision
    approvals = decision.approvals if decision and decision.action == "approve" else card.approvals
    # The card has each person's own leave-outs, and the decision has everyone's.
    leaving = [each.user for each in card.approvals or approvals if _leaves_out(card, each.leave_out, row)]
    approvers = [each.user for each in approvals if each.user not in leaving]
    if decision is None:
        return {"outcome": "waiting", "approvers": approvers}
    if decision.action != "approve":
        outcome = DECIDED.get(decision.action, "not sent")
        return {"outcome": outcome, "declined_by": decision.user or None, "approvers": approvers}
    if leaving:
        return {"outcome": "left out", "declined_by": leaving[0], "approvers": approvers}
    return {"outcome": "not sent", "approver": decision.user, "approvers": approvers, "grant": "card"}


def _leaves_out(card: Card, numbers: list[int], row: Json) -> bool:
    return bool(numbers) and all(write.number != row.number for write in card.writes_without(numbers))


def _without_card(row: Json, plans: list[Card], granted: dict[str, Json]) -> dict[str, Json]:
    """One that stayed staged was made in a rehearsal, or by a cell that then failed."""
    if row.state == "staged":
        return {"outcome": "not sent"}
    if granted.get("grant") == "rule":
        return {"grant": "rule", "rule": granted["rule"]}
    for plan in reversed(plans):
        if plan.decision and any(_covers(allowance, row) for allowance in plan.allow):
            approvers = [each.user for each in plan.decision.approvals]
            return {"approver": plan.decision.user, "approvers": approvers, "grant": "plan"}
    return {"grant": "schedule" if row.request.get("schedule") else "request"}


def _covers(allowance: Allowance, row: Json) -> bool:
    return bool(allowance.tool == row.tool and allowance.arguments.items() <= row.arguments.items())
