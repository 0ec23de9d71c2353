"""A script's record during one pass: what earlier passes did, and what this one adds.

Calls are matched by their arguments and not by their order, since `.map` and threads finish in any order.
"""

import hashlib
import json
from collections import defaultdict, deque
from collections.abc import Collection, Mapping

from agents.scripts.store import ScriptEvent, ScriptEvents
from agents.toolbox.gate import UNKNOWN
from agents.toolbox.journal import Journaled
from agents.types import Json, Staged, ToolError, placeholders

MAX_MB = 20
"""Of the results that are kept for the next pass. A script that reads more still runs, but cannot pause."""
BYTES_FOR_AN_EVENT = 300


def key_of(what: str, arguments: Json) -> str:
    return hashlib.sha256(json.dumps([what, arguments], sort_keys=True).encode()).hexdigest()[:32]


def that_stand(
    events: list[ScriptEvent], writes: Mapping[int, Journaled], left_out: Collection[int], step: str
) -> list[ScriptEvent]:
    """Without what has to happen again: all that followed a staged write which then did not succeed."""
    if events and events[-1].kind in ("wait", "approve") and events[-1].step == step:
        events = events[:-1]  # A crash came before the pause had begun.
    kept: list[ScriptEvent] = []
    void_step = None
    for event in events:
        state = writes[event.number].state if event.number else None
        if state == "staged" and event.number not in left_out:
            void_step = event.step
        if event.step != void_step or state not in (None, "staged"):
            kept.append(event)
        if event.was_staged and state in ("failed", "sending"):
            void_step = event.step
    return kept


def result_of(earlier: ScriptEvent, writes: Mapping[int, Journaled]) -> Json | Staged:
    """What a call gave, or raised, the last time. For a write, that is now its real result."""
    if earlier.number is None:
        if earlier.error is not None:
            raise ToolError(earlier.error)
        return json.loads(earlier.result)
    write = writes[earlier.number]
    if write.state == "staged":  # Its approver left it out.
        return Staged(number=write.number, is_left_out=True)
    if write.state != "sent":
        raise ToolError(UNKNOWN if write.state == "sending" else str(write.result))
    return write.result


class Record:
    def __init__(
        self, store: ScriptEvents | None, run_id: str, stored: list[ScriptEvent], events: list[ScriptEvent]
    ) -> None:
        """`events` are those of `stored` that stand. A rehearsal has no `store`."""
        self.events = events
        self.is_too_large = False
        self._store, self._run_id = store, run_id
        changed = (at for at, event in enumerate(events) if event is not stored[at])
        self._saved = next(changed, len(events))
        self._size = sum(map(_size, events))
        self._ahead: defaultdict[str, deque[ScriptEvent]] = defaultdict(deque)
        for event in events:
            if event.key:
                self._ahead[event.what if event.pattern else event.key].append(event)

    @property
    def readings(self) -> dict[str, list[Json]]:
        """Of the clock and of chance, by the line that took them."""
        found = defaultdict(list)
        for event in self.events:
            for key, value in json.loads(event.result) if event.kind == "readings" else []:
                found[key].append(value)
        return found

    @property
    def not_yet_repeated(self) -> ScriptEvent | None:
        """Something that an earlier pass did, and this one has not come to."""
        return next((events[0] for events in self._ahead.values()), None)

    def repeat(self, what: str, arguments: Json) -> ScriptEvent | None:
        """The earlier event that this call repeats, if there is one."""
        if not self._ahead:
            return None
        for key in (key_of(what, arguments), what):
            events = self._ahead.get(key, deque())
            for event in events:
                if event.pattern is None or _fits(event.pattern, arguments):
                    events.remove(event)
                    if not events:
                        del self._ahead[key]
                    return event
        return None

    def add(self, event: ScriptEvent) -> None:
        self._size += _size(event)
        self.is_too_large = self.is_too_large or self._size > MAX_MB << 20
        if not self.is_too_large:
            self.events.append(event)

    def replace(self, old: ScriptEvent, new: ScriptEvent) -> None:
        if not self.is_too_large:
            at = self._place_of(old)
            self.events[at], self._saved = new, min(self._saved, at)

    def drop_after(self, event: ScriptEvent) -> None:
        """So that the next pass does the rest afresh."""
        del self.events[self._place_of(event) + 1 :]
        self._saved = min(self._saved, len(self.events))

    async def save(self) -> None:
        if self._store and not self.is_too_large:
            start, end = self._saved, len(self.events)
            await self._store.replace_from(self._run_id, start, self.events[start:end])
            self._saved = end

    def _place_of(self, event: ScriptEvent) -> int:
        return next(at for at in reversed(range(len(self.events))) if self.events[at] is event)


def _size(event: ScriptEvent) -> int:
    return len(event.result) + len(event.error or "") + BYTES_FOR_AN_EVENT


def _fits(pattern: Json, value: Json) -> bool:
    """Whether they are equal wherever the pattern has no placeholder."""
    if not placeholders.mentioned(pattern):
        return bool(pattern == value)
    if isinstance(pattern, dict) and not placeholders.mentioned(list(pattern)):
        # A result that is None is left out of the arguments.
        is_within = isinstance(value, dict) and value.keys() <= pattern.keys()
        return is_within and all(_fits(item, value.get(key)) for key, item in pattern.items())
    if isinstance(pattern, list):
        return isinstance(value, list) and len(pattern) == len(value) and all(map(_fits, pattern, value))
    return True
