"""Running a cell."""

import time
from functools import partial
from typing import Any

from pydantic import ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from agents import figures, prompts
from agents.actions import origins
from agents.actions.base import Action, Observation, RunContext
from agents.actions.run_calls import PREFIX as RUN_PREFIX
from agents.actions.run_calls import RunCalls
from agents.actions.skill_calls import SkillCalls, route
from agents.durable.steps import guarded, step_id
from agents.sandbox.cells import MAX_OUTPUT, CellResult, OnCall
from agents.sandbox.sandbox import no_tools
from agents.secrets import redact
from agents.toolbox.cell_calls import CellCalls
from agents.toolbox.extra_content import Cut, with_cuts
from agents.toolbox.journal import Journaled
from agents.trace.transcript import MAIN
from agents.types import Json, Question, Staged, Value, Write, keep_ends, placeholders

LONG_SLEEP_SECONDS = 5


class Cell(Value):
    result: CellResult
    question: Question | None = None
    woke: str | None = None
    """Why the code asked for the model, if it did."""
    status_line: str | None = None
    staged: list[Write] = Field(default_factory=list, exclude=True)
    attempted: list[Journaled] = Field(default_factory=list, exclude=True)
    """The writes that left under an allowance."""
    stale_reads: list[str] = Field(default_factory=list)
    last_result: str = Field(default="", exclude=True)
    extra_content: str = Field(default="", exclude=True)
    cuts: list[Cut] = Field(default_factory=list, exclude=True)
    called: set[str] = Field(default_factory=set, exclude=True)
    all_calls_failed: bool = Field(default=False, exclude=True)


async def open_calls(context: RunContext, via: str) -> CellCalls | str:
    """Open the gate for this step, or say why the step must not run again."""
    step, journal = step_id(), context.gate.journal
    if attempted := await journal.attempted_in(step):
        # A second go could make its writes in another order, or with other arguments.
        await journal.revoke(context.request.id, {write.tool for write in attempted})
        return prompts.render("interrupted", writes=attempted)
    return await new_calls(context, via)


async def new_calls(context: RunContext, via: str) -> CellCalls:
    caller, state = context.caller.model_copy(update={"via": via}), context.state
    context.calls.made = max(context.calls.made, await context.steps.trace.tool_calls(caller.run_id))
    calls = CellCalls(context.gate, caller, step_id(), context.calls, state.refused)
    calls.checks_schemas, calls.follows_unsent = not state.scripted, state.unsent is not None
    return calls


async def run_cell(context: RunContext, code: str, title: str, seconds: float, skill: SkillCalls) -> Cell:
    if isinstance(calls := await open_calls(context, "code"), str):
        result = CellResult(output="", error=calls, failure="interrupted")
        trace_cell(context, title, code, result, seconds=0)
        return Cell(result=result)
    skill.cuts = calls.extra_content.cuts
    return await perform_cell(context, calls, RunCalls(context), code, title, skill=skill, seconds=seconds)


async def perform_cell(
    context: RunContext,
    calls: CellCalls,
    own: RunCalls,
    code: str,
    title: str,
    *,
    role: str = "run",
    skill: SkillCalls | None = None,
    on_tool: OnCall | None = None,
    **options: Any,
) -> Cell:
    """`on_tool` stands between the code and `calls`. `options` are those of `Sandbox.run`."""

    async def on_call(name: str, arguments: dict[str, Json]) -> Json | Staged:
        if name.startswith(RUN_PREFIX):
            return await own.answer(name, arguments)
        return await route(context, skill, on_tool or calls.call, name, arguments)

    started, result = time.monotonic(), None
    try:
        stubs = await context.gate.catalogue.stubs(calls.caller, code)
        run = partial(context.sandbox.run, code, stubs, on_call, **options)
        result = await _for_readers(context, await guarded(run, calls.check))
    finally:
        trace_cell(context, title, code, result, time.monotonic() - started, role)
    await calls.check()
    origins.remember(context.sandbox, code, result, calls, time.monotonic() - started)
    question = None if result.error else origins.with_origin(calls.question(), context.sandbox)
    return Cell(
        result=result,
        question=question,
        woke="\n".join(calls.extra_content.wake_reasons) if calls.extra_content.wake_reasons else None,
        status_line=own.status_line,
        staged=calls.staged,
        attempted=await context.gate.journal.attempted_in(calls.step) if calls.has_sent else [],
        stale_reads=sorted(calls.stale_reads),
        called=calls.called,
        all_calls_failed=calls.have_all_failed,
        last_result=calls.last,
        extra_content=str(calls.extra_content),
        cuts=calls.extra_content.cuts,
    )


