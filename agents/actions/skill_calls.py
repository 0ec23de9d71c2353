"""What the kernel and a skill's scripts ask of the host during a cell.

These are no tools. Only `read` reaches outside, and it goes through the gate.
"""

from dataclasses import dataclass, field
from itertools import accumulate
from typing import Annotated

from pydantic import Field, NonNegativeInt, PositiveInt, TypeAdapter, ValidationError, validate_call

from agents.actions.base import RunContext
from agents.model.chat import PROVIDER_OVERHEAD, THINKING_TOKENS
from agents.runbooks.library import NoSuchRunbook
from agents.runbooks.parameters import WrongArgument
from agents.runbooks.runbook import Runbook
from agents.sandbox.cells import OnCall
from agents.toolbox.extra_content import Cut
from agents.trace.transcript import MAIN
from agents.types import Json, Staged, ToolError, Value, keep_ends
from agents.types.audience import MEMBERS

PREFIX = "host:"
MAX_REPLY = 30_000
MAX_PROSE = 200_000
WRITE_NUMBERS = TypeAdapter[list[int]](
    Annotated[list[Annotated[int, Field(gt=0, lt=10**9)]], Field(max_length=5000)]
)
WRITING = (2, 15_000, 2000)
"""What is kept back to write a report: so many turns, each of so many tokens in and out."""


class Read(Value):
    tool: str
    arguments: dict[str, Json]


class WantedRunbook(Value):
    name: str
    args: dict[str, Json]
    times: dict[str, str]
    """In ISO form, for the parameters of these names if it has them."""
    dates: dict[str, str]
    """The same, for a parameter that is a date."""


@dataclass
class SkillCalls:
    context: RunContext
    reply: str = ""
    """To be the run's answer."""
    prose: str = ""
    """The narratives of the reports that were saved."""
    cuts: list[Cut] = field(default_factory=list)
    """The cell's own list."""

    async def call(self, name: str, arguments: dict[str, Json]) -> Json:
        if not (method := getattr(self, f"_on_{name.removeprefix(PREFIX)}", None)):
            raise ToolError(f"The host has no {name}.")
        try:
            return await validate_call(method)(**arguments)
        except ValidationError as error:
            raise ToolError(str(error)) from None

    async def _on_has_model(self) -> bool:
        return True

    async def _on_reply(self, text: Annotated[str, Field(pattern=r"\S", max_length=MAX_REPLY)]) -> bool:
        if self.context.caller.agent == MAIN:
            self.reply = text
        return bool(self.reply)

    async def _on_count_cuts(self) -> int:
        return len(self.cuts)

    async def _on_take_cuts(self, after: NonNegativeInt) -> list[str]:
        """For a report to name as its gaps, since it is posted from a later cell than the one that reads."""
        taken = [cut.missing for cut in self.cuts[after:]]
        del self.cuts[after:]
        return taken

    async def _on_check(self, prose: str) -> None:
        self.prose = keep_ends(f"{self.prose}\n\n{prose}".strip(), MAX_PROSE)

    async def _on_returned(self, urls: Annotated[list[str], Field(max_length=1000)]) -> list[str]:
        return await self.context.gate.links.real(self.context.caller.thread, urls)

    async def _on_affordable(
        self, sizes: Annotated[list[NonNegativeInt], Field(max_length=100)], max_tokens: PositiveInt
    ) -> int:
        """How many `llm` prompts of these bytes can go at once, and at their worst leave enough to write."""
        context, (turns, sent, written) = self.context, WRITING
        writer, reader = context.model, context.small_model
        if not reader.provider.is_configured:
            return 0
        await reader.prepare()
        left = min(ceiling.limit - ceiling.spent for ceiling in await context.ledger.ceilings(context.caller))
        left -= turns * writer.price.worst(sent, written)
        most = max_tokens + THINKING_TOKENS * reader.provider.may_think
        costs = accumulate(reader.price.worst(size + 2 * PROVIDER_OVERHEAD, most) for size in sizes)
        return sum(cost <= left for cost in costs)


async def route(
    context: RunContext, skill: SkillCalls | None, tools: OnCall, name: str, arguments: dict[str, Json]
) -> Json | Staged:
    """A script's cell has no `skill`, and its questions about the model get no answer."""
    if not name.startswith(PREFIX):
        return await tools(name, arguments)
    if name == f"{PREFIX}writes":
        return await _writes(context, arguments.get("numbers"))
    try:
        if name == f"{PREFIX}read":
            return await _read(context, tools, Read.model_validate(arguments))
        if name == f"{PREFIX}runbook":
            return await _runbook(context, WantedRunbook.model_validate(arguments))
    except ValidationError as error:
        raise ToolError(str(error)) from None
    return await skill.call(name, arguments) if skill else None


async def _read(context: RunContext, tools: OnCall, call: Read) -> Json | Staged:
    """Make a call only if the gate takes it for a read."""
    caller = context.caller.model_copy(update={"via": "code"})
    try:
        entry = await context.gate.resolve(call.tool, call.arguments, caller)
    except ToolError as error:
        await context.gate.count_for_fire(caller, call.tool, error)
        raise ToolError(str(error)) from None  # A missing sign-in must not pause the run either.
    if entry.effect != "read":
        raise ToolError(f"{entry.name} is a write, and what a report runs may only read.")
    return await tools(call.tool, call.arguments)


async def note_runbook(context: RunContext, runbook: Runbook) -> None:
    """Before a run uses one: its links count as supplied, and one saved from chat is only for members."""
    if runbook.version:
        await context.gate.provenance.narrow(context.request.id, MEMBERS)
    await context.gate.links.trust(context.request.thread, runbook.script)


async def _runbook(context: RunContext, wanted: WantedRunbook) -> Json:
    """Its script and its checked arguments, for a report to run in its own cell."""
    try:
        runbook = (await context.runbooks.seen_by(context.caller)).get(wanted.name)
        taken, took = {}, ""
        for parameter in runbook.parameters:
            kind, offered = ("dates", wanted.dates) if parameter.kind == "date" else ("times", wanted.times)
            if parameter.name in offered and parameter.name not in wanted.args:
                taken[parameter.name], took = offered[parameter.name], kind
        call = runbook.call(taken | wanted.args)
    except (NoSuchRunbook, WrongArgument) as error:
        raise ToolError(str(error)) from None
    await note_runbook(context, runbook)
    arguments = [each.model_dump() for each in call.arguments]
    return {"script": runbook.script, "arguments": arguments, "took": took}


async def _writes(context: RunContext, numbers: Json) -> Json:
    """What became of the writes whose placeholders the kernel still holds."""
    try:
        asked = WRITE_NUMBERS.validate_python(numbers)
    except ValidationError as error:
        raise ToolError(str(error)) from None
    journal, caller = context.gate.journal, context.caller
    writes = await journal.numbered(caller.thread, await journal.open_to(caller, asked))
    return [write.model_dump(include={"number", "state", "result"}) for write in writes]
