"""Rows from Postgres into a DataFrame: in a cell, and with `pandas.read_sql` on the same server."""

import time
from typing import Any

import pandas as pd
from sqlalchemy import create_engine

from benchmarks.contenders import dayshift
from benchmarks.speed import compare
from bot.playground.model import ScriptedModel, code, say
from tests.replicas.postgres import query, running_postgres

ROWS = 200_000
ORDERS = f"""
    CREATE TABLE orders AS SELECT
        n AS id,
        timestamptz '2025-01-01 00:00Z' + n * interval '151 seconds' AS placed,
        date '2025-01-08' + n / 600 AS due,
        'Customer ' || n % 5003 AS customer,
        (ARRAY['north', 'south', 'west'])[1 + n % 3] AS region,
        1 + n % 9 AS quantity,
        (n * 7919 % 100000 / 100.0)::numeric(10, 2) AS amount,
        n % 7 > 0 AS paid
    FROM generate_series(1, {ROWS}) AS n
"""
CELL = """
import time, pandas as pd
from tools.shop import query
started = time.perf_counter()
frame = pd.DataFrame(query("SELECT * FROM orders LIMIT :rows", {"rows": %6d}))
print(f"{time.perf_counter() - started:<9.5f} {len(frame):<6} {frame.amount.sum():<13.2f} done")
"""
"""Numbers are padded, so that the bytes sent to the model can be compared exactly."""


async def measure() -> dict[str, Any]:
    with running_postgres() as postgres:
        url = postgres.new_database()
        query(url, ORDERS)
        engine = create_engine(url.replace("postgresql:", "postgresql+psycopg:"))
        async with ScriptedModel() as model, dayshift(model, databases={"shop": {"url": url}}) as ask:

            async def in_cell(rows: int = ROWS, thread: str = "timing") -> float:
                model.script(code(CELL % rows), lambda asked: say(asked.last))
                answer = (await ask("Time it", thread=thread)).answer
                seconds, count, total, _ = answer.splitlines()[-1].split()
                [(right,)] = query(url, "SELECT sum(amount) FROM orders WHERE id <= %s", rows)
                assert (int(count), float(total)) == (rows, float(right))
                return float(seconds)

            async def read_sql() -> float:
                started = time.perf_counter()
                assert len(pd.read_sql("SELECT * FROM orders", engine)) == ROWS
                return time.perf_counter() - started

            async def sent(rows: int) -> int:
                before = len(model.asked)
                await in_cell(rows, thread="")
                return sum(asked.size for asked in model.asked[before:])

            figures = await compare(in_cell, read_sql)
            sizes = {f"{rows} rows": await sent(rows) for rows in (200, ROWS)}
        engine.dispose()
    return {"into_a_dataframe": figures, "bytes_to_the_model": sizes}
