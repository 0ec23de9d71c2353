"""Recall: a search as the stored runs grow a hundredfold, and what it adds to a mention. All in CPU time."""

import asyncio
import statistics
import time
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from datetime import timedelta
from functools import partial
from itertools import accumulate
from random import Random
from typing import Any
from unittest.mock import AsyncMock, patch

from sqlalchemy import Connection

from agents.store.tables import events, run_index, runs
from agents.trace.index import number_at
from agents.types import Caller, Json, Request, now
from benchmarks.contenders import in_slack
from bot.app import Bot
from bot.playground.model import ScriptedModel, code, say
from bot.playground.slack.workspace import ANA, GENERAL, Workspace

FEW, MANY = 1000, 100_000
SEARCHES, MENTIONS = 10, 25
WORDS = [f"word{rank}" for rank in range(1, 5001)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, 5001)))
"""As in speech, the first word is in nearly every run, and most words are rare."""
QUERIES: dict[str, Json] = {
    "commonest word": {"words": "word1"},
    "three common words": {"words": "word1 word2 word3"},
    "a common and a rarer word": {"words": "word1 word100"},
    "two words that never meet": {"words": "even odd"},
    "an unknown word": {"words": "zebra"},
    "common, long ago": {"words": "word1", "until": f"{now() - timedelta(days=80):%F}"},
    "no words": {},
}


def store_runs(count: int, db: Connection) -> None:
    """Over 90 days. One in five is in a DM, and so closed to the searches."""
    dice, first = Random(1), now() - timedelta(days=90)
    for start in range(0, count, 1000):
        stored, indexed = [], []
        for number in range(start, start + 1000):
            asked, answer = (" ".join(dice.choices(WORDS, cum_weights=WEIGHTS, k=size)) for size in (8, 40))
            id, channel = f"run-{number}", GENERAL if number % 5 else "D0ELSE"
            row: Json = {"id": id, "thread": id, "user": ANA, "view": "slack"}
            row["created_at"] = at = first + timedelta(days=90) * number / count
            request = Request(**row, channel=channel, text=asked).model_dump(mode="json")
            stored.append(row | {"request": request, "status": "done", "answer": answer})
            words = f"{asked}\n{answer} {'odd' if number % 2 else 'even'}"
            indexed.append({"number": number_at(at), "run_id": id, "channel": channel, "words": words})
        db.execute(runs.insert(), stored)
        db.execute(run_index.insert(), indexed)
        cell = {"kind": "cell", "data": {"code": "print(1)", "error": None}}
        db.execute(events.insert(), [cell | {"run_id": run["id"], "at": run["created_at"]} for run in stored])


async def search(bot: Bot, arguments: Json) -> float:
    tools, caller = (
        bot.services.gate.catalogue.toolsets["runs"],
        Caller(run_id="r", user=ANA, channel=GENERAL),
    )
    started = time.process_time()
    for _ in range(SEARCHES):
        hits = await tools.call("search", arguments, caller)
        assert len(hits) == (0 if arguments.get("words") == "zebra" else 20)
    return (time.process_time() - started) / SEARCHES


async def mention(model: ScriptedModel, workspace: Workspace, bot: Bot, text: str, *, recalls: bool) -> float:
    """With one cell."""
    with ExitStack() as stack:
        if not recalls:
            stack.enter_context(patch("agents.runs.inbox.run_hints", AsyncMock(return_value=[])))
            stack.enter_context(patch("agents.runs.records.index_run"))
        model.script(code("print(21 / 650)"), say("That is all."))
        started = time.process_time()
        asked = await workspace.mention(text)
        await workspace.answer(asked)
        while await bot.runs.is_working(f"{GENERAL}-{asked.ts}"):
            await asyncio.sleep(0.02)
        return time.process_time() - started


async def mentions(
    model: ScriptedModel, workspace: Workspace, bot: Bot, *, is_repeat: bool
) -> dict[str, float]:
    """Medians of pairs, with and without recall. A new request has words that many runs have."""
    dice, ours, base = Random(2), [], []
    for _ in range(MENTIONS):
        text = "What was churn in November?" if is_repeat else " ".join(dice.sample(WORDS[:500], 4))
        base.append(await mention(model, workspace, bot, text, recalls=False))
        ours.append(await mention(model, workspace, bot, text, recalls=True))
    assert not is_repeat or "<past_runs>" in model.asked[-1].text
    paired = statistics.median(mine / theirs for mine, theirs in zip(ours, base, strict=True))
    return {"seconds": statistics.median(ours), "base": statistics.median(base), "ratio": paired}


def ratio(seconds: float, base: float) -> dict[str, float]:
    return {"seconds": seconds, "base": base, "ratio": seconds / base}


@asynccontextmanager
async def with_runs(model: ScriptedModel, count: int) -> AsyncIterator[tuple[Workspace, Bot]]:
    async with in_slack(model, limits={"requests_a_minute": 10_000}) as (workspace, bot):
        await bot.services.records.database.persist(partial(store_runs, count), write=True)
        yield workspace, bot


async def measure() -> dict[str, Any]:
    """A process serves one bot at a time, so the smaller database comes first."""
    figures: dict[str, Any] = {}
    searches = {}
    async with ScriptedModel() as model:
        for count in (FEW, MANY):
            async with with_runs(model, count) as (workspace, bot):
                searches[count] = {name: await quickest(bot, asked) for name, asked in QUERIES.items()}
                for name, is_repeat in {"new": False, "repeated": True}.items():
                    timed = await mentions(model, workspace, bot, is_repeat=is_repeat)
                    figures[f"{name} mention, {count:,} runs"] = timed
    return figures | {f"search, {name}": ratio(searches[MANY][name], searches[FEW][name]) for name in QUERIES}


async def quickest(bot: Bot, arguments: Json) -> float:
    return min([await search(bot, arguments) for _ in range(5)])
