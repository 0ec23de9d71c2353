"""All that the host asks of a toolset. Only `list` and `call` have no default."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from contextvars import ContextVar
from typing import Any, ClassVar, Literal, Self

from agents.findings import Finding
from agents.toolbox.validation import faults
from agents.types import Caller, Explains, Explanation, Json, Tool, ToolError, Toolset, Write

Reach = Literal["conversation", "workspace", "source"]
"""What a toolset can read: nothing of the team's beyond the caller's conversation; more of the workspace,
for which it asks `may_read` itself; or a source of data, which is closed wherever a stranger can read."""
call_effect: ContextVar[str | None] = ContextVar("call_effect", default=None)
"""During a call through the gate: whether it counts as a `read` or a `write`, after the config's rules."""


class BaseToolset(ABC):
    """One module of `tools`. The defaults are the careful ones, for tools that someone else wrote."""

    summary = ""
    """One line on what it is for."""
    cues: ClassVar[dict[str, str]] = {}
    """By tool, a regular expression for the requests that need it, where keywords would not find it."""
    usage_notes = ""
    """What the model should know. It comes with the tools."""
    problem: str | None = None
    """Why it cannot be used at present, if so."""
    remedy: str | None = None
    """What `doctor` advises for the problem. Default: to check its entry in the config."""
    needs_sign_in = False
    """Whether the problem is one that only a new sign-in mends."""
    reach: Reach = "source"
    is_personal = False
    """Whether it acts with each caller's own account. The shapes of its results are then not kept."""
    offers_data = True
    """Whether it connects the team's own data, which an answer's figures should then come from."""
    may_open_urls = True
    """Whether a read may open a URL that it is given, so that a made-up one needs a card."""
    supplies_links = True
    """False where code can make a result say anything, so that a URL in it does not count as supplied."""
    is_housekeeping = False
    """Whether few requests need it, so that its signatures are sent only with those that match."""
    has_tables = False
    """Whether it is a database, whose `listing` gives hints."""
    validates_exactly = False
    """Whether `validate` refuses only what `call` would. If not, a script's writes are not validated."""

    async def __aenter__(self) -> Self:
        """Start to connect, without waiting for it. Only the toolsets that the config names are entered."""
        return self

    async def __aexit__(self, *exception: object) -> None:
        return None

    @abstractmethod
    async def list(self, caller: Caller | None = None) -> Sequence[Tool]:
        """The tools that it has for `caller`, or else for everyone, as last seen. Cheap to call."""

    @abstractmethod
    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        """Raises ToolError, or OutcomeUnknown when the call left and no reply came."""

    async def require_account(self, caller: Caller) -> None:
        """Raise ToolError unless the account that it would use for `caller` works, here and now."""
        return

    async def is_write(self, name: str, arguments: dict[str, Json], caller: Caller) -> bool:
        """Whether these arguments make a write of a tool that otherwise reads."""
        return False

    async def is_read(self, name: str, arguments: dict[str, Json], caller: Caller) -> bool:
        """Whether they make a read of a tool that otherwise writes. A rule's `effect` overrules it."""
        return False

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        """What a write will do. One with a summary always gets a card, and is not validated again.

        Raises ToolError for a write that could not succeed.
        """
        return Explanation(arguments=arguments, summary="")

    async def validate(
        self, tool: Tool, arguments: dict[str, Json], caller: Caller, staged: Sequence[Write]
    ) -> None:
        """Raise ToolError for a write that cannot succeed, so that nobody is asked to approve it.

        `staged` are this toolset's writes ahead of it on the card. Arguments may hold their placeholders.
        """
        if found := faults(tool.input_schema, arguments):
            raise ToolError(f"Bad arguments for {tool.name}, so it was not staged. {'; '.join(found)}.")

    async def listing(self) -> Any:
        """A database's `Listing` of tables, for hints. It never fails, and does not take long.

        It is None while the tables are not known yet. It is asked for only if `has_tables`.
        """
        return None

    async def examine(self, name: str) -> Sequence[Finding]:
        """What `doctor` says of it, beside its `problem`. `name` is its name in the config."""
        return []

    async def try_reads(self, name: str, reads: Collection[str]) -> Sequence[Finding]:
        """What `doctor` learns from calling a few of `reads`, which the rules allow and put no price on."""
        return []


class _Adapter(BaseToolset):
    """A program's own toolset, which has only what the protocols in `agents.types` ask for."""

    def __init__(self, own: Toolset) -> None:
        self._own = own
        self._explainer = own if isinstance(own, Explains) else None

    @property
    def summary(self) -> str:  # type: ignore[override]
        return self._own.summary

    @property
    def problem(self) -> str | None:  # type: ignore[override]
        return self._own.problem

    async def list(self, caller: Caller | None = None) -> Sequence[Tool]:
        return await self._own.list()

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        return await self._own.call(name, arguments, caller)

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        if self._explainer:
            return await self._explainer.explain(name, arguments, caller)
        return await super().explain(name, arguments, caller)


def adapted(toolset: Toolset) -> BaseToolset:
    if isinstance(toolset, BaseToolset):
        return toolset
    return _Adapter(toolset)
