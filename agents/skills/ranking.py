"""Keyword search over named texts: skills, and tools too. SQLite does the stemming and the BM25."""

import difflib
import re
import sqlite3
from collections.abc import Sequence
from functools import lru_cache

FILLER = re.compile("an?|and|by|for|i|in|is|it|me|my|of|on|or|our|the|to")
SHORTEST_TYPO = 6
"""Shorter words are too often one letter away from another."""


def scores(texts: Sequence[tuple[str, str]], query: str) -> list[float]:
    """The score of each name and text. The name counts for more, and a like word for less."""
    words, in_names = _words(query)[:50], _words_in(tuple(name for name, _ in texts))
    terms = map(
        _alike, dict.fromkeys([*words, *(meant for word in words for meant in _meant(word, in_names))])
    )
    ranked = "SELECT rowid, -bm25(texts, 3, 1) FROM texts(?)"
    found = dict(_index(tuple(texts)).execute(ranked, [" OR ".join(terms) or '""']))
    return [found.get(at, 0.0) for at in range(len(texts))]


def _meant(word: str, in_names: frozenset[str]) -> list[str]:
    """The word of a name that this one may misspell, as "remeber" does."""
    if len(word) < SHORTEST_TYPO or word in in_names:
        return []
    return difflib.get_close_matches(word, [each for each in in_names if each[0] == word[0]], 1, cutoff=0.82)


@lru_cache(maxsize=8)
def _words_in(names: tuple[str, ...]) -> frozenset[str]:
    return frozenset(word for name in names for word in _words(name))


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
