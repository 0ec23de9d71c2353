"""For a write whose ids the model typed in: whether the records behind them are as the run read them.

No code leads from those reads to the write, so a rehearsal cannot tell.
"""

import json
from collections.abc import AsyncIterator, Sequence

from agents.endings import Halt
from agents.sandbox.sandbox import current_sandbox
from agents.toolbox import ids
from agents.toolbox.catalogue import Entry
from agents.toolbox.gate import Gate
from agents.types import Caller, Json, ToolError, Unavailable
from agents.types.origins import Basis, Made
from dayshift_guest.paging import MAX_PAGES, PAGE


async def changed(gate: Gate, caller: Caller, writes: Sequence[Made]) -> set[int]:
    """The numbers of those with a record that has changed or gone. Raises Unavailable or Halt."""
    fresh: dict[str, set[tuple[str, str]]] = {}
    found = set()
    token = current_sandbox.set(None)  # So that no read saves a file among the thread's.
    try:
        for write in writes:
            for basis in write.bases:
                read = json.dumps([basis.tool, basis.arguments, basis.is_paged], sort_keys=True)
                if read not in fresh:
                    fresh[read] = await _records(gate, caller, basis)
                if (basis.id, basis.digest) not in fresh[read]:
                    found.add(write.number)
    finally:
        current_sandbox.reset(token)
    return found


async def _records(gate: Gate, caller: Caller, basis: Basis) -> set[tuple[str, str]]:
    """The id and the digest of each that the read gives now. A refusal, such as a 404, gives none."""
    records = set()
    try:
        entry = await gate.resolve(basis.tool, basis.arguments, caller)
        if entry.effect != "read":
            return set()
        async for result in _pages(gate, caller, entry, basis):
            for record in ids.records_in(entry.tool.name, basis.arguments, result):
                records |= {(id, record.digest) for id in record.ids.values()}
    except (Unavailable, Halt):
        raise
    except ToolError:
        return set()
    return records


async def _pages(gate: Gate, caller: Caller, entry: Entry, basis: Basis) -> AsyncIterator[Json]:
    page = {PAGE: None} if basis.is_paged else {}
    for _ in range(MAX_PAGES):
        await gate.pay(caller, entry)
        result = await gate.invoke(caller, entry, basis.arguments | page)
        yield result
        if not (basis.is_paged and result["next"]):
            return
        page = {PAGE: result["next"]}
