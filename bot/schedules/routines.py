"""A routine is a script, and the tools that it may call, pinned by approval after a rehearsal."""

import ast
import re
import uuid
from datetime import datetime
from functools import partial

import yaml

from agents.actions import skills
from agents.actions.base import Action, Observation, RunContext, State
from agents.actions.code import run_cell
from agents.actions.tools import CallTool
from agents.durable.steps import Steps, guarded
from agents.endings import Halt, answered
from agents.runs.parts import Parts
from agents.skills.skill import slug
from agents.types import Caller, ToolError, Value
from bot.schedules.definitions import Schedule
from bot.schedules.fires import request_for
from bot.schedules.store import ScheduleStore, StoredSchedule


class Rehearsal(Value):
    output: str
    files: list[str]
    tools: list[str]
    writes: dict[str, int]


async def rehearse(parts: Parts, caller: Caller, stored: StoredSchedule, time: datetime) -> Rehearsal:
    """Run the script as a fire would, in a fresh sandbox, with no write sent and no state saved."""
    schedule, catalogue, script = stored.schedule, parts.gate.catalogue, stored.schedule.script or ""
    # Its output is shown where it was asked for, so a tool must be allowed both there and at its destination.
    here = [entry.name for entry in await catalogue.entries(caller.model_copy(update={"via": "code"}))]
    if schedule.channel != caller.channel:  # A channel's notes are shown in no other.
        here = [name for name in here if not name.startswith("memory.")]
    request = (await request_for(stored, catalogue, caller.run_id, schedule.channel, time)).model_copy(
        update={"thread": caller.thread, "rehearsal": True, "only": here, "budget": caller.budget}
    )
    stage = f"rehearsal-{uuid.uuid4().hex}"
    as_fire = Caller.of(request).model_copy(update={"agent": "rehearsal"})
    try:
        async with parts.sandboxes.lease(stage, user=request.user, subagent="rehearsal") as box:
            context = parts.context(request, as_fire, State(), box, Steps(request.id, parts.trace))
            if schedule.skill:
                skill = (await parts.skills.seen_by(as_fire)).get(schedule.skill)
                await guarded(partial(skills.install, context, skill), context.guard)
            cell = await guarded(partial(run_cell, context, script, "Rehearsal"), context.guard)
            files = [path for path in await box.listing() if path.startswith("outputs/")]
    finally:
        await parts.sandboxes.clear(stage)
    if cell.result.error:
        raise ToolError(
            f"The rehearsal failed. It has no uploads and no earlier variables.\n{cell.result.error}"
        )
    # Also the tools of a branch that the rehearsal did not take.
    names, entries = names_in(script), await catalogue.entries(as_fire)
    named = {entry.name for entry in entries if f"tools.{entry.stub.module}.{entry.stub.function}" in names}
    staged = [write.tool for write in cell.staged]
    return Rehearsal(
        output=cell.result.output.strip(),
        files=files,
        tools=sorted(named | cell.called),
        writes={tool: staged.count(tool) for tool in staged},
    )


async def using(store: ScheduleStore, skill: str) -> list[tuple[str, str]]:
    """The name and channel of each schedule that runs the skill, or names it in its script or prompt."""
    return [
        (schedule.name, schedule.channel)
        for schedule in (stored.schedule for stored in await store.all())
        if (schedule.skill and f"-{slug(schedule.skill)}" in f"-{skill}")
        or f"skills/{skill}/" in (schedule.script or "")
        or f"-{skill}-" in "-".join(["", *re.findall(r"[^\W_]+", schedule.prompt.lower()), ""])
    ]


def names_in(script: str) -> set[str]:
    """What its code refers to, each by its full dotted name. Strings and comments name nothing."""
    nodes, imported, starred = list(ast.walk(ast.parse(script))), dict[str, str](), list[str]()
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {alias.asname: alias.name for alias in node.names if alias.asname}
        elif isinstance(node, ast.ImportFrom):
            imported |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
            starred += [f"{node.module}." for alias in node.names if alias.name == "*"]
    used = [ast.unparse(node).partition(".") for node in nodes if isinstance(node, ast.Name | ast.Attribute)]
    names = {imported.get(first, first) + dot + rest for first, dot, rest in used}
    return {*imported.values(), *names, *(module + name for module in starred for name in names)}


def export(schedule: Schedule) -> str:
    """The schedule as an entry for schedules.yaml. Its script goes in `<name>.py` beside that file."""
    keys = ("name", "cron", "timezone", "channel", "owner", "prompt", "skill", "args", "budget", "allow")
    entry = {key: value for key in keys if (value := getattr(schedule, key)) not in (None, "", {})}
    if schedule.script is not None:
        entry |= {"script": f"{schedule.name}.py", "tools": schedule.tools}
    return yaml.safe_dump([entry], sort_keys=False, allow_unicode=True)


class ProposeRoutine(Action):
    """Rehearse a standalone script in a fresh sandbox and, if it runs, ask for approval to repeat it.
    `name` is a few words with hyphens."""

    tool_name = "propose_routine"
    for_subagents = False

    script: str
    name: str = "routine"

    @property
    def label(self) -> str:
        return "Rehearsing the routine"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return context.request.routine is not None

    async def perform(self, context: RunContext) -> Observation:
        if (fixed := context.request.routine) is None:
            return Observation(text="Use tools.schedules.create(script=...) here.", failure="no routine")
        tool = "schedules.change" if "name" in fixed else "schedules.create"
        return await CallTool(name=tool, arguments=self.model_dump() | fixed).perform(context)


class SkipPost(Action):
    """End this scheduled run and post nothing, because there is nothing to report."""

    tool_name = "skip_post"
    for_subagents = False

    reason: str = ""

    @property
    def label(self) -> str:
        return "Nothing to report"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return context.request.schedule is not None and context.request.routine is None

    async def take(self, context: RunContext) -> Observation:
        if not await self.offered(context):
            return Observation(
                text="Only a scheduled run can do that. Answer instead.", failure="no schedule"
            )
        if await context.steps.run("doubt", bool, partial(_has_unknown_outcome, context)):
            return Observation(text="A write's outcome is unknown, so answer.", failure="unknown outcome")
        context.steps.note("skipped post", reason=self.reason)
        raise Halt(answered("").model_copy(update={"silent": True}))


async def _has_unknown_outcome(context: RunContext) -> bool:
    return any(
        write.state == "sending" for write in await context.gate.journal.attempted_by(context.request.id)
    )
