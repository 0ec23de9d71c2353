"""Trying a schedule before it is approved: in a fresh sandbox, with no write sent and no state saved."""

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from functools import partial
from typing import Any, TypeVar

from pydantic import Field

from agents.actions import skills
from agents.actions.base import RunContext, State
from agents.actions.code import run_cell
from agents.durable.steps import Guard, Steps, guarded
from agents.loop import Agent
from agents.model import history
from agents.model.messages import user
from agents.runs.parts import Parts
from agents.types import Caller, Json, ToolError, Value
from bot.schedules.events import Event
from bot.schedules.fires import request_for
from bot.schedules.routines import SkipPost, names_in
from bot.schedules.store import StoredSchedule

T = TypeVar("T")
MODEL_STEPS = 6
MODEL_SECONDS = 60


class Rehearsal(Value):
    output: str
    files: list[str] = Field(default_factory=list)
    tools: list[str] = Field(default_factory=list)
    """Those that its script needs."""
    writes: dict[str, int] = Field(default_factory=dict)
    """Those that its script made."""
    woke: bool = False


class Unrecorded(Steps):
    """A rehearsal is inside a step of the run that asked for it, and a step cannot have steps."""

    async def run(
        self, name: str, kind: type[T] | Any, work: Callable[[], Awaitable[T]], guard: Guard | None = None
    ) -> T:
        return await (guarded(work, guard) if guard else work())


async def rehearse(
    parts: Parts,
    under_way: dict[str, list[Json]],
    caller: Caller,
    stored: StoredSchedule,
    time: datetime,
    events: Sequence[Event],
) -> Rehearsal:
    """Run it as a fire would. The model takes part only when there is an event to try it on.

    Its events are in `under_way` meanwhile, by run, where `this_fire` finds them.
    """
    schedule, catalogue = stored.schedule, parts.gate.catalogue
    # Its output is shown where it was asked for, so a tool must be allowed both there and at its destination.
    here = [entry.name for entry in await catalogue.entries(caller.model_copy(update={"via": "code"}))]
    if schedule.channel != caller.channel:  # A channel's notes are shown in no other.
        here = [name for name in here if not name.startswith("memory.")]
    usual = parts.ledger.settings.run
    request = await request_for(stored, catalogue, caller.run_id, schedule.channel, time, usual, events)
    request = request.model_copy(
        update={"thread": caller.thread, "rehearsal": True, "only": here, "budget": caller.budget}
    )
    await parts.gate.links.distrust(caller.thread, request.events)
    stage = f"rehearsal-{uuid.uuid4().hex}"
    as_fire = Caller.of(request).model_copy(update={"agent": "rehearsal"})
    under_way[caller.run_id] = request.events
    try:
        async with parts.sandboxes.lease(stage, user=request.user, subagent="rehearsal") as box:
            context = parts.context(request, as_fire, State(), box, Unrecorded(request.id, parts.trace))
            instructions, rehearsal = "", Rehearsal(output="")
            if schedule.skill:
                skill = (await parts.skills.seen_by(as_fire)).get(schedule.skill)
                instructions = await guarded(partial(skills.install, context, skill), context.guard)
            if schedule.script is not None:
                rehearsal = await _script(context, schedule.script)
            if events and (schedule.script is None or rehearsal.woke):
                answer = await _model(parts, context, instructions, rehearsal.output)
                rehearsal = rehearsal.model_copy(update={"output": answer})
            files = [path for path in await box.listing() if path.startswith("outputs/")]
    except ToolError as error:
        if schedule.watch and not events:
            raise ToolError(f"{error}\nNo post of the past week matches, so `events` was empty.") from None
        raise
    finally:
        under_way.pop(caller.run_id, None)
        await parts.sandboxes.clear(stage)
    return rehearsal.model_copy(update={"files": files})


async def _script(context: RunContext, script: str) -> Rehearsal:
    cell = await guarded(partial(run_cell, context, script, "Rehearsal"), context.guard)
    if cell.result.error:
        raise ToolError(
            f"The rehearsal failed. It has no uploads and no earlier variables.\n{cell.result.error}"
        )
    # Also the tools of a branch that the rehearsal did not take.
    names, entries = names_in(script), await context.gate.catalogue.entries(context.caller)
    named = {entry.name for entry in entries if f"tools.{entry.stub.module}.{entry.stub.function}" in names}
    staged = [write.tool for write in cell.staged]
    return Rehearsal(
        output=cell.result.output.strip(),
        tools=sorted(named | cell.called),
        writes={tool: staged.count(tool) for tool in staged},
        woke="schedules.wake" in cell.called,
    )


async def _model(parts: Parts, context: RunContext, instructions: str, printed: str) -> str:
    """What it would post. It is kept short, since the cell that asked for the card waits meanwhile."""
    request, seconds = context.request, min(MODEL_SECONDS, context.box.settings.timeout_seconds / 2)
    said = [request.text, request.brief, printed and f"[The script printed:]\n{printed}"]
    messages = [user("\n".join(filter(None, said)))]
    if instructions:
        history.pin(messages, instructions)
    context.limits = context.limits.model_copy(update={"steps": MODEL_STEPS})
    actions = [action for action in parts.actions if action.for_subagents or action is SkipPost]
    try:
        async with asyncio.timeout(seconds):
            ending = await Agent(context, parts.model, actions, messages).run()
    except TimeoutError:
        return f"(The model was still working after {seconds:g} s, which is all that a rehearsal gets.)"
    return ending.answer or (f"({ending.question.summary})" if ending.question else "")
