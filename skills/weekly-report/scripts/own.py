"""A team's own figures and sections, from SQL or a runbook."""

import math
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

from dayshift_guest.bridge import ToolError
from dayshift_guest.reports.parts import Figure, clip, count, number_in
from dayshift_guest.reports.periods import Period
from dayshift_guest.reports.reads import only_reading, run_runbook
from dayshift_guest.reports.sources import servers

from .week import OwnSection, Week

MOST = {"figures": 12, "sections": 6}
KEYS = {"title", "sql", "database", "runbook", "args", "format"}
MAX_ROWS, MAX_COLUMNS, MAX_TEXT = 100, 12, 6000
TREND = 8
"""How many periods a chart of a figure shows."""
FORMAT = re.compile(r"[^{}\d*]{0,12}\{:,?(\.\d[f%])?\}[^{}\d*]{0,12}")


@dataclass(frozen=True)
class Entry:
    title: str
    sql: str = ""
    database: str = ""
    runbook: str = ""
    args: dict[str, Any] | None = None
    format: str = ""

    @property
    def origin(self) -> str:
        return f"The runbook {self.runbook}" if self.runbook else "A query"

    def run(self, period: Period) -> tuple[list[dict[str, Any]] | str, Period | None]:
        """A query's rows or a runbook's output, and what that covers. None if it is how things stand."""
        days = period.by_dates
        times = {"start": period.start, "end": period.end}
        dates = {"start": days.start.date(), "end": days.end.date()}
        if self.runbook:
            printed, took = run_runbook(self.runbook, self.args or {}, times, dates)
            return printed, {"times": period, "dates": days}.get(took)
        used_times = self._used(times)
        used_dates = self._used({f"{name}_date": day for name, day in dates.items()})
        with only_reading():
            rows = self._database().query(self.sql, used_times | used_dates | (self.args or {}))
        if used_dates:
            return rows, days
        return rows, period if used_times else None

    def _used(self, params: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in params.items() if re.search(rf"(?<!:):{name}\b", self.sql)}

    def value(self, period: Period) -> tuple[float, Period | None]:
        """Raises ValueError unless it gives one number."""
        result, covered = self.run(period)
        if isinstance(result, str):
            value = number_in(result.splitlines()[-1], self.format) if result else None
            if value is None:
                raise ValueError(
                    f"Its last line must be one number, written in full, and it printed {clip(result, 60)!r}."
                )
            return value, covered
        if len(result) != 1 or len(result[0]) != 1:
            size = f"{count(len(result), 'row')} of {count(len(result[0]) if result else 0, 'column')}"
            raise ValueError(f"It must give one value, and gave {size}. For a table, put it in `sections`.")
        [cell] = result[0].values()
        if cell is None:
            raise ValueError("It gave NULL. If that means 0, write COALESCE(..., 0).")
        if not isinstance(cell, int | float | Decimal) or not math.isfinite(cell):
            raise ValueError(f"It must give a number, and gave {clip(str(cell), 60)!r}.")
        return cell if isinstance(cell, int) else float(cell), covered

    def _database(self) -> Any:
        # A schedule's `tools` may leave a database nothing but `query`, which other servers have too.
        found = servers("query") if self.database else servers("query", "frame") or servers("query")
        wanted = re.sub(r"\W", "_", self.database)
        if wanted in found or (not wanted and len(found) == 1):
            return found[wanted] if wanted else next(iter(found.values()))
        raise ValueError(
            f"Set its `database` to one that is open here: {', '.join(found) or 'there is none'}."
        )


