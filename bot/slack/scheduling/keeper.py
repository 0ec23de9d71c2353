"""Keeps one message up to date for a schedule that has `replace`. Every step here is safe to repeat.

What does not fit an edit goes in the message's thread, in place of the last fire's: the rest of a long
answer, files, and pings, since an edit notifies nobody.
"""

import hashlib
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Self

from agents.runs.records import Records
from agents.types import Json, Outcome, Request, now
from bot.schedules.definitions import Schedule
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import KeptMessage
from bot.slack.blocks import section
from bot.slack.destination import CLOCK_SKEW, Destination, Tag, payload
from bot.slack.markdown import escape, split
from bot.slack.outbound import uploads
from bot.slack.outbound.answers import BAD_BLOCKS, post_answer, post_files
from bot.slack.outbox import Refused, tolerating
from bot.slack.scheduling import kept_message

GONE = ("message_not_found", "cant_update_message", "edit_window_closed")
REST, FILES, PING = "/kept/rest", "/kept/files", "/kept/ping"
"""In the keys of what a fire posts in the thread."""


@dataclass(frozen=True)
class Keeper:
    request: Request
    schedule: Schedule
    kept: KeptMessage | None
    store: ScheduleStore
    channel: Destination

    @classmethod
    async def of(cls, request: Request, store: ScheduleStore, channel: Destination) -> Self | None:
        """None unless the request's schedule keeps a message."""
        stored = await store.get(request.schedule or "")
        if not (stored and stored.schedule.replace):
            return None
        kept = stored.state.message
        if kept and kept.channel != channel.channel:
            kept = None
        return cls(request, stored.schedule, kept, store, channel)

    async def confirm(self) -> None:
        """For a good fire that has nothing to post."""
        if self.kept and self.kept.ts and not self._is_overtaken:
            text = f"Checked {self.schedule.local(self.request.created_at)}, with nothing new to post."
            await kept_message.mark(
                self.channel.outbox, self.kept.channel, self.kept.ts, text, now(), warns=False
            )

    async def show(self, outcome: Outcome, lead: str, byline: str) -> None:
        """`lead` has the pings. Raises SlackError."""
        if self._is_overtaken:
            return
        first, *rest = split(outcome.answer) or ["(empty)"]
        if rest:
            first += "\n\n_The rest is in the thread._"
        updated = f"Updated {self.schedule.local(self.request.created_at)}"
        kept = await self._write(first, outcome, lead, " · ".join(filter(None, [byline, updated])))
        assert kept.ts
        digest = hashlib.sha256(outcome.answer.encode()).hexdigest()[:16]
        is_news = kept.posted_by != self.request.id and digest != kept.digest
        thread = replace(self.channel, thread_ts=kept.ts, since=kept.ts)
        await self._follow_thread(kept.ts)
        try:
            await self._fill(thread, outcome, rest, lead if is_news else "")
        except Refused as refusal:  # The message is written, and must not be posted a second time.
            text = f"Its thread could not be updated: Slack said {refusal}."
            await kept_message.mark(thread.outbox, thread.channel, kept.ts, text, now())
        await self._keep(kept.model_copy(update={"digest": digest}))

    @property
    def _is_overtaken(self) -> bool:
        """An outcome that Slack would not take is offered again, perhaps after a later fire's."""
        return self.kept is not None and self.kept.as_of > self.request.created_at

    @property
    def _coming(self) -> str:
        times = self.schedule.next_times(self.request.created_at, 1)
        return f"next {self.schedule.local(times[0])}" if times else ""

    async def _write(self, part: str, outcome: Outcome, lead: str, byline: str) -> KeptMessage:
        """Edit the message, or post one if there is none to edit."""
        tag, own = kept_message.tag(outcome, self.schedule.name), self.request.id
        showing: dict[str, Json] = {"shows": own, "as_of": self.request.created_at}

        async def send(ts: str | None, lead: str) -> str:
            content = partial(kept_message.content, part, outcome, lead, byline, self._coming)
            with tolerating(*BAD_BLOCKS):
                return await self._send(ts, tag, *content(is_plain=False))
            return await self._send(ts, tag, *content(is_plain=True))

        if kept := await self._found():
            await self._keep(kept := kept.model_copy(update=showing))
            with tolerating(*GONE):
                await send(kept.ts, lead if kept.posted_by == own else "")
                return kept
            with suppress(Refused):  # One that can no longer be edited must not stay beside the new one.
                await self.channel.outbox.call("chat.delete", channel=kept.channel, ts=kept.ts)
        kept = KeptMessage(channel=self.channel.channel, posted_by=own, posted_at=now(), **showing)
        await self._keep(kept)
        await self._keep(kept := kept.model_copy(update={"ts": await send(None, lead)}))
        return kept

    async def _found(self) -> KeptMessage | None:
        """None if there is no message. After a crash, only Slack knows whether one was posted."""
        if self.kept is None:
            return None
        if self.kept.ts:  # A deleted message that has replies leaves a tombstone, which is nobody's.
            message = await kept_message.read(self.channel.outbox, self.kept.channel, self.kept.ts)
            return None if message and message.get("subtype") == "tombstone" else self.kept
        posted = await replace(self.channel, since=_before(self.kept.posted_at)).posted()
        ts = next((m["ts"] for m in posted if _is_kept_by(m, self.kept.posted_by)), None)
        return self.kept.model_copy(update={"ts": ts}) if ts else None

    async def _send(self, ts: str | None, tag: Tag, text: str, blocks: list[Json]) -> str:
        if ts is None:
            return str((await self.channel.post(tag, text, blocks))["ts"])
        edit = {"text": text, "blocks": blocks, "metadata": tag.metadata()}
        await self.channel.outbox.call("chat.update", channel=self.channel.channel, ts=ts, **edit)
        return ts

    async def _keep(self, kept: KeptMessage) -> None:
        await self.store.change(self.schedule.name, message=kept)

    async def _follow_thread(self, ts: str) -> None:
        """A reply carries on from the fire that the message now shows, unless a run is under way there."""
        records, name = Records(self.store.database), f"{self.request.channel}-{ts}"
        if not await records.unfinished(await records.thread_behind(name)):
            await self.store.move_alias(name, self.request.thread)

    async def _fill(self, thread: Destination, outcome: Outcome, rest: list[str], lead: str) -> None:
        posted = await thread.posted()
        for message in _outdated(posted, self.request.id, (REST, FILES, PING) if lead else (REST, FILES)):
            with suppress(Refused):
                await thread.outbox.call("chat.delete", channel=thread.channel, ts=message["ts"])
        when = self.schedule.local(self.request.created_at)
        for number, part in enumerate(rest):
            id = f"{outcome.id}{REST}/{number}"
            await post_answer(
                thread, Outcome(id=id, run_id=outcome.run_id, status="done", answer=part), posted
            )
        if outcome.files:
            # An upload has no metadata, so this line is how the next fire finds it.
            many = len(outcome.files) > uploads.MAX_UNZIPPED
            title = uploads.ARCHIVE if many else next(iter(uploads.names(outcome.files)))
            tag = Tag("notice", outcome.run_id, f"{outcome.id}{FILES}", {"title": title})
            line = tag.among(posted) or await thread.post(tag, escape(f"The files of {when}:"))
            await post_files(thread, outcome.model_copy(update={"id": tag.key}), posted, after=line["ts"])
        tag = Tag("notice", outcome.run_id, f"{outcome.id}{PING}")
        if lead and not tag.among(posted):
            text = f"{lead} The message above changed on {when}."
            await thread.post(tag, text, [section(text)])


def _outdated(posted: list[Json], run_id: str, kinds: tuple[str, ...]) -> list[Json]:
    """What earlier fires put in the thread. Files come before the line by which they are found."""
    found = []
    for at, message in enumerate(posted):
        about = payload(message)
        if about.get("run_id") == run_id or not any(kind in about.get("key", "") for kind in kinds):
            continue
        if title := about.get("title"):
            found += [later for later in posted[at:] if _has_file(later, title)][:1]
        found.append(message)
    return found


def _has_file(message: Json, title: str) -> bool:
    return any(file.get("title") == title for file in message.get("files") or [])


def _is_kept_by(message: Json, run_id: str) -> bool:
    return bool(payload(message).get("kept_for")) and payload(message).get("run_id") == run_id


def _before(time: datetime) -> str:
    return f"{time.timestamp() - CLOCK_SKEW:.6f}"
