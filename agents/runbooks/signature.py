"""A runbook's parameters and description, read from its source without running it."""

import ast
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import date, datetime
from typing import NoReturn

from agents.runbooks.parameters import KINDS, Parameter
from agents.types import Json
from dayshift_guest.scripts.passes import main_of

MAX_PARAMETERS = 20
DEEPEST_ALIAS = 10
TYPES = "str, int, float, Decimal, bool, date, datetime, a Literal or an Enum, or a list of one of those"
MADE_BY: dict[str, Callable[..., object]] = {
    "date": date,
    "datetime": datetime,
    "decimal": str,
    "fromisoformat": str,
}
"""The calls that make a fixed default."""
SECTION = re.compile(r"^\s*(?:(?:Args|Arguments|Parameters|Returns|Raises):?\s*$|:param |:returns?:)", re.M)


class BadSignature(ValueError):
    """The message names the line and the fix."""


def read(source: str) -> tuple[str, list[Parameter]]:
    """The description and the parameters. A script with no `main` has none. Raises BadSignature."""
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        line, why = getattr(error, "lineno", None) or 1, getattr(error, "msg", error)
        raise BadSignature(f"Line {line}: this is not valid Python ({why}).") from None
    main = main_of(tree)
    docstring = (main and ast.get_docstring(main)) or ast.get_docstring(tree) or ""
    description = " ".join(re.split(r"\n\s*\n", SECTION.split(docstring)[0])[0].split())
    if main is None:
        return description, []
    _check_not_called(tree)
    given = main.args
    if given.vararg or given.kwarg:
        _refuse(main, "name each parameter of `main`. A form cannot be made from *args or **kwargs")
    ordered = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(ordered) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    if len(defaults) > MAX_PARAMETERS:
        _refuse(main, f"`main` may have {MAX_PARAMETERS} parameters at most")
    reader = _Reader(tree, docstring)
    arguments = zip([*ordered, *given.kwonlyargs], defaults, strict=True)
    return description, [reader.parameter(argument, default) for argument, default in arguments]


def _refuse(node: ast.stmt | ast.expr | ast.arg, fix: str) -> NoReturn:
    raise BadSignature(f"Line {node.lineno}: {fix}.")


def _check_not_called(tree: ast.Module) -> None:
    for statement in tree.body:
        if isinstance(statement, ast.Expr | ast.Assign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "main":
                    _refuse(node, "remove this call. Dayshift calls `main`, so it would run twice")


class _Reader:
    def __init__(self, tree: ast.Module, docstring: str) -> None:
        self._docstring = docstring
        self._constants = _assigned(tree.body)
        self._enums = {
            node.name: node
            for node in tree.body
            if isinstance(node, ast.ClassDef) and any(_name(base).endswith("enum") for base in node.bases)
        }

    def parameter(self, argument: ast.arg, default: ast.expr | None) -> Parameter:
        fields: dict[str, Json] = {"name": argument.arg, "is_required": default is None}
        fields["help"] = self._help(argument.arg)
        value = self._literal(default)
        if argument.annotation:
            fields |= self._type(argument.annotation, argument, DEEPEST_ALIAS)
        elif isinstance(value, list | tuple):
            fields |= {"is_list": True, "kind": _kind_of(value[0] if value else "")}
        else:
            fields["kind"] = _kind_of(value)
        if isinstance(value, ast.expr):
            typed = _as_typed(value)
            fields |= {"default": typed or ast.unparse(value), "is_default_code": not typed}
        elif isinstance(value, list | tuple):
            fields["default"] = ",".join(map(str, value))
        elif isinstance(value, bool):
            fields["default"] = "yes" if value else "no"
        elif value is not None:
            fields["default"] = str(value)
        return Parameter.model_validate(fields)

    def _help(self, name: str) -> str:
        """From a line of the docstring such as `env: Where to deploy.` or `:param env: ...`."""
        line = rf"^[ \t]*(?::param (?:\w+ )?|[-*] )?`?{re.escape(name)}`?(?: \([^)\n]*\))?: +(.+)"
        return found[1].strip() if (found := re.search(line, self._docstring, re.M)) else ""

    def _literal(self, node: ast.expr | None) -> Json:
        """Its value, or else the node itself."""
        if isinstance(node, ast.Attribute) and (enum := self._enums.get(ast.unparse(node.value))):
            node = _assigned(enum.body).get(node.attr, node)
        if isinstance(node, ast.Name):
            node = self._constants.get(node.id, node)
        try:
            return None if node is None else ast.literal_eval(node)
        except (ValueError, TypeError):
            return node

    def _type(self, node: ast.expr, argument: ast.arg, depth: int) -> dict[str, Json]:
        """The fields of a Parameter that an annotation gives."""
        name, inner = _name(node), _inner(node)
        others = [each for each in inner if ast.unparse(each) != "None"]
        if depth and isinstance(node, ast.Name) and node.id in self._constants:
            return self._type(self._constants[node.id], argument, depth - 1)
        if isinstance(node, ast.Name) and node.id in self._enums:
            members = _assigned(self._enums[node.id].body).values()
            return {"kind": node.id, "choices": self._choices(list(members), argument)}
        if name in KINDS and not inner:
            return {"kind": name}
        if name == "literal":
            return {"choices": self._choices(others, argument)}
        if name == "annotated" and inner:
            texts = [text for text in map(self._literal, inner[1:]) if isinstance(text, str)]
            return self._type(inner[0], argument, depth) | ({"help": texts[0]} if texts else {})
        if name in ("optional", "union", "|") and len(others) == 1:
            return self._type(others[0], argument, depth)
        if name in ("list", "sequence") and len(inner) < 2:
            item = self._type(inner[0], argument, depth) if inner else {}
            if not item.get("is_list"):
                return item | {"is_list": True}
        _refuse(argument, f"`{argument.arg}` has a type that nobody could type in. Use {TYPES}")

    def _choices(self, nodes: list[ast.expr], argument: ast.arg) -> list[Json]:
        choices = [self._literal(node) for node in nodes]
        if not (choices and all(isinstance(choice, str | int | float) for choice in choices)):
            _refuse(argument, f'write out the choices for `{argument.arg}`, as in Literal["staging", "prod"]')
        return choices


def _assigned(statements: list[ast.stmt]) -> dict[str, ast.expr]:
    found: dict[str, ast.expr] = {}
    for node in statements:
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value:
            targets = node.targets if isinstance(node, ast.Assign) else [node.target]
            found |= {target.id: node.value for target in targets if isinstance(target, ast.Name)}
    return found


def _name(node: ast.expr) -> str:
    """Of a type, without its module or its brackets, in lower case."""
    if isinstance(node, ast.BinOp):
        return "|"
    return ast.unparse(node.value if isinstance(node, ast.Subscript) else node).rpartition(".")[2].lower()


def _inner(node: ast.expr) -> list[ast.expr]:
    if isinstance(node, ast.BinOp):
        return [node.left, node.right]
    if isinstance(node, ast.Subscript):
        return node.slice.elts if isinstance(node.slice, ast.Tuple) else [node.slice]
    return []


def _as_typed(node: ast.expr) -> str:
    """What a person would type for a default such as `date(2026, 12, 1)`, or nothing if that may vary."""
    if isinstance(node, ast.Call) and not node.keywords and (make := MADE_BY.get(_name(node.func))):
        with suppress(ValueError, TypeError, ArithmeticError):
            value = make(*map(ast.literal_eval, node.args))
            return value.isoformat() if isinstance(value, date) else str(value)
    return ""


def _kind_of(default: Json) -> str:
    return type(default).__name__ if isinstance(default, int | float) else "str"
