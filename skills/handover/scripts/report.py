"""The hand-over: `gather` collects, and `render` lays it out under a few lines of narrative."""

import itertools
from dataclasses import dataclass
from typing import Any

from dayshift_guest.reports import host, layout, periods
from dayshift_guest.reports.citations import Citations
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.operations import clock
from dayshift_guest.reports.parts import Item, clip
from dayshift_guest.reports.periods import DAY, Period
from dayshift_guest.reports.reading import PAGE, Reading
from dayshift_guest.reports.screening import Interest
from dayshift_guest.reports.sources import Sources, messages

from .shift import CHANGED, COMMITS, Shift

SETTINGS = ("title", "period", "channels", "repositories")
IN_BRIEF = 30
"""Items, shared among the lists."""
INTEREST = Interest(
    purpose="an on-call hand-over",
    must="a change made by hand; a workaround to undo; trouble that is not over; a promise or a warning",
    useful="the cause of an alert, or what was done about it",
)


@dataclass
class Report:
    shift: Shift
    warnings: list[str]
    reading: Reading | None = None
    """None in a script run."""

    @property
    def records(self) -> dict[str, list[Item]]:
        """The part of each list that a brief shows. Of changes the newest, since they undo the older."""
        sections = self.shift.sections

        def size(most: int) -> int:
            return sum(min(len(items), most) for items in sections.values())

        most = max(each for each in range(1, IN_BRIEF + 1) if size(each) <= IN_BRIEF)
        return {t: items[-most:] if t == CHANGED else items[:most] for t, items in sections.items()}

    def brief(self) -> str:
        shift = self.shift
        numbers = itertools.count(len(self.reading.messages) + 1 if self.reading else 1)
        lines = [
            f"Period: {shift.period.exact}",
            *(f"CHECK {warning}" for warning in self.warnings),
            *(f"MISSING {source.name}: {source.detail}" for source in shift.sources.gaps),
            *(f"{figure.label}: {figure.shown}" for figure in shift.figures),
        ]
        for title, items in self.records.items():
            total = len(shift.sections[title])
            newest = "the newest " if title == CHANGED and len(items) < total else ""
            lines.append(f"{title}, {newest}{len(items)} of {total}:")
            lines += [f"  [{next(numbers)}] {clip(item.text, 90)} ({clip(item.note, 90)})" for item in items]
        if self.reading:
            lines += self.reading.brief(INTEREST, PAGE - len("\n".join(lines)))
        return "\n".join(lines)

    def more(self) -> None:
        """Print the next messages that did not fit the brief."""
        print(*self.reading.page() if self.reading else [], sep="\n")

    def render(self, summary: str = "", notes: str = "") -> str:
        """Save the hand-over in outputs/, and return its summary for Slack."""
        shift, said = self.shift, self.reading.messages if self.reading else []
        if not shift.figures:
            reasons = [f"- {source.name}: {source.detail}" for source in shift.sources.gaps]
            return "\n".join(["There is no hand-over, because no source could be read.", *reasons])
        records = [item for items in self.records.values() for item in items]
        citations = Citations([*(message.item() for message in said), *records])
        return layout.publish(
            shift.job.folder,
            f"{shift.job.folder.name}-{shift.period.end:%Y-%m-%d-%H%M}",
            shift=shift,
            title=shift.job.args.get("title", "Hand-over"),
            span=f"{clock(shift.period.start)} to {clock(shift.period.end)} {shift.period.end:%Z}",
            summary=citations.link(summary),
            notes=citations.link(notes),
            cited=citations.items,
            in_summary={title: items for title, items in shift.sections.items() if title != COMMITS},
            warnings=self.warnings,
            sources=Sources([*shift.sources.entries, *(self.reading.account() if self.reading else [])]),
        )


def gather(**settings: Any) -> Report:
    """Read every source, and print a brief."""
    report = _collect(settings, has_model=host.has_model())
    print(report.brief())
    return report


def main() -> None:
    print(_collect({}).render())


def _collect(settings: dict[str, Any], *, has_model: bool = False) -> Report:
    job = Job.of(__file__, settings)
    usual = Period(job.since or job.now - DAY, job.now)
    period, misread = periods.requested(job, settings.get("period"), usual, has_model=has_model)
    shift = Shift(job, period)
    shift.collect()
    report = Report(shift, misread + job.unknown(SETTINGS))
    if has_model:  # Only a model can tell what in people's talk matters.
        said = messages(job, period, shift.sources, back=DAY) or []
        report.reading = Reading([message for message in said if message.at in period])
    return report
