"""The facts that `may_read` needs from Slack. Where Slack cannot say, they give the least away."""

import asyncio
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

import structlog

from agents.types import Caller, Json
from agents.types.audience import Audience, Reader, Readers, Standing, may_read
from bot.slack.channels import ID, Channels, find
from bot.slack.outbox import Outbox, Refused, SlackError
from bot.slack.people import People, Person, TooManyUnknown

RETRY_SECONDS = 45
CLICK_RETRY_SECONDS = 1
FRESH_SECONDS = 30
"""A run asks at every tool call, and Slack is asked this often."""
MOST_RUNS = 1000
SHARED = "people from another organisation can see this conversation"
log = structlog.get_logger()


def is_public(channel: Json) -> bool:
    return channel.get("is_private") is False and not (channel.get("is_im") or channel.get("is_mpim"))


def is_shared(channel: Json) -> bool:
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))


def audience_of(channel: Json) -> Audience:
    """Of what is said in a conversation, as `conversations.info` gives it."""
    return Audience(conversation=channel["id"], is_public=is_public(channel))


async def reader_in(here: Json, user: str, channels: Channels, people: People) -> Reader:
    """For something that `user` asks for, and that everyone in the conversation will see."""
    doubts: list[tuple[Standing, str]] = []
    if is_shared(here):
        doubts.append((people.outsiders_standing, SHARED))
    requester = await people.get(user, RETRY_SECONDS) if user else None
    if requester and not requester.is_member:
        doubts.append((people.standing(requester), "the requester is not a full member of the workspace"))
    # Nobody stands lower than a stranger, so then the members need not be listed.
    if all(standing is not Standing.STRANGER for standing, _ in doubts):
        doubts += await _doubts_about_members(here, channels, people)
    standing, reason = min(doubts, key=lambda doubt: doubt[0], default=(Standing.MEMBER, ""))
    return Reader(
        user=user,
        channel=here["id"],
        is_private=not is_public(here),
        standing=standing,
        reason=reason,
        groups=requester.groups if requester else frozenset(),
        doubt=requester.doubt if requester else "",
    )


async def _doubts_about_members(here: Json, channels: Channels, people: People) -> list[tuple[Standing, str]]:
    members = {here["user"]} if here.get("is_im") else await channels.members(here["id"])
    try:
        others = await people.non_members(members, RETRY_SECONDS, has_outsiders=is_shared(here))
    except TooManyUnknown as error:
        return [(Standing.STRANGER, str(error))]
    doubts = []
    for person in others:
        who = "someone from another organisation" if person.outsider else "a guest"
        doubts.append((people.standing(person), f"{who} can see this conversation"))
    return doubts


def reader_alone(person: Person, channel: str = "", conversations: frozenset[str] = frozenset()) -> Reader:
    """For what only this person will see, such as Home. They have been admitted, and are in `channel`."""
    reader = Reader(
        user=person.id, channel=channel, conversations=conversations, groups=person.groups, doubt=person.doubt
    )
    if person.is_member:
        return reader
    reason = "you are not a full member of the workspace"
    return reader.model_copy(update={"standing": Standing.ADMITTED, "reason": reason})


async def seen_by(person: Person, channel: str, outbox: Outbox) -> str | None:
    """What to call the conversation, if the person can read it."""
    try:
        info = await outbox.info(channel, CLICK_RETRY_SECONDS)
        if may_read(reader_alone(person), audience_of(info)):
            is_open = True
        elif info.get("is_im"):
            is_open = info.get("user") == person.id
        else:
            is_open = await Channels(outbox, CLICK_RETRY_SECONDS).has_member(channel, person)
    except Refused:
        return None
    return _label(info) if is_open else None


async def all_seen_by(person: Person, channels: Channels) -> dict[str, str]:
    """`seen_by` for each of the bot's conversations."""
    joined, theirs = await channels.joined(), await channels.shared_with(person.id)
    reader = reader_alone(person, conversations=frozenset(theirs))
    every = joined | theirs
    return {id: _label(channel) for id, channel in every.items() if may_read(reader, audience_of(channel))}


def _label(channel: Json) -> str:
    if channel.get("is_im"):
        return "your DM"
    return "a group DM" if channel.get("is_mpim") else f"#{channel['name']}"


@dataclass
class _Known:
    """What one run was last told."""

    reader: Reader | None = None
    until: float = 0
    asking: asyncio.Lock = field(default_factory=asyncio.Lock)


class SlackReaders(Readers):
    def __init__(self, outbox: Outbox, people: People) -> None:
        self._outbox, self._people = outbox, people
        self._known: dict[tuple[str, str, str], _Known] = {}
        self._dms: dict[str, str] = {}
        """Whose each is, which never changes."""

    async def of(self, caller: Caller) -> Reader:
        """Each run asks Slack for itself, so a guest who has just joined counts."""
        if not caller.run_id:
            return await self._ask(caller, earlier=None)
        key = caller.run_id, caller.user, caller.channel
        self._known[key] = known = self._known.pop(key, None) or _Known()
        if len(self._known) > MOST_RUNS:
            del self._known[next(iter(self._known))]
        async with known.asking:
            if known.reader is None or time.monotonic() > known.until:
                known.reader = await self._ask(caller, known.reader)
                known.until = time.monotonic() + FRESH_SECONDS
            return known.reader

    async def _ask(self, caller: Caller, earlier: Reader | None) -> Reader:
        """While Slack is down, a run that is under way goes on with what it was told before."""
        channels = Channels(self._outbox, CLICK_RETRY_SECONDS if earlier else RETRY_SECONDS)
        try:
            reader = await reader_in(await channels.info(caller.channel), caller.user, channels, self._people)
        except SlackError as error:
            reason = f"Slack would not say who can see this conversation ({error})"
            log.warning("could not tell who reads", reason=reason, run_id=caller.run_id)
            return earlier or Reader(
                user=caller.user,
                channel=caller.channel,
                is_private=True,
                standing=Standing.STRANGER,
                reason=reason,
                is_unknown=True,
            )
        if earlier and reader.doubt:
            return reader.model_copy(update={"groups": earlier.groups, "doubt": earlier.doubt})
        return reader

    def follow_groups(self, groups: Collection[str]) -> None:
        self._people.groups.follow(groups)
        for known in self._known.values():  # The config has changed, so runs that are under way ask again.
            known.until = 0

    def members(self, group: str) -> Collection[str]:
        return self._people.groups.members(group)

    async def is_alone(self, caller: Caller) -> bool:
        if caller.channel.startswith("D") and caller.channel not in self._dms:
            with suppress(SlackError):
                if (here := await self._outbox.info(caller.channel, RETRY_SECONDS)).get("is_im"):
                    self._dms[caller.channel] = here["user"]
        return self._dms.get(caller.channel) == caller.user

    async def audience(self, channel: str) -> Audience:
        """`channel` is an id or a #name."""
        channels, found = Channels(self._outbox, RETRY_SECONDS), None
        with suppress(SlackError):
            if ID.fullmatch(channel):
                found = await channels.info(channel)
            else:
                found = find(channel, await channels.joined())
        return audience_of(found) if found else Audience(conversation=channel)
