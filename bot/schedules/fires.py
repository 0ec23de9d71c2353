"""Firing a tick: whether it may, what it needs, and the request that it makes."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from zoneinfo import ZoneInfo

from agents import prompts
from agents.budget.settings import micros
from agents.runs.desk import Runs
from agents.runs.records import UNFINISHED
from agents.toolbox.catalogue import Catalogue
from agents.types import Allowance, Caller, Request, ToolError
from bot.schedules.places import VIEW, Places
from bot.schedules.results import Results
from bot.schedules.store import Notice, ScheduleStore, StoredSchedule, Tick


async def request_for(
    kept: StoredSchedule, catalogue: Catalogue, id: str, channel: str, time: datetime
) -> Request:
    """Raises ToolError if `allow` names no tool."""
    schedule, standing = kept.schedule, kept.standing
    allow = [
        Allowance(tool=(await catalogue.resolve(tool)).name, count=n) for tool, n in schedule.allow.items()
    ]
    since = standing.last_good and standing.last_good.astimezone(ZoneInfo(schedule.timezone))
    return Request(
        id=id,
        thread=id,
        user=schedule.owner,
        user_name=f"the schedule {schedule.name}",
        channel=channel,
        view=VIEW,
        address={"first_cost": schedule.first_cost},
        text=schedule.prompt,
        script=schedule.script,
        skill=schedule.skill,
        timezone=schedule.timezone,
        args={"timezone": schedule.timezone} | schedule.args,
        brief=prompts.render("fire", since=since, saved=standing.saved),
        since=since,
        budget=None if schedule.budget is None else micros(schedule.budget),
        allow=allow,
        only=schedule.tools,
        schedule=schedule.name,
        created_at=time,
    )


class Fires:
    def __init__(
        self, store: ScheduleStore, runs: Runs, places: Places, clock: Callable[[], datetime]
    ) -> None:
        self.store = store
        self.runs = runs
        self.places = places
        self.clock = clock
        self.results = Results(store, runs, clock)

    async def move_along(self, name: str) -> None:
        """Take each open tick of a schedule as far as it can go now."""
        for tick in await self.store.open_ticks(name):
            if (kept := await self.store.get(name)) is None:
                await self.runs.stop(tick.id, user="", admin=True)
                await self.store.move(tick, "skipped", "its schedule was deleted")
            elif tick.status == "due":
                await self._fire(kept, tick)
            elif (run := await self.runs.parts.records.run(tick.id)) is None:
                await self._start(kept, tick)
            elif run.status not in UNFINISHED:
                await self.results.take_in(kept, tick, run)

    async def _fire(self, kept: StoredSchedule, tick: Tick) -> None:
        if not (kept.is_active or tick.is_by_hand):
            await self.store.move(tick, "skipped", "it was paused")
        elif reason := await self._obstacle(kept, tick):
            await self.results.skip(kept, tick, reason)
        elif await self.store.move(tick, "fired"):
            await self._start(kept, tick.model_copy(update={"status": "fired"}))

    async def _obstacle(self, kept: StoredSchedule, tick: Tick) -> str | None:
        parts = self.runs.parts
        ticks = await self.store.open_ticks(tick.schedule)
        fired = [other.id for other in ticks if other.status == "fired" and other.id != tick.id]
        runs = [await parts.records.run(id) for id in [*fired, kept.standing.repair] if id]
        statuses = {run.status for run in runs if run}
        if statuses & {"needs_approval", "over_budget"}:
            return "a card of its own is waiting for a decision"
        if fired or statuses.intersection(UNFINISHED):
            return "its previous run had not ended"
        return "an admin has paused Dayshift" if await parts.gate.switches.paused_by() else None

    async def _start(self, kept: StoredSchedule, tick: Tick) -> None:
        """Safe to repeat, as it is when Slack is away or the process dies before the request is stored."""
        schedule, catalogue = kept.schedule, self.runs.parts.gate.catalogue
        try:
            channel = await self.places.destination(schedule.channel, schedule.owner)
            if text := schedule.reminder:
                notice = Notice(id=tick.id, text=text, user=schedule.owner, channel=channel, is_reminder=True)
                await self.results.succeed(kept, tick, notice)
                return
            await self._check_servers(kept)
            request = await request_for(kept, catalogue, tick.id, channel, self.clock())
            await self._check_rights(request)
        except ToolError as error:
            await self.results.fail(kept, tick, f"{error}\n\nIt did not start, and spent nothing.")
        else:
            await self.runs.submit(request)

    async def _check_servers(self, kept: StoredSchedule) -> None:
        """A job needs the servers that it names or called last time. A new prompt may need any."""
        schedule, toolsets = kept.schedule, self.runs.parts.gate.catalogue.toolsets
        text = " ".join([schedule.prompt, schedule.script or "", *schedule.allow, *(schedule.tools or [])])
        named = {
            name
            for name in toolsets
            if re.search(rf"(?i)\b{'.'.join(map(re.escape, name.split('-')))}\b", text)
        }
        is_known = named or kept.standing.last_good or (schedule.script is not None and not schedule.skill)
        for name in sorted({*named, *kept.standing.servers} & toolsets.keys() if is_known else toolsets):
            await toolsets[name].list()
            if problem := toolsets[name].problem:
                raise ToolError(f"The server {name} is down: {problem}")

    async def _check_rights(self, request: Request) -> None:
        catalogue = self.runs.parts.gate.catalogue
        for tool in request.only or []:
            # A tool that is gone is for the script to meet, so that the routine can be repaired.
            with suppress(LookupError):
                await catalogue.resolve(tool, Caller.of(request))
