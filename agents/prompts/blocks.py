"""The tagged blocks that the host adds to a request. They are found again by these patterns, since a thread's
history outlasts its speaker, and the next one may not be allowed them."""

import re
from collections.abc import Iterable

NOTES_BYTES = 2500
"""For one request. The channel's notes and the workspace's best match go in even past this."""
WORKSPACE_NOTES = re.compile(r"\A<workspace_notes>\n(.*?)</workspace_notes>\n?", re.DOTALL)
NOTE = re.compile(r'<note id="(\d+)">(.*?)</note>', re.DOTALL)
HINTED_SKILLS = re.compile(r"^<skills_that_may_fit>\n.*?^</skills_that_may_fit>\n?", re.DOTALL | re.MULTILINE)
HINTED_TOOLS = re.compile(r"^<tools_that_may_fit>\n.*?^</tools_that_may_fit>\n?", re.DOTALL | re.MULTILINE)


def without_taught(text: str) -> str:
    return HINTED_SKILLS.sub("", WORKSPACE_NOTES.sub("", text))


def workspace_notes_in(said: Iterable[str]) -> dict[int, str]:
    """By id, as each was last shown."""
    blocks = [match[1] for text in said if (match := WORKSPACE_NOTES.match(text))]
    last = {int(id): text for block in blocks for id, text in NOTE.findall(block)}
    return {id: text for id, text in last.items() if text != "[removed]"}
