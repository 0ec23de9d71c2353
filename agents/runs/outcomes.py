"""What the host adds to an ending before people see it: its own notices, the card and the files."""

import hashlib
import json
from datetime import timedelta
from pathlib import Path

from agents import endings
from agents.budget.ledger import Ledger
from agents.cards.rows import count
from agents.endings import Ending
from agents.model.messages import Message
from agents.runs.parts import Parts
from agents.runs.records import Records
from agents.sandbox.sandbox import Sandbox
from agents.toolbox.journal import Journaled
from agents.types import Caller, Card, Outcome, Question, Request, SetupError, ToolError, keep_ends, now


def next_id(run_id: str, card_id: str | None) -> str:
    """A run's outcomes are numbered from 1, and a card has the id of the outcome that carried it."""
    return f"{run_id}.{int(card_id.rpartition('.')[2]) + 1 if card_id else 1}"


async def unless_unanswerable(records: Records, request: Request, ending: Ending) -> Ending:
    """A stopped run asks nothing more, and nobody is there to add budget to an unattended one."""
    if ending.question is None:
        return ending
    if not request.policy.attended and (ceiling := ending.question.ceiling):
        return endings.reached(ceiling)
    run = await records.run(request.id)
    return endings.stopped() if run and run.stopped_by is not None else ending


def so_far(recent: list[Message]) -> str:
    said = next((m.text for m in recent[::-1] if m.role == "assistant" and m.text), "")
    seen = next((m.text for m in recent[::-1] if m.role == "tool" and not m.is_error), "")
    shown = f"The last step gave:\n```\n{keep_ends(seen, 1500)}\n```" if seen else ""
    return f"{said}\n\n{shown}".strip()


async def notices(
    ledger: Ledger, request: Request, outcome_id: str, ending: Ending, attempted: list[Journaled]
) -> list[str]:
    """What the host tells people itself, whatever the model says."""
    said = _about_writes(attempted, ending)
    if not ending.answer and ending.status in ("done", "over_budget"):
        return said  # A warning can wait for a run that has something to say.
    nearly_reached = await ledger.warnings(Caller.of(request), outcome_id)
    return said + [f"_{endings.heads_up(ceiling)}_" for ceiling in nearly_reached]


def _about_writes(attempted: list[Journaled], ending: Ending) -> list[str]:
    said = [
        f"**Outcome unknown:** `{write.tool}` with `{keep_ends(json.dumps(write.arguments), 200)}` "
        "was sent, but no reply came. Check whether it happened; I will not send it again."
        for write in attempted
        if write.state == "sending"
    ]
    if ending.status in ("stopped", "failed") and (sent := sum(w.state == "sent" for w in attempted)):
        said.append(f"This run had sent {count(sent)}.")
    return said


async def post_card(parts: Parts, request: Request, outcome_id: str, question: Question) -> Card:
    expires_at = now() + timedelta(hours=parts.approvals.expire_hours)
    card = Card(
        **dict(question), id=outcome_id, run_id=request.id, requester=request.user, expires_at=expires_at
    )
    return await parts.cards.post(card)


async def versions(box: Sandbox) -> dict[str, str]:
    """Of each file in outputs/."""
    return {path: info.version for path, info in (await box.listing()).items() if path.startswith("outputs/")}


async def with_files(outcome: Outcome, box: Sandbox, before: dict[str, str], files_dir: Path) -> Outcome:
    """With copies of the files that have changed since `before`."""
    folder = files_dir / hashlib.sha256(outcome.id.encode()).hexdigest()[:16]
    try:
        changed = [path for path, version in (await versions(box)).items() if before.get(path) != version]
        files, left_out = await box.fetch(sorted(changed), folder)
    except (ToolError, SetupError) as error:
        files, left_out = [], [f"_I could not fetch any files that this run made. {error}_"]
    answer = "\n\n".join(filter(None, [outcome.answer, *left_out]))
    return outcome.model_copy(update={"files": files, "answer": answer})


async def say(
    parts: Parts,
    run_id: str,
    outcome_id: str,
    ending: Ending,
    *,
    later: bool = False,
    instead_of: str | None = None,
) -> None:
    """End a run that has no sandbox and leaves its thread's history alone. `later` waits for no View."""
    said = [ending.answer, *_about_writes(await parts.gate.journal.attempted_by(run_id), ending)]
    ending = ending.model_copy(update={"answer": "\n\n".join(filter(None, said))})
    outcome = Outcome(
        id=outcome_id, run_id=run_id, status=ending.status, answer=ending.answer, instead_of=instead_of
    )
    try:
        if later:
            await parts.deliveries.keep(outcome)
        else:
            await parts.deliveries.deliver(await parts.records.request(run_id), outcome)
    finally:
        await parts.records.end(run_id, ending)
