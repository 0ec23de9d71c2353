"""What people decide about, and what they decide."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from agents.types.approvals import Approval
from agents.types.base import Json, Micros, Value, dollars
from agents.types.placeholders import mentioned


class Write(Value):
    """A call that waits for approval."""

    number: int
    """Unique in its thread: placeholders refer to it."""
    tool: str
    arguments: dict[str, Json]
    summary: str = ""
    """What it will do, in Markdown, when its arguments do not say."""
    shown: dict[str, Json] = Field(default_factory=dict)
    """What people read in place of its arguments, when those only name something stored."""
    label: str = ""
    """Plain words beside its tool's name, such as the method and the path of a request."""
    teaches: bool = False
    """Whether it changes what the whole workspace knows, which only admins and teachers may approve."""
    opens_made_up_url: bool = False
    """Whether it is a read that asks only because of a web address that nobody supplied."""
    replaced: dict[str, Json] = Field(default_factory=dict)
    """Arguments that code gave and its toolset put others in place of. The rules still see them."""
    names: dict[str, dict[str, str]] = Field(default_factory=dict)
    """By argument, what the run's reads called each id in it."""
    before: dict[str, Json] = Field(default_factory=dict)
    """The values that it changes, as the run read them, in the shape of its arguments."""
    is_held_back: bool = False
    """Whether a recheck found that it no longer follows from the data. It then needs a new approval."""
    since: str = ""
    """What that recheck found to have changed."""

    @property
    def needs(self) -> set[int]:
        """The numbers of the writes whose results its arguments wait for."""
        return mentioned(self.arguments)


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

    @property
    def description(self) -> str:
        name = {
            "run": "this run's budget",
            "own_daily": "this schedule's daily budget",
            "user_daily": "the requester's daily budget",
            "channel_daily": "this channel's daily budget",
            "schedules_daily": "the schedules' daily budget",
            "total_daily": "the workspace's daily budget",
            "total_monthly": "the workspace's monthly budget",
        }[self.scope]
        return f"{name} of {dollars(self.limit)}"


class Decision(Value):
    """What resolved a pause. One that a time or an event made has no `user`."""

    action: Literal["approve", "changes", "reject", "answer", "expire", "void"]
    user: str = ""
    admin: bool = False
    note: str = ""
    """What to change, the answer to a question, or why the card is void."""
    leave_out: list[int] = Field(default_factory=list)
    """The numbers of the writes that an approval does not cover."""
    amount: Micros = 0
    """What approving a budget card adds. Default: the card's own `amount`."""
    groups: list[str] = Field(default_factory=list)
    """The user groups that `user` is in at this moment."""
    earlier: list[Approval] = Field(default_factory=list)
    """Filled in by the host: the approvals that the card already had."""

    @property
    def approval(self) -> Approval:
        return Approval(user=self.user, admin=self.admin, groups=self.groups, leave_out=self.leave_out)

    @property
    def approvals(self) -> list[Approval]:
        """Of everyone who approved, in order."""
        return [*self.earlier, self.approval] if self.action == "approve" else self.earlier
