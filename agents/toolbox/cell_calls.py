"""The tool calls of one cell, or one direct call: which run, which are staged, and when to halt."""

import asyncio
import json
import reprlib
from collections import Counter
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass, field

from agents import endings
from agents.endings import Halt
from agents.secrets import lines_with_masks, redact
from agents.toolbox.catalogue import Entry
from agents.toolbox.extra_content import ExtraContent, call_extra_content
from agents.toolbox.gate import Gate, Tally
from agents.toolbox.rules import Terms
from agents.toolbox.things import Things
from agents.types import (
    Caller,
    Json,
    Question,
    Staged,
    ToolError,
    Unavailable,
    Write,
    keep_ends,
    placeholders,
)
from agents.types.origins import Made

LIKE_TOOL_FAILURES = 5
MAX_STAGED = 500
HOLDS_MASK = (
    "{tool} was not called. It would write a mask, which hides a secret, in place of the real text: "
    "{line!r}. Variables hold the real text, so pass on what code read from a tool or a file, and do not "
    "type it again. If a variable has the mask too, the secret is one of Dayshift's own: leave it to a "
    "person. If you meant no secret, use other words."
)
SHOWN_OF_LAST = 200
SEARCHED_OF_LAST = 5000
"""Enough to hold the whole of a secret that begins in what is shown."""


class _Sketch(reprlib.Repr):
    """Masks a text before it is cut, since half a secret is no longer recognised."""

    def repr_str(self, x: str, level: int) -> str:
        return super().repr_str(redact(keep_ends(x, 2 * SEARCHED_OF_LAST)), level)


def _start(result: Json) -> str:
    if isinstance(result, str):
        return repr(redact(result[:SEARCHED_OF_LAST])[:SHOWN_OF_LAST])
    return _Sketch().repr(result)[:SHOWN_OF_LAST]


