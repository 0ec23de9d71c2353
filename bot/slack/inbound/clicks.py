"""A card's buttons, turned into decisions. A click is answered by the card closing, or in private."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.runs.desk import Runs
from agents.types import Card, Decision, Json, Value
from bot.slack import acks, modals
from bot.slack.inbound import changes
from bot.slack.inbound.approvers import who_may_approve
from bot.slack.modals import Invalid
from bot.slack.outbound.card_blocks import ANSWER, PREFIX, SEND
from bot.slack.outbound.card_status import CardStatus
from bot.slack.outbox import Outbox, SlackError
from bot.slack.people import NotAllowed, People, Person
from bot.slack.view import SlackView

ACTIONS = ("approve", "changes", "reject")


class Clicked(Value):
    """A card, and the message that shows it."""

    card: str
    channel: str
    ts: str
    thread_ts: str | None = None
    on_home: bool = False
    """Whether the click was on Home. The message is then the person's copy."""


@dataclass(frozen=True)
class Clicks:
    runs: Runs
    view: SlackView
    outbox: Outbox
    people: People
    redraw_home: Callable[[str], None]

    def register(self, app: AsyncApp) -> None:
        for action in ACTIONS:
            app.action(PREFIX + action)(self.on_click)
        app.action(re.compile(rf"^{ANSWER}\d+$"))(self.on_click)
        app.action(SEND)(self.on_click)
        modals.on_submit(app, changes.CALLBACK, acks.form_in_time(self.outbox, self._changes))

    async def on_click(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        await acks.click_in_time(self.outbox, body, self._answer(body, action))
        await ack()

    async def _answer(self, body: dict[str, Json], action: dict[str, Json]) -> None:
        user = body["user"]["id"]
        if clicked := await self._clicked(body, action["value"]):
            try:
                # A form must open within three seconds, and its own submission is what counts.
                person = await self.people.admit(user, is_click=action["action_id"] != f"{PREFIX}changes")
                refusal = await self._act(clicked, person, action["action_id"], body["trigger_id"])
            except NotAllowed as error:
                refusal = str(error)
            if refusal:
                self.outbox.tell_privately(clicked.channel, clicked.thread_ts, user, refusal)
        else:
            self.redraw_home(user)

    async def _clicked(self, body: dict[str, Json], card_id: str) -> Clicked | None:
        if "message" in body:
            message, channel = body["message"], body["channel"]["id"]
            return Clicked(
                card=card_id, channel=channel, ts=message["ts"], thread_ts=message.get("thread_ts")
            )
        card = await self.runs.card(card_id)
        copy = card.copies.get(body["user"]["id"]) if card else None
        return Clicked(card=card_id, channel=copy["channel"], ts=copy["ts"], on_home=True) if copy else None

    async def _act(self, clicked: Clicked, person: Person, action_id: str, trigger: str) -> str | None:
        wish, _, number = action_id.removeprefix(PREFIX).partition(":")
        if wish == "changes":
            return await self._open_modal(clicked, person, trigger)
        if wish == "send":
            return await self._send(clicked, person)
        card = await self.runs.card(clicked.card) if number else None
        note = card.options[int(number)] if card else ""
        decision = Decision(
            action=wish, user=person.id, admin=person.admin, groups=sorted(person.groups), note=note
        )
        return await self._decide(clicked, decision)

    async def _send(self, clicked: Clicked, person: Person) -> str | None:
        card = await self.runs.card(clicked.card)
        if card is None or card.decision or not (run := await self.runs.run(card.run_id)):
            return "That card is no longer open."
        if not card.may_decide(person.id, person.admin, "send"):
            return "Only the person who asked can send this card out of the conversation."
        self.outbox.later(self.view.send_copies(run.request, card.id, clicked.channel))
        return None

    async def _changes(self, user: str, view: Json) -> None:
        clicked = Clicked.model_validate_json(view["private_metadata"])
        try:
            person = await self.people.admit(user, is_click=True)
        except NotAllowed as error:
            raise Invalid(changes.NOTE, str(error)) from None
        if (card := await self.runs.card(clicked.card)) is None:
            raise Invalid(changes.NOTE, "I no longer know that card.")
        if refusal := await self._decide(clicked, changes.decision(card, view, person)):
            raise Invalid(changes.NOTE, refusal)

    async def _open_modal(self, clicked: Clicked, person: Person, trigger: str) -> str | None:
        card = await self.runs.card(clicked.card)
        if card is None or card.decision or not card.may_decide(person.id, person.admin, "changes"):
            # This cannot count, and the refusal says why.
            return await self._decide(clicked, Decision(action="changes", user=person.id))
        try:
            await self.outbox.open_view(trigger, changes.modal(card, clicked.model_dump_json()))
        except SlackError as error:
            return f"I couldn't open the form ({error}). Click again."
        return None

    async def _decide(self, clicked: Clicked, decision: Decision) -> str | None:
        refusal = await self.runs.decide(clicked.card, decision)
        # The run closes the card too, but it may be waiting for its turn in the thread.
        if (card := await self.runs.card(clicked.card)) and card.decision:
            self.outbox.later(self.view.close_at(card, clicked.channel, clicked.ts))
            if card.copies and (run := await self.runs.run(card.run_id)):
                self.outbox.later(self.view.close_card(run.request, card))
        elif card and refusal is None:
            status = CardStatus(self.runs, self.outbox, self.people)
            self.outbox.later(status.show(card.id, clicked.channel, clicked.thread_ts))
        elif card and card.refusal(decision):
            if doubt := self._doubt(card):
                refusal = f"Your click did not count, because {doubt}. The card stays open."
            elif decision.action == "approve" and not card.question.refusal_says_who:
                refusal = f"{refusal} {await who_may_approve(self.outbox, self.people, card)}"
        if clicked.on_home:
            self.redraw_home(decision.user)
        return refusal

    def _doubt(self, card: Card) -> str:
        """Why it is not known who may approve a card, if so."""
        deciders = card.deciders
        admins = self.people.access.admins if deciders.admins_approve else []
        return self.people.groups.doubt_about([*deciders.approvers, *admins])
