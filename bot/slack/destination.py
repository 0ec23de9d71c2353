"""A thread, or the top level of a channel: read it, and post to it exactly once.

Slack has no idempotency key. Each post carries a key in its metadata instead, and after any doubt
the conversation is read back for it.
"""

import time
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Literal

from pydantic import Field

from agents.types import Json, Request, Value
from bot.slack.outbox import RETRY_SECONDS, Outbox, Refused, SlackError
from bot.slack.people import Identity

CLOCK_SKEW = 300


class Wrong(Value):
    """An answer on which someone clicked Not right."""

    run_id: str
    ts: str


class Address(Value):
    """What a Request's `address` holds."""

    channel: str
    thread_ts: str | None = None
    files: tuple[dict[str, Json], ...] = ()
    """The request's own files, for when its thread cannot be read."""
    corrects: Wrong | None = None
    lead: str = Field(default="", exclude=True)
    """The host's own markup, to stand unescaped before the answer. It is how a schedule pings."""
    byline: str = Field(default="", exclude=True)
    """Small print under the answer."""
    subject: str = Field(default="", exclude=True)
    """Escaped. What the answer is about, for a notification, which is read without its thread."""
    buttons: tuple[dict[str, Json], ...] = Field(default=(), exclude=True)
    """To stand beside the answer's own."""

    @classmethod
    def of(cls, request: Request) -> "Address":
        return cls.model_validate({"channel": request.channel} | request.address)


@dataclass(frozen=True)
class Tag:
    """What one of the bot's messages is. Readers of a thread find it in the message's metadata."""

    kind: Literal["answer", "progress", "notice", "card", "request", "alert"]
    run_id: str
    key: str
    more: dict[str, Json] = field(default_factory=dict, compare=False)
    """Further keys of its metadata."""

    def metadata(self, **more: Json) -> Json:
        payload = {"run_id": self.run_id, "key": self.key, **self.more, **more}
        return {"event_type": f"dayshift_{self.kind}", "event_payload": payload}

    def among(self, messages: list[Json]) -> Json:
        """The message that bears this tag, or None."""
        return next(filter(self.is_on, messages), None)

    def is_on(self, message: Json) -> bool:
        return kind(message) == self.kind and payload(message).get("key") == self.key


def kind(message: Json) -> str:
    return str((message.get("metadata") or {}).get("event_type", "")).removeprefix("dayshift_")


def payload(message: Json) -> Json:
    return (message.get("metadata") or {}).get("event_payload") or {}


def alerts_among(own: Iterable[Json]) -> list[str]:
    """The ids of the alerts that these messages of the bot's show."""
    return [payload(message)["key"] for message in own if kind(message) == "alert"]


class Orphaned(SlackError):
    """The question is deleted, and a reply would stand alone at the top level."""


@dataclass(frozen=True)
class Destination:
    outbox: Outbox
    me: Identity
    channel: str
    thread_ts: str | None
    since: str
    """The bot posted nothing for this request before this `ts`."""
    on_deleted: Callable[[], object] | None = None
    """Set when `since` is a person's question. Called when that turns out to be deleted."""
    lead: str = ""
    byline: str = ""
    subject: str = ""
    buttons: tuple[Json, ...] = ()

    @classmethod
    def of(cls, request: Request, outbox: Outbox, me: Identity) -> "Destination":
        address = Address.of(request)
        since = request.position or f"{request.created_at.timestamp() - CLOCK_SKEW:.6f}"
        frame = {name: getattr(address, name) for name in ("lead", "byline", "subject", "buttons")}
        return cls(outbox, me, address.channel, address.thread_ts, since, **frame)

    @classmethod
    def from_now(
        cls, outbox: Outbox, me: Identity, channel: str, thread_ts: str | None = None
    ) -> "Destination":
        """For posts that no stored request led to."""
        return cls(outbox, me, channel, thread_ts, f"{time.time() - CLOCK_SKEW:.6f}")

    async def direct(self, user: str) -> "Destination":
        """The bot's DM with `user`."""
        opened = await self.outbox.call("conversations.open", users=user)
        return replace(self, channel=opened["channel"]["id"], thread_ts=None, on_deleted=None)

    def read(self, **window: Json) -> AsyncIterator[Json]:
        """A thread comes oldest first, with its parent on every page; a top level comes newest first."""
        args = {"channel": self.channel, "include_all_metadata": True, **window}
        if self.thread_ts:
            return self.outbox.pages("conversations.replies", "messages", ts=self.thread_ts, **args)
        return self.outbox.pages("conversations.history", "messages", **args)

    async def posted(self, retry_seconds: float = RETRY_SECONDS) -> list[Json]:
        """The bot's messages since the request. Where it may not read, a repeat is better than silence."""
        try:
            return [
                m async for m in self.read(oldest=self.since, retry_seconds=retry_seconds) if self.me.wrote(m)
            ]
        except Refused:
            return []

    async def look(self, retry_seconds: float = RETRY_SECONDS) -> list[Json]:
        """`posted`, which also looks for the question: in a channel, no event tells of its deletion.

        Raises Orphaned.
        """
        if not self.on_deleted:
            return await self.posted(retry_seconds)
        try:
            found = [
                m async for m in self.read(oldest=self.since, inclusive=True, retry_seconds=retry_seconds)
            ]
        except Refused as refusal:
            if refusal.code != "thread_not_found":
                return []
            found = []
        remaining = {m["ts"] for m in found if m.get("subtype") != "tombstone"}
        if self.since not in remaining:
            self.on_deleted()
            if self.thread_ts not in remaining:
                raise Orphaned("the question was deleted")
        return [m for m in found if self.me.wrote(m)]

    async def keep_threaded(self, sent: Json) -> None:
        """Take back a reply that fell to the top level, as its question was deleted a moment before."""
        if self.thread_ts and "message" in sent and not sent["message"].get("thread_ts"):
            try:
                await self.look()
            except Orphaned:
                await self.outbox.call("chat.delete", channel=self.channel, ts=sent["ts"])
                raise

    async def post(self, tag: Tag, text: str, blocks: list[Json] | None = None) -> Json:
        """Post a message that `posted` did not show. `text` is already escaped. The result has a `ts`."""

        async def landed() -> Json:
            return tag.among(await self.posted())

        sent = await self.outbox.call("chat.postMessage", landed=landed, **self.message(tag, text, blocks))
        await self.keep_threaded(sent)
        return sent

    async def post_once(self, tag: Tag, text: str, blocks: list[Json]) -> Json:
        """`post`, unless the message is there already."""
        return tag.among(await self.posted()) or await self.post(tag, text, blocks)

    def message(self, tag: Tag, text: str, blocks: list[Json] | None) -> dict[str, Json]:
        if self.buttons and tag.kind == "answer" and blocks and blocks[-1]["type"] == "actions":
            blocks = [*blocks[:-1], blocks[-1] | {"elements": [*blocks[-1]["elements"], *self.buttons]}]
        return {
            "channel": self.channel,
            "thread_ts": self.thread_ts,
            "text": text,
            "blocks": blocks,
            "metadata": tag.metadata(),
            "unfurl_links": False,
            "unfurl_media": False,
        }
