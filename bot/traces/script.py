"""A run's code as one script that runs again with no model.

The main agent's good cells go in whole. Other code may have left behind something that those use:
a failed cell before its error, a cell whose writes were turned down, an earlier run, a subagent.
Of that, only the statements that make a needed variable or file go in.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from agents.trace.transcript import MAIN, Cell, Transcript, Verdict

FILE = re.compile(r"[\w./ -]+\.[a-zA-Z]\w{1,6}")
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Lambda)


@dataclass(frozen=True)
class _Source:
    cell: Cell
    statements: list[ast.stmt]
    """Those that ran to their end."""
    partial: str | None
    """Why only what is needed is taken from it."""
    scope: str
    """Cells with the same scope share their variables. All share the files."""


def script(transcript: Transcript, earlier: Sequence[Transcript] = ()) -> str | None:
    """None if no cell of the run succeeded. `earlier` are the runs before it in its thread."""
    sources = [_source(cell, run, "an earlier run") for run in earlier for cell in _cells(run)]
    sources += [_source(cell, transcript, _why_partial(cell, transcript)) for cell in _cells(transcript)]
    if all(source.partial for source in sources):
        return None
    header = [
        f"Run {transcript.request.id}: {transcript.asked[:200]}",
        "Run it again with `dayshift runs exec FILE`.",
    ]
    if direct := sorted({call.tool for call in transcript.loose_calls if call.caller == "direct"}):
        header.append(f"Left out, as they were not made from code: calls to {', '.join(direct)}.")
    if any(cell.role in ("runbook", "look") for cell in transcript.cells):
        header.append("Left out: the runbooks that it started, and its waits.")
    return "\n\n".join(["\n".join(map(_comment, header)), *_sections(sources)]) + "\n"


def _cells(run: Transcript) -> list[Cell]:
    """A script that paused is there once for each of its passes, and counts once."""
    passes = [cell for cell in run.cells if cell.role == "script" and cell.agent == MAIN]
    return passes[-1:] + [cell for cell in run.cells if cell.role == "run"]


def _why_partial(cell: Cell, transcript: Transcript) -> str | None:
    if cell.agent != MAIN:
        return cell.agent
    if cell.error:
        return "a failed cell"
    verdicts = (entry for entry in transcript.entries if isinstance(entry, Verdict) and entry.at > cell.at)
    verdict = next(verdicts, None)
    staged = any(call.kind == "staged" for call in cell.calls)
    if staged and verdict and verdict.action in ("changes", "reject"):
        return "a cell whose writes were turned down"
    return None


def _source(cell: Cell, run: Transcript, partial: str | None) -> _Source:
    try:
        statements = ast.parse(cell.code).body
    except (SyntaxError, ValueError, RecursionError):
        statements = []
    if cell.error:
        statements = [each for each in statements if (each.end_lineno or 0) < (cell.line or 0)]
    return _Source(cell, statements, partial, MAIN if cell.agent == MAIN else run.request.id + cell.agent)


def _sections(sources: Sequence[_Source]) -> Iterator[str]:
    chosen = _choose(sources)
    for index, source in enumerate(chosen):
        if not source.partial:
            yield f"{_comment(source.cell.title)}\n{_echoing(source)}"
        elif source.cell.agent == MAIN:
            yield f"# What later code needs of {source.partial}\n{_unparsed(source.statements)}"
        elif all(later.scope != source.scope for later in chosen[index + 1 :]):
            # In a function, so that its variables stay its own.
            name = source.cell.agent.replace(" ", "_")
            function, call = ast.parse(f"async def {name}(): pass\nawait {name}()").body
            assert isinstance(function, ast.AsyncFunctionDef)
            function.body = [each for own in chosen if own.scope == source.scope for each in own.statements]
            yield f"# What later code needs of {source.cell.agent}\n{_unparsed([function, call])}"


def _choose(sources: Sequence[_Source]) -> list[_Source]:
    """Go backwards, since what is needed of one cell depends on those after it."""
    everything = [node for source in sources for each in source.statements for node in ast.walk(each)]
    modules = {"tools", *(_bound(node) for node in everything if isinstance(node, ast.alias))}
    files: set[str] = set()
    variables: dict[str, set[str]] = {}
    chosen = []
    for source in reversed(sources):
        needed, kept = variables.setdefault(source.scope, set()), []
        for statement in reversed(source.statements):
            if not source.partial or _changes(statement, modules) & needed or _files(statement) & files:
                kept.append(statement)
                needed -= _replaces(statement)
                needed |= _reads(statement)
                files |= _files(statement)
        if kept:
            chosen.append(replace(source, statements=kept[::-1]))
    return chosen[::-1]


def _unparsed(statements: list[ast.stmt]) -> str:
    return ast.unparse(ast.Module(statements, []))


def _echoing(source: _Source) -> str:
    """A cell shows its last expression, which in the middle of a script has to be printed."""
    code, last = source.cell.code.rstrip(), source.statements[-1]
    if not isinstance(last, ast.Expr) or code.endswith(";") or ast.unparse(last).startswith("print("):
        return code.lstrip("\n")
    lines = code.encode().splitlines(keepends=True)
    before = (b"".join(lines[: last.lineno - 1]) + lines[last.lineno - 1][: last.col_offset]).decode()
    shown = f"if (_ := ({ast.get_source_segment(code, last)})) is not None:\n    print(repr(_))"
    return f"{before.rstrip().removesuffix(';')}\n{shown}".lstrip("\n")


def _reads(statement: ast.stmt) -> set[str]:
    nodes = list(ast.walk(statement))
    names = {node.id for node in nodes if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Store)}
    return names | {_root(node.target) for node in nodes if isinstance(node, ast.AugAssign)}


def _replaces(statement: ast.stmt) -> set[str]:
    """The variables whose earlier values no longer matter after it."""
    if isinstance(statement, ast.Assign):
        return {target.id for target in statement.targets if isinstance(target, ast.Name)}
    if isinstance(statement, ast.ImportFrom):
        return set(map(_bound, statement.names))
    if isinstance(statement, ast.Import):
        return {_bound(alias) for alias in statement.names if alias.asname or "." not in alias.name}
    return {statement.name} if isinstance(statement, SCOPES) else set()


def _changes(node: ast.AST, modules: set[str]) -> set[str]:
    """The variables that it may set or alter. A call on a module, such as a tool's, alters none."""
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return {node.name}
        case ast.alias():
            return {_bound(node)}
        case ast.Name(ctx=ast.Store()) | ast.Subscript(ctx=ast.Store()) | ast.Attribute(ctx=ast.Store()):
            return {_root(node)}
        case ast.Expr(value=ast.Call(func=ast.Attribute() as method)):
            return {_root(method)} - modules
    children = () if isinstance(node, COMPREHENSIONS) else ast.iter_child_nodes(node)
    return {name for child in children for name in _changes(child, modules)}


def _files(statement: ast.stmt) -> set[str]:
    """The files that it names, apart from the inputs, which are handed to the script."""
    texts = (node.value for node in ast.walk(statement) if isinstance(node, ast.Constant))
    paths = (text for text in texts if isinstance(text, str) and len(text) < 200 and FILE.fullmatch(text))
    return {path.rpartition("/")[2] for path in paths if "inputs/" not in path}


def _root(node: ast.expr) -> str:
    while isinstance(node, ast.Attribute | ast.Subscript):
        node = node.value
    return node.id if isinstance(node, ast.Name) else ""


def _bound(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


def _comment(text: str) -> str:
    return "# " + " ".join(text.split())
