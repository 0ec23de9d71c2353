"""Trying a schedule as a fire would run it, to show on its card and to learn which tools its script needs."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import Field

from agents.endings import Cause
from agents.runs.desk import Runs
from agents.runs.rehearsal import Rehearsed
from agents.toolbox.catalogue import Catalogue
from agents.types import Caller, Json, Request, ToolError, Value, placeholders
from bot.schedules.definitions import Schedule
from bot.schedules.events import Event
from bot.schedules.fires import request_for
from bot.schedules.stored import StoredSchedule
from dayshift_guest.scripts.names import names_in


class Rehearsal(Value):
    output: str
    files: list[str] = Field(default_factory=list)
    tools: list[str] = Field(default_factory=list)
    """Those that its script needs."""
    writes: dict[str, int] = Field(default_factory=dict)
    """Those that its script made."""
    woke: bool = False


@dataclass(frozen=True)
class Rehearsals:
    runs: Runs
    catalogue: Catalogue
    usual_budget: float
    events_by_run: dict[str, list[Json]]
    """The events of the rehearsals under way, where `this_fire` finds them."""

    async def rehearse(
        self, caller: Caller, stored: StoredSchedule, time: datetime, events: Sequence[Event]
    ) -> Rehearsal:
        """The model takes part only when there is an event to try it on. Raises ToolError."""
        request = await self._request(caller, stored, time, events)
        rehearsed = await self._try(request, may_wake=bool(events))
        ending = rehearsed.ending
        if ending.cause in (Cause.SCRIPT, Cause.RESTARTED):
            why = f"The rehearsal failed. It has no uploads and no earlier variables.\n{ending.answer}"
            if stored.schedule.watch and not events:
                why += "\nNo post of the past week matches, so `events` was empty."
            raise ToolError(why)
        return await self._account(rehearsed, stored.schedule, Caller.of(request))

    async def output_of(
        self, caller: Caller, stored: StoredSchedule, time: datetime, code: str, events: Sequence[Event]
    ) -> str:
        """What `code` prints when it runs in place of the schedule's script."""
        request = await self._request(caller, stored, time, events)
        return (await self._try(request.model_copy(update={"script": code}), may_wake=False)).ending.answer

    async def _try(self, request: Request, *, may_wake: bool) -> Rehearsed:
        self.events_by_run[request.id] = request.events
        try:
            return await self.runs.rehearse(request, may_wake=may_wake)
        finally:
            self.events_by_run.pop(request.id, None)

    async def _request(
        self, caller: Caller, stored: StoredSchedule, time: datetime, events: Sequence[Event]
    ) -> Request:
        """Its output is shown where it was asked for, so a tool must be allowed there as well."""
        channel = stored.schedule.channel
        from_code = caller.model_copy(update={"via": "code"})
        allowed_here = [entry.name for entry in await self.catalogue.entries(from_code)]
        if channel != caller.channel:  # A channel's notes are shown in no other.
            allowed_here = [name for name in allowed_here if not name.startswith("memory.")]
        fire = await request_for(
            stored, self.catalogue, caller.run_id, channel, time, self.usual_budget, events
        )
        if stored.schedule.in_file and fire.only is not None:  # The file's limit is not for a card to lift.
            allowed_here = [name for name in allowed_here if name in fire.only]
        changes = {"thread": caller.thread, "rehearsal": True, "only": allowed_here, "budget": caller.budget}
        # It has the id of the run that asks, which must be given no grant.
        return fire.model_copy(update=changes | {"script_allow": []})

    async def _account(self, rehearsed: Rehearsed, schedule: Schedule, as_fire: Caller) -> Rehearsal:
        ending, script = rehearsed.ending, rehearsed.script
        said = ending.answer or (f"({ending.question.summary})" if ending.question else "")
        output = placeholders.readable(said, {})
        if script is None or schedule.script is None:
            return Rehearsal(output=output, files=rehearsed.files)
        # A script also needs the tools of a branch that the rehearsal did not take.
        names = names_in(schedule.script)
        named = {e.name for e in await self.catalogue.entries(as_fire) if f"tools.{e.in_code}" in names}
        return Rehearsal(
            output=output,
            files=rehearsed.files,
            tools=sorted(named | script.called),
            writes=Counter(write.tool for write in script.staged),
            woke=script.woke,
        )
