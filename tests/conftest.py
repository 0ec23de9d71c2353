import gc
import os
from contextlib import AsyncExitStack

import pytest
import structlog

from agents.types import now
from bot.app import running, serving
from bot.data import open_database
from bot.playground.model import ScriptedModel
from bot.playground.slack.workspace import open_workspace
from tests.harness import Harness, RecordingView, make_config
from tests.processes import serve_process
from tests.replicas.postgres import postgres, postgres_url
from tests.sandbox.modal_stand_in import modal_service

__all__ = ["modal_service", "postgres", "postgres_url", "serve_process"]


def pytest_configure():
    gc.freeze()  # Or each full collection searches all that was imported.
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"postgres", "page"} & set(item.fixturenames) or "postgres" in item.name.partition("[")[2]:
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def no_real_services(request, monkeypatch):
    """Only a `live` test may see the developer's own keys."""
    if not request.node.get_closest_marker("live"):
        for name in list(os.environ):
            if name.startswith(
                ("ANTHROPIC_", "OPENAI_", "SLACK_", "MODAL_TOKEN", "LANGSMITH_", "LANGCHAIN_")
            ):
                monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def usual_logging():
    """A command that a test runs in this process sets the level for all later tests."""
    structlog.reset_defaults()


@pytest.fixture
async def model():
    async with ScriptedModel() as scripted:
        yield scripted
    assert scripted.refused == []


@pytest.fixture
def database_url():
    """SQLite. A module that overrides this with `postgres_url` runs on Postgres."""
    return


@pytest.fixture
async def start(tmp_path, model, database_url):
    """`await start(**config)` runs the real app with no Slack. Starting again is a restart."""
    async with AsyncExitStack() as stack:
        view = RecordingView()

        async def start(**settings):
            await stack.aclose()
            config = make_config(tmp_path, model, **{"database_url": database_url} | settings)
            runs = await stack.enter_async_context(running(config, {"test": view}, "test"))
            return Harness(runs, view, tmp_path)

        yield start


@pytest.fixture
async def workspace():
    async with open_workspace() as workspace:
        yield workspace


@pytest.fixture
async def serve(tmp_path, model, workspace, database_url):
    """`await serve(**config)` runs the real bot on the local workspace. Serving again is a restart."""
    async with AsyncExitStack() as stack:

        async def serve(mode="socket", clock=now, **settings):
            await stack.aclose()
            slack = {"mode": mode, "host": "127.0.0.1", "port": 0, "api_url": workspace.api_url}
            config = make_config(tmp_path, model, slack=slack, **{"database_url": database_url} | settings)
            bot = await stack.enter_async_context(serving(config, workspace.environ, clock=clock))
            if mode == "http":
                workspace.events.request_url = f"http://127.0.0.1:{bot.slack.port}/slack/events"
            return bot

        yield serve


@pytest.fixture
def database(tmp_path, model, database_url):
    with open_database(make_config(tmp_path, model, database_url=database_url)) as database:
        yield database
