"""Who may approve a card, by name."""

from contextlib import suppress

from agents.types import Card, ToolError
from agents.types.approvals import groups_among
from bot.slack.outbound import card_blocks
from bot.slack.outbox import Outbox, SlackError
from bot.slack.people import People
from bot.slack.scheduling import naming


async def who_may_approve(outbox: Outbox, people: People, card: Card) -> str:
    """A plain sentence, for someone whose approval did not count."""
    ids = {id for need, _ in card_blocks.missing(card) for id in need.approvers}
    groups = [*groups_among(ids)]
    names = await people.names(ids.difference(groups)) | dict.fromkeys(groups, "a user group")
    with suppress(SlackError, ToolError):
        handles = await naming.pinged(groups, outbox, people)
        names |= {group: f"@{handle}" for group, handle in handles.items()}
    return f"It is waiting for {card_blocks.awaited(card, names.__getitem__)}."
