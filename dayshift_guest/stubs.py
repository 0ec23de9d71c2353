"""The `tools` package, built from the stubs that the host sends."""

import enum
import inspect
import itertools
import opcode
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .bridge import Bridge, Frame, ToolError, to_json
from .paging import MAX_PAGES, every_item
from .scripts.run_tools import RunTools

PARALLEL_CALLS = 32


class Null(enum.Enum):
    """`tools.NULL` is sent as JSON null, whereas an optional argument that is None is left out."""

    NULL = None

    def __repr__(self) -> str:
        return "tools.NULL"


class Tools:
    """Keeps `tools` and its modules up to date, and explains an import that names none of them."""

    def __init__(self, bridge: Bridge) -> None:
        self._bridge = bridge
        self._modules: dict[str, ModuleType] = {}
        self.package = sys.modules["tools"] = _Module("tools", "The connected tools, a module a server.")
        vars(self.package).update(__path__=[], __all__=["ToolError"], ToolError=ToolError, NULL=Null.NULL)
        vars(self.package)["__call_host__"] = bridge.call
        sys.meta_path.insert(0, self)
        self.install([])

    def install(self, stubs: list[Frame]) -> None:
        # Modules are emptied and refilled, since earlier cells may still hold them.
        for module in (*self._modules.values(), self.package):
            for name in module.__all__:
                vars(module).pop(name, None)
            vars(module)["__all__"] = []
            if module is not self.package:
                sys.modules.pop(module.__name__, None)
        _offer(self.package, "ToolError", ToolError)
        vars(self.package)["NULL"] = Null.NULL
        vars(self.package)["__unusable__"] = {s["module"]: s["doc"] for s in stubs if not s["function"]}
        for function in RunTools(self._bridge).functions():
            _offer(self._module("run"), function.__name__, function)
        for stub in stubs:
            if stub["function"]:
                _offer(self._module(stub["module"]), stub["function"], _function(stub, self._bridge))
            elif "." in stub["module"]:  # One tool is closed, and its module may have no other.
                self._module(stub["module"].partition(".")[0])

    def _module(self, short_name: str) -> ModuleType:
        name = f"tools.{short_name}"
        if name not in sys.modules:
            module = sys.modules[name] = self._modules.setdefault(name, _Module(name))
            _offer(self.package, short_name, module)
        return sys.modules[name]

    def find_spec(self, name: str, path: object = None, target: object = None) -> ModuleSpec | None:
        if name.startswith("tools."):
            raise ImportError(_unknown(self.package, name.removeprefix("tools.")))
        return None


class _Module(ModuleType):
    def __init__(self, name: str, doc: str | None = None) -> None:
        super().__init__(name, doc)
        self.__all__: list[str] = []

    def __getattr__(self, name: str) -> Any:
        # `from tools.x import y` replaces an AttributeError's message with its own.
        caller = sys._getframe(1)
        importing = caller.f_code.co_code[caller.f_lasti] == opcode.opmap["IMPORT_FROM"]
        raise (ImportError if importing and name[0] != "_" else AttributeError)(_unknown(self, name))


def _offer(module: ModuleType, name: str, value: object) -> None:
    vars(module)[name] = value
    module.__all__.append(name)


def _unknown(module: ModuleType, name: str) -> str:
    wanted = f"{module.__name__}.{name}"
    if problem := vars(sys.modules["tools"]).get("__unusable__", {}).get(wanted.removeprefix("tools.")):
        return f"{wanted} cannot be used, because {problem}"
    known = [other for other in module.__all__ if other != "ToolError"]
    import difflib

    if close := difflib.get_close_matches(name, known):
        hint = f"Did you mean {' or '.join(close)}?"
    else:
        hint = f"It has: {', '.join(known[:30]) or 'nothing'}{', ...' if len(known) > 30 else ''}."
    return f"{module.__name__} has no {name!r}. {hint}"


class _Annotation(str):
    def __repr__(self) -> str:
        return str(self)


