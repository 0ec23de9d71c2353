"""`NAME key=value ...`, as people type it and as it is shown back to them."""

import json
import re

from agents.runbooks.parameters import QUOTES, WrongArgument, unquoted
from agents.types import Json
from agents.types.jobs import RunbookCall
from dayshift_guest.text import clip

MAX_WORDS = 40_000
RUN = re.compile(r"(?:/?dayshift\s+)?run:?\s+(\S.*)", re.IGNORECASE | re.DOTALL)
KEY = re.compile(r"[,\s]*(?:--)?([^\W\d][\w-]{0,79}) ?=")
NEXT_KEY = re.compile(r",?\s{1,10}(?:--)?[^\W\d][\w-]{0,79} ?=|\Z")
"""A value with no quotes goes on until this, so it may have spaces."""
QUOTED = re.compile("|".join(rf" ?{left}[^{right}]*{right}(?=,?\s|\Z)" for left, right in QUOTES.items()))
CHANNEL = re.compile(r"(#[\w-]+) \([CG][A-Z0-9]{2,}\)")
"""How a channel that was picked in Slack reaches a request."""


def asked_for(text: str) -> str | None:
    """What follows `run`, if a message starts with that word."""
    asked = RUN.fullmatch(_bare(text))
    return asked[1] if asked else None


def split(text: str) -> tuple[str, str]:
    """The name, and the rest."""
    name, *rest = _bare(text).split(maxsplit=1) or [""]
    return name.strip("`*\"'.,:!"), "".join(rest)


def pairs(text: str) -> dict[str, Json]:
    """Raises WrongArgument."""
    if len(text) > MAX_WORDS:
        raise WrongArgument("", f"The arguments may have {MAX_WORDS:,} characters together.")
    found: dict[str, Json] = {}
    at, text = 0, text.strip()
    while at < len(text):
        if not (named := KEY.match(text, at)):
            shown = clip(text[at:], 60).replace("`", "'")
            raise WrongArgument("", f"I cannot tell what `{shown}` is for. Write each argument as key=value.")
        key, start = named[1], named.end()
        quoted = QUOTED.match(text, start)
        at = quoted.end() if quoted else next(NEXT_KEY.finditer(text, start)).start()
        if key in found:
            raise WrongArgument(key, f"`{key}` is given twice.")
        found[key] = CHANNEL.sub(r"\1", unquoted(text[start:at]))
    return found


def spelled(call: RunbookCall) -> str:
    """Words that make the same call."""
    return " ".join([call.name, *(f"{key}={_word(value)}" for key, value in call.values.items())])


def typed(value: Json) -> str:
    """A value as a person would type it."""
    if isinstance(value, list):
        return ",".join(map(typed, value))
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return str(value).removesuffix(".0")
    return str(value)


def _word(value: Json) -> str:
    text = typed(value)
    return text if re.fullmatch(r"[^\s\"'=]+", text) else json.dumps(text, ensure_ascii=False)


def _bare(text: str) -> str:
    """Without the marks of a code span or block around it all."""
    whole = re.fullmatch(r"(`+)([^`]+)\1", text.strip())
    return (whole[2] if whole else text).strip()
