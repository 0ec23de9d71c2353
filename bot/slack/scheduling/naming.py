"""From the words that people use for senders, members and groups to their ids and names."""

import re
from collections.abc import AsyncIterator, Sequence

from agents.types import Json, ToolError
from bot.slack.outbox import Outbox, Refused, tolerating
from bot.slack.people import People, names_of
from bot.slack.scheduling.posts import POSTED, sender_ids

MAX_READ = 1000
MAX_OFFERED = 15
ID = re.compile(r"(?:^@?|[<(@^])([ABSUW][A-Z0-9]{2,})(?:$|[|>)])")
NO_GROUPS = (
    "To find groups by name I need the usergroups:read scope. Ask the requester to @-mention the group."
)


async def senders(written: Sequence[str], recent: AsyncIterator[Json], people: People) -> dict[str, str]:
    """Names are looked for among those who posted lately. Anyone can take a name, so only ids are kept."""
    known: dict[str, str] = {}
    names_of_ids: dict[str, str] = {}
    read = 0
    async for message in recent:
        ids = sender_ids(message)
        if ids and ids[0] not in known and message.get("subtype") in POSTED and not people.me.wrote(message):
            name = (message.get("bot_profile") or {}).get("name") or message.get("username")
            known[ids[0]] = name or await people.name(ids[0])
            names_of_ids |= dict.fromkeys(ids, known[ids[0]])
        if (read := read + 1) >= MAX_READ:
            break
    found = {}
    for each in written:
        if id := _named(each, known) or _id(each, "ABUW"):
            if id in (people.me.user, people.me.bot):
                raise ToolError("My own posts never fire a watch. Name another sender.")
            found[id] = names_of_ids.get(id) or (await people.name(id) if id[0] in "UW" else id)
        else:
            raise ToolError(
                f"No one called {each[:80]} posted there this week. {_offer('Those who did', known)}"
            )
    return found


async def pinged(written: Sequence[str], outbox: Outbox, people: People) -> dict[str, str]:
    if not written:
        return {}
    ids = [_id(each, "SUW") for each in written]
    groups = await _groups(outbox) if any(id is None or id[0] == "S" for id in ids) else []
    known = {group["id"]: group["handle"] for group in groups or []}
    titles = {group["id"]: group["name"] for group in groups or []}
    if None in ids:
        async for member in people.everyone():
            if not member.get("is_bot"):
                titles[member["id"]] = member.get("real_name") or member["name"]
                known[member["id"]] = names_of(member)[0]
    found = {}
    for each, given in zip(written, ids, strict=True):
        id = given or _named(each, known) or _named(each, titles)
        if not id or (id[0] == "S" and groups is not None and id not in known):
            offer = _offer("The groups are", {group["id"]: group["handle"] for group in groups or []})
            raise ToolError(
                f"{each[:80]} is no member or user group, and a whole channel cannot be pinged. "
                + (NO_GROUPS if groups is None else offer)
            )
        found[id] = known.get(id, id) if id[0] == "S" else await _member(id, people)
    return found


async def _member(id: str, people: People) -> str:
    with tolerating("user_not_found"):
        return (await people.get(id)).name
    raise ToolError(f"There is no member {id}. Give their name instead.")


async def _groups(outbox: Outbox) -> list[Json] | None:
    """None for an app that may not list them."""
    try:
        return list((await outbox.call("usergroups.list"))["usergroups"])
    except Refused:
        return None


def _id(written: str, kinds: str) -> str | None:
    """An id has a digit, which a name in capitals, such as SRE, lacks."""
    found = ID.search(written.strip())
    return found[1] if found and found[1][0] in kinds and not found[1].isalpha() else None


def _named(written: str, known: dict[str, str]) -> str | None:
    def plain(name: str) -> str:
        return re.sub(r"[\W_]+", "", name.casefold())

    same = {id: name for id, name in known.items() if plain(name) == plain(written)}
    if len(same) > 1:
        raise ToolError(f"Several are called {written[:80]}. {_offer('Give the ids of those meant', same)}")
    return next(iter(same), None)


def _offer(lead: str, known: dict[str, str]) -> str:
    listed = ", ".join(f"{name} ({id})" for id, name in list(known.items())[:MAX_OFFERED])
    return f"{lead}: {listed}." if known else "Ask the requester for an @-mention or an id."
