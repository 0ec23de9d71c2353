"""The watches' share of the beat: sort new events, give them a tick, show the alerts, and end the mutes."""

import time
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import partial

from agents.durable.periodic import Periodic
from bot.schedules.definitions import Schedule
from bot.schedules.muting import Muting
from bot.schedules.showing import Showing
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import StoredSchedule
from bot.schedules.webhooks import Webhooks

READING_SECONDS = 60
"""How long, after a start, new posts wait for those that came while the bot was down."""


class Watches:
    def __init__(
        self, store: ScheduleStore, webhooks: Webhooks, showing: Showing, clock: Callable[[], datetime]
    ) -> None:
        self._store, self._showing, self._clock = store, showing, clock
        self.webhooks, self.muting = webhooks, Muting(store)
        webhooks.on_event = self.hurry
        self.is_busy = False
        """Whether an event or an alert still waited at the last move."""
        self.on_news: Callable[[], None] = lambda: None
        self._behind: set[str] = set()
        """The watches on posts that have not read their channel since this process started."""
        self._patience_ends = 0.0

    async def start(self, schedules: Sequence[StoredSchedule]) -> None:
        self._behind = {
            each.schedule.name
            for each in schedules
            if each.schedule.posts and each.schedule.enabled and each.cursor
        }
        self._patience_ends = time.monotonic() + READING_SECONDS
        if self._store.database.is_sqlite:
            await self._store.alerts.release_all()

    def hurry(self) -> None:
        self.is_busy = True
        self.on_news()

    def caught_up(self, name: str) -> None:
        self._behind.discard(name)
        self.hurry()

    async def tidy(self, schedules: Sequence[StoredSchedule]) -> bool:
        """Whether a mute has ended."""
        await self.webhooks.save_refusals()
        over = [(each, mute) for each in schedules for mute in each.mutes if mute.until <= self._clock()]
        for stored, mute in over:
            await self.muting.end(stored.schedule, [mute])
        return bool(over)

    async def move(self, watches: Sequence[Schedule], jobs: Periodic) -> None:
        self.is_busy = False
        if not watches:
            return
        new = await self._store.events.counts("new")
        pending = new | await self._store.events.counts("waiting")
        for watch in watches:
            if watch.name in pending and not self._is_behind(watch.name):
                jobs.start(f"the events of {watch.name}", partial(self._take_in, watch, watch.name in new))
        unshown = await self._store.alerts.unshown()
        for watch in watches:
            needs = unshown.get(watch.name, set())
            if "post" in needs:
                jobs.start(f"posting the alerts of {watch.name}", partial(self._post_new, watch))
            if needs - {"post"}:
                jobs.start(f"changing the alerts of {watch.name}", partial(self._showing.show_changes, watch))
        if any(watch.name in pending or watch.name in unshown for watch in watches):
            self.is_busy = True

    def _is_behind(self, name: str) -> bool:
        return name in self._behind and time.monotonic() < self._patience_ends

    async def _take_in(self, watch: Schedule, has_new: bool) -> None:
        """All are sorted before any fires, since a later one may resolve it."""
        while has_new and await self._store.alerts.sort_new(watch):
            pass
        if await self._store.gather(watch, self._clock()) or has_new:
            self.hurry()

    async def _post_new(self, watch: Schedule) -> None:
        """An alert's fire waits for its message."""
        await self._showing.post_new(watch)
        if await self._store.gather(watch, self._clock()):
            self.hurry()
