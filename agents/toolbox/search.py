"""What the model is told about tools: an overview in the prompt, and details on request."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import groupby, zip_longest

from agents.skills import ranking
from agents.toolbox.catalogue import Entry
from agents.toolbox.stubs import signature
from agents.toolbox.toolset import BaseToolset
from agents.toolbox.usage import Use
from agents.types import keep_ends
from dayshift_guest.text import clip

SHOWN = 5
ALSO_NAMED = 15
WRITE_MARK = "[write]"
OVERVIEW_BYTES, DIRECTORY_BYTES = 1800, 900
"""For every signature, and, where they do not fit, for the servers' names."""
LONGEST_SIGNATURE, LONGEST_DOC = 240, 1500
SHORT_COMMENT = 60


def find(
    entries: Sequence[Entry],
    query: str,
    toolsets: Mapping[str, BaseToolset] = {},
    uses: Mapping[str, Use] = {},
) -> str:
    """The best matches for `query`, each with all that is needed to call it."""
    # Several names, or a list, ask for several things.
    words = query.split()
    asked = (
        words if len(words) > 1 and all(re.search(r"\w[_.]\w", w) for w in words) else re.split("[,;]", query)
    )
    rankings = {part: _rank(entries, part) for part in asked if part.strip() or len(asked) == 1}
    in_turn = (entry for row in zip_longest(*rankings.values()) for entry in row if entry)
    ranked = list({entry.name: entry for entry in (*_named(entries, query), *in_turn)}.values())
    if not ranked:
        servers = ", ".join(dict.fromkeys(entry.stub.module for entry in entries))
        advice = f"Try other words, or a server's name: {servers}" if servers else "No tools are available"
        return keep_ends(f"No tool matches {query!r}. {advice}.", 2000)
    shown, rest = ranked[:SHOWN], ranked[SHOWN:]
    parts = [_details(entry, uses.get(entry.name)) for entry in shown] + notes(shown, toolsets)
    parts += [f"No tool matches {part.strip()!r}." for part, found in rankings.items() if not found]
    if rest:
        names = ", ".join(entry.in_code for entry in rest[:ALSO_NAMED])
        more = f" and {len(rest) - ALSO_NAMED} more" if len(rest) > ALSO_NAMED else ""
        parts.append(f"Weaker matches: {names}{more}.")
    return "\n\n".join(parts)


def notes(entries: Iterable[Entry], toolsets: Mapping[str, BaseToolset]) -> list[str]:
    """What the config says of these tools' servers."""
    servers = {entry.stub.module: entry.server for entry in entries if entry.server in toolsets}
    said = {module: toolsets[server].usage_notes for module, server in servers.items()}
    return [f"Notes on tools.{module}: {text.strip()}" for module, text in said.items() if text]


def remembered(entry: Entry, use: Use | None) -> str:
    """The shape of its results so far, unless its own schema says as much."""
    declared = entry.signature.rpartition(")")[2]
    if not (use and use.shape) or "{" in declared:
        return ""
    if use.shape.kind == "str" and declared == " -> str":
        return ""
    return use.shape.text()


def short_signature(entry: Entry) -> str:
    """Past a length, optional parameters keep only their names."""
    whole = entry.signature
    return whole if len(whole) <= LONGEST_SIGNATURE else signature(entry.stub, entry.tool, brief=True)


def comment(entry: Entry, width: int = 100) -> str:
    note = (
        f"{WRITE_MARK if entry.effect == 'write' else ''} {_one_line(entry.tool.description, width)}".strip()
    )
    return f"  # {note}" if note else ""


def description(entry: Entry) -> str:
    """Its whole description on one line, or nothing if `comment` already has all of it."""
    whole = " ".join(entry.stub.doc.split())
    if whole.removesuffix(".") == _one_line(whole, SHORT_COMMENT):
        return ""
    return f"About tools.{entry.in_code}: {keep_ends(whole, LONGEST_DOC)}"


def _details(entry: Entry, use: Use | None) -> str:
    mark = f"  # {WRITE_MARK}" if entry.effect == "write" else ""
    doc = "".join(
        f"\n    {line}" for line in keep_ends(entry.stub.doc, LONGEST_DOC).splitlines() if line.strip()
    )
    doc += f"\n    Has returned: {shape}" if (shape := remembered(entry, use)) else ""
    return f"from tools.{entry.stub.module} import {entry.stub.function}\n{entry.signature}{mark}{doc}"


