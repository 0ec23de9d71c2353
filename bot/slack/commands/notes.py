"""`/dayshift memory`: a channel's notes, each with a button that deletes it."""

from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.toolbox.builtin.memory import Memory
from agents.types import Json
from bot.slack.blocks import button, section
from bot.slack.markdown import escape
from bot.slack.responder import Command, Reply, Responder

DELETE = "note:delete"


@dataclass(frozen=True)
class Notes:
    memory: Memory
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        app.action(DELETE)(self.on_delete)

    async def show(self, command: Command) -> Reply:
        notes = await self.memory.notes(command.channel)
        if not notes:
            return "This channel has no notes. Mention me with something to remember."
        blocks = [section("*Notes for this channel*")]
        for note in notes:
            author = await self.responder.people.name(note.user) if note.user else "A schedule"
            text = escape(f"{note.text}\n_{author}, {note.at:%b %-d, %Y}_")
            blocks.append(section(text) | {"accessory": button("Delete", DELETE, str(note.id))})
        return blocks

    async def on_delete(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        async def delete(command: Command) -> Reply:
            await self.memory.delete(command.channel, int(action["value"]))
            return await self.show(command)

        await self.responder.answer_click(delete, body, replace=True)
        await ack()
