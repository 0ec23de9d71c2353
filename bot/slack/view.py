"""Slack as a View: where a run gets its context, shows its progress and leaves its answer."""

import asyncio
import contextvars
from collections import deque
from collections.abc import Callable, Coroutine
from dataclasses import replace
from functools import partial
from pathlib import Path
from weakref import WeakValueDictionary

import structlog
from async_lru import alru_cache

from agents.runbooks import words
from agents.runs.records import EDIT_MARK
from agents.types import Card, Context, Json, Outcome, Progress, Request
from bot.slack.destination import Address, Destination, Orphaned, Tag, payload
from bot.slack.markdown import clip, escape
from bot.slack.outbound import cards, corrected, progress
from bot.slack.outbound.answers import post_answer
from bot.slack.outbound.card_copies import Copies
from bot.slack.outbound.progress import Ticker
from bot.slack.outbox import Outbox, Refused, ShutOut, SlackError
from bot.slack.people import People, Person
from bot.slack.reading import context

PLACE_SECONDS = 3600
"""How old a channel's name may be. It is only for the model to read."""
MOST_PLACES = 1000
log = structlog.get_logger()

INVITE = "Invite me there with `/invite @Dayshift`."
FIXES = {
    "not_in_channel": INVITE,
    "channel_not_found": INVITE,
    "is_archived": "Unarchive the channel, or ask me somewhere else.",
    "restricted_action": "Ask an admin to let me post there.",
}


def request_from(person: Person, address: Address, **fields: Json) -> Request:
    """A person's request, to be answered at `address`."""
    channel, thread_ts = address.channel, address.thread_ts
    usual = {
        "thread": f"{channel}-{thread_ts}" if thread_ts else channel,
        "user": person.id,
        "user_name": person.name,
        "timezone": person.timezone,
        "admin": person.admin,
        "channel": channel,
        "view": SlackView.name,
        "address": address.model_dump(mode="json"),
    }
    return Request(**usual | fields)


