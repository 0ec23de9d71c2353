"""The host's end of the bridge. The guest runs a model's code, so no frame from it is trusted."""

import asyncio
import contextlib
import json
import re
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

from pydantic import Field, TypeAdapter, ValidationError

from agents.sandbox.backend import Process, SandboxLost, Workspace
from agents.sandbox.cells import MAX_FRAME, CellResult, OnCall, Paused, too_large
from agents.sandbox.in_flight import Share, call_share
from agents.types import Json, Staged, Stub, ToolError, Value, keep_ends

PARALLEL_CALLS = 64
MAX_WAITING_CALLS = 10_000
START_SECONDS = 60
GRACE_SECONDS = 3
"""How long past its time limit the guest has to stop a cell itself, which keeps the variables."""


class _Ready(Value):
    kind: Literal["ready"]


class _Call(Value):
    kind: Literal["call"]
    cell: str
    number: int
    tool: str
    arguments: dict[str, Json]


class _Done(Value):
    kind: Literal["done"]
    cell: str
    output: str
    before_staging: str = ""
    error: str | None
    failure: str | None
    line: int | None = None
    runaway: bool


_Frame = Annotated[_Ready | _Call | _Done, Field(discriminator="kind")]
_FRAME: TypeAdapter[_Frame] = TypeAdapter(_Frame)


@dataclass
class _OpenCell:
    call: OnCall
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    done: asyncio.Future[_Done] = field(default_factory=asyncio.Future)
    calls: set[asyncio.Task[None]] = field(default_factory=set)
    waiting_bytes: int = 0
    turns: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(PARALLEL_CALLS))


