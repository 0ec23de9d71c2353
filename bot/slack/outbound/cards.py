"""Post a card once, and close it when it is decided."""

import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agents.runs.outcomes import next_id
from agents.types import Card, Json
from agents.types.approvals import Approval, joined
from bot.schedules.alerts.alert import as_code
from bot.slack.blocks import section, small_print
from bot.slack.destination import Destination, Tag, payload
from bot.slack.markdown import clip, escape, one_line
from bot.slack.outbound import card_blocks, progress, uploads
from bot.slack.outbound.answers import BAD_BLOCKS
from bot.slack.outbox import Outbox, tolerating
from bot.slack.people import People

UNSEEN = "Nobody else can see this DM. Ask again in a channel where someone who may approve is a member."


@dataclass(frozen=True)
class Footer:
    """What a card says of its copies."""

    text: str = ""
    may_send: bool = False


NO_COPIES = Footer()


def tag(card: Card) -> Tag:
    return Tag("card", card.run_id, card.id)


async def post(
    destination: Destination,
    people: People,
    card: Card,
    posted: list[Json],
    footer: Footer = NO_COPIES,
    *,
    lead: str = "",
    anew: bool = False,
) -> Json:
    """Returns the message. `lead`, which is escaped, opens a copy. `anew` redraws a card that is posted."""
    if (earlier := tag(card).among(posted)) and not anew:
        return earlier
    deciders = await status(people, card)
    attached = ""

    async def send(blocks: list[Json], cut: bool) -> Json:
        nonlocal attached
        if lead:
            blocks.insert(0, section(lead))
        if cut:
            # The file goes first, so that nobody is asked to approve what they cannot read yet.
            attached = attached or await _attach(destination, card, posted)
            blocks.append(small_print(f"Shortened to fit. {attached}"))
        blocks.append(card_blocks.status_block(deciders))
        if footer.text:
            blocks.append(small_print(footer.text))
        elif destination.channel.startswith("D") and not lead and not await may_approve_own(people, card):
            blocks.append(small_print(UNSEEN))
        blocks += card_blocks.buttons(card, may_send=footer.may_send)
        text = f"{headline(card)} {deciders}"
        if not earlier:
            return await destination.post(tag(card), text, blocks)
        where: Json = {"channel": destination.channel, "ts": earlier["ts"], "metadata": tag(card).metadata()}
        return await destination.outbox.call("chat.update", text=text, blocks=blocks, **where)

    return await _show(card, send)


async def status(people: People, card: Card) -> str:
    return card_blocks.status(card, await people.names({card.requester, *(a.user for a in card.approvals)}))


def headline(card: Card) -> str:
    """What a notification shows."""
    question = card.question
    if question.hears_plain_replies:
        return one_line(card.summary, 300)
    return f"{question.title} {escape(as_code(question.gist))}" if question.gist else question.title


def was_decided_before(card: Card, posted: list[Json]) -> bool:
    """Whether Slack shows another decision, or the outcome that only a decision leads to."""
    shown = payload(tag(card).among(posted) or {}).get("decision")
    is_otherwise = bool(shown and card.decision and shown != card.decision.action)
    return is_otherwise or progress.has_ended(next_id(card.run_id, card.id), posted)


async def close(outbox: Outbox, people: People, card: Card, channel: str, ts: str) -> None:
    decision = card.decision
    assert decision, "only a decided card is closed"
    deciders = [each.user for each in decision.approvals] if decision.action == "approve" else [decision.user]
    name = joined([await people.name(user) if user else "Dayshift" for user in deciders])
    why_void = decision.note if decision.action == "void" else ""
    verdict = clip(escape(why_void or card.question.verdict(decision, name)), 1000)

    async def send(blocks: list[Json], cut: bool) -> None:
        blocks += [small_print("Shortened to fit.")] if cut else []
        await outbox.call(
            "chat.update",
            channel=channel,
            ts=ts,
            text=f"{headline(card)} {verdict}",
            blocks=[*blocks, section(verdict)],
            metadata=tag(card).metadata(closed=True, decision=decision.action),
        )

    await _show(card, send)


async def _show(card: Card, send: Callable[[list[Json], bool], Awaitable[Json]]) -> Json:
    with tolerating(*BAD_BLOCKS):
        return await send(*card_blocks.body(card))
    return await send(*card_blocks.body(card, plain=True))


async def _attach(destination: Destination, card: Card, posted: list[Json]) -> str:
    """Share the whole card as a file, and say where it is."""
    name = f"{card.kind}-{hashlib.sha256(card.id.encode()).hexdigest()[:6]}.txt"
    whole = [uploads.InMemory(name, card_blocks.whole(card).encode(errors="backslashreplace"))]
    is_shared = uploads.already_shared(whole, posted, after="0")
    if not is_shared and (failed := await uploads.share(destination, whole)):
        return f"I couldn't attach the whole ({failed[name]}). To see it all, ask for less at once."
    return f"The whole is attached as `{name}`."


async def may_approve_own(people: People, card: Card) -> bool:
    """Whether the requester needs nobody else."""
    if not card.requester:
        return False
    person = await people.get(card.requester)
    if needs := card.deciders.needs:
        own = Approval(user=person.id, admin=person.admin, groups=sorted(person.groups))
        return not any(need.missing([own], card.requester) for need in needs)
    return card.may_decide(person.id, person.admin)
