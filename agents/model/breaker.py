"""Holds calls back from a provider that keeps failing, and lets one through now and then as a probe."""

import asyncio
import time
from contextlib import suppress

FAILURES = 6
FIRST_PAUSE = 1.0
LONGEST_PAUSE = 30.0


class ProviderBreaker:
    def __init__(self) -> None:
        self.last_failure = ""
        self.has_answered = False
        self._in_a_row = 0
        self._pause = FIRST_PAUSE
        self._next_probe = 0.0
        self._closed = asyncio.Event()
        self._held_since: dict[str, float] = {}

    @property
    def is_open(self) -> bool:
        return self._in_a_row >= FAILURES

    def admit(self) -> bool:
        """Whether an attempt may be made now. A probe that hangs does not put off the next."""
        if self.is_open:
            if time.monotonic() < self._next_probe:
                return False
            self._pause = min(2 * self._pause, LONGEST_PAUSE)
            self._next_probe = time.monotonic() + self._pause
        return True

    def held_since(self, run_id: str) -> float:
        """When this outage first held the run. Its subagents and its calls from code share one wait."""
        return self._held_since.setdefault(run_id, time.monotonic())

    async def rest(self, most: float) -> None:
        """Until the next probe is due or the provider is back."""
        if self.is_open:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(most, self._next_probe - time.monotonic())):
                    await self._closed.wait()

    def answered(self) -> None:
        self.has_answered, self._in_a_row = True, 0
        self._held_since.clear()
        self._closed.set()

    def failed(self, why: str) -> None:
        self.last_failure = why
        self._in_a_row += 1
        if self._in_a_row == FAILURES:
            self._pause, self._next_probe = FIRST_PAUSE, time.monotonic() + FIRST_PAUSE
            self._closed.clear()
