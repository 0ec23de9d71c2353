"""What a report is made of. Their text may come from anyone, and is escaped when it is laid out."""

import math
import re
from dataclasses import dataclass
from datetime import datetime

from ..text import clip as clip
from ..text import counted

count = counted
WRITTEN_NUMBER = re.compile(
    r"(?P<sign>[-\u2212\u2013])?[$€£¥₹₩]?"
    r"(?P<digits>(?:(?:\d{1,3}(?:,\d{3})+(?!\d)|\d+)(?:\.\d+)?|(?<![\w.])\.\d+)(?:e[-+]?\d+)?)"
    r"(?: ?(?:(?P<percent>%)|(?P<scale>[kKMB]|[mb]n|thousand|[mb]illion)\b))?"
)


@dataclass(frozen=True)
class Figure:
    label: str
    value: float
    before: float | None = None
    format: str = ""
    """Such as `${:,.0f}`."""
    span: str = ""
    """The days that it covers, if they are not those of its report."""

    @property
    def title(self) -> str:
        return f"{self.label}, {self.span}" if self.span else self.label

    @property
    def shown(self) -> str:
        return self.show(self.value)

    def show(self, value: float) -> str:
        if not self.format:
            return number(value)
        return re.sub(r"^([$€£¥₹₩])-", r"-\1", self.format.format(value))

    @property
    def change(self) -> str:
        if self.before is None:
            return ""
        if self.value == self.before:
            return "no change"
        arrow = "▲" if self.value > self.before else "▼"
        # From a small count, a percentage sounds like more than it is. Of a percentage, it is misread.
        if self.before <= 0 or (self.before < 20 and isinstance(self.before, int)) or "%" in self.format:
            return f"{arrow} from {self.show(self.before)}"
        share = abs(self.value / self.before - 1)
        return f"{arrow} {share:.{1 if share < 0.1 else 0}%} from {self.show(self.before)}"


@dataclass(frozen=True)
class Item:
    text: str
    url: str = ""
    note: str = ""
    """Who, where and when."""
    at: datetime | None = None


@dataclass(frozen=True)
class Source:
    name: str
    detail: str
    missing: bool = False
    """It could not be read, or not all of it."""


def number(value: float) -> str:
    if math.isnan(value):
        return "none"
    if abs(value) >= 10_000 or value == int(value):
        return f"{value:,.0f}"
    return f"{value:,.2f}" if abs(value) >= 1 else f"{value:.3g}"


def number_in(text: str, format: str) -> float | None:
    """The one number that `text` holds, beside any label or unit, as a value for `format`.

    None for one such as 1.2M, which may be rounded, unless the format shows that scale too.
    """
    if len(found := list(WRITTEN_NUMBER.finditer(text))) != 1:
        return None
    sign, digits, scale, percent = found[0].group("sign", "digits", "scale", "percent")
    if scale and scale not in format.rpartition("}")[2]:
        return None
    digits = ("-" if sign else "") + digits.replace(",", "")
    value = int(digits) if digits.lstrip("-").isdecimal() else float(digits)
    return value / 100 if percent and "%}" in format else value


def day(moment: datetime) -> str:
    return f"{moment:%a} {moment.day} {moment:%b}"


def note(*parts: str) -> str:
    return " · ".join(filter(None, parts))
