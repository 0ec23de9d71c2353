"""Turns a request, with its thread's messages and files, into what the model reads."""

import tempfile
from pathlib import Path

from agents import prompts
from agents.actions.base import RunContext
from agents.durable.steps import Guard, step_id
from agents.model.messages import Message, user
from agents.runs import keywords
from agents.runs.parts import Parts
from agents.runs.records import History
from agents.types import Request, ToolError

MAX_PREVIEWS = 8


class Inbox:
    def __init__(self, parts: Parts, context: RunContext, conversation: History) -> None:
        self.parts = parts
        self.context = context
        self.conversation = conversation

    async def hear(self, request: Request, guard: Guard | None) -> None:
        message = await self.context.steps.run("context", Message, lambda: self._read(request), guard)
        self.conversation.messages.append(message)
        self.conversation.reach(request)

    async def has_news(self) -> bool:
        return bool(await self._waiting())

    async def take_in(self) -> None:
        """Take in the requester's later mentions. Any that no run reads become runs of their own."""
        requests = await self.context.steps.run("listen", list[Request], self._claim, self.context.guard)
        self.context.state.refused = [] if requests else self.context.state.refused
        # No guard: once claimed, these words have no other run to go to.
        for request in requests:
            await self.hear(request, guard=None)

    async def _waiting(self) -> list[str]:
        own = self.context.request
        return [
            run.request.id
            for run in await self.parts.records.unfinished(own.thread)
            if run.status == "queued" and run.stopped_by is None and steers(run.request, own)
        ]

    async def _claim(self) -> list[Request]:
        await self.parts.records.merge(await self._waiting(), step_id())
        return await self.parts.records.merged_by(self.context.request.thread, step_id())

    async def _read(self, request: Request) -> Message:
        box, steering = self.context.box, request.id != self.context.request.id
        with tempfile.TemporaryDirectory(prefix="dayshift-") as folder:
            context = await self.parts.views[request.view].context(
                request, self.conversation.position, Path(folder)
            )
            paths, problems = [], list(context.problems)
            try:
                paths = await box.put(context.files)
            except ToolError as error:
                problems.append(str(error))
        if steering:
            self.parts.gate.trace.add(self.context.request.id, "steered", text=request.text)
        said = [
            request.text,
            request.script or "",
            *(remark.text for remark in context.remarks if not remark.own),
        ]
        await self.parts.gate.links.heard(request.thread, "\n".join(said))
        notes = [] if steering else await self.parts.memory.notes(request.channel)
        previewed = [] if self.context.state.scripted else paths[-MAX_PREVIEWS:]
        text = prompts.render(
            "request",
            request=request,
            remarks=context.remarks,
            problems=problems,
            notes=notes,
            paths=paths,
            previews={path: await box.preview(path) for path in previewed},
            time=self.context.local_time(request),
            steering=steering,
            plan=self.context.state.needs_plan,
        )
        return user(text)


def steers(later: Request, own: Request) -> bool:
    """Whether `later` speaks to the run of `own`, instead of asking for a run of its own."""
    is_talk = later.is_talk and not keywords.keyword(later)
    return (
        is_talk
        and later.user == own.user
        and own.script is None
        and own.schedule is None
        and (own.plan or not later.plan)
    )
