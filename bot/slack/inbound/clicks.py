"""A card's buttons, turned into decisions. A click is answered by the card closing, or in private."""

from slack_bolt.async_app import AsyncAck, AsyncApp

from agents.cards import kind_of
from agents.runs.desk import Runs
from agents.types import Decision, Json, Value
from bot.slack.inbound import changes
from bot.slack.modals import Invalid
from bot.slack.outbound.card_blocks import PREFIX
from bot.slack.outbox import Outbox, SlackError
from bot.slack.people import NotAllowed, People, Person
from bot.slack.view import SlackView

ACTIONS = ("approve", "changes", "reject")


class Clicked(Value):
    """A card, and the message that shows it."""

    card: str
    channel: str
    ts: str


class Clicks:
    def __init__(self, runs: Runs, view: SlackView, outbox: Outbox, people: People) -> None:
        self._runs, self._view, self._outbox, self._people = runs, view, outbox, people

    def register(self, app: AsyncApp) -> None:
        for action in ACTIONS:
            app.action(PREFIX + action)(self.on_click)
        app.view(changes.CALLBACK)(self.on_changes)

    async def on_click(self, ack: AsyncAck, body: dict[str, Json], action: dict[str, Json]) -> None:
        user, wish = body["user"]["id"], action["action_id"].removeprefix(PREFIX)
        clicked = Clicked(card=action["value"], channel=body["channel"]["id"], ts=body["message"]["ts"])
        try:
            person = await self._people.admit(user)
            if wish == "changes":
                refusal = await self._open_modal(clicked, person, body["trigger_id"])
            else:
                refusal = await self._decide(clicked, Decision(action=wish, user=user, admin=person.admin))
        except NotAllowed as error:
            refusal = str(error)
        if refusal:
            self._outbox.tell_privately(clicked.channel, body["message"].get("thread_ts"), user, refusal)
        await ack()

    async def on_changes(self, ack: AsyncAck, body: dict[str, Json], view: dict[str, Json]) -> None:
        clicked = Clicked.model_validate_json(view["private_metadata"])
        try:
            person = await self._people.admit(body["user"]["id"])
            card = await self._runs.card(clicked.card)
            if card is None:
                raise Invalid(changes.NOTE, "I no longer know that card.")
            if refusal := await self._decide(clicked, changes.decision(card, view, person)):
                raise Invalid(changes.NOTE, refusal)
        except NotAllowed as error:
            await ack(response_action="errors", errors={changes.NOTE: str(error)})
        except Invalid as invalid:
            await ack(response_action="errors", errors=invalid.errors)
        else:
            await ack()

    async def _open_modal(self, clicked: Clicked, person: Person, trigger: str) -> str | None:
        card = await self._runs.card(clicked.card)
        if card is None or card.decision or not kind_of(card).may_decide(person.id, person.admin, "changes"):
            # This cannot count, and the refusal says why.
            return await self._decide(clicked, Decision(action="changes", user=person.id))
        modal = changes.modal(card, clicked.model_dump_json())
        try:
            await self._outbox.call("views.open", trigger_id=trigger, view=modal, patience=1)
        except SlackError as error:
            return f"I couldn't open the form ({error}). Click again."
        return None

    async def _decide(self, clicked: Clicked, decision: Decision) -> str | None:
        refusal = await self._runs.decide(clicked.card, decision)
        # The run closes the card too, but it may be waiting for its turn in the thread.
        if (card := await self._runs.card(clicked.card)) and card.decision:
            self._outbox.later(self._view.close_at(card, clicked.channel, clicked.ts))
        return refusal
