import asyncio
import sqlite3
from contextlib import closing

import aiohttp
import pytest

from agents.durable import periodic
from bot.operation import health
from bot.playground.model import say
from tests.harness import until
from tests.operation.test_metrics import scrape


async def probe(bot):
    async with (
        aiohttp.ClientSession() as http,
        http.get(f"http://127.0.0.1:{bot.slack.port}/healthz") as reply,
    ):
        return reply.status, await reply.text()


async def shows(bot, words, **metrics):
    async def is_shown():
        status, text = await probe(bot)
        seen = await scrape(bot.metrics_port)
        return words in text and status == (200 if words == "ok" else 503) and metrics.items() <= seen.items()

    await until(is_shown)


@pytest.mark.slow
async def test_health_shows_a_database_that_takes_no_writes_and_a_stalled_job(serve, database, monkeypatch):
    monkeypatch.setattr(health, "WRITE_SECONDS", 0.05)
    monkeypatch.setattr(health, "SILENT_SECONDS", 0.5)
    bot = await serve(operation={"metrics_port": 0})
    await shows(bot, "ok", database_writable=1, jobs_stalled=0)
    with closing(sqlite3.connect(database.engine.url.database, isolation_level=None, timeout=30)) as other:
        other.execute("CREATE TRIGGER refuse BEFORE INSERT ON commits BEGIN SELECT RAISE(FAIL, 'full'); END")
        await shows(bot, "database: a write failed", database_writable=0, database_up=1)
        other.execute("DROP TRIGGER refuse")
        await shows(bot, "ok", database_writable=1)
        other.execute("BEGIN IMMEDIATE")
        await shows(bot, "database: a write gets no answer", database_writable=0)
    await shows(bot, "ok", database_writable=1)

    monkeypatch.setattr(periodic, "STALL_SECONDS", 1)
    async with periodic.Periodic() as timer:
        timer.every(1, "a job", asyncio.Event().wait, vital=True)
        await shows(bot, "jobs: stalled: a job", jobs_stalled=1)
    await shows(bot, "ok", jobs_stalled=0)


@pytest.mark.slow
async def test_an_outcome_that_slack_refuses_is_counted_and_leaves_the_bot_healthy(serve, workspace, model):
    def refuse_and_answer(asked):
        workspace.refuse("invalid_auth")
        return say("Hello.")

    bot = await serve(operation={"metrics_port": 0})
    model.script(refuse_and_answer)
    await workspace.mention("Hi")
    await shows(bot, "ok", undelivered=1, waiting=0)
    assert (await scrape(bot.metrics_port))["undelivered_seconds"] > 0
    workspace.server.faults.clear()
    await shows(bot, "ok", undelivered=0)
