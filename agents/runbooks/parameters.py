"""One parameter of a runbook, and how what somebody gave for it becomes a value."""

import re
from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal

from pydantic import Field, FiniteFloat, TypeAdapter

from agents.types import Json, Value
from dayshift_guest.text import clip

MAX_VALUE = 3000
"""Characters. Slack's forms take no more."""
MAX_ITEMS = 100
NAMED_CHOICES = 30
BOOL, FLOAT, DECIMAL = TypeAdapter(bool), TypeAdapter[float](FiniteFloat), TypeAdapter(Decimal)
KINDS: dict[str, tuple[str, Callable[[str], Json]]] = {
    "str": ("text", str),
    "int": ("a whole number, such as 3", int),
    "float": ("a number, such as 2.5", FLOAT.validate_python),
    "decimal": ("a number, such as 2.50", lambda text: str(DECIMAL.validate_python(text))),
    "bool": ("yes or no", BOOL.validate_python),
    "date": ("a date, such as 2026-03-01", lambda text: date.fromisoformat(text).isoformat()),
    "datetime": ("a time, such as 2026-03-01T09:00Z", lambda text: datetime.fromisoformat(text).isoformat()),
}
"""For each type: what to ask for, and how its text becomes JSON. The sandbox makes the real type of that."""


class WrongArgument(ValueError):
    def __init__(self, parameter: str, message: str) -> None:
        super().__init__(message)
        self.parameter = parameter


class Parameter(Value):
    name: str
    kind: str = "str"
    """One of `KINDS`, or the name of an enum in the runbook."""
    is_list: bool = False
    choices: list[Json] = Field(default_factory=list)
    is_required: bool = True
    default: str = ""
    """As it is shown. The runbook itself works out the value."""
    is_default_code: bool = False
    """Whether that is Python, such as `date.today()`, which nobody could give as the value."""
    help: str = ""

    @property
    def expected(self) -> str:
        if self.choices:
            named = ", ".join(map(str, self.choices[:NAMED_CHOICES]))
            named += f" and {len(self.choices) - NAMED_CHOICES} more" if self.choices[NAMED_CHOICES:] else ""
            return f"{'any' if self.is_list else 'one'} of: {named}"
        one = KINDS[self.kind][0]
        return f"a list with commas, each {one}" if self.is_list else one

    @property
    def usage(self) -> str:
        """Such as `env=staging|prod` or `[count=3]`."""
        example = "" if self.is_default_code else self.default
        shown = "|".join(map(str, self.choices)) if 0 < len(self.choices) <= 5 else example
        shown = shown or self.kind.upper().replace("STR", "TEXT")
        usage = f"{self.name}={shown}{',…' if self.is_list and not example else ''}"
        return usage if self.is_required else f"[{usage}]"

    def value_of(self, given: Json) -> Json:
        """From text that a person typed, or from JSON. Raises WrongArgument."""
        if not self.is_list:
            return self._one(given)
        items = given if isinstance(given, list) else [given]
        if isinstance(given, str):
            bare = given.strip().removeprefix("[").removesuffix("]")
            items = [unquoted(item) for item in re.split(r"[,\n]", bare) if item.strip()]
        if len(items) > MAX_ITEMS:
            raise WrongArgument(self.name, f"`{self.name}` may have {MAX_ITEMS} items, not {len(items):,}.")
        return [self._one(item) for item in items]

    def _one(self, given: Json) -> Json:
        text = str(given)
        if len(text) > MAX_VALUE:
            raise WrongArgument(self.name, f"`{self.name}` may have {MAX_VALUE:,} characters at most.")
        if self.choices:
            exact = [choice for choice in self.choices if str(choice) == text]
            alike = [choice for choice in self.choices if str(choice).casefold() == text.strip().casefold()]
            if len(exact or alike) == 1:
                return (exact or alike)[0]
        elif self.kind == "str" and not isinstance(given, str):
            # YAML has by now made 1.1 of the version 1.10.
            raise WrongArgument(self.name, f"`{self.name}` is text, so put its value in quotes.")
        else:
            try:
                return given if self.kind == "str" else KINDS[self.kind][1](text.strip())
            except ValueError:
                pass
        shown = clip(text, 80).replace("`", "'")
        raise WrongArgument(self.name, f"`{self.name}` cannot be `{shown or ' '}`. Give {self.expected}.")


QUOTES = {'"': '"', "'": "'", "`": "`", "\u201c": "\u201d", "\u2018": "\u2019", "\u201e": "\u201c"}
"""Phones and Macs make the curly ones of the straight."""


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and QUOTES.get(text[0]) == text[-1] else text
