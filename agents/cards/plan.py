"""The card of a plan, whose approval lets code run and grants its allowances."""

from functools import partial

from agents.actions.base import RunContext
from agents.cards.kind import Kind
from agents.cards.rows import allowance_row
from agents.model.messages import Message
from agents.types import Decision


class PlanCard(Kind):
    @property
    def title(self) -> str:
        return "Approve this plan?"

    @property
    def prose(self) -> str:
        return "\n".join([self.card.summary, "", *self._steps]).strip()

    @property
    def caption(self) -> str:
        return "It may then make these writes without asking:" if self.rows else "Each write will still ask."

    @property
    def rows(self) -> list[str]:
        return [allowance_row(allowance) for allowance in self.card.allow]

    @property
    def plain(self) -> str:
        return "\n".join([f"Plan: {self.card.summary}", *self._steps, *(f"Allows {r}" for r in self.rows)])

    @property
    def _steps(self) -> list[str]:
        return [f"{number}. {' '.join(step.split())}" for number, step in enumerate(self.card.steps, 1)]

    async def approved(self, context: RunContext, decision: Decision, messages: list[Message]) -> None:
        self.tell(context, messages, "The plan was approved. Carry it out.")
        grant = partial(context.gate.journal.grant, context.request.id, self.card.id, self.card.allow)
        await context.steps.run("grant", None, grant)
        context.state.needs_plan = False
