"""Bringing a skill into a run: its instructions to the model, its files and settings to the sandbox."""

import asyncio
import json

from agents import figures, prompts
from agents.actions.base import Action, Observation, RunContext
from agents.actions.code import run_own_code
from agents.actions.tools import usable
from agents.skills.settings import SkillSettings
from agents.skills.skill import Skill
from agents.types import ToolError
from agents.types.audience import MEMBERS

MAX_MATCHES = 8
WRITE_SETTINGS = "__import__('pathlib').Path({path!r}).write_text({text!r}, 'utf-8')"


async def unmet_need(context: RunContext, skill: Skill) -> str | None:
    return None if skill.can_run_with([entry.name for entry in await usable(context)]) else skill.needs_hint


async def install(context: RunContext, skill: Skill) -> str:
    """Returns the skill's instructions."""
    request, library, zone = context.request, context.skills, context.ledger.zone
    args = context.skill_settings.get(skill.name, SkillSettings()).args_for(request.channel) | request.args
    await context.gate.links.trust(request.thread, json.dumps(args, ensure_ascii=False))
    if skill.taught:
        await context.gate.provenance.narrow(request.id, MEMBERS)
    # Other skills make their documents with `documents`, so a team's own copy of that comes too.
    needed = [other for other in library.all() if library.is_bundled(other) or other.name == "documents"]
    await context.sandbox.mount_skills(await asyncio.to_thread(library.folders, [*needed, skill]))
    settings = {
        "now": request.created_at.astimezone(zone).isoformat(),
        "timezone": zone.key,
        "channel": request.channel,
        "words": request.text,
        "since": request.since.astimezone(zone).isoformat() if request.since else None,
        "previous": request.previous,
        "thread_ts": request.address.get("thread_ts"),
        "position": request.position,
        "scheduled": request.schedule is not None,
        "args": args,
    }
    code = WRITE_SETTINGS.format(path=f"inputs/{skill.name}.json", text=json.dumps(settings))
    if error := (await run_own_code(context, code)).error:
        raise ToolError(f"The skill {skill.name} could not be set up: {error}")
    figures.show(context.steps.trace, request.id, "a skill", skill.body, is_data=False)
    return prompts.render("skill", skill=skill)


class LoadSkill(Action):
    """Load a skill's instructions by name, or search the skills by keywords."""

    tool_name = "load_skill"
    does_work = False

    name: str

    @property
    def label(self) -> str:
        return f"Loading {self.name}"

    async def perform(self, context: RunContext) -> Observation:
        library = await context.skills.seen_by(context.caller)
        try:
            skill = library.get(self.name)
        except LookupError as error:
            rows = [f"{s.name}: {s.description[:200]}" for s in library.search(self.name)[:MAX_MATCHES]]
            return Observation(text="\n".join(["Load one of these by name:", *rows]) if rows else str(error))
        if hint := await unmet_need(context, skill):
            return Observation(text=f"{skill.name} cannot be used here. Tell the requester: {hint}")
        return Observation(text=f"Loaded {skill.name}.", pinned=await install(context, skill))
