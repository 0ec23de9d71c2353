"""Shows on a card that is still open, and on its copies, who has approved it so far."""

from dataclasses import dataclass

from agents.runs.desk import Runs
from agents.types import Card, Json
from bot.slack.destination import Destination
from bot.slack.outbound import card_blocks, cards
from bot.slack.outbox import Outbox
from bot.slack.people import People

RETRY_SECONDS = 60


@dataclass(frozen=True)
class CardStatus:
    runs: Runs
    outbox: Outbox
    people: People

    async def show(self, card_id: str) -> None:
        card = await self.runs.card(card_id)
        if card is None or not (run := await self.runs.run(card.run_id)):
            return
        here = Destination.of(run.request, self.outbox, self.people.me)
        # The card is in its conversation, or else in its requester's DM.
        if not await self._redraw(card, here) and card.requester:
            await self._redraw(card, await here.direct(card.requester))
        for person in card.copies:
            await self._redraw(card, await here.direct(person))

    async def _redraw(self, card: Card, place: Destination) -> bool:
        """False if it is not there."""
        message = cards.tag(card).among(await place.posted(RETRY_SECONDS))
        if message:
            await self._keep_up(card.id, place.channel, message)
        return bool(message)

    async def _keep_up(self, card_id: str, channel: str, message: Json) -> None:
        """Another click, here or on another replica, may change the card while it is drawn."""
        drawn = None
        while (card := await self.runs.card(card_id)) and not card.decision and card.approvals != drawn:
            status = await cards.status(self.people, card)
            await self.outbox.call(
                "chat.update",
                channel=channel,
                ts=message["ts"],
                text=f"{cards.headline(card)} {status}",
                blocks=card_blocks.with_status(message["blocks"], status),
                metadata=cards.tag(card).metadata(),
            )
            drawn = card.approvals
        if card and card.decision and drawn is not None:  # The buttons may have come back.
            await cards.close(self.outbox, self.people, card, channel, message["ts"])
