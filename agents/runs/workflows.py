"""The durable workflows. None waits for a person: one ends at a card, and the decision starts the next."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from functools import partial
from weakref import WeakValueDictionary

import structlog
from dbos import DBOS, DBOSClient, SetEnqueueOptions, SetWorkflowID

from agents import endings
from agents.actions.base import Task
from agents.durable.steps import Steps, ending_for
from agents.endings import Ending, Halt
from agents.runs import keywords, subagents
from agents.runs.parts import Parts
from agents.runs.records import History, Run
from agents.runs.stretch import Stretch
from agents.runs.subagents import Subagents
from agents.store.database import CONNECTIONS, IDLE_SECONDS
from agents.types import Card, Json, Outcome, Request

APPLICATION = "dayshift"
QUEUE = "threads"
VERSION = "1"
"""A new value would strand the runs in flight. Guard a change in the order of steps with DBOS.patch_async."""


class Workflows:
    def __init__(self, parts: Parts, dbos: DBOS) -> None:
        self.parts = parts
        self._dbos = dbos
        self._tasks: set[asyncio.Task[object]] = set()
        self._closing = False
        self._teams: WeakValueDictionary[str, Subagents] = WeakValueDictionary()

        @DBOS.workflow(name="run")
        async def run(run_id: str, card_id: str | None) -> None:
            async with self._tracked():
                with structlog.contextvars.bound_contextvars(run_id=run_id):
                    await self._run(run_id, card_id)

        @DBOS.workflow(name="subagent")
        async def subagent(request: Json, team: str, number: int, task: Json) -> Json:
            async def tell(doing: str) -> None:
                if team in self._teams:
                    await self._teams[team].tell(number, doing)

            async with self._tracked():
                given = Request.model_validate(request), team, number, Task.model_validate(task)
                with structlog.contextvars.bound_contextvars(run_id=request["id"]):
                    return (await subagents.work(parts, *given, tell)).model_dump(mode="json")

        self._workflow, self._subagent = run, subagent

    async def start(self, request: Request, card: Card | None = None) -> None:
        """Queue a run, or its continuation after `card`. Doing so twice starts it once."""
        arguments = (request.id, card.id if card else None)
        with SetWorkflowID(card.id if card else request.id):
            if keywords.keyword(request) in keywords.AT_ONCE:
                await DBOS.start_workflow_async(self._workflow, *arguments)
                return
            # DBOS orders by time, which it keeps in whole seconds on SQLite before 3.42.
            turn = await self.parts.records.next_turn()
            with SetEnqueueOptions(queue_partition_key=request.thread, priority=turn):
                await DBOS.enqueue_workflow_async(QUEUE, self._workflow, *arguments)
        DBOS.wake_queue(QUEUE)

    async def has_started(self, request: Request) -> bool:
        return await DBOS.get_workflow_status_async(request.id) is not None

    async def _run(self, run_id: str, card_id: str | None) -> None:
        steps = Steps(run_id, self.parts.gate.trace)
        try:
            await self._carry_out(steps, card_id)
        except Exception as error:
            ending = ending_for(error, run_id)
            if ending.question:  # There is no run to go on with, so no card either.
                ending = endings.failed(ending.cause, ending.question.summary)
            await steps.run(
                "last word", None, partial(self._say, run_id, f"{card_id or run_id}.failed", ending)
            )

    async def _carry_out(self, steps: Steps, card_id: str | None) -> None:
        parts = self.parts
        run, conversation, card = await steps.run(
            "begin", tuple[Run, History, Card | None], partial(self._begin, steps.run_id, card_id)
        )
        request, view = run.request, parts.views[run.request.view]
        steps.seconds = run.seconds
        if run.status == "merged":
            nothing = Outcome(id=request.id, run_id=request.id, status="done", answer="")
            await steps.run("deliver", None, partial(view.deliver, request, nothing))
        elif keywords.keyword(request):
            ending = await steps.run("word", Ending, partial(keywords.answer, parts, request))
            await steps.run("deliver", None, partial(self._say, request.id, request.id, ending))
        else:
            if card:
                steps.note("decision", card=card.id, **(card.decision.model_dump() if card.decision else {}))
                with suppress(Halt):  # Buttons that stay are no reason to drop the decision.
                    await steps.run("close card", None, partial(view.close_card, request, card))
            generation = await parts.records.enter(request.thread, parts.process)
            async with parts.sandboxes.lease(request.thread, user=request.user, generation=generation) as box:
                stretch = Stretch(parts, run, conversation, card, box, steps, partial(self._spawn, request))
                self._teams[stretch.id] = stretch.team
                await stretch.run()

    async def _spawn(
        self, request: Request, team: str, number: int, task: Task
    ) -> Callable[[], Awaitable[Ending]]:
        given = request.model_dump(mode="json"), team, number, task.model_dump()
        with SetWorkflowID(f"{team}/{number}"):
            handle = await DBOS.start_workflow_async(self._subagent, *given)

        async def result() -> Ending:
            return Ending.model_validate(await handle.get_result(polling_interval_sec=0.1))

        return result

    async def _begin(self, run_id: str, card_id: str | None) -> tuple[Run, History, Card | None]:
        parts = self.parts
        run = await parts.records.begin(run_id)
        if keywords.keyword(run.request):  # So `new` works even on a conversation that cannot be read.
            return run, History(), None
        if card_id:
            await parts.cards.mark_resumed(card_id)
        return (
            run,
            await parts.records.conversation(run.request.thread),
            await parts.cards.get(card_id) if card_id else None,
        )

    async def _say(self, run_id: str, outcome_id: str, ending: Ending) -> None:
        outcome = Outcome(id=outcome_id, run_id=run_id, status=ending.status, answer=ending.answer)
        try:
            request = await self.parts.records.request(run_id)
            await self.parts.views[request.view].deliver(request, outcome)
        finally:
            await self.parts.records.end(run_id, ending)

    @asynccontextmanager
    async def _tracked(self) -> AsyncIterator[None]:
        task = asyncio.current_task()
        if task is None or self._closing:
            raise asyncio.CancelledError
        self._tasks.add(task)
        try:
            yield
        finally:
            self._tasks.discard(task)

    async def drain(self, seconds: float) -> None:
        """Take no more from the queue, and give the workflows under way `seconds` to end."""
        # DBOS has no call for this. These are the events that end its queue threads and nothing else.
        for stop in self._dbos.background_thread_stop_events:
            stop.set()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while self._tasks:
                    await asyncio.wait(self._tasks)

    async def interrupt(self) -> None:
        """End this process's workflows without an outcome, for a replica or the next start to resume."""
        self._closing = True
        for task in self._tasks:
            task.cancel()
        if self._tasks:
            await asyncio.wait(self._tasks)


