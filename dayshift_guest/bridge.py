"""The guest's end of the bridge: one JSON frame a line, on private copies of stdin and stdout."""

import contextvars
import dataclasses
import datetime
import decimal
import enum
import functools
import itertools
import json
import math
import os
import queue
import sys
import threading
import uuid
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from . import duckdb_defaults, own_formulas
from .placeholder import Placeholder
from .rows import unpacked, with_type

MAX_FRAME = 32 << 20
Frame = dict[str, Any]


class ToolError(Exception):
    """A tool call was refused or failed."""

    __module__ = "tools"


@dataclasses.dataclass
class Cell:
    id: str
    open: bool = True
    before_staging: str | None = None
    """What a script had printed when its first write was staged."""


current_cell: contextvars.ContextVar[Cell] = contextvars.ContextVar("cell")


class Bridge:
    def __init__(self) -> None:
        self.jobs: queue.SimpleQueue[Frame] = queue.SimpleQueue()
        self.before_call: Callable[[], None] | None = None
        self.on_pause: Callable[[], None] = lambda: None
        """Called when the host pauses a script. The call that led to that never returns."""
        self.on_staged: Callable[[], None] = lambda: None
        """Called when a write is staged, before its caller goes on."""
        self._outbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._waiting: dict[int, Future[Any]] = {}
        self._numbers = itertools.count()
        self._pid = os.getpid()
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        threading.Thread(target=self._read, daemon=True).start()
        threading.Thread(target=self._write, daemon=True).start()

    def send(self, frame: Frame) -> None:
        # Lone surrogates, which come from undecodable file names, are not valid JSON text.
        line = json.dumps(frame, ensure_ascii=False).encode(errors="replace") + b"\n"
        if len(line) > MAX_FRAME:
            raise ToolError(f"The arguments are larger than the limit of {MAX_FRAME >> 20} MB.")
        self._outbox.put(line)

    def call(self, tool: str, arguments: Mapping[str, object]) -> Future[Any]:
        cell = current_cell.get(None)
        if os.getpid() != self._pid:
            raise ToolError("Tools cannot be called from another process. Use .map() or threads.")
        if cell is None or not cell.open:
            raise ToolError("The cell that started this code has ended, so it cannot call tools.")
        plain = to_json(arguments)
        if self.before_call:
            self.before_call()
        number = next(self._numbers)
        future = self._waiting[number] = Future()
        future.set_running_or_notify_cancel()
        self.send({"kind": "call", "cell": cell.id, "number": number, "tool": tool, "arguments": plain})
        return future

    def abandon_calls(self) -> None:
        for number in list(self._waiting):
            self._resolve({"number": number, "error": "The cell ended before this call did."})

    def _resolve(self, reply: Frame) -> None:
        future = self._waiting.pop(reply["number"], None)
        if future is None:
            return
        if "paused" in reply:
            self.on_pause()
        elif "error" in reply:
            future.set_exception(ToolError(reply["error"]))
        elif "staged" in reply:
            if not reply["is_left_out"]:
                self.on_staged()
            future.set_result(Placeholder(f"<<write {reply['staged']}>>"))
        else:
            try:
                duckdb_defaults.zone.refresh()
                future.set_result(unpacked(reply["value"]))
            except Exception as error:  # Such as no memory for the rows. This thread must go on reading.
                future.set_exception(error)

    def _read(self) -> None:
        try:
            for line in filter(bytes.strip, self._incoming):  # a blank line is a heartbeat
                frame = json.loads(line)
                if frame["kind"] == "reply":
                    own_formulas.note_json(line)
                    self._resolve(frame)
                else:
                    self.jobs.put(frame)
        finally:
            os._exit(0)

    def _write(self) -> None:
        """Writing from a thread batches frames, and a time-out cannot cut one in half."""
        while True:
            self._outgoing.write(self._outbox.get())
            if self._outbox.empty():
                self._outgoing.flush()


def carry_cell_into_threads() -> None:
    """Make threads and pooled jobs belong to the cell that started them, as tasks already do."""
    start, submit = threading.Thread.start, ThreadPoolExecutor.submit

    def start_in_cell(thread: threading.Thread) -> None:
        vars(thread)["run"] = functools.partial(contextvars.copy_context().run, thread.run)
        start(thread)

    def submit_in_cell(pool: ThreadPoolExecutor, job: Callable[..., Any], /, *args: Any, **kw: Any) -> Any:
        return submit(pool, functools.partial(contextvars.copy_context().run, job, *args, **kw))

    threading.Thread.start = start_in_cell  # type: ignore[method-assign, assignment]
    ThreadPoolExecutor.submit = submit_in_cell  # type: ignore[method-assign, assignment]


def to_json(value: Any, typed: bool = False) -> Any:
    """`value` as plain JSON data. Missing values of every kind become null.

    With `typed`, a decimal, a time or bytes keeps its type, in the form that a database's tools read.
    """
    pandas, numpy = sys.modules.get("pandas"), sys.modules.get("numpy")
    if typed and (tagged := with_type(value)):
        return tagged
    if isinstance(value, enum.Enum):
        return to_json(value.value, typed)
    if isinstance(value, str | uuid.UUID | os.PathLike):
        return str(value)
    if value is None or isinstance(value, int):
        return value
    if isinstance(value, float | decimal.Decimal):
        return float(value) if math.isfinite(value) else None
    if pandas and (value is pandas.NA or value is pandas.NaT):
        return None
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if pandas and isinstance(value, pandas.DataFrame):
        labelled = any(name is not None for name in value.index.names)
        return to_json((value.reset_index() if labelled else value).to_dict("records"))
    if pandas and isinstance(value, pandas.Period):
        return str(value)
    if numpy and isinstance(value, numpy.datetime64):
        return None if numpy.isnat(value) else str(value)
    if numpy and isinstance(value, numpy.bool_ | numpy.number):
        return to_json(value.item())
    if isinstance(value, Mapping):
        return {str(to_json(key)): to_json(item, typed) for key, item in value.items()}
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return {field.name: to_json(getattr(value, field.name)) for field in dataclasses.fields(value)}
    if isinstance(value, Iterable) and not isinstance(value, bytes | bytearray):
        return [to_json(item, typed) for item in value]
    raise TypeError(
        f"A tool cannot take the type {type(value).__name__}. Convert it to text, a number, a list or a dict."
    )
