"""The code that staged a card's writes, kept with the card so that it can be rehearsed again."""

from datetime import datetime

from pydantic import Field

from agents.types.base import Json, Value

RECHECK = "recheck"
"""The `agent` of a recheck's calls."""


class Made(Value):
    """A write as code made it, before its toolset added anything."""

    number: int
    tool: str
    arguments: dict[str, Json]
    is_staged: bool = True
    """If not, it left at once under a grant."""


class RanCell(Value):
    code: str
    started_at: datetime
    ended_at: datetime
    has_failed: bool = False
    has_read: bool = False
    writes: list[Made] = Field(default_factory=list)


class Origin(Value):
    cells: list[RanCell]
    """The one that staged the writes, after those that it relies on. Empty if they are too long to keep."""
    checked_at: datetime
    """When the writes were last known to follow from the data."""
    overruled: list[int] = Field(default_factory=list)
    """The numbers of the writes that were held back, and then approved all the same."""
