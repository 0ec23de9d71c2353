import shutil
import textwrap

import pytest

from bot.playground.demo import EXAMPLE_RUNBOOKS
from bot.playground.ops import Ops


@pytest.fixture
async def ops():
    async with Ops(start_seconds=0).running() as running:
        yield running


@pytest.fixture
def runbook(tmp_path):
    """The examples are there, and `runbook(name, source)` adds one."""
    shutil.copytree(EXAMPLE_RUNBOOKS, tmp_path / "runbooks")
    return lambda name, source: (tmp_path / "runbooks" / f"{name}.py").write_text(textwrap.dedent(source))


@pytest.fixture
def reads(ops):
    """The paths that were read."""
    paths = []

    async def note(request):
        if request.method == "GET":
            paths.append(request.path)

    ops.on_request = note
    return paths


@pytest.fixture
async def bot(start, ops, runbook):
    return await start(apis={"ops": ops.settings})
