"""What a run is told without asking: instructions, and the notes that its history does not hold yet."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agents import prompts
from agents.model.messages import Message
from agents.prompts import blocks
from agents.prompts.blocks import NOTES_BYTES
from agents.toolbox.builtin.memory import Memory, Note, as_note, best_first
from agents.toolbox.builtin.teaching import Teaching
from agents.types import Caller

TAGS_BYTES = 200
GONE = "No longer holds: "
CHANNEL = re.compile(r"\A<channel_notes>\n(.*?)\n</channel_notes>", re.DOTALL)
TAUGHT_SKILL = re.compile(r"<skill [^\n]* taught[ >]")


@dataclass(frozen=True)
class Knowledge:
    memory: Memory
    teaching: Teaching
    workspace_instructions: str
    channel_instructions: Mapping[str, str]

    def instructions(self, channel: str) -> str:
        """For the system prompt."""
        here = self.channel_instructions.get(channel, "")
        return prompts.render("instructions", workspace=self.workspace_instructions, channel=here)

    async def is_withheld(self, caller: Caller) -> bool:
        """Whether anything was ever taught that this caller must not get."""
        lessons = self.teaching.lessons
        was_taught = await lessons.latest("note") or await lessons.latest("skill")
        return bool(was_taught and await self.teaching.audience.confinement(caller))

    async def withheld_skills(self, caller: Caller) -> set[str]:
        ever = {lesson.name for lesson in await self.teaching.lessons.latest("skill")}
        return ever if ever and await self.is_withheld(caller) else set()

    async def notes(self, caller: Caller, words: str, past: Sequence[Message] = ()) -> str:
        """The text that opens a request's message. `words` are what the request is about."""
        withheld = await self.is_withheld(caller)
        said = [message.text for message in past if message.role == "user"]
        own = [_plain(note.text) for note in await self.memory.notes(caller.channel)]
        held = _channel_notes_in(said)
        channel = [text for text in own if text not in held] + [GONE + t for t in held if t not in own]

        notes = [] if withheld else list(map(as_note, await self.teaching.lessons.current("note")))
        chosen = await _chosen(notes, words, NOTES_BYTES - TAGS_BYTES - len("\n".join(own).encode()))
        shown = {} if withheld else blocks.workspace_notes_in(said)
        current = {note.id: _plain(note.text) for note in notes}
        # One that the history holds is mended whatever the request is about.
        due = dict.fromkeys([*(note.id for note in chosen), *shown])
        workspace = {id: current.get(id, "") for id in due if current.get(id, "") != shown.get(id)}
        is_first = not any(map(blocks.WORKSPACE_NOTES.match, said))
        more = len(notes) - len(chosen) if is_first else 0
        return prompts.render("notes", workspace=workspace, more=more, channel=channel)


def without_taught(messages: Sequence[Message]) -> list[Message]:
    """A history without the notes and skills that were put there for a member of the workspace."""
    return [
        message.model_copy(update={"text": blocks.without_taught(message.text)})
        if message.role == "user"
        else message
        for message in messages
        if not (message.pinned and TAUGHT_SKILL.match(message.text))
    ]


async def _chosen(notes: list[Note], words: str, room: int) -> list[Note]:
    """All, if they fit. Otherwise the best matches that do."""
    if sum(map(_size, notes)) <= room:
        return notes
    chosen: list[Note] = []
    for note in await best_first(notes, words):
        if not chosen or _size(note) <= room:
            chosen.append(note)
            room -= _size(note)
    return chosen


def _size(note: Note) -> int:
    return len(f'<note id="{note.id}">{note.text}</note>\n'.encode())


def _plain(text: str) -> str:
    """So that no note can end its own tag."""
    return re.sub(r"</(?=note>|\w+_notes>)", r"<\\/", text)


def _channel_notes_in(said: list[str]) -> list[str]:
    held: list[str] = []
    for text in said:
        block = CHANNEL.match(blocks.WORKSPACE_NOTES.sub("", text))
        for line in block[1].splitlines() if block else []:
            gone = line.removeprefix(GONE)
            held = [t for t in held if t != gone] if gone != line and gone in held else [*held, line]
    return list(dict.fromkeys(held))
