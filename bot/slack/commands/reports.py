"""`/report NAME [words]`, and the modal that offers the skills when no name is given."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial

from slack_bolt.async_app import AsyncApp

from agents.skills.library import Library
from agents.types import Json
from bot.slack import modals
from bot.slack.commands.threads import Threads
from bot.slack.markdown import escape, unescape
from bot.slack.outbox import SlackError
from bot.slack.reading.files import recent_files
from bot.slack.responder import Command, Reply, Responder

CALLBACK = "report"
READS_FILES = "data-analysis"
"""The other bundled reports work from tools."""
USUAL = "weekly-report"
JUST_POSTED_SECONDS = 3600
MEDIA = ("image/", "video/", "audio/")


@dataclass(frozen=True)
class Reports:
    library: Library
    threads: Threads
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        modals.on_submit(app, CALLBACK, self._chosen)

    async def report(self, command: Command) -> Reply:
        if not command.text.strip():
            return await self._offer(command)
        name, *words = command.text.split(maxsplit=1)
        return await self._run(name, replace(command, text="".join(words)))

    async def _chosen(self, user: str, view: Json) -> None:
        given = modals.values(view)
        run = partial(self._run, given["skill"])
        await self.responder.answer_form(run, user, view, escape(given["words"] or ""))

    async def _run(self, name: str, command: Command) -> Reply:
        try:
            library = await self.library.seen_by(command.caller)
            skill = await asyncio.to_thread(library.get, name)
        except LookupError as error:
            return f"{error} `/report` alone lets you choose."
        may_read_files = skill.name == READS_FILES or not library.is_bundled(skill)
        return await self.threads.start(
            command, skill.name, await self._files(command) if may_read_files else []
        )

    async def _files(self, command: Command) -> list[Json]:
        """A command cannot carry a file: it gets the one that it names, or those that were just posted."""
        try:
            recent = await recent_files(self.responder.outbox, command.channel, patience=5)
        except SlackError:  # Where the bot may not read it cannot post either, which it then says.
            return []
        words, files = unescape(command.text).casefold(), [file for _, file in recent]
        named = [file for file in files if "." in file.get("name", "") and file["name"].casefold() in words]
        if named:
            return [max(named, key=lambda file: len(file["name"]))]
        fresh = [
            (message, file)
            for message, file in recent
            if float(message["ts"]) > time.time() - JUST_POSTED_SECONDS
            and not self.responder.people.me.wrote(message)
            and not file.get("mimetype", "").startswith(MEDIA)
        ]
        own = [(message, file) for message, file in fresh if message.get("user") == command.person.id]
        chosen = own or fresh
        return [file for message, file in chosen if message is chosen[0][0]]

    async def _offer(self, command: Command) -> Reply:
        skills = await asyncio.to_thread((await self.library.seen_by(command.caller)).all)
        if not skills:
            return "There are no skills yet. `dayshift skills new` starts one."
        first = USUAL
        with suppress(TimeoutError):
            async with asyncio.timeout(1):  # The form must open within three seconds.
                first = READS_FILES if await self._files(command) else USUAL
        # A skill with a script of its own is a report, so those come first.
        ranked = sorted(skills, key=lambda skill: (skill.name != first, not skill.script))
        offered = ranked[: modals.MAX_OPTIONS]
        options = [modals.option(skill.name, skill.name, skill.description) for skill in offered]
        select = {"type": "static_select", "options": options, "initial_option": options[0]}
        hint = "For one that is not listed, use /report NAME." if len(offered) < len(skills) else ""
        fields = [
            modals.field("skill", "Report", select, hint, optional=False),
            modals.field("words", "Details", {"type": "plain_text_input"}, "Such as: last week"),
        ]
        modal = modals.modal(CALLBACK, "Run a report", "Run", command.origin(), fields)
        await self.responder.outbox.open_view(command.trigger, modal)
        return None
