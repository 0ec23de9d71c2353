"""The one driver: load the job's skill, read the request, run the script, and let the model work.

The names and the order of the steps are stored, so runs in flight depend on them.
"""

from functools import partial

from agents import endings, prompts
from agents.actions import skills
from agents.actions.base import RunContext, ScriptCalls
from agents.actions.code import Cell, run_cell
from agents.driver import patience
from agents.driver.loop import Agent
from agents.endings import Cause, Ending
from agents.model import history
from agents.model.messages import Message, user
from agents.sandbox.cells import CellResult
from agents.toolbox.extra_content import with_cuts
from agents.types import PlanPause, SetupError, jobs

SCRIPT_OUTPUT = 100_000
RUN_FILE = "import runpy\n_ = runpy.run_path({path!r}, run_name='__main__')"


async def execute(job: jobs.Work, context: RunContext) -> Ending:
    """Work until there is an answer or a pause. After a pause, call it again with the same state."""
    state = context.state
    if isinstance(job, jobs.Skill):
        job = await _load_skill(job, context)
    if state.woken:
        job = jobs.Ask()
    state.scripted = isinstance(job, jobs.Script)
    if not state.heard:
        if context.request.is_watch_fire:  # Only now, since after a card it cannot be tried again.
            context.model = patience.for_a_watch(context.model)
        await context.read_request()
        state.heard = True
    if isinstance(job, jobs.Script):
        ending = await _run_script(job, context)
        if ending is not None:
            return ending
    return await Agent(context).run()


async def _load_skill(job: jobs.Skill, context: RunContext) -> jobs.Ask | jobs.Script:
    """Returns what is left to do."""

    async def load() -> tuple[str, str | None]:
        skill = (await context.skills.seen_by(context.caller)).get(job.name)
        if hint := await skills.unmet_need(context, skill):
            raise SetupError(hint)
        if job.script:
            code = job.script.code
        elif skill.script and not context.model.provider.is_configured:
            code = RUN_FILE.format(path=f"skills/{skill.name}/{skill.script}")
        else:
            code = None
            await context.model.prepare()
        return await skills.install(context, skill), code

    instructions, code = await context.steps.run("skill", tuple[str, str | None], load, context.guard)
    history.pin(context.messages, instructions)
    if code is None:
        return jobs.Ask()
    return job.script or jobs.Script(code)


async def _run_script(job: jobs.Script, context: RunContext) -> Ending | None:
    """None when the script has woken the model, which carries on at once."""
    state = context.state
    await context.report("Running the script")
    cell = await context.steps.run("script", Cell, partial(_script_cell, job, context), context.guard)
    printed = cell.result.output.strip()
    context.script_calls = ScriptCalls(called=cell.called, staged=cell.staged, woke=cell.woke is not None)
    if not state.needs_plan:
        said = prompts.render("script", script=job.code, printed=printed)
        context.messages.append(Message(role="assistant", text=said))
    if cell.result.error:
        cause = Cause.RESTARTED if cell.result.failure == "interrupted" else Cause.SCRIPT
        return endings.failed(cause, f"The script failed.\n```\n{cell.result.error}\n```")
    if cell.woke is not None and job.may_wake:
        state.scripted, state.woken = False, True
        context.messages.append(user(prompts.render("woken", reason=cell.woke)))
        return endings.asking(cell.question) if cell.question else None
    if cell.question:
        return endings.asking(cell.question, _above_card(printed, cell.stale_reads))
    return endings.answered(printed)


async def _script_cell(job: jobs.Script, context: RunContext) -> Cell:
    if context.state.needs_plan:  # With no model to propose a plan, the script is the plan.
        plan = PlanPause(summary=prompts.render("script_plan", request=context.request))
        return Cell(result=CellResult(output=""), question=plan)
    request, journal = context.request, context.gate.journal
    own_grants = f"{request.id}/script"
    if request.script_allow:
        await journal.grant(request.id, own_grants, request.script_allow)
    cell = await run_cell(context, job.code, "Script", SCRIPT_OUTPUT)
    if request.script_allow and cell.woke is not None:
        await journal.withdraw(request.id, own_grants)
    result = cell.result.model_copy(update={"output": with_cuts(cell.result.output, cell.cuts)})
    return cell.model_copy(update={"result": result})


def _above_card(printed: str, stale_reads: list[str]) -> str:
    """What a script printed, with word that it is older than the writes that it staged."""
    if not (printed and stale_reads):
        return printed
    tools = ", ".join(f"`{tool}`" for tool in stale_reads)
    said = f"{tools} was read before this script's writes were made, so this does not show them."
    return f"{printed}\n\n_{said}_"
