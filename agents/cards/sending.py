"""Sending the writes that a person approved."""

from functools import partial

from dbos import DBOS

from agents import endings, figures, prompts
from agents.actions.base import RunContext
from agents.endings import Cause, Ending, Halt
from agents.model.messages import user
from agents.toolbox.journal import Journaled
from agents.types import Caller, Decision, HoldsWrites, Write, WritesPause, keep_ends
from agents.types.pauses.rows import count
from agents.types.pauses.writes import writes_without


async def send(context: RunContext, approved: HoldsWrites, decision: Decision) -> Ending | None:
    """Make the approved calls in order, up to the first that does not succeed."""
    messages = context.messages
    batch = writes_without(approved.writes, decision.leave_out)
    await context.report(f"Sending {count(len(batch))}")
    caller = context.caller.model_copy(update={"via": approved.via})
    context.state.refused += sorted({write.tool for write in approved.writes if write not in batch})
    context.state.left_out += [write.number for write in approved.writes if write not in batch]
    asked = approved.model_dump(include={"grants", "via", "said"})
    done: list[Journaled] = []
    try:
        for write in batch:
            sending = partial(_send_one, context, caller, write)
            done.append(await context.steps.run("send", Journaled, sending))
            if done[-1].state != "sent":
                break
    except Halt as halt:
        rest, tally = batch[len(done) :], _tally(done, batch)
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
        unsent = [
            Journaled(**w.model_dump(), state="staged")
            for w in approved.writes
            if w not in batch[: len(done)]
        ]
        messages.append(user(prompts.render("writes", writes=[*done, *unsent])))
    if context.state.goes_on:  # The script runs again, and meets each result or error at its own line.
        return None
    if not done or done[-1].state == "sent":
        return endings.answered(_tally(done, batch)) if context.state.scripted else None
    rest = _rest(done, batch)
    if context.state.scripted and not rest:
        return endings.failed("write failed", _tally(done, batch))
    if not rest:
        return None
    if context.state.scripted or not await DBOS.patch_async("model reads a batch's error"):
        return endings.asking(WritesPause.about(rest, **asked), _tally(done, batch))
    context.state.unsent = WritesPause.about(rest, **asked)
    messages.append(user(prompts.render("unsent", writes=rest)))
    return None


async def _send_one(context: RunContext, caller: Caller, write: Write) -> Journaled:
    sent = await context.gate.send_approved(caller, write)
    approved = keep_ends(f"{sent.arguments} {sent.result}", 4000)
    figures.show(context.steps.trace, caller.run_id, "an approved write", approved)
    return sent


def _rest(done: list[Journaled], batch: list[Write]) -> list[Write]:
    """What can still be sent, after the last of `done` did not succeed."""
    return writes_without(batch[len(done) - 1 :], [done[-1].number])


def _tally(done: list[Journaled], batch: list[Write]) -> str:
    """The host's notices, which follow, name the write that did not succeed."""
    sent = sum(write.state == "sent" for write in done)
    if sent == len(batch):
        return f"Sent {count(sent)}."
    if sent == len(done):
        return f"Sent the first {sent} of {count(len(batch))}." if sent else "Nothing was sent."
    said = f"Sent the first {sent} of {count(len(batch))}, and stopped at the next." if sent else ""
    if not sent and len(batch) > 1:
        said = f"I stopped at the first of {count(len(batch))}."
    if dropped := len(batch) - len(done) - len(_rest(done, batch)):
        said += f" Dropped {count(dropped)} that needed its result."
    return said
