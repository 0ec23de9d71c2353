"""One table, analysed: `gather` computes, and `render` lays the result out around a narrative."""

import io
import math
from contextlib import redirect_stdout
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from dayshift_guest.reports import charts, host, layout
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.parts import Figure, clip, count, note, number
from dayshift_guest.tables import read_table

from . import wishes
from .choices import ROWS, Choices, as_dates, as_numbers, choose
from .figures import Step, find_outliers, period_for, profile, trend
from .focus import focus_figures, span_of, unit_of

OWN_SETTINGS = ("file", "title", "value", "how", "date", "period", "by", "focus")
READER_SETTINGS = ("sheet", "header", "sep", "encoding", "decimal", "dayfirst", "text", "keep_totals", "skip")
GROUPS = 10


@dataclass
class Report:
    job: Job
    name: str
    table: pd.DataFrame
    choices: Choices
    warnings: list[str]
    period: str = ""
    figures: list[Figure] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    groups: dict[str, float] = field(default_factory=dict)
    outliers: list[list[Any]] = field(default_factory=list)
    """A header, then the furthest rows."""
    outlier_note: str = ""
    has_model: bool = False
    focus: str = ""
    """The period that was asked about. The figures, groups and outliers are then its own."""

    @property
    def is_by_asked(self) -> bool:
        return "by" in self.job.args

    @property
    def whole_steps(self) -> list[Step]:
        return [step for step in self.steps if not step.partial and not math.isnan(step.value)]

    def brief(self) -> str:
        steps = [f"{s.label}{' (partial)' * s.partial}: {number(s.value)}" for s in self.steps[-30:]]
        whole = sorted(self.whole_steps, key=lambda step: step.value)
        lines = [
            f"{self.name}. Measured with {self.choices}, period={self.period!r}.",
            *([f"Focus: {self.focus}. The figures, groups and outliers are its own."] if self.focus else []),
            *(f"CHECK {warning}" for warning in self.warnings),
            *(f"{f.label}: {number(f.value)} {f.change}" for f in self.figures),
            f"Trend: {'; '.join(steps) or 'none, as there are no dates'}",
            *(
                f"{word} whole {self.period}: {step.label}, {number(step.value)}"
                for word, step in zip(("Lowest", "Highest"), whole[:1] + whole[-1:], strict=False)
            ),
            f"Groups: {'; '.join(f'{clip(n, 40)}: {number(v)}' for n, v in self.groups.items()) or 'none'}",
            f"Outliers: {self.outlier_note or 'not looked for'}",
            *(f"  {row}" for row in self.outliers[:6]),
            "Columns (distinct, empty):",
            *(f"  {c[0]}: {c[1]} ({c[2]}, {c[3]})" for c in profile(self.table.iloc[:, :30])),
        ]
        return "\n".join(lines)

    def render(self, summary: str = "", findings: str = "") -> str:
        """Save the charts and the report in outputs/, and return the summary for Slack."""
        stem = f"{Path(self.name).stem}-analysis"

        def chart(kind: str, title: str) -> charts.Chart:
            return charts.Chart(layout.output(self.job.folder, f"{stem}-{kind}.png"), title)

        over_time = ranking = None
        if len(self.steps) > 1:
            over_time = self._draw_trend(chart("trend", f"{self.choices.measure} by {self.period}"))
        if self.groups:
            ranking = charts.ranking(
                chart("groups", note(f"{self.choices.measure} by {self.choices.by}", self.focus)), self.groups
            )
        return layout.publish(
            self.job.folder,
            stem,
            report=self,
            title=self.job.args.get("title", f"Analysis of {self.name}"),
            summary=summary,
            findings=findings,
            narrated=self.has_model and bool(summary or findings),
            trend=over_time,
            ranking=ranking,
            columns=profile(self.table),
        )

    def _draw_trend(self, chart: charts.Chart) -> charts.Chart:
        places, values = range(len(self.steps)), [step.value for step in self.steps]
        with charts.drawing(chart) as axes:
            if self.choices.how == "sum":
                axes.bar(
                    places, values, color=[charts.PALE if s.partial else charts.BLUE for s in self.steps]
                )
                if any(step.partial for step in self.steps):
                    axes.set_xlabel(f"A pale bar covers only part of its {self.period}.", fontsize=10)
            else:
                axes.plot(places, values, color=charts.BLUE, marker="o", markersize=4)
            ticks = places[:: math.ceil(len(places) / 6)]
            labels = (self.steps[at].label.removeprefix("week of ") for at in ticks)
            axes.set_xticks(ticks, ["\n".join(label.rsplit(" ", 1)) for label in labels])
            axes.yaxis.set_major_formatter("{x:,.12g}")
        return chart


def gather(table: str | Path | pd.DataFrame | None = None, **settings: Any) -> Report:
    """Analyse a file or a DataFrame, and print a brief. By default, the named or newest upload."""
    table = settings.get("file") if table is None else table
    report = _analyse(Job.of(__file__, settings), table, has_model=host.has_model())
    print(report.brief())
    return report


def main() -> None:
    try:
        print(_analyse(Job.of(__file__, {}), None, reads_words=True).render())
    except ValueError as error:
        print(error)


