"""`tools.run`: what code asks of its own run. These are no tools, and reach nothing outside."""

import datetime
import math
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from ..bridge import Bridge, ToolError

T = TypeVar("T")
Seconds = float | datetime.timedelta


class RunTools:
    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge

    def functions(self) -> list[Callable[..., Any]]:
        return [self.status, self.wait, self.wait_until, self.approve]

    def status(self, text: str) -> None:
        """Rewrite the run's one live message."""
        self._ask("status", text=str(text))

    def wait(self, seconds: Seconds, title: str = "") -> None:
        """In a script: pause for up to seven days. `title` says what for."""
        self._ask("wait", seconds=_seconds(seconds), title=title)

    def wait_until(
        self, check: Callable[[], T], every: Seconds = 30, timeout: Seconds = 1800, title: str = ""
    ) -> T:
        """In a script: pause until `check()` is true, and return what it gave. Raises TimeoutError.

        `check` only reads. While a tool that it calls fails, it counts as not yet true.
        """
        if not callable(check):
            raise TypeError("wait_until takes a function, as in wait_until(lambda: is_healthy('api')).")
        name = getattr(check, "__name__", "<lambda>").replace("_", " ").strip()
        title = title or ("" if name.startswith("<") else f"Waiting until: {name}")
        self._ask("look", every=_seconds(every), timeout=_seconds(timeout), title=title)
        failure = None
        try:
            value = check()
            has_passed = bool(value)
        except ToolError as error:
            has_passed, failure = False, error
        except BaseException:
            self._ask("looked", has_passed=True)  # The wait is over, should the script catch this.
            raise
        self._ask("looked", has_passed=has_passed, problem=str(failure or ""))
        if not has_passed:
            raise TimeoutError(f"It was still not true after {_seconds(timeout):g} seconds.") from failure
        return value

    def approve(self, summary: str, allow: Mapping[str, Any] | None = None) -> None:
        """In a script: pause at a plan's card. The run ends unless it is approved.

        `allow` maps server.tool to how many writes may then run at once, or to
        {"count": ..., "arguments": {...}} with the arguments that each must have.
        """
        self._ask("approve", summary=summary, allow=allow or {})

    def _ask(self, what: str, **arguments: Any) -> Any:
        return self._bridge.call(f"run:{what}", arguments).result()


def _seconds(length: Seconds) -> float:
    seconds = length.total_seconds() if isinstance(length, datetime.timedelta) else length
    if isinstance(seconds, str) or not math.isfinite(seconds):
        raise TypeError(f"Give a length of time as a number of seconds or a timedelta, not {length!r}.")
    return float(seconds)
