"""One stretch of a run: from its request, or from a decided card, to an outcome."""

from functools import partial

from agents import endings, prompts
from agents.actions import skills
from agents.actions.base import State
from agents.actions.code import Cell, run_cell
from agents.durable.steps import Steps, ending_for
from agents.endings import Ending
from agents.loop import Agent
from agents.model import history
from agents.model.messages import Message
from agents.runs import decisions
from agents.runs.conclusion import Conclusion
from agents.runs.inbox import Inbox
from agents.runs.parts import Parts
from agents.runs.records import History, Run
from agents.runs.subagents import Start, Subagents
from agents.sandbox.sandbox import Sandbox
from agents.types import (
    Caller,
    Card,
    Progress,
    SetupError,
    keep_ends,
)

SCRIPT_OUTPUT = 100_000
RUN_FILE = "import runpy\n_ = runpy.run_path({path!r}, run_name='__main__')"


class Stretch:
    def __init__(
        self,
        parts: Parts,
        run: Run,
        conversation: History,
        card: Card | None,
        box: Sandbox,
        steps: Steps,
        start: Start,
    ) -> None:
        self.parts = parts
        self.request = request = run.request
        self.conversation = conversation
        self.card = card
        self.steps = steps
        self.id = f"{request.id}.{int(card.id.rpartition('.')[2]) + 1 if card else 1}"
        self.view = parts.views[request.view]
        self.titles: list[str] = []
        # A fire's thread is its own, and its one post has the files of every stretch.
        self.before: dict[str, str] | None = {} if request.schedule and card else None
        self.team = Subagents(self.id, parts, steps, start, self._show)
        state = run.state or State(needs_plan=request.plan and not request.rehearsal)
        self.context = parts.context(request, Caller.of(request), state, box, steps)
        self.context.team = self.team
        self.context.has_variables = any(said.calls for said in conversation.messages)

    async def run(self) -> None:
        earlier = list(self.conversation.messages)
        try:
            ending = await self._work()
        except Exception as error:
            ending = ending_for(error, self.request.id)
        await self.team.dismiss()
        if ending.status == "over_budget" and not ending.answer:
            recent = [message for message in self.conversation.messages if message not in earlier]
            ending = ending.model_copy(update={"answer": _so_far(recent)})
        await Conclusion(self.id, self.parts, self.context, self.conversation, self.before).reach(ending)

    async def _work(self) -> Ending:
        parts, context, messages = self.parts, self.context, self.conversation.messages
        listener = Inbox(parts, context, self.conversation)
        if self.card and (ending := await decisions.carry_out(context, self.card, messages, self._report)):
            return ending
        await self._report("Reading the thread")
        self.before = await self.steps.run("prepare", dict[str, str], self._prepare, context.guard)
        script = self.request.script
        if self.request.skill:
            instructions, script = await self.steps.run(
                "skill", tuple[str, str | None], self._open_skill, context.guard
            )
            history.pin(messages, instructions)
        context.state.scripted = script is not None
        if not context.state.heard:
            await listener.hear(self.request, context.guard)
            context.state.heard = True
        if script is not None:
            return await self._run_script(script)
        agent = Agent(context, parts.model, parts.actions, parts.limits, messages, listener, self._report)
        return await agent.run()

    async def _prepare(self) -> dict[str, str]:
        """Fail before anything is spent if there is no sandbox or no model."""
        await self.parts.sandboxes.backend()
        await self.parts.gate.journal.grant(self.request.id, self.request.id, self.request.allow)
        self.context.box.warm()
        if self.request.script is None and self.request.skill is None:
            await self.parts.model.prepare()
        return {} if self.request.schedule else await self.context.outputs()

    async def _open_skill(self) -> tuple[str, str | None]:
        """The skill's instructions, and the script to run instead when there is no model."""
        try:
            skill = self.parts.skills.get(self.request.skill or "")
        except LookupError as error:
            raise SetupError(str(error)) from None
        if hint := await skills.unmet_need(self.context, skill):
            raise SetupError(hint)
        if self.request.script is not None:
            script: str | None = self.request.script
        elif skill.script and not self.parts.model.provider.is_configured:
            script = RUN_FILE.format(path=f"skills/{skill.name}/{skill.script}")
        else:
            script = None
            await self.parts.model.prepare()
        return await skills.install(self.context, skill), script

    async def _run_script(self, script: str) -> Ending:
        await self._report("Running the script")
        work = partial(run_cell, self.context, script, "Script", SCRIPT_OUTPUT)
        cell = await self.steps.run("script", Cell, work, self.context.guard)
        printed = cell.result.output.strip()
        said = prompts.render("script", script=script, printed=printed)
        self.conversation.messages.append(Message(role="assistant", text=said))
        if cell.result.error:
            return endings.failed("script", f"The script failed.\n```\n{cell.result.error}\n```")
        return endings.asking(cell.question, printed) if cell.question else endings.answered(printed)

    async def _report(self, title: str) -> None:
        passing = ("Thinking", "Reading the thread")
        self.titles = [*(earlier for earlier in self.titles if earlier not in passing), title]
        await self._show()

    async def _show(self) -> None:
        shown = {"steps": self.titles, "subagents": self.team.lines, "receipt": await self.context.receipt()}
        self.view.progress(self.request, Progress(id=self.id, run_id=self.request.id, **shown))


def _so_far(recent: list[Message]) -> str:
    said = next(
        (message.text for message in recent[::-1] if message.role == "assistant" and message.text), ""
    )
    seen = next(
        (message.text for message in recent[::-1] if message.role == "tool" and not message.is_error), ""
    )
    shown = f"The last step gave:\n```\n{keep_ends(seen, 1500)}\n```" if seen else ""
    return f"{said}\n\n{shown}".strip()
