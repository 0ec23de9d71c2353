"""Replicas on Postgres. One is alive while it has a row, and the others take over once it has none."""

import asyncio
import os
import socket
import time
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from datetime import timedelta

import structlog
from dbos import DBOS
from sqlalchemy import Connection, DateTime, func, select

from agents.durable.engine import QUEUE
from agents.durable.periodic import Periodic
from agents.store.database import Database, Queries, reads, transaction
from agents.store.tables import commits, replicas

CLOCK = func.timezone("UTC", func.clock_timestamp(), type_=DateTime)
"""The database's, so that the replicas' own need not agree."""
BEATS = 15
"""How many beats a replica must miss to be declared dead."""
log = structlog.get_logger()


class Replica(Queries):
    def __init__(self, database: Database, dead_after_seconds: float) -> None:
        super().__init__(database)
        self.id = f"{socket.gethostname()}-{os.getpid()}-{uuid.uuid4().hex[:6]}"
        self._seconds = dead_after_seconds
        self._deadline = CLOCK + timedelta(seconds=dead_after_seconds)
        self._beaten_at = self._steady_since = time.monotonic()
        self._seen: dict[str, bool] = {}
        """Each replica as of the last beat, and whether it was silent."""
        self._settled: tuple[dict[str, bool], float] = ({}, 0)
        """What had been seen when a take-over last went through, and when that was."""

    @asynccontextmanager
    async def alive(self) -> AsyncIterator[None]:
        """Whatever is unfinished when the block ends goes to the others at their next beat."""
        await self._join()
        self.database.fence = self._fence
        try:
            async with Periodic() as periodic:
                periodic.every(self._seconds / BEATS, "this replica's beat", self._beat)
                yield
        finally:
            self.database.fence = None
            with suppress(TimeoutError):  # The row then runs out by itself.
                await asyncio.wait_for(self._leave(), 3)

    @asynccontextmanager
    async def watching(self, write_off: Callable[[str], Awaitable[None]]) -> AsyncIterator[None]:
        """Take over from the dead, and `write_off` the money that each held. DBOS must be launched."""
        async with Periodic() as periodic:
            periodic.every(self._seconds / BEATS, "taking over", lambda: self._watch(write_off))
            yield

    async def _beat(self) -> None:
        self._seen = await self._renew()
        if (moment := time.monotonic()) - self._beaten_at > self._seconds / 2:
            self._steady_since = moment
        self._beaten_at = moment

    async def _watch(self, write_off: Callable[[str], Awaitable[None]]) -> None:
        """A replica may come and go between two beats, so it also looks now and then with no cause."""
        seen, (before, at) = self._seen, self._settled
        if seen != before or any(seen.values()) or time.monotonic() - at > self._seconds:
            await self._take_over(write_off)
            self._settled = seen, time.monotonic()

    async def _take_over(self, write_off: Callable[[str], Awaitable[None]]) -> None:
        dead = await self._remove_dead()
        # Workflows first: a replica joins before it takes any, so a new one is never missed.
        pending = await DBOS.list_workflows_async(status="PENDING", load_input=False, load_output=False)
        owners = {workflow.executor_id for workflow in pending if workflow.executor_id}
        for replica in dead | (owners - await self._living()):
            await write_off(replica)
            workflows = await DBOS.recover_workflows_async([replica])
            log.warning("took over from a replica", replica=replica, workflows=len(workflows))
            DBOS.wake_queue(QUEUE)

    def _fence(self, db: Connection) -> None:
        """Nobody can declare this replica dead until the transaction ends, and a dead one commits nothing."""
        own = select(replicas.c.id).where(replicas.c.id == self.id)
        if db.scalar(own.with_for_update(read=True, key_share=True)) is None and self.database.fence:
            log.critical(
                "this replica was declared dead, and its runs are another's: exiting", replica=self.id
            )
            # An orderly end would let the steps under way go on calling tools and Slack.
            os._exit(1)

    @transaction
    def _join(self, db: Connection) -> None:
        db.execute(replicas.insert().values(id=self.id, dead_at=self._deadline))

    @transaction
    def _renew(self, db: Connection) -> dict[str, bool]:
        db.execute(replicas.update().where(replicas.c.id == self.id).values(dead_at=self._deadline))
        return {row[0]: row[1] for row in db.execute(select(replicas.c.id, replicas.c.dead_at < CLOCK))}

    @transaction
    def _leave(self, db: Connection) -> None:
        db.execute(replicas.delete().where(replicas.c.id == self.id))

    @transaction
    def _remove_dead(self, db: Connection) -> set[str]:
        # After an outage of the database everyone looks dead, so the others get time to beat again.
        # This is asked in the transaction, which may itself have waited out the outage.
        steady_for, third = self._beaten_at - self._steady_since, self._seconds / 3
        if steady_for < third or time.monotonic() - self._beaten_at > third:
            return set()
        db.execute(commits.delete().where(commits.c.at < CLOCK - timedelta(hours=1)))
        silent = select(replicas.c.id).where(replicas.c.dead_at < CLOCK, replicas.c.id != self.id)
        buried = replicas.delete().where(replicas.c.id.in_(silent.with_for_update(skip_locked=True)))
        return set(db.scalars(buried.returning(replicas.c.id)))

    @reads
    def _living(self, db: Connection) -> set[str]:
        return set(db.scalars(select(replicas.c.id)))