def _analyse(
    job: Job, source: str | Path | pd.DataFrame | None, *, has_model: bool = False, reads_words: bool = False
) -> Report:
    others: list[str] = []
    if source is None:
        source, others = _choose_file(job)
    name, table = _read(job, source)
    not_understood: list[str] = []
    if reads_words:
        skill = job.folder.name
        wished, not_understood = wishes.read(job.words, table, [*job.names_as_typed()[0], name, skill])
        job = replace(job, args=job.args | wished)
    choices = choose(table, job.args)
    doubts = [note.removeprefix("CHECK ") for note in table.attrs.get("notes", []) if "CHECK" in note]
    report = Report(
        job, name, table, choices, not_understood + job.unknown(OWN_SETTINGS + READER_SETTINGS) + doubts
    )
    if others:
        report.warnings.append(f"Also here: {', '.join(others[:5])}. Name one to analyse it instead.")
    values = pd.Series(1.0, table.index) if choices.value == ROWS else as_numbers(table[choices.value])
    values = values.where(values.abs() != math.inf)
    if repeated := int(table.duplicated().sum()):
        report.warnings.append(f"Repeats of an earlier row, which are counted: {repeated:,}.")
    if empty := int(values.isna().sum()):
        report.warnings.append(f"Left out for having no {choices.value}: {count(empty, 'row')}.")
    report.has_model = has_model
    report.figures.append(Figure("Rows", len(table)))
    if choices.value != ROWS:
        report.figures.append(Figure(choices.measure, values.agg(choices.how)))
        report.figures.append(Figure(f"Median per row{choices.unit}", values.median()))
    if choices.date and (dates := as_dates(table[choices.date])) is not None:
        focus = job.args.get("focus")
        span = span_of(str(focus), dates) if focus else None
        _add_trend(report, values, dates, span)
        if span:
            report.focus, report.figures = focus_figures(span, values, dates, choices)
            values = values[dates.between(span.start_time, span.end_time)]
    elif job.args.get("focus"):
        raise ValueError("focus needs a column of dates, and this table has none.")
    if choices.value != ROWS:
        _add_outliers(report, values.dropna())
    if choices.by:
        _add_groups(report, values, table[choices.by].astype("string").fillna("(empty)")[values.index])
    return report


def _choose_file(job: Job) -> tuple[str | Path, list[str]]:
    """The file, and the names of the other tables if nobody chose it."""
    named = job.named_files()
    named = [path for path in named if Path(path).is_file()] or named[:1]
    if len(named) > 1:
        raise ValueError(
            f"An analysis covers one table. Name one of {', '.join(Path(p).name for p in named)}."
        )
    if path := named[0] if named else job.args.get("file"):
        return path, []
    if not (tables := job.tables()):
        raise ValueError("There is no table to analyse. Attach a CSV or other table, and ask again.")
    return tables[0], [other.name for other in tables[1:]]


def _read(job: Job, source: str | Path | pd.DataFrame) -> tuple[str, pd.DataFrame]:
    if isinstance(source, pd.DataFrame):
        name, table = "table", source.reset_index(drop=not any(source.index.names))
        # Lists and dicts, as tools return them, cannot be counted or compared.
        table = table.map(lambda cell: str(cell) if isinstance(cell, list | dict) else cell)
    else:
        if not (found := [place for place in (Path(source), Path("inputs", source)) if place.is_file()]):
            raise ValueError(f"There is no file {source}. Attach it, and ask again.")
        with redirect_stdout(io.StringIO()):
            options = {key: job.args[key] for key in READER_SETTINGS if key in job.args}
            name, table = found[0].name, read_table(found[0], **options)
    if table.empty:
        raise ValueError(f"{name} has no rows to analyse.")
    return name, table.rename(columns=str)


def _add_trend(
    report: Report, values: "pd.Series[Any]", dates: "pd.Series[Any]", span: pd.Period | None
) -> None:
    report.period = report.job.args.get("period") or (unit_of(span) if span else period_for(dates))
    report.steps = trend(values, dates, report.period, report.choices.how)
    if undated := int(dates.isna().sum()):
        report.warnings.append(f"Left out of the trend for having no date: {count(undated, 'row')}.")
    if len(whole := report.whole_steps) > 1:
        label = whole[-1].label
        report.figures.append(Figure(label[0].upper() + label[1:], whole[-1].value, whole[-2].value))


def _add_groups(report: Report, values: "pd.Series[Any]", names: "pd.Series[Any]") -> None:
    how = report.choices.how
    ranked = values.groupby(names).agg(how).dropna().sort_values(ascending=False)
    report.groups = {str(name): float(value) for name, value in ranked.head(GROUPS).items()}
    if len(rest := ranked.index[GROUPS:]):
        report.groups[count(len(rest), "other")] = float(values[names.isin(rest)].agg(how))


def _add_outliers(report: Report, values: "pd.Series[Any]") -> None:
    found, rule = find_outliers(values)
    choices, table = report.choices, report.table
    if found.empty:
        report.outlier_note = f"No row has an unusual {choices.value}."
        return
    report.outlier_note = f"{choices.value}{choices.unit} is unusual ({rule}) in {count(len(found), 'row')}."
    shown = [
        c for c in dict.fromkeys([table.columns[0], choices.date, choices.by]) if c and c != choices.value
    ]
    rows = table.loc[found.index[:10], shown].astype("string").fillna("").to_numpy().tolist()
    report.outliers = [[*shown, choices.value]]
    report.outliers += [[*(clip(c, 40) for c in row), v] for row, v in zip(rows, found, strict=False)]
