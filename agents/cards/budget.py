"""The card of a ceiling that was reached. It may also hold approved writes that wait for the money."""

from functools import partial
from typing import ClassVar

from agents import endings
from agents.actions.base import RunContext
from agents.cards.kind import Kind
from agents.cards.rows import count
from agents.cards.sending import carry_on
from agents.endings import Ending
from agents.model.messages import Message
from agents.types import Ceiling, Decision, dollars, now


class BudgetCard(Kind):
    buttons: ClassVar[dict[str, str]] = {"approve": "Add budget", "reject": "Stop"}

    @property
    def ceiling(self) -> Ceiling:
        assert self.card.ceiling
        return self.card.ceiling

    @property
    def title(self) -> str:
        return f"Add {dollars(self.card.amount)} of budget?"

    @property
    def caption(self) -> str:
        writes = len(self.card.writes)
        return f"Already approved, and waiting for budget: {count(writes)}." if writes else ""

    @property
    def deciders(self) -> tuple[list[str], bool]:
        # Once its period is over, a ceiling is no longer in the way.
        is_own = self.ceiling.resets_at is None or self.ceiling.resets_at <= now()
        return [self.card.requester] if is_own else [], True

    def refusal(self, decision: Decision) -> str:
        if decision.action != "approve":
            return super().refusal(decision)
        who = "the person who asked, or an admin," if self.deciders[0] else "an admin"
        return f"Only {who} can raise {endings.describe(self.ceiling)}."

    def verdict(self, decision: Decision, name: str) -> str:
        if decision.action == "approve":
            return f"{name} added {dollars(decision.amount or self.card.amount)}."
        return f"Stopped by {name}." if decision.action == "reject" else super().verdict(decision, name)

    async def approved(
        self, context: RunContext, decision: Decision, messages: list[Message]
    ) -> Ending | None:
        self.tell(context, messages, "Budget was added. Carry on from where you were.")
        amount = decision.amount or self.card.amount
        top_up = partial(context.ledger.top_up, self.card.id, self.ceiling.account, amount)
        await context.steps.run("top up", None, top_up)
        return await carry_on(context, self.card, decision, messages)

    def _is_barred(self, person: str) -> bool:
        return False
