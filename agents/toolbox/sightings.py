"""What each run has read and changed, kept in memory so that its cards can say what their ids stand for."""

import itertools
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

from pydantic_core import PydanticSerializationError, to_json

from agents.toolbox.catalogue import Entry
from agents.types import Json, Write

MAX_RUN_BYTES = 8 << 20
"""Past this, a run's oldest results are forgotten."""
MAX_BYTES = 32 << 20
"""Of all runs together. Past this, the runs that have been quiet longest are forgotten."""
OVERHEAD_BYTES = 300


@dataclass(frozen=True)
class Sighting:
    serial: int
    tool: str
    call: bytes
    """The arguments and the result, as JSON. That is small, and is parsed only if the run comes to write."""
    server: str | None = None
    """None for a write."""

    @property
    def size(self) -> int:
        return len(self.call) + OVERHEAD_BYTES


@dataclass
class _OfRun:
    sightings: deque[Sighting] = field(default_factory=deque)
    size: int = 0


class Sightings:
    def __init__(self) -> None:
        self._runs: dict[str, _OfRun] = {}
        self._serials = itertools.count(1)
        self._size = 0

    def of(self, run_id: str) -> Sequence[Sighting]:
        """Oldest first."""
        return self._runs[run_id].sightings if run_id in self._runs else ()

    def note_read(self, run_id: str, entry: Entry, arguments: dict[str, Json], result: Json) -> None:
        if isinstance(result, dict | list):
            self._add(run_id, entry.name, entry.server, arguments, result)

    def note_write(self, run_id: str, write: Write) -> None:
        """What was read of its subject is out of date from now on."""
        if run_id in self._runs and not self._add(run_id, write.tool, None, write.arguments, None):
            self._size -= self._runs.pop(run_id).size

    def _add(self, run_id: str, tool: str, server: str | None, arguments: Json, result: Json) -> bool:
        try:
            sighting = Sighting(next(self._serials), tool, to_json([arguments, result]), server)
        except PydanticSerializationError:  # Such as half of a surrogate pair.
            return False
        if sighting.size > MAX_RUN_BYTES:
            return False
        self._runs[run_id] = run = self._runs.pop(run_id, None) or _OfRun()
        run.sightings.append(sighting)
        run.size += sighting.size
        self._size += sighting.size
        while run.size > MAX_RUN_BYTES:
            oldest = run.sightings.popleft()
            run.size -= oldest.size
            self._size -= oldest.size
        while self._size > MAX_BYTES:
            self._size -= self._runs.pop(next(iter(self._runs))).size
        return True
