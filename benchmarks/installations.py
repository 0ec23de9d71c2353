"""This checkout and the last release, each run as its users run it: a process with a folder of its own."""

import asyncio
import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import psutil

from agents.types import Json
from bot.playground.model import ScriptedModel
from bot.playground.slack.workspace import Workspace, open_workspace

RELEASE = "f780a22"
THIS = Path(sys.executable).with_name("dayshift")
CHECKOUT = Path(__file__).parents[1]
BUDGETS = dict.fromkeys(("run", "user_daily", "channel_daily", "total_daily", "total_monthly"), 1e6)
SETTLED = 0.1
"""The share of a core below which a bot counts as having nothing to do."""


@cache
def programs() -> dict[str, Path]:
    """The `dayshift` of each. Both are installed alike, since the packages for tests slow an import down."""
    changed = _git("stash", "create").decode().strip()
    return {
        "now": _install("checkout", changed or "HEAD"),
        "release": _install(f"release-{RELEASE}", RELEASE),
    }


def _install(name: str, commit: str) -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "dayshift-tests", name)
    folder.mkdir(parents=True, exist_ok=True)
    for package in ("agents", "bot", "dayshift_guest", "skills"):
        shutil.rmtree(folder / package, ignore_errors=True)
    subprocess.run(["tar", "-x"], cwd=folder, input=_git("archive", commit), check=True)
    subprocess.run(["make", "bytecode", ".venv/.installed"], cwd=folder, check=True, capture_output=True)
    return folder / ".venv/bin/dayshift"


def _git(*arguments: str) -> bytes:
    return subprocess.run(["git", *arguments], cwd=CHECKOUT, check=True, capture_output=True).stdout


def configure(folder: Path, model: ScriptedModel, **settings: Any) -> None:
    usual = {"model": {"base_url": model.url}, "budgets": BUDGETS, "limits": {"requests_a_minute": 10_000}}
    (folder / "dayshift.yaml").write_text(json.dumps(usual | settings))


@dataclass(frozen=True)
class Served:
    workspace: Workspace
    process: psutil.Process
    folder: Path
    port: int

    def cpu(self) -> float:
        """The seconds that the bot's own process has used, without its kernels."""
        return float(sum(self.process.cpu_times()[:2]))

    async def settle(self) -> None:
        """Wait for the work that follows an answer."""
        before = self.cpu() - 1
        while self.cpu() - before > SETTLED * 0.3:
            before = self.cpu()
            await asyncio.sleep(0.3)

    def schedule(self, schedules: Sequence[Json]) -> None:
        draft = self.folder / "draft.yaml"
        draft.write_text(json.dumps({"schedules": schedules}))
        draft.replace(self.folder / "schedules.yaml")


@asynccontextmanager
async def served(
    program: Path, model: ScriptedModel, schedules: Sequence[Json] = (), **settings: Any
) -> AsyncIterator[Served]:
    """A real `dayshift serve` on a workspace of its own. Slack's rate limits are off.

    A schedule can have `job.py` as its script.
    """
    with tempfile.TemporaryDirectory() as name:
        async with open_workspace() as workspace:
            folder, port = Path(name), _free_port()
            configure(folder, model, slack={"port": port, "api_url": workspace.api_url}, **settings)
            (folder / "schedules.yaml").write_text(json.dumps({"schedules": schedules}))
            (folder / "job.py").write_text("print('Sum:', 6 * 7)")
            with (log := folder / "serve.log").open("w") as file:
                bot = await asyncio.create_subprocess_exec(
                    program, "serve", cwd=folder, env=os.environ | workspace.environ, stderr=file
                )
            try:
                await workspace.until(lambda: workspace.events.sockets, "the bot", 60)
                yield Served(workspace, psutil.Process(bot.pid), folder, port)
            finally:
                if bot.returncode is None:
                    bot.terminate()
                await bot.wait()
                lines = log.read_text().splitlines(keepends=True)
                sys.stderr.writelines(line for line in lines if '"info"' not in line)


def _free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def beside(now: float, release: float) -> dict[str, float]:
    return {"now": now, "release": release, "ratio": now / release}
