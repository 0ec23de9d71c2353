"""A run's life: begin, resume after a card, read the thread, work, finish.

Nothing here waits for a person. A run that needs one finishes with a card, and the decision brings it
back to the top. The names and the order of the steps are stored, so runs in flight depend on them.
"""

from contextlib import suppress
from functools import partial

from agents import endings, prompts
from agents.actions import skills
from agents.actions.base import RunLimits, State
from agents.actions.code import Cell, run_cell
from agents.cards import kind_of
from agents.durable.steps import Steps, ending_for
from agents.endings import Cause, Ending, Halt
from agents.loop import Agent
from agents.model import history
from agents.model.messages import Message, user
from agents.runs import keywords, outcomes
from agents.runs.hints import without_closed_tools
from agents.runs.inbox import Inbox, steers
from agents.runs.knowledge import without_taught
from agents.runs.parts import Parts
from agents.runs.progress import Reporter
from agents.runs.records import History, Run
from agents.runs.repeating import is_repeatable
from agents.runs.subagents import Start, Subagents
from agents.sandbox.cells import CellResult
from agents.sandbox.sandbox import Sandbox
from agents.trace.events import WAKE
from agents.types import Caller, Card, Decision, Outcome, Question, Request, SetupError, keep_ends

SCRIPT_OUTPUT = 100_000
RUN_FILE = "import runpy\n_ = runpy.run_path({path!r}, run_name='__main__')"
Begun = tuple[Run, History, Card | None]


class Scripted(Cell):
    woke: str | None = None
    """Why the script asked for the model, if it did."""


async def carry_out(parts: Parts, run_id: str, card_id: str | None, start: Start) -> None:
    """Take a run from its request, or from a decided card, to its next outcome."""
    steps, first = Steps(run_id, parts.trace), outcomes.next_id(run_id, None)
    try:
        run, past, card = await steps.run("begin", Begun, partial(_begin, parts, run_id, card_id))
        request, view, steps.seconds = run.request, parts.views[run.request.view], run.seconds
        if run.status == "merged":
            nothing = Outcome(id=first, run_id=run_id, status="done", answer="")
            return await steps.run("deliver", None, partial(parts.deliveries.deliver, request, nothing))
        if run.withdrawn:
            steps.note("outcome", status="stopped", cause="", answer=endings.stopped().answer)
            return await steps.run(
                "deliver", None, partial(outcomes.say, parts, run_id, first, endings.stopped())
            )
        if keywords.keyword(request):
            ending = await steps.run("word", Ending, partial(keywords.answer, parts, request))
            return await steps.run("deliver", None, partial(outcomes.say, parts, run_id, run_id, ending))
        decided_before = None
        if card:
            steps.note("decision", card=card.id, **(card.decision.model_dump() if card.decision else {}))
            with suppress(Halt):  # Buttons that stay are no reason to drop the decision.
                close = partial(view.close_card, request, card)
                decided_before = await steps.run("close card", bool | None, close)
        generation = await parts.records.enter(request.thread, parts.process)
        is_stopped = run.stopped_by is not None
        async with parts.sandboxes.lease(
            request.thread, user=request.user, generation=generation, spare=is_stopped
        ) as box:
            await Runner(parts, run, past, card, box, steps, start).run(bool(decided_before))
    except Exception as error:
        ending = ending_for(error, run_id)
        if ending.question:  # There is no run to go on with, so no card either.
            ending = endings.failed(ending.cause, ending.question.summary)
        id, expected = f"{card_id or run_id}.failed", outcomes.next_id(run_id, card_id)
        last = partial(outcomes.say, parts, run_id, id, ending, instead_of=expected)
        await steps.run("last word", None, last)


async def _begin(parts: Parts, run_id: str, card_id: str | None) -> Begun:
    # The limits are recorded with the step: a replay under a changed config must take the same turns.
    run = (await parts.records.begin(run_id)).model_copy(update={"limits": RunLimits.of(parts.limits)})
    if keywords.keyword(run.request):  # So `new` works even on a history that cannot be read.
        return run, History(), None
    if card_id is None and run.stopped_by is not None:
        return run.model_copy(update={"withdrawn": True}), History(), None
    if card_id:
        await parts.cards.mark_resumed(card_id)
    elif run.status != "merged":
        await _void_overtaken_cards(parts, run.request)
    card = await parts.cards.get(card_id) if card_id else None
    past = await parts.records.history(run.request.thread)
    if past.messages and await parts.knowledge.is_withheld(Caller.of(run.request)):
        past.messages = without_taught(past.messages)
    past.messages = await without_closed_tools(parts.gate.catalogue, run.request.user, past.messages)
    return run, past, card


