"""The calls of a script's pass: which are answered from its record, which are made, and where it pauses."""

import json
from collections.abc import Mapping
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Annotated, NoReturn

from pydantic import Field

from agents import endings
from agents.actions.plan import Fixed, allowances
from agents.actions.run_calls import RunCalls
from agents.endings import Cause, Halt
from agents.sandbox.cells import Paused
from agents.scripts.record import MAX_MB, Record, key_of, result_of
from agents.scripts.store import Extras, ScriptEvent
from agents.secrets import redact, redact_result
from agents.toolbox.cell_calls import CellCalls
from agents.toolbox.journal import Journaled
from agents.types import Json, PlanPause, Question, Staged, ToolError, WaitPause, Write, now, placeholders

MAX_SUMMARY = 10_000
WAIT, WAIT_UNTIL, LOOKED, APPROVE = "run.wait", "run.wait_until", "run.looked", "run.approve"
ANOTHER_PATH = (
    "The script took another path than before its pause, so I stopped it: it came to {now} without having "
    "made its earlier call of `{before}` with the same arguments. A script goes on by running again from the "
    "top, so what it does must follow only from its arguments, its tools' results, the clock and `random`."
)
TOO_LARGE = (
    f"The script read more than {MAX_MB} MB before a pause, which is more than I keep for one, so I stopped "
    "it. Have it read less, save the data to a file with a tool, or read it after the last pause."
)
_under_way: ContextVar[tuple[ScriptEvent, list[ScriptEvent]]] = ContextVar("under_way")
"""The event of the call under way, and a list that gets its event as a write once it has a number."""


