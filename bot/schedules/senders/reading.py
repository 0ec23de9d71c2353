"""A webhook's body, or a post, as an event. A body that cannot be read is an event with no key."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from urllib.parse import parse_qsl

from pydantic_core import from_json

from agents.types import Json, keep_ends
from bot.schedules.events import Event
from bot.schedules.senders.fields import as_key, as_time, describe, line, pick
from bot.schedules.senders.known import Fields, Headers, Sender, sender_of
from bot.schedules.triggers import Posts, Webhook

DELIVERY_IDS = (
    "X-GitHub-Delivery",
    "X-Webhook-Id",
    "Linear-Delivery",
    "Idempotency-Key",
    "Webhook-Id",
    "X-Delivery-Id",
)
MAX_POST = 40_000
FORM = "application/x-www-form-urlencoded"


@dataclass(frozen=True)
class Received:
    sender: Sender
    event: Event
    id: str | None
    """The same when the sender sends this delivery again."""


def read(text: str, headers: Headers, webhook: Webhook, time: datetime) -> Received:
    text, data = _parsed(text, is_form=headers.get("Content-Type", "").lower().startswith(FORM))
    sender = sender_of(headers, data)
    fields = {name: value for name, value in sender.read(headers, data).items() if value}
    fields |= _configured(webhook, data)
    title, lines = describe(text, data)
    called = " ".join(filter(None, [sender.name, fields.get("kind")]))
    usual = {"title": title or called or line(fields.get("key")) or "An event", "lines": lines}
    id = next(filter(None, map(headers.get, DELIVERY_IDS)), None) or as_key(pick(sender.id_in_body, data))
    return Received(sender, Event(text=text, time=time, data=data, **usual | fields), id)


def read_post(wanted: Posts, text: str, time: datetime, url: str, thread_ts: str) -> Event | None:
    """None if its words do not match. The end of an alert counts though `matching` finds only its start."""
    key, is_resolved = as_key(wanted.key_in(text)), wanted.says_resolved(text)
    if not ((key and is_resolved) or wanted.matches(text)):
        return None
    title = line(" ".join(text[:2000].split()))
    return Event(
        text=keep_ends(text, MAX_POST),
        time=time,
        happened=time,
        url=url,
        ts=thread_ts,
        title=title,
        key=key,
        resolved=is_resolved,
    )


def _configured(webhook: Webhook, data: Json) -> Fields:
    """What the watch's own expressions find goes before what the sender is known to mean."""
    fields = {"key": as_key(pick(webhook.key, data)), "happened": as_time(pick(webhook.time, data))}
    found: Fields = {name: value for name, value in fields.items() if value}
    if webhook.resolved:
        # `state != 'firing'` is true of any stray body, and one that has no key ends nothing.
        is_about_an_alert = "key" in found or not webhook.key
        found["resolved"] = is_about_an_alert and data is not None and bool(pick(webhook.resolved, data))
    return found


def _parsed(text: str, *, is_form: bool) -> tuple[str, Json]:
    """curl calls any body a form, and GitHub's forms hold their JSON under `payload`."""
    data = _json(text)
    if data is None and is_form and "=" in text:
        data = dict(parse_qsl(text, keep_blank_values=True))
        if (inner := _json(data.get("payload", ""))) is not None:
            return data["payload"], inner
    return text, data


def _json(text: str) -> Json:
    with suppress(ValueError):
        return from_json(text, allow_inf_nan=False)
    return None
