"""Puts together what carries out runs. It imports nothing of Slack, so the terminal starts sooner."""

import importlib
import tempfile
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from functools import partial

from agents.actions.ask import AskUser
from agents.actions.code import ExecuteCode
from agents.actions.delegate import Collect, Delegate
from agents.actions.image import ViewImage
from agents.actions.plan import ProposePlan
from agents.actions.skills import LoadSkill
from agents.actions.tools import CallTool, FindTools
from agents.cards.store import Cards
from agents.durable.engine import Engine
from agents.durable.periodic import Periodic
from agents.durable.replicas import Replica
from agents.figures import Checker
from agents.runs.deliveries import Deliveries
from agents.runs.desk import Runs
from agents.runs.line import Line
from agents.runs.parts import Parts
from agents.runs.records import Records
from agents.runs.workflows import Workflows
from agents.sandbox.pool import Sandboxes
from agents.skills.audience import Audience
from agents.store.database import Database
from agents.types import Toolset, View
from bot.config import Config
from bot.data import open_database
from bot.schedules.fire_tools import FireTools
from bot.schedules.proposals import Proposals
from bot.schedules.rehearsals import rehearse
from bot.schedules.routines import ProposeRoutine, SkipPost
from bot.schedules.store import ScheduleStore
from bot.schedules.tools import ScheduleTools
from bot.toolbox import open_tools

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
    if config.mcpServers:
        # Later, this slow import would hold up a replica's beat, and it could be taken for dead.
        importlib.import_module("agents.toolbox.mcp")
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
        if isinstance(own := toolsets["schedules"], ScheduleTools):
            trial, catalogue = partial(rehearse, parts, own.rehearsed), tools.gate.catalogue
            own.proposals = Proposals(own.store, own.places, catalogue, tools.skills, tools.ledger, trial)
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
