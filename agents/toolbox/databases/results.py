"""A statement's rows as JSON, a list for each column, with the type that a cell should get back."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from itertools import count
from operator import itemgetter
from typing import Any

from pydantic_core import PydanticSerializationError, to_json

from agents.sandbox.cells import MAX_FRAME
from agents.sandbox.guest.rows import KEY
from agents.types import Json, ToolError

MAX_ROWS = 1_000_000
MAX_BYTES = MAX_FRAME - (2 << 20)
KINDS: dict[type, str] = {
    date: "date",
    datetime: "datetime",
    time: "time",
    timedelta: "timedelta",
    bytes: "bytes",
    memoryview: "bytes",
    float: "float",
    Decimal: "float",
}
Row = Sequence[Any]


@dataclass(frozen=True)
class Result:
    names: list[str]
    kinds: list[str | None]
    """None where JSON's own type is right."""
    columns: list[list[Json]]

    def rows(self) -> list[dict[str, Json]]:
        return [dict(zip(self.names, row, strict=True)) for row in zip(*self.columns, strict=True)]

    def packed(self, zone: str) -> Json:
        """What the guest makes rows of. It is half their size, and far quicker to write, search and read."""
        return {KEY: {"names": self.names, "kinds": self.kinds, "columns": self.columns, "zone": zone}}


def gather(fetch: Callable[[], Sequence[Row]]) -> list[Row]:
    """Every row, or an error as soon as there are too many."""
    rows: list[Row] = []
    size = 0
    while batch := fetch():
        rows += batch
        try:
            size += len(to_json(batch, bytes_mode="hex", fallback=str))
        except PydanticSerializationError:
            raise ToolError("A JSON value is too deep, or is not valid Unicode. Cast it to text.") from None
        if len(rows) > MAX_ROWS or size > MAX_BYTES:
            limit = f"{MAX_ROWS:,} rows" if len(rows) > MAX_ROWS else f"{MAX_BYTES >> 20} MB"
            raise ToolError(
                f"The result is over the limit of {limit}, so none of it is returned. "
                "Aggregate or filter in SQL, select fewer columns, or ask for it in pages."
            )
    return rows


def result(names: Iterable[str], rows: list[Row], known: Sequence[str | None] = ()) -> Result:
    """`known` has the kinds of the columns that the driver left as text."""
    distinct = _distinct(list(names))
    kinds, columns = [], []
    for at in range(len(distinct)):
        kind, values = _column(list(map(itemgetter(at), rows)))
        kinds.append((known[at] if known else None) or kind)
        columns.append(values)
    return Result(distinct, kinds, columns)


def _distinct(names: list[str]) -> list[str]:
    chosen: list[str] = []
    for name in names:
        spare = (other for n in count(2) if (other := f"{name}_{n}") not in names and other not in chosen)
        chosen.append(next(spare) if name in chosen else name)
    return chosen


def _column(values: list[Any]) -> tuple[str | None, list[Json]]:
    types = set(map(type, values)) - {type(None)}
    if types <= {str, int, bool} or (types <= {int, float} and math.isfinite(sum(filter(None, values)))):
        return None, values
    if types == {Decimal}:
        return _column([value if value is None else _number(value) for value in values])
    kinds = {"float"} if types == {int, float} else {KINDS.get(each) for each in types}
    return kinds.pop() if len(kinds) == 1 else None, list(map(_plain, values))


def _number(value: Decimal) -> int | float:
    """Whole numbers stay exact: a long id, or a sum of integers."""
    return int(value) if value.same_quantum(1) and value.adjusted() < 300 else float(value)


def _plain(value: Any) -> Json:
    if value is None or isinstance(value, str | int):
        return value
    if isinstance(value, Decimal):
        return _plain(_number(value))
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    return str(value)
