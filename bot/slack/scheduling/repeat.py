"""Repeat this: ask when and where, then have the agent turn a run into a routine or a runbook."""

import json
from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp

from agents import prompts
from agents.actions.runbooks import AS_RUNBOOK
from agents.runs.desk import Runs
from agents.trace.transcript import Transcript
from agents.types import Caller, Json, ToolError
from agents.types.audience import ToolAudience, why_not
from bot.schedules import cron
from bot.schedules.places import Places
from bot.slack import acks, modals
from bot.slack.audience import reader_alone
from bot.slack.destination import Address
from bot.slack.modals import Invalid
from bot.slack.outbound.answers import REPEAT
from bot.slack.people import NotAllowed, Person
from bot.slack.responder import Command, Responder
from bot.slack.view import request_from

DAYS = ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday")
RHYTHMS = {
    "Every weekday": "{minute} {hour} * * 1-5",
    "Every day": "{minute} {hour} * * *",
    **{f"Every {day}": f"{{minute}} {{hour}} * * {number}" for number, day in enumerate(DAYS)},
    "On the first of each month": "{minute} {hour} 1 * *",
    "Every hour": "{minute} * * * *",
}
ON_REQUEST = "When someone asks"
MAX_CELLS = 8


@dataclass(frozen=True)
class Repeat:
    runs: Runs
    places: Places
    of_tool: ToolAudience
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, REPEAT, self._ask)
        modals.on_submit(app, REPEAT, acks.form_in_time(self.responder.outbox, self._submit))

    async def _ask(self, click: Command) -> str | None:
        run = await self.runs.transcript(click.value)
        if run and (refusal := self._refusal(click.person, run)):
            return refusal
        message = click.payload["message"]
        origin = json.dumps({"run": click.value, "ts": message["ts"], "thread_ts": message.get("thread_ts")})
        await self.responder.outbox.open_view(
            click.trigger, _modal(origin, click.channel, click.person.timezone)
        )
        return None

    def _refusal(self, person: Person, run: Transcript) -> str | None:
        reason = why_not(reader_alone(person, run.request.channel), run.audience, self.of_tool)
        return reason and f"What that answer came from {reason}. Repeat an answer of your own."

    async def _submit(self, user: str, view: Json) -> None:
        origin, given = json.loads(view["private_metadata"]), modals.values(view)
        run = await self.runs.transcript(origin["run"])
        if run is None:
            raise Invalid("rhythm", "I no longer know that run. Ask again, then repeat the new answer.")
        first = run.request
        try:
            person = await self.responder.people.admit(user)
            text, brief, routine = await self._wish(
                given, Caller(run_id="", user=user, channel=first.channel)
            )
        except (NotAllowed, ToolError) as error:
            raise Invalid("where", str(error)) from None
        if refusal := self._refusal(person, run):  # The rules may have changed since the form was opened.
            raise Invalid("rhythm", refusal)
        cells = [cell.code for cell in run.cells if not cell.error]
        request = request_from(
            person,
            Address(channel=first.channel, thread_ts=origin["thread_ts"]),
            id=f"{first.channel}-{view['id']}",
            thread=first.thread,
            view=first.view,
            position=origin["ts"],
            text=text,
            brief=prompts.render(brief, text=first.text, cells=cells[-MAX_CELLS:]),
            routine=routine,
            repeats=first.id,
        )
        await self.runs.submit(request)

    async def _wish(self, given: dict[str, Json], caller: Caller) -> tuple[str, str, dict[str, Json]]:
        """The request's words, the template of its brief, and what is settled. Raises ToolError."""
        if given["rhythm"] == ON_REQUEST:
            return "Save that as a runbook.", "repeat_on_request", AS_RUNBOOK
        channel = await self.places.reachable(caller, given["where"])
        await self.places.destination(channel, caller.user)
        hour, minute = map(int, given["time"].split(":"))
        expression = RHYTHMS[given["rhythm"]].format(minute=minute, hour=hour)
        return f"Repeat that: {cron.explain(expression)}.", "repeat", {"cron": expression, "channel": channel}


def _modal(origin: str, channel: str, timezone: str | None) -> Json:
    options = [modals.option(rhythm, rhythm) for rhythm in [*RHYTHMS, ON_REQUEST]]
    rhythm = {"type": "static_select", "options": options, "initial_option": options[0]}
    where = {"type": "conversations_select", "initial_conversation": channel}
    hint = "I will write a script that needs no model, rehearse it, and show it to you first."
    on_request = f'"{ON_REQUEST}" makes a runbook with parameters, and needs no time or place.'
    fields = [
        modals.field("rhythm", "When", rhythm, on_request, optional=False),
        modals.field(
            "time", "At", {"type": "timepicker", "initial_time": "09:00"}, timezone or "", optional=False
        ),
        modals.field("where", "Where", where, hint, optional=False),
    ]
    return modals.modal(REPEAT, "Repeat this", "Rehearse", origin, fields)
