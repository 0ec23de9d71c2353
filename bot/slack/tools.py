"""The `slack` tools: read conversations, look up people, and post."""

import time
from collections.abc import AsyncIterator
from contextlib import suppress
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from agents.toolbox.builtin.base import Builtin, Time, read, write
from agents.types import Caller, Json, OutcomeUnknown, ToolError, Unavailable, Value
from bot.slack.access import PATIENCE, Access
from bot.slack.markdown import clip, escape, split, unescape
from bot.slack.outbox import LARGE_PAGE, SHUT_OUT, Limited, Outbox, Refused, SlackError, Unreachable
from bot.slack.people import People
from bot.slack.reading.files import FileTexts, files_of
from bot.slack.reading.messages import COMINGS_AND_GOINGS, readable

IN_DOUBT = "Slack did not confirm the post."

Ts = Annotated[str, Field(pattern=r"^\d+\.\d+$")]
Limit = Annotated[int, Field(ge=1, le=10_000)]


class Message(Value):
    ts: str
    time: str
    user: str
    author: str
    bot: bool
    text: str
    url: str | None
    files: list[str]
    reactions: int
    reply_count: int
    replies: list["Message"]
    last_reply: str | None = None
    mine: bool = False


class History(Value):
    channel: str
    name: str
    messages: list[Message]
    truncated: bool


class Channel(Value):
    id: str
    name: str
    topic: str
    joined: bool


class User(Value):
    id: str
    name: str
    title: str
    timezone: str | None
    guest: bool
    bot: bool


class Posted(Value):
    channel: str
    ts: str
    url: str | None


