"""Copies of a card, for the approvers who are not in its conversation."""

from contextlib import suppress
from dataclasses import dataclass

from agents.cards import kind_of
from agents.cards.store import Cards
from agents.types import Card, Request
from bot.slack.access import is_public
from bot.slack.channels import Channels
from bot.slack.destination import Destination
from bot.slack.markdown import escape, one_line
from bot.slack.outbound import cards
from bot.slack.outbound.cards import Footer
from bot.slack.outbox import Outbox, SlackError
from bot.slack.people import NotAllowed, People, Person

MAX_APPROVERS = 20
PATIENCE = 15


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
            info = await self.outbox.info(channel, PATIENCE) if absent else {}
        except SlackError:
            return Footer("I couldn't check that the approvers can see this.", may_send=bool(card.requester))
        if not absent:
            return Footer()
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
        """Those named, or else the admins if the card needs one and none can read it."""
        named, admins_approve = kind_of(card).deciders
        if (others := [id for id in named if id != card.requester]) or not admins_approve:
            return others
        if await cards.may_approve_own(self.people, card):
            return []
        if is_public(await self.outbox.info(channel, PATIENCE)):
            return []
        admins = [id for id in await self.people.admins() if id != card.requester][:MAX_APPROVERS]
        return admins if len(await self._absent(channel, admins)) == len(admins) else []

    async def _absent(self, channel: str, approvers: list[str]) -> list[Person]:
        channels, absent = Channels(self.outbox, PATIENCE), []
        for id in approvers[:MAX_APPROVERS]:
            with suppress(NotAllowed):  # Their click would not count.
                if not await channels.has_member(channel, person := await self.people.admit(id)):
                    absent.append(person)
        return absent

    async def _send(self, request: Request, card: Card, person: Person, info: dict[str, object]) -> bool:
        who = f"The schedule {request.schedule}" if request.schedule else request.user_name or "Someone"
        lead = f"{escape(who)} asks for your approval, from a conversation that you are not in."
        if is_public(info) and not (person.guest or person.outsider):
            asked = one_line(request.text, 300)
            lead = f"{escape(who)} asks for your approval, in <#{info['id']}>{': ' + asked if asked else '.'}"
        try:
            direct = await Destination.of(request, self.outbox, self.people.me).direct(person.id)
            message = await cards.post(direct, self.people, card, await direct.posted(PATIENCE), lead=lead)
        except SlackError:
            return False
        await self.store.add_copy(card.id, person.id, {"channel": direct.channel, "ts": message["ts"]})
        return True


def _names(people: list[Person]) -> str:
    names = [person.name for person in people]
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
