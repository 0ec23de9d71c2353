"""A real `dayshift serve` under a burst of threads, each of which runs a cell."""

import asyncio
import statistics
import time
from typing import Any

import psutil

from benchmarks.installations import THIS, served
from bot.playground.model import Asked, Reply, ScriptedModel, code, say
from bot.playground.prompt import Prompt
from bot.playground.slack.workspace import Workspace

BURST, BURST_SECONDS, BURSTS = 200, 10, 10


def turn(asked: Asked) -> Reply:
    prompt = Prompt.of(asked)
    if prompt.turns_taken:
        return say(asked.last)
    return code(f"print(2 * {prompt.words.split()[-1]})")


def memory(process: psutil.Process) -> tuple[int, int, int]:
    """The bot's own MB, the MB of the bot and all that it started, and how many jails are live."""
    total = jails = 0
    for child in process.children(recursive=True):
        try:
            total += child.memory_info().rss
            jails += child.name() == "bwrap" and child.ppid() == process.pid
        except psutil.NoSuchProcess:
            continue
    own = process.memory_info().rss
    return own >> 20, (own + total) >> 20, jails


def populate(workspace: Workspace) -> None:
    for number in range(BURST):
        workspace.add_user(f"user{number}")
    for number in range(20):
        workspace.add_channel(f"load{number}")


async def answer_burst(workspace: Workspace, first: int) -> None:
    """Returns when each thread has its one answer. `first` is the number of answers so far."""

    async def mention(number: int) -> Any:
        await asyncio.sleep((number - first) * BURST_SECONDS / BURST)
        channel, user = f"C0LOAD{number % 20}", f"U0USER{number % BURST}"
        return await workspace.mention(f"Double {number}", channel=channel, user=user)

    def answers() -> list[Any]:
        return [message for message in workspace.state.messages if message.kind == "dayshift_answer"]

    async with asyncio.timeout(600):
        sent = await asyncio.gather(*(mention(number) for number in range(first, first + BURST)))
        while len(answers()) < first + BURST:
            await asyncio.sleep(0.5)
    for number, message in enumerate(sent, first):
        assert [answer.text for answer in answers() if answer.thread_ts == message.ts] == [str(2 * number)]


async def burst(workspace: Workspace, process: psutil.Process, first: int) -> dict[str, Any]:
    earlier = len(workspace.events.deliveries)
    started, samples = time.perf_counter(), []
    answering = asyncio.create_task(answer_burst(workspace, first))
    while not (await asyncio.wait([answering], timeout=0.5))[0]:
        samples.append(await asyncio.to_thread(memory, process))
    await answering
    acks = [delivery.seconds for delivery in workspace.events.deliveries[earlier:]]
    return {
        "seconds": time.perf_counter() - started,
        "median ack": statistics.median(acks),
        "slowest ack": max(acks),
        "late acks": sum(not delivery.acked for delivery in workspace.events.deliveries[earlier:]),
        "bot MB after": memory(process)[0],
        "peak MB with kernels": max(sample[1] for sample in samples),
        "most jails": max(sample[2] for sample in samples),
    }


async def measure() -> dict[str, Any]:
    async with ScriptedModel() as model, served(THIS, model) as bot:
        model.default = turn
        populate(bot.workspace)
        return {"bursts": [await burst(bot.workspace, bot.process, n * BURST) for n in range(BURSTS)]}
