"""The two durable workflows, whose names and arguments are stored, and how each is started and kept alive."""

import asyncio
import contextvars
from collections.abc import Awaitable, Callable, Sequence
from datetime import timedelta
from weakref import WeakValueDictionary

import structlog
from dbos import DBOS, SetEnqueueOptions, SetWorkflowID

from agents import endings
from agents.durable.engine import QUEUE, Engine
from agents.endings import Ending
from agents.runs import keywords, outcomes, subagents
from agents.runs.parts import Parts
from agents.runs.queue import SCHEDULES, Rank, RunQueue, Turn
from agents.runs.records import WORKING
from agents.runs.run import carry_out
from agents.runs.subagents import Assignment, Subagents
from agents.types import Card, Json, Request, now

GRACE = timedelta(seconds=3)
"""How long a workflow may take to show up in DBOS once it is admitted."""
log = structlog.get_logger()


class Workflows:
    def __init__(self, parts: Parts, engine: Engine, queue: RunQueue) -> None:
        self.parts, self.engine, self.queue = parts, engine, queue
        self._teams: WeakValueDictionary[str, Subagents] = WeakValueDictionary()
        self.was_idle = False
        """Whether nothing waited or ran, on any replica, at the last review."""

        @DBOS.workflow(name="run")
        async def run(run_id: str, card_id: str | None) -> None:
            async with engine.tracked(run_id):
                await carry_out(parts, run_id, card_id, self._spawn)
                # In a context of its own, or what it starts would be this workflow's child.
                await asyncio.create_task(self._leave(card_id or run_id), context=contextvars.Context())

        @DBOS.workflow(name="subagent")
        async def subagent(request: Json, team: str, number: int, task: Json) -> Json:
            async with engine.tracked(request["id"]):
                given = Request.model_validate(request), team, number, Assignment.model_validate(task)
                return (await subagents.work(parts, *given, self._teams)).model_dump(mode="json")

        self._workflow, self._subagent = run, subagent

    async def start(self, request: Request, card: Card | None = None) -> None:
        """Queue a run, or its continuation after `card`. Doing so twice starts it once."""
        turn, said = Turn.of(request, card.id if card else request.id), request.keyword
        if said in keywords.AT_ONCE:
            turn = turn.model_copy(update={"needs": "nothing"})
        elif card and card.kind == "wait" and card.decision and card.decision.action == "expire":
            turn = turn.model_copy(update={"holder": SCHEDULES, "rank": Rank.SCHEDULE})  # Nobody is waiting.
        elif said or (card and card.decision and card.decision.action == "approve"):
            turn = turn.model_copy(update={"rank": Rank.FIRST})
        await self._dispatch(await self.queue.join(turn))

    async def release_stopped(self, run_id: str) -> None:
        """A stopped run needs no slot. If it was given a draining replica's, it would wait for another."""
        await self._dispatch(await self.queue.release_stopped(run_id))
        await asyncio.to_thread(self.engine.waive_slot, await self.queue.ids_of(run_id))

    async def review(self) -> None:
        """Start what a crash left admitted, resume what lost its task, and end what cannot go on."""
        self.was_idle = await self.queue.is_empty()
        if not self.was_idle:
            await self._review_turns()
        await self.engine.forget_steps()

    async def _review_turns(self) -> None:
        await self.engine.revive()
        await self._dispatch(await self.queue.admit())
        turns = await self.queue.admitted(before=now() - GRACE)
        states = await self.engine.states([turn.id for turn in turns])
        for turn in turns:
            if turn.id not in states:
                await self._dispatch([turn])
            elif states[turn.id] != "alive":
                if states[turn.id] == "dead":
                    await self._fail_lost_run(turn)
                # A card that stayed decided would queue its ended workflow again, for ever.
                await self.parts.cards.mark_resumed(turn.id)
                await self._leave(turn.id)

    async def _fail_lost_run(self, turn: Turn) -> None:
        parts = self.parts
        card_ids = [card.id for card in await parts.cards.in_thread(turn.thread, "decided")]
        if turn.id in card_ids or await parts.records.status(turn.run_id) in WORKING:
            log.error("a run's workflow died", run_id=turn.run_id, workflow=turn.id)
            ending, outcome_id = endings.lost(turn.run_id), outcomes.next_id(turn.run_id, turn.card_id)
            await outcomes.say(parts, turn.run_id, outcome_id, ending, later=True)
            parts.trace.add(
                turn.run_id, "outcome", **ending.model_dump(include={"status", "cause", "answer"})
            )
            await parts.trace.flush()

    async def _leave(self, id: str) -> None:
        await self._dispatch(await self.queue.leave(id))

    async def _dispatch(self, turns: Sequence[Turn]) -> None:
        has_room = not (self.queue.is_shared or self.engine.is_draining)
        for turn in turns:
            with SetWorkflowID(turn.id):
                if has_room or turn.needs != "slot":
                    await DBOS.start_workflow_async(self._workflow, turn.run_id, turn.card_id)
                    continue
                # DBOS's queue finds a replica with room, or keeps it for the next start.
                with SetEnqueueOptions(queue_partition_key=turn.thread):
                    await DBOS.enqueue_workflow_async(QUEUE, self._workflow, turn.run_id, turn.card_id)
            self.engine.look_at_queue()

    async def _spawn(self, team: Subagents, number: int, task: Assignment) -> Callable[[], Awaitable[Ending]]:
        self._teams[team.id] = team
        given = team.request.model_dump(mode="json"), team.id, number, task.model_dump()
        with SetWorkflowID(f"{team.id}/{number}"):
            handle = await DBOS.start_workflow_async(self._subagent, *given)

        async def result() -> Ending:
            return Ending.model_validate(await handle.get_result(polling_interval_sec=0.1))

        return result
