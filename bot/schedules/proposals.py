"""From a schedule that someone asks for to its card: check it, rehearse it, and keep it as a draft."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.budget.ledger import Ledger
from agents.skills.library import Library
from agents.toolbox.catalogue import Catalogue
from agents.types import Caller, Explanation, ToolError
from bot.schedules import summaries
from bot.schedules.definitions import WAKING, Schedule, never_wakes
from bot.schedules.events import Event
from bot.schedules.places import Places
from bot.schedules.rehearsals import Rehearsal
from bot.schedules.store import ScheduleStore, StoredSchedule
from bot.schedules.summaries import MAX_COUNTED, Preview

WEEK = timedelta(days=7)


@dataclass(frozen=True)
class Proposals:
    store: ScheduleStore
    places: Places
    catalogue: Catalogue
    skills: Library
    ledger: Ledger
    rehearse: Callable[[Caller, StoredSchedule, datetime, list[Event]], Awaitable[Rehearsal]]

    async def explain(
        self, caller: Caller, stored: StoredSchedule, before: Schedule | None, time: datetime
    ) -> Explanation:
        """Raises ToolError, with what to change."""
        _check_shape(stored.schedule)
        schedule, rehearsal = await self._spelled(caller, stored.schedule), None
        budget = await self._budget(caller, schedule, before)
        await self.places.destination(schedule.channel, schedule.owner)
        matches = await self._matches(schedule, time)
        has_new_script = schedule.script is not None and (before is None or before.script != schedule.script)
        is_new_job = before is None or (before.prompt, before.watch) != (schedule.prompt, schedule.watch)
        if has_new_script or (matches and is_new_job):
            tried = stored.model_copy(update={"schedule": schedule})
            rehearsal = await self.rehearse(caller, tried, time, matches[:1])
        if rehearsal and has_new_script:
            schedule = _pinned(schedule, rehearsal)
        preview = Preview(
            place=await self.places.name(schedule.channel),
            budget=budget,
            most_a_day=self._most_a_day(schedule, budget, time),
            pinged=list((await self.places.pinged(schedule.notify)).values()),
            matches=matches,
            rehearsal=rehearsal,
        )
        arguments = {"name": schedule.name, "draft": await self.store.keep_draft(schedule)}
        return Explanation(
            arguments=arguments | ({"replaces": before.digest} if before else {}),
            summary=summaries.proposal(schedule, before, preview, time),
            grants=list(schedule.allow),
        )

    async def _matches(self, schedule: Schedule, time: datetime) -> list[Event]:
        """Those of the past week, the latest first."""
        found: list[Event] = []
        if schedule.posts:
            async for event in self.places.posts(schedule.posts, schedule.channel, time - WEEK):
                found.append(event)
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
    """Held to what its script needs. A model that is woken needs the other tools too."""
    if schedule.prompt and not schedule.skill:
        return schedule.model_copy(update={"tools": None, "allow": rehearsal.writes | schedule.allow})
    still_needed = {tool: n for tool, n in schedule.allow.items() if tool in rehearsal.tools}
    return schedule.model_copy(update={"tools": rehearsal.tools, "allow": rehearsal.writes | still_needed})


def _check_shape(schedule: Schedule) -> None:
    if sum(map(bool, (schedule.cron, schedule.at, schedule.watch))) != 1:
        raise ToolError("Give either cron, to repeat, or at, to fire once, or when, to fire on posts.")
    has_work = bool(schedule.skill or schedule.prompt or schedule.script is not None)
    if has_work == bool(schedule.reminder):
        raise ToolError("Give one of prompt, reminder, skill or script.")
    if schedule.reminder and schedule.watch:
        raise ToolError("A reminder needs cron or at. With when, give a script that prints the words.")
    if never_wakes(schedule):
        raise ToolError(f"Give one of prompt, reminder, skill or script. For both: {WAKING}.")
