"""Loopback is no defence against a browser: any page may send requests there, or point its own name at it."""

import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web
from aiohttp.typedefs import Handler


@asynccontextmanager
async def served(app: web.Application, port: int | socket.socket = 0) -> AsyncIterator[str]:
    """Yields its address. `port` may be a socket that already holds one."""
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
    await runner.setup()
    try:
        if isinstance(port, int):
            await web.TCPSite(runner, "127.0.0.1", port).start()
        else:
            await web.SockSite(runner, port).start()
        yield f"http://127.0.0.1:{runner.addresses[0][1]}"
    finally:
        await runner.cleanup()


def is_named_as_local(request: web.Request) -> bool:
    """False after DNS rebinding, when the Host is still the other page's name."""
    return request.headers.get("Host", "").partition(":")[0] in ("127.0.0.1", "localhost")


@web.middleware
async def no_browsers(request: web.Request, handler: Handler) -> web.StreamResponse:
    if not is_named_as_local(request) or "Origin" in request.headers or "Sec-Fetch-Site" in request.headers:
        raise web.HTTPForbidden(text="This address is for the bot. Use the one that `dayshift demo` printed.")
    return await handler(request)
