"""The `memory` tools: short notes that belong to one channel, and longer ones for the workspace."""

import asyncio
from datetime import datetime
from typing import Literal

from sqlalchemy import Connection, select

from agents.skills import ranking
from agents.skills.lessons import Content, Lesson
from agents.store import tables
from agents.store.database import Database, Queries, reads, transaction
from agents.toolbox.builtin.base import Builtin, read, write
from agents.toolbox.builtin.teaching import Teaching, as_shown, check_room, diff, fenced
from agents.types import Caller, Explanation, Json, ToolError, Value, now

MAX_NOTE_LENGTH = 200
MAX_NOTES = 20
"""For a channel. With the length, this bounds what the notes add to each prompt."""
MAX_WORKSPACE_NOTE = 2000
NO_NOTE = "This channel has no note {id}. list_notes gives their ids."

Scope = Literal["channel", "workspace"]


class Note(Value):
    id: int
    text: str
    user: str
    at: datetime


class Memory(Queries, Builtin):
    summary = "Notes kept for this channel, or for the whole workspace"

    def __init__(self, database: Database, teaching: Teaching | None = None) -> None:
        super().__init__(database)
        self._teaching = teaching or Teaching(database)

    @write
    async def remember(
        self, caller: Caller, text: str, scope: Scope = "channel", replaces: int | None = None
    ) -> Note:
        """Keep a fact for later runs: short for this channel, or a definition with its SQL for the workspace.

        `replaces` is the id of a workspace note to change.
        """
        return await self._add(caller, _channel_note(text, replaces))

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

    async def vet(self, name: str, arguments: dict[str, Json], caller: Caller) -> None:
        if name == "remember" and "text" in arguments:
            _channel_note(str(arguments["text"]), arguments.get("replaces"))
        id = arguments.get("id")
        if isinstance(id, int) and id not in [note.id for note in await self.notes(caller.channel)]:
            raise ToolError(NO_NOTE.format(id=id))

    async def is_write(self, name: str, arguments: dict[str, Json], caller: Caller) -> bool:
        """A change to the workspace's notes is one, whatever the rules say. The methods are the channel's."""
        return name != "list_notes" and arguments.get("scope") == "workspace"

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        if not await self.is_write(name, arguments, caller):
            return Explanation(arguments=arguments, summary="")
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

    @reads
    def notes(self, db: Connection, channel: str) -> list[Note]:
        """Oldest first."""
        return _notes(db, channel)

    @transaction
    def delete(self, db: Connection, channel: str, id: int) -> bool:
        """Whether the channel had such a note."""
        if found := any(note.id == id for note in _notes(db, channel)):
            db.execute(tables.notes.delete().filter_by(channel=channel, id=id))
        return found

    @transaction
    def _add(self, db: Connection, caller: Caller, text: str) -> Note:
        self.database.lock(db, f"notes:{caller.channel}")
        kept = _notes(db, caller.channel)
        if same := [note for note in kept if note.text == text]:
            return same[0]
        if len(kept) >= MAX_NOTES:
            raise ToolError(f"This channel has {MAX_NOTES} notes, the most it can keep. Forget one first.")
        insert = tables.notes.insert().values(channel=caller.channel, text=text, user=caller.user, at=now())
        return Note.from_row(db.execute(insert.returning(tables.notes)).one())


def _channel_note(text: str, replaces: int | None) -> str:
    if replaces is not None:
        raise ToolError('`replaces` goes with scope="workspace". Forget a channel\'s note instead.')
    text = "".join(filter(str.isprintable, " ".join(text.split())))
    if not 0 < len(text) <= MAX_NOTE_LENGTH:
        raise ToolError(f"A note has 1 to {MAX_NOTE_LENGTH} characters, and this has {len(text)}.")
    return text


def _notes(db: Connection, channel: str) -> list[Note]:
    rows = db.execute(select(tables.notes).filter_by(channel=channel).order_by(tables.notes.c.id))
    return [Note.from_row(row) for row in rows]


def as_note(lesson: Lesson) -> Note:
    return Note(id=int(lesson.name), text=lesson.text, user=lesson.author, at=lesson.at)


async def best_first(notes: list[Note], words: str) -> list[Note]:
    """Those that match any of the words. A note's opening, where a term is named, counts for most."""
    texts = [(" ".join(note.text.split()[:6]), note.text) for note in notes]
    scores = await asyncio.to_thread(ranking.scores, texts, words)
    return [note for score, note in sorted(zip(scores, notes, strict=True), key=lambda s: -s[0]) if score > 0]
