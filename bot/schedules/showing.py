"""Bringing the channel into line with the stored alerts, at a pace that Slack takes.

An alert is always drawn as it now stands, so however many changes it has had, it ends in its true state.
"""

import asyncio
import time
from collections.abc import Sequence
from typing import Protocol

import structlog

from agents.store.unsent import SENDING_SECONDS
from agents.types import ToolError, Unavailable, now
from bot.schedules.alerts.alert import Alert, Due, as_code
from bot.schedules.definitions import Schedule
from bot.schedules.places import Places
from bot.schedules.store import RETRY_AFTER, ScheduleStore
from bot.schedules.stored import Notice

BURST = 10
POST_SECONDS = 1.0
"""Between the posts in a channel, after a burst."""
COUNT_SECONDS = 3.0
"""Between the edits of a watch that only count repeats, so that they leave room for those that matter."""
log = structlog.get_logger()


class Deleted(Exception):
    """Someone has deleted the alert's message."""


class Board(Protocol):
    """Where alerts are shown. A refusal is a ToolError, or Unavailable if it may soon pass."""

    async def post(self, alert: Alert, watch: Schedule) -> str:
        """Post its message, unless an earlier try did. Returns the message's `ts`."""

    async def redraw(self, alert: Alert, watch: Schedule) -> None:
        """Raises Deleted."""

    async def tell(self, alert: Alert, watch: Schedule) -> None:
        """Post in its thread the news that it is `telling`, once."""


class Showing:
    def __init__(self, store: ScheduleStore, places: Places, board: Board) -> None:
        self._store, self._alerts, self._places, self._board = store, store.alerts, places, board
        self._free_at: dict[str, float] = {}
        """By channel: when it will have room for a whole burst again."""
        self._count_at: dict[str, float] = {}

    async def post_new(self, watch: Schedule) -> None:
        await self._show_all(watch, ["post"])

    async def show_changes(self, watch: Schedule) -> None:
        """A job apart, since Slack limits edits and posts apart."""
        await self._show_all(watch, ["edit", "link", "count"])

    async def _show_all(self, watch: Schedule, needs: Sequence[Due]) -> None:
        channel = ""
        while alert := await self._alerts.next_to_show(watch.name, needs):
            if alert.due == "count" and not self._may_count(watch.name):
                return
            if alert.ts is None or alert.news or alert.telling:
                await self._wait_for_room(watch.channel)
            if (claimed := await self._alerts.claim(alert)) is None:
                continue
            try:
                # Give up before the claim runs out, or another replica would be sending it too.
                async with asyncio.timeout(SENDING_SECONDS * 0.75):
                    if claimed.ts is None:
                        channel = channel or await self._places.destination(watch.channel, "")
                    await self._show(claimed, watch, channel)
            except Deleted:
                await self._alerts.give_up(claimed)
            except Unavailable as error:
                log.info("an alert waits for Slack", schedule=watch.name, problem=str(error))
                await self._alerts.release(claimed, 2)
                return
            except ToolError as error:
                await self._alerts.release(claimed, RETRY_AFTER.total_seconds())
                await self._tell_owner(watch, claimed, str(error))
                return

    async def _show(self, alert: Alert, watch: Schedule, channel: str) -> None:
        if alert.ts:
            await self._board.redraw(alert, watch)
            if alert.telling:
                await self._board.tell(alert, watch)
            pinged = any(news.is_loud for news in alert.telling)
            await self._alerts.shown(alert, has_pinged=alert.has_pinged or pinged)
            return
        # Under a post, the reply is what pings, unless there is to be none.
        is_loud = not (alert.is_over or alert.muted_until) and (not alert.under or bool(alert.note))
        alert = alert.with_(channel=channel, pinged=watch.notify if is_loud else [])
        ts = await self._board.post(alert, watch)
        # What an earlier try posted may be out of date.
        posted = alert.model_dump(include={"channel", "pinged"})
        await self._alerts.shown(alert, is_current=not alert.tried_at, ts=ts, has_pinged=is_loud, **posted)

    async def _wait_for_room(self, channel: str) -> None:
        moment = time.monotonic()
        self._free_at[channel] = max(self._free_at.get(channel, moment), moment) + POST_SECONDS
        await asyncio.sleep(self._free_at[channel] - moment - BURST * POST_SECONDS)

    def _may_count(self, name: str) -> bool:
        if may := time.monotonic() >= self._count_at.get(name, 0):
            self._count_at[name] = time.monotonic() + COUNT_SECONDS
        return may

    async def _tell_owner(self, watch: Schedule, alert: Alert, problem: str) -> None:
        log.warning("an alert cannot be posted", schedule=watch.name, problem=problem)
        text = f"I cannot post its alerts, and keep them until I can. {problem}"
        text += f"\n\nThe next is {as_code(alert.title)}."
        await self._store.notify(Notice.about(watch, f"{watch.name}@{now():%F}/unposted", text, None))
