"""Prints docs/config.md, from the settings models."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any, get_args, get_origin

from pydantic import BaseModel, RootModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from bot.config import Config
from bot.schedules.definitions import SchedulesFile

INTRODUCTION = """\
# Config reference

<!-- Written by `make docs` from the settings models. -->

`dayshift.yaml` is read from the current folder, or from `--config`. Every key is optional. `${VAR}` and
`${VAR:-default}` come from the environment or from `.env` beside it, and relative paths start from its
folder. `${:`, as in the format `${:,.0f}`, is text. Money is in dollars.
The secrets are `SLACK_BOT_TOKEN`, `SLACK_APP_TOKEN` (socket mode),
`SLACK_SIGNING_SECRET` (http mode), `ANTHROPIC_API_KEY`, `DAYSHIFT_SECRET_KEY` (with `oauth`) and Modal's own.
"""


def section_of(annotation: Any) -> tuple[type[BaseModel], str] | None:
    """The settings model inside a type, and what stands between its key and its fields."""
    if isinstance(annotation, type) and issubclass(annotation, RootModel):
        return section_of(annotation.model_fields["root"].annotation)
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return annotation, ""
    between = {dict: ".NAME", list: "[]"}.get(get_origin(annotation), "")
    found = next(filter(None, map(section_of, get_args(annotation))), None)
    return found and (found[0], between + found[1])


def default_of(field: FieldInfo) -> str:
    if field.is_required():
        return "required"
    value = field.get_default(call_default_factory=True)
    if isinstance(value, timedelta):
        return f"`{value.total_seconds() / 3600:g}h`"
    return (
        "" if value in (None, "", [], {}) else f"`{json.dumps(to_jsonable_python(value))}`".replace('"', "")
    )


def rows(model: type[BaseModel], prefix: str, seen: dict[type, str]) -> Iterator[str]:
    for name, field in model.model_fields.items():
        key, section = f"{prefix}{field.alias or name}", section_of(field.annotation)
        about = field.description or (section and section[0].__doc__) or ""
        if section and section[0] in seen:
            about += f" It has the keys of `{seen[section[0]]}`."
        if about or not section:
            yield f"| `{key}` | {'' if section else default_of(field)} | {' '.join(about.split())} |"
        if section and section[0] not in seen:
            seen[section[0]] = key
            yield from rows(section[0], f"{key}{section[1]}.", seen)


def reference() -> str:
    tables = [
        "\n".join([f"## {title}\n", "| Key | Default | Meaning |", "|---|---|---|", *rows(model, "", {})])
        for title, model in (("dayshift.yaml", Config), ("schedules.yaml", SchedulesFile))
    ]
    return "\n".join([INTRODUCTION, "\n\n".join(tables)])


if __name__ == "__main__":
    print(reference())
