"""What recall asks of the place where people talk."""

from collections.abc import Collection, Sequence

from agents.types import Request, Value
from agents.types.audience import Audience


class Conversation(Value):
    name: str
    audience: Audience


class Whereabouts(Value):
    """Links to a run's own message, and to its thread."""

    url: str | None = None
    thread: str | None = None


class Linked(Value):
    """The runs behind a link to a message."""

    own: str | None = None
    """The run that the message asked for or came from."""
    in_thread: Sequence[str] = ()


class Conversations:
    """With no Slack, nothing says who can see another conversation, so a run recalls only its own."""

    async def listed(self) -> dict[str, Conversation]:
        """By id, as they are now. Raises Unavailable."""
        return {}

    async def names(self, users: Collection[str]) -> dict[str, str]:
        return {}

    async def whereabouts(self, requests: Sequence[Request]) -> dict[str, Whereabouts]:
        """By the run's id."""
        return {}

    async def behind(self, link: str, channels: Collection[str]) -> Linked | None:
        """None if it is no link to a message. One to a conversation outside `channels` is not followed."""
        return None

    async def last_fires(self, request: Request, alerts: Sequence[str]) -> list[str]:
        """The runs for the last time that the alert of the request's thread fired. See `Context.alerts`."""
        return []
