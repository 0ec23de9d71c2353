"""Not right: ask what is wrong, keep that, and have the agent answer again. And the admins' list of these."""

from dataclasses import dataclass

from slack_bolt.async_app import AsyncApp

from agents import prompts
from agents.runs.desk import Runs
from agents.trace.archive import Archive
from agents.trace.corrections import Correction, Corrections
from agents.types import Json
from agents.types.audience import MEMBERS, Readers, may_read
from bot.slack import modals
from bot.slack.audience import all_seen_by
from bot.slack.blocks import listing
from bot.slack.channels import Channels
from bot.slack.destination import Address, Wrong
from bot.slack.markdown import escape, one_line
from bot.slack.outbound.answers import NOT_RIGHT
from bot.slack.outbox import SlackError
from bot.slack.responder import Command, Reply, Responder
from bot.slack.view import request_from

WRONG = "wrong"
MAX_LENGTH = 2000
MAX_LISTED = 1000
UNKNOWN = "I no longer know that run. Mention me with the question, and with what was wrong."


@dataclass(frozen=True)
class NotRight:
    runs: Runs
    archive: Archive
    corrections: Corrections
    readers: Readers
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        self.responder.on_click(app, NOT_RIGHT, self._ask)
        modals.on_submit(app, NOT_RIGHT, self._submit)

    async def _ask(self, click: Command) -> Reply:
        if await self.runs.run(click.value) is None:
            return UNKNOWN
        message = click.payload["message"]
        thread_ts = message.get("thread_ts") or (None if click.channel[0] == "D" else message["ts"])
        origin = click.origin(run=click.value, thread_ts=thread_ts, ts=message["ts"])
        box = {"type": "plain_text_input", "multiline": True, "max_length": MAX_LENGTH}
        hint = "I will post this here and answer again. Give the right figure or rule, if you know it."
        field = modals.field(WRONG, "What is wrong?", box, hint, optional=False)
        modal = modals.modal(NOT_RIGHT, "Not right", "Send", origin, [field])
        await self.responder.outbox.open_view(click.trigger, modal)
        return None

    async def _submit(self, user: str, view: Json) -> None:
        if not (text := (modals.values(view)[WRONG] or "").strip()):
            raise modals.Invalid(WRONG, "Say what is wrong.")
        await self.responder.answer_form(self._correct, user, view, text)

    async def _correct(self, command: Command) -> Reply:
        run_id, thread_ts = command.payload["run"], command.payload["thread_ts"]
        person, channel = command.person, command.channel
        if (transcript := await self.archive.transcript(run_id)) is None:
            return f"{UNKNOWN}\n```{command.text}```"
        before = await self.corrections.get(run_id)
        skill, words = transcript.request.skill, transcript.request.text
        own = f"Follow the skill {skill}. {words}".strip() if skill else transcript.asked
        asked = before.asked if before else own
        answer = await self.archive.answer(run_id)
        may_teach = may_read(await self.readers.of(command.caller), MEMBERS)
        wrong = Wrong(run_id=run_id, ts=ts) if (ts := command.payload.get("ts")) else None
        request = request_from(
            person,
            Address(channel=channel, thread_ts=thread_ts, corrects=wrong),
            id=command.id,
            text=f"Not right: {command.text}",
            brief=prompts.render("correction", asked=asked, answer=answer, may_teach=may_teach),
        )
        said = {"run_id": run_id, "asked": asked, "answer": answer, "text": command.text}
        await self.corrections.add(
            Correction(id=request.id, channel=channel, user=person.id, at=request.created_at, **said)
        )
        try:
            # The thread's other readers should know why the answer changes.
            did = f"said that is not right: {escape(command.text)}"
            ts = await self.responder.announce(command, did, thread_ts)
        except SlackError as error:
            return f"I can't post here ({error}). Mention me with it:\n```{command.text}```"
        await self.runs.submit(request.model_copy(update={"position": ts}))
        return None

    async def show(self, command: Command) -> Reply:
        """Only from the conversations that this admin can read."""
        places = await all_seen_by(command.person, Channels(self.responder.outbox, retry_seconds=10))
        found = [each for each in await self.corrections.recent(MAX_LISTED) if each.channel in places]
        if not found:
            return "Nobody has clicked Not right in a conversation that you can read."
        names = await self.responder.people.names({each.user for each in found[:100]})
        lines = [
            f"• {one_line(each.text, 240)}\n    _{escape(names.get(each.user, each.user))} in "
            f"{escape(places[each.channel])}, {each.at:%b %-d}, about:_ "
            f"{one_line(each.asked, 120)} `{each.run_id}`"
            for each in found
        ]
        head = "*Corrections.* `dayshift runs export ID --case` makes a test of one."
        return listing([head, *lines], "`dayshift runs list --corrected` has them all.")
