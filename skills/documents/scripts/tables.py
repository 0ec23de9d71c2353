"""A DataFrame as a table to show: how each column is written, and how the columns share a page."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal, localcontext
from functools import cached_property
from numbers import Integral, Real
from typing import Any

import pandas as pd

from dayshift_guest.tables.clocks import written
from dayshift_guest.workbook_defaults import exact

from .style import clean, ems, words

FORMAT = re.compile(
    r"(?P<before>[^{}]*)\{:(?P<sign>\+?)(?P<comma>,?)(?:\.(?P<places>\d)(?P<kind>[f%])|d?)\}(?P<after>[^{}]*)"
)
LABELS = re.compile(r"(?i)(^|[\s_])(id|year|yr|fy|zip|code|no|number|sku)\.?$")
"""Names of columns whose numbers are not amounts."""
WRITTEN_NUMBER = re.compile(r"[-+(]?[$€£¥]?\d[\d,. ]*[%kKMB)]?")
PADDING = 0.6
"""On each side of a cell, in ems."""


@dataclass
class Column:
    name: str
    values: list[Any]
    """Numbers, dates, durations, truth values, text or None. The total, if the table has one, is the last."""
    form: str
    """How a number is written: a match of FORMAT."""
    summed: bool = False

    @cached_property
    def timed(self) -> bool:
        return any(isinstance(value, datetime) and value.time() != time() for value in self.values)

    @cached_property
    def has_seconds(self) -> bool:
        return any(isinstance(value, timedelta) and value.total_seconds() % 60 for value in self.values)

    @cached_property
    def texts(self) -> list[str]:
        return [self.show(value) for value in self.values]

    @cached_property
    def right(self) -> bool:
        filled = [value for value in self.values[:200] if value not in (None, "", "Total")]
        return bool(filled) and all(
            isinstance(v, date | timedelta) or is_number(v) or WRITTEN_NUMBER.fullmatch(str(v))
            for v in filled
        )

    def show(self, value: Any) -> str:
        if is_number(value):
            with localcontext(rounding=ROUND_HALF_UP):  # as Excel rounds
                text = self.form.format(Decimal(repr(value)))
            return re.sub(r"^([$€£¥₹₩])([+-])", r"\2\1", text)
        if isinstance(value, datetime):
            return value.isoformat(" ", "minutes") if self.timed else value.date().isoformat()
        if isinstance(value, timedelta):
            return written(value) if self.has_seconds else written(value).removesuffix(":00")
        return "" if value is None else str(value)


@dataclass
class Table:
    columns: list[Column]
    has_total: bool

    @property
    def length(self) -> int:
        return len(self.columns[0].values) - self.has_total if self.columns else 0

    def rows(self) -> list[tuple[str, ...]]:
        """As text, the header first."""
        return list(zip(*([column.name, *column.texts] for column in self.columns), strict=True))

    def limit(self, rows: int, where: str) -> None:
        if self.length > rows or len(self.columns) > 60:
            raise ValueError(
                f"A table of {self.length:,} rows and {len(self.columns)} columns is too large for {where}, "
                f"where the limit is {rows:,} by 60. Pass a summary or .head(), and save the whole as .xlsx."
            )

    def fitted(self, width: float, size: float) -> list[tuple["Table", list[float]]]:
        """The table with its columns' widths. One that is too wide comes in pieces that repeat its first."""
        room = width / size
        least, most = zip(*(_widths(column, room / 2) for column in self.columns), strict=True)
        groups = [[0]]
        for at in range(1, len(self.columns)):
            if sum(least[each] for each in groups[-1]) + least[at] > room:
                groups.append([0])
            groups[-1].append(at)
        pieces = []
        for group in groups:
            spare = room - sum(least[at] for at in group)
            wanted = sum(most[at] - least[at] for at in group)
            share = min(1, spare / wanted) if wanted else 0
            extra = (spare - share * wanted) / len(group)
            widths = [(least[at] + share * (most[at] - least[at]) + extra) * size for at in group]
            pieces.append((Table([self.columns[at] for at in group], self.has_total), widths))
        return pieces


def is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def table_of(frame: pd.DataFrame, formats: Mapping[str, str], totals: Sequence[str]) -> Table:
    if any(frame.index.names) or not (frame.empty or pd.api.types.is_integer_dtype(frame.index)):
        frame = frame.reset_index(names=[name or "" for name in frame.index.names], allow_duplicates=True)
    formats = {str(name): form for name, form in formats.items()}
    columns = []
    for label, series in frame.items():
        name = clean(" ".join(map(str, label)) if isinstance(label, tuple) else label).strip()
        values = [_value(value) for value in series.tolist()]
        usual = _usual_format(name, values)
        form = formats.get(name) or usual
        if not (isinstance(form, str) and FORMAT.fullmatch(form)):
            raise ValueError(f"Write the format of {name!r} like '${{:,.0f}}', '{{:.1%}}' or '{{:,.2f}} kg'.")
        form = re.sub(r"(\{:\+?,?)d?\}", rf"\1{usual[-4:]}", form)  # its usual decimal places
        columns.append(Column(name, values, form, name in map(str, totals) and bool(values)))
    has_total = any(column.summed for column in columns)
    for column in columns if has_total else ():
        label = "Total" if column is columns[0] else None
        column.values.append(_total(column) if column.summed else label)
    return Table(columns, has_total)


def _total(column: Column) -> float | timedelta:
    filled = [value for value in column.values if value is not None]
    if all(map(is_number, filled)):
        return math.fsum(filled)
    if all(isinstance(value, timedelta) for value in filled):
        return sum(filled, timedelta())
    raise ValueError(
        f"{column.name!r} has no total: it holds more than numbers, or some of over 15 digits. "
        "Use pd.to_numeric."
    )


def _value(value: Any) -> Any:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    if isinstance(value, datetime):
        return value.replace(tzinfo=None)
    if isinstance(value, bool | date | timedelta):
        return value
    value = exact(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real | Decimal) and math.isfinite(value):
        return float(value)
    return clean(value)


def _usual_format(name: str, values: list[Any]) -> str:
    numbers = [value for value in values if is_number(value)]
    if all(number == int(number) for number in numbers):
        return "{:.0f}" if LABELS.search(name) or all(1900 <= n <= 2100 for n in numbers) else "{:,.0f}"
    largest = max(map(abs, numbers))
    return f"{{:,.{min(9, max(2, 2 - math.floor(math.log10(largest))))}f}}"


def _widths(column: Column, limit: float) -> tuple[float, float]:
    """The least that reads well and the most that is of use, in ems. A total is bold."""
    bold = column.summed or column.values[-1:] == ["Total"]
    longest = max((ems(line, bold) for text in column.texts for line in text.split("\n")), default=0)
    word = max((ems(word, True) for word in words(column.name)), default=1)
    least = max(min(word, 14), longest if column.right else min(longest, 11))
    most = max(least, min(longest, 45), min(ems(column.name, True), 16))
    return min(least + 2 * PADDING + 0.1, limit), most + 2 * PADDING + 0.1
