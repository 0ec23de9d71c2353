"""The transactions that Postgres itself counts, for a mention and while idle, beside the last release."""

import asyncio
import time
from pathlib import Path
from typing import Any

from benchmarks import load
from benchmarks.installations import beside, programs, served
from bot.playground.model import ScriptedModel
from tests.replicas.postgres import Postgres, query, running_postgres

MENTIONS, IDLE_SECONDS = 20, 40
REPORT_SECONDS = 12
"""An idle connection reports its counts after ten seconds."""
COUNT = "SELECT xact_commit + xact_rollback FROM pg_stat_database WHERE datname = %s"


async def count(postgres: Postgres, program: Path) -> dict[str, float]:
    url, elsewhere = postgres.new_database(), postgres.new_database()
    [(name,)] = query(url, "SELECT current_database()")

    async def reading() -> tuple[int, float]:
        await asyncio.sleep(REPORT_SECONDS)
        return query(elsewhere, COUNT, name)[0][0], time.monotonic()

    async with ScriptedModel() as model, served(program, model, database_url=url) as bot:
        model.default = load.turn
        await bot.workspace.answer(await bot.workspace.mention("Double 0"))
        first, first_at = await reading()
        await asyncio.sleep(IDLE_SECONDS - REPORT_SECONDS)
        second, second_at = await reading()
        for number in range(MENTIONS):
            await bot.workspace.answer(await bot.workspace.mention(f"Double {number}"))
        third, third_at = await reading()
    idle = (second - first) / (second_at - first_at)
    return {"a mention": (third - second - idle * (third_at - second_at)) / MENTIONS, "an idle second": idle}


async def measure() -> dict[str, Any]:
    with running_postgres() as postgres:
        now, release = [await count(postgres, program) for program in programs().values()]
    return {name: beside(now[name], release[name]) for name in now}