def collect(week: Week) -> dict[str, Entry]:
    """Returns the figures that can be worked out for any period, by their labels."""
    by_period = {}
    for entry in _entries(week, "figures"):
        with week.sources.trying(entry.title):
            value, covered = entry.value(week.period)
            # A day so far would be set against a whole one.
            is_comparable = covered is not None and covered.end <= week.period.end
            before = _earlier(entry, week.period.before) if is_comparable else None
            span = _span(covered, week)
            week.own_figures.append(Figure(entry.title, value, before, entry.format, span))
            when = f"for {span or 'the period'}" if covered else "as things stand now"
            week.sources.read(entry.title, f"{entry.origin}, {when}.")
            if is_comparable:
                by_period[entry.title] = entry
    for entry in _entries(week, "sections"):
        with week.sources.trying(entry.title):
            result, covered = entry.run(week.period)
            span = _span(covered, week)
            _add_section(week, replace(entry, title=f"{entry.title}, {span}") if span else entry, result)
    return by_period


def _span(covered: Period | None, week: Week) -> str:
    """Words for the days that a result covers, if they are not the report's."""
    if covered is None or covered == week.period:
        return ""
    return f"{covered} so far" if covered.end > week.job.now else str(covered)


def trend(entry: Entry, figure: Figure, period: Period) -> list[tuple[Period, float | None]]:
    """The oldest first, from the first period that has a value."""
    points = [(period.before, figure.before), (period, figure.value)]
    while len(points) < TREND:
        earlier = points[0][0].before
        points.insert(0, (earlier, _earlier(entry, earlier)))
    while len(points) > 2 and not points[0][1]:
        del points[0]
    return points


def _earlier(entry: Entry, period: Period) -> float | None:
    """A period from before the data began is no fault of this one's figure."""
    with suppress(ToolError, ValueError):
        return entry.value(period)[0]
    return None


def _add_section(week: Week, entry: Entry, result: list[dict[str, Any]] | str) -> None:
    if isinstance(result, str):
        section, detail = OwnSection(entry.title, text=result[:MAX_TEXT]), f"{entry.origin}."
        cut = f"Only its first {MAX_TEXT:,} characters are shown." if result[MAX_TEXT:] else ""
    else:
        header = list(result[0]) if result else []
        if header[MAX_COLUMNS:]:
            raise ValueError(f"It has {len(header)} columns. Select at most {MAX_COLUMNS}.")
        rows = [[_cell(value) for value in row.values()] for row in result[:MAX_ROWS]]
        section = OwnSection(entry.title, header=header, rows=rows)
        detail = f"{entry.origin}, which gave {count(len(result), 'row')}."
        cut = f"Only its first {MAX_ROWS} rows are shown." if result[MAX_ROWS:] else ""
    week.sources.read(entry.title, detail)
    if cut:
        week.sources.miss(f"Part of {entry.title}", cut)
    if result:
        week.own_sections.append(section)


def _cell(value: Any) -> Any:
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool) and math.isfinite(value):
        return value if isinstance(value, int) else float(value)
    return "" if value is None else clip(str(value), 200)


def _entries(week: Week, setting: str) -> Iterator[Entry]:
    written = week.job.args.get(setting) or []
    if not isinstance(written, list) or len(written) > MOST[setting]:
        week.warnings.append(f"“{setting}” must be a list of at most {MOST[setting]}, so it was left out.")
        return
    for number, fields in enumerate(written, 1):
        if fault := _fault(fields):
            week.warnings.append(f"Entry {number} of “{setting}” was left out. {fault}")
        else:
            yield Entry(**fields)


def _fault(fields: Any) -> str:
    if not isinstance(fields, dict) or not fields.get("title") or ("sql" in fields) == ("runbook" in fields):
        return "Give it a title, and either sql or runbook."
    if unknown := fields.keys() - KEYS:
        return f"“{min(unknown)}” is not one of its keys: {', '.join(sorted(KEYS))}."
    if any(not isinstance(value, dict if key == "args" else str) for key, value in fields.items()):
        return "Its args must be a mapping, and its other keys text."
    if len(fields["title"]) > 60:
        return "Its title may have 60 characters."
    if "format" in fields and not FORMAT.fullmatch(fields["format"]):
        return "Write its format like ${:,.0f}, {:.1%} or {:,.1f} ms."
    return ""
