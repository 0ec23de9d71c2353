"""Where a watch's reply and its card go: in the thread of an alert, with a link from each of the others."""

import re
from contextlib import suppress
from dataclasses import dataclass

from agents.toolbox.daily_writes import DailyWrites
from agents.types import Card, Json, Outcome, Request
from bot.schedules.alerts.alert import Alert
from bot.schedules.events import StoredEvent
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import tick_id_of
from bot.slack.alerts.messages import HANDLE, MUTE, subject
from bot.slack.blocks import button
from bot.slack.destination import Destination, payload
from bot.slack.outbox import Outbox, Refused, Unreachable
from bot.slack.people import Identity
from bot.slack.pings import pings

SOUNDS_OVER = re.compile(r"(?:\W|:\w+:)*(?:resolved|recovered|ok)\b", re.IGNORECASE)
"""Only to choose a thread. Whether an alert is over is for the watch's `resolved` to say."""
Shown = tuple[StoredEvent, Alert | None]


@dataclass(frozen=True)
class WatchReplies:
    store: ScheduleStore
    outbox: Outbox
    me: Identity

    async def addressed(self, request: Request, outcome: Outcome | None = None) -> Request:
        """The fire's request, with the place, the pings and the buttons for what it posts."""
        tick_id = tick_id_of(request.id)
        is_triage = outcome is not None and (outcome.woke or request.script is None)
        # What a script prints may stand alone. A card or a triage needs its alert above it.
        needs_alert = is_triage or (outcome is not None and outcome.card is not None)
        if needs_alert and not await self.store.alerts.post_first(request, tick_id):
            raise Unreachable("its alert has not been posted yet")
        events = await self.store.alerts.of_tick(tick_id)
        threads = [each for each in events if _thread(each, request.channel)]
        if not threads:
            return request
        still_on = [each for each in threads if not SOUNDS_OVER.match(each[0].event.headline[:100])]
        stored, alert = chosen = (still_on or threads)[-1]
        address: dict[str, Json] = {"thread_ts": _thread(chosen, request.channel), "buttons": []}
        title = alert.title if alert else stored.event.headline
        if outcome and (outcome.card or title not in (outcome.held or outcome.answer)):
            address["subject"] = subject(title)
        if stored.event.resolved or (alert and (alert.has_pinged or alert.acknowledged_by)):
            address["notify"] = []
        if stored.event.ts and not stored.event.key:  # It has no message of the bot's to carry the button.
            address["buttons"].append(button("Mute", MUTE, f"watch/{request.schedule}"))
        if is_triage and not request.skill:
            address["buttons"].append(button("Handle these without the model", HANDLE, request.id))
        return request.model_copy(update={"address": request.address | address})

    def for_card(self, request: Request, card: Card | None) -> Request:
        """`request` is addressed already. Its owner is pinged, if the card waits for them."""
        owner = [request.user] if card and request.user and card.may_decide(request.user, admin=False) else []
        lead = pings([*owner, *request.address.get("notify", [])]) if card else ""
        return request.model_copy(update={"address": request.address | {"lead": lead, "buttons": []}})

    async def why_it_asks(self, request: Request) -> str:
        if await DailyWrites(self.store.database).are_used_up(request):
            return f"It has sent the {request.daily_writes:,} writes that `daily_writes` allows today. "
        return ""

    async def note(self, request: Request, answer: str) -> None:
        """Once a reply or a card is posted."""
        place = Destination.of(request, self.outbox, self.me)
        if not (place.thread_ts and request.schedule):
            return
        link = await self._link(request, place) if len(request.events) > 1 else None
        await self.store.alerts.replied(
            request.schedule, tick_id_of(request.id), place.thread_ts, answer, link
        )

    async def _link(self, request: Request, place: Destination) -> str | None:
        own = [message for message in await place.posted() if payload(message).get("run_id") == request.id]
        with suppress(Refused):
            if own:
                found = await self.outbox.call(
                    "chat.getPermalink", channel=place.channel, message_ts=own[0]["ts"]
                )
                return str(found["permalink"])
        return None


def _thread(shown: Shown, channel: str) -> str | None:
    stored, alert = shown
    is_own = alert and (alert.key or not stored.event.ts)
    if alert and is_own and alert.channel in ("", channel):
        return alert.thread_ts
    return stored.event.ts
