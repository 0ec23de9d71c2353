"""Traces the figures and links of an answer to what the thread's cells printed, or its model was shown.

It catches a number that was worked out in the model's head, not one that was computed wrongly.
"""

import asyncio
import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import structlog

from agents.endings import Check
from agents.trace.account import MAIN
from agents.trace.events import Event, Trace
from agents.types import Request

FEWEST_DIGITS = 3
"""A wrong figure of two significant digits matches by chance too often for a match to mean anything."""
MOST_FIGURES = 500
"""And as many links."""
MOST_EVENTS = 600
SHOWN, INVENTED, FORGOTTEN = "shown", "invented", "forgotten"
"""Kinds of event: what a model was told, what `tools.llm` made up, and `new`."""

PLURAL = r"(?:(?<=[a-z]{2})(?:s|en?))?"
POWERS = {
    **dict.fromkeys(("%", "percent", "per cent", "pp", "percentage point", "pct", "prozent"), (-2,)),
    **dict.fromkeys(("bp", "basis point"), (-2, -4)),
    **dict.fromkeys(("k", "thousand", "tsd", "tausend", "kb"), (3,)),
    **dict.fromkeys(("m", "mm", "mn", "mio", "million", "mb"), (6,)),
    **dict.fromkeys(("b", "bn", "mrd", "md", "billion", "milliard", "gb"), (9,)),
    **dict.fromkeys(("t", "tn", "trillion", "tb"), (12,)),
}
UNIT = rf"(?P<unit>(?a:{'|'.join(sorted(POWERS, key=len, reverse=True))}))(?:(?<=%)|{PLURAL}\b)"
GAPS = " \u00a0\u202f\u2009'\u2019"
DIGITS = (
    r"\d{1,3}(?:,\d\d(?=,)){0,8}(?:,\d{3})+(?!\d)(?:\.\d+)?"
    r"|\d{1,3}(?:\.\d{3})+(?!\d)(?:,\d+)?"
    rf"|\d{{1,3}}(?:[{GAPS}]\d{{3}})+(?!\d)(?:[.,]\d+)?"
    r"|\d*\.\d+|\d+(?:,\d+(?![.,]?\d))?"
)
NUMBER = re.compile(
    rf"(?P<sign>[$€£¥₹])?(?<!\d)(?P<digits>{DIGITS})(?P<exponent>e[-+]?\d{{1,2}}\b)?(?:\s?{UNIT})?", re.I
)
PLAIN = re.compile(r"\d+(?:\.\d+)?(?:e[-+]?\d{1,2}\b)?", re.I)
REST_OF_RANGE = re.compile(rf" ?(?:[-\u2013\u2014]|to|and) ?[$€£¥₹]?[\d.,]+\s?{UNIT}", re.I)
HEADING_UNIT = re.compile(rf"(?:\W|(?=%)){UNIT}", re.I)
TABLE = re.compile(r"^([^|\n]*\|.*)\n[:| ]*-[-:| ]*(?:\n[^|\n]*\|.*)+", re.M)
CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)
EMPHASIS = re.compile(r"\*|\b__?|__?\b")
URL = re.compile(r"""https?://(?:[^\s<>"'`|()\[\]\\]|\([^\s()]*\))+""", re.I)
NAMED = "issue|ticket|pr|order|invoice|id|no|http|error|status|code|iso|rfc|port|room|row|line|page|sku|build"
NOT_FIGURES = re.compile(
    "|".join(
        (
            r"[\w.+-]{1,64}@[\w.-]+|<[@#!][^<>]*>|\[\d+(?:, ?\d+)*\]|^[ \t]*\d+[.)](?=\s)",
            r"\b\d+(?:\.\d+){0,4}\.\d\d?\.\d+(?:\.\d+)*|\b\d+(?:\.\d+){3}\b",
            r"(?<![\d.,])(?:\d{4}-\d\d(?:-\d\d)?|\d{1,4}/\d\d?/\d{1,4}|\d\d?[.-]\d\d?[.-]\d{2,4})(?!\d)",
            r"\d\d?:\d\d(?::\d\d(?:\.\d+)?)?(?![\d,])|\b\d\d?\.\d\d ?(?:[ap]m|Uhr)\b",
            r"\b(?:version|python|release|section) \d[\d.]*",
            r"\+\d[\d ()-]{8,}\d|\(\d{3}\) ?\d{3}-\d{4}|\b\d+(?:-\d+){2,}",
            rf"(?<![.,])(?<!\d[{GAPS}])\b0\d+\b(?![.,]\d)",
            rf"#\d+|\b(?:{NAMED})\.? \d+\b(?![.,]\d|\s?%)|\b\d+(?:st|nd|rd|th)\b",
            r"\b(?!(?:USD|EUR|GBP|CHF|JPY)\d)[a-z_]+-?\d[\w.-]*|\b\d+[a-z]+\d\w*(?<!e\d)(?<!e\d\d)",
        )
    ),
    re.I | re.M,
)
OWN_ANSWER = re.compile(r'^You had answered: ".*', re.M)
"""As the prompt for a correction quotes it."""
YEAR = re.compile(r"(?:19|20)\d\d")
log = structlog.get_logger()


