"""Rehearses the code that staged a card: in a sandbox of its own, on fresh reads and the old clock.

No write is journaled or sent, no model is called, and the thread's kernel and files are left alone.
"""

import json
import math
import re
import uuid
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial

from agents.actions.base import Replay, RunContext
from agents.actions.run_calls import PREFIX as RUN_PREFIX
from agents.actions.skill_calls import SkillCalls, route
from agents.endings import Halt
from agents.sandbox.cells import CellResult
from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import Sandbox, no_tools
from agents.scripts.rechecking import run_last_stretch
from agents.toolbox.builtin.llm import NeverAsked
from agents.toolbox.cell_calls import MAX_STAGED
from agents.toolbox.gate import Gate
from agents.types import Caller, Json, SetupError, Staged, ToolError, Unavailable, placeholders
from agents.types.origins import RECHECK, Made, Origin, RanCell

SET_CLOCK = "__import__('time_machine').travel({timestamp!r}).start()"
FIRST_NUMBER = 900_000_000
"""Of a rehearsed write. No thread gets this far, so its placeholder names no real write."""
SPARE_SECONDS = 10
MAX_KEPT = 32 << 20
"""Characters of results."""
NO_ANSWER = "(not known)"
NO_REHEARSAL = re.compile(r"NameError|ImportError|ModuleNotFoundError|FileNotFoundError|MemoryError|disk$")
"""Failures that come of the rehearsal's own sandbox, and say nothing about the data."""


async def restage(sandboxes: Sandboxes, context: RunContext, origin: Origin, shift: timedelta) -> Replay:
    """Each cell's clock starts where it first did, moved by `shift`. Raises Halt."""
    thread = f"{RECHECK}-{uuid.uuid4().hex}"
    caller = context.caller.model_copy(update={"agent": RECHECK, "writes": "rehearse", "via": "code"})
    calls = _Calls(context.gate, caller)
    try:
        async with sandboxes.lease(thread, user=caller.user, subagent=RECHECK) as sandbox:
            await sandbox.copy_files_of(context.sandbox)
            await _mount_skills(sandbox, context, origin)
            for cell in origin.cells:
                if context.state.goes_on:
                    result = await run_last_stretch(
                        context, sandbox, cell.code, caller, calls.call, calls.staged
                    )
                else:
                    calls.begin(cell, is_last=cell is origin.cells[-1])
                    result = await _run(sandbox, context, calls, cell, shift)
                if calls.halt:
                    raise calls.halt
                if result.error and (result.lost or not cell.has_failed):
                    return _failed(result, calls)
    except (SetupError, ToolError) as error:
        if isinstance(error, Halt):
            raise
        return Replay(obstacle=f"no sandbox could be set up for it ({str(error).rstrip('.')})")
    finally:
        with suppress(SetupError, ToolError):  # A sandbox that cannot be reached must not cost the writes.
            await sandboxes.clear(thread)
    return Replay(calls.staged, calls.results, obstacle=calls.obstacle, lacks_answer=calls.lacks_answer)


async def _mount_skills(sandbox: Sandbox, context: RunContext, origin: Origin) -> None:
    if any("skills" in cell.code for cell in origin.cells):
        library = await context.skills.seen_by(context.caller)
        named = [skill for skill in library.all() if any(skill.name in cell.code for cell in origin.cells)]
        bundled = [skill for skill in library.all() if library.is_bundled(skill)]
        await sandbox.mount_skills(library.folders([*bundled, *named]))


async def _run(
    sandbox: Sandbox, context: RunContext, calls: "_Calls", cell: RanCell, shift: timedelta
) -> CellResult:
    clock = SET_CLOCK.format(timestamp=(cell.started_at + shift).timestamp())
    if error := (await sandbox.run(clock, [], no_tools, is_hosts=True)).error:
        raise ToolError(error.splitlines()[-1])
    stubs = await context.gate.catalogue.stubs(calls.caller, cell.code)
    on_call = partial(route, context, None if context.state.scripted else SkillCalls(context), calls.call)
    # One that failed may have run until it was stopped, and would again.
    seconds = (
        (cell.ended_at - cell.started_at).total_seconds() + SPARE_SECONDS if cell.has_failed else math.inf
    )
    return await sandbox.run(cell.code, stubs, on_call, seconds=seconds)


