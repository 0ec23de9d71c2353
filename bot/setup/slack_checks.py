"""Checks of the Slack app. They post nothing and open no socket."""

from collections.abc import AsyncIterator, Mapping, Sequence

import aiohttp
from slack_sdk.errors import SlackApiError

from agents.findings import Finding, failed, ok, warning
from agents.skills.library import Library
from agents.types import SetupError
from bot import rule_checks
from bot.config import Config
from bot.schedules.definitions import Schedule
from bot.setup import schedule_checks
from bot.slack.connection import WHERE, Slack, connect
from bot.slack.manifest import SCOPES
from bot.slack.outbox import Refused, ShutOut, SlackError

RETRY_SECONDS = 10


async def examine(
    config: Config, environ: Mapping[str, str], schedules: Sequence[Schedule], library: Library
) -> AsyncIterator[Finding]:
    # The configured port may be in the hands of `serve`.
    settings = config.slack.model_copy(update={"host": "127.0.0.1", "port": 0})
    try:
        async with connect(settings, config.access, environ) as slack:
            async for finding in _bot_token(slack):
                yield finding
            if settings.mode == "socket":
                yield await _app_token(slack, environ["SLACK_APP_TOKEN"].strip())
            else:
                yield ok(
                    "slack", "SLACK_SIGNING_SECRET is set. Only a request from Slack can prove it right."
                )
            async for finding in rule_checks.user_groups(config, slack.people.groups):
                yield finding
            async for finding in schedule_checks.channels(schedules, config, slack, library):
                yield finding
    except SetupError as error:
        yield failed("slack", f"{error}\n`dayshift ask` works without Slack.")
    except (SlackError, SlackApiError, aiohttp.ClientError, OSError) as error:
        yield failed("slack", f"Slack stopped answering ({error}). Run doctor again in a minute.")


async def _bot_token(slack: Slack) -> AsyncIterator[Finding]:
    # Not through the outbox, which keeps no headers.
    auth = await slack.outbox.client.auth_test()
    yield ok("slack", f"SLACK_BOT_TOKEN is that of @{auth['user']} in {auth['team']}.")
    header = {name.lower(): value for name, value in auth.headers.items()}.get("x-oauth-scopes")
    if header is None:
        yield warning("slack", f"Slack did not name the token's scopes. Check for {', '.join(SCOPES)}.")
    elif missing := sorted(set(SCOPES) - {scope.strip() for scope in header.split(",")}):
        fix = "Add them under OAuth & Permissions at api.slack.com/apps, then reinstall the app."
        yield failed("slack", f"Missing scopes: {', '.join(missing)}. {fix}")
    else:
        yield ok("slack", f"It has all {len(SCOPES)} scopes.")


async def _app_token(slack: Slack, token: str) -> Finding:
    try:
        # This only asks for an address. Connecting to it would draw events away from `serve`.
        await slack.outbox.call("apps.connections.open", retry_seconds=RETRY_SECONDS, app_token=token)
    except (Refused, ShutOut) as error:
        fix = f"Turn on Socket Mode at api.slack.com/apps, and use {WHERE['SLACK_APP_TOKEN']}."
        return failed("slack", f"Slack refused SLACK_APP_TOKEN ({error.code}). {fix}")
    return ok("slack", "SLACK_APP_TOKEN can open Socket Mode.")
