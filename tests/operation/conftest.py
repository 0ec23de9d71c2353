import pytest

from agents import secrets


@pytest.fixture(autouse=True)
def no_secret_outlives_its_test(monkeypatch):
    monkeypatch.setattr(secrets, "_known", [])
    monkeypatch.setattr(secrets, "_suspects", [])
