"""What an event with a key means for that key's latest alert. Nothing here is stored or sent."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

from bot.schedules.alerts.alert import Alert, News
from bot.schedules.events import Event
from dayshift_guest.durations import length

LAPSE = timedelta(hours=24)
"""A sender may never say that an alert is over. After this long a silence, its next notice is news."""


@dataclass(frozen=True)
class Step:
    effect: Literal["fires", "repeats", "resolves", "nothing"]
    alert: Alert
    """The one that the event belongs to, as it now is."""
    earlier: Alert | None = None
    """The one that it takes the place of."""


def step(name: str, latest: Alert | None, event: Event, *, is_crowded: bool = False) -> Step:
    """While the channel `is_crowded`, an alert that fires again before it is posted keeps its one message."""
    if latest is None:
        return _unseen_resolution(name, event) if event.resolved else Step("fires", Alert.of(name, event))
    if _is_stale(latest, event):
        return Step("nothing", latest.with_(awaits_firing=False))
    if event.resolved:
        return _resolution(name, latest, event)
    if latest.state == "firing":
        if event.is_update or event.time - latest.heard_at < LAPSE:
            return Step("repeats", _repeated(latest, event))
        return Step("fires", Alert.of(name, event), latest.changed(state="lapsed"))
    if event.is_update:
        return Step("nothing", latest)
    fresh = Alert.of(name, event)
    if is_crowded and latest.due == "post" and not (latest.tried_at or latest.under):
        return Step("fires", fresh.with_(id=latest.id, times=latest.times + 1, repeats=latest.repeats))
    return Step("fires", fresh, latest)


def _is_stale(latest: Alert, event: Event) -> bool:
    """Whether the sender's own times show that the event was overtaken. In doubt, it was not."""
    if event.happened and latest.as_of:
        return event.happened < latest.as_of
    if event.resolved:
        # A sender may give a start that is still to come, but an alert began no later than it was heard of.
        return bool(event.ended and latest.began and event.ended < min(latest.began, latest.fired_at))
    # Prometheus can raise an alert again under its old start, so only one notice is taken for a late one.
    return bool(latest.awaits_firing and event.began and latest.ended and event.began < latest.ended)


def _repeated(alert: Alert, event: Event) -> Alert:
    alert = alert.changed("count", repeats=alert.repeats + 1, heard_at=max(alert.heard_at, event.time))
    if event.is_update:
        return alert
    alert = alert.with_(as_of=event.happened or alert.as_of)
    if event.members.keys() == alert.members.keys():
        return alert
    gained = [line for id, line in event.members.items() if id not in alert.members]
    alert = alert.changed(title=event.headline, lines=event.lines, members=event.members)
    return alert.telling_of(News(text="Now firing too:", lines=gained, is_loud=True)) if gained else alert


def _resolution(name: str, latest: Alert, event: Event) -> Step:
    if latest.state != "resolved":
        return Step("resolves", _resolved(latest, event))
    if event.began and latest.ended and event.began > latest.ended:
        return _unseen_resolution(name, event)
    return Step("nothing", latest.with_(as_of=event.happened or latest.as_of))


def _unseen_resolution(name: str, event: Event) -> Step:
    """It is kept, so that a firing that comes late opens nothing. A post has said it already."""
    alert = _resolved(Alert.of(name, event).with_(times=0, awaits_firing=True), event)
    return Step("resolves", alert.with_(due=None) if event.ts else alert)


def _resolved(alert: Alert, event: Event) -> Alert:
    return alert.changed(
        state="resolved",
        resolved_at=event.time,
        heard_at=max(alert.heard_at, event.time),
        ended=event.ended,
        as_of=event.happened or alert.as_of,
        is_kept=False,
    )


def how_it_ended(alert: Alert) -> str:
    return "Resolved" if alert.lasted is None else f"Resolved after {length(alert.lasted)}"
