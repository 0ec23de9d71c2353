"""Tools as Python sees them: names, short types and docstrings made from JSON Schema."""

import keyword
import unicodedata
from collections.abc import Collection, Iterable
from itertools import count

from agents.types import Json, Parameter, Stub, Tool

TYPES = {"string": "str", "integer": "int", "number": "float", "boolean": "bool", "null": "None"}
MAX_TYPE_LENGTH = 100
SHOWN_AS, PYTHON_NAME = "x-shown-as", "x-python-name"
"""Keys with which a schema gives its own short type, and a parameter its own name."""
FIELD_NAMES = "x-field-names"
"""The key with which one that gives its own short type names its fields."""


def python_names(names: Iterable[str], reserved: Collection[str] = ()) -> dict[str, str]:
    """A distinct identifier for each name. A name that is one already is never given to another."""
    ordered = sorted(set(names))
    chosen = {name: name for name in ordered if _identifier(name) == name and name not in reserved}
    taken = {*chosen, *reserved}
    for name in ordered:
        if name not in chosen:
            base = _identifier(name)
            candidates = (base if number == 1 else f"{base}_{number}" for number in count(1))
            chosen[name] = next(candidate for candidate in candidates if candidate not in taken)
            taken.add(chosen[name])
    return chosen


def _identifier(name: str) -> str:
    if not (name.isascii() and name.isidentifier()):
        # Python's parser normalizes identifiers in this way.
        name = "".join(c if f"_{c}".isidentifier() else "_" for c in unicodedata.normalize("NFKC", name))
    if name.startswith("__"):
        name = name.strip("_")
    if not name.isidentifier():
        name = f"_{name}"
    return f"{name}_" if keyword.iskeyword(name) else name


def make_stub(server: str, tool: Tool, module: str, function: str) -> Stub:
    root = tool.input_schema
    properties = _properties(root, root)
    required = _required(root, root)
    keys = sorted({**properties, **dict.fromkeys(required)}, key=lambda key: key not in required)
    names = python_names(keys)
    for key in keys:
        wanted = _resolve(properties.get(key), root).get(PYTHON_NAME)
        if isinstance(wanted, str) and _identifier(wanted) not in (*keys, *names.values()):
            names[key] = _identifier(wanted)
    parameters = [
        Parameter(
            name=names[key],
            key=key,
            annotation=_parameter_type(properties.get(key), root, key in required),
            required=key in required,
            keeps_types=_resolve(properties.get(key), root).get("x-keeps-types") is True,
        )
        for key in keys
    ]
    notes = [f"{names[key]}: {note}" for key in keys if (note := _note(properties.get(key), root))]
    doc = "\n\n".join(part for part in (tool.description.strip(), "\n".join(notes)) if part)
    return Stub(
        tool=f"{server}.{tool.name}",
        module=module,
        function=function,
        parameters=parameters,
        doc=doc,
        takes_any=_takes_any(root),
        has_pages=tool.has_pages,
    )


def fields_of(schema: Json, root: Json) -> dict[str, Json] | None:
    """The fields of an object, or of the objects in a list. None if it may have others."""
    schema = _resolve(schema, root)
    if FIELD_NAMES in schema:
        return dict.fromkeys(_list(schema, FIELD_NAMES))
    inner = _resolve(schema.get("items"), root) or schema
    return None if inner is not root and _takes_any(inner) else _properties(inner, root)


def _takes_any(root: Json) -> bool:
    schema = _resolve(root, root)
    return schema.get("additionalProperties", False) is not False or bool(schema.get("patternProperties"))


def _parameter_type(schema: Json, root: Json, is_required: bool) -> str:
    """An optional argument that is None is left out, so null needs `tools.NULL`, unless it is the default."""
    kind, schema = annotation(schema, root), _resolve(schema, root)
    if is_required or schema.get("default", ...) is None:
        return kind
    kinds = kind.split(" | ")
    if "None" in kinds or schema.get("nullable") is True or None in _choices(schema):
        return " | ".join([*(one for one in kinds if one != "None"), "tools.NULL"])
    return kind


