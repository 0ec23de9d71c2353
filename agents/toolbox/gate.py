"""The one way to a tool. Reads run; a write runs only under a grant, and is staged otherwise."""

import asyncio
import json
import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.budget.settings import micros
from agents.secrets import redact, redact_result
from agents.toolbox.approvers import Approvers
from agents.toolbox.builtin.links import NOT_SUPPLIED, Links
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.fire_calls import CallSummary, FireCalls
from agents.toolbox.grants import Grants
from agents.toolbox.journal import Journal, Journaled
from agents.toolbox.provenance import Provenance
from agents.toolbox.sightings import Sightings
from agents.toolbox.sign_in.errors import SignInNeeded
from agents.toolbox.toolset import call_effect
from agents.toolbox.usage import Usage, Use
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
    placeholders,
)
from agents.types.approvals import Approval
from agents.types.audience import MEMBERS, Audience, Reader, may_read
from agents.types.origins import RECHECK

UNKNOWN = "Outcome unknown: it was sent, but no reply came. It will not be sent again."


@dataclass(eq=False)
class Tally:
    """The tool calls of one run, its subagents' included."""

    made: int = 0
    by_tool: Counter[str] = field(default_factory=Counter)
    lookalikes: set[str] = field(default_factory=set)
    """Lines of results that read as masked, but came so from their tool. They may be written back."""
    stored: CallSummary = field(default_factory=CallSummary)
    """For a fire: what is stored of its calls, so that only a call that adds to it costs a commit."""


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
    provenance: Provenance
    max_calls: int
    sightings: Sightings = field(default_factory=Sightings)
    _tallies: WeakValueDictionary[str, Tally] = field(default_factory=WeakValueDictionary)

    def tally(self, run_id: str) -> Tally:
        """The same for as long as anything holds it."""
        return self._tallies.setdefault(run_id, Tally())

    @property
    def grants(self) -> Grants:
        return Grants(self.journal, self.approvers, self.trace)

    async def send_approved(self, caller: Caller, write: Write, approvals: Collection[Approval]) -> Journaled:
        """Make a call that people approved, unless it was tried before.

        It comes back still `staged`, with its arguments filled in, if the rules now ask for other approvals.
        """
        [known] = await self.journal.numbered(caller.thread, [write.number])
        if known.state != "staged":
            return known
        await self.switches.check(caller.run_id)
        try:
            # The rules or the server may have changed while the card waited.
            results = await self.journal.results(caller.thread, placeholders.mentioned(write.arguments))
            filled = write.model_copy(update={"arguments": placeholders.fill(write.arguments, results)})
            entry = await self.resolve(write.tool, write.replaced | write.arguments, caller)
            self.approvers.ruling(filled).raise_if_denied(entry.name)
        except SignInNeeded:
            raise  # It stays approved, and goes after the sign-in.
        except ToolError as error:
            await self.journal.end(caller.thread, write, "failed", str(error))
        else:
            if not (write.teaches or self.approvers.is_met(filled, approvals, caller.user)):
                return known.model_copy(update={"arguments": filled.arguments})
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
        self.sightings.note_write(caller.run_id, write)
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
        reader = await self._note_origin(caller, entry)
        started, result = time.monotonic(), None
        error: ToolError | None = ToolError("interrupted")
        effect = call_effect.set(entry.effect)
        try:
            result = await toolset.call(entry.tool.name, arguments, caller)
            result, lookalikes = redact_result(result)
            self.tally(caller.run_id).lookalikes |= lookalikes
            error = None
            is_from_outside = toolset.supplies_links and toolset.reach != "conversation"
            if entry.effect == "read" and is_from_outside:  # Code cannot choose what such a result says.
                self.sightings.note_read(caller.run_id, entry, arguments, result)
            return result
        except ToolError as failure:
            error, failure.args = failure, (redact(str(failure)),)
            raise
        finally:
            call_effect.reset(effect)
            seconds = time.monotonic() - started
            self.note("tool", caller, entry.name, arguments, error, effect=entry.effect, seconds=seconds)
            await self.count_for_fire(caller, entry.name, error)
            if error is None:
                (calls := self.tally(caller.run_id).by_tool)[entry.name] += 1
                is_shared = toolset.supplies_links and not toolset.is_personal
                self.usage.note(
                    entry.name, calls[entry.name], arguments, result if is_shared else None, reader
                )
            if toolset.supplies_links:
                await self.links.returned(caller, arguments, result)

    async def _note_origin(self, caller: Caller, entry: Entry) -> Reader | None:
        """Keep what the run is about to read for those who may. Returns its reader, if that matters."""
        reach = self.catalogue.reach(entry.server)
        reader = None if reach == "conversation" else await self.catalogue.readers.of(caller)
        allowed = entry.audience
        audience = Audience(users=allowed.users, user_lists=allowed.user_lists, tools=frozenset([entry.name]))
        if reader and reach == "workspace" and may_read(reader, MEMBERS):
            audience = audience.narrowed(MEMBERS)
        await self.provenance.narrow(caller.run_id, audience)
        return reader

    async def uses(self, caller: Caller) -> dict[str, Use]:
        """How often each tool is used, with the shapes that the caller's conversation may know."""
        return await self.usage.all(await self.catalogue.reader(caller))

    async def resolve(self, name: str, arguments: dict[str, Json], caller: Caller) -> Entry:
        """The tool, with the effect that it has with these arguments.

        A write's cases are looked at later, once its toolset has filled in the defaults.
        """
        entry = await self.catalogue.resolve(name, caller)
        if not await self.only_reads(entry, arguments, caller):
            return _with_effect(entry, "write")
        entry.rule.for_call(arguments).raise_if_denied(entry.name)
        return _with_effect(entry, "read")

    async def only_reads(self, entry: Entry, arguments: dict[str, Json], caller: Caller) -> bool:
        if not await self._is_read_by_itself(entry, arguments, caller):
            return False
        if any(terms.makes_write for terms in entry.rule.for_call(arguments).terms):
            return False
        return not await self._is_write_now(entry, arguments, caller)

    async def opens_made_up_url(self, name: str, arguments: dict[str, Json], caller: Caller) -> bool:
        """For the card of a staged call: whether it is a read, whose arguments name such an address."""
        is_read = await self._is_read_by_itself(await self.catalogue.resolve(name, caller), arguments, caller)
        return is_read and await self.links.has_made_up(caller.thread, arguments)

    async def _is_read_by_itself(self, entry: Entry, arguments: dict[str, Json], caller: Caller) -> bool:
        """It is also one where its toolset says that these arguments make it one, and no rule differs."""
        if entry.effect == "read" or entry.rule.says_if_it_writes:
            return entry.effect == "read"
        return await self.catalogue.toolsets[entry.server].is_read(entry.tool.name, arguments, caller)

    async def _is_write_now(self, entry: Entry, arguments: dict[str, Json], caller: Caller) -> bool:
        toolset = self.catalogue.toolsets[entry.server]
        if await toolset.is_write(entry.tool.name, arguments, caller):
            return True
        may_open_urls = toolset.may_open_urls and entry.may_open_urls
        if not (may_open_urls and await self.links.has_made_up(caller.thread, arguments)):
            return False
        if caller.writes == "refuse":
            raise ToolError(NOT_SUPPLIED)
        return True

    async def count_for_fire(self, caller: Caller, tool: str, error: ToolError | None) -> None:
        if caller.schedule is None or caller.agent == RECHECK:
            return
        tally, call = self.tally(caller.run_id), CallSummary.of(tool, error)
        if tally.stored.followed_by(call) != tally.stored:
            tally.stored = await FireCalls(self.journal.database).add(caller.run_id, call)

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


def _with_effect(entry: Entry, effect: str) -> Entry:
    return entry if entry.effect == effect else entry.model_copy(update={"effect": effect})
