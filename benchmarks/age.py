"""What might grow dearer with age: a long thread, many files, and a long audit. All in CPU time."""

import asyncio
import json
import sqlite3
import statistics
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.installations import Served, programs, served
from benchmarks.speed import ROUNDS
from bot.playground.model import Asked, Reply, ScriptedModel, code, say
from bot.playground.slack.state import Message
from bot.playground.slack.workspace import ANA, GENERAL

TURNS, TIMED_TURNS = 200, 5
FILES, IDLE_SECONDS = 50_000, 30
FEW_WRITES, MANY_WRITES = 1000, 100_000
TABLE = "import random\nrandom.seed(%d)\nfor _ in range(150): print(*random.sample(range(10**5, 10**6), 3))"
MAKE_FILES = "import os\nos.mkdir('many')\nfor n in range(%d): open(f'many/{n}', 'w').close()\nprint('Made.')"
PAGE = """
import asyncio, sys, time
from zoneinfo import ZoneInfo
from agents.store.database import Database
from agents.trace.audit import Audit, Filter

async def page(audit):
    started = time.process_time()
    assert len((await audit.find(Filter(), ZoneInfo("UTC"), 100))[0]) == 100
    await audit.names()
    return time.process_time() - started

audit = Audit(Database(sys.argv[1]))
print(min(asyncio.run(page(audit)) for _ in range(7)))
"""
"""What `dayshift audit --limit 100` does, without the start of its process."""


def growth(old: float, young: float) -> dict[str, float]:
    return {"old": old, "young": young, "ratio": old / young}


async def long_thread(program: Path) -> dict[str, float]:
    """Each turn prints 450 numbers. Its answer has one of them, and one from the thread's first turn."""
    dice, firsts, current = Random(1), dict[str, str](), ""

    def turn(asked: Asked) -> Reply:
        if not asked.body.get("tools"):
            return say("They asked for tables, and got them.")
        if "Another table" in asked.last:
            return code(TABLE % dice.randrange(10**6))
        last = asked.last.split()[-1]
        return say(f"The last is {last}, against {firsts.setdefault(current, last)} at first.")

    async with ScriptedModel() as model, served(program, model) as bot:
        model.default, workspace = turn, bot.workspace

        async def turns(thread: Message, count: int) -> float:
            nonlocal current
            current, started = thread.ts, bot.cpu()
            for _ in range(count):
                answer = await workspace.answer(await workspace.mention("Another table", thread=thread), 60)
                assert answer.text.startswith("The last is"), answer.text
            await bot.settle()
            return (bot.cpu() - started) / count

        old, pairs = await workspace.say("Tables"), []
        await turns(old, TURNS)
        for _ in range(ROUNDS):
            await turns(young := await workspace.say("Tables"), 1)
            pairs.append((await turns(old, TIMED_TURNS), await turns(young, TIMED_TURNS)))
        return growth(*map(statistics.median, zip(*pairs, strict=True)))


async def idle_after(bot: Served, model: ScriptedModel, files: int) -> float:
    """The share of a core."""
    model.script(code(MAKE_FILES % files), lambda asked: say(asked.last))
    assert (await bot.workspace.answer(await bot.workspace.mention("Make files"), 120)).text == "Made."
    await asyncio.sleep(5)
    started = bot.cpu()
    await asyncio.sleep(IDLE_SECONDS)
    return (bot.cpu() - started) / IDLE_SECONDS


async def many_files(program: Path) -> dict[str, float]:
    shares = []
    for files in (FILES, 0):
        async with ScriptedModel() as model, served(program, model) as bot:
            shares.append(await idle_after(bot, model, files))
    return growth(*shares)


async def audit_page(program: Path, writes: int) -> float:
    """Over a year, with ten writes to a run."""
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "dayshift.db")
        Path(folder, "dayshift.yaml").write_text('{"data_dir": "."}')
        await _output(folder, program, "audit")
        _store_writes(file, writes)
        return float(await _output(folder, program.with_name("python"), "-c", PAGE, f"sqlite:///{file}"))


def _store_writes(file: Path, count: int) -> None:
    first = datetime.now(UTC) - timedelta(days=365)
    runs, writes = [], []
    for number in range(count):
        id, at = f"run-{number // 10}", first + timedelta(days=365) * number / count
        if number % 10 == 0:
            request = json.dumps({"user": ANA, "user_name": "Ana", "channel": GENERAL})
            runs.append((id, id, ANA, request, f"{at:%F %T.%f}"))
        writes.append((id, number, id, id, json.dumps({"number": number}), f"{at:%F %T.%f}"))
    with closing(sqlite3.connect(file)) as db, db:
        columns = "id, thread, user, request, created_at, view, status, seconds"
        db.executemany(f"INSERT INTO runs ({columns}) VALUES (?, ?, ?, ?, ?, 'slack', 'done', 1)", runs)
        columns = "thread, number, run_id, step, arguments, at, tool, state"
        db.executemany(f"INSERT INTO writes ({columns}) VALUES (?, ?, ?, ?, ?, ?, 'crm.tag', 'sent')", writes)


async def _output(folder: str, *command: Path | str) -> bytes:
    process = await asyncio.create_subprocess_exec(*command, cwd=folder, stdout=asyncio.subprocess.PIPE)
    output, _ = await process.communicate()
    assert process.returncode == 0
    return output


async def long_audit(program: Path) -> dict[str, float]:
    return growth(await audit_page(program, MANY_WRITES), await audit_page(program, FEW_WRITES))


async def measure() -> dict[str, Any]:
    return {
        part.__name__: {name: await part(program) for name, program in programs().items()}
        for part in (long_audit, many_files, long_thread)
    }
