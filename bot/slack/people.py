"""Who someone is, and whether they may use the bot."""

import asyncio
import time
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, replace

from async_lru import alru_cache

from agents.types import Json
from agents.types.approvals import is_named
from agents.types.audience import Standing
from bot.slack.groups import Groups
from bot.slack.outbox import LARGE_PAGE, RETRY_SECONDS, Outbox, Refused, SlackError
from bot.slack.settings import AccessSettings

FRESH_SECONDS = 300
ADMINS_SECONDS = 3600
MOST_LOOK_UPS = 20
"""To learn of more people than this, everyone is listed."""
MOST_LISTING_SECONDS = 3600


@dataclass(frozen=True)
class Identity:
    """The bot and its installation, as `auth.test` gives them."""

    user: str
    bot: str
    team: str
    enterprise: str | None
    site: str = "https://slack.com"

    def wrote(self, message: Json) -> bool:
        return bool(message.get("user") == self.user or message.get("bot_id") == self.bot)

    def link(self, channel: str, ts: str, thread_ts: str | None = None) -> str:
        """To a message, in the form that `chat.getPermalink` gives."""
        within = f"?thread_ts={thread_ts}&cid={channel}" if thread_ts not in (None, ts) else ""
        return f"{self.site}/archives/{channel}/p{ts.replace('.', '')}{within}"


@dataclass(frozen=True)
class Person:
    id: str
    name: str
    timezone: str | None
    admin: bool
    guest: bool
    outsider: bool
    groups: frozenset[str] = frozenset()
    """Of the user groups that the config names, those that they are in."""
    doubt: str = ""
    """Why those are not known, as a clause."""

    @property
    def is_member(self) -> bool:
        return not (self.guest or self.outsider)


class TooManyUnknown(Exception):
    """The message is a clause that follows "because"."""


class NotAllowed(Exception):
    """The message is for the person who was turned away."""


