"""The recheck: whether the writes of a card that has waited still follow from the data."""

import asyncio
import json
from collections.abc import Sequence
from datetime import datetime, timedelta

from pydantic import Field

from agents.actions.base import Rehearse, Replay, RunContext
from agents.cards import comparing
from agents.types import Value, Write, now
from agents.types.origins import RECHECK, Origin
from agents.types.pauses.rows import count

MARGIN = timedelta(seconds=2)
NOTHING_TO_READ = "the code that staged them has their values typed in, and reads nothing"


class Rechecked(Value):
    checked_at: datetime
    held: list[int] = Field(default_factory=list)
    """The numbers of the writes that no longer follow."""
    why: str = ""
    """For people: why those are held back, or why nothing could be rechecked."""


async def recheck(context: RunContext, origin: Origin, batch: Sequence[Write]) -> Rechecked:
    """Call this in a step."""
    writes, unchanged = [write for write in batch if write.number not in origin.overruled], origin.checked_at
    if not (context.rehearse and writes) or (now() - unchanged).total_seconds() <= context.recheck_seconds:
        return Rechecked(checked_at=unchanged)
    if not origin.cells:
        found = _not_rehearsed(origin, "the code that staged them is too long to keep")
    elif any(cell.has_read for cell in origin.cells):
        found = await _compare(context.rehearse, origin, writes)
    elif any(write.names or write.before for write in writes):
        found = _not_rehearsed(origin, NOTHING_TO_READ)
    else:
        return Rechecked(checked_at=unchanged)  # They rest on no data.
    context.steps.trace.add(context.request.id, RECHECK, writes=len(writes), held=found.held, why=found.why)
    return found


async def _compare(rehearse: Rehearse, origin: Origin, writes: Sequence[Write]) -> Rechecked:
    started, wanted = now(), {write.number for write in writes}
    staged = [write for write in origin.cells[-1].writes if write.is_staged]
    first = await rehearse(origin, timedelta())
    if first.obstacle and not first.writes:
        return _not_rehearsed(origin, first.obstacle)
    spans = [*((cell.started_at, cell.ended_at) for cell in origin.cells), (started, now())]
    again, others = comparing.made_again(staged, first.writes, spans)

    # What differs may be only the clock's or chance's doing. Then it also differs between rehearsals, once
    # their clocks lie on both sides of the moment at which the code first looked.
    longest = max(end - start for start, end in spans) + MARGIN
    varying: set[str] = set()
    for shift in (longest, -longest):
        if wanted <= again or not others:
            break
        varying |= await asyncio.to_thread(_varying, first, await rehearse(origin, shift))
        again, others = comparing.made_again(staged, first.writes, spans, varying)

    held = sorted(wanted - again)
    if held and first.obstacle:
        return _not_rehearsed(origin, first.obstacle)
    return Rechecked(
        checked_at=started, held=held, why=_why_held(len(held), len(writes), first) if held else ""
    )


def _varying(first: Replay, other: Replay) -> set[str]:
    """The words of one rehearsal's writes that the other's lack, and that no read gave."""
    if other.obstacle or other.failure:
        return set()
    lacking = comparing.words_of(first.writes) - comparing.words_of(other.writes)
    for result in first.results if lacking else ():
        lacking.difference_update(comparing.words(json.loads(result)))
    return lacking


def _why_held(held: int, of: int, replay: Replay) -> str:
    which = "it" if of == 1 else f"{held} of the {of}"
    if replay.lacks_answer:
        result = "Some of what it had asked the model about has changed, and the model is not asked again"
    elif replay.failure:
        result = f"It now fails with {replay.failure}"
    else:
        result = f"It no longer makes {'that write' if held == 1 else 'those writes'}"
    return (
        f"I held {which} back. The card had waited, so I ran the code that staged {count(of)} again, "
        f"on fresh data. {result}."
    )


def _not_rehearsed(origin: Origin, obstacle: str) -> Rechecked:
    said = f"The card had waited, and I could not recheck its writes against fresh data, because {obstacle}."
    return Rechecked(checked_at=origin.checked_at, why=f"{said} I went ahead with what was approved.")
