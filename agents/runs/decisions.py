"""What follows a decision on a card, before the model is asked anything."""

from collections.abc import Awaitable, Callable
from functools import partial

from agents import endings, prompts
from agents.actions.base import RunContext
from agents.endings import Ending, Halt
from agents.model.messages import Message, user
from agents.toolbox.journal import Journaled
from agents.toolbox.placeholders import mentioned
from agents.types import Card, Decision, Question, Write, keep_ends


async def carry_out(
    context: RunContext,
    card: Card,
    messages: list[Message],
    report: Callable[[str], Awaitable[None]],
) -> Ending | None:
    """Act on the decision and tell the model of it. Returns an ending if the run does not go on."""
    request, gate, decision = context.request, context.gate, card.decision
    assert decision, "only a decided card is resumed"
    messages.append(user(prompts.render("decision", request=request, card=card)))
    match decision.action, card.kind:
        case "expire", _:
            return endings.stopped(
                "Nobody decided in time, so I have stopped. Ask again if you still need it."
            )
        case ("void", _) | ("reject", "plan" | "budget"):
            return endings.stopped()
        case "reject", _:
            context.state.refused += [write.tool for write in card.writes]
        case "changes", _:
            context.state.refused = []
        case "approve", "plan":
            await context.steps.run(
                "grant", None, partial(gate.journal.grant, request.id, card.id, card.allow)
            )
            context.state.needs_plan = False
        case "approve", "budget" if card.ceiling:
            top_up = partial(
                gate.ledger.top_up, card.id, card.ceiling.account, decision.amount or card.amount
            )
            await context.steps.run("top up", None, top_up)
            if sent := await context.steps.run("recall", list[Journaled], partial(_recall, context)):
                messages.append(user(prompts.render("writes", writes=sent[-100:])))
    if decision.action == "approve" and card.writes:
        await report(f"Sending {count(len(card.writes) - len(decision.leave_out))}")
        return await _send(context, card, decision, messages)
    if context.state.scripted and decision.action != "approve":
        return endings.stopped("Nothing was sent.")
    return None


async def _recall(context: RunContext) -> list[Journaled]:
    """The run's writes so far: the ceiling may have cut a cell short after it had made some."""
    sent = await context.gate.journal.attempted_by(context.request.id)
    if context.state.scripted:  # A script starts again from the top, so its writes now need a card.
        await context.gate.journal.revoke(context.request.id, {write.tool for write in sent})
    return sent


async def _send(
    context: RunContext, card: Card, decision: Decision, messages: list[Message]
) -> Ending | None:
    """Make the approved calls in order, up to the first that does not succeed."""
    caller = context.caller.model_copy(update={"via": card.via})
    batch = without(card.writes, set(decision.leave_out))
    context.state.refused += sorted({write.tool for write in card.writes if write not in batch})
    asked = card.model_dump(include={"approvers", "admins_approve", "via"})
    done: list[Journaled] = []
    try:
        for write in batch:
            send = partial(context.gate.send_approved, context.request, caller, write)
            done.append(await context.steps.run("send", Journaled, send))
            if done[-1].state != "sent":
                break
    except Halt as halt:
        rest, tally = batch[len(done) :], _tally(done, batch)
        if question := halt.ending.question:
            # Out of budget. The rest stay approved, and go when budget is added.
            question = question.model_copy(update={"writes": rest, **asked})
            return halt.ending.model_copy(update={"question": question, "answer": tally})
        if halt.ending == endings.paused_by_admin():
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


def without(writes: list[Write], numbers: set[int]) -> list[Write]:
    """The writes that remain when these go, and with them all that need their results."""
    gone = set(numbers)
    for write in writes:
        if mentioned(write.arguments) & gone:
            gone.add(write.number)
    return [write for write in writes if write.number not in gone]


def count(writes: int) -> str:
    return f"{writes} write{'' if writes == 1 else 's'}"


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
