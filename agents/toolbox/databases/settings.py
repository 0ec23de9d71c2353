"""The `databases` section of dayshift.yaml."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Self
from urllib.parse import quote

from pydantic import Field, field_validator

from agents.types import Settings

TOOLSETS = ("git", "llm", "memory", "schedules", "skills", "slack", "web")


class DatabaseSettings(Settings):
    url: str = Field(repr=False)
    """A SQLAlchemy URL, such as `postgresql://USER:PASSWORD@HOST/NAME` or `sqlite:///books.db`."""
    notes: str = Field(default="", max_length=4000)
    """What the model should know about the data, such as its units."""
    writes: bool = False
    """Offer `execute`, each call of which is a write."""
    timeout_seconds: float = Field(default=60, gt=0, le=3600)
    """How long one statement may take."""

    @field_validator("url", mode="before")
    @classmethod
    def _is_url(cls, url: object) -> str:
        """An empty one is a variable that is not set yet, which takes down only this database."""
        text = str(url or "").strip()
        if text and not re.match(r"[\w+]+://", text):
            raise ValueError(
                "write a URL, such as postgresql://USER:PASSWORD@HOST/NAME or sqlite:///books.db"
            )
        return text

    def rooted_at(self, folder: Path) -> Self:
        """With a relative SQLite path starting from `folder`."""
        if not (match := re.fullmatch(r"(?i)sqlite(?:\+\w+)?:///(?:file:)?(.+)", self.url)):
            return self
        path = os.path.expanduser(match[1])  # noqa: PTH111
        start = "" if path.startswith("/") else f"{quote(str(folder))}/"
        return self.model_copy(update={"url": f"sqlite:///{start}{path}"})


def check_names(databases: Iterable[str], others: Iterable[str]) -> None:
    """Raises ValueError if two modules of `tools`, or the rules for them, could be taken for each other."""
    taken = {_spelling(name): f"the built-in toolset {name}" for name in TOOLSETS}
    taken |= {_spelling(name): f"the server or toolset {name}" for name in others}
    for name in databases:
        if other := taken.get(_spelling(name)):
            raise ValueError(f"the database {name} is named like {other}. Give it another name")
        taken[_spelling(name)] = f"the database {name}"


def _spelling(name: str) -> str:
    return re.sub(r"\W", "_", name).casefold()
