"""One pass of a script, from its top to its end or its next pause. It is one step."""

import hashlib
import math
from contextlib import suppress

from pydantic import Field

from agents import endings, prompts
from agents.actions import origins
from agents.actions.base import RunContext
from agents.actions.code import Cell, new_calls, perform_cell, trace_cell
from agents.durable.steps import step_id
from agents.endings import Cause, Halt
from agents.model.messages import Part
from agents.sandbox.cells import CellResult, Paused
from agents.scripts.calls import ScriptCalls
from agents.scripts.record import Record, that_stand
from agents.scripts.store import ScriptEvents
from agents.toolbox.extra_content import with_cuts
from agents.toolbox.journal import Journaled
from agents.types import Json, jobs
from agents.types.audience import why_not
from agents.types.pauses.rows import count

MAX_OUTPUT = 100_000
MOST_PAUSES = 1000


class Pass(Cell):
    goes_on: bool = False
    """Whether the script runs again once its question is resolved."""
    hints: list[Part] = Field(default_factory=list)
    """For a model that the script has woken."""


async def run_pass(context: RunContext, script: jobs.Script) -> Pass:
    title = f"Runbook {script.runbook.name}" if script.runbook else "Script"
    calls = await new_calls(context, "code")
    record, writes = await _open_record(context)
    if unrecorded := await _cut_off_writes(context, record):
        error = prompts.render("interrupted", writes=unrecorded)
        result = CellResult(output="", error=error, failure="interrupted")
        trace_cell(context, title, script.code, result, seconds=0)
        return Pass(result=result)
    if record.events and record.events[-1].kind == "wait":
        await context.end_wait()
    own = ScriptCalls(context, calls=calls, record=record, writes=writes)
    given = for_guest(context, record, script.runbook)
    try:
        # A script cannot ask for time, so it gets the most that a cell could ask for.
        options: dict[str, Json] = {
            "role": "runbook" if script.runbook else "script",
            "kind": "script",
            "script": given,
            "max_output": MAX_OUTPUT,
            "seconds": math.inf,
        }
        cell = await perform_cell(context, calls, own, script.code, title, on_tool=own.call_tool, **options)
    except Halt as halt:
        if halt.ending.question:  # It goes on once there is budget, or a sign-in.
            await record.save()
        raise
    if not (cell.result.error or own.has_paused or own.cut_short):
        _at_its_end(own, runs_again=bool(script.runbook) or context.state.goes_on)
        await calls.check()
    if own.has_paused:
        await record.save()
    output = with_cuts(cell.result.output, cell.cuts)
    if own.cut_short:
        output = f"{output}\n(The rehearsal ends here, because {own.cut_short}.)".strip()
    failure = None if own.has_paused else cell.result.error
    if failure and script.runbook and calls.staged:
        failure += f"\n{count(len(calls.staged))} that it had staged will not be sent."
    result = cell.result.model_copy(update={"output": output, "error": failure})
    question = own.question or cell.question
    if own.has_paused and not own.question:
        del context.sandbox.cells[:-1]  # It relies on no earlier cell.
        question = origins.with_origin(calls.question(), context.sandbox)
    return Pass(**dict(cell) | {"result": result, "question": question}, goes_on=own.has_paused)


def for_guest(context: RunContext, record: Record, runbook: jobs.RunbookCall | None) -> dict[str, Json]:
    return {
        "key": hashlib.sha256(f"{context.request.id}/{context.state.turns}".encode()).hexdigest()[:16],
        "readings": record.readings,
        "is_first_pass": not record.events,
        "arguments": runbook and [each.model_dump() for each in runbook.arguments],
    }


def _at_its_end(own: ScriptCalls, *, runs_again: bool) -> None:
    """A script that is no runbook and has never paused is over, although its writes may wait for a card."""
    with suppress(Paused):
        own.check_path("its end")
        if runs_again and own.calls.staged and not own.is_rehearsal:
            own.pause_at_writes()


async def _open_record(context: RunContext) -> tuple[Record, dict[int, Journaled]]:
    request, journal = context.request, context.gate.journal
    if context.caller.writes == "rehearse":  # It has the id of the run that asked for it.
        return Record(None, request.id, [], []), {}
    store = ScriptEvents(journal.database)
    stored = await store.of(request.id)
    found = await journal.numbered(request.thread, [event.number for event in stored if event.number])
    writes = {write.number: write for write in found}
    if stored:
        await _check_may_go_on(context, sum(event.kind in ("wait", "approve", "look") for event in stored))
        await journal.give_back_allowances(step_id())
        cut_off = [write for write in await journal.attempted_in(step_id()) if write.state == "sending"]
        await journal.revoke(request.id, {write.tool for write in cut_off})
    events = that_stand(stored, writes, context.state.left_out, step_id())
    return Record(store, request.id, stored, events), writes


async def _check_may_go_on(context: RunContext, pauses: int) -> None:
    if pauses > MOST_PAUSES:
        answer = f"I stopped the script after {MOST_PAUSES:,} pauses. To poll, use `wait_until`."
        raise Halt(endings.failed(Cause.SCRIPT, answer))
    catalogue = context.gate.catalogue
    reader = await catalogue.readers.of(context.caller)
    audience = await context.gate.provenance.of(context.request.id)
    if not reader.is_unknown and (reason := why_not(reader, audience, catalogue.audience)):
        raise Halt(endings.failed(Cause.REFUSED, f"I stopped the script: what it had read {reason}."))


async def _cut_off_writes(context: RunContext, record: Record) -> list[Journaled]:
    """The writes of this step, if a crash came after one that the record lacks. It could be repeated."""
    journal = context.gate.journal
    attempted = await journal.attempted_in(step_id())
    if {write.number for write in attempted} <= {event.number for event in record.events}:
        return []
    await journal.revoke(context.request.id, {write.tool for write in attempted})
    return attempted
