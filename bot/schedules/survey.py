"""What has fired, what is muted and what has stopped firing, as `tools.schedules.alerts` gives it."""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy import Connection, select

from agents.store.database import Queries, reads
from agents.store.tables import alerts, watch_events
from agents.toolbox.extra_content import report_cut
from agents.toolbox.provenance import Provenance
from agents.types import Caller, Json, Value
from agents.types.audience import MEMBERS, Readers, may_read
from bot.schedules.alerts.alert import Alert
from bot.schedules.events import KEPT, StoredEvent, post_url
from bot.schedules.places import Places
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import StoredSchedule

MOST_ALERTS = 2000


class Fired(Value):
    watch: str
    channel: str
    title: str
    state: str
    fired: datetime
    resolved: datetime | None = None
    repeats: int = 0
    acknowledged_by: str = ""
    is_muted: bool = False
    note: str = ""
    url: str | None = None


class Muted(Value):
    watch: str
    channel: str
    what: str
    until: datetime


class Stalled(Value):
    schedule: str
    channel: str
    why: str


class PastAlerts(Value):
    alerts: list[Fired]
    mutes: list[Muted]
    stalled: list[Stalled]


class _Rows(Queries):
    @reads
    def alerts(self, db: Connection, names: Collection[str], since: datetime) -> list[Alert]:
        c = alerts.c
        found = select(c.alert).where(c.schedule.in_(names), (c.heard_at >= since) | (c.state == "firing"))
        return [Alert.model_validate(row) for row in db.scalars(found.order_by(c.number))]

    @reads
    def posts(
        self, db: Connection, names: Collection[str], since: datetime, until: datetime
    ) -> list[StoredEvent]:
        """Those with no key, each of which is its own alert."""
        c = watch_events.c
        found = select(watch_events).where(c.schedule.in_(names), c.at >= since, c.at < until)
        return [each for each in map(StoredEvent.from_row, db.execute(found)) if not each.event.key]


@dataclass
class Survey:
    """Of the conversations that one caller may read."""

    store: ScheduleStore
    places: Places
    readers: Readers
    caller: Caller
    _names: dict[str, str | None] = field(default_factory=dict)

    async def of(self, since: datetime, until: datetime, time: datetime) -> PastAlerts:
        every = [each for each in await self.store.all() if await self._name(each.schedule.channel)]
        homes = {each.schedule.name: await self._name(each.schedule.channel) or "" for each in every}
        found = [*await self._alerts(homes, since, until, time), *await self._posts(every, since, until)]
        found.sort(key=lambda fired: fired.fired)
        if len(found) > MOST_ALERTS:
            report_cut(f"Only the latest {MOST_ALERTS:,} of {len(found):,} alerts were read.")
        mutes = [
            Muted(
                watch=mute.schedule,
                channel=homes[mute.schedule],
                what=mute.title or (f"Alerts that have “{mute.words}”" if mute.words else "All alerts"),
                until=mute.until,
            )
            for each in every
            for mute in each.mutes
            if mute.until > time
        ]
        stalled = [
            Stalled(schedule=each.schedule.name, channel=homes[each.schedule.name], why=why)
            for each in every
            if (why := _trouble(each))
        ]
        return PastAlerts(alerts=found[-MOST_ALERTS:], mutes=mutes, stalled=stalled)

    async def _alerts(
        self, names: Collection[str], since: datetime, until: datetime, time: datetime
    ) -> list[Fired]:
        found = []
        for alert in await _Rows(self.store.database).alerts(list(names), since):
            is_only_a_note = alert.under and alert.key is None
            fired = alert.began or alert.fired_at
            # Its watch may have moved since, from a channel that is closed to this reader.
            if (
                is_only_a_note
                or fired >= until
                or not (channel := await self._name(alert.channel or alert.home))
            ):
                continue
            found.append(
                Fired(
                    watch=alert.schedule,
                    channel=channel,
                    title=alert.title if alert.events == 1 else f"{alert.title}, and {alert.events - 1} more",
                    state=alert.state,
                    fired=fired,
                    resolved=(alert.ended or alert.resolved_at) if alert.state == "resolved" else None,
                    repeats=alert.repeats,
                    acknowledged_by=alert.acknowledged_by,
                    is_muted=bool(alert.muted_until and alert.muted_until > time),
                    note=alert.note if alert.is_kept or not alert.is_over else "",
                    url=post_url(alert.channel, alert.thread_ts)
                    if alert.channel and alert.thread_ts
                    else None,
                )
            )
        return found

    async def _posts(self, every: list[StoredSchedule], since: datetime, until: datetime) -> list[Fired]:
        names, found = [each.schedule.name for each in every if each.schedule.posts], []
        for stored in await _Rows(self.store.database).posts(names, since, until):
            event = stored.event
            if event.url and (channel := await self._name(event.url.split("/")[-2])):
                facts: dict[str, Json] = {"title": event.headline, "fired": event.time, "url": event.url}
                note = "Not looked into." if stored.state in KEPT else ""
                found.append(Fired(watch=stored.schedule, channel=channel, state="plain", note=note, **facts))
        return found

    async def _name(self, written: str) -> str | None:
        """Of a channel, or None if it is closed to the caller."""
        if written not in self._names:
            audience = await self.readers.audience(written)
            self._names[written] = None
            if audience.conversation and may_read(await self.readers.of(self.caller), audience):
                if audience.conversation != self.caller.channel:
                    await Provenance(self.store.database).narrow(self.caller.run_id, MEMBERS)
                self._names[written] = await self.places.name(audience.conversation)
        return self._names[written]


def _trouble(stored: StoredSchedule) -> str:
    """A failure's own words are only for the owner."""
    if not stored.schedule.enabled:
        return ""
    if stored.state.paused:
        return f"Paused, because {stored.state.paused}"
    if kept := stored.unhandled + stored.set_aside:
        return f"{kept:,} of its events {'has' if kept == 1 else 'have'} not been looked into"
    return "Its last fire failed" if "failed" in stored.state.told else ""