def signature(stub: Stub, tool: Tool, *, brief: bool = False) -> str:
    properties = _properties(tool.input_schema, tool.input_schema)
    parts = []
    for parameter in stub.parameters:
        default = repr(_resolve(properties.get(parameter.key), tool.input_schema).get("default", ...))
        shown = "..." if default == "Ellipsis" or len(default) > 24 else default
        typed = f"{parameter.name}: {parameter.annotation}{'' if parameter.required else f' = {shown}'}"
        is_plain = not (parameter.required or "Literal" in typed)
        parts.append(f"{parameter.name}=..." if brief and is_plain else typed)
    if stub.takes_any:
        names = [parameter.name for parameter in stub.parameters]
        parts.append(f"**{python_names(['more'], reserved=names)['more']}")
    returns = annotation(tool.output_schema, tool.output_schema, with_keys=True)
    return f"{stub.function}({', '.join(parts)}){'' if returns == 'Any' else f' -> {returns}'}"


def annotation(schema: Json, root: Json, *, with_keys: bool = False, depth: int = 0) -> str:
    """A short type. With `with_keys`, an object shows as the set of its keys."""
    schema = _resolve(schema, root)
    if depth > 3:
        return "Any"
    if SHOWN_AS in schema:
        return str(schema[SHOWN_AS])
    if choices := _choices(schema):
        literal = f"Literal[{', '.join(map(repr, choices))}]"
        if len(literal) <= MAX_TYPE_LENGTH:
            return literal
    kind = schema.get("type")
    options = [{**schema, "type": one} for one in kind] if isinstance(kind, list) else _options(schema)
    if options:
        kinds = dict.fromkeys(
            annotation(one, root, with_keys=with_keys, depth=depth + 1) for one in options[:8]
        )
        return "Any" if "Any" in kinds else " | ".join(kinds)
    if kind == "array":
        item = annotation(schema.get("items"), root, with_keys=with_keys, depth=depth + 1)
        return "list" if item == "Any" else f"list[{item}]"
    if kind == "object" or "properties" in schema:
        keys = ", ".join(map(repr, _properties(schema, root)))
        return f"{{{keys}}}" if with_keys and 0 < len(keys) <= MAX_TYPE_LENGTH else "dict"
    return TYPES.get(str(kind), "Any")


def _note(schema: Json, root: Json) -> str:
    """What the short type leaves out."""
    schema = _resolve(schema, root)
    parts = [" ".join(str(schema.get("description") or "").split())]
    for option in _options(schema) or [schema]:
        option = _resolve(option, root)
        inner = _resolve(option.get("items"), root) or option
        if (choices := _choices(inner)) and "Literal" not in annotation(inner, root):
            parts.append(f"One of: {', '.join(map(repr, choices))}.")
        if fields := _properties(inner, root):
            required = _required(inner, root)
            keys = (f"{k}{'' if k in required else '?'}: {annotation(v, root)}" for k, v in fields.items())
            parts.append(f"Keys: {', '.join(keys)}.")
    return " ".join(filter(None, parts))


def _resolve(schema: Json, root: Json) -> dict[str, Json]:
    """Follow a local `$ref`. Whatever is not a schema is taken to allow anything."""
    if not isinstance(schema, dict):
        return {}
    if "$ref" not in schema:
        return schema
    target = root if str(schema.get("$ref")).startswith("#") else None
    for step in str(schema.get("$ref")).split("/")[1:]:
        target = target.get(step) if isinstance(target, dict) else None
    return {**target, **schema} if isinstance(target, dict) else schema


def _properties(schema: Json, root: Json) -> dict[str, Json]:
    schema = _resolve(schema, root)
    if schema.keys().isdisjoint(("properties", "anyOf", "oneOf", "allOf")):
        return {}
    found: dict[str, Json] = {}
    for part in (schema, *_options(schema), *_list(schema, "allOf")):
        if isinstance(properties := _resolve(part, root).get("properties"), dict):
            found = found | properties | found
    return found


def _required(schema: Json, root: Json) -> list[str]:
    return [key for key in _list(_resolve(schema, root), "required") if isinstance(key, str)]


def _options(schema: dict[str, Json]) -> list[Json]:
    return _list(schema, "anyOf") or _list(schema, "oneOf")


def _choices(schema: dict[str, Json]) -> list[Json]:
    return [schema["const"]] if "const" in schema else _list(schema, "enum")


def _list(schema: dict[str, Json], key: str) -> list[Json]:
    value = schema.get(key)
    return value if isinstance(value, list) else []
