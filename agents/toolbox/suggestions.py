"""The tools that a request is likely to need. They arrive with it, so that no turn goes on finding them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import zip_longest

from agents.skills import ranking
from agents.toolbox import search
from agents.toolbox.catalogue import Entry
from agents.toolbox.databases import hints as table_hints
from agents.toolbox.toolset import BaseToolset
from agents.toolbox.usage import Use
from agents.trace.index import terms_in

TOOLS_BYTES, NOTES_BYTES = 2800, 4000
MOST_USED = 4
MOST_DESCRIBED, DESCRIPTIONS_BYTES = 3, 2000
CLOSE_TO_BEST = 0.6
"""A tool is described in full only if it scores this share of the best score."""
ALIKE = (
    "issue ticket bug task todo",
    "pull pr merge review",
    "event meeting appointment calendar invite agenda",
    "email mail inbox gmail",
    "message chat dm ping tell reply",
    "page doc document wiki article note",
    "file folder drive attachment",
    "spreadsheet sheet row cell",
    "contact customer client lead person people",
    "deal opportunity pipeline",
    "user member teammate who",
    "payment charge paid pay revenue",
    "invoice bill owe",
    "error exception crash",
    "incident outage oncall alert",
    "metric latency cpu graph",
    "query sql table database",
    "deployment deploy release ship rollout",
    "create add new make open book raise",
    "update change edit rename move set",
    "delete remove cancel drop",
    "list show which what",
    "search find look",
)
"""People seldom use a tool's own word for a thing."""


async def suggest(
    entries: Sequence[Entry],
    toolsets: Mapping[str, BaseToolset],
    uses: Mapping[str, Use],
    text: str,
    known: str,
) -> str:
    """`entries` are those that the caller may use. A line that is `known` to the model is not repeated."""
    entries = [entry for entry in entries if not toolsets[entry.server].problem]
    scores = _scores(entries, toolsets, uses, text)
    order = _likely(entries, toolsets, uses, scores)
    if search.all_signatures(entries, toolsets, search.OVERVIEW_BYTES) is None:
        lines = {entry.name: _line(entry, uses.get(entry.name)) for entry in order[:60]}
        shown = fit(lines.values(), TOOLS_BYTES)
        chosen = [entry for entry in order if lines.get(entry.name) in shown]
    else:  # The system prompt has the signatures, except those for housekeeping.
        chosen = entries
        shaped = [entry for entry in order if entry.name in uses]
        returns = ((entry, search.remembered(entry, uses[entry.name])) for entry in shaped)
        shapes = [f"tools.{entry.in_code} -> {shape}" for entry, shape in returns if shape]
        asked_for = [_line(entry, None) for entry in _housekeeping(entries, toolsets, text)]
        shown = fit([*shapes, *asked_for], TOOLS_BYTES)
    shown += _descriptions(chosen, scores)
    tables, hinted = await table_hints.with_request(entries, toolsets, text)
    # A database's notes come with its tables, even if none of its tools was chosen.
    with_tables = [entry for entry in entries if entry.stub.module in hinted]
    shown += fit(search.notes([*chosen, *with_tables], toolsets), NOTES_BYTES) + tables
    return "\n".join(line for line in shown if line not in known)


def _descriptions(entries: Sequence[Entry], scores: Mapping[str, float]) -> list[str]:
    """Of the best matches, since a model that has only the start of a description asks for the rest."""
    least = CLOSE_TO_BEST * max(scores.values(), default=0)
    best = sorted(entries, key=lambda entry: -scores[entry.name])[:MOST_DESCRIBED]
    matching = [entry for entry in best if scores[entry.name] > least]
    return fit(filter(None, map(search.description, matching)), DESCRIPTIONS_BYTES)


def _scores(
    entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset], uses: Mapping[str, Use], text: str
) -> dict[str, float]:
    """How well each tool matches, by its name."""
    texts = _searchable(entries, toolsets)
    own, alike = ranking.scores(texts, text), ranking.scores(texts, _alike(text))
    scores = {entry.name: own[at] + 0.6 * alike[at] for at, entry in enumerate(entries)}
    for entry in entries:
        scores[entry.name] *= 1.3 if entry.name in uses and uses[entry.name].runs else 1
        if entry.effect == "write" and "?" in text:  # A question seldom writes.
            scores[entry.name] *= 0.4
    best = max(scores.values(), default=0)
    for entry in entries:
        cue = toolsets[entry.server].cues.get(entry.tool.name)
        if cue and re.search(cue, text, re.IGNORECASE):
            scores[entry.name] = best + 0.01
    return scores


def _likely(
    entries: Sequence[Entry],
    toolsets: Mapping[str, BaseToolset],
    uses: Mapping[str, Use],
    scores: Mapping[str, float],
) -> list[Entry]:
    """Those that match, with the most used among the first, and then the rest by use, housekeeping last."""
    runs = {entry.name: uses[entry.name].runs if entry.name in uses else 0 for entry in entries}
    matching = sorted((entry for entry in entries if scores[entry.name]), key=lambda e: -scores[e.name])
    by_use = sorted(
        entries, key=lambda entry: (-runs[entry.name], toolsets[entry.server].is_housekeeping, entry.effect)
    )
    used = [entry for entry in by_use[:MOST_USED] if runs[entry.name]]
    mixed = [entry for pair in zip_longest(matching, used) for entry in pair if entry]
    return list({entry.name: entry for entry in (*mixed, *by_use)}.values())


def _housekeeping(entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset], text: str) -> list[Entry]:
    """All the tools of each such module that has one of the request's words."""
    own = [entry for entry in entries if toolsets[entry.server].is_housekeeping]
    scores = ranking.scores(_searchable(own, toolsets), " ".join(terms_in(text)))
    asked_for = {entry.server for entry, score in zip(own, scores, strict=True) if score}
    return [entry for entry in own if entry.server in asked_for]


def _searchable(entries: Sequence[Entry], toolsets: Mapping[str, BaseToolset]) -> list[tuple[str, str]]:
    return [(entry.name, f"{entry.stub.doc[:400]} {toolsets[entry.server].summary}") for entry in entries]


def _alike(text: str) -> str:
    words = {word.removesuffix("s") for word in re.findall(r"\w+", text.lower().replace("-", ""))}
    return " ".join(" ".join(group.split()[:2]) for group in ALIKE if words & {*group.split()})


def _line(entry: Entry, use: Use | None) -> str:
    returns = f" -> {shape}" if (shape := search.remembered(entry, use)) else ""
    signature = search.short_signature(entry)
    signature = signature.partition(" -> ")[0] + returns if returns else signature
    return f"tools.{entry.stub.module}.{signature}{search.comment(entry, search.SHORT_COMMENT)}"


def fit(lines: Iterable[str], room: int) -> list[str]:
    kept = []
    for line in lines:
        if (size := len(line.encode()) + 1) <= room:
            room -= size
            kept.append(line)
    return kept
