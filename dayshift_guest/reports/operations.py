"""What happened in production: alerts, the bot's writes and commits, each at its own time."""

import json
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from .job import Job
from .parts import Item, clip, count, day, note
from .periods import Period
from .sources import Sources, server

MOST_COMMITS = 1000
OUTCOMES = {"sent": "", "failed": "Failed", "unknown": "Outcome unknown"}
"""Of the writes that left. The others changed nothing."""


def clock(moment: datetime) -> str:
    return f"{day(moment)} {moment:%H:%M}"


def between(start: datetime, end: datetime) -> timedelta:
    """Python subtracts times of one zone by the wall clock, which is wrong when the clocks change."""
    return timedelta(seconds=end.timestamp() - start.timestamp())


@dataclass(frozen=True)
class Alert:
    title: str
    watch: str
    channel: str
    state: str
    fired: datetime
    resolved: datetime | None
    repeats: int
    acknowledged_by: str
    is_muted: bool
    note: str
    url: str


@dataclass(frozen=True)
class Change:
    """A write that left."""

    at: datetime
    what: str
    was: str
    """The values that it replaced, if they are known."""
    who: str
    trouble: str
    channel: str
    run: str
    url: str

    @property
    def details(self) -> str:
        return note(self.trouble, self.was and f"was {self.was}", self.who)

    def item(self) -> Item:
        return Item(f"`{self.what}`", self.url, note(clock(self.at), self.details), self.at)


@dataclass
class Watches:
    alerts: list[Alert] = field(default_factory=list)
    """The oldest first: those of the period, and any that still fire."""
    mutes: list[dict[str, str]] = field(default_factory=list)
    stalled: list[dict[str, str]] = field(default_factory=list)


def watches(job: Job, period: Period, sources: Sources) -> Watches | None:
    """None if they cannot be read."""
    if not (schedules := server("alerts", name="schedules")):
        sources.miss("Alerts", "They can be read only in Slack, with tools.schedules.alerts.")
        return None
    with sources.trying_whole("Alerts"):
        found = schedules.alerts(period.start.isoformat(), period.end.isoformat())
        alerts = [
            Alert(
                **each
                | {
                    "fired": job.local(each["fired"]),
                    "resolved": each["resolved"] and job.local(each["resolved"]),
                    "url": each["url"] or "",
                }
            )
            for each in found["alerts"]
        ]
        sources.read(
            "Alerts", "Those of the watches in this conversation, and in public channels that are open to it."
        )
        return Watches(alerts, found["mutes"], found["stalled"])
    return None


def changes(job: Job, period: Period, sources: Sources) -> list[Change] | None:
    """The oldest first. None if they cannot be read."""
    if not (runs := server("writes", name="runs")):
        sources.miss("Changes", "tools.runs.writes is not open here.")
        return None
    with sources.trying_whole("Changes"):
        writes = runs.writes(period.start.isoformat(), period.end.isoformat())
        found = [_change(job, write) for write in reversed(writes) if write["outcome"] in OUTCOMES]
        sources.read(
            "Changes",
            "What Dayshift sent, at the times when it left. Changes made by hand are not listed.",
        )
        return found
    return None


def _change(job: Job, write: dict[str, Any]) -> Change:
    asker = f"the schedule {write['schedule']}" if write["schedule"] else write["requester"]
    if approvers := write["approvers"]:
        leave = f"approved by {' and '.join(approvers)}"
    else:
        leave = "allowed by a rule" if write["rule"] else "with a standing grant"
    return Change(
        at=job.local(write["time"]),
        what=clip(f"{write['tool']} {_spelled(write['arguments'])}".replace("`", "'"), 160),
        was=clip(_spelled(write["before"] or {}), 100),
        who=f"asked and {leave}" if approvers == [asker] else f"asked by {asker}, {leave}",
        trouble=OUTCOMES[write["outcome"]],
        channel=write["channel"],
        run=write["run"],
        url=write["url"] or "",
    )


def _spelled(values: dict[str, Any]) -> str:
    def short(value: Any) -> str:
        return clip(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False), 60)

    return ", ".join(f"{key}={short(value)}" for key, value in values.items())


def commits(job: Job, period: Period, sources: Sources) -> list[Item]:
    """The oldest first, each with its repository, id and author as its note."""
    git, found = server("repositories", "log", name="git"), []
    if (names := job.names("repositories")) == [] or not (git or names):
        return []
    if not git:
        sources.miss("Git", "No repository is set up. Name one under git.repositories in dayshift.yaml.")
        return []
    with sources.trying("Git"):
        names = names or git.repositories()
    for name in names or []:
        with sources.trying(f"Git {name}"):
            log = git.log(name, period.start.isoformat(), period.end.isoformat(), limit=MOST_COMMITS)
            for commit in log["commits"]:
                about = note(f"{name} {commit['sha'][:7]}", commit["author"])
                subject = clip(commit["subject"] or "(no subject)", 200)
                found.append(Item(subject, commit["url"] or "", about, job.local(commit["date"])))
            total = count(len(log["commits"]), "commit")
            sources.read(
                f"Git {name}",
                f"{total} on {log['branch']}, at the times when they were committed, not deployed.",
            )
            for warning in log["warnings"]:
                sources.miss(f"Part of {name}", warning)
    return sorted(found, key=lambda item: item.at.timestamp() if item.at else 0)
