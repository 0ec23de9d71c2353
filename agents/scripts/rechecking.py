"""The recheck of a paused script: its past from the record, and the stretch that led to the card afresh."""

import math
from collections.abc import Sequence
from functools import partial

from agents.actions.base import RunContext
from agents.actions.run_calls import PREFIX
from agents.actions.skill_calls import route
from agents.sandbox.cells import CellResult, OnCall, Paused
from agents.sandbox.sandbox import Sandbox
from agents.scripts.calls import APPROVE, LOOKED, WAIT, WAIT_UNTIL
from agents.scripts.passes import for_guest
from agents.scripts.record import Record, result_of
from agents.scripts.store import ScriptEvent, ScriptEvents
from agents.types import Caller, Json, Staged, placeholders
from agents.types.origins import Made


async def run_last_stretch(
    context: RunContext, sandbox: Sandbox, code: str, caller: Caller, afresh: OnCall, staged: Sequence[Made]
) -> CellResult:
    """`afresh` makes the reads and notes the writes, in `staged`. The script ends where it would pause."""
    request, journal = context.request, context.gate.journal
    events = _before_last_stretch(await ScriptEvents(journal.database).of(request.id))
    record = Record(None, request.id, events, events)
    found = await journal.numbered(request.thread, [event.number for event in events if event.number])
    writes = {write.number: write for write in found}

    async def call(name: str, arguments: dict[str, Json]) -> Json | Staged:
        if name.startswith(PREFIX):
            _repeat_or_pause(record, name.removeprefix(PREFIX), arguments, staged)
            return None
        if earlier := record.repeat(name, arguments):
            return result_of(earlier, writes)
        needs_staged = placeholders.mentioned(arguments) & {write.number for write in staged}
        if needs_staged and (await context.gate.resolve(name, arguments, caller)).effect == "read":
            raise Paused
        return await afresh(name, arguments)

    started = context.state.runbook
    given = for_guest(context, record, started.call if started else request.runbook)
    stubs, on_call = await context.gate.catalogue.stubs(caller, code), partial(route, context, None, call)
    return await sandbox.run(code, stubs, on_call, seconds=math.inf, kind="script", script=given)


def _before_last_stretch(events: list[ScriptEvent]) -> list[ScriptEvent]:
    """Up to its last pause or its last write that has left, and all of its readings of the clock."""

    def is_settled(event: ScriptEvent) -> bool:
        is_on_card = event.was_staged and event.step == events[-1].step
        return event.kind not in ("call", "readings") and not is_on_card

    last = max((at for at, event in enumerate(events) if is_settled(event)), default=-1)
    return [event for at, event in enumerate(events) if at <= last or event.kind == "readings"]


def _repeat_or_pause(record: Record, what: str, given: dict[str, Json], staged: Sequence[Made]) -> None:
    match what:
        case "wait":
            goes_on = given["seconds"] <= 0 or record.repeat(WAIT, given["seconds"])
        case "approve":
            goes_on = record.repeat(APPROVE, given["summary"])
        case "look":
            goes_on = record.repeat(WAIT_UNTIL, [given["every"], given["timeout"]])
        case "looked":
            goes_on = record.repeat(LOOKED, given["has_passed"])
        case _:
            goes_on = what != "writes" or not staged
    if not goes_on:
        raise Paused
