import json

import pytest

from agents.toolbox.apis import client
from bot.playground.loopback import served
from tests.approvals.shop import DOCUMENT, Shop


@pytest.fixture
async def shop(tmp_path, monkeypatch):
    """Its `apis` is that section of a config."""
    monkeypatch.setattr(client, "RETRY_SECONDS", (0, 0))
    shop = Shop()
    (tmp_path / "shop.json").write_text(json.dumps(DOCUMENT))
    async with served(shop.app) as url:
        shop.apis = {"shop": {"url": url, "openapi": str(tmp_path / "shop.json")}}
        yield shop
