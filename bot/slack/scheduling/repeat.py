"""Repeat this: ask when and where, then have the agent turn a run into a routine or a runbook."""

import json
from contextlib import suppress
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents import prompts
from agents.actions.runbooks import AS_RUNBOOK
from agents.runs.desk import Runs
from agents.trace.corrections import Corrections
from agents.trace.transcript import Transcript
from agents.types import Caller, Json, ToolError
from agents.types.audience import ToolAudience, why_not
from bot.schedules import cron
from bot.schedules.places import Places
from bot.slack import acks, modals
from bot.slack.audience import is_public, is_shared, reader_alone
from bot.slack.destination import Address
from bot.slack.modals import Invalid
from bot.slack.outbound.answers import REPEAT
from bot.slack.outbox import SlackError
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
RHYTHM, USUAL_TIME = "rhythm", "09:00"
MAX_CELLS = 8
MARKED = "That answer was marked Not right. Repeat the one that corrects it, or ask again and repeat that."


@dataclass(frozen=True)
class Repeat:
    runs: Runs
    corrections: Corrections
    places: Places
    of_tool: ToolAudience
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, REPEAT, self._ask)
        app.action(RHYTHM)(self._redraw)
        modals.on_submit(app, REPEAT, acks.form_in_time(self.responder.outbox, self._submit))

    async def _ask(self, click: Command) -> str | None:
        run = await self.runs.transcript(click.value)
        if run and (refusal := await self._refusal(click.person, run)):
            return refusal
        message = click.payload["message"]
        here = await self.responder.outbox.info(click.channel, retry_seconds=0)
        origin = {
            "run": click.value,
            "ts": message["ts"],
            "thread_ts": message.get("thread_ts"),
            "timezone": click.person.timezone,
            "where": _where(here),
        }
        await self.responder.outbox.open_view(click.trigger, _modal(origin, next(iter(RHYTHMS))))
        return None

    async def _redraw(self, ack: AsyncAck, body: dict[str, Json]) -> None:
        """Show only the fields that mean something for the choice under When."""
        await ack()
        view, rhythm = body["view"], body["actions"][0]["selected_option"]["value"]
        redrawn = _modal(json.loads(view["private_metadata"]), rhythm)
        with suppress(SlackError):  # The person may have closed it.
            await self.responder.outbox.call(
                "views.update", view_id=view["id"], view=redrawn, retry_seconds=5
            )

    async def _refusal(self, person: Person, run: Transcript) -> str | None:
        if await self.corrections.is_marked(run.request.id):
            return MARKED
        reason = why_not(reader_alone(person, run.request.channel), run.audience, self.of_tool)
        return reason and f"What that answer came from {reason}. Repeat an answer of your own."

    async def _submit(self, user: str, view: Json) -> None:
        origin, given = json.loads(view["private_metadata"]), modals.values(view)
        run = await self.runs.transcript(origin["run"])
        if run is None:
            raise Invalid(RHYTHM, "I no longer know that run. Ask again, then repeat the new answer.")
        first = run.request
        try:
            person = await self.responder.people.admit(user)
            text, brief, routine = await self._wish(
                given, Caller(run_id="", user=user, channel=first.channel)
            )
        except (NotAllowed, ToolError) as error:
            raise Invalid("where" if "where" in given else RHYTHM, str(error)) from None
        if refusal := await self._refusal(person, run):  # Things may have changed since the form was opened.
            raise Invalid(RHYTHM, refusal)
        cells = [cell.code for cell in run.cells if not cell.error]
        correction = await self.corrections.get(first.id)
        asked = {"text": correction.asked if correction else first.text, "correction": correction}
        request = request_from(
            person,
            Address(channel=first.channel, thread_ts=origin["thread_ts"]),
            id=f"{first.channel}-{view['id']}",
            thread=first.thread,
            view=first.view,
            position=origin["ts"],
            text=text,
            brief=prompts.render(brief, **asked, cells=cells[-MAX_CELLS:]),
            routine=routine,
            repeats=first.id,
        )
        await self.runs.submit(request)

    async def _wish(self, given: dict[str, Json], caller: Caller) -> tuple[str, str, dict[str, Json]]:
        """The request's words, the template of its brief, and what is settled. Raises ToolError."""
        if given[RHYTHM] == ON_REQUEST:
            return "Save that as a runbook.", "repeat_on_request", AS_RUNBOOK
        channel = await self.places.reachable(caller, given.get("where", ""))
        await self.places.destination(channel, caller.user)
        hour, minute = map(int, given.get("time", USUAL_TIME).split(":"))
        expression = RHYTHMS[given[RHYTHM]].format(minute=minute, hour=hour)
        return f"Repeat that: {cron.explain(expression)}.", "repeat", {"cron": expression, "channel": channel}


def _where(here: Json) -> Json:
    """A menu of the places that a schedule made here may post to. None if that is only here."""
    if not is_public(here):
        return None
    only = {"include": ["public"], "exclude_external_shared_channels": not is_shared(here)}
    return {"type": "conversations_select", "initial_conversation": here["id"], "filter": only}


def _modal(origin: dict[str, Json], rhythm: str) -> Json:
    options = [modals.option(each, each) for each in [*RHYTHMS, ON_REQUEST]]
    menu = {"type": "static_select", "options": options, "initial_option": modals.option(rhythm, rhythm)}
    made = "a runbook, which people start by name" if rhythm == ON_REQUEST else "a script that needs no model"
    hint = f"I will write {made}. I will rehearse it, and show it to you first."
    fields = [modals.field(RHYTHM, "When", menu, hint, optional=False) | {"dispatch_action": True}]
    if rhythm != ON_REQUEST:
        clock = {"type": "timepicker", "initial_time": USUAL_TIME}
        fields.append(modals.field("time", "At", clock, origin["timezone"] or "", optional=False))
        if origin["where"]:
            fields.append(modals.field("where", "Where", origin["where"], optional=False))
    return modals.modal(REPEAT, "Repeat this", "Rehearse", json.dumps(origin), fields)
