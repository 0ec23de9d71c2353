"""Who someone is, and whether they may use the bot."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass

from agents.types import Json
from bot.slack.outbox import LARGE_PAGE, PATIENCE, Outbox, Refused, SlackError
from bot.slack.settings import AccessSettings

FRESH_SECONDS = 300
ADMINS_SECONDS = 3600


@dataclass(frozen=True)
class Identity:
    """The bot and its installation, as `auth.test` gives them."""

    user: str
    bot: str
    team: str
    enterprise: str | None

    def wrote(self, message: Json) -> bool:
        return bool(message.get("user") == self.user or message.get("bot_id") == self.bot)


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    timezone: str | None
    admin: bool
    guest: bool
    outsider: bool


class NotAllowed(Exception):
    """The message is for the person who was turned away."""


class People:
    def __init__(self, outbox: Outbox, me: Identity, access: AccessSettings) -> None:
        self.me = me
        self._outbox, self._access = outbox, access
        self._known: dict[str, tuple[float, Person]] = {}
        self._admins: tuple[float, list[str]] = (-float("inf"), [])
        self._listing = asyncio.Lock()

    async def admit(self, user: str) -> Person:
        """Raises NotAllowed; or SlackError, when Slack cannot say who this is or nobody could be told."""
        try:
            person = await self.get(user)
        except Refused as error:
            raise NotAllowed(f"I can't tell who you are, so I can't help. Slack said {error}.") from None
        if person.outsider and not self._access.outsiders:
            raise NotAllowed(_only_members("people from other organisations", "outsiders"))
        if person.guest and not person.outsider and not self._access.guests:
            raise NotAllowed(_only_members("guests", "guests"))
        return person

    async def admins(self) -> list[str]:
        """Finding them takes a list of everyone, so a new one is noticed late. A former one is not."""
        if self._access.admins:
            return self._access.admins
        async with self._listing:
            if time.monotonic() > self._admins[0]:
                found = [user["id"] async for user in self.everyone() if user.get("is_admin")]
                self._admins = (time.monotonic() + ADMINS_SECONDS, found)
            return [user for user in self._admins[1] if (await self.get(user)).admin]

    async def everyone(self, patience: float = PATIENCE) -> AsyncIterator[Json]:
        """As `users.list` gives them, without those who have left."""
        async for user in self._outbox.pages("users.list", "members", limit=LARGE_PAGE, patience=patience):
            if not user.get("deleted"):
                yield user

    async def name(self, user: str) -> str:
        """Their id will do when Slack is slow to say."""
        try:
            return (await self.get(user, patience=0)).name
        except SlackError:
            return user

    async def names(self, users: Collection[str]) -> dict[str, str]:
        return dict(zip(users, await asyncio.gather(*map(self.name, users)), strict=True))

    async def get(self, user: str, patience: float = 60) -> Person:
        if user in self._known and time.monotonic() < self._known[user][0]:
            return self._known[user][1]
        info = (await self._outbox.call("users.info", user=user, patience=patience))["user"]
        enterprise = (info.get("enterprise_user") or {}).get("enterprise_id")
        ours = info.get("team_id") == self.me.team or bool(enterprise and enterprise == self.me.enterprise)
        outsider = not ours or bool(info.get("is_stranger"))
        # An outsider's `is_admin` speaks of their own workspace.
        runs_workspace = not outsider and bool(info.get("is_admin") or info.get("is_owner"))
        person = Person(
            id=user,
            name=names_of(info)[0],
            timezone=info.get("tz"),
            admin=user in self._access.admins if self._access.admins else runs_workspace,
            guest=bool(info.get("is_restricted") or info.get("is_ultra_restricted")),
            outsider=outsider,
        )
        self._known[user] = (time.monotonic() + FRESH_SECONDS, person)
        return person


def names_of(user: Json) -> list[str]:
    """Of someone as `users.info` gives them. The first is the one that Slack shows."""
    shown = (user.get("profile") or {}).get("display_name")
    return [name for name in (shown, user.get("real_name"), user.get("name"), user["id"]) if name]


def _only_members(who: str, key: str) -> str:
    return f"Sorry, I'm not open to {who} here. Whoever runs Dayshift can allow it with `access.{key}: true`."
