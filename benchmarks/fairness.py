"""One person's quick question on a bot that is full of other work, against the same on an idle bot."""

import asyncio
import statistics
from datetime import UTC, datetime, timedelta
from typing import Any

from benchmarks.contenders import in_slack
from benchmarks.speed import ROUNDS, clocked
from bot.playground.model import Asked, Reply, ScriptedModel, code, say
from bot.playground.prompt import Prompt
from bot.playground.slack.workspace import ANA, BEN

SCHEDULES, SLOW_RUNS = 100, 30
QUICK_CALL, SLOW_CALL = 1, 6
"""Seconds for each of a run's two model calls."""
DIGEST = {"cron": "0 9 * * *", "channel": "#general", "owner": ANA, "prompt": "Write the digest"}


async def turn(asked: Asked) -> Reply:
    await asyncio.sleep(QUICK_CALL if "Quick sum" in Prompt.of(asked).words else SLOW_CALL)
    return code("print(sum(range(1000)))") if len(asked.body["messages"]) == 1 else say(asked.last)


async def measure() -> dict[str, Any]:
    time = datetime(2026, 3, 2, 8, 59, tzinfo=UTC)
    schedules = [DIGEST | {"name": f"digest-{number}"} for number in range(SCHEDULES)]
    async with ScriptedModel() as model, in_slack(model, schedules, lambda: time) as (workspace, bot):
        model.default = turn

        async def question() -> None:
            answer = await workspace.answer(await workspace.mention("Quick sum", user=BEN), 60)
            assert answer.text == "499500", answer.text

        async def fired() -> int:
            return sum(tick.status == "fired" for tick in await bot.scheduler.store.open_ticks())

        idle = statistics.median([await clocked(question()) for _ in range(ROUNDS + 1)][1:])
        # The schedules come first, so that they hold every slot that they may.
        time += timedelta(minutes=1)
        async with asyncio.timeout(60):
            while await fired() < SCHEDULES:
                await asyncio.sleep(0.2)
        slow = await asyncio.gather(*(workspace.mention(f"Slow job {n}") for n in range(SLOW_RUNS)))
        busy = [await clocked(question()) for _ in range(ROUNDS)]
        left = {
            "schedules": await fired(),
            "slow runs": sum(not workspace.replies(message, "answer") for message in slow),
        }
        assert all(left.values()), f"The bot was no longer busy: {left}"
    return {
        "seconds": busy,
        "base": idle,
        "ratio": statistics.median(busy) / idle,
        "highest": max(busy) / idle,
        "unfinished at the end": left,
    }
