"""Puts together the bot on Slack."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import cast

import structlog

from agents.budget.spend import Spending
from agents.durable.periodic import Periodic
from agents.runs.desk import Runs
from agents.runs.records import Records
from agents.toolbox.sign_in.toolset import SignedInToolset
from agents.trace.archive import Archive
from agents.trace.corrections import Corrections
from agents.types import SetupError, View, now
from bot.config import Config
from bot.data import open_database, sole_server
from bot.operation import retention, upkeep
from bot.operation.metrics import Metrics
from bot.reloading import following_rules
from bot.running import Services, open_services, running
from bot.schedules import definitions
from bot.schedules.fires import Fires
from bot.schedules.notices import Notices
from bot.schedules.places import VIEW, Places
from bot.schedules.proposals import Proposals
from bot.schedules.rehearsals import Rehearsals
from bot.schedules.results import Results
from bot.schedules.scheduler import Scheduler
from bot.schedules.showing import Showing
from bot.schedules.store import ScheduleStore
from bot.schedules.tools import ScheduleTools
from bot.schedules.watches import Watches
from bot.schedules.webhooks import ROUTE, Webhooks
from bot.slack.alerts.board import SlackBoard
from bot.slack.alerts.buttons import AlertButtons
from bot.slack.alerts.replies import WatchReplies
from bot.slack.audience import SlackReaders
from bot.slack.commands.table import Commands
from bot.slack.commands.threads import Threads
from bot.slack.connection import Slack, connect
from bot.slack.details import Details
from bot.slack.home import Home
from bot.slack.inbound.clicks import Clicks
from bot.slack.inbound.follow_ups import FollowUps
from bot.slack.inbound.intake import Intake
from bot.slack.outbound.card_copies import Copies
from bot.slack.recall.conversations import SlackConversations
from bot.slack.responder import Responder
from bot.slack.runbooks.command import RunbookCommand
from bot.slack.scheduling.places import SlackPlaces
from bot.slack.scheduling.repeat import Repeat
from bot.slack.scheduling.view import FireView
from bot.slack.scheduling.watching import Watching
from bot.slack.sign_in import Connections
from bot.slack.teaching.not_right import NotRight
from bot.slack.teaching.taught import Taught
from bot.slack.tools import SlackTools
from bot.slack.waits import WaitClicks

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
    services: Services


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
        store = ScheduleStore(database)
        webhooks = Webhooks(store, clock)
        with suppress(SetupError):  # The scheduler tells of the mistake.
            webhooks.load(definitions.read(config.schedules_file, config.timezone))
        slack = await stack.enter_async_context(connect(config.slack, config.access, environ))
        for method in ("POST", "PUT"):  # Before anything else is awaited, since the port is open now.
            slack.http.route(method, ROUTE, webhooks.receive)
        places = SlackPlaces(slack.outbox, slack.people)
        replies = WatchReplies(store, slack.outbox, slack.people.me)
        views: dict[str, View] = {
            "slack": slack.view,
            VIEW: FireView(slack.view, slack.outbox, slack.people, Records(database), replies),
        }
        schedules = ScheduleTools(store, config.timezone, places, clock)
        toolsets = {
            "slack": SlackTools(slack.outbox, slack.people, config.timezone, database),
            "schedules": schedules,
        }
        readers = SlackReaders(slack.outbox, slack.people)
        services = await stack.enter_async_context(
            open_services(
                config,
                views,
                "serve",
                toolsets,
                database=database,
                unconfined=unconfined,
                readers=readers,
                conversations=SlackConversations(slack.outbox, slack.people, database),
            )
        )
        runs, catalogue = services.runs, services.gate.catalogue
        rehearsals = Rehearsals(runs, catalogue, config.budgets.run, schedules.rehearsed)
        schedules.proposals = Proposals(
            store, places, catalogue, services.skills, services.ledger, rehearsals
        )
        slack.view.copies = Copies(services.cards, slack.outbox, slack.people)
        await _warn_of_gaps(services)
        await stack.enter_async_context(following_rules(config, services, slack))
        metrics_port = await stack.enter_async_context(_upkeep(config, services, list(views), slack))
        intake = await stack.enter_async_context(AsyncExitStack())
        showing = Showing(store, places, SlackBoard(slack.outbox, slack.people.me))
        scheduler = _scheduler(
            config, services, store, places, Watches(store, webhooks, showing, clock), clock
        )
        await intake.enter_async_context(scheduler.running())
        slack.view.stop_run = runs.stop
        watching = Watching(scheduler, slack.people)
        signed_in = [name for name, entry in config.toolsets().items() if entry.takes_sign_in]
        servers = {name: cast(SignedInToolset, catalogue.toolsets[name]) for name in signed_in}
        connections = Connections(servers, runs, slack.outbox, slack.people)
        periodic = await intake.enter_async_context(Periodic())
        periodic.every(5, "telling admins of lapsed sign-ins", connections.tell_of_lapses)
        await intake.enter_async_context(
            _listening(config, watching, slack, services, connections, scheduler)
        )
        await intake.enter_async_context(watching.catching_up())

        async def drain() -> None:
            draining = services.workflows.engine.drain(config.replicas.drain_seconds)
            await asyncio.gather(services.crashes.excuse(), draining, intake.aclose())

        yield Bot(runs, slack, scheduler, drain, metrics_port, services)


def _upkeep(
    config: Config, services: Services, views: list[str], slack: Slack
) -> AbstractAsyncContextManager[int | None]:
    ledger = services.ledger
    models = {"model": services.model, "small_model": services.small_model}
    metrics = partial(Metrics, ledger, services.switches, models, services.gate.catalogue.toolsets, views)
    prune = partial(retention.prune, ledger, services.sandboxes, services.files_dir)
    return upkeep.running(config.operation, ledger.database, metrics, prune, slack.http)


def _listening(
    config: Config,
    watching: Watching,
    slack: Slack,
    services: Services,
    connections: Connections,
    scheduler: Scheduler,
) -> AbstractAsyncContextManager[None]:
    runs, outbox, people = services.runs, slack.outbox, slack.people
    responder, ledger, catalogue = Responder(outbox, people), services.ledger, services.gate.catalogue
    archive, memory, teaching = (
        Archive(ledger.database),
        services.knowledge.memory,
        services.knowledge.teaching,
    )
    taught = Taught(teaching, services.gate.approvers, responder)
    not_right = NotRight(runs, archive, Corrections(ledger.database), teaching.readers, responder)
    runbooks = RunbookCommand(services.runbooks, runs, Threads(runs, responder), responder)
    spending = Spending(ledger)
    home = Home(services.cards, scheduler, spending, services.switches, outbox, people, connections, runbooks)
    follow_ups = FollowUps(runs, outbox, people, config.slack.follow_ups, config.channels)
    return slack.receive(
        watching.register,
        Clicks(runs, slack.view, outbox, people, home.redraw).register,
        Commands(
            responder,
            runs,
            scheduler,
            ledger,
            services.switches,
            services.skills,
            memory,
            catalogue,
            taught.show,
            not_right.show,
            connections.show,
            runbooks.run,
        ).register,
        runbooks.register,
        WaitClicks(runs, outbox, people, home.redraw).register,
        Repeat(runs, not_right.corrections, scheduler.places, catalogue.audience, responder).register,
        AlertButtons(scheduler, runs, catalogue.audience, responder).register,
        Details(archive, catalogue.audience, responder).register,
        taught.register,
        partial(connections.register, refresh=home.redraw),
        not_right.register,
        home.register,
        Intake(runs, outbox, people, follow_ups).register,  # Last, as it takes whatever is left.
    )


def _scheduler(
    config: Config,
    services: Services,
    store: ScheduleStore,
    places: Places,
    watches: Watches,
    clock: Callable[[], datetime],
) -> Scheduler:
    runs, gate, has_model = services.runs, services.gate, services.model.provider.is_configured
    results = Results(store, runs, gate.journal, services.ledger, gate.links, has_model, clock)
    fires = Fires(
        store,
        runs,
        services.records,
        gate.catalogue,
        services.switches,
        places,
        results,
        config.budgets.run,
        clock,
    )
    return Scheduler(
        fires, Notices(store, places, services.ledger, clock), watches, config.schedules_file, config.timezone
    )


async def _warn_of_gaps(services: Services) -> None:
    """The bot still starts: scripts need no model, and each run that fails says why."""
    for check in (services.sandboxes.backend, services.model.prepare):
        try:
            await check()
        except SetupError as error:
            log.warning(str(error))
