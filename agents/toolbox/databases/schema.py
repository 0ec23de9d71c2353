"""What `tables` tells of a database."""

import warnings
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from sqlalchemy import Connection, Inspector, exc, inspect
from sqlalchemy.engine import ObjectKind
from sqlalchemy.engine.interfaces import ReflectedColumn
from sqlalchemy.types import Enum, NullType
from typing_extensions import TypedDict

from agents.sandbox.guest.text import clip

SYSTEM_SCHEMAS = ("information_schema", "performance_schema", "mysql", "sys")
warnings.filterwarnings("ignore", "Did not recognize type", exc.SAWarning)


class Table(TypedDict):
    name: str
    view: bool
    comment: str | None
    columns: list[dict[str, str | bool]]
    primary_key: list[str]
    foreign_keys: list[str]


def as_line(table: Table) -> str:
    columns = [
        f"{column['name']} {column['type']}".strip()
        + (f" /* {said} */" if (said := column.get("comment")) else "")
        for column in table["columns"]
    ]
    about = f" -- {table['comment']}" if table["comment"] else ""
    return clip(f"{table['name']}({', '.join([*columns, *table['foreign_keys']])}){about}", 700)


def tables(connection: Connection, pattern: str) -> list[Table]:
    inspector = inspect(connection)
    others = set(inspector.get_schema_names()) - {inspector.default_schema_name, *SYSTEM_SCHEMAS}
    glob = pattern.casefold().replace("%", "*")
    glob = glob if "*" in glob or "?" in glob else f"*{glob}*"
    return [table for schema in (None, *sorted(others)) for table in _tables(inspector, schema, glob)]


def _tables(inspector: Inspector, schema: str | None, glob: str) -> Iterator[Table]:
    quote = inspector.dialect.identifier_preparer.quote

    def written(schema: str | None, name: str) -> str:
        return f"{quote(schema)}.{quote(name)}" if schema else quote(name)

    def matches(name: str) -> bool:
        full = f"{schema or inspector.default_schema_name}.{name}"
        spellings = [name, written(schema, name), *([full] if schema or "." in glob else [])]
        return any(fnmatchcase(each.casefold(), glob) for each in spellings)

    views = set(inspector.get_view_names(schema))
    if inspector.dialect.name == "postgresql":
        views.update(inspector.get_materialized_view_names(schema))
    if not (names := sorted(filter(matches, {*inspector.get_table_names(schema), *views}))):
        return
    columns = _columns(inspector, schema, names)
    primary = inspector.get_multi_pk_constraint(schema, names)
    foreign = inspector.get_multi_foreign_keys(schema, names)
    has_comments = inspector.dialect.supports_comments
    comments = inspector.get_multi_table_comment(schema, names, ObjectKind.ANY) if has_comments else {}
    for name in names:
        key = (schema, name)
        yield Table(
            name=written(schema, name),
            view=name in views,
            comment=comments[key]["text"] if key in comments else None,
            columns=[_column(inspector, column) for column in columns.get(name, [])],
            primary_key=primary[key]["constrained_columns"] if key in primary else [],
            foreign_keys=[
                f"{', '.join(link['constrained_columns'])} -> "
                f"{written(link['referred_schema'], link['referred_table'])}"
                f"({', '.join(link['referred_columns'])})"
                for link in foreign.get(key, [])
            ],
        )


def _columns(inspector: Inspector, schema: str | None, names: list[str]) -> dict[str, list[ReflectedColumn]]:
    if inspector.dialect.name != "sqlite":
        found = inspector.get_multi_columns(schema, names, ObjectKind.ANY)
        return {name: columns for (_, name), columns in found.items()}
    readable = {}
    for name in names:
        with suppress(exc.OperationalError):  # SQLite keeps a view whose table is gone.
            readable[name] = inspector.get_columns(name, schema)
    return readable


def _column(inspector: Inspector, column: ReflectedColumn) -> dict[str, str | bool]:
    kind = column["type"]
    if isinstance(kind, Enum):
        spelled = f"ENUM({', '.join(map(repr, kind.enums))})"
    else:
        try:
            spelled = "" if isinstance(kind, NullType) else kind.compile(inspector.dialect)
        except exc.CompileError:  # An array of a type that SQLAlchemy does not know.
            spelled = type(kind).__name__
    told: dict[str, str | bool] = {"name": column["name"], "type": spelled, "nullable": column["nullable"]}
    return told | ({"comment": comment} if (comment := column.get("comment")) else {})
