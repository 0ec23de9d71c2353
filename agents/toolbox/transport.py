"""The pipes or HTTP client under one connection to an MCP server."""

import asyncio
import os
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any, TextIO
from urllib.parse import parse_qsl, unquote, urlsplit

import anyio
import httpx2
from mcp.client.streamable_http import streamable_http_client

from agents.sandbox.cells import MAX_FRAME
from agents.toolbox.program import open_program
from agents.toolbox.results import TOO_LARGE
from agents.toolbox.settings import McpServerSettings

SHORTEST_SECRET = 6

http_responses: ContextVar[deque[httpx2.Response]] = ContextVar("http_responses")
"""Collects the response to each POST that a task causes. The SDK's errors leave out its status and body."""


@asynccontextmanager
async def open_transport(
    settings: McpServerSettings, on_stderr: Callable[[str], None], on_exit: Callable[[], None]
) -> AsyncIterator[tuple[Any, Any]]:
    """The streams that `mcp.Client` reads and writes. The callbacks apply to stdio only."""
    if settings.url:
        # Each request has its own deadline, and the stream of notifications may be silent for ever.
        timeout = httpx2.Timeout(30, connect=10, read=None)
        async with (
            httpx2.AsyncClient(
                headers=settings.headers,
                timeout=timeout,
                event_hooks={"response": [_bound_body, _note_response]},
            ) as http,
            streamable_http_client(
                settings.url,
                http_client=http,
                max_sse_event_size=MAX_FRAME,
                keep_open_on_network_error=True,
            ) as streams,
        ):
            yield streams
        return

    async with _line_pipe(on_stderr) as stderr, open_program(settings, stderr, on_exit) as streams:
        yield streams


async def _bound_body(response: httpx2.Response) -> None:
    """The SDK bounds the events of a stream, but reads any other body whole."""
    if response.headers.get("content-type", "").lower().startswith("text/event-stream"):
        return
    pieces = response.aiter_bytes

    async def bounded(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
        size = 0
        async for piece in pieces(*arguments, **options):
            if (size := size + len(piece)) > MAX_FRAME:
                raise httpx2.StreamError(TOO_LARGE)
            yield piece

    vars(response)["aiter_bytes"] = bounded


async def _note_response(response: httpx2.Response) -> None:
    if response.request.method == "POST":
        http_responses.get(deque()).append(response)
        if response.is_error and "event-stream" not in response.headers.get("content-type", ""):
            with suppress(httpx2.StreamError, httpx2.RequestError):
                await response.aread()


class _Lines(asyncio.Protocol):
    def __init__(self, on_line: Callable[[str], None]) -> None:
        self.on_line = on_line
        self.rest = b""
        self.ended = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        *lines, rest = (self.rest + data).split(b"\n")
        self.rest = rest[:65536]
        for line in lines:
            if line.strip():
                self.on_line(line.decode(errors="replace").strip())

    def connection_lost(self, exc: Exception | None) -> None:
        self.data_received(b"\n")
        self.ended.set()


@asynccontextmanager
async def _line_pipe(on_line: Callable[[str], None]) -> AsyncIterator[TextIO]:
    read_end, write_end = os.pipe()
    pipe, lines = await asyncio.get_running_loop().connect_read_pipe(
        lambda: _Lines(on_line), os.fdopen(read_end, "rb")
    )
    try:
        with os.fdopen(write_end, "w") as file:
            yield file
    finally:
        # A server's last words are the ones that explain its exit.
        with anyio.move_on_after(0.5, shield=True):
            await lines.ended.wait()
        pipe.close()


def secrets_of(settings: McpServerSettings) -> list[str]:
    """Every part of the settings that may be a credential, longest first."""
    url = urlsplit(settings.url or "")
    secrets = {url.query, url.username or "", *(value for _, value in parse_qsl(url.query))}
    secrets |= {segment for segment in url.path.split("/") if len(segment) >= 12}
    secrets |= {part for value in settings.headers.values() for part in (value, value.rpartition(" ")[2])}
    secrets |= {value for value in settings.env.values() if not value.startswith("/")}
    secrets = {secret for secret in secrets if len(secret) >= SHORTEST_SECRET}
    if url.password:
        secrets.add(url.password)
    return sorted(secrets | {unquote(secret) for secret in secrets}, key=len, reverse=True)
