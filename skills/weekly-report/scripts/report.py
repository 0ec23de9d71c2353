"""The weekly report: `gather` collects and counts, and `render` lays it out around a narrative."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from dayshift_guest.reports import charts, host, layout, periods
from dayshift_guest.reports.citations import Citations
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.markup import cite
from dayshift_guest.reports.parts import Figure, Item, clip, count
from dayshift_guest.reports.periods import WEEK, Period
from dayshift_guest.reports.reading import PAGE, Reading
from dayshift_guest.reports.screening import Interest
from dayshift_guest.reports.sources import Sources, server, transcript

from . import chart, git, github, last, own, slack, tracker
from .last import FollowUp, LastReport
from .week import ACTIVITY, SECTIONS, Week

SETTINGS = ("title", "period", "repositories", "github", "channels", "tracker", "dayfirst")
OWN_SETTINGS = ("figures", "sections", "chart")
BRIEF = 7000
INTEREST = Interest(
    purpose="a manager's weekly status report",
    must="a major result or decision; a threat to customers, money, security, people or a deadline; an app's "
    "alert that shows real trouble",
    useful="other real work that was finished, is under way, is blocked or is planned for next week",
)


@dataclass
class Report:
    week: Week
    misread: list[str]
    """Says so when the request's words named no period."""
    reading: Reading | None = None
    """None in a script run."""
    earlier: LastReport | None = None
    charted: Figure | None = None
    trend: list[tuple[Period, float | None]] = field(default_factory=list)
    """Of the charted figure, if that is the team's own."""

    @property
    def sections(self) -> dict[str, dict[str, list[Item]]]:
        """Tickets and pull requests say more to a manager than talk, and talk more than commits."""
        return {
            key: dict(sorted(lists.items(), key=lambda x: (x[0].startswith("Commits"), x[0] == slack.QUOTES)))
            for key, lists in self.week.sections.items()
        }

    @property
    def records(self) -> list[tuple[str, list[Item], int]]:
        """The lists of tickets, pull requests and commits, each with how many of it a brief shows."""
        lists = [
            (f"{SECTIONS[key]} / {title}", items)
            for key, section in self.sections.items()
            for title, items in section.items()
            if title != slack.QUOTES
        ]
        room = 24 if self.reading and self.week.messages else 40
        return [(title, items, min(len(items), max(2, room // len(lists)))) for title, items in lists]

    @property
    def figures(self) -> tuple[list[Figure], list[Figure]]:
        """The headlines, and those that only say how busy people were, or that nothing happened."""
        figures = self.week.figures
        results = [f for f in figures if f.label not in ACTIVITY and (f.value or f.before)]
        # With no narrative, the work on the code has nothing else to speak for it.
        of_code = ("Commits",) if self.reading else ("Commits", "Contributors", "Lines changed")
        headlines = [*self.week.own_figures, *results]
        headlines = headlines or [figure for figure in figures if figure.label in of_code and figure.value]
        return headlines, [figure for figure in figures if figure not in headlines]

    def brief(self) -> str:
        week, numbers = self.week, itertools.count(len(self.week.messages) + 1)
        lines = [
            f"Period: {week.period.exact}",
            *self.misread,
            *(f"CHECK {warning}" for warning in week.warnings),
            *(f"MISSING {source.name}: {source.detail}" for source in week.sources.gaps),
            *(f"{f.title}: {f.shown} {f.change}" for f in (*week.own_figures, *week.figures)),
            *(
                f"{each.title}, shown for you: {clip('; '.join(each.points), 300)}"
                for each in week.own_sections
            ),
        ]
        if self.charted:
            values = ", ".join(self.charted.show(value) for _, value in self.trend if value is not None)
            lines.append(f"The chart shows {self.charted.label}{values and f', oldest first: {values}'}")
        if self.earlier and self.earlier.open:
            lines.append(f"Left open by the last report, of {self.earlier.day}:")
            for place, known in enumerate(self._follow_ups({}, {}), 1):
                status = "" if known.status == last.NO_NEWS else f" (now: {known.status.lower()})"
                lines.append(f"  L{place} {clip(known.item.text, 120)}{status}")
        for title, items, shown in self.records:
            lines.append(f"{title}, {shown} of {len(items)}:")
            for item in items[:shown]:
                label = f"[{next(numbers)}] " if self.reading else ""
                lines.append(f"  {label}{clip(item.text, 80)} ({clip(item.note, 50)})")
        if self.reading:
            return "\n".join(lines + self.reading.brief(INTEREST, PAGE - len("\n".join(lines))))
        return "\n".join(lines + transcript(week.messages, BRIEF - sum(map(len, lines))))

    def more(self) -> None:
        """Print the next messages that did not fit the brief."""
        print(*self.reading.page() if self.reading else [], sep="\n")

    def render(
        self,
        summary: str = "",
        done: str = "",
        in_progress: str = "",
        risks: str = "",
        next_week: str = "",
        settled: Mapping[str, str] | None = None,
        still_open: Mapping[str, str] | None = None,
    ) -> str:
        """Save the chart and the report in outputs/, and return the summary for Slack."""
        week = self.week
        if week.is_empty:
            reasons = [f"- {source.name}: {source.detail}" for source in week.sources.gaps]
            return "\n".join(
                ["There is no report, because no source could be read.", *reasons, *week.warnings]
            )
        stem = f"{week.job.folder.name}-{week.period.days[-1]}"
        written = {
            "summary": summary,
            "done": done,
            "in_progress": in_progress,
            "risks": risks,
            "next_week": next_week,
        }
        records = [item for _, items, shown in self.records for item in items[:shown]]
        citations = Citations([*(message.item() for message in week.messages), *records])
        narrated = bool(self.reading and any(written.values()))
        link = citations.link if narrated else partial(cite, urls=[message.url for message in week.messages])
        # Citations are numbered in the order in which they are read.
        narrative = {"summary": link(written.pop("summary"))}
        followed = self._follow_ups(settled or {}, still_open or {})
        followed = [replace(each, remark=link(each.remark)) for each in followed]
        narrative |= {key: link(text) for key, text in written.items()}
        headlines, activity = self.figures
        return layout.publish(
            week.job.folder,
            stem,
            week=week,
            title=week.title,
            headings=SECTIONS,
            headlines=headlines,
            activity=activity,
            sections={key: {} for key in SECTIONS} if narrated else self.sections,
            narrative=narrative,
            cited=citations.items,
            records=[(title, len(items), shown) for title, items, shown in self.records if narrated],
            by_keywords=not narrated and any(slack.QUOTES in lists for lists in week.sections.values()),
            sources=Sources([*week.sources.entries, *(self.reading.account() if self.reading else [])]),
            chart=self._draw(stem),
            is_headline_charted=self.charted in headlines,
            followed=followed,
            followed_heading=last.FOLLOWED,
            # A model has seen the remark in the brief, and the words may have been meant for it.
            misread=[] if summary else self.misread,
        )

    def _follow_ups(self, settled: Mapping[str, str], still_open: Mapping[str, str]) -> list[FollowUp]:
        """One for each item that the last report left open, whether or not the writer had a word for it."""
        items = {f"L{n}": item for n, item in enumerate(self.earlier.open if self.earlier else [], 1)}
        found = {label: last.follow_up(self.week, item) for label, item in items.items()}
        for status, remarks in ((last.SETTLED, settled), (last.STILL_OPEN, still_open)):
            for label, remark in remarks.items():
                if label not in items:
                    raise ValueError(
                        f"The last report left no {label!r} open. It left: {', '.join(items) or 'nothing'}."
                    )
                found[label] = FollowUp(items[label], status, " ".join(remark.split()))
        return list(found.values())

    def _draw(self, stem: str) -> charts.Chart | None:
        if self.charted is None:
            return None
        path = layout.output(self.week.job.folder, f"{stem}.png")
        if self.trend:
            return chart.of_trend(self.charted, self.trend, path)
        return chart.of_days(self.week, self.charted.label, path)


def gather(**settings: Any) -> Report:
    """Read every source, and print a brief."""
    report = _collect(settings, has_model=host.has_model())
    print(report.brief())
    return report


def main() -> None:
    print(_collect({}).render())


def _wants_code(job: Job) -> bool:
    """A team that reports its own figures, and has set up no repository, is not missing any."""
    has_own = job.args.get("figures") or job.args.get("sections")
    is_named = job.names("repositories") or job.names("github")
    return bool(not has_own or is_named or server("repositories", "log", name="git"))


def _collect(settings: dict[str, Any], *, has_model: bool = False) -> Report:
    job = Job.of(__file__, settings)
    usual = Period(job.now - WEEK, job.now)
    period, misread = periods.requested(job, settings.get("period"), usual, has_model=has_model)
    week = Week(job, period, job.unknown(SETTINGS + OWN_SETTINGS), has_model=has_model)
    if _wants_code(job):
        github.collect(week, git.collect(week))
    tracker.collect(week)
    by_period = own.collect(week)
    slack.collect(week)
    report = Report(week, misread, Reading(week.messages) if has_model else None)
    # With no source there is no report, and a call that succeeded would hide that from a schedule.
    if not week.is_empty and (earlier := last.find(week)):
        report.earlier = earlier
        for figures in (week.figures, week.own_figures):
            figures[:] = map(earlier.compared, figures)
        detail = f"It ran to {earlier.day:%-d %b %Y}, and left {count(len(earlier.open), 'item')} open."
        week.sources.read("The last report", f"{detail} Figures of how things stand are compared with it.")
    report.charted = figure = chart.choose(week, set(by_period))
    if figure and figure in week.own_figures:
        report.trend = own.trend(by_period[figure.label], figure, period)
    return report
