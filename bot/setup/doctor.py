"""Runs every check. It takes no lock, port or run from a `serve` beside it."""

import os
import uuid
from collections.abc import AsyncIterator
from contextlib import ExitStack

from agents.findings import Finding, failed, ok, warning
from agents.skills.library import Library
from agents.types import SetupError
from bot import rule_checks
from bot.config import Config
from bot.data import open_database
from bot.schedules.summaries import BOT_IS_PAUSED
from bot.setup import checks, font_checks, schedule_checks, slack_checks, slack_only, tool_checks
from bot.toolbox import open_tools


async def examine(config: Config) -> AsyncIterator[Finding]:
    async for finding in font_checks.examine(config.sandbox):
        yield finding
    library = Library(config.skills_dirs)
    about_schedules, schedules = schedule_checks.enabled(config)
    with ExitStack() as stack:
        try:
            database = stack.enter_context(open_database(config))
        except SetupError as error:
            yield failed("database", f"{error}\nThe sandbox, the model and the tools are checked after that.")
        else:
            url = database.engine.url
            yield ok("database", f"{'SQLite' if database.is_sqlite else 'Postgres'}, {url.database}")
            async with open_tools(config, database, uuid.uuid4().hex, slack_only.toolsets(config)) as tools:
                if await tools.switches.paused_by():
                    yield warning("paused", BOT_IS_PAUSED)
                library = await tools.skills.seen_by(None)
                yield await checks.sandbox(config, tools.ledger)
                yield await checks.model("model", tools.model)
                if config.small_model:
                    yield await checks.model("small_model", tools.small_model)
                async for finding in tool_checks.examine(tools.gate.catalogue, config.toolsets()):
                    yield finding
                async for finding in rule_checks.examine(config, tools.gate.catalogue):
                    yield finding
                runbooks = await tools.runbooks.seen_by(None)
                for finding in [*checks.runbooks(runbooks), *schedule_checks.runbooks(schedules, runbooks)]:
                    yield finding
    for finding in checks.skills(library):
        yield finding
    yield about_schedules
    async for finding in schedule_checks.refusals(config, schedules):
        yield finding
    async for finding in slack_checks.examine(config, os.environ, schedules, library):
        yield finding
