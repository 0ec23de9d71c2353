"""Who can see a Slack conversation. Where Slack cannot say, the answer is the one that gives least away."""

import time
from contextlib import suppress

import structlog

from agents.skills.audience import Audience
from agents.types import Caller
from bot.slack.access import Access, is_public
from bot.slack.channels import ID, find
from bot.slack.outbox import SlackError

FRESH_SECONDS = 30
log = structlog.get_logger()


class SlackAudience(Audience):
    def __init__(self, access: Access) -> None:
        self._access = access
        self._known: dict[tuple[str, str, str], tuple[float, str | None]] = {}
        self._dms: dict[str, str] = {}
        """Whose each is, which never changes."""

    async def is_alone(self, caller: Caller) -> bool:
        if caller.channel.startswith("D") and caller.channel not in self._dms:
            with suppress(SlackError):
                if (here := await self._access.here(caller)).get("is_im"):
                    self._dms[caller.channel] = here["user"]
        return self._dms.get(caller.channel) == caller.user

    async def confinement(self, caller: Caller) -> str | None:
        """A run asks several times as it starts, and Slack is asked once."""
        key = caller.run_id, caller.user, caller.channel
        self._known = {key: known for key, known in self._known.items() if known[0] > time.monotonic()}
        if caller.run_id and key in self._known:
            return self._known[key][1]
        try:
            reason = await self._access.confinement(caller, await self._access.here(caller))
        except SlackError as error:
            reason = f"Slack would not say who can see this conversation ({error})"
            log.warning("withheld what was taught", reason=reason, run_id=caller.run_id)
        self._known[key] = time.monotonic() + FRESH_SECONDS, reason
        return reason

    async def is_private(self, channel: str) -> bool:
        channels = self._access.channels
        try:
            found = (
                await channels.info(channel)
                if ID.fullmatch(channel)
                else find(channel, await channels.joined())
            )
        except SlackError:
            return True
        return not (found and is_public(found))
