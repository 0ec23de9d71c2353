"""What a turn costs the host, with a model that answers at once and one quick tool call in each turn."""

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from benchmarks.contenders import dayshift, peer
from benchmarks.speed import compare
from bot.playground.model import Asked, Reply, ScriptedModel, code, say, use

TURNS = 30
CLOCKS = {"host_time": time.perf_counter, "cpu_time": time.process_time}
"""CPU time is this process's alone: the scripted model's, but not the kernel's or the MCP server's."""


def by_code(number: int) -> Reply:
    return code(f"from tools.data import double\nprint(double({number}))")


def by_call(number: int) -> Reply:
    return use("double", number=number)


async def per_turn(
    model: ScriptedModel,
    ask: Callable[[str], Awaitable[Any]],
    turn: Callable[[int], Reply],
    clock: Callable[[], float],
) -> float:
    arrivals: list[float] = []

    def reply(asked: Asked) -> Reply:
        arrivals.append(clock())
        assert len(arrivals) == 1 or asked.last.strip() == str(2 * (len(arrivals) - 1)), asked.last
        return turn(len(arrivals)) if len(arrivals) < TURNS + 2 else say("Done.")

    model.default = reply
    await ask("Count")
    return (arrivals[-1] - arrivals[1]) / TURNS


async def measure() -> dict[str, Any]:
    async with ScriptedModel() as model, dayshift(model) as ours, peer("deepagents", model) as theirs:
        return {
            name: await compare(
                partial(per_turn, model, ours, by_code, clock),
                partial(per_turn, model, theirs, by_call, clock),
            )
            for name, clock in CLOCKS.items()
        }
