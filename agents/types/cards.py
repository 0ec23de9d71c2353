"""What a run asks people to decide, as it is stored. `agents.cards` has each kind's rules."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from agents.types.base import Json, Micros, Value
from agents.types.requests import Allowance

MAX_SAID = 1000


class Write(Value):
    """A call that waits for approval."""

    number: int
    """Unique in its thread: placeholders refer to it."""
    tool: str
    arguments: dict[str, Json]
    summary: str = ""
    """What it will do, in Markdown, when its arguments do not say."""
    teaches: bool = False
    """Whether it changes what the whole workspace knows, which only admins and teachers may approve."""


Scope = Literal[
    "run", "own_daily", "user_daily", "channel_daily", "schedules_daily", "total_daily", "total_monthly"
]


class Ceiling(Value):
    """One budget for one period, as it stands."""

    account: str
    scope: Scope
    limit: Micros
    spent: Micros = 0
    resets_at: datetime | None = None


class Decision(Value):
    action: Literal["approve", "changes", "reject", "answer", "expire", "void"]
    user: str = ""
    admin: bool = False
    note: str = ""
    """What to change, or the answer to a question."""
    leave_out: list[int] = Field(default_factory=list)
    """The numbers of the writes that an approval does not cover."""
    amount: Micros = 0
    """What approving a budget card adds. Default: the card's own `amount`."""


class Question(Value):
    """What a run needs a person to decide."""

    kind: Literal["writes", "plan", "budget", "question", "sign_in"]
    summary: str = ""
    options: list[str] = Field(default_factory=list)
    """The answers that a question offers."""
    said: str = ""
    """The model's words beside the call that staged the writes. Nothing holds it to them."""
    writes: list[Write] = Field(default_factory=list)
    steps: list[str] = Field(default_factory=list)
    allow: list[Allowance] = Field(default_factory=list)
    server: str = ""
    """The one to sign in to."""
    ceiling: Ceiling | None = None
    amount: Micros = 0
    """How much budget to offer to add."""
    approvers: list[str] = Field(default_factory=list)
    admins_approve: bool = False
    self_approval: bool = True
    grants: list[str] | None = None
    """Tools that the writes give leave to call. Their approvers must approve too."""
    via: Literal["code", "direct"] = "code"
    """How the writes were made."""

    def explained(self, said: str) -> "Question":
        """With the model's words, if it has writes that do not explain themselves."""
        said = said.strip()
        shown = said if len(said) <= MAX_SAID else f"{said[:MAX_SAID]}\u2026"
        return self.model_copy(update={"said": shown}) if any(not w.summary for w in self.writes) else self

    @staticmethod
    def about(writes: list[Write], **fields: Json) -> "Question":
        summary = "\n\n".join(write.summary for write in writes if write.summary)
        return Question(kind="writes", summary=summary, writes=writes, **fields)


class Card(Question):
    """A question that has been put. Its id is that of the outcome that carries it."""

    id: str
    run_id: str
    requester: str
    expires_at: datetime
    decision: Decision | None = None
    copies: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By approver, where they were sent a copy. Only the view reads the places."""
