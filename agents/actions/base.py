"""What every one of the model's tools is handed, and what it gives back."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cache
from typing import ClassVar, Literal, Protocol

from pydantic import BaseModel, ConfigDict, Field

from agents.budget.ledger import Ledger
from agents.durable.steps import Guard, Steps
from agents.endings import Ending
from agents.figures import Checker
from agents.model.chat import Model
from agents.model.messages import Message, Part, PromptPrefix
from agents.runbooks.library import RunbookLibrary
from agents.sandbox.sandbox import Sandbox
from agents.settings import Limits
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.gate import Gate, Tally
from agents.types import Caller, Json, Question, Request, Value, Write, WritesPause
from agents.types.audience import EVERYONE, Audience
from agents.types.jobs import RunbookCall
from agents.types.origins import Made, Origin

OVERTAKEN = "[The requester has just said more, so no card was posted. Read that, then ask again if need be.]"


class StartedRunbook(Value):
    """One that the model has started."""

    code: str
    call: RunbookCall
    reports_back: bool
    """Whether the model then reads its output. If not, that is the answer."""


class Observation(Value):
    text: str
    failure: str | None = None
    """Equal for like failures."""
    image: str | None = None
    pinned: str | None = None
    """Text that must stay in the conversation, word for word."""
    question: Question | None = None
    """Pauses the run."""
    all_calls_failed: bool = False
    """Whether its cell called tools and got only errors, even if the code caught them."""
    prose: str = ""
    """Words of the model's that people will read outside the answer. They are checked with it."""
    answer: str = ""
    """What a skill handed over, to end the run with."""
    status_line: str | None = None
    """What the code gave to `tools.run.status`."""
    runbook: StartedRunbook | None = None
    """Takes the run over."""
    audience: Audience = EVERYONE
    """Which of the thread's later speakers may read `text`, if it tells of tools that not all may use."""


class State(BaseModel):
    """What a run keeps across its pauses. It changes only by the results of steps, so replay rebuilds it."""

    turns: int = 0
    heard: bool = False
    """Whether the request is in the conversation yet."""
    scripted: bool = False
    """Whether a script runs in place of the model."""
    woken: bool = False
    """Whether that script has ended, and asked for the model."""
    ran_code: bool = False
    """Whether its latest cell ended well."""
    direct: bool = False
    """Whether the run has dropped from code to direct tool calls."""
    needs_plan: bool = False
    sent_back: bool = False
    """Whether an answer has gone back to the model for its figures."""
    frame: PromptPrefix | None = None
    """Fixed at the first turn. Later news goes in messages."""
    refused: list[str] = Field(default_factory=list)
    """Tools whose writes were rejected since a person last spoke."""
    unsent: WritesPause | None = None
    """The rest of a batch that stopped. It is asked again once the model has read the error and answered."""
    failures_told: int = 0
    """How many of the run's failed writes people have been told of."""
    unknown_told: int = 0
    """The same, for writes whose outcome is unknown."""
    has_sent: bool = False
    """Whether a write had been sent by its last pause."""
    left_out: list[int] = Field(default_factory=list)
    """The numbers of the writes that an approval did not cover."""
    goes_on: bool = False
    """Whether its script has paused, and so runs again after each pause."""
    printed: str = ""
    """What that script had printed when it began to wait. It is shown if the run is stopped there."""
    held_files: list[str] = Field(default_factory=list)
    """The files that it has made. They are posted when it ends."""
    runbook: StartedRunbook | None = None
    status_line: str = ""
    live: str = ""
    """As in `Progress`."""
    notices: list[str] = Field(default_factory=list)
    """What the host adds to the next outcome, whatever the model says."""


class RunLimits(Value):
    """The limits that decide which step comes next."""

    steps: int
    seconds: float
    subagents: int

    @classmethod
    def of(cls, limits: Limits) -> "RunLimits":
        return cls.model_validate(limits, from_attributes=True)


class Task(Value):
    prompt: str
    kind: Literal["research", "general"] = "general"


class Team(Protocol):
    """A run's subagents."""

    uncollected: list[int]

    @property
    def room(self) -> int:
        """How many more may start."""

    async def spawn(self, task: Task) -> int: ...

    async def collect(self, ids: Sequence[int]) -> dict[int, tuple[Task, Ending]]: ...


class LaterMessages(Protocol):
    """The requester's later messages."""

    is_open: bool

    async def has_news(self) -> bool: ...

    async def has_edit(self) -> bool:
        """Whether they have changed the words that the run is working on."""

    async def overtakes(self, question: Question) -> bool:
        """Whether they have said something that must be read before this is asked."""

    async def take_in(self, guard: Guard) -> None:
        """Add them to the history."""


