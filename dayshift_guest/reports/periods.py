"""Spans of time, from the words that people use for them."""

import re
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta

from .job import Job

DAY, WEEK = timedelta(days=1), timedelta(days=7)
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
UNITS = {"h": timedelta(hours=1), "d": DAY, "w": WEEK}
DATE = r"\d{4}-\d\d-\d\d"
COMPARISON = re.compile(r"(?is)\b(?:compar\w+(.*?)\b(?:with|to(?! \d{4}-))|against|versus|vs)\b.*")
"""What follows it is not the period to report."""
EXAMPLES = "“last week”, “14 days”, “since Monday” or “2025-03-01 to 2025-03-31”"


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    """The first moment after it."""

    def __contains__(self, moment: datetime | None) -> bool:
        return moment is not None and self.start.timestamp() <= moment.timestamp() < self.end.timestamp()

    def __str__(self) -> str:
        first, last = self.days[0], self.days[-1]
        if first == last:
            return f"{last.day} {last:%b %Y}"
        shown = " %b %Y" if first.year != last.year else " %b" if first.month != last.month else ""
        return f"{first.day}{first.strftime(shown)} to {last.day} {last:%b %Y}"

    @property
    def exact(self) -> str:
        return f"{self.start:%a %Y-%m-%d %H:%M} until {self.end:%a %Y-%m-%d %H:%M}, {self.start.tzinfo}"

    @property
    def days(self) -> list[date]:
        first, last = self.start.date(), (self.end - timedelta(microseconds=1)).date()
        return [first + n * DAY for n in range(max(0, (last - first).days) + 1)]

    @property
    def by_dates(self) -> "Period":
        """For data with no times. An unfinished day is left to the next period, unless it is the only one."""
        start, end = (datetime.combine(each, time(), each.tzinfo) for each in (self.start, self.end))
        return Period(start, max(end, start + DAY))

    @property
    def before(self) -> "Period":
        """As long and on the same weekdays, so that half a week is never set against a whole one."""
        shift = max(1, -((self.start - self.end) // WEEK)) * WEEK
        return Period(self.start - shift, self.end - shift)


def requested(
    job: Job, override: str | None, usual: Period, *, has_model: bool = False
) -> tuple[Period, list[str]]:
    """Code's own choice wins over the request's words, and those over the `period` setting.

    A model understands the request and passes the period, so the words are read only when there is none.
    """
    usual, remarks = choose(str(job.args.get("period", "")), job.now, usual)
    if has_model and override and remarks:
        raise ValueError(f"period={override!r} names no past period that I know. Try {EXAMPLES}.")
    if has_model or override:
        return usual, remarks
    words = job.words
    found, missing = job.names_as_typed()
    for name in found + missing:  # It may hold a date.
        words = re.sub(re.escape(name), "", words, flags=re.IGNORECASE)
    period, more = choose(COMPARISON.sub(r"\1", words).strip(), job.now, usual)
    return period, remarks + more


def choose(words: str, now: datetime, usual: Period) -> tuple[Period, list[str]]:
    """The period that `words` name. Otherwise `usual`, and a sentence that says so."""
    try:
        span = _span(" ".join(words.lower().split()), now)
    except (ValueError, OverflowError):  # a date that the calendar does not have
        span = None
    if span and span[0].year >= 1970 and span[0] < min(span[1], now):
        return Period(span[0], min(span[1], now)), []
    note = f"“{words[:80]}” names no past period that I know, so this covers {usual}. Try {EXAMPLES}."
    return usual, [note] if words.strip() else []


def _span(words: str, now: datetime) -> tuple[datetime, datetime] | None:
    def at(day: str) -> datetime:
        moment = datetime.fromisoformat(day.upper())
        return moment.astimezone(now.tzinfo) if moment.tzinfo else moment.replace(tzinfo=now.tzinfo)

    today = datetime.combine(now, time(), now.tzinfo)
    monday, first = today - today.weekday() * DAY, today.replace(day=1)
    if match := re.search(rf"({DATE}) ?(?:to|until|through|and|\.\.|-|\u2013) ?({DATE})", words):
        return at(match[1]), at(match[2]) + DAY
    if match := re.search(rf"week of ({DATE})", words):
        start = at(match[1]) - at(match[1]).weekday() * DAY
        return start, start + WEEK
    if match := re.search(rf"{DATE}(?:[ t]\d\d:\d\d(?::\d\d)?(?:z|[+-]\d\d:\d\d)?)?", words):
        return at(match[0]), now if re.search("since|from", words) else at(match[0]) + DAY
    if match := re.search(r"since (\d\d?)(?::(\d\d)|(?= ?[ap]m)) ?([ap]m)?", words):
        hour = int(match[1]) % 12 + 12 * (match[3] == "pm") if match[3] else int(match[1])
        start = today.replace(hour=hour, minute=int(match[2] or 0))
        return start - DAY if start >= now or "yesterday" in words else start, now
    if match := re.search(r"\b(\d+) weeks? ago", words):
        start = monday - int(match[1]) * WEEK
        return start, now if "since" in words else start + WEEK
    if match := re.search(r"\b(\d+) ?(h|d|w)(?:ours?|ays?|eeks?)?\b", words):
        return now - int(match[1]) * UNITS[match[2]], now
    named = {
        "week before last": (monday - 2 * WEEK, monday - WEEK),
        "(last|previous) week": (monday - WEEK, monday),
        "this week": (monday, now),
        "past week": (now - WEEK, now),
        "(two weeks|fortnight)": (now - 2 * WEEK, now),
        "(last|previous) month": ((first - DAY).replace(day=1), first),
        "this month": (first, now),
        "yesterday": (today - DAY, today),
        "today": (today, now),
    }
    for number, name in enumerate(WEEKDAYS):
        start = today - ((today.weekday() - number) % 7 or 7) * DAY
        named[f"(^|since |last )({name}|{name[:3]})"] = (start, start + DAY)
    for pattern, (start, end) in named.items():
        if re.search(rf"\b{pattern}\b", words):
            return start, now if "since" in words else end
    return None
