"""A program's stderr. It goes to the log at a bounded rate, and its last lines explain an exit."""

import time
from collections import deque
from contextlib import suppress

import anyio
import structlog
from anyio.abc import ByteReceiveStream

from agents.toolbox.mcp.failures import clean

log = structlog.get_logger()

LOGGED_LINES, WINDOW_SECONDS = 100, 10
LONGEST_LINE = 16_000


class Stderr:
    def __init__(self, server: str) -> None:
        self._server = server
        self._last: deque[bytes] = deque(maxlen=5)
        self._window_ends = 0.0
        self._count = 0

    def take_last_lines(self) -> str:
        lines = " | ".join(_text(line)[:300] for line in self._last)
        self._last.clear()
        return lines

    async def read(self, stream: ByteReceiveStream) -> None:
        rest = b""
        try:
            with suppress(anyio.BrokenResourceError, anyio.ClosedResourceError, OSError):
                async for chunk in stream:
                    *lines, rest = (rest[:LONGEST_LINE] + chunk).split(b"\n")
                    self._add(lines)
                    await anyio.sleep(len(chunk) / 4e6)  # A flood must not have the event loop to itself.
        finally:
            self._add([rest])

    def _add(self, lines: list[bytes]) -> None:
        lines = list(filter(bytes.strip, lines))
        self._last.extend(lines[-5:])
        if (now := time.monotonic()) > self._window_ends:
            self._window_ends, self._count = now + WINDOW_SECONDS, 0
        room = LOGGED_LINES - self._count
        for line in lines[: max(room, 0)]:
            log.info("mcp server wrote", server=self._server, line=_text(line))
        if 0 <= room < len(lines):
            log.warning("mcp server writes too much, so lines are left out", server=self._server)
        self._count += len(lines)


def _text(line: bytes) -> str:
    return clean(line[:LONGEST_LINE].decode(errors="replace").strip())
