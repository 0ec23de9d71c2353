"""Puts together what carries out runs. It imports nothing of Slack, so the terminal starts sooner."""

import tempfile
import uuid
from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from pathlib import Path

from agents.actions.ask import AskUser
from agents.actions.code import ExecuteCode
from agents.actions.delegate import Collect, Delegate
from agents.actions.image import ViewImage
from agents.actions.plan import ProposePlan
from agents.actions.runbooks import ProposeRunbook, RunRunbook
from agents.actions.skills import LoadSkill
from agents.actions.tools import CallTool, FindTools
from agents.actions.wait import Wait
from agents.cards.store import Cards
from agents.durable.crashes import Crashes
from agents.durable.engine import Engine
from agents.durable.periodic import Periodic
from agents.durable.replicas import Replica
from agents.figures import Checker
from agents.runs.deliveries import Deliveries
from agents.runs.desk import Runs
from agents.runs.parts import Parts
from agents.runs.queue import RunQueue
from agents.runs.records import Records
from agents.runs.rehearsal import rehearse_runbook
from agents.runs.workflows import Workflows
from agents.sandbox.pool import Sandboxes
from agents.settings import Limits
from agents.store.database import Database
from agents.toolbox.builtin.runbooks import RunbookTools
from agents.toolbox.recall.conversations import Conversations
from agents.types import Card, Toolset, View, now
from agents.types.audience import Readers
from bot.config import Config
from bot.data import open_database
from bot.schedules.fire_tools import FireTools
from bot.schedules.routines import ProposeRoutine, SkipPost
from bot.schedules.store import ScheduleStore
from bot.toolbox import Tools, open_tools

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
    Wait,
    RunRunbook,
    ProposeRunbook,
)


SHORT_WAIT = timedelta(minutes=1)


@dataclass(frozen=True)
class Services(Tools):
    """The runs, and what the rest of the app shares with them."""

    runs: Runs
    workflows: Workflows
    records: Records
    cards: Cards
    crashes: Crashes
    sandboxes: Sandboxes
    limits: Limits
    files_dir: Path
    process: str


@asynccontextmanager
async def running(
    config: Config,
    views: Mapping[str, View],
    process: str | None = None,
    toolsets: Mapping[str, Toolset] = {},
    *,
    database: Database | None = None,
    unconfined: bool = False,
    readers: Readers | None = None,
) -> AsyncIterator[Runs]:
    """Carry out runs. A named `process` resumes what it left unfinished the last time.

    On Postgres it is a replica instead: it has an id of its own, and resumes what any other has left.
    Without a name the workflows are kept apart and thrown away, so that a command
    in the terminal never takes the runs of a `serve` beside it.
    """
    opening = open_services(
        config, views, process, toolsets, database=database, unconfined=unconfined, readers=readers
    )
    async with opening as services:
        yield services.runs


@asynccontextmanager
async def open_services(
    config: Config,
    views: Mapping[str, View],
    process: str | None = None,
    toolsets: Mapping[str, Toolset] = {},
    *,
    database: Database | None = None,
    unconfined: bool = False,
    readers: Readers | None = None,
    conversations: Conversations | None = None,
) -> AsyncIterator[Services]:
    """As `running`, for the app's own code, which needs more than the runs."""
    for entry in config.toolsets().values():
        # Later, a slow import would hold up a replica's beat, and it could be taken for dead.
        entry.preload()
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
            open_tools(config, database, process, toolsets, unattended, readers, conversations)
        )
        await tools.ledger.write_off(process)
        sandboxes = Sandboxes(
            config.sandbox, config.data_dir / "workspaces", database.installation, unconfined=unconfined
        )
        cards = Cards(database, tools.gate.approvers)
        parts = Parts(
            **vars(tools),
            records=Records(database),
            cards=cards,
            crashes=Crashes(database),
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
        if isinstance(runbook_tools := tools.gate.catalogue.toolsets.get("runbooks"), RunbookTools):
            runbook_tools.rehearse = partial(rehearse_runbook, parts)
        queue = RunQueue(database, config.sandbox.max_kernels, scope="" if unattended else process)
        if queue.scope:
            stack.push_async_callback(queue.clear)
        workflows = Workflows(parts, Engine(workflows_url, process), queue)
        await stack.enter_async_context(workflows.engine.launched(config.sandbox.max_kernels))
        stack.push_async_callback(parts.crashes.excuse)
        if replica:
            await stack.enter_async_context(replica.watching(tools.ledger.write_off))
        runs, periodic = Runs(parts, workflows), await stack.enter_async_context(Periodic())
        periodic.every(3, "the queue of runs", workflows.review, vital=True)
        periodic.every(60, "forgetting ended attempts", parts.crashes.forget_ended)
        # A process with no name leaves alone the cards of other processes that have a view of the same name.
        expire_cards = partial(runs.expire_cards, None if unattended else process)
        periodic.every(5, "expiring cards", expire_cards, vital=True)
        cards.on_wait = partial(_wake_on_time, periodic, runs)
        if unattended:
            periodic.every(5, "recovering runs", runs.recover, vital=True)
            periodic.every(30, "writing off lost holds", tools.ledger.write_off)
            periodic.every(10, "saving the use of tools", tools.gate.usage.save)
            periodic.every(2, "telling those who wait", runs.tell_waiting)
            periodic.every(10, "delivering kept outcomes", parts.deliveries.retry)
        yield Services(
            **vars(tools),
            runs=runs,
            workflows=workflows,
            records=parts.records,
            cards=cards,
            crashes=parts.crashes,
            sandboxes=parts.sandboxes,
            limits=config.limits,
            files_dir=parts.files_dir,
            process=process,
        )


def _wake_on_time(periodic: Periodic, runs: Runs, card: Card) -> None:
    """A longer wait, or one whose process has gone, is found a few seconds late with the expired cards."""
    if card.expires_at < now() + SHORT_WAIT:
        periodic.start_at(card.expires_at, f"waking {card.id}", partial(runs.expire, card))
