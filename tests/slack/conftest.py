import pytest

from bot.slack.connection import connect
from bot.slack.outbound import progress
from bot.slack.settings import AccessSettings, SlackSettings


@pytest.fixture
def restart(workspace):
    """A connection of its own, which remembers nothing of any other."""
    settings = SlackSettings(port=0, api_url=workspace.api_url)
    return lambda: connect(settings, AccessSettings(), workspace.environ)


@pytest.fixture
async def slack(restart):
    async with restart() as slack:
        yield slack


@pytest.fixture
def quick_clock(monkeypatch):
    monkeypatch.setattr(progress, "EDIT_SECONDS", 0.05)
    monkeypatch.setattr(progress, "CLOCK_SECONDS", 0.2)
