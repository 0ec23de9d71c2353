"""A transcript as Markdown. What a model or a tool wrote is always inside code marks."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, tzinfo
from itertools import groupby

from agents.trace.transcript import (
    MAIN,
    Cell,
    Checked,
    End,
    Entry,
    Fallback,
    ModelCall,
    Recheck,
    Steering,
    ToolCall,
    Transcript,
    Verdict,
    Woken,
)
from agents.types import dollars
from agents.types.approvals import joined

MAX_ALIKE = 5
"""How many plain reads of one tool in a row are shown. Writes and failures are all shown."""
VERDICTS = {
    "approve": "Approved",
    "changes": "Changes requested",
    "reject": "Rejected",
    "answer": "Answered",
    "expire": "The card expired",
    "void": "The card was withdrawn",
}
ENDS = {
    "done": "Done",
    "needs_approval": "Waiting for approval",
    "waiting": "Waiting",
    "over_budget": "Out of budget",
    "stopped": "Stopped",
    "failed": "Failed",
}


def render(transcript: Transcript, zone: tzinfo = UTC) -> str:
    request, usage = transcript.request, transcript.usage
    who = request.schedule or request.user_name or request.user
    made = sum(call.kind == "tool" for call in transcript.calls)
    state = ENDS.get(transcript.status, transcript.status.capitalize()) + " (a rehearsal)" * request.rehearsal
    blocks = [
        f"# Run {_code(request.id)}",
        f"- {state} · {dollars(transcript.cost)} · {transcript.seconds:.1f}s\n"
        f"- Tool calls: {made:,} · Model calls: {len(transcript.model_calls):,}\n"
        f"- Tokens: {usage.input:,} in ({usage.cache_read:,} cached), {usage.output:,} out\n"
        f"- From {_code(who)} in {_code(request.channel)}, {request.created_at.astimezone(zone):%F %R %Z}",
        _fenced(transcript.asked),
    ]
    for agent in dict.fromkeys([MAIN, *(entry.agent for entry in transcript.entries)]):
        own = [entry for entry in transcript.entries if entry.agent == agent]
        if agent != MAIN:
            blocks.append(f"# {agent.capitalize()}")
            blocks += [_fenced(entry.task) for entry in own if isinstance(entry, End)]
        blocks += _story(own)
    return "\n\n".join(blocks) + "\n"


def _story(entries: Sequence[Entry]) -> Iterator[str]:
    cells = 0
    for is_line, group in groupby(entries, lambda entry: isinstance(entry, ToolCall | ModelCall)):
        if is_line:
            yield "\n".join(_lines(list(group)))
            continue
        for entry in group:
            cells += isinstance(entry, Cell)
            yield from _blocks(entry, cells)


def _blocks(entry: Entry, cells: int) -> Iterator[str]:
    match entry:
        case Cell():
            yield f"## Cell {cells}: {_code(entry.title)} · {entry.seconds:.1f}s"
            yield _fenced(entry.code, "python")
            if entry.calls:
                yield "\n".join(_lines(entry.calls))
            if entry.output.strip():
                yield f"Printed:\n\n{_fenced(entry.output)}"
            if entry.error:
                staged = any(call.kind == "staged" for call in entry.calls)
                yield "**Failed, so its staged writes were dropped:**" if staged else "**Failed:**"
                yield _fenced(entry.error)
        case Verdict():
            people = [each.user for each in entry.approvals] if entry.action == "approve" else [entry.user]
            by = f" by {joined(map(_code, people))}" if entry.user else ""
            without = f", leaving out {len(entry.leave_out)} of the writes" if entry.leave_out else ""
            added = f", adding {dollars(entry.amount)}" if entry.amount else ""
            note = f": {_code(entry.note)}" if entry.note else ""
            yield f"**{VERDICTS[entry.action]}**{by}{without}{added}{note}"
        case Woken():
            yield f"**Woken** by {_code(entry.user)}"
        case Recheck():
            found = _code(entry.why) if entry.why else "every write still followed from the data."
            yield f"**Rechecked:** {found}"
        case Steering():
            yield f"**The requester added:**\n\n{_fenced(entry.text)}"
        case Fallback():
            yield f"**Went over to direct tool calls** after {_code(entry.after or 'failing cells')}"
        case Checked():
            yield "## Figures"
            lines = [f"{_code(figure)} is from {source}" for figure, source in entry.traced.items()]
            lines += [f"{_code(figure)} is **not traced** to any result" for figure in entry.untraced]
            lines += [f"{_code(figure)} was read from a picture, so not checked" for figure in entry.pictured]
            lines += [f"{_code(url)} is a link that **no person or tool gave**" for url in entry.unsupplied]
            yield "\n".join(f"- {line}" for line in lines) or "None was precise enough to trace."
        case End():
            cause = f": {_code(entry.cause)}" if entry.cause else ""
            yield f"## {ENDS.get(entry.status, entry.status)}{cause}"
            if entry.answer:
                yield _fenced(entry.answer)


def _lines(entries: Sequence[Entry]) -> Iterator[str]:
    for alike, group in groupby(entries, _likeness):
        lines = [f"- {_line(entry)}" for entry in group if isinstance(entry, ToolCall | ModelCall)]
        if alike and len(lines) > MAX_ALIKE + 1:
            lines[MAX_ALIKE:] = [f"- and {len(lines) - MAX_ALIKE:,} more calls to {_code(alike)}"]
        yield from lines


def _likeness(entry: Entry) -> str | None:
    return entry.tool if isinstance(entry, ToolCall) and entry.effect == "read" and not entry.error else None


def _line(call: ToolCall | ModelCall) -> str:
    error = f": {_code(call.error)}" if call.error else ""
    if isinstance(call, ModelCall):
        tokens = f"{call.usage.input:,} in, {call.usage.output:,} out" if call.usage else "no usage reported"
        facts = f"{tokens} · {dollars(call.cost)} · {call.seconds:.1f}s"
        return f"Model {_code(call.model)} ({call.purpose}) · {facts}{' · **failed**' * bool(error)}{error}"
    if call.kind == "tool":
        fate = "**failed**" if error else "**sent**" if call.effect == "write" else "read"
        fate = f"{call.seconds:.2f}s · {'direct · ' * (call.caller == 'direct')}{fate}"
    else:
        fate = f"**{call.kind}**"
    return f"{_code(f'{call.tool} {call.arguments}')} · {fate}{error}"


def _ticks(text: str, fewest: int) -> str:
    return "`" * max([fewest, *(len(run) + 1 for run in re.findall("`+", text))])


def _code(text: str) -> str:
    ticks, space = _ticks(text, 1), " " * ("`" in text)
    return f"{ticks}{space}{' '.join(text.split())}{space}{ticks}"


def _fenced(text: str, language: str = "") -> str:
    ticks, body = _ticks(text, 3), text.strip("\n")
    return f"{ticks}{language}\n{body}\n{ticks}"
