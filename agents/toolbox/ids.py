"""Finds the records in a tool's result, and the ids in a write's arguments, by how their keys are named."""

import hashlib
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import unquote

from agents.types import Json

ID_WORDS = {"id", "uuid", "guid", "gid", "sid", "iid", "key", "number", "identifier", "sku"}
NAME_KEYS = (
    *("name", "title", "subject", "displayname", "fullname", "filename", "summary", "label"),
    *("email", "username", "login", "hostname", "description"),
)
"""The best first."""
DETAILS = ("fields", "attributes", "properties", "profile")
"""Keys under which services put most of a record."""
WRAPPERS = {"data", "item", "result", "record", "value", "node", "edge", "entry", "row", "content", "hit"}
UPDATING = {
    *("update", "set", "edit", "patch", "put", "rename", "move", "change", "modify"),
    *("assign", "reassign", "scale", "resize", "transition", "replace", "upsert"),
}
VERBS = UPDATING | {
    *("get", "list", "search", "find", "read", "fetch", "query", "show", "describe", "retrieve", "all"),
    *("create", "add", "post", "delete", "remove", "archive", "close", "cancel", "refund", "restart"),
}
PATH_KEYS = ("path", "url", "uri")
PASSING = {"at", "time", "timestamp", "age", "uptime", "duration", "seen", "etag"}
"""The last words of keys whose values change while their record stays the same."""
MAX_ID = 200
MAX_DEPTH = 8


@dataclass(frozen=True)
class Record:
    fields: dict[str, Json]
    ids: dict[str, str]
    """By their keys."""
    kinds: frozenset[str]
    """What it may be, such as `issue`."""

    @property
    def name(self) -> str:
        by_key = {"".join(words(key)): value for key, value in self.fields.items()}
        names = (by_key.get(key) for key in NAME_KEYS)
        return next((name for name in names if isinstance(name, str) and name.strip()), "")

    @property
    def digest(self) -> str:
        """The same for as long as only its times and its links change."""
        return hashlib.sha256(json.dumps(_lasting(self.fields), sort_keys=True).encode()).hexdigest()[:16]


def _passes(key: str, value: Json) -> bool:
    """Not `closed_at`, once it is set: that it was empty and no longer is tells of a change."""
    return bool(value) and not PASSING.isdisjoint(words(key)[-1:])


def _lasting(value: Json) -> Json:
    if isinstance(value, dict):
        return {key: _lasting(item) for key, item in value.items() if not _passes(key, item)}
    if isinstance(value, list):
        return [_lasting(item) for item in value]
    return "" if isinstance(value, str) and value.startswith(("http://", "https://")) else value


