"""What a server says beside a result whose type has no room for it, such as a warning beside a list.

It is shown to the model after the call. It stays out of a cell's output, which a routine posts.
"""

import json
from contextvars import ContextVar

from agents.secrets import redact
from agents.types import Json, keep_ends

MAX_ASIDES = 3
MAX_CHARACTERS = 600


class Asides:
    def __init__(self) -> None:
        self._lines: list[str] = []
        self._more = 0

    def add(self, tool: str, said: list[Json]) -> None:
        words = keep_ends(json.dumps(redact(said), ensure_ascii=False)[1:-1], MAX_CHARACTERS)
        if (line := f"[Beside its result, {tool} said: {words}]") in self._lines:
            return
        if len(self._lines) < MAX_ASIDES:
            self._lines.append(line)
        else:
            self._more += 1

    def __str__(self) -> str:
        more = [f"[{self._more} more call(s) said something beside their results.]"] if self._more else []
        return "\n".join(self._lines + more)


call_asides: ContextVar[Asides | None] = ContextVar("call_asides", default=None)
"""Set for each call from a cell, and each direct call."""
