"""Keyword search over named texts: skills, and tools too. SQLite does the stemming and the BM25."""

import re
import sqlite3
from collections.abc import Sequence
from functools import lru_cache

FILLER = re.compile("an?|and|by|for|i|in|is|it|me|my|of|on|or|our|the|to")


def scores(texts: Sequence[tuple[str, str]], query: str) -> list[float]:
    """The score of each name and text. The name counts for more, and a like word for less."""
    terms = map(_alike, dict.fromkeys(_words(query)[:50]))
    ranked = "SELECT rowid, -bm25(texts, 3, 1) FROM texts(?)"
    found = dict(_index(tuple(texts)).execute(ranked, [" OR ".join(terms) or '""']))
    return [found.get(at, 0.0) for at in range(len(texts))]


def _alike(word: str) -> str:
    """So that "analyse" finds analysis, "repo" repository, and "repository" repo."""
    start = word[: max(4, len(word) - 2)]
    return f'"{word}" OR "{start}"{"*" if len(word) > 3 else ""} OR "{word[:4]}"'


@lru_cache(maxsize=8)
def _index(texts: tuple[tuple[str, str], ...]) -> sqlite3.Connection:
    index = sqlite3.connect(":memory:", check_same_thread=False)
    index.execute("CREATE VIRTUAL TABLE texts USING fts5(name, text, tokenize=porter)")
    rows = [
        (at, " ".join(_words(name)), " ".join(_words(text[:2000]))) for at, (name, text) in enumerate(texts)
    ]
    index.executemany("INSERT INTO texts(rowid, name, text) VALUES (?, ?, ?)", rows)
    return index


def _words(text: str) -> list[str]:
    """A word in camel case counts whole and in parts, so "github" finds GitHub and "issue" getIssue."""
    words = re.findall(r"[^\W_]+", text)
    parts = [part for word in words for part in re.split(r"(?<=[a-z])(?=[A-Z])", word) if part != word]
    return [word for word in map(str.lower, words + parts) if not FILLER.fullmatch(word)]
