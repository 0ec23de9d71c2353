"""`/dayshift run NAME key=value`, and the buttons that open a runbook's form."""

from contextlib import suppress
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.runbooks import words
from agents.runbooks.library import NONE_YET, NoSuchRunbook, RunbookLibrary, Runbooks
from agents.runbooks.parameters import WrongArgument
from agents.runbooks.runbook import Runbook
from agents.runs.desk import Runs
from agents.runs.runbooks import usable
from agents.types import Json
from agents.types.jobs import RunbookCall
from bot.slack import acks, modals
from bot.slack.audience import reader_alone
from bot.slack.blocks import button, header, listing, section
from bot.slack.channels import Channels
from bot.slack.commands.threads import Threads
from bot.slack.destination import Address
from bot.slack.markdown import escape, one_line
from bot.slack.modals import Invalid
from bot.slack.outbound.answers import FILL_IN
from bot.slack.outbox import Refused
from bot.slack.people import NotAllowed, Person
from bot.slack.reading.messages import readable
from bot.slack.responder import Command, Reply, Responder
from bot.slack.runbooks import form
from bot.slack.runbooks.form import Origin

OPEN, OPEN_FROM_HOME = "runbook:open", "runbook:home"
"""The value of both is the runbook's name."""
WITH_BUTTONS, ON_HOME = 20, 8


@dataclass(frozen=True)
class RunbookCommand:
    library: RunbookLibrary
    runs: Runs
    threads: Threads
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, OPEN, self._open)
        self.responder.on_click(app, FILL_IN, self._fill_in)
        app.action(OPEN_FROM_HOME)(self._on_home_click)
        modals.on_submit(app, form.CALLBACK, acks.form_in_time(self.responder.outbox, self._submit))

    async def run(self, command: Command) -> Reply:
        runbooks = await self.library.seen_by(command.caller)
        name, rest = words.split(await readable({"text": command.text}, self.responder.people))
        if not name:
            rows = _rows(runbooks, OPEN, WITH_BUTTONS)
            return (
                [section("*Runbooks.* Start one with `/dayshift run NAME key=value`."), *rows]
                if rows
                else NONE_YET
            )
        try:
            runbook = runbooks.get(name)
        except NoSuchRunbook as error:
            return str(error)
        try:
            given = words.pairs(rest)
            if not runbook.missing(runbook.checked(given)):
                return await self.threads.start_runbook(command, runbook.call(given))
        except WrongArgument as wrong:
            return f"{wrong}\n`/dayshift run {runbook.usage}`"
        return await self._show_form(command, runbook, usable(runbook, given))

    async def home_blocks(self, person: Person) -> list[Json]:
        runbooks = await self.library.read_by(reader_alone(person))
        rows = _rows(runbooks, OPEN_FROM_HOME, ON_HOME)
        return [header("Runbooks"), *rows] if rows else []

    async def _open(self, click: Command) -> Reply:
        return await self._form_for(click, RunbookCall(name=click.value), None)

    async def _fill_in(self, click: Command) -> Reply:
        """Under the refusal of a mention, which has no way to open a form by itself."""
        run = await self.runs.run(click.value)
        if not (run and run.request.runbook):
            return "I no longer know that request. Use `/dayshift run`."
        return await self._form_for(click, run.request.runbook, Address.of(run.request).thread_ts)

    async def _form_for(self, click: Command, call: RunbookCall, thread_ts: str | None) -> Reply:
        try:
            runbook = (await self.library.seen_by(click.caller)).get(call.name)
        except NoSuchRunbook as error:
            return str(error)
        return await self._show_form(click, runbook, usable(runbook, call.values), thread_ts)

    async def _show_form(
        self, command: Command, runbook: Runbook, given: dict[str, Json], thread_ts: str | None = None
    ) -> Reply:
        origin = Origin(runbook=runbook.name, channel=command.channel, thread_ts=thread_ts)
        await self.responder.outbox.open_view(command.trigger, form.modal(runbook, given, origin))
        return None

    async def _on_home_click(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        async def open_form() -> None:
            with suppress(NotAllowed):
                person = await self.responder.people.admit(body["user"]["id"])
                try:
                    runbook = (await self.library.read_by(reader_alone(person))).get(action["value"])
                    view = form.modal(runbook, {}, Origin(runbook=runbook.name))
                except NoSuchRunbook as error:
                    view = _refusal(str(error))
                await self.responder.outbox.open_view(body["trigger_id"], view)

        await acks.click_in_time(self.responder.outbox, body, open_form())
        await ack()

    async def _submit(self, user: str, view: Json) -> Json:
        origin, filled = Origin.model_validate_json(view["private_metadata"]), modals.values(view)
        try:
            person = await self.responder.people.admit(user)
            channel = origin.channel or await self._chosen_channel(person, filled[form.WHERE])
            command = Command(person, channel, text="", trigger=view["id"], response_url="", payload=view)
            runbook = (await self.library.seen_by(command.caller)).get(origin.runbook)
            problem = await self.threads.start_runbook(
                command, form.call_from(runbook, view), origin.thread_ts
            )
        except (NotAllowed, NoSuchRunbook) as error:
            problem = str(error)
        except Invalid as invalid:
            if "" not in invalid.errors:
                raise
            problem = str(invalid)
        if problem and filled:  # The form stays, with all that was typed in it.
            raise Invalid([*filled][-1], problem)
        return problem and _refusal(problem)

    async def _chosen_channel(self, person: Person, chosen: str | None) -> str:
        """A tool may be limited to a channel, so only its members can start a run there."""
        if chosen is None:
            opened = await self.responder.outbox.call("conversations.open", users=person.id, retry_seconds=5)
            return str(opened["channel"]["id"])
        with suppress(Refused):
            if await Channels(self.responder.outbox, acks.ACK_SECONDS).has_member(chosen, person):
                return chosen
        raise Invalid(form.WHERE, "Choose a channel that you and I are both in.")


def _refusal(why: str) -> Json:
    return modals.sheet("Run a runbook", [section(escape(why))])


def _rows(runbooks: Runbooks, action: str, with_buttons: int) -> list[Json]:
    every = list(runbooks.by_name.values())
    lines = [f"`{one_line(each.usage, 300)}`\n{one_line(each.description, 200)}".strip() for each in every]
    blocks = [
        section(line) | {"accessory": button("Run", action, runbook.name)}
        for runbook, line in zip(every[:with_buttons], lines, strict=False)
    ]
    rest = [f"• `{escape(name)}` cannot be run. {escape(why)}" for name, why in runbooks.problems.items()]
    rest += [f"• `{escape(each.name)}` {one_line(each.description, 100)}" for each in every[with_buttons:]]
    return blocks + (listing(rest, "`dayshift run` lists them all.") if rest else [])
