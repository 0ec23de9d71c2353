"""From an ending to a delivered outcome: the card, the host's own notices, the history and the files."""

import hashlib
import json
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from agents import endings
from agents.actions.base import RunContext
from agents.endings import Ending
from agents.model import history
from agents.model.messages import user
from agents.runs.decisions import count
from agents.runs.parts import Parts
from agents.runs.records import History
from agents.types import Card, Outcome, SetupError, ToolError, dollars, keep_ends, now


@dataclass(frozen=True)
class Conclusion:
    id: str
    parts: Parts
    context: RunContext
    conversation: History
    before: dict[str, str] | None
    """The versions of the files in outputs/ before any code ran. None if none did."""

    async def reach(self, ending: Ending) -> None:
        steps = self.context.steps
        ending, outcome = await steps.run("finish", tuple[Ending, Outcome], partial(self._finish, ending))
        await steps.run("deliver", None, partial(self._deliver, ending, outcome))

    async def _finish(self, ending: Ending) -> tuple[Ending, Outcome]:
        request, conversation = self.context.request, self.conversation
        ending = await self._unless_unanswerable(ending)
        answer = "\n\n".join(filter(None, [ending.answer, *await self._notices(ending)]))
        conversation.messages = history.closed(conversation.messages)
        if ending.status in ("stopped", "failed") and conversation.messages:
            note = f"[That run ended, and is not to be resumed unless someone asks: {keep_ends(answer, 500)}]"
            conversation.messages.append(user(note))
        await self.parts.records.remember(request.thread, conversation)
        kind = "breaker" if ending.cause.startswith("breaker") else "outcome"
        self.parts.gate.trace.add(request.id, kind, status=ending.status, cause=ending.cause, answer=answer)
        return ending, Outcome(
            id=self.id,
            run_id=request.id,
            status=ending.status,
            answer=answer,
            receipt=await self.context.receipt(),
            card=await self._card(ending),
            ran_code=self.context.state.ran_code and request.routine is None,
        )

    async def _unless_unanswerable(self, ending: Ending) -> Ending:
        """A stopped run asks nothing more, and nobody is there to add budget to a fire."""
        if ending.question is None:
            return ending
        if self.context.request.schedule and (ceiling := ending.question.ceiling):
            return endings.failed(
                ending.cause, f"It reached {endings.describe(ceiling)}.{endings.resets(ceiling)}"
            )
        run = await self.parts.records.run(self.context.request.id)
        return endings.stopped() if run and run.stopped_by is not None else ending

    async def _card(self, ending: Ending) -> Card | None:
        if ending.question is None:
            return None
        request, expires_at = self.context.request, now() + timedelta(hours=self.parts.approvals.expire_hours)
        card = Card(
            **ending.question.model_dump(),
            id=self.id,
            run_id=request.id,
            requester=request.user,
            expires_at=expires_at,
        )
        await self.parts.cards.post(card)
        return card

    async def _notices(self, ending: Ending) -> list[str]:
        """What the host tells people itself, whatever the model says."""
        gate = self.parts.gate
        attempted = await gate.journal.attempted_by(self.context.request.id)
        notices = [
            f"**Outcome unknown:** `{write.tool}` with `{keep_ends(json.dumps(write.arguments), 200)}` "
            "was sent, but no reply came. Check whether it happened; I will not send it again."
            for write in attempted
            if write.state == "sending"
        ]
        if ending.status in ("stopped", "failed") and (sent := sum(w.state == "sent" for w in attempted)):
            notices.append(f"This run had sent {count(sent)}.")
        if not ending.answer and ending.status in ("done", "over_budget"):
            return notices  # A warning can wait for a run that has something to say.
        return notices + [
            f"_Heads-up: {dollars(ceiling.spent)} of {endings.describe(ceiling)} is spent."
            f"{endings.resets(ceiling)}_"
            for ceiling in await gate.ledger.warnings(self.context.caller, self.id)
        ]

    async def _deliver(self, ending: Ending, outcome: Outcome) -> None:
        # Fetching and delivering are one step: a replica that takes over has none of these copies.
        context = self.context
        files, left_out = ([], []) if self.before is None or ending.silent else await self._fetch(self.before)
        answer = "\n\n".join(filter(None, [outcome.answer, *left_out]))
        view = self.parts.views[context.request.view]
        await view.deliver(context.request, outcome.model_copy(update={"files": files, "answer": answer}))
        ending = ending.model_copy(update={"answer": answer})
        await self.parts.records.end(context.request.id, ending, context.state, context.steps.seconds)

    async def _fetch(self, before: dict[str, str]) -> tuple[list[Path], list[str]]:
        folder = self.parts.files_dir / hashlib.sha256(self.id.encode()).hexdigest()[:16]
        try:
            changed = [
                path
                for path, version in (await self.context.outputs()).items()
                if before.get(path) != version
            ]
            return await self.context.box.fetch(sorted(changed), folder) if changed else ([], [])
        except (ToolError, SetupError) as error:
            return [], [f"_I could not fetch any files that this run made. {error}_"]
