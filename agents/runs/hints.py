"""What arrives with a request to save a turn: the tools, skills, runbooks and past runs that fit it."""

from collections.abc import Sequence

from agents import prompts
from agents.actions.tools import audience_of, usable_by
from agents.driver.loop import SKILLS_BYTES
from agents.model.messages import Part
from agents.runbooks.library import RunbookLibrary
from agents.runbooks.runbook import Runbook
from agents.skills.library import Library
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.gate import Gate
from agents.toolbox.recall.hints import past_runs
from agents.toolbox.recall.sight import Recall
from agents.toolbox.recall.toolset import RunTools
from agents.toolbox.suggestions import fit, suggest
from agents.types import Caller, Request, ToolError
from agents.types.audience import EVERYONE, MEMBERS, Audience, Standing, may_read
from dayshift_guest.text import clip

MATCHING_SKILLS = 3
MATCHING_RUNBOOKS = 3
MOST_CLOSED = 8
FOR_A_FIRE = "fire"
DESCRIPTIONS_BYTES = 1100
"""Room for the longest that a skill may have."""


async def hints(gate: Gate, library: Library, caller: Caller, text: str, known: str = "") -> list[Part]:
    """`known` is what the model has been told in this thread."""
    entries = await usable_by(gate.catalogue, caller)
    return [
        *await _tools(gate, entries, caller, text, known),
        *await _closed(gate.catalogue, caller, known),
        *_skills(await library.seen_by(caller), entries, text, known),
    ]


async def _tools(gate: Gate, entries: Sequence[Entry], caller: Caller, text: str, known: str) -> list[Part]:
    about = f"{text} {FOR_A_FIRE}" if caller.schedule else text
    lines = await suggest(entries, gate.catalogue.toolsets, await gate.uses(caller), about, known)
    if closed := await gate.catalogue.closed_sources(caller):
        notice = f"The team's other sources are closed here, because {next(iter(closed.values()))}"
        lines = lines if notice in known else f"{lines}\n{notice}".strip()
    if not lines:
        return []
    hint = prompts.render("hints", tools=lines, skills=[])
    return [Part(origin="tool hints", text=hint, audience=audience_of(entries))]


async def _closed(catalogue: Catalogue, caller: Caller, known: str) -> list[Part]:
    """What else the model would look for in vain. Only full members are told such names."""
    reader = await catalogue.reader(caller)
    if reader and not may_read(reader, MEMBERS):
        audience = EVERYONE
        lines = [f"[The workspace's notes and other channels are closed here, because {reader.reason}.]"]
    else:
        # It may be untrue of the next speaker.
        audience = Audience(standing=Standing.MEMBER, users=frozenset({caller.user}))
        limited = await catalogue.limited_sources_and_tools(caller)
        lines = [f"[{name} is closed to this request, because {reason}]" for name, reason in limited.items()]
    notice = "\n".join(line for line in lines[:MOST_CLOSED] if line not in known)
    return [Part(origin="tool hints", text=notice, audience=audience)] if notice else []


def _skills(library: Library, entries: Sequence[Entry], text: str, known: str) -> list[Part]:
    listed = library.overview(SKILLS_BYTES, [entry.name for entry in entries]) + known
    matching = library.search(text)[:MATCHING_SKILLS]
    described = (f"{skill.name}: {skill.description}" for skill in matching)
    lines = fit((line for line in described if line not in listed), DESCRIPTIONS_BYTES)
    if not lines:
        return []
    audience = MEMBERS if any(skill.taught for skill in matching) else EVERYONE
    return [
        Part(origin="skill hints", text=prompts.render("hints", tools="", skills=lines), audience=audience)
    ]


async def runbook_hints(library: RunbookLibrary, caller: Caller, text: str, known: str) -> list[Part]:
    matching = (await library.seen_by(caller)).search(text)[:MATCHING_RUNBOOKS]
    lines = fit((line for line in map(_described, matching) if line not in known), DESCRIPTIONS_BYTES)
    if not lines:
        return []
    audience = MEMBERS if any(runbook.version for runbook in matching) else EVERYONE
    return [Part(origin="skill hints", text=prompts.render("runbook_hints", lines=lines), audience=audience)]


async def run_hints(
    catalogue: Catalogue, recall: Recall, request: Request, caller: Caller, alerts: Sequence[str], known: str
) -> list[Part]:
    """None for a fire, which is told of its own last time, nor for an eval, which must not see its answer."""
    if request.schedule or request.rehearsal or not isinstance(catalogue.toolsets.get("runs"), RunTools):
        return []
    try:
        await catalogue.resolve("runs.read", caller)
    except ToolError:  # The rules close it.
        return []
    return await past_runs(recall, request, caller, alerts, known)


def _described(runbook: Runbook) -> str:
    helps = "".join(f" {each.name}: {clip(each.help, 80)}" for each in runbook.parameters if each.help)
    return clip(f"{runbook.usage}: {clip(runbook.description, 250)}{helps}", 700)
