"""The beat: read the file, turn passed times into ticks, move each tick along, and send the notices.

All that it knows is stored, and each move is a conditional UPDATE, so any number of replicas may beat.
"""

import asyncio
import hashlib
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from itertools import takewhile
from pathlib import Path

import structlog

from agents.durable.periodic import Periodic
from agents.types import SetupError
from bot.schedules import definitions
from bot.schedules.definitions import Schedule, Sources
from bot.schedules.fires import Fires
from bot.schedules.notices import Notices
from bot.schedules.stored import Notice, StoredSchedule, Tick
from bot.schedules.watches import Watches

BEAT_SECONDS = 2
HURRY_SECONDS = 0.25
"""Between the beats, watches whose events still wait move this often."""
AT_ONCE, PATIENCE_SECONDS = 2, 0.5
"""How many schedules start side by side, and how long one that waits for a server holds up the next."""
ON_TIME = timedelta(minutes=1)
MAX_RECORDED = 100
log = structlog.get_logger()


class Scheduler:
    def __init__(self, fires: Fires, notices: Notices, watching: Watches, file: Path, timezone: str) -> None:
        self.store, self.places, self.clock = fires.store, fires.places, fires.clock
        self._fires, self._notices, self.watching = fires, notices, watching
        self._file, self._timezone = file, timezone
        self._sources = Sources(file.parent)
        self._parsed: list[Schedule] | str = []
        """The file's schedules, or its mistake."""
        self._read: list[Schedule] | None = None
        self._synced: list[Schedule] | None = None
        self._problem = ""
        self._beating = asyncio.Lock()
        self._jobs = Periodic()
        self._starting = asyncio.Semaphore(AT_ONCE)
        self._schedules: list[Schedule] = []
        watching.on_news = self.wake
        self.watches: list[Schedule] = []
        """Those that are enabled, as of the last beat, so that a message is dropped with no query."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises SetupError if the file is bad and there are no good schedules from it to fall back on."""
        await self._read_file()
        schedules, _ = await self._load()
        if self._problem and not any(stored.schedule.in_file for stored in schedules):
            raise SetupError(self._problem)
        await self.watching.start(schedules)
        async with self._jobs:
            self._jobs.every(BEAT_SECONDS, "the beat", self.beat, vital=True)
            self._jobs.every(HURRY_SECONDS, "the watches", self._hurry)
            yield

    async def beat(self) -> None:
        """Whatever may wait for Slack or a server is a job of its own, so that it holds up nothing else."""
        async with self._beating:
            await self._read_file()
            schedules, has_work = await self._load()
            for stored in schedules:
                try:
                    has_work |= await self._advance(stored)
                except Exception:  # Such as a time zone that this machine lacks. The rest must still tick.
                    log.exception("a schedule could not tick", schedule=stored.schedule.name)
            has_work |= await self.watching.tidy(schedules)
            has_work |= await self._notices.warn_admins()
            if not has_work:
                return
            await self._move()
            for notice in await self._notices.due():
                self._jobs.start(f"the notice {notice.post.id}", partial(self._notices.send, notice))

    def wake(self) -> None:
        """A tick or an event has just been stored, and need not wait for the beat."""
        self._jobs.soon("what is new", self._move_in_turn)

    async def _hurry(self) -> None:
        if self.watching.is_busy:
            await self._move_in_turn()

    async def _move_in_turn(self) -> None:
        async with self._beating:
            await self._move()

    async def _move(self) -> None:
        await self.watching.move([each for each in self._schedules if each.watch], self._jobs)
        watches = {each.name for each in self._schedules if each.watch}
        for name in await self._fires.movable({each.name for each in self._schedules}):
            move = self._fires.move_along if name in watches else self._move_paced
            self._jobs.start(f"the schedule {name}", partial(move, name))

    async def _move_paced(self, name: str) -> None:
        """A thousand at once would stand before every mention in the queue for the database."""
        async with asyncio.TaskGroup() as group, self._starting:
            await asyncio.wait([group.create_task(self._fires.move_along(name))], timeout=PATIENCE_SECONDS)

    async def _load(self) -> tuple[list[StoredSchedule], bool]:
        every, has_work = await self.store.at_a_beat()
        self._schedules = [each.schedule for each in every]
        self.watches = [each.schedule for each in every if each.schedule.watch and each.schedule.enabled]
        return every, has_work

    def _parse_if_changed(self) -> list[Schedule]:
        if not self._sources.are_unchanged():
            sources = Sources(self._file.parent)
            try:
                self._parsed = definitions.read(self._file, self._timezone, sources)
            except SetupError as error:
                self._parsed = str(error)
            self._sources = sources
        if isinstance(self._parsed, str):
            raise SetupError(self._parsed)
        return self._parsed

    async def _read_file(self) -> None:
        try:
            earlier, self._read = self._read, await asyncio.to_thread(self._parse_if_changed)
            # A file is empty or gone for a moment while it is saved, and its schedules have state to lose.
            if self._read != self._synced and (self._read or not earlier):
                await self.store.sync(self._read)
                self._synced = self._read
                self.watching.webhooks.load(self._read)
            self._problem = ""
        except SetupError as error:
            if str(error) != self._problem:
                self._problem = str(error)
                log.error("the schedules file has a mistake", problem=self._problem)
                id = hashlib.sha256(f"{self.clock():%F}{error}".encode()).hexdigest()[:16]
                text = f"I kept the last good schedules, because the file has a mistake:\n```\n{error}\n```"
                await self.store.notify(Notice(id=id, text=text))

    async def _advance(self, stored: StoredSchedule) -> bool:
        """Whether it has made a tick."""
        schedule, moment = stored.schedule, self.clock()
        if stored.cursor and not schedule.has_time_in(stored.cursor, moment):
            return False
        if not (stored.cursor and stored.is_active):
            await self.store.advance(stored, moment, [], None)
            return False
        times = takewhile(lambda due: due <= moment, schedule.times_after(stored.cursor))
        passed = deque(times, MAX_RECORDED)
        is_fresh = moment - passed[-1] < max(schedule.catch_up, ON_TIME)
        ticks = [Tick.at(schedule, passed.pop())] if is_fresh else []
        missed = {"status": "skipped", "reason": "Dayshift was not running"}
        ticks += [Tick.at(schedule, due).model_copy(update=missed) for due in passed]
        notice = None
        if passed:
            earlier = " and earlier ones" if len(passed) > 1 else ""
            text = f"I skipped the fire of {schedule.local(passed[-1])}{earlier}, because I was not running."
            notice = Notice.about(schedule, ticks[-1].id, text, "run")
        await self.store.advance(stored, moment, ticks, notice)
        return True
