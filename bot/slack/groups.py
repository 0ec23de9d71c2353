"""Who is in the user groups that the config names. While Slack cannot say, nobody is."""

import asyncio
import math
import time
from collections.abc import Collection, Iterable

import structlog

from agents.types.approvals import groups_among, joined
from bot.slack.outbox import Outbox, SlackError

FRESH_SECONDS = 5
"""One call gives every group, and Slack allows 20 of them a minute."""
CLICK_RETRY_SECONDS = 5
TIMEOUT_SECONDS = 10
log = structlog.get_logger()


class Groups:
    def __init__(self, outbox: Outbox, team: str, named: Iterable[str] = ()) -> None:
        self._outbox, self._team = outbox, team
        self._named = groups_among(named)
        self._members: dict[str, frozenset[str]] = {}
        self._problem = ""
        self._asked_at = -math.inf
        self._asking = asyncio.Lock()

    def follow(self, groups: Collection[str]) -> None:
        if set(groups) != self._named:
            self._named, self._asked_at = set(groups), -math.inf

    async def refresh(self, *, is_click: bool = False) -> None:
        """For a click, Slack is asked after it. For anything else, an answer of a few seconds ago will do."""
        if not self._named:
            return
        oldest = time.monotonic() - (0 if is_click else FRESH_SECONDS)
        async with self._asking:
            if self._asked_at < oldest:
                await self._ask(CLICK_RETRY_SECONDS if is_click else 0)

    async def _ask(self, retry_seconds: float) -> None:
        asked_at = time.monotonic()
        try:
            async with asyncio.timeout(TIMEOUT_SECONDS):
                listed = await self._outbox.call(
                    "usergroups.list", include_users=True, team_id=self._team, retry_seconds=retry_seconds
                )
        except (SlackError, TimeoutError) as error:
            self._members, self._problem = {}, str(error) or "it did not answer in time"
            asked_at = time.monotonic()  # Those who waited meanwhile need not wait as long again.
            log.warning("could not tell who is in the user groups", reason=self._problem)
        else:
            self._members = {group["id"]: frozenset(group.get("users", ())) for group in listed["usergroups"]}
            self._problem = ""
        self._asked_at = asked_at

    def members(self, group: str) -> frozenset[str]:
        return self._members.get(group, frozenset())

    def of(self, user: str) -> frozenset[str]:
        return frozenset(group for group in self._named if user in self.members(group))

    def people_in(self, ids: Iterable[str]) -> list[str]:
        """With each group's members in its place."""
        lists = (sorted(self.members(id)) if groups_among([id]) else [id] for id in ids)
        return list(dict.fromkeys(person for people in lists for person in people))

    @property
    def outage(self) -> str:
        """As a clause, if Slack would not answer."""
        return self._problem and f"Slack would not say who is in the user groups ({self._problem})"

    def doubt_about(self, ids: Iterable[str]) -> str:
        """Why it is not known who the groups among these ids are, as a clause. Empty if it is known."""
        unknown = sorted(groups_among(ids) - self._members.keys())
        if not unknown:
            return ""
        return self.outage or f"Slack has no user group {joined(unknown, 'or')}, or it is deactivated"
