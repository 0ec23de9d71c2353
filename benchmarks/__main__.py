"""`python -m benchmarks [PART...]` prints the figures as JSON."""

import asyncio
import importlib
import json
import logging
import os
import sys
from pathlib import Path

from benchmarks import chart
from bot import logs

PARTS = [
    "traffic",
    "speed",
    "turn",
    "light",
    "transactions",
    "age",
    "fairness",
    "waiting",
    "sizes",
    "files",
    "databases",
    "apis",
    "suggestions",
    "recall",
    "load",
]


async def main(parts: list[str]) -> None:
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f}", file=sys.stderr)
    for part in parts:
        figures = await importlib.import_module(f"benchmarks.{part}").measure()
        print(json.dumps({part: figures}, indent=2), flush=True)
        if part == "traffic":
            chart.draw(figures, Path(__file__).parents[1] / "docs" / "benchmarks.png")


logs.configure(logging.ERROR)
asyncio.run(main(sys.argv[1:] or PARTS))