def _function(stub: Frame, bridge: Bridge) -> Callable[..., Any]:
    name = stub["function"]
    parameters = sorted(stub["parameters"], key=lambda parameter: not parameter["required"])
    by_name = {p["key"]: p for p in parameters} | {p["name"]: p for p in parameters}
    signature = inspect.Signature(
        [
            inspect.Parameter(
                p["name"],
                inspect.Parameter.POSITIONAL_OR_KEYWORD,
                default=inspect.Parameter.empty if p["required"] else None,
                annotation=_Annotation(p["annotation"]),
            )
            for p in parameters
        ]
    )

    if stub["takes_any"]:
        spare = next(word for n in itertools.count() if (word := "more" + "_" * n) not in by_name)
        rest = inspect.Parameter(spare, inspect.Parameter.VAR_KEYWORD)
        signature = signature.replace(parameters=[*signature.parameters.values(), rest])

    def bind(args: Iterable[Any], kwargs: Mapping[str, Any]) -> dict[str, Any]:
        more = {key: value for key, value in kwargs.items() if key not in by_name}
        try:
            if more and not stub["takes_any"]:
                raise TypeError(f"there is no argument {next(iter(more))!r}")
            given = signature.bind(*args, **{by_name[k]["name"]: kwargs[k] for k in kwargs if k in by_name})
        except TypeError as error:
            raise TypeError(f"{name}(): {error}. The signature is {name}{signature}") from None
        return {
            by_name[key]["key"]: to_json(value, typed=True) if by_name[key].get("keeps_types") else value
            for key, value in given.arguments.items()
            if value is not None or by_name[key]["required"]
        } | {key: value for key, value in more.items() if value is not None}

    def function(*args: Any, **kwargs: Any) -> Any:
        return bridge.call(stub["tool"], bind(args, kwargs)).result()

    async def aio(*args: Any, **kwargs: Any) -> Any:
        """The same call, awaitable."""
        import asyncio

        return await asyncio.wrap_future(bridge.call(stub["tool"], bind(args, kwargs)))

    def map(calls: Iterable[Any], limit: int = PARALLEL_CALLS, return_exceptions: bool = False) -> list[Any]:
        """Make a call for each dict of arguments, `limit` at a time, and return the results in order.

        The first failure is raised and no more calls start, unless `return_exceptions` is set.
        """
        if limit < 1:
            raise ValueError("limit must be at least 1.")
        if isinstance(calls, Mapping | str):
            raise TypeError(f"{name}.map() takes a list with a dict of arguments for each call.")
        rows = calls.to_dict("records") if hasattr(calls, "columns") else calls  # type: ignore[attr-defined]
        unsent = iter([bind((), row) if isinstance(row, Mapping) else bind((row,), {}) for row in rows])
        futures: list[Future[Any]] = []
        running: set[Future[Any]] = set()
        while True:
            for arguments in itertools.islice(unsent, limit - len(running)):
                futures.append(bridge.call(stub["tool"], arguments))
                running.add(futures[-1])
            done, running = wait(running, return_when=FIRST_COMPLETED)
            if not done or (not return_exceptions and any(future.exception() for future in done)):
                break
        wait(running)
        return [(return_exceptions and future.exception()) or future.result() for future in futures]

    def all_pages(*args: Any, **kwargs: Any) -> list[Any]:
        """The items of every page, as one list. Past `max_pages` pages, 200 by default, it raises."""
        max_pages = MAX_PAGES if "max_pages" in by_name else kwargs.pop("max_pages", MAX_PAGES)
        arguments = bind(args, kwargs)
        return every_item(name, lambda page: bridge.call(stub["tool"], arguments | page).result(), max_pages)

    if stub.get("has_pages"):
        vars(function)["all"] = all_pages
    function.__name__ = function.__qualname__ = name
    function.__module__, function.__doc__ = f"tools.{stub['module']}", stub["doc"]
    vars(function).update(__signature__=signature, aio=aio, map=map)
    vars(aio)["__signature__"] = signature
    return function
