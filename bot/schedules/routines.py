"""A routine is a script, and the tools that it may call, pinned by approval after a rehearsal."""

import re
from functools import partial

import yaml

from agents.actions.base import Action, Observation, RunContext
from agents.actions.runbooks import AS_RUNBOOK
from agents.actions.tools import call_directly
from agents.endings import Halt, answered
from agents.skills.skill import slug
from bot.schedules.definitions import Schedule
from bot.schedules.store import ScheduleStore


async def using(store: ScheduleStore, skill: str) -> list[tuple[str, str]]:
    """The name and channel of each schedule that runs the skill, or names it in its script or prompt."""
    return [
        (schedule.name, schedule.channel)
        for schedule in (stored.schedule for stored in await store.all())
        if (schedule.skill and f"-{slug(schedule.skill)}" in f"-{skill}")
        or f"skills/{skill}/" in (schedule.script or "")
        or f"-{skill}-" in "-".join(["", *re.findall(r"[^\W_]+", schedule.prompt.lower()), ""])
    ]


def export(schedule: Schedule) -> str:
    """The schedule as an entry for schedules.yaml. Its script goes in `<name>.py` beside that file."""
    keys = ("name", "cron", "timezone", "channel", "owner", "prompt", "skill", "args", "budget", "allow")
    entry = {
        key: getattr(schedule, key)
        for key in (*keys, "runbook", "script_allow", "daily_budget", "daily_writes", "notify")
    }
    if schedule.replace:
        entry["replace"] = True
    if schedule.watch:
        entry["when"] = schedule.watch.model_dump(exclude_none=True)
    entry = {key: value for key, value in entry.items() if value not in (None, "", {}, [])}
    if schedule.script is not None:
        entry["script"] = f"{schedule.name}.py"
    if schedule.tools is not None:
        entry["tools"] = schedule.tools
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
        return context.request.routine not in (None, AS_RUNBOOK)

    async def perform(self, context: RunContext) -> Observation:
        if (fixed := context.request.routine) is None or fixed == AS_RUNBOOK:
            return Observation(text="Use tools.schedules.create(script=...) here.", failure="no routine")
        tool = "schedules.change" if "name" in fixed else "schedules.create"
        return await call_directly(context, tool, self.model_dump() | fixed)


class SkipPost(Action):
    """End this scheduled run and post nothing, because there is nothing to report."""

    tool_name = "skip_post"
    for_subagents = False
    for_rehearsals = True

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
