"""Notices are stored first, and tried until Slack takes them."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from agents import endings
from agents.budget.ledger import Ledger
from agents.store.unsent import SENDING_SECONDS, Unsent
from bot.schedules.places import Places
from bot.schedules.store import RETRY_AFTER, ScheduleStore
from bot.schedules.stored import Notice

CEILINGS_EVERY = timedelta(seconds=10)


@dataclass
class Notices:
    store: ScheduleStore
    places: Places
    ledger: Ledger
    clock: Callable[[], datetime]
    _next_try: dict[str, datetime] = field(default_factory=dict, init=False)
    """Not stored, so that a process that starts tries at once."""
    _looked_at: datetime | None = field(default=None, init=False)

    async def due(self) -> list[Unsent[Notice]]:
        moment = self.clock()
        self._next_try = {id: time for id, time in self._next_try.items() if time > moment}
        return [notice for notice in await self.store.notices.due() if notice.id not in self._next_try]

    async def send(self, notice: Unsent[Notice]) -> None:
        self._next_try[notice.id] = self.clock() + RETRY_AFTER
        # Give up before the claim runs out, or another replica would be sending it too.
        async with asyncio.timeout(SENDING_SECONDS * 0.75):
            await self.store.notices.send(notice, self.places.tell)

    async def warn_admins(self) -> bool:
        """Whether there was anything to warn of."""
        if self._looked_at and timedelta() <= self.clock() - self._looked_at < CEILINGS_EVERY:
            return False
        self._looked_at, ceilings = self.clock(), await self.ledger.warnings_for_admins()
        for ceiling in ceilings:
            text = f"{endings.heads_up(ceiling)} `/dayshift spend` shows where it went."
            await self.store.notify(notice := Notice(id=ceiling.account, text=text))
            await self.ledger.mark_warned(ceiling, notice.id)
        return bool(ceilings)
