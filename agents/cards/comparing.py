"""Which of a card's writes a rehearsal has made again.

Writes are compared word by word, so that a time or a random id in one is no reason to hold it back.
"""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta

from agents.types import Json
from agents.types.origins import Made
from agents.types.placeholders import PLACEHOLDER

TIME = r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?"
WORD = re.compile(rf"<<write [^<>]+>>|{TIME}|\w+(?:[.:+-]\w+)*|\S")
LEEWAY = timedelta(seconds=60)
"""How far a tool's clock may be from the host's."""
Span = tuple[datetime, datetime]


def words(value: Json) -> Iterator[str]:
    """Those of its keys and values, in an order that is the same for equal values."""
    if isinstance(value, dict):
        yield "{"
        for key in sorted(value):
            yield from WORD.findall(key)
            yield from words(value[key])
        yield "}"
    elif isinstance(value, list):
        yield "["
        for item in value:
            yield from words(item)
        yield "]"
    elif isinstance(value, str):
        yield '"'
        yield from WORD.findall(value)
        yield '"'
    else:
        yield json.dumps(value)


def words_of(writes: Sequence[Made]) -> set[str]:
    return {word for write in writes for word in words(write.arguments)}


def made_again(
    staged: Sequence[Made], rehearsed: Sequence[Made], spans: Sequence[Span], varying: Collection[str] = ()
) -> tuple[set[int], list[Made]]:
    """The numbers of the staged writes that the rehearsal made too, and its writes that are none of them.

    A word in `varying` stands for any word. `spans` are when the code ran, both then and now.
    """
    waiting: defaultdict[tuple[str, int], list[tuple[int, list[str]]]] = defaultdict(list)
    for write in staged:
        spelled = _spelled(write, spans, {})
        waiting[write.tool, len(spelled)].append((write.number, spelled))
    numbers: dict[int, int] = {}
    others = []
    for write in rehearsed:
        spelled = _spelled(write, spans, numbers)
        candidates, fits = waiting[write.tool, len(spelled)], _fits(spelled, varying)
        exact = (each for each in candidates if each[1] == spelled)
        if match := next(exact, None) or next((each for each in candidates if fits(each[1])), None):
            candidates.remove(match)
            numbers[write.number] = match[0]
        else:
            others.append(write)
    return set(numbers.values()), others


def _fits(spelled: list[str], varying: Collection[str]) -> Callable[[list[str]], bool]:
    fixed = [(at, word) for at, word in enumerate(spelled) if word not in varying or PLACEHOLDER.match(word)]
    return lambda other: all(other[at] == word for at, word in fixed)


def _spelled(write: Made, spans: Sequence[Span], numbers: Mapping[int, int]) -> list[str]:
    """With each placeholder under the number of the staged write, and one word for the present time."""
    spelled = []
    for word in words(write.arguments):
        if placeholder := PLACEHOLDER.fullmatch(word):
            number = int(placeholder[1])
            word = f"<<write {numbers.get(number, number)}{placeholder[2]}>>"
        elif (moment := _moment(word)) and any(
            start - LEEWAY <= moment <= end + LEEWAY for start, end in spans
        ):
            word = "<now>"
        spelled.append(word)
    return spelled


def _moment(word: str) -> datetime | None:
    """Only a time that is written out, since a long number is more often an id."""
    if re.fullmatch(TIME, word):
        with suppress(ValueError):
            moment = datetime.fromisoformat(word)
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None
