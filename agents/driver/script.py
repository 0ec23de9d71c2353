"""Running a script in place of the model, and what its end or its pause means for the run.

The names and the order of the steps are stored, so runs in flight depend on them.
"""

from functools import partial

from agents import endings, figures, prompts
from agents.actions.base import RunContext, ScriptUse
from agents.endings import Cause, Ending
from agents.model.messages import Message, user
from agents.sandbox.cells import MAX_OUTPUT, CellResult
from agents.scripts.passes import Pass, run_pass
from agents.scripts.store import ScriptEvents
from agents.types import PlanPause, WaitPause, WritesPause, jobs, keep_ends, placeholders

RUNNING = "Running the script"


async def run_script(script: jobs.Script, context: RunContext) -> Ending | None:
    """None when the script has woken the model, which carries on at once."""
    state = context.state
    await context.report(RUNNING)
    done = await context.steps.run("script", Pass, partial(_pass, script, context), context.guard)
    printed = done.result.output.strip()
    context.script_calls = ScriptUse(called=done.called, staged=done.staged, woke=done.woke is not None)
    if done.status_line is not None:
        state.status_line = done.status_line
    state.printed = keep_ends(printed, MAX_OUTPUT) if isinstance(done.question, WaitPause) else ""
    if done.goes_on and done.question:
        if not state.goes_on:
            context.messages.append(_account(script, None))
        state.goes_on = True
        return endings.asking(done.question)
    if state.goes_on:  # Only the placeholder of a write that was left out can remain.
        printed = placeholders.readable(printed, {})
    state.goes_on = False
    if not state.needs_plan:
        context.messages.append(_account(script, printed))
    if done.result.error:
        return _failure(script, done.result, printed)
    if done.woke is not None and script.may_wake:
        state.scripted, state.woken = False, True
        context.messages.append(user(prompts.render("woken", reason=done.woke), done.hints))
        return endings.asking(done.question) if done.question else None
    printed = _with_stale_reads(printed, done.stale_reads)
    if done.question:
        return endings.asking(done.question, printed)
    if script.runbook and context.request.policy.attended and not context.request.rehearsal:
        return endings.answered(
            printed or f"The runbook `{script.runbook.name}` has finished, and printed nothing."
        )
    return endings.answered(printed)


async def run_started_runbook(context: RunContext) -> Ending | None:
    """Run the one that the model started. None when it has ended, and the model wants its output."""
    state, started = context.state, context.state.runbook
    assert started
    state.scripted = True
    ending = await run_script(jobs.Script(started.code, runbook=started.call), context)
    assert ending
    if ending.question or not started.reports_back:
        return ending

    async def forget() -> None:
        await ScriptEvents(context.gate.journal.database).replace_from(context.request.id, 0, [])
        figures.show(context.steps.trace, context.request.id, "a runbook", ending.answer)

    await context.steps.run("end runbook", None, forget)
    state.scripted, state.runbook = False, None
    context.messages.append(user(prompts.render("runbook_ended", ending=ending)))
    return None


async def _pass(script: jobs.Script, context: RunContext) -> Pass:
    if context.state.needs_plan:  # With no model to propose a plan, the script is the plan.
        plan = PlanPause(summary=prompts.render("script_plan", request=context.request))
        return Pass(result=CellResult(output=""), question=plan)
    request, journal = context.request, context.gate.journal
    own_grants = f"{request.id}/script"
    # A runbook that the woken model starts is not the schedule's script.
    has_own = bool(request.script_allow) and not context.state.woken
    if has_own:
        await journal.grant(request.id, own_grants, request.script_allow)
    done = await run_pass(context, script)
    if has_own and done.woke is not None and not done.goes_on:
        await journal.withdraw(request.id, own_grants)
    done = await _with_printed(done, script, context)
    if done.woke is not None and script.may_wake and not done.goes_on:
        return done.model_copy(update={"hints": await context.find_hints(f"{request.text}\n{done.woke}")})
    return done


async def _with_printed(done: Pass, script: jobs.Script, context: RunContext) -> Pass:
    """An approver needs to know why. What a script prints after a write, such as "Done", is not yet true."""
    question, printed = done.question, placeholders.readable(done.result.before_staging.strip(), {})
    has_woken = done.woke is not None and script.may_wake
    is_above_card = context.request.policy.attended and not (done.goes_on or has_woken)
    is_wanted = printed and not is_above_card
    if is_wanted and isinstance(question, WritesPause) and not await _is_for_some_users(context):
        question = question.with_printed(printed)
    result = done.result.model_copy(update={"before_staging": ""})
    return done.model_copy(update={"question": question, "result": result})


async def _is_for_some_users(context: RunContext) -> bool:
    """A card and its copies are for others too."""
    read = await context.gate.provenance.of(context.request.id)
    audiences = [read, *map(context.gate.catalogue.audience, read.tools)]
    return any(audience.is_for_some_users for audience in audiences)


def _account(script: jobs.Script, printed: str | None) -> Message:
    """For a model that is asked about it later. `printed` is None while the script has only paused."""
    said = prompts.render("script", script=script.code, runbook=script.runbook, printed=printed)
    return Message(role="assistant", text=said)


def _failure(script: jobs.Script, result: CellResult, printed: str) -> Ending:
    cause = Cause.RESTARTED if result.failure == "interrupted" else Cause.SCRIPT
    if script.runbook is None:
        return endings.failed(cause, f"The script failed.\n```\n{result.error}\n```")
    said = f"The runbook `{script.runbook.name}` failed.\n```\n{result.error}\n```"
    if printed:
        said += f"\nIt had printed:\n\n{placeholders.readable(printed, {})}"
    return endings.failed(cause, said)


def _with_stale_reads(printed: str, stale_reads: list[str]) -> str:
    """What a script printed, with word that it is older than the writes that it staged."""
    if not (printed and stale_reads):
        return printed
    tools = ", ".join(f"`{tool}`" for tool in stale_reads)
    said = f"{tools} was read before this script's writes were made, so this does not show them."
    return f"{printed}\n\n_{said}_"
