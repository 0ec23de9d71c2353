"""Turns `:name` into a driver's own mark. Values always travel apart from the statement."""

import json
import re
from collections.abc import Callable

from agents.types import Json, ToolError

PARTS = re.compile(
    r"""(?<!\w)E'(?:[^'\\]|\\.|'')*+' | '[^']*+' | "[^"]*+" | `[^`]*+` | --[^\n]* | /\*.*?(?:\*/|\Z)
    | (?<!\w)(?P<tag>\$(?:[^\W\d]\w*)?\$).*?(?:(?P=tag)|\Z)
    | \bIN\s*+(?P<bracket>\(\s*+)?:(?P<many>[^\W\d]\w*+)(?(bracket)\s*+\))
    | (?<![:\w]):(?P<one>[^\W\d]\w*)""",
    re.VERBOSE | re.DOTALL | re.IGNORECASE,
)
"""Quotes and comments are matched only to be passed over. Nothing about safety rests on this."""


def bind(
    sql: str, params: dict[str, Json], mark: str, escape: Callable[[str], str] = str
) -> tuple[str, dict[str, Json]]:
    """`mark` is a format for a parameter's name, and `escape` keeps other text from being read as one."""
    values: dict[str, Json] = {}
    keys: dict[tuple[str, int], str] = {}

    def marked(name: str, value: Json, place: int = -1) -> str:
        key = keys.setdefault((name, place), f"p{len(keys)}")
        values[key] = json.dumps(value) if isinstance(value, dict) else value
        return mark.format(key)

    pieces, done = [], 0
    for match in PARTS.finditer(sql):
        if not (name := match["one"] or match["many"]):
            continue
        if name not in params:
            raise ToolError(f"The statement has :{name}, but `params` has no {name!r}.")
        pieces.append(escape(sql[done : match.start()]))
        done, value = match.end(), params[name]
        if match["one"]:
            pieces.append(marked(name, value))
        elif items := value if isinstance(value, list) else [value]:
            pieces.append(f"IN ({', '.join(marked(name, item, at) for at, item in enumerate(items))})")
        else:
            raise ToolError(f"The list for IN :{name} is empty, which SQL cannot say. Check for that first.")
    return "".join([*pieces, escape(sql[done:])]), values
