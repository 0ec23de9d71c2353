"""The recheck: whether the writes of a card that has waited still follow from the data."""

import asyncio
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial

from pydantic import Field

from agents.actions.base import Rehearse, Replay, RunContext
from agents.cards import comparing, rereading
from agents.cards.changes import Change, of_held
from agents.durable.steps import guarded
from agents.types import Unavailable, Value, Write, now
from agents.types.origins import RECHECK, Made, Origin

MARGIN = timedelta(seconds=2)
TYPED_IN = "their values were typed into the code, which reads nothing itself"


class Rechecked(Value):
    checked_at: datetime
    held: list[int] = Field(default_factory=list)
    """The numbers of the writes that no longer follow."""
    why: str = ""
    """For people: why those are held back, and what could not be rechecked."""
    changes: dict[int, Change] = Field(default_factory=dict)
    """Of those that are held back."""


@dataclass(frozen=True)
class _Finding:
    held: set[int] = field(default_factory=set)
    why: str = ""
    obstacle: str = ""
    """Why some writes could not be rechecked, as a clause."""


async def recheck(context: RunContext, origin: Origin, batch: Sequence[Write]) -> Rechecked:
    """Call this in a step. What is taught is checked against its own last version instead."""
    writes = [write for write in batch if not (write.teaches or write.number in origin.overruled)]
    is_due = (now() - origin.checked_at).total_seconds() > context.recheck_seconds
    if not (context.rehearse and writes and is_due and origin.rests_on_reads):
        return Rechecked(checked_at=origin.checked_at)
    return await guarded(partial(_recheck, context, context.rehearse, origin, writes), context.guard)


async def _recheck(
    context: RunContext, rehearse: Rehearse, origin: Origin, batch: Sequence[Write]
) -> Rechecked:
    started, wanted = now(), {write.number for write in batch}
    earlier = list(context.gate.sightings.of(context.request.id))
    # What the host describes itself, such as a schedule, is made of the requester's words.
    described = {write.number for write in batch if write.summary}
    if not origin.cells:
        findings = [_Finding(obstacle="the code that staged them is too long to keep")]
    else:
        writes = [write for write in origin.cells[-1].writes if write.number in wanted]
        findings = [await _read_again(context, writes)]
        if any(cell.has_read for cell in origin.cells):
            findings.append(await _rehearse_again(rehearse, origin, wanted))
        elif not all(write.bases or write.number in described for write in writes):
            findings.append(_Finding(obstacle=TYPED_IN))
    held = sorted(set().union(*(finding.held for finding in findings)))
    why = _in_words(findings, len(held), len(wanted))
    context.steps.trace.add(context.request.id, RECHECK, writes=len(wanted), held=held, why=why)
    is_whole = not any(finding.obstacle for finding in findings)
    changes = await of_held(context.gate, context.caller, earlier, [w for w in batch if w.number in held])
    checked_at = started if is_whole else origin.checked_at
    return Rechecked(checked_at=checked_at, held=held, why=why, changes=changes)


async def _read_again(context: RunContext, writes: Sequence[Made]) -> _Finding:
    caller = context.caller.model_copy(update={"agent": RECHECK, "writes": "rehearse"})
    try:
        held = await rereading.changed(context.gate, caller, writes)
    except Unavailable:
        return _Finding(obstacle="what they rest on could not be read again")
    return _Finding(held, "What was read about them has changed or gone since.")


async def _rehearse_again(rehearse: Rehearse, origin: Origin, wanted: set[int]) -> _Finding:
    started = now()
    staged = [write for write in origin.cells[-1].writes if write.is_staged]
    first = await rehearse(origin, timedelta())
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

    if wanted <= again:
        return _Finding()
    if first.obstacle:
        return _Finding(obstacle=first.obstacle)
    if first.lacks_answer:
        why = "Some of what their code asked the model about has changed, and the model is not asked again."
    elif first.failure:
        why = f"Run again on fresh data, their code now fails with {first.failure}."
    else:
        why = "Run again on fresh data, their code no longer makes them."
    return _Finding(wanted - again, why)


def _varying(first: Replay, other: Replay) -> set[str]:
    """The words of one rehearsal's writes that the other's lack, and that no read gave."""
    if not other.writes:
        return set()
    lacking = comparing.words_of(first.writes) - comparing.words_of(other.writes)
    for result in first.results if lacking else ():
        lacking.difference_update(comparing.words(json.loads(result)))
    return lacking


def _in_words(findings: Sequence[_Finding], held: int, of: int) -> str:
    said = []
    if held:
        said.append(f"The card had waited, so I rechecked its writes, and held back {held} of {of}.")
        said += [finding.why for finding in findings if finding.held]
    obstacle = next((finding.obstacle for finding in findings if finding.obstacle), "")
    if obstacle and held < of:
        lead = (
            "I could not recheck all the others"
            if held
            else "The card had waited, and I could not recheck its writes"
        )
        said.append(f"{lead}, because {obstacle}. I went ahead with them as approved.")
    return " ".join(said)
