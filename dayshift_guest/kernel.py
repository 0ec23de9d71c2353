"""Runs cells one after another in a namespace that they share."""

import ast
import contextlib
import faulthandler
import importlib
import inspect
import itertools
import linecache
import os
import queue
import signal
import sys
import threading
from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, Any

from . import failures, formulas
from .bridge import Bridge, Cell, Frame, ToolError, carry_cell_into_threads, current_cell
from .children import has_children
from .environment import enter
from .output import FLOOD, Output
from .placeholder import misuses, settle
from .scripts import passes
from .scripts.names import lookups_of_tools
from .stubs import Tools

if TYPE_CHECKING:
    import asyncio

SPARE_SECONDS = 0.1


class Interrupted(KeyboardInterrupt):
    """The cell ran too long or printed too much. asyncio lets only a KeyboardInterrupt straight through."""


class Kernel:
    def __init__(self) -> None:
        faulthandler.enable(os.dup(2), all_threads=False)
        self.bridge = Bridge()
        self._output = Output(self._on_flood)
        self._tools = Tools(self.bridge)
        self._numbers = itertools.count(1)
        self._pid, self._workspace = os.getpid(), Path.cwd()
        self._running = False
        self._reason = ""
        self._has_flooded = False
        self._interruption: Interrupted | None = None
        # A real __main__, so that pickle and dataclasses can find what cells define.
        main = sys.modules["__main__"] = ModuleType("__main__")
        self._namespace = vars(main)
        self._namespace["tools"] = self._tools.package
        sys.argv = ["cell"]
        carry_cell_into_threads()

    @cached_property
    def _loop(self) -> "asyncio.AbstractEventLoop":
        import asyncio  # It would add a third to the start of every kernel.

        return asyncio.new_event_loop()

    def perform(self, job: Frame) -> Frame:
        if job.get("stubs") is not None:
            self._tools.install(job["stubs"])
        cell, threads = Cell(job["cell"]), set(threading.enumerate())
        current_cell.set(cell)
        misuses.clear()
        enter(self._workspace)
        self._output.begin(job["max_output"])
        self.bridge.on_pause = partial(self._pause, cell)
        self.bridge.on_staged = partial(self._note_staging, cell) if job["kind"] == "script" else lambda: None
        action = {"run": self._run_cell, "script": self._run_script, "look": self._look, "preview": _preview}
        with formulas.calculating(self._workspace / "outputs", job["seconds"]):
            error = self._attempt(partial(action[job["kind"]], job), job["seconds"])
            if os.getpid() != self._pid:  # a fork that ran on to the end of the cell
                os._exit(0)
        cell.open = False
        self._end_tasks()
        self.bridge.abandon_calls()
        return {
            "kind": "done",
            "cell": cell.id,
            "output": self._output.so_far(),
            "before_staging": cell.before_staging or "",
            "error": None if error is None else failures.describe(error),
            "failure": None if error is None else self._fingerprint(error),
            "line": None if error is None else failures.cell_line(error),
            # An interrupted cell has not really ended while its threads or processes go on.
            "runaway": bool(self._interruption and (set(threading.enumerate()) - threads or has_children())),
        }

    def _note_staging(self, cell: Cell) -> None:
        if cell.before_staging is None:
            cell.before_staging = self._output.so_far()

    def _pause(self, cell: Cell) -> None:
        """End a script where it stands. The host ends the process, so not even a `finally` runs."""
        if cell.open:
            cell.open = False
            printed = {"output": self._output.so_far(), "before_staging": cell.before_staging or ""}
            done = {"kind": "done", "cell": cell.id, "error": None, "failure": None, "runaway": True}
            self.bridge.send(done | printed)

    def _fingerprint(self, error: BaseException) -> str:
        if self._interruption and not self._has_flooded:
            return "timeout"
        return failures.fingerprint(error)

    def _attempt(self, action: Callable[[], None], seconds: float) -> BaseException | None:
        self._interruption, self._has_flooded = None, False
        self._reason = (
            f"The cell was stopped at its time limit of {seconds:g} seconds. "
            "Do less in one cell, and make tool calls side by side with .map()."
        )
        signal.signal(signal.SIGALRM, self._interrupt)
        error: BaseException | None = None
        try:
            try:
                self._running = True
                signal.setitimer(signal.ITIMER_REAL, seconds)
                action()
            finally:
                self._running = False
                signal.setitimer(signal.ITIMER_REAL, 0)
        except SystemExit as request:
            error = request if request.code else None
        except BaseException as raised:
            error = raised
        return self._interruption or (misuses[0] if misuses else error)

    def _interrupt(self, *_: object) -> None:
        if self._running:
            self._interruption = self._interruption or Interrupted(self._reason)
            raise self._interruption

    def _on_flood(self) -> None:
        if self._running and not self._interruption:
            self._has_flooded = True
            self._reason = (
                f"The cell was stopped for printing more than {FLOOD:,} characters. "
                "Print a summary, and save the rest in outputs/."
            )
            signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGALRM)

    def _run_cell(self, job: Frame) -> None:
        with contextlib.suppress(ToolError):  # The host's own cells can ask it nothing.
            settle(lambda numbers: self.bridge.call("host:writes", {"numbers": numbers}).result())
        _echo(self._execute(job["text"], self._namespace))

    def _run_script(self, job: Frame) -> None:
        with passes.recorded(job["script"], self.bridge, self._workspace):
            if job["script"]["arguments"] is None:
                self._run_cell(job)
                return
            if job["script"]["is_first_pass"]:
                self._look_up_tools(job["text"])
            self._run_runbook(job["text"], job["script"]["arguments"])

    def _look_up_tools(self, source: str) -> None:
        """A runbook must not send its first writes, and then find that it cannot undo them."""
        lookups = compile(lookups_of_tools(source), self._register(source), "exec")
        exec(lookups, {"tools": sys.modules["tools"]})

    def _run_runbook(self, source: str, arguments: list[Frame]) -> None:
        has_main = passes.main_of(ast.parse(source)) is not None
        # Under another name, `if __name__ == "__main__": main()` does not call it a second time.
        with passes.own_namespace("runbook" if has_main else "__main__") as namespace:
            self._execute(source, namespace)
            value = passes.call_main(namespace, arguments) if has_main else None
            if inspect.isawaitable(value):
                value = self._loop.run_until_complete(value)
            if value is not None:
                print(value)

    def _look(self, job: Frame) -> None:
        """Run the condition of the model's wait, and tell the host whether it holds."""
        with passes.own_namespace() as namespace:
            try:
                value = self._execute(job["text"], namespace)
                looked: Frame = {"has_passed": bool(value)}
                _echo(value)
            except ToolError as error:
                looked = {"has_passed": False, "problem": str(error)}
        self.bridge.call("run:looked", looked).result()

    def _execute(self, source: str, namespace: dict[str, Any]) -> Any:
        """Returns the value of its last expression."""
        name = self._register(source)
        tree = ast.parse(source, name)
        last = tree.body[-1] if tree.body else None
        flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
        if isinstance(last, ast.Expr) and not source.rstrip().endswith(";"):
            tree.body.pop()
            echo = compile(ast.Expression(last.value), name, "eval", flags)
        else:
            echo = compile("None", name, "eval")
        self._evaluate(compile(tree, name, "exec", flags), namespace)
        return self._evaluate(echo, namespace)

    def _register(self, source: str) -> str:
        """Returns the name under which an error can quote its lines."""
        name = f"<cell {next(self._numbers)}>"
        linecache.cache[name] = (len(source), None, [f"{line}\n" for line in source.split("\n")], name)
        return name

    def _evaluate(self, code: CodeType, namespace: dict[str, Any]) -> Any:
        value = eval(code, namespace)
        if code.co_flags & inspect.CO_COROUTINE:
            return self._loop.run_until_complete(value)
        return value

    def _end_tasks(self) -> None:
        if "_loop" not in vars(self):
            return
        import asyncio

        if tasks := asyncio.all_tasks(self._loop):
            for task in tasks:
                task.cancel()
            self._loop.run_until_complete(asyncio.wait(tasks, timeout=0.5))


def _echo(value: object) -> None:
    if value is not None:
        print(repr(value))


def _preview(job: Frame) -> None:
    print(importlib.import_module(".tables", __package__).preview(job["text"]), end="")


def serve() -> None:
    kernel = Kernel()
    kernel.bridge.send({"kind": "ready"})
    while True:
        job = kernel.bridge.jobs.get()
        if job["kind"] == "warm":
            try:
                # Only in time that is spare: a cell that comes at once may have no use for pandas.
                job = kernel.bridge.jobs.get(timeout=SPARE_SECONDS)
            except queue.Empty:
                with contextlib.suppress(ImportError, MemoryError):  # the cell that needs it will say so
                    importlib.import_module("pandas")
        if job["kind"] != "warm":
            kernel.bridge.send(kernel.perform(job))