@dataclass
class CellCalls:
    gate: Gate
    caller: Caller
    step: str
    tally: Tally = field(default_factory=Tally)
    refused: Collection[str] = ()
    """Writes to these tools get no card."""
    checks_schemas: bool = True
    """Whether a write that breaks a server's schema is refused. For a script, the server is the judge."""
    follows_unsent: bool = False
    """Whether the rest of an earlier batch waits, which a write that a rule allows must not overtake."""
    staged: list[Write] = field(default_factory=list)
    made: list[Made] = field(default_factory=list)
    """The writes that were staged or have left, as the code gave them."""
    has_read: bool = False
    has_succeeded: bool = False
    """Whether any call has returned."""
    called: set[str] = field(default_factory=set)
    last: str = ""
    """The type and the start of the latest result, for when the code then fails."""
    has_sent: bool = False
    """Whether a write has left under an allowance, whatever came of it."""
    stale_reads: set[str] = field(default_factory=set)
    """The tools that were read after a write was staged, and so show things as they are without it."""
    extra_content: ExtraContent = field(default_factory=ExtraContent)
    halt: Halt | None = None
    """Set when the run must end. Code can catch an error, so the host looks here as well."""
    refusal: str | None = None
    """Why the gate last refused a call, if no server's outage was the reason."""
    on_write: Callable[[Write], Awaitable[None]] | None = None
    """Hears of each write once it has a number, and before it can leave."""
    _grants: set[str] = field(default_factory=set)
    _asked: set[Terms] = field(default_factory=set)
    _things: Things = field(default_factory=Things)
    _failures: Counter[str] = field(default_factory=Counter)
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def call(self, name: str, arguments: dict[str, Json]) -> Json | Staged:
        token = call_extra_content.set(self.extra_content)
        try:
            await self.check()
            self.last = ""
            result = await self._call(name, arguments)
            self.has_succeeded = True
            if not isinstance(result, Staged):
                self.last = f"{name} returned a {type(result).__name__}: {_start(result)}"
            return result
        except Halt as halt:
            self.halt = halt
            raise ToolError(f"The run is ending. {halt}") from None
        except ToolError as error:
            self._count_failure(name, arguments, error)
            raise
        finally:
            call_extra_content.reset(token)

    @property
    def have_all_failed(self) -> bool:
        return bool(self._failures) and not self.has_succeeded

    async def check(self) -> None:
        if self.halt:
            raise self.halt

    def question(self) -> Question | None:
        if not self.staged or self.caller.writes == "rehearse":
            return None
        return Question.about(self.staged, via=self.caller.via, grants=sorted(self._grants))

    async def _call(self, name: str, arguments: dict[str, Json]) -> Json | Staged:
        self.tally.made += 1
        if self.tally.made > self.gate.max_calls:
            answer = f"I stopped after {self.gate.max_calls:,} tool calls, the limit for one run."
            raise Halt(endings.breaker("too many tool calls", answer))
        entry = await self._admitted(name, arguments)
        self.called.add(entry.name)
        if entry.effect == "read" and placeholders.mentioned(arguments):
            arguments = await self._filled(arguments, waiting=[])
            entry = await self._admitted(name, arguments)  # They may now spell a URL.
        if entry.effect == "write":
            async with self._writing:  # Writes leave, or are staged, in the order they were made.
                await self.gate.switches.check(self.caller.run_id)
                return await self._write(entry, await self._filled(arguments, waiting=self.staged))
        await self.gate.switches.check(self.caller.run_id)
        await self.gate.pay(self.caller, entry)
        self.has_read = True
        if self.staged:
            self.stale_reads.add(entry.name)
        return await self.gate.invoke(self.caller, entry, arguments)

    async def _admitted(self, name: str, arguments: dict[str, Json]) -> Entry:
        try:
            entry = await self.gate.resolve(name, arguments, self.caller)
            self._admit(entry)
        except ToolError as error:
            self.refusal = self.refusal if isinstance(error, Unavailable) else str(error)
            self.gate.note("refused", self.caller, name, arguments, error)
            await self.gate.count_for_fire(self.caller, name, error)
            raise
        return entry

    def _admit(self, entry: Entry) -> None:
        if entry.effect == "write" and self.caller.writes == "refuse":
            raise ToolError(f"{entry.name} is a write, and only reads are allowed here.")
        if entry.effect == "write" and entry.name in self.refused:
            raise ToolError(f"A write to {entry.name} was rejected. Do not try again until a person asks.")

    async def _filled(self, arguments: dict[str, Json], waiting: list[Write]) -> dict[str, Json]:
        if not (numbers := placeholders.mentioned(arguments) - {write.number for write in waiting}):
            return arguments
        results = await self.gate.journal.results_for(self.caller, numbers)
        if missing := numbers - results.keys():
            raise ToolError(
                f"This call needs the result of write {min(missing)}, which has not been sent. A placeholder "
                "can only go to a later write in the same cell. Use propose_plan to get real results."
            )
        filled: dict[str, Json] = placeholders.fill(arguments, results)
        return filled

    async def _write(self, entry: Entry, arguments: dict[str, Json]) -> Json | Staged:
        caller, journal, catalogue = self.caller, self.gate.journal, self.gate.catalogue
        if len(self.staged) >= MAX_STAGED:
            raise ToolError(f"One card holds at most {MAX_STAGED} writes. Do the work in batches.")
        if masked := lines_with_masks(arguments) - self.tally.lookalikes:
            raise ToolError(HOLDS_MASK.format(tool=entry.name, line=keep_ends(min(masked), 200)))
        toolset = self.gate.catalogue.toolsets[entry.server]
        explained = await toolset.explain(entry.tool.name, arguments, self.caller)
        given, arguments, summary = arguments, explained.arguments, explained.summary
        grants = [
            (await self.gate.catalogue.resolve(tool, listed_for=caller)).name for tool in explained.grants
        ]
        planned = Write(
            number=0,
            tool=entry.name,
            arguments=arguments,
            replaced={key: value for key, value in given.items() if key not in arguments},
            opens_made_up_url=await self.gate.opens_made_up_url(entry.name, arguments, caller),
            **explained.model_dump(include={"summary", "shown", "before", "label", "teaches"}),
        )
        await self._refuse_if_denied(planned)
        await self._things.catch_up(self.gate.sightings.of(caller.run_id))
        entered = await journal.enter(caller.thread, caller.run_id, self.step, entry.name, arguments)
        write = self._things.described(planned, entry, catalogue).model_copy(
            update={"number": entered.number}
        )
        if self.on_write:
            await self.on_write(write)
        # After one write is staged the rest are too, or they would overtake it.
        if (
            self.caller.writes == "stage"
            and not (self.staged or summary)
            and await self.gate.grants.use(caller, write, may_use_rule=not self.follows_unsent)
        ):
            self.has_sent = True
            self.made.append(Made(number=write.number, tool=entry.name, arguments=given, is_staged=False))
            if isinstance(result := await self.gate.send(caller, entry, write), ToolError):
                raise result
            return result
        asked = self._asked_with(write, grants)
        # A toolset that explains a write has validated it already.
        if (self.checks_schemas or toolset.validates_exactly) and not summary:
            ahead = [earlier for earlier in self.staged if earlier.tool.startswith(f"{entry.server}.")]
            await toolset.validate(entry.tool, given, caller, ahead)
        self.staged.append(write)
        bases = [] if self.has_read else self._things.bases(write, entry)
        self.made.append(Made(number=write.number, tool=entry.name, arguments=given, bases=bases))
        self._grants.update(grants)
        self._asked = asked
        self.gate.note("staged", self.caller, entry.name, arguments, None, number=write.number)
        return Staged(number=write.number)

    async def _refuse_if_denied(self, write: Write) -> None:
        try:
            self.gate.approvers.ruling(write).raise_if_denied(write.tool)
        except ToolError as error:
            self.gate.note("refused", self.caller, write.tool, write.arguments, error)
            await self.gate.count_for_fire(self.caller, write.tool, error)
            raise

    def _asked_with(self, write: Write, grants: list[str]) -> set[Terms]:
        """What the card would ask with this write on it. Raises ToolError if nobody could approve that."""
        approvers = self.gate.approvers
        asked = self._asked | {t for t in approvers.asked_by([write], grants) if t.effect == "write"}
        teaches = any(each.teaches for each in (*self.staged, write))
        approvers.check(asked, self.caller.user, teaches=teaches)
        return asked

    def _count_failure(self, name: str, arguments: dict[str, Json], error: ToolError) -> None:
        key = json.dumps([name, arguments], sort_keys=True)
        self._failures[key] += 1
        if self._failures[key] >= LIKE_TOOL_FAILURES:
            answer = f"I stopped because the same call to `{name}` failed {LIKE_TOOL_FAILURES} times: "
            self.halt = Halt(endings.breaker("same failing call", answer + keep_ends(str(error), 400)))
