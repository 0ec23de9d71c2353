"""A run's life: begin, resume after a card, execute the job, finish.

Nothing here waits for a person. A run that needs one finishes with a card, and the decision brings it
back to the top. The names and the order of the steps are stored, so runs in flight depend on them.
"""

from contextlib import suppress
from functools import partial

from agents import endings
from agents.actions.base import RunContext, RunLimits, State
from agents.cards.handler import CardHandler
from agents.driver.execute import execute
from agents.durable.steps import Steps, ending_for
from agents.endings import Cause, Ending, Halt
from agents.runs import keywords, outcomes
from agents.runs.branches import Branches
from agents.runs.inbox import Inbox
from agents.runs.parts import Parts
from agents.runs.progress import READING, Reporter
from agents.runs.records import History, Run
from agents.runs.restaging import restage
from agents.runs.steering import Steering
from agents.runs.subagents import Start, Subagents
from agents.sandbox.sandbox import Sandbox
from agents.types import Caller, Card, Outcome, Request, WaitPause, jobs


class BegunRun(Run):
    """A run as the step `begin` records it."""

    limits: RunLimits
    """Recorded, since a replay under a changed config must take the same turns."""
    withdrawn: bool = False
    """Whether it was stopped before it first began."""


Begun = tuple[BegunRun, History, Card | None]


async def carry_out(parts: Parts, run_id: str, card_id: str | None, start: Start) -> None:
    """Take a run from its request, or from a decided card, to its next outcome."""
    steps = Steps(run_id, parts.trace, parts.crashes)
    try:
        run, past, card = await steps.run("begin", Begun, partial(_begin, parts, run_id, card_id))
        steps.seconds, job = run.seconds, run.request.job
        if run.status == "merged" or run.withdrawn:
            await _end_unstarted(parts, steps, run)
        elif isinstance(job, jobs.Keyword):
            ending = await steps.run("word", Ending, partial(keywords.answer, parts, run.request, job))
            say = partial(
                outcomes.say, parts, run_id, run_id, ending, offers_form=run.request.lacks_arguments
            )
            await steps.run("deliver", None, say)
        else:
            await Runner(parts, steps, start, run, past, card).run(job)
    except Exception as error:
        ending = ending_for(error, run_id)
        if ending.question:  # There is no run to go on with, so no card either.
            ending = endings.failed(ending.cause, ending.question.summary)
        id, expected = f"{card_id or run_id}.failed", outcomes.next_id(run_id, card_id)
        last_word = partial(outcomes.say, parts, run_id, id, ending, instead_of=expected)
        await steps.run("last word", None, last_word)


async def _begin(parts: Parts, run_id: str, card_id: str | None) -> Begun:
    run = BegunRun(**dict(await parts.records.begin(run_id)), limits=RunLimits.of(parts.limits))
    if run.request.keyword:  # So `new` works even on a history that cannot be read.
        return run, History(), None
    if card_id is None and run.stopped_by is not None:
        return run.model_copy(update={"withdrawn": True}), History(), None
    if card_id:
        await parts.cards.mark_resumed(card_id)
    elif run.status != "merged":
        await Steering(parts.records, parts.cards).void_overtaken_cards(run.request)
    card = await parts.cards.get(card_id) if card_id else None
    run, past = await Branches(parts.records, parts.gate).enter(run)
    return run, past, card


async def _end_unstarted(parts: Parts, steps: Steps, run: Run) -> None:
    """For a request that another run has read, or that was stopped while it waited."""
    request, id = run.request, outcomes.next_id(run.request.id, None)
    if run.status == "merged":
        nothing = Outcome(id=id, run_id=request.id, status="done", answer="")
        await steps.run("deliver", None, partial(parts.deliveries.deliver, request, nothing))
    else:
        stopped = endings.stopped()
        steps.note("outcome", status=stopped.status, cause=stopped.cause, answer=stopped.answer)
        await steps.run("deliver", None, partial(outcomes.say, parts, request.id, id, stopped))


def _wait_under_way(card: Card | None) -> WaitPause | None:
    if card and card.decision and isinstance(card.question, WaitPause):
        return None if card.decision.action in ("reject", "void") else card.question
    return None


