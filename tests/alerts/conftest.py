import pytest

from bot.schedules import scheduler, showing
from bot.schedules.alerts import store


@pytest.fixture
def monitor(workspace):
    return workspace.add_user("Monitor", app=True)


@pytest.fixture
def quick(monkeypatch):
    """No pause between beats, posts and edits, for the tests that are not about those."""
    monkeypatch.setattr(scheduler, "BEAT_SECONDS", 0.3)
    monkeypatch.setattr(store, "EDIT_SECONDS", 0)
    monkeypatch.setattr(showing, "POST_SECONDS", 0)
    monkeypatch.setattr(showing, "COUNT_SECONDS", 0)
