"""The shape of a tool's results: types, and the names of fields. Other threads see it, so it holds no value.

A key can be a value, as in {"acme": 3}. So a key counts as a field only when it is spelled like one, is not
in the call's arguments, and is there in every row and every call, of which at least two must differ.
"""

import hashlib
import re
import reprlib
from functools import reduce

from pydantic import Field

from agents.types import Json, Value

FIELD = re.compile(r"[A-Za-z_]{1,40}\d?")
SAMPLED_ROWS, MOST_FIELDS, DEEPEST = 20, 40, 4
SCALARS = {str: "str", bool: "bool", int: "int", float: "float", type(None): "None"}


class Shape(Value):
    kind: str
    item: "Shape | None" = None
    fields: dict[str, "Shape"] = Field(default_factory=dict)
    seen_in: str = ""
    """A digest of the one dict that its fields were seen in. Empty once another has had them too."""

    def merged(self, other: "Shape") -> "Shape":
        if self.kind != other.kind:
            if "None" in (self.kind, other.kind):
                return other if self.kind == "None" else self
            return Shape(kind="float" if {self.kind, other.kind} == {"int", "float"} else "Any")
        return Shape(
            kind=self.kind,
            item=self.item.merged(other.item) if self.item and other.item else self.item or other.item,
            fields={
                key: own.merged(other.fields[key]) for key, own in self.fields.items() if key in other.fields
            },
            seen_in=self.seen_in if self.seen_in == other.seen_in else "",
        )

    def text(self, limit: int = 300) -> str:
        """As deep as fits."""
        if self.kind == "str":
            return "str (text, to be parsed)"
        texts = (self._text(depth) for depth in range(DEEPEST, 1, -1))
        return next(
            (text for text in texts if len(text) <= limit), self._text(2)[:limit].rpartition(",")[0] + ", ..."
        )

    def _text(self, depth: int) -> str:
        if self.item and depth:
            return f"list[{self.item._text(depth - 1)}]"
        if self.fields and depth and not self.seen_in:
            return (
                "{"
                + ", ".join(f"{key}: {shape._text(depth - 1)}" for key, shape in self.fields.items())
                + "}"
            )
        return self.kind


def shape_of(value: Json, arguments: str, depth: int = DEEPEST, *, is_row: bool = False) -> Shape:
    """`arguments` is the call's, as lower-case text."""
    if isinstance(value, list):
        rows = (
            [shape_of(row, arguments, depth - 1, is_row=True) for row in value[:SAMPLED_ROWS]]
            if depth
            else []
        )
        return Shape(kind="list", item=reduce(Shape.merged, rows) if rows else None)
    if not isinstance(value, dict):
        return Shape(kind=SCALARS.get(type(value), "Any"))
    kinds = {float if type(item) is int else type(item) for item in value.values() if item is not None}
    is_lookup = not is_row and len(kinds) <= 1 and not (len(value) == 1 and list in kinds)
    named = [] if is_lookup or not depth or len(value) > 5 * MOST_FIELDS else list(value)
    keys = [key for key in named if FIELD.fullmatch(key) and not re.search(rf"\b{key.lower()}\b", arguments)]
    return Shape(
        kind="dict",
        fields={key: shape_of(value[key], arguments, depth - 1) for key in keys[:MOST_FIELDS]},
        seen_in=hashlib.sha256(_brief.repr(value).encode(errors="replace")).hexdigest()[:8],
    )


_brief = reprlib.Repr()
_brief.maxdict, _brief.maxlevel = MOST_FIELDS, 3
