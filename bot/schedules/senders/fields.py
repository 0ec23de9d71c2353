"""Picking values out of a body, any part of which may be missing or of another type."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice

import jmespath
from pydantic import TypeAdapter

from agents.secrets import redact
from agents.types import Json

MAX_KEY = 300
MAX_LINE = 300
MAX_LINES = 10
SEARCHED = 5000
"""Enough to hold the whole of a secret that begins in what is shown."""
TITLES = ("title", "summary", "subject", "alert", "alertname", "message", "text", "name", "description")
PLAIN_URL = re.compile(r"https?://[\w.-]+(:\d+)?([/?#][^\s<>|`]{0,1500})?", re.ASCII)
"""With no user name to pass for a host, and nothing that would end a link in Slack."""
TIME = TypeAdapter(datetime)


def pick(expression: str | None, data: Json) -> Json:
    with suppress(ValueError, TypeError, OverflowError, RecursionError):
        return jmespath.search(expression, data) if expression else None
    return None


def line(value: Json) -> str:
    """Masked before it is cut, since half a secret is no longer recognised."""
    if value is None or isinstance(value, dict | list):
        return ""
    text = " ".join(redact(str(value)[:SEARCHED]).split()).encode(errors="replace").decode()
    return text if len(text) <= MAX_LINE else f"{text[: MAX_LINE - 1]}…"


def as_key(value: Json) -> str | None:
    """A list of parts is a key too, unless every part is missing."""
    parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]
    if all(part is None or part == "" for part in parts):
        return None
    key = value if isinstance(value, str) else json.dumps(value, sort_keys=True, ensure_ascii=False)
    if len(key) <= MAX_KEY:
        return key
    return f"{key[: MAX_KEY - 17]}…{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:16]}"


def as_time(value: Json) -> datetime | None:
    """Go writes the year 1 for no time."""
    with suppress(ValueError, OverflowError):
        time = TIME.validate_python(value)
        if time.year > 1970:
            return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    return None


def as_link(value: Json) -> str | None:
    return value if isinstance(value, str) and PLAIN_URL.fullmatch(value) else None


def describe(text: str, data: Json) -> tuple[str, list[str]]:
    """A title, if it has one, and a few lines for a body whose sender is unknown."""
    if not isinstance(data, dict | list):
        first, *rest = [*islice(filter(None, map(line, text[:SEARCHED].splitlines())), MAX_LINES + 1)] or [""]
        return first, rest
    named = next((key for key in TITLES if line(pick(key, data))), None)
    pairs = (f"{path}: {value}" for path, value in _leaves(data, "") if path != named)
    return line(pick(named, data)), [line(pair) for pair in islice(pairs, MAX_LINES)]


def _leaves(data: Json, path: str) -> Iterator[tuple[str, Json]]:
    """The shallower first, as they tend to say the most."""
    items = data.items() if isinstance(data, dict) else enumerate(data)
    named = [(f"{path}.{key}" if path else str(key), value) for key, value in items]
    for name, value in named:
        if not isinstance(value, dict | list) and value not in (None, ""):
            yield name, value
    for name, value in named:
        if isinstance(value, dict | list):
            yield from _leaves(value, name)
