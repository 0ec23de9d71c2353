"""What is known about the period. Each source adds to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from dayshift_guest.reports.job import Job
from dayshift_guest.reports.markup import BULLET
from dayshift_guest.reports.parts import Figure, Item, note, number
from dayshift_guest.reports.periods import Period
from dayshift_guest.reports.sources import Message, Sources

SECTIONS = {"done": "Done", "in_progress": "In progress", "risks": "Risks", "next_week": "Next week"}
ACTIVITY = ("Commits", "Contributors", "Lines changed", "Slack posts")
"""The figures that say only how busy people were."""
STUCK_DAYS = 5


@dataclass(frozen=True)
class OwnSection:
    """A runbook's text, or a query's table."""

    title: str
    text: str = ""
    header: list[str] = field(default_factory=list)
    rows: list[list[str | float]] = field(default_factory=list)

    @property
    def points(self) -> list[str]:
        """A line for each row, or for each line of the text."""
        if self.text:
            return [
                BULLET.sub("", line, count=1) if BULLET.match(line) else line
                for line in self.text.splitlines()
                if line.strip()
            ]
        named = (zip(self.header, row, strict=True) for row in self.rows)
        return [
            note(*(cell if isinstance(cell, str) else f"{name} {number(cell)}" for name, cell in row))
            for row in named
        ]

    @property
    def text_columns(self) -> int:
        """How many columns come before the numbers that end each row."""
        is_text = [
            any(cell and isinstance(cell, str) for cell in column) for column in zip(*self.rows, strict=True)
        ]
        return max((place for place, text in enumerate(is_text, 1) if text), default=0)


@dataclass
class Week:
    job: Job
    period: Period
    warnings: list[str]
    sources: Sources = field(default_factory=Sources)
    figures: list[Figure] = field(default_factory=list)
    sections: dict[str, dict[str, list[Item]]] = field(default_factory=lambda: {key: {} for key in SECTIONS})
    """For each section, its lists by title."""
    events: dict[str, list[datetime]] = field(default_factory=dict)
    """When things happened, in this period and the one before, by what they are."""
    areas: list[tuple[str, int, int]] = field(default_factory=list)
    """Parts of the code, with their commits and changed lines."""
    messages: list[Message] = field(default_factory=list)
    own_figures: list[Figure] = field(default_factory=list)
    own_sections: list[OwnSection] = field(default_factory=list)
    has_model: bool = False

    @property
    def title(self) -> str:
        return str(self.job.args.get("title", "Weekly report"))

    @property
    def is_empty(self) -> bool:
        return not (self.figures or self.own_figures or self.own_sections or any(self.sections.values()))

    def tally(self, label: str, moments: Sequence[datetime]) -> None:
        before = self.period.before
        self.events[label] = [moment for moment in moments if moment in self.period or moment in before]
        counts = (sum(moment in period for moment in moments) for period in (self.period, before))
        self.figures.append(Figure(label, *counts))

    def add(self, section: str, title: str, items: Iterable[Item]) -> None:
        if found := list(items):
            self.sections[section].setdefault(title, []).extend(found)

    def idle_days(self, last_change: datetime | None) -> int:
        """For how long something has been stuck, or 0 if it is not."""
        days = (self.job.now - last_change).days if last_change else 0
        return days if days >= STUCK_DAYS else 0
