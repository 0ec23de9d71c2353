"""Puts together the tools, their gate and the models."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.model.chat import Model
from agents.runbooks.library import RunbookLibrary
from agents.runs.knowledge import Knowledge
from agents.skills.library import Library
from agents.skills.taught import TaughtSkills
from agents.store.database import Database
from agents.toolbox.approvers import Approvers
from agents.toolbox.builtin.base import Builtin
from agents.toolbox.builtin.git.toolset import GitTools
from agents.toolbox.builtin.links import Links
from agents.toolbox.builtin.llm import LlmTools
from agents.toolbox.builtin.memory import Memory
from agents.toolbox.builtin.runbooks import RunbookTools
from agents.toolbox.builtin.skills import SkillTools
from agents.toolbox.builtin.teaching import Teaching
from agents.toolbox.builtin.web import WebTools
from agents.toolbox.catalogue import Catalogue
from agents.toolbox.gate import Gate
from agents.toolbox.journal import Journal
from agents.toolbox.provenance import Provenance
from agents.toolbox.recall.conversations import Conversations
from agents.toolbox.recall.sight import Recall
from agents.toolbox.recall.toolset import RunTools
from agents.toolbox.toolset import BaseToolset, adapted
from agents.toolbox.usage import Usage
from agents.trace.events import Trace
from agents.types import Caller, SetupError, Toolset
from agents.types.audience import Reader, Readers
from bot.config import Config
from bot.names import TERMINAL
from bot.schedules.routines import using
from bot.schedules.store import ScheduleStore


@dataclass(frozen=True)
class Tools:
    gate: Gate
    ledger: Ledger
    switches: Switches
    trace: Trace
    model: Model
    small_model: Model
    skills: Library
    runbooks: RunbookLibrary
    knowledge: Knowledge
    recall: Recall


class TerminalReaders(Readers):
    """With no Slack, only the person at the terminal is known to be alone."""

    async def of(self, caller: Caller) -> Reader:
        return Reader(user=caller.user, channel=caller.channel, doubt="only Slack can say who is in one")

    async def is_alone(self, caller: Caller) -> bool:
        return caller.user == caller.channel == TERMINAL

    def sign_in_advice(self, server: str) -> str:
        return f"Run `dayshift login {server}`."


@asynccontextmanager
async def open_tools(
    config: Config,
    database: Database,
    process: str,
    supplied: Mapping[str, Toolset] = {},
    unattended: bool = False,
    readers: Readers | None = None,
    conversations: Conversations | None = None,
) -> AsyncIterator[Tools]:
    """An MCP server takes the place of a built-in toolset that has its name."""
    ledger = Ledger(database, config.budgets, config.timezone, process)
    switches, trace = Switches(database), Trace(database)
    links = Links(database, config.web.allowed_domains)
    model = Model(config.model, ledger, switches, trace, unattended=unattended)
    small_model = (
        Model(config.small_model, ledger, switches, trace, unattended=unattended)
        if config.small_model
        else model
    )
    teaching = Teaching(database, readers or TerminalReaders())
    taught = TaughtSkills(teaching.lessons, teaching.readers, config.data_dir / "taught")
    skills, memory = Library(config.skills_dirs, taught), Memory(database, teaching)
    runbooks = RunbookLibrary(config.runbooks_dir, teaching.lessons, teaching.readers)
    instructions = {id: channel.instructions for id, channel in config.channels.items()}
    knowledge = Knowledge(memory, teaching, config.instructions, instructions)
    provenance = Provenance(database)
    recall = Recall(
        database,
        trace,
        provenance,
        teaching.readers,
        conversations or Conversations(),
        of_tool=lambda name: catalogue.audience(name),  # The catalogue is made of the toolsets, below.
        zone=ledger.zone,
    )
    built_in: list[tuple[str, Builtin]] = [
        ("git", GitTools(config.git, config.data_dir / "repositories", config.timezone)),
        ("web", WebTools(config.web, links, config.timezone)),
        ("llm", LlmTools(small_model, database)),
        ("memory", memory),
        ("skills", SkillTools(teaching, skills, partial(using, ScheduleStore(database)))),
        ("runbooks", RunbookTools(teaching, runbooks)),
        ("runs", RunTools(recall)),
    ]
    toolsets: dict[str, BaseToolset] = {name: toolset for name, toolset in built_in if toolset.offered}
    toolsets |= {name: adapted(toolset) for name, toolset in supplied.items()}
    configured = config.toolsets()
    async with AsyncExitStack() as stack:
        for name, entry in configured.items():
            if name in toolsets and not entry.source.replaces_built_ins:
                raise SetupError(
                    f"The {entry.source.noun} {name} is named like a toolset. Give it another name."
                )
            toolsets[name] = await stack.enter_async_context(entry.open(database, teaching.readers))
        catalogue = Catalogue(toolsets, config.tools, teaching.readers)
        for name, entry in configured.items():
            entry.source.introduce(toolsets[name], catalogue)
        usage = Usage(database)
        stack.push_async_callback(usage.save)
        gate = Gate(
            catalogue=catalogue,
            journal=Journal(database),
            ledger=ledger,
            switches=switches,
            trace=trace,
            approvers=Approvers(
                catalogue.rule, self_approval=config.approvals.self_approval, members=teaching.readers.members
            ),
            links=links,
            usage=usage,
            provenance=provenance,
            max_calls=config.limits.tool_calls,
        )
        apply_rules(config, gate, ledger)
        yield Tools(gate, ledger, switches, trace, model, small_model, skills, runbooks, knowledge, recall)


def apply_rules(config: Config, gate: Gate, ledger: Ledger) -> None:
    """Put `access` and `tools` in force: at the start, and after each edit."""
    access, approvers = config.access, gate.approvers
    gate.catalogue.follow(config.tools)
    gate.catalogue.readers.follow_groups(config.groups)
    approvers.workspace, approvers.teachers, approvers.admins = (
        access.approvers,
        access.teachers,
        access.admins,
    )
    ledger.has_admins = bool(access.admins)
