"""The stored alerts: sorting events into them, what people do to them, and what Slack has yet to show."""

import asyncio
import time
from collections.abc import Sequence
from datetime import timedelta

from sqlalchemy import Connection, case, select

from agents.store.database import Queries, reads, transaction
from agents.store.tables import alerts, watch_events
from agents.store.unsent import SENDING_SECONDS
from agents.types import Json, Request, keep_ends, now
from bot.schedules.alerts import fates, rows
from bot.schedules.alerts.alert import URGENCY, Alert, Due
from bot.schedules.alerts.mutes import mutes_in
from bot.schedules.alerts.sorting import MAX_LAST_ANSWER, Sorter, give_message
from bot.schedules.definitions import Schedule
from bot.schedules.events import KEPT, MAX_A_FIRE, StoredEvent, change_in, find_in

SORTED_AT_ONCE = 100
POST_SECONDS = 15
EDIT_SECONDS = 3
"""Slack asks that a message be changed no more often."""
_c, _e = alerts.c, watch_events.c


def _unseen(db: Connection, name: str, note: str, most: int) -> list[StoredEvent]:
    """The waiting events that have no message; or, given a `note`, none that says why."""
    shown = select(_c.id).where(_c.id == _e.alert)
    if note:
        shown = shown.where(_c.has_note | (_c.state == "resolved"))
    return find_in(db, _e.schedule == name, _e.state == "waiting", ~shown.exists(), limit=most)


