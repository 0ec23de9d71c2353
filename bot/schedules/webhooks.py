"""`POST /hooks/NAME`: check the secret and the limits, and store the event before the reply."""

import hashlib
import hmac
import time
from collections import defaultdict, deque
from contextlib import suppress
from datetime import datetime, timedelta
from urllib.parse import parse_qsl

from aiohttp import web
from pydantic_core import from_json

from agents.types import Json
from bot.schedules.events import Event
from bot.schedules.scheduler import Scheduler

ROUTE = "/hooks/{name}"
MAX_BYTES = 256 * 1024
MAX_A_MINUTE = 600
SAME_BODY = timedelta(minutes=10)
DELIVERY_IDS = ("X-GitHub-Delivery", "Idempotency-Key", "Webhook-Id", "X-Delivery-Id")
HOW = "Send the secret as `Authorization: Bearer SECRET`, or sign the body in X-Hub-Signature-256."


class Webhooks:
    def __init__(self, scheduler: Scheduler) -> None:
        self._scheduler = scheduler
        self._taken: defaultdict[str, deque[float]] = defaultdict(lambda: deque(maxlen=MAX_A_MINUTE))

    async def receive(self, request: web.Request, name: str) -> web.Response:
        if (secret := self._scheduler.secrets.get(name)) is None:
            if any(each.name == name and each.is_webhook for each in self._scheduler.watches):
                return web.Response(status=503, text="Its secret is not loaded. Mend schedules.yaml.")
            return web.Response(status=404, text="No enabled webhook in schedules.yaml has this name.")
        if (body := await _body(request)) is None:
            return web.Response(status=413, text=f"A body may have {MAX_BYTES:,} bytes. Send less.")
        if not _is_authentic(request, body, secret.get_secret_value().encode()):
            return web.Response(status=401, text=HOW, headers={"WWW-Authenticate": "Bearer"})
        taken = self._taken[name]
        if len(taken) == MAX_A_MINUTE and (wait := taken[0] + 60 - time.monotonic()) > 0:
            text = f"A webhook takes {MAX_A_MINUTE} deliveries a minute. Send this one again later."
            return web.Response(status=429, text=text, headers={"Retry-After": str(int(wait) + 1)})
        taken.append(time.monotonic())
        id = next(filter(None, map(request.headers.get, DELIVERY_IDS)), "").encode(errors="replace")
        key = f"{'id' if id else 'body'} {hashlib.sha256(id or body).hexdigest()}"
        is_form = request.content_type == "application/x-www-form-urlencoded"
        event = event_from(body.decode("utf-8-sig", errors="replace"), self._scheduler.clock(), is_form)
        is_new = await self._scheduler.store.events.add(name, event, key, None if id else SAME_BODY)
        return web.Response(status=202 if is_new else 200, text="accepted" if is_new else "already accepted")


def event_from(text: str, time: datetime, is_form: bool = False) -> Event:
    """curl calls any body a form, and GitHub's forms hold their JSON under `payload`."""
    data = _json(text)
    if data is None and is_form and "=" in text:
        data = dict(parse_qsl(text, keep_blank_values=True))
        if (inner := _json(data.get("payload", ""))) is not None:
            text, data = data["payload"], inner
    return Event(text=text, time=time, data=data)


def _json(text: str) -> Json:
    with suppress(ValueError):
        return from_json(text, allow_inf_nan=False)
    return None


async def _body(request: web.Request) -> bytes | None:
    """None if it is too large."""
    if (request.content_length or 0) <= MAX_BYTES:
        with suppress(web.HTTPRequestEntityTooLarge):
            if len(body := await request.read()) <= MAX_BYTES:
                return body
    return None


def _is_authentic(request: web.Request, body: bytes, secret: bytes) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    signature = f"sha256={hmac.new(secret, body, 'sha256').hexdigest()}".encode()
    proofs = [
        (token if scheme.lower() == "bearer" else "", secret),
        (request.headers.get("X-Hub-Signature-256", ""), signature),
    ]
    return any(hmac.compare_digest(given.strip().encode(errors="replace"), right) for given, right in proofs)
