"""Which code a cell's writes came from: the cell itself, and the earlier ones that it relies on."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from agents.sandbox.cells import CellResult
from agents.sandbox.sandbox import Sandbox
from agents.toolbox.cell_calls import CellCalls
from agents.types import HoldsWrites, Question, now
from agents.types.origins import Origin, RanCell

MAX_CELLS = 100
"""Of one kernel that are remembered."""
MAX_CODE = 200_000
"""Characters of code that a card keeps."""
FILE = re.compile(r"[\w./-]{1,200}\.[a-z]{2,8}")
EVERY_NAME = "*"


def remember(sandbox: Sandbox, code: str, result: CellResult, calls: CellCalls, seconds: float) -> None:
    """Call this when a cell has ended."""
    if result.fresh:
        sandbox.cells.clear()
    cell = RanCell(
        code=code,
        started_at=now() - timedelta(seconds=seconds),
        ended_at=now(),
        has_failed=bool(result.error),
        has_read=calls.has_read,
        writes=calls.made,
    )
    sandbox.cells[:] = [*sandbox.cells, cell][-MAX_CELLS:]


def with_origin(question: Question | None, sandbox: Sandbox) -> Question | None:
    """For the question of the cell that has just ended."""
    if not isinstance(question, HoldsWrites):
        return question
    cells = relied_on(sandbox.cells)
    is_too_long = sum(len(cell.code) for cell in cells) > MAX_CODE
    return question.model_copy(
        update={"origin": Origin(cells=[] if is_too_long else cells, checked_at=now())}
    )


def relied_on(cells: Sequence[RanCell]) -> list[RanCell]:
    """The last cell, after each one that may have made or changed a variable or a file that it uses."""
    *earlier, last = cells
    chosen, wanted = [last], _Names.of(last.code).wanted
    for cell in reversed(earlier):
        names = _Names.of(cell.code)
        if (EVERY_NAME in names.bound and wanted - names.bound) or wanted & (names.bound | names.changed):
            chosen.insert(0, cell)
            wanted = (wanted if cell.has_failed else wanted - names.settled) | names.wanted
    return chosen


@dataclass
class _Names:
    """Of one cell. A file that it names counts as a variable."""

    wanted: set[str] = field(default_factory=set)
    """Used before the cell has surely given them a value."""
    bound: set[str] = field(default_factory=set)
    settled: set[str] = field(default_factory=set)
    """Given a value whichever way the cell goes."""
    changed: set[str] = field(default_factory=set)
    """Perhaps changed in place."""

    @classmethod
    def of(cls, code: str) -> "_Names":
        names = cls()
        try:
            statements = ast.parse(code).body
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            return names  # It never ran.
        for statement in statements:
            nodes = list(ast.walk(statement))
            bound, files = set(_bound(nodes)), set(_files(nodes))
            names.wanted |= (set(_used(nodes)) - set(_loop_variables(nodes)) | files) - names.settled
            names.bound |= bound
            names.changed |= set(_changed(nodes)) | files
            if isinstance(statement, ast.Assign):
                names.settled |= set(_bound([n for target in statement.targets for n in ast.walk(target)]))
            elif isinstance(statement, ast.Import | ast.ImportFrom):
                names.settled |= bound
            elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names.settled.add(statement.name)
        return names


def _used(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            yield node.target.id


def _loop_variables(nodes: list[ast.AST]) -> Iterator[str]:
    """Those that a loop binds itself, unless it also loops over them."""
    loops = [node for node in nodes if isinstance(node, ast.For | ast.comprehension)]
    for loop in loops:
        yield from set(_bound(list(ast.walk(loop.target)))) - set(_used(list(ast.walk(loop.iter))))


def _bound(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            yield node.id
        elif isinstance(node, ast.alias):
            yield node.asname or node.name.partition(".")[0]
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            yield node.name


def _changed(nodes: list[ast.AST]) -> Iterator[str]:
    """Whatever is assigned into, has a method called, or is handed to a call that stands as a statement."""
    for node in nodes:
        targets: list[ast.expr] = []
        if isinstance(node, ast.Attribute | ast.Subscript) and not isinstance(node.ctx, ast.Load):
            targets = [node]
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            targets = [node.func]
        elif isinstance(node, ast.Expr) and isinstance(call := node.value, ast.Call):
            is_print = isinstance(call.func, ast.Name) and call.func.id == "print"
            targets = [] if is_print else [call.func, *call.args]
        for target in targets:
            while isinstance(target, ast.Attribute | ast.Subscript):
                target = target.value
            if isinstance(target, ast.Name) and target.id != "tools":
                yield target.id


def _files(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and FILE.fullmatch(node.value):
            yield f"file {node.value.rpartition('/')[2]}"
