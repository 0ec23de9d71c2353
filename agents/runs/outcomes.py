"""From an ending to the outcome that people see: with the host's notices, the card and the files."""

import hashlib
from collections import Counter
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from agents import endings
from agents.actions.base import RunContext, State
from agents.endings import Ending
from agents.model import history
from agents.model.messages import Message, user
from agents.runs import notices
from agents.runs.parts import Parts
from agents.runs.progress import Reporter
from agents.runs.records import History
from agents.runs.repeating import is_repeatable
from agents.sandbox.sandbox import Sandbox
from agents.toolbox.journal import Journaled
from agents.trace.corrections import Corrections
from agents.types import (
    BudgetPause,
    Card,
    Decision,
    Json,
    Outcome,
    Question,
    Receipt,
    SetupError,
    ToolError,
    WaitPause,
    WritesPause,
    keep_ends,
)
from agents.types.pauses.rows import count


def next_id(run_id: str, card_id: str | None) -> str:
    """A run's outcomes are numbered from 1, and a card has the id of the outcome that carried it."""
    return f"{run_id}.{int(card_id.rpartition('.')[2]) + 1 if card_id else 1}"


@dataclass(frozen=True)
class Finish:
    """The last two steps of a run that had a sandbox."""

    parts: Parts
    context: RunContext
    branch: str
    history: History
    reporter: Reporter
    outcome_id: str

    async def run(self, ending: Ending, files_before: dict[str, str] | None, *, is_restored: bool) -> None:
        state, steps = self.context.state, self.context.steps
        ending, state.unsent = _with_unsent(ending, state.unsent)
        ending, outcome = await steps.run("finish", tuple[Ending, Outcome], partial(self._record, ending))
        receipt = outcome.receipt or Receipt()
        state.failures_told, state.unknown_told = receipt.failed_writes, receipt.unknown_writes
        state.notices = []
        state.has_sent = bool(receipt.writes)
        if state.status_line or outcome.status == "waiting":
            state.live = state.live or self.outcome_id
        outcome = outcome.model_copy(update={"cause": ending.cause, **self._from_state()})
        if is_restored:  # The View may have an outcome of this id, and would take this one for a repeat.
            outcome = outcome.model_copy(update={"id": f"{outcome.id}.restored", "instead_of": outcome.id})
        await steps.run("deliver", None, partial(self._deliver, ending, outcome, files_before))

    async def wait_on(self, ending: Ending, last: Card) -> None:
        """After a look that did not end a wait. People hear of it only if they asked, or there is news."""
        parts, request, wait = self.parts, self.context.request, ending.question
        assert isinstance(wait, WaitPause) and isinstance(last.question, WaitPause)
        is_news = bool(last.decision and last.decision.user) or wait.problem != last.question.problem
        since = last.question.looked_at

        async def wait_on() -> None:
            await parts.trace.forget_look(request.id, since)
            stored, card = await parts.records.run(request.id), await self._post_card(wait)
            if is_news or (stored and stored.state and stored.state.status_line != state.status_line):
                shown = {"id": card.id, "run_id": request.id, "status": ending.status, "answer": ""}
                await parts.deliveries.deliver(request, Outcome(**shown, card=card, **self._from_state()))
            await self._leave(ending, card)

        state = self.context.state
        await self.context.steps.run("wait on", None, wait_on)

    def _from_state(self) -> dict[str, Json]:
        state = self.context.state
        return {"woke": state.woken, "live": state.live, "status_line": state.status_line}

    async def _record(self, ending: Ending) -> tuple[Ending, Outcome]:
        """Store the history, the trace and the card."""
        parts, request, state = self.parts, self.context.request, self.context.state
        ending = await self._unless_unanswerable(ending)
        writes = await parts.gate.journal.attempted_by(request.id)
        said = [*state.notices, *notices.about_writes(writes, ending, state)]
        said += await notices.about_budgets(parts.ledger, self.context.caller, self.outcome_id, ending)
        answer = "\n\n".join(filter(None, [ending.answer, *said]))
        await self._close_history(ending, answer)
        if ending.status == "done" and not request.policy.attended:
            await parts.records.mark_answered(request.id)
        kind = "breaker" if ending.cause in endings.BREAKERS else "outcome"
        parts.trace.add(request.id, kind, status=ending.status, cause=ending.cause, answer=answer)
        if ending.check:
            parts.trace.add_quietly(request.id, "check", **ending.check.model_dump())
        is_correction = bool(writes and await Corrections(parts.records.database).get(request.id))
        may_repeat = is_repeatable(state, ending.answer, writes, is_correction=is_correction)
        return ending, Outcome(
            **ending.check.model_dump(exclude={"traced"}) if ending.check else {},
            id=self.outcome_id,
            run_id=request.id,
            status=ending.status,
            answer=answer,
            receipt=_counted_in(await self.reporter.receipt(), writes),
            card=await self._post_card(ending.question) if ending.question else None,
            ran_code=request.routine is None and may_repeat,
        )

    async def _unless_unanswerable(self, ending: Ending) -> Ending:
        """A stopped run asks nothing more, and nobody is there to add budget to an unattended one."""
        request = self.context.request
        if ending.question is None:
            return ending
        if isinstance(ending.question, BudgetPause) and not request.policy.attended:
            return endings.reached(ending.question.ceiling)
        run = await self.parts.records.run(request.id)
        return endings.stopped() if run and run.stopped_by is not None else ending

    async def _close_history(self, ending: Ending, answer: str) -> None:
        messages = history.closed(self.history.messages)
        if messages and ending.status in ("stopped", "failed"):
            note = f"[That run ended, and is not to be resumed unless someone asks: {keep_ends(answer, 500)}]"
            messages.append(user(note))
        self.history.messages = messages
        await self.parts.records.remember(self.branch, self.history)

    async def _post_card(self, question: Question) -> Card:
        request = self.context.request
        expires_at = question.expiry(timedelta(hours=self.parts.approvals.expire_hours))
        card = Card(
            question=question,
            id=self.outcome_id,
            run_id=request.id,
            requester=request.user,
            expires_at=expires_at,
        )
        return await self.parts.cards.post(card)

    async def _deliver(self, ending: Ending, outcome: Outcome, files_before: dict[str, str] | None) -> None:
        """Fetching and delivering are one step, since a replica that takes over has none of the copies."""
        parts, context = self.parts, self.context
        if context.state.goes_on and outcome.card:  # The script will make its files again.
            changed = await _changed(context.sandbox, files_before) if files_before is not None else []
            context.state.held_files = sorted({*context.state.held_files, *changed})
        elif files_before is not None and not ending.silent:
            before = {path: was for path, was in files_before.items() if path not in context.state.held_files}
            outcome = await _with_files(outcome, context.sandbox, before, parts.files_dir)
            context.state.held_files = []
        if not context.request.policy.attended:
            outcome = outcome.model_copy(update={"held": await self._held(outcome)})
        await parts.deliveries.deliver(context.request, outcome)
        await self._leave(ending.model_copy(update={"answer": outcome.answer}), outcome.card)

    async def _leave(self, ending: Ending, card: Card | None) -> None:
        parts, context = self.parts, self.context
        await parts.records.end(context.request.id, ending, context.state, context.steps.seconds)
        if card and ending.status == "waiting":
            run = await parts.records.run(card.run_id)
            if run and run.stopped_by is not None:  # Stop came when no card was open for it to end.
                await parts.cards.decide(card.id, Decision(action="void"))
            parts.cards.on_wait(card)

    async def _held(self, outcome: Outcome) -> str | None:
        """Keep a script's output while its writes wait, and give it back when the run is done."""
        records, context = self.parts.records, self.context
        state = context.state
        has_just_printed = state.scripted and context.script_calls is not None and not state.goes_on
        if has_just_printed and outcome.card and outcome.card.question.approves_writes:
            await records.hold_output(outcome.run_id, outcome.answer)
            return outcome.answer
        if outcome.status == "done" and (run := await records.run(outcome.run_id)):
            return run.held
        return None


