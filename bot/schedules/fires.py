"""Firing a tick: whether it may, what it needs, and the request that it makes."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from agents import prompts
from agents.budget.breakers import Switches
from agents.budget.settings import micros
from agents.runs.desk import Runs
from agents.runs.records import UNFINISHED, Records
from agents.toolbox.catalogue import Catalogue
from agents.toolbox.sign_in.errors import SignedOut
from agents.types import Allowance, Caller, Request, ServerDown, ToolError, Unavailable
from agents.types.jobs import RunbookCall
from bot.schedules import watch_fates
from bot.schedules.alerts import fates
from bot.schedules.definitions import Schedule
from bot.schedules.events import Event
from bot.schedules.places import VIEW, Places
from bot.schedules.results import ADMIN_PAUSED, Results
from bot.schedules.store import RETRY_AFTER, ScheduleStore
from bot.schedules.stored import Notice, StoredSchedule, Tick
from bot.schedules.turns import Turns
from dayshift_guest.scripts.names import names_in

EVENTS_SHOWN = 20


async def request_for(
    stored: StoredSchedule,
    catalogue: Catalogue,
    id: str,
    channel: str,
    time: datetime,
    usual_budget: float,
    events: Sequence[Event] = (),
) -> Request:
    """Raises ToolError if `allow` names no tool."""
    schedule, state = stored.schedule, stored.state
    owner = Caller(run_id=id, user=schedule.owner, channel=channel)

    async def allowances(counts: dict[str, int]) -> list[Allowance]:
        return [
            Allowance(tool=(await catalogue.resolve(tool, listed_for=owner)).name, count=n)
            for tool, n in counts.items()
        ]

    since = state.last_good and state.last_good.astimezone(ZoneInfo(schedule.timezone))
    shown, daily = [event.shown for event in events], schedule.most_a_day(usual_budget)
    # A watch's last post was about another alert. Its model is told of this one's last time instead.
    earlier = {"since": since, "previous": state.previous}
    earlier = dict.fromkeys(earlier) if schedule.watch else earlier
    briefs = [prompts.render("fire", **earlier, saved=state.saved, replace=schedule.replace)]
    briefs += [prompts.render("events", events=shown, most=EVENTS_SHOWN)] if events else []
    needed = ["schedules.this_fire"] * bool(events) + ["schedules.wake"] * bool(
        schedule.script and schedule.prompt
    )
    return Request(
        id=id,
        thread=id,
        user=schedule.owner,
        user_name=f"the schedule {schedule.name}",
        channel=channel,
        view=VIEW,
        address={"first_cost": schedule.first_cost, "notify": schedule.notify},
        text="" if _are_over(schedule, events) else schedule.prompt,
        script=schedule.script,
        runbook=RunbookCall.of(schedule.runbook, schedule.args) if schedule.runbook else None,
        skill=schedule.skill,
        timezone=schedule.timezone,
        args={"timezone": schedule.timezone} | schedule.args,
        brief="\n".join(briefs),
        events=shown,
        since=since,
        previous=state.previous,
        budget=None if schedule.budget is None else micros(schedule.budget),
        daily_budget=None if daily is None else micros(daily),
        allow=await allowances(schedule.allow),
        script_allow=await allowances(schedule.script_allow),
        daily_writes=schedule.writes_a_day,
        only=None if schedule.tools is None else list(dict.fromkeys([*schedule.tools, *needed])),
        schedule=schedule.name,
        created_at=time,
    )


def _are_over(schedule: Schedule, events: Sequence[Event]) -> bool:
    """Then the script runs alone, and cannot wake the model."""
    return schedule.script is not None and bool(events) and all(event.resolved for event in events)


@dataclass(frozen=True)
class Fires:
    store: ScheduleStore
    runs: Runs
    records: Records
    catalogue: Catalogue
    switches: Switches
    places: Places
    results: Results
    budget: float
    """For a schedule with none of its own."""
    clock: Callable[[], datetime]
    _next_try: dict[str, datetime] = field(default_factory=dict, init=False)
    """By schedule. Not stored, so that a process that starts tries at once."""

    async def movable(self, existing: Collection[str]) -> set[str]:
        """The schedules with a tick that does more than wait for its run, as a hundred may at once."""
        if not (ticks := await self.store.open_ticks()):
            return set()
        waiting = await self.records.unfinished_among([tick.run_id for tick in ticks])
        outlived = await self.store.alerts.outlived_ticks() if waiting else set()
        return {
            tick.schedule
            for tick in ticks
            if tick.run_id not in waiting or tick.schedule not in existing or tick.id in outlived
        }

    async def move_along(self, name: str) -> None:
        """Take each open tick of a schedule as far as it can go now."""
        ticks = await self.store.open_ticks(name)
        statuses, outlived = await self.store.run_statuses(ticks), await self.store.alerts.outlived_ticks()
        is_deleted = await self.store.get(name) is None
        # Those with a run go first, to make room. Of those to try again, none may always take the turn.
        ticks.sort(key=lambda tick: (tick.id not in statuses, tick.status == "due", tick.retries))
        for tick in ticks:
            status = statuses.get(tick.id)
            is_moot_card = status == "needs_approval" and tick.id in outlived
            if status in UNFINISHED and not (is_deleted or is_moot_card):
                continue
            if (stored := await self.store.get(name)) is None:
                await self.runs.stop(
                    tick.run_id, user="", admin=True, why="Stopped: its schedule was deleted."
                )
                await self.store.move(tick, "skipped", "its schedule was deleted", fate=fates.NEEDLESS)
            elif tick.status == "due":
                await self._fire(stored, tick)
            elif status is None and tick.id in outlived and not stored.schedule.hears_resolutions:
                await self.store.move(tick, "skipped", "its alert was over", fate=fates.NEEDLESS)
            elif status is None:
                await (self._retry if tick.reason else self._start)(stored, tick)
            elif is_moot_card:
                await self.runs.stop(tick.run_id, user="", admin=True, why="Stopped: the alert is over.")
            elif (run := await self.records.run(tick.run_id)) and run.status not in UNFINISHED:
                await self.results.take_in(stored, tick, run)
                if run.status == "done":  # Whatever held up its other ticks may have passed.
                    self._next_try.pop(name, None)
                else:  # From its end, or tries that are slow to fail would leave new events no turn.
                    self._next_try[name] = self.clock() + RETRY_AFTER

    async def _fire(self, stored: StoredSchedule, tick: Tick) -> None:
        fired = await self._fired(tick.schedule)
        if stored.schedule.watch:
            await self._fire_watch(stored, tick, fired)
        elif not (stored.is_active or tick.is_by_hand):
            await self.store.move(tick, "skipped", "it was paused")
        elif any(other.reason for other in fired) and not tick.is_by_hand:
            # No notice: the earlier fire ends in a post, or in a notice of its own.
            await self.store.move(tick, "skipped", "its previous fire was being tried again")
        elif reason := await self._obstacle(stored, fired):
            await self.results.skip(stored, tick, reason)
        elif await self.store.move(tick, "fired"):
            await self._start(stored, tick.model_copy(update={"status": "fired"}))

    async def _fire_watch(self, stored: StoredSchedule, tick: Tick, fired: list[Tick]) -> None:
        """A paused one takes turns too, since another app may answer even the word that it is paused."""
        is_paused, reason = not (stored.is_active or tick.is_by_hand), await self._pause()
        ahead = [] if is_paused or reason else fired
        if (turn := await Turns(self.store).take(stored, tick, ahead, self.clock())) is None:
            return
        if is_paused:
            await self.store.move(tick, "skipped", "it was paused", None, watch_fates.PAUSED, **turn)
        elif reason:
            await self.results.skip(stored, tick, reason, **turn)
        elif await self.store.move(tick, "fired", **turn):
            await self._start(stored, tick.model_copy(update={"status": "fired"}))

    async def _fired(self, name: str) -> list[Tick]:
        return [tick for tick in await self.store.open_ticks(name) if tick.status == "fired"]

    async def _obstacle(self, stored: StoredSchedule, fired: list[Tick]) -> str | None:
        ids = [*(tick.run_id for tick in fired), stored.state.repair]
        statuses = {run.status for id in ids if id and (run := await self.records.run(id))}
        if statuses & {"needs_approval", "over_budget"}:
            return "a card of its own is waiting for a decision"
        if fired or statuses.intersection(UNFINISHED):
            return "its previous run had not ended"
        return await self._pause()

    async def _pause(self) -> str | None:
        return ADMIN_PAUSED if await self.switches.paused_by() else None

    async def _retry(self, stored: StoredSchedule, tick: Tick) -> None:
        moment = self.clock()
        if not (stored.is_active or tick.is_by_hand):
            await self.store.move(tick, "skipped", "it was paused", fate=watch_fates.PAUSED)
        elif moment >= tick.due + stored.schedule.catch_up:
            await self.results.fail(stored, tick, tick.reason, counts=False, fate=watch_fates.GAVE_UP)
        elif moment >= self._next_try.get(tick.schedule, moment):
            fired = await self._fired(tick.schedule) if stored.schedule.watch else []
            if not (fired and await Turns(self.store).is_working(fired)):
                await self._start(stored, tick)

    async def _start(self, stored: StoredSchedule, tick: Tick) -> None:
        """Safe to repeat, as it is when the process dies before the request is stored."""
        schedule = stored.schedule
        self._next_try[schedule.name] = self.clock() + RETRY_AFTER
        events = await self.store.events.of(tick.id) if schedule.watch else []
        if schedule.watch and not events:
            await self.store.move(tick, "skipped", "it had no unhandled events")
            return
        try:
            channel = await self.places.destination(schedule.channel, schedule.owner)
            if text := schedule.reminder:
                notice = Notice(id=tick.id, text=text, user=schedule.owner, channel=channel, is_reminder=True)
                notice = notice.model_copy(update={"notify": schedule.notify})
                await self.results.succeed(stored, tick, notice)
                return
            await self._check_servers(
                stored, Caller(run_id=tick.run_id, user=schedule.owner, channel=channel)
            )
            request = await request_for(
                stored, self.catalogue, tick.run_id, channel, self.clock(), self.budget, events
            )
            await self._check_rights(request)
        except ToolError as error:
            why = str(error) if tick.retries else f"{error}\n\nIt did not start, and spent nothing."
            if isinstance(error, SignedOut):
                await self.results.wait_for_sign_in(stored, tick, why)
            elif isinstance(error, Unavailable):
                await self.store.postpone(tick, why, None, fates.delayed(watch_fates.SERVER_DOWN))
            else:
                await self.results.fail(stored, tick, why)
            return
        if tick.spent:
            whole = micros(self.budget if schedule.budget is None else schedule.budget)
            request = request.model_copy(update={"budget": max(whole - tick.spent, 0)})
        if schedule.hears_resolutions and tick.id in await self.store.alerts.outlived_ticks():
            # Its alert is over. The script still hears of its start, but wakes no model and sends nothing.
            request = request.model_copy(update={"text": "", "allow": [], "script_allow": []})
        await self.runs.submit(request)

    async def _check_servers(self, stored: StoredSchedule, owner: Caller) -> None:
        """A job needs the servers that it names or called last time. A new prompt may need any."""
        schedule, toolsets = stored.schedule, self.catalogue.toolsets
        text, is_limited = _naming_servers(schedule), schedule.tools is not None
        named = {
            name
            for name in toolsets
            if re.search(rf"(?i)\b{'.'.join(map(re.escape, name.split('-')))}\b", text)
        }
        is_plain_script = schedule.is_scripted and not schedule.skill
        is_known = named or stored.state.last_good or is_limited or is_plain_script
        needed = named if is_limited else {*named, *stored.state.servers}
        for name in sorted(needed & toolsets.keys() if is_known else toolsets):
            toolset = toolsets[name]
            # A prompt that only has the word is no reason to fail where a person's account cannot be used.
            if not toolset.is_personal or (
                is_known and (f"tools.{name}" in text or await toolset.list(owner))
            ):
                await toolset.require_account(owner)
            await toolset.list()
            if toolset.problem:
                raise ServerDown(f"The server {name} is down: {toolset.problem}")

    async def _check_rights(self, request: Request) -> None:
        for tool in request.only or []:
            # A tool that is gone is for the script to meet, so that the routine can be repaired.
            with suppress(LookupError):
                await self.catalogue.resolve(tool, Caller.of(request))


def _naming_servers(schedule: Schedule) -> str:
    """The part of a job in which a server's name means that it is needed."""
    if schedule.tools is not None:
        return " ".join(schedule.tools)
    script = schedule.script or ""
    if not schedule.skill:  # A skill's scripts are given their sources as strings.
        with suppress(SyntaxError, ValueError, RecursionError):
            script = " ".join(name for name in names_in(script) if name.startswith("tools."))
    return " ".join([schedule.prompt, script, *schedule.allow, *schedule.script_allow])
