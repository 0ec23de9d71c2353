"""What one caller may see of the past. Nothing of a past run leaves this package by another way."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import reduce
from zoneinfo import ZoneInfo

from agents.store.database import Database
from agents.store.tables import writes
from agents.toolbox.provenance import Provenance
from agents.toolbox.recall.conversations import Conversation, Conversations
from agents.toolbox.recall.past import Past, PastRun
from agents.trace.audit import Audit, AuditedWrite, Filter
from agents.trace.events import Trace
from agents.trace.index import Index, Query
from agents.types import Caller
from agents.types.audience import EVERYONE, MEMBERS, Audience, Reader, Readers, ToolAudience, may_read

SMALLEST_BATCH = 10


@dataclass
class Sight:
    database: Database
    provenance: Provenance
    of_tool: ToolAudience
    caller: Caller
    reader: Reader
    listed: dict[str, Conversation]
    has_hidden_writes: bool = False
    """Whether `writes` has left out any from the conversations that are open."""
    _verdicts: dict[Audience, bool] = field(default_factory=dict)

    @property
    def channels(self) -> set[str]:
        others = {id for id, each in self.listed.items() if may_read(self.reader, each.audience)}
        return {self.caller.channel, *others}

    def name_of(self, channel: str) -> str:
        return self.listed[channel].name if channel in self.listed else "this conversation"

    async def search(self, query: Query, limit: int) -> list[PastRun]:
        """Newest first. It goes on past the runs that are closed, so they take no place from the others."""
        channels = self.channels if query.channels is None else self.channels & {*query.channels}
        query, size = replace(query, channels=channels), max(limit, SMALLEST_BATCH)
        found: list[PastRun] = []
        while len(found) < limit and (rows := await Index(self.database).find(query, size)):
            stored = {row.audience for row in rows}
            closed = {text for text in stored if not self._allows(Audience.model_validate_json(text))}
            found += await self.runs([row.run_id for row in rows if row.audience not in closed])
            if len(rows) < size:
                break
            closed.update(query.closed_audiences)
            query = replace(query, before_number=rows[-1].number, closed_audiences=closed)
        return found[:limit]

    async def runs(self, ids: Collection[str]) -> list[PastRun]:
        """Those of them that exist and may be read, in the same order."""
        stored, channels = await Past(self.database).runs(ids) if ids else {}, self.channels
        found = (stored[id] for id in ids if id in stored and id != self.caller.run_id)
        return [run for run in found if run.request.channel in channels and self._allows(run.audience)]

    async def writes(
        self,
        zone: ZoneInfo,
        limit: int,
        *,
        run_id: str | None = None,
        tool: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
    ) -> tuple[list[AuditedWrite], bool]:
        """Newest first, and whether older ones were left out."""
        which, channels = [], self.channels
        if run_id:
            which.append(writes.c.run_id == run_id)
        if since:
            which.append(writes.c.at >= since)
        if until:
            which.append(writes.c.at < until)

        def is_open(write: AuditedWrite) -> bool:
            if write.channel not in channels:
                return False
            if self._allows(write.audience):
                return True
            # Asking for a closed tool by name must not tell whether it was used.
            if tool is None or self._allows(Audience(tools=frozenset([write.tool]))):
                self.has_hidden_writes = True
            return False

        return await Audit(self.database).find(Filter(tool=tool), zone, limit, which, is_open)

    async def take_in(self, shown: Iterable[PastRun | AuditedWrite]) -> Audience:
        """Call this before the caller is shown them: what it makes is then only for their readers."""
        audiences = set()
        for each in shown:
            channel = each.request.channel if isinstance(each, PastRun) else each.channel
            audiences |= {each.audience, EVERYONE if channel == self.caller.channel else MEMBERS}
        audience = reduce(Audience.narrowed, audiences, EVERYONE)
        await self.provenance.narrow(self.caller.run_id, audience)
        return audience

    def _allows(self, audience: Audience) -> bool:
        if audience not in self._verdicts:
            self._verdicts[audience] = may_read(self.reader, audience, self.of_tool)
        return self._verdicts[audience]


@dataclass(frozen=True)
class Recall:
    """What the tools and the hints share."""

    database: Database
    trace: Trace
    provenance: Provenance
    readers: Readers
    conversations: Conversations
    of_tool: ToolAudience
    zone: ZoneInfo

    async def sight(self, caller: Caller, *, looks_elsewhere: bool = True) -> Sight:
        """Raises Unavailable if nobody can say which conversations are open."""
        reader = await self.readers.of(caller)
        listed = await self.conversations.listed() if looks_elsewhere and may_read(reader, MEMBERS) else {}
        return Sight(self.database, self.provenance, self.of_tool, caller, reader, listed)
