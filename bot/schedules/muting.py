"""Starting and ending a watch's mutes. Each change and the word of it to the channel are stored together."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from agents.store.database import Queries, reads, transaction
from agents.store.tables import alerts, mutes, watch_events
from agents.types import ToolError
from bot.schedules.alerts import rows
from bot.schedules.alerts.alert import Alert, as_code
from bot.schedules.alerts.mutes import Mute, muted_until, mutes_in
from bot.schedules.alerts.sorting import follow_mutes
from bot.schedules.definitions import Schedule
from bot.schedules.events import StoredEvent, change_in, find_in
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice
from dayshift_guest.text import counted

LONGEST = timedelta(days=7)
MAX_MUTES = 20
MAX_WORDS = 200
MAX_LISTED = 15
_e = watch_events.c


class Muting(Queries):
    def __init__(self, store: ScheduleStore) -> None:
        super().__init__(store.database)
        self._store = store

    @reads
    def of(self, db: Connection, name: str) -> list[Mute]:
        return mutes_in(db, name)

    @transaction
    def begin(self, db: Connection, watch: Schedule, mute: Mute, by: str, moment: datetime) -> None:
        """It takes the place of one that covers the same. Raises ToolError."""
        if not timedelta() < mute.until - moment <= LONGEST:
            raise ToolError(f"A mute lasts up to {LONGEST.days} days. For longer, pause the watch.")
        if len(mute.words) > MAX_WORDS:
            raise ToolError(f"A mute's words may have {MAX_WORDS} characters. Give fewer.")
        rows.lock(self.database, db, watch.name)
        earlier = mutes_in(db, watch.name)
        others = [other for other in earlier if not other.is_like(mute)]
        if len(others) >= MAX_MUTES:
            raise ToolError(
                f"A watch may have {MAX_MUTES} mutes. End them with `/dayshift unmute {watch.name}`."
            )
        db.execute(mutes.delete().where(mutes.c.id.in_([each.id for each in earlier if each.is_like(mute)])))
        row = mute.model_dump(include={"id", "schedule", "until"})
        db.execute(mutes.insert().values(**row, mute=mute.model_dump(mode="json")))
        _follow(db, watch.name, [*others, mute])
        waiting = find_in(db, _e.schedule == watch.name, _e.state == "waiting")
        keyless = [each for each in waiting if each.event.key is None and mute.covers(_as_alert(each))]
        change_in(db, keyless, state="muted")
        text = (
            f"{by} muted {what(mute)} until {watch.local(mute.until)}. "
            f"`/dayshift unmute {watch.name}` ends that sooner."
        )
        self._tell(db, watch, f"mute/{mute.id}", text)

    @transaction
    def end(self, db: Connection, watch: Schedule, ended: Sequence[Mute], by: str = "") -> None:
        """What is still firing gets its message and its fire now. The rest is only listed."""
        rows.lock(self.database, db, watch.name)
        if not db.execute(mutes.delete().where(mutes.c.id.in_([mute.id for mute in ended]))).rowcount:
            return
        left = mutes_in(db, watch.name)
        firing = [alert.title for alert in _follow(db, watch.name, left) if not alert.muted_until]
        held = find_in(db, _e.schedule == watch.name, _e.state == "muted")
        over = [each for each in held if not muted_until(rows.get(db, each.alert) or _as_alert(each), left)]
        change_in(db, over, state="noted")
        scope = ", and ".join(map(what, ended))
        parts = [f"{by} ended the mute of {scope}." if by else f"The mute of {scope} has ended."]
        parts.append(
            _listed("Still firing:", firing) if firing else "Nothing that it covered is still firing."
        )
        if over:
            parts.append(
                _listed(f"Meanwhile, {counted(len(over), 'other')} came:", [e.event.headline for e in over])
            )
        self._tell(db, watch, f"unmute/{ended[0].id}", "\n\n".join(parts))

    def _tell(self, db: Connection, watch: Schedule, id: str, text: str) -> None:
        notice = Notice(
            id=id, text=f"**Watch `{watch.name}`:** {text}", channel=watch.channel, schedule=watch.name
        )
        self._store.notify_in(db, notice)


def _follow(db: Connection, name: str, now_muted: list[Mute]) -> list[Alert]:
    """Returns the open alerts that the mutes now leave otherwise."""
    changed = []
    for alert in rows.find(db, alerts.c.schedule == name, alerts.c.state == "firing"):
        if (after := follow_mutes(db, alert, now_muted)) != alert:
            rows.save(db, after)
            changed.append(after)
    return changed


def _as_alert(stored: StoredEvent) -> Alert:
    return Alert.of(stored.schedule, stored.event)


def what(mute: Mute) -> str:
    if mute.key is not None:
        return as_code(mute.title)
    return f"alerts that have {as_code(mute.words)}" if mute.words else "all alerts"


def _listed(lead: str, titles: list[str]) -> str:
    distinct = list(dict.fromkeys(titles))
    lines = [f"- {as_code(title)}" for title in distinct[:MAX_LISTED]]
    lines += [f"- and {len(distinct) - MAX_LISTED:,} more"] if len(distinct) > MAX_LISTED else []
    return "\n".join([lead, *lines])
