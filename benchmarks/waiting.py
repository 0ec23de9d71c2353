"""What 1,000 runs that wait cost the bot, and a person who asks it something meanwhile."""

import asyncio
import gc
import statistics
from typing import Any

import psutil

from agents.runs.desk import Runs
from agents.types import Request
from benchmarks.contenders import in_slack
from benchmarks.fairness import turn
from benchmarks.load import memory
from benchmarks.speed import ROUNDS, clocked
from bot.playground.model import ScriptedModel
from bot.playground.slack.workspace import BEN, Workspace

WAITING, TO_WARM_UP, AT_ONCE = 1000, 20, 20
SCRIPT = "tools.run.status('Half-way')\ntools.run.wait(86400)"


async def start_waiting(workspace: Workspace, runs: Runs, count: int) -> None:
    """Each in a thread of its own, with its live message."""
    for _ in range(count // AT_ONCE):
        threads = []
        for _ in range(AT_ONCE):
            post = workspace.state.add_message("C0GENERAL", BEN, text="An incident")
            threads.append(id := f"{post.channel}-{post.ts}")
            place = {"channel": post.channel, "address": {"thread_ts": post.ts}, "position": post.ts}
            await runs.submit(Request(id=id, thread=id, user=BEN, view="slack", script=SCRIPT, **place))
        for id in threads:
            while await runs.is_working(id):
                await asyncio.sleep(0.2)
            run = await runs.run(id)
            assert run and run.status == "waiting", run


async def measure() -> dict[str, Any]:
    settings = {"limits": {"requests_a_minute": 2 * WAITING}}
    async with ScriptedModel() as model, in_slack(model, **settings) as (workspace, bot):
        model.default = turn

        async def question() -> None:
            answer = await workspace.answer(await workspace.mention("Quick sum", user=BEN), 60)
            assert answer.text == "499500", answer.text

        async def median() -> float:
            return statistics.median([await clocked(question()) for _ in range(ROUNDS + 1)][1:])

        idle = await median()
        await start_waiting(workspace, bot.runs, TO_WARM_UP)
        gc.collect()
        before = memory(psutil.Process())[0]
        await start_waiting(workspace, bot.runs, WAITING)
        gc.collect()
        after, _, jails = memory(psutil.Process())
        busy = await median()
        waiting = len(await bot.runs.open_cards())
    return {
        "waiting": waiting,
        "jails": jails,
        "MB added": after - before,
        "base": idle,
        "ratio": busy / idle,
    }