async def say(
    parts: Parts,
    run_id: str,
    outcome_id: str,
    ending: Ending,
    *,
    later: bool = False,
    instead_of: str | None = None,
    offers_form: bool = False,
) -> None:
    """End a run that has no sandbox and leaves its thread's history alone. `later` waits for no View."""
    writes = await parts.gate.journal.attempted_by(run_id)
    said = [ending.answer, *notices.about_writes(writes, ending, State())]
    ending = ending.model_copy(update={"answer": "\n\n".join(filter(None, said))})
    outcome = Outcome(
        id=outcome_id,
        run_id=run_id,
        status=ending.status,
        answer=ending.answer,
        cause=ending.cause,
        instead_of=instead_of,
        offers_form=offers_form,
    )
    try:
        if later:
            await parts.deliveries.keep(outcome)
        else:
            await parts.deliveries.deliver(await parts.records.request(run_id), outcome)
    finally:
        await parts.records.end(run_id, ending)


def so_far(recent: list[Message]) -> str:
    said = next((m.text for m in recent[::-1] if m.role == "assistant" and m.text), "")
    seen = next((m.text for m in recent[::-1] if m.role == "tool" and not m.is_error), "")
    shown = f"The last step gave:\n```\n{keep_ends(seen, 1500)}\n```" if seen else ""
    return f"{said}\n\n{shown}".strip()


async def versions(sandbox: Sandbox) -> dict[str, str]:
    """Of each file in outputs/."""
    return {
        path: info.version for path, info in (await sandbox.listing()).items() if path.startswith("outputs/")
    }


async def _changed(sandbox: Sandbox, before: dict[str, str]) -> list[str]:
    return sorted(path for path, version in (await versions(sandbox)).items() if before.get(path) != version)


async def _with_files(outcome: Outcome, sandbox: Sandbox, before: dict[str, str], files_dir: Path) -> Outcome:
    """With copies of the files that have changed since `before`."""
    folder = files_dir / hashlib.sha256(outcome.id.encode()).hexdigest()[:16]
    try:
        files, left_out = await sandbox.fetch(await _changed(sandbox, before), folder)
    except (ToolError, SetupError) as error:
        files, left_out = [], [f"_I could not fetch any files that this run made. {error}_"]
    answer = "\n\n".join(filter(None, [outcome.answer, *left_out]))
    return outcome.model_copy(update={"files": files, "answer": answer})


def _with_unsent(ending: Ending, unsent: WritesPause | None) -> tuple[Ending, WritesPause | None]:
    """The ending, with the rest of a batch that stopped; and that rest, if it has to wait longer."""
    question = ending.question
    if unsent is None or (question and not question.replaces_unsent):
        return ending, unsent
    if ending.status == "done":
        return ending.model_copy(update={"status": "needs_approval", "question": unsent}), None
    said = f"{count(len(unsent.writes))} from the earlier card {'was' if len(unsent.writes) == 1 else 'were'}"
    said += " not sent. This card takes the place of that one." if question else " not sent."
    return ending.model_copy(update={"answer": f"{ending.answer}\n\n{said}".strip()}), None


def _counted_in(receipt: Receipt, attempted: list[Journaled]) -> Receipt:
    states = Counter(write.state for write in attempted)
    counts = {
        "writes": states["sent"],
        "failed_writes": states["failed"],
        "unknown_writes": states["sending"],
    }
    return receipt.model_copy(update=counts)
