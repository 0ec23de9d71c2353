"""Who may see what. A run may read only what all who can see its results may read."""

from collections.abc import Callable, Collection
from enum import IntEnum

from pydantic import Field

from agents.types.approvals import is_named
from agents.types.base import Value
from agents.types.tools import Caller

ASK_ELSEWHERE = "Ask in a DM, or in a channel that has only full members."


class Standing(IntEnum):
    STRANGER = 0
    """A guest or an outsider whom `access` does not let in."""
    ADMITTED = 1
    """A guest or an outsider whom it does."""
    MEMBER = 2


class Audience(Value):
    """Whom something is for. Every limit that is set must be met."""

    standing: Standing = Standing.STRANGER
    """The lowest that anyone who sees it may have."""
    users: frozenset[str] | None = None
    user_lists: frozenset[frozenset[str]] = frozenset()
    """Lists that name user groups. Each must name the reader, since who is in a group can change."""
    channels: frozenset[str] | None = None
    """The only ones in which it may be used."""
    conversation: str | None = None
    """The one in which it was said."""
    is_public: bool = False
    """Whether every full member can open that conversation."""
    tools: frozenset[str] = Field(default_factory=frozenset)
    """Those that it came from. Their rules count as they are when it is read."""

    @property
    def is_for_some_users(self) -> bool:
        return self.users is not None or bool(self.user_lists)

    def narrowed(self, other: "Audience") -> "Audience":
        """For something that was made from both. It stays in this one's conversation."""
        limits = {
            "standing": max(self.standing, other.standing),
            "users": _common(self.users, other.users),
            "user_lists": self.user_lists | other.user_lists,
            "channels": _common(self.channels, other.channels),
            "tools": self.tools | other.tools,
        }
        return self.model_copy(update=limits)


EVERYONE = Audience()
MEMBERS = Audience(standing=Standing.MEMBER)


class Reader(Value):
    """The person who asks, together with all who will see the result."""

    user: str
    channel: str = ""
    """Where they ask."""
    is_private: bool = False
    """Whether that is a private channel or a DM."""
    standing: Standing = Standing.MEMBER
    """The lowest among them."""
    reason: str = ""
    """Why that is below a member's, as a clause that follows "because"."""
    is_unknown: bool = False
    """Whether the standing is low only because nobody could say who is there."""
    conversations: frozenset[str] = Field(default_factory=frozenset)
    """The others that all of them are in."""
    groups: frozenset[str] = frozenset()
    """The user groups that the person is in, of those that the config names."""
    doubt: str = ""
    """Why those are not known, as a clause."""


ToolAudience = Callable[[str], Audience]
"""Whom the config allows a tool, by its name."""


def may_read(reader: Reader, audience: Audience, of_tool: ToolAudience | None = None) -> bool:
    """What came from a tool is closed unless `of_tool` can say whom the tool is for."""
    return why_not(reader, audience, of_tool) is None


def why_not(reader: Reader, audience: Audience, of_tool: ToolAudience | None = None) -> str | None:
    """Words that follow the name of what is refused, or None if it may be read."""
    for tool in audience.tools:
        if of_tool is None:
            return "came from a tool whose rules are not known"
        audience = audience.narrowed(of_tool(tool))
    if audience.channels is not None and reader.channel not in audience.channels:
        return "is limited to other channels"
    if audience.users is not None and reader.user not in audience.users:
        return "is limited to other users"
    if not all(is_named(reader.user, reader.groups, ids) for ids in audience.user_lists):
        return (
            f"is limited to a user group, and {reader.doubt}" if reader.doubt else "is limited to other users"
        )
    if reader.standing < audience.standing:
        return f"is not open here, because {reader.reason}"
    is_inside = audience.conversation in (None, reader.channel, *reader.conversations)
    is_open_to_them = audience.is_public and reader.standing is Standing.MEMBER
    if not (is_inside or is_open_to_them):
        return "belongs to another conversation"
    return None


class Readers:
    """Says who can see a conversation. Here that is only the operator's own people."""

    async def of(self, caller: Caller) -> Reader:
        return Reader(user=caller.user, channel=caller.channel)

    def follow_groups(self, groups: Collection[str]) -> None:
        """Hear which user groups the config names, and so which a reader's `groups` must cover."""

    def members(self, group: str) -> Collection[str]:
        """Of one of those groups, as last seen."""
        return ()

    async def is_alone(self, caller: Caller) -> bool:
        """Whether the conversation is the caller's alone, so that their own accounts may be used in it."""
        return False

    def sign_in_advice(self, server: str) -> str | None:
        """How a person signs in to a server, where no card can ask them to."""
        return None

    async def audience(self, channel: str) -> Audience:
        """Of what is said in a conversation."""
        return Audience(conversation=channel, is_public=True)


def _common(one: frozenset[str] | None, other: frozenset[str] | None) -> frozenset[str] | None:
    """None is no limit."""
    if one is None:
        return other
    if other is None:
        return one
    return one & other
