"""Collects what a cell and its subprocesses print, in bounded memory."""

import codecs
import contextlib
import os
import select
import sys
import threading
from collections.abc import Callable

FLOOD = 20_000_000


class Output:
    def __init__(self, on_flood: Callable[[], None]) -> None:
        self._on_flood = on_flood
        self._lock = threading.Lock()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._head = self._tail = ""
        self._size = self._limit = 0
        self._source, self._sink = os.pipe()
        os.set_blocking(self._source, False)
        threading.Thread(target=self._collect, daemon=True).start()

    def begin(self, limit: int) -> None:
        """Start afresh, undoing whatever an earlier cell did to the standard streams."""
        os.dup2(self._sink, 1)
        os.dup2(self._sink, 2)
        self._stream = os.fdopen(1, "w", 1, "utf-8", "backslashreplace", closefd=False)
        sys.stdout = sys.stderr = self._stream
        with self._lock:
            self._head, self._tail, self._size, self._limit = "", "", 0, limit

    def so_far(self) -> str:
        with contextlib.suppress(ValueError, OSError):  # the cell may have closed it
            self._stream.flush()
        self._drain()
        with self._lock:
            left_out = self._size - len(self._head) - len(self._tail)
            gap = f"\n[... {left_out:,} characters left out ...]\n" if left_out else ""
            return self._head + gap + self._tail

    def _collect(self) -> None:
        while select.select([self._source], [], []):
            self._drain()

    def _drain(self) -> None:
        with self._lock, contextlib.suppress(BlockingIOError):
            text = self._decoder.decode(os.read(self._source, 1 << 20))
            room = self._limit // 2 - len(self._head)
            self._head += text[:room]
            self._tail = (self._tail + text[room:])[-max(1, self._limit - self._limit // 2) :]
            self._size += len(text)
            if self._size > FLOOD:
                self._on_flood()
