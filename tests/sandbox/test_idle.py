"""A kernel does no work that nobody needs."""

import asyncio
import subprocess
import time
from pathlib import Path

from agents.sandbox import jail
from agents.sandbox import pool as pools
from agents.sandbox.kernel import Kernel
from agents.sandbox.local import LocalBackend
from agents.sandbox.settings import SandboxSettings
from dayshift_guest import files
from tests.harness import until
from tests.sandbox.session import Session


async def test_a_light_cell_imports_neither_pandas_nor_asyncio_and_a_later_one_can_await(session):
    assert await session.output("import sys\n{'pandas', 'asyncio'} & set(sys.modules)") == "set()"
    assert await session.output("await tools.shop.get_sum.aio(1, 2)") == "3"


async def test_of_runs_that_begin_together_only_the_first_warms_its_kernel(make_pool, monkeypatch):
    pool, warmed = await make_pool(), []
    monkeypatch.setattr(Kernel, "warm", lambda self: warmed.append(thread))
    for thread, quiet_seconds in {"first": 3600, "second": 3600, "after a pause": 0}.items():
        monkeypatch.setattr(pools, "QUIET_SECONDS", quiet_seconds)
        async with pool.lease(thread, user="ann") as sandbox:
            pool.warm_if_quiet(sandbox)
    assert warmed == ["first", "after a pause"]


async def test_a_kernel_that_is_ended_as_it_starts_leaves_no_process(tmp_path, monkeypatch):
    """Like bubblewrap, this has a child that holds the pipes and outlives it."""
    forked, script = tmp_path / "child", tmp_path / "jail"
    script.write_text(f"#!/bin/sh\nsleep 600 &\necho $! > {forked}.new\nmv {forked}.new {forked}\nwait\n")
    script.chmod(0o700)
    monkeypatch.setattr(jail, "command", lambda *_: [str(script)])
    backend = LocalBackend(SandboxSettings(), tmp_path / "workspaces", None, unconfined=False)
    popen = subprocess.Popen

    def cancel_once_it_has_forked(*arguments, **options):
        process = popen(*arguments, **options)
        while not forked.exists():
            time.sleep(0.01)
        spawning.cancel()
        return process

    await backend.font_cache()
    monkeypatch.setattr(subprocess, "Popen", cancel_once_it_has_forked)
    spawning = asyncio.create_task(backend.workspace("t").spawn())
    await until(spawning.done, 20)
    assert spawning.cancelled()
    child = Path("/proc", forked.read_text().strip(), "cmdline")
    await until(lambda: not (child.exists() and child.read_bytes()))


async def test_files_are_measured_again_only_when_something_in_the_jail_has_run(
    make_pool, monkeypatch, tmp_path
):
    used, scans = files.used, []
    monkeypatch.setattr(files, "used", lambda root: scans.append(root) or used(root))
    async with (await make_pool(disk_mb=1)).lease("t", user="ann") as sandbox:
        await Session(sandbox).output(
            "import os, threading\nos.mkfifo('signal')\n"
            "def later(): open('signal').read(); open('a', 'w').truncate(1 << 20); open('b', 'w').close()\n"
            "threading.Thread(target=later).start()"
        )

        async def is_left_alone():
            before = len(scans)
            return not await sandbox.workspace.overfull() and len(scans) == before

        await until(is_left_alone)
        [signal] = tmp_path.glob("workspaces/*/signal")
        signal.write_text("")
        await until(lambda: sandbox.is_fresh)  # Its kernel was ended.
