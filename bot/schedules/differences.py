"""What a write to a schedule sets and replaces, as the rows of a card and the audit show it."""

from agents.types import Json
from bot.schedules.definitions import Schedule
from dayshift_guest.text import counted

FIELDS = (
    *("cron", "at", "timezone", "prompt", "reminder", "skill", "runbook", "args", "enabled", "replace"),
    *("notify", "budget", "daily_budget", "allow", "script_allow", "daily_writes"),
)


def of(schedule: Schedule, before: Schedule | None) -> tuple[dict[str, Json], dict[str, Json]]:
    """The values that differ, with the schedule's name, and what they were."""
    blank = Schedule(name=schedule.name, timezone="", channel="")
    new, old = _values(schedule), _values(before or blank)
    changed = [key for key in new if new[key] != old[key]]
    shown = {"name": schedule.name} | {key: new[key] for key in changed}
    if schedule.script is not None and schedule.script != (before or blank).script:
        shown["script"] = f"({counted(len(schedule.script.splitlines()), 'line')}, as on its card)"
    if before is None:
        return shown | {"channel": schedule.channel_name or schedule.channel}, {}
    return shown, {key: old[key] for key in changed}


def _values(schedule: Schedule) -> dict[str, Json]:
    values: dict[str, Json] = {key: getattr(schedule, key) for key in FIELDS}
    return values | {
        "at": schedule.at.isoformat() if schedule.at else None,
        "when": schedule.when if schedule.watch else None,
    }
