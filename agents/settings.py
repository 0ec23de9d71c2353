import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, PositiveFloat, PositiveInt

from agents.types import Settings


def _check_id(name: str) -> str:
    if name.startswith(("#", "@")):
        raise ValueError(f"write the id of {name}, which Slack shows in its details or profile")
    if re.search(r"[\s,;]", name):
        raise ValueError("write one id in each item of the list, as in [a, b]")
    return name


Id = Annotated[str, AfterValidator(_check_id)]
"""Of a user, a user group or a channel."""
FollowUpMode = Literal["questions", "requester"]


class ChannelSettings(Settings):
    instructions: str = Field(default="", max_length=2000)
    """What the model is told in this channel, after the workspace's. At most 2,000 characters."""
    follow_ups: FollowUpMode | None = None
    """Replaces `slack.follow_ups` in this channel."""


class Limits(Settings):
    """For one run. Time spent in a queue or waiting for a person does not count."""

    steps: PositiveInt = 30
    """Turns of the model."""
    seconds: PositiveFloat = 1800
    """Checked before each turn."""
    tool_calls: PositiveInt = 5000
    """Subagents' calls included."""
    subagents: PositiveInt = 16
    """Between two pauses of a run."""
    requests_a_minute: PositiveInt = 240
    """From one person, to one replica. `stop` always gets through."""


class CheckSettings(Settings):
    figures: bool = True
    """Whether an answer's figures and links are traced to results. One that is not costs a further turn."""


class ApprovalSettings(Settings):
    expire_hours: float = Field(default=24, gt=0, le=24 * 365)
    """How long a card waits for a decision."""
    self_approval: bool = True
    """Whether people may approve their own requests. If not, and no approver is named, admins do."""
    recheck_seconds: float = Field(default=300, ge=0, le=365 * 24 * 3600)
    """A card that has waited longer is rehearsed again when it is approved, and writes that no longer follow
    from the data are held back."""
    plan_channels: list[Id] = Field(default_factory=list)
    """Ids of the channels where no code runs before a plan is approved."""
