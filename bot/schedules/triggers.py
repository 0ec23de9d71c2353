"""What makes a watch fire: the `when` of a schedule."""

import math
import re
from contextlib import suppress
from typing import Annotated, Self

import jmespath
import regex  # type: ignore[import-untyped]
from jmespath.exceptions import JMESPathError, JMESPathTypeError
from pydantic import AfterValidator, BeforeValidator, ConfigDict, Field, SecretStr, model_validator

from agents.types import Json, Settings

MATCH_SECONDS = 0.05
MAX_UNROLLED = 20_000
SHORTEST_SECRET = 16
FLAGS = regex.I | regex.M
OneOrMore = BeforeValidator(lambda value: [value] if isinstance(value, str) else value)


def shaped(pattern: str, advice: str) -> AfterValidator:
    """Unlike `Field(pattern=...)`, it gives `advice` and not the pattern."""

    def check(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(advice)
        return text

    return AfterValidator(check)


def _pattern(written: str) -> str:
    _check_size(written)
    try:
        re.compile(written)  # So that none of the extras of `regex`, such as recursion, is taken.
        regex.compile(written, FLAGS)
    except (re.error, regex.error, ValueError) as error:
        raise ValueError(
            f"this is not a regular expression: {error}. Put \\ before ( [ {{ * + and ?"
        ) from None
    return written


def _check_size(pattern: str) -> None:
    """`regex` unrolls repeats as it compiles, with no time limit, and those of nested groups multiply."""
    if re.search(r"\(\?[a-zA-Z]*x", pattern):  # Spaces and comments could hide a count.
        raise ValueError("write the pattern on one line, without (?x)")
    if re.search(r"\{\d{3,}", pattern):
        raise ValueError("a repeat may ask for at most 99, as in x{99}")
    flat = len(pattern) + sum(map(int, re.findall(r"\{(\d+)", pattern)))
    copies = math.prod(int(count or 1) + 1 for count in re.findall(r"\)(?:\+|\{(\d+))", pattern))
    if flat * copies > MAX_UNROLLED:
        raise ValueError("this pattern repeats its groups too much. Use fewer of )+ and ){n}")


def _expression(written: str) -> str:
    try:
        parsed = jmespath.compile(written)
        with suppress(JMESPathTypeError):
            parsed.search({})  # Only a search finds a function that does not exist.
    except (JMESPathError, RecursionError) as error:
        problem = str(error).splitlines()[0].rstrip(":")
        raise ValueError(
            f"this is not JMESPath, such as incident.id or \"state == 'ok'\": {problem}"
        ) from None
    if _compares_with_a_field(parsed.parsed):
        raise ValueError(
            "put text in single quotes, as in \"state == 'ok'\". To compare with another field, write @.field"
        )
    return written


def _compares_with_a_field(node: Json) -> bool:
    """`state == "ok"` looks for a field called ok, and so is true of any body that has neither."""
    if not isinstance(node, dict):
        return False
    if node["type"] == "comparator" and node["children"][1]["type"] == "field":
        return True
    return any(map(_compares_with_a_field, node["children"]))


def _secret(value: Json) -> str:
    if not isinstance(value, str | int) or not str(value).strip():
        raise ValueError('a webhook needs a secret, such as "${HOOK_SECRET}", and it must not be empty')
    secret = str(value).strip()
    if len(secret) < SHORTEST_SECRET:
        raise ValueError(
            f"a secret of under {SHORTEST_SECRET} characters can be guessed. Make one with "
            '`openssl rand -hex 32`, put it in .env as HOOK_SECRET, and write "${HOOK_SECRET}" here'
        )
    return secret


SENDER = (
    "write the id of a bot, an app or a member, such as B0MONITOR. "
    "The member id is in the profile's menu, for an app too"
)
SenderId = Annotated[str, shaped(r"[ABUW][A-Z0-9]{2,}", SENDER)]
Pattern = Annotated[str, Field(max_length=500), AfterValidator(_pattern)]
Expression = Annotated[str, Field(max_length=500), AfterValidator(_expression)]


class Posts(Settings):
    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    senders: Annotated[list[SenderId], OneOrMore] = Field(alias="from", min_length=1, max_length=50)
    """The ids of the bots, apps or members whose posts in `channel` count."""
    matching: Pattern | None = None
    """A regular expression, in any case, to find in the post's text, blocks or attachments."""
    key: Pattern | None = None
    """A regular expression whose first group, or whole match, is the same in all the posts of one alert."""
    resolved: Pattern | None = None
    """A regular expression that is found in a post that says that its alert is over."""

    def matches(self, text: str) -> bool:
        try:
            return bool(regex.search(self.matching or "", text, FLAGS, timeout=MATCH_SECONDS))
        except TimeoutError:  # Better a fire too many than an alert that nobody saw.
            return True

    def key_in(self, text: str) -> str | None:
        if found := _search(self.key, text):
            return next(filter(None, [*found.groups(), found[0]]), "").strip() or None
        return None

    def says_resolved(self, text: str) -> bool:
        return _search(self.resolved, text) is not None


def _search(pattern: str | None, text: str) -> Json:
    """A search that takes too long finds nothing, which leaves the post an alert of its own."""
    with suppress(TimeoutError):
        return regex.search(pattern, text, FLAGS, timeout=MATCH_SECONDS) if pattern else None
    return None


class Webhook(Settings):
    secret: Annotated[SecretStr | None, BeforeValidator(_secret)] = Field(default=None, exclude=True)
    """At least 16 characters. The sender signs with it, or sends it as a token or a password."""
    key: Expression | None = None
    """JMESPath for what is the same in all the events of one alert. Known senders need none."""
    resolved: Expression | None = None
    """JMESPath that is true of an event that says that its alert is over, such as `state == 'ok'`."""
    time: Expression | None = None
    """JMESPath for an event's ISO or Unix time, so that one that was overtaken changes nothing."""


class Trigger(Settings):
    message: Posts | None = None
    """Fire on posts in the schedule's channel, and reply in their threads."""
    webhook: Webhook | None = None
    """Fire on `POST /hooks/NAME`."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.message is None) == (self.webhook is None):
            raise ValueError("give either `message`, with `from`, or `webhook`, with `secret`")
        return self
