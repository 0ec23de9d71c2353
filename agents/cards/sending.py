"""Sending the writes that a person approved."""

from functools import partial

from agents import endings, figures, prompts
from agents.actions.base import RunContext
from agents.cards.rows import count
from agents.endings import Cause, Ending, Halt
from agents.model.messages import Message, user
from agents.toolbox.journal import Journaled
from agents.toolbox.placeholders import mentioned
from agents.types import Caller, Card, Decision, Question, Write, keep_ends


async def send(context: RunContext, card: Card, decision: Decision, messages: list[Message]) -> Ending | None:
    """Make the approved calls in order, up to the first that does not succeed."""
    await context.report(f"Sending {count(len(card.writes) - len(decision.leave_out))}")
    caller = context.caller.model_copy(update={"via": card.via})
    batch = without(card.writes, set(decision.leave_out))
    context.state.refused += sorted({write.tool for write in card.writes if write not in batch})
    asked = card.model_dump(include={"approvers", "grants", "via", "said"})
    done: list[Journaled] = []
    try:
        for write in batch:
            sending = partial(_send_one, context, caller, write)
            done.append(await context.steps.run("send", Journaled, sending))
            if done[-1].state != "sent":
                break
    except Halt as halt:
        rest, tally = batch[len(done) :], _tally(done, batch)
        if question := halt.ending.question:
            # Out of budget. The rest stay approved, and go when budget is added.
            question = question.model_copy(update={"writes": rest, **asked})
            return halt.ending.model_copy(update={"question": question, "answer": tally})
        if halt.ending.cause == Cause.PAUSED:
            return endings.asking(Question.about(rest, **asked), f"{tally} Then an admin paused Dayshift.")
        raise
    finally:
        unsent = [
            Journaled(**w.model_dump(), state="staged") for w in card.writes if w not in batch[: len(done)]
        ]
        messages.append(user(prompts.render("writes", writes=[*done, *unsent])))
    if done and done[-1].state != "sent":
        if rest := without(batch[len(done) - 1 :], {done[-1].number}):
            return endings.asking(Question.about(rest, **asked), _tally(done, batch))
        if context.state.scripted:
            return endings.failed("write failed", _tally(done, batch))
    return endings.answered(_tally(done, batch)) if context.state.scripted else None


async def carry_on(
    context: RunContext, card: Card, decision: Decision, messages: list[Message]
) -> Ending | None:
    """After a card that may have cut a cell short: say what it wrote, then send the writes that wait."""

    async def recall() -> list[Journaled]:
        sent = await context.gate.journal.attempted_by(context.request.id)
        if context.state.scripted:  # A script starts again from the top, so its writes now need a card.
            await context.gate.journal.revoke(context.request.id, {write.tool for write in sent})
        return sent

    if sent := await context.steps.run("recall", list[Journaled], recall):
        messages.append(user(prompts.render("writes", writes=sent[-100:])))
    return await send(context, card, decision, messages) if card.writes else None


async def _send_one(context: RunContext, caller: Caller, write: Write) -> Journaled:
    sent = await context.gate.send_approved(caller, write)
    approved = keep_ends(f"{sent.arguments} {sent.result}", 4000)
    figures.show(context.steps.trace, caller.run_id, "an approved write", approved)
    return sent


def without(writes: list[Write], numbers: set[int]) -> list[Write]:
    """The writes that remain when these go, and with them all that need their results."""
    gone = set(numbers)
    for write in writes:
        if mentioned(write.arguments) & gone:
            gone.add(write.number)
    return [write for write in writes if write.number not in gone]


def _tally(done: list[Journaled], batch: list[Write]) -> str:
    sent = sum(write.state == "sent" for write in done)
    if sent == len(batch):
        return f"Sent {count(sent)}."
    text = f"Sent {'the first ' if sent else ''}{sent} of {count(len(batch))}."
    if done and done[-1].state == "failed":
        text += f" The next, `{done[-1].tool}`, failed: {keep_ends(str(done[-1].result), 400)}"
    if done and done[-1].state != "sent":
        rest = batch[len(done) - 1 :]
        if dropped := len(rest) - 1 - len(without(rest, {done[-1].number})):
            text += f"\n\nDropped {count(dropped)} that needed its result."
    return text