@dataclass(frozen=True)
class Reference:
    """A value in a write's arguments that may be an id."""

    id: str
    key: str
    kind: str
    """What its key or its place in a path says that it is. Empty for a bare `id`."""
    within: tuple[str, ...] = ()
    """For one in a path: the segments that lead to its collection."""
    is_last: bool = False
    """Whether it ends a path."""


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """In lower case and in the singular, from any of the usual ways to join them."""
    found = re.findall(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+", name[:MAX_ID])
    return tuple(re.sub(r"(?<![su])s$", "", re.sub(r"ies$", "y", word.lower())) for word in found)


def subject_of(tool: str) -> str:
    """What a tool's own name says that it is about: `comment` for `list_issue_comments_by_date`."""
    nouns = []
    for word in words(tool):
        if word in ("by", "for", "in", "of", "to", "from", "with"):
            break
        if word not in VERBS:
            nouns.append(word)
    return nouns[-1] if nouns else ""


def nouns_of(tool: str) -> list[str]:
    return [word for word in words(tool) if word not in VERBS]


def is_distinctive(id: str) -> bool:
    """Whether it is too unusual to be the id of two things, or some other value by chance."""
    return len(id) >= 8 and bool(re.search(r"\d", id)) and not re.search(r"\s|^\d{4}-\d\d-\d\d", id)


def as_id(value: Json) -> str | None:
    if isinstance(value, bool) or not isinstance(value, int | str):
        return None
    return str(value) if 0 < len(str(value)) <= MAX_ID else None


def segments(arguments: dict[str, Json]) -> list[str]:
    """Of the path among a call's arguments, if it has one."""
    paths = (arguments.get(key) for key in PATH_KEYS)
    return next((_segments(path) for path in paths if isinstance(path, str)), [])


def _segments(path: str) -> list[str]:
    return [unquote(segment) for segment in path[:2000].partition("?")[0].split("/") if segment]


def flattened(record: dict[str, Json]) -> dict[str, Json]:
    details = (record[key] for key in DETAILS if isinstance(record.get(key), dict))
    return {key: value for each in details for key, value in each.items()} | record


def records_in(tool: str, arguments: dict[str, Json], result: Json) -> Iterator[Record]:
    """`tool` is its name without its server's."""
    collections = [segment for segment in segments(arguments) if not re.search(r"\d", segment)]
    kind = subject_of(collections[-1]) if collections else subject_of(tool)
    if isinstance(result, dict) and not _own_ids(result):
        # A reply need not repeat the id that it was asked for.
        asked = [(key, as_id(value)) for key, value in arguments.items() if _is_id_key(key)]
        if len(asked) == 1 and (id := asked[0][1]) and _kind_of(asked[0][0]) in ("", kind):
            yield Record(flattened(result), {asked[0][0]: id}, frozenset([kind]))
    yield from _records(result, kind, 0)


def listed_by_name(tool: str, result: Json) -> Iterator[Record]:
    """The records of a list that each have a `name`, which then stands for their id."""
    kind = subject_of(tool)
    wrapped = result.items() if isinstance(result, dict) else [(kind, result)]
    for key, items in wrapped:
        if isinstance(items, list) and subject_of(key) in (kind, *WRAPPERS):
            for item in items:
                if isinstance(item, dict) and isinstance(item.get("name"), str):
                    yield Record(flattened(item), {"name": item["name"]}, frozenset([kind]))


def name_in(tool: str, arguments: dict[str, Json]) -> Reference | None:
    """The name by which a write picks its record. Beside an id, a name is what the write changes."""
    if not (kind := subject_of(tool)) or any(map(_is_id_key, arguments)):
        return None
    keys = [key for key in arguments if words(key) in (("name",), (kind,), (kind, "name"))]
    if len(keys) == 1 and isinstance(name := arguments[keys[0]], str):
        return Reference(name, keys[0], kind)
    return None


def _records(value: Json, kind: str, depth: int) -> Iterator[Record]:
    if depth > MAX_DEPTH:
        return
    if isinstance(value, list):
        for item in value:
            yield from _records(item, kind, depth + 1)
    elif isinstance(value, dict):
        if ids := _own_ids(value) or _id_by_kind(value, kind):
            said = (value.get(key) for key in ("type", "object", "kind"))
            kinds = [kind, *(subject_of(each) for each in said if isinstance(each, str))]
            yield Record(flattened(value), ids, frozenset(kinds))
        for key, item in value.items():
            if isinstance(item, dict | list):
                inner = subject_of(key)
                yield from _records(item, kind if inner in WRAPPERS and not ids else inner, depth + 1)


def _own_ids(record: dict[str, Json]) -> dict[str, str]:
    bare = (key for key in record if _is_id_key(key) and not _kind_of(key))
    return {key: id for key in bare if (id := as_id(record[key]))}


def _id_by_kind(record: dict[str, Json], kind: str) -> dict[str, str]:
    """As `order_id` is in a list of orders, where `customer_id` is another thing's."""
    own = (key for key in record if _is_id_key(key) and _kind_of(key) == kind)
    return {key: id for key in own if (id := as_id(record[key]))}


def _is_id_key(key: str) -> bool:
    return not ID_WORDS.isdisjoint(words(key)[-1:])


def _kind_of(key: str) -> str:
    nouns = [word for word in words(key) if word not in ID_WORDS]
    return nouns[-1] if nouns else ""


def references_in(key: str, value: Json, depth: int = 0) -> Iterator[Reference]:
    if depth > MAX_DEPTH:
        return
    if isinstance(value, dict):
        for inner, item in value.items():
            # In {"assignee": {"id": 7}}, the outer key says what the id is of.
            is_bare = _is_id_key(inner) and not _kind_of(inner) and depth > 0
            yield from references_in(f"{key}_{inner}" if is_bare else inner, item, depth + 1)
    elif isinstance(value, list):
        for item in value:
            yield from references_in(key, item, depth + 1)
    elif key in PATH_KEYS and isinstance(value, str):
        steps = _segments(value)
        for at, step in enumerate(steps):
            if kind := subject_of(steps[at - 1]) if at else "":
                yield Reference(step, key, kind, tuple(steps[: at - 1]), is_last=at == len(steps) - 1)
    elif (id := as_id(value)) and words(key):
        yield Reference(id, key, _kind_of(key))