class People:
    def __init__(self, outbox: Outbox, me: Identity, access: AccessSettings) -> None:
        self.me, self._outbox = me, outbox
        self.access = access
        """Replaced when the config is edited, so nothing that follows from it is kept."""
        self.groups = Groups(outbox, me.team, access.people)
        self._known: dict[str, tuple[float, Person]] = {}
        self._listed_admins = alru_cache(ttl=ADMINS_SECONDS)(self._list_admins)
        self._listing = asyncio.Lock()
        self._directory: dict[str, Person] = {}
        self._directory_until = -float("inf")

    async def admit(self, user: str, *, is_click: bool = False) -> Person:
        """Raises NotAllowed; or SlackError, when Slack cannot say who this is or nobody could be told."""
        try:
            person = await self.get(user, is_click=is_click)
        except Refused as error:
            raise NotAllowed(f"I can't tell who you are, so I can't help. Slack said {error}.") from None
        if person.outsider and not self.access.outsiders:
            raise NotAllowed(_only_members("people from other organisations", "outsiders"))
        if person.guest and not person.outsider and not self.access.guests:
            raise NotAllowed(_only_members("guests", "guests"))
        return person

    def standing(self, person: Person) -> Standing:
        if person.outsider:
            return self.outsiders_standing
        if person.guest:
            return Standing.ADMITTED if self.access.guests else Standing.STRANGER
        return Standing.MEMBER

    @property
    def outsiders_standing(self) -> Standing:
        return Standing.ADMITTED if self.access.outsiders else Standing.STRANGER

    async def non_members(
        self, users: set[str], retry_seconds: float, *, has_outsiders: bool
    ) -> list[Person]:
        """The guests and outsiders among these people, in a few calls however many they are.

        Slack does not list other organisations' people. If the caller has allowed for them with
        `has_outsiders`, many who are missing from the list are taken to be those, and left out.
        """
        people = {user: self._recall(user) for user in users - {self.me.user}}
        if list(people.values()).count(None) > MOST_LOOK_UPS:
            await self._list_everyone(retry_seconds)
            people = {user: self._recall(user) for user in people}
        # Those who joined after the listing, or belong to another workspace of the organisation.
        unknown = [user for user, person in people.items() if person is None]
        for user in unknown[:MOST_LOOK_UPS]:
            people[user] = self._directory[user] = await self._look_up(user, retry_seconds)
        if len(unknown) > MOST_LOOK_UPS and not has_outsiders:
            count = len(unknown) - MOST_LOOK_UPS
            raise TooManyUnknown(f"Slack's list of people lacks {count} of this conversation's members")
        return [person for person in people.values() if person and not person.is_member]

    def _recall(self, user: str) -> Person | None:
        if user in self._known and time.monotonic() < self._known[user][0]:
            return self._known[user][1]
        return self._directory.get(user) if time.monotonic() < self._directory_until else None

    async def _list_everyone(self, retry_seconds: float) -> None:
        """A longer list lasts longer, so that every workspace spends about a call in five minutes on it."""
        async with self._listing:
            if time.monotonic() < self._directory_until:
                return
            self._directory = {user["id"]: self._person(user) async for user in self.everyone(retry_seconds)}
            pages = 1 + len(self._directory) // LARGE_PAGE
            self._directory_until = time.monotonic() + min(pages * FRESH_SECONDS, MOST_LISTING_SECONDS)

    async def admins(self) -> list[str]:
        """Finding them takes a list of everyone, so a new one is noticed late. A former one is not."""
        if self.access.admins:
            await self.groups.refresh()
            return self.groups.people_in(self.access.admins)
        return [user for user in await self._listed_admins() if (await self.get(user)).admin]

    async def _list_admins(self) -> list[str]:
        return [user["id"] async for user in self.everyone() if user.get("is_admin")]

    async def everyone(self, retry_seconds: float = RETRY_SECONDS) -> AsyncIterator[Json]:
        """As `users.list` gives them, without those who have left."""
        async for user in self._outbox.pages(
            "users.list", "members", limit=LARGE_PAGE, retry_seconds=retry_seconds
        ):
            if not user.get("deleted"):
                yield user

    async def name(self, user: str) -> str:
        """Their id will do when Slack is slow to say."""
        try:
            return (await self._look_up(user, retry_seconds=0)).name
        except SlackError:
            return user

    async def names(self, users: Collection[str]) -> dict[str, str]:
        return dict(zip(users, await asyncio.gather(*map(self.name, users)), strict=True))

    async def get(self, user: str, retry_seconds: float = 60, *, is_click: bool = False) -> Person:
        """With their groups and their rights as they are now."""
        person = await self._look_up(user, retry_seconds)
        await self.groups.refresh(is_click=is_click)
        groups, admins = self.groups.of(user), self.access.admins
        admin = is_named(user, groups, admins) if admins else person.admin
        return replace(person, admin=admin, groups=groups, doubt=self.groups.outage)

    async def _look_up(self, user: str, retry_seconds: float) -> Person:
        """As Slack has them, whatever the config says."""
        if user in self._known and time.monotonic() < self._known[user][0]:
            return self._known[user][1]
        info = (await self._outbox.call("users.info", user=user, retry_seconds=retry_seconds))["user"]
        person = self._person(info)
        self._known[user] = (time.monotonic() + FRESH_SECONDS, person)
        return person

    def _person(self, info: Json) -> Person:
        user = info["id"]
        enterprise = (info.get("enterprise_user") or {}).get("enterprise_id")
        ours = info.get("team_id") == self.me.team or bool(enterprise and enterprise == self.me.enterprise)
        outsider = not ours or bool(info.get("is_stranger"))
        # An outsider's `is_admin` speaks of their own workspace.
        runs_workspace = not outsider and bool(info.get("is_admin") or info.get("is_owner"))
        return Person(
            id=user,
            name=names_of(info)[0],
            timezone=info.get("tz"),
            admin=runs_workspace,
            guest=bool(info.get("is_restricted") or info.get("is_ultra_restricted")),
            outsider=outsider,
        )


def names_of(user: Json) -> list[str]:
    """Of someone as `users.info` gives them. The first is the one that Slack shows."""
    shown = (user.get("profile") or {}).get("display_name")
    return [name for name in (shown, user.get("real_name"), user.get("name"), user["id"]) if name]


def _only_members(who: str, key: str) -> str:
    return f"Sorry, I'm not open to {who} here. Whoever runs Dayshift can allow it with `access.{key}: true`."
