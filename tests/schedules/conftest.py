import asyncio
import json
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from bot.playground.slack.render import content
from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ANA, GENERAL
from tests.harness import until


@dataclass
class Office:
    """The real bot on a clock that the test moves. It starts on a Monday at 08:00 UTC."""

    serve: object
    workspace: object
    folder: object
    time: datetime = datetime(2026, 3, 2, 8, tzinfo=UTC)
    bot: object = None

    def write(self, *entries, script=None):
        usual = {"name": "job", "cron": "0 9 * * *", "channel": "#general", "owner": ANA}
        if script is not None:
            (self.folder / "job.py").write_text(script)
            usual["script"] = "job.py"
        text = json.dumps({"schedules": [usual | entry for entry in entries or [{}]]}, indent=1)
        (self.folder / "schedules.yaml").write_text(text)

    async def open(self, down_until=None, **settings):
        """Start the bot, or restart it after being down until a time of day."""
        if self.bot:
            await self.bot.scheduler._beating.acquire()  # Its last moment is now, not the new time.
        if down_until:
            self.time = datetime.combine(self.time, datetime.strptime(down_until, "%H:%M").time(), UTC)
        self.bot = await self.serve(clock=lambda: self.time, **settings)
        await self._beat()

    async def wait(self, settle=True, **length):
        self.time += timedelta(**length)
        await self._beat()
        if settle:
            await until(self._quiet)

    async def _beat(self):
        """Twice, each with its jobs: the second sends the notices that the first made."""
        scheduler = self.bot.scheduler
        for _ in range(2):
            await self._jobs()
            await scheduler.beat()
        await self._jobs()

    async def _jobs(self):
        while jobs := list(self.bot.scheduler._jobs._working.values()):
            await asyncio.wait(jobs)

    async def _quiet(self):
        is_quiet = not await self.bot.scheduler.store.open_ticks()
        await self._beat()
        return is_quiet

    async def ticks(self, name="job"):
        return [tick.status for tick in await self.bot.scheduler.store.history(name, 100)][::-1]

    def messages(self, channel=GENERAL):
        said = self.workspace.state.messages
        return [
            m
            for m in said
            if m.channel == channel and m.user.id == BOT_USER and not (m.thread_ts or m.only_for)
        ]

    def posts(self):
        return [content(message) for message in self.messages()]

    def told(self, user=ANA):
        return [content(message) for message in self.messages(self.workspace.state.dm(user).id)]

    async def whispered(self, words, user=ANA):
        return await self.workspace.until(
            lambda: [m for m in self.workspace.ephemerals(user) if words in content(m)], words
        )


@pytest.fixture
def office(serve, workspace, tmp_path):
    return Office(serve, workspace, tmp_path)
