"""Running a team's own queries and runbooks for a report, as reads."""

import ast
import asyncio
import inspect
import io
import sys
from collections.abc import Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, redirect_stdout
from datetime import date, datetime
from typing import Any

from ..bridge import ToolError
from ..scripts.passes import call_main, main_of, own_namespace

PAUSES = ("run:wait", "run:look", "run:approve")


@contextmanager
def only_reading() -> Iterator[None]:
    """Inside, a write or a pause raises ToolError, whatever the run has been granted."""
    bridge = vars(sys.modules["tools"])["__call_host__"].__self__
    usual = bridge.call

    def call(tool: str, arguments: Mapping[str, object]) -> "Future[Any]":
        if tool in PAUSES:
            raise ToolError("It pauses, and what a report runs may only read.")
        if not tool.startswith("run:"):
            tool, arguments = "host:read", {"tool": tool, "arguments": arguments}
        sent: Future[Any] = usual(tool, arguments)
        return sent

    bridge.call = call
    try:
        yield
    finally:
        del bridge.call


def run_runbook(
    name: str, args: Mapping[str, Any], times: Mapping[str, datetime], dates: Mapping[str, date]
) -> tuple[str, str]:
    """What it prints, and which its `main` took: "times", "dates" or "". Raises ToolError."""
    offered = {"times": times, "dates": dates}
    asked = {"name": name, "args": args} | {
        kind: {key: value.isoformat() for key, value in values.items()} for kind, values in offered.items()
    }
    runbook = vars(sys.modules["tools"])["__call_host__"]("host:runbook", asked).result()
    tree, printed = ast.parse(runbook["script"]), io.StringIO()
    has_main = main_of(tree) is not None
    with (
        own_namespace("runbook" if has_main else "__main__") as namespace,
        only_reading(),
        redirect_stdout(printed),
    ):
        try:
            exec(compile(tree, f"runbooks/{name}.py", "exec"), namespace)
            result = _awaited(call_main(namespace, runbook["arguments"])) if has_main else None
            if result is not None:
                print(result)
        except ToolError:
            raise
        except SystemExit as end:
            if end.code:
                raise ToolError(f"The runbook {name} exited with {end.code}.") from None
        except Exception as error:
            raise ToolError(f"The runbook {name} failed: {type(error).__name__}: {error}") from None
    return printed.getvalue().strip(), runbook["took"]


def _awaited(result: Any) -> Any:
    """An async `main` gets a thread, since the cell's own may be running a loop."""
    if not inspect.iscoroutine(result):
        return result
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(asyncio.run, result).result()