def trace_cell(
    context: RunContext, title: str, code: str, result: CellResult | None, seconds: float, role: str = "run"
) -> None:
    context.steps.trace.add(
        context.request.id,
        "cell",
        agent=context.caller.agent,
        title=title,
        role=role,
        code=code,
        output=keep_ends(result.output, MAX_OUTPUT) if result else "",
        error=result.error if result else "interrupted",
        line=result.line if result else None,
        seconds=seconds,
    )


async def _for_readers(context: RunContext, result: CellResult) -> CellResult:
    """With no secrets, and with the results of writes in place of placeholders that were built into text."""
    known = await context.gate.journal.results_for(context.caller, placeholders.mentioned(result.output))
    output, before = (
        placeholders.fill_known(text, known) if known else text
        for text in (result.output, result.before_staging)
    )
    masked = {"output": redact(output), "error": redact(result.error), "before_staging": redact(before)}
    return result.model_copy(update=masked)


async def run_own_code(context: RunContext, code: str, max_output: int = MAX_OUTPUT) -> CellResult:
    """Run a few lines of the host's, with no tools and no trace."""
    return await context.sandbox.run(code, [], no_tools, max_output=max_output, is_hosts=True)


class ExecuteCode(Action):
    """Run Python in the sandbox and see what it prints. Top-level await works, and the last expression
    is echoed. `title` is a few words that people see while it runs."""

    model_config = ConfigDict(extra="ignore")
    tool_name = "execute_code"

    code: str
    title: str = ""
    reason: str = ""
    timeout_seconds: SkipJsonSchema[None] | float = None

    @property
    def label(self) -> str:
        return self.title or "Running code"

    async def take(self, context: RunContext) -> Observation:
        if context.state.direct:
            return Observation(
                text="Code is switched off for this run. Use call_tool.", failure="code is off"
            )
        observation = await super().take(context)
        context.has_variables = True
        context.state.ran_code = not (observation.failure or observation.all_calls_failed)
        return observation

    async def perform(self, context: RunContext) -> Observation:
        settings, skill = context.sandbox.settings, SkillCalls(context)
        seconds, most = settings.seconds_for(self.timeout_seconds), settings.longest_seconds
        started = time.monotonic()
        cell = await run_cell(context, self.code, self.label, seconds, skill)
        has_slept = "sleep(" in self.code and time.monotonic() - started > LONG_SLEEP_SECONDS
        text = prompts.render(
            "cell",
            result=cell.result,
            more_seconds=most if cell.result.timed_out and seconds < most else None,
            forgot=cell.result.fresh and context.has_variables,
            staged=cell.staged,
            last_result=cell.last_result,
            rehearsal=context.caller.writes == "rehearse",
            stale_reads=cell.stale_reads,
            attempted=cell.attempted,
            has_slept=has_slept and context.caller.agent == MAIN,
        )
        if cell.extra_content:
            figures.show(context.steps.trace, context.request.id, "a tool", cell.extra_content)
        is_handed_over = skill.reply and not (cell.result.error or cell.staged)
        return Observation(
            text=f"{text}\n{cell.extra_content}" if cell.extra_content else text,
            failure=cell.result.failure,
            all_calls_failed=cell.all_calls_failed,
            question=cell.question and cell.question.explained(self.reason),
            prose=skill.prose,
            status_line=cell.status_line,
            answer=with_cuts(skill.reply, cell.cuts) if is_handed_over else "",
        )
