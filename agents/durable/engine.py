"""DBOS: starting it, the queue of threads, and what it lacks to end in order and to notice a lost task."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, nullcontext, suppress
from itertools import islice
from typing import Literal

import structlog
from dbos import DBOS, DBOSClient
from dbos._utils import INTERNAL_QUEUE_NAME

from agents.store.database import CONNECTIONS
from agents.store.pooling import IDLE_SECONDS, one_at_a_time

APPLICATION = "dayshift"
QUEUE = "threads"
VERSION = "1"
"""A new value would strand the runs in flight. Guard a change in the order of steps with DBOS.patch_async."""
POLL_SECONDS = 2
"""A process looks at once when it queues a run or ends one. Polling finds what a full replica queued."""
MOST_REVIVALS = 10
LOOKS_TO_BEGIN = 10
"""DBOS takes many workflows from a queue at once, and a busy process needs seconds to give each its task."""
FORGOTTEN_AT_ONCE = 100
State = Literal["alive", "ended", "dead"]
STATES: dict[str, State] = {"ENQUEUED": "alive", "PENDING": "alive", "SUCCESS": "ended"}
log = structlog.get_logger()


def migrate(url: str) -> None:
    """Set up DBOS's tables. Its own lock for that needs a session, so it does not hold behind a pooler."""
    with nullcontext() if url.startswith("sqlite") else one_at_a_time(url, "dbos migrations"):
        DBOS.migrate(url)


class Engine:
    """Define the workflows, and then enter `launched`."""

    def __init__(self, database_url: str, process: str) -> None:
        self._url, self._process = database_url, process
        self._taskless: Counter[str] = Counter()
        self._begun: set[str | None] = set()
        self._revivals: Counter[str] = Counter()
        self._tasks: dict[asyncio.Task[object], str | None] = {}
        self._done: set[str] = set()
        self._closing = False
        self.is_draining = False
        self._dbos = DBOS(
            config={
                "name": APPLICATION,
                "system_database_url": database_url,
                "application_version": VERSION,
                "executor_id": process,
                "log_level": "ERROR",
                "sys_db_pool_size": CONNECTIONS,
                "sys_db_idle_transaction_timeout_sec": IDLE_SECONDS,
                # A ping is a transaction of its own, and a query on a dead connection is tried again anyway.
                "db_engine_kwargs": {"pool_pre_ping": False},
                # Every exit waits out one of these.
                "notification_listener_polling_interval_sec": 0.05,
            }
        )

    @asynccontextmanager
    async def launched(self, slots: int) -> AsyncIterator[None]:
        """Resumes what this process left unfinished. It takes `slots` runs from the queue at once."""
        try:
            await asyncio.to_thread(self._register_queue, slots)
            DBOS.launch()
            # They poll for DBOS's own delays, time-outs and schedules, of which Dayshift has none.
            self._dbos._background_jobs_stop_event.set()
            yield
        finally:
            await self._interrupt()
            DBOS.destroy(destroy_registry=True)
            # DBOS made its own pool the loop's default, and has just shut it down.
            asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())

    @asynccontextmanager
    async def tracked(self, run_id: str) -> AsyncIterator[None]:
        """Goes around the body of each workflow."""
        task = asyncio.current_task()
        if task is None or self._closing:
            raise asyncio.CancelledError
        self._tasks[task] = DBOS.workflow_id
        self._begun.add(DBOS.workflow_id)
        task.add_done_callback(lambda _: self.look_at_queue())  # Only then is its slot free.
        try:
            with structlog.contextvars.bound_contextvars(run_id=run_id):
                yield
            self._done.add(str(DBOS.workflow_id))
        finally:
            del self._tasks[task]

    def look_at_queue(self) -> None:
        """At once, and not at the next poll."""
        if not self._closing:
            DBOS.wake_queue(QUEUE)

    async def states(self, ids: list[str]) -> dict[str, State]:
        """Of those workflows that DBOS has."""
        listing = DBOS.list_workflows_async
        found = await listing(workflow_ids=ids, load_input=False, load_output=False) if ids else []
        return {workflow.workflow_id: STATES.get(workflow.status, "dead") for workflow in found}

    async def revive(self) -> None:
        """Resume this process's workflows that had no task at the last call, and have none now.

        One that has yet to begin gets more calls: if it then began after all, its step would run twice.
        """
        pending = await DBOS.list_workflows_async(
            status="PENDING", executor_id=self._process, load_input=False, load_output=False
        )
        taskless = {
            each.workflow_id: each for each in pending if each.workflow_id not in self._tasks.values()
        }
        self._begun &= {*taskless, *self._tasks.values()}
        self._taskless = Counter({id: self._taskless[id] + 1 for id in taskless})
        lost = [id for id in taskless if self._taskless[id] >= (2 if id in self._begun else LOOKS_TO_BEGIN)]
        for id in lost:
            del self._taskless[id]
            self._begun.discard(id)
            log.warning("a workflow has lost its task", workflow=id)
            if self._revivals[id] >= MOST_REVIVALS:
                await DBOS.cancel_workflow_async(id)
                continue
            thread = taskless[id].queue_partition_key
            await DBOS.resume_workflow_async(id, queue_name=thread and QUEUE, queue_partition_key=thread)
            self._revivals[id] += 1
            self.look_at_queue()

    async def forget_steps(self) -> None:
        """Drop the steps of the workflows that have ended here. Each run's hold its thread's whole history.

        The workflow's own row stays, so that its id never starts again.
        """
        ids = list(islice(self._done, FORGOTTEN_AT_ONCE))
        states = await self.states(ids)
        if ended := [id for id in states if states[id] == "ended"]:
            await asyncio.to_thread(self._delete_steps, ended)
        self._done -= {id for id in ids if states.get(id) != "alive"}

    def _delete_steps(self, ids: list[str]) -> None:
        # DBOS has no call for this. A row that names a child is how it finds the child.
        system = self._dbos._sys_db
        steps = system.tables.operation_outputs
        with system.engine.begin() as db:
            db.execute(
                steps.delete().where(steps.c.workflow_uuid.in_(ids), steps.c.child_workflow_id.is_(None))
            )

    def waive_slot(self, ids: list[str]) -> None:
        """Move those that are still queued to DBOS's own queue, which has no limit. Blocks."""
        # DBOS's call for this, `resume`, would also queue one that has just begun.
        system = self._dbos._sys_db
        rows = system.tables.workflow_status
        queued = rows.update().where(rows.c.workflow_uuid.in_(ids), rows.c.status == "ENQUEUED")
        with system.engine.begin() as db:
            db.execute(queued.values(queue_name=INTERNAL_QUEUE_NAME, queue_partition_key=None))

    async def drain(self, seconds: float) -> None:
        """Take no more from the queue, and give the workflows under way `seconds` to end."""
        self.is_draining = True
        # DBOS has no call for this. These are the events that end its queue threads and nothing else.
        for stop in self._dbos.background_thread_stop_events:
            stop.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._tasks:
                    await asyncio.wait(self._tasks)

    async def _interrupt(self) -> None:
        """End this process's workflows without an outcome, for a replica or the next start to resume."""
        self._closing = True
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)

    def _register_queue(self, slots: int) -> None:
        """Before the launch: DBOS takes a second to notice a queue that is registered after it."""
        migrate(self._url)
        client = DBOSClient(system_database_url=self._url, application_name=APPLICATION)
        try:
            client.register_queue(
                QUEUE, worker_concurrency=slots, partition_concurrency=1, polling_interval_sec=POLL_SECONDS
            )
        finally:
            client.destroy()
