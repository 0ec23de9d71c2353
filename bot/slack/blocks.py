"""The Block Kit pieces that messages are built from."""

from agents.types import Json
from bot.slack.markdown import clip, escape, grouped

MAX_SECTIONS = 4


def mrkdwn(text: str) -> Json:
    """A text object, from text that is already escaped."""
    return {"type": "mrkdwn", "text": clip(text, 3000), "verbatim": True}


def header(text: str) -> Json:
    return {"type": "header", "text": {"type": "plain_text", "text": text}}


def section(text: str) -> Json:
    """A block, from text that is already escaped."""
    return {"type": "section", "text": mrkdwn(text)}


def button(label: str, action: str, value: str, style: str | None = None) -> Json:
    element = {"type": "button", "text": {"type": "plain_text", "text": label}, "action_id": action}
    return element | {"value": value} | ({"style": style} if style else {})


def small_print(text: str) -> Json:
    return {"type": "context", "elements": [mrkdwn(escape(text))]}


def listing(lines: list[str], rest: str) -> list[Json]:
    """Escaped lines as sections. `rest` says where to find those that do not fit."""
    groups = list(grouped((clip(line, 600) for line in lines), 2800))
    if more := sum(map(len, groups[MAX_SECTIONS:])):
        groups[MAX_SECTIONS - 1].append(f"… and {more} more. {rest}")
    return [section("\n".join(group)) for group in groups[:MAX_SECTIONS]]
