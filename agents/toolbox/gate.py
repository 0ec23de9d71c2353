"""The one way to a tool. Reads run; a write runs only under a grant, and is staged otherwise."""

import asyncio
import json
import time
from collections.abc import Collection
from dataclasses import dataclass

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.budget.settings import micros
from agents.secrets import redact
from agents.toolbox import placeholders
from agents.toolbox.approvers import Approvers
from agents.toolbox.builtin.links import Links
from agents.toolbox.builtin.llm import LlmTools
from agents.toolbox.builtin.web import WebTools
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.cell_calls import CellCalls
from agents.toolbox.journal import Journal, Journaled
from agents.trace.events import Trace
from agents.types import (
    Caller,
    Json,
    OutcomeUnknown,
    Request,
    ToolError,
    Write,
    keep_ends,
)

UNKNOWN = "Outcome unknown: it was sent, but no reply came. It will not be sent again."


@dataclass(frozen=True)
class Gate:
    catalogue: Catalogue
    journal: Journal
    ledger: Ledger
    switches: Switches
    trace: Trace
    approvers: Approvers
    links: Links
    max_calls: int

    async def open(
        self, request: Request, caller: Caller, step: str, refused: Collection[str] = ()
    ) -> CellCalls:
        """Start the calls of one cell, or one direct call. Writes to `refused` tools get no card."""
        calls_left = self.max_calls - await self.trace.tool_calls(request.id)
        return CellCalls(self, request, caller, step, refused, calls_left)

    async def send_approved(self, request: Request, caller: Caller, write: Write) -> Journaled:
        """Make a call that a person approved, unless it was tried before."""
        [known] = await self.journal.numbered(request.thread, [write.number])
        if known.state != "staged":
            return known
        await self.switches.check(request.id)
        try:
            # The rules or the server may have changed while the card waited.
            entry = await self.resolve(write.tool, write.arguments, caller)
            results = await self.journal.results(request.thread, placeholders.mentioned(write.arguments))
            filled = write.model_copy(update={"arguments": placeholders.fill(write.arguments, results)})
        except ToolError as error:
            await self.journal.end(request.thread, write, "failed", str(error))
        else:
            await self.send(request, caller, entry, filled)
        return (await self.journal.numbered(request.thread, [write.number]))[0]

    async def send(self, request: Request, caller: Caller, entry: Entry, write: Write) -> Json | ToolError:
        await self.pay(caller, entry)
        sending = asyncio.ensure_future(self._send(request, caller, entry, write))
        try:
            return await asyncio.shield(sending)
        finally:
            await asyncio.wait([sending])  # Stop waits for a write in flight, so that its outcome is known.

    async def _send(self, request: Request, caller: Caller, entry: Entry, write: Write) -> Json | ToolError:
        if not await self.journal.begin(request.thread, write):
            return OutcomeUnknown(UNKNOWN)
        try:
            result = await self.invoke(caller, entry, write.arguments)
        except OutcomeUnknown as error:
            await self.journal.revoke(request.id, [write.tool])
            return OutcomeUnknown(f"{UNKNOWN} ({error})")
        except ToolError as error:
            await self.journal.end(request.thread, write, "failed", str(error))
            return error
        await self.journal.end(request.thread, write, "sent", result)
        return result

    async def pay(self, caller: Caller, entry: Entry) -> None:
        if entry.rule.price:
            await self.ledger.charge(caller, entry.name, micros(entry.rule.price))

    async def invoke(self, caller: Caller, entry: Entry, arguments: dict[str, Json]) -> Json:
        toolset = self.catalogue.toolsets[entry.server]
        started, error, result = time.monotonic(), "interrupted", None
        try:
            result = redact(await toolset.call(entry.tool.name, arguments, caller))
            error = ""
            return result
        except ToolError as failure:
            failure.args = (error := redact(str(failure)),)
            raise
        finally:
            seconds = time.monotonic() - started
            self.note("tool", caller, entry.name, arguments, error, effect=entry.effect, seconds=seconds)
            if not isinstance(toolset, LlmTools):  # A model's words supply no URL.
                await self.links.returned(caller, arguments, result)

    async def resolve(self, name: str, arguments: dict[str, Json], caller: Caller) -> Entry:
        """The tool, with the effect that it has with these arguments."""
        entry = await self.catalogue.resolve(name, caller)
        toolset = self.catalogue.toolsets[entry.server]
        if isinstance(toolset, WebTools) and await toolset.is_write(entry.tool.name, arguments, caller):
            return entry.model_copy(update={"effect": "write"})
        return entry

    def note(self, kind: str, caller: Caller, tool: str, arguments: Json, error: str, **more: Json) -> None:
        shown = keep_ends(json.dumps(arguments, ensure_ascii=False), 1000)
        details = {"tool": tool, "arguments": shown, "error": keep_ends(error, 1000) or None, **more}
        self.trace.add(
            caller.run_id, kind, caller=caller.via, user=caller.user, agent=caller.agent, **details
        )
