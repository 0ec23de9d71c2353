"""The beat: read the file, turn passed times into ticks, move each tick along, and send the notices.

All that it knows is stored, and each move is a conditional UPDATE, so any number of replicas may beat.
"""

import asyncio
import hashlib
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import takewhile
from pathlib import Path

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from agents.runs.desk import Runs
from agents.types import SetupError
from bot.schedules import definitions
from bot.schedules.definitions import Schedule
from bot.schedules.fires import Fires
from bot.schedules.places import Places
from bot.schedules.store import SENDING_SECONDS, Notice, ScheduleStore, StoredSchedule, Tick

BEAT_SECONDS = 2
ON_TIME = timedelta(minutes=1)
MAX_RECORDED = 100
log = structlog.get_logger()


class Scheduler:
    def __init__(
        self,
        store: ScheduleStore,
        runs: Runs,
        places: Places,
        file: Path,
        timezone: str,
        clock: Callable[[], datetime],
    ) -> None:
        self.store = store
        self.places = places
        self.clock = clock
        self._fires = Fires(store, runs, places, clock)
        self._file, self._timezone = file, timezone
        self._read: list[Schedule] | None = None
        self._synced: list[Schedule] | None = None
        self._problem = ""
        self._beating = asyncio.Lock()
        self._errands: dict[str, asyncio.Task[None]] = {}

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises SetupError if the file is bad and there are no good schedules from it to fall back on."""
        await self._read_file()
        if self._problem and not any(kept.schedule.in_file for kept in await self.store.all()):
            raise SetupError(self._problem)

        async def ring() -> None:
            self._errand("the beat", self.beat)

        timer = AsyncIOScheduler(timezone=UTC)
        timer.add_job(ring, "cron", second=f"*/{BEAT_SECONDS}", misfire_grace_time=None, coalesce=True)
        timer.start()
        try:
            yield
        finally:
            timer.shutdown(wait=False)
            await asyncio.sleep(0)  # The timer stops on the loop's next turn.
            while errands := list(self._errands.values()):
                for errand in errands:
                    errand.cancel()
                await asyncio.wait(errands)

    async def beat(self) -> None:
        """Whatever may wait for Slack or a server is an errand, so that it holds up nothing else."""
        async with self._beating:
            await self._read_file()
            for kept in await self.store.all():
                await self._advance(kept)
            for name in {tick.schedule for tick in await self.store.open_ticks()}:
                self._errand(f"the schedule {name}", partial(self._fires.move_along, name))
            for notice in await self.store.claim_notices():
                self._errand(f"the notice {notice.id}", partial(self._tell, notice))

    def _errand(self, name: str, work: Callable[[], Awaitable[None]]) -> None:
        """Start `work`, unless it is still under way from an earlier beat."""

        async def attempt() -> None:
            try:
                await work()
            except Exception:  # Slack or the database may be away; a later beat tries again.
                log.exception("the scheduler could not finish with something", what=name)

        if name not in self._errands:
            self._errands[name] = asyncio.create_task(attempt())
            self._errands[name].add_done_callback(lambda _: self._errands.pop(name))

    async def _tell(self, notice: Notice) -> None:
        # Give up before the claim runs out, or another replica would be sending it too.
        async with asyncio.timeout(SENDING_SECONDS * 0.75):
            await self.places.tell(notice)
        await self.store.mark_sent(notice)

    async def _read_file(self) -> None:
        try:
            earlier, self._read = (
                self._read,
                await asyncio.to_thread(definitions.read, self._file, self._timezone),
            )
            # A file is empty or gone for a moment while it is saved, and its schedules have state to lose.
            if self._read != self._synced and (self._read or not earlier):
                await self.store.sync(self._read)
                self._synced = self._read
                for warning in filter(None, (schedule.warning for schedule in self._read)):
                    log.warning(warning)
            self._problem = ""
        except SetupError as error:
            if str(error) != self._problem:
                self._problem = str(error)
                log.error("the schedules file has a mistake", problem=self._problem)
                id = hashlib.sha256(f"{self.clock():%F}{error}".encode()).hexdigest()[:16]
                text = f"I kept the last good schedules, because the file has a mistake:\n```\n{error}\n```"
                await self.store.notify(Notice(id=id, text=text))

    async def _advance(self, kept: StoredSchedule) -> None:
        schedule, moment = kept.schedule, self.clock()
        if kept.cursor is None:
            return await self.store.advance(kept, moment, [], None)
        passed = deque(takewhile(lambda due: due <= moment, schedule.times_after(kept.cursor)), MAX_RECORDED)
        if not passed:
            return None
        if not kept.is_active:
            return await self.store.advance(kept, moment, [], None)
        is_fresh = moment - passed[-1] < max(schedule.catch_up, ON_TIME)
        ticks = [Tick.at(schedule, passed.pop())] if is_fresh else []
        missed = {"status": "skipped", "reason": "Dayshift was not running"}
        ticks += [Tick.at(schedule, due).model_copy(update=missed) for due in passed]
        notice = None
        if passed:
            earlier = " and earlier ones" if len(passed) > 1 else ""
            text = f"I skipped the fire of {schedule.local(passed[-1])}{earlier}, because I was not running."
            notice = Notice.about(schedule, ticks[-1].id, text, "run")
        return await self.store.advance(kept, moment, ticks, notice)
