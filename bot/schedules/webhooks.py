"""`POST /hooks/NAME`: check the proof and the limits, and store the event before the reply."""

import hashlib
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime

import structlog
from aiohttp import web

from bot.schedules.definitions import Schedule
from bot.schedules.events import Arrival
from bot.schedules.senders import proofs, reading
from bot.schedules.senders.inbox import Inbox
from bot.schedules.senders.known import Sender
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice, Refusal

ROUTE = "/hooks/{name}"
MAX_BYTES = 256 * 1024
MAX_A_MINUTE = 3000
LEEWAY = 3
"""A sender that never tries again may send this many times as much, since a refusal would lose its event."""
log = structlog.get_logger()


class Webhooks:
    """It needs only the database and the file, so it takes events while the rest starts and stops."""

    def __init__(self, store: ScheduleStore, clock: Callable[[], datetime]) -> None:
        self._store, self._clock = store, clock
        self._by_name: dict[str, Schedule] | None = None
        """As they were read from the file, which alone has their secrets."""
        self._taken: defaultdict[str, deque[float]] = defaultdict(deque)
        self._inboxes: dict[str, Inbox] = {}
        self._refusals: dict[str, Refusal] = {}
        self.on_event: Callable[[], None] = lambda: None

    def load(self, in_file: Iterable[Schedule]) -> None:
        self._by_name = {each.name: each for each in in_file if each.enabled and each.is_webhook}

    async def receive(self, request: web.Request, name: str) -> web.Response:
        if self._by_name is None:
            return self._refuse(name, 503, "schedules.yaml has a mistake, so no secret is known", wait=30)
        if (schedule := self._by_name.get(name)) is None:
            return self._refuse(name, 404, "no enabled webhook in schedules.yaml has this name")
        assert schedule.watch and schedule.watch.webhook and schedule.secret
        webhook, secret = schedule.watch.webhook, schedule.secret.get_secret_value()
        if (body := await _body(request)) is None:
            return await self._too_large(request, schedule, secret)
        try:
            proofs.verify(proofs.Delivery(request.headers, body, time.time()), secret)
        except proofs.Unproven as error:
            return self._refuse(name, 401, str(error))

        text = body.decode("utf-8-sig", errors="replace")
        received = reading.read(text, request.headers, webhook, self._clock())
        sender = received.sender
        if received.event.kind in sender.greetings:
            log.info("a webhook's sender tested its connection", schedule=name, sender=sender.name)
            return web.Response(text="connected")
        if wait := self._wait_for_room(name, sender):
            return self._refuse(name, sender.later, "it has had too many deliveries in a minute", wait)
        inbox = self._inboxes.setdefault(name, Inbox(self._store.events, name))
        if not await inbox.store(_arrival(received, body)):
            return web.Response(text="already accepted")
        self.on_event()
        return web.Response(status=sender.accepted, text="accepted")

    def _wait_for_room(self, name: str, sender: Sender) -> int:
        """The seconds until it may send again; or 0, and then this delivery is counted."""
        taken, moment = self._taken[name], time.monotonic()
        while taken and taken[0] <= moment - 60:
            taken.popleft()
        most = MAX_A_MINUTE if sender.retries else MAX_A_MINUTE * LEEWAY
        if len(taken) >= most:
            return int(taken[-most] + 60 - moment) + 1
        taken.append(moment)
        return 0

    async def _too_large(self, request: web.Request, schedule: Schedule, secret: str) -> web.Response:
        """No sender tries that again, so the channel is told, if a token shows that the delivery was real."""
        reason = f"its body is over {MAX_BYTES:,} bytes. Send less: for Alertmanager, set `max_alerts: 100`"
        with suppress(proofs.Unproven):
            proofs.verify(proofs.Delivery(request.headers, b"", time.time()), secret)
            text = f"**Watch `{schedule.name}`:** I refused an event, because {reason}."
            id = f"{schedule.name}@{self._clock():%F %H}/too large"
            await self._store.notify(Notice(id=id, text=text, channel=schedule.channel))
        return self._refuse(schedule.name, 413, reason)

    def _refuse(self, name: str, status: int, reason: str, wait: int = 0) -> web.Response:
        log.warning("a webhook was refused", schedule=name[:60], status=status, reason=reason)
        if name in (self._by_name or {}):
            self._refusals[name] = Refusal(at=self._clock(), status=status, reason=reason)
        headers = {"WWW-Authenticate": "Bearer"} if status == 401 else {}
        headers |= {"Retry-After": str(wait)} if wait else {}
        return web.Response(status=status, text=f"Refused, because {reason}.", headers=headers)

    async def save_refusals(self) -> None:
        """Each watch's last, for `doctor`. Only at each beat, so that no stranger floods the database."""
        while self._refusals:
            name, refusal = self._refusals.popitem()
            await self._store.change(name, refused=refusal)


def _arrival(received: reading.Received, body: bytes) -> Arrival:
    event = received.event
    if received.id:
        return Arrival(event, id=f"id {hashlib.sha256(received.id.encode(errors='replace')).hexdigest()}")
    if event.key:  # The same body again is a repeat of its alert, and is counted as one.
        return Arrival(event)
    return Arrival(event, body=f"body {hashlib.sha256(body).hexdigest()}")


async def _body(request: web.Request) -> bytes | None:
    """None if it is too large."""
    if (request.content_length or 0) <= MAX_BYTES:
        with suppress(web.HTTPRequestEntityTooLarge):
            if len(body := await request.read()) <= MAX_BYTES:
                return body
    return None
