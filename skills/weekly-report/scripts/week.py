"""What is known about the period. Each source adds to it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from dayshift_guest.reports.job import Job
from dayshift_guest.reports.parts import Figure, Item
from dayshift_guest.reports.periods import Period
from dayshift_guest.reports.sources import Message, Sources

SECTIONS = {"done": "Done", "in_progress": "In progress", "risks": "Risks", "next_week": "Next week"}
STUCK_DAYS = 5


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
    has_model: bool = False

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
