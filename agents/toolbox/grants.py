"""Whether a write may leave with no card of its own, and who approved one that had a card."""

from sqlalchemy import Connection, func, select

from agents.store.database import Queries, readable, reads
from agents.store.tables import cards, grants, stored_card
from agents.toolbox.approvers import Approvers
from agents.toolbox.journal import Journal
from agents.trace.audit import GRANTED
from agents.trace.events import Trace
from agents.types import Allowance, Caller, Card, Json, Write
from agents.types.approvals import Approval

BY_RULE = {"<allowed by a rule>": True}
"""The arguments of an allowance that stands for a rule's leave in one run. So whatever limits or withdraws
the run's allowances for a tool, such as an unknown outcome, does the same to that leave."""
UNLIMITED = 10**9


class Grants(Queries):
    def __init__(self, journal: Journal, approvers: Approvers, trace: Trace) -> None:
        super().__init__(journal.database)
        self._journal, self._approvers, self._trace = journal, approvers, trace

    async def use(self, caller: Caller, write: Write, *, may_use_rule: bool = True) -> bool:
        """Take the leave that a rule or an allowance gives this write, if one does."""
        rows = await self._rows(caller.run_id, write.tool)
        ruling = self._approvers.ruling(write)
        if may_use_rule and ruling.is_allowed and await self._use_rules_leave(caller, write, rows):
            await self._record(caller, write, grant="rule", rule=ruling.terms[0].rule)
            return True
        covering = [r for r in rows if r.remaining > 0 and r.arguments.items() <= write.arguments.items()]
        if not covering:
            return False
        plans = {
            card.id: card for card in await self._approved(caller.run_id, [_source(r) for r in covering])
        }
        # The journal chooses among them, so each must be enough.
        if not all(self._is_enough(row, plans.get(_source(row)), write, caller) for row in covering):
            return False
        if not await self._journal.use_allowance(caller.run_id, write):
            return False
        if write.before:
            await self._record(caller, write)
        return True

    async def approvals(self, run_id: str) -> dict[int, list[Approval]]:
        """By the number of each write, those of the last card that approved it."""
        found: dict[int, list[Approval]] = {}
        for card in await self._approved(run_id):
            if card.question.approves_writes and card.decision:
                kept = card.writes_without(card.decision.leave_out)
                found |= dict.fromkeys((write.number for write in kept), card.decision.approvals)
        return found

    def _is_enough(self, row: Json, plan: Card | None, write: Write, caller: Caller) -> bool:
        if row.arguments == BY_RULE:
            return False
        if plan and plan.decision:
            return self._approvers.is_met(write, plan.decision.approvals, caller.user)
        return self._approvers.suits_standing_grant(write)

    async def _use_rules_leave(self, caller: Caller, write: Write, rows: list[Json]) -> bool:
        source = f"{caller.run_id}/rule/{write.tool}"
        remaining = next((row.remaining for row in rows if _source(row) == source), None)
        if remaining == 0:
            return False
        if remaining is None:
            leave = Allowance(tool=write.tool, count=UNLIMITED, arguments=BY_RULE)
            await self._journal.grant(caller.run_id, source, [leave])
        return await self._journal.use_allowance(
            caller.run_id, write.model_copy(update={"arguments": BY_RULE})
        )

    async def _record(self, caller: Caller, write: Write, **leave: Json) -> None:
        """For the audit, what a card would have held. It is saved before the write leaves."""
        self._trace.add_quietly(caller.run_id, GRANTED, number=write.number, before=write.before, **leave)
        await self._trace.flush()

    @reads
    def _rows(self, db: Connection, run_id: str, tool: str) -> list[Json]:
        return list(db.execute(select(grants).where(grants.c.run_id == run_id, grants.c.tool == tool)))

    @reads
    def _approved(self, db: Connection, run_id: str, ids: list[str] | None = None) -> list[Card]:
        """Oldest first: a run's cards are numbered in their ids."""
        rows = select(cards).where(cards.c.run_id == run_id).order_by(func.length(cards.c.id), cards.c.id)
        found = readable(stored_card, db.execute(rows if ids is None else rows.where(cards.c.id.in_(ids))))
        return [card for card in found if card.decision and card.decision.action == "approve"]


def _source(row: Json) -> str:
    """What gave an allowance: a plan's card, or else the request."""
    return str(row.id).rpartition("#")[0]
