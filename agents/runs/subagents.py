"""Subagents: each is a child workflow with a fresh context and its own kernel, on the parent's budget."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import partial

from agents import figures, prompts
from agents.actions.base import RunLimits, State, Task
from agents.budget.breakers import Switches
from agents.durable.steps import Steps, ending_for, guarded
from agents.endings import Ending, Halt
from agents.loop import Agent
from agents.model.messages import Message, user
from agents.runs.hints import hints
from agents.runs.parts import Parts
from agents.runs.progress import Reporter
from agents.sandbox.guest.text import clip
from agents.types import Caller, Request

Start = Callable[["Subagents", int, "Assignment"], Awaitable[Callable[[], Awaitable[Ending]]]]
"""Starts a team's numbered subagent, and returns the way to wait for it."""
ENDED = {"done": "done", "failed": "failed", "over_budget": "out of budget"}


class Assignment(Task):
    limits: RunLimits | None = None


@dataclass(eq=False)
class Subagents:
    """The team that a run has between two pauses."""

    id: str
    request: Request
    limits: RunLimits
    switches: Switches
    steps: Steps
    start: Start
    reporter: Reporter
    uncollected: list[int] = field(default_factory=list)
    _tasks: dict[int, Task] = field(default_factory=dict)
    _results: dict[int, Callable[[], Awaitable[Ending]]] = field(default_factory=dict)
    _doing: dict[int, str] = field(default_factory=dict)

    @property
    def room(self) -> int:
        return self.limits.subagents - len(self._tasks)

    async def tell(self, number: int, doing: str) -> None:
        self._doing[number] = doing
        lines = [f"{clip(task.prompt, 50)}: {self._doing[number]}" for number, task in self._tasks.items()]
        await self.reporter.update(subagents=lines)

    async def spawn(self, task: Task) -> int:
        number = len(self._tasks) + 1
        self._tasks[number] = task
        await self.tell(number, "waiting")
        self._results[number] = await self.start(self, number, Assignment(**dict(task), limits=self.limits))
        self.uncollected.append(number)
        return number

    async def collect(self, ids: Sequence[int]) -> dict[int, tuple[Task, Ending]]:
        known = [number for number in dict.fromkeys(ids) if number in self._tasks]
        # No guard: Stop reaches the subagents themselves, and their spending must settle first.
        endings = await self.steps.run("collect", list[Ending], partial(self._wait, known))
        self.uncollected = [number for number in self.uncollected if number not in known]
        for number, ending in zip(known, endings, strict=True):
            await self.tell(number, ENDED.get(ending.status, "stopped"))
        return {number: (self._tasks[number], ending) for number, ending in zip(known, endings, strict=True)}

    async def dismiss(self) -> None:
        """Stop those that are still working, and wait until they have."""

        async def stop() -> None:
            await self.switches.dismiss(self.id)
            await self._wait(self.uncollected)
            await self.switches.forget(self.id)

        if self.uncollected:
            await self.steps.run("dismiss", None, stop)

    async def _wait(self, numbers: Sequence[int]) -> list[Ending]:
        return list(await asyncio.gather(*(self._results[number]() for number in numbers)))


async def work(
    parts: Parts, request: Request, team: str, number: int, task: Assignment, teams: Mapping[str, Subagents]
) -> Ending:
    """The body of a subagent's workflow. After a restart its team may be in another process."""
    name, steps = f"subagent {number}", Steps(request.id, parts.trace)
    caller = Caller.of(request).model_copy(update={"agent": name, "writes": "refuse"})
    messages: list[Message] = []

    async def tell(doing: str) -> None:
        if team in teams:
            await teams[team].tell(number, doing)

    steps.on_wait = lambda why: teams[team].reporter.wait(why) if team in teams else None
    try:
        async with AsyncExitStack() as stack:
            lease = parts.sandboxes.lease(request.thread, user=request.user, subagent=name)
            is_stopped = partial(parts.switches.check, request.id, team)
            try:
                box = await guarded(partial(stack.enter_async_context, lease), is_stopped)
            except Halt as halt:  # With no step: a replay may have recorded others in its place.
                return halt.ending
            own = {
                "guard": parts.watch(caller, team).check,
                "limits": task.limits or RunLimits.of(parts.limits),
            }
            context = parts.context(request, caller, State(), box, steps, report=tell, **own)

            async def brief() -> Message:
                time = request.local_time(parts.ledger.zone)
                notes = await parts.knowledge.notes(caller, f"{task.prompt}\n{request.text}")
                paths = sorted(await box.listing())
                if notes:
                    figures.show(parts.trace, request.id, "a note", notes, is_data=False)
                notes = f"{notes}\n{await hints(parts.gate, parts.skills, caller, task.prompt)}".strip()
                return user(prompts.render("task", task=task, time=time, paths=paths, notes=notes))

            messages.append(await steps.run("brief", Message, brief, context.guard))
            actions = [action for action in parts.actions if action.for_subagents]
            ending = await Agent(context, parts.small_model, actions, messages).run()
    except Exception as error:
        ending = ending_for(error, request.id)
    if ending.question:  # Only the parent can ask for budget. What was found so far goes to it.
        ending = Ending(
            status=ending.status, answer=next((m.text for m in messages[::-1] if m.role == "tool"), "")
        )

    async def record() -> None:
        parts.trace.add(
            request.id,
            "subagent",
            agent=name,
            task=task.prompt,
            **ending.model_dump(exclude={"question", "check"}),
        )

    await steps.run("record", None, record)
    await tell(ENDED.get(ending.status, "stopped"))
    return ending
