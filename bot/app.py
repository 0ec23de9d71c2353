"""The one place where the parts are put together."""

import asyncio
import os
import tempfile
import uuid
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import structlog

from agents.actions.ask import AskUser
from agents.actions.code import ExecuteCode
from agents.actions.delegate import Collect, Delegate
from agents.actions.image import ViewImage
from agents.actions.plan import ProposePlan
from agents.actions.skills import LoadSkill
from agents.actions.tools import CallTool, FindTools
from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.budget.spend import Spending
from agents.cards.store import Cards
from agents.durable.engine import Engine
from agents.durable.periodic import Periodic
from agents.durable.replicas import Replica
from agents.figures import Checker
from agents.model.chat import Model
from agents.runs.deliveries import Deliveries
from agents.runs.desk import Runs
from agents.runs.knowledge import Knowledge
from agents.runs.line import Line
from agents.runs.parts import Parts
from agents.runs.records import Records
from agents.runs.workflows import Workflows
from agents.sandbox.pool import Sandboxes
from agents.skills.audience import Audience
from agents.skills.library import Library
from agents.skills.taught import TaughtSkills
from agents.store.database import Database
from agents.toolbox.approvers import Approvers
from agents.toolbox.builtin.base import Builtin
from agents.toolbox.builtin.git import GitTools
from agents.toolbox.builtin.links import Links
from agents.toolbox.builtin.llm import LlmTools
from agents.toolbox.builtin.memory import Memory
from agents.toolbox.builtin.skills import SkillTools
from agents.toolbox.builtin.teaching import Teaching
from agents.toolbox.builtin.web import WebTools
from agents.toolbox.catalogue import Catalogue
from agents.toolbox.databases.toolset import DatabaseTools
from agents.toolbox.gate import Gate
from agents.toolbox.journal import Journal
from agents.toolbox.mcp import open_server
from agents.toolbox.usage import Usage
from agents.trace.archive import Archive
from agents.trace.corrections import Corrections
from agents.trace.events import Trace
from agents.types import SetupError, Toolset, View, now
from bot import operation
from bot.config import Config
from bot.data import open_database, sole_server
from bot.schedules.fire_tools import FireTools
from bot.schedules.fires import Fires
from bot.schedules.notices import Notices
from bot.schedules.places import VIEW, Places
from bot.schedules.results import Results
from bot.schedules.routines import ProposeRoutine, SkipPost, using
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

ACTIONS = (
    ExecuteCode,
    FindTools,
    LoadSkill,
    ViewImage,
    ProposePlan,
    Delegate,
    Collect,
    CallTool,
    SkipPost,
    ProposeRoutine,
    AskUser,
)
log = structlog.get_logger()


@dataclass(frozen=True)
class Bot:
    runs: Runs
    slack: Slack
    scheduler: Scheduler
    drain: Callable[[], Awaitable[None]]
    """Take no more work, and wait a while for the runs under way."""
    metrics_port: int | None


@dataclass(frozen=True)
class Tools:
    gate: Gate
    ledger: Ledger
    switches: Switches
    trace: Trace
    model: Model
    small_model: Model
    skills: Library
    knowledge: Knowledge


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
            operation.running(config.operation, runs.parts, slack.http)
        )
        intake = await stack.enter_async_context(AsyncExitStack())
        scheduler = _scheduler(config, runs, store, places, clock)
        await intake.enter_async_context(scheduler.running())
        slack.view.stop_run = runs.stop
        slack.http.route("POST", ROUTE, Webhooks(scheduler).receive)
        watching = Watching(scheduler, slack.people)
        connections = Connections(runs.parts.gate.catalogue.toolsets, runs, slack.outbox, slack.people)
        periodic = await intake.enter_async_context(Periodic())
        periodic.every(5, "telling admins of lapsed sign-ins", connections.tell_of_lapses)
        await intake.enter_async_context(_listening(config, watching, slack, runs, connections, scheduler))
        await intake.enter_async_context(watching.catching_up())

        async def drain() -> None:
            await asyncio.gather(runs.workflows.engine.drain(config.replicas.drain_seconds), intake.aclose())

        yield Bot(runs, slack, scheduler, drain, metrics_port)


