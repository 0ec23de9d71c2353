"""Time, always as a ratio of two things measured in turns in the same run."""

import asyncio
import statistics
import time
from collections.abc import Awaitable, Callable
from typing import Any

from benchmarks.contenders import bare_client, dayshift, in_slack
from bot.playground.model import Asked, Reply, ScriptedModel, code, say, use

ROUNDS = 5
Timed = Callable[[], Awaitable[float]]


async def compare(ours: Timed, base: Timed) -> dict[str, float]:
    """Medians, after one round to warm up."""
    pairs = [(await ours(), await base()) for _ in range(ROUNDS + 1)][1:]
    mine, theirs = (statistics.median(times) for times in zip(*pairs, strict=True))
    ratios = [a / b for a, b in pairs]
    return {
        "seconds": mine,
        "base": theirs,
        "ratio": mine / theirs,
        "lowest": min(ratios),
        "highest": max(ratios),
    }


async def clocked(work: Awaitable[object]) -> float:
    started = time.perf_counter()
    await work
    return time.perf_counter() - started


def in_cell(
    model: ScriptedModel, ask: Callable[..., Awaitable[Any]], expression: str, right: object
) -> Timed:
    cell = (
        "import time\nfrom tools.data import double\nstarted = time.perf_counter()\n"
        f"assert {expression} == {right}\nprint(time.perf_counter() - started)"
    )

    async def timed() -> float:
        model.script(code(cell), lambda asked: say(asked.last))
        return float((await ask("Time it", thread="timing")).answer.splitlines()[-1])

    return timed


def after(seconds: float, turn: Callable[[Asked], Reply]) -> Callable[[Asked], Awaitable[Reply]]:
    async def slow(asked: Asked) -> Reply:
        await asyncio.sleep(seconds)
        return turn(asked)

    return slow


async def parallel_calls() -> dict[str, float]:
    async with ScriptedModel() as model, dayshift(model) as ask:
        twenty = "sum(double.map([{'number': n, 'seconds': 0.2} for n in range(20)]))"
        return await compare(in_cell(model, ask, twenty, 380), in_cell(model, ask, "double(1, 0.2)", 2))


async def quick_calls() -> dict[str, float]:
    async with ScriptedModel() as model, dayshift(model) as ask, bare_client() as client:

        async def bare() -> None:
            results = [await client.call_tool("double", {"number": number}) for number in range(1000)]
            assert sum(int(result.content[0].text) for result in results) == 999_000

        ours = in_cell(model, ask, "sum(double(n) for n in range(1000))", 999_000)
        return await compare(ours, lambda: clocked(bare()))


async def mention_to_answer() -> dict[str, float]:
    """In a new thread each time, so the kernel and pandas start too."""
    async with ScriptedModel() as model, in_slack(model) as (workspace, _):
        cell = code("import pandas as pd\nprint(pd.DataFrame({'a': range(1000)}).a.sum())")

        async def mention() -> None:
            model.script(after(1, lambda asked: cell), after(1, lambda asked: say(asked.last)))
            assert (await workspace.answer(await workspace.mention("Sum"))).text == "499500"

        return await compare(lambda: clocked(mention()), lambda: clocked(asyncio.sleep(2)))


async def subagents() -> dict[str, float]:
    def subagent(asked: Asked) -> Reply:
        turn = len(asked.body["messages"]) // 2
        return code(f"print(sum(range({1000 + turn})))") if turn < 2 else say(asked.last)

    async with ScriptedModel() as model, dayshift(model) as ask:

        async def team(size: int) -> None:
            delegate = use("delegate", tasks=[{"prompt": f"Task {number}"} for number in range(size)])
            model.script(delegate)
            model.default = lambda a: after(2, subagent)(a) if "<task" in a.text else say(a.last)
            assert (await ask("Split it")).answer.count("500500") == size

        return await compare(lambda: clocked(team(8)), lambda: clocked(team(1)))


async def measure() -> dict[str, Any]:
    return {
        each.__name__: await each() for each in (parallel_calls, quick_calls, mention_to_answer, subagents)
    }
