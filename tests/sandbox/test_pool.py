"""Slots, set-up problems, and the limits that the host enforces by itself."""

import asyncio
import os

import pytest

from agents.sandbox.pool import Sandboxes
from agents.sandbox.sandbox import MAX_FILES
from agents.sandbox.settings import SandboxSettings
from agents.types import SetupError
from tests.harness import until
from tests.sandbox.session import Session

FIND_BRIDGE = "import sys; bridge = sys._getframe(1).f_locals['self'].bridge\n"


async def is_fresh(pool, thread, user="ann", **lease):
    async with pool.lease(thread, user=user, **lease) as sandbox:
        return (await Session(sandbox).run("1")).fresh


async def test_a_kernel_is_kept_only_for_the_same_user_and_generation(make_pool):
    pool = await make_pool()
    assert [await is_fresh(pool, "t"), await is_fresh(pool, "t")] == [True, False]
    assert await is_fresh(pool, "t", user="bob")
    assert await is_fresh(pool, "t", user="bob", generation=1)


async def test_the_longest_idle_kernel_makes_room(make_pool):
    pool = await make_pool(max_kernels=2)
    assert [await is_fresh(pool, thread) for thread in "abacab"] == [True, True, False, True, False, True]


async def test_a_leased_kernel_is_never_evicted_and_others_wait(make_pool):
    pool = await make_pool(max_kernels=1)
    async with pool.lease("a", user="ann") as sandbox:
        waiting = [asyncio.create_task(is_fresh(pool, thread)) for thread in "bcd"]
        await Session(sandbox).output("x = 1")
        waiting.pop(0).cancel()
        assert await Session(sandbox).output("x") == "1"
        assert not any(task.done() for task in waiting)
    assert await asyncio.gather(*waiting) == [True, True]


async def test_an_idle_kernel_ends(make_pool, tmp_path):
    pool = await make_pool(idle_seconds=0.1)
    async with pool.lease("t", user="ann") as sandbox:
        await Session(sandbox).output("import os; os.mkfifo('pipe'); held = os.open('pipe', os.O_RDWR)")
        assert await sandbox.fetch(["pipe"], tmp_path) == ([], ["pipe is not a regular file."])
        pipe = os.open(next(tmp_path.glob("workspaces/*/pipe")), os.O_RDONLY | os.O_NONBLOCK)
    with os.fdopen(pipe, "rb", buffering=0) as file:
        await until(lambda: file.read(1) == b"", seconds=30)
    assert await is_fresh(pool, "t")


@pytest.mark.slow
async def test_a_cell_that_ignores_its_time_limit_is_killed(make_pool):
    async with (await make_pool(timeout_seconds=0.2)).lease("t", user="ann") as sandbox:
        result = await Session(sandbox).run("import signal, time; signal.alarm(0); time.sleep(99)")
    assert result.lost and "time limit" in result.error


async def test_a_cell_that_keeps_writing_is_stopped(make_pool):
    async with (await make_pool(disk_mb=1)).lease("t", user="ann") as sandbox:
        write = "open(f'outputs/{n}', 'wb').write(bytes(1 << 19))"
        code = f"import time\nfor n in range(9999): {write}; time.sleep(0.05)"
        result = await Session(sandbox).run(code)
        assert result.lost and result.failure == "disk"
        assert sum(file.size for file in (await sandbox.listing()).values()) <= 1 << 20


async def test_the_host_drops_calls_from_other_cells_and_ends_a_kernel_that_sends_nonsense(session):
    stale = {"kind": "call", "cell": "earlier", "number": -1, "tool": "shop.echo", "arguments": {}}
    await session.output(f"{FIND_BRIDGE}bridge.send({stale}); tools.shop.get_sum(1, 2)")
    assert [tool for tool, _ in session.calls] == ["shop.get-sum"]
    result = await session.run("bridge.send({'kind': 'done'})")
    assert result.lost and result.failure == "frame"
    assert await session.output("1") == "1"


@pytest.mark.slow
async def test_files_with_one_name_are_all_kept_and_too_many_are_reported(session, tmp_path):
    uploads = [tmp_path / folder / "a.csv" for folder in "xy"]
    for upload in uploads:
        upload.parent.mkdir()
        upload.write_text(upload.parent.name)
    assert await session.sandbox.put(uploads) == ["inputs/a.csv", "inputs/a-2.csv"]
    before = await session.sandbox.listing()
    await session.sandbox.put(uploads)
    assert await session.sandbox.listing() == before
    await session.output(
        f"import os\nfor n in range({MAX_FILES}):\n"
        "    os.mkdir(f'outputs/{n}'); open(f'outputs/{n}/a.csv', 'w').close()"
    )
    copies, problems = await session.sandbox.fetch(list(await session.sandbox.listing()), tmp_path / "out")
    assert len(set(copies)) == MAX_FILES and problems[0].startswith("2 more left out")


async def test_without_a_jail_code_runs_only_when_unconfined_is_asked_for(make_pool, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    async with (await make_pool()).lease("t", user="ann") as sandbox:
        sandbox.warm()
        with pytest.raises(SetupError, match="sudo apt-get install bubblewrap"):
            await Session(sandbox).run("1")
    async with Sandboxes(SandboxSettings(), tmp_path, unconfined=True) as pool:
        assert await pool.backend() == "unconfined"
        async with pool.lease("t", user="ann") as sandbox:
            assert await Session(sandbox).output("tools.shop.get_sum(1, 2)") == "3"


async def test_a_jail_that_cannot_start_is_explained(make_pool, tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: Unknown option --size' >&2; exit 1")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SetupError, match=r"(?s)Unknown option --size.*0\.8 or later.*modal token new"):
        await (await make_pool()).backend()
