"""Traces the figures and links of an answer to what the thread's cells printed, or its model was shown.

It catches a number that was worked out in the model's head, not one that was computed wrongly.
"""

import asyncio
import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property, lru_cache

import structlog

from agents.endings import Check
from agents.figures.reading import FEWEST_DIGITS, Figure, essence, figures, links, numbers_in
from agents.trace.events import Event, Trace
from agents.trace.transcript import MAIN
from agents.types import Caller, Request

MOST_EVENTS = 800
LONG_DIGITS = 5
"""A shorter figure is found by chance in a long thread, so only a recent result can vouch for it."""
RECENT_RESULTS, RECENT_NUMBERS = 10, 150
"""The results of earlier runs are recent until there are so many, or they hold so many numbers."""
RECENT_CELLS = 3
"""A short number in the code of an older cell is more likely a coincidence than the origin of a figure."""
RECENT_FIGURES = 100
"""So many of the earlier answers' figures may be repeated."""
TABLE_FIGURES = 3
"""A message with so many is data."""
SHOWN, INVENTED, FORGOTTEN, LOOKED = "shown", "invented", "forgotten", "looked"
"""Kinds of event: what a model was told, what `tools.llm` made up, `new`, and a look at someone's picture."""
REQUOTED = "requoted"
"""The kind of event for the figures that were flagged under a past answer, which a call has just returned."""
OWN_KINDS = (SHOWN, INVENTED, FORGOTTEN, LOOKED, REQUOTED)
OWN_ANSWER = re.compile(r'^You had answered: ".*', re.M)
"""As the prompt for a correction quotes it."""
log = structlog.get_logger()


def new_in(reply: str, prompt: str) -> str:
    """The essence of what a model wrote and was not given."""
    given = Text(prompt)
    made_up = [figure.written for figure in figures(reply) if not given.matching(figure.readings)]
    return " ; ".join([*made_up, *(url for url in links(reply) if url not in prompt)])


def holds_data(message: str) -> bool:
    return len(figures(message)) >= TABLE_FIGURES


@dataclass(frozen=True)
class Text:
    words: str

    @cached_property
    def numbers(self) -> Sequence[float]:
        return array("d", sorted(map(float, numbers_in(self.words))))

    def matching(self, readings: Iterable[Decimal]) -> list[float]:
        """The numbers that round to one of these."""
        found: list[float] = []
        for value in readings:
            half = Decimal(5).scaleb(int(value.as_tuple().exponent) - 1)
            first = bisect_left(self.numbers, float(value - half))
            found += self.numbers[first : bisect_right(self.numbers, float(value + half))]
        return found


_text = lru_cache(maxsize=2 * MOST_EVENTS)(Text)
"""So that a check reads only what is new in its thread."""


@dataclass(frozen=True)
class Source:
    name: str
    shown: Text
    own: Text = Text("")
    """What a model had put there: the cell's code, and the words of `tools.llm`."""
    earlier: tuple[Text, ...] = ()
    """The code of the cells before, which may have left a number in a variable or a file."""
    is_earlier_result: bool = False
    is_old: bool = False

    def has(self, figure: Figure) -> bool:
        if self.is_old and figure.digits < LONG_DIGITS:
            return False
        found = self.shown.matching(figure.readings)
        return bool(found) and not any(map(self._is_own, found))

    def _is_own(self, number: float) -> bool:
        """Whether the model wrote it, to be printed as it is, rounded, or as a percentage."""
        value = Decimal(repr(number)).normalize()
        digits = len(value.as_tuple().digits)
        if digits < FEWEST_DIGITS:
            return number in self.own.numbers or -number in self.own.numbers
        readings = [value, -value, value.scaleb(-2), -value.scaleb(-2)]
        earlier = self.earlier if digits >= LONG_DIGITS else self.earlier[-RECENT_CELLS:]
        return any(typed.matching(readings) for typed in (self.own, *earlier))

    def has_link(self, url: str) -> bool:
        whole = re.compile(re.escape(url.partition("#")[0].rstrip("/")) + r"/?(?![\w/%-])")
        if not whole.search(self.shown.words):
            return False
        return not any(whole.search(typed.words) for typed in (self.own, *self.earlier))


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
    """Oldest first."""
    typed: tuple[Text, ...] = ()
    invented, cells = "", Counter[str]()
    requoted: dict[str, str] = {}  # By agent. Only its next result has them, so a later cell may compute one.
    for event in events:
        data, is_earlier = event.data, event.run_id != run_id
        if event.kind == INVENTED:
            invented += f" ; {data['text']}"
        elif event.kind == REQUOTED:
            requoted[data["agent"]] = f"{requoted.get(data['agent'], '')} ; {data['text']}"
        elif event.kind == "cell":
            name = "a cell of an earlier run"
            if not is_earlier:
                cells[data["agent"]] += 1
                whose = "" if data["agent"] == MAIN else f" of {data['agent']}"
                name = f"cell {cells[data['agent']]}{whose}"
            printed = _text(f"{data['output']} ; {data['error'] or ''}")
            own = _text(data["code"] + invented + requoted.pop(data["agent"], ""))
            yield Source(name, printed, own, typed, is_earlier_result=is_earlier)
            typed += (_text(data["code"]),)
        elif event.kind == SHOWN:
            is_tool = data["name"] == "a tool"  # It may hand back what a model wrote.
            yield Source(
                data["name"],
                _text(data["text"]),
                own=_text(invented + requoted.pop(MAIN, "") if is_tool else ""),
                earlier=typed if is_tool else (),
                is_earlier_result=is_earlier and data.get("is_data", False),
            )
        elif event.kind == "decision":
            yield Source("a message", _text(data.get("note", "")))


