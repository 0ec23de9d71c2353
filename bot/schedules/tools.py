"""The `schedules` tools. A write here is explained on its card, and names the draft that the card showed."""

import json
from collections.abc import Callable
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from pydantic import PositiveInt, TypeAdapter, ValidationError

from agents.budget.settings import Dollars
from agents.runs.parts import Parts
from agents.runs.records import Records
from agents.toolbox import placeholders
from agents.toolbox.builtin.base import Builtin, read, write
from agents.types import Caller, Explanation, Json, ToolError, now
from bot.schedules import summaries
from bot.schedules.definitions import Cron, Name, Schedule
from bot.schedules.places import Places
from bot.schedules.proposals import Proposal
from bot.schedules.store import ScheduleState, ScheduleStore, StoredSchedule

MAX_STATE_BYTES = 16_000
MAX_IN_A_CHANNEL = 40
LISTED = {
    "name",
    "cron",
    "at",
    "timezone",
    "prompt",
    "skill",
    "script",
    "reminder",
    "owner",
    "budget",
    "allow",
}
WRITES = ("create", "change", "delete")


class FireTools(Builtin):
    summary = "What a scheduled run knows of its schedule"

    def __init__(self, store: ScheduleStore, timezone: str, clock: Callable[[], datetime] = now) -> None:
        self.store = store
        self.records = Records(store.database)
        self.zone = ZoneInfo(timezone)
        self.clock = clock

    @read
    async def this_fire(self, caller: Caller) -> dict[str, Json]:
        """In a scheduled run: {now, since, state}. `since` is the last good fire's `now`, or None."""
        stored = await self.store.get(caller.schedule or "")
        run = await self.records.run(caller.run_id)
        time = run.request.created_at if run and caller.agent != "rehearsal" else self.clock()
        zone, state = (
            (ZoneInfo(stored.schedule.timezone), stored.state) if stored else (self.zone, ScheduleState())
        )
        since = state.last_good and state.last_good.astimezone(zone).isoformat()
        return {"now": time.astimezone(zone).isoformat(), "since": since, "state": state.saved}

    @read
    async def save_state(self, caller: Caller, state: dict[str, Json]) -> None:
        """Keep a small dict for the next fire, if this one succeeds."""
        if len(json.dumps(state)) > MAX_STATE_BYTES:
            raise ToolError(
                f"The state may take {MAX_STATE_BYTES:,} bytes. Keep less, such as recent ids only."
            )
        if caller.schedule and caller.writes == "stage":
            await self.store.save_state(caller.run_id, state)


