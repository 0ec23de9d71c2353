"""Posts that watches wait for: stored as Slack sends them, and looked for again in case one was missed."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial
from itertools import compress

import structlog
from slack_bolt.async_app import AsyncApp

from agents.durable.periodic import Periodic
from agents.types import Json, ToolError
from bot.schedules.definitions import Schedule
from bot.schedules.events import Arrival, Event
from bot.schedules.past_week import WEEK
from bot.schedules.scheduler import BEAT_SECONDS, ON_TIME, Scheduler
from bot.schedules.stored import Notice
from bot.slack.people import People
from bot.slack.scheduling import posts
from dayshift_guest.text import counted

CATCH_UP_SECONDS = 60
OVERLAP = timedelta(seconds=60)
"""Slack's clock is not ours, and a post may show in the history late."""
log = structlog.get_logger()


class Watching:
    def __init__(self, scheduler: Scheduler, people: People) -> None:
        self._scheduler, self._people = scheduler, people
        self._jobs = Periodic()
        self._next_look: dict[str, float] = {}

    def register(self, app: AsyncApp) -> None:
        # Not a listener, as only one of those gets a message. If it raises, there is no ack.
        app.middleware(self.on_payload)

    @asynccontextmanager
    async def catching_up(self) -> AsyncIterator[None]:
        async with self._jobs:
            self._jobs.every(BEAT_SECONDS, "looking for missed posts", self._start_looks)
            yield

    async def on_payload(self, body: dict[str, Json], next_: Callable[[], Awaitable[None]]) -> None:
        message = body.get("event") or {}
        for schedule in self._scheduler.watches if message.get("type") == "message" else []:
            if (
                (wanted := schedule.posts)
                and posts.is_from(wanted, message, message.get("channel", ""), self._people.me)
                and await self._scheduler.places.is_same(schedule.channel, message["channel"])
                and (event := await posts.event_for(wanted, message, message["channel"], self._people))
            ):
                await self._scheduler.store.events.add(schedule.name, [Arrival(event, event.url)])
                self._scheduler.watching.hurry()
        await next_()

    async def _start_looks(self) -> None:
        for schedule in self._scheduler.watches:
            if schedule.posts and time.monotonic() >= self._next_look.get(schedule.name, 0):
                self._jobs.start(f"catching up on {schedule.name}", partial(self._catch_up, schedule))

    async def _catch_up(self, schedule: Schedule) -> None:
        scheduler, moment = self._scheduler, self._scheduler.clock()
        stored = await scheduler.store.get(schedule.name)
        if not (stored and stored.cursor and (wanted := stored.schedule.posts)):
            return
        self._next_look[schedule.name] = time.monotonic() + CATCH_UP_SECONDS
        since, too_old = max(stored.cursor, moment - WEEK), moment - max(schedule.catch_up, ON_TIME + OVERLAP)
        try:
            channel = await scheduler.places.destination(schedule.channel, "")
            found = [event async for event in scheduler.places.posts(wanted, channel, since)]
        except ToolError as error:
            log.warning("a watch cannot read its channel", schedule=schedule.name, problem=str(error))
        else:
            marked = [event.model_copy(update={"is_late": event.time < too_old}) for event in reversed(found)]
            are_new = await scheduler.store.events.add(
                schedule.name, [Arrival(each, each.url) for each in marked]
            )
            new = compress(marked, are_new)
            notice = _too_late(schedule, [event for event in new if event.is_late and not event.resolved])
            await scheduler.store.advance(stored, max(stored.cursor, moment - OVERLAP), [], notice)
        scheduler.watching.caught_up(schedule.name)


def _too_late(schedule: Schedule, late: list[Event]) -> Notice | None:
    if not late:
        return None
    text = (
        f"**Watch `{schedule.name}`:** I have not looked into {counted(len(late), 'post')} that came while "
        f"I was not running, from {schedule.local(late[0].time)} to {schedule.local(late[-1].time)}, because "
        "that is longer ago than its `catch_up`. Run now takes up those that are not over."
    )
    id = f"{schedule.name}/late/{late[0].url}"
    return Notice(id=id, text=text, channel=schedule.channel, schedule=schedule.name, button="run")
