"""The one driver: load the job's skill, read the request, run the script, and let the model work.

The names and the order of the steps are stored, so runs in flight depend on them.
"""

from agents.actions import skills
from agents.actions.base import RunContext
from agents.driver import patience
from agents.driver.loop import Agent
from agents.driver.script import run_script, run_started_runbook
from agents.endings import Ending
from agents.model import history
from agents.types import SetupError, ToolError, jobs

RUN_FILE = "import runpy\n_ = runpy.run_path({path!r}, run_name='__main__')"


async def execute(job: jobs.Work, context: RunContext) -> Ending:
    """Work until there is an answer or a pause. After a pause, call it again with the same state."""
    state = context.state
    if isinstance(job, jobs.Skill):
        job = await _load_skill(job, context)
    if state.woken:
        job = jobs.Ask()
    state.scripted = isinstance(job, jobs.Script) or state.runbook is not None
    if not state.heard:
        if context.request.named_skill and not context.request.plan:
            await _offer_skill(context.request.named_skill, context)
        if context.request.is_watch_fire:  # Only now, since after a card it cannot be tried again.
            context.model = patience.for_a_watch(context.model)
        await context.read_request()
        state.heard = True
    if isinstance(job, jobs.Script):
        ending = await run_script(job, context)
        if ending is not None:
            return ending
    while True:  # The model and the runbooks that it starts take turns.
        ending = await run_started_runbook(context) if state.runbook else await Agent(context).run()
        if ending is not None:
            return ending


async def _load_skill(job: jobs.Skill, context: RunContext) -> jobs.Ask | jobs.Script:
    """Returns what is left to do."""

    async def load() -> tuple[str, str | None]:
        skill = (await context.skills.seen_by(context.caller)).get(job.name)
        if hint := await skills.unmet_need(context, skill):
            raise SetupError(hint)
        if job.script:
            code = job.script.code
        elif skill.script and not (skill.prefers_model and context.model.provider.is_configured):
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


async def _offer_skill(name: str, context: RunContext) -> None:
    """The request may not need it, so one that cannot be loaded is left for `load_skill` to explain."""

    async def load() -> tuple[str, str | None]:
        try:
            skill = (await context.skills.seen_by(context.caller)).get(name)
            if await skills.unmet_need(context, skill):
                return "", None
            return await skills.install(context, skill), None
        except (LookupError, SetupError, ToolError):
            return "", None

    # The same step as in `_load_skill`, with no code to run. A request has only one of the two.
    instructions, _ = await context.steps.run("skill", tuple[str, str | None], load, context.guard)
    if instructions:
        history.pin(context.messages, instructions)
