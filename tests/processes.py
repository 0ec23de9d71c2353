"""The installed command, run as people run it."""

import asyncio
import json
import os
import re
import signal
import sys
from asyncio.subprocess import DEVNULL, PIPE
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests import forked
from tests.harness import settings_for, until

DAYSHIFT = str(Path(sys.executable).with_name("dayshift"))


async def dayshift(folder, *arguments, typed="", env=None):
    """A process of its own, forked with its imports done."""
    return await forked.run(folder, arguments, typed, os.environ | (env or {}))


async def installed_dayshift(folder, *arguments):
    """Takes seconds longer, and shows that a command imports all that it needs."""
    process = await asyncio.create_subprocess_exec(
        DAYSHIFT, *arguments, cwd=folder, stdin=DEVNULL, stdout=PIPE, stderr=PIPE
    )
    out, err = await process.communicate()
    return forked.Finished(process.returncode, out.decode(), err.decode())


def write_config(folder, model, /, **settings):
    (folder / "dayshift.yaml").write_text(json.dumps(settings_for(folder, model, **settings)))


@dataclass
class Serving:
    process: asyncio.subprocess.Process
    log: Path

    @classmethod
    async def start(cls, folder, environ, log, within=()):
        with log.open("w") as file:
            process = await asyncio.create_subprocess_exec(
                *within, DAYSHIFT, "serve", cwd=folder, env=os.environ | environ, stderr=file
            )
        return cls(process, log)

    @property
    def port(self):
        """None until it is ready."""
        ready = [line for line in self.log.read_text().splitlines() if re.search(r"\bready\b", line)]
        found = re.search(r"\bport\W+(\d+)", "\n".join(ready))
        return found and int(found[1])

    async def ready(self, seconds=60):
        await until(lambda: self.port or self.process.returncode is not None, seconds)
        assert self.process.returncode is None, self.log.read_text()
        return self

    async def kill(self):
        """As `kill -9` does."""
        if self.process.returncode is None:
            self.process.send_signal(signal.SIGKILL)
        await self.process.wait()


@pytest.fixture
async def serve_process(tmp_path, model, workspace, database_url):
    """`await serve_process(**config)` starts `dayshift serve` on the local workspace, and waits for it."""
    started = []

    async def start(**settings):
        settings |= {"database_url": database_url} if database_url else {}
        write_config(tmp_path, model, slack={"port": 0, "api_url": workspace.api_url}, **settings)
        started.append(
            await Serving.start(tmp_path, workspace.environ, tmp_path / f"serve-{len(started)}.log")
        )
        return await started[-1].ready()

    yield start
    for serving in started:
        await serving.kill()
        print(serving.log.read_text())