class SlackTools(Builtin):
    summary = "Read this conversation and public channels; post"

    def __init__(self, outbox: Outbox, people: People, timezone: str = "UTC") -> None:
        self._outbox, self._people, self._access = outbox, people, Access(outbox, people)
        self._site: str | None = None
        self.zone = ZoneInfo(timezone)

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        try:
            return await super().call(name, arguments, caller)
        except SlackError as error:
            if isinstance(error, Refused) and error.code == "not_in_channel":
                raise ToolError("I am not in that channel. Someone there can /invite me.") from None
            is_shut_out = isinstance(error, Refused) and error.code in SHUT_OUT
            kind = Unavailable if is_shut_out or isinstance(error, Unreachable) else ToolError
            raise kind(f"The call to Slack failed: {error}.") from None

    @read
    async def history(
        self,
        caller: Caller,
        channel: str = "",
        since: Time | None = None,
        until: Time | None = None,
        replies: bool = False,
        limit: Limit = 1000,
    ) -> History:
        """A channel's messages, oldest first.

        `channel` is an id or #name; default: this one. Times are ISO, and `until` is not included.
        A message has ts, time, user, author, bot, text, url, files, reactions, reply_count,
        last_reply (a time), mine (your own post) and replies (filled when `replies` is true).
        Past `limit`, the oldest are left out.
        """
        there = await self._access.to_read(caller, channel)
        # Given `oldest` alone, Slack pages forwards, and `limit` would cut off the newest.
        latest = until.timestamp() - 1e-6 if until else time.time() + 24 * 3600
        window = {
            "inclusive": True,
            "oldest": since and f"{since.timestamp():.6f}",
            "latest": f"{latest:.6f}",
        }
        found = await _take(self._pages("conversations.history", there, **window), limit + 1)
        messages, texts = [], FileTexts(self._outbox)
        for message in found[:limit]:
            thread = []
            if replies and message.get("reply_count"):
                thread = await _take(self._pages("conversations.replies", there, ts=message["ts"]), 10_000)
            messages.append(await self._message(there, message, thread[1:], texts))
        return _history(there, messages[::-1], truncated=len(found) > limit)

    @read
    async def thread(self, caller: Caller, ts: Ts, channel: str = "", limit: Limit = 1000) -> History:
        """A message and its replies."""
        there = await self._access.to_read(caller, channel)
        found = await _take(self._pages("conversations.replies", there, ts=ts), limit + 1)
        texts = FileTexts(self._outbox)
        messages = [await self._message(there, message, [], texts) for message in found[:limit]]
        return _history(there, messages, truncated=len(found) > limit)

    @read
    async def channels(self, caller: Caller) -> list[Channel]:
        """Channels you may read, once joined. In a huge workspace, not all unjoined ones."""
        here = await self._access.here(caller)
        others = [] if await self._access.confinement(caller, here) else await self._access.public()
        return [
            Channel(
                id=channel["id"],
                name=channel.get("name", ""),
                topic=unescape((channel.get("topic") or {}).get("value", "")),
                joined=channel.get("is_member", True),
            )
            for channel in [here, *(c for c in others if c["id"] != here["id"] and not c.get("is_archived"))]
        ]

    @read
    async def users(self, caller: Caller) -> list[User]:
        """The workspace's people."""
        if reason := await self._access.confinement(caller, await self._access.here(caller)):
            raise ToolError(f"I can't list the workspace's people, because {reason}.")
        return [
            User(
                id=user["id"],
                name=user["profile"].get("display_name") or user.get("real_name") or user["name"],
                title=user["profile"].get("title") or "",
                timezone=user.get("tz"),
                guest=bool(user.get("is_restricted") or user.get("is_ultra_restricted")),
                bot=bool(user.get("is_bot")),
            )
            async for user in self._outbox.pages("users.list", "members", limit=LARGE_PAGE, patience=PATIENCE)
            if not user.get("deleted")
        ]

    @write
    async def post(self, caller: Caller, text: str, channel: str = "", thread_ts: Ts | None = None) -> Posted:
        """Post Markdown elsewhere; your answer needs no call.

        It pings nobody. A private channel or DM can post only to itself.
        """
        if len(parts := split(text)) != 1:
            raise ToolError(f"This needs {len(parts)} messages; post them in turn." if parts else "No text.")
        there = await self._access.to_post(caller, channel)

        async def give_up() -> None:
            """Asked before a post that may have landed would be sent again."""
            raise OutcomeUnknown(IN_DOUBT)

        try:
            posted = await self._outbox.call(
                "chat.postMessage",
                patience=PATIENCE,
                landed=give_up,
                channel=there["id"],
                thread_ts=thread_ts,
                text=clip(escape(unescape(parts[0])), 3000),
                blocks=[{"type": "markdown", "text": parts[0]}],
                unfurl_links=False,
                unfurl_media=False,
            )
        except Limited:
            raise
        except Unreachable:
            raise OutcomeUnknown(IN_DOUBT) from None
        url = await self._permalink(there["id"], posted["ts"], thread_ts)
        return Posted(channel=there["id"], ts=posted["ts"], url=url)

    def _pages(self, method: str, channel: Json, **args: Json) -> AsyncIterator[Json]:
        return self._outbox.pages(method, "messages", channel=channel["id"], patience=PATIENCE, **args)

    async def _message(self, channel: Json, message: Json, replies: list[Json], texts: FileTexts) -> Message:
        said = [await readable(message, self._people), await texts.of(message)]
        user = message.get("user", "")
        app = message.get("username") or (message.get("bot_profile") or {}).get("name")
        return Message(
            ts=message["ts"],
            time=self._time(message["ts"]),
            user=user,
            author=app or (user and await self._people.name(user)),
            bot=bool(message.get("bot_id")),
            text="\n".join(filter(None, said)),
            url=await self._permalink(channel["id"], message["ts"], message.get("thread_ts")),
            files=[file["name"] for file in files_of(message) if file.get("name")],
            reactions=sum(reaction.get("count", 1) for reaction in message.get("reactions") or []),
            reply_count=message.get("reply_count", 0),
            replies=[await self._message(channel, reply, [], texts) for reply in replies],
            last_reply=self._time(message["latest_reply"]) if message.get("latest_reply") else None,
            mine=self._people.me.wrote(message),
        )

    def _time(self, ts: str) -> str:
        return datetime.fromtimestamp(int(float(ts)), self.zone).isoformat()

    async def _permalink(self, channel: str, ts: str, thread_ts: str | None) -> str | None:
        """Slack is asked for one, to learn the workspace's address. The rest have the same form."""
        if not self._site:
            with suppress(SlackError):
                link = await self._outbox.call(
                    "chat.getPermalink", channel=channel, message_ts=ts, patience=0
                )
                self._site = link["permalink"].partition("/archives/")[0]
        within = f"?thread_ts={thread_ts}&cid={channel}" if thread_ts not in (None, ts) else ""
        return self._site and f"{self._site}/archives/{channel}/p{ts.replace('.', '')}{within}"


async def _take(messages: AsyncIterator[Json], most: int) -> list[Json]:
    """Each message once: a thread's parent leads every page."""
    found = {}
    async for message in messages:
        if message.get("subtype") not in COMINGS_AND_GOINGS or message.get("reply_count"):
            found[message["ts"]] = message
        if len(found) == most:
            break
    return [*found.values()]


def _history(channel: Json, messages: list[Message], *, truncated: bool) -> History:
    return History(
        channel=channel["id"], name=channel.get("name", ""), messages=messages, truncated=truncated
    )
