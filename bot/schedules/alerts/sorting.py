"""Sorting a watch's new events into its alerts, in the order of their times."""

from dataclasses import dataclass

from sqlalchemy import Connection

from agents.store.tables import alerts, watch_events
from agents.types import Json, keep_ends
from bot.schedules.alerts import life, rows
from bot.schedules.alerts.alert import Alert, News
from bot.schedules.alerts.mutes import Mute, muted_until
from bot.schedules.definitions import Schedule
from bot.schedules.events import KEPT, Event, State, StoredEvent, change_in, find_in

CROWD = 10
"""With this many messages waiting to be posted, alerts begin to share one."""
MAX_SHARING = 20
MAX_LAST_ANSWER = 2000
LATE = "Not looked into: it came while I was not running, too long ago."
_e = watch_events.c


@dataclass(frozen=True)
class Sorter:
    db: Connection
    schedule: Schedule
    mutes: list[Mute]

    def sort(self, stored: StoredEvent) -> None:
        if stored.event.key is not None:
            self._with_key(stored)
        elif stored.event.resolved:
            self._follow(stored, life.step(self.schedule.name, None, stored.event))
        else:
            self._without_key(stored)

    def _without_key(self, stored: StoredEvent) -> None:
        """A post is its own message, and a script may have its own way to tell of a webhook, or not to."""
        event = stored.event
        if muted_until(Alert.of(self.schedule.name, event), self.mutes):
            change_in(self.db, [stored], state="muted")
            return
        change_in(self.db, [stored], state=_first_state(event))
        if not (event.ts or self.schedule.is_scripted):
            give_message(self.db, stored)

    def _with_key(self, stored: StoredEvent) -> None:
        name, event = self.schedule.name, stored.event
        latest = rows.latest(self.db, name, alerts.c.key == event.key)
        if latest is None and event.is_update:  # A note on an alert that never came does not make it fire.
            plain = event.model_copy(update={"key": None})
            change_in(self.db, [stored], event=plain.stored, alone=False)
            self._without_key(stored.model_copy(update={"event": plain}))
            return
        if latest and latest.times and latest.home != self.schedule.channel and not event.resolved:
            # The watch has moved. What was said in the old channel stays there.
            self._close(latest.changed(state="lapsed") if latest.state == "firing" else latest)
            latest = None
        self._follow(stored, life.step(name, latest, event, is_crowded=rows.unposted(self.db, name) >= CROWD))

    def _follow(self, stored: StoredEvent, step: life.Step) -> None:
        alert = step.alert
        state: State = "noted"
        if step.earlier:
            self._close(step.earlier)
        if step.effect == "fires":
            alert, state = self._fired(stored, step)
        elif step.effect == "repeats":
            alert = follow_mutes(self.db, alert, self.mutes)
        elif step.effect == "resolves":
            alert, state = self._resolved(alert)
        rows.save(self.db, alert)
        change_in(self.db, [stored], state=state, alert=alert.id)
        if state == "noted":  # No fire will read it, and a storm is mostly repeats.
            stub = Event(text=stored.event.headline, time=stored.event.time)
            change_in(self.db, [stored], event=stub.stored)

    def _fired(self, stored: StoredEvent, step: life.Step) -> tuple[Alert, State]:
        alert = step.alert.with_(home=self.schedule.channel)
        if step.earlier:
            event = stored.event.model_copy(update={"last_time": _last_time(step.earlier)})
            change_in(self.db, [stored], event=event.stored)
        if alert.times > 1:  # It shares a message with its earlier times, and so one fire too.
            change_in(self.db, self._events(alert, "waiting"), state="noted")
        if until := muted_until(alert, self.mutes):
            return alert.with_(muted_until=until, due=None), "muted"
        if stored.event.is_late:
            return alert.with_(note=LATE, is_kept=True), "unhandled"
        return alert, "waiting"

    def _resolved(self, alert: Alert) -> tuple[Alert, State]:
        if not alert.times and muted_until(alert, self.mutes):
            return alert.with_(due=None), "noted"
        if self._events(alert, "taken", "handled"):
            alert = alert.telling_of(News(text=f"{life.how_it_ended(alert)}."))
        alert = self._close(alert)
        if alert.under and alert.due == "post" and not alert.tried_at:
            alert = alert.with_(due=None)  # The channel has both posts, and nothing is left to act on.
        is_heard = self.schedule.hears_resolutions and not muted_until(alert, self.mutes)
        return alert, "waiting" if is_heard else "noted"

    def _close(self, alert: Alert) -> Alert:
        """An alert that is over needs no fire, unless its script is to hear of both its start and its end."""
        needless = self._events(alert, *KEPT)
        if not self.schedule.hears_resolutions:
            needless += self._events(alert, "waiting")
        change_in(self.db, [each for each in needless if not each.event.resolved], state="noted")
        rows.save(self.db, alert := alert.with_(is_kept=False))
        return alert

    def _events(self, alert: Alert, *states: str) -> list[StoredEvent]:
        return find_in(self.db, _e.alert == alert.id, _e.state.in_(states))


def _first_state(event: Event) -> State:
    return "unhandled" if event.is_late else "waiting"


def _last_time(alert: Alert) -> dict[str, Json]:
    return {
        "fired": alert.fired_at.isoformat(),
        "resolved": alert.resolved_at and alert.resolved_at.isoformat(),
        "repeats": alert.repeats,
        "answer": keep_ends(alert.answer, MAX_LAST_ANSWER),
    }


def follow_mutes(db: Connection, alert: Alert, mutes: list[Mute]) -> Alert:
    """An open alert as the mutes now leave it, with its events held back or let go."""
    until = muted_until(alert, mutes)
    if until == alert.muted_until:
        return alert
    before, after = ("waiting", "muted") if until else ("muted", "waiting")
    change_in(db, find_in(db, _e.alert == alert.id, _e.state == before), state=after)
    return alert.changed("edit" if until else "post", muted_until=until)


def give_message(db: Connection, stored: StoredEvent, note: str = "", *, may_share: bool = True) -> Alert:
    """The alert that shows an event with no key. In a storm, those that get the same `note` share one."""
    name, event = stored.schedule, stored.event
    alert = Alert.of(name, event)
    if may_share and rows.unposted(db, name) >= CROWD:
        last = rows.latest(db, name, alerts.c.state == "plain", alerts.c.due == "post")
        if last and last.events < MAX_SHARING and last.note == note and not last.tried_at:
            lines = last.lines if last.events > 1 else [_in_a_line(last.title, last.lines)]
            lines = [*lines, _in_a_line(event.headline, event.lines)]
            alert = last.changed(events=last.events + 1, lines=lines, link=None, heard_at=event.time)
    rows.save(db, alert)
    change_in(db, [stored], alert=alert.id)
    return alert


def _in_a_line(title: str, lines: list[str]) -> str:
    return " · ".join([title, *lines])
