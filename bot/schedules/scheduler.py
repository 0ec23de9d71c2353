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
from bot.schedules.store import Notice, StoredSchedule, Tick
from bot.schedules.watches import Watches

BEAT_SECONDS = 2
HURRY_SECONDS = 0.25
"""Between the beats, watches that have events move this often."""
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
        self._schedules: list[Schedule] = []
        self.watches: list[Schedule] = []
        """Those that are enabled, as of the last beat, so that a message is dropped with no query."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Raises SetupError if the file is bad and there are no good schedules from it to fall back on."""
        await self._read_file()
        schedules = await self._load()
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
            schedules = await self._load()
            for stored in schedules:
                try:
                    await self._advance(stored)
                except Exception:  # Such as a time zone that this machine lacks. The rest must still tick.
                    log.exception("a schedule could not tick", schedule=stored.schedule.name)
            await self.watching.tidy(schedules)
            await self._move()
            await self._notices.warn_admins()
            for notice in await self._notices.due():
                self._jobs.start(f"the notice {notice.post.id}", partial(self._notices.send, notice))

    async def _hurry(self) -> None:
        if self.watching.is_busy:
            async with self._beating:
                await self._move()

    async def _move(self) -> None:
        await self.watching.move([each for each in self._schedules if each.watch], self._jobs)
        for name in await self._fires.movable({each.name for each in self._schedules}):
            self._jobs.start(f"the schedule {name}", partial(self._fires.move_along, name))

    async def _load(self) -> list[StoredSchedule]:
        every = await self.store.all()
        self._schedules = [each.schedule for each in every]
        self.watches = [each.schedule for each in every if each.schedule.watch and each.schedule.enabled]
        return every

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

    async def _advance(self, stored: StoredSchedule) -> None:
        schedule, moment = stored.schedule, self.clock()
        if stored.cursor and not schedule.has_time_in(stored.cursor, moment):
            return None
        if not (stored.cursor and stored.is_active):
            return await self.store.advance(stored, moment, [], None)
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
        return await self.store.advance(stored, moment, ticks, notice)
