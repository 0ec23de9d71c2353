"""Who may read or post to which conversation. No leave is cached, as a channel can turn private."""

import re

from agents.types import Caller, Json, ToolError
from bot.slack.channels import Channels, find, shared_in
from bot.slack.outbox import Outbox, Refused, tolerating
from bot.slack.people import People, Person

PATIENCE = 45
CLICK_PATIENCE = 1
NAMES_SECONDS = 300
NO_SUCH_FILE = ("file_not_found", "file_deleted", "not_visible", "access_denied")


class Access:
    """Conversations are as `conversations.info` gives them."""

    def __init__(self, outbox: Outbox, people: People, channels: Channels | None = None) -> None:
        self.outbox, self.people, self.channels = outbox, people, channels or Channels(outbox, PATIENCE)

    async def here(self, caller: Caller) -> Json:
        return await self.channels.info(caller.channel)

    async def confinement(self, caller: Caller, here: Json) -> str | None:
        """Why the run may not look beyond its own conversation, if it may not."""
        if is_shared(here):
            return "people from another organisation can see this conversation"
        person = caller.user and await self.people.get(caller.user, PATIENCE)
        if person and (person.guest or person.outsider):
            return "the requester is not a full member of the workspace"
        return None

    async def public(self) -> list[Json]:
        """All that the bot is in, and as many of the others as a few calls give."""
        found = await self.channels.some_public() | await self.channels.joined()
        return [channel for channel in found.values() if is_public(channel)]

    async def to_read(self, caller: Caller, channel: str) -> Json:
        return await self._find(caller, await self.here(caller), channel)

    async def to_post(self, caller: Caller, channel: str) -> Json:
        here = await self.here(caller)
        there = await self._find(caller, here, channel)
        if there is not here and not is_public(here):
            raise ToolError("A private channel or DM can post only to itself. Ask from a public channel.")
        if there is not here and is_shared(there):
            raise ToolError(f"#{there['name']} is shared with another organisation. Ask there to post there.")
        if there.get("is_archived"):
            raise ToolError(f"#{there['name']} is archived. Unarchive it, or choose another channel.")
        return there

    async def to_open(self, caller: Caller, id: str) -> Json:
        """A file, as `files.info` gives it, if it is shared in a conversation that the run may read.

        The bot's token opens the files of all its conversations, so Slack's own refusal is not enough.
        """
        file = {}
        with tolerating(*NO_SUCH_FILE):
            file = await self.outbox.file(id, PATIENCE)
        public, private = shared_in(file)
        if caller.channel in public | private:
            return file
        if reason := await self.confinement(caller, await self.here(caller)):
            raise ToolError(f"Only this conversation's files are open to me, because {reason}.")
        for channel in sorted(public):
            if (there := await self._if_public(channel)) and there.get("is_member"):
                return file
        # The same words for a private file as for none, so as not to tell that it exists.
        raise ToolError(
            f"There is no file {id[:40]} here or in a public channel that I am in. "
            "One in a private channel or a DM is open only from inside."
        )

    async def _find(self, caller: Caller, here: Json, channel: str) -> Json:
        # A mention of a channel is `<#C1|name>` in Slack's markup, and `#name (C1)` once made readable.
        id = re.search(r"(?:^#?|<#|\()([CGD][A-Z0-9]{2,})(?:$|[|>)])", channel.strip())
        name = channel.strip().removeprefix("#").lower()
        if not channel.strip() or name == here.get("name") or (id and id[1] == here["id"]):
            return here
        if reason := await self.confinement(caller, here):
            raise ToolError(f"Only this conversation is open to me, because {reason}.")
        if id and (there := await self._if_public(id[1])):
            return there
        if (there := find(f"#{name}", await self.channels.joined())) and is_public(there):
            return there
        unjoined = find(f"#{name}", await self.channels.some_public(NAMES_SECONDS))
        if unjoined and (there := await self._if_public(unjoined["id"])) and there["name"] == name:
            return there
        # The same words for a private channel as for none, so as not to tell that it exists.
        raise ToolError(
            f"There is no public channel {channel[:100]} that I am in. If it exists, someone there can "
            "/invite me. A private one or a DM is open only from inside."
        )

    async def _if_public(self, id: str) -> Json:
        with tolerating("channel_not_found"):
            if is_public(there := await self.channels.info(id)):
                return there
        return None


async def seen_by(person: Person, channel: str, outbox: Outbox) -> str | None:
    """What to call the conversation, if the person can read it."""
    try:
        info = await outbox.info(channel, CLICK_PATIENCE)
        if info.get("is_im"):
            is_open = info.get("user") == person.id
        else:
            channels = Channels(outbox, CLICK_PATIENCE)
            is_open = _is_open_to(person, info) or await channels.has_member(channel, person)
    except Refused:
        return None
    return _label(info) if is_open else None


async def all_seen_by(person: Person, channels: Channels) -> dict[str, str]:
    """`seen_by` for each of the bot's conversations."""
    readable = {
        id: channel for id, channel in (await channels.joined()).items() if _is_open_to(person, channel)
    }
    readable |= await channels.shared_with(person.id)
    return {id: _label(channel) for id, channel in readable.items()}


def _is_open_to(person: Person, channel: Json) -> bool:
    return is_public(channel) and not (person.guest or person.outsider)


def _label(channel: Json) -> str:
    if channel.get("is_im"):
        return "your DM"
    return "a group DM" if channel.get("is_mpim") else f"#{channel['name']}"


def is_public(channel: Json) -> bool:
    return channel.get("is_private") is False and not (channel.get("is_im") or channel.get("is_mpim"))


def is_shared(channel: Json) -> bool:
    return bool(channel.get("is_ext_shared") or channel.get("is_pending_ext_shared"))