class SlackView:
    name = "slack"
    can_ask = True

    def __init__(self, outbox: Outbox, people: People) -> None:
        self._outbox, self._people = outbox, people
        self.stop_run: Callable[[str, str, bool], Coroutine[Json, Json, str]] | None = None
        """`Runs.stop`, for a run whose question is deleted. Set later: runs need their view first."""
        self._known_place = alru_cache(maxsize=MOST_PLACES, ttl=PLACE_SECONDS)(self._look_up_place)
        self.copies: Copies | None = None
        """Set later too."""
        self._tickers: dict[str, Ticker] = {}
        self._ended: deque[str] = deque(maxlen=1000)
        self._closed: deque[tuple[str, str]] = deque(maxlen=1000)
        self._delivering: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def context(self, request: Request, after: str | None, folder: Path) -> Context:
        try:
            reading = context.gather(request, after or None, folder, self._destination(request), self._people)
            read, place = await asyncio.gather(reading, self._place(request.channel))
            return read.model_copy(update={"place": place})
        except Exception:
            # Any app may post any shape of message, and none may fail a run.
            log.exception("Could not read a thread", run_id=request.id)
            return Context(
                problems=["The thread and its files could not be read. Ask again in a new thread."],
                position=after or "",
            )

    async def _place(self, channel: str) -> str:
        try:
            return await self._known_place(channel)
        except SlackError:
            return ""

    async def _look_up_place(self, channel: str) -> str:
        info = await self._outbox.info(channel, retry_seconds=0)
        if info.get("is_im") or info.get("is_mpim"):
            return "a DM"
        return f"#{info['name']} ({channel})"

    def progress(self, request: Request, progress: Progress) -> None:
        if ticker := self._tickers.get(progress.id):
            if not progress.queued:  # Its turn has come meanwhile.
                ticker.show(progress)
        elif progress.id not in self._ended:
            ticker = self._tickers[progress.id] = Ticker(self._destination(request), progress)
            ticker.task.add_done_callback(lambda _: self._tickers.pop(progress.id))

    async def deliver(self, request: Request, outcome: Outcome) -> None:
        """Raises SlackError when neither the conversation nor the requester could be reached."""
        destination = self._destination(request, stopped=outcome.status == "stopped")
        self._ended.append(shown := outcome.instead_of or outcome.id)
        if ticker := self._tickers.get(shown):
            ticker.stop()
            await asyncio.wait([ticker.task], timeout=1)
        async with self._delivering.setdefault(outcome.id, asyncio.Lock()):
            posted: list[Json] = []
            try:
                posted = await destination.look()
                await self._post(request, destination, outcome, posted)
                if outcome.status == "done" and (wrong := Address.of(request).corrects):
                    await corrected.mark(destination, wrong, outcome)
            except Orphaned:
                log.info("Posted no answer to a deleted question", run_id=request.id)
            except Refused as refusal:
                await self._deliver_privately(request, outcome, destination, refusal)
            finally:
                ending = self._outbox.later(self._end_progress(destination, outcome, ticker, posted))
            # A rate limit on edits must not hold up the thread's next run.
            await asyncio.wait([ending], timeout=5)
            if ending.done() and isinstance(error := ending.exception(), ShutOut):
                raise error  # Offered again, the outcome takes the Stop button away.

    async def _end_progress(
        self, destination: Destination, outcome: Outcome, ticker: Ticker | None, posted: list[Json]
    ) -> None:
        # A run's live message is edited for several outcomes, and a rate limit must not swap two of them.
        async with self._delivering.setdefault(f"{outcome.live or outcome.id}/live", asyncio.Lock()):
            await progress.end(destination, outcome, ticker, posted)

    async def close_card(self, request: Request, card: Card) -> bool:
        if card.kind == "wait":  # The live message shows it, and the run goes on to rewrite that.
            return progress.has_gone_past(card.id, await self._destination(request).posted(retry_seconds=5))
        finding = self._outbox.later(self._find(request, card))

        async def close() -> None:
            channel, posted = await finding
            message = cards.tag(card).among(posted)
            if cards.was_decided_before(card, posted):
                return
            for copy in card.copies.values():
                self._outbox.later(self.close_at(card, copy["channel"], copy["ts"]))
            if message and not payload(message).get("closed"):
                await self.close_at(card, channel, message["ts"])

        # A rate limit must not hold up approved work. To say that nothing was done, it has to be known.
        await asyncio.wait([self._outbox.later(close())], timeout=5)
        if not (card.decision and card.decision.action == "approve"):
            await asyncio.wait([finding])
        is_found = finding.done() and not finding.exception()
        return is_found and cards.was_decided_before(card, finding.result()[1])

    async def close_at(self, card: Card, channel: str, ts: str) -> None:
        """Close a decided card whose message is known."""
        async with self._delivering.setdefault(card.id, asyncio.Lock()):
            if (card.id, channel) not in self._closed:
                await cards.close(self._outbox, self._people, card, channel, ts)
                self._closed.append((card.id, channel))

    async def send_copies(self, request: Request, card_id: str, channel: str) -> None:
        """Send a card that stands in `channel` to the approvers who cannot see it, and say so on it."""
        assert self.copies
        destination = self._destination(request)
        if destination.channel != channel:  # It went to the requester's DM.
            destination = await destination.direct(request.user)
        async with self._delivering.setdefault(card_id, asyncio.Lock()):
            if (card := await self.copies.store.get(card_id)) and not card.decision:
                footer = await self.copies.send(request, card, channel, is_asked=True)
                await cards.post(
                    destination, self._people, card, await destination.posted(), footer, anew=True
                )
        if (card := await self.copies.store.get(card_id)) and card.decision:  # It was decided meanwhile.
            if (card.id, channel) in self._closed:
                self._closed.remove((card.id, channel))
            await self.close_card(request, card)

    async def _find(self, request: Request, card: Card) -> tuple[str, list[Json]]:
        """The channel that should have the card, and the bot's messages there."""
        destination = self._destination(request)
        posted = await destination.posted()
        if not cards.tag(card).among(posted) and request.user:
            destination = await destination.direct(request.user)
            posted += await destination.posted()
        return destination.channel, posted

    async def _post(
        self, request: Request, destination: Destination, outcome: Outcome, posted: list[Json]
    ) -> None:
        await post_answer(destination, outcome, posted)
        if (card := outcome.card) and card.kind != "wait" and not cards.tag(card).among(posted):
            # The copies go first, so that the card says only what is so.
            footer = self.copies and await self.copies.send(request, card, destination.channel)
            await cards.post(destination, self._people, card, posted, footer or cards.NO_COPIES)

    async def _deliver_privately(
        self, request: Request, outcome: Outcome, destination: Destination, refusal: Refused
    ) -> None:
        private = await destination.direct(request.user)
        posted = await private.posted()
        notice = Tag("notice", outcome.run_id, f"{outcome.id}/elsewhere")
        if not notice.among(posted):
            problem = f"I couldn't post in <#{destination.channel}> ({escape(str(refusal))})"
            await private.post(
                notice, f"{problem}, so your answer is below. {FIXES.get(refusal.code, '')}".strip()
            )
        await self._post(request, private, outcome, posted)

    def _destination(self, request: Request, stopped: bool = False) -> Destination:
        destination = Destination.of(request, self._outbox, self._people.me)
        if request.runbook and not (request.refusal or request.schedule):  # A thread may hold several runs.
            destination = replace(destination, byline=clip(f"run {words.spelled(request.runbook)}", 300))
        is_question = request.id.partition(EDIT_MARK)[0] == f"{destination.channel}-{request.position}"
        # At the top of a DM an event stops the run, and only the word that it stopped is unwanted.
        if not is_question or not (destination.thread_ts or stopped):
            return destination
        return replace(destination, on_deleted=partial(self._withdraw, request))

    def _withdraw(self, request: Request) -> None:
        if self.stop_run:
            # In a context of its own, or it would count as part of the step that noticed.
            contextvars.Context().run(self._outbox.later, self.stop_run(request.id, request.user, False))
