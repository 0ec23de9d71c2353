"""Sending the writes that people approved."""

from dataclasses import dataclass
from functools import partial

from dbos import DBOS

from agents import endings, figures, prompts
from agents.actions.base import RunContext
from agents.actions.runbooks import AS_RUNBOOK
from agents.cards.recheck import Rechecked, recheck
from agents.endings import Cause, Ending, Halt
from agents.model.messages import user
from agents.toolbox.journal import Journaled
from agents.types import Caller, Decision, HoldsWrites, Json, Write, WritesPause, keep_ends
from agents.types.approvals import Approval
from agents.types.origins import Origin
from agents.types.pauses.rows import count
from agents.types.pauses.writes import writes_without

NEEDS_MORE = "By the `tools` rules as they are now, the rest needs another approval."


async def send(context: RunContext, approved: HoldsWrites, decision: Decision) -> Ending | None:
    """Make the approved calls in order, up to the first that does not succeed."""
    messages = context.messages
    batch = writes_without(approved.writes, decision.leave_out)
    await context.report(f"Sending {count(len(batch))}")
    sender = _Sender(context, context.caller.model_copy(update={"via": approved.via}))
    context.state.refused += sorted({write.tool for write in approved.writes if write not in batch})
    context.state.left_out += [write.number for write in approved.writes if write not in batch]
    batch, held, origin = _without_held(approved, batch)
    asked: dict[str, Json] = {"grants": approved.grants, "via": approved.via, "origin": origin}
    asked |= {"said": approved.said, "printed": approved.printed}
    done: list[Journaled] = []
    try:
        if origin:  # A card with none takes no such step, which runs in flight depend on.
            checking = partial(recheck, context, origin, batch)
            found = await context.steps.run("recheck", Rechecked, checking)
            asked["origin"] = origin.model_copy(update={"checked_at": found.checked_at})
            batch, newly_held = _hold(batch, found.held)
            held += [w.model_copy(update=dict(found.changes.get(w.number, {}))) for w in newly_held]
            context.state.notices += filter(None, [found.why])
        for write in batch:
            done.append(await context.steps.run("send", Journaled, partial(sender.send, write)))
            if done[-1].state != "sent":
                break
    except Halt as halt:
        rest, tally = _in_order(batch[len(done) :], held), _tally(done, batch)
        question = halt.ending.question
        if isinstance(question, HoldsWrites):
            # The rest stay approved, and go once there is budget, or a sign-in.
            question = question.model_copy(update={"writes": rest, **asked})
            return halt.ending.model_copy(update={"question": question, "answer": tally})
        if halt.ending.cause == Cause.PAUSED:
            said = f"{tally} Then an admin paused Dayshift."
            return endings.asking(WritesPause.about(rest, **asked), said)
        raise
    finally:
        tried = {write.number for write in done}
        unsent = [
            Journaled(**w.model_dump(), state="staged") for w in approved.writes if w.number not in tried
        ]
        messages.append(user(prompts.render("writes", writes=[*done, *unsent])))
    if held:
        messages.append(user(prompts.render("held_back", writes=held)))
    if done and done[-1].state == "staged":
        stopped_at = batch[len(done) - 1].model_copy(update={"arguments": done[-1].arguments})
        rest = _in_order([stopped_at, *batch[len(done) :]], held)
        return endings.asking(WritesPause.about(rest, **asked), f"{_tally(done[:-1], batch)} {NEEDS_MORE}")
    has_failed = bool(done) and done[-1].state != "sent"
    if context.state.goes_on and (has_failed or not held):
        # The script runs again, and meets each result or error at its own line.
        context.state.left_out += [write.number for write in held]
        return None
    if not done or done[-1].state == "sent":
        if held:
            return endings.asking(WritesPause.about(_in_order(held), **asked), _tally(done, batch))
        if done and context.request.routine == AS_RUNBOOK and done[-1].tool == "runbooks.save":
            return endings.answered(str(done[-1].result))  # The model would only say it again.
        return endings.answered(_tally(done, batch)) if context.state.scripted else None
    rest = writes_without(_in_order(batch[len(done) - 1 :], held), [done[-1].number])
    if context.state.scripted and not rest:
        return endings.failed("write failed", _tally(done, batch))
    if not rest:
        return None
    if context.state.scripted or not await DBOS.patch_async("model reads a batch's error"):
        return endings.asking(WritesPause.about(rest, **asked), _tally(done, batch))
    context.state.unsent = WritesPause.about(rest, **asked)
    messages.append(user(prompts.render("unsent", writes=rest)))
    return None


@dataclass
class _Sender:
    context: RunContext
    caller: Caller
    _approvals: dict[int, list[Approval]] | None = None
    """From the stored cards, so that a pause for budget or a sign-in neither adds to them nor loses them."""

    async def send(self, write: Write) -> Journaled:
        gate, caller = self.context.gate, self.caller
        if self._approvals is None:
            self._approvals = await gate.grants.approvals(caller.run_id)
        sent = await gate.send_approved(caller, write, self._approvals.get(write.number, []))
        approved = keep_ends(f"{sent.arguments} {sent.result}", 4000)
        figures.show(self.context.steps.trace, caller.run_id, "an approved write", approved)
        return sent


def _without_held(
    approved: HoldsWrites, batch: list[Write]
) -> tuple[list[Write], list[Write], Origin | None]:
    """Approving a write that was held back overrules the recheck. Adding budget or signing in does not."""
    origin, numbers = approved.origin, [write.number for write in batch if write.is_held_back]
    if not (origin and approved.approves_writes):
        return *_hold(batch, numbers), origin
    released = [write.model_copy(update={"is_held_back": False}) for write in batch]
    return released, [], origin.model_copy(update={"overruled": [*origin.overruled, *numbers]})


def _hold(batch: list[Write], numbers: list[int]) -> tuple[list[Write], list[Write]]:
    """What may go, and what is held back: these, and all that need their results."""
    going = writes_without(batch, numbers)
    kept = {write.number for write in going}
    return going, [w.model_copy(update={"is_held_back": True}) for w in batch if w.number not in kept]


def _in_order(*parts: list[Write]) -> list[Write]:
    return sorted((write for part in parts for write in part), key=lambda write: write.number)


def _rest(done: list[Journaled], batch: list[Write]) -> list[Write]:
    """What can still be sent, after the last of `done` did not succeed."""
    return writes_without(batch[len(done) - 1 :], [done[-1].number])


def _tally(done: list[Journaled], batch: list[Write]) -> str:
    """The host's notices, which follow, name the write that did not succeed."""
    sent = sum(write.state == "sent" for write in done)
    if sent == len(batch) > 0:
        return f"Sent {count(sent)}."
    if sent == len(done):
        return f"Sent the first {sent} of {count(len(batch))}." if sent else "Nothing was sent."
    said = f"Sent the first {sent} of {count(len(batch))}, and stopped at the next." if sent else ""
    if not sent and len(batch) > 1:
        said = f"I stopped at the first of {count(len(batch))}."
    if dropped := len(batch) - len(done) - len(_rest(done, batch)):
        said += f" Dropped {count(dropped)} that needed its result."
    return said
