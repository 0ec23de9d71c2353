"""What every part shares: JSON, money, time, and the bases of values and settings."""

from datetime import UTC, datetime
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

Json = Any
Micros = int
"""Money, in millionths of a dollar."""


def now() -> datetime:
    return datetime.now(UTC)


def dollars(amount: Micros) -> str:
    """Money as people read it, with enough places that a small amount does not look free."""
    places = 4 if 0 < amount < 10_000 else 2
    return f"${max(amount, 100 if amount > 0 else 0) / 1e6:,.{places}f}"


def keep_ends(text: str, limit: int) -> str:
    """Shorten `text` to about `limit` characters by cutting out its middle."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[... {len(text) - 2 * half:,} characters left out ...]\n{text[-half:]}"


class Value(BaseModel):
    """An immutable value that can be stored as JSON."""

    model_config = ConfigDict(frozen=True, defer_build=True)  # A command uses few of them.

    @classmethod
    def from_row(cls, row: object) -> Self:
        return cls.model_validate(row, from_attributes=True)


class Settings(BaseModel):
    """A section of dayshift.yaml."""

    model_config = ConfigDict(frozen=True, extra="forbid", use_attribute_docstrings=True)
