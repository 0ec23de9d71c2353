"""The report's one chart: of the figure that has moved most, among those that say what was achieved."""

import math
from collections import Counter
from pathlib import Path

from dayshift_guest.reports import charts
from dayshift_guest.reports.parts import Figure
from dayshift_guest.reports.periods import WEEK, Period

from .week import ACTIVITY, Week


def choose(week: Week, own: set[str]) -> Figure | None:
    """`own` has the labels of the team's figures that can be worked out for earlier periods."""
    theirs = [figure for figure in week.own_figures if figure.label in own]
    counted = [figure for figure in week.figures if figure.label in week.events]
    if (wanted := week.job.args.get("chart")) is False:
        return None
    if wanted is not None:
        if named := [f for f in theirs + counted if f.label.casefold() == str(wanted).casefold()]:
            return named[0]
        labels = ", ".join(figure.label for figure in theirs + counted) or "false"
        week.warnings.append(f"“{wanted}” cannot be charted. Set “chart” to one of: {labels}.")
    tiers = (
        [figure for figure in theirs if figure.value or figure.before],
        [figure for figure in counted if figure.label not in ACTIVITY and (figure.value or figure.before)],
        [figure for figure in counted if figure.label == "Commits" and figure.value],
    )
    return next((max(tier, key=_movement) for tier in tiers if tier), None)


def _movement(figure: Figure) -> float:
    """From 1 to 3 is less news than from 100 to 150, so a small count is taken for a larger one."""
    if figure.before is None:
        return 0
    floor = 20 if isinstance(figure.value, int) else 0
    return abs(figure.value - figure.before) / (max(abs(figure.value), abs(figure.before), floor) or 1)


def of_trend(figure: Figure, points: list[tuple[Period, float | None]], path: Path) -> charts.Chart:
    period = points[-1][0]
    is_week = period.end - period.start == WEEK
    chart = charts.Chart(
        path, f"{figure.label} by week" if is_week else f"{figure.label}, and earlier periods"
    )
    with charts.drawing(chart) as axes:
        colours = [charts.PALE] * (len(points) - 1) + [charts.BLUE]
        bars = axes.bar(range(len(points)), [value or 0 for _, value in points], 0.7, color=colours)
        labels = ["" if value is None else figure.show(value) for _, value in points]
        size = 10 if max(map(len, labels)) <= 7 else 8
        axes.bar_label(bars, labels, padding=2, fontsize=size, color=charts.GREY)
        axes.set_xticks(range(len(points)), [f"{p.days[-1].day}\n{p.days[-1]:%b}" for p, _ in points])
        axes.set_xlabel("Week ending" if is_week else "Period ending", color=charts.GREY, fontsize=10)
        axes.yaxis.set_visible(False)
        axes.margins(x=0.02, y=0.15)
    return chart


def of_days(week: Week, label: str, path: Path) -> charts.Chart:
    days = week.period.days
    step = 1 if len(days) <= 16 else 7 * math.ceil(len(days) / 112)
    starts = days[::step]
    unit = {1: "day", 7: "week"}.get(step, f"{step} days")
    chart = charts.Chart(path, f"{label} per {unit}")
    with charts.drawing(chart) as axes:
        for period, shift, colour in (
            (week.period.before, -0.2, charts.PALE),
            (week.period, 0.2, charts.BLUE),
        ):
            counts = Counter(
                (at.date() - period.start.date()).days // step for at in week.events[label] if at in period
            )
            heights = [counts[place] for place in range(len(starts))]
            bars = axes.bar(
                [place + shift for place in range(len(starts))],
                heights,
                0.38,
                color=colour,
                label=str(period),
            )
            axes.bar_label(
                bars, [f"{n:,}" if n else "" for n in heights], padding=2, fontsize=10, color=charts.GREY
            )
        names = [f"{start:%a}\n{start.day}" if step == 1 else f"{start.day}\n{start:%b}" for start in starts]
        axes.set_xticks(range(len(starts)), names, fontsize=12 if len(starts) <= 10 else 9)
        axes.yaxis.set_visible(False)
        axes.margins(x=0.02, y=0.22)
        axes.legend(
            loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0, borderpad=0, fontsize=11
        )
    return chart
