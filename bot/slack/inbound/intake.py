"""What Slack sends, turned into requests and stops.

A listener is acked when it returns, and not if it raises: Slack then sends the event again. So a
listener stores what must not be lost, and leaves what is slow to `outbox.later`.
"""

import asyncio
import re
import time
from collections import deque
from contextlib import suppress
from weakref import WeakValueDictionary

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.runs.desk import Runs
from agents.types import Json
from bot.operation.settings import MIN_RETENTION_DAYS
from bot.slack import acks
from bot.slack.destination import Address
from bot.slack.inbound.follow_ups import FollowUps
from bot.slack.outbound.progress import STOP
from bot.slack.outbox import Outbox
from bot.slack.people import NotAllowed, People
from bot.slack.reading.files import FORWARDED, files_of, shared_files
from bot.slack.reading.messages import readable
from bot.slack.view import request_from

ANYTHING = re.compile("")
SPOKEN = (None, "file_share", "thread_broadcast")
SLACK_ITSELF = ("USLACK", "USLACKBOT")
"""They send notices by DM, with no `bot_id`."""
KNOWN_SECONDS = MIN_RETENTION_DAYS * 24 * 3600
"""An edit to an older message could start again a run that has been pruned."""
FILE_KEYS = ("id", "name", "size", "filetype", "mode", "is_external", "url_private", "url_private_download")


class Intake:
    def __init__(
        self, runs: Runs, outbox: Outbox, people: People, follow_ups: FollowUps | None = None
    ) -> None:
        self._follow_ups = follow_ups
        self._runs, self._outbox, self._people = runs, outbox, people
        self._mention = re.compile(rf"<@{people.me.user}(?:\|[^>]*)?>")
        self._turned_away: deque[str] = deque(maxlen=1000)
        self._taken: deque[str] = deque(maxlen=100)
        """A mention comes twice, as an `app_mention` and as a `message`."""
        self._speakers: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    def register(self, app: AsyncApp) -> None:
        app.event("app_mention")(self.on_message)
        app.event("message")(self.on_message)
        app.action(STOP)(self.on_stop)
        # The first listener that matches wins, so these stay last. What is not acked comes again.
        app.event(ANYTHING)(self.on_other)
        app.action(ANYTHING)(self.on_other)
        app.view(ANYTHING)(self.on_other)
        app.command(ANYTHING)(self.on_unknown_command)

    async def on_message(self, event: dict[str, Json]) -> None:
        if deleted := _deleted(event):
            await self._withdraw(event["channel"], deleted)
        elif edited := _edited(event):
            async with self._speakers.setdefault(edited["user"], asyncio.Lock()):
                await self._edit(edited)
        if event.get("subtype") not in SPOKEN or event.get("bot_id"):
            return
        if not event.get("user") or event["user"] in SLACK_ITSELF:
            return
        if event.get("edited") and float(event["ts"]) < time.time() - KNOWN_SECONDS:
            return
        direct = event.get("channel_type") == "im"
        if direct or event["type"] == "app_mention" or self._mention.search(event.get("text") or ""):
            # Look-ups take uneven time, and a `stop` must not overtake what it stops.
            async with self._speakers.setdefault(event["user"], asyncio.Lock()):
                await self._accept(event, direct)
        elif self._follow_ups and event.get("thread_ts"):
            async with self._speakers.setdefault(event["user"], asyncio.Lock()):
                if await self._follow_ups.counts(event):
                    await self._accept(event, direct, plain_reply=True)

    async def on_stop(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        await acks.click_in_time(self._outbox, body, self._stop(body, action))
        await ack()

    async def _stop(self, body: dict[str, Json], action: dict[str, Json]) -> None:
        user = body["user"]["id"]
        try:
            person = await self._people.admit(user)
            reply = await self._runs.stop(action["value"], user, person.admin)
        except NotAllowed as refusal:
            reply = str(refusal)
        self._outbox.tell_privately(
            body["channel"]["id"], body.get("message", {}).get("thread_ts"), user, reply
        )

    async def on_other(self, ack: AsyncAck) -> None:
        await ack()

    async def on_unknown_command(self, ack: AsyncAck) -> None:
        await ack("I don't know that command. Try `/dayshift help`.")

    async def _accept(self, event: dict[str, Json], direct: bool, plain_reply: bool = False) -> None:
        channel, ts, user = event["channel"], event["ts"], event["user"]
        id = f"{channel}-{ts}"
        if id in self._taken and not event.get("edited"):
            return
        try:
            person = await self._people.admit(user)
        except NotAllowed as refusal:
            if id not in self._turned_away:
                self._turned_away.append(id)
                self._outbox.tell_privately(channel, event.get("thread_ts"), user, str(refusal))
            return
        thread_ts = event.get("thread_ts") or (None if direct else ts)
        files = tuple(
            {key: file[key] for key in (*FILE_KEYS, FORWARDED) if key in file} for file in files_of(event)
        )
        request = request_from(
            person,
            Address(channel=channel, thread_ts=thread_ts, files=files),
            id=id,
            position=ts,
            plain_reply=plain_reply,
            text=await self._text(event) or shared_files(event),
        )
        if await self._runs.submit(request):
            self._taken.append(id)
            self._outbox.later(self._react(channel, ts))
        elif event.get("edited"):  # An app with no `message` events hears of an edit only as a mention.
            await self._edit(event)

    async def _edit(self, message: dict[str, Json]) -> None:
        id = f"{message['channel']}-{message['ts']}"
        if not (first := await self._runs.run(id)):
            return
        with suppress(NotAllowed):
            person = await self._people.admit(message["user"])
            address = Address.of(first.request).model_copy(update={"files": ()})  # The run has them already.
            text = await self._text(message) or shared_files(message)
            request = request_from(person, address, id=id, position=message["ts"], text=text)
            await self._runs.edit(request, at=message["edited"]["ts"])

    async def _withdraw(self, channel: str, message: Json) -> None:
        """Stop the run, if any, that a deleted message started."""
        if (user := message.get("user")) and not message.get("bot_id"):
            async with self._speakers.setdefault(user, asyncio.Lock()):
                await self._runs.stop(f"{channel}-{message['ts']}", user, False)

    async def _text(self, event: dict[str, Json]) -> str:
        if not (typed := event.get("text")):
            return await readable(event, self._people)
        # A space stands in for a bare mention, or the text would be looked for in the blocks.
        text = re.sub(rf"{self._mention.pattern}[:,]? *", "", typed) or " "
        return await readable(event | {"text": text}, self._people)

    async def _react(self, channel: str, ts: str) -> None:
        await self._outbox.offer("reactions.add", channel=channel, timestamp=ts, name="eyes")


def _edited(event: dict[str, Json]) -> Json:
    """The message whose words a person has changed. A link's preview or a reply changes one too."""
    message, before = event.get("message") or {}, event.get("previous_message") or {}
    is_persons = message.get("user") and not message.get("bot_id")
    if not (is_persons and message.get("edited")) or message.get("text") == before.get("text"):
        return None
    return message | {"channel": event["channel"]}


def _deleted(event: dict[str, Json]) -> Json:
    """The message that the event says is deleted. One with replies changes into a tombstone instead."""
    buried = (event.get("message") or {}).get("subtype") == "tombstone"
    return event.get("previous_message") if buried or event.get("subtype") == "message_deleted" else None
