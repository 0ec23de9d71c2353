"""Turns a request, with its thread's messages and files, into what the model reads."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from agents import figures, prompts
from agents.actions.base import State
from agents.cards import KINDS, kind_of
from agents.durable.steps import Guard, Steps, step_id
from agents.model.messages import Message
from agents.runs import keywords
from agents.runs.hints import hints
from agents.runs.parts import Parts
from agents.runs.records import History
from agents.sandbox.sandbox import Sandbox
from agents.types import Caller, Question, Request, ToolError

MAX_PREVIEWS = 8
CARD_WAITS = (
    "[An earlier card still waits, and this message did not decide it. Do not ask for the same again. "
    "To approve, change or reject it, they must use its buttons.]"
)


class Reading(Message):
    position: str | None = None
    """How far the thread was read, if not up to the request."""


@dataclass
class Inbox:
    parts: Parts
    own: Request
    history: History
    state: State
    box: Sandbox
    steps: Steps
    is_open: bool = True

    async def read(self, request: Request, guard: Guard | None) -> None:
        reading = await self.steps.run("context", Reading, lambda: self._read(request), guard)
        self.history.messages.append(Message.model_validate(reading.model_dump()))
        self.history.advance(request, request.position if reading.position is None else reading.position)

    async def has_news(self) -> bool:
        return bool(await self._waiting())

    async def overtakes(self, question: Question) -> bool:
        hears_all = KINDS[question.kind].hears_plain_replies
        return any(hears_all or not request.plain_reply for request in await self._waiting())

    async def take_in(self, guard: Guard) -> None:
        """Take in the requester's later mentions. Any that no run reads become runs of their own."""
        requests = await self.steps.run("listen", list[Request], self._claim, guard)
        self.state.refused = [] if requests else self.state.refused
        # No guard: once claimed, these words have no other run to go to.
        for request in requests:
            await self.read(request, guard=None)

    async def _waiting(self) -> list[Request]:
        return [
            run.request
            for run in (await self.parts.records.unfinished(self.own.thread) if self.is_open else [])
            if run.status == "queued" and run.stopped_by is None and steers(run.request, self.own)
        ]

    async def _claim(self) -> list[Request]:
        await self.parts.records.merge([request.id for request in await self._waiting()], step_id())
        return await self.parts.records.merged_by(self.own.thread, step_id())

    async def _read(self, request: Request) -> Reading:
        parts, box, steering = self.parts, self.box, request.id != self.own.id
        with tempfile.TemporaryDirectory(prefix="dayshift-") as folder:
            context = await parts.views[request.view].context(request, self.history.position, Path(folder))
            paths, problems = [], list(context.problems)
            try:
                paths = await box.put(context.files)
            except ToolError as error:
                problems.append(str(error))
        if steering:
            parts.trace.add(self.own.id, "steered", text=request.text)
        said = [request.text, request.script or "", *(r.text for r in context.remarks if not r.own)]
        await parts.gate.links.trust(request.thread, "\n".join(said))
        await parts.gate.links.distrust(request.thread, request.events)
        previewed = [] if self.state.scripted else paths[-MAX_PREVIEWS:]
        about = "\n".join(
            [request.text, request.skill or "", *(r.text for r in reversed(context.remarks)), *paths]
        )
        told = "\n".join(message.text for message in self.history.messages if message.role == "user")
        has_job = self.state.scripted or request.skill
        fitting = (
            "" if has_job else await hints(parts.gate, parts.skills, Caller.of(self.own), about[:1000], told)
        )
        text = prompts.render(
            "request",
            request=request,
            remarks=context.remarks,
            problems=problems,
            hints=fitting,
            place=context.place,
            forgot=box.is_fresh and any(message.calls for message in self.history.messages),
            notes=await parts.knowledge.notes(Caller.of(request), about, self.history.messages),
            paths=paths,
            previews={path: await box.preview(path) for path in previewed},
            time=request.local_time(parts.ledger.zone),
            steering=steering,
            plan=self.state.needs_plan,
        )
        figures.show(parts.trace, self.own.id, "a message or a preview", text, is_data=bool(paths))
        waiting = await parts.cards.in_thread(request.thread, "open") if request.plain_reply else []
        if any(not kind_of(card).hears_plain_replies for card in waiting):
            text += f"\n{CARD_WAITS}"
        return Reading(role="user", text=text, position=context.position)


def steers(later: Request, own: Request) -> bool:
    """Whether `later` speaks to the run of `own`, instead of asking for a run of its own."""
    is_talk = later.is_talk and not keywords.keyword(later)
    return is_talk and later.user == own.user and own.policy.steerable and (own.plan or not later.plan)
