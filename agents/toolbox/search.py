"""What the model is told about tools: an overview in the prompt, and details on request."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby

from agents.sandbox.guest.text import clip
from agents.skills import ranking
from agents.toolbox.catalogue import Entry
from agents.types import Toolset, keep_ends

SHOWN = 5
ALSO_NAMED = 15
WRITE_MARK = "[write]"


def find(entries: Sequence[Entry], query: str) -> str:
    """The best matches for `query`, each with all that is needed to call it."""
    ranked = _rank(entries, query)
    if not ranked:
        servers = ", ".join(dict.fromkeys(entry.stub.module for entry in entries))
        advice = f"Try other words, or a server's name: {servers}" if servers else "No tools are available"
        return keep_ends(f"No tool matches {query!r}. {advice}.", 2000)
    parts = [_details(entry) for entry in ranked[:SHOWN]]
    if rest := ranked[SHOWN:]:
        names = ", ".join(f"{entry.stub.module}.{entry.stub.function}" for entry in rest[:ALSO_NAMED])
        more = f" and {len(rest) - ALSO_NAMED} more" if len(rest) > ALSO_NAMED else ""
        parts.append(f"Weaker matches: {names}{more}.")
    return "\n\n".join(parts)


def _details(entry: Entry) -> str:
    mark = f"  # {WRITE_MARK}" if entry.effect == "write" else ""
    doc = "".join(f"\n    {line}" for line in keep_ends(entry.stub.doc, 1500).splitlines() if line.strip())
    return f"from tools.{entry.stub.module} import {entry.stub.function}\n{entry.signature}{mark}{doc}"


def _rank(entries: Sequence[Entry], query: str) -> list[Entry]:
    """A tool that the query names comes first."""
    scores = ranking.scores([(entry.name, entry.stub.doc) for entry in entries], query)
    named = set(re.findall(r"[\w.-]+", query))
    for at, entry in enumerate(entries):
        spellings = {entry.name, f"{entry.stub.module}.{entry.stub.function}"}
        if named & spellings or query.strip() in (entry.tool.name, entry.stub.function):
            scores[at] += 1000
    order = sorted(range(len(entries)), key=lambda at: -scores[at])
    return [entries[at] for at in order if scores[at] > 0 or not query.strip()]


def overview(entries: Sequence[Entry], toolsets: Mapping[str, Toolset], limit: int = 2500) -> str:
    """The fullest account of the tools that fits in `limit` bytes. The same tools give the same bytes."""
    # Only the names: a problem's wording changes from one attempt to the next, and would spoil the cache.
    down = sorted(name for name, toolset in toolsets.items() if toolset.problem)
    notice = [f"Down at present: {', '.join(down)}."] if down else []
    usable = sorted((e for e in entries if e.server not in down), key=lambda e: (e.server, e.name))
    servers = [list(group) for _, group in groupby(usable, key=lambda entry: entry.server)]
    if not servers:
        notice.insert(0, "No tools are available.")
    pointer = f"{len(usable)} tools. Call find_tools to get a tool's signature before you use it."
    for lines in (
        _signatures(servers, notice),
        [pointer, *notice, *(_summary(tools, toolsets, named=40) for tools in servers)],
        [pointer, *notice, *(_summary(tools, toolsets, named=3) for tools in servers)],
    ):
        if (text := _within(lines, limit)) is not None:
            return text
    modules = ", ".join(f"tools.{tools[0].stub.module}" for tools in servers)
    text = "\n".join([pointer, *notice, modules])
    if len(text.encode()) <= limit:
        return text
    return (text.encode()[: max(0, limit - 4)].decode(errors="ignore").rpartition(" ")[0] + " ...")[:limit]


def _signatures(servers: list[list[Entry]], notice: list[str]) -> Iterator[str]:
    for tools in servers:
        yield f"from tools.{tools[0].stub.module} import ..."
        for entry in tools:
            note = (
                f"{WRITE_MARK if entry.effect == 'write' else ''} {_one_line(entry.tool.description)}".strip()
            )
            yield f"  {entry.signature}  # {note}" if note else f"  {entry.signature}"
    yield from notice


def _summary(tools: list[Entry], toolsets: Mapping[str, Toolset], named: int) -> str:
    about = _one_line(toolsets[tools[0].server].summary)
    names = ", ".join(entry.stub.function for entry in tools[:named])
    more = f" and {len(tools) - named} more" if len(tools) > named else ""
    return f"tools.{tools[0].stub.module}{f' ({about})' if about else ''}: {names}{more}"


def _one_line(text: str) -> str:
    paragraph = " ".join(text.strip().split("\n\n")[0].split())
    return clip(re.split(r"(?<=\.) (?=[A-Z])", paragraph)[0].removesuffix("."), 100)


def _within(lines: Iterable[str], limit: int) -> str | None:
    kept = []
    size = -1
    for line in lines:
        size += len(line.encode()) + 1
        if size > limit:
            return None
        kept.append(line)
    return "\n".join(kept)
