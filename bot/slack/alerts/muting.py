"""`/dayshift mute` and `unmute`, and the form behind an alert's Mute."""

import json
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from slack_bolt.async_app import AsyncApp

from agents.types import Json, ToolError
from bot.schedules.alerts.alert import Alert
from bot.schedules.alerts.mutes import Mute
from bot.schedules.definitions import Schedule, duration
from bot.schedules.muting import what
from bot.schedules.scheduler import Scheduler
from bot.slack import acks, modals
from bot.slack.alerts.messages import MUTE
from bot.slack.channels import Channels
from bot.slack.markdown import unescape
from bot.slack.modals import Invalid
from bot.slack.people import NotAllowed, Person
from bot.slack.responder import Command, Responder

USAGE = (
    "Write `/dayshift mute NAME 2h`, with any words that an alert must have: `/dayshift mute pages 30m disk`."
)
LENGTHS = {
    "30 minutes": "30m",
    "1 hour": "1h",
    "2 hours": "2h",
    "8 hours": "8h",
    "1 day": "1d",
    "1 week": "7d",
}
THIS, MATCHING, ALL = "This alert", "Alerts with these words", "All of this watch's alerts"
GONE = "I no longer know that alert."
RETRY_SECONDS = 2


async def watch_for(person: Person, name: str, scheduler: Scheduler, responder: Responder) -> Schedule:
    """A watch whose alerts the person may mute or acknowledge. Raises NotAllowed."""
    if not person.is_member:
        raise NotAllowed("Only full members of the workspace can mute or acknowledge alerts.")
    stored = await scheduler.store.get(name) or await scheduler.store.get(name.lower())
    if stored and stored.schedule.watch:
        for channel in await Channels(responder.outbox, RETRY_SECONDS).shared_with(person.id):
            if await scheduler.places.is_same(stored.schedule.channel, channel):
                return stored.schedule
    # The same words either way, since the name of a private channel's watch stays there.
    raise NotAllowed(f"No channel that you are in has a watch {name[:60]}. `/dayshift schedules` lists them.")


@dataclass(frozen=True)
class Mutes:
    scheduler: Scheduler
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, MUTE, self._ask)
        modals.on_submit(app, MUTE, acks.form_in_time(self.responder.outbox, self._submit))

    async def mute(self, command: Command) -> str:
        if not (asked := _asked(unescape(command.text))):
            return USAGE
        name, length, words = asked
        watch = await watch_for(command.person, name, self.scheduler, self.responder)
        try:
            mute = await self._begin(watch, command.person, length, words=words)
        except ToolError as error:
            return str(error)
        return f"Muted {what(mute)} in {watch.name} until {watch.local(mute.until)}."

    async def unmute(self, command: Command) -> str:
        if len(names := command.text.split()) != 1:
            return "Write `/dayshift unmute NAME`. It ends all of that watch's mutes."
        watch = await watch_for(command.person, names[0], self.scheduler, self.responder)
        watching = self.scheduler.watching
        if not (mutes := await watching.muting.of(watch.name)):
            return f"{watch.name} is not muted."
        await watching.muting.end(watch, mutes, by=command.person.name)
        watching.hurry()
        return f"Unmuted {watch.name}."

    async def _begin(self, watch: Schedule, person: Person, length: timedelta, **scope: Json) -> Mute:
        moment = self.scheduler.clock()
        mute = Mute(schedule=watch.name, until=moment + length, **scope)
        await self.scheduler.watching.muting.begin(watch, mute, person.name, moment)
        return mute

    async def _ask(self, click: Command) -> str | None:
        alert = await self.scheduler.store.alerts.get(click.value)
        if not (alert or click.value.startswith("watch/")):
            return GONE
        name = alert.schedule if alert else click.value.removeprefix("watch/")
        await watch_for(click.person, name, self.scheduler, self.responder)
        await self.responder.outbox.open_view(click.trigger, _form(name, alert))
        return None

    async def _submit(self, user: str, view: Json) -> None:
        origin, given = json.loads(view["private_metadata"]), modals.values(view)
        words = " ".join((given["words"] or "").split())
        scope: dict[str, Json] = {}
        if given["which"] == THIS:
            if (alert := await self.scheduler.store.alerts.get(origin["alert"])) is None:
                raise Invalid("which", GONE)
            scope = {"key": alert.key, "title": alert.title}
        elif given["which"] == MATCHING:
            if not words:
                raise Invalid("words", "Give the words that an alert must have, or choose all alerts.")
            scope = {"words": words}
        try:
            person = await self.responder.people.admit(user)
            watch = await watch_for(person, origin["watch"], self.scheduler, self.responder)
            await self._begin(watch, person, duration(given["length"]), **scope)
        except (NotAllowed, ToolError) as error:
            raise Invalid("which", str(error)) from None


def _asked(text: str) -> tuple[str, timedelta, str] | None:
    """The watch, the length and the words. The length is one word or two, after the name or before it."""
    words = text.split()
    for start, end in [(1, 3), (1, 2), (0, 2), (0, 1)]:
        # In `pages 1h 5m`, the last word is one that an alert must have.
        is_one_length = end - start == 1 or "".join(words[start + 1 : end]).isalpha()
        with suppress(ValueError):
            name, *rest = words[:start] + words[end:]
            if is_one_length and (length := duration(" ".join(words[start:end]))):
                return name, length, " ".join(rest).strip("\"'“”")
    return None


def _form(name: str, alert: Alert | None) -> Json:
    """The narrowest choice comes first."""
    has_key = bool(alert and alert.key)
    scopes = [modals.option(each, each) for each in ([THIS] if has_key else []) + [MATCHING, ALL]]
    lengths = [modals.option(label, value) for label, value in LENGTHS.items()]
    words: Json = {"type": "plain_text_input", "max_length": 200}
    if alert and not has_key and alert.events == 1:
        words["initial_value"] = alert.title[:200]

    def select(options: list[Json], initial: int) -> Json:
        return {"type": "static_select", "options": options, "initial_option": options[initial]}

    fields = [
        modals.field("which", "Mute", select(scopes, 0), optional=False),
        modals.field("words", "Words", words, f"For “{MATCHING}”. An alert must have them all."),
        modals.field("length", "For", select(lengths, 1), "The channel is told.", optional=False),
    ]
    origin = json.dumps({"watch": name, "alert": alert and alert.id})
    return modals.modal(MUTE, "Mute alerts", "Mute", origin, fields)
