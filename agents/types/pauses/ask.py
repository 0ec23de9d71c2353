"""The pause at the model's question, which only the requester answers: by an option, or by a reply."""

from typing import ClassVar, Literal

from pydantic import Field

from agents.types.base import keep_ends
from agents.types.decisions import Decision
from agents.types.pauses.base import PausedRun
from agents.types.pauses.question import Deciders, Question
from agents.types.requests import Request

MAX_NOTE = 500
"""The run reads a reply whole, with its files, as it does any later message."""


class AskPause(Question):
    kind: Literal["question"] = "question"
    options: list[str] = Field(default_factory=list)
    """The answers that it offers."""

    buttons: ClassVar[dict[str, str]] = {}
    refusal_says_who = True
    goes_on_at = "answer"
    hears_plain_replies = True

    @property
    def title(self) -> str:
        return "A question"

    @property
    def plain(self) -> str:
        options = (f"[{number}] {option}" for number, option in enumerate(self.options, 1))
        return "\n".join([self.summary, *options])

    def verdict(self, decision: Decision, name: str) -> str:
        if decision.action == "answer":
            return f"{name} answered{': ' + decision.note if decision.note else '.'}"
        if decision.action == "expire":
            return "Expired with no answer."
        return super().verdict(decision, name)

    def deciders(self, configured: Deciders) -> Deciders:
        return Deciders(configured.requester, [configured.requester], admins_approve=False)

    def may_decide(self, deciders: Deciders, person: str, admin: bool, action: str) -> bool:
        return action == "answer" and person == deciders.requester

    def refusal(self, deciders: Deciders, decision: Decision) -> str:
        if decision.user == deciders.requester:
            return "This is a question. Pick an option, or reply to it."
        return "Only the person who asked can answer this."

    def decision_in(self, message: Request) -> Decision:
        return Decision(action="answer", user=message.user, note=keep_ends(message.text, MAX_NOTE))

    async def resume(self, run: PausedRun, decision: Decision) -> None:
        if decision.action == "answer":
            run.forget_refusals()
            run.tell(f"The requester answered your question: {decision.note}")
            return
        run.tell("Your question was not answered.")
        if decision.action == "expire":
            run.stop("I got no answer in time, and will not guess. Ask again if you need it.")
        else:
            run.stop()
