"""Trying a request before it is approved: in a fresh sandbox, with no write sent."""

import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from agents import endings
from agents.actions.base import RunContext, ScriptUse, State
from agents.driver.execute import execute
from agents.durable.steps import Guard, Steps, guarded
from agents.endings import Ending, Halt
from agents.model.messages import user
from agents.runs import runbooks
from agents.runs.parts import Parts
from agents.toolbox.builtin.runbooks import Trial
from agents.types import Caller, Request, SetupError, ToolError, jobs, placeholders

T = TypeVar("T")
AGENT = "rehearsal"
MODEL_STEPS = 6
MODEL_SECONDS = 60
"""The model's part is kept short, since the cell that asked for the rehearsal waits meanwhile."""


@dataclass(frozen=True)
class Rehearsed:
    ending: Ending
    script: ScriptUse | None
    files: list[str]


class Unrecorded(Steps):
    """A rehearsal is inside a step of the run that asked for it, and a step cannot have steps."""

    async def run(
        self, name: str, kind: type[T] | Any, work: Callable[[], Awaitable[T]], guard: Guard | None = None
    ) -> T:
        return await (guarded(work, guard) if guard else work())


async def rehearse(parts: Parts, request: Request, *, may_wake: bool) -> Rehearsed:
    """`request` has the id of the run that asks, and pays. Unless `may_wake`, its script wakes no model."""
    request = request.model_copy(update=await runbooks.settle(parts.runbooks, request, has_model=True))
    if request.refusal:
        raise ToolError(request.refusal)
    caller = Caller.of(request).model_copy(update={"agent": AGENT, "writes": "rehearse"})
    thread = f"rehearsal-{uuid.uuid4().hex}"
    await parts.gate.links.distrust(request.thread, request.events)
    try:
        async with parts.sandboxes.lease(thread, user=request.user, subagent=AGENT) as sandbox:
            context = parts.context(request, caller, State(), sandbox, Unrecorded(request.id, parts.trace))
            _shorten(context)
            ending = await execute(_job(request, may_wake), context)
            files = [path for path in await sandbox.listing() if path.startswith("outputs/")]
    except SetupError as error:
        raise ToolError(str(error)) from None
    finally:
        await parts.sandboxes.clear(thread)
    return Rehearsed(ending, context.script_calls, files)


async def rehearse_runbook(parts: Parts, caller: Caller, script: str, call: jobs.RunbookCall) -> Trial:
    """With the rights of the run that wants to save it. Raises ToolError."""
    asking = await parts.records.request(caller.run_id)
    same = asking.model_dump(include={"id", "thread", "user", "channel", "view", "budget", "timezone"})
    request = Request(**same, script=script, runbook=call, rehearsal=True)
    rehearsed = await rehearse(parts, request, may_wake=False)
    if rehearsed.ending.status != "done" or rehearsed.script is None:
        why = "The rehearsal failed. It has no uploads and no earlier variables."
        raise ToolError(f"{why}\n{rehearsed.ending.answer}")
    return Trial(placeholders.readable(rehearsed.ending.answer, {}), rehearsed.files, rehearsed.script.staged)


def _job(request: Request, may_wake: bool) -> jobs.Work:
    job = request.job
    assert not isinstance(job, jobs.Keyword)
    if may_wake:
        return job
    if isinstance(job, jobs.Script):
        return replace(job, may_wake=False)
    if isinstance(job, jobs.Skill) and job.script:
        return replace(job, script=replace(job.script, may_wake=False))
    return job


def _shorten(context: RunContext) -> None:
    """Give the model only the request's words, a few steps and a little time."""
    request, usual_guard = context.request, context.guard
    seconds = min(MODEL_SECONDS, context.sandbox.settings.timeout_seconds / 2)
    deadline: float | None = None

    async def read_request() -> None:
        context.messages.append(user("\n".join(filter(None, [request.text, request.brief]))))

    async def guard() -> None:
        nonlocal deadline
        await usual_guard()
        if context.state.scripted or not context.state.heard:
            return
        deadline = deadline or time.monotonic() + seconds
        if time.monotonic() > deadline:
            late = f"(The model was still working after {seconds:g} s, which is all that a rehearsal gets.)"
            raise Halt(endings.answered(late))

    context.read_request, context.guard = read_request, guard
    context.limits = context.limits.model_copy(update={"steps": MODEL_STEPS})
    context.actions = [action for action in context.actions if action.for_subagents or action.for_rehearsals]
