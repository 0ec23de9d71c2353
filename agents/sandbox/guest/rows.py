"""Makes rows of Python values from a database's result, which crosses the bridge as JSON columns."""

from collections.abc import Callable
from datetime import date, datetime, time, timedelta
from itertools import repeat
from typing import Any
from zoneinfo import ZoneInfo

KEY = "dayshift/rows"


def unpacked(value: Any) -> Any:
    """Any other result is returned as it is."""
    if not (isinstance(value, dict) and value.keys() == {KEY}):
        return value
    result, zone = value[KEY], ZoneInfo(value[KEY]["zone"])

    def moment(text: str) -> datetime:
        # With two offsets in a column, as in summer and winter, pandas would not see it as times.
        found = datetime.fromisoformat(text)
        return found.astimezone(zone) if found.tzinfo else found

    readers: dict[str, Callable[[Any], Any]] = {
        "date": date.fromisoformat,
        "datetime": moment,
        "time": time.fromisoformat,
        "timedelta": lambda seconds: timedelta(seconds=seconds),
        "bytes": bytes.fromhex,
        "float": float,
    }
    columns = [
        _read(column, readers[kind]) if kind else column
        for kind, column in zip(result["kinds"], result["columns"], strict=True)
    ]
    return list(map(dict, map(zip, repeat(result["names"]), zip(*columns, strict=True))))


def _read(column: list[Any], reader: Callable[[Any], Any]) -> list[Any]:
    values = []
    for value in column:
        try:
            values.append(None if value is None else reader(value))
        except (ValueError, OverflowError):  # Python has no date for `infinity`, which stays text.
            values.append(value)
    return values
