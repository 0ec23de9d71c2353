"""Past runs and writes as the `runs` tools return them: with names, links and dates."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from agents import figures
from agents.toolbox.extra_content import report_cut
from agents.toolbox.recall.conversations import Whereabouts
from agents.toolbox.recall.past import PastRun
from agents.toolbox.recall.sight import Recall, Sight
from agents.trace.audit import AuditedWrite
from agents.trace.transcript import Cell, Entry, Steering, ToolCall
from agents.types import Card, Json, WaitPause, keep_ends
from dayshift_guest.text import clip

SHORT = 400
MAX_OUTPUT = 4000
"""Characters of a cell's output, and of a write's result."""
MAX_CELLS = 50
MAX_EVENTS = 20


@dataclass(frozen=True)
class Results:
    recall: Recall
    sight: Sight

    async def hits(self, runs: Sequence[PastRun]) -> list[dict[str, Json]]:
        conversations = self.recall.conversations
        mended = {run.id: right for run in runs if (right := await self._answer_in_place_of(run))}
        every = [*runs, *mended.values()]
        await self.sight.take_in(every)
        flagged = [figure for run in every for figure in run.untraced]
        figures.requote(self.recall.trace, self.sight.caller, flagged)
        places = await conversations.whereabouts([run.request for run in every])
        names = await conversations.names({run.request.user for run in runs} - {""})

        def hit(run: PastRun) -> dict[str, Json]:
            request, place = run.request, places.get(run.id, Whereabouts())
            known_as = request.user if request.schedule else request.user_name or request.user
            return {
                "id": run.id,
                "url": place.url,
                "time": self._time(request.created_at),
                "channel": self.sight.name_of(request.channel),
                "thread": place.thread,
                "requester": names.get(request.user, known_as),
                "schedule": request.schedule,
                "event": clip(str(request.events[-1].get("text", "")), SHORT) if request.events else None,
                "request": clip(run.asked, SHORT),
                "answer": clip(run.answer, SHORT),
                "untraced": run.untraced,
                "status": run.status,
                "waits_for": self._waits_for(run.card) if run.card else None,
                "not_right": correction(run, mended.get(run.id)),
            }

        def correction(run: PastRun, right: PastRun | None) -> dict[str, Json] | None:
            if run.marked is None:
                return None
            return {
                "said": run.marked.text,
                "id": right and right.id,
                "url": right and places.get(right.id, Whereabouts()).url,
                "answer": right and clip(right.answer, SHORT),
            }

        return [hit(run) for run in runs]

    async def whole(
        self, run: PastRun, answer: str, entries: Sequence[Entry], writes: Sequence[AuditedWrite]
    ) -> dict[str, Json]:
        [hit] = await self.hits([run])
        cells = [entry for entry in entries if isinstance(entry, Cell)]
        if len(cells) > MAX_CELLS:
            report_cut(f"Only the last {MAX_CELLS} of that run's {len(cells):,} cells were read.")
        if len(run.request.events) > MAX_EVENTS:
            report_cut(f"Only the last {MAX_EVENTS} of the events that started that run were read.")
        direct = [entry for entry in entries if isinstance(entry, ToolCall) and entry.effect == "read"]
        return hit | {
            "request": "\n".join([run.asked, *(each.text for each in entries if isinstance(each, Steering))]),
            "answer": answer or run.answer,
            "events": [_within(event.get("text")) for event in run.request.events[-MAX_EVENTS:]],
            "cells": [
                {"code": cell.code, "output": _within(cell.output), "error": cell.error}
                for cell in cells[-MAX_CELLS:]
            ],
            "calls": [{"tool": call.tool, "arguments": call.arguments} for call in direct[-MAX_CELLS:]],
            "writes": await self.writes(writes[::-1]),
        }

    async def writes(self, writes: Sequence[AuditedWrite]) -> list[dict[str, Json]]:
        await self.sight.take_in(writes)
        conversations = self.recall.conversations
        runs = await self.sight.runs({write.run_id for write in writes})
        places = await conversations.whereabouts([run.request for run in runs])
        names = await conversations.names({person for write in writes for person in write.people})
        return [
            {
                # Exact, since a script's fix may come within the second in which its alert fired.
                "time": write.time.astimezone(self.recall.zone).isoformat(),
                "tool": write.tool,
                "arguments": write.arguments,
                "before": write.before,
                "result": write.error or _within(write.result),
                "outcome": write.outcome,
                "requester": names.get(write.requester, write.requester),
                "schedule": write.schedule,
                "approvers": [names.get(person, person) for person in write.approvers],
                "grant": write.grant,
                "rule": write.rule,
                "channel": self.sight.name_of(write.channel),
                "run": write.run_id,
                "url": places.get(write.run_id, Whereabouts()).url,
            }
            for write in writes
        ]

    async def _answer_in_place_of(self, run: PastRun) -> PastRun | None:
        """A correction may have been corrected in turn."""
        if run.marked is None:
            return None
        for later in await self.sight.runs([run.marked.id]):
            if later.marked:
                return await self._answer_in_place_of(later)
            if later.status == "done":
                return later
        return None

    def _waits_for(self, card: Card) -> str:
        question = card.question
        if isinstance(question, WaitPause):
            return clip(f"{question.title}. {question.describe(self._time(question.ends_at))}", SHORT)
        if card.writes:
            return clip(f"Approval of {', '.join(dict.fromkeys(write.tool for write in card.writes))}", SHORT)
        return clip(f"{question.title}: {question.prose}", SHORT)

    def _time(self, time: datetime) -> str:
        return time.astimezone(self.recall.zone).isoformat(timespec="seconds")


def _within(value: Json) -> Json:
    """A cut is marked in the text itself. A report that never shows the value must not say it has a gap."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    if len(text) <= MAX_OUTPUT:
        return value
    return keep_ends(text, MAX_OUTPUT)
