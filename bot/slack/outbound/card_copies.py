"""Copies of a card, for the approvers who are not in its conversation."""

from contextlib import suppress
from dataclasses import dataclass

from agents.cards.store import Cards
from agents.types import Card, Json, Request
from agents.types.approvals import groups_among, joined
from agents.types.audience import may_read
from bot.slack.audience import audience_of, is_public, reader_alone
from bot.slack.channels import Channels
from bot.slack.destination import Address, Destination
from bot.slack.markdown import escape, one_line
from bot.slack.outbound import cards
from bot.slack.outbound.cards import Footer
from bot.slack.outbox import Outbox, SlackError
from bot.slack.people import NotAllowed, People, Person

MAX_APPROVERS = 20
RETRY_SECONDS = 15
UNCHECKED = "I couldn't check that the approvers can see this."


@dataclass(frozen=True)
class Copies:
    store: Cards
    outbox: Outbox
    people: People

    async def send(self, request: Request, card: Card, channel: str, *, is_asked: bool = False) -> Footer:
        """Returns what the card in `channel` should say of its copies. Safe to repeat.

        Nothing leaves a private conversation unless the requester asked for that.
        """
        try:
            absent = await self._absent(channel, await self._approvers(card, channel))
            info = await self.outbox.info(channel, RETRY_SECONDS) if absent else {}
        except SlackError:
            return Footer(UNCHECKED, may_send=bool(card.requester))
        if not absent:
            is_unknown = self.people.groups.outage and groups_among(card.deciders.approvers)
            return Footer(UNCHECKED, may_send=bool(card.requester)) if is_unknown else Footer()
        if not (is_asked or is_public(info)):
            unseen = f"{_names(absent)} cannot see this conversation."
            if not card.requester:
                return Footer(unseen)
            shared = "Sending shares this card with them, and nothing else from here."
            return Footer(f"{unseen} {shared}", may_send=True)
        sent = [person for person in absent if await self._send(request, card, person, info)]
        failed = [person for person in absent if person not in sent]
        said = [f"Sent to {_names(sent)} in a DM."] if sent else []
        said += [f"I couldn't send it to {_names(failed)}."] if failed else []
        return Footer(" ".join(said), may_send=bool(failed and card.requester))

    async def _approvers(self, card: Card, channel: str) -> list[str]:
        """Those named, with each group's members. Then the admins, if too few of those needed can read it."""
        deciders, groups = card.deciders, self.people.groups
        if groups_among(deciders.approvers):
            await groups.refresh()
        named = [id for id in groups.people_in(deciders.approvers) if id != card.requester]
        only_admins = [
            n for n in deciders.needs if n.admins_approve and not {*n.approvers} - {card.requester}
        ]
        if not (only_admins if named else deciders.admins_approve):
            return named
        if await cards.may_approve_own(self.people, card):
            return named
        if is_public(await self.outbox.info(channel, RETRY_SECONDS)):
            return named
        admins = [id for id in await self.people.admins() if id != card.requester][:MAX_APPROVERS]
        present = len(admins) - len(await self._absent(channel, admins))
        wanted = max((need.count - len(need.approvers) for need in only_admins), default=1)
        return list(dict.fromkeys([*named, *admins])) if present < max(wanted, 1) else named

    async def _absent(self, channel: str, approvers: list[str]) -> list[Person]:
        channels, absent = Channels(self.outbox, RETRY_SECONDS), []
        for id in approvers[:MAX_APPROVERS]:
            with suppress(NotAllowed):  # Their click would not count.
                if not await channels.has_member(channel, person := await self.people.admit(id)):
                    absent.append(person)
        return absent

    async def _send(self, request: Request, card: Card, person: Person, info: Json) -> bool:
        lead = _lead(request, person, info)
        try:
            direct = await Destination.of(request, self.outbox, self.people.me).direct(person.id)
            message = await cards.post(
                direct, self.people, card, await direct.posted(RETRY_SECONDS), lead=lead
            )
        except SlackError:
            return False
        address = Address.of(request)
        thread_ts = address.thread_ts if address.channel == info["id"] else None
        original = {"original_channel": info["id"], "original_thread": thread_ts or ""}
        await self.store.add_copy(
            card.id, person.id, {"channel": direct.channel, "ts": message["ts"], **original}
        )
        return True


def _lead(request: Request, person: Person, info: Json) -> str:
    """The request's words and the schedule's name are for those who can read their conversation."""
    who = request.user_name or "Someone"
    if not may_read(reader_alone(person), audience_of(info)):
        who = "A schedule" if request.schedule else who
        return f"{escape(who)} asks for your approval, from a conversation that you are not in."
    who = f"The schedule {request.schedule}" if request.schedule else who
    asked = one_line(request.text, 300)
    return f"{escape(who)} asks for your approval, in <#{info['id']}>{': ' + asked if asked else '.'}"


def _names(people: list[Person]) -> str:
    return joined(person.name for person in people)