class ScheduleTools(FireTools):
    summary = "Repeat work on a schedule, or set a reminder"

    parts: Parts
    """A rehearsal is a run. Set once the app is put together, which needs its toolsets first."""

    def __init__(
        self, store: ScheduleStore, timezone: str, places: Places, clock: Callable[[], datetime]
    ) -> None:
        super().__init__(store, timezone, clock)
        self.places = places

    @read
    async def list_schedules(self, caller: Caller) -> list[dict[str, Json]]:
        """This channel's schedules."""
        return [
            stored.schedule.model_dump(mode="json", include=LISTED, exclude_defaults=True)
            | {"state": summaries.state(stored, self.clock())}
            for stored in await self.in_channel(caller.channel)
        ]

    @write
    async def create(
        self,
        caller: Caller,
        name: Name,
        cron: Cron | None = None,
        at: str | None = None,
        prompt: str = "",
        reminder: str | None = None,
        skill: str | None = None,
        script: str | None = None,
        channel: str = "",
        budget: Dollars | None = None,
        allow: dict[str, PositiveInt] | None = None,
    ) -> Explanation:
        """Schedule a prompt, reminder, skill or script, by cron or once at a time, in the requester's zone.

        `at` is an ISO time. A script runs with no model. `budget` is dollars a fire. `allow` maps
        server.tool to how many writes a fire may make without asking.
        """
        if caller.schedule:
            raise ToolError("A scheduled run cannot create schedules.")
        destination = await self.places.reachable(caller, channel)
        if len(await self.in_channel(destination)) >= MAX_IN_A_CHANNEL:
            raise ToolError(f"A channel may have {MAX_IN_A_CHANNEL} schedules. Delete one first.")
        taken = {stored.schedule.name for stored in await self.store.all()}
        zone = await self.places.timezone(caller.user) or self.zone.key
        schedule = Schedule(
            name=next(
                n for n in (name, *(f"{name}-{i}" for i in range(2, len(taken) + 3))) if n not in taken
            ),
            cron=cron,
            at=self._time(at, zone),
            timezone=zone,
            channel=destination,
            owner=caller.user,
            prompt=prompt,
            reminder=reminder,
            skill=skill,
            script=script,
            budget=budget,
            allow=allow or {},
            catch_up=timedelta(days=7) if at else timedelta(hours=1),
            first_cost=None if script is None else await self._first_cost(caller),
        )
        return await self._propose(
            caller, StoredSchedule(schedule=schedule, state=ScheduleState(), cursor=None), None
        )

    @write
    async def change(
        self,
        caller: Caller,
        name: str,
        cron: Cron | None = None,
        at: str | None = None,
        prompt: str | None = None,
        reminder: str | None = None,
        script: str | None = None,
        budget: Dollars | None = None,
        allow: dict[str, PositiveInt] | None = None,
        enabled: bool | None = None,
    ) -> Explanation:
        """Change the given fields of one of this channel's schedules."""
        stored = await self._own(caller, name)
        job = {"prompt": prompt, "reminder": reminder, "script": script}
        given = job | {"budget": budget, "allow": allow, "enabled": enabled}
        changes: dict[str, Json] = {key: value for key, value in given.items() if value is not None}
        if cron or at:
            changes |= {"cron": cron, "at": self._time(at, stored.schedule.timezone)}
        if caller.schedule and (caller.run_id != stored.state.repair or changes.keys() != {"script"}):
            raise ToolError("A scheduled run cannot change schedules.")
        changed = stored.model_copy(update={"schedule": stored.schedule.model_copy(update=changes)})
        return await self._propose(caller, changed, stored.schedule)

    @write
    async def delete(self, caller: Caller, name: str) -> Explanation:
        """Delete one of this channel's schedules."""
        if caller.schedule:
            raise ToolError("A scheduled run cannot delete schedules.")
        schedule = (await self._own(caller, name)).schedule
        return Explanation(
            arguments={"name": name}, summary=f"**Delete `{name}`**, which fires: {schedule.when}"
        )

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        if placeholders.mentioned(arguments):
            raise ToolError("A schedule cannot hold a placeholder. Make it once that write has been sent.")
        return Explanation.model_validate(await super().call(name, arguments, caller))

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        """The methods marked as writes only explain. This is what happens once a card is approved."""
        if name not in WRITES:
            return await super().call(name, arguments, caller)
        if name != "delete" and "draft" not in arguments:
            raise ToolError("Schedules need approval. Do not give these tools `effect: read` in the config.")
        if name != "create":
            present = (await self._own(caller, arguments["name"])).schedule
            if arguments.get("replaces", present.digest) != present.digest:
                raise ToolError(f"{present.name} was changed in the meantime. Ask for this change again.")
        elif await self.store.get(arguments["name"]):
            raise ToolError(f"The name {arguments['name']} was taken in the meantime. Create it again.")
        if name == "delete":
            await self.store.delete(arguments["name"])
            return f"Deleted {arguments['name']}."
        schedule = await self.store.draft(arguments["draft"])
        # A time that passed while the card waited still fires, late.
        start = min(self.clock(), schedule.at - timedelta(seconds=1)) if schedule.at else self.clock()
        await self.store.put(schedule, start)
        return {"name": schedule.name, "next": [schedule.local(due) for due in schedule.next_times(start, 1)]}

    async def in_channel(self, channel: str) -> list[StoredSchedule]:
        return [
            stored
            for stored in await self.store.all()
            if await self.places.is_same(stored.schedule.channel, channel)
        ]

    async def _own(self, caller: Caller, name: str) -> StoredSchedule:
        stored = await self.store.get(name)
        if stored is None or not await self.places.is_same(stored.schedule.channel, caller.channel):
            raise ToolError(f"This channel has no schedule {name}. list_schedules gives their names.")
        if stored.schedule.in_file:
            raise ToolError(f"{name} comes from schedules.yaml. Change it there.")
        if caller.user != stored.schedule.owner and not await self.places.is_admin(caller.user):
            raise ToolError(f"Only the owner of {name}, or an admin, can change it.")
        return stored

    async def _propose(self, caller: Caller, stored: StoredSchedule, before: Schedule | None) -> Explanation:
        return await Proposal(self.parts, self.store, self.places, caller, self.clock()).explain(
            stored, before
        )

    async def _first_cost(self, caller: Caller) -> int:
        run = await self.records.run(caller.run_id)
        return await self.parts.ledger.cost((run and run.request.repeats) or caller.run_id)

    def _time(self, at: str | None, zone: str) -> datetime | None:
        if at is None:
            return None
        try:
            time = TypeAdapter(datetime).validate_python(at)
        except ValidationError:
            raise ToolError("Write at as an ISO time, such as 2027-03-01T15:00.") from None
        time = time if time.tzinfo else time.replace(tzinfo=ZoneInfo(zone))
        if time <= self.clock():
            raise ToolError(
                f"That time has passed: it is {self.clock().astimezone(ZoneInfo(zone)):%F %H:%M} in {zone}."
            )
        return time