@dataclass(frozen=True)
class Figure:
    written: str
    readings: tuple[Decimal, ...]
    """What it may mean. Each keeps the place of its last significant digit."""


def _values(digits: str) -> list[Decimal]:
    """1,234 and 1.234 can each be read in two ways, and 1.234,5 in one."""
    digits, values = re.sub(f"[{GAPS}]", "", digits), []
    for group, point in (",.", ".,"):
        if re.fullmatch(
            rf"(?:[1-9]\d{{0,2}}(?:[{group}]\d\d)*(?:[{group}]\d{{3}})+|\d*)(?:[{point}]\d+)?", digits
        ):
            value = Decimal(digits.replace(group, "").replace(point, "."))
            values.append(value if point in digits else value.normalize())
    return values


def _readings(number: re.Match[str], units: Iterable[str] = ()) -> tuple[Decimal, ...]:
    powers = {0, *(power for unit in (number["unit"], *units) if unit for power in POWERS[unit.lower()])}
    shift = int((number["exponent"] or "e0")[1:])
    return tuple(value.scaleb(shift + power) for value in _values(number["digits"]) for power in powers)


def figures(answer: str) -> list[Figure]:
    """Those that are judged, each once."""
    text = EMPHASIS.sub("", URL.sub(" ; ", CODE.sub(" ; ", answer)))
    text = NOT_FIGURES.sub(" ; ", text)
    headings = {table.span(): set(HEADING_UNIT.findall(table[1])) for table in TABLE.finditer(text)}
    found: dict[str, Figure] = {}
    for number in NUMBER.finditer(text):
        if len(found) == MOST_FIGURES:
            break
        values = [] if number[0] in found else _values(number["digits"])
        if YEAR.fullmatch(number[0]) or not values or len(values[0].as_tuple().digits) < FEWEST_DIGITS:
            continue
        units = [
            unit for (start, end), some in headings.items() if start < number.start() < end for unit in some
        ]
        units += [rest["unit"]] if (rest := REST_OF_RANGE.match(text, number.end())) else []
        found[number[0]] = Figure(number[0], _readings(number, units))
    return list(found.values())


def links(answer: str) -> list[str]:
    found = dict.fromkeys(url.rstrip(".,;:!?*_") for url in URL.findall(CODE.sub(" ", answer)))
    return list(found)[:MOST_FIGURES]


def essence(text: str) -> str:
    """Only the numbers and the links, which is all that a source needs to keep."""
    return " ; ".join(
        dict.fromkeys([*URL.findall(text), *(n[0] for n in NUMBER.finditer(text)), *PLAIN.findall(text)])
    )


def new_in(reply: str, prompt: str) -> str:
    """The essence of what a model wrote and was not given."""
    given = Text(prompt)
    made_up = [figure.written for figure in figures(reply) if not given.matching(figure.readings)]
    return " ; ".join([*made_up, *(url for url in links(reply) if url not in prompt)])


@dataclass(frozen=True)
class Text:
    words: str

    @cached_property
    def numbers(self) -> list[Decimal]:
        """Whatever it could be taken to hold: a comma may group digits, or part the fields of a row."""
        text = re.sub(r"(?<=\d)_(?=\d)", "", self.words)
        written = (value for number in NUMBER.finditer(text) for value in _readings(number))
        return sorted({*written, *map(Decimal, PLAIN.findall(text))})

    def matching(self, readings: Iterable[Decimal]) -> list[Decimal]:
        """The numbers that round to one of these."""
        found = []
        for value in readings:
            half = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
            index = bisect_left(self.numbers, value - half)
            while index < len(self.numbers) and self.numbers[index] <= value + half:
                found.append(self.numbers[index])
                index += 1
        return found


