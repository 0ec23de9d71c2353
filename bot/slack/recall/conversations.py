"""What recall needs from Slack. Nothing is cached, as a channel can turn private."""

from collections.abc import Collection, Sequence

from agents.store.database import Database
from agents.toolbox.recall.conversations import Conversation, Conversations, Linked, Whereabouts
from agents.types import Json, Request, Unavailable
from bot.slack.audience import audience_of
from bot.slack.channels import Channels, called
from bot.slack.destination import Address, alerts_among, payload
from bot.slack.outbox import Outbox, SlackError, tolerating
from bot.slack.people import People
from bot.slack.reading.references import MESSAGE, PARENT
from bot.slack.recall.threads import RunThreads

RETRY_SECONDS = 10
MAX_PAGES = 5
"""Of a thread. The runs of its later messages are found in the database."""


class SlackConversations(Conversations):
    def __init__(self, outbox: Outbox, people: People, database: Database) -> None:
        self._outbox, self._people, self._threads = outbox, people, RunThreads(database)
        self._channels = Channels(outbox, RETRY_SECONDS)

    async def listed(self) -> dict[str, Conversation]:
        try:
            joined = await self._channels.joined()
        except SlackError as error:
            raise Unavailable(
                f"Slack would not say which channels are public ({error}). Try again."
            ) from None
        return {
            id: Conversation(name=called(each), audience=audience_of(each)) for id, each in joined.items()
        }

    async def names(self, users: Collection[str]) -> dict[str, str]:
        return await self._people.names(users)

    async def whereabouts(self, requests: Sequence[Request]) -> dict[str, Whereabouts]:
        fires = [request for request in requests if request.schedule]
        threads = await self._threads.of_fires(fires) if fires else {}
        found, link = {}, self._people.me.link
        for request in requests:
            thread_ts = threads.get(request.id) or Address.of(request).thread_ts
            ts = request.position or thread_ts
            if ts:
                url, thread = link(request.channel, ts, thread_ts), link(request.channel, thread_ts or ts)
                found[request.id] = Whereabouts(url=url, thread=thread)
            else:  # It posted nothing.
                found[request.id] = Whereabouts(url=f"{self._people.me.site}/archives/{request.channel}")
        return found

    async def behind(self, link: str, channels: Collection[str]) -> Linked | None:
        if not (parts := MESSAGE.search(link)):
            return None
        channel, ts, parent = parts[1], f"{parts[2]}.{parts[3]}", PARENT.search(link)
        if channel not in channels:
            return Linked()
        thread_ts = parent[1] if parent else ts
        messages = await self._thread(channel, thread_ts)
        if messages and messages[0].get("thread_ts", thread_ts) != thread_ts:  # The link is to a reply.
            thread_ts = messages[0]["thread_ts"]
            messages = await self._thread(channel, thread_ts)
        own = [message for message in messages if self._people.me.wrote(message)]
        posted = {message["ts"]: id for message in own if (id := payload(message).get("run_id"))}
        stored = await self._threads.runs_in(channel, thread_ts, alerts_among(own))
        asked = f"{channel}-{ts}"
        in_thread = [*stored, *posted.values(), asked]
        return Linked(own=asked if asked in stored else posted.get(ts), in_thread=in_thread)

    async def last_fires(self, request: Request, alerts: Sequence[str]) -> list[str]:
        thread_ts = Address.of(request).thread_ts
        if thread_ts is None or thread_ts == request.position:
            return []
        return await self._threads.last_fires(request.channel, thread_ts, alerts)

    async def _thread(self, channel: str, ts: str) -> list[Json]:
        which: Json = {"channel": channel, "ts": ts, "include_all_metadata": True, "max_pages": MAX_PAGES}
        pages = self._outbox.pages("conversations.replies", "messages", retry_seconds=RETRY_SECONDS, **which)
        try:
            with tolerating("thread_not_found"):
                return [message async for message in pages]
        except SlackError as error:
            raise Unavailable(f"Slack would not show that thread ({error}). Try again.") from None
        return []
