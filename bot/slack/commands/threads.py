"""A slash command has no message of its own, so the bot posts one, and the run takes place under it."""

import asyncio
from collections.abc import Sequence
from weakref import WeakValueDictionary

from agents.runs.desk import Runs
from agents.types import Json
from bot.slack.destination import Address
from bot.slack.markdown import escape, one_line
from bot.slack.outbox import Refused, ShutOut
from bot.slack.reading.files import file_name
from bot.slack.reading.messages import readable
from bot.slack.responder import Command, Reply, Responder
from bot.slack.view import FIXES, request_from


class Threads:
    def __init__(self, runs: Runs, responder: Responder) -> None:
        self._runs, self._responder = runs, responder
        self._opening: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def ask(self, command: Command) -> Reply:
        if not command.text.strip():
            return "Add your question, as in `/dayshift ask What changed this week?`"
        return await self.start(command)

    async def start(self, command: Command, skill: str | None = None, files: Sequence[Json] = ()) -> Reply:
        """Open a thread and submit the command's text in it, once however often this is called."""
        text = await readable({"text": command.text}, self._responder.people)
        on = f" on {one_line(', '.join(map(file_name, files)), 300)}" if files else ""
        did = f"asked for `{skill}`{on}" if skill else "asked"
        try:
            async with self._opening.setdefault(command.id, asyncio.Lock()):
                ts = await self._responder.announce(command, f"{did}{text and ': '}{escape(text)}")
        except (Refused, ShutOut) as refusal:
            fix = FIXES.get(refusal.code, "").replace("there", "here")
            again = f"Then try again, or use the command in a DM with me.\n```{text}```" if text else ""
            return f"I can't post here ({refusal}). {fix} {again or 'Then try again.'}"
        address = Address(channel=command.channel, thread_ts=ts, files=tuple(files))
        request = request_from(command.person, address, id=command.id, position=ts, text=text, skill=skill)
        await self._runs.submit(request)
        return None
