"""Slack as the place that schedules post to."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime

import structlog

from agents.types import Caller, Json, ToolError, Unavailable
from bot.schedules.events import Event
from bot.schedules.stored import Notice
from bot.schedules.triggers import Posts
from bot.slack.access import Access
from bot.slack.blocks import button, section
from bot.slack.channels import ID, Channels, called, find
from bot.slack.destination import CLOCK_SKEW, Destination, Tag
from bot.slack.markdown import as_mrkdwn, clip, escape, split
from bot.slack.outbox import Outbox, Refused, ShutOut, Unreachable
from bot.slack.people import NotAllowed, People
from bot.slack.pings import pings
from bot.slack.scheduling import kept_message, naming, posts

ACTION = "schedule:"
"""A button's action id is this and a verb. Its value is the schedule's name."""
LABELS = {"run": "Run now", "pause": "Pause", "resume": "Resume", "delete": "Delete"}
LABELS |= {"discard": "Discard", "revert": "Use the file's script"}
FRESH_SECONDS = 60
RETRY_SECONDS = 10
log = structlog.get_logger()


def schedule_button(verb: str, name: str) -> Json:
    return button(LABELS[verb], f"{ACTION}{verb}", name)


class SlackPlaces:
    def __init__(self, outbox: Outbox, people: People, channels: Channels | None = None) -> None:
        self._outbox, self._people, self._channels = (
            outbox,
            people,
            channels or Channels(outbox, RETRY_SECONDS),
        )
        self._admitting: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def destination(self, channel: str, owner: str) -> str:
        invite = f"I am not in {channel}, or there is no such channel. Invite me with `/invite @Dayshift`."
        with _refusals(invite):
            info = find(channel, await self._channels.joined())
            if not (info or ID.fullmatch(channel)):
                raise ToolError(invite)
            info = info or await self._channels.info(channel)
            if info.get("is_archived"):
                raise ToolError(f"{channel} is archived. Unarchive it, or choose another channel.")
            if not (info.get("is_member") or info.get("is_im")):
                raise ToolError(invite)
            if owner:
                await self._check_owner(owner, info)
        return str(info["id"])

    async def _check_owner(self, owner: str, info: Json) -> None:
        try:
            async with self._admitting[owner]:  # One person's schedules share one look-up.
                person = await self._people.admit(owner)
        except NotAllowed as refusal:
            raise ToolError(f"Its owner may not use Dayshift. {refusal}") from None
        if info.get("is_im") or info.get("is_private") is False:
            return
        if not await self._channels.has_member(info["id"], person):
            raise ToolError("Its owner is not in its private channel. Add them, or give it another owner.")

    async def reachable(self, caller: Caller, channel: str) -> str:
        with _refusals("I cannot see that channel."):
            return str((await Access(self._outbox, self._people).to_post(caller, channel))["id"])

    async def is_same(self, written: str, channel: str) -> bool:
        return await self._id(written) == channel

    async def name(self, channel: str) -> str:
        return called(await self._outbox.info(channel, RETRY_SECONDS))

    async def posts(self, wanted: Posts, channel: str, since: datetime) -> AsyncIterator[Event]:
        async for message in self._history(channel, since):
            if posts.is_from(wanted, message, channel, self._people.me) and (
                event := await posts.event_for(wanted, message, channel, self._people)
            ):
                yield event

    async def senders(self, written: Sequence[str], channel: str, since: datetime) -> dict[str, str]:
        return await naming.senders(written, self._history(channel, since), self._people)

    async def pinged(self, written: Sequence[str]) -> dict[str, str]:
        with _refusals(""):
            return await naming.pinged(written, self._outbox, self._people)

    async def _history(self, channel: str, since: datetime) -> AsyncIterator[Json]:
        top = Destination.from_now(self._outbox, self._people.me, channel)
        with _refusals("I cannot see that channel."):
            # Given `oldest` alone, the pages would run forwards.
            latest = f"{time.time() + CLOCK_SKEW:.6f}"
            async for message in top.read(oldest=f"{since.timestamp():.6f}", latest=latest):
                yield message

    async def timezone(self, user: str) -> str | None:
        return (await self._people.get(user)).timezone if user else None

    async def is_admin(self, user: str) -> bool:
        return bool(user) and (await self._people.get(user)).admin

    async def tell(self, notice: Notice) -> None:
        if notice.marks:
            await kept_message.mark(self._outbox, notice.channel, notice.marks, notice.text, notice.at)
            return
        if notice.is_reminder:
            text = clip(f"{pings([notice.user, *notice.notify])} Reminder: {escape(notice.text)}", 3000)
            blocks = [section(text)]
        else:
            body = split(notice.text)[0]
            text, blocks = clip(as_mrkdwn(body), 1000), [{"type": "markdown", "text": body}]
        if notice.button:
            blocks.append({"type": "actions", "elements": [schedule_button(notice.button, notice.schedule)]})
        since = f"{notice.at.timestamp() - CLOCK_SKEW:.6f}"
        channel = Destination(
            self._outbox, self._people.me, await self._id(notice.channel) or "", None, since
        )
        tag = Tag("notice", "", f"schedule/{notice.id}")

        async def post(user: str | None) -> bool:
            try:
                destination = await channel.direct(user) if user else channel
                await destination.post_once(tag, text, blocks)
            except Refused as refusal:
                log.warning("A notice was refused", schedule=notice.schedule, problem=str(refusal))
                return False
            return True

        if notice.user and not notice.is_reminder and await post(notice.user):
            return
        if not (channel.channel and await post(None)):
            for user in [notice.user] if notice.is_reminder else await self._people.admins():
                await post(user)

    async def _id(self, written: str) -> str | None:
        if not written or ID.fullmatch(written):
            return written
        found = find(written, await self._channels.joined(FRESH_SECONDS))
        return str(found["id"]) if found else None


@contextmanager
def _refusals(not_found: str) -> Iterator[None]:
    try:
        yield
    except Unreachable as error:
        raise Unavailable(f"Slack could not be reached: {error}.") from None
    except ShutOut as error:
        raise Unavailable(f"Slack said {error}.") from None
    except Refused as error:
        raise ToolError(not_found if error.code == "channel_not_found" else f"Slack said {error}.") from None
