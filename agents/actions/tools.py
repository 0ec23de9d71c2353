"""Finding a tool, and calling one without code."""

import json

from pydantic import Field

from agents import figures
from agents.actions.base import Action, Observation, RunContext
from agents.actions.code import open_calls
from agents.toolbox import search
from agents.toolbox.catalogue import Entry
from agents.types import Json, Staged, ToolError, keep_ends

DIRECT_RESULT = 4_000


async def usable(context: RunContext) -> list[Entry]:
    """The tools that this run may call, from code or directly."""
    callers = [context.caller.model_copy(update={"via": via}) for via in ("code", "direct")]
    found = {
        entry.name: entry for caller in callers for entry in await context.gate.catalogue.entries(caller)
    }
    return [entry for entry in found.values() if entry.effect == "read" or context.caller.writes != "refuse"]


class FindTools(Action):
    """Search the tools by keywords. Gives imports, signatures and docs."""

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
        return Observation(text=search.find(await usable(context), self.query))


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
        figures.show(context.steps.trace, context.request.id, "a tool", keep_ends(text, DIRECT_RESULT))
        return Observation(text=keep_ends(text, DIRECT_RESULT) or "[The result is empty.]")
