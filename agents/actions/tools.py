"""Finding a tool, and calling one without code."""

import json

from pydantic import Field

from agents import figures
from agents.actions.base import Action, Observation, RunContext
from agents.actions.code import open_calls
from agents.toolbox import search
from agents.toolbox.catalogue import Catalogue, Entry
from agents.types import Caller, Json, Staged, ToolError, keep_ends

DIRECT_RESULT = 4_000


async def usable(context: RunContext) -> list[Entry]:
    return await usable_by(context.gate.catalogue, context.caller)


async def usable_by(catalogue: Catalogue, caller: Caller) -> list[Entry]:
    """The tools that may be called, from code or directly."""
    callers = [caller.model_copy(update={"via": via}) for via in ("code", "direct")]
    found = {entry.name: entry for each in callers for entry in await catalogue.entries(each)}
    return [entry for entry in found.values() if entry.effect == "read" or caller.writes != "refuse"]


class FindTools(Action):
    """Search the tools by keywords, with commas between several needs. Gives imports, signatures and docs."""

    tool_name = "find_tools"
    does_work = False

    query: str

    @property
    def label(self) -> str:
        return "Looking for a tool"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return bool(context.gate.catalogue.toolsets)

    async def perform(self, context: RunContext) -> Observation:
        toolsets, uses = context.gate.catalogue.toolsets, await context.gate.usage.all()
        return Observation(text=search.find(await usable(context), self.query, toolsets, uses))


class CallTool(Action):
    """Call server.tool without code. Only when told that code cannot be used for it."""

    tool_name = "call_tool"

    name: str
    arguments: dict[str, Json] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"Calling {self.name}"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return bool(context.gate.catalogue.toolsets)

    async def perform(self, context: RunContext) -> Observation:
        if isinstance(calls := await open_calls(context, "direct"), str):
            return Observation(text=calls, failure="interrupted")
        try:
            result = await calls.call(self.name, self.arguments)
        except ToolError as error:
            await calls.check()
            return Observation(text=keep_ends(str(error), DIRECT_RESULT), failure=f"{self.name} failed")
        if isinstance(result, Staged):
            return Observation(text=f"Write {result.number} is staged, not sent.", question=calls.question())
        text = result if isinstance(result, str) else json.dumps(result, ensure_ascii=False)
        if asides := str(calls.asides):
            text = f"{text}\n{asides}"
        figures.show(context.steps.trace, context.request.id, "a tool", keep_ends(text, DIRECT_RESULT))
        return Observation(text=keep_ends(text, DIRECT_RESULT) or "[The result is empty.]")
