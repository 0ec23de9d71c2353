"""Acting on the end of a tick: state to keep, a word to the owner, a pause, a repair."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from agents import prompts
from agents.budget.ledger import Ledger
from agents.runs.desk import Runs
from agents.runs.outcomes import next_id
from agents.runs.records import UNFINISHED, Run
from agents.toolbox.builtin.links import Links
from agents.toolbox.fire_calls import CallSummary
from agents.toolbox.journal import Journal
from agents.types import Json, Request, keep_ends, placeholders
from bot.schedules import watch_fates
from bot.schedules.alerts import fates
from bot.schedules.alerts.alert import as_code
from bot.schedules.alerts.fates import Fate
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice, StoredSchedule, Tick
from bot.schedules.verdicts import (
    AtCeiling,
    EndedFire,
    Failed,
    PausedByAdmin,
    Stopped,
    Succeeded,
    TryAgain,
    verdict,
)

PAUSE_AFTER = 3
MAX_PREVIOUS = 16_000
SIGN_IN = "it needs a sign-in"
KEPT = "Its events are kept as unhandled, and `/dayshift schedules` counts them. Run now takes them up."
ADMIN_PAUSED = "an admin has paused Dayshift"


@dataclass(frozen=True)
class Results:
    store: ScheduleStore
    runs: Runs
    journal: Journal
    ledger: Ledger
    links: Links
    has_model: bool
    clock: Callable[[], datetime]

    async def take_in(self, stored: StoredSchedule, tick: Tick, run: Run) -> None:
        """Close a tick whose run has ended, or leave it for another try."""
        ended = await self._ended(stored, run)
        match verdict(ended):
            case Succeeded():
                await self.succeed(stored, tick, **await self._state_after(stored, tick, run))
            case AtCeiling():
                await self._stop_at_ceiling(stored, tick, run)
            case PausedByAdmin():
                await self.skip(stored, tick, ADMIN_PAUSED)
            case Stopped():
                await self.store.move(tick, "skipped", run.answer or "", fate=watch_fates.STOPPED)
            case TryAgain(why):
                cost = await self.ledger.most_cost(tick.run_id)
                await self.store.postpone(tick, why, cost, watch_fates.while_retried(ended))
            case Failed(why, counts, is_news, needs_repair):
                fate = watch_fates.after_failure(ended, len(run.request.events))
                if fate == fates.ONE_AT_A_TIME:
                    await self.store.move(tick, "failed", keep_ends(why, 1500), fate=fate)
                    return
                repair = await self._repair(stored, tick, run) if needs_repair else None
                await self.fail(stored, tick, why, repair, counts=counts, is_news=is_news, fate=fate)

    async def _ended(self, stored: StoredSchedule, run: Run) -> EndedFire:
        writes = await self.journal.attempted_by(run.request.id)
        first_card = await self.runs.card(next_id(run.request.id, None))
        return EndedFire(
            status=run.status,
            cause=run.cause or "",
            answer=run.answer or "",
            calls=run.calls or CallSummary(),
            has_written=bool(writes),
            is_in_doubt=any(write.state == "sending" for write in writes),
            was_seen=bool(run.answered_at or (first_card and first_card.decision)),
            is_watch=bool(stored.schedule.watch),
            is_report=bool(stored.schedule.skill),
        )

    async def _state_after(self, stored: StoredSchedule, tick: Tick, run: Run) -> dict[str, Json]:
        """What a good fire changes in its schedule's state."""
        # A watch's fire may have waited at a card while later ones went by.
        if stored.schedule.watch and (stored.state.last_good or tick.due) > run.request.created_at:
            return {}
        state: dict[str, Json] = {
            "last_good": run.request.created_at,
            "servers": run.calls.servers if run.calls else [],
        }
        if post := await self._post_of(run):
            state["previous"] = keep_ends(post, MAX_PREVIOUS)
        # Read again: the fire may have saved its state since the tick was listed.
        saved = (await self.store.tick(tick.id)).saved
        if saved is not None:
            state["saved"] = saved
        return state

    async def _post_of(self, run: Run) -> str:
        """A script that staged writes posts what it had printed, with their results filled in."""
        if run.held is None:
            return run.answer or ""
        results = await self.journal.results(run.request.thread, placeholders.mentioned(run.held))
        return placeholders.readable(run.held, results)

    async def succeed(
        self, stored: StoredSchedule, tick: Tick, notice: Notice | None = None, **state: Json
    ) -> None:
        # A watch goes on firing while it is being repaired, and the repair must still be able to end.
        repair = await self.runs.run(stored.state.repair) if stored.state.repair else None
        if not (repair and repair.status in UNFINISHED):
            state["repair"] = None
        await self.store.move(tick, "done", "", notice, failures=0, told=[], **state)
        if stored.schedule.at and stored.schedule.at <= self.clock():
            await self.store.delete(stored.schedule.name)

    async def _stop_at_ceiling(self, stored: StoredSchedule, tick: Tick, run: Run) -> None:
        """Not a fault, so it never pauses. A notice's id is told once, whatever succeeds in between."""
        schedule, day = stored.schedule, run.request.created_at.astimezone(self.ledger.zone).date()
        id = tick.id if tick.is_by_hand else f"{schedule.name}@{day}/{run.cause}"
        text = f"{run.answer}\n\n{KEPT}" if schedule.watch else run.answer or ""
        notice, fate = Notice.about(schedule, id, text, "run"), watch_fates.at_ceiling(run.answer or "")
        await self.store.move(tick, "failed", run.answer or "", notice, fate)

    async def skip(self, stored: StoredSchedule, tick: Tick, reason: str, **state: Json) -> None:
        schedule, told, notice = stored.schedule, stored.state.told, None
        if reason not in told or tick.is_by_hand:
            text = f"I skipped the fire of {schedule.local(tick.due)}, because {reason}."
            text += f" {KEPT}" if schedule.watch else ""
            notice = Notice.about(schedule, tick.id, text, "run")
        fate = fates.not_looked_into(reason)
        await self.store.move(tick, "skipped", reason, notice, fate, told=sorted({*told, reason}), **state)

    async def wait_for_sign_in(self, stored: StoredSchedule, tick: Tick, why: str) -> None:
        """Leave the tick open, as in an outage. Only a person can end this one, so the owner hears now."""
        schedule, told, notice = stored.schedule, stored.state.told, None
        if SIGN_IN not in told or (tick.is_by_hand and not tick.reason):
            due, end = schedule.local(tick.due), schedule.local(tick.due + schedule.catch_up)
            text = f"The fire of {due} is waiting for a sign-in, until {end}.\n\n{why}"
            notice = Notice.about(schedule, f"{tick.id}/sign-in", text, None)
        await self.store.move(
            tick, tick.status, why, notice, fates.delayed(SIGN_IN), told=sorted({*told, SIGN_IN})
        )

    async def fail(
        self,
        stored: StoredSchedule,
        tick: Tick,
        why: str,
        repair: str | None = None,
        *,
        counts: bool = True,
        is_news: bool = False,
        fate: Fate = watch_fates.NOT_STARTED,
    ) -> None:
        """`counts` towards the pause, which no watch has. What `is_news` is told after a failure too."""
        schedule, state, why = stored.schedule, stored.state, keep_ends(why, 1500)
        counts = counts and not schedule.watch
        changes: dict[str, Json] = {"failures": state.failures + counts, "repair": repair or state.repair}
        notice = None
        if counts and changes["failures"] >= PAUSE_AFTER and not state.paused:
            changes["paused"] = f"it failed {PAUSE_AFTER} times in a row"
            text = f"I paused it, because {changes['paused']}.\n\n{why}"
            notice = Notice.about(schedule, tick.id, text, "resume")
        elif "failed" not in state.told or repair or is_news or tick.is_by_hand:
            changes["told"] = sorted({*state.told, "failed"})
            then = "\n\nI am trying a repair, and will show it to you first." if repair else ""
            text = f"The fire of {schedule.local(tick.due)} failed.\n\n{why}{then}"
            text += f"\n\n{await self._about_events(tick, fate)}" if schedule.watch else ""
            notice = Notice.about(schedule, tick.id, text, None if repair else "run")
        await self.store.move(tick, "failed", why, notice, fate, **changes)

    async def _about_events(self, tick: Tick, fate: Fate) -> str:
        events = await self.store.events.of(tick.id)
        if fate.state != "failed" or not events:
            return KEPT
        return (
            f"I set aside its event, {as_code(events[0].headline)}, and the watch goes on. "
            f"`/dayshift schedules discard {tick.schedule}` gives up what is set aside."
        )

    async def _repair(self, stored: StoredSchedule, tick: Tick, run: Run) -> str | None:
        """Ask the agent, once, to mend a routine. Returns the id of that run."""
        schedule, id = stored.schedule, f"{tick.id}-repair"
        is_pinned = schedule.is_routine and run.request.script == schedule.script
        if not is_pinned or stored.state.repair or not self.has_model:
            return None
        same = run.request.model_dump(
            include={"user", "user_name", "channel", "view", "schedule", "since", "events", "daily_budget"}
        )
        await self.links.trust(id, schedule.script or "")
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
