"""A schedule in words, for cards and listings."""

import difflib
import re
from datetime import datetime

from agents.cards.rows import visible
from agents.types import dollars, keep_ends
from bot.schedules.definitions import Schedule
from bot.schedules.routines import Rehearsal
from bot.schedules.store import StoredSchedule, Tick


def proposal(
    schedule: Schedule,
    before: Schedule | None,
    place: str,
    budget: float,
    rehearsal: Rehearsal | None,
    time: datetime,
) -> str:
    kind = "routine" if schedule.script is not None else "reminder" if schedule.reminder else "schedule"
    grants = ", ".join(f"`{tool}` up to {count} a fire" for tool, count in schedule.allow.items())
    lines = [
        f"**{'Change the' if before else 'New'} {kind} `{schedule.name}`**",
        f"- When: {schedule.when}" + ("" if schedule.enabled else ", switched off"),
        f"- Next: {'; '.join(schedule.local(due) for due in schedule.next_times(time, 3))}"
        if schedule.cron
        else "",
        f"- Where: {place}",
        f"- Skill: `{schedule.skill}` {schedule.args or ''}" if schedule.skill else "",
    ]
    if not schedule.reminder:
        lines += [
            f"- Budget: {dollars(round(budget * 1e6))} a fire",
            f"- Writes without asking: {grants or 'none'}",
        ]
    if schedule.tools is not None:
        lines.append(f"- Tools: {', '.join(f'`{tool}`' for tool in schedule.tools) or 'none'}")
    parts = ["\n".join(filter(None, lines))]
    if words := schedule.reminder or schedule.prompt:
        parts.append(_fenced(words))
    if rehearsal:
        files = "".join(f"\n(file) {path.removeprefix('outputs/')}" for path in rehearsal.files)
        parts += [
            "A rehearsal gave:",
            _fenced(keep_ends(rehearsal.output, 1000) + files or "(nothing to post)"),
        ]
    if before and before.script and schedule.script and before.script != schedule.script:
        diff = difflib.unified_diff(before.script.splitlines(), schedule.script.splitlines(), lineterm="")
        parts += ["The change to its script:", _fenced("\n".join(list(diff)[2:]), "diff")]
    elif schedule.script is not None and rehearsal:
        parts += ["The script:", _fenced(schedule.script, "python")]
    return "\n\n".join(parts)


def state(stored: StoredSchedule, time: datetime) -> str:
    schedule = stored.schedule
    if not schedule.enabled:
        return "switched off"
    if stored.state.paused:
        return f"paused, because {stored.state.paused}"
    return next((f"next on {schedule.local(due)}" for due in schedule.times_after(time)), "no fire to come")


def last_result(schedule: Schedule, tick: Tick | None, cost: int) -> str:
    if tick is None:
        return "not fired yet"
    status = {"due": "starting", "fired": "running"}.get(tick.status, tick.status)
    return f"{status} on {schedule.local(tick.due)}, {dollars(cost)}"


def _fenced(text: str, language: str = "") -> str:
    """What people approve must be what they see: no fence can be closed early, and nothing is invisible."""
    shown = visible(text.strip("\n"), keep="\n\t")
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", shown))])
    return f"{fence}{language}\n{shown}\n{fence}"
