"""Every tool of every toolset, with its Python name and the rules that apply to it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Literal

from agents.toolbox.rules import Rule
from agents.toolbox.settings import ToolRule
from agents.toolbox.stubs import make_stub, python_names, signature
from agents.toolbox.toolset import BaseToolset, Reach
from agents.types import Caller, NoSuchTool, ServerDown, Stub, Tool, ToolError, Unavailable, Value
from agents.types.approvals import groups_among
from agents.types.audience import ASK_ELSEWHERE, Audience, Reader, Readers, Standing, may_read, why_not

MAX_PERSONAL = 200
"""How many people's own listings are kept."""


class Entry(Value):
    server: str
    tool: Tool
    stub: Stub
    effect: Literal["read", "write"]
    rule: Rule
    audience: Audience = Audience()

    @property
    def name(self) -> str:
        return self.stub.tool

    @property
    def in_code(self) -> str:
        """Its name under `tools.` in the sandbox."""
        return f"{self.stub.module}.{self.stub.function}"

    @property
    def may_open_urls(self) -> bool:
        """Unless a rule, or else its server, says that it keeps to the server's own data."""
        said = self.tool.open_world if self.rule.open_world is None else self.rule.open_world
        return said is not False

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
    def __init__(
        self,
        toolsets: Mapping[str, BaseToolset],
        rules: Mapping[str, ToolRule],
        readers: Readers | None = None,
    ) -> None:
        self.toolsets, self.readers = toolsets, readers or Readers()
        self._rules = rules
        self._modules = python_names(toolsets, reserved={"ToolError", "OutcomeUnknown"})
        self._servers = {
            name: server for server, module in self._modules.items() for name in (server, module)
        }
        self._listed = {server: _Listed() for server in toolsets}
        self._personal: dict[tuple[str, str], _Listed] = {}

    def follow(self, rules: Mapping[str, ToolRule]) -> None:
        """Use these rules from now on."""
        self._rules = rules
        self._listed = {
            server: self._updated(server, _Listed(), listed.tools) for server, listed in self._listed.items()
        }
        self._personal.clear()

    async def every_entry(self) -> list[Entry]:
        """Denied ones too."""
        return [
            entry for server in sorted(self.toolsets) for entry in (await self._list(server, None)).entries
        ]

    async def entries(self, caller: Caller | None = None) -> list[Entry]:
        """The tools that `caller` may use, by server and name. With no caller, all that are not denied."""
        listings = [await self._list(server, caller) for server in sorted(self.toolsets)]
        reader = await self.reader(caller)
        listed_entries = (entry for listed in listings for entry in listed.entries)
        return [entry for entry in listed_entries if not _refusal(entry, caller, reader)]

    async def stubs(self, caller: Caller | None = None, code: str = "") -> list[Stub]:
        """What the sandbox's `tools` is built from.

        It has the reason for each server that cannot be used, and for each closed tool that `code` names.
        """
        reasons = {}
        for server, toolset in self.toolsets.items():
            if toolset.problem:
                reasons[server] = f"its server is down: {toolset.problem}"
        if caller:
            reasons |= await self.limited_sources(caller) | await self.closed_sources(caller)
        stubs = [
            Stub(tool=server, module=self._modules[server], function="", parameters=[], doc=reason)
            for server, reason in reasons.items()
        ]
        reader, words = await self.reader(caller), set(re.findall(r"\w+", code))
        for server in sorted(self.toolsets):
            for entry in (await self._list(server, caller)).entries:
                stub, refusal = entry.stub, _refusal(entry, caller, reader)
                if not refusal:
                    stubs.append(stub)
                elif server not in reasons and {stub.module, stub.function} <= words:
                    reason = f"it {_with_way_out(refusal, entry, reader)}"
                    closed = f"{stub.module}.{stub.function}"
                    stubs.append(Stub(tool=stub.tool, module=closed, function="", parameters=[], doc=reason))
        return stubs

    async def closed_sources(self, caller: Caller) -> dict[str, str]:
        """Those that the conversation's readers close altogether, each with the reason and the fix."""
        reader = await self.reader(caller)
        if reader is None or reader.standing is not Standing.STRANGER:
            return {}
        with_open_tools = {entry.server for entry in await self.entries(caller)}
        return {
            server: f"{reader.reason}. {_way_out(reader)}"
            for server in self.toolsets
            if self.reach(server) == "source" and server not in with_open_tools
        }

    async def limited_sources(self, caller: Caller) -> dict[str, str]:
        """Those that `users` or `channels` rules keep from `caller` altogether, each with the reason."""
        return _wholly_limited(await self._limits(caller))

    async def limited_sources_and_tools(self, caller: Caller) -> dict[str, str]:
        """The same, and then the single tools of the other sources."""
        limits = await self._limits(caller)
        sources = _wholly_limited(limits)
        return sources | {
            name: _limited({name: refusal})
            for server, refusals in limits.items()
            if server not in sources
            for name, refusal in refusals.items()
            if refusal
        }

    async def _limits(self, caller: Caller) -> dict[str, dict[str, str | None]]:
        """By source and tool, why a `users` or `channels` rule keeps `caller` from it, if one does."""
        asker, limits = Reader(user=caller.user, channel=caller.channel), {}
        if self._limits_to_groups:
            reader = await self.readers.of(caller)
            asker = asker.model_copy(update={"groups": reader.groups, "doubt": reader.doubt})
        for server in sorted(self.toolsets):
            entries = [each for each in (await self._list(server, caller)).entries if not each.rule.is_denied]
            if entries:
                limits[server] = {entry.name: why_not(asker, entry.audience) for entry in entries}
        return limits

    def reach(self, server: str) -> Reach:
        return self.toolsets[server].reach

    def audience(self, name: str) -> Audience:
        """Whom `server.tool` is for. A tool whose server is gone counts as a source."""
        for server, _ in self._readings(name):
            return _audience(self.rule(name), self.reach(server))
        return _audience(self.rule(name), "source")

    async def reader(self, caller: Caller | None) -> Reader | None:
        """As far as the choice of tools depends on it."""
        if caller is None:
            return None
        if all(self.reach(server) != "source" for server in self.toolsets) and not self._limits_to_groups:
            return Reader(user=caller.user, channel=caller.channel)  # No tool depends on who else is there.
        return await self.readers.of(caller)

    async def resolve(
        self, name: str, caller: Caller | None = None, *, listed_for: Caller | None = None
    ) -> Entry:
        """The tool called `server.tool`, in the server's spelling or Python's, if `caller` may use it.

        With `listed_for` in its place no rule refuses it, but that person's own tools are found.
        """
        down, person, reader = None, caller or listed_for, await self.reader(caller)
        for server, tool in self._readings(name):
            if entry := (await self._list(server, person)).by_name.get(tool):
                if refusal := _refusal(entry, caller, reader):
                    raise _refused(entry, refusal, reader)
                return entry
            if person and self.toolsets[server].is_personal:
                await self.toolsets[server].require_account(person)
            if problem := self.toolsets[server].problem:
                down = f"{name} cannot be called, because {server} is down: {problem}"
        if down:
            raise ServerDown(down)
        entries = await self.entries(caller)
        close = [entry.name for entry in entries if name in (entry.tool.name, entry.stub.function)][:3]
        close = close or get_close_matches(name[:200], [entry.name for entry in entries], cutoff=0.7)
        close = (
            close
            or [
                entry.name
                for server, tool in self._readings(name)
                for entry in entries
                if entry.server == server and f"_{tool}_" in f"_{entry.stub.function}_"
            ][:3]
        )
        advice = f"Did you mean {' or '.join(close)}?" if close else "Names have the form server.tool."
        raise NoSuchTool(f"There is no tool {name[:200]}. {advice}")

    def rule(self, name: str) -> Rule:
        """The rules for `server.tool`, whether or not its server is up."""
        for server, tool in self._readings(name):
            known = self._listed[server].by_name.get(tool)
            return known.rule if known else self._rule(server, tool, python_names([tool])[tool])
        return Rule.merged(self._matching({name.lower()}))

    def unlisted(self, name: str) -> Entry | None:
        """By its name alone, a tool of a server that is down or has tools only for those signed in."""
        for server, tool in self._readings(name):
            if self.toolsets[server].problem or self.toolsets[server].is_personal:
                unknown = Tool(name=tool, input_schema={"additionalProperties": True})
                return self._entry(server, unknown, python_names([tool])[tool])
        return None

    def globs_for(self, entry: Entry) -> list[str]:
        """Those of the rules that match a tool."""
        return list(self._matching(self._spellings(entry.server, entry.tool.name, entry.stub.function)))

    @property
    def _limits_to_groups(self) -> bool:
        return any(groups_among(rule.users or ()) for rule in self._rules.values())

    @property
    def has_direct_only_rule(self) -> bool:
        """Whether some tool may be for the model to call, and not for code."""
        return any(set(rule.callers or ()) == {"direct"} for rule in self._rules.values())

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
        tools = tuple(await toolset.list(caller))
        if not (caller and toolset.is_personal):
            self._listed[server] = self._updated(server, self._listed[server], tools)
            return self._listed[server]
        if not tools:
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

    def _rule(self, server: str, tool: str, function: str) -> Rule:
        return Rule.merged(self._matching(self._spellings(server, tool, function)))

    def _spellings(self, server: str, tool: str, function: str) -> set[str]:
        lefts = (server, self._modules[server])
        return {f"{left}.{right}".lower() for left in lefts for right in (tool, function)}

    def _matching(self, spellings: set[str]) -> dict[str, ToolRule]:
        # An API's document writes restartService for the tool restart_service.
        parts = (spelling.rpartition(".") for spelling in spellings)
        whole = spellings | {f"{server}.{tool.replace('_', '')}" for server, _, tool in parts}
        return {
            glob: rule
            for glob, rule in self._rules.items()
            if glob.lower() in whole or any(fnmatchcase(one, glob.lower()) for one in spellings)
        }

    def _entry(self, server: str, tool: Tool, function: str) -> Entry:
        module, rule = self._modules[server], self._rule(server, tool.name, function)
        reads = rule.effect == "read" if rule.says_if_it_writes else tool.read_only
        stub = make_stub(server, tool, module, function)
        return Entry(
            server=server,
            tool=tool,
            stub=stub,
            effect="read" if reads else "write",
            rule=rule.spelled_for(stub.parameters) if rule.when else rule,
            audience=_audience(rule, self.reach(server)),
        )


