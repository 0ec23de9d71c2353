"""Applies edits to `access` and `tools` in dayshift.yaml while the bot runs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from bot.config import Config
from bot.running import Services
from bot.slack.connection import Slack


@asynccontextmanager
async def following_rules(config: Config, services: Services, slack: Slack) -> AsyncIterator[None]:
    yield
