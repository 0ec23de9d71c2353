import os
import re
import runpy
import threading
from contextlib import AsyncExitStack

import pytest

from bot.app import serving
from bot.config import load
from bot.setup import starter
from tests.guides.following import DOCS, Reader, add_to, blocks_of

PRACTICE = runpy.run_path(str(DOCS / "guides/practice_api.py"))


@pytest.fixture
def folder(tmp_path, model, workspace, configure, restored_environment):
    """As setup.md leaves it, but with stand-ins for Slack and the model."""
    folder = tmp_path / "bot"
    starter.write(folder / "dayshift.yaml")
    settings = f"slack:\n  port: 0\n  api_url: {workspace.api_url}\nmodel:\n  base_url: {model.url}\n"
    add_to(folder / "dayshift.yaml", settings)
    configure(data_dir=folder / ".dayshift")  # For its database, which has the tables already.
    return folder


@pytest.fixture
def read(folder, workspace):
    """`read(name)` gives a reader of that guide. Every block of it must have been followed by the test's end."""
    readers = []

    def read(name, without=None):
        page = (DOCS / f"guides/{name}.md").read_text(encoding="utf-8")
        if without:
            page, found = re.subn(rf"(?ms)^## {without}\n.*?(?=^## )", "", page)
            assert found
        readers.append(Reader(page, blocks_of(page), folder, workspace))
        return readers[-1]

    yield read
    assert [block for reader in readers for block in reader.blocks] == []


@pytest.fixture
async def restart(folder, workspace):
    """`await restart()` is `dayshift serve`, on the files as they now are."""
    before = set(os.environ)
    async with AsyncExitStack() as stack:

        async def restart():
            await stack.aclose()
            for name in re.findall(r"(?m)^(\w+)=", (folder / ".env").read_text()):
                if name not in before:
                    os.environ.pop(name, None)
            config = load(folder / "dayshift.yaml")
            return await stack.enter_async_context(serving(config, workspace.environ))

        yield restart


@pytest.fixture
def deploys():
    with PRACTICE["Deploys"](0) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def practise(read, deploys):
    """As `read`, for a guide that uses the practice API."""

    def practise(name):
        reader = read(name)
        reader.addresses[f"http://127.0.0.1:{PRACTICE['PORT']}"] = f"http://127.0.0.1:{deploys.server_port}"
        reader.typed = re.search(r"key is\s+`(.+?)`", reader.page)[1] + "\n"
        return reader

    return practise
