"""What the end of a tick means for its schedule: state to keep, a word to the owner, a pause, a repair."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from agents import endings, prompts
from agents.runs.desk import Runs
from agents.runs.records import Run
from agents.types import Json, Request, keep_ends
from bot.schedules.store import Notice, ScheduleStore, StoredSchedule, Tick

PAUSE_AFTER = 3
OUTAGE = re.compile(
    r"is down|outcome unknown|no reply|timed? ?out|took more than|cannot fetch|fetch failed|unavailable|"
    r"rate.?limit|too many requests|connect|unauthori[sz]ed|forbidden|\b(401|403|429|50[0-4])\b",
    re.IGNORECASE,
)
"""A tool's errors that no change to a script would mend."""


@dataclass(frozen=True)
class Results:
    store: ScheduleStore
    runs: Runs
    clock: Callable[[], datetime]

    async def take_in(self, kept: StoredSchedule, tick: Tick, run: Run) -> None:
        """Close a tick whose run has ended."""
        events = await self.runs.parts.gate.trace.of(tick.id)
        calls = [event.data for event in events if event.kind in ("tool", "refused")]
        errors = [call["error"] for call in calls if call["error"]]
        down = next((error for error in errors if " is down: " in error), None)
        if kept.schedule.skill and errors and len(errors) == len(calls):
            down = errors[0]  # A report with no source at all covered nothing, so the next one must.
        if run.status == "done" and not down:
            # Read again: the fire may have saved its state since the tick was listed.
            saved = (await self.store.tick(tick.id)).saved
            await self.succeed(
                kept,
                tick,
                last_good=run.request.created_at,
                saved=kept.standing.saved if saved is None else saved,
                servers=sorted({call["tool"].partition(".")[0] for call in calls}),
            )
        elif run.cause == endings.paused_by_admin().cause:
            await self.skip(kept, tick, "an admin has paused Dayshift")
        elif run.status == "stopped" and "Outcome unknown" not in (run.answer or ""):
            await self.store.move(tick, "skipped", run.answer or "")
        else:
            was_cut_short = "Dayshift restarted" in (run.answer or "")
            is_broken = run.cause == "script" and not (was_cut_short or any(map(OUTAGE.search, errors)))
            repair = await self._repair(kept, tick, run) if is_broken else None
            await self.fail(kept, tick, down or run.answer or "", repair)

    async def succeed(
        self, kept: StoredSchedule, tick: Tick, notice: Notice | None = None, **standing: Json
    ) -> None:
        await self.store.move(tick, "done", "", notice, failures=0, told=[], repair=None, **standing)
        if kept.schedule.at and kept.schedule.at <= self.clock():
            await self.store.delete(kept.schedule.name)

    async def skip(self, kept: StoredSchedule, tick: Tick, reason: str) -> None:
        schedule, told, notice = kept.schedule, kept.standing.told, None
        if reason not in told or tick.is_by_hand:
            text = f"I skipped the fire of {schedule.local(tick.due)}, because {reason}."
            notice = Notice.about(schedule, tick.id, text, "run")
        await self.store.move(tick, "skipped", reason, notice, told=sorted({*told, reason}))

    async def fail(self, kept: StoredSchedule, tick: Tick, why: str, repair: str | None = None) -> None:
        schedule, standing, why = kept.schedule, kept.standing, keep_ends(why, 1500)
        changes: dict[str, Json] = {"failures": standing.failures + 1, "repair": repair or standing.repair}
        notice = None
        if changes["failures"] >= PAUSE_AFTER and not standing.paused:
            changes["paused"] = f"it failed {PAUSE_AFTER} times in a row"
            text = f"I paused it, because {changes['paused']}.\n\n{why}"
            notice = Notice.about(schedule, tick.id, text, "resume")
        elif "failed" not in standing.told or repair or "Outcome unknown" in why or tick.is_by_hand:
            changes["told"] = sorted({*standing.told, "failed"})
            then = "\n\nI am trying a repair, and will show it to you first." if repair else ""
            text = f"The fire of {schedule.local(tick.due)} failed.\n\n{why}{then}"
            notice = Notice.about(schedule, tick.id, text, None if repair else "run")
        await self.store.move(tick, "failed", why, notice, **changes)

    async def _repair(self, kept: StoredSchedule, tick: Tick, run: Run) -> str | None:
        """Ask the agent, once, to mend a routine. Returns the id of that run."""
        schedule, parts, id = kept.schedule, self.runs.parts, f"{tick.id}-repair"
        is_pinned = schedule.is_routine and run.request.script == schedule.script
        if not is_pinned or kept.standing.repair or not parts.model.provider.is_configured:
            return None
        same = run.request.model_dump(include={"user", "user_name", "channel", "view", "schedule", "since"})
        await parts.gate.links.heard(id, schedule.script or "")
        await self.runs.submit(
            Request(
                **same,
                id=id,
                thread=id,
                text=f"Repair the routine {schedule.name}.",
                brief=prompts.render("repair", script=schedule.script, error=run.answer),
                routine={"name": schedule.name},
            )
        )
        return id