def _failed(result: CellResult, calls: "_Calls") -> Replay:
    """Code that fails stages nothing. Only the kind of error is told, as its words may hold data."""
    kind = (result.failure or "an error").partition(":")[0]
    if calls.obstacle:
        return Replay(obstacle=calls.obstacle)
    if result.lost or result.timed_out or NO_REHEARSAL.match(kind):
        return Replay(obstacle=f"the code that staged them does not run on its own ({kind})")
    return Replay(failure=kind, lacks_answer=calls.lacks_answer)


@dataclass
class _Calls:
    """Reads go through the gate. Writes are only noted."""

    gate: Gate
    caller: Caller
    staged: list[Made] = field(default_factory=list)
    results: list[str] = field(default_factory=list)
    obstacle: str = ""
    lacks_answer: bool = False
    halt: Halt | None = None
    _made: int = 0
    _read: int = 0
    _past: list[Made] = field(default_factory=list)
    """The cell's writes that are not on the card, and that it has not made again yet."""
    _on_card: list[Made] = field(default_factory=list)

    def begin(self, cell: RanCell, *, is_last: bool) -> None:
        self.staged = []
        self._on_card = [write for write in cell.writes if is_last and write.is_staged]
        self._past = [write for write in cell.writes if not (is_last and write.is_staged)]

    async def call(self, name: str, arguments: dict[str, Json]) -> Json | Staged:
        if name == f"{RUN_PREFIX}status":
            return None
        try:
            return await self._call(name, arguments)
        except Halt as halt:
            self.halt = halt
            raise ToolError(f"The run is ending. {halt}") from None
        except NeverAsked:
            self.lacks_answer = True
            return NO_ANSWER
        except Unavailable:
            self.obstacle = self.obstacle or f"`{name[:100]}` could not be reached"
            raise

    async def _call(self, name: str, arguments: dict[str, Json]) -> Json | Staged:
        gate, caller = self.gate, self.caller
        self._made += 1
        if self.halt:
            raise self.halt
        if self._made > gate.max_calls or len(self.staged) > 2 * MAX_STAGED:
            raise ToolError("The rehearsal has made too many calls.")
        sent = await gate.journal.results_for(caller, placeholders.mentioned(arguments))
        arguments = placeholders.fill(arguments, sent) if sent else arguments
        entry = await gate.resolve(name, arguments, caller)
        if entry.effect == "write":
            return await self._write(
                Made(number=FIRST_NUMBER + self._made, tool=entry.name, arguments=arguments)
            )
        await gate.pay(caller, entry)
        result = await gate.invoke(caller, entry, arguments)
        if self._read < MAX_KEPT:
            self.results.append(json.dumps(result, default=str))
            self._read += len(self.results[-1])
        return result

    async def _write(self, write: Made) -> Json | Staged:
        """One that was sent the first time gives what it gave then."""
        past = self._made_before(write)
        if past is None:
            self.staged.append(write)
            return Staged(number=write.number)
        self._past.remove(past)
        for journaled in await self.gate.journal.numbered(self.caller.thread, [past.number]):
            if journaled.state == "sent":
                return journaled.result
            if not past.is_staged:
                raise ToolError(str(journaled.result))
        return Staged(number=past.number)

    def _made_before(self, write: Made) -> Made | None:
        """One with the same arguments, or else the next to that tool, as arguments may hold the time."""
        to_tool = [past for past in self._past if past.tool == write.tool]
        if same := next((past for past in to_tool if past.arguments == write.arguments), None):
            return same
        is_on_card = any(
            (each.tool, each.arguments) == (write.tool, write.arguments) for each in self._on_card
        )
        return None if is_on_card else next(iter(to_tool), None)
