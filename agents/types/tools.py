"""The seam to tools."""

from collections.abc import Sequence
from typing import Literal, Protocol, runtime_checkable

from pydantic import Field

from agents.types.base import Json, Micros, Value
from agents.types.requests import Request


class Caller(Value):
    """On whose behalf a tool is called."""

    run_id: str
    user: str
    channel: str
    thread: str = ""
    schedule: str | None = None
    budget: Micros | None = None
    daily_budget: Micros | None = None
    only: list[str] | None = None
    via: Literal["code", "direct"] = "code"
    agent: str = "main"
    writes: Literal["stage", "refuse", "rehearse"] = "stage"
    """What happens to a write that has no grant."""

    @classmethod
    def of(cls, request: Request) -> "Caller":
        shared = request.model_dump(
            include={"user", "channel", "thread", "schedule", "budget", "daily_budget", "only"}
        )
        return cls(run_id=request.id, writes="rehearse" if request.rehearsal else "stage", **shared)


class Tool(Value):
    """A tool as its toolset describes it."""

    name: str
    description: str = ""
    input_schema: dict[str, Json] = Field(default_factory=dict)
    output_schema: dict[str, Json] | None = None
    read_only: bool | None = None
    """The server's hint. None when it gave none."""
    open_world: bool | None = None
    """The server's hint of whether it reaches beyond the server's own data, as by opening a URL."""
    has_pages: bool = False
    """Whether its toolset answers the calls of `fn.all(...)`, as an API's does."""


class Toolset(Protocol):
    """An MCP server or a built-in set of tools."""

    @property
    def summary(self) -> str:
        """One line on what it is for."""

    @property
    def problem(self) -> str | None:
        """Why it cannot be used at present, if so."""

    async def list(self) -> Sequence[Tool]:
        """Its tools as last seen. Cheap to call."""

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        """Raises ToolError, or OutcomeUnknown when the call left and no reply came."""


class Explanation(Value):
    arguments: dict[str, Json]
    """What is staged in place of the arguments that were given."""
    summary: str
    shown: dict[str, Json] = Field(default_factory=dict)
    """What cards and the audit show in place of `arguments`, when those only name something stored."""
    before: dict[str, Json] = Field(default_factory=dict)
    """The values that it changes, in the shape of what is shown."""
    label: str = ""
    """A few words for its row on a card. Unlike a summary, they leave it open to a grant."""
    grants: list[str] = Field(default_factory=list)
    """Tools that the write gives leave to call. Their approvers must approve it."""
    teaches: bool = False
    """Whether it changes what the whole workspace knows."""


@runtime_checkable
class Explains(Protocol):
    """A toolset that says what its writes will do. One with a summary always gets a card."""

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        """Raises ToolError for a write that could not succeed."""


class Parameter(Value):
    name: str
    """A Python identifier."""
    key: str
    """The name on the wire."""
    annotation: str
    required: bool
    keeps_types: bool = False
    """Whether decimals, times and bytes in it are sent with their types, as a database needs them."""


class Stub(Value):
    """A tool as code sees it: `from tools.<module> import <function>`."""

    tool: str
    """`server.tool`, as the config and the gate name it."""
    module: str
    function: str
    """Empty for what cannot be used. Then `module` may be `module.function`, and `doc` says why."""
    parameters: list[Parameter]
    doc: str
    takes_any: bool = False
    """Whether it takes arguments besides `parameters`."""
    has_pages: bool = False
    """Whether it has `.all(...)`."""


class Staged(Value):
    """What a write returns while it waits for approval.

    In code it is a placeholder. It, or a field of it, reads as `<<write 3>>` or
    `<<write 3.user.id>>`, and the host fills those in when it sends later writes.
    """

    number: int
    is_left_out: bool = False
    """For a script that runs again: whether an earlier card had the write, and it will never be sent."""
