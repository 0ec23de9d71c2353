"""The `memory` tools: short notes that belong to one channel."""

from datetime import datetime

from sqlalchemy import Connection, select

from agents.store import tables
from agents.store.database import Queries, reads, transaction
from agents.toolbox.builtin.base import Builtin, read, write
from agents.types import Caller, ToolError, Value, now

MAX_NOTE_LENGTH = 200
MAX_NOTES = 20
"""For a channel. With the length, this bounds what the notes add to each prompt."""


class Note(Value):
    id: int
    text: str
    user: str
    at: datetime


class Memory(Queries, Builtin):
    summary = "Notes kept for this channel"

    @write
    async def remember(self, caller: Caller, text: str) -> Note:
        """Keep a short fact for later runs in this channel."""
        text = "".join(filter(str.isprintable, " ".join(text.split())))
        if not 0 < len(text) <= MAX_NOTE_LENGTH:
            raise ToolError(f"A note has 1 to {MAX_NOTE_LENGTH} characters, and this has {len(text)}.")
        return await self._add(caller, text)

    @read
    async def list_notes(self, caller: Caller) -> list[Note]:
        """This channel's notes."""
        return await self.notes(caller.channel)

    @write
    async def forget(self, caller: Caller, id: int) -> None:
        """Delete a note."""
        if not await self.delete(caller.channel, id):
            raise ToolError(f"This channel has no note {id}. list_notes gives their ids.")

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


def _notes(db: Connection, channel: str) -> list[Note]:
    rows = db.execute(select(tables.notes).filter_by(channel=channel).order_by(tables.notes.c.id))
    return [Note.from_row(row) for row in rows]
