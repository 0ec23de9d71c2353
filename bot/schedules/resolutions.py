"""Whether a watch's script tells the end of an alert from its start, read without running it."""

import ast
from functools import lru_cache


@lru_cache(maxsize=256)
def are_read_by(script: str) -> bool:
    """Whether it looks up the key `resolved`, other than in an event's `last_time`, which has one too."""
    try:
        nodes = list(ast.walk(ast.parse(script)))
    except (SyntaxError, ValueError, RecursionError):
        return False
    last_times = {
        name.id
        for node in nodes
        if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr) and _has_last_time(node)
        for name in ast.walk(node)
        if isinstance(name, ast.Name) and isinstance(name.ctx, ast.Store)
    }
    holders = filter(None, (_holder_of("resolved", node) for node in nodes))
    return any(not (_has_last_time(holder) or ast.unparse(holder) in last_times) for holder in holders)


def _has_last_time(code: ast.AST) -> bool:
    return any(_holder_of("last_time", node) for node in ast.walk(code))


def _holder_of(key: str, node: ast.AST) -> ast.expr | None:
    """The `holder` of `holder[key]` or `holder.get(key)`."""
    match node:
        case (
            ast.Subscript(value=holder, slice=ast.Constant(value=found))
            | ast.Call(func=ast.Attribute(value=holder, attr="get"), args=[ast.Constant(value=found), *_])
        ) if found == key:
            return holder
    return None
