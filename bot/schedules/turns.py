"""Whether a watch's next fire may begin. While it may not, its events gather."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.types import Json
from bot.schedules import pace, watch_fates
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import StoredSchedule, Tick

SHOW_AFTER = timedelta(seconds=10)
"""How long a webhook's event may wait unseen for its script."""


@dataclass(frozen=True)
class Turns:
    store: ScheduleStore

    async def take(
        self, stored: StoredSchedule, tick: Tick, fired: Sequence[Tick], moment: datetime
    ) -> dict[str, Json] | None:
        """What its turn changes in the watch's state, or None if it has to wait."""
        name, first = tick.schedule, await self.store.events.next_waiting(tick.schedule)
        not_before = None if tick.is_by_hand or first is None else pace.not_before(stored.state, first)
        if (not_before and moment < not_before) or await self.is_working(fired):
            if first and stored.schedule.is_webhook and moment - first.time > SHOW_AFTER:
                await self.store.alerts.show_waiting(name, "")
            return None
        if await self._must_keep_order(fired):
            await self.store.alerts.show_waiting(name, watch_fates.BEHIND_A_RETRY)
            return None
        return {"fired_at": moment, "streak": pace.streak(stored.state, first) if first else 0}

    async def is_working(self, fired: Sequence[Tick]) -> bool:
        """Whether any of them has yet to end, to pause, or to be left for another try."""
        statuses, paused = await self.store.run_statuses(fired), await self.store.have_paused(fired)
        return any(tick.id not in paused if tick.id in statuses else not tick.reason for tick in fired)

    async def _must_keep_order(self, fired: Sequence[Tick]) -> bool:
        """An event with no key may be undone by a later one, so that waits while it is tried again."""
        if not (retried := [tick for tick in fired if tick.reason]):
            return False
        statuses = await self.store.run_statuses(retried)
        return await self.store.events.any_without_key(
            [tick.id for tick in retried if tick.id not in statuses]
        )
