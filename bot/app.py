"""Puts together the bot on Slack."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any

import structlog

from agents.budget.spend import Spending
from agents.durable.periodic import Periodic
from agents.runs.desk import Runs
from agents.runs.parts import Parts
from agents.runs.records import Records
from agents.trace.archive import Archive
from agents.trace.corrections import Corrections
from agents.types import SetupError, View, now
from bot.config import Config
from bot.data import open_database, sole_server
from bot.operation import upkeep
from bot.running import running
from bot.schedules.fires import Fires
from bot.schedules.notices import Notices
from bot.schedules.places import VIEW, Places
from bot.schedules.results import Results
from bot.schedules.scheduler import Scheduler
from bot.schedules.store import ScheduleStore
from bot.schedules.tools import ScheduleTools
from bot.schedules.webhooks import ROUTE, Webhooks
from bot.slack.access import Access
from bot.slack.commands.table import Commands
from bot.slack.connection import Slack, connect
from bot.slack.details import Details
from bot.slack.home import Home
from bot.slack.inbound.clicks import Clicks
from bot.slack.inbound.follow_ups import FollowUps
from bot.slack.inbound.intake import Intake
from bot.slack.outbound.card_copies import Copies
from bot.slack.responder import Responder
from bot.slack.scheduling.places import SlackPlaces
from bot.slack.scheduling.repeat import Repeat
from bot.slack.scheduling.view import FireView
from bot.slack.scheduling.watching import Watching
from bot.slack.sign_in import Connections
from bot.slack.teaching.audience import SlackAudience
from bot.slack.teaching.not_right import NotRight
from bot.slack.teaching.taught import Taught
from bot.slack.tools import SlackTools

__all__ = ["Bot", "running", "serving"]
log = structlog.get_logger()


@dataclass(frozen=True)
class Bot:
    runs: Runs
    slack: Slack
    scheduler: Scheduler
    drain: Callable[[], Awaitable[None]]
    """Take no more work, and wait a while for the runs under way."""
    metrics_port: int | None


@asynccontextmanager
async def serving(
    config: Config,
    environ: Mapping[str, str] = os.environ,
    *,
    unconfined: bool = False,
    clock: Callable[[], datetime] = now,
) -> AsyncIterator[Bot]:
    """The bot on Slack, with its workers."""
    async with AsyncExitStack() as stack:
        database = stack.enter_context(open_database(config))
        stack.enter_context(sole_server(database))
        slack = await stack.enter_async_context(connect(config.slack, config.access, environ))
        store, places = ScheduleStore(database), SlackPlaces(slack.outbox, slack.people)
        views: dict[str, View] = {
            "slack": slack.view,
            VIEW: FireView(slack.view, slack.outbox, slack.people, Records(database)),
        }
        toolsets = {
            "slack": SlackTools(slack.outbox, slack.people, config.timezone, database),
            "schedules": ScheduleTools(store, config.timezone, places, clock),
        }
        audience = SlackAudience(Access(slack.outbox, slack.people))
        runs = await stack.enter_async_context(
            running(
                config, views, "serve", toolsets, database=database, unconfined=unconfined, audience=audience
            )
        )
        slack.view.copies = Copies(runs.parts.cards, slack.outbox, slack.people)
        await _warn_of_gaps(runs.parts)
        metrics_port = await stack.enter_async_context(
            upkeep.running(config.operation, runs.parts, slack.http)
        )
        intake = await stack.enter_async_context(AsyncExitStack())
        scheduler = _scheduler(config, runs, store, places, clock)
        await intake.enter_async_context(scheduler.running())
        slack.view.stop_run = runs.stop
        slack.http.route("POST", ROUTE, Webhooks(scheduler).receive)
        watching = Watching(scheduler, slack.people)
        servers: dict[str, Any] = {
            name: runs.parts.gate.catalogue.toolsets[name] for name in config.mcpServers
        }
        connections = Connections(servers, runs, slack.outbox, slack.people)
        periodic = await intake.enter_async_context(Periodic())
        periodic.every(5, "telling admins of lapsed sign-ins", connections.tell_of_lapses)
        await intake.enter_async_context(_listening(config, watching, slack, runs, connections, scheduler))
        await intake.enter_async_context(watching.catching_up())

        async def drain() -> None:
            await asyncio.gather(runs.workflows.engine.drain(config.replicas.drain_seconds), intake.aclose())

        yield Bot(runs, slack, scheduler, drain, metrics_port)


def _listening(
    config: Config,
    watching: Watching,
    slack: Slack,
    runs: Runs,
    connections: Connections,
    scheduler: Scheduler,
) -> AbstractAsyncContextManager[None]:
    parts, outbox, people = runs.parts, slack.outbox, slack.people
    responder, ledger, catalogue = Responder(outbox, people), parts.ledger, parts.gate.catalogue
    archive, memory, teaching = Archive(ledger.database), parts.knowledge.memory, parts.knowledge.teaching
    taught = Taught(teaching, parts.gate.approvers, responder)
    not_right = NotRight(runs, archive, Corrections(ledger.database), teaching.audience, responder)
    home = Home(parts.cards, scheduler, Spending(ledger), outbox, people, connections)
    follow_ups = FollowUps(runs, outbox, people, config.slack.follow_ups, config.channels)
    return slack.receive(
        watching.register,
        Clicks(runs, slack.view, outbox, people, home.redraw).register,
        Commands(
            responder,
            runs,
            scheduler,
            ledger,
            parts.switches,
            parts.skills,
            memory,
            catalogue,
            taught.show,
            not_right.show,
            connections.show,
        ).register,
        Repeat(runs, scheduler.places, responder).register,
        Details(archive, responder).register,
        taught.register,
        partial(connections.register, refresh=home.redraw),
        not_right.register,
        home.register,
        Intake(runs, outbox, people, follow_ups).register,  # Last, as it takes whatever is left.
    )


def _scheduler(
    config: Config, runs: Runs, store: ScheduleStore, places: Places, clock: Callable[[], datetime]
) -> Scheduler:
    parts, gate, has_model = runs.parts, runs.parts.gate, runs.parts.model.provider.is_configured
    results = Results(store, runs, parts.trace, gate.journal, parts.ledger, gate.links, has_model, clock)
    fires = Fires(
        store, runs, parts.records, gate.catalogue, parts.switches, places, results, config.budgets.run, clock
    )
    return Scheduler(
        fires, Notices(store, places, parts.ledger, clock), config.schedules_file, config.timezone
    )


async def _warn_of_gaps(parts: Parts) -> None:
    """The bot still starts: scripts need no model, and each run that fails says why."""
    for check in (parts.sandboxes.backend, parts.model.prepare):
        try:
            await check()
        except SetupError as error:
            log.warning(str(error))