class Kernel:
    """One Python process in a sandbox. It starts in the background as soon as it is made."""

    def __init__(self, workspace: Workspace) -> None:
        self.used = False
        self._workspace = workspace
        self._cell: _OpenCell | None = None
        self._stubs: Sequence[Stub] = []
        self._outbox: asyncio.Queue[bytes] = asyncio.Queue()
        self._ready: asyncio.Future[None] = asyncio.Future()
        self._ending: asyncio.Future[str] = asyncio.Future()
        self._life = asyncio.create_task(self._live())
        self._life.add_done_callback(lambda life: life.cancelled() or life.exception())

    @property
    def alive(self) -> bool:
        return not (self._ending.done() or self._life.done())

    def warm(self) -> None:
        self._send({"kind": "warm"})

    async def end(self) -> None:
        self._stop("ended")
        await asyncio.wait([self._life])

    async def perform(
        self,
        kind: str,
        text: str,
        stubs: Sequence[Stub],
        call: OnCall,
        seconds: float,
        max_output: int,
        script: dict[str, Json] | None = None,
    ) -> CellResult:
        cell = _OpenCell(call)
        try:
            await _first(self._ready, self._life)
            changed = [stub.model_dump() for stub in stubs] if list(stubs) != self._stubs else None
            self._cell, self._stubs = cell, list(stubs)
            job = {"kind": kind, "cell": cell.id, "text": text, "stubs": changed, "script": script}
            self._send(job | {"seconds": seconds, "max_output": max_output})
            await _first(cell.done, self._life, seconds=seconds + GRACE_SECONDS)
        finally:
            self._cell = None
            if not cell.done.done():
                self._stop("timeout")
            elif cell.done.exception() or cell.done.result().runaway:
                self._stop("ended")
            for task in cell.calls:
                task.cancel()
            await asyncio.gather(*cell.calls, return_exceptions=True)
            if not self.alive:
                await self.end()
        if not cell.done.done():
            return self._loss(seconds)
        done = cell.done.result()
        return CellResult(
            output=done.output if len(done.output) < max_output + 100 else keep_ends(done.output, max_output),
            before_staging=keep_ends(done.before_staging, max_output + 100),
            error=done.error and keep_ends(done.error, 6000),
            failure=done.failure and done.failure[:120],
            line=done.line,
            lost=not self.alive,
        )

    def _loss(self, seconds: float) -> CellResult:
        words, cause = self._life.result(), self._ending.result()
        if line := re.search(r'File "<cell \d+>", line (\d+)', words):
            words = f"{words.splitlines()[0]}, at line {line[1]}"
        errors = {
            "timeout": f"The cell was stopped at its time limit of {seconds:g} seconds. Do less in one cell.",
            "crash": "Python ended in the middle of the cell: it crashed, exited or ran out of memory. "
            f"Try smaller pieces of data, or another way.\n{keep_ends(words, 1000)}",
            "frame": "The cell wrote to the kernel's own channel, so the kernel was ended.",
            "disk": "The cell was stopped for filling the disk.",
            "start": f"The sandbox did not start. Try again.\n{keep_ends(words, 1000)}",
            "ended": "The sandbox was closed while the cell ran.",
        }
        return CellResult(error=errors[cause].strip(), failure=cause, lost=True)

    def _stop(self, cause: str) -> None:
        if not self._ending.done():
            self._ending.set_result(cause)

    def _send(self, frame: dict[str, Json]) -> None:
        self._outbox.put_nowait(_line(frame))

    async def _live(self) -> str:
        """Owns the process from start to end, and returns its last words."""
        spawning = asyncio.create_task(self._workspace.spawn())
        await _first(spawning, self._ending)
        if spawning.cancel():  # Stop does not wait for an image to be built
            await asyncio.wait([spawning])
        if spawning.cancelled():
            return ""
        try:
            process = spawning.result()
        except SandboxLost as loss:
            self._stop("start")
            return str(loss)
        try:
            async with asyncio.TaskGroup() as group:
                chores = [self._read(process), self._write(process), self._watch_disk()]
                tasks = [group.create_task(chore) for chore in chores]
                if not await _first(self._ready, self._ending, seconds=START_SECONDS):
                    self._stop("start")
                await asyncio.wait([self._ending])
                for task in tasks:
                    task.cancel()
        finally:
            self._stop("ended")
            words = await process.kill()
        return words

    async def _write(self, process: Process) -> None:
        """The only writer. Whatever piles up during one write goes in the next."""
        while True:
            batch = [await self._outbox.get()]
            batch += [self._outbox.get_nowait() for _ in range(self._outbox.qsize())]
            await process.write(b"".join(batch))
            while batch:
                batch.pop()
                self._outbox.task_done()

    async def _read(self, process: Process) -> None:
        partial = bytearray()
        with contextlib.suppress(ValidationError):
            while len(partial) <= MAX_FRAME:
                piece = await process.read()
                if not piece:
                    return self._stop("crash" if self._ready.done() else "start")
                partial += piece
                if b"\n" in piece:
                    *lines, partial = partial.split(b"\n")
                    for line in lines:
                        self._receive(_FRAME.validate_json(line), len(line))
                await asyncio.sleep(0)
        return self._stop("frame")

    async def _watch_disk(self) -> None:
        while True:
            await asyncio.sleep(self._workspace.check_seconds)
            with contextlib.suppress(SandboxLost):  # the reader notices that too
                if await self._workspace.overfull():
                    return self._stop("disk")

    def _receive(self, frame: _Frame, size: int) -> None:
        cell = self._cell
        if isinstance(frame, _Ready):
            if not self._ready.done():
                self._ready.set_result(None)
        elif cell is None or frame.cell != cell.id or cell.done.done():
            return  # the guest fails a cell's unanswered calls itself when the cell ends
        elif isinstance(frame, _Done):
            cell.done.set_result(frame)
        elif len(cell.calls) >= MAX_WAITING_CALLS or cell.waiting_bytes > 4 * MAX_FRAME:
            error = "Too many calls are waiting at once. Use .map(), which paces them."
            self._send({"kind": "reply", "number": frame.number, "error": error})
        else:
            cell.waiting_bytes += size
            task = asyncio.create_task(self._answer(cell, frame, size))
            cell.calls.add(task)
            task.add_done_callback(cell.calls.discard)

    async def _answer(self, cell: _OpenCell, frame: _Call, size: int) -> None:
        call_share.set(share := Share())
        try:
            async with cell.turns:
                value = await cell.call(frame.tool, frame.arguments)
            reply = {"value": value}
            if isinstance(value, Staged):
                reply = {"staged": value.number, "is_left_out": value.is_left_out}
            line = _line({"kind": "reply", "number": frame.number, **reply})
            if len(line) > MAX_FRAME:
                raise ToolError(too_large(frame.tool))
            self._outbox.put_nowait(line)
            share.hold(len(line))
            del value, reply, line
            if share.size:
                await self._outbox.join()
        except Paused:
            self._send({"kind": "reply", "number": frame.number, "paused": True})
        except ToolError as error:
            self._send({"kind": "reply", "number": frame.number, "error": str(error)})
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # not the cell's business: it ends the cell, and `perform` raises it
            if not cell.done.done():
                cell.done.set_exception(error)
        finally:
            share.end()
            cell.waiting_bytes -= size


def _line(frame: dict[str, Json]) -> bytes:
    """A lone surrogate, which UTF-8 cannot carry, goes as the escape that JSON has for it."""
    text = json.dumps(frame, default=str, ensure_ascii=False, separators=(",", ":"))
    return text.encode(errors="backslashreplace") + b"\n"


async def _first(*futures: asyncio.Future[Any], seconds: float | None = None) -> bool:
    """Wait until one is done, cancelling none. False if time ran out."""
    done, _ = await asyncio.wait(futures, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
    return bool(done)
