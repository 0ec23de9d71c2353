"""Storing a webhook's deliveries. Those that come together share a commit.

With one each, a storm would fill the database's queue of writers, and hold up the alerts that it is about.
"""

import asyncio
from dataclasses import dataclass

from bot.schedules.events import Arrival, EventStore


@dataclass(eq=False)
class _Pending:
    arrival: Arrival
    is_new: bool | None = None


class Inbox:
    """Of one watch."""

    def __init__(self, events: EventStore, name: str) -> None:
        self._events, self._name = events, name
        self._pending: list[_Pending] = []
        self._writing = asyncio.Lock()

    async def store(self, arrival: Arrival) -> bool:
        """Returns once it is stored. False if it came before."""
        self._pending.append(own := _Pending(arrival))
        try:
            async with self._writing:
                if own.is_new is None:
                    batch = [each for each in self._pending if each.is_new is None]
                    results = await self._events.add(self._name, [each.arrival for each in batch])
                    for each, is_new in zip(batch, results, strict=True):
                        each.is_new = is_new
        finally:
            self._pending.remove(own)
        return bool(own.is_new)
