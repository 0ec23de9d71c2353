"""Applies edits to `access` and `tools` in dayshift.yaml while the bot runs."""

import asyncio
import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import structlog

from agents.durable.periodic import Periodic
from agents.secrets import redact
from agents.toolbox.catalogue import Catalogue
from agents.types import SetupError, now
from bot import rule_checks
from bot.config import Config, ConfigFile, load
from bot.running import Services
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice
from bot.slack.connection import Slack
from bot.toolbox import apply_rules

LOOK_SECONDS = 1
log = structlog.get_logger()


@asynccontextmanager
async def following_rules(config: Config, services: Services, slack: Slack) -> AsyncIterator[None]:
    """A config that a program made has no file, and so nothing to follow."""
    async with Periodic() as periodic:
        if config.file:
            follower = _Follower(config, services, slack, config.file, config.file, set(config.tools))
            periodic.every(LOOK_SECONDS, "following the rules", follower.look)
        yield


@dataclass
class _Follower:
    started_with: Config
    services: Services
    slack: Slack
    handled: ConfigFile
    """The version that was last applied or refused."""
    seen: ConfigFile
    known_globs: set[str]
    """Of the rules in force."""

    async def look(self) -> None:
        """A half-saved file can be valid and lack its last rules, so a version must last two looks."""
        earlier, self.seen = self.seen, await asyncio.to_thread(ConfigFile.at, self.seen.path)
        if self.seen == self.handled or self.seen != earlier:
            return
        try:
            edited = await asyncio.to_thread(self._read)
            await self._check_new_names(edited)
        except SetupError as error:
            await self._tell_admins(redact(str(error)))
        else:
            if (
                edited.file != self.seen
                or await asyncio.to_thread(ConfigFile.at, self.seen.path) != self.seen
            ):
                return  # It is being saved again.
            self._apply(edited)
        self.handled = self.seen

    def _read(self) -> Config:
        edited = load(self.seen.path)
        if self.seen.is_empty:
            raise SetupError(f"{self.seen.path} is empty. To have no rules, write `tools: {{}}` in it.")
        return edited

    async def _check_new_names(self, edited: Config) -> None:
        """A slip in the name of a rule's tool would take the guard off that tool. Raises SetupError."""
        in_force = self.services.gate.catalogue
        added = {glob: rule for glob, rule in edited.tools.items() if glob not in self.known_globs}
        trial = Catalogue(in_force.toolsets, added, in_force.readers)
        if idle := await rule_checks.matching_nothing(edited, added, trial):
            raise SetupError("\n".join(idle))

    def _apply(self, edited: Config) -> None:
        self.known_globs = set(edited.tools)
        apply_rules(edited, self.services.gate, self.services.ledger)
        self.slack.people.access = edited.access
        log.info("applied `access` and `tools` from the edited config")
        others = set(Config.model_fields) - {"access", "tools"}
        if waiting := sorted(
            key for key in others if getattr(edited, key) != getattr(self.started_with, key)
        ):
            log.warning("these sections of the config have changed, and need a restart", sections=waiting)

    async def _tell_admins(self, problem: str) -> None:
        """Once a day for each mistake, however many replicas find it."""
        log.error("the config has a mistake", problem=problem)
        id = hashlib.sha256(f"rules {now():%F} {problem}".encode()).hexdigest()[:16]
        text = (
            "I kept the last good `access` and `tools` rules, because the config has a mistake. "
            f"Mend it before the next restart.\n```\n{problem}\n```"
        )
        await ScheduleStore(self.services.ledger.database).notify(Notice(id=id, text=text))
