import gc
import logging
import os
import shutil
import sys
from contextlib import AsyncExitStack, closing
from pathlib import Path

import pytest
import structlog
from dbos import DBOS

from agents.sandbox.kernel import Kernel
from agents.store.database import Database
from agents.types import now
from bot.app import serving
from bot.data import open_database
from bot.playground.slack.workspace import open_workspace
from bot.running import open_services
from tests.harness import Harness, RecordingView, make_config
from tests.model.strict import StrictModel
from tests.processes import serve_process
from tests.replicas.postgres import postgres, postgres_url
from tests.sandbox.modal_stand_in import modal_service

__all__ = ["modal_service", "postgres", "postgres_url", "serve_process"]


def pytest_configure():
    gc.freeze()  # Or each full collection searches all that was imported.
    gc.set_threshold(50_000)
    logging.getLogger("asyncio").addFilter(is_of_this_test)


def is_of_this_test(record):
    """A provider's client closes itself when it is collected, which may be during a later test's loop."""
    return not all(words in record.getMessage() for words in ("aclose()", "Event loop is closed"))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        slow_fixtures = {"postgres", "mysql_server", "mariadb_server", "page"} & set(item.fixturenames)
        if slow_fixtures or "postgres" in item.name.partition("[")[2]:
            item.add_marker("slow")


@pytest.fixture(autouse=True)
def no_real_services(request, monkeypatch):
    """Only a `live` test may see the developer's own keys, or trust the public certificates."""
    if not request.node.get_closest_marker("live"):
        # Reading those takes each new client a twentieth of a second.
        monkeypatch.delenv("SSL_CERT_FILE", raising=False)
        monkeypatch.setenv("SSL_CERT_DIR", str(Path(__file__).parent))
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
def type_lines(tmp_path, monkeypatch):
    """`type_lines("y", ...)` is what a person types at the terminal, before the input ends."""
    with (tmp_path / "typed").open("w+") as stdin:
        monkeypatch.setattr(sys, "stdin", stdin)
        yield lambda *lines: Path(stdin.name).write_text("".join(f"{line}\n" for line in lines))


@pytest.fixture
async def model():
    async with StrictModel() as scripted:
        yield scripted
    assert scripted.refused == []


@pytest.fixture
def database_url():
    """SQLite. A module that overrides this with `postgres_url` runs on Postgres."""
    return


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    file = tmp_path_factory.mktemp("empty") / "dayshift.db"
    with closing(Database(f"sqlite:///{file}")) as database:
        database.migrate()
        DBOS.migrate(database.url)
    return file


@pytest.fixture
def configure(tmp_path, model, database_url, empty_database, monkeypatch):
    """Makes a config that is quick to start: the tables are there, and pandas is imported only on demand."""
    monkeypatch.setattr(Kernel, "warm", lambda self: None)

    def configure(**settings):
        config = make_config(tmp_path, model, **{"database_url": database_url} | settings)
        if not config.database_url and not config.data_dir.exists():
            config.data_dir.mkdir(mode=0o700, parents=True)
            shutil.copy(empty_database, config.data_dir)
        return config

    return configure


@pytest.fixture
async def start(tmp_path, configure):
    """`await start(**config)` runs the real app with no Slack. Starting again is a restart."""
    async with AsyncExitStack() as stack:
        view = RecordingView()

        async def start(**settings):
            await stack.aclose()
            services = await stack.enter_async_context(
                open_services(configure(**settings), {"test": view}, "test")
            )
            return Harness(services, view, tmp_path)

        yield start


@pytest.fixture
async def workspace():
    async with open_workspace() as workspace:
        yield workspace


@pytest.fixture
async def serve(configure, workspace):
    """`await serve(**config)` runs the real bot on the local workspace. Serving again is a restart."""
    async with AsyncExitStack() as stack:

        async def serve(mode="socket", clock=now, **settings):
            await stack.aclose()
            slack = {"mode": mode, "host": "127.0.0.1", "port": 0, "api_url": workspace.api_url}
            config = configure(slack=slack, **settings)
            bot = await stack.enter_async_context(serving(config, workspace.environ, clock=clock))
            if mode == "http":
                workspace.events.request_url = f"http://127.0.0.1:{bot.slack.port}/slack/events"
            return bot

        yield serve


@pytest.fixture
def database(configure):
    with open_database(configure()) as database:
        yield database


@pytest.fixture
def restored_environment():
    before = dict(os.environ)
    yield
    os.environ.clear()
    os.environ.update(before)
