"""What goes into a cell and what comes out."""

from collections.abc import Awaitable, Callable

from agents.types import Json, Staged, Value

OnCall = Callable[[str, dict[str, Json]], Awaitable[Json | Staged]]
"""Makes a tool call for a cell. A ToolError reaches the code as `tools.ToolError`."""

MAX_OUTPUT = 8000
"""Characters of a cell's output that the model is shown."""
MAX_FRAME = 32 << 20
"""Bytes of JSON in one call, and in one result."""


def too_large(tool: str) -> str:
    return (
        f"{tool} was called, but its result is over the limit of {MAX_FRAME >> 20} MB. "
        "To read that much, ask for it in pages or with a filter."
    )


class Paused(Exception):
    """Raised by a script's call, to end the script there. Its kernel ends with it."""


class CellResult(Value):
    output: str = ""
    """What was printed, then the last expression. Long output keeps both ends."""
    before_staging: str = ""
    """What a script had printed when its first write was staged."""
    error: str | None = None
    """Why the cell failed, written for the model."""
    failure: str | None = None
    """A short fingerprint of the error, equal for like failures."""
    line: int | None = None
    """The line of the cell at which it failed."""
    fresh: bool = False
    """The cell ran on a new kernel, so any earlier variables were gone."""
    lost: bool = False
    """The kernel ended with this cell."""

    @property
    def timed_out(self) -> bool:
        return self.failure == "timeout"