class AlertStore(Queries):
    @transaction
    def sort_new(self, db: Connection, schedule: Schedule) -> bool:
        """Sort some of a watch's new events. False once none is left."""
        rows.lock(self.database, db, schedule.name)
        new = find_in(db, _e.schedule == schedule.name, _e.state == "new", limit=SORTED_AT_ONCE)
        sorter = Sorter(db, schedule, mutes_in(db, schedule.name))
        for stored in new:
            sorter.sort(stored)
        return len(new) == SORTED_AT_ONCE

    @reads
    def get(self, db: Connection, id: str) -> Alert | None:
        return rows.get(db, id)

    @reads
    def of_tick(self, db: Connection, tick_id: str) -> list[tuple[StoredEvent, Alert | None]]:
        events = find_in(db, _e.tick == tick_id)
        found = {alert.id: alert for alert in rows.find(db, _c.id.in_({each.alert for each in events}))}
        return [(each, found.get(each.alert or "")) for each in events]

    @reads
    def outlived_ticks(self, db: Connection) -> set[str]:
        """The open ticks whose alert has ended since they took its event."""
        ended = select(_c.id).where(_c.id == _e.alert, _c.state.in_(("resolved", "lapsed"))).exists()
        taken = find_in(db, _e.state == "taken", ended)
        return {each.tick for each in taken if each.tick and not each.event.resolved}

    # What a fire does to its alerts.

    async def post_first(self, request: Request, tick_id: str) -> bool:
        """Have a fire's webhook events posted, if they were left to its script. False if Slack is slow."""
        deadline = time.monotonic() + POST_SECONDS
        if request.schedule and request.events:
            await self._reveal(request.schedule, tick_id)
        while any(alert and alert.due == "post" for _, alert in await self.of_tick(tick_id)):
            if time.monotonic() > deadline:
                return False
            await asyncio.sleep(0.1)
        return True

    @transaction
    def _reveal(self, db: Connection, name: str, tick_id: str) -> None:
        rows.lock(self.database, db, name)
        for stored in find_in(db, _e.tick == tick_id, _e.alert.is_(None)):
            if not stored.event.ts:
                give_message(db, stored)

    async def show_waiting(self, name: str, note: str) -> None:
        """Have the events that wait posted, with the `note` if there is one."""
        if await self._any_unseen(name, note):
            await self._show_waiting(name, note)

    @reads
    def _any_unseen(self, db: Connection, name: str, note: str) -> bool:
        return bool(_unseen(db, name, note, 1))

    @transaction
    def _show_waiting(self, db: Connection, name: str, note: str) -> None:
        rows.lock(self.database, db, name)
        for stored in _unseen(db, name, note, MAX_A_FIRE):
            if note:
                fates.explain(db, [stored], fates.Fate("waiting", note))
            else:
                give_message(db, stored)

    @transaction
    def replied(
        self, db: Connection, name: str, tick_id: str, thread_ts: str, answer: str, link: str | None
    ) -> None:
        """Keep a fire's answer for next time, and give the threads of its other events a `link` to it."""
        rows.lock(self.database, db, name)
        linked = {thread_ts}
        for stored in find_in(db, _e.tick == tick_id):
            alert = rows.get(db, stored.alert)
            if alert and alert.key is None and alert.under != stored.event.ts:
                alert = None  # It has shared a note under another post.
            thread = alert.thread_ts if alert else stored.event.ts
            if alert and alert.key and answer and not stored.event.resolved:
                rows.save(db, alert.with_(answer=keep_ends(answer, MAX_LAST_ANSWER)))
            elif link and thread and thread not in linked:
                linked.add(thread)
                if alert is None or alert.is_hidden:
                    alert = (alert or give_message(db, stored, may_share=False)).with_(due="link")
                rows.save(db, alert if alert.reply == link else alert.changed("link", reply=link))

    # What people do.

    @transaction
    def acknowledge(self, db: Connection, alert: Alert, by: str) -> str:
        """Returns who has acknowledged it, since someone may have been quicker."""
        rows.lock(self.database, db, alert.schedule)
        alert = rows.get(db, alert.id) or alert
        if not alert.acknowledged_by:
            rows.save(db, alert.changed(acknowledged_by=by))
        return alert.acknowledged_by or by

    @transaction
    def try_again(self, db: Connection, alert: Alert) -> int:
        rows.lock(self.database, db, alert.schedule)
        events = find_in(db, _e.alert == alert.id, _e.state.in_(KEPT))
        fates.try_again(db, events)
        return len(events)

    @transaction
    def discard(
        self, db: Connection, name: str, by: str, states: Sequence[str] = KEPT, alert_id: str | None = None
    ) -> int:
        """Give up a watch's kept events, or those of one alert. Returns how many there were."""
        rows.lock(self.database, db, name)
        which = [_e.schedule == name, _e.state.in_(states), *([_e.alert == alert_id] if alert_id else [])]
        events = find_in(db, *which)
        db.execute(watch_events.update().where(*which).values(state="noted"))
        for alert in rows.find(db, _c.id.in_({each.alert for each in events})):
            is_kept = bool(find_in(db, _e.alert == alert.id, _e.state.in_(KEPT), limit=1))
            if not is_kept:
                rows.save(db, alert.changed(note=f"Discarded by {by}.", is_kept=False))
        return len(events)

    # What Slack has yet to show.

    @reads
    def unshown(self, db: Connection) -> dict[str, set[Due]]:
        """By schedule."""
        found: dict[str, set[Due]] = {}
        for name, due in db.execute(select(_c.schedule, _c.due).where(_c.due.is_not(None)).distinct()):
            found.setdefault(name, set()).add(due)
        return found

    @reads
    def next_to_show(self, db: Connection, name: str, needs: Sequence[Due]) -> Alert | None:
        """First messages go strictly in turn, whichever replica sends them. Others go by urgency."""
        is_free = _c.try_at.is_(None) | (_c.try_at <= now())
        urgency = case({due: rank for rank, due in enumerate(URGENCY)}, value=_c.due)
        query = select(_c.alert, is_free).where(_c.schedule == name, _c.due.in_(needs))
        if "post" not in needs:
            query = query.where(is_free).order_by(urgency, _c.try_at.nulls_first())
        row = db.execute(query.order_by(_c.number).limit(1)).first()
        return Alert.model_validate(row[0]) if row and row[1] else None

    @transaction
    def claim(self, db: Connection, alert: Alert) -> Alert | None:
        """The alert as it is to be shown, unless another replica has it. `tried_at` is as it was."""
        rows.lock(self.database, db, alert.schedule)
        is_free = _c.try_at.is_(None) | (_c.try_at <= now())
        free = alerts.update().where(_c.id == alert.id, _c.due.is_not(None), is_free)
        if not db.execute(free.values(try_at=now() + timedelta(seconds=SENDING_SECONDS))).rowcount:
            return None
        [alert] = rows.find(db, _c.id == alert.id)
        if alert.ts and not alert.telling:
            alert = alert.with_(telling=alert.news, news=[])
        rows.save(db, alert.with_(tried_at=alert.tried_at or now()))
        return alert

    @transaction
    def shown(self, db: Connection, /, claimed: Alert, *, is_current: bool = True, **changes: Json) -> None:
        """End a claim. What changed meanwhile stays due."""
        rows.lock(self.database, db, claimed.schedule)
        if (alert := rows.get(db, claimed.id)) is None:
            return
        if claimed.telling:
            changes |= {"telling": [], "told": claimed.told + 1}
        if is_current and alert.version == claimed.version and not alert.news:
            changes["due"] = None if alert.repeats == claimed.repeats else "count"
        else:
            changes["due"] = "edit"
        rows.save(db, alert.with_(**changes))
        self._hold(db, alert, EDIT_SECONDS)

    @transaction
    def give_up(self, db: Connection, claimed: Alert) -> None:
        """For an alert whose message was deleted. Its next notice is then news."""
        rows.lock(self.database, db, claimed.schedule)
        if alert := rows.get(db, claimed.id):
            state = "lapsed" if alert.state == "firing" else alert.state
            rows.save(db, alert.with_(state=state, due=None, news=[], telling=[]))
            change_in(db, find_in(db, _e.alert == alert.id, _e.state == "muted"), state="noted")

    @transaction
    def release_all(self, db: Connection) -> None:
        """For the only server, as it starts: no claim is alive, and a try that was cut off soon lands."""
        soon = now() + timedelta(seconds=EDIT_SECONDS)
        db.execute(alerts.update().where(_c.due.is_not(None), _c.try_at > soon).values(try_at=soon))

    @transaction
    def release(self, db: Connection, claimed: Alert, seconds: float) -> None:
        self._hold(db, claimed, seconds)

    def _hold(self, db: Connection, alert: Alert, seconds: float) -> None:
        db.execute(alerts.update().where(_c.id == alert.id).values(try_at=now() + timedelta(seconds=seconds)))
