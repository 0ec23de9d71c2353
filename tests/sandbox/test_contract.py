"""What every back end must do: the local jail, Modal's stand-in, and real Modal."""

import asyncio
import os
import socket

import pytest

from agents.types import ToolError
from tests.sandbox.session import Session

# Holds a lock in the workspace for as long as it lives, in a session of its own.
START_STRAY = """
import fcntl, subprocess
fcntl.flock(lock := open('lock', 'w'), fcntl.LOCK_EX)
subprocess.Popen(['sleep', '999'], stdin=lock, start_new_session=True)
"""
STRAY_IS_GONE = "import fcntl; fcntl.flock(open('lock'), fcntl.LOCK_EX | fcntl.LOCK_NB)"


@pytest.fixture(
    params=["local", "stand-in", pytest.param("real", marks=[pytest.mark.live, pytest.mark.timeout(1200)])]
)
def place(request):
    return request.param


@pytest.fixture
def backend(place, request):
    if place == "stand-in":
        request.getfixturevalue("modal_service")
    if place == "real":
        from agents.sandbox.modal_account import has_credentials

        if not has_credentials():
            pytest.skip("no Modal credentials")
    return "local" if place == "local" else "modal"


@pytest.mark.slow
async def test_cells_share_variables_and_call_tools_side_by_side(session):
    first = await session.run("from tools.shop import *\nx = get_sum(1, b=2)\nprint('sum')\nx")
    second = await session.run(
        "print(await get_sum.aio(x, 4), meet.map({'value': n, 'party': 20} for n in range(20)))"
    )
    assert (first.output, first.fresh) == ("sum\n3\n", True)
    assert (second.output, second.fresh) == (f"7 {list(range(20))}\n", False)
    assert await session.output("echo('é' * 3_000_000)['value'] == 'é' * 3_000_000") == "True"


@pytest.mark.slow
async def test_an_upload_becomes_a_chart(session, tmp_path):
    (tmp_path / "my sales.csv").write_text("City;Total\nOslo;1,50\nRome;2,25\nOslo;3,00\n")
    session.sandbox.warm()
    assert await session.sandbox.put([tmp_path / "my sales.csv"]) == ["inputs/my sales.csv"]
    assert "City" in await session.sandbox.preview("inputs/my sales.csv")
    result = await session.run(
        "import jinja2, openpyxl\n"
        "totals = read_table('inputs/my sales.csv').groupby('City').Total.sum()\n"
        "totals.plot.bar().figure.savefig('outputs/chart.png')\n"
        "totals.to_dict()"
    )
    assert result.fresh and result.output.endswith("{'Oslo': 4.5, 'Rome': 2.25}\n")
    assert list(await session.sandbox.listing()) == ["inputs/my sales.csv", "outputs/chart.png"]
    (chart,), problems = await session.sandbox.fetch(["outputs/chart.png"], tmp_path / "out")
    assert chart.read_bytes().startswith(b"\x89PNG") and not problems


@pytest.mark.slow
async def test_files_outlive_the_sandbox_and_keep_their_versions_until_cleared(make_pool, thread):
    async with await make_pool() as first, first.lease(thread, user="ann") as sandbox:
        assert await sandbox.listing() == {}
        await Session(sandbox).output("from pathlib import Path; Path('outputs/a').write_text('one')")
        earlier = await sandbox.listing()
        await Session(sandbox).output("Path('outputs/a').write_text('two')")
        before = await sandbox.listing()
        assert earlier != before
    second = await make_pool()
    async with second.lease(thread, user="ann") as sandbox:
        assert await sandbox.listing() == before
        assert await sandbox.workspace.read("outputs/a", 10) == b"two"
    await second.clear(thread)
    async with second.lease(thread, user="ann") as sandbox:
        assert await sandbox.listing() == {}


async def test_skills_are_read_only_and_follow_edits(session, tmp_path):
    (script := tmp_path / "report/scripts/run.py").parent.mkdir(parents=True)
    script.write_text("print('one')")
    (tmp_path / "report/.env").write_text("TOKEN=hidden")
    (tmp_path / "secret").write_text("hidden")
    (tmp_path / "report/link").symlink_to(tmp_path / "secret")
    run = "import os; os.system('python skills/report/scripts/run.py; ls -A skills/report');"
    await session.output("alive = 1")
    await session.sandbox.mount_skills({"report": tmp_path / "report"})
    assert await session.output(run) == "one\nscripts"
    assert (await session.run("open('skills/report/scripts/run.py', 'w')")).error
    script.write_text("print('second')")
    await session.sandbox.mount_skills({"report": tmp_path / "report"})
    assert await session.output(f"{run} alive") == "second\nscripts\n1"


