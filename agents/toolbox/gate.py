"""The one way to a tool. Reads run; a write runs only under a grant, and is staged otherwise."""

import asyncio
import json
import time
from collections import Counter
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.budget.settings import micros
from agents.secrets import redact
from agents.toolbox import placeholders
from agents.toolbox.approvers import Approvers
from agents.toolbox.builtin.base import Builtin
from agents.toolbox.builtin.links import Links
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.journal import Journal, Journaled
from agents.toolbox.personal import SignInNeeded
from agents.toolbox.usage import Usage
from agents.trace.events import Trace
from agents.types import (
    Caller,
    Json,
    OutcomeUnknown,
    ResultTooLarge,
    ServerDown,
    ToolError,
    Unavailable,
    Write,
    keep_ends,
)

UNKNOWN = "Outcome unknown: it was sent, but no reply came. It will not be sent again."


@dataclass(eq=False)
class Tally:
    """The tool calls of one run, its subagents' included."""

    made: int = 0
    by_tool: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True)
class Gate:
    catalogue: Catalogue
    journal: Journal
    ledger: Ledger
    switches: Switches
    trace: Trace
    approvers: Approvers
    links: Links
    usage: Usage
    max_calls: int
    _tallies: WeakValueDictionary[str, Tally] = field(default_factory=WeakValueDictionary)

    def tally(self, run_id: str) -> Tally:
        """The same for as long as anything holds it."""
        return self._tallies.setdefault(run_id, Tally())

    async def send_approved(self, caller: Caller, write: Write) -> Journaled:
        """Make a call that a person approved, unless it was tried before."""
        [known] = await self.journal.numbered(caller.thread, [write.number])
        if known.state != "staged":
            return known
        await self.switches.check(caller.run_id)
        try:
            # The rules or the server may have changed while the card waited.
            entry = await self.resolve(write.tool, write.arguments, caller)
            results = await self.journal.results(caller.thread, placeholders.mentioned(write.arguments))
            filled = write.model_copy(update={"arguments": placeholders.fill(write.arguments, results)})
        except SignInNeeded:
            raise  # It stays approved, and goes after the sign-in.
        except ToolError as error:
            await self.journal.end(caller.thread, write, "failed", str(error))
        else:
            await self.send(caller, entry, filled)
        return (await self.journal.numbered(caller.thread, [write.number]))[0]

    async def send(self, caller: Caller, entry: Entry, write: Write) -> Json | ToolError:
        if entry.rule.price:
            # Not by the write's number: a cell that runs again after a crash gives it a new one.
            place = len(await self.journal.attempted_by(caller.run_id))
            await self.pay(caller, entry, key=f"{caller.run_id}/{place}/{entry.name}")
        sending = asyncio.ensure_future(self._send(caller, entry, write))
        try:
            return await asyncio.shield(sending)
        finally:
            await asyncio.wait([sending])  # Stop waits for a write in flight, so that its outcome is known.

    async def _send(self, caller: Caller, entry: Entry, write: Write) -> Json | ToolError:
        if not await self.journal.begin(caller.thread, write):
            return OutcomeUnknown(UNKNOWN)
        try:
            result = await self.invoke(caller, entry, write.arguments)
        except SignInNeeded as needed:
            if needed.may_repeat:
                await self.journal.end(caller.thread, write, "staged", None)
            else:
                await self.journal.end(caller.thread, write, "failed", "It needed more permissions.")
            raise
        except OutcomeUnknown as error:
            await self.journal.revoke(caller.run_id, [write.tool])
            return OutcomeUnknown(f"{UNKNOWN} ({error})")
        except ToolError as error:
            await self.journal.end(caller.thread, write, "failed", str(error))
            return error
        await self.journal.end(caller.thread, write, "sent", result)
        return result

    async def pay(self, caller: Caller, entry: Entry, key: str | None = None) -> None:
        if entry.rule.price:
            await self.ledger.charge(caller, entry.name, micros(entry.rule.price), key)

    async def invoke(self, caller: Caller, entry: Entry, arguments: dict[str, Json]) -> Json:
        toolset = self.catalogue.toolsets[entry.server]
        started, result = time.monotonic(), None
        error: ToolError | None = ToolError("interrupted")
        try:
            result = redact(await toolset.call(entry.tool.name, arguments, caller))
            error = None
            return result
        except ToolError as failure:
            error, failure.args = failure, (redact(str(failure)),)
            raise
        finally:
            seconds = time.monotonic() - started
            self.note("tool", caller, entry.name, arguments, error, effect=entry.effect, seconds=seconds)
            is_its_own = not isinstance(toolset, Builtin) or toolset.supplies_links
            if error is None:
                (calls := self.tally(caller.run_id).by_tool)[entry.name] += 1
                is_shared = is_its_own and not getattr(toolset, "is_personal", False)
                self.usage.note(entry.name, calls[entry.name], arguments, result if is_shared else None)
            if is_its_own:
                await self.links.returned(caller, arguments, result)

    async def resolve(self, name: str, arguments: dict[str, Json], caller: Caller) -> Entry:
        """The tool, with the effect that it has with these arguments."""
        entry = await self.catalogue.resolve(name, caller)
        toolset = self.catalogue.toolsets[entry.server]
        if isinstance(toolset, Builtin) and await toolset.is_write(entry.tool.name, arguments, caller):
            return entry.model_copy(update={"effect": "write"})
        return entry

    def note(
        self, kind: str, caller: Caller, tool: str, arguments: Json, error: ToolError | None, **more: Json
    ) -> None:
        shown = keep_ends(json.dumps(arguments, ensure_ascii=False), 1000)
        details = {"tool": tool, "arguments": shown, "error": error and keep_ends(str(error), 1000), **more}
        if isinstance(error, Unavailable) and not isinstance(error, ResultTooLarge):
            details["fault"] = "down" if isinstance(error, ServerDown) else "unavailable"
        self.trace.add(
            caller.run_id, kind, caller=caller.via, user=caller.user, agent=caller.agent, **details
        )
