"""Puts together the tools, their gate and the models."""

from collections.abc import AsyncIterator, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.model.chat import Model
from agents.runs.knowledge import Knowledge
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
from agents.toolbox.usage import Usage
from agents.trace.events import Trace
from agents.types import SetupError, Toolset
from bot.config import Config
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
    knowledge: Knowledge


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
            from agents.toolbox.mcp import open_server  # Here, as the SDK takes a second to import.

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
