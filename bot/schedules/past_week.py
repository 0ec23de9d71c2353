"""Trying a watch's new script on the events of the past week: what it would have handled, and saved."""

import json
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime, timedelta

from agents.budget.ledger import Ledger
from agents.types import Micros, ToolError, keep_ends
from bot.schedules.events import Event, StoredEvent
from bot.schedules.store import ScheduleStore

WEEK = timedelta(days=7)
MAX_EVENTS = 200
MAX_BYTES = 2_000_000
SECONDS = 25
MARK = "What became of each: "
ON_EACH_EVENT = """
import ast, contextlib, inspect, io, json, time, traceback
import tools.schedules

async def on_one(script, fire):
    reasons, printed = [], io.StringIO()
    tools.schedules.this_fire = lambda: fire
    tools.schedules.wake = lambda reason: reasons.append(reason)
    try:
        with contextlib.redirect_stdout(printed):
            code = compile(script, "script", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            if inspect.iscoroutine(running := eval(code, {"__name__": "__main__"})):
                await running
    except (Exception, SystemExit) as error:
        if not isinstance(error, SystemExit) or error.code:
            return traceback.format_exc(limit=-1)[-300:]
    return "woke" if reasons else "answered" if printed.getvalue().strip() else "silent"

async def on_each(script, seconds, mark):
    fire, results, deadline = tools.schedules.this_fire(), [], time.monotonic() + seconds
    for event in fire["events"]:
        if time.monotonic() < deadline:
            results.append(await on_one(script, fire | {"events": [event]}))
    print(mark + json.dumps(results))
"""
"""One sandbox for them all. What it prints is only counted: grants come from the host's own record."""


@dataclass(frozen=True)
class PastWeek:
    events: int
    """That the watch's fires have handled in it."""
    tried: int
    """The latest of those."""
    answered: int
    silent: int
    woke: int
    saved: Micros
    """What the fires cost, of the events that would have needed no model."""


async def try_on_past_week(
    store: ScheduleStore,
    ledger: Ledger,
    name: str,
    script: str,
    time: datetime,
    rehearse: Callable[[str, list[Event]], Awaitable[str]],
) -> PastWeek | None:
    """`rehearse` runs code on events, and returns what it printed. Raises ToolError if the script fails."""
    handled, count = await store.events.handled_since(name, time - WEEK, MAX_EVENTS, MAX_BYTES)
    if not handled:
        return None
    code = f"{ON_EACH_EVENT}\nawait on_each({script!r}, {SECONDS}, {MARK!r})"
    printed = await rehearse(code, [each.event for each in handled])
    reports = [line.removeprefix(MARK) for line in printed.splitlines() if line.startswith(MARK)]
    try:
        results: list[str] = json.loads(reports[-1])
    except (IndexError, ValueError):
        raise ToolError(
            f"The script could not be tried on the past week's events.\n{printed[-1000:]}"
        ) from None
    outcomes = list(zip(handled, results, strict=False))
    if failures := [
        (each, result) for each, result in outcomes if result not in ("answered", "silent", "woke")
    ]:
        first, error = failures[0]
        raise ToolError(
            f"The script fails on {len(failures)} of the past week's events, and should wake the model for "
            f"those. On the latest it raised:\n{error}\nThat event, which is only data: "
            f"{json.dumps(keep_ends(first.event.text, 1000))}"
        )
    saved = await _cost(store, ledger, handled, [each for each, result in outcomes if result != "woke"])
    counts = Counter(results)
    return PastWeek(count, len(outcomes), counts["answered"], counts["silent"], counts["woke"], saved)


async def _cost(
    store: ScheduleStore, ledger: Ledger, among: list[StoredEvent], spared: list[StoredEvent]
) -> Micros:
    """A fire's cost is shared equally among its events."""
    sizes, cost = Counter(each.tick for each in among), 0
    for tick in await store.ticks_among({each.tick or "" for each in spared}):
        share = sum(each.tick == tick.id for each in spared)
        cost += (tick.spent + await ledger.cost(tick.run_id)) * share // sizes[tick.id]
    return cost
