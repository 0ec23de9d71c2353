"""The sample company's REST service: its web servers, what each runs, and how they are doing."""

import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from aiohttp import web

from agents.types import Json, now
from bot.playground.loopback import no_browsers, served

DOCUMENT = Path(__file__).with_name("ops.yaml")
FIRST_VERSION, FAULTY_VERSION = "1.4", "1.6"
"""Servers on the faulty one fail many of their requests."""
FIRST_SERVERS = ("web-1", "web-2", "web-3")
MOST_ERRORS = 0.05
"""A server that fails more than this share of its requests is failing."""


async def _nothing(change: Json) -> None:
    pass


@dataclass
class Ops:
    versions: dict[str, str] = field(default_factory=lambda: {f"web-{n}": FIRST_VERSION for n in range(1, 9)})
    start_seconds: float = 4
    """How long a service takes to be healthy after a restart, and a server after the faulty version."""
    healthy_at: dict[str, float] = field(default_factory=lambda: {"api": 0.0, "worker": 0.0})
    changes: list[tuple[str, ...]] = field(default_factory=list)
    """Every write that arrived, in order."""
    deploys: list[Json] = field(default_factory=list)
    recovers_at: dict[str, float] = field(default_factory=dict)
    on_request: Callable[[web.Request], Awaitable[None]] = _nothing
    """Called when a request has been carried out, and before it is answered."""
    url: str = ""

    @property
    def settings(self) -> dict[str, Json]:
        """Its entry under `apis`."""
        return {"url": self.url, "openapi": str(DOCUMENT), "notes": "A made-up company's servers."}

    def servers(self) -> list[Json]:
        return [self._get_server(name, None) for name in self.versions]

    def ship_fault(self) -> None:
        """Put the faulty version on a few servers, as the company's pipeline would."""
        for name in FIRST_SERVERS:
            self._install(name, FAULTY_VERSION)

    def undo_fault(self) -> None:
        """Make every server well at once."""
        for name, version in self.versions.items():
            if version == FAULTY_VERSION:
                self._install(name, FIRST_VERSION)
        self.recovers_at.clear()

    @asynccontextmanager
    async def running(self) -> AsyncIterator["Ops"]:
        app = web.Application(middlewares=[no_browsers])
        routes = {
            ("GET", "/servers"): self._list_servers,
            ("GET", "/servers/{name}"): self._get_server,
            ("POST", "/servers/{name}/deploy"): self._deploy,
            ("GET", "/deploys"): self._list_deploys,
            ("GET", "/services/{name}"): self._get_service,
            ("POST", "/services/{name}/restart"): self._restart,
        }
        for (method, path), handler in routes.items():
            app.router.add_route(method, path, self._answering(handler))
        async with served(app) as self.url:
            yield self

    def _answering(
        self, handler: Callable[[str, Json], Json]
    ) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def answer(request: web.Request) -> web.Response:
            name = request.match_info.get("name", "")
            body = await request.json() if request.can_read_body else None
            try:
                result = handler(name, body)
            except KeyError:
                return web.json_response({"error": f"There is no {name}."}, status=404)
            await self.on_request(request)
            return web.json_response(result)

        return answer

    def _list_servers(self, name: str, body: Json) -> Json:
        return self.servers()

    def _get_server(self, name: str, body: Json) -> Json:
        version = self.versions[name]
        is_failing = version == FAULTY_VERSION or time.monotonic() < self.recovers_at.get(name, 0)
        return {"name": name, "version": version, "error_rate": 0.31 if is_failing else 0.002}

    def _deploy(self, name: str, body: Json) -> Json:
        deploy = self._install(name, body["version"])
        self.changes.append(("deploy", name, body["version"]))
        return deploy

    def _install(self, name: str, version: str) -> Json:
        previous, self.versions[name] = self.versions[name], version
        if previous == FAULTY_VERSION:
            self.recovers_at[name] = time.monotonic() + self.start_seconds
        deploy = {"name": name, "version": version, "previous": previous}
        self.deploys.append(deploy | {"at": now().isoformat()})
        return deploy

    def _list_deploys(self, name: str, body: Json) -> Json:
        return self.deploys

    def _get_service(self, name: str, body: Json) -> Json:
        return {"name": name, "healthy": time.monotonic() >= self.healthy_at[name]}

    def _restart(self, name: str, body: Json) -> Json:
        self._get_service(name, None)
        self.healthy_at[name] = time.monotonic() + self.start_seconds
        self.changes.append(("restart", name))
        return {"job": len(self.changes), "service": name}
