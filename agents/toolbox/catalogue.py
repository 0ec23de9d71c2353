"""Every tool of every toolset, with its Python name and the rules that apply to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Literal

from agents.toolbox.personal import Personal
from agents.toolbox.settings import ToolRule
from agents.toolbox.stubs import make_stub, python_names, signature
from agents.types import Caller, Json, NoSuchTool, ServerDown, Stub, Tool, ToolError, Toolset, Value

MAX_PERSONAL = 200
"""How many people's own listings are kept."""


class Entry(Value):
    server: str
    tool: Tool
    stub: Stub
    effect: Literal["read", "write"]
    rule: ToolRule
    """All the rules that match, merged."""

    @property
    def name(self) -> str:
        return self.stub.tool

    @property
    def in_code(self) -> str:
        """Its name under `tools.` in the sandbox."""
        return f"{self.stub.module}.{self.stub.function}"

    @property
    def signature(self) -> str:
        """One line of Python, such as `get_prices(ticker: str, days: int = 30) -> list[dict]`."""
        return signature(self.stub, self.tool)


@dataclass
class _Listed:
    """One toolset's entries, kept until its tools change."""

    tools: Sequence[Tool] = ()
    entries: list[Entry] = field(default_factory=list)
    by_name: dict[str, Entry] = field(default_factory=dict)


class Catalogue:
    def __init__(self, toolsets: Mapping[str, Toolset], rules: Mapping[str, ToolRule]) -> None:
        self.toolsets = toolsets
        self._rules = rules
        self._modules = python_names(toolsets, reserved={"ToolError", "OutcomeUnknown"})
        self._servers = {
            name: server for server, module in self._modules.items() for name in (server, module)
        }
        self._listed = {server: _Listed() for server in toolsets}
        self._personal: dict[tuple[str, str], _Listed] = {}

    async def entries(self, caller: Caller | None = None) -> list[Entry]:
        """The tools that `caller` may use, by server and name. With no caller, all that are not denied."""
        listings = [await self._list(server, caller) for server in sorted(self.toolsets)]
        return [entry for listed in listings for entry in listed.entries if not _refusal(entry, caller)]

    async def stubs(self, caller: Caller | None = None) -> list[Stub]:
        """What the sandbox's `tools` is built from. It has the reason for each server that is down."""
        return [entry.stub for entry in await self.entries(caller)] + [
            Stub(tool=server, module=self._modules[server], function="", parameters=[], doc=toolset.problem)
            for server, toolset in self.toolsets.items()
            if toolset.problem
        ]

    async def resolve(
        self, name: str, caller: Caller | None = None, *, listed_for: Caller | None = None
    ) -> Entry:
        """The tool called `server.tool`, in the server's spelling or Python's, if `caller` may use it.

        With `listed_for` in its place no rule refuses it, but that person's own tools are found.
        """
        down, person = None, caller or listed_for
        for server, tool in self._readings(name):
            if entry := (await self._list(server, person)).by_name.get(tool):
                if refusal := _refusal(entry, caller):
                    raise ToolError(f"{entry.name} {refusal}.")
                return entry
            if person and isinstance(toolset := self.toolsets[server], Personal):
                await toolset.require(person)
            if problem := self.toolsets[server].problem:
                down = f"{name} cannot be called, because {server} is down: {problem}"
        if down:
            raise ServerDown(down)
        entries = await self.entries(caller)
        close = [entry.name for entry in entries if name in (entry.tool.name, entry.stub.function)][:3]
        close = close or get_close_matches(name[:200], [entry.name for entry in entries], cutoff=0.7)
        advice = f"Did you mean {' or '.join(close)}?" if close else "Names have the form server.tool."
        raise NoSuchTool(f"There is no tool {name[:200]}. {advice}")

    def rule(self, name: str) -> ToolRule:
        """The rules for `server.tool`, whether or not its server is up."""
        for server, tool in self._readings(name):
            known = self._listed[server].by_name.get(tool)
            return known.rule if known else self._rule(server, tool, python_names([tool])[tool])
        return ToolRule()

    def _readings(self, name: str) -> list[tuple[str, str]]:
        """The names of both servers and tools may hold dots."""
        return [
            (server, spelling[len(prefix) + 1 :])
            for spelling in dict.fromkeys((name, name.removeprefix("tools.")))
            for prefix in (spelling[:at] for at, letter in enumerate(spelling[:200]) if letter == ".")
            if (server := self._servers.get(prefix)) is not None
        ]

    async def _list(self, server: str, caller: Caller | None) -> _Listed:
        toolset = self.toolsets[server]
        if not (caller and isinstance(toolset, Personal)):
            tools = tuple(await toolset.list())
            self._listed[server] = self._updated(server, self._listed[server], tools)
            return self._listed[server]
        if not (tools := tuple(await toolset.list_for(caller))):
            return _Listed()
        key = server, caller.user
        self._personal[key] = listed = self._updated(server, self._personal.pop(key, _Listed()), tools)
        if len(self._personal) > MAX_PERSONAL:
            del self._personal[next(iter(self._personal))]
        return listed

    def _updated(self, server: str, known: _Listed, tools: Sequence[Tool]) -> _Listed:
        if known.tools is tools or known.tools == tools:
            known.tools = tools
            return known
        unique = {tool.name: tool for tool in tools}
        functions = python_names(unique)
        entries = [self._entry(server, unique[name], functions[name]) for name in sorted(unique)]
        by_name = {name: entry for entry in entries for name in (entry.tool.name, entry.stub.function)}
        return _Listed(tools, entries, by_name)

    def _rule(self, server: str, tool: str, function: str) -> ToolRule:
        lefts = (server, self._modules[server])
        spellings = {f"{left}.{right}".lower() for left in lefts for right in (tool, function)}
        merged: dict[str, Json] = {}
        for glob, rule in self._rules.items():
            if glob.lower() in spellings or any(fnmatchcase(one, glob.lower()) for one in spellings):
                merged |= rule.model_dump(exclude_unset=True)
        return ToolRule(**merged)

    def _entry(self, server: str, tool: Tool, function: str) -> Entry:
        module, rule = self._modules[server], self._rule(server, tool.name, function)
        reads = rule.effect == "read" or (rule.effect is None and tool.read_only)
        stub = make_stub(server, tool, module, function)
        return Entry(server=server, tool=tool, stub=stub, effect="read" if reads else "write", rule=rule)


def _refusal(entry: Entry, caller: Caller | None) -> str | None:
    rule = entry.rule
    if rule.effect == "deny":
        return "is denied by the `tools` rules in the config"
    if caller is None:
        return None
    if caller.only is not None and entry.name not in caller.only:
        return "is not among the tools that were approved for this run"
    if rule.channels is not None and caller.channel not in rule.channels:
        return "is limited to other channels"
    if rule.users is not None and caller.user not in rule.users:
        return "is limited to other users"
    if rule.callers is not None and caller.via not in rule.callers:
        return f"is limited: it may not be called {'from code' if caller.via == 'code' else 'directly'}"
    return None
