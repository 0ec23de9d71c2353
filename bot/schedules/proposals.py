"""From a schedule that someone asks for to its card: check it, rehearse it, and keep it as a draft."""

from dataclasses import dataclass
from datetime import datetime

from agents.runs.parts import Parts
from agents.types import Caller, Explanation, ToolError
from bot.schedules import routines, summaries
from bot.schedules.definitions import Schedule
from bot.schedules.places import Places
from bot.schedules.store import ScheduleStore, StoredSchedule


@dataclass(frozen=True)
class Proposal:
    parts: Parts
    store: ScheduleStore
    places: Places
    caller: Caller
    time: datetime

    async def explain(self, stored: StoredSchedule, before: Schedule | None) -> Explanation:
        """Raises ToolError, with what to change."""
        _check_shape(stored.schedule)
        schedule, rehearsal = await self._spelled(stored.schedule), None
        budget = await self._budget(schedule, before)
        await self.places.destination(schedule.channel, schedule.owner)
        if schedule.script is not None and (before is None or before.script != schedule.script):
            stored = stored.model_copy(update={"schedule": schedule})
            rehearsal = await routines.rehearse(self.parts, self.caller, stored, self.time)
            still_needed = {tool: n for tool, n in schedule.allow.items() if tool in rehearsal.tools}
            pinned = {"tools": rehearsal.tools, "allow": rehearsal.writes | still_needed}
            schedule = schedule.model_copy(update=pinned)
        place = await self.places.name(schedule.channel)
        arguments = {"name": schedule.name, "draft": await self.store.keep_draft(schedule)}
        return Explanation(
            arguments=arguments | ({"replaces": before.digest} if before else {}),
            summary=summaries.proposal(schedule, before, place, budget, rehearsal, self.time),
            grants=list(schedule.allow),
        )

    async def _spelled(self, schedule: Schedule) -> Schedule:
        """With its tools and its skill checked, and named in full."""
        catalogue = self.parts.gate.catalogue
        there = self.caller.model_copy(
            update={"channel": schedule.channel, "user": schedule.owner, "via": "code"}
        )
        library = await self.parts.skills.seen_by(there)
        allow = {(await catalogue.resolve(tool, there)).name: n for tool, n in schedule.allow.items()}
        used = (skill.name for skill in library.all() if f"skills/{skill.name}/" in (schedule.script or ""))
        skill = schedule.skill or next(used, None)
        try:
            return schedule.model_copy(update={"allow": allow, "skill": skill and library.get(skill).name})
        except LookupError as error:
            raise ToolError(str(error)) from None

    async def _budget(self, schedule: Schedule, before: Schedule | None) -> float:
        usual = self.parts.ledger.settings.run
        budget = usual if schedule.budget is None else schedule.budget
        most = max(usual, (before and before.budget) or 0)
        if budget > most and not await self.places.is_admin(self.caller.user):
            raise ToolError(f"Only an admin can give a fire more than ${most:g}.")
        return budget


def _check_shape(schedule: Schedule) -> None:
    if bool(schedule.cron) == bool(schedule.at):
        raise ToolError("Give either cron, to repeat, or at, to fire once.")
    jobs = [schedule.reminder or None, schedule.skill or schedule.prompt or None, schedule.script]
    if sum(job is not None for job in jobs) != 1 and not (schedule.skill and schedule.script):
        raise ToolError("Give one of prompt, reminder, skill or script.")
