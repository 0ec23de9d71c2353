"""Slack as the place where alerts are shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from agents.types import Json, ToolError, Unavailable, now
from bot.schedules.alerts.alert import Alert
from bot.schedules.definitions import Schedule
from bot.schedules.showing import Deleted
from bot.slack.alerts import messages
from bot.slack.destination import CLOCK_SKEW, Destination, Tag
from bot.slack.markdown import clip
from bot.slack.outbound.answers import BAD_BLOCKS
from bot.slack.outbox import Outbox, Refused, SlackError, tolerating
from bot.slack.people import Identity

RETRY_SECONDS = 5
MAX_TEXT = 3000
NO_MORE_EDITS = ("cant_update_message", "edit_window_closed")
"""The alert's news still goes to its thread."""


@dataclass(frozen=True)
class SlackBoard:
    outbox: Outbox
    me: Identity

    async def post(self, alert: Alert, watch: Schedule) -> str:
        place, tag = self._place(alert, alert.under), _tag(alert)
        with _refusals():
            # Reading back has a tight rate limit, so it is done only after a try of unknown fate.
            earlier = tag.among(await place.posted(RETRY_SECONDS)) if alert.tried_at else None
            return str((earlier or await self._post(place, tag, messages.first(alert, watch)))["ts"])

    async def redraw(self, alert: Alert, watch: Schedule) -> None:
        text, blocks = messages.first(alert, watch)
        message = {"channel": alert.channel, "ts": alert.ts, "metadata": _tag(alert).metadata()}

        async def update(blocks: list[Json]) -> None:
            shown: Json = message | {"text": clip(text, MAX_TEXT), "blocks": blocks}
            await self.outbox.call("chat.update", retry_seconds=RETRY_SECONDS, **shown)

        with _refusals():
            try:
                with tolerating(*BAD_BLOCKS):
                    return await update(blocks)
                return await update([])
            except Refused as refusal:
                if refusal.code == "message_not_found":
                    raise Deleted from None
                if refusal.code not in NO_MORE_EDITS:
                    raise

    async def tell(self, alert: Alert, watch: Schedule) -> None:
        place = self._place(alert, alert.thread_ts)
        tag = Tag("notice", "", f"alert/{alert.id}/{alert.told}")
        is_loud = any(news.is_loud for news in alert.telling) and not alert.muted_until
        message = messages.of_news(alert, watch.notify if is_loud else [])
        with _refusals():
            if not tag.among(await place.posted(RETRY_SECONDS)):
                await self._post(place, tag, message, reply_broadcast=is_loud or None)

    def _place(self, alert: Alert, thread_ts: str | None) -> Destination:
        since = f"{(alert.tried_at or now()).timestamp() - CLOCK_SKEW:.6f}"
        return Destination(self.outbox, self.me, alert.channel, thread_ts, since)

    async def _post(self, place: Destination, tag: Tag, message: messages.Message, **more: Json) -> Json:
        text, blocks = message

        async def landed() -> Json:
            return tag.among(await place.posted(RETRY_SECONDS))

        async def post(blocks: list[Json] | None) -> Json:
            arguments = place.message(tag, clip(text, MAX_TEXT), blocks) | more
            return await self.outbox.call(
                "chat.postMessage", retry_seconds=RETRY_SECONDS, landed=landed, **arguments
            )

        with tolerating(*BAD_BLOCKS):
            return await post(blocks)
        return await post(None)


def _tag(alert: Alert) -> Tag:
    return Tag("alert", "", alert.id)


@contextmanager
def _refusals() -> Iterator[None]:
    try:
        yield
    except Refused as refusal:
        raise ToolError(f"Slack said {refusal}.") from None
    except SlackError as error:
        raise Unavailable(f"Slack could not be reached: {error}.") from None
