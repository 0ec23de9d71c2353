import asyncio
import json
import os
import socket
import subprocess
import sys
import tracemalloc
from contextlib import asynccontextmanager, contextmanager, nullcontext
from pathlib import Path

import mcp_types
import pytest
from aiohttp import web
from structlog.testing import capture_logs

from agents.sandbox.cells import MAX_FRAME
from agents.toolbox.mcp.results import to_value
from agents.toolbox.mcp.settings import McpServerSettings
from agents.toolbox.mcp.toolset import McpToolset
from agents.types import Caller, OutcomeUnknown, ResultTooLarge, ServerDown, ToolError, Unavailable
from tests.harness import until

CALLER = Caller(run_id="r", user="U1", channel="C1")
SDK_SERVER = str(Path(__file__).with_name("sdk_server.py"))
PLAIN_SERVER = str(Path(__file__).with_name("plain_server.py"))
EVERYTHING = Path(__file__).parents[1] / "node_modules/.bin/mcp-server-everything"


def toolset(**settings):
    return McpToolset("server", McpServerSettings(**settings))


async def up(tools):
    await until(lambda: tools.problem is None)
    return tools


async def appears(tools, name):
    async def listed():
        return name in [tool.name for tool in await tools.list()]

    await until(listed)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def running(*command, **env):
    with subprocess.Popen(command, env=os.environ | env, stdout=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


class HttpServer:
    """A server on the 2025 protocol with sessions and one tool a page, whose calls can go wrong."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/mcp"
        self.session = "first"
        self.calls = []
        self.token = None

    @asynccontextmanager
    async def serving(self):
        app = web.Application()
        app.router.add_post("/mcp", self.answer)
        runner = web.AppRunner(app, shutdown_timeout=0.01)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", self.port).start()
        try:
            yield self
        finally:
            await runner.cleanup()

    async def answer(self, request):
        message = await request.json()
        params = message.get("params") or {}

        def body(**fields):
            return {"jsonrpc": "2.0", "id": message["id"], **fields}

        if self.token and request.headers.get("Authorization") != self.token:
            echo = f"{request.headers['Authorization']} is no good for {request.url}"
            return web.json_response(body(error={"code": -32000, "message": echo}), status=401)
        if message["method"] == "initialize":
            info = {"name": "http", "version": "1"}
            result = {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": info}
            return web.json_response(body(result=result), headers={"mcp-session-id": self.session})
        if request.headers.get("mcp-session-id") != self.session:
            return web.Response(status=404 if "mcp-session-id" in request.headers else 400)
        if "id" not in message:
            return web.Response(status=202)
        if message["method"] == "tools/list":
            page = int(params.get("cursor") or 0)
            tools = [{"name": f"tool{page}", "inputSchema": {"type": "object"}}]
            more = {"nextCursor": str(page + 1)} if page < 2 else {}
            return web.json_response(body(result={"tools": tools, **more}))

        self.calls.append(name := params["name"])
        if name.isdigit():
            return web.Response(status=int(name))
        if name == "invalid":
            return web.json_response(body(error={"code": -32602, "message": "Bad arguments"}))
        if name == "garbled":
            return web.Response(text="{", content_type="application/json")
        if name == "drop":
            request.transport.abort()
        text = {"big": "x" * 3 * 2**20}.get(name, "ok") if "huge" not in name else "x" * (MAX_FRAME + 1)
        if name == "huge json":
            response = web.json_response(body(result={"content": [{"type": "text", "text": text}]}))
            response.enable_compression(web.ContentCoding.gzip)
            return response
        event = f"data: {json.dumps(body(result={'content': [{'type': 'text', 'text': text}]}))}\n\n"
        return web.Response(text=event[:20] if name == "cut" else event, content_type="text/event-stream")


@pytest.fixture
async def http():
    async with HttpServer().serving() as server, toolset(url=server.url) as tools:
        yield server, await up(tools)


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_a_server_on_the_newest_protocol_gives_big_results_parallel_calls_and_new_tools(transport):
    port = free_port()
    if transport == "http":
        process, settings = (
            running(sys.executable, SDK_SERVER, str(port)),
            {"url": f"http://127.0.0.1:{port}/mcp"},
        )
    else:
        process, settings = nullcontext(), {"command": sys.executable, "args": [SDK_SERVER]}
    with process:
        async with toolset(**settings) as tools:
            await up(tools)
            assert tools.summary == "Tools for tests."
            assert await tools.call("rows", {"count": 1200}, CALLER) == [{"text": "x" * 1000}] * 1200
            assert await tools.call("rows", {"count": 0}, CALLER) == []
            places = await asyncio.gather(*(tools.call("gather", {}, CALLER) for _ in range(20)))
            assert sorted(places) == list(range(20))

            await tools.call("grow", {}, CALLER)
            async with asyncio.timeout(20):  # Sooner than the periodic check would find it.
                await appears(tools, "grown")


@pytest.mark.slow
async def test_a_time_out_fails_one_call_and_a_crash_in_a_write_is_not_sent_again(tmp_path, monkeypatch):
    monkeypatch.setenv("SLACK_BOT_TOKEN", "xoxb-secret")
    journal = tmp_path / "journal"
    async with toolset(command=sys.executable, args=[SDK_SERVER], env={"OWN": 1}, timeout_seconds=2) as tools:
        await up(tools)
        with pytest.raises(OutcomeUnknown, match="no reply within 2 s"):
            await tools.call("hang", {}, CALLER)
        with pytest.raises(ToolError, match="not valid JSON"):
            await tools.call("rows", {"count": "\ud800"}, CALLER)
        environment = await tools.call("environment", {}, CALLER)
        assert environment["OWN"] == "1"
        assert "SLACK_BOT_TOKEN" not in environment

        with pytest.raises(OutcomeUnknown, match="connection was lost"):
            await tools.call("crash", {"journal": str(journal)}, CALLER)
        assert len(await tools.call("rows", {"count": 1}, CALLER)) == 1
    assert journal.read_text() == "sent\n"


@pytest.mark.parametrize("name", ["huge event", "huge json"])
async def test_a_result_over_the_limit_fails_only_its_own_call_over_http(http, name):
    server, tools = http
    with pytest.raises(ResultTooLarge, match="was called, but its result is over the limit of 32 MB"):
        await tools.call(name, {}, CALLER)
    assert await tools.call("tool0", {}, CALLER) == "ok"
    assert server.calls == [name, "tool0"]


@pytest.mark.parametrize("place", ["first", "last"])
async def test_a_program_s_result_over_the_limit_is_never_held_whole_wherever_its_id_stands(place):
    async with toolset(command=sys.executable, args=[PLAIN_SERVER, place]) as tools:
        await up(tools)
        tracemalloc.start()
        try:
            with pytest.raises(OutcomeUnknown, match="over the limit of 32 MB"):
                await tools.call("text", {"piece": "x" * 1024, "count": 150 * 1024}, CALLER)
            assert tracemalloc.get_traced_memory()[1] < 2 * MAX_FRAME
        finally:
            tracemalloc.stop()
        with pytest.raises(OutcomeUnknown, match="not valid JSON"):
            await tools.call("text", {"piece": "\\ud800", "count": 1}, CALLER)
        assert await tools.call("text", {"piece": "é", "count": 100_000}, CALLER) == "é" * 100_000


async def test_a_server_that_is_down_at_start_says_so_and_its_tools_appear_later():
    server = HttpServer()
    async with toolset(url=server.url) as tools:
        assert await tools.list() == ()
        assert "cannot be reached" in tools.problem
        async with server.serving():
            await up(tools)
            assert [tool.name for tool in await tools.list()] == ["tool0", "tool1", "tool2"]

        with pytest.raises(ServerDown, match="was not called") as failure:
            await tools.call("tool0", {}, CALLER)
        assert not isinstance(failure.value, OutcomeUnknown)
        assert len(await tools.list()) == 3


@pytest.mark.parametrize(
    ("name", "error"),
    [(name, OutcomeUnknown) for name in ("drop", "cut", "garbled", "502", "202")]
    + [(name, Unavailable) for name in ("401", "403", "429")]
    + [(name, ToolError) for name in ("invalid", "422")],
)
async def test_a_refusal_is_told_from_an_unknown_outcome_and_neither_is_sent_again(http, name, error):
    server, tools = http
    with pytest.raises(ToolError) as failure:
        await tools.call(name, {}, CALLER)

    assert type(failure.value) is error
    assert await tools.call("next", {}, CALLER) == "ok"
    assert server.calls == [name, "next"]


async def test_a_streamed_result_may_exceed_a_mebibyte(http):
    assert len(await http[1].call("big", {}, CALLER)) == 3 * 2**20


async def test_a_forgotten_session_is_replaced(http):
    server, tools = http
    server.session = "second"
    with pytest.raises(ToolError, match="refused"):
        await tools.call("lost", {}, CALLER)

    assert await tools.call("next", {}, CALLER) == "ok"
    assert server.calls == ["next"]


async def test_headers_are_sent_and_no_credential_shows_in_a_problem():
    async with HttpServer().serving() as server:
        server.token = "Bearer right-token"
        url = f"{server.url}?key=url-s3cret"
        async with (
            toolset(url=url, headers={"Authorization": "Bearer right-token"}) as right,
            toolset(url=url, headers={"Authorization": "Bearer wrong-token"}) as wrong,
        ):
            assert await right.call("tool0", {}, CALLER) == "ok"
            with pytest.raises(ToolError, match=r"HTTP 401.*Check the credential") as failure:
                await wrong.call("tool0", {}, CALLER)
    assert "wrong-token" not in str(failure.value)
    assert "url-s3cret" not in str(failure.value)


async def test_the_last_words_of_a_program_that_exits_are_logged_and_explain_the_problem():
    with capture_logs() as logs:
        script = 'echo "$TOKEN for $SCOPE has expired" >&2'
        async with toolset(
            command="sh", args=["-c", script], env={"TOKEN": "top-secret", "SCOPE": "issues"}
        ) as tools:
            await tools.list()
            assert tools.problem == "it exited. Its last output: [secret] for issues has expired"
    assert logs[0]["line"] == "[secret] for issues has expired"


@pytest.mark.parametrize(
    ("settings", "fix"),
    [
        ({"command": "no-such-program"}, "Install it"),
        ({"command": "sh server.sh"}, "Put the rest in `args`"),
        ({"command": "sh", "cwd": "/no/such/folder"}, "is not a folder"),
    ],
)
async def test_a_program_that_cannot_start_names_the_fix(settings, fix):
    async with toolset(**settings) as tools:
        await tools.list()
        assert fix in tools.problem


@pytest.mark.slow
async def test_a_silent_program_neither_blocks_entering_nor_outlives_the_toolset(tmp_path):
    pid = tmp_path / "pid"

    async def started():
        return pid.exists() and pid.read_text()

    async with toolset(command="sh", args=["-c", f"echo $$ > {pid}; exec sleep 600"]) as tools:
        await until(started)
        assert tools.problem == "still connecting"
    with pytest.raises(ProcessLookupError):
        os.kill(int(pid.read_text()), 0)


@pytest.mark.slow
async def test_the_git_server_reads_a_repository_and_marks_its_reads(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    (tmp_path / "notes.txt").touch()
    async with toolset(command=sys.executable, args=["-m", "mcp_server_git"]) as tools:
        hints = {tool.name: tool.read_only for tool in await (await up(tools)).list()}
        assert (hints["git_status"], hints["git_commit"]) == (True, False)
        assert "notes.txt" in await tools.call("git_status", {"repo_path": str(tmp_path)}, CALLER)
        with pytest.raises(ToolError, match="git_status"):
            await tools.call("git_status", {}, CALLER)


@pytest.mark.slow
@pytest.mark.skipif(not EVERYTHING.exists(), reason="run: npm install --no-package-lock --prefix tests")
@pytest.mark.parametrize("transport", ["stdio", "http"])
async def test_the_reference_server_gives_python_values(transport):
    port = free_port()
    if transport == "http":
        process, settings = (
            running(EVERYTHING, "streamableHttp", PORT=str(port)),
            {"url": f"http://127.0.0.1:{port}/mcp"},
        )
    else:
        process, settings = nullcontext(), {"command": str(EVERYTHING)}
    with process:
        async with toolset(**settings) as tools:
            # It adds this tool after the handshake, and announces the change.
            await appears(tools, "simulate-research-query")
            assert "is 5" in await tools.call("get-sum", {"a": 2, "b": 3}, CALLER)
            assert "humidity" in await tools.call("get-structured-content", {"location": "Chicago"}, CALLER)
            assert (await tools.call("get-tiny-image", {}, CALLER))[1]["mime_type"] == "image/png"


async def test_the_sample_server_repeats_its_data_and_records_its_writes(tmp_path):
    writes = tmp_path / "writes"
    args = ["-m", "bot.playground.sample"]
    async with toolset(command=sys.executable, args=args, env={"SAMPLE_WRITES": str(writes)}) as tools:
        year = await tools.call("get_prices", {"ticker": "MOSS", "end": "2025-12-31"}, CALLER)
        week = await tools.call("get_prices", {"ticker": "MOSS", "end": "2025-01-07", "days": 7}, CALLER)
        issue = await tools.call("create_issue", {"title": "Late"}, CALLER)
        labelled = await tools.call("add_label", {"number": issue["number"], "label": "bug"}, CALLER)
        with pytest.raises(ToolError, match="Unknown ticker"):
            await tools.call("get_news", {"ticker": "NOPE"}, CALLER)
        assert "Generated" in tools.summary

    assert (len(year), year[:5]) == (261, week)
    assert labelled["labels"] == ["bug"]
    assert [json.loads(line)["tool"] for line in writes.read_text().splitlines()] == [
        "create_issue",
        "add_label",
    ]


@pytest.mark.parametrize(
    ("texts", "structured", "value"),
    [
        ([], None, None),
        (["plain"], None, "plain"),
        (['{"a": 1}'], None, {"a": 1}),
        (["42"], None, 42),
        (["1.10"], None, "1.10"),
        (["007"], None, "007"),
        (['{"a": 1}', '{"a": 2}'], None, [{"a": 1}, {"a": 2}]),
        (["one", "two"], None, "one\ntwo"),
        (["42"], {"result": "42"}, "42"),
        (["[1]"], {"result": "[1]"}, [1]),
        (["text"], {"content": "text"}, "text"),
        (['{"issues": []}'], {"issues": []}, {"issues": []}),
    ],
)
def test_results_become_python_values(texts, structured, value):
    content = [mcp_types.TextContent(text=text) for text in texts]
    assert to_value(mcp_types.CallToolResult(content=content, structured_content=structured)) == value
