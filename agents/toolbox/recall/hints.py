"""The few past runs that plainly match a request, a line each, so that no turn goes on looking for them."""

import json
from collections.abc import Iterable, Sequence

from agents import prompts
from agents.model.messages import Part
from agents.toolbox.recall.past import Past, PastRun
from agents.toolbox.recall.sight import Recall, Sight
from agents.trace.audit import AuditedWrite
from agents.trace.index import Index, Query, terms_in
from agents.types import Caller, Json, Request, Unavailable
from agents.types.audience import Audience
from dayshift_guest.text import clip

MOST_RUNS = 3
CANDIDATES = 10
MOST_TERMS = 5
STEM = 5
HINTS_BYTES = 1500
CODE_BYTES = 500
MOST_WRITES = 3
FIRE_IS_CLOSED = '{"note":"This alert has fired before. What was done then cannot be read by this request."}'
NOT_THE_SUBJECT = frozenset(
    terms_in(
        "ago before channel earlier find last like look make month need next one said say see sure time "
        "today told use want week work worked year yesterday"
    )
)


async def past_runs(
    recall: Recall, request: Request, caller: Caller, alerts: Sequence[str], known: str
) -> list[Part]:
    """`alerts` are those of the request's thread. `known` is what the model has been told there."""
    last_fires = await recall.conversations.last_fires(request, alerts)
    query = _query_for(request, is_follow_up=bool(known))
    alike = await _alike(recall, query) if query else {}
    if not (last_fires or alike):  # As for most requests. Then Slack need not be asked who can see what.
        return []
    sight = await _sight(recall, caller, looks_elsewhere=bool({*alike.values()} - {request.channel}))
    matching = await sight.runs(alike)
    if query and len(matching) < len(alike):  # Closed runs have taken the places of others.
        sight = await _sight(recall, caller, looks_elsewhere=True)
        matching = await sight.search(query, CANDIDATES)
    fires = await sight.runs(last_fires[::-1])
    found = [*fires, *(_closest(matching, query) if query else [])]
    runs = {run.id: run for run in found if run.id not in known}
    code = await Past(recall.database).working_code(runs) if runs else {}
    useful = [run for run in runs.values() if run.id in last_fires or run.id in code or run.has_writes]

    lines: list[str] = []
    shown, room = [], HINTS_BYTES
    for run in useful[:MOST_RUNS]:
        asked = clip(run.asked, 150)
        if run.id in last_fires:
            asked = f"{'the last' if run.id == last_fires[-1] else 'an earlier'} time that this alert fired"
        line = await _line(recall, sight, run, asked, code.get(run.id, ""))
        if (size := len(line.encode())) <= room or not lines:
            lines.append(line)
            shown.append(run)
            room -= size
    if last_fires and not fires and FIRE_IS_CLOSED not in known:
        lines.append(FIRE_IS_CLOSED)
    if not lines:
        return []
    audience = (await sight.take_in(shown)).narrowed(Audience(tools=frozenset(["runs.read"])))
    return [Part(origin="past runs", text=prompts.render("past_runs", lines=lines), audience=audience)]


async def _sight(recall: Recall, caller: Caller, *, looks_elsewhere: bool) -> Sight:
    """No request fails for want of a hint."""
    try:
        return await recall.sight(caller, looks_elsewhere=looks_elsewhere)
    except Unavailable:
        return await recall.sight(caller, looks_elsewhere=False)


async def _alike(recall: Recall, query: Query) -> dict[str, str]:
    """By id, the channel of the newest run for each like request, whoever may read it."""
    newest = {}
    for row in reversed(await Index(recall.database).find(query, CANDIDATES)):
        if _likeness(asked := row.opening.partition("\n")[0], query):
            newest[asked] = row
    return {row.run_id: row.channel for row in sorted(newest.values(), key=lambda row: -row.number)}


def _query_for(request: Request, *, is_follow_up: bool) -> Query | None:
    """A run must have both of two words, or all but one of more. One word of a follow-up says too little."""
    terms = sorted(_subject(request.text), key=len, reverse=True)[:MOST_TERMS]
    if len(terms) < (2 if is_follow_up else 1):
        return None
    at_least = len(terms) - 1 if len(terms) > 2 else len(terms)
    # The thread's own runs are in its history, unless `new` was meant to forget them.
    return Query(terms, at_least, statuses=["done"], did_work=True, outside_thread=request.thread)


def _subject(text: str) -> list[str]:
    return [term for term in terms_in(text[:1000]) if term not in NOT_THE_SUBJECT]


def _stems(terms: Iterable[str]) -> frozenset[str]:
    return frozenset(term[:STEM] for term in terms)


def _likeness(asked: str, query: Query) -> float:
    """The share of their words that two requests have in common, or 0 if they are not plainly alike."""
    wanted, theirs = _stems(query.terms), _stems(_subject(asked))
    share = len(wanted & theirs) / len(wanted | theirs)
    is_alike = share >= 0.5 if len(wanted) == 1 else 2 * len(wanted & theirs) >= len(wanted)
    return share if is_alike else 0


def _closest(runs: list[PastRun], query: Query) -> list[PastRun]:
    """The closest first, and of a repeated request only the newest.

    One that was marked Not right gives way to the run that answered again, which has the same request.
    """
    newest: dict[frozenset[str], PastRun] = {}
    for run in runs:
        if not run.marked and _likeness(run.asked, query):
            newest.setdefault(_stems(_subject(run.asked)), run)
    return sorted(newest.values(), key=lambda run: -_likeness(run.asked, query))


async def _line(recall: Recall, sight: Sight, run: PastRun, asked: str, code: str) -> str:
    line: dict[str, Json] = {
        "id": run.id,
        "time": f"{run.request.created_at.astimezone(recall.zone):%Y-%m-%d %H:%M %Z}",
    }
    if run.request.channel != sight.caller.channel:
        line["in"] = sight.name_of(run.request.channel)
    line["request"] = asked
    if run.corrects:
        line["after_correction"] = clip(run.corrects.text, 200)
    if run.marked:
        line["not_right"] = clip(run.marked.text, 200)
    line["answer"] = clip(_without_untraced(run), 200)
    if run.has_writes:
        writes, has_more = await sight.writes(recall.zone, MOST_WRITES, run_id=run.id)
        line["writes"] = [_written(write) for write in reversed(writes)]
        if has_more:
            line["writes"].insert(0, "…")
    # A correction's write is only its note, and its code is what to use again.
    if code and len(code.encode()) <= CODE_BYTES and (run.corrects or not run.has_writes):
        line["code"] = code
    return json.dumps(line, ensure_ascii=False, separators=(",", ":")).replace("</past_runs", "<\\/past_runs")


def _without_untraced(run: PastRun) -> str:
    """Whatever comes with a request can vouch for a figure, so a made-up one would pass the next check."""
    answer = run.answer
    for made_up in sorted(run.untraced, key=len, reverse=True):
        answer = answer.replace(made_up, "[untraced]")
    return answer


def _written(write: AuditedWrite) -> str:
    arguments = ", ".join(f"{name}={value!r}" for name, value in (write.arguments or {}).items())
    before = f", before: {clip(repr(write.before), 100)}" if write.before else ""
    return f"{write.tool}({clip(arguments, 150)}): {write.outcome}{before}"
