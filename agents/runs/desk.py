"""Where requests, decisions and stops come in."""

import asyncio
import re
import time
from collections import deque
from datetime import timedelta
from functools import partial
from weakref import WeakValueDictionary

import structlog

from agents import endings
from agents.cards import kind_of
from agents.durable.periodic import Periodic
from agents.runs import keywords, outcomes
from agents.runs.inbox import steers
from agents.runs.parts import Parts
from agents.runs.records import UNFINISHED, WORKING, Run
from agents.runs.workflows import Workflows
from agents.skills.named import named_in
from agents.trace.account import Account
from agents.trace.archive import Archive
from agents.types import Caller, Card, Decision, Progress, Receipt, Request, now

PLAN = re.compile(r"\s*plan\s*:\s*", re.IGNORECASE)
START_SECONDS = 0.5
"""How long `submit` waits for a stored request to be queued. Slack wants its ack within 3 s."""
TELL_AFTER = timedelta(seconds=3)
QUEUED = "Queued: I will start as soon as the work ahead of this has ended"
CARD_WAITS = "A card is waiting here. Use its buttons, or mention me and say `{said}` again."
log = structlog.get_logger()


class Runs:
    def __init__(self, parts: Parts, workflows: Workflows) -> None:
        self.parts = parts
        self.workflows = workflows
        self._last_minute: deque[tuple[float, str]] = deque()
        self._starting: set[asyncio.Task[None]] = set()
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def submit(self, request: Request, *, tended: bool = True) -> bool:
        """Store a request and queue its run. False if it came before.

        A caller with no `tend` beside it waits until the run is queued, and gets the error if that fails.
        """
        prefix = PLAN.match(request.text)
        if (prefix or request.channel in self.parts.approvals.plan_channels) and request.policy.attended:
            request = request.model_copy(
                update={"plan": True, "text": request.text[prefix.end() if prefix else 0 :]}
            )
        if request.is_talk and not (self.parts.model.provider.is_configured or keywords.keyword(request)):
            library = await self.parts.skills.seen_by(Caller.of(request))
            skill = named_in(request.text, await asyncio.to_thread(library.all))
            request = request.model_copy(update={"skill": skill})
        thread = await self.parts.records.thread_behind(request.thread)
        if await self._picks_option(request, thread):
            request = request.model_copy(update={"text": f'"{request.text}"'})  # In quotes it is no keyword.
        refusal = self._too_many(request) or await self._would_void(request, thread)
        request = request.model_copy(update={"thread": thread, "refusal": refusal})
        if not await self.parts.records.store(request):
            return False
        if request.policy.rate_limited and not request.refusal:
            self._last_minute.append((time.monotonic(), request.user))
        if tended:
            starting = asyncio.create_task(self._start_in_turn(request))
            self._starting.add(starting)
            starting.add_done_callback(self._starting.discard)
            await asyncio.wait([starting], timeout=START_SECONDS)
        else:
            await self._start(request)
        return True

    async def _start_in_turn(self, request: Request) -> None:
        async with self._turns.setdefault(request.thread, asyncio.Lock()):
            try:
                await self._start(request)
            except Exception:  # It is stored, so `tend` starts it.
                log.exception("queueing a run failed", run_id=request.id)

    def _too_many(self, request: Request) -> str:
        recent, limit = self._last_minute, self.parts.limits.requests_a_minute
        while recent and recent[0][0] < time.monotonic() - 60:
            recent.popleft()
        is_exempt = not request.policy.rate_limited or keywords.keyword(request) == "stop"
        if is_exempt or sum(user == request.user for _, user in recent) < limit:
            return ""
        return f"That is over {limit} requests in a minute, so I did not start it. Send it again shortly."

    async def _picks_option(self, request: Request, thread: str) -> bool:
        """Someone who is asked "New or existing?" and says "new" does not want the thread forgotten."""
        if (said := keywords.keyword(request)) in (None, "stop"):
            return False
        theirs = [c for c in await self.parts.cards.in_thread(thread, "open") if c.requester == request.user]
        return any(option.lower() == said for card in theirs for option in card.options)

    async def _would_void(self, request: Request, thread: str) -> str:
        said = keywords.keyword(request)
        if not (request.plain_reply and said in ("stop", "new")):
            return ""
        kinds = map(kind_of, await self.parts.cards.in_thread(thread, "open"))
        return "" if all(kind.hears_plain_replies for kind in kinds) else CARD_WAITS.format(said=said)

    async def _start(self, request: Request) -> None:
        """Act on what a request means for the thread's earlier runs, then queue it. Safe to repeat."""
        said = keywords.keyword(request)
        for run in await self.parts.records.unfinished(request.thread):
            earlier = run.request
            is_earlier = earlier.id != request.id and earlier.created_at <= request.created_at
            if not is_earlier or keywords.keyword(earlier):
                continue
            if said in ("stop", "new") and (request.admin or earlier.user == request.user):
                await self._stop(earlier, by=request.id, user=request.user)
            elif said == "new":
                await self._void_cards(earlier, request.user)
            elif steers(request, earlier):
                for card in await self._open_cards(earlier):
                    if decision := kind_of(card).decision_in(request):
                        await self._settle(card, decision)
        await self.workflows.start(request)

    async def stop(self, run_id: str, user: str, admin: bool) -> str:
        """Stop a run, and say what came of that."""
        run = await self.parts.records.run(run_id)
        if run is None or run.status not in UNFINISHED:
            return "That run has already ended."
        if not admin and user != run.request.user:
            return keywords.MAY_NOT_STOP
        await self._stop(run.request, by=user, user=user)
        return "Stopping."

    async def _stop(self, request: Request, by: str, user: str) -> None:
        await self.parts.records.flag_stop([request.id], by)
        await self._void_cards(request, user)
        await self.workflows.hurry(request.id)

    async def _void_cards(self, request: Request, user: str) -> None:
        for card in await self._open_cards(request):
            await self._settle(card, Decision(action="void", user=user))

    async def _open_cards(self, request: Request) -> list[Card]:
        cards = await self.parts.cards.in_thread(request.thread, "open")
        return [card for card in cards if card.run_id == request.id]

    async def awaits_answer(self, thread: str, user: str) -> bool:
        """Whether a question to this person is open in the thread."""
        cards = await self.parts.cards.in_thread(await self.parts.records.thread_behind(thread), "open")
        return any(kind_of(card).may_decide(user, False, "answer") for card in cards)

    async def has_asked(self, thread: str, user: str) -> bool:
        return await self.parts.records.has_asked(await self.parts.records.thread_behind(thread), user)

    async def decide(self, card_id: str, decision: Decision) -> str | None:
        """Decide a card and let its run go on. Returns the reason if the decision does not count."""
        card = await self.parts.cards.get(card_id)
        if card is None:
            return "I no longer know that card."
        if card.decision is None and card.expires_at <= now():
            await self._settle(card, Decision(action="expire"))
        elif card.decision is None:
            if refusal := await self._refusal(card, decision):
                return refusal
            numbers = {write.number for write in card.writes}.intersection(decision.leave_out)
            if await self._settle(card, decision.model_copy(update={"leave_out": sorted(numbers)})):
                return None
        return await self._too_late(card_id)

    async def _refusal(self, card: Card, decision: Decision) -> str | None:
        if not kind_of(card).may_decide(decision.user, decision.admin, decision.action):
            return kind_of(card).refusal(decision)
        if decision.action in ("approve", "answer") and await self.parts.switches.paused_by():
            return "An admin has paused Dayshift. The card stays open."
        return None

    async def _too_late(self, card_id: str) -> str:
        card = await self.parts.cards.get(card_id)
        return {
            "approve": "That was already approved.",
            "changes": "Changes were already requested.",
            "reject": "That was already rejected.",
            "answer": "That was already answered.",
            "expire": "That card has expired. Ask again if you still need it.",
            "void": "That run was stopped.",
        }[card.decision.action if card and card.decision else "void"]

    async def _settle(self, card: Card, decision: Decision) -> bool:
        if decided := await self.parts.cards.decide(card.id, decision):
            request = await self.parts.records.request(card.run_id)
            await self.workflows.start(request, card.model_copy(update={"decision": decision}))
        return decided

    async def run(self, run_id: str) -> Run | None:
        return await self.parts.records.run(run_id)

    async def card(self, card_id: str) -> Card | None:
        return await self.parts.cards.get(card_id)

    async def account(self, run_id: str) -> Account | None:
        return await Archive(self.parts.records.database).account(run_id)

    async def abandon(self, thread: str, why: str) -> None:
        """Record as stopped the runs of a thread that no process will resume."""
        for card in await self.parts.cards.in_thread(thread, "decided"):
            await self.parts.records.begin(card.run_id)
            await self.parts.cards.mark_resumed(card.id)
        for run in await self.parts.records.unfinished(thread):
            if run.status in WORKING:
                await self.parts.records.end(run.request.id, endings.stopped(why))

    async def is_working(self, thread: str) -> bool:
        # Cards first: a continuation marks its run as running before it marks its card as resumed.
        if await self.parts.cards.in_thread(thread, "decided"):
            return True
        return any(run.status in WORKING for run in await self.parts.records.unfinished(thread))

    async def tend(self, every: float = 5) -> None:
        """For ever: what `tend_once` does."""
        async with Periodic() as periodic:
            periodic.every(every, "tending runs", partial(self.tend_once, every))
            await asyncio.Event().wait()

    async def tend_once(self, grace: float = 5) -> None:
        """Expire cards, and start whatever a crash left stored but not queued `grace` seconds ago."""
        parts, views = self.parts, list(self.parts.views)
        await parts.ledger.write_off()
        for card in await parts.cards.overdue(views):
            await self._settle(card, Decision(action="expire"))
        for card, request in await parts.cards.to_resume(views):
            await self.workflows.start(request, card)
        for request in await self.workflows.line.left_out(views, before=now() - timedelta(seconds=grace)):
            if await parts.records.status(request.id) == "queued":  # The list may be old by now.
                await self._start_in_turn(request)

    async def tell_waiting(self) -> None:
        """Say that a run is queued, unless it is only more words for one that is under way."""
        for turn in await self.workflows.line.to_tell(before=now() - TELL_AFTER):
            request = await self.parts.records.request(turn.run_id)
            ahead = [
                run for run in await self.parts.records.unfinished(turn.thread) if run.request != request
            ]
            is_steering = any(run.status in WORKING and steers(request, run.request) for run in ahead)
            is_run = not keywords.keyword(request) and await self.parts.records.status(request.id) != "merged"
            if turn.card_id or (is_run and not is_steering):
                id = outcomes.next_id(request.id, turn.card_id)
                shown = Progress(id=id, run_id=request.id, steps=[QUEUED], receipt=Receipt(), queued=True)
                self.parts.views[request.view].progress(request, shown)
