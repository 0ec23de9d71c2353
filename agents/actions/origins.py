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
    *earlier, last = relied_on(sandbox.cells)
    cells = [*(_with_bases_in(cell, set()) for cell in earlier), _with_bases_in(last, _typed(last.code))]
    origin = Origin(
        cells=cells if sum(len(cell.code) for cell in cells) <= MAX_CODE else [],
        rests_on_reads=any(cell.has_read for cell in sandbox.cells),
        checked_at=now(),
    )
    return question.model_copy(update={"origin": origin})


def relied_on(cells: Sequence[RanCell]) -> list[RanCell]:
    """The last cell, after each one that may have made or changed a variable or a file that it uses.

    Of one that it needs only for a module, just the imports are kept.
    """
    every = [_Names.of(cell.code) for cell in cells]
    wanted = every[-1].wanted
    while True:
        chosen, in_functions = _chosen(cells[:-1], every[:-1], wanted)
        # A function looks up its variables when it is called, so a later cell than its own may have set them.
        if in_functions <= wanted:
            return [*chosen, cells[-1]]
        wanted = wanted | in_functions


def _chosen(
    cells: Sequence[RanCell], every: list["_Names"], wanted: set[str]
) -> tuple[list[RanCell], set[str]]:
    """The cells that give what is wanted, and the variables that their functions use."""
    modules = {name for names in every for name in names.imported}
    chosen: list[RanCell] = []
    in_functions: set[str] = set()
    for cell, names in zip(cells[::-1], every[::-1], strict=True):
        if wanted & (names.bound - names.imported | names.changed - modules):
            chosen.insert(0, cell)
            in_functions |= names.in_functions
            wanted = (wanted if cell.has_failed else wanted - names.settled) | names.wanted
        elif wanted & names.imported or EVERY_NAME in names.imported:
            imports = {"code": "\n".join(names.imports), "has_read": False, "writes": []}
            chosen.insert(0, cell.model_copy(update=imports))
            wanted = wanted if cell.has_failed else wanted - names.imported
    return chosen, in_functions


def _with_bases_in(cell: RanCell, typed: set[str]) -> RanCell:
    writes = [
        write.model_copy(update={"bases": [basis for basis in write.bases if basis.id in typed]})
        for write in cell.writes
    ]
    return cell.model_copy(update={"writes": writes})


def _typed(code: str) -> set[str]:
    """The values in some code, and the segments of those that are paths."""
    values = (str(node.value) for node in ast.walk(_parsed(code)) if isinstance(node, ast.Constant))
    return {piece for value in values for piece in (value, *re.split(r"[/?,\s]", value))}


def _parsed(code: str) -> ast.Module:
    try:
        return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])  # It never ran.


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
    in_functions: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    imports: list[str] = field(default_factory=list)
    """The statements that import those."""

    @classmethod
    def of(cls, code: str) -> "_Names":
        names = cls()
        for statement in _parsed(code).body:
            nodes = list(ast.walk(statement))
            bound, files = set(_bound(nodes)), set(_files(nodes))
            names.wanted |= (set(_used(nodes)) - set(_loop_variables(nodes)) | files) - names.settled
            names.bound |= bound
            names.in_functions |= set(_used_in_functions(nodes))
            names.changed |= set(_changed(nodes)) | files
            if isinstance(statement, ast.Assign):
                names.settled |= set(_bound([n for target in statement.targets for n in ast.walk(target)]))
            elif isinstance(statement, ast.Import | ast.ImportFrom):
                names.settled |= bound
                names.imported |= bound
                names.imports.append(ast.unparse(statement))
            elif isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
                names.settled.add(statement.name)
        return names


def _used(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store):
            yield node.id
        elif isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name):
            yield node.target.id


def _used_in_functions(nodes: list[ast.AST]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            inner = list(ast.walk(node))
            parameters = {each.arg for each in inner if isinstance(each, ast.arg)}
            yield from set(_used(inner)) - set(_bound(inner)) - parameters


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
