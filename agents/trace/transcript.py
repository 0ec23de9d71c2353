"""A run's stored events as typed entries, with each tool call under the cell that made it."""

from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Literal

from pydantic import Field

from agents.budget.prices import Usage
from agents.endings import Check
from agents.trace.events import Event
from agents.types import Decision, Micros, Request, Value
from agents.types.audience import EVERYONE, Audience

MAIN = "main"
LEFT_OUT = "(left out)"


class Entry(Value):
    at: datetime
    """When it ended."""
    agent: str = MAIN


class ModelCall(Entry):
    model: str
    purpose: str
    cost: Micros
    seconds: float
    usage: Usage | None = None
    error: str | None = None


class ToolCall(Entry):
    kind: Literal["tool", "staged", "refused"]
    tool: str
    arguments: str
    """JSON, with the middle cut out when it is long."""
    caller: Literal["code", "direct"]
    effect: Literal["read", "write"] | None = None
    error: str | None = None
    fault: Literal["down", "unavailable"] | None = None
    """Set when the error was not the calling code's: its server was down, or this call got no service."""
    seconds: float = 0

    def outline(self) -> "ToolCall":
        return self.model_copy(update={"arguments": LEFT_OUT, "error": self.error and LEFT_OUT})


class Cell(Entry):
    title: str
    code: str
    output: str
    error: str | None
    line: int | None = None
    """At which it failed."""
    role: Literal["run", "script", "runbook", "look"] = "run"
    """The model's own cell, one pass of a script or a runbook, or the condition of a wait."""
    seconds: float
    calls: list[ToolCall] = Field(default_factory=list)


class Fallback(Entry):
    """The agent went over from code to direct calls."""

    after: str | None


class Steering(Entry):
    text: str


class Woken(Entry):
    """A person cut a wait short, or had it look at its condition."""

    user: str


class Verdict(Entry, Decision):
    card: str


class Recheck(Entry):
    """A card had waited, so its code was rehearsed again."""

    why: str
    """Why writes were held back, or could not be rechecked. Empty if all still followed."""


class Checked(Entry, Check):
    """The figures and links of the answer that follows."""


class End(Entry):
    """A pause or an ending, of the run or of a subagent."""

    status: str
    answer: str
    cause: str
    task: str = ""


KINDS: dict[str, type[Entry]] = {
    "model": ModelCall,
    "cell": Cell,
    "fallback": Fallback,
    "steered": Steering,
    "decision": Verdict,
    "woken": Woken,
    "recheck": Recheck,
    "check": Checked,
    **dict.fromkeys(("tool", "staged", "refused"), ToolCall),
    **dict.fromkeys(("subagent", "breaker", "outcome"), End),
}


class Summary(Value):
    request: Request
    status: str
    answer: str | None
    cause: str | None
    seconds: float
    cost: Micros
    audience: Audience = EVERYONE
    """Of what lies behind its answer."""

    @property
    def asked(self) -> str:
        return asked_in(self.request)


def asked_in(request: Request) -> str:
    skill = f"Skill {request.skill}" if request.skill else ""
    runbook = f"Runbook {request.runbook.name}" if request.runbook else ""
    schedule = f"Schedule {request.schedule}" if request.schedule else ""
    script = "A script" if request.script is not None else ""
    return request.text or skill or runbook or schedule or script or "Files only"


class Transcript(Summary):
    entries: list[Entry]

    def outline(self) -> "Transcript":
        """What was done and what it cost, with nothing that was read, written or worked out."""
        kept: list[Entry] = []
        for entry in self.entries:
            match entry:
                case Cell():
                    kept += [call.outline() for call in entry.calls]
                case ToolCall():
                    kept.append(entry.outline())
                case ModelCall():
                    kept.append(entry.model_copy(update={"error": entry.error and LEFT_OUT}))
                case End():
                    kept.append(entry.model_copy(update={"answer": "", "task": entry.task and LEFT_OUT}))
                case Verdict() | Steering() | Woken():
                    kept.append(entry)
        return self.model_copy(update={"entries": kept, "answer": None})

    @property
    def cells(self) -> list[Cell]:
        return [entry for entry in self.entries if isinstance(entry, Cell)]

    @property
    def loose_calls(self) -> list[ToolCall]:
        """Direct calls, and writes that were sent after an approval."""
        return [entry for entry in self.entries if isinstance(entry, ToolCall)]

    @property
    def calls(self) -> list[ToolCall]:
        return [*(call for cell in self.cells for call in cell.calls), *self.loose_calls]

    @property
    def model_calls(self) -> list[ModelCall]:
        return [entry for entry in self.entries if isinstance(entry, ModelCall)]

    @property
    def untraced(self) -> list[str]:
        return [figure for entry in self.entries if isinstance(entry, Checked) for figure in entry.untraced]

    @property
    def usage(self) -> Usage:
        reported = [call.usage for call in self.model_calls if call.usage]
        return Usage(**{kind: sum(getattr(usage, kind) for usage in reported) for kind in Usage.model_fields})


def entries(events: Iterable[Event]) -> list[Entry]:
    """Kinds that this release does not know are left out."""
    found: list[Entry] = []
    for event in events:
        if event.kind in KINDS:
            entry = KINDS[event.kind].model_validate({**event.data, "at": event.at, "kind": event.kind})
            found.append(_with_calls(entry, found) if isinstance(entry, Cell) else entry)
    return found


def _with_calls(cell: Cell, earlier: list[Entry]) -> Cell:
    """A cell is recorded when it ends, after its calls. Move those out of `earlier`."""
    began, calls = cell.at - timedelta(seconds=cell.seconds), []
    for index in reversed(range(len(earlier))):
        entry = earlier[index]
        if entry.at < began:
            break
        if isinstance(entry, ToolCall) and entry.agent == cell.agent:
            calls.append(entry)
            del earlier[index]
    return cell.model_copy(update={"calls": calls[::-1]})
