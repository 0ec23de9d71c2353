"""A slash command has no message of its own, so the bot posts one, and the run takes place under it."""

import asyncio
from collections.abc import Sequence
from weakref import WeakValueDictionary

from agents.runbooks import words
from agents.runs.desk import Runs
from agents.types import Json
from agents.types.jobs import RunbookCall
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
        problem = await self._open(
            command, f"{did}{text and ': '}{escape(text)}", files, text=text, skill=skill
        )
        if problem and text:
            return f"{problem} Then try again, or use the command in a DM with me.\n```{text}```"
        return problem and f"{problem} Then try again."

    async def start_runbook(
        self, command: Command, call: RunbookCall, thread_ts: str | None = None
    ) -> str | None:
        """Returns what went wrong."""
        spelled = words.spelled(call)
        shown = one_line(spelled.replace("`", "'"), 2500)
        did = f"started `{shown}`"
        problem = await self._open(command, did, (), thread_ts, text=f"run {spelled}", runbook=call)
        return problem and f"{problem} Then try again."

    async def _open(
        self, command: Command, did: str, files: Sequence[Json], thread_ts: str | None = None, **fields: Json
    ) -> str | None:
        """`fields` are the request's. Returns what went wrong."""
        try:
            async with self._opening.setdefault(command.id, asyncio.Lock()):
                ts = await self._responder.announce(command, did, thread_ts)
        except (Refused, ShutOut) as refusal:
            return f"I can't post here ({refusal}). {FIXES.get(refusal.code, '').replace('there', 'here')}"
        address = Address(channel=command.channel, thread_ts=thread_ts or ts, files=tuple(files))
        await self._runs.submit(request_from(command.person, address, id=command.id, position=ts, **fields))
        return None