async def _void_overtaken_cards(parts: Parts, request: Request) -> None:
    """A card that went up just as its requester said more was not yet there for the desk to close."""
    for run in await parts.records.unfinished(request.thread):
        if run.status == "needs_approval" and steers(request, run.request):
            for card in await parts.cards.in_thread(request.thread, "open"):
                if card.run_id == run.request.id and kind_of(card).decision_in(request):
                    await parts.cards.decide(card.id, Decision(action="void", user=request.user))


class Runner:
    def __init__(
        self,
        parts: Parts,
        run: Run,
        past: History,
        card: Card | None,
        box: Sandbox,
        steps: Steps,
        start: Start,
    ) -> None:
        self.parts, self.history, self.card, self.steps = parts, past, card, steps
        self.request = request = run.request
        self.id = outcomes.next_id(request.id, card.id if card else None)
        # The versions of the files in outputs/ before any code ran, or None if none has. A fire's thread
        # is its own, and its one post has the files from before its card too.
        self.before: dict[str, str] | None = {} if card and not request.policy.attended else None
        self.state = run.state or State(needs_plan=request.plan and not request.rehearsal)
        limits = run.limits or RunLimits.of(parts.limits)
        self.reporter = Reporter(self.id, request, parts.views[request.view], parts.ledger, steps)
        self.team = Subagents(self.id, request, limits, parts.switches, steps, start, self.reporter)
        self.inbox = Inbox(parts, request, past, self.state, box, steps)
        self.context = parts.context(
            request,
            Caller.of(request),
            self.state,
            box,
            steps,
            limits=limits,
            report=self.reporter.report,
            team=self.team,
            inbox=self.inbox,
            can_ask=request.policy.steerable and getattr(parts.views[request.view], "can_ask", False),
            checker=parts.checker,
            has_variables=any(call.name == "execute_code" for said in past.messages for call in said.calls),
        )

    async def run(self, decided_before: bool) -> None:
        earlier = list(self.history.messages)
        try:
            ending = await self._resume(decided_before) or await self._work(await self._read())
        except Exception as error:
            ending = ending_for(error, self.request.id)
        await self.team.dismiss()
        if ending.status == "over_budget" and not ending.answer:
            recent = [message for message in self.history.messages if message not in earlier]
            ending = ending.model_copy(update={"answer": outcomes.so_far(recent)})
        ending, outcome = await self.steps.run(
            "finish", tuple[Ending, Outcome], partial(self._finish, ending)
        )
        if decided_before:  # The View may have an outcome of this id, and would take this one for a repeat.
            outcome = outcome.model_copy(update={"id": f"{self.id}.restored", "instead_of": self.id})
        await self.steps.run("deliver", None, partial(self._deliver, ending, outcome))

    async def _resume(self, decided_before: bool) -> Ending | None:
        if self.card and decided_before:
            return kind_of(self.card).decided_before(self.context, self.history.messages)
        return await kind_of(self.card).resume(self.context, self.history.messages) if self.card else None

    async def _read(self) -> str | None:
        """Bring in the skill, the thread and its files. Returns the script, if one runs and not the model."""
        guard, script = self.context.guard, self.request.script
        await self.reporter.report("Reading the thread")
        self.before = await self.steps.run("prepare", dict[str, str], self._prepare, guard)
        if self.request.skill:
            instructions, script = await self.steps.run("skill", tuple[str, str | None], self._skill, guard)
            history.pin(self.history.messages, instructions)
        script = None if self.state.woken else script
        self.state.scripted = script is not None
        if not self.state.heard:
            await self.inbox.read(self.request, guard)
            self.state.heard = True
        return script

    async def _prepare(self) -> dict[str, str]:
        """Fail before anything is spent if there is no sandbox or no model."""
        parts, request = self.parts, self.request
        await parts.sandboxes.backend()
        if request.allow:
            await parts.gate.journal.grant(request.id, request.id, request.allow)
        self.context.box.warm()
        if self.history.messages:  # A member may have loaded a taught skill in this thread before.
            await skills.unmount(self.context, await parts.knowledge.withheld_skills(self.context.caller))
        if request.script is None and request.skill is None:
            await parts.model.prepare()
        return await outcomes.versions(self.context.box) if request.policy.attended else {}

    async def _skill(self) -> tuple[str, str | None]:
        """The skill's instructions, and the script to run instead when there is no model."""
        library = await self.parts.skills.seen_by(self.context.caller)
        skill, script = library.get(self.request.skill or ""), self.request.script
        if hint := await skills.unmet_need(self.context, skill):
            raise SetupError(hint)
        if script is None and skill.script and not self.parts.model.provider.is_configured:
            script = RUN_FILE.format(path=f"skills/{skill.name}/{skill.script}")
        if script is None:
            await self.parts.model.prepare()
        return await skills.install(self.context, skill), script

    async def _work(self, script: str | None) -> Ending:
        if script is None:
            return await Agent(
                self.context, self.parts.model, self.parts.actions, self.history.messages
            ).run()
        await self.reporter.report("Running the script")
        cell = await self.steps.run("script", Scripted, partial(self._script, script), self.context.guard)
        printed = cell.result.output.strip()
        if not self.state.needs_plan:
            said = prompts.render("script", script=script, printed=printed)
            self.history.messages.append(Message(role="assistant", text=said))
        if cell.result.error:
            cause = Cause.RESTARTED if cell.result.failure == "interrupted" else Cause.SCRIPT
            return endings.failed(cause, f"The script failed.\n```\n{cell.result.error}\n```")
        if cell.woke is not None:
            self.state.scripted, self.state.woken = False, True
            self.history.messages.append(user(prompts.render("woken", reason=cell.woke)))
            return endings.asking(cell.question) if cell.question else await self._work(None)
        return endings.asking(cell.question, printed) if cell.question else endings.answered(printed)

    async def _script(self, script: str) -> Scripted:
        if self.state.needs_plan:  # With no model to propose a plan, the script is the plan.
            plan = Question(kind="plan", summary=prompts.render("script_plan", request=self.request))
            return Scripted(result=CellResult(output=""), question=plan)
        cell = await run_cell(self.context, script, "Script", SCRIPT_OUTPUT)
        events = await self.parts.trace.of(self.request.id) if self.request.may_wake else []
        reasons = dict.fromkeys(event.data["reason"] for event in events if event.kind == WAKE)
        return Scripted(**dict(cell), woke="\n".join(reasons) if reasons else None)

    async def _finish(self, ending: Ending) -> tuple[Ending, Outcome]:
        parts, request = self.parts, self.request
        ending = await outcomes.unless_unanswerable(parts.records, request, ending)
        writes = await parts.gate.journal.attempted_by(request.id)
        notices = await outcomes.notices(parts.ledger, request, self.id, ending, writes)
        answer = "\n\n".join(filter(None, [ending.answer, *notices]))
        self.history.messages = history.closed(self.history.messages)
        if ending.status in ("stopped", "failed") and self.history.messages:
            note = f"[That run ended, and is not to be resumed unless someone asks: {keep_ends(answer, 500)}]"
            self.history.messages.append(user(note))
        await parts.records.remember(request.thread, self.history)
        kind = "breaker" if ending.cause.startswith("breaker") else "outcome"
        parts.trace.add(request.id, kind, status=ending.status, cause=ending.cause, answer=answer)
        if ending.check:
            parts.trace.add_quietly(request.id, "check", **ending.check.model_dump())
        sent = sum(write.state == "sent" for write in writes)
        return ending, Outcome(
            **ending.check.model_dump(exclude={"traced"}) if ending.check else {},
            id=self.id,
            run_id=request.id,
            status=ending.status,
            answer=answer,
            receipt=(await self.reporter.receipt()).model_copy(update={"writes": sent}),
            card=ending.question and await outcomes.post_card(parts, request, self.id, ending.question),
            ran_code=request.routine is None and is_repeatable(self.state, ending.answer, writes),
        )

    async def _deliver(self, ending: Ending, outcome: Outcome) -> None:
        # Fetching and delivering are one step: a replica that takes over has none of these copies.
        if self.before is not None and not ending.silent:
            outcome = await outcomes.with_files(outcome, self.context.box, self.before, self.parts.files_dir)
        await self.parts.deliveries.deliver(self.request, outcome)
        ending = ending.model_copy(update={"answer": outcome.answer})
        await self.parts.records.end(self.request.id, ending, self.state, self.steps.seconds)
