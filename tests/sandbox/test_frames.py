"""The bridge's frames: any JSON value, cut anywhere, and whatever else arrives in their place."""

import asyncio
import itertools
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from agents.sandbox.cells import MAX_FRAME
from agents.sandbox.kernel import Kernel
from tests.sandbox.session import STUBS

seeded = settings(derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck))
TEXT = st.text(max_size=8) | st.sampled_from(["\n", "\r\n", "\u2028", "\0", "😀", '"}\n{"', "\\ud800", "é"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXT, inner, max_size=4),
    max_leaves=10,
)
CUTS = st.lists(st.integers(1, 300), min_size=1, max_size=6)


class Wire:
    """Stands at the far end of a kernel's pipes. It sends `script(cell)` in pieces of the sizes in `cuts`."""

    check_seconds = 3600

    def __init__(self, script, cuts):
        self.script, self.cuts = script, itertools.cycle(cuts)
        self.stream = asyncio.StreamReader()
        self.stream.feed_data(line(kind="ready"))

    async def spawn(self):
        return self

    async def read(self):
        return await self.stream.read(next(self.cuts))

    async def write(self, data):
        for frame in map(json.loads, data.splitlines()):
            if frame["kind"] == "run":
                self.stream.feed_data(self.script(frame["cell"]))

    async def kill(self):
        return ""

    async def play(self):
        calls = []

        async def call(tool, arguments):
            calls.append(arguments["value"])

        kernel = Kernel(self)
        result = await kernel.perform("run", "", [], call, 30, 1000)
        await kernel.end()
        return result, calls


def line(**frame):
    return json.dumps(frame, ensure_ascii=False).encode() + b"\n"


def call_line(cell, value):
    return line(kind="call", cell=cell, number=0, tool="shop.echo", arguments={"value": value})


def done_line(cell):
    return line(kind="done", cell=cell, output="fin", error=None, failure=None, runaway=False)


def play(script, cuts):
    async def played():
        return await Wire(script, cuts).play()

    return asyncio.run(played())


@settings(seeded, max_examples=60)
@given(st.lists(VALUES, max_size=4), CUTS)
def test_calls_arrive_whole_and_in_order_however_the_stream_is_cut(values, cuts):
    result, calls = play(lambda cell: b"".join(call_line(cell, v) for v in values) + done_line(cell), cuts)
    assert (result.output, result.error) == ("fin", None)
    assert json.dumps(calls) == json.dumps(values)


GARBAGE = (
    st.binary(max_size=40)
    | VALUES.map(lambda value: json.dumps(value).encode())
    | st.integers(0, 60).map(lambda size: call_line("cell", 1)[:size])
    | st.sampled_from([b"[" * 5000, b'{"kind":"call"}', b'{"kind":"reply","number":0}', b'{"kind":[]}'])
)


@settings(seeded, max_examples=60)
@given(GARBAGE, CUTS)
def test_garbage_ends_the_kernel_and_nothing_after_it_is_obeyed(garbage, cuts):
    result, calls = play(lambda cell: garbage + b"\n" + call_line(cell, 1) + done_line(cell), cuts)
    assert (result.failure, result.lost, calls) == ("frame", True, [])


def test_a_line_with_no_end_is_given_up_at_the_limit():
    result, _ = play(lambda cell: b"x" * (MAX_FRAME + 1), [1 << 20])
    assert result.failure == "frame"


@pytest.mark.slow
async def test_any_json_value_goes_into_the_jail_and_comes_back_the_same(session):
    loop = asyncio.get_running_loop()

    @settings(seeded, max_examples=40)
    @given(VALUES, st.sampled_from([0, 0, 70_000]))
    def check(value, padding):
        sent, seen = ["é" * padding, value], []

        async def call(tool, arguments):
            seen.append(arguments["value"])
            return sent

        cell = session.sandbox.run("from tools.shop import echo; echo(echo(0));", STUBS, call)
        assert asyncio.run_coroutine_threadsafe(cell, loop).result().error is None
        assert json.dumps(seen) == json.dumps([0, sent])

    await asyncio.to_thread(check)


async def test_arguments_or_a_result_over_the_limit_fail_the_call_and_keep_the_kernel(session):
    async def call(tool, arguments):
        return "x" * MAX_FRAME if arguments["value"] else "half an emoji: \ud83d"

    async def run(code):
        return await session.sandbox.run(code, STUBS, call)

    result = await run("from tools.shop import echo; echo(1)")
    assert "shop.echo was called, but its result is over the limit of 32 MB" in result.error
    assert "arguments are larger than the limit of 32 MB" in (await run(f"echo('x' * {MAX_FRAME})")).error
    assert (await run("echo(0)")).output.strip() == r"'half an emoji: \ud83d'"
