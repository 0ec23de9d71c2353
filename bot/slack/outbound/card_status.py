"""Shows on a card that is still open, and on its copies, who has approved it so far."""

from dataclasses import dataclass, replace

from agents.runs.desk import Runs
from agents.types import Json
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

    async def show(self, card_id: str, channel: str, thread_ts: str | None) -> None:
        """`channel` and `thread_ts` say where it was clicked. A copy knows where its original is."""
        card = await self.runs.card(card_id)
        if card is None or not (run := await self.runs.run(card.run_id)):
            return
        asked_in = Destination.of(run.request, self.outbox, self.people.me)
        places = [(channel, thread_ts)]
        for copy in card.copies.values():
            original = (
                copy.get("original_channel", asked_in.channel),
                copy.get("original_thread", asked_in.thread_ts),
            )
            places += [original, (copy["channel"], None)]
        for where, thread in dict.fromkeys((where, thread or None) for where, thread in places):
            posted = await replace(asked_in, channel=where, thread_ts=thread).posted(RETRY_SECONDS)
            if message := cards.tag(card).among(posted):
                await self._keep_up(card_id, where, message)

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
