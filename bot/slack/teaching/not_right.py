"""Not right: ask what is wrong, keep that, and have the agent answer again. And the admins' list of these."""

import json
from dataclasses import dataclass, replace
from functools import partial

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents import prompts
from agents.runs.desk import Runs
from agents.skills.audience import Audience
from agents.trace.archive import Archive
from agents.trace.corrections import Correction, Corrections
from agents.types import Json
from bot.slack import modals
from bot.slack.access import all_seen_by
from bot.slack.blocks import listing, section
from bot.slack.channels import Channels
from bot.slack.destination import Address, Destination, Tag
from bot.slack.markdown import clip, escape, one_line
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
    audience: Audience
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        app.action(NOT_RIGHT)(self.on_click)
        app.view(NOT_RIGHT)(self.on_submit)

    async def on_click(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        async def ask(command: Command) -> Reply:
            if await self.runs.run(action["value"]) is None:
                return UNKNOWN
            message = body["message"]
            origin = {
                "run": action["value"],
                "thread_ts": message.get("thread_ts")
                or (None if command.channel[0] == "D" else message["ts"]),
                "channel_id": command.channel,
                "response_url": command.response_url,
            }
            box = {"type": "plain_text_input", "multiline": True, "max_length": MAX_LENGTH}
            hint = "I will post this here and answer again. Give the right figure or rule, if you know it."
            field = modals.field(WRONG, "What is wrong?", box, hint, optional=False)
            modal = modals.modal(NOT_RIGHT, "Not right", "Send", json.dumps(origin), [field])
            await self.responder.outbox.call("views.open", trigger_id=command.trigger, view=modal, patience=1)
            return None

        await self.responder.answer_click(ask, body)
        await ack()

    async def on_submit(self, ack: AsyncAck, body: dict[str, Json], view: dict[str, Json]) -> None:
        if not (text := (modals.values(view)[WRONG] or "").strip()):
            await ack(response_action="errors", errors={WRONG: "Say what is wrong."})
            return
        origin = json.loads(view["private_metadata"])
        payload = origin | {"user_id": body["user"]["id"], "trigger_id": view["id"], "text": text}
        await self.responder.answer(partial(self._correct, origin["run"], origin["thread_ts"]), payload)
        await ack()

    async def _correct(self, run_id: str, thread_ts: str | None, command: Command) -> Reply:
        person, channel = command.person, command.channel
        if (account := await self.archive.account(run_id)) is None:
            return f"{UNKNOWN}\n```{command.text}```"
        before = await self.corrections.get(run_id)
        skill, words = account.request.skill, account.request.text
        own = f"Follow the skill {skill}. {words}".strip() if skill else account.asked
        asked = before.asked if before else own
        answer = await self.archive.answer(run_id)
        confinement = await self.audience.confinement(command.caller)
        request = request_from(
            person,
            Address(channel=channel, thread_ts=thread_ts),
            id=command.id,
            text=f"Not right: {command.text}",
            brief=prompts.render("correction", asked=asked, answer=answer, may_teach=not confinement),
        )
        said = {"run_id": run_id, "asked": asked, "answer": answer, "text": command.text}
        await self.corrections.add(
            Correction(id=request.id, channel=channel, user=person.id, at=request.created_at, **said)
        )
        try:
            ts = await self._post(command, thread_ts)
        except SlackError as error:
            return f"I can't post here ({error}). Mention me with it:\n```{command.text}```"
        await self.runs.submit(request.model_copy(update={"position": ts}))
        return None

    async def _post(self, command: Command, thread_ts: str | None) -> str:
        """A form leaves no message, and the thread's other readers should know why the answer changes."""
        top = Destination.from_now(self.responder.outbox, self.responder.people.me, command.channel)
        thread, tag = replace(top, thread_ts=thread_ts), Tag("request", command.id, command.id)
        said = clip(f"<@{command.person.id}> said that is not right: {escape(command.text)}", 3000)
        message = tag.among(await thread.posted()) or await thread.post(tag, said, [section(said)])
        return str(message["ts"])

    async def show(self, command: Command) -> Reply:
        """Only from the conversations that this admin can read."""
        channels, people = Channels(self.responder.outbox, patience=10), self.responder.people
        places = all_seen_by(
            command.person, await channels.joined(), await channels.shared_with(command.person.id)
        )
        found = [each for each in await self.corrections.recent(MAX_LISTED) if each.channel in places]
        if not found:
            return "Nobody has clicked Not right in a conversation that you can read."
        names = {user: await people.name(user) for user in {each.user for each in found[:100]}}
        lines = [
            f"• {one_line(each.text, 240)}\n    _{escape(names.get(each.user, each.user))} in "
            f"{escape(places[each.channel])}, {each.at:%b %-d}, about:_ "
            f"{one_line(each.asked, 120)} `{each.run_id}`"
            for each in found
        ]
        head = "*Corrections.* `dayshift runs export ID --case` makes a test of one."
        return listing([head, *lines], "`dayshift runs list --corrected` has them all.")
