"""Recall: a search as the stored runs grow a hundredfold, and what it adds to a mention. All in CPU time."""

import asyncio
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

from agents.store.tables import run_index, runs
from agents.trace.index import number_at
from agents.types import Caller, Json, Request, now
from benchmarks.contenders import in_slack
from benchmarks.speed import compare
from bot.app import Bot
from bot.playground.model import ScriptedModel, code, say
from bot.playground.slack.workspace import ANA, GENERAL, Workspace

FEW, MANY = 1000, 100_000
SEARCHES, MENTIONS = 10, 10
WORDS = [f"word{rank}" for rank in range(1, 5001)]
WEIGHTS = list(accumulate(1 / rank for rank in range(1, 5001)))
"""As in speech, the first word is in nearly every run, and most words are rare."""
QUERIES: dict[str, Json] = {
    "commonest word": {"words": "word1"},
    "three common words": {"words": "word1 word2 word3"},
    "a common and a rarer word": {"words": "word1 word100"},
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
            words = f"{asked}\n{answer}"
            indexed.append({"number": number_at(at), "run_id": id, "channel": channel, "words": words})
        db.execute(runs.insert(), stored)
        db.execute(run_index.insert(), indexed)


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


async def mention(
    model: ScriptedModel, workspace: Workspace, bot: Bot, *, recalls: bool, hinted: bool
) -> float:
    """With one cell. A request that is `hinted` has been made before, and the others have common words."""
    with ExitStack() as stack:
        if not recalls:
            stack.enter_context(patch("agents.runs.inbox.run_hints", AsyncMock(return_value=[])))
            stack.enter_context(patch("agents.runs.records.index_run"))
        started = time.process_time()
        for _ in range(MENTIONS):
            model.script(code("print(21 / 650)"), say("That is all."))
            words = "churn in November" if hinted else " ".join(Random().sample(WORDS[:500], 4))
            asked = await workspace.mention(f"What was {words}?")
            await workspace.answer(asked)
            while await bot.runs.is_working(f"{GENERAL}-{asked.ts}"):
                await asyncio.sleep(0.02)
        assert not hinted or ("<past_runs>" in model.asked[-1].text) == recalls
        return (time.process_time() - started) / MENTIONS


@asynccontextmanager
async def with_runs(model: ScriptedModel, count: int) -> AsyncIterator[tuple[Workspace, Bot]]:
    async with in_slack(model, limits={"requests_a_minute": 10_000}) as (workspace, bot):
        await bot.services.records.database.persist(partial(store_runs, count), write=True)
        yield workspace, bot


async def measure() -> dict[str, Any]:
    """A process serves one bot at a time, so the smaller database is searched first."""
    figures: dict[str, Any] = {}
    async with ScriptedModel() as model:
        async with with_runs(model, FEW) as (_, bot):
            base = {name: await quickest(bot, arguments) for name, arguments in QUERIES.items()}
        async with with_runs(model, MANY) as (workspace, bot):
            for name, arguments in QUERIES.items():
                seconds = await quickest(bot, arguments)
                figures[f"search, {name}"] = {
                    "seconds": seconds,
                    "base": base[name],
                    "ratio": seconds / base[name],
                }
            for name, hinted in {"a new request": False, "a request made before": True}.items():
                timed = partial(mention, model, workspace, bot, hinted=hinted)
                figures[f"mention, {name}"] = await compare(
                    partial(timed, recalls=True), partial(timed, recalls=False)
                )
    return figures


async def quickest(bot: Bot, arguments: Json) -> float:
    return min([await search(bot, arguments) for _ in range(5)])
