"""The last report, read back from what it posted: its figures, and what it left open."""

import re
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta

from markdown_it import MarkdownIt

from dayshift_guest.reports.markup import as_markdown
from dayshift_guest.reports.parts import Figure, Item, clip, number_in
from dayshift_guest.reports.sources import server

from .slack import QUOTES
from .week import SECTIONS, Week

FOLLOWED = "Since the last report"
SETTLED, STILL_OPEN, NO_NEWS = "Settled", "Still open", "No news"
OPEN = ("risks", "in_progress", "next_week")
LOOK_BACK = timedelta(days=45)
MAX_OPEN = 20
FIGURE = re.compile(r"(?m)^- (.+?): \*\*([^*]+)\*\*")
HEADING = re.compile(r"(?m)^\*\*([^*\n]+)\*\*(?: \(3 of [\d,]+\))?$")


@dataclass(frozen=True)
class FollowUp:
    item: Item
    status: str
    remark: str = ""
    """Prose."""


@dataclass
class LastReport:
    day: date
    """The last that it covered."""
    figures: dict[str, str] = field(default_factory=dict)
    """As it showed them."""
    open: list[Item] = field(default_factory=list)

    def compared(self, figure: Figure) -> Figure:
        """A figure of how things stand has no earlier period, so it is set against the last report's."""
        shown = self.figures.get(figure.label)
        if figure.before is not None or figure.span or shown is None:
            return figure
        before = number_in(shown, figure.format)
        return replace(figure, before=figure.value if shown == figure.shown else before)


def find(week: Week) -> LastReport | None:
    """A schedule's own, or else the channel's latest. One that reaches as far as this is this, run before."""
    if (day := _day_of(week, week.job.previous)) is not None:
        return _read(week.job.previous, day)
    if not (runs := server("search", "read", name="runs")):
        return None
    with week.sources.trying("The last report"):
        since = (week.period.before.start - LOOK_BACK).isoformat()
        hits = runs.search(_words(week.title), since=since, channel=week.job.channel, limit=500)
        good = [hit for hit in hits if hit["status"] == "done" and not hit["not_right"]]
        if dated := [(day, hit["id"]) for hit in good if (day := _day_of(week, hit["answer"]))]:
            day, id = max(dated, key=lambda pair: pair[0])
            return _read(runs.read(id)["answer"], day)
    return None


def follow_up(week: Week, item: Item) -> FollowUp:
    """What this week's tickets, pull requests and issues say of it. A commit or a quote settles nothing."""
    for key in (*OPEN, "done"):
        for title, items in week.sections[key].items():
            is_record = title != QUOTES and not title.startswith("Commits")
            if is_record and any(_is_same(item, other) for other in items):
                if key == "done":
                    return FollowUp(item, SETTLED)
                return FollowUp(item, STILL_OPEN, f"{title}.")
    return FollowUp(item, NO_NEWS)


def _words(title: str) -> str:
    """To narrow the search. A title may have none that can be searched for."""
    return "report" if "report" in title.lower().split() else ""


def _day_of(week: Week, post: str) -> date | None:
    title = re.escape(as_markdown(week.title, tags=False))
    if not (match := re.match(rf"\*\*{title}, [^*]*?(\d\d? [A-Z][a-z]{{2}} \d{{4}})\*\*", post)):
        return None
    day = datetime.strptime(match[1], "%d %b %Y").date()
    return day if day < week.period.days[-1] else None


def _read(post: str, day: date) -> LastReport:
    _, *parts = HEADING.split(post)
    bodies = dict(zip(parts[::2], parts[1::2], strict=True))
    lines = [line for key in OPEN for line in _points(bodies.get(SECTIONS[key], ""))]
    followed = (line.partition(f" → **{STILL_OPEN}") for line in _points(bodies.get(FOLLOWED, "")))
    lines += [subject for subject, is_open, _ in followed if is_open]
    last = LastReport(day, {_item(label).text: _item(shown).text for label, shown in FIGURE.findall(post)})
    for item in map(_item, lines):
        if item.text and not any(item.text == other.text for other in last.open):
            last.open.append(item)
    del last.open[MAX_OPEN:]
    return last


def _points(body: str) -> list[str]:
    """Its bullets, or else its first paragraph."""
    return re.findall(r"(?m)^- (.+)", body) or body.strip().split("\n\n")[:1]


def _item(markdown: str) -> Item:
    """As plain text, with the address of its first link, and without its citations or a list's note."""
    tokens = MarkdownIt("commonmark", {"html": False}).parseInline(markdown)[0].children or []
    links = [str(token.attrs["href"]) for token in tokens if token.type == "link_open"]
    text = re.sub(
        r"\s*\[\d+\]", "", "".join(token.content or " " * (token.type == "softbreak") for token in tokens)
    )
    text = re.sub(r" \([^()]* · [^()]*\)$", "", text)
    return Item(clip(text, 200), links[0] if links else "")


def _is_same(earlier: Item, item: Item) -> bool:
    is_named = earlier.text == item.text or earlier.text.startswith(f"{item.text} (")
    return is_named or bool(item.url and item.url == earlier.url)
