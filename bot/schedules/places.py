from typing import Protocol

from agents.types import Caller
from bot.schedules.store import Notice

VIEW = "schedule"
"""The name of the view that posts a fire's outcome."""


class Places(Protocol):
    """What schedules need of the chat that they post to. A refusal is a ToolError that names the fix,
    or Unavailable if it may pass."""

    async def destination(self, channel: str, owner: str) -> str:
        """The id of a channel that the bot can post to, and `owner` may use it in, at present."""

    async def reachable(self, caller: Caller, channel: str) -> str:
        """The id of a channel that a schedule made from the caller's conversation may post to."""

    async def is_same(self, written: str, channel: str) -> bool:
        """Whether a schedule's `channel`, an id or a name, is the channel with this id."""

    async def name(self, channel: str) -> str: ...

    async def timezone(self, user: str) -> str | None: ...

    async def is_admin(self, user: str) -> bool: ...

    async def tell(self, notice: Notice) -> None:
        """Show a notice once, however often this is called. Raises if it should be tried again."""
