"""What happened in a shift, and how things stand at its end."""

from dataclasses import dataclass, field
from datetime import timedelta

from dayshift_guest.durations import length
from dayshift_guest.reports import operations
from dayshift_guest.reports.job import Job
from dayshift_guest.reports.operations import Alert, between, clock
from dayshift_guest.reports.parts import Figure, Item, clip, count, note
from dayshift_guest.reports.periods import Period
from dayshift_guest.reports.sources import Sources, server

FIRING, WAITING, STALLED, MUTED = "Still firing", "Waiting", "Schedules that need someone", "Muted"
CHANGED, FIRED, COMMITS = "Changed", "Fired", "Commits"
MOST_WAITING = 500


@dataclass
class Shift:
    job: Job
    period: Period
    sources: Sources = field(default_factory=Sources)
    figures: list[Figure] = field(default_factory=list)
    lists: dict[str, list[Item]] = field(default_factory=dict)
    channels: set[str] = field(default_factory=set)
    """The names of those that it keeps to. With none, it covers all that can be read."""

    @property
    def sections(self) -> dict[str, list[Item]]:
        """What needs the reader comes first."""
        order = (FIRING, WAITING, STALLED, MUTED, CHANGED, FIRED, COMMITS)
        return {title: self.lists[title] for title in order if self.lists.get(title)}

    def collect(self) -> None:
        self._find_channels()
        self._add_alerts()
        if (changes := operations.changes(self.job, self.period, self.sources)) is not None:
            self.lists[CHANGED] = [change.item() for change in changes if self._covers(change.channel)]
            self.figures.append(Figure("Changes", len(self.lists[CHANGED])))
        self._add_waiting()
        self.lists[COMMITS] = [
            Item(commit.text, commit.url, note(clock(commit.at), commit.note))
            for commit in operations.commits(self.job, self.period, self.sources)
            if commit.at
        ]

    def _find_channels(self) -> None:
        """A mistyped name must not make a bad night look quiet, so then every channel is covered."""
        if not ((wanted := self.job.names("channels")) and (slack := server("channels", name="slack"))):
            return
        with self.sources.trying("The choice of channels"):
            known = {key: each["name"] for each in slack.channels() for key in (each["id"], each["name"])}
            if unknown := [name for name in wanted if name.lstrip("#") not in known]:
                raise ValueError(f"No channel {unknown[0]} can be read from here, so this covers them all.")
            self.channels = {known[name.lstrip("#")] for name in wanted}

    def _covers(self, channel: str) -> bool:
        return not self.channels or channel.lstrip("#") in self.channels

    def _add_alerts(self) -> None:
        if (found := operations.watches(self.job, self.period, self.sources)) is None:
            return
        alerts = [alert for alert in found.alerts if self._covers(alert.channel)]
        firing = [alert for alert in alerts if alert.state == "firing"]
        groups: dict[tuple[str, str], list[Alert]] = {}
        for alert in alerts:
            if alert.state != "firing" and (alert.fired in self.period or alert.resolved in self.period):
                groups.setdefault((alert.watch, alert.title), []).append(alert)
        self.lists[FIRING] = [self._firing(alert) for alert in firing]
        self.lists[FIRED] = [_ended(group) for group in sorted(groups.values(), key=len, reverse=True)]
        self.lists[MUTED] = [
            Item(
                mute["what"],
                note=note(f"until {clock(self.job.local(mute['until']))}", f"on the watch `{mute['watch']}`"),
            )
            for mute in found.mutes
            if self._covers(mute["channel"])
        ]
        self.lists[STALLED] = [
            Item(each["schedule"], note=note(each["why"], each["channel"]))
            for each in found.stalled
            if self._covers(each["channel"])
        ]
        self.figures.append(Figure("Alerts fired", sum(alert.fired in self.period for alert in alerts)))
        self.figures.append(Figure(FIRING, len(firing)))

    def _firing(self, alert: Alert) -> Item:
        age = f"since {clock(alert.fired)}, {length(between(alert.fired, self.job.now))}"
        taken = f"acknowledged by {alert.acknowledged_by}" if alert.acknowledged_by else "not acknowledged"
        muted = "muted" if alert.is_muted else ""
        return Item(alert.title, alert.url, note(age, taken, muted, alert.note.rstrip("."), alert.channel))

    def _add_waiting(self) -> None:
        if not (runs := server("search", name="runs")):
            self.sources.miss(WAITING, "tools.runs.search is not open here.")
            return
        with self.sources.trying_whole(WAITING):
            self.lists[WAITING] = [
                Item(
                    clip(run["waits_for"] or "More budget", 160),
                    run["url"] or "",
                    note(
                        f"“{clip(run['request'], 80)}”" if run["request"] else "",
                        f"the schedule {run['schedule']}" if run["schedule"] else run["requester"],
                        f"began {clock(self.job.local(run['time']))}",
                    ),
                )
                for run in reversed(runs.search(waiting=True, limit=MOST_WAITING))
                if self._covers(run["channel"])
            ]
            self.figures.append(Figure(WAITING, len(self.lists[WAITING])))


def _ended(group: list[Alert]) -> Item:
    """One line for all the times that an alert fired."""
    latest = group[-1]
    lengths = [between(alert.fired, alert.resolved) for alert in group if alert.resolved]
    lasted = length(sum(lengths, timedelta()))
    if len(group) > 1:
        when = [
            f"{count(len(group), 'time')}, last on {clock(latest.fired)}",
            f"{lasted} in all" if lengths else "",
        ]
    else:
        when = [clock(latest.fired), f"resolved after {lasted}" if lengths else ""]
    lapsed = "never reported as resolved" if latest.state == "lapsed" else ""
    return Item(latest.title, latest.url, note(*when, lapsed, latest.note.rstrip("."), latest.channel))
