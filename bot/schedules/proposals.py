"""From a schedule that someone asks for to its card: check it, rehearse it, and keep it as a draft."""

from dataclasses import dataclass
from datetime import datetime
from functools import partial

from agents.budget.ledger import Ledger
from agents.runs.records import Records
from agents.skills.library import Library
from agents.toolbox.catalogue import Catalogue
from agents.types import Caller, Explanation, ToolError
from bot.schedules import differences, summaries
from bot.schedules.definitions import WAKING, Schedule, never_wakes
from bot.schedules.events import Event
from bot.schedules.past_week import WEEK, PastWeek, try_on_past_week
from bot.schedules.places import Places
from bot.schedules.rehearsals import Rehearsal, Rehearsals
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import StoredSchedule, tick_id_of
from bot.schedules.summaries import MAX_COUNTED, Preview


@dataclass(frozen=True)
class Proposals:
    store: ScheduleStore
    places: Places
    catalogue: Catalogue
    skills: Library
    ledger: Ledger
    rehearsals: Rehearsals

    async def explain(
        self, caller: Caller, stored: StoredSchedule, before: Schedule | None, time: datetime
    ) -> Explanation:
        """Raises ToolError, with what to change."""
        _check_shape(stored.schedule)
        written = stored.schedule.channel  # The file may give a name, which the draft keeps.
        channel = await self.places.destination(written, stored.schedule.owner)
        schedule = await self._spelled(caller, stored.schedule.model_copy(update={"channel": channel}))
        budget, rehearsal = await self._budget(caller, schedule, before), None
        matches = await self._matches(schedule, time)
        has_new_script = schedule.script is not None and (before is None or before.script != schedule.script)
        is_new_job = before is None or (before.prompt, before.watch) != (schedule.prompt, schedule.watch)
        tried = stored.model_copy(update={"schedule": schedule})
        example = await self._triaged(caller) or matches[:1]
        if has_new_script or (matches and is_new_job) or (schedule.runbook and before is None):
            rehearsal = await self.rehearsals.rehearse(caller, tried, time, example)
        past_week = await self._past_week(caller, tried, time) if before and has_new_script else None
        if rehearsal and has_new_script:
            schedule = _pinned(schedule, rehearsal)
        preview = Preview(
            place=await self.places.name(schedule.channel),
            budget=budget,
            most_a_day=self._most_a_day(schedule, budget, time),
            pinged=list((await self.places.pinged(schedule.notify)).values()),
            matches=matches,
            example=example[0] if example else None,
            rehearsal=rehearsal,
            past_week=past_week,
        )
        kept = schedule.model_copy(update={"channel": written})
        if preview.place.startswith("#") and not kept.in_file:
            kept = kept.model_copy(update={"channel_name": preview.place})
        arguments = {"name": kept.name, "draft": await self.store.keep_draft(kept)}
        shown, old_values = differences.of(kept, before)
        return Explanation(
            shown=shown,
            before=old_values,
            arguments=arguments | ({"replaces": before.digest} if before else {}),
            summary=summaries.proposal(schedule, before, preview, time),
            grants=list(schedule.allow | schedule.script_allow),
        )

    async def _triaged(self, caller: Caller) -> list[Event]:
        """The event under whose triage a script was asked for, if one was."""
        run = await Records(self.store.database).run(caller.run_id)
        if not (run and run.request.repeats):
            return []
        return (await self.store.events.of(tick_id_of(run.request.repeats)))[-1:]

    async def _past_week(self, caller: Caller, stored: StoredSchedule, time: datetime) -> PastWeek | None:
        schedule = stored.schedule
        if not (schedule.watch and schedule.prompt and schedule.script):
            return None
        rehearse = partial(self.rehearsals.output_of, caller, stored, time)
        return await try_on_past_week(self.store, self.ledger, schedule.name, schedule.script, time, rehearse)

    async def _matches(self, schedule: Schedule, time: datetime) -> list[Event]:
        """Those of the past week, the latest first."""
        found: list[Event] = []
        if schedule.posts:
            async for event in self.places.posts(schedule.posts, schedule.channel, time - WEEK):
                found += [] if event.resolved else [event]
                if len(found) == MAX_COUNTED:
                    break
        return found

    def _most_a_day(self, schedule: Schedule, budget: float, time: datetime) -> float:
        wider = self.ledger.settings
        ceilings = [wider.user_daily, wider.channel_daily, wider.schedules_daily, wider.total_daily]
        own = [
            schedule.most_a_day(wider.run),
            None if schedule.watch else budget * schedule.fires_a_day(time),
        ]
        return min(each for each in [*own, *ceilings] if each is not None)

    async def _spelled(self, caller: Caller, schedule: Schedule) -> Schedule:
        """With its tools and its skill checked, and named in full."""
        there = caller.model_copy(update={"channel": schedule.channel, "user": schedule.owner, "via": "code"})
        library = await self.skills.seen_by(there)
        allow = {(await self.catalogue.resolve(tool, there)).name: n for tool, n in schedule.allow.items()}
        used = (skill.name for skill in library.all() if f"skills/{skill.name}/" in (schedule.script or ""))
        skill = schedule.skill or next(used, None)
        try:
            return schedule.model_copy(update={"allow": allow, "skill": skill and library.get(skill).name})
        except LookupError as error:
            raise ToolError(str(error)) from None

    async def _budget(self, caller: Caller, schedule: Schedule, before: Schedule | None) -> float:
        usual = self.ledger.settings.run
        budget = usual if schedule.budget is None else schedule.budget
        most = max(usual, (before and before.budget) or 0)
        if budget > most and not await self.places.is_admin(caller.user):
            raise ToolError(f"Only an admin can give a fire more than ${most:g}.")
        return budget


def _pinned(schedule: Schedule, rehearsal: Rehearsal) -> Schedule:
    """Held to what its script needs. A model that is woken needs the other tools too, but not its grants."""
    if schedule.prompt:
        earlier = {tool: n for tool, n in schedule.script_allow.items() if tool in rehearsal.tools}
        made = {tool: max(n, earlier.get(tool, 0)) for tool, n in rehearsal.writes.items()}
        own = {tool: n for tool, n in (earlier | made).items() if tool not in schedule.allow}
        tools = schedule.tools if schedule.in_file else rehearsal.tools if schedule.skill else None
        return schedule.model_copy(update={"tools": tools, "script_allow": own})
    granted = schedule.script_allow | schedule.allow
    still_needed = {tool: n for tool, n in granted.items() if tool in rehearsal.tools}
    allow = rehearsal.writes | still_needed
    return schedule.model_copy(update={"tools": rehearsal.tools, "allow": allow, "script_allow": {}})


def _check_shape(schedule: Schedule) -> None:
    if sum(map(bool, (schedule.cron, schedule.at, schedule.watch))) != 1:
        raise ToolError("Give either cron, to repeat, or at, to fire once, or when, to fire on posts.")
    has_work = bool(schedule.skill or schedule.prompt or schedule.script is not None)
    if sum(map(bool, (has_work, schedule.reminder, schedule.runbook))) != 1:
        raise ToolError("Give one of prompt, reminder, skill or script, or else runbook.")
    if schedule.reminder and schedule.watch:
        raise ToolError("A reminder needs cron or at. With when, give a script that prints the words.")
    if schedule.replace and (schedule.reminder or not schedule.cron):
        raise ToolError("replace needs cron, and a prompt, skill, script or runbook. Give replace=False.")
    if never_wakes(schedule):
        raise ToolError(f"Give one of prompt, reminder, skill or script. For both: {WAKING}.")
