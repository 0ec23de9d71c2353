"""A card's rows in plain words, the same in every view."""

import json
import re

from agents.types.base import Json
from agents.types.decisions import Write
from agents.types.placeholders import PLACEHOLDER
from agents.types.requests import Allowance

BLANK = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0d\U000e0100-\U000e01ef]"
    "|(?<![\u2030-\u3299\U0001f000-\U0001faff])[\ufe0e\ufe0f]"
)
"""Python calls these printable, but they show as nothing. One selector after a symbol only makes an emoji."""
MAX_OLD_VALUE = 200
"""Characters that a row shows of what a write replaces. The audit has the whole."""
MAX_GIST = 150


def count(writes: int) -> str:
    return f"{writes} write{'' if writes == 1 else 's'}"


def write_rows(writes: list[Write]) -> list[str]:
    """One line for each write, with nothing left out. Rows are counted from 1."""
    return [_line(writes, _labelled(write.tool, write.label), _pairs(write)) for write in writes]


def gist_of(writes: list[Write]) -> str:
    """The start of the first write, and how many follow it."""
    if not writes:
        return ""
    first = _line(writes, writes[0].tool, _pairs(writes[0]))
    if len(first) > MAX_GIST:
        first = f"{first[:MAX_GIST]}\u2026"
    return f"{first}, and {len(writes) - 1} more" if writes[1:] else first


def apart(writes: list[Write], *, name_each: bool = False) -> tuple[list[str], list[str]]:
    """A line for what the writes to each tool share, and a line for what is each write's own."""
    pairs = [_pairs(write) for write in writes]
    by_tool: dict[str, list[dict[str, str]]] = {}
    for write, its_pairs in zip(writes, pairs, strict=True):
        by_tool.setdefault(write.tool, []).append(its_pairs)
    common = {tool: _common(calls) for tool, calls in by_tool.items()}
    is_lifted = len(by_tool) == 1 and not name_each and (len(writes) > 2 or any(common.values()))
    labels = {write.label for write in writes}
    is_label_lifted = is_lifted and len(labels) == 1
    if is_lifted:
        [(tool, same)] = common.items()
        if is_label_lifted:
            tool = _labelled(tool, *labels)
        shared = [_line(writes, f"Each is {tool} with" if same else f"Each is {tool}", same)]
    else:
        shared = [_line(writes, f"Each {tool} has", same) for tool, same in common.items() if same]
    rows = []
    for write, its_pairs in zip(writes, pairs, strict=True):
        own = {key: pair for key, pair in its_pairs.items() if key not in common[write.tool]}
        lead = _labelled("" if is_lifted else write.tool, "" if is_label_lifted else write.label)
        row = _line(writes, lead, own) or "(just that)"
        why = f": {visible(write.since)}" if write.since else ""
        rows.append(f"(held back{why}) {row}" if write.is_held_back else row)
    return shared, rows


def allowance_row(allowance: Allowance) -> str:
    fixed = f", only with {_arguments(allowance.arguments)}" if allowance.arguments else ""
    times = "time" if allowance.count == 1 else "times"
    return f"{allowance.tool}, up to {allowance.count:,} {times}{fixed}"


def visible(text: str, keep: str = "") -> str:
    """What people approve must be what they see, so invisible characters outside `keep` are spelled out."""
    printable = "".join(c if c.isprintable() or c in keep else ascii(c)[1:-1] for c in text)
    return BLANK.sub(lambda blank: ascii(blank[0])[1:-1], printable)


def _labelled(tool: str, label: str) -> str:
    return f"{tool} ({visible(label)})" if label else tool


def _common(calls: list[dict[str, str]]) -> dict[str, str]:
    def is_shared(key: str) -> bool:
        return len({call.get(key) for call in calls}) == 1

    return {key: pair for key, pair in calls[0].items() if len(calls) > 1 and is_shared(key)}


def _line(writes: list[Write], lead: str, pairs: dict[str, str]) -> str:
    def refer(match: re.Match[str]) -> str:
        rows = (f"row {row}" for row, write in enumerate(writes, 1) if write.number == int(match[1]))
        return f"\u27e8{match[2][1:] or 'result'} from {next(rows, 'an earlier write')}\u27e9"

    return PLACEHOLDER.sub(refer, f"{lead} {visible(', '.join(pairs.values()))}".strip())


def _pairs(write: Write) -> dict[str, str]:
    """Each argument as it is shown. The host's remarks stand outside its quotes, where no value can."""
    pairs = {}
    for key, value in (write.shown or write.arguments).items():
        names = write.names.get(key, {})
        remarks = [name if id == str(value) else f"{_json(id)} is {name}" for id, name in names.items()]
        if key in write.before:
            remarks += _old_values("", write.before[key], value)
        pairs[key] = _pair(key, value) + (f" ({'; '.join(remarks)})" if remarks else "")
    return pairs


def _old_values(path: str, old: Json, new: Json) -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        paths = {key: f"{path}.{key}" if path else key for key in old}
        return [each for key in old for each in _old_values(paths[key], old[key], new.get(key))]
    shown = _json(old)
    if len(shown) > MAX_OLD_VALUE:
        shown = _json(f"{str(old)[:MAX_OLD_VALUE]}\u2026")
    return [f"{_name(path)} was {shown}".lstrip()]


def _arguments(arguments: dict[str, Json]) -> str:
    return visible(", ".join(_pair(key, value) for key, value in arguments.items()))


def _pair(key: str, value: Json) -> str:
    return f"{_name(key)}: {_json(value)}"


def _json(value: Json) -> str:
    return json.dumps(value, ensure_ascii=False)


def _name(key: str) -> str:
    """In quotes if it could pass for more than one argument."""
    return json.dumps(key, ensure_ascii=False) if re.search(r'[:,"()]', key) else key
