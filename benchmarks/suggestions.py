"""How often the tools that a request needs are in the model's first request, on a bot that was never used."""

from typing import Any

from agents.toolbox import search
from agents.toolbox.catalogue import Catalogue
from agents.toolbox.suggestions import suggest
from benchmarks.catalogues import OBLIQUE, PLAIN, toolsets


async def share_found(size: int, requests: dict[str, str]) -> float:
    catalogue = Catalogue(toolsets(size), {})
    entries, found = await catalogue.entries(), 0
    assert len(entries) == size
    has_all = search.all_signatures(entries, catalogue.toolsets, search.OVERVIEW_BYTES) is not None
    for request, needed in requests.items():
        shown = await suggest(entries, catalogue.toolsets, {}, request, "")
        found += has_all or all(f"tools.{tool}(" in shown for tool in needed.split())
    return found / len(requests)


async def measure() -> dict[str, Any]:
    kinds = {"all": PLAIN | OBLIQUE, "naming the tool": PLAIN, "sharing no word with its name": OBLIQUE}
    return {
        f"{size} tools": {kind: await share_found(size, requests) for kind, requests in kinds.items()}
        for size in (30, 500)
    }
