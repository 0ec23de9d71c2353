"""The postmortem: `gather` builds the timeline, and `render` saves it in a document with a narrative."""

import io
import re
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from dayshift_guest.bridge import ToolError
from dayshift_guest.reports import host, load
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.markup import CITATION, as_markdown, with_emoji
from dayshift_guest.reports.parts import clip, day, note
from dayshift_guest.reports.reading import PAGE

from . import incident
from .incident import Entry, Incident, NoIncident

SETTINGS = ("link", "repositories")
MAX_ENTRIES, MAX_TEXT = 1900, 600
TO_FILL_IN = {
    "Summary": "What happened, in two or three sentences?",
    "Impact": "Who was affected, how badly and for how long?",
    "Cause": "What set it off, and what let that do harm?",
    "Fix": "What ended it, and is any of that temporary?",
    "Action items": "What will keep it from happening again, who will do it, and by when?",
}


@dataclass
class Report:
    incident: Incident
    warnings: list[str]
    _unprinted: list[str] = field(default_factory=list)

    @property
    def entries(self) -> list[Entry]:
        """An entry's number is its place here, from 1."""
        return [*self.incident.before, *self.incident.timeline][:MAX_ENTRIES]

    def brief(self) -> str:
        found = self.incident
        self._unprinted = [
            *(f"{label}: {value}" for label, value in found.facts.items()),
            *(f"CHECK {warning}" for warning in self.warnings),
            *(f"MISSING {source.name}: {source.detail}" for source in found.sources.gaps),
            *(f"[{number}] {_line(entry)}" for number, entry in enumerate(self.entries, 1)),
        ]
        return self._page()

    def more(self) -> None:
        """Print the next entries that did not fit the brief."""
        print(self._page())

    def _page(self) -> str:
        lines: list[str] = []
        while self._unprinted and len("\n".join([*lines, self._unprinted[0]])) < PAGE:
            lines.append(self._unprinted.pop(0))
        if self._unprinted:
            lines.append(
                f"{len(self._unprinted):,} more. report.more() prints the next. Call it before you write."
            )
        return "\n".join(lines)

    def render(
        self,
        title: str = "",
        summary: str = "",
        impact: str = "",
        cause: str = "",
        fix: str = "",
        actions: str = "",
    ) -> str:
        """Save the document in outputs/, and return its summary for Slack."""
        found, documents = self.incident, load("documents")
        narrative = dict(zip(TO_FILL_IN, (summary, impact, cause, fix, actions), strict=True))
        prose = "\n\n".join([title, *narrative.values()]).strip()
        for number in (int(n) for match in CITATION.finditer(prose) for n in match[1].split(",")):
            if not 1 <= number <= len(self.entries):
                raise ValueError(f"There is no entry [{number}]. Cite only those that gather() printed.")
        host.ask("check", prose=CITATION.sub("", prose))
        title = f"Postmortem: {clip(with_emoji(title or found.title), 90)}"
        subtitle = note(
            "Draft", f"{found.began:%-d %b %Y}", found.channel, f"times are in {found.began.tzinfo}"
        )
        with redirect_stdout(io.StringIO()):
            parts = self._parts(narrative, documents.plain)
            documents.save(f"postmortem-{found.began:%Y-%m-%d}.docx", parts, title=title, subtitle=subtitle)
        return self._summary(title, narrative)

    def _parts(self, narrative: dict[str, str], plain: Callable[[object], str]) -> list[object]:
        found, entries = self.incident, self.entries

        def section(heading: str) -> str:
            return f"# {heading}\n\n{narrative[heading] or f'*To fill in: {TO_FILL_IN[heading]}*'}"

        parts: list[object] = [section("Summary")]
        parts.append("\n".join(f"- **{label}:** {plain(value)}" for label, value in found.facts.items()))
        parts += [section(heading) for heading in list(TO_FILL_IN)[1:]]
        if CITATION.search("".join(narrative.values())):
            parts.append("*Numbers in brackets are rows of the tables below.*")
        earlier = len(found.before)
        if earlier:
            parts += ["# Before it began", "What changed in the 24 hours before. Any of it may be unrelated."]
            parts.append(_table(entries[:earlier], 1))
        parts += ["# Timeline", _table(entries[earlier:], earlier + 1), "# Sources"]
        sources = [
            f"- **{plain(each.name)}{' (missing)' if each.missing else ''}:** {plain(each.detail)}"
            for each in found.sources.entries
        ]
        return [
            *parts,
            "\n".join(
                [f"- **Link:** {plain(found.url)}", *sources, *(f"- {plain(w)}" for w in self.warnings)]
            ),
        ]

    def _summary(self, title: str, narrative: dict[str, str]) -> str:
        found = self.incident
        lines = [f"**{as_markdown(title, tags=False)}**"]
        lines.append(re.sub(rf" ?{CITATION.pattern}", "", narrative["Summary"]))
        lines.append("\n".join(f"- {label}: {value}" for label, value in found.facts.items()))
        left = [heading.lower() for heading, text in narrative.items() if not text]
        attached = "The draft, with its timeline, is attached."
        lines.append(f"{attached} Left for you to fill in: {', '.join(left)}." if left else attached)
        problems = [
            *self.warnings,
            *(f"Not included: {gap.name} ({gap.detail.rstrip('.')})." for gap in found.sources.gaps),
        ]
        return "\n\n".join(filter(None, [*lines, *(as_markdown(each, tags=False) for each in problems)]))


def _line(entry: Entry) -> str:
    return f"{entry.at:%a %H:%M:%S} {note(entry.kind, entry.who)}: {clip(entry.text, MAX_TEXT)}"


def _table(entries: list[Entry], first: int) -> pd.DataFrame:
    """The day is written where it changes."""
    rows, last_day = [], None
    for number, entry in enumerate(entries, first):
        time = (
            f"{entry.at:%H:%M:%S}" if entry.at.date() == last_day else f"{day(entry.at)}\n{entry.at:%H:%M:%S}"
        )
        text = clip(with_emoji(entry.text), MAX_TEXT)
        if entry.kind in ("Message", "App", "Dayshift"):
            what = f"{entry.who or entry.kind}: {text}"
        else:
            what = f"{text}\n{entry.who}".strip()
        rows.append((number, time, "Message" if entry.kind == "Dayshift" else entry.kind, what))
        last_day = entry.at.date()
    return pd.DataFrame(rows, columns=["No.", "Time", "Kind", "What happened"])


def gather(**settings: Any) -> Report:
    """Read every source, and print the timeline."""
    report = _collect(settings, has_model=host.has_model())
    print(report.brief())
    return report


def main() -> None:
    try:
        print(_collect({}).render())
    except (NoIncident, ToolError) as error:
        print(f"There is no postmortem. {error}")


def _collect(settings: dict[str, Any], *, has_model: bool = False) -> Report:
    """A model reads the request and passes the link, since one in it may be only an aside."""
    job = Job.of(__file__, settings)
    in_words = None if has_model else incident.LINK.search(job.words)
    found = incident.collect(job, str(job.args.get("link") or (in_words[0] if in_words else "")))
    if found.timeline[MAX_ENTRIES - len(found.before) :]:
        found.sources.miss("Part of the timeline", f"Only its first {MAX_ENTRIES:,} entries are listed.")
    return Report(found, job.unknown(SETTINGS))
