"""With no model to read a request, the skill that it names is what it asks for."""

import re
from collections.abc import Iterable

from agents.skills.skill import Skill


def named_in(text: str, skills: Iterable[Skill]) -> str | None:
    """The one skill with a script whose whole name is in the text, with hyphens or spaces."""
    named = [
        skill.name
        for skill in skills
        if skill.script
        and re.search(rf"(?i)(?<![\w-]){'[- ]'.join(map(re.escape, skill.name.split('-')))}(?![\w-])", text)
    ]
    return named[0] if len(named) == 1 else None
