"""What a script has done so far, as it is stored until its run ends."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field
from sqlalchemy import Connection, select

from agents.store.database import Queries, reads, transaction
from agents.store.tables import script_events
from agents.toolbox.extra_content import Cut
from agents.types import Json, Value, WaitPause


class Extras(Value):
    """All that had been said beside the script's results."""

    cuts: list[Cut] = Field(default_factory=list)
    wake_reasons: list[str] = Field(default_factory=list)


class ScriptEvent(Value):
    kind: Literal["call", "write", "readings", "wait", "approve", "look", "looked"]
    step: str
    """The step whose pass made it."""
    what: str = ""
    """A tool's name, or that of a function of `tools.run`."""
    key: str = ""
    """The same for the same call with the same arguments. Readings have none."""
    result: str = "null"
    """As JSON. A write's is in the journal."""
    error: str | None = None
    number: int | None = None
    """Of a write."""
    was_staged: bool = False
    """Whether this is a write that gave the script a placeholder."""
    is_stale: bool = False
    """Whether this is a read that followed a staged write."""
    pattern: dict[str, Json] | None = None
    """A write's arguments, if they hold placeholders. In the next pass they have the real values."""
    wait: WaitPause | None = None
    extras: Extras | None = None
    """If this call changed them."""


class ScriptEvents(Queries):
    @reads
    def of(self, db: Connection, run_id: str) -> list[ScriptEvent]:
        rows = select(script_events.c.event).filter_by(run_id=run_id).order_by(script_events.c.position)
        return [ScriptEvent.model_validate(event) for event in db.scalars(rows)]

    @transaction
    def replace_from(self, db: Connection, run_id: str, start: int, events: Sequence[ScriptEvent]) -> None:
        later = (script_events.c.run_id == run_id) & (script_events.c.position >= start)
        db.execute(script_events.delete().where(later))
        rows = [
            {"run_id": run_id, "position": at, "event": event.model_dump(mode="json", exclude_none=True)}
            for at, event in enumerate(events, start)
        ]
        if rows:
            db.execute(script_events.insert(), rows)
