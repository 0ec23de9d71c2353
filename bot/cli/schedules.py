import asyncio
import json
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import datetime
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from agents.types import Json, SetupError, now
from bot.cli.options import AsJson, ConfigPath, print_json, set_up

if TYPE_CHECKING:
    from bot.config import Config
    from bot.schedules.definitions import Schedule
    from bot.schedules.store import ScheduleStore
    from bot.schedules.stored import StoredSchedule

app = typer.Typer(help="Look at the schedules, and try them.", no_args_is_help=True)


@app.command("list")
def list_schedules(as_json: AsJson = False, config: ConfigPath = None) -> None:
    """List the schedules, each with its last result and cost."""
    rows = asyncio.run(_rows(set_up(config)))
    if as_json:
        print_json(rows)
        return
    for row in rows:
        place = row["channel_name"] or row["channel"]
        print(f"{row['name']} in {place}\n  {row['when']}; {row['state']}\n  Last: {row['last']}")
    if not rows:
        print("There are no schedules. Add one to schedules.yaml, or ask for one in Slack.")


@app.command("next")
def next_fires(
    name: str,
    start: Annotated[str | None, typer.Option("--from", help="An ISO time. Default: now.")] = None,
    count: Annotated[int, typer.Option(min=1, max=10_000)] = 5,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Show when a schedule fires next."""
    settings = set_up(config)
    stored = asyncio.run(_find(settings, name))
    schedule = stored.schedule
    try:
        after = datetime.fromisoformat(start) if start else now()
    except ValueError:
        raise SetupError("Write --from as an ISO time, such as 2027-03-01T09:00+01:00.") from None
    times = schedule.next_times(
        after if after.tzinfo else after.replace(tzinfo=ZoneInfo(schedule.timezone)), count
    )
    texts = [time.isoformat() for time in times]
    print(json.dumps(texts) if as_json else "\n".join([schedule.when, *texts]))
    if held_back := asyncio.run(_held_back(settings, stored)):
        print(f"{name} is {held_back}.", file=sys.stderr)


@app.command()
def run(
    name: str,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Send no write, save no state, post nothing.")
    ] = False,
    event: Annotated[
        str | None,
        typer.Option(help="With --dry-run, a post's text or a webhook's body. Default: the latest event."),
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Fire a schedule now. With no `dayshift serve` running, the result is shown here instead."""
    settings = set_up(config)
    from bot.terminal.fire import fire

    stored = asyncio.run(_find(settings, name))
    if event is not None and not (dry_run and stored.schedule.watch):
        raise SetupError("--event is for trying a watch, which is a schedule with `when`, with --dry-run.")
    sys.exit(asyncio.run(fire(settings, stored, dry_run=dry_run, sample=event)))


@app.command()
def export(name: str, config: ConfigPath = None) -> None:
    """Save a routine's script beside schedules.yaml, and print its entry for that file."""
    from bot.schedules import routines

    settings = set_up(config)
    schedule = asyncio.run(_find(settings, name)).schedule
    if schedule.file_script:
        _export_approved_script(settings, schedule)
        return
    if schedule.in_file or schedule.reminder or schedule.at:
        raise SetupError(f"Only a repeating schedule made in Slack can be exported, and {name} is not one.")
    if schedule.script is not None:
        path = settings.schedules_file.with_name(f"{name}.py")
        if path.exists() and path.read_bytes() != schedule.script.encode():
            raise SetupError(f"{path} already exists. Move it away first.")
        path.write_text(schedule.script, encoding="utf-8")
        print(f"Saved {path}", file=sys.stderr)
    print(
        f"Delete {name} in Slack, then add this under `schedules:` in {settings.schedules_file}",
        file=sys.stderr,
    )
    print(routines.export(schedule), end="")


def _export_approved_script(config: "Config", schedule: "Schedule") -> None:
    """For a watch in the file. Its own script is left alone, since a change to that ends the approved one."""
    import yaml

    path = config.schedules_file.with_name(f"{schedule.name}-{schedule.digest[:6]}.py")
    path.write_text(schedule.script or "", encoding="utf-8")
    print(
        f"Saved {path}\nSet this in the entry of {schedule.name} in {config.schedules_file}", file=sys.stderr
    )
    keys: dict[str, Json] = {"script": path.name}
    keys |= {"script_allow": schedule.script_allow} if schedule.script_allow else {}
    print(yaml.safe_dump(keys, sort_keys=False), end="")


@app.command()
def discard(
    name: str,
    every: Annotated[bool, typer.Option("--all", help="Its unhandled events too.")] = False,
    config: ConfigPath = None,
) -> None:
    """Give up the events that a watch has set aside."""
    from bot.schedules.events import KEPT

    async def discarded(config: "Config") -> int:
        await _find(config, name)
        async with _store(config) as store:
            return await store.alerts.discard(name, "the operator", KEPT if every else ("failed",))

    count = asyncio.run(discarded(set_up(config)))
    print(f"Discarded {count:,} event{'' if count == 1 else 's'}.")


@asynccontextmanager
async def _store(config: "Config") -> "AsyncIterator[ScheduleStore]":
    from bot.data import open_database
    from bot.schedules.store import ScheduleStore

    with open_database(config) as database:
        yield ScheduleStore(database)


async def _all(config: "Config", store: "ScheduleStore") -> "list[StoredSchedule]":
    """The file as it is now, whether or not a `serve` has read it, and those made in Slack."""
    from bot.schedules import definitions
    from bot.schedules.stored import StoredSchedule

    known = {stored.schedule.name: stored for stored in await store.all()}
    filed = []
    for each in definitions.read(config.schedules_file, config.timezone):
        stored = known.get(each.name, StoredSchedule(schedule=each))
        filed.append(stored.model_copy(update={"schedule": each.keeping_approved_script(stored.schedule)}))
    return filed + [stored for stored in known.values() if not stored.schedule.in_file]


async def _find(config: "Config", name: str) -> "StoredSchedule":
    async with _store(config) as store:
        known = {stored.schedule.name: stored for stored in await _all(config, store)}
    if name not in known:
        others = f"There are: {', '.join(known)}." if known else f"{config.schedules_file} has none."
        raise SetupError(f"There is no schedule {name}. {others}")
    return known[name]


async def _held_back(config: "Config", stored: "StoredSchedule") -> str | None:
    """Why its times would pass with no fire."""
    from agents.budget.breakers import Switches
    from bot.schedules import summaries

    async with _store(config) as store:
        is_bot_paused = await Switches(store.database).paused_by() is not None
    if stored.is_active and not is_bot_paused:
        return None
    return summaries.state(stored, now(), is_bot_paused=is_bot_paused)


async def _rows(config: "Config") -> list[dict[str, Json]]:
    from agents.budget.breakers import Switches
    from agents.budget.ledger import Ledger
    from bot.schedules import summaries

    rows = []
    async with _store(config) as store:
        ledger = Ledger(store.database, config.budgets, config.timezone, process="")
        is_bot_paused = await Switches(store.database).paused_by() is not None
        for stored in await _all(config, store):
            schedule = stored.schedule
            tick, cost = await summaries.last_fire(store, ledger, schedule.name)
            rows.append(
                schedule.model_dump(include={"name", "cron", "timezone", "channel", "owner", "enabled"})
                | {
                    "channel_name": schedule.channel_name or None,
                    "when": schedule.when,
                    "state": summaries.state(stored, now(), is_bot_paused=is_bot_paused),
                }
                | {"notify": schedule.notify, "unhandled_events": stored.unhandled}
                | {"set_aside_events": stored.set_aside}
                | {"last": summaries.last_result(schedule, tick, cost)}
                | {"last_status": tick and tick.status, "last_cost_usd": tick and cost / 1e6}
            )
    return rows
