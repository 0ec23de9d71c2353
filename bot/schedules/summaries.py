"""A schedule in words, for cards and listings."""

import difflib
from dataclasses import dataclass
from datetime import datetime

from agents.budget.ledger import Ledger
from agents.budget.settings import micros
from agents.runbooks.words import spelled
from agents.toolbox.builtin.teaching import fenced
from agents.types import dollars, keep_ends
from agents.types.jobs import RunbookCall
from agents.types.pauses.rows import visible
from bot.schedules.definitions import Schedule
from bot.schedules.events import Event
from bot.schedules.muting import what
from bot.schedules.past_week import PastWeek
from bot.schedules.rehearsals import Rehearsal
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import StoredSchedule, Tick
from dayshift_guest.text import counted

MAX_COUNTED = 500
BOT_IS_PAUSED = (
    "Dayshift is paused: no request runs, no schedule fires and no card can be approved, "
    "until an admin types `/dayshift resume`."
)


@dataclass(frozen=True)
class Preview:
    """What a card shows beside the schedule itself. Money is in dollars."""

    place: str
    budget: float
    most_a_day: float
    pinged: list[str]
    matches: list[Event]
    """The past week's, the latest first."""
    example: Event | None
    """What it was rehearsed on."""
    rehearsal: Rehearsal | None
    past_week: PastWeek | None


def proposal(schedule: Schedule, before: Schedule | None, preview: Preview, time: datetime) -> str:
    kind = "routine" if schedule.script is not None else "reminder" if schedule.reminder else "schedule"
    kind, rehearsal = "watch" if schedule.watch else kind, preview.rehearsal
    lines = [
        f"**{'Change the' if before else 'New'} {kind} `{schedule.name}`**",
        f"- When: {_timing(schedule)}",
        f"- Next: {'; '.join(schedule.local(due) for due in schedule.next_times(time, 3))}"
        if schedule.cron
        else "",
        _how_often(schedule, preview.matches, time),
        _alerts(schedule),
        f"- Where: {preview.place}" + (", in the post's thread" if schedule.posts else ""),
        "- Each fire edits one message, and posts no new one" if schedule.replace else "",
        f"- Pings: {', '.join(preview.pinged)}" if preview.pinged else "",
        f"- Skill: `{schedule.skill}` {schedule.args or ''}" if schedule.skill else "",
        _runbook(schedule),
    ]
    if not schedule.reminder:
        lines += [
            f"- Budget: {dollars(micros(preview.budget))} a fire, "
            f"and at most {dollars(micros(preview.most_a_day))} a day",
            _model_use(schedule),
            f"- Writes without asking: {_grants(schedule)}",
        ]
    if schedule.tools is not None:
        lines.append(f"- Tools: {', '.join(f'`{tool}`' for tool in schedule.tools) or 'none'}")
    parts = ["\n".join(filter(None, lines))]
    if words := schedule.reminder or schedule.prompt:
        parts.append(_fenced(words))
    if before:
        parts += _until_now(schedule, before)
    if preview.past_week:
        parts.append(_past_week(preview.past_week))
    if example := preview.example:
        which = "The latest match" if preview.matches[:1] == [example] else "The alert"
        parts += [f"{which}, of {schedule.local(example.time)}:", _fenced(keep_ends(example.text, 400))]
    if rehearsal:
        files = "".join(f"\n(file) {path.removeprefix('outputs/')}" for path in rehearsal.files)
        parts += [
            "A rehearsal woke the model, and gave:" if rehearsal.woke else "A rehearsal gave:",
            _fenced(keep_ends(rehearsal.output, 1000) + files or "(nothing to post)"),
        ]
    if before and (before.script or before.watch) and schedule.script and before.script != schedule.script:
        earlier = (before.script or "").splitlines()
        diff = difflib.unified_diff(earlier, schedule.script.splitlines(), lineterm="")
        parts += ["The change to its script:", _fenced("\n".join(list(diff)[2:]), "diff")]
    elif schedule.script is not None and rehearsal:
        parts += ["The script:", _fenced(schedule.script, "python")]
    if schedule.file_script:
        parts.append(
            "This watch is in schedules.yaml, which I leave as it is. The script runs in place of the file's "
            f"until that changes, and `dayshift schedules export {schedule.name}` saves it for the file."
        )
    return "\n\n".join(parts)


def _timing(schedule: Schedule) -> str:
    return schedule.when + ("" if schedule.enabled else ", switched off")


def _until_now(schedule: Schedule, before: Schedule) -> list[str]:
    """What a change replaces. A script has its own diff."""
    lines = [
        f"- {label}: {describe(before)}"
        for label, describe in (("When", _timing), ("Budget", _budgets), ("Writes without asking", _grants))
        if describe(before) != describe(schedule)
    ]
    if before.replace != schedule.replace:
        lines.append("- Each fire edited one message" if before.replace else "- Each fire made a new post")
    if dropped := set(before.notify) - set(schedule.notify):
        lines.append(f"- Pings: {len(dropped)} who will no longer be pinged")
    parts = ["\n".join(lines)] if lines else []
    words = before.reminder or before.prompt
    if words and words != (schedule.reminder or schedule.prompt):
        parts.append(_fenced(words))
    return ["Until now:", *parts] if parts else []