@asynccontextmanager
async def launched(parts: Parts, database_url: str, slots: int) -> AsyncIterator[Workflows]:
    """Start DBOS, which resumes what this process left unfinished. `slots` runs are admitted at once."""
    dbos = DBOS(
        config={
            "name": APPLICATION,
            "system_database_url": database_url,
            "application_version": VERSION,
            "executor_id": parts.process,
            "log_level": "ERROR",
            "sys_db_pool_size": CONNECTIONS,
            "sys_db_idle_transaction_timeout_sec": IDLE_SECONDS,
            # Every exit waits out one of these.
            "notification_listener_polling_interval_sec": 0.05,
        }
    )
    workflows = Workflows(parts, dbos)
    try:
        await asyncio.to_thread(_register_queue, database_url, slots)
        DBOS.launch()
        yield workflows
    finally:
        await workflows.interrupt()
        DBOS.destroy(destroy_registry=True)
        # DBOS made its own pool the loop's default, and has just shut it down.
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor())


def _register_queue(database_url: str, slots: int) -> None:
    """Before the launch: DBOS takes a second to notice a queue that is registered after it."""
    DBOS.migrate(database_url)
    client = DBOSClient(system_database_url=database_url, application_name=APPLICATION)
    try:
        client.register_queue(
            QUEUE, worker_concurrency=slots, partition_concurrency=1, polling_interval_sec=0.2
        )
    finally:
        client.destroy()
