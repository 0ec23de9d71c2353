"""What carries out a request. `Request.job` gives one of these."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from agents.types.base import Json, Value

Word = Literal["stop", "new", "files", "help", "runbooks", "refused"]


class Argument(Value):
    name: str
    value: Json
    kind: str = ""
    """Its parameter's type. Empty until it has been checked against the runbook's signature."""


class RunbookCall(Value):
    name: str
    arguments: list[Argument] = Field(default_factory=list)
    is_incomplete: bool = False
    """Whether an argument turned out to be missing or wrong."""

    @classmethod
    def of(cls, name: str, values: dict[str, Json]) -> "RunbookCall":
        return cls(name=name, arguments=[Argument(name=key, value=value) for key, value in values.items()])

    @property
    def values(self) -> dict[str, Json]:
        return {argument.name: argument.value for argument in self.arguments}


@dataclass(frozen=True)
class Ask:
    """The model works until it has an answer."""


@dataclass(frozen=True)
class Script:
    """Python runs in place of the model."""

    code: str
    may_wake: bool = False
    """Whether it can hand the request on to the model when it ends."""
    runbook: RunbookCall | None = None
    """What its `main` is called with, if it is a runbook."""


@dataclass(frozen=True)
class Skill:
    """The skill is loaded first. Then `script` runs, or else the model; with no model, the skill's own."""

    name: str
    script: Script | None = None


@dataclass(frozen=True)
class Keyword:
    """The host answers by itself. A request that it will not carry out has the word `refused`."""

    word: Word


Work = Ask | Script | Skill
"""What needs a sandbox and a budget."""
Job = Work | Keyword
