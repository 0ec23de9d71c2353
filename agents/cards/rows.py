"""A card's rows in plain words, the same in Slack and in the terminal."""

import json
import re

from agents.toolbox.placeholders import PLACEHOLDER
from agents.types import Allowance, Card, Json


def count(writes: int) -> str:
    return f"{writes} write{'' if writes == 1 else 's'}"


def write_rows(card: Card) -> list[str]:
    """One line for each write, with nothing left out. Rows are counted from 1."""
    rows = {write.number: row for row, write in enumerate(card.writes, 1)}

    def refer(match: re.Match[str]) -> str:
        source = f"row {rows[int(match[1])]}" if int(match[1]) in rows else "an earlier write"
        return f"\u27e8{match[2][1:] or 'result'} from {source}\u27e9"

    return [
        PLACEHOLDER.sub(refer, f"{write.tool} {_arguments(write.arguments)}".strip()) for write in card.writes
    ]


def allowance_row(allowance: Allowance) -> str:
    fixed = f", only with {_arguments(allowance.arguments)}" if allowance.arguments else ""
    return f"{allowance.tool}, up to {allowance.count} time{'' if allowance.count == 1 else 's'}{fixed}"


def visible(text: str, keep: str = "") -> str:
    """What people approve must be what they see, so invisible characters outside `keep` are spelled out."""
    return "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)


def _arguments(arguments: dict[str, Json]) -> str:
    text = ", ".join(f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in arguments.items())
    return visible(text)
