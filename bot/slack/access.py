"""Who may read or post to which conversation. Nothing is cached, as a channel can turn private."""

import re
from dataclasses import dataclass

from agents.types import Caller, Json, ToolError
from bot.slack.outbox import Outbox, Refused
from bot.slack.people import People, Person

PATIENCE = 45
CLICK_PATIENCE = 1


@dataclass(frozen=True)
class Access:
    """Conversations are as `conversations.info` gives them."""

    outbox: Outbox
    people: People

    async def here(self, caller: Caller) -> Json:
        return await self.outbox.info(caller.channel, PATIENCE)

    async def confinement(self, caller: Caller, here: Json) -> str | None:
        """Why the run may not look beyond its own conversation, if it may not."""
        if _is_shared(here):
            return "people from another organisation can see this conversation"
        person = caller.user and await self.people.get(caller.user, PATIENCE)
        if person and (person.guest or person.outsider):
            return "the requester is not a full member of the workspace"
        return None

    async def public(self) -> list[Json]:
        channels = self.outbox.pages("conversations.list", "channels", patience=PATIENCE)
        return [channel async for channel in channels if _is_public(channel)]

    async def to_read(self, caller: Caller, channel: str) -> Json:
        return await self._find(caller, await self.here(caller), channel)

    async def to_post(self, caller: Caller, channel: str) -> Json:
        here = await self.here(caller)
        there = await self._find(caller, here, channel)
        if there is not here and not _is_public(here):
            raise ToolError("A private channel or DM can post only to itself. Ask from a public channel.")
        if there is not here and _is_shared(there):
            raise ToolError(f"#{there['name']} is shared with another organisation. Ask there to post there.")
        return there

    async def _find(self, caller: Caller, here: Json, channel: str) -> Json:
        # A mention of a channel is `<#C1|name>` in Slack's markup, and `#name (C1)` once made readable.
        id = re.search(r"(?:^#?|<#|\()([CGD][A-Z0-9]{2,})(?:$|[|>)])", channel.strip())
        name = channel.strip().removeprefix("#").lower()
        if not channel.strip() or name == here.get("name") or (id and id[1] == here["id"]):
            return here
        if reason := await self.confinement(caller, here):
            raise ToolError(f"Only this conversation is open to me, because {reason}.")
        try:
            if id and _is_public(there := await self.outbox.info(id[1], PATIENCE)):
                return there
        except Refused as error:
            if error.code != "channel_not_found":
                raise
        for there in await self.public():
            if there["name"] == name:
                return there
        # The same words for a private channel as for none, so as not to tell that it exists.
        raise ToolError(
            f"There is no public channel {channel[:100]}. A private one or a DM is open only from inside."
        )


async def seen_by(person: Person, channel: str, outbox: Outbox) -> str | None:
    """What to call the conversation, if the person can read it."""
    try:
        info = await outbox.info(channel, CLICK_PATIENCE)
        if info.get("is_im"):
            return "your DM" if info.get("user") == person.id else None
        if info.get("is_private") is not False or person.guest or person.outsider:
            members = outbox.pages(
                "conversations.members", "members", channel=channel, patience=CLICK_PATIENCE
            )
            if person.id not in [member async for member in members]:
                return None
    except Refused:
        return None
    return "a group DM" if info.get("is_mpim") else f"#{info['name']}"


def _is_public(channel: Json) -> bool:
    return channel.get("is_private") is False and not (channel.get("is_im") or channel.get("is_mpim"))


def _is_shared(channel: Json) -> bool:
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))