@dataclass(frozen=True)
class ScriptUse:
    """What a script asked of the host."""

    called: set[str]
    staged: list[Write]
    woke: bool


@dataclass(frozen=True)
class Replay:
    """What the code that staged a card did when it was rehearsed again."""

    writes: Sequence[Made] = ()
    results: Sequence[str] = ()
    """Of its reads, as JSON."""
    failure: str = ""
    """The kind of error that it raised on the fresh data."""
    obstacle: str = ""
    """Why it could not be rehearsed, or not in full, as a clause."""
    lacks_answer: bool = False
    """Whether it asked the model something that it had not asked the first time."""


Rehearse = Callable[[Origin, timedelta], Awaitable[Replay]]
"""Takes how far to move the old clock."""


async def _no_hints(words: str) -> list[Part]:
    return []


async def _unseen(title: str) -> None:
    """Nobody watches a rehearsal."""


async def _nothing_to_do() -> None:
    """For a context whose messages already hold the request, or that has not been waiting."""


@dataclass
class RunContext:
    """What the driver, an action or a card is handed."""

    request: Request
    caller: Caller
    state: State
    sandbox: Sandbox
    steps: Steps
    gate: Gate
    ledger: Ledger
    skills: Library
    runbooks: RunbookLibrary
    skill_settings: Mapping[str, SkillSettings]
    model: Model
    """The one that does the work."""
    small_model: Model
    actions: Sequence[type["Action"]]
    limits: RunLimits
    calls: Tally
    guard: Guard
    """Halts the run if it was stopped or cannot pay for its sandbox."""
    messages: list[Message] = field(default_factory=list)
    """The conversation."""
    read_request: Callable[[], Awaitable[None]] = _nothing_to_do
    """Adds the request to the conversation."""
    find_hints: Callable[[str], Awaitable[list[Part]]] = _no_hints
    """The tools, skills and runbooks that fit these words. Call it in a step."""
    report: Callable[[str], Awaitable[None]] = _unseen
    """Shows people what is under way."""
    show_status: Callable[[str], None] = lambda text: None
    end_wait: Callable[[], Awaitable[None]] = _nothing_to_do
    """Call this in a step when a wait turns out to be over. Until then, people are shown no progress."""
    team: Team | None = None
    inbox: LaterMessages | None = None
    checker: Checker | None = None
    instructions: str = ""
    """The workspace's and the channel's, for the system prompt."""
    can_ask: bool = False
    """Whether someone is there to answer a question."""
    has_variables: bool = False
    """Whether the model has reason to think that the kernel holds variables."""
    script_calls: ScriptUse | None = None
    """Set when a script has run. A replay does not bring back what it called or staged."""
    rehearse: Rehearse | None = None
    """For the recheck of a card that has waited more than `recheck_seconds`."""
    recheck_seconds: float = 0


class Action(BaseModel):
    """A tool of the model's. The fields are its arguments, and the docstring is what the model is told."""

    model_config = ConfigDict(extra="forbid")
    tool_name: ClassVar[str]
    does_work: ClassVar[bool] = True
    """Whether plan mode holds it back."""
    for_subagents: ClassVar[bool] = True
    for_rehearsals: ClassVar[bool] = False
    """Whether a rehearsal has it although a subagent does not."""

    @property
    def label(self) -> str:
        """What people see while it runs."""
        raise NotImplementedError

    async def perform(self, context: RunContext) -> Observation:
        """The work, which is recorded as one step."""
        raise NotImplementedError

    async def take(self, context: RunContext) -> Observation:
        """Override this only for what must happen between steps."""

        async def step() -> Observation:
            seen = await self.perform(context)
            if seen.question and context.inbox and await context.inbox.overtakes(seen.question):
                return seen.model_copy(update={"question": None, "text": f"{seen.text}\n{OVERTAKEN}"})
            return seen

        seen: Observation = await context.steps.run(self.tool_name, Observation, step, context.guard)
        if seen.status_line is not None:
            context.state.status_line = seen.status_line
        return seen

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return True

    @classmethod
    @cache
    def describe(cls) -> dict[str, Json]:
        schema = cls.model_json_schema()
        description = " ".join(inspect.cleandoc(schema.pop("description")).split())
        return {"name": cls.tool_name, "description": description, "input_schema": _lean(schema, schema)}


def _lean(node: Json, root: dict[str, Json]) -> Json:
    """A schema without the titles, defaults and references that cost tokens on every call."""
    if isinstance(node, list):
        return [_lean(item, root) for item in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        return _lean(root["$defs"][node["$ref"].rpartition("/")[2]], root)
    return {
        key: {name: _lean(item, root) for name, item in value.items()}
        if key == "properties"
        else _lean(value, root)
        for key, value in node.items()
        if key not in ("title", "default", "minItems", "$defs") and not isinstance(value, bool)
    }
