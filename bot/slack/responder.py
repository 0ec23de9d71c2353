"""One use of a slash command or a button, and the private reply to it."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

import aiohttp
import structlog

from agents.secrets import redact
from agents.types import Caller, Json
from bot.slack.blocks import section
from bot.slack.markdown import clip, escape
from bot.slack.outbox import Outbox, SlackError, Unreachable
from bot.slack.people import NotAllowed, People, Person

ACK_SECONDS = 2
"""Slack waits for 3."""
log = structlog.get_logger()

Reply = str | list[Json] | None
"""A plain sentence, blocks, or nothing to say."""


@dataclass(frozen=True)
class Command:
    person: Person
    channel: str
    text: str
    """What follows the subcommand's name, in Slack's markup."""
    trigger: str
    response_url: str

    @property
    def caller(self) -> Caller:
        return Caller(run_id="", user=self.person.id, channel=self.channel)

    @property
    def id(self) -> str:
        """The same for a second delivery."""
        return f"{self.channel}-{hashlib.sha256(self.trigger.encode()).hexdigest()[:12]}"


Handler = Callable[[Command], Awaitable[Reply]]


@dataclass(frozen=True)
class Responder:
    outbox: Outbox
    people: People

    async def answer(self, handler: Handler, payload: Json, *, replace: bool = False) -> None:
        """Run `handler` for a slash command's payload, and show its user the reply.

        Returns in time for an ack, while slow work goes on. A `response_url` needs no membership.
        """

        async def work() -> None:
            if reply := await self._reply(handler, payload):
                await self._send(payload["response_url"], reply, replace)

        await asyncio.wait([self.outbox.later(work())], timeout=ACK_SECONDS)

    async def answer_click(self, handler: Handler, body: Json, *, replace: bool = False) -> None:
        """The same for a click on a button."""
        click = body | {"user_id": body["user"]["id"], "channel_id": body["channel"]["id"]}
        await self.answer(handler, click, replace=replace)

    async def _reply(self, handler: Handler, payload: Json) -> Reply:
        try:
            person = await self.people.admit(payload["user_id"])
            fields = (payload.get(key, "") for key in ("channel_id", "text", "trigger_id", "response_url"))
            return await handler(Command(person, *fields))
        except NotAllowed as refusal:
            return str(refusal)
        except SlackError as error:
            return f"Slack would not let me do that ({error}). Try again."
        except Exception:  # Slack does not send a command again, so its user must hear of this.
            log.exception("A slash command failed")
            return "Something went wrong inside Dayshift. The log has the details."

    async def _send(self, url: str, reply: str | list[Json], replace: bool) -> None:
        blocks = [section(escape(reply))] if isinstance(reply, str) else reply
        message = {
            "response_type": "ephemeral",
            "replace_original": replace,
            "text": clip(blocks[0]["text"]["text"], 500),
            "blocks": blocks,
        }

        async def attempt() -> None:
            try:
                async with self.outbox.session.post(
                    url, json=redact(message), proxy=self.outbox.client.proxy
                ) as sent:
                    sent.raise_for_status()
            except (aiohttp.ClientError, OSError) as error:
                # Not the error's own words, which hold the URL, and that is a secret.
                raise Unreachable("the reply to a command was not taken") from error

        await self.outbox.persist(attempt, 3)