@asynccontextmanager
async def running(
    config: Config,
    views: Mapping[str, View],
    process: str | None = None,
    toolsets: Mapping[str, Toolset] = {},
    *,
    database: Database | None = None,
    unconfined: bool = False,
    audience: Audience | None = None,
) -> AsyncIterator[Runs]:
    """Carry out runs. A named `process` resumes what it left unfinished the last time.

    On Postgres it is a replica instead: it has an id of its own, and resumes what any other has left.
    Without a name the workflows are kept apart and thrown away, so that a command
    in the terminal never takes the runs of a `serve` beside it.
    """
    async with AsyncExitStack() as stack:
        database = database or stack.enter_context(open_database(config))
        toolsets = {"schedules": FireTools(ScheduleStore(database), config.timezone), **toolsets}
        workflows_url, replica, unattended = database.url, None, process is not None
        if process is None:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="dayshift-"))
            workflows_url, process = f"sqlite:///{folder}/workflows.db", uuid.uuid4().hex
        elif not database.is_sqlite:
            replica = Replica(database, config.replicas.dead_after_seconds)
            await stack.enter_async_context(replica.alive())
            process = replica.id
        tools = await stack.enter_async_context(
            open_tools(config, database, process, toolsets, unattended, audience)
        )
        await tools.ledger.write_off(process)
        sandboxes = Sandboxes(config.sandbox, config.data_dir / "workspaces", unconfined=unconfined)
        cards = Cards(database, tools.gate.approvers)
        parts = Parts(
            **vars(tools),
            records=Records(database),
            cards=cards,
            deliveries=Deliveries(cards, views, process),
            skill_settings=config.skills,
            sandboxes=await stack.enter_async_context(sandboxes),
            actions=ACTIONS,
            views=views,
            limits=config.limits,
            checker=Checker(tools.trace, tools.gate.links.is_supplied) if config.checks.figures else None,
            approvals=config.approvals,
            files_dir=config.data_dir / "outputs",
            process=process,
        )
        if isinstance(schedule_tools := toolsets["schedules"], ScheduleTools):
            schedule_tools.parts = parts
        line = Line(database, config.sandbox.max_kernels, scope="" if unattended else process)
        if line.scope:
            stack.push_async_callback(line.clear)
        workflows = Workflows(parts, Engine(workflows_url, process), line)
        await stack.enter_async_context(workflows.engine.launched(config.sandbox.max_kernels))
        if replica:
            await stack.enter_async_context(replica.watching(tools.ledger.write_off))
        runs, periodic = Runs(parts, workflows), await stack.enter_async_context(Periodic())
        periodic.every(3, "the line of runs", workflows.review, vital=True)
        if unattended:
            periodic.every(5, "tending runs", runs.tend_once, vital=True)
            periodic.every(10, "saving the use of tools", tools.gate.usage.save)
            periodic.every(2, "telling those who wait", runs.tell_waiting)
            periodic.every(10, "delivering kept outcomes", parts.deliveries.retry)
        yield runs


@asynccontextmanager
async def open_tools(
    config: Config,
    database: Database,
    process: str,
    supplied: Mapping[str, Toolset] = {},
    unattended: bool = False,
    audience: Audience | None = None,
) -> AsyncIterator[Tools]:
    """An MCP server takes the place of a built-in toolset that has its name."""
    ledger = Ledger(database, config.budgets, config.timezone, process, has_admins=bool(config.access.admins))
    switches, trace, links = Switches(database), Trace(database), Links(database)
    model = Model(config.model, ledger, switches, trace, unattended=unattended)
    small_model = (
        Model(config.small_model, ledger, switches, trace, unattended=unattended)
        if config.small_model
        else model
    )
    teaching = Teaching(database, audience)
    taught = TaughtSkills(teaching.lessons, teaching.audience, config.data_dir / "taught")
    skills, memory = Library(config.skills_dirs, taught), Memory(database, teaching)
    instructions = {id: channel.instructions for id, channel in config.channels.items()}
    knowledge = Knowledge(memory, teaching, config.instructions, instructions)
    built_in: list[tuple[str, Builtin]] = [
        ("git", GitTools(config.git, config.data_dir / "repositories", config.timezone)),
        ("web", WebTools(config.web, links, config.timezone)),
        ("llm", LlmTools(small_model, database)),
        ("memory", memory),
        ("skills", SkillTools(teaching, skills, partial(using, ScheduleStore(database)))),
    ]
    toolsets: dict[str, Toolset] = {name: toolset for name, toolset in built_in if toolset.offered}
    toolsets |= supplied
    for name, entry in config.databases.items():
        if name in toolsets:
            raise SetupError(f"The database {name} is named like a toolset. Give it another name.")
        toolsets[name] = DatabaseTools(name, entry, config.timezone)
    async with AsyncExitStack() as stack:
        for name, settings in config.mcpServers.items():
            server = open_server(name, settings, database, teaching.audience.is_alone)
            toolsets[name] = await stack.enter_async_context(server)
        catalogue, access = Catalogue(toolsets, config.tools), config.access
        usage = Usage(database)
        stack.push_async_callback(usage.save)
        gate = Gate(
            catalogue=catalogue,
            journal=Journal(database),
            ledger=ledger,
            switches=switches,
            trace=trace,
            approvers=Approvers(
                catalogue.rule,
                access.approvers,
                config.approvals.self_approval,
                access.teachers,
                access.admins,
            ),
            links=links,
            usage=usage,
            max_calls=config.limits.tool_calls,
        )
        yield Tools(gate, ledger, switches, trace, model, small_model, skills, knowledge)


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
