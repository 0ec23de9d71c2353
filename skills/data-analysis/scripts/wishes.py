"""With no model to read a request: the settings that its words give, and the words that give none."""

import re
from collections.abc import Iterable

import pandas as pd

from .choices import as_dates

PERIODS = {"day": "daily", "week": "weekly", "month": "monthly", "quarter": "quarterly", "year": "yearly"}
HOW = {"sum": "sum|total", "mean": "average|mean|avg"}
BY = r"(?:by|per|for each) "
FILLER = re.compile(
    r"an?|and|analy[sz]e|analysis|attached|can|could|csv|data|do|file|for|full|give|here|i|in|is|it|make|me|my"
    r"|of|on|our|please|pls|report|run|sheet|show|skill|spreadsheet|table|thanks|that|the|these|this|to|use"
    r"|using|want|with|would|you",
    re.IGNORECASE,
)


class Words:
    """What is left of a request, as each phrase that is understood is taken out."""

    def __init__(self, text: str) -> None:
        self.text = " ".join(text.replace("_", " ").split())

    def take(self, pattern: str) -> bool:
        self.text, found = re.subn(rf"(?<!\w)(?:{pattern})(?!\w)", " ", self.text, count=1, flags=re.I)
        return bool(found)

    def take_name(self, names: Iterable[str], lead: str = "") -> str | None:
        """The longest first, so that "Unit price" is not taken for "Unit"."""
        for name in sorted(names, key=len, reverse=True):
            spelled = " ".join(name.replace("_", " ").split())
            if spelled and self.take(lead + re.escape(spelled)):
                return name
        return None


def read(text: str, table: pd.DataFrame, names: Iterable[str]) -> tuple[dict[str, str], list[str]]:
    """The settings, and a warning if words were left over. `names` are the skill's and the file's."""
    words = Words(text)
    settings: dict[str, str | None] = {}
    for name in names:
        words.take_name([name])
    dates = [name for name in table.columns if as_dates(table[name]) is not None]
    settings["by"] = words.take_name([name for name in table.columns if name not in dates], BY)
    for period, adverb in PERIODS.items():
        if dates and words.take(f"{BY}{period}|{adverb}"):
            settings["period"] = period
            break
    settings["date"] = words.take_name(dates, f"(?:{BY})?")
    numbers = [name for name in table.select_dtypes("number") if table[name].notna().any()]
    # In "total Quantity", the first word is no column, even if the table has one called Total.
    like_how = [name for name in numbers if re.fullmatch("|".join(HOW.values()), name, re.I)]
    settings["value"] = words.take_name(set(numbers) - set(like_how)) or words.take_name(like_how)
    settings["how"] = next((how for how, pattern in HOW.items() if words.take(pattern)), None)
    given = {key: value for key, value in settings.items() if value}
    left = [word for word in re.findall(r"\w(?:[\w.'-]*\w)?", words.text) if not FILLER.fullmatch(word)]
    if not left:
        return given, []
    warning = (
        f"With no model, these words were not understood: \u201c{' '.join(left[:20])}\u201d. "
        f"Name a column to measure, or write \u201cby\u201d and one of: {', '.join(table.columns[:20])}."
    )
    return given, [warning]
