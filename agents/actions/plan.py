from pydantic import BaseModel, Field

from agents.actions.base import Action, Observation, RunContext
from agents.actions.tools import usable
from agents.toolbox.catalogue import Entry
from agents.types import Allowance, Json, PlanPause, ToolError


class Fixed(BaseModel):
    count: int
    arguments: dict[str, Json] = Field(default_factory=dict)


class ProposePlan(Action):
    """Ask a person to approve a plan. `allow` maps server.tool to how many writes may then run at once,
    with real results, or to a count and the arguments that each must have."""

    tool_name = "propose_plan"
    does_work = False
    for_subagents = False

    summary: str
    steps: list[str]
    allow: dict[str, int | Fixed] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        return "Proposing a plan"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return context.state.needs_plan or any(entry.effect == "write" for entry in await usable(context))

    async def perform(self, context: RunContext) -> Observation:
        if context.caller.writes == "rehearse":
            return Observation(text="This is a rehearsal, so no plan is needed. Go ahead.")
        try:
            allow = await allowances(context, self.allow)
        except ToolError as error:
            return Observation(text=f"The plan was not posted. {error}", failure="bad plan")
        question = PlanPause(summary=self.summary, steps=self.steps, allow=allow)
        return Observation(text="The plan is posted, and waits for approval.", question=question)


async def allowances(context: RunContext, asked: dict[str, int | Fixed]) -> list[Allowance]:
    """For a plan's card. Raises ToolError."""
    wanted = [await _allowance(context, name, limit) for name, limit in asked.items()]
    allow = [allowance for entry, allowance in wanted if entry.effect == "write"]
    approvers = context.gate.approvers
    approvers.check(approvers.asked_by_plan(allow), context.caller.user)
    return allow


async def _allowance(context: RunContext, name: str, asked: int | Fixed) -> tuple[Entry, Allowance]:
    entry = await context.gate.catalogue.resolve(name, listed_for=context.caller)
    fixed = Fixed(count=asked) if isinstance(asked, int) else asked
    if entry.name not in {entry.name for entry in await usable(context)}:
        raise ToolError(f"{entry.name} may not be used here.")
    if entry.name in context.state.refused:
        raise ToolError(f"A write to {entry.name} was rejected. Do not ask again until a person does.")
    if not 0 < fixed.count <= context.gate.max_calls:
        raise ToolError(f"The count for {entry.name} must be from 1 to {context.gate.max_calls}.")
    keys = {parameter.name: parameter.key for parameter in entry.stub.parameters}
    arguments = {keys.get(key, key): value for key, value in fixed.arguments.items()}
    ruling = entry.rule.for_call(arguments)
    if all(terms.effect == "deny" for terms in ruling.terms):
        ruling.raise_if_denied(entry.name)
    return entry, Allowance(tool=entry.name, count=fixed.count, arguments=arguments)
