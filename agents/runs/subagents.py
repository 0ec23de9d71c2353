"""Subagents: each is a child workflow with a fresh context and its own kernel, on the parent's budget."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from agents import prompts
from agents.actions.base import State, Task
from agents.durable.steps import Steps, ending_for
from agents.endings import Ending
from agents.loop import Agent
from agents.model.messages import Message, user
from agents.runs.parts import Parts
from agents.types import Caller, Request

Start = Callable[[str, int, Task], Awaitable[Callable[[], Awaitable[Ending]]]]
"""Starts a team's numbered subagent, and returns the way to wait for it."""
ENDED = {"done": "done", "failed": "failed", "over_budget": "out of budget"}


class Subagents:
    """The team of one stretch of a run."""

    def __init__(
        self, id: str, parts: Parts, steps: Steps, start: Start, changed: Callable[[], Awaitable[None]]
    ) -> None:
        self.id = id
        self.parts = parts
        self.steps = steps
        self._start = start
        self._changed = changed
        self._tasks: dict[int, Task] = {}
        self._results: dict[int, Callable[[], Awaitable[Ending]]] = {}
        self._doing: dict[int, str] = {}
        self.uncollected: list[int] = []

    @property
    def room(self) -> int:
        return self.parts.limits.subagents - len(self._tasks)

    @property
    def lines(self) -> list[str]:
        return [f"{_brief(task.prompt)}: {self._doing[number]}" for number, task in self._tasks.items()]

    async def tell(self, number: int, doing: str) -> None:
        self._doing[number] = doing
        await self._changed()

    async def spawn(self, task: Task) -> int:
        number = len(self._tasks) + 1
        self._tasks[number], self._doing[number] = task, "waiting"
        self._results[number] = await self._start(self.id, number, task)
        self.uncollected.append(number)
        return number

    async def collect(self, ids: Sequence[int]) -> dict[int, tuple[Task, Ending]]:
        known = [number for number in dict.fromkeys(ids) if number in self._tasks]
        # No guard: Stop reaches the subagents themselves, and their spending must settle first.
        endings = await self.steps.run("collect", list[Ending], partial(self._wait, known))
        self.uncollected = [number for number in self.uncollected if number not in known]
        for number, ending in zip(known, endings, strict=True):
            self._doing[number] = ENDED.get(ending.status, "stopped")
        return {number: (self._tasks[number], ending) for number, ending in zip(known, endings, strict=True)}

    async def dismiss(self) -> None:
        """Stop those that are still working, and wait until they have."""

        async def stop() -> None:
            await self.parts.gate.switches.dismiss(self.id)
            await self._wait(self.uncollected)
            await self.parts.gate.switches.forget(self.id)

        if self.uncollected:
            await self.steps.run("dismiss", None, stop)

    async def _wait(self, numbers: Sequence[int]) -> list[Ending]:
        return list(await asyncio.gather(*(self._results[number]() for number in numbers)))


async def work(
    parts: Parts, request: Request, team: str, number: int, task: Task, tell: Callable[[str], Awaitable[None]]
) -> Ending:
    """The body of a subagent's workflow."""
    name, steps = f"subagent {number}", Steps(request.id, parts.gate.trace)
    caller = Caller.of(request).model_copy(update={"agent": name, "writes": "refuse"})
    messages: list[Message] = []

    try:
        async with parts.sandboxes.lease(request.thread, user=request.user, subagent=name) as box:
            context = parts.context(request, caller, State(), box, steps, team)

            async def brief() -> Message:
                time = context.local_time(request)
                return user(prompts.render("task", task=task, time=time, paths=sorted(await box.listing())))

            messages.append(await steps.run("brief", Message, brief, context.guard))
            actions = [action for action in parts.actions if action.for_subagents]
            ending = await Agent(
                context, parts.small_model, actions, parts.limits, messages, None, tell
            ).run()
    except Exception as error:
        ending = ending_for(error, request.id)
    if ending.question:  # Only the parent can ask for budget. What was found so far goes to it.
        ending = Ending(
            status=ending.status, answer=next((m.text for m in messages[::-1] if m.role == "tool"), "")
        )

    async def record() -> None:
        parts.gate.trace.add(
            request.id, "subagent", agent=name, task=task.prompt, **ending.model_dump(exclude={"question"})
        )

    await steps.run("record", None, record)
    await tell(ENDED.get(ending.status, "stopped"))
    return ending


def _brief(prompt: str) -> str:
    line = " ".join(prompt.split())
    return line if len(line) <= 50 else f"{line[:49]}\u2026"
