"""`/report NAME [words]`, and the modal that offers the skills when no name is given."""

import asyncio
import json
from dataclasses import dataclass, replace
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.skills.library import Library
from agents.types import Json
from bot.slack import modals
from bot.slack.commands.threads import Threads
from bot.slack.markdown import escape
from bot.slack.responder import Command, Reply, Responder

CALLBACK = "report"


@dataclass(frozen=True)
class Reports:
    library: Library
    threads: Threads
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        app.view(CALLBACK)(self.on_chosen)

    async def report(self, command: Command) -> Reply:
        if not command.text.strip():
            return await self._offer(command)
        name, *words = command.text.split(maxsplit=1)
        return await self._run(name, replace(command, text="".join(words)))

    async def on_chosen(self, ack: AsyncAck, body: dict[str, Json], view: dict[str, Json]) -> None:
        given = modals.values(view)
        chosen = {
            "user_id": body["user"]["id"],
            "trigger_id": view["id"],
            "text": escape(given["words"] or ""),
        }
        payload = json.loads(view["private_metadata"]) | chosen
        await self.responder.answer(partial(self._run, given["skill"]), payload)
        await ack()

    async def _run(self, name: str, command: Command) -> Reply:
        try:
            skill = await asyncio.to_thread((await self.library.seen_by(command.caller)).get, name)
        except LookupError as error:
            return f"{error} `/report` alone lets you choose."
        return await self.threads.start(command, skill.name)

    async def _offer(self, command: Command) -> Reply:
        skills = await asyncio.to_thread((await self.library.seen_by(command.caller)).all)
        if not skills:
            return "There are no skills yet. `dayshift skills new` starts one."
        # A skill with a script of its own is a report, so those come first.
        offered = sorted(skills, key=lambda skill: not skill.script)[: modals.MAX_OPTIONS]
        select = {"type": "static_select", "options": [modals.option(s.name, s.name) for s in offered]}
        hint = "For one that is not listed, use /report NAME." if len(offered) < len(skills) else ""
        fields = [
            modals.field("skill", "Report", select, hint, optional=False),
            modals.field("words", "Details", {"type": "plain_text_input"}, "Such as: last week"),
        ]
        origin = json.dumps({"channel_id": command.channel, "response_url": command.response_url})
        modal = modals.modal(CALLBACK, "Run a report", "Run", origin, fields)
        await self.responder.outbox.call("views.open", trigger_id=command.trigger, view=modal, patience=1)
        return None
