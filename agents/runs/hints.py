"""What arrives with a request to save the model a turn: the tools and the skills that fit it."""

from agents import prompts
from agents.actions.tools import usable_by
from agents.loop import SKILLS_BYTES
from agents.skills.library import Library
from agents.toolbox.gate import Gate
from agents.toolbox.suggestions import fit, suggest
from agents.types import Caller

MATCHING_SKILLS = 3
DESCRIPTIONS_BYTES = 1100
"""Room for the longest that a skill may have."""


async def hints(gate: Gate, library: Library, caller: Caller, text: str, known: str = "") -> str:
    """`known` is what the model has been told in this thread."""
    entries = await usable_by(gate.catalogue, caller)
    tools = await suggest(entries, gate.catalogue.toolsets, await gate.usage.all(), text, known)
    library = await library.seen_by(caller)
    listed = library.overview(SKILLS_BYTES) + known
    matching = (f"{skill.name}: {skill.description}" for skill in library.search(text)[:MATCHING_SKILLS])
    skills = fit((line for line in matching if line not in listed), DESCRIPTIONS_BYTES)
    return prompts.render("hints", tools=tools, skills=skills)
