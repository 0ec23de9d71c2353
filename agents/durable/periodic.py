"""All work that repeats. A job that fails is logged, and its next round makes up for it."""

import asyncio
import contextvars
import time
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from typing import Self

import structlog
from apscheduler.schedulers.asyncio import AsyncIOScheduler

from agents.types import now

Job = Callable[[], Awaitable[object]]
log = structlog.get_logger()
STALL_SECONDS = 120
REST_SECONDS = 0.02
"""Between the rounds of a job that is asked for again and again, as in a storm of events."""
_due: dict[tuple["Periodic", str], float] = {}
"""When each vital job of this process should next have ended a round."""


def stalled() -> list[str]:
    """The vital jobs that hang, or are no longer started."""
    return sorted({name for (_, name), due in _due.items() if time.monotonic() > due + STALL_SECONDS})


class Periodic:
    """Leaving the block ends every job."""

    def __init__(self) -> None:
        self._timer = AsyncIOScheduler(timezone=UTC)
        self._working: dict[str, asyncio.Task[None]] = {}
        self._again: set[str] = set()
        self._is_open = False

    async def __aenter__(self) -> Self:
        self._timer.start()
        self._is_open = True
        return self

    async def __aexit__(self, *_: object) -> None:
        self._is_open = False
        self._timer.shutdown(wait=False)
        for key in [key for key in _due if key[0] is self]:
            del _due[key]
        await asyncio.sleep(0)  # The timer stops on the loop's next turn.
        while tasks := list(self._working.values()):
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def every(self, seconds: float, name: str, job: Job, *, vital: bool = False) -> None:
        """Starting now. A `vital` job moves work along, and never waits for Slack, a model or a server."""

        async def round() -> None:
            try:
                await job()
            finally:
                if (self, name) in _due:
                    _due[self, name] = time.monotonic() + seconds

        async def ring() -> None:
            self.start(name, round)

        if vital:
            _due[self, name] = time.monotonic()
        self._timer.add_job(
            ring, "interval", seconds=seconds, next_run_time=now(), misfire_grace_time=None, coalesce=True
        )

    def start_at(self, due: datetime, name: str, job: Job) -> None:
        """Once. It may be called from a step, of which the job is no part."""

        async def later() -> None:
            await asyncio.sleep((due - now()).total_seconds() + 0.01)
            await job()

        contextvars.Context().run(self.start, name, later)

    def soon(self, name: str, job: Job) -> None:
        """Now; or, if it is under way, once more after that, however often this is called meanwhile."""

        async def rounds() -> None:
            while name in self._again:
                self._again.remove(name)
                await job()
                await asyncio.sleep(REST_SECONDS)

        if self._is_open:
            self._again.add(name)
            contextvars.Context().run(self.start, name, rounds)

    def start(self, name: str, job: Job) -> None:
        """Once, unless a job of that name is still under way."""

        async def attempt() -> None:
            try:
                await job()
            except Exception:  # Slack or the database may be away.
                log.exception("a periodic job failed", job=name)

        if name not in self._working:
            self._working[name] = asyncio.create_task(attempt())
            self._working[name].add_done_callback(lambda _: self._working.pop(name))