@dataclass(kw_only=True)
class ScriptCalls(RunCalls):
    calls: CellCalls
    record: Record
    writes: Mapping[int, Journaled]
    """Those of the earlier passes."""
    has_paused: bool = False
    question: Question | None = None
    """What it paused at, unless that is its staged writes."""
    cut_short: str = ""
    """Why a rehearsal could go no further."""
    _look: ScriptEvent | None = None
    """The `wait_until` whose check is running."""
    _extras: Extras = field(default_factory=Extras)
    _last_staged: ScriptEvent | None = None

    def __post_init__(self) -> None:
        self.calls.on_write = self._on_entered

    @property
    def is_rehearsal(self) -> bool:
        return self.calls.caller.writes == "rehearse"

    async def answer(self, name: str, arguments: dict[str, Json]) -> Json:
        self._unless_ended()
        try:
            return await super().answer(name, arguments)
        except Halt as halt:
            self._halt(halt)

    # Tools.

    async def call_tool(self, name: str, arguments: dict[str, Json]) -> Json | Staged:
        self._unless_ended()
        if earlier := self.record.repeat(name, arguments):
            return self._again(earlier)
        await self._check_new_call(name, arguments)
        pattern = arguments if placeholders.mentioned(arguments) else None
        event = self._event("call", name, arguments, pattern=pattern, is_stale=bool(self.calls.staged))
        made: list[ScriptEvent] = []
        _under_way.set((event, made))
        try:
            result = await self.calls.call(name, arguments)
        except ToolError as error:
            if self.calls.halt:
                raise Paused from None
            if not made or (await self._journaled(made[0])).state == "staged":
                self._keep(event.model_copy(update={"error": str(error)}), in_place_of=made)
            raise
        if isinstance(result, Staged):
            self._last_staged = self._keep(made[0].model_copy(update={"was_staged": True}), in_place_of=made)
        elif not (made or self.record.is_too_large):
            self._keep(event.model_copy(update={"result": json.dumps(result, default=str)}))
        return result

    async def _on_entered(self, write: Write) -> None:
        """A write that may leave at once is stored first, with all that led to it."""
        call, made = _under_way.get()
        made.append(call.model_copy(update={"kind": "write", "number": write.number}))
        self.record.add(made[0])
        if not self.calls.staged:
            await self.record.save()

    async def _journaled(self, event: ScriptEvent) -> Journaled:
        [write] = await self.calls.gate.journal.numbered(self.calls.caller.thread, [event.number or 0])
        return write

    def _keep(self, event: ScriptEvent, in_place_of: list[ScriptEvent] | None = None) -> ScriptEvent:
        said = self.calls.extra_content
        if (extras := Extras(cuts=said.cuts, wake_reasons=said.wake_reasons)) != self._extras:
            self._extras, event = extras, event.model_copy(update={"extras": extras})
        if in_place_of:
            self.record.replace(in_place_of[0], event)
        else:
            self.record.add(event)
        return event

    def _again(self, earlier: ScriptEvent) -> Json | Staged:
        said = self.calls.extra_content
        if extras := earlier.extras:
            self._extras, said.cuts, said.wake_reasons = extras, [*extras.cuts], [*extras.wake_reasons]
        result = result_of(earlier, self.writes)
        if earlier.number is None:
            self.calls.tally.lookalikes |= redact_result(result)[1]
            if earlier.is_stale:
                self.calls.stale_reads.add(earlier.what)
        return result

    async def _check_new_call(self, name: str, arguments: dict[str, Json]) -> None:
        needs_staged = placeholders.mentioned(arguments) & {write.number for write in self.calls.staged}
        if not (needs_staged or self._look or self.record.not_yet_repeated):
            return
        try:
            is_write = (await self.calls.gate.resolve(name, arguments, self.calls.caller)).effect == "write"
        except ToolError:
            return  # The call itself will say so.
        if is_write and self._look:
            self._fail(f"The check of `wait_until` may only read, and it called `{name}`.")
        if is_write:
            self.check_path(f"a write to `{name}`")
        elif needs_staged:
            await self._on_writes()

    # `tools.run`.

    async def _on_readings(self, readings: list[tuple[str, Json]]) -> None:
        self.record.add(ScriptEvent(kind="readings", step=self.calls.step, result=json.dumps(readings)))

    async def _on_status(self, text: str) -> None:
        if self.calls.staged:  # It may tell of those writes. The next pass comes here once they are sent.
            return
        self._keep_status(text)
        if not self.record.not_yet_repeated:
            self.context.show_status(self.status_line or "")

    async def _on_writes(self) -> None:
        """The script has used the result of a write."""
        if self.calls.staged and self.is_rehearsal:
            self._end_rehearsal("the next line needs the result of a write")
        if self.calls.staged:
            self._pause(None)

    async def _on_wait(self, seconds: float, title: str) -> None:
        wait = WaitPause.lasting(seconds, redact(title))
        if self.record.repeat(WAIT, seconds) is None and seconds > 0 and self._comes_to_pause(WAIT):
            self.record.add(self._event("wait", WAIT, seconds))
            self._pause(wait)

    async def _on_approve(
        self,
        summary: Annotated[str, Field(min_length=1, max_length=MAX_SUMMARY)],
        allow: dict[str, int | Fixed],
    ) -> None:
        if self.record.repeat(APPROVE, summary) is None:
            plan = PlanPause(summary=redact(summary), allow=await allowances(self.context, allow))
            if self._comes_to_pause(APPROVE):
                self.record.add(self._event("approve", APPROVE, summary))
                self._pause(plan)

    async def _on_look(self, every: float, timeout: float, title: str) -> None:
        """A check of `wait_until` begins."""
        wait = WaitPause.lasting(timeout, redact(title), every)
        look = self.record.repeat(WAIT_UNTIL, [every, timeout])
        if look is None:
            self._comes_to_pause(WAIT_UNTIL)
            self.record.add(look := self._event("look", WAIT_UNTIL, [every, timeout], wait=wait))
        self._look, self.calls.refusal = look, None

    async def _on_looked(self, has_passed: bool, problem: str = "") -> None:
        """Returns when the wait is over, whether its check has passed or its time is up."""
        look, self._look = self._look, None
        if look is None or look.wait is None:
            raise ToolError("No check of wait_until is running.")
        if self.record.repeat(LOOKED, has_passed):
            return
        self.check_path("the end of a check of `wait_until`")
        if self.calls.refusal and not has_passed:  # No amount of waiting mends that.
            raise ToolError(self.calls.refusal)
        if has_passed or now() >= look.wait.ends_at:
            self.record.add(self._event("looked", LOOKED, has_passed))
            await self.context.end_wait()
        elif self.is_rehearsal:
            self._end_rehearsal("the check of `wait_until` does not pass yet")
        else:
            self._unless_too_large()
            self.record.drop_after(look)
            self._pause(look.wait.after_look(redact(problem)))

    # Pausing and stopping.

    def check_path(self, now_at: str) -> None:
        """Before the script does anything new, it must have repeated all that it did before."""
        if earlier := self.record.not_yet_repeated:
            before = WAIT_UNTIL if earlier.what == LOOKED else earlier.what
            self._fail(ANOTHER_PATH.format(now=now_at, before=before), Cause.ANOTHER_PATH)

    def pause_at_writes(self) -> None:
        """What the script read after its last write is read again, once that write has been sent."""
        self._unless_too_large()
        if self._last_staged:
            self.record.drop_after(self._last_staged)
        self.has_paused = True

    def _comes_to_pause(self, what: str) -> bool:
        """False in a rehearsal, which goes straight on. Staged writes get their card first."""
        if self._look:
            self._fail(f"The check of `wait_until` may only read, and it called `tools.{what}`.")
        self.check_path(f"`tools.{what}`")
        if self.calls.staged and not self.is_rehearsal:
            self._pause(None)
        return not self.is_rehearsal

    def _pause(self, question: Question | None) -> NoReturn:
        self._unless_too_large()
        if question is None:
            self.pause_at_writes()
        self.has_paused, self.question = True, question
        raise Paused

    def _end_rehearsal(self, why: str) -> NoReturn:
        self.cut_short = why
        raise Paused

    def _unless_too_large(self) -> None:
        if self.record.is_too_large:
            self._fail(TOO_LARGE)

    def _unless_ended(self) -> None:
        """Another thread of the script may still be calling."""
        if self.has_paused or self.cut_short or self.calls.halt:
            raise Paused

    def _fail(self, answer: str, cause: Cause = Cause.SCRIPT) -> NoReturn:
        self._halt(Halt(endings.failed(cause, answer)))

    def _halt(self, halt: Halt) -> NoReturn:
        self.calls.halt = halt
        raise Paused

    def _event(self, kind: str, what: str, arguments: Json, **fields: Json) -> ScriptEvent:
        fields |= {"kind": kind, "what": what, "key": key_of(what, arguments), "step": self.calls.step}
        return ScriptEvent.model_validate(fields)
