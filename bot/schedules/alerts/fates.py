"""What becomes of a tick's events when its fire ends or has to wait, and what their alerts then say."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from agents.store.tables import watch_events
from bot.schedules.alerts import rows
from bot.schedules.alerts.alert import Alert, News
from bot.schedules.alerts.sorting import give_message
from bot.schedules.events import KEPT, State, StoredEvent, change_in, find_in

_e = watch_events.c


@dataclass(frozen=True)
class Fate:
    state: State
    note: str = ""
    """For the whole channel, so it holds no word of a tool or a script. The owner is told those."""


HANDLED = Fate("handled")
ONE_AT_A_TIME = Fate("waiting")
NEEDLESS = Fate("noted")


def not_looked_into(reason: str) -> Fate:
    return Fate("unhandled", f"Not looked into: {reason}.")


def delayed(reason: str) -> Fate:
    return Fate("taken", f"Not looked into yet: {reason}. I will keep trying.")


def settle(db: Connection, tick_id: str, fate: Fate) -> None:
    events = find_in(db, _e.tick == tick_id, _e.state == "taken")
    if fate == ONE_AT_A_TIME:
        change_in(db, events, state="waiting", tick=None, alone=True)
        return
    change_in(db, events, state=fate.state)
    if fate.state == "failed":
        change_in(db, events, alone=True)
    if fate.note:
        explain(db, events, fate)
    elif fate == HANDLED:
        clear_notes(db, events)


def explain(db: Connection, events: Sequence[StoredEvent], fate: Fate) -> None:
    """Show each event in the channel, if it is not there yet, with the fate's note."""
    is_kept = fate.state in KEPT
    for stored in events:
        alert = rows.get(db, stored.alert) or give_message(
            db, stored, fate.note, may_share=fate.state != "failed"
        )
        if alert.is_over and not stored.event.resolved:  # Nothing is left to do for it.
            change_in(db, [stored] if is_kept else [], state="noted")
            continue
        note = fate.note
        if alert.events > 1 and fate.state == "failed":
            note = f"{note} That is the event of {stored.event.time:%H:%M:%S} UTC."
        if (alert.note, alert.is_kept) != (note, is_kept):
            rows.save(db, _with_note(alert, note, is_kept))


def _with_note(alert: Alert, note: str, is_kept: bool) -> Alert:
    """Under a post it is the reply that pings, so with no reply this must."""
    if alert.under and not (alert.note or alert.has_pinged or alert.acknowledged_by):
        alert = alert.telling_of(News(text=note, is_loud=True))
    return alert.changed("post", note=note, is_kept=is_kept)


def clear_notes(db: Connection, events: Sequence[StoredEvent]) -> None:
    """A message that events share keeps its note while any of them is kept."""
    for id in {stored.alert for stored in events}:
        alert = rows.get(db, id)
        if alert and alert.note and not find_in(db, _e.alert == id, _e.state.in_(KEPT), limit=1):
            alert = alert.changed(
                note="", is_kept=False, news=[each for each in alert.news if each.text != alert.note]
            )
            is_needless = alert.under and not (alert.key or alert.reply or alert.tried_at)
            rows.save(db, alert.with_(due=None) if is_needless else alert)


def take_up(db: Connection, name: str) -> None:
    """Have the unhandled events wait for a fire again; or, if there are none, those that were set aside."""
    own = _e.schedule == name
    for state in KEPT:
        if events := find_in(db, own, _e.state == state):
            try_again(db, events)
            return


def try_again(db: Connection, events: Sequence[StoredEvent]) -> None:
    change_in(db, events, state="waiting", tick=None)
    clear_notes(db, events)
