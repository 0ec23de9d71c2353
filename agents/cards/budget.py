"""The card of a ceiling that was reached. It may also hold approved writes that wait for the money."""

from functools import partial
from typing import ClassVar

from agents import endings, prompts
from agents.actions.base import RunContext
from agents.cards.kind import Kind
from agents.cards.rows import count
from agents.cards.sending import send
from agents.endings import Ending
from agents.model.messages import Message, user
from agents.toolbox.journal import Journaled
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
        if sent := await context.steps.run("recall", list[Journaled], partial(recall, context)):
            messages.append(user(prompts.render("writes", writes=sent[-100:])))
        return await send(context, self.card, decision, messages) if self.card.writes else None

    def _is_barred(self, person: str) -> bool:
        return False


async def recall(context: RunContext) -> list[Journaled]:
    """The run's writes so far: the card may have cut a cell short after it had made some."""
    journal, run_id = context.gate.journal, context.request.id
    sent = await journal.attempted_by(run_id)
    if context.state.scripted:  # A script starts again from the top, so its writes now need a card.
        await journal.revoke(run_id, {write.tool for write in sent})
    return sent
