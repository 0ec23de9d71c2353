"""An MCP server at a URL: the SDK's transport, with a limit on replies."""

from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from contextvars import ContextVar
from typing import Any

import httpx2
from mcp.client.streamable_http import streamable_http_client

from agents.sandbox.cells import MAX_FRAME
from agents.sandbox.in_flight import Share, call_share
from agents.toolbox.mcp.failures import TOO_LARGE

http_responses: ContextVar[deque[httpx2.Response]] = ContextVar("http_responses")
"""Collects the response to each POST that a task causes. The SDK's errors leave out its status and body."""


@asynccontextmanager
async def open_http(
    url: str, headers: dict[str, str], auth: httpx2.Auth | None = None
) -> AsyncIterator[tuple[Any, Any]]:
    # Each request has its own deadline, and the stream of notifications may be silent for ever.
    timeout = httpx2.Timeout(30, connect=10, read=None)
    hooks = {"response": [_bound_body, _note_response]}
    async with (
        httpx2.AsyncClient(headers=headers, auth=auth, timeout=timeout, event_hooks=hooks) as http,
        streamable_http_client(
            url, http_client=http, max_sse_event_size=MAX_FRAME, keep_open_on_network_error=True
        ) as streams,
    ):
        yield streams


async def _bound_body(response: httpx2.Response) -> None:
    """The SDK bounds each event of a stream, but reads any other body whole."""
    is_stream = response.headers.get("content-type", "").lower().startswith("text/event-stream")
    pieces = response.aiter_bytes

    async def bounded(*arguments: Any, **options: Any) -> AsyncIterator[bytes]:
        size, call = 0, call_share.get()
        share = call or Share()
        try:
            async for piece in pieces(*arguments, **options):
                if (size := size + len(piece)) > MAX_FRAME and not is_stream:
                    raise httpx2.StreamError(TOO_LARGE)
                await share.read_on(size)
                yield piece
        finally:
            if call is None or call.ended:
                share.release()
        # A cycle would keep the body until the next full collection.
        vars(response).pop("aiter_bytes", None)

    vars(response)["aiter_bytes"] = bounded


async def _note_response(response: httpx2.Response) -> None:
    if response.request.method == "POST":
        http_responses.get(deque()).append(response)
        if response.is_error and "event-stream" not in response.headers.get("content-type", ""):
            with suppress(httpx2.StreamError, httpx2.RequestError):
                await response.aread()
