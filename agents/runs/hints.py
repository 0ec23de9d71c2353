"""What arrives with a request to save the model a turn: the tools and the skills that fit it."""

import re

from agents import prompts
from agents.actions.tools import usable_by
from agents.loop import SKILLS_BYTES
from agents.model.messages import Message
from agents.prompts.blocks import HINTED_TOOLS
from agents.skills.library import Library
from agents.toolbox.catalogue import Catalogue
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


async def without_closed_tools(catalogue: Catalogue, person: str, past: list[Message]) -> list[Message]:
    """A history without the hints that told an earlier speaker of tools which `person` may not use."""
    entries = await catalogue.entries() if any(HINTED_TOOLS.search(m.text) for m in past) else []
    closed = [e for e in entries if e.rule.users is not None and person not in e.rule.users]
    marks = {f"tools.{entry.in_code}{end}" for entry in closed for end in ("(", " ->")}
    open_modules = {entry.stub.module for entry in entries if entry not in closed}
    marks |= {
        f"Notes on tools.{module}:" for module in {entry.stub.module for entry in closed} - open_modules
    }

    def if_open(hint: re.Match[str]) -> str:
        return "" if any(mark in hint[0] for mark in marks) else hint[0]

    return [message.model_copy(update={"text": HINTED_TOOLS.sub(if_open, message.text)}) for message in past]
