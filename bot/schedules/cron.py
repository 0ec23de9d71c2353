"""Cron expressions as crontab reads them, through daylight saving."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

ALIASES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
FIELDS = 'minute, hour, day of the month, month and weekday, as in "0 9 * * 1-5"'
SPANS = {"minute": (0, 60), "hour": (0, 24), "day of the month": (1, 31), "month": (1, 12), "weekday": (0, 7)}
"""Each field's first value, and how many it has."""


def parse(written: str) -> str:
    """The expression in five fields. Raises ValueError with the fix."""
    expression = " ".join(written.replace("\u2013", "-").split())
    expression = re.sub(r"(?i)(?<=[1-6a-z])(?<!sun)-sun\b", "-7", ALIASES.get(expression.lower(), expression))
    # cronsim would read a sixth field as seconds.
    if len(expression.split()) != 5:
        raise ValueError(f"write five fields: {FIELDS}")
    try:
        CronSim(expression, datetime.now(UTC))
    except CronSimError as error:
        raise ValueError(f"{str(error).lower()} in {written!r}. The fields are {FIELDS}") from None
    return expression


def parse_strictly(written: str) -> str:
    if problem := overlong_step(expression := parse(written)):
        raise ValueError(problem)
    return expression


def overlong_step(expression: str) -> str | None:
    """What is wrong with a step such as `*/90`, which crontab accepts and which never takes a step."""
    for name, field, meant in zip(SPANS, expression.split(), _as_it_fires(expression), strict=True):
        if field != meant:
            return (
                f"`{field}` steps past the end of the {name} field, which then starts again, so it means "
                f"`{meant}`: {explain(expression)}. Use a step of at most {SPANS[name][1]}, list the "
                "values, or use several schedules"
            )
    return None


def _as_it_fires(expression: str) -> Iterator[str]:
    for (first, span), field in zip(SPANS.values(), expression.split(), strict=True):
        terms = [term.partition("/") for term in field.split(",")]
        yield ",".join(
            start.partition("-")[0].replace("*", str(first))
            if int(step or 0) > span
            else start + slash + step
            for start, slash, step in terms
        )


def times_after(expression: str, timezone: str, after: datetime) -> Iterator[datetime]:
    # Started inside the repeated autumn hour, cronsim can give a time in the past.
    # Times in one zone compare by their wall clocks, hence the timestamps.
    times = CronSim(expression, after.astimezone(ZoneInfo(timezone)))
    return (time for time in times if time.timestamp() > after.timestamp())


@lru_cache(maxsize=10_000)
def first_after(expression: str, timezone: str, after: datetime) -> datetime | None:
    """Remembered, since each beat asks it of each schedule."""
    return next(times_after(expression, timezone, after), None)


def explain(expression: str) -> str:
    return CronSim(" ".join(_as_it_fires(expression)), datetime.now(UTC)).explain()
