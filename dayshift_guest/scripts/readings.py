"""The clock and chance, as a script saw them before its pause.

A reading is kept under the line of the script that took it, so a library that looks at the clock more often
in one pass than in another disturbs no other line.
"""

import importlib
import os
import random
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType, ModuleType
from typing import Any, TypeVar

from ..failures import is_authored
from ..import_hooks import AfterImport

T = TypeVar("T")
MOST_FOR_A_LINE = 10_000
"""More than a run has tool calls. Only a loop that watches the clock gets there."""
MOST_RANDOM_BYTES = 1024
STOPWATCHES = {"monotonic": 1e9, "perf_counter": 1e9, "monotonic_ns": None, "perf_counter_ns": None}


class Readings:
    def __init__(self, earlier: dict[str, list[Any]]) -> None:
        self._earlier = earlier
        self._taken: Counter[str] = Counter()
        self._new: list[tuple[str, Any]] = []
        self._is_open = False

    def take_new(self) -> list[tuple[str, Any]]:
        """Those that the host has not been told of."""
        count = len(self._new)
        new, self._new[:count] = self._new[:count], []
        return new

    def read(self, what: str, live: Callable[[], T]) -> T:
        """What this line read of `what` the last time that it came here, or else a new reading."""
        place = _place() if self._is_open else None
        return live() if place is None else self._read(f"{what} {place}", live)

    def _read(self, key: str, live: Callable[[], T]) -> T:
        number, earlier = self._taken[key], self._earlier.get(key, [])
        self._taken[key] += 1
        if number < len(earlier):
            value: T = earlier[number]
            return value
        value = live()
        if number < MOST_FOR_A_LINE:
            self._new.append((key, value))
        return value

    @contextmanager
    def recorded(self) -> Iterator[None]:
        with ExitStack() as stack:
            self._record_clock(stack)
            self._record_chance(stack)
            self._is_open = True
            try:
                yield
            finally:
                self._is_open = False

    def _record_clock(self, stack: ExitStack) -> None:
        time_machine = _import_time_machine()
        traveller = stack.enter_context(time_machine.travel(0))
        real_time = time_machine.escape_hatch.time.time_ns
        vars(traveller)["time_ns"] = lambda: self.read("time", real_time)
        for name, divisor in STOPWATCHES.items():
            replace(stack, time, name, self._stopwatch(getattr(time, name), divisor))
        real_sleep = time.sleep
        replace(stack, time, "sleep", lambda seconds: self.read("sleep", lambda: real_sleep(seconds)))

    def _stopwatch(self, real: Callable[[], float], divisor: float | None) -> Callable[[], float]:
        """For the script itself it follows the clock, since the next pass may be on another machine."""

        def stopwatch() -> float:
            if not (self._is_open and is_authored(sys._getframe(1))):
                return real()
            return time.time_ns() / divisor if divisor else time.time_ns()

        return stopwatch

    def _record_chance(self, stack: ExitStack) -> None:
        real_urandom = os.urandom
        seed = self._read("seed", lambda: int.from_bytes(real_urandom(16)))

        def urandom(size: int) -> bytes:
            if size > MOST_RANDOM_BYTES:
                return real_urandom(size)
            # Through these two come uuid4, secrets, and the seeds of numpy's generators.
            return bytes.fromhex(self.read(f"{size} bytes", lambda: real_urandom(size).hex()))

        def seed_numpy(module: ModuleType) -> None:
            module.seed(seed % 2**32)

        replace(stack, os, "urandom", urandom)
        replace(stack, random, "_urandom", urandom)
        random.seed(seed)
        if "numpy.random" in sys.modules:
            seed_numpy(sys.modules["numpy.random"])
        else:
            sys.meta_path.insert(0, hook := AfterImport({"numpy.random": seed_numpy}))
            stack.callback(sys.meta_path.remove, hook)


def replace(stack: ExitStack, module: ModuleType, name: str, value: object) -> None:
    """Until the stack is closed."""
    stack.callback(setattr, module, name, getattr(module, name))
    setattr(module, name, value)


def _place() -> str | None:
    """The script's line that is running. None during an import, which one pass may not need."""
    frame: FrameType | None = sys._getframe()
    while frame and not frame.f_code.co_filename.startswith("<frozen importlib"):
        if is_authored(frame):
            file = frame.f_code.co_filename
            return f"{'' if file.startswith('<cell') else file}:{frame.f_lineno}"
        frame = frame.f_back
    return None


def _import_time_machine() -> Any:
    """It would import pytest where that is installed, which takes longer than most scripts do."""
    hidden: Any = None
    is_absent = sys.modules.setdefault("pytest", hidden) is None
    try:
        return importlib.import_module("time_machine")
    finally:
        if is_absent:
            del sys.modules["pytest"]
