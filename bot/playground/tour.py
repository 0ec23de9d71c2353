"""Starts each step of the tour."""

from dataclasses import dataclass
from pathlib import Path

from agents.budget.settings import micros
from agents.runs.records import UNFINISHED
from bot.app import Bot
from bot.playground import stops
from bot.playground.monitor import Monitor
from bot.playground.seed import ALERTS, sales_csv
from bot.playground.slack.state import BOT_USER, Message
from bot.playground.slack.workspace import ANA, GENERAL, Workspace
from bot.playground.stops import Stop
from bot.schedules.definitions import Schedule

ONE_CENT = micros(0.01)


class CannotBegin(ValueError):
    """Its message tells the visitor what to do first."""


@dataclass(frozen=True)
class Tour:
    workspace: Workspace
    bot: Bot
    config_file: Path | None = None
    """Leads `dayshift runs` to the demo's own data."""
    monitor: Monitor | None = None
    """None when the user's own watches, rules and runbooks stand in place of the sample company's."""

    @property
    def stops(self) -> list[Stop]:
        return [stop for stop in stops.STOPS if self.monitor or stop not in stops.ON_OPS]

    @property
    def steps(self) -> dict[str, tuple[int, Stop]]:
        """In order, by title, each with the number of its stop."""
        numbered = enumerate(self.stops, 1)
        return {step.title: (number, step) for number, stop in numbered for step in (stop, stop.then) if step}

    async def channel(self, stop: Stop, user: str = ANA) -> str:
        """Where it takes place. Raises CannotBegin."""
        if stop is stops.FIRE:
            return (await self.routine(user)).channel
        return ALERTS if stop in (stops.INCIDENT, stops.POSTMORTEM) else GENERAL

    async def begin(self, stop: Stop, user: str = ANA, thread: Message | None = None) -> Message | None:
        """Returns its first message, if it has one. `thread` is where the visitor is. Raises CannotBegin."""
        workspace, channel = self.workspace, await self.channel(stop, user)
        if stop.text.startswith("/"):
            return await workspace.thread_from(stop.text, user=user, channel=channel)
        if stop is stops.INCIDENT:
            return await self._set_off_alert()
        if stop is stops.POSTMORTEM:
            alert = thread or self._alerts()[-1]
            if await self._is_being_handled(alert):
                raise CannotBegin(
                    "The incident is not over yet. Decide its card, and wait for the bot's answer."
                )
            return await workspace.mention(stop.text, user=user, thread=alert)
        if stop is stops.BUDGET:
            return await self._ask_with_one_cent(stop.text, user)
        files = {"sales.csv": sales_csv()} if stop is stops.SALES else {}
        return await workspace.mention(stop.text, user=user, channel=channel, files=files)

    async def routine(self, owner: str) -> Schedule:
        """One that they pinned here. Raises CannotBegin."""
        for stored in await self.bot.scheduler.store.all():
            schedule = stored.schedule
            if schedule.is_routine and schedule.cron and not schedule.in_file and schedule.owner == owner:
                return schedule
        name = self.workspace.state.users[owner].name
        raise CannotBegin(f"{name} has no routine yet. Press Repeat this, then Rehearse, then Approve.")

    async def _set_off_alert(self) -> Message:
        """Ship the faulty version, unless the last incident still goes on."""
        monitor, earlier = self.monitor, self._alerts()
        assert monitor, "the tour has this stop only with a monitor"
        if earlier and await self._is_being_handled(earlier[-1]):
            return earlier[-1]
        monitor.ops.undo_fault()  # The last rollback may have been rejected.
        await monitor.check()
        monitor.ops.ship_fault()
        await monitor.check()
        try:
            return (await self.workspace.until(lambda: self._alerts()[len(earlier) :], "the alert", 10))[0]
        except TimeoutError:
            raise CannotBegin(
                "The alert was sent, but not posted. If you muted it, type /dayshift unmute pages in #alerts."
            ) from None

    def _alerts(self) -> list[Message]:
        posts = self.workspace.state.visible(ALERTS)
        return [post for post in posts if post.kind == "dayshift_alert" and not post.thread_ts]

    async def _is_being_handled(self, alert: Message) -> bool:
        """Whether its triage has yet to begin, or to end."""
        if alert is not self._alerts()[-1]:
            return False
        if not (cards := self.workspace.replies(alert, "card")):
            is_firing = self.monitor and self.monitor.firing_since
            return bool(is_firing and not self.workspace.replies(alert, "answer"))
        runs = [await self.bot.runs.run(card.metadata["event_payload"]["run_id"]) for card in cards]
        return any(run.status in UNFINISHED for run in runs if run and run.request.is_watch_fire)

    async def _ask_with_one_cent(self, text: str, user: str) -> Message:
        ledger = self.bot.services.ledger
        message = self.workspace.state.add_message(GENERAL, user, text=f"<@{BOT_USER}> {text}")
        run_id = f"{GENERAL}-{message.ts}"
        await ledger.top_up(f"tour/{run_id}", f"run:{run_id}", ONE_CENT - micros(ledger.settings.run))
        await self.workspace.events.announce(message)
        return message
