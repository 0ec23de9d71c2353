"""An incident's timeline: its thread, and the alerts, writes and commits around it."""

import re
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from dayshift_guest.durations import length
from dayshift_guest.reports import operations
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.operations import Alert, Change, between
from dayshift_guest.reports.parts import count, note
from dayshift_guest.reports.periods import Period
from dayshift_guest.reports.sources import Sources, server

LINK = re.compile(
    r"https?://\S+?/archives/([CGD][A-Z0-9]{2,})/p(\d{1,12})(\d{6})(?:\S*?thread_ts=(\d+\.\d+))?"
)
RECEIPT = re.compile(r"\n\$[\d.,]+ [^\n]*· \d+s · .*", re.DOTALL)
"""Under each of the bot's answers."""
REASON = re.compile(r"^In the model's own words:\n((?:>.*\n?)+)", re.MULTILINE)
"""On a card. A triage that proposes a change is posted nowhere else."""
BYLINE = re.compile(r"\n(?:Watch|Routine) `[\w-]+`(?:, on \d+ events)?$")
ASKS = re.compile(r"^\*\*(?:Watch|Schedule) `[\w-]+`\*\* (?:asked for|needs) approval", re.MULTILINE)
"""What a fire says above its card."""
MOST_MESSAGES, MOST_BEFORE = 1000, 15
BEFORE = timedelta(hours=24)
NEARBY = timedelta(minutes=30)
WHERE_TO_ASK = "Ask in the incident's thread, or give a link to any message in it: `/report postmortem LINK`."


class NoIncident(ValueError):
    """There is no thread to write about."""


@dataclass(frozen=True)
class Entry:
    at: datetime
    kind: str
    text: str
    who: str = ""


@dataclass
class Incident:
    job: Job
    url: str
    channel: str
    title: str
    sources: Sources = field(default_factory=Sources)
    alerts: list[Alert] = field(default_factory=list)
    """Those of its own thread."""
    changes: list[Change] = field(default_factory=list)
    """Those that were made from its own thread."""
    said: list[Entry] = field(default_factory=list)
    before: list[Entry] = field(default_factory=list)
    """What was changed in the day before it began."""
    timeline: list[Entry] = field(default_factory=list)

    @property
    def began(self) -> datetime:
        return min([self.said[0].at, *(alert.fired for alert in self.alerts)])

    @property
    def resolved(self) -> datetime | None:
        ends = [alert.resolved for alert in self.alerts if alert.resolved]
        return max(ends) if ends and len(ends) == len(self.alerts) else None

    @property
    def facts(self) -> dict[str, str]:
        def stamp(moment: datetime) -> str:
            return f"{operations.clock(moment)}, after {length(between(self.began, moment))}"

        facts = {"Alert fired" if self.alerts else "First message": operations.clock(self.began)}
        if replies := [entry for entry in self.said[1:] if entry.kind == "Message"]:
            facts["First reply by a person"] = stamp(replies[0].at)
        if sent := [change for change in self.changes if not change.trouble]:
            facts["First change"] = stamp(sent[0].at)
        if self.resolved:
            facts["Alert resolved"] = stamp(self.resolved)
        elif any(alert.state == "firing" for alert in self.alerts):
            facts["Alert resolved"] = "Not yet: it is still firing"
        else:
            facts["Last message"] = stamp(self.said[-1].at)
        return facts


def collect(job: Job, link: str) -> Incident:
    """Raises NoIncident."""
    incident, posts = _thread(job, link)
    end = min(job.now + timedelta(seconds=1), max(entry.at for entry in incident.said) + BEFORE)
    watches = operations.watches(job, Period(incident.said[0].at - BEFORE, end), incident.sources)
    alerts = watches.alerts if watches else []
    incident.alerts = [alert for alert in alerts if _place(alert.url) == _place(incident.url)]
    if incident.alerts:
        incident.title = incident.alerts[0].title
    around = Period(incident.began - BEFORE, end)
    changes, own_runs = operations.changes(job, around, incident.sources) or [], _runs_of(incident)
    incident.changes = [change for change in changes if change.run in own_runs]

    # Talk goes on for days after an incident, and what else changed in those is no part of it.
    last = incident.resolved or max([incident.said[-1].at, *(change.at for change in incident.changes)])
    if any(alert.state == "firing" for alert in incident.alerts):
        last = job.now
    near = Period(incident.began - NEARBY, last + timedelta(seconds=1))
    commits = operations.commits(job, Period(around.start, near.end), incident.sources)
    # The bot's own message for an alert is edited as that goes on, so it no longer says what it said.
    entries = incident.said[
        bool(incident.alerts and (posts[0]["mine"] or incident.alerts[0].state == "plain")) :
    ]
    entries += [
        _changed(each, incident) for each in changes if each in incident.changes or each.at < near.end
    ]
    entries += [Entry(commit.at, "Commit", commit.text, commit.note) for commit in commits if commit.at]
    for alert in alerts:
        if alert in incident.alerts or alert.fired in near:
            entries += _fired(alert, incident)
    entries.sort(key=lambda entry: entry.at.timestamp())
    earlier = [entry for entry in entries if entry.at < incident.began]
    incident.before, incident.timeline = earlier[-MOST_BEFORE:], entries[len(earlier) :]
    if earlier[MOST_BEFORE:]:
        incident.sources.read(
            "Before it began", f"The latest {MOST_BEFORE} of {len(earlier):,} entries are listed."
        )
    return incident


