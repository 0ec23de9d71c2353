"""A card: how a question is shown to the people who may decide it."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import Literal

from pydantic import Field, SerializerFunctionWrapHandler, model_serializer, model_validator

from agents.types.approvals import Approval, Need
from agents.types.base import Json, Micros, Value
from agents.types.decisions import Ceiling, Decision, Write
from agents.types.pauses import Deciders, Question
from agents.types.pauses.writes import writes_without
from agents.types.requests import Allowance


class Card(Value):
    """A question that has been put. Its id is that of the outcome that carries it.

    It is stored, and may be built, with its question's fields beside its own.
    """

    question: Question
    id: str
    run_id: str
    requester: str
    expires_at: datetime
    approvers: list[str] = Field(default_factory=list)
    admins_approve: bool = False
    self_approval: bool = True
    needs: list[Need] = Field(default_factory=list)
    """What the config asks. The three fields above sum these up."""
    members: dict[str, frozenset[str]] = Field(default_factory=dict, exclude=True)
    """Of the user groups among the approvers, as last seen."""
    approvals: list[Approval] = Field(default_factory=list)
    """Those that it has had while it waited for more."""
    decision: Decision | None = None
    copies: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By approver, where they were sent a copy. Only the view reads the places."""

    @model_validator(mode="before")
    @classmethod
    def _from_flat(cls, fields: Json) -> Json:
        if isinstance(fields, dict) and "kind" in fields:
            return fields | {"question": fields}
        return fields

    @model_serializer(mode="wrap")
    def _to_flat(self, dump: SerializerFunctionWrapHandler) -> dict[str, Json]:
        own: dict[str, Json] = dump(self)
        question: dict[str, Json] = own.pop("question", {})
        return question | own

    @property
    def deciders(self) -> Deciders:
        return self._deciders(self.members)

    def _deciders(self, members: Mapping[str, Collection[str]]) -> Deciders:
        configured = Deciders(
            self.requester, self.approvers, self.admins_approve, self.self_approval, self.needs, members
        )
        return self.question.deciders(configured)

    def may_decide(self, person: str, admin: bool, action: str | None = None) -> bool:
        """With no action: whether they may help the run go on, and have not done so yet."""
        if action is None and self.missing and any(each.user == person for each in self.approvals):
            return False
        return self.question.may_decide(self.deciders, person, admin, action or self.question.goes_on_at)

    def refusal(self, decision: Decision) -> str | None:
        """Why a person's decision does not count, or None if it does."""
        deciders = self._deciders({group: [decision.user] for group in decision.groups})
        if self.question.may_decide(deciders, decision.user, decision.admin, decision.action):
            return None
        return self.question.refusal(deciders, decision)

    @property
    def missing(self) -> list[tuple[Need, int]]:
        """Each need that is not met yet, with how many more people must approve."""
        counts = [(need, need.missing(self.approvals, self.requester)) for need in self.deciders.needs]
        return [(need, count) for need, count in counts if count]

    def with_approval(self, decision: Decision) -> "Card":
        """The card after one more approval. It is decided if that was the last one needed.

        What anyone has left out stays out, and a person who clicks again still counts once.
        """
        others = [each for each in self.approvals if each.user != decision.user]
        own = {number for each in self.approvals if each not in others for number in each.leave_out}
        latest = decision.approval.model_copy(update={"leave_out": sorted({*own, *decision.leave_out})})
        card = self.model_copy(update={"approvals": [*others, latest]})
        left_out = sorted({number for each in card.approvals for number in each.leave_out})
        if others and left_out and not self.writes_without(left_out):
            final = decision.model_copy(update={"action": "reject", "leave_out": [], "earlier": others})
        elif not card.missing:
            final = decision.model_copy(update={"leave_out": left_out, "earlier": others})
        else:
            return card
        return card.model_copy(update={"decision": final})

    @property
    def rules(self) -> list[str]:
        """A sentence for each `tools` rule that asks for its approval."""
        return [
            f"The rule {rule} asks for {need.in_words}."
            for need in self.deciders.needs
            for rule in need.rules
        ]

    # A View may read these of any card. Each is empty unless the question has a field of that name.

    @property
    def kind(self) -> str:
        return self.question.kind

    @property
    def summary(self) -> str:
        return self.question.summary

    @property
    def writes(self) -> list[Write]:
        return getattr(self.question, "writes", [])

    @property
    def said(self) -> str:
        return getattr(self.question, "said", "")

    @property
    def printed(self) -> str:
        return getattr(self.question, "printed", "")

    @property
    def grants(self) -> list[str]:
        return getattr(self.question, "grants", [])

    @property
    def via(self) -> Literal["code", "direct"]:
        return getattr(self.question, "via", "code")

    @property
    def steps(self) -> list[str]:
        return getattr(self.question, "steps", [])

    @property
    def allow(self) -> list[Allowance]:
        return getattr(self.question, "allow", [])

    @property
    def ceiling(self) -> Ceiling | None:
        return getattr(self.question, "ceiling", None)

    @property
    def amount(self) -> Micros:
        return getattr(self.question, "amount", 0)

    @property
    def options(self) -> list[str]:
        return getattr(self.question, "options", [])

    @property
    def server(self) -> str:
        return getattr(self.question, "server", "")

    @staticmethod
    def about(writes: list[Write], **fields: Json) -> Question:
        return Question.about(writes, **fields)

    def writes_without(self, numbers: Collection[int]) -> list[Write]:
        """The writes that remain when these go, and with them all that need their results."""
        return writes_without(self.writes, numbers)
