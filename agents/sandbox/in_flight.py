"""Bounds the large tool results that this process holds between a server and a kernel.

A result's size is unknown until it comes, so the bound is on reading: past `LARGE`, a reply is left in its
pipe or socket until there is room. Taking turns also keeps the event loop from parsing many in a row.
"""

import asyncio
import time
from collections import deque
from contextvars import ContextVar
from typing import Self

from agents.sandbox.cells import MAX_FRAME

LARGE = 1 << 20
ROOM = 2 * MAX_FRAME
STALLED_SECONDS = 30
"""A server that stops in mid-reply, or a kernel that stops reading, holds up others no longer than this."""


class Share:
    """One result's part of the room, until its `with` ends or it is released."""

    def __init__(self) -> None:
        self.size = 0
        self.since = 0.0
        self.ended = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.end()

    def end(self) -> None:
        self.ended = True
        self.release()

    def release(self) -> None:
        _held.discard(self)
        self.size = 0

    def hold(self, size: int) -> None:
        """Count a result that is in memory already."""
        if size > LARGE:
            self.size, self.since = size, time.monotonic()
            _held.add(self)

    async def read_on(self, size: int) -> None:
        """With `size` bytes of a reply read, wait in line until the largest that it can be would fit."""
        if size <= LARGE or self.size:
            return None
        _waiting.append(self)
        try:
            while True:
                # Even with room: the result before this one may be on its way from a reader to its call.
                await asyncio.sleep(0.02)
                if _waiting[0] is self and held() + MAX_FRAME <= ROOM:
                    return self.hold(MAX_FRAME)
        finally:
            _waiting.remove(self)


def held() -> int:
    return sum(share.size for share in _held if time.monotonic() - share.since < STALLED_SECONDS)


_held: set[Share] = set()
_waiting: deque[Share] = deque()
call_share: ContextVar[Share | None] = ContextVar("call_share", default=None)
"""Set for each call from a cell, so that its toolset can count the result until the kernel has it."""
