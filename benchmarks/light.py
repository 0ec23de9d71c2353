"""Work that needs little or no model, so that all the time is Dayshift's. Each is beside the last release."""

import asyncio
import itertools
import json
import statistics
import tempfile
import time
from asyncio.subprocess import DEVNULL, PIPE
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import aiohttp
import psutil

from benchmarks import load
from benchmarks.installations import Served, beside, configure, programs, served
from benchmarks.speed import clocked, compare
from bot.playground.model import ScriptedModel, code, say
from bot.playground.slack.workspace import ADMIN, ANA

BEAT_SECONDS, MOMENTS = 2, 10
BURSTS, DUE = 3, 1000
SECRET = "a-secret-for-the-benchmark-alone"
JOB = {"channel": "#general", "owner": ANA, "script": "job.py"}
WATCH = JOB | {"name": "watch", "when": {"webhook": {"secret": SECRET}}}
ANNUAL = JOB | {"name": "annual", "cron": "0 9 1 7 *"}
_events = itertools.count()


def posts(bot: Served) -> int:
    return sum("Sum: 42" in message.text for message in bot.workspace.state.messages)


async def send_event(bot: Served) -> None:
    url, proof = f"http://127.0.0.1:{bot.port}/hooks/watch", {"Authorization": f"Bearer {SECRET}"}
    async with aiohttp.request("POST", url, json={"number": next(_events)}, headers=proof) as response:
        response.raise_for_status()


async def send_command(bot: Served) -> None:
    """The first of the list is ANNUAL."""
    await bot.workspace.command("/dayshift schedules", user=ADMIN)
    await bot.workspace.click("Run now", user=ADMIN)


async def to_post(bot: Served, send: Callable[[Served], Awaitable[None]]) -> float:
    """The median over moments that are spread evenly between two beats of the scheduler."""
    times = []
    for moment in range(MOMENTS):
        # A whole beat after the last post, so that the bot is idle again.
        await asyncio.sleep(BEAT_SECONDS + (moment / MOMENTS * BEAT_SECONDS - time.time()) % BEAT_SECONDS)
        earlier, started = posts(bot), time.perf_counter()
        await send(bot)
        await bot.workspace.until(lambda: posts(bot) > earlier, "the script's post")  # noqa: B023
        times.append(time.perf_counter() - started)
    return statistics.median(times)


async def scripts(program: Path) -> dict[str, float]:
    async with ScriptedModel() as model, served(program, model, [ANNUAL, WATCH]) as bot:
        return {"event": await to_post(bot, send_event), "command": await to_post(bot, send_command)}


def machine_cpu() -> float:
    """All but this process's own. A kernel's time is lost to its parent when its jail is killed."""
    times = psutil.cpu_times()
    return float(times.user + times.nice + times.system - time.process_time())


async def burst(program: Path) -> dict[str, float]:
    async with ScriptedModel() as model, served(program, model) as bot:
        model.default = load.turn
        load.populate(bot.workspace)
        await bot.workspace.answer(await bot.workspace.mention("Double 0"))
        await bot.settle()
        whole, own = machine_cpu(), bot.cpu()
        await load.answer_burst(bot.workspace, first=1)
        await bot.settle()
        return {"burst's CPU": machine_cpu() - whole, "of it in the bot's process": bot.cpu() - own}


async def acks(program: Path) -> dict[str, float]:
    """A mention every half second, for the half minute in which the schedules come due."""
    async with ScriptedModel() as model, served(program, model, replicas={"drain_seconds": 0}) as bot:
        model.default = lambda asked: say("Hello.")
        due = (datetime.now(UTC) + timedelta(seconds=80)).replace(second=0, microsecond=0)
        bot.schedule([JOB | {"name": f"job-{n}", "cron": f"{due.minute} * * * *"} for n in range(DUE)])
        await asyncio.sleep((due - datetime.now(UTC)).total_seconds())

        async def mention(after: float) -> None:
            await asyncio.sleep(after)
            await bot.workspace.mention("Hello")

        await asyncio.gather(*(mention(number / 2) for number in range(60)))
        assert posts(bot), "No schedule fired."
        return {"slowest ack": max(delivery.seconds for delivery in bot.workspace.events.deliveries)}


async def ask(program: Path, model: ScriptedModel, folder: Path) -> float:
    async def run() -> None:
        model.script(code("print(6 * 7)"), lambda asked: say(asked.last))
        command = (program, "ask", "Six times seven", "--json")
        process = await asyncio.create_subprocess_exec(*command, cwd=folder, stdout=PIPE, stderr=DEVNULL)
        assert json.loads((await process.communicate())[0])["answer"] == "42"

    configure(folder, model)
    return await clocked(run())


async def asks() -> dict[str, float]:
    now, release = programs().values()
    with tempfile.TemporaryDirectory() as ours, tempfile.TemporaryDirectory() as theirs:
        async with ScriptedModel() as model:
            return await compare(
                partial(ask, now, model, Path(ours)), partial(ask, release, model, Path(theirs))
            )


async def measure() -> dict[str, Any]:
    figures = {"dayshift ask": await asks()}
    for part, rounds in {scripts: 1, burst: BURSTS, acks: 1}.items():
        pairs = [[await part(program) for program in programs().values()] for _ in range(rounds)]
        for name in pairs[0][0]:
            now, release = (
                statistics.median(each[name] for each in side) for side in zip(*pairs, strict=True)
            )
            figures[name] = beside(now, release)
    return figures