def _budgets(schedule: Schedule) -> str:
    fire = "the usual" if schedule.budget is None else f"{dollars(micros(schedule.budget))} a fire"
    if schedule.daily_budget is None:
        return fire
    return f"{fire}, and at most {dollars(micros(schedule.daily_budget))} a day"


def _runbook(schedule: Schedule) -> str:
    if schedule.runbook is None:
        return ""
    call = visible(spelled(RunbookCall.of(schedule.runbook, schedule.args))).replace("`", "'")
    return f"- Runbook: `{call}`, as it is at each fire"


def _grants(schedule: Schedule) -> str:
    grants = [f"`{tool}` up to {count} a fire" for tool, count in schedule.allow.items()]
    grants += [
        f"`{tool}` up to {count} a fire, by the script only" for tool, count in schedule.script_allow.items()
    ]
    if grants and schedule.writes_a_day is not None:
        grants.append(f"and at most {schedule.writes_a_day:,} a day")
    return ", ".join(grants) or "none"


def _alerts(schedule: Schedule) -> str:
    posts = schedule.posts
    said = [f"one for each `{posts.key}`, whose repeats are only counted"] if posts and posts.key else []
    said += [f"resolved by a post that matches `{posts.resolved}`"] if posts and posts.resolved else []
    return f"- Alerts: {'; '.join(said)}" if said else ""


def _past_week(week: PastWeek) -> str:
    events = f"the past week's {counted(week.events, 'event')}"
    lines = [
        f"Rehearsed on {events}:"
        if week.tried == week.events
        else f"Rehearsed on the latest {week.tried} of {events}:",
        f"- It would have handled {week.answered + week.silent} without the model"
        + (f", {week.silent} of them by posting nothing" if week.silent else ""),
        f"- {week.woke} would still wake the model",
        f"- That would have saved about {dollars(week.saved)}",
    ]
    return "\n".join(lines)


def _how_often(schedule: Schedule, matches: list[Event], time: datetime) -> str:
    if schedule.posts:
        times = f"{'at least ' * (len(matches) == MAX_COUNTED)}{len(matches)} time{'s' * (len(matches) != 1)}"
        return f"- In the past week it would have fired {times}"
    count = schedule.fires_a_day(time)
    return f"- Fires: at most {count:,} a day" if schedule.cron else ""


def _model_use(schedule: Schedule) -> str:
    if not schedule.is_scripted:
        return ""
    if not schedule.prompt or schedule.skill:
        return "- No model runs, so only `tools.llm`, priced tools and a paid sandbox can cost anything"
    return "- The script runs first, and the model only if the script wakes it"


def state(stored: StoredSchedule, time: datetime, *, is_bot_paused: bool) -> str:
    parts = [_standing(stored, time, is_bot_paused)]
    parts += [f"{what(mute)} muted until {stored.schedule.local(mute.until)}" for mute in stored.mutes[:3]]
    if len(stored.mutes) > 3:
        parts.append(counted(len(stored.mutes) - 3, "more mute"))
    if stored.unhandled:
        parts.append(counted(stored.unhandled, "unhandled event"))
    if stored.set_aside:
        parts.append(f"{counted(stored.set_aside, 'event')} set aside")
    if stored.schedule.file_script:
        parts.append("its script was approved in Slack, and is not in the file")
    return "; ".join(parts)


def _standing(stored: StoredSchedule, time: datetime, is_bot_paused: bool) -> str:
    schedule = stored.schedule
    if not schedule.enabled:
        return "switched off"
    if stored.state.paused:
        return f"paused, because {stored.state.paused}"
    if is_bot_paused:
        return "not firing while Dayshift is paused"
    if schedule.watch:
        return "watching"
    return next((f"next on {schedule.local(due)}" for due in schedule.times_after(time)), "no fire to come")


async def last_fire(store: ScheduleStore, ledger: Ledger, name: str) -> tuple[Tick | None, int]:
    """With what it cost, its earlier tries included."""
    tick = next(iter(await store.history(name, 1)), None)
    return tick, tick.spent + await ledger.cost(tick.run_id) if tick else 0


def last_result(schedule: Schedule, tick: Tick | None, cost: int) -> str:
    if tick is None:
        return "not fired yet"
    status = {"due": "starting", "fired": "running"}.get(tick.status, tick.status)
    return f"{status} on {schedule.local(tick.due)}, {dollars(cost)}"


def _fenced(text: str, language: str = "") -> str:
    """What people approve must be what they see: no fence can be closed early, and nothing is invisible."""
    return fenced(visible(text.strip("\n"), keep="\n\t"), language)