async def test_a_cell_reaches_nothing_of_the_host_or_another_thread(make_pool, thread, tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-hidden")
    (secret := tmp_path / "secret.txt").write_text("hidden")
    pool = await make_pool()
    async with pool.lease(f"{thread} other", user="bob") as other:
        await other.put([secret])
    private = [str(secret), __file__, str(tmp_path / "workspaces")]
    with socket.create_server(("127.0.0.1", 0)) as listener:
        async with pool.lease(thread, user="ann") as sandbox:
            session = Session(sandbox)
            seen = await session.output(
                "import glob, os\n"
                f"print([p for p in {private} if os.path.exists(p)])\n"
                "print(os.listdir('inputs'), glob.glob('../*/inputs/*'))\n"
                "print(os.environ); os.system('cat /proc/*/environ');"
            )
            refused = await session.run(
                f"import socket; socket.create_connection({listener.getsockname()}, 2)"
            )
    assert seen.startswith("[]\n[] []\n") and "PATH" in seen
    assert "hidden" not in seen and "TOKEN_SECRET" not in seen
    assert "ConnectionRefusedError" in refused.error or "unreachable" in refused.error
    await pool.clear(f"{thread} other")


@pytest.mark.slow
async def test_links_are_not_followed_in_either_direction(session, tmp_path):
    (host := tmp_path / "host").mkdir()
    (secret := host / "secret.txt").write_text("hidden")
    (upload := tmp_path / "secret.txt").write_text("upload")
    await session.output(
        f"import os; os.symlink({str(secret)!r}, 'outputs/file')\n"
        f"os.symlink({str(host)!r}, 'outputs/folder')\n"
        f"os.rmdir('inputs'); os.symlink({str(host)!r}, 'inputs')"
    )
    assert await session.sandbox.listing() == {}
    paths = ["outputs/file", "outputs/folder/secret.txt", "../../host/secret.txt", str(secret)]
    copies, problems = await session.sandbox.fetch(paths, tmp_path / "out")
    assert (copies, len(problems)) == ([], 4)
    await session.sandbox.put([upload])
    assert secret.read_text() == "hidden"
    with pytest.raises(ToolError, match="is 6 bytes, and the limit is 5"):
        await session.sandbox.workspace.read("inputs/secret.txt", 5)


@pytest.mark.slow
async def test_a_time_out_keeps_the_variables_unless_something_would_run_on(make_pool, thread):
    async with (await make_pool(timeout_seconds=1)).lease(thread, user="ann") as sandbox:
        session = Session(sandbox)
        looped = await session.run("x = 1\nwhile True: pass")
        assert "Line 2" in looped.error and "time limit of 1 second" in looped.error
        assert await session.output("x") == "1"
        assert (await session.run(f"{START_STRAY}\nimport time; time.sleep(99)")).lost
        after = await session.run(STRAY_IS_GONE)
        assert (after.error, after.fresh) == (None, True)


async def test_cancelling_ends_the_cell_its_calls_and_its_processes(session):
    cell = asyncio.create_task(session.run(f"{START_STRAY}\ntools.shop.hang()"))
    await session.hanging.wait()
    cell.cancel()
    with pytest.raises(asyncio.CancelledError):
        await cell
    assert session.hang_ended.is_set()
    after = await session.run(STRAY_IS_GONE)
    assert (after.error, after.fresh) == (None, True)


@pytest.mark.slow
async def test_memory_output_and_crashes_fail_one_cell_only(session):
    assert "Memory ran out" in (await session.run("x = 1\nbytearray(8 << 30)")).error
    flood = await session.run("print('start')\nwhile True: print('x' * 10_000)")
    assert (
        "printing more than" in flood.error and flood.output.startswith("start") and len(flood.output) < 8100
    )
    crash = await session.run("open('outputs/kept', 'w').close()\nimport ctypes; ctypes.string_at(x - 1)")
    assert crash.lost and "Segmentation fault, at line 2" in crash.error
    after = await session.run("import os; os.listdir('outputs')")
    assert (after.output, after.fresh) == ("['kept']\n", True)


async def test_files_past_the_disk_limit_are_deleted_newest_first(make_pool, thread, tmp_path):
    (upload := tmp_path / "data.bin").write_bytes(os.urandom(3 << 20))
    async with (await make_pool(disk_mb=4)).lease(thread, user="ann") as sandbox:
        await sandbox.put([upload])
        result = await Session(sandbox).run("open('outputs/big', 'wb').write(bytes(2 << 20))")
        assert "disk limit of 4 MB" in result.error and "outputs/big" in result.error
        assert await sandbox.workspace.read("inputs/data.bin", 3 << 20) == upload.read_bytes()
        with pytest.raises(ToolError, match="does not fit"):
            await sandbox.put([upload.rename(tmp_path / "more.bin")])


async def test_a_subagent_has_the_threads_files_and_its_own_variables(make_pool, thread):
    pool = await make_pool(max_kernels=1)
    async with pool.lease(thread, user="ann") as parent:
        await Session(parent).output("x = 1; open('outputs/parent', 'w').close()")
        async with pool.lease(thread, user="ann", subagent="a") as child:
            code = "import os; os.rename('outputs/parent', 'outputs/child'); 'x' in globals()"
            assert await Session(child).output(code) == "False"
        assert await Session(parent).output("import os; x, os.listdir('outputs')") == "(1, ['child'])"
