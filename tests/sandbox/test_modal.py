import asyncio
import os
import subprocess
import sys
from pathlib import Path

import pytest

from agents.sandbox import libraries
from agents.sandbox.pool import Sandboxes
from agents.sandbox.settings import SandboxSettings
from agents.types import SetupError
from tests.harness import until
from tests.sandbox.modal_stand_in import TOKEN_SECRET, UNKNOWN_PACKAGE
from tests.sandbox.session import Session

ANOTHER_BOT = """
import asyncio, pathlib, sys
from agents.sandbox.pool import Sandboxes
from agents.sandbox.settings import SandboxSettings

async def main():
    settings = SandboxSettings(backend="modal", modal={"idle_seconds": 1})
    async with Sandboxes(settings, pathlib.Path("unused")).lease(sys.argv[1], user="ann") as sandbox:
        await sandbox.run("open('outputs/a', 'w').write('saved')", [], None)
        print("ready", flush=True)
        await sandbox.run("import time; time.sleep(100)", [], None)

asyncio.run(main())
"""


@pytest.fixture
def backend(modal_service):
    return "modal"


@pytest.mark.slow
async def test_the_sandbox_gets_the_configured_limits_and_packages_and_no_secret(
    make_pool, modal_service, thread, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-hidden")
    pool = await make_pool(memory_mb=1024, modal={"cpu": 2, "packages": ["scipy>=1"]})
    async with pool.lease(thread, user="ann") as sandbox:
        assert await sandbox.listing() == {} and not modal_service.boxes
        sandbox.warm()
        await until(lambda: modal_service.running, seconds=30)
        await Session(sandbox).output("1")
    (box,) = modal_service.running
    assert (box.definition.resources.milli_cpu_max, box.definition.resources.memory_mb_max) == (2000, 1024)
    assert all(pin in "".join(modal_service.dockerfile) for pin in libraries.pinned())
    assert "scipy>=1" in "".join(modal_service.dockerfile) and "pandas==" in "".join(modal_service.dockerfile)
    assert b"sk-hidden" not in modal_service.sent and TOKEN_SECRET.encode() not in modal_service.sent
    assert await pool.rate() == pytest.approx(2 * 39.42 + 6.67)


@pytest.mark.slow
async def test_replies_are_batched(session, modal_service):
    await session.output(
        "assert tools.shop.get_sum.map({'a': n, 'b': 0} for n in range(200)) == list(range(200))"
    )
    assert modal_service.calls["TaskExecStdinWrite"] < 50


@pytest.mark.slow
async def test_a_preempted_sandbox_fails_one_cell_and_earlier_files_remain(session, modal_service):
    await session.output("open('outputs/a', 'w').write('saved')")
    cell = asyncio.create_task(session.run("tools.shop.hang()"))
    await session.hanging.wait()
    modal_service.preempt()
    result = await cell
    assert result.lost and "Modal ended the sandbox" in result.error
    after = await session.run("open('outputs/a').read()")
    assert (after.output, after.fresh) == ("'saved'\n", True)
    modal_service.preempt()
    assert await session.sandbox.workspace.read("outputs/a", 10) == b"saved"


@pytest.mark.slow
async def test_idle_sandboxes_end_and_so_do_all_at_shutdown(make_pool, modal_service):
    async with await make_pool(modal={"idle_seconds": 0.5}) as pool:
        async with pool.lease("idle", user="ann") as sandbox:
            await Session(sandbox).output("1")
        await until(lambda: not modal_service.running, seconds=30)
        async with pool.lease("last", user="ann") as sandbox:
            await Session(sandbox).output("1")
    assert [box.ended for box in modal_service.boxes.values()] == ["terminated", "terminated"]


@pytest.mark.slow
async def test_a_killed_bots_sandbox_ends_itself_and_another_process_has_its_files(
    make_pool, modal_service, thread, tmp_path
):
    async with (await make_pool(modal={"idle_seconds": 1})).lease("patient", user="ann") as patient:
        await Session(patient).output("x = 1")
        bot = await asyncio.create_subprocess_exec(
            sys.executable, "-c", ANOTHER_BOT, thread, stdout=subprocess.PIPE, cwd=tmp_path
        )
        assert await bot.stdout.readline() == b"ready\n"
        bot.kill()
        await bot.wait()
        await until(lambda: len(modal_service.running) == 1, seconds=30)
        assert [box.ended for box in modal_service.boxes.values()] == [None, "idle"]
        assert await Session(patient).output("x") == "1"
    async with (await make_pool()).lease(thread, user="ann") as sandbox:
        assert await sandbox.workspace.read("outputs/a", 10) == b"saved"


def test_the_warden_ends_a_stuck_kernel_and_its_detached_descendants():
    kernel = "setsid sh -c 'sleep 60 & echo $!' & sleep 60"
    command = [sys.executable, "-m", "dayshift_guest.warden", "60", "sh", "-c", kernel]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as warden:
        stray = Path("/proc", warden.stdout.readline().decode().strip())
        assert stray.exists()
        warden.communicate(bytes(1 << 20), timeout=30)
    assert warden.returncode == 0 and not stray.exists()


async def test_bad_credentials_give_the_fix(make_pool, monkeypatch):
    monkeypatch.setenv("MODAL_TOKEN_SECRET", "as-wrong")
    pool = await make_pool()
    with pytest.raises(SetupError, match="modal token new"):
        await pool.backend()
    async with pool.lease("t", user="ann") as sandbox:
        with pytest.raises(SetupError, match="modal token new"):
            await Session(sandbox).run("1")


async def test_a_package_that_cannot_be_installed_names_the_setting(make_pool):
    async with (await make_pool(modal={"packages": [UNKNOWN_PACKAGE]})).lease("t", user="ann") as sandbox:
        with pytest.raises(SetupError, match=r"sandbox\.modal\.packages"):
            await Session(sandbox).run("1")


async def test_modal_is_the_default_only_where_no_jail_starts(modal_service, tmp_path, monkeypatch):
    assert await Sandboxes(SandboxSettings(), tmp_path).backend() == "local"
    monkeypatch.setenv("PATH", os.devnull)
    assert await Sandboxes(SandboxSettings(), tmp_path).backend() == "modal"
    monkeypatch.setenv("MODAL_TOKEN_ID", "")
    with pytest.raises(SetupError, match="install bubblewrap"):
        await Sandboxes(SandboxSettings(), tmp_path).backend()
