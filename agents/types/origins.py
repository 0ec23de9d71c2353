"""The code that staged a card's writes, kept with the card so that it can be rehearsed again."""

from datetime import datetime

from pydantic import Field

from agents.types.base import Json, Value

RECHECK = "recheck"
"""The `agent` of a recheck's calls."""


class Basis(Value):
    """A record that a write names, as the run read it."""

    tool: str
    arguments: dict[str, Json]
    """Of the read."""
    is_paged: bool = False
    """Whether the read went through every page."""
    id: str
    digest: str


class Made(Value):
    """A write as code made it, before its toolset added anything."""

    number: int
    tool: str
    arguments: dict[str, Json]
    is_staged: bool = True
    """If not, it left at once under a grant."""
    bases: list[Basis] = Field(default_factory=list)
    """A card keeps those whose ids were typed into code that reads nothing."""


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
    rests_on_reads: bool = True
    """False if nothing had been read in their kernel, so that there is no data to recheck."""
    checked_at: datetime
    """When the writes were last known to follow from the data."""
    overruled: list[int] = Field(default_factory=list)
    """The numbers of the writes that were held back, and then approved all the same."""
