"""The two durable workflows, and how each is started. Their names and arguments are stored."""

from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from agents.durable.engine import QUEUE, Engine
from agents.endings import Ending
from agents.runs import keywords, subagents
from agents.runs.parts import Parts
from agents.runs.run import carry_out
from agents.runs.subagents import Assignment, Subagents
from agents.types import Card, Json, Request


class Workflows:
    def __init__(self, parts: Parts, engine: Engine) -> None:
        self.parts, self.engine = parts, engine
        self._teams: WeakValueDictionary[str, Subagents] = WeakValueDictionary()

        @DBOS.workflow(name="run")
        async def run(run_id: str, card_id: str | None) -> None:
            async with engine.tracked(run_id):
                await carry_out(parts, run_id, card_id, self._spawn)

        @DBOS.workflow(name="subagent")
        async def subagent(request: Json, team: str, number: int, task: Json) -> Json:
            async with engine.tracked(request["id"]):
                given = Request.model_validate(request), team, number, Assignment.model_validate(task)
                return (await subagents.work(parts, *given, self._teams)).model_dump(mode="json")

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

    async def _spawn(self, team: Subagents, number: int, task: Assignment) -> Callable[[], Awaitable[Ending]]:
        self._teams[team.id] = team
        given = team.request.model_dump(mode="json"), team.id, number, task.model_dump()
        with SetWorkflowID(f"{team.id}/{number}"):
            handle = await DBOS.start_workflow_async(self._subagent, *given)

        async def result() -> Ending:
            return Ending.model_validate(await handle.get_result(polling_interval_sec=0.1))

        return result
