"""What is new does not wait for the beat, what is due together takes turns, and an idle beat is one query."""

import asyncio

import pytest

from agents.store.database import Database
from bot.playground.slack.workspace import ADMIN
from bot.schedules import scheduler
from bot.schedules.fires import Fires
from tests.alerts.alerting import KEYED, posted, send, write
from tests.harness import until
from tests.schedules.watching import HOOK


@pytest.fixture
def no_beat(monkeypatch):
    monkeypatch.setattr(scheduler, "BEAT_SECONDS", 3600)
    monkeypatch.setattr(scheduler, "HURRY_SECONDS", 3600)


@pytest.mark.parametrize("when", [HOOK, KEYED], ids=["with no key", "after its alert's message"])
async def test_an_event_fires_with_no_beat(serve, workspace, tmp_path, no_beat, when):
    write(tmp_path, when, script="print('Seen:', events[0]['data']['name'])")
    bot = await serve()
    await bot.scheduler.beat()
    await send(bot, {"name": "disk"})
    await posted(workspace, "Seen: disk")


async def test_run_now_fires_with_no_beat(office, workspace, no_beat):
    office.write(script="print('Good morning')")
    await office.open()
    await workspace.command("/dayshift schedules run job", user=ADMIN)
    await posted(workspace, "Good morning")


async def test_schedules_that_are_due_together_start_a_few_at_a_time(office, no_beat, monkeypatch):
    begun, may_end = [], asyncio.Event()

    async def hang(self, name):
        begun.append(name)
        await may_end.wait()

    monkeypatch.setattr(Fires, "move_along", hang)
    monkeypatch.setattr(scheduler, "PATIENCE_SECONDS", 3600)
    office.write(*({"name": f"job-{number}"} for number in range(6)), script="print(1)")
    await office.open()
    office.time = office.time.replace(hour=9)
    await office.bot.scheduler.beat()
    await office.ticks()
    assert len(begun) == scheduler.AT_ONCE

    may_end.set()
    await until(lambda: len(begun) == 6)


async def test_schedules_that_hang_as_they_start_hold_up_no_other(office, no_beat, monkeypatch):
    begun = []

    async def hang(self, name):
        begun.append(name)
        await asyncio.Future()

    monkeypatch.setattr(Fires, "move_along", hang)
    monkeypatch.setattr(scheduler, "PATIENCE_SECONDS", 0.01)
    office.write(*({"name": f"job-{number}"} for number in range(6)), script="print(1)")
    await office.open()
    office.time = office.time.replace(hour=9)
    await office.bot.scheduler.beat()
    await until(lambda: len(begun) == 6)


async def test_an_idle_beat_is_one_transaction(office, no_beat, monkeypatch):
    office.write({}, {"name": "pages", "cron": None, "when": HOOK}, script="print(1)")
    await office.open()
    persist, own, made = Database.persist, asyncio.current_task(), []

    def counted(self, work, *, write):
        if asyncio.current_task() is own:
            made.append(write)
        return persist(self, work, write=write)

    monkeypatch.setattr(Database, "persist", counted)
    await office.bot.scheduler.beat()
    assert made == [False]
