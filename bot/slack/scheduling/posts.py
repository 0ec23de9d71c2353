"""Which Slack messages are a watch's events."""

import asyncio
import json
import re
from datetime import UTC, datetime

import structlog

from agents.types import Json
from bot.schedules.events import Event, post_url
from bot.schedules.senders.reading import read_post
from bot.schedules.triggers import Posts
from bot.slack.people import Identity, People
from bot.slack.reading.messages import readable

POSTED = (None, "bot_message", "file_share", "me_message", "thread_broadcast")
log = structlog.get_logger()


def sender_ids(message: Json) -> list[str]:
    """An app's post may bear three, and an incoming webhook's has no user."""
    app = message.get("app_id") or (message.get("bot_profile") or {}).get("app_id")
    return [id for id in (message.get("bot_id"), message.get("user"), app) if id]


def is_from(wanted: Posts, message: Json, channel: str, me: Identity) -> bool:
    """Whether it is a post in the channel by one of the senders, and not a request to the bot."""
    if message.get("subtype") not in POSTED or set(wanted.senders).isdisjoint(sender_ids(message)):
        return False
    is_addressed = channel.startswith("D") or re.search(rf"<@{me.user}[|>]", message.get("text") or "")
    is_in_thread = message.get("thread_ts", message["ts"]) != message["ts"]
    is_reply = is_in_thread and message.get("subtype") != "thread_broadcast"
    return not (me.wrote(message) or is_reply or (is_addressed and not message.get("bot_id")))


async def event_for(wanted: Posts, message: Json, channel: str, people: People) -> Event | None:
    """None if its words do not match."""
    ts = message["ts"]
    try:
        text = await readable(message, people)
    except Exception:  # Any app may post any shape of message, and none may hide the posts behind it.
        log.exception("a post could not be read", channel=channel, ts=ts)
        text = json.dumps({key: message.get(key) for key in ("text", "blocks", "attachments")})
    await asyncio.sleep(0)  # A slow pattern on a page of history must not hold up everything else.
    time = datetime.fromtimestamp(float(ts), UTC)
    return read_post(wanted, text, time, post_url(channel, ts), message.get("thread_ts") or ts)
