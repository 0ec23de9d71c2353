"""One pass of a script: from its top, with the clock and chance recorded."""

import ast
import datetime
import decimal
import enum
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from .. import placeholder
from ..bridge import Bridge, Frame
from . import appending
from .readings import Readings, replace

PARSERS: dict[str, Callable[[str], object]] = {
    "date": datetime.date.fromisoformat,
    "datetime": datetime.datetime.fromisoformat,
    "decimal": decimal.Decimal,
}
"""For the types of a runbook's parameters that JSON lacks."""


@contextmanager
def own_namespace(name: str = "__main__") -> Iterator[dict[str, Any]]:
    """With none of the variables that the thread's cells have made."""
    earlier, module = sys.modules.get(name), ModuleType(name)
    vars(module)["tools"] = sys.modules["tools"]
    sys.modules[name] = module  # So that pickle and dataclasses can find what it defines.
    try:
        yield vars(module)
    finally:
        sys.modules.pop(name, None)
        if earlier:
            sys.modules[name] = earlier


@contextmanager
def recorded(script: Frame, bridge: Bridge, workspace: Path) -> Iterator[None]:
    readings = Readings(script["readings"])

    def tell_of_readings() -> None:
        """Ahead of each call, whose arguments may hold them."""
        if new := readings.take_new():
            bridge.call("run:readings", {"readings": new})

    with ExitStack() as stack:
        stack.enter_context(appending.undone_and_noted(workspace / f".appended-{script['key']}.json"))
        stack.enter_context(readings.recorded())
        replace(stack, placeholder, "wait_for_writes", lambda: bridge.call("run:writes", {}).result())
        bridge.before_call = tell_of_readings
        stack.callback(setattr, bridge, "before_call", None)
        yield


def main_of(runbook: ast.Module) -> ast.FunctionDef | ast.AsyncFunctionDef | None:
    functions = [node for node in runbook.body if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)]
    return next((function for function in reversed(functions) if function.name == "main"), None)


def call_main(namespace: dict[str, Any], arguments: list[Frame]) -> Any:
    """Call a runbook's `main`. Each argument has a `name`, a `value` and its `kind`."""
    main = namespace["main"]
    values = {each["name"]: _typed(each["value"], each["kind"], namespace) for each in arguments}
    signature = inspect.signature(main)
    given = signature.bind_partial()
    given.arguments.update(values)
    given.apply_defaults()
    return main(*given.args, **given.kwargs)


def _typed(value: Any, kind: str, namespace: dict[str, Any]) -> Any:
    if isinstance(value, list):
        return [_typed(item, kind, namespace) for item in value]
    if value is None:
        return None
    if kind in PARSERS:
        return PARSERS[kind](value)
    named = namespace.get(kind)
    return named(value) if isinstance(named, enum.EnumType) else value
