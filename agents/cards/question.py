"""The card of a question, which only the requester answers: by one of its options, or by a reply."""

from typing import ClassVar

from agents import endings
from agents.actions.base import RunContext
from agents.cards.kind import Kind
from agents.endings import Ending
from agents.model.messages import Message
from agents.types import Decision, Request, keep_ends

MAX_NOTE = 500
"""The run reads a reply whole, with its files, as it does any later message."""


class QuestionCard(Kind):
    buttons: ClassVar[dict[str, str]] = {}
    hears_plain_replies = True

    @property
    def title(self) -> str:
        return "A question"

    @property
    def plain(self) -> str:
        options = (f"[{number}] {option}" for number, option in enumerate(self.card.options, 1))
        return "\n".join([self.card.summary, *options])

    @property
    def deciders(self) -> tuple[list[str], bool]:
        return [self.card.requester], False

    def may_decide(self, person: str, admin: bool, action: str = "answer") -> bool:
        return action == "answer" and person == self.card.requester

    def refusal(self, decision: Decision) -> str:
        if decision.user == self.card.requester:
            return "This is a question. Pick an option, or reply to it."
        return "Only the person who asked can answer this."

    def decision_in(self, message: Request) -> Decision:
        return Decision(action="answer", user=message.user, note=keep_ends(message.text, MAX_NOTE))

    def verdict(self, decision: Decision, name: str) -> str:
        if decision.action == "answer":
            return f"{name} answered{': ' + decision.note if decision.note else '.'}"
        return "Expired with no answer." if decision.action == "expire" else super().verdict(decision, name)

    async def resume(self, context: RunContext, messages: list[Message]) -> Ending | None:
        decision = self.card.decision
        assert decision, "only a decided card is resumed"
        if decision.action == "answer":
            context.state.refused = []
            self.tell(context, messages, f"The requester answered your question: {decision.note}")
            return None
        self.tell(context, messages, "Your question was not answered.")
        if decision.action == "expire":
            return endings.stopped("I got no answer in time, and will not guess. Ask again if you need it.")
        return endings.stopped()
