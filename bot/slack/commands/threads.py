"""A slash command has no message of its own, so the bot posts one, and the run takes place under it."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from weakref import WeakValueDictionary

from agents.types import Json, Request
from bot.slack.blocks import section
from bot.slack.destination import Address, Destination, Tag
from bot.slack.markdown import clip, escape, one_line
from bot.slack.outbox import Outbox, Refused
from bot.slack.people import People
from bot.slack.reading.files import file_name
from bot.slack.reading.messages import readable
from bot.slack.responder import Command, Reply
from bot.slack.view import FIXES, request_from


class Threads:
    def __init__(self, submit: Callable[[Request], Awaitable[bool]], outbox: Outbox, people: People) -> None:
        self._submit, self._outbox, self._people = submit, outbox, people
        self._opening: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ask(self, command: Command) -> Reply:
        if not command.text.strip():
            return "Add your question, as in `/dayshift ask What changed this week?`"
        return await self.start(command)

    async def start(self, command: Command, skill: str | None = None, files: Sequence[Json] = ()) -> Reply:
        """Open a thread and submit the command's text in it, once however often this is called."""
        person, channel = command.person, command.channel
        text = await readable({"text": command.text}, self._people)
        on = f" on {one_line(', '.join(map(file_name, files)), 300)}" if files else ""
        try:
            ts = await self._open(command, f"asked for `{skill}`{on}" if skill else "asked", text)
        except Refused as refusal:
            fix = FIXES.get(refusal.code, "").replace("there", "here")
            again = f"Then try again, or use the command in a DM with me.\n```{text}```" if text else ""
            return f"I can't post here ({refusal}). {fix} {again or 'Then try again.'}"
        await self._submit(
            request_from(
                person,
                Address(channel=channel, thread_ts=ts, files=tuple(files)),
                id=command.id,
                position=ts,
                text=text,
                skill=skill,
            )
        )
        return None

    async def _open(self, command: Command, did: str, text: str) -> str:
        top = Destination.from_now(self._outbox, self._people.me, command.channel)
        tag = Tag("request", command.id, command.id)
        # The mention makes the requester follow the thread, and so hear of the answer.
        said = clip(f"<@{command.person.id}> {did}{text and ': '}{escape(text)}", 3000)
        async with self._opening.setdefault(command.id, asyncio.Lock()):
            message = tag.among(await top.posted()) or await top.post(tag, said, [section(said)])
        return str(message["ts"])
