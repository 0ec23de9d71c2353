import asyncio
import os
import pty
import re
import signal
from dataclasses import dataclass

import aiohttp
import pytest

from tests.harness import until
from tests.processes import DAYSHIFT


@dataclass
class Demo:
    process: asyncio.subprocess.Process
    url: str
    printed: str

    async def interrupt(self):
        self.process.send_signal(signal.SIGINT)
        return await self.process.wait()


@pytest.fixture
async def session():
    async with aiohttp.ClientSession() as session:
        yield session


@pytest.fixture
async def demo(tmp_path):
    """`await demo(*arguments)` starts `dayshift demo` on a terminal, and waits for its address."""
    screen, terminal = pty.openpty()
    printed, started = bytearray(), []
    asyncio.get_running_loop().add_reader(screen, lambda: printed.extend(os.read(screen, 4096)))

    async def start(*arguments, env=None):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        process = await asyncio.create_subprocess_exec(
            DAYSHIFT, "demo", *arguments, cwd=tmp_path, env=os.environ | (env or {}), **streams
        )
        await until(lambda: b"Ctrl-C" in printed or process.returncode is not None)
        assert process.returncode is None, printed.decode()
        started.append(Demo(process, re.search(r"Open (\S+)", printed.decode())[1], printed.decode()))
        return started[-1]

    yield start
    for running in started:
        if running.process.returncode is None:
            await running.interrupt()
    asyncio.get_running_loop().remove_reader(screen)
    os.close(screen)
    os.close(terminal)
    print(printed.decode())
