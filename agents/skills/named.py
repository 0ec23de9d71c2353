"""The skill that a request names. With no model it is what runs, and a model is saved a turn to load it."""

import re
from collections.abc import Iterable

from agents.skills.skill import Skill


def named_in(text: str, skills: Iterable[Skill]) -> str | None:
    """The one skill with a script whose whole name is in the text, with hyphens or spaces."""
    named = [skill.name for skill in skills if skill.script and re.search(_pattern(skill.name), text)]
    return named[0] if len(named) == 1 else None


def _pattern(name: str) -> str:
    """A word may have a hyphen that the name lacks, as in "post-mortem"."""
    words = ("-?".join(map(re.escape, word)) for word in name.split("-"))
    return rf"(?i)(?<![\w-]){'[- ]'.join(words)}(?![\w-])"
