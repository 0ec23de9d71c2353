"""The process that runs statements, one at a time, within their limits of time, memory and disk."""

import fcntl
import gc
import os
import resource
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, NoReturn

from agents.toolbox.databases import memory
from agents.toolbox.databases.engine import Engine, TooLarge
from agents.types import OutcomeUnknown, ServerDown, ToolError, Unavailable, keep_ends

OWN = "This is a Dayshift database, which holds everyone's conversations, so no tool may open it."
WATCH_SECONDS = 0.004
WATCH_SERVER_SECONDS = 0.02
"""Rows from a server come far more slowly than an embedded database can take memory."""
INTERRUPT_SECONDS = 5
MAX_KEPT_GROWTH = 16 << 20


@dataclass(frozen=True)
class Job:
    engine: Engine
    work: Callable[..., Any]
    arguments: tuple[Any, ...]
    writing: bool = False
    """If so, the job commits after `work`, and its value is the count of changed rows and `work`'s own."""


@dataclass(frozen=True)
class Reply:
    value: Any = None
    error: ToolError | None = None
    is_reusable: bool = False


def serve() -> None:
    pipe = Connection(os.dup(0))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    gc.set_threshold(50_000)  # Or the rows of a large result set off a collection every few hundred.
    settled = None
    with suppress(EOFError, OSError):  # The host has gone.
        while True:
            job, scratch = pipe.recv()
            pipe.send("started")
            attempt = Attempt(job, scratch, pipe, settled)
            pipe.send(attempt.reply())
            settled = attempt.settled
    os._exit(0)


class Attempt:
    """One job. The main thread does it while another watches, and the first of them to finish replies."""

    def __init__(self, job: Job, scratch: Path, pipe: Connection, settled: int | None) -> None:
        self.settled = settled
        """The memory that this process held when it first connected."""
        self._job, self._engine, self._pipe = job, job.engine, pipe
        self._engine.scratch = scratch
        self._deadline = time.monotonic() + job.engine.settings.timeout_seconds
        self._is_connected = self._is_committing = False
        self._working_bytes = 0
        self._finishing = threading.Lock()
        self._finished = threading.Event()

    def reply(self) -> Reply:
        watcher = threading.Thread(target=self._watch, daemon=True)
        watcher.start()
        value, failure = None, None
        try:
            value = self._work()
        except Exception as error:
            failure = error
        self._finishing.acquire()
        self._finished.set()
        watcher.join()
        refusal = self._explain(failure) if failure else None
        if failure and self._is_connected:
            self._interrupt()
        with suppress(Exception):
            self._engine.close()
        has_grown = memory.resident() > (self.settled or 0) + MAX_KEPT_GROWTH
        is_too_large = isinstance(refusal, TooLarge)
        is_reusable = not has_grown and not is_too_large
        return Reply(value, refusal, is_reusable)

    def _work(self) -> Any:
        self._engine.connect(self._job.writing)
        if self._engine.is_own():
            raise ToolError(OWN)
        self._is_connected = True
        self.settled = self.settled or memory.resident()
        with memory.limited(self._engine.settings.memory_mb, self._engine.reserved_mb):
            value = self._job.work(self._engine, *self._job.arguments)
        if not self._job.writing:
            return value
        with self._finishing:
            self._is_committing = True
        return self._engine.commit(), value

    def _explain(self, error: Exception) -> ToolError:
        engine = self._engine
        if isinstance(error, ToolError):
            return error
        if isinstance(error, MemoryError) or engine.is_out_of_memory(error):
            return self._stopped(engine.too_much_memory, TooLarge)
        words = (
            engine.words(error) if isinstance(error, engine.faults) else f"{type(error).__name__}: {error}"
        )
        words = keep_ends(words, 2000)
        if not self._is_connected:
            return ServerDown(f"{engine.name} cannot be reached: {words}")
        if time.monotonic() > self._deadline:  # A driver's own time-out can look like a lost connection.
            return self._stopped(engine.too_slow)
        if engine.is_lost(error):
            lost = OutcomeUnknown if self._job.writing else Unavailable
            return lost(f"The connection to {engine.name} was lost: {words}")
        return ToolError(words)

    def _stopped(self, words: str, kind: type[ToolError] = ToolError) -> ToolError:
        if not self._is_connected:
            return ServerDown(f"{self._engine.name} cannot be reached: it does not answer.")
        if self._job.writing and (self._is_committing or not self._engine.undoes_writes):
            return OutcomeUnknown(words)
        return kind(words)

    def _watch(self) -> None:
        engine = self._engine
        while not self._finished.wait(WATCH_SECONDS if engine.is_embedded else WATCH_SERVER_SECONDS):
            with suppress(MemoryError):  # The main thread is about to hear of it too.
                if self._pipe.poll():  # The host sends nothing during a job, so this is the end of its input.
                    self._abandon("The statement was stopped.")
                elif time.monotonic() > self._deadline:
                    self._abandon(engine.too_slow)
                elif self._is_over_memory():
                    self._abandon(engine.too_much_memory)
                elif _unlinked_bytes() > engine.settings.temp_mb << 20:
                    self._abandon(engine.too_much_disk)

    def _is_over_memory(self) -> bool:
        # The most that it ever had counts, since an allocator keeps what is freed.
        if memory.excess() <= self._working_bytes:
            return False
        with suppress(*self._engine.faults):
            self._working_bytes = max(self._working_bytes, self._engine.working_bytes())
        return memory.excess() > self._working_bytes

    def _abandon(self, words: str) -> None:
        if self._finishing.acquire(blocking=False):
            self._exit(self._stopped(words))

    def _exit(self, error: ToolError) -> NoReturn:
        try:
            if self._is_connected and not self._engine.is_embedded:
                memory.lift()
                self._interrupt()
            self._pipe.send(Reply(error=error))
        except OSError:  # The host has gone, and cannot clear up.
            shutil.rmtree(self._engine.scratch, ignore_errors=True)
        finally:
            os._exit(0)

    def _interrupt(self) -> None:
        def quietly() -> None:
            with suppress(Exception):  # The statement may have ended, and drivers share no class of error.
                self._engine.interrupt()

        thread = threading.Thread(target=quietly, daemon=True)
        thread.start()
        thread.join(INTERRUPT_SECONDS)


def _unlinked_bytes() -> int:
    """SQLite deletes its temporary files as it opens them, so they show only among the open files."""
    total = 0
    for name in os.listdir("/dev/fd"):  # noqa: PTH208
        with suppress(OSError):
            status = os.fstat(int(name))
            # A database that was replaced meanwhile is unlinked too, but is open only for reading.
            if int(name) > 2 and status.st_nlink == 0 and fcntl.fcntl(int(name), fcntl.F_GETFL) & os.O_RDWR:
                total += status.st_size
    return total
