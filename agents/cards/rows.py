"""A card's rows in plain words, the same in Slack and in the terminal."""

import json
import re

from agents.sandbox.guest.text import counted
from agents.toolbox.placeholders import PLACEHOLDER
from agents.types import Allowance, Card, Json


def count(writes: int) -> str:
    return f"{writes} write{'' if writes == 1 else 's'}"


def write_rows(card: Card) -> list[str]:
    """One line for each write, with nothing left out. Rows are counted from 1."""
    return [_line(card, write.tool, write.arguments) for write in card.writes]


def apart(card: Card, *, name_each: bool = False) -> tuple[list[str], list[str]]:
    """A line for what the writes to each tool share, and a line for what is each write's own."""
    by_tool: dict[str, list[dict[str, Json]]] = {}
    for write in card.writes:
        by_tool.setdefault(write.tool, []).append(write.arguments)
    common = {tool: _common(calls) for tool, calls in by_tool.items()}
    is_lifted = len(by_tool) == 1 and not name_each and (len(card.writes) > 2 or any(common.values()))
    if is_lifted:
        shared = [_line(card, f"Each is {tool}{' with' * bool(same)}", same) for tool, same in common.items()]
    else:
        shared = [_line(card, f"Each {tool} has", same) for tool, same in common.items() if same]
    rows = []
    for write in card.writes:
        own = {key: value for key, value in write.arguments.items() if key not in common[write.tool]}
        rows.append(_line(card, "" if is_lifted else write.tool, own) or "(just that)")
    return shared, rows


def allowance_row(allowance: Allowance) -> str:
    fixed = f", only with {_arguments(allowance.arguments)}" if allowance.arguments else ""
    return f"{allowance.tool}, up to {counted(allowance.count, 'time')}{fixed}"


def visible(text: str, keep: str = "") -> str:
    """What people approve must be what they see, so invisible characters outside `keep` are spelled out."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def _common(calls: list[dict[str, Json]]) -> dict[str, Json]:
    def is_shared(key: str) -> bool:  # As JSON, since Python takes 1 for true.
        return all(key in call for call in calls) and len({json.dumps(call[key]) for call in calls}) == 1

    return {key: value for key, value in calls[0].items() if len(calls) > 1 and is_shared(key)}


def _line(card: Card, lead: str, arguments: dict[str, Json]) -> str:
    def refer(match: re.Match[str]) -> str:
        rows = (f"row {row}" for row, write in enumerate(card.writes, 1) if write.number == int(match[1]))
        return f"\u27e8{match[2][1:] or 'result'} from {next(rows, 'an earlier write')}\u27e9"

    return PLACEHOLDER.sub(refer, f"{lead} {_arguments(arguments)}".strip())


def _arguments(arguments: dict[str, Json]) -> str:
    text = ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return visible(text)
