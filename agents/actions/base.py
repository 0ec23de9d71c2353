"""What every one of the model's tools is handed, and what it gives back."""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import ClassVar, Literal, Protocol
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, Field

from agents.durable.steps import Steps
from agents.endings import Ending
from agents.model.messages import Frame
from agents.sandbox.sandbox import Sandbox
from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from agents.toolbox.cell_calls import CellCalls
from agents.toolbox.gate import Gate
from agents.types import Caller, Json, Question, Receipt, Request, Value


class Observation(Value):
    text: str
    failure: str | None = None
    """Equal for like failures."""
    image: str | None = None
    pinned: str | None = None
    """Text that must stay in the conversation, word for word."""
    question: Question | None = None
    """Pauses the run."""


class State(BaseModel):
    """What a run keeps across its pauses. It changes only by the results of steps, so replay rebuilds it."""

    turns: int = 0
    heard: bool = False
    """Whether the request is in the conversation yet."""
    scripted: bool = False
    """Whether a script runs in place of the model."""
    ran_code: bool = False
    direct: bool = False
    """Whether the run has dropped from code to direct tool calls."""
    needs_plan: bool = False
    frame: Frame | None = None
    """Fixed at the first turn. Later news goes in messages."""
    refused: list[str] = Field(default_factory=list)
    """Tools whose writes were rejected since a person last spoke."""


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


@dataclass
class RunContext:
    request: Request
    caller: Caller
    state: State
    box: Sandbox
    gate: Gate
    steps: Steps
    check: Callable[[], Awaitable[None]]
    """Halts the run if it was stopped or cannot pay for its sandbox."""
    skills: Library
    skill_settings: Mapping[str, SkillSettings]
    team: Team | None = None
    has_variables: bool = False
    """Whether the model has reason to think that the kernel holds variables."""
    lost_variables: bool = False
    visit: CellCalls | None = None

    async def guard(self) -> None:
        if self.visit and self.visit.halt:
            raise self.visit.halt
        await self.check()

    async def receipt(self) -> Receipt:
        run_id = self.request.id
        cost, calls = await self.gate.ledger.cost(run_id), await self.gate.trace.tool_calls(run_id)
        return Receipt(cost=cost, seconds=self.steps.seconds, tool_calls=calls)

    async def outputs(self) -> dict[str, str]:
        """The version of each file in outputs/."""
        listing = await self.box.listing()
        return {path: info.version for path, info in listing.items() if path.startswith("outputs/")}

    def local_time(self, request: Request) -> datetime:
        return request.created_at.astimezone(
            ZoneInfo(request.timezone) if request.timezone else self.gate.ledger.zone
        )


class Action(BaseModel):
    """A tool of the model's. The fields are its arguments, and the docstring is what the model is told."""

    model_config = ConfigDict(extra="forbid")
    tool_name: ClassVar[str]
    does_work: ClassVar[bool] = True
    """Whether plan mode holds it back."""
    for_subagents: ClassVar[bool] = True

    @property
    def label(self) -> str:
        """What people see while it runs."""
        raise NotImplementedError

    async def perform(self, context: RunContext) -> Observation:
        raise NotImplementedError

    async def take(self, context: RunContext) -> Observation:
        return await context.steps.run(
            self.tool_name, Observation, lambda: self.perform(context), context.guard
        )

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
