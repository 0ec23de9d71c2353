"""The pause at a ceiling. It may also hold approved writes that wait for the money."""

from typing import ClassVar, Literal

from agents.types.base import Micros, dollars, now
from agents.types.decisions import Ceiling, Decision
from agents.types.pauses.base import PausedRun
from agents.types.pauses.question import Deciders
from agents.types.pauses.rows import count
from agents.types.pauses.writes import HoldsWrites


class BudgetPause(HoldsWrites):
    kind: Literal["budget"] = "budget"
    ceiling: Ceiling
    amount: Micros = 0
    """How much budget to offer to add."""

    buttons: ClassVar[dict[str, str]] = {"approve": "Add budget", "reject": "Stop"}
    refusal_says_who = True
    button_styles: ClassVar[dict[str, str]] = {"approve": "primary"}

    @property
    def title(self) -> str:
        return f"Add {dollars(self.amount)} of budget?"

    @property
    def caption(self) -> str:
        return f"Already approved, and waiting for budget: {count(len(self.writes))}." if self.writes else ""

    def verdict(self, decision: Decision, name: str) -> str:
        if decision.action == "approve":
            return f"{name} added {dollars(decision.amount or self.amount)}."
        if decision.action == "reject":
            return f"Stopped by {name}."
        return super().verdict(decision, name)

    def deciders(self, configured: Deciders) -> Deciders:
        # Once its period is over, a ceiling is no longer in the way.
        is_own = self.ceiling.resets_at is None or self.ceiling.resets_at <= now()
        approvers = [configured.requester] if is_own else []
        return Deciders(configured.requester, approvers, admins_approve=True)

    def refusal(self, deciders: Deciders, decision: Decision) -> str:
        if decision.action != "approve":
            return super().refusal(deciders, decision)
        who = "the person who asked, or an admin," if deciders.approvers else "an admin"
        return f"Only {who} can raise {self.ceiling.description}."

    async def approved(self, run: PausedRun, decision: Decision) -> None:
        run.tell("Budget was added. Carry on from where you were.")
        await run.add_budget(self.ceiling.account, decision.amount or self.amount)
        await run.recall_writes()
        await run.send_writes()
