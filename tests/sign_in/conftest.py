import pytest

from tests.sign_in.provider import open_provider


@pytest.fixture(autouse=True)
def secret_key(monkeypatch):
    monkeypatch.setenv("DAYSHIFT_SECRET_KEY", "first-key-0123456789-0123456789-01")


@pytest.fixture
async def provider():
    async with open_provider() as provider:
        yield provider