class Runner:
    """One stretch of a run that needs a sandbox: from its start or a card, to its answer or the next card."""

    def __init__(
        self, parts: Parts, steps: Steps, start: Start, stored: BegunRun, history: History, card: Card | None
    ) -> None:
        self.parts, self.steps, self.stored, self.history, self.card = parts, steps, stored, history, card
        self.request: Request = stored.request
        self.branch = stored.branch or self.request.thread
        self.view = parts.views[self.request.view]
        self.id = outcomes.next_id(self.request.id, card.id if card else None)
        self.limits = stored.limits
        self.reporter = Reporter(self.id, self.request, self.view, parts.ledger, steps)
        self.team = Subagents(self.id, self.request, self.limits, parts.switches, steps, start, self.reporter)
        self.wait = _wait_under_way(card)
        """The wait that this stretch may find to be over, or not yet."""
        self.reporter.is_quiet = self.wait is not None
        if stored.state:
            self.reporter.show(live=stored.state.live, status_line=stored.state.status_line)
        self.files_before: dict[str, str] | None = None
        """The versions of the files in outputs/ before any code ran, or None if none has."""
        if card and not self.request.policy.attended:
            self.files_before = {}  # A fire's one post has the files from before its card too.

    async def run(self, job: jobs.Work) -> None:
        parts, request = self.parts, self.request
        was_decided_before = await self._close_card()
        generation = await parts.records.enter(self.branch, parts.process)
        is_stopped = self.stored.stopped_by is not None
        lease = parts.sandboxes.lease(self.branch, user=request.user, generation=generation, spare=is_stopped)
        async with lease as sandbox:
            context = self._context(sandbox)
            ending = await self._work(job, context, was_decided_before)
            finish = outcomes.Finish(parts, context, self.branch, self.history, self.reporter, self.id)
            if self.card and isinstance(ending.question, WaitPause) and ending.question.continues(self.wait):
                self.steps.seconds = self.stored.seconds
                await finish.wait_on(ending, self.card)
            else:
                is_restored = was_decided_before or ending.cause == Cause.RESTORED
                await finish.run(ending, self.files_before, is_restored=is_restored)

    async def _close_card(self) -> bool:
        """Whether the View shows that the card had been decided before, as after a restored backup."""
        card = self.card
        if card is None:
            return False
        decision = card.decision.model_dump() if card.decision else {}
        if self.wait:  # It is closed once the wait is over.
            if decision.get("user"):
                self.steps.note("woken", user=decision["user"])
            return False
        self.steps.note("decision", card=card.id, **decision)
        with suppress(Halt):  # Act on the decision even if the View fails to remove the buttons.
            close = partial(self.view.close_card, self.request, card)
            return bool(await self.steps.run("close card", bool | None, close))
        return False

    async def _end_wait(self) -> None:
        if not (self.card and self.reporter.is_quiet):
            return
        self.reporter.is_quiet = False
        has_gone_on = False
        with suppress(Exception):  # Go on even if the View cannot be reached.
            has_gone_on = bool(await self.view.close_card(self.request, self.card))
        if has_gone_on:
            raise Halt(endings.went_on_before())
        await self.reporter.update()

    def _context(self, sandbox: Sandbox) -> RunContext:
        parts, request, messages = self.parts, self.request, self.history.messages
        state = self.stored.state or State(needs_plan=request.plan and not request.rehearsal)
        inbox = Inbox(parts, request, self.history, state, sandbox, self.steps)
        context = parts.context(request, Caller.of(request), state, sandbox, self.steps)
        context.limits, context.messages, context.checker = self.limits, messages, parts.checker
        context.report, context.team, context.inbox = self.reporter.report, self.team, inbox
        context.show_status = lambda text: self.reporter.show(status_line=text)
        context.end_wait = self._end_wait
        context.read_request = partial(inbox.read, request, context.guard)
        context.find_hints = inbox.find_hints
        context.can_ask = request.policy.steerable and getattr(self.view, "can_ask", False)
        context.has_variables = any(call.name == "execute_code" for said in messages for call in said.calls)
        context.rehearse = partial(restage, parts.sandboxes, context)
        context.recheck_seconds = parts.approvals.recheck_seconds
        return context

    async def _work(self, job: jobs.Work, context: RunContext, was_decided_before: bool) -> Ending:
        earlier = list(context.messages)
        try:
            ending = await self._resume(context, was_decided_before)
            if ending is None:
                if not isinstance(job, jobs.Script):
                    await self.reporter.report(READING)
                prepare = partial(self._prepare, job, context)
                self.files_before = await self.steps.run("prepare", dict[str, str], prepare, context.guard)
                ending = await execute(job, context)
        except Exception as error:
            ending = ending_for(error, self.request.id)
        await self.team.dismiss()
        if ending.status == "over_budget" and not ending.answer:
            recent = [message for message in context.messages if message not in earlier]
            return ending.model_copy(update={"answer": outcomes.so_far(recent)})
        return ending

    async def _resume(self, context: RunContext, was_decided_before: bool) -> Ending | None:
        """Act on the card's decision. None if the job goes on."""
        if self.card is None:
            return None
        handler = CardHandler(context, self.card)
        return handler.decided_before() if was_decided_before else await handler.resume()

    async def _prepare(self, job: jobs.Work, context: RunContext) -> dict[str, str]:
        """Fail before anything is spent if there is no sandbox or no model. Returns the files' versions."""
        parts, request = self.parts, self.request
        await parts.sandboxes.backend()
        if request.allow:
            await parts.gate.journal.grant(request.id, request.id, request.allow)
        if isinstance(job, jobs.Script) or context.state.goes_on:
            context.sandbox.start()
        else:
            parts.sandboxes.warm_if_quiet(context.sandbox)
        if isinstance(job, jobs.Ask):
            await parts.model.prepare()
        return await outcomes.versions(context.sandbox) if request.policy.attended else {}
