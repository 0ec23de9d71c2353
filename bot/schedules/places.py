from collections.abc import AsyncIterator, Sequence
from datetime import datetime
from typing import Protocol

from agents.types import Caller
from bot.schedules.events import Event
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice, StoredSchedule
from bot.schedules.triggers import Posts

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

    def posts(self, wanted: Posts, channel: str, since: datetime) -> AsyncIterator[Event]:
        """Those that a watch would fire on, the latest first."""

    async def senders(self, written: Sequence[str], channel: str, since: datetime) -> dict[str, str]:
        """The name of each by its id. A name must be that of someone who has posted there `since`."""

    async def pinged(self, written: Sequence[str]) -> dict[str, str]:
        """The name of each member or group by its id."""

    async def timezone(self, user: str) -> str | None: ...

    async def is_admin(self, user: str) -> bool: ...

    async def tell(self, notice: Notice) -> None:
        """Show a notice once, however often this is called. Raises if it should be tried again."""


async def in_channel(store: ScheduleStore, places: Places, channel: str) -> list[StoredSchedule]:
    return [each for each in await store.all() if await places.is_same(each.schedule.channel, channel)]