@dataclass(frozen=True)
class Source:
    name: str
    shown: Text
    own: Text = Text("")
    """What a model had put there: the cell's code, and the words of `tools.llm`."""

    def has(self, figure: Figure) -> bool:
        found = self.shown.matching(figure.readings)
        return bool(found) and not any(map(self._is_own, found))

    def _is_own(self, number: Decimal) -> bool:
        """Whether the model wrote it, to be printed as it is, rounded, or as a percentage."""
        is_precise = len(number.normalize().as_tuple().digits) >= FEWEST_DIGITS
        return number in self.own.numbers or (
            is_precise and bool(self.own.matching([number, number.scaleb(-2)]))
        )

    def has_link(self, url: str) -> bool:
        whole = re.compile(re.escape(url.partition("#")[0].rstrip("/")) + r"/?(?![\w/%-])")
        return bool(whole.search(self.shown.words)) and not whole.search(self.own.words)


def judge(answer: str, sources: Sequence[Source]) -> Check:
    found = {
        f.written: next((source.name for source in sources if source.has(f)), None) for f in figures(answer)
    }
    return Check(
        traced={written: name for written, name in found.items() if name},
        untraced=[written for written, name in found.items() if not name],
        unsupplied=[url for url in links(answer) if not any(source.has_link(url) for source in sources)],
    )


def _sources(events: Sequence[Event], run_id: str) -> Iterator[Source]:
    invented, cells = "", Counter[str]()
    for event in events:
        data = event.data
        if event.kind == INVENTED:
            invented += f" ; {data['text']}"
        elif event.kind == "cell":
            cells[data["agent"]] += event.run_id == run_id
            whose = "" if data["agent"] == MAIN else f" of {data['agent']}"
            name = (
                f"cell {cells[data['agent']]}{whose}"
                if event.run_id == run_id
                else "a cell of an earlier run"
            )
            yield Source(
                name, Text(f"{data['output']} ; {data['error'] or ''}"), Text(f"{data['code']}{invented}")
            )
        elif event.kind == SHOWN:
            yield Source(data["name"], Text(data["text"]), Text(invented if data["name"] == "a tool" else ""))
        elif event.kind == "decision":
            yield Source("a message", Text(data.get("note", "")))


def show(trace: Trace, run_id: str, name: str, text: str, *, is_data: bool = True) -> None:
    """Record that a model was shown `text`, which is no model's own words."""
    trace.add_quietly(run_id, SHOWN, name=name, text=essence(OWN_ANSWER.sub("", text)), is_data=is_data)


@dataclass(frozen=True)
class Checker:
    trace: Trace
    is_supplied: Callable[[str, str], Awaitable[bool]]
    """Whether a person or a tool gave a thread this URL."""

    async def check(self, request: Request, answer: str, instructions: str) -> Check | None:
        """None when there is nothing to judge, or the thread has had no data to judge by."""
        try:
            return await self._check(request, answer, instructions)
        except Exception:  # It runs in the step that got the answer, which would be lost with it.
            log.exception("the figures could not be checked", run_id=request.id)
            return None

    async def _check(self, request: Request, answer: str, instructions: str) -> Check | None:
        if not (figures(answer) or links(answer)):
            return None
        kinds = ("cell", "decision", SHOWN, INVENTED, FORGOTTEN)
        events = await self.trace.in_thread(request.thread, kinds, MOST_EVENTS)
        events = events[max((at + 1 for at, e in enumerate(events) if e.kind == FORGOTTEN), default=0) :]
        if not any(event.kind == "cell" or event.data.get("is_data") for event in events):
            return None
        sources = [*reversed([*_sources(events, request.id)]), Source("the instructions", Text(instructions))]
        check = await asyncio.to_thread(judge, answer, sources)
        unsupplied = [url for url in check.unsupplied if not await self.is_supplied(request.thread, url)]
        return check.model_copy(update={"unsupplied": unsupplied})
