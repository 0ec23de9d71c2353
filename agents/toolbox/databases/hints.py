"""The tables that fit a request, out of all the databases that its caller may use."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from agents.secrets import redact
from agents.toolbox.catalogue import Catalogue, Entry
from agents.toolbox.databases.schema.lines import CUT, short_line, whole_line
from agents.toolbox.databases.schema.search import Listing, Match, ranked
from agents.toolbox.databases.schema.words import asked_in
from agents.toolbox.toolset import BaseToolset
from agents.types import Caller
from dayshift_guest.text import clip, counted

MATCHES_BYTES = 3600
BEST_LINE, OTHER_LINE = 2000, 600
"""Characters. The best match has room for a whole definition."""
SHOWN, ALSO_NAMED = 6, 8
BEFORE_NAMED = 3
"""How many of the best matches come before the tables that the request names."""
WEAKEST = 0.3
"""The share of the best score below which a table is left out."""
SMALL_BYTES = 1500
"""Databases that fit in this together are shown whole, whatever is asked."""
NAMES_BYTES = 600
"""For the names of the other tables of one database."""


@dataclass(frozen=True)
class _Source:
    module: str
    listing: Listing | None
    is_for_some: bool
    """Whether a `users` rule keeps it from others who may speak in the same thread."""


async def with_request(
    entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset], text: str
) -> tuple[list[str], set[str]]:
    """The lines, and the modules that they speak of. `entries` are those that the caller may use."""
    sources = await _sources(entries, toolsets)
    lines = await asyncio.to_thread(_hinted, sources, text) if sources else []
    return lines, {
        one.module for one in sources if one.listing is None or one.listing.relations or one.listing.warning
    }


async def with_found_tools(entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset], query: str) -> str:
    """What `find_tools` adds, which starts with an empty line if it is anything."""
    sources = await _sources(entries, toolsets)
    lines = await asyncio.to_thread(_found, sources, query) if sources else []
    return "\n\n" + "\n".join(lines) if lines else ""


async def in_other_databases(catalogue: Catalogue, own: str, caller: Caller, pattern: str) -> list[str]:
    """What `tables` says beside its result, which itself has only tables that its own database can query."""
    entries = [entry for entry in await catalogue.entries(caller) if entry.server != own]
    said = []
    for source in await _sources(entries, catalogue.toolsets):
        if source.listing and (found := await asyncio.to_thread(source.listing.find, pattern)):
            names = "" if source.is_for_some else f", first {found[0].written}"
            said.append(f"tools.{source.module}.tables finds {counted(len(found), 'table')} for this{names}.")
    return said


async def _sources(entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset]) -> list[_Source]:
    async def source(entry: Entry) -> _Source:
        listing = await toolsets[entry.server].listing()
        return _Source(entry.stub.module, listing, entry.audience.is_for_some_users)

    listable = [entry for entry in entries if entry.tool.name == "tables" and entry.effect == "read"]
    return await asyncio.gather(*(source(entry) for entry in listable if toolsets[entry.server].has_tables))


def _hinted(sources: Sequence[_Source], text: str) -> list[str]:
    listed = {source.listing: source.module for source in sources if source.listing}
    whole = _small_databases(listed)
    large = {listing: module for listing, module in listed.items() if listing not in whole}
    words = asked_in(text)
    matches = [match for match in _strong(ranked(list(listed), words)) if match.listing in large]
    lines, shown = _best_lines(matches, large, words)
    for listing, module in listed.items():
        if listing in whole:
            lines += whole[listing]
        else:
            lines += _rest(listing, module, matches, shown)
        if listing.warning:
            lines.append(_safe(f"Tables in tools.{module}: {listing.warning}"))
    unknown = [source.module for source in sources if source.listing is None]
    return lines + [f"Tables in tools.{module}: not listed yet. Call tables(words)." for module in unknown]


def _found(sources: Sequence[_Source], query: str) -> list[str]:
    listed = {source.listing: source.module for source in sources if source.listing}
    words = asked_in(query)
    lines, _ = _best_lines(_strong(ranked(list(listed), words))[:3], listed, words)
    return lines


def _small_databases(modules: Mapping[Listing, str]) -> dict[Listing, list[str]]:
    whole = {}
    room = SMALL_BYTES
    for listing in sorted(modules, key=lambda listing: len(listing.relations)):
        lines, size = [], 0
        for relation in listing.relations:
            lines.append(_table(modules[listing], whole_line(relation)))
            if (size := size + len(lines[-1].encode()) + 1) > room:
                break
        else:
            whole[listing] = lines
            room -= size
    return whole


def _strong(matches: list[Match]) -> list[Match]:
    """A table that the request names is kept, however many of its other words the rest have."""
    strong = [match for match in matches if match.score >= matches[0].score * WEAKEST]
    best = strong[:BEFORE_NAMED]
    named = [match for match in matches[len(best) :] if match.is_named]
    return [*best, *named, *(match for match in strong[len(best) :] if not match.is_named)]


def _best_lines(
    matches: Sequence[Match], modules: Mapping[Listing, str], words: Sequence[str]
) -> tuple[list[str], list[Match]]:
    lines: list[str] = []
    shown: list[Match] = []
    room = MATCHES_BYTES
    for match in matches[:SHOWN]:
        text = short_line(match.relation, words, OTHER_LINE if lines else BEST_LINE)
        line = _table(modules[match.listing], text)
        if lines and len(line.encode()) >= room:
            continue
        room -= len(line.encode()) + 1
        lines.append(line)
        shown.append(match)
    if any(CUT in line for line in lines):
        lines.append(f"Where {CUT} stands for something that you need, tables(name) gives it whole.")
    return lines, shown


def _rest(listing: Listing, module: str, matches: Sequence[Match], shown: Sequence[Match]) -> list[str]:
    """All their names if they are few, and otherwise only those that match."""
    known = {match.relation.written for match in shown if match.listing is listing}
    others = [relation.written for relation in listing.relations if relation.written not in known]
    if not others:
        return []
    names = ", ".join(others)
    if len(names.encode()) > NAMES_BYTES:
        weaker = [
            m.relation.written for m in matches if m.listing is listing and m.relation.written not in known
        ]
        names = f"{len(others):,}"
        if weaker:
            names += f", such as {clip(', '.join(weaker[:ALSO_NAMED]), NAMES_BYTES)}"
    start = "Other tables" if known else "Tables"
    return [_safe(f"{start} in tools.{module}: {names}. tables(words) searches names, columns and comments.")]


def _table(module: str, line: str) -> str:
    return _safe(f"Table in tools.{module}: {line}")


def _safe(line: str) -> str:
    """A name or a comment stays on its line, and cannot close the block that it is in."""
    return str(redact(" ".join(line.split()))).replace("</", "<\\/")
