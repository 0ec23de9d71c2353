"""Where requests, decisions and stops come in."""

import asyncio
from datetime import timedelta
from weakref import WeakValueDictionary

import structlog

from agents import endings
from agents.runs import keywords, outcomes, rehearsal
from agents.runs.admission import Admission
from agents.runs.parts import Parts
from agents.runs.records import EDIT_MARK, UNFINISHED, WORKING, Run
from agents.runs.steering import Steering, decision_on, effect_on, steers
from agents.runs.workflows import Workflows
from agents.trace.archive import Archive
from agents.trace.transcript import Transcript
from agents.types import Card, Decision, Progress, Receipt, Request, WaitPause, now

START_SECONDS = 0.5
"""How long `submit` waits for a stored request to be queued. Slack wants its ack within 3 s."""
RECOVER_AFTER = timedelta(seconds=5)
TELL_AFTER = timedelta(seconds=3)
QUEUED = "Queued: I will start as soon as the work ahead of this has ended"
log = structlog.get_logger()


class Runs:
    def __init__(self, parts: Parts, workflows: Workflows) -> None:
        self._parts = parts
        self._workflows = workflows
        self._admission = Admission(parts)
        self._steering = Steering(parts.records, parts.cards)
        self._starting: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def submit(self, request: Request, *, tended: bool = True) -> bool:
        """Store a request and queue its run. False if it came before.

        A named process tries again by itself if queueing fails. With `tended=False`, this waits until the run
        is queued, and raises if that fails.
        """
        request = await self._admission.settle(request)
        if not await self._parts.records.store(request):
            return False
        self._admission.count(request)
        if tended:
            starting = asyncio.create_task(self._start_in_turn(request))
            self._starting.add(starting)
            starting.add_done_callback(self._starting.discard)
            await asyncio.wait([starting], timeout=START_SECONDS)
        else:
            await self._start(request)
        return True

    async def edit(self, edited: Request, at: str) -> None:
        """Steer the run that works on a message, if one still does, with the message's new wording.

        `edited` has the id of the first request. `at` names the edit, and sorts after earlier ones.
        """
        if request := await self._steering.request_for_edit(edited, at):
            await self.submit(request)

    async def rehearse(self, request: Request, *, may_wake: bool) -> rehearsal.Rehearsed:
        """Try a request from inside a step of another run, with no write sent. Raises ToolError."""
        return await rehearsal.rehearse(self._parts, request, may_wake=may_wake)

    async def _start_in_turn(self, request: Request) -> None:
        async with self._turns.setdefault(request.thread, asyncio.Lock()):
            try:
                await self._start(request)
            except Exception:  # It is stored, so `recover` starts it.
                log.exception("queueing a run failed", run_id=request.id)

    async def _start(self, request: Request) -> None:
        """Act on what a request means for the thread's earlier runs, then queue it. Safe to repeat."""
        for run in await self._parts.records.unfinished(request.thread):
            match effect_on(run.request, request):
                case "stop":
                    await self._stop(run.request, by=request.id, user=request.user)
                case "void cards":
                    await self._void_cards(run.request, request.user)
                case "steer":
                    if request.id.startswith(run.request.id + EDIT_MARK):
                        await self._parts.records.reword(run.request.id, request.text)
                    for card in await self._parts.cards.open_of(run.request):
                        if decision := decision_on(card, request):
                            await self._settle(card, decision)
        await self._workflows.start(request)

    async def stop(self, run_id: str, user: str, admin: bool, why: str = "") -> str:
        """Stop a run, and say what came of that. Its cards say `why`, or else who stopped it."""
        unfinished = [run for run in await self._parts.records.with_edits(run_id) if run.status in UNFINISHED]
        if not unfinished:
            return "That run has already ended."
        if not admin and user != unfinished[0].request.user:
            return keywords.MAY_NOT_STOP
        # An edit that it has not read would start a run of its own.
        unread = [run.request.id for run in unfinished[1:] if run.status == "queued"]
        await self._parts.records.merge(unread, "stop")
        for run in unfinished:
            if run.request.id not in unread:
                await self._stop(run.request, by=user, user=user, why=why)
        return "Stopping."

    async def _stop(self, request: Request, by: str, user: str, why: str = "") -> None:
        await self._parts.records.flag_stop([request.id], by)
        await self._void_cards(request, user, why)
        await self._workflows.release_stopped(request.id)

    async def _void_cards(self, request: Request, user: str, why: str = "") -> None:
        for card in await self._parts.cards.open_of(request):
            await self._settle(card, Decision(action="void", user=user, note=why))

    async def awaits_answer(self, thread: str, user: str) -> bool:
        """Whether a question to this person is open in the thread."""
        cards = await self._parts.cards.in_thread(await self._parts.records.thread_behind(thread), "open")
        return any(card.may_decide(user, False, "answer") for card in cards)

    async def has_asked(self, thread: str, user: str) -> bool:
        return await self._parts.records.has_asked(await self._parts.records.thread_behind(thread), user)

    async def decide(self, card_id: str, decision: Decision) -> str | None:
        """Decide a card and let its run go on. Returns the reason if the decision does not count.

        An approval that counts leaves the card open if it needs other people's too.
        """
        card = await self._parts.cards.get(card_id)
        if card is None:
            return "I no longer know that card."
        if card.decision is None and card.expires_at <= now():
            await self.expire(card)
        elif card.decision is None:
            if refusal := await self._refusal(card, decision):
                return refusal
            numbers = {write.number for write in card.writes}.intersection(decision.leave_out)
            decision = decision.model_copy(update={"leave_out": sorted(numbers), "earlier": card.approvals})
            if decision.action == "approve":
                return await self._approve(card, decision)
            if await self._settle(card, decision):
                return None
        return await self._too_late(card_id)

    async def _approve(self, before: Card, decision: Decision) -> str | None:
        card = await self._parts.cards.approve(before.id, decision)
        if card is None:
            return await self._too_late(before.id)
        if card.decision:
            await self._workflows.start(await self._parts.records.request(card.run_id), card)
        elif card.approvals[-1] in before.approvals:
            return "You have already approved this. It needs someone else's approval too."
        return None

    async def _refusal(self, card: Card, decision: Decision) -> str | None:
        if refusal := card.refusal(decision):
            return refusal
        if decision.action in ("approve", "answer") and await self._parts.switches.paused_by():
            return "An admin has paused Dayshift. The card stays open."
        return None

    async def _too_late(self, card_id: str) -> str:
        card = await self._parts.cards.get(card_id)
        return {
            "approve": "That was already approved.",
            "changes": "Changes were already requested.",
            "reject": "That was already rejected.",
            "answer": "That was already answered.",
            "expire": "That card has expired. Ask again if you still need it.",
            "void": "That run was stopped.",
        }[card.decision.action if card and card.decision else "void"]

    async def _settle(self, card: Card, decision: Decision) -> bool:
        if decided := await self._parts.cards.decide(card.id, decision):
            request = await self._parts.records.request(card.run_id)
            await self._workflows.start(request, card.model_copy(update={"decision": decision}))
        return decided

    async def run(self, run_id: str) -> Run | None:
        return await self._parts.records.run(run_id)

    async def card(self, card_id: str) -> Card | None:
        return await self._parts.cards.get(card_id)

    async def open_cards(self) -> list[Card]:
        return [card for card, _ in await self._parts.cards.open()]

    async def transcript(self, run_id: str) -> Transcript | None:
        return await Archive(self._parts.records.database).transcript(run_id)

    async def abandon(self, thread: str, why: str) -> None:
        """Record as stopped the runs of a thread that no process will resume."""
        for card in await self._parts.cards.in_thread(thread, "decided"):
            await self._parts.records.begin(card.run_id)
            await self._parts.cards.mark_resumed(card.id)
        for run in await self._parts.records.unfinished(thread):
            for card in await self._parts.cards.open_of(run.request) if run.status == "waiting" else []:
                await self._parts.cards.mark_resumed(card.id)
            if run.status in (*WORKING, "waiting"):
                await self._parts.records.end(run.request.id, endings.stopped(why))

    async def is_working(self, thread: str) -> bool:
        # Cards first: a continuation marks its run as running before it marks its card as resumed.
        if await self._parts.cards.in_thread(thread, "decided"):
            return True
        return any(run.status in WORKING for run in await self._parts.records.unfinished(thread))

    async def expire_cards(self, process: str | None = None) -> None:
        """With `process`, only those of the threads that it was the last to work in."""
        for card in await self._parts.cards.overdue(list(self._parts.views), process):
            await self.expire(card)

    async def expire(self, card: Card) -> None:
        """A wait goes on while Dayshift is paused, since its run would be stopped half-way."""
        if not (isinstance(card.question, WaitPause) and await self._parts.switches.paused_by()):
            await self._settle(card, Decision(action="expire"))

    async def check_now(self, run_id: str, user: str, admin: bool) -> str:
        """Cut short a run's wait, or have it look at its condition. Says what came of that."""
        run = await self._parts.records.run(run_id)
        for card in await self._parts.cards.open_of(run.request) if run else []:
            if isinstance(card.question, WaitPause):
                decision = Decision(action="approve", user=user, admin=admin)
                if refusal := await self._refusal(card, decision):
                    return refusal
                await self._settle(card, decision)
                return "Checking now."
        return "It is at work now." if run and run.status in WORKING else "That run is not waiting."

    async def recover(self) -> None:
        """Start whatever a crash left stored but not queued."""
        parts, views = self._parts, list(self._parts.views)
        for card, request in await parts.cards.to_resume(views):
            await self._workflows.start(request, card)
        for request in await self._workflows.queue.left_out(views, before=now() - RECOVER_AFTER):
            if await parts.records.status(request.id) == "queued":  # The list may be old by now.
                await self._start_in_turn(request)

    async def tell_waiting(self) -> None:
        """Say that a run is queued, unless it is only more words for one that is under way."""
        if self._workflows.was_idle:
            return
        for turn in await self._workflows.queue.to_tell(before=now() - TELL_AFTER):
            request = await self._parts.records.request(turn.run_id)
            ahead = [
                run for run in await self._parts.records.unfinished(turn.thread) if run.request != request
            ]
            is_steering = any(run.status in WORKING and steers(request, run.request) for run in ahead)
            is_run = not request.keyword and await self._parts.records.status(request.id) != "merged"
            if turn.card_id or (is_run and not is_steering):
                id = outcomes.next_id(request.id, turn.card_id)
                shown = Progress(id=id, run_id=request.id, steps=[QUEUED], receipt=Receipt(), queued=True)
                self._parts.views[request.view].progress(request, shown)
