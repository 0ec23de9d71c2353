"""The seam to wherever requests come from and answers go."""

from pathlib import Path
from typing import Literal, Protocol

from pydantic import Field

from agents.types.base import Micros, Value, dollars
from agents.types.cards import Card
from agents.types.pauses.rows import count
from agents.types.requests import Request

MOST_NAMED = 15
Status = Literal["done", "needs_approval", "waiting", "over_budget", "stopped", "failed"]


class Remark(Value):
    author: str
    text: str
    own: bool = False
    """Whether the bot posted it."""


class Context(Value):
    """What a thread holds besides the request itself."""

    remarks: list[Remark] = Field(default_factory=list)
    files: list[Path] = Field(default_factory=list)
    problems: list[str] = Field(default_factory=list)
    """What could not be fetched, each with its reason and fix."""
    place: str = ""
    """What people call the channel."""
    alerts: list[str] = Field(default_factory=list)
    """The ids of the alerts whose messages are among the remarks."""
    position: str | None = None
    """How far the thread has now been read, if not up to the request. Empty for nothing at all."""


class Receipt(Value):
    cost: Micros = 0
    seconds: float = 0
    tool_calls: int = 0
    first_cost: Micros | None = None
    """For a routine, the cost of the run that it was made from."""
    writes: int | None = None
    """How many the host sent with success. Counted, like the next two, when the run ends or pauses."""
    failed_writes: int = 0
    unknown_writes: int = 0
    """How many left the host and got no reply, and so may have happened."""

    def __str__(self) -> str:
        calls = f"{self.tool_calls} tool call{'' if self.tool_calls == 1 else 's'}"
        first = "" if self.first_cost is None else f" (the first run cost {dollars(self.first_cost)})"
        parts = [f"{dollars(self.cost)}{first}", f"{self.seconds:.0f}s", calls]
        if self.writes is not None:
            parts.append(self._about_writes())
        return " · ".join(parts)

    def _about_writes(self) -> str:
        counts = {
            "sent": self.writes,
            "failed": self.failed_writes,
            "with unknown outcome": self.unknown_writes,
        }
        said = [f"{count(number)} {how}" for how, number in counts.items() if number]
        return ", ".join(said) or "no writes sent"


class Outcome(Value):
    """How a run ended or paused."""

    id: str
    """A run that pauses has several outcomes. Each is delivered once."""
    run_id: str
    status: Status
    answer: str
    """Markdown. With no answer and no files there is nothing to post."""
    cause: str = ""
    """A short name for what went wrong, the same for like failures."""
    held: str | None = None
    """What a scheduled script printed as it staged writes, to be published once they are sent.

    The outcome with that card has it, and so has the one that is `done`. It may hold placeholders.
    """
    files: list[Path] = Field(default_factory=list)
    """Regular files that the host owns."""
    receipt: Receipt | None = None
    """Absent from the replies to `stop`, `new`, `files` and `help`."""
    card: Card | None = None
    ran_code: bool = False
    """Whether the model wrote code that could be repeated as a routine."""
    woke: bool = False
    """Whether its script has handed the run on to the model."""
    instead_of: str | None = None
    """The id that the run's progress led to, if it is not this one's."""
    live: str = ""
    """As in `Progress`."""
    status_line: str = ""
    offers_form: bool = False
    """Whether it refuses a runbook's arguments, which a form could ask for."""
    untraced: list[str] = Field(default_factory=list)
    """Figures of the answer, as written, that no result holds."""
    pictured: list[str] = Field(default_factory=list)
    """Its figures that no result holds, where the model had looked at a picture."""
    unsupplied: list[str] = Field(default_factory=list)
    """Its links that no person or tool gave."""

    @property
    def caveats(self) -> list[str]:
        """Lines of small print."""
        doubts = {
            "Not traced to any result": self.untraced,
            "Read from a picture, so not checked": self.pictured,
            "Links that no person or tool gave": self.unsupplied,
        }
        return [
            f"{lead}: {'; '.join(f'`{item[:150]}`' for item in items[:MOST_NAMED])}"
            + (f" and {len(items) - MOST_NAMED} more" if len(items) > MOST_NAMED else "")
            for lead, items in doubts.items()
            if items
        ]


class Progress(Value):
    """A run as it stands. Each one replaces the one before."""

    id: str
    """The id of the outcome that this leads to."""
    run_id: str
    steps: list[str]
    """Titles, oldest first. The last is under way."""
    subagents: list[str] = Field(default_factory=list)
    """A line for each."""
    receipt: Receipt
    queued: bool = False
    """Whether it only waits for its turn, which may come in another process."""
    status_line: str = ""
    """What the run's code last gave to `tools.run.status`."""
    live: str = ""
    """Once a run has waited or had a status, it keeps to one message: that which led to this outcome's id."""


class View(Protocol):
    """Where a request came from and its answer goes.

    One that sets `can_ask = True` is also given cards of the kind `question`. A run that waits for a
    time has an outcome with the status `waiting` and a card of the kind `wait`, which needs no decision.
    """

    async def context(self, request: Request, after: str | None, folder: Path) -> Context:
        """The thread from the position `after` up to the request, with its files saved in `folder`.

        The request's own files are included. With no `after`, start from the top and include
        the bot's own posts; otherwise the history already has them.
        """

    def progress(self, request: Request, progress: Progress) -> None:
        """Show how the run is going. Returns at once, and may drop what it is given."""

    async def deliver(self, request: Request, outcome: Outcome) -> None:
        """Show the outcome exactly once, however often this is called, across restarts too."""

    async def close_card(self, request: Request, card: Card) -> bool | None:
        """Replace a card's buttons with who decided what. May be called again.

        True if the View shows that the card had been decided before, which a restored backup does not know.
        """
