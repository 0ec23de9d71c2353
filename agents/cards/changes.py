"""What a recheck's own reads show of the writes that it holds back, for their new card."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import Field

from agents.toolbox.gate import Gate
from agents.toolbox.sightings import Sighting
from agents.toolbox.things import Things
from agents.types import Caller, Json, ToolError, Value, Write


class Change(Value):
    """These take the place of a write's fields of the same names."""

    before: dict[str, Json] = Field(default_factory=dict)
    since: str = ""


async def of_held(
    gate: Gate, caller: Caller, earlier: Sequence[Sighting], held: Sequence[Write]
) -> dict[int, Change]:
    """By number. `earlier` is what the run had read before its recheck."""
    last = earlier[-1].serial if earlier else 0
    then, now = Things(), Things()
    await then.catch_up(earlier)
    await now.catch_up([each for each in gate.sightings.of(caller.run_id) if each.serial > last])
    changes = {}
    for write in held:
        changes[write.number] = Change()  # An old value that was not read again may no longer be true.
        with suppress(ToolError):
            entry = await gate.catalogue.resolve(write.tool, listed_for=caller)
            fresh = now.described(write.model_copy(update={"before": {}}), entry, gate.catalogue)
            since = now.changed_since(then, write, entry, gate.catalogue)
            changes[write.number] = Change(before=fresh.before, since=since)
    return changes
