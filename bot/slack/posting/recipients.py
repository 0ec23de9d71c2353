"""Who may be sent a DM, and by whom."""

import re
from dataclasses import dataclass

from agents.types import Caller, Json, ToolError
from bot.slack.access import PATIENCE, Access, is_shared
from bot.slack.outbox import LARGE_PAGE, Refused

USER_ID = re.compile(r"(?:<?@)?([UW][A-Z0-9]{2,})(?:\|[^>]*)?>?")
MAX_NAMED = 8


def is_person(to: str) -> bool:
    """A channel's name can be written in capitals too, but an id nearly always has a digit."""
    to = to.strip()
    return to.startswith(("@", "<@")) or bool(USER_ID.fullmatch(to) and re.search(r"\d", to))


@dataclass(frozen=True)
class Recipients:
    """People are as `users.info` gives them."""

    access: Access

    async def find(self, caller: Caller, to: str) -> Json:
        """By id or @name. Raises ToolError unless the caller's run may send them a DM."""
        people, to = self.access.people, to.strip()
        requester = caller.user and await people.get(caller.user, PATIENCE)
        if requester and (requester.guest or requester.outsider):
            raise ToolError("I send a DM only for a full member of the workspace.")
        found = await self._by_id(caller.user if to.lower() == "@me" else to) or await self._by_name(to)
        found = [user for user in found if not (user.get("deleted") or user.get("is_bot"))]
        if is_shared(await self.access.here(caller)):
            # Outsiders read the card and the errors, which must not tell them who else works here.
            members = self.access.outbox.pages(
                "conversations.members", "members", channel=caller.channel, patience=PATIENCE
            )
            present = {member async for member in members}
            if not (found := [user for user in found if user["id"] in present]):
                raise ToolError("From a shared channel, I send a DM only to someone who is in it.")
        if not found:
            raise ToolError(f"Nobody here is called {to[:80]}. Find them with slack.users, and give the id.")
        if len(found) > 1:
            named = "; ".join(f"{user['id']} is {described(user)}" for user in found[:MAX_NAMED])
            raise ToolError(f"{len(found)} people match {to[:80]}: {named}. Ask which, and give the id.")
        person = await people.get(found[0]["id"], PATIENCE)
        if person.guest or person.outsider:
            raise ToolError(f"{person.name} is not a full member of the workspace, so gets no DM from me.")
        return found[0]

    async def _by_id(self, to: str) -> list[Json]:
        if not (id := USER_ID.fullmatch(to)):
            return []
        try:
            return [(await self.access.outbox.call("users.info", user=id[1], patience=PATIENCE))["user"]]
        except Refused as error:
            if error.code not in ("user_not_found", "user_not_visible"):
                raise
            return []

    async def _by_name(self, to: str) -> list[Json]:
        """A first name counts as much as a whole one: "Ben" may well mean Ben Ng and not the handle ben."""
        wanted = to.removeprefix("@").casefold().split()
        users = self.access.outbox.pages("users.list", "members", limit=LARGE_PAGE, patience=PATIENCE)
        return [
            user
            async for user in users
            if wanted and any(name.casefold().split()[: len(wanted)] == wanted for name in _names(user))
        ]


def described(user: Json) -> str:
    """Enough to tell namesakes apart."""
    name = user.get("real_name") or _names(user)[0]
    shown, title = (user.get("profile", {}).get(key) for key in ("display_name", "title"))
    more = ", ".join(filter(None, [shown and shown != name and f"@{shown}", title]))
    return " ".join(f"{name} ({more})".removesuffix(" ()").split())


def _names(user: Json) -> list[str]:
    names = (user.get("profile", {}).get("display_name"), user.get("real_name"), user.get("name"), user["id"])
    return [name for name in names if name]
