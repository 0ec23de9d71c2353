"""The model's ways with runbooks: starting one, and proposing one."""

from pydantic import Field

from agents.actions.base import Action, Observation, RunContext, StartedRunbook
from agents.actions.skill_calls import note_runbook
from agents.actions.tools import call_directly
from agents.runbooks.library import NoSuchRunbook
from agents.runbooks.parameters import WrongArgument
from agents.types import Json

AS_RUNBOOK = {"runbook": True}
"""The `routine` of a request that is to propose a runbook."""


class RunRunbook(Action):
    """Start a runbook, in place of writing its code again. What it prints is posted as the answer,
    unless you set `report_back` to read it and carry on."""

    tool_name = "run_runbook"
    for_subagents = False

    name: str
    arguments: dict[str, Json] = Field(default_factory=dict)
    report_back: bool = False

    @property
    def label(self) -> str:
        return f"Starting the runbook {self.name}"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return bool((await context.runbooks.seen_by(context.caller)).by_name)

    async def perform(self, context: RunContext) -> Observation:
        try:
            runbook = (await context.runbooks.seen_by(context.caller)).get(self.name)
        except NoSuchRunbook as error:
            return Observation(text=f"{error} tools.runbooks.find() lists them.", failure="no runbook")
        try:
            call = runbook.call(self.arguments)
        except WrongArgument as wrong:
            return Observation(text=f"{wrong} Its usage: {runbook.usage}", failure="wrong arguments")
        await note_runbook(context, runbook)
        started = StartedRunbook(code=runbook.script, call=call, reports_back=self.report_back)
        return Observation(text="It has started.", runbook=started)


class ProposeRunbook(Action):
    """Rehearse a runbook in a fresh sandbox and, if it runs, ask for approval to save it.
    `name` is a few words with hyphens. `example` has the arguments for the rehearsal."""

    tool_name = "propose_runbook"
    for_subagents = False

    name: str
    script: str
    example: dict[str, Json] = Field(default_factory=dict)

    @property
    def label(self) -> str:
        return "Rehearsing the runbook"

    @classmethod
    async def offered(cls, context: RunContext) -> bool:
        return context.request.routine == AS_RUNBOOK

    async def perform(self, context: RunContext) -> Observation:
        return await call_directly(context, "runbooks.save", self.model_dump())
