"""The model's wait. Its condition is looked at with no model call."""

import ast
from dataclasses import dataclass
from functools import partial

from pydantic import field_validator
from pydantic.json_schema import SkipJsonSchema

from agents import endings, prompts
from agents.actions.base import Action, Observation, RunContext
from agents.actions.code import open_calls, perform_cell
from agents.actions.run_calls import RunCalls
from agents.endings import Ending
from agents.types import Decision, ToolError, Value, WaitPause, now

USUAL_EVERY = 30


class Look(Value):
    """One run of a wait's condition."""

    has_passed: bool = False
    output: str = ""
    error: str | None = None
    """Why the code failed. A tool that fails is only a `problem`, and the wait goes on."""
    problem: str = ""


@dataclass
class _LookCalls(RunCalls):
    has_passed: bool = False
    problem: str = ""

    async def _on_looked(self, has_passed: bool, problem: str = "") -> None:
        self.has_passed, self.problem = has_passed, problem


async def look(context: RunContext, code: str) -> Look:
    calls = await open_calls(context, "code")
    assert not isinstance(calls, str), "a look makes no write"
    calls.caller = calls.caller.model_copy(update={"writes": "refuse"})
    own = _LookCalls(context)
    result = (await perform_cell(context, calls, own, code, "Checking", role="look", kind="look")).result
    error = result.error or calls.refusal
    return Look(has_passed=own.has_passed, output=result.output, error=error, problem=own.problem)


class Wait(Action):
    """Pause for up to 7 days, in place of sleeping. `until` is standalone Python, run now and each `every`
    seconds until its last expression is true; you get what it prints. every=seconds runs it only at
    the end."""

    tool_name = "wait"
    for_subagents = False

    seconds: float
    until: str = ""
    every: SkipJsonSchema[None] | float = None
    title: str = ""

    @field_validator("until")
    @classmethod
    def _ends_in_expression(cls, until: str) -> str:
        try:
            last = ast.parse(until).body[-1:]
        except (SyntaxError, RecursionError) as error:
            raise ValueError(f"it is not valid Python: {error}") from None
        is_expression = last and isinstance(last[0], ast.Expr)
        if last and (not is_expression or ast.unparse(last[0]).startswith("print(")):
            raise ValueError('end it with an expression, such as: state["status"] == "healthy"')
        return until if last else ""

    @property
    def label(self) -> str:
        return self.title or "Waiting"

    async def perform(self, context: RunContext) -> Observation:
        if context.caller.writes == "rehearse":
            return Observation(text="This is a rehearsal, so there is no wait. Go on.")
        every = (self.every or USUAL_EVERY) if self.until else None
        try:
            wait = WaitPause.lasting(self.seconds, self.title, every)
        except ToolError as error:
            return Observation(text=str(error), failure="too long a wait")
        wait = wait.model_copy(update={"until": self.until, "by_model": True})
        if self.until and (self.every or 0) < self.seconds:
            seen = await look(context, self.until)
            if seen.has_passed or seen.error:
                text = prompts.render("waited", look=seen, wait=wait, decision=None, time=now())
                return Observation(text=text, failure="the condition failed" if seen.error else None)
            wait = wait.after_look(seen.problem)
        return Observation(text="The run waits. You will be told when the wait ends.", question=wait)


async def wake(context: RunContext, wait: WaitPause, decision: Decision) -> str | Ending:
    """What the model is told, or else the same wait again."""
    step = partial(_wake, context, wait, decision)
    told, again = await context.steps.run("wake", tuple[str, WaitPause | None], step, context.guard)
    return endings.asking(again) if again else str(told)


async def _wake(context: RunContext, wait: WaitPause, decision: Decision) -> tuple[str, WaitPause | None]:
    if context.inbox and await context.inbox.overtakes(wait):  # They wrote between two cards of this wait.
        decision = Decision(action="changes")
    seen = await look(context, wait.until) if wait.until and decision.action != "changes" else None
    if seen and not (seen.has_passed or seen.error) and now() < wait.ends_at:
        return "", wait.after_look(seen.problem)
    await context.end_wait()
    time = now().astimezone(context.request.local_time(context.ledger.zone).tzinfo)
    return prompts.render("waited", look=seen, wait=wait, decision=decision, time=time), None
