"""The `schedules` tools that a fire itself calls."""

import json
from collections.abc import Callable
from datetime import datetime
from zoneinfo import ZoneInfo

from agents.runs.records import Records
from agents.toolbox.builtin.base import Builtin, read
from agents.toolbox.extra_content import wake_model
from agents.types import Caller, Json, ToolError, keep_ends, now
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import ScheduleState, tick_id_of

MAX_STATE_BYTES = 16_000


class FireTools(Builtin):
    summary = "What a scheduled run knows of its schedule"
    is_housekeeping = True
    offers_data = False
    reach = "conversation"

    def __init__(self, store: ScheduleStore, timezone: str, clock: Callable[[], datetime] = now) -> None:
        self.store = store
        self.records = Records(store.database)
        self.zone = ZoneInfo(timezone)
        self.clock = clock
        self.rehearsed: dict[str, list[Json]] = {}

    @read
    async def this_fire(self, caller: Caller) -> dict[str, Json]:
        """In a scheduled run: {now, since, previous, state, events}.

        `since` is the last good fire's `now`, and `previous` the text that was last posted; or None.
        `events` is a watch's, oldest first: each has `text`, `time`, `key`, `resolved`, `kind`, and a post's
        `url` or a webhook's parsed `data`.
        """
        stored = await self.store.get(caller.schedule or "")
        run = await self.records.run(caller.run_id)
        time = run.request.created_at if run and caller.agent != "rehearsal" else self.clock()
        zone, state = (
            (ZoneInfo(stored.schedule.timezone), stored.state) if stored else (self.zone, ScheduleState())
        )
        since = state.last_good and state.last_good.astimezone(zone).isoformat()
        events = run.request.events if run else []
        events = self.rehearsed.get(caller.run_id, []) if caller.agent == "rehearsal" else events
        return {
            "now": time.astimezone(zone).isoformat(),
            "since": since,
            "previous": state.previous,
            "state": state.saved,
            "events": events,
        }

    @read
    async def wake(self, caller: Caller, reason: str) -> None:
        """In a schedule's script: have the model carry out its prompt, once the script ends."""
        if caller.agent != "rehearsal":
            run = await self.records.run(caller.run_id)
            if run and run.request.may_wake:
                # The channel sees an event before the model does.
                await self.store.alerts.post_first(run.request, tick_id_of(caller.run_id))
            elif not await self._has_prompt(caller):  # One that has is on an alert that is over.
                raise ToolError("Only the script of a schedule that also has a prompt can wake the model.")
        wake_model(keep_ends(reason, 2000))

    async def _has_prompt(self, caller: Caller) -> bool:
        stored = await self.store.get(caller.schedule or "")
        return bool(stored and stored.schedule.watch and stored.schedule.prompt and stored.schedule.script)

    @read
    async def save_state(self, caller: Caller, state: dict[str, Json]) -> None:
        """Keep a small dict for the next fire, if this one succeeds."""
        if len(json.dumps(state)) > MAX_STATE_BYTES:
            raise ToolError(
                f"The state may take {MAX_STATE_BYTES:,} bytes. Keep less, such as recent ids only."
            )
        if caller.schedule and caller.writes == "stage":
            await self.store.save_state(caller.run_id, state)
