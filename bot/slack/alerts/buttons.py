"""Acknowledge, Try again and Discard on an alert, and Handle these without the model under its triage."""

from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp

from agents import prompts
from agents.runs.desk import Runs
from agents.runs.records import Records
from agents.types.audience import ToolAudience, why_not
from bot.schedules.alerts.alert import Alert
from bot.schedules.fires import EVENTS_SHOWN
from bot.schedules.scheduler import Scheduler
from bot.schedules.stored import StoredSchedule
from bot.slack.alerts.messages import ACKNOWLEDGE, DISCARD, HANDLE, TRY_AGAIN
from bot.slack.alerts.muting import GONE, watch_for
from bot.slack.audience import reader_alone
from bot.slack.destination import Address
from bot.slack.people import NotAllowed
from bot.slack.responder import Command, Responder
from bot.slack.view import request_from

MAX_CELLS = 8
NOTHING_KEPT = "That alert has already been taken up or discarded."


@dataclass(frozen=True)
class AlertButtons:
    scheduler: Scheduler
    runs: Runs
    of_tool: ToolAudience
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, ACKNOWLEDGE, self._acknowledge)
        self.responder.on_click(app, TRY_AGAIN, self._try_again)
        self.responder.on_click(app, DISCARD, self._discard)
        self.responder.on_click(app, HANDLE, self._handle)

    async def _acknowledge(self, click: Command) -> str | None:
        alert = await self._alert(click)
        await watch_for(click.person, alert.schedule, self.scheduler, self.responder)
        first = await self.scheduler.store.alerts.acknowledge(alert, click.person.name)
        self.scheduler.watching.hurry()
        return None if first == click.person.name else f"{first} has already acknowledged it."

    async def _try_again(self, click: Command) -> str | None:
        alert = await self._alert(click)
        if (await self._own(click, alert.schedule)).state.paused:
            return f"{alert.schedule} is paused. First type `/dayshift schedules resume {alert.schedule}`."
        count = await self.scheduler.store.alerts.try_again(alert)
        self.scheduler.watching.hurry()
        return None if count else NOTHING_KEPT

    async def _discard(self, click: Command) -> str | None:
        alert = await self._alert(click)
        await self._own(click, alert.schedule)
        count = await self.scheduler.store.alerts.discard(
            alert.schedule, click.person.name, alert_id=alert.id
        )
        self.scheduler.watching.hurry()
        return None if count else NOTHING_KEPT

    async def _handle(self, click: Command) -> str | None:
        """Have the agent propose a script, as Repeat this does."""
        if (triage := await self.runs.transcript(click.value)) is None:
            return "I no longer know that triage. Use the button under a newer one."
        fire = triage.request
        watch = (await self._own(click, fire.schedule or "")).schedule
        if reason := why_not(reader_alone(click.person, fire.channel), triage.audience, self.of_tool):
            return f"What that triage came from {reason}. Ask the watch's owner to press this."
        under_way = await Records(self.scheduler.store.database).unfinished(fire.thread)
        if any(run.request.routine for run in under_way):
            return "I am already on it, in this thread."
        thread_ts = click.payload["message"].get("thread_ts")
        words = "handle alerts like this one without the model."
        brief = [
            prompts.render(
                "handle",
                watch=watch,
                cells=[cell.code for cell in triage.cells if not cell.error and cell.code != fire.script][
                    -MAX_CELLS:
                ],
            ),
            prompts.render("events", events=fire.events, most=EVENTS_SHOWN),
        ]
        request = request_from(
            click.person,
            Address(channel=fire.channel, thread_ts=thread_ts),
            id=click.id,
            thread=fire.thread,
            position=await self.responder.announce(click, f"asked me to {words}", thread_ts),
            text=f"From now on, {words}",
            brief="\n".join(brief),
            events=fire.events,
            routine={"name": watch.name},
            repeats=fire.id,
        )
        await self.runs.submit(request)
        return None

    async def _alert(self, click: Command) -> Alert:
        if (alert := await self.scheduler.store.alerts.get(click.value)) is None:
            raise NotAllowed(GONE)
        return alert

    async def _own(self, click: Command, name: str) -> StoredSchedule:
        stored = await self.scheduler.store.get(name)
        if stored is None or not stored.schedule.watch:
            raise NotAllowed(f"There is no longer a watch {name}.")
        if not click.person.admin and click.person.id != stored.schedule.owner:
            raise NotAllowed("Only the watch's owner, or an admin, can do that.")
        return stored