def _thread(job: Job, link: str) -> tuple[Incident, list[dict[str, Any]]]:
    if link and not LINK.search(link):
        raise NoIncident("That is no link to a Slack message. Copy link, in a message's menu, gives one.")
    channel, ts = _place(link) or (job.channel, job.thread_ts)
    if not (ts and (slack := server("thread", name="slack"))):
        raise NoIncident(WHERE_TO_ASK)
    thread = slack.thread(ts, channel, limit=MOST_MESSAGES)
    is_here = (channel, ts) == (job.channel, job.thread_ts)
    # The request for the postmortem, and what has followed it, are not part of the incident.
    posts = [p for p in thread["messages"] if not is_here or float(p["ts"]) < float(job.position or "inf")]
    if not posts:
        raise NoIncident(WHERE_TO_ASK)
    place = f"#{thread['name']}" if thread["name"] else "a DM"
    url = posts[0]["url"] or f"https://slack.com/archives/{channel}/p{ts.replace('.', '')}"
    incident = Incident(job, url, place, title=posts[0]["text"].partition("\n")[0])
    for post in posts:
        kind = "Dayshift" if post["mine"] else "App" if post["bot"] else "Message"
        text = note(_words(post), *(f"file {name}" for name in post["files"]))
        if text and not (post["mine"] and post is not posts[0] and not (_is_answer(post) or _reason(post))):
            incident.said.append(
                Entry(
                    datetime.fromtimestamp(float(post["ts"]), job.now.tzinfo),
                    kind,
                    text,
                    "" if post["mine"] else post["author"],
                )
            )
    if not incident.said:
        raise NoIncident(WHERE_TO_ASK)
    incident.sources.read("Thread", f"{count(len(posts), 'message')} in {place}.")
    if thread["truncated"]:
        incident.sources.miss("Part of the thread", f"Only its first {MOST_MESSAGES:,} messages were read.")
    return incident, posts


def _is_answer(post: dict[str, Any]) -> bool:
    """Of the bot's messages, only an answer has a receipt. A card's time is not that of its writes."""
    return bool(RECEIPT.search(post["text"])) and not ASKS.search(post["text"])


def _reason(post: dict[str, Any]) -> str:
    found = REASON.search(post["text"])
    return re.sub(r"(?m)^>", "", found[1]) if found else ""


def _words(post: dict[str, Any]) -> str:
    text = post["text"]
    if post["mine"]:
        text = _reason(post) or BYLINE.sub("", RECEIPT.sub("", text))
        text = text.replace("**", "").replace("`", "")
    return " ".join(text.split())


def _place(link: str) -> tuple[str, str] | None:
    """The channel and the thread that a link leads to."""
    match = LINK.search(link)
    return (match[1], match[4] or f"{match[2]}.{match[3]}") if match else None


def _runs_of(incident: Incident) -> set[str]:
    if runs := server("search", name="runs"):
        with incident.sources.trying("The thread's runs"):
            return {run["id"] for run in runs.search(thread=incident.url, limit=500)}
    return set()


def _changed(change: Change, incident: Incident) -> Entry:
    text = note(change.trouble, change.what, change.was and f"was {change.was}")
    elsewhere = "" if change in incident.changes else f"from another thread, in {change.channel}"
    return Entry(change.at, "Change", text, note(change.who, elsewhere))


def _fired(alert: Alert, incident: Incident) -> list[Entry]:
    kind = "Alert" if alert in incident.alerts else "Other alert"
    taken = f"acknowledged by {alert.acknowledged_by}" if alert.acknowledged_by else ""
    entries = [Entry(alert.fired, kind, f"Fired: {alert.title}", taken)]
    if alert.resolved:
        lasted = length(between(alert.fired, alert.resolved))
        entries.append(Entry(alert.resolved, kind, f"Resolved after {lasted}: {alert.title}"))
    return entries
