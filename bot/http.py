"""An HTTP server that parts add their routes and health checks to, at any time."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from aiohttp import web

from agents.types import SetupError

Handler = Callable[..., Awaitable[web.StreamResponse]]
"""Takes the request, and each `{part}` of its path by name."""


class Server:
    def __init__(self, port: int) -> None:
        self.port = port
        """Once serving, the port that was taken, which differs when 0 was asked for."""
        self.checks: dict[str, Callable[[], Awaitable[str | None]]] = {}
        """Each says at once what is wrong, if anything. Whoever reaches the port can read it."""
        self._router = web.UrlDispatcher()  # An application's own takes no routes once it serves.

    def route(self, method: str, path: str, handler: Handler) -> None:
        for taken in (method, "HEAD") if method == "GET" else (method,):
            self._router.add_route(taken, path, handler)

    async def health(self, _: web.Request) -> web.Response:
        problems = [f"{name}: {found}" for name, check in [*self.checks.items()] if (found := await check())]
        text = "\n".join(["not ready", *problems]) if problems else "ok"
        return web.Response(status=503 if problems else 200, text=text)

    @asynccontextmanager
    async def serving(self, host: str, explain: Callable[[OSError], str]) -> AsyncIterator[None]:
        """`explain` words the SetupError for an address that cannot be taken."""
        site = web.Application()
        site.router.add_route("*", "/{path:.*}", self._dispatch)
        runner = web.AppRunner(site, access_log=None, shutdown_timeout=3)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, host, self.port).start()
            except OSError as error:
                raise SetupError(explain(error)) from None
            self.port = runner.addresses[0][1]
            yield
        finally:
            await runner.cleanup()

    async def _dispatch(self, request: web.Request) -> web.StreamResponse:
        match = await self._router.resolve(request)
        return await match.handler(request, **match)