def _newest_first(sources: Iterable[Source]) -> Iterator[Source]:
    """With the results that are not recent marked as old."""
    results = numbers = 0
    for source in reversed([*sources]):
        if not source.is_earlier_result:
            yield source
        elif results >= RECENT_RESULTS or numbers >= RECENT_NUMBERS:
            yield replace(source, is_old=True)
        else:
            results += 1
            numbers += len(source.shown.numbers)
            yield source


def _answered(events: Sequence[Event], verdict: str) -> Text:
    """The latest figures of earlier answers that had this verdict."""
    written = [figure for event in events if event.kind == "check" for figure in event.data.get(verdict, ())]
    return Text(" ; ".join(written[-RECENT_FIGURES:]))


def _judge_by(events: Sequence[Event], run_id: str, answer: str, instructions: str) -> Check:
    sources = [
        *_newest_first(_sources(events, run_id)),
        Source("the instructions", _text(instructions)),
        Source("an earlier answer", _answered(events, "traced")),
    ]
    check = judge(answer, sources)
    if not check.untraced:
        return check
    # The model keeps a picture only for the run that looked at it.
    has_looked = any(event.kind == LOOKED and event.run_id == run_id for event in events)
    read_before = _answered(events, "pictured")
    pictured = [
        figure.written
        for figure in figures(answer)
        if figure.written in check.untraced and (has_looked or read_before.matching(figure.readings))
    ]
    untraced = [written for written in check.untraced if written not in pictured]
    return check.model_copy(update={"untraced": untraced, "pictured": pictured})


def show(
    trace: Trace, run_id: str, name: str, text: str, *, is_data: bool = True, offers_data: bool = False
) -> None:
    """Record that a model was shown `text`, which is no model's own words.

    `offers_data` says that the run has a source to ask, so its answer is checked even if it asks none.
    """
    kept = essence(OWN_ANSWER.sub("", text))
    trace.add_quietly(run_id, SHOWN, name=name, text=kept, is_data=is_data, offers_data=offers_data)


def requote(trace: Trace, caller: Caller, flagged: Sequence[str]) -> None:
    """Record that a call returns past answers with these flagged figures, which stay untraced."""
    if flagged:
        trace.add_quietly(caller.run_id, REQUOTED, agent=caller.agent, text=" ; ".join(flagged))


def _is_source_of_data(event: Event) -> bool:
    return event.kind in ("cell", LOOKED) or bool(event.data.get("is_data") or event.data.get("offers_data"))


@dataclass(frozen=True)
class Checker:
    trace: Trace
    is_supplied: Callable[[str, str], Awaitable[bool]]
    """Whether a person or a tool gave a thread this URL."""

    async def check(self, request: Request, answer: str, instructions: str) -> Check | None:
        """None when there is nothing to judge, or the thread has had no source of data."""
        try:
            return await self._check(request, answer, instructions)
        except Exception:  # It runs in the step that got the answer, which would be lost with it.
            log.exception("the figures could not be checked", run_id=request.id)
            return None

    async def _check(self, request: Request, answer: str, instructions: str) -> Check | None:
        if not (figures(answer) or links(answer)):
            return None
        kinds = ("cell", "decision", "check", *OWN_KINDS)
        events = await self.trace.on_branch(request, kinds, MOST_EVENTS)
        events = events[max((at + 1 for at, e in enumerate(events) if e.kind == FORGOTTEN), default=0) :]
        if not any(map(_is_source_of_data, events)):
            return None
        check = await asyncio.to_thread(_judge_by, events, request.id, answer, instructions)
        unsupplied = [url for url in check.unsupplied if not await self.is_supplied(request.thread, url)]
        return check.model_copy(update={"unsupplied": unsupplied})
