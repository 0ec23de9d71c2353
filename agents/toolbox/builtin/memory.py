"""The `memory` tools: short notes that belong to one channel, and longer ones for the workspace."""

import asyncio
from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from agents.skills import ranking
from agents.skills.lessons import Content, Lesson
from agents.store.database import Database
from agents.toolbox.builtin.base import Builtin, read, write
from agents.toolbox.builtin.teaching import Teaching, as_shown, check_room, diff, fenced
from agents.types import Caller, Explanation, Json, ToolError, Value, Write

MAX_NOTE_LENGTH = 200
MAX_NOTES = 20
"""For a channel. With the length, this bounds what the notes add to each prompt."""
MAX_WORKSPACE_NOTE = 2000
FULL = f"A channel can keep {MAX_NOTES} notes, and this would be one more. Forget one first."
NO_NOTE = "This channel has no note {id}. list_notes gives their ids."

Scope = Literal["channel", "workspace"]


class Note(Value):
    id: int
    text: str
    user: str
    at: datetime


ONLY_HERE = "A note for this conversation only"


class Memory(Builtin):
    summary = "Notes kept for this channel, or for the whole workspace"
    is_housekeeping = True
    offers_data = False
    reach = "workspace"

    def __init__(self, database: Database, teaching: Teaching | None = None) -> None:
        self._teaching = teaching or Teaching(database)

    @write
    async def remember(
        self, caller: Caller, text: str, scope: Scope = "channel", replaces: int | None = None
    ) -> Note:
        """Keep a fact for later runs: short for this channel, or a definition with its SQL for the workspace.

        `replaces` is the id of a workspace note to change.
        """
        text, lessons = _channel_note(text, replaces), self._teaching.lessons
        note = await lessons.add_channel_note(caller.channel, text, caller.user, MAX_NOTES)
        if note is None:
            raise ToolError(FULL)
        return as_note(note)

    @read
    async def list_notes(self, caller: Caller, scope: Scope = "channel", matching: str = "") -> list[Note]:
        """The notes, or those `matching` some keywords, the best first."""
        if scope == "channel":
            found = await self.notes(caller.channel)
        else:
            found = list(map(as_note, await self._teaching.seen_by(caller, "note")))
        return await best_first(found, matching) if matching else found

    @write
    async def forget(self, caller: Caller, id: int, scope: Scope = "channel") -> None:
        """Delete a note."""
        if not await self.delete(caller.channel, id):
            raise ToolError(NO_NOTE.format(id=id))

    async def check_write(
        self, name: str, arguments: dict[str, Json], caller: Caller, staged: Sequence[Write]
    ) -> None:
        if name == "remember" and "text" in arguments:
            _channel_note(str(arguments["text"]), arguments.get("replaces"))
        id = arguments.get("id")
        if isinstance(id, int) and id not in [note.id for note in await self.notes(caller.channel)]:
            raise ToolError(NO_NOTE.format(id=id))
        if name == "remember" and "text" in arguments:
            await self._check_room(arguments, caller, staged)

    async def _check_room(self, arguments: dict[str, Json], caller: Caller, staged: Sequence[Write]) -> None:
        ahead = [write.arguments for write in staged if write.arguments.get("scope") != "workspace"]
        forgotten = [str(given["id"]) for given in ahead if "id" in given]
        texts = {note.text for note in await self.notes(caller.channel) if str(note.id) not in forgotten}
        texts |= {_one_line(str(given["text"])) for given in [*ahead, arguments] if "text" in given}
        if len(texts) > MAX_NOTES:
            raise ToolError(FULL)

    async def is_write(self, name: str, arguments: dict[str, Json], caller: Caller) -> bool:
        """A change to the workspace's notes is one, whatever the rules say. The methods are the channel's."""
        return name != "list_notes" and arguments.get("scope") == "workspace"

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        if not await self.is_write(name, arguments, caller):
            return Explanation(arguments=arguments, summary="", label=ONLY_HERE)
        given, known = self.parse(name, arguments), await self._teaching.admit(caller, "note", arguments)
        id = given.get("id", given.get("replaces"))
        if (old := known.get(str(id))) is None and id is not None:
            raise ToolError(f'The workspace has no note {id}. list_notes(scope="workspace") gives their ids.')
        staged = {key: value for key, value in given.items() if value is not None}
        staged |= {"after": old.version} if old else {}
        if old and name == "forget":
            return await self._teaching.card(
                caller, staged, f"**Remove the workspace's note {id}**", fenced(old.text)
            )
        text = as_shown(given["text"]).strip()
        if not 0 < len(text) <= MAX_WORKSPACE_NOTE:
            most = f"A workspace note has 1 to {MAX_WORKSPACE_NOTE:,} characters"
            raise ToolError(f"{most}, and this has {len(text):,}. Save a procedure as a skill.")
        if same := [lesson for lesson in known.values() if lesson.text == text]:
            raise ToolError(f"The workspace knows that already, as note {same[0].name}.")
        if old:
            head, body = f"**Change the workspace's note {id}**", diff(old.text, text)
        else:
            check_room("note", known)
            head, body = "**Add a note for the whole workspace**", fenced(text)
        return await self._teaching.card(caller, staged | {"text": text}, head, body)

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        if not await self.is_write(name, arguments, caller):
            return await super().call(name, arguments, caller)
        id = arguments.get("id", arguments.get("replaces"))
        content = Content(text=str(arguments.get("text"))) if name == "remember" else None
        lesson = await self._teaching.learn(caller, arguments, "note", str(id) if id else None, content)
        return as_note(lesson).model_dump(mode="json") if content else None

    async def notes(self, channel: str) -> list[Note]:
        """Oldest first."""
        return list(map(as_note, await self._teaching.lessons.channel_notes(channel)))

    async def delete(self, channel: str, id: int) -> bool:
        """Whether the channel had such a note."""
        return await self._teaching.lessons.erase_channel_note(channel, str(id))


def _channel_note(text: str, replaces: int | None) -> str:
    if replaces is not None:
        raise ToolError('`replaces` goes with scope="workspace". Forget a channel\'s note instead.')
    text = _one_line(text)
    if not 0 < len(text) <= MAX_NOTE_LENGTH:
        raise ToolError(f"A note has 1 to {MAX_NOTE_LENGTH} characters, and this has {len(text)}.")
    return text


def _one_line(text: str) -> str:
    return "".join(filter(str.isprintable, " ".join(text.split())))


def as_note(lesson: Lesson) -> Note:
    return Note(id=int(lesson.name), text=lesson.text, user=lesson.author, at=lesson.at)


async def best_first(notes: list[Note], words: str) -> list[Note]:
    """Those that match any of the words. A note's opening, where a term is named, counts for most."""
    texts = [(" ".join(note.text.split()[:6]), note.text) for note in notes]
    scores = await asyncio.to_thread(ranking.scores, texts, words)
    return [note for score, note in sorted(zip(scores, notes, strict=True), key=lambda s: -s[0]) if score > 0]
