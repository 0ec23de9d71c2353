"""What a script's code refers to, read without running it. Strings and comments name nothing."""

import ast


def names_in(script: str) -> set[str]:
    """Each by its full dotted name."""
    nodes = list(ast.walk(ast.parse(script)))
    imported = _imported(nodes)
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom)]
    starred = [f"{node.module}." for node in imports if node.names[0].name == "*"]
    names = {_in_full(node, imported) for node in nodes if isinstance(node, ast.Name | ast.Attribute)}
    return {*imported.values(), *names, *(module + name for module in starred for name in names)}


def lookups_of_tools(script: str) -> str:
    """Code that looks up each tool that the script names, on the line that names it, and calls none."""
    nodes = list(ast.walk(ast.parse(script)))
    imported, own = _imported(nodes), _own_variables(nodes)
    lines: list[list[str]] = [[] for _ in script.splitlines()]
    for node in nodes:
        if isinstance(node, ast.ImportFrom):
            names = [f"{node.module}.{alias.name}" for alias in node.names]
        elif isinstance(node, ast.Attribute) and ast.unparse(node).partition(".")[0] not in own:
            names = [_in_full(node, imported)]
        else:
            continue
        for parts in (name.split(".")[:3] for name in names):
            if parts[0] == "tools" and all(part.isidentifier() for part in parts):
                lines[node.lineno - 1].append(".".join(parts))
    return "\n".join("; ".join(line) for line in lines)


def _imported(nodes: list[ast.AST]) -> dict[str, str]:
    imported: dict[str, str] = {}
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {alias.asname or alias.name: alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {alias.asname or alias.name: f"{node.module}.{alias.name}" for alias in node.names}
    return imported


def _in_full(node: ast.Name | ast.Attribute, imported: dict[str, str]) -> str:
    first, dot, rest = ast.unparse(node).partition(".")
    return imported.get(first, first) + dot + rest


def _own_variables(nodes: list[ast.AST]) -> set[str]:
    """One of these may hide a module of `tools` that has the same name."""
    assigned = {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    return assigned | {node.arg for node in nodes if isinstance(node, ast.arg)}
