"""The sample company's monitor. It reads the error rates, and sends webhooks as Alertmanager does."""

import asyncio
import secrets
from dataclasses import dataclass, field
from datetime import datetime

import aiohttp

from agents.types import Json, now
from bot.playground.ops import MOST_ERRORS, Ops

ALERT_NAME = "HighErrorRate"
WATCH = "pages"


@dataclass
class Monitor:
    ops: Ops
    secret: str = field(default_factory=lambda: secrets.token_hex(16))
    port: int = 0
    """The bot's, once that is open."""
    firing_since: datetime | None = None
    _checking: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def check(self) -> None:
        """Send a webhook if servers have begun to fail, or have stopped."""
        async with self._checking:
            servers = self.ops.servers()
            failing = [server["name"] for server in servers if server["error_rate"] > MOST_ERRORS]
            if failing and not self.firing_since:
                began = now()
                await self._send("firing", startsAt=began.isoformat())
                self.firing_since = began
            elif self.firing_since and not failing:
                await self._send("resolved", startsAt=self.firing_since.isoformat(), endsAt=now().isoformat())
                self.firing_since = None

    async def _send(self, status: str, **times: str) -> None:
        labels = {"alertname": ALERT_NAME, "service": "shop", "env": "prod", "severity": "page"}
        body: Json = {
            "version": "4",
            "groupKey": ALERT_NAME,
            "status": status,
            "commonAnnotations": {"summary": "Requests to the shop are failing"},
            "alerts": [{"status": status, "labels": labels, **times}],
        }
        url, headers = (
            f"http://127.0.0.1:{self.port}/hooks/{WATCH}",
            {"Authorization": f"Bearer {self.secret}"},
        )
        async with aiohttp.request("POST", url, json=body, headers=headers) as response:
            response.raise_for_status()
