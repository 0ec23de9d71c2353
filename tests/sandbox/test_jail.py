"""The jail's limits, which bind all its processes together. Every cell here ends by itself."""

import errno
import os
from pathlib import Path

import pytest

from tests.sandbox.session import Session

WORKERS = """
import multiprocessing, time
def work(number):
    held = b'x' * ({megabytes} << 20)
    time.sleep({seconds})
with multiprocessing.Pool({count}) as pool:
    pool.map(work, range({count}), chunksize=1)
"""
LIBRARIES = """
import asyncio, concurrent.futures, multiprocessing, shutil, socket, sqlite3, subprocess, os
from multiprocessing import shared_memory
import duckdb, matplotlib.pyplot as plt, pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import cross_val_score

sales = pd.DataFrame({'n': range(20), 'big': [n > 9 for n in range(20)]})
duckdb.sql("copy sales to 'outputs/sales.parquet'")
assert duckdb.sql("select sum(n) from 'outputs/sales.parquet'").fetchall() == [(190,)]
sales.to_sql('sales', sqlite3.connect('sales.db'))
assert len(cross_val_score(RandomForestClassifier(3), sales[['n']], sales.big, cv=2, n_jobs=2)) == 2
plt.plot(sales.n); plt.savefig('outputs/n.png'); shutil.copy2('outputs/n.png', '/tmp')
assert list(concurrent.futures.ThreadPoolExecutor(8).map(abs, [-1, -2])) == [1, 2]
for method in multiprocessing.get_all_start_methods():
    with multiprocessing.get_context(method).Pool(2) as pool:
        assert pool.map(abs, [-1, -2]) == [1, 2]
shared_memory.SharedMemory(create=True, size=10).unlink()
assert subprocess.check_output('echo b a | tr " " "\\\\n" | sort', shell=True) == b'a\\nb\\n'
assert await (await asyncio.create_subprocess_exec('true')).wait() == 0
with socket.create_server(('127.0.0.1', 0)) as server:
    socket.create_connection(server.getsockname()).close()
with open('room', 'wb') as file:
    os.posix_fallocate(file.fileno(), 0, 10_000)
os.path.getsize('room')
"""


@pytest.fixture
def run(make_pool):
    """Runs one cell under the given settings, and checks that the thread's next cell works."""

    async def run(code, **settings):
        async with (await make_pool(**settings)).lease("t", user="ann") as sandbox:
            result = await Session(sandbox).run(code)
            assert await Session(sandbox).output("1 + 1") == "2"
        return result

    return run


async def test_workers_that_each_fit_are_stopped_when_together_they_do_not(run):
    result = await run(WORKERS.format(count=6, megabytes=100, seconds=10), memory_mb=400)
    assert result.lost and "memory limit of 400 MB" in result.error and "fewer workers" in result.error


@pytest.mark.slow
async def test_memory_that_workers_share_counts_once(run):
    code = "shared = b'x' * (150 << 20)" + WORKERS.format(count=6, megabytes=1, seconds=1)
    assert (await run(code, memory_mb=400)).error is None


async def test_files_that_are_kept_in_memory_count_as_memory(run):
    code = (
        "import time\n"
        "for folder in ('/tmp', '/dev/shm'):\n"
        "    for n in range(200): open(f'{folder}/{n}', 'wb').write(bytes(1 << 20))\n"
        "time.sleep(10)"
    )
    assert "memory limit of 300 MB" in ((await run(code, memory_mb=300)).error or "")


async def test_there_is_a_limit_on_processes_and_threads_for_root_too(run):
    code = (
        "import threading, time\n"
        "threading.stack_size(1 << 16)\n"
        "done = threading.Event()\n"
        "try:\n"
        "    for _ in range(600): threading.Thread(target=done.wait, args=[20]).start()\n"
        "    time.sleep(10)\n"
        "finally:\n"
        "    done.set()"
    )
    result = await run(code)
    assert "512 processes and threads" in (result.error or "")


async def test_linux_ends_the_jail_before_the_bot_when_memory_is_short(session):
    bots = Path("/proc/self/oom_score_adj").read_text()
    assert await session.output("import os; os.system('cat /proc/self/oom_score_adj');") == "1000"
    assert (await session.run("open('/proc/self/oom_score_adj', 'w').write('0')")).error
    assert Path("/proc/self/oom_score_adj").read_text() == bots


async def test_a_crowd_of_busy_processes_loses_priority_in_proportion(session):
    code = (
        "import multiprocessing, os, time\n"
        "usual = os.nice(0)\n"
        "def spin(number):\n"
        "    end = time.monotonic() + 5\n"
        "    while time.monotonic() < end and os.getpriority(os.PRIO_PROCESS, 0) == usual: pass\n"
        "    return os.getpriority(os.PRIO_PROCESS, 0) - usual\n"
        "with multiprocessing.Pool(6) as pool: print(max(pool.map(spin, range(6), chunksize=1)))"
    )
    assert await session.output("import os; os.nice(0)") == str(os.nice(0))
    assert 1 <= int(await session.output(code)) <= 5
    assert "PermissionError" in (await session.run("os.nice(-1)")).error


@pytest.mark.parametrize(
    "opened",
    [
        pytest.param("tempfile.TemporaryFile(dir='.')", id="deleted but open"),
        pytest.param("os.makedirs(deep := f'{n}' + '/d' * 90) or open(f'{deep}/f', 'wb')", id="deep"),
        pytest.param("[os.mkdir(f'{n}'), open(f'{n}/f', 'wb'), os.chmod(f'{n}', 0)][1]", id="closed"),
    ],
)
async def test_files_count_towards_the_disk_limit_wherever_they_are(run, tmp_path, opened):
    code = (
        "import os, tempfile, time\n"
        f"files = [{opened} for n in range(4)]\n"
        "for file in files: file.write(bytes(1 << 20)); file.flush()\n"
        "time.sleep(10)"
    )
    assert (await run(code, disk_mb=2)).failure == "disk"
    assert sum(file.stat().st_size for file in (tmp_path / "workspaces").rglob("f")) <= 2 << 20


async def test_a_program_that_cannot_be_read_hides_no_files(run):
    """As root, the host sees them. Otherwise it takes them to be too large."""
    hold = (
        "import tempfile, time; f = tempfile.TemporaryFile(dir='.'); f.write(bytes(15 << 20)); time.sleep(10)"
    )
    code = (
        "import os, shutil, subprocess, sys\n"
        "os.chmod(shutil.copy(sys.executable, '/tmp/closed'), 0o111)\n"
        f"line = [sys.executable, '-S', '-c', {hold!r}]\n"
        "for each in [subprocess.Popen(line, executable='/tmp/closed') for _ in range(2)]: each.wait()"
    )
    assert (await run(code, disk_mb=20)).failure == "disk"


async def test_a_cell_cannot_open_its_files_to_other_users(session, tmp_path):
    await session.output("import os; os.chmod('.', 0o777)")
    assert (tmp_path / "workspaces").stat().st_mode & 0o077 == 0


async def test_a_cell_runs_under_the_filter_and_so_does_what_it_starts(session):
    assert await session.output("import os; os.system('grep Seccomp: /proc/self/status');") == "Seccomp:\t2"
    code = "import ctypes; libc = ctypes.CDLL(None, use_errno=True)\nlibc.unshare(0), ctypes.get_errno()"
    assert await session.output(code) == f"(-1, {errno.ENOSYS})"
    assert "not implemented" in (await session.run("os.memfd_create('unseen')")).error


@pytest.mark.slow
async def test_libraries_threads_and_processes_work_under_the_filter(session):
    assert await session.output(LIBRARIES) == "10000"