def _audience(rule: Rule, reach: Reach) -> Audience:
    """Whoever names a channel in a rule has decided that all who are in it may see the tool's results."""
    is_closed_to_strangers = reach == "source" and rule.channels is None
    users = None if rule.users is None else frozenset(rule.users)
    has_groups = bool(groups_among(users or ()))
    return Audience(
        standing=Standing.ADMITTED if is_closed_to_strangers else Standing.STRANGER,
        users=None if has_groups else users,
        user_lists=frozenset([users] if users and has_groups else []),
        channels=None if rule.channels is None else frozenset(rule.channels),
    )


def _wholly_limited(limits: Mapping[str, Mapping[str, str | None]]) -> dict[str, str]:
    return {server: _limited(refusals) for server, refusals in limits.items() if all(refusals.values())}


def _limited(refusals: Mapping[str, str | None]) -> str:
    return f"it {next(iter(refusals.values()))} by the `tools` rules in the config."


def _way_out(reader: Reader) -> str:
    if reader.is_unknown:
        return "Ask again in a minute."
    return (
        f"{ASK_ELSEWHERE} To open a source here, whoever runs Dayshift adds {reader.channel} "
        "to `channels` in its `tools` rule, along with every other channel that uses it. "
        "It then works only in those, and no longer in DMs."
    )


def _refused(entry: Entry, refusal: str, reader: Reader | None) -> ToolError:
    may_pass = reader and reader.is_unknown and _is_closed_by_readers(entry, reader)
    error = Unavailable if may_pass else ToolError
    return error(f"{entry.name} {_with_way_out(refusal, entry, reader)}")


def _with_way_out(refusal: str, entry: Entry, reader: Reader | None) -> str:
    if reader and _is_closed_by_readers(entry, reader):
        return f"{refusal}. {_way_out(reader)}"
    return f"{refusal}."


def _is_closed_by_readers(entry: Entry, reader: Reader) -> bool:
    return not may_read(reader, Audience(standing=entry.audience.standing))


def _refusal(entry: Entry, caller: Caller | None, reader: Reader | None) -> str | None:
    rule = entry.rule
    if rule.is_denied:
        return "is denied by the `tools` rules in the config"
    if caller is None or reader is None:
        return None
    if caller.only is not None and entry.name not in caller.only:
        return "is not among the tools that were approved for this run"
    if refusal := why_not(reader, entry.audience):
        return refusal
    if rule.callers is not None and caller.via not in rule.callers:
        return f"is limited: it may not be called {'from code' if caller.via == 'code' else 'directly'}"
    return None