def _named(entries: Sequence[Entry], query: str) -> list[Entry]:
    """A single plain word names a tool only when it is the whole query."""
    words = {
        word.removeprefix("tools.")
        for word in re.findall(r"[\w.-]+", query)
        if re.search(r"[_.]|.[A-Z]", word)
    }
    return [
        entry
        for entry in entries
        if {*words, query.strip()} & {entry.name, entry.in_code, entry.tool.name, entry.stub.function}
    ]


def _rank(entries: Sequence[Entry], query: str) -> list[Entry]:
    scores = ranking.scores([(entry.name, entry.stub.doc) for entry in entries], query)
    order = sorted(range(len(entries)), key=lambda at: -scores[at])
    return [entries[at] for at in order if scores[at] > 0 or not query.strip()]


def all_signatures(entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset], limit: int) -> str | None:
    """With only the names of the tools for housekeeping. None if they do not fit in `limit` bytes."""
    return _within(_signatures(*_by_server(entries, toolsets), toolsets), limit)


def _by_server(
    entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset]
) -> tuple[list[list[Entry]], list[str]]:
    # Only the names: a problem's wording changes from one attempt to the next, and would spoil the cache.
    down = sorted(name for name, toolset in toolsets.items() if toolset.problem)
    notice = [f"Down at present: {', '.join(down)}."] if down else []
    offered = {entry.server for entry in entries}
    if own := sorted(name for name in toolsets.keys() - offered if toolsets[name].is_personal):
        notice.append(f"Not here, but in a person's DM with you, with their own account: {', '.join(own)}.")
    usable = sorted((e for e in entries if e.server not in down), key=lambda e: (e.server, e.name))
    servers = [list(group) for _, group in groupby(usable, key=lambda entry: entry.server)]
    return servers, notice if servers else ["No tools are available.", *notice]


def overview(
    entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset], limit: int = OVERVIEW_BYTES
) -> str:
    """The fullest account of the tools that fits in `limit` bytes. The same tools give the same bytes."""
    if (text := all_signatures(entries, toolsets, limit)) is not None:
        return text
    (servers, notice), limit = _by_server(entries, toolsets), min(limit, DIRECTORY_BYTES)
    pointer = (
        f"{sum(map(len, servers))} tools. Likely ones come with a request, and find_tools gives the rest."
    )
    for named in (40, 3, 0):
        lines = [pointer, *notice, *(_summary(tools, toolsets, named) for tools in servers)]
        if (text := _within(lines, limit)) is not None:
            return text
    modules = ", ".join(f"tools.{tools[0].stub.module}" for tools in servers)
    text = "\n".join([pointer, *notice, modules])
    if len(text.encode()) <= limit:
        return text
    return (text.encode()[: max(0, limit - 4)].decode(errors="ignore").rpartition(" ")[0] + " ...")[:limit]


def _signatures(
    servers: list[list[Entry]], notice: list[str], toolsets: Mapping[str, BaseToolset]
) -> Iterator[str]:
    for tools in servers:
        if toolsets[tools[0].server].is_housekeeping:
            yield _summary(tools, toolsets, len(tools))
            continue
        yield f"from tools.{tools[0].stub.module} import ..."
        yield from (f"  {entry.signature}{comment(entry)}" for entry in tools)
    yield from notice


def _summary(tools: list[Entry], toolsets: Mapping[str, BaseToolset], named: int) -> str:
    about = _one_line(toolsets[tools[0].server].summary)
    names = ", ".join(entry.stub.function for entry in tools[:named])
    more = f" and {len(tools) - named} more" if len(tools) > named else ""
    return f"tools.{tools[0].stub.module}{f' ({about})' if about else ''}" + f": {names}{more}" * bool(named)


def _one_line(text: str, width: int = 100) -> str:
    paragraph = " ".join(text.strip().split("\n\n")[0].split())
    return clip(re.split(r"(?<=\.) (?=[A-Z])", paragraph)[0].removesuffix("."), width)


def _within(lines: Iterable[str], limit: int) -> str | None:
    kept = []
    size = -1
    for line in lines:
        size += len(line.encode()) + 1
        if size > limit:
            return None
        kept.append(line)
    return "\n".join(kept)
