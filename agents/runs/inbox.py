"""Turns a request, with its thread's messages and files, into what the model reads."""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from agents import figures, prompts
from agents.actions.base import State
from agents.durable.steps import Guard, Steps, step_id
from agents.model.messages import Message, Part, user
from agents.runbooks import words
from agents.runs.hints import hints, run_hints, runbook_hints
from agents.runs.parts import Parts
from agents.runs.records import History
from agents.runs.steering import Steering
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


async def read_notes(parts: Parts, caller: Caller, words: str, past: Sequence[Message] = ()) -> list[Part]:
    """The model may copy a note into its code or files, so those are then for the note's audience too."""
    notes = await parts.knowledge.notes(caller, words, past)
    for part in notes:
        await parts.gate.provenance.narrow(caller.run_id, part.audience)
    if notes:  # The check of figures keeps notes apart, since they hold however long ago they were told.
        text = "\n".join(part.text for part in notes)
        figures.show(parts.trace, caller.run_id, "a note", text, is_data=False)
    return notes


@dataclass
class Inbox:
    parts: Parts
    own: Request
    history: History
    state: State
    sandbox: Sandbox
    steps: Steps
    is_open: bool = True

    async def read(self, request: Request, guard: Guard | None) -> None:
        reading = await self.steps.run("context", Reading, lambda: self._read(request), guard)
        self.history.messages.append(Message.model_validate(reading.model_dump()))
        self.history.advance(request, request.position if reading.position is None else reading.position)

    async def has_news(self) -> bool:
        return bool(await self._waiting())

    async def has_edit(self) -> bool:
        return any(request.edits for request in await self._waiting())

    async def overtakes(self, question: Question) -> bool:
        hears_all = question.hears_plain_replies
        return any(hears_all or request.edits or not request.plain_reply for request in await self._waiting())

    async def take_in(self, guard: Guard) -> None:
        """Take in the requester's later mentions. Any that no run reads become runs of their own."""
        requests = await self.steps.run("listen", list[Request], self._claim, guard)
        self.state.refused = [] if requests else self.state.refused
        # No guard: once claimed, these words have no other run to go to.
        for request in requests:
            await self.read(request, guard=None)

    async def find_hints(self, about: str) -> list[Part]:
        parts, caller, about, told = self.parts, Caller.of(self.own), about[:1000], self._told
        return [
            *await hints(parts.gate, parts.skills, caller, about, told),
            *await runbook_hints(parts.runbooks, caller, about, told),
        ]

    @property
    def _told(self) -> str:
        return "\n".join(message.text for message in self.history.messages if message.role == "user")

    async def _waiting(self) -> list[Request]:
        if not self.is_open:
            return []
        return await Steering(self.parts.records, self.parts.cards).waiting_for(self.own)

    async def _claim(self) -> list[Request]:
        await self.parts.records.merge([request.id for request in await self._waiting()], step_id())
        return await self.parts.records.merged_by(self.own.thread, step_id())

    async def _read(self, request: Request) -> Reading:
        parts, sandbox, steering = self.parts, self.sandbox, request.id != self.own.id
        with tempfile.TemporaryDirectory(prefix="dayshift-") as folder:
            context = await parts.views[request.view].context(request, self.history.position, Path(folder))
            paths, problems = [], list(context.problems)
            try:
                paths = await sandbox.put(context.files)
            except ToolError as error:
                problems.append(str(error))
        if steering:
            parts.trace.add(self.own.id, "steered", text=request.text)
        said = [request.text, request.script or "", *(r.text for r in context.remarks if not r.own)]
        given = [words.spelled(request.runbook)] if request.runbook else []
        await parts.gate.links.trust(request.thread, "\n".join([*said, *given]))
        await parts.gate.links.distrust(request.thread, request.events)
        previewed = [] if self.state.scripted else paths[-MAX_PREVIEWS:]
        about = "\n".join(
            [request.text, request.skill or "", *(r.text for r in reversed(context.remarks)), *paths]
        )
        caller, fitting = Caller.of(self.own), []
        if not (self.state.scripted or request.skill):
            fitting = await self.find_hints(about)
            fitting += await run_hints(
                parts.gate.catalogue, parts.recall, request, caller, context.alerts, self._told
            )
        notes = await read_notes(parts, caller, about, self.history.messages)
        text = prompts.render(
            "request",
            request=request,
            remarks=context.remarks,
            problems=problems,
            place=context.place,
            forgot=sandbox.is_fresh and any(message.calls for message in self.history.messages),
            paths=paths,
            previews={path: await sandbox.preview(path) for path in previewed},
            time=request.local_time(parts.ledger.zone),
            steering=steering,
            plan=self.state.needs_plan,
        )
        waiting = await parts.cards.in_thread(request.thread, "open") if request.plain_reply else []
        if any(not card.question.hears_plain_replies for card in waiting):
            text += f"\n{CARD_WAITS}"
        message = user(text, [*notes, *fitting])
        self._record_sources(message.text, is_data=bool(paths) or figures.holds_data("\n".join(said)))
        return Reading(**dict(message), position=context.position)

    def _record_sources(self, text: str, *, is_data: bool) -> None:
        """For the check of figures."""
        trace, run_id = self.parts.trace, self.own.id
        is_connected = any(toolset.offers_data for toolset in self.parts.gate.catalogue.toolsets.values())
        figures.show(trace, run_id, "a message or a preview", text, is_data=is_data, offers_data=is_connected)
