"""Settles what a request is before it is stored: its thread, its job, and whether it is refused."""

import asyncio
import re
import time
from collections import deque
from dataclasses import dataclass, field

from agents.runs import runbooks
from agents.runs.parts import Parts
from agents.skills.named import named_in
from agents.types import Caller, Card, Json, Request

PLAN = re.compile(r"\s*plan\s*:\s*", re.IGNORECASE)
CARD_WAITS = "A card is waiting here. Use its buttons, or mention me and say `{word}` again."


def without_plan_prefix(text: str) -> tuple[str, bool]:
    """The text, and whether it began with `plan:`."""
    prefix = PLAN.match(text)
    return (text[prefix.end() :], True) if prefix else (text, False)


@dataclass
class Admission:
    parts: Parts
    _last_minute: deque[tuple[float, str]] = field(default_factory=deque)
    """When each recent request came, and from whom."""

    async def settle(self, given: Request) -> Request:
        """The request as it is stored. Its job does not change after this."""
        thread = await self.parts.records.thread_behind(given.thread)
        request = given.model_copy(update={"thread": thread, "refusal": "", **self._plan_mode(given)})
        cards = await self.parts.cards.in_thread(thread, "open") if request.keyword else []
        changes: dict[str, Json] = {}
        has_model = self.parts.model.provider.is_configured
        if _picks_option(request, cards):
            changes["text"] = f'"{request.text}"'  # In quotes it is no keyword.
        elif _would_void_unasked(request, cards):
            changes["refusal"] = CARD_WAITS.format(word=request.keyword)
        elif for_runbook := await runbooks.settle(self.parts.runbooks, request, has_model=has_model):
            changes |= for_runbook
        elif request.is_talk and not request.keyword:
            changes["named_skill" if has_model else "skill"] = await self._named_skill(request)
        if refusal := self._over_rate_limit(request):
            changes |= {"refusal": refusal, "runbook": None}
        return request.model_copy(update=changes)

    def count(self, stored: Request) -> None:
        """Count a request that was new towards its sender's limit."""
        if stored.policy.rate_limited and not stored.refusal:
            self._last_minute.append((time.monotonic(), stored.user))

    def _plan_mode(self, request: Request) -> dict[str, Json]:
        text, asks_for_plan = without_plan_prefix(request.text)
        needs_plan = asks_for_plan or request.channel in self.parts.approvals.plan_channels
        return {"plan": True, "text": text} if needs_plan and request.policy.attended else {}

    async def _named_skill(self, request: Request) -> str | None:
        library = await self.parts.skills.seen_by(Caller.of(request))
        return named_in(request.text, await asyncio.to_thread(library.all))

    def _over_rate_limit(self, request: Request) -> str:
        """The refusal, if there is one."""
        recent, limit = self._last_minute, self.parts.limits.requests_a_minute
        while recent and recent[0][0] < time.monotonic() - 60:
            recent.popleft()
        is_exempt = not request.policy.rate_limited or request.keyword == "stop"
        if is_exempt or sum(user == request.user for _, user in recent) < limit:
            return ""
        return f"That is over {limit} requests in a minute, so I did not start it. Send it again shortly."


def _picks_option(request: Request, open_cards: list[Card]) -> bool:
    """Someone who is asked "New or existing?" and says "new" does not want the thread forgotten."""
    if request.keyword == "stop":
        return False
    theirs = [card for card in open_cards if card.requester == request.user]
    return any(option.lower() == request.keyword for card in theirs for option in card.options)


def _would_void_unasked(request: Request, open_cards: list[Card]) -> bool:
    """A plain reply may not be meant for the bot, so it must not end a card that takes no plain replies."""
    if not (request.plain_reply and request.keyword in ("stop", "new")):
        return False
    return not all(card.question.hears_plain_replies for card in open_cards)
