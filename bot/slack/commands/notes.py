"""`/dayshift memory`: a channel's notes, each with a button that deletes it."""

from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp

from agents.toolbox.builtin.memory import Memory
from bot.slack.blocks import button, section
from bot.slack.markdown import escape
from bot.slack.responder import Command, Reply, Responder

DELETE = "note:delete"


@dataclass(frozen=True)
class Notes:
    memory: Memory
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, DELETE, self._delete, replace=True)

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

    async def _delete(self, click: Command) -> Reply:
        await self.memory.delete(click.channel, int(click.value))
        return await self.show(click)
