"""Tables that show only some of the rows. A total under one would be read as the total of them all."""

import re
from collections.abc import Sequence

import pandas as pd

WORDS = "one two three four five six seven eight nine ten eleven twelve"
NUMBERS = dict(enumerate(WORDS.split(), 1)) | {15: "fifteen", 20: "twenty", 50: "fifty"}
RANKED = "top|bottom|largest|biggest|smallest|highest|lowest|best|worst"


def is_excerpt(table: pd.DataFrame, heading: str, tables: Sequence[pd.DataFrame]) -> bool:
    """Whether its heading calls it a top so many, or it is the top or the bottom of one of `tables`."""
    size = f"(?:{len(table)}|{NUMBERS.get(len(table), len(table))})"
    if re.search(rf"\b(?:(?:{RANKED})[- ]{size}|{size} (?:{RANKED}))\b(?!%)", heading, re.IGNORECASE):
        return True
    return any(_is_end_of(table, whole) for whole in tables)


def _is_end_of(table: pd.DataFrame, whole: pd.DataFrame) -> bool:
    """Rows that were picked by what they are, such as one region's, have a total that means something."""
    if not (1 < len(table) < len(whole) and table.columns.equals(whole.columns)):
        return False
    for at, (_, column) in enumerate(table.items()):
        if pd.api.types.is_numeric_dtype(column) and pd.api.types.is_numeric_dtype(whole.iloc[:, at]):
            own, every = sorted(column.dropna()), sorted(whole.iloc[:, at].dropna())
            is_ranked = column.is_monotonic_decreasing and column.nunique() > 1
            if is_ranked and own in (every[: len(own)], every[-len(own) :]):
                return True
    return False
