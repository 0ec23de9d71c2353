"""The full-text index of runs: FTS5 on SQLite, and a tsvector on Postgres. Each follows `run_index`."""

import itertools
import json
import re
import zlib
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Text,
    bindparam,
    cast,
    column,
    exists,
    func,
    literal,
    select,
    table,
)

from agents.secrets import redact
from agents.store.database import Database, Queries, reads
from agents.store.tables import corrections, events, run_index, runs, writes
from agents.types import Request

MAX_TEXT = 4000
"""Characters that are indexed of each: the request, the events, the answer and the writes."""
MAX_WRITES = 50
OPENING = 1000
RECENT = 1000
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
TERM = re.compile(r"\d+(?:[.,]\d+)+|[^\W_]+")
FILLER = frozenset(
    TERM.findall(
        """a about again all also am an and any are as at be been but by can could d did do does for from
        get give had has have hello hey hi how i if in into is it its just know let ll m many me much my no
        not now of ok okay on or our out please re s should show so some t tell than thank thanks that the
        their them then there these they this those to us ve was we were what when where which who why will
        with would yes you your""",
    )
)
STORED = (
    select(runs.c.request, runs.c.answer, runs.c.held, corrections.c.asked, run_index.c.words)
    .outerjoin(corrections, corrections.c.id == runs.c.id)
    .outerjoin(run_index, run_index.c.run_id == runs.c.id)
    .where(runs.c.id == bindparam("run"))
)
WRITTEN = (
    select(writes.c.tool, writes.c.arguments)
    .where(writes.c.run_id == bindparam("run"))
    .order_by(writes.c.number)
    .limit(MAX_WRITES)
)
DID_WORK = exists().where(events.c.run_id == runs.c.id, events.c.kind == "cell") | exists().where(
    writes.c.run_id == runs.c.id
)
AUDIENCE = cast(runs.c.audience, Text)
run_words = table("run_words", column("rowid"), column("words"))


def terms_in(text: str) -> list[str]:
    """The words that are worth looking for. They hold only letters and digits; 3.23 becomes `3 23`."""
    found = (re.sub("[.,]", " ", term) for term in TERM.findall(text.lower()))
    return [term for term in dict.fromkeys(found) if term not in FILLER]


def index_run(database: Database, db: Connection, run_id: str) -> None:
    """Call this in the transaction that stores a run's pause or its end."""
    stored = db.execute(STORED, {"run": run_id}).first()
    if stored is None:
        return
    request = Request.model_validate(stored.request)
    if request.keyword or request.rehearsal:
        return
    words = _words(request, stored, db.execute(WRITTEN, {"run": run_id}).all())
    if stored.words is None:
        # Schedules that are due together have the same time.
        first = number_at(request.created_at) + zlib.crc32(run_id.encode()) % 1000
        added = database.insert(run_index).on_conflict_do_nothing(index_elements=["number"])
        row = {"run_id": run_id, "channel": request.channel, "words": words}
        for number in itertools.count(first):
            if db.scalar(added.returning(run_index.c.number), row | {"number": number}) is not None:
                return
    if stored.words != words:
        db.execute(run_index.update().where(run_index.c.run_id == run_id).values(words=words))


def _words(request: Request, stored: Any, made: Sequence[Any]) -> str:
    """The first line is what was asked. After Not right, that is the first request."""
    names = [request.skill, request.schedule, request.runbook.name if request.runbook else None]
    fired_on = " ".join(str(event.get("text", ""))[:500] for event in request.events)
    written = " ".join(f"{write.tool} {_as_words(write.arguments)}" for write in made)
    texts = [stored.asked, request.text, *names, fired_on, stored.held, stored.answer, written]
    return str(redact("\n".join(text[:MAX_TEXT].replace("\n", " ") for text in texts if text)))


def _as_words(arguments: object) -> str:
    return json.dumps(arguments, ensure_ascii=False).replace("\\n", " ")[:300]


def number_at(time: datetime) -> int:
    return (time - EPOCH) // timedelta(milliseconds=1) * 1000


@dataclass(frozen=True)
class Query:
    """Every limit that is set must be met."""

    terms: Sequence[str] = ()
    at_least: int | None = None
    """How many of the terms a run must have. Default: all."""
    since: datetime | None = None
    until: datetime | None = None
    channels: Collection[str] | None = None
    ids: Collection[str] | None = None
    statuses: Collection[str] | None = None
    did_work: bool = False
    """Whether it must have run a cell or made a write."""
    outside_thread: str | None = None
    before_number: int | None = None
    closed_audiences: Collection[str] = ()
    """As `Index.find` has given them."""


class Index(Queries):
    @reads
    def find(self, db: Connection, query: Query, limit: int) -> Sequence[Any]:
        """The `number`, `run_id`, `channel`, `opening` words and `audience` of runs, newest first.

        That is the index's own order, so the search stops at the limit however common its words are.
        It does not ask who may read them.
        """
        opening = func.substr(run_index.c.words, 1, OPENING).label("opening")
        found = select(
            run_index.c.number, run_index.c.run_id, run_index.c.channel, opening, AUDIENCE.label("audience")
        ).join_from(run_index, runs, runs.c.id == run_index.c.run_id)
        number: Any = run_index.c.number
        groups = list(itertools.combinations(query.terms, query.at_least or len(query.terms)))
        if query.terms and self.database.is_sqlite:
            number = run_words.c.rowid
            match = " OR ".join(" ".join(f'"{term}"' for term in group) for group in groups)
            found = found.join(run_words, number == run_index.c.number).where(run_words.c.words.match(match))
        elif query.terms:
            match = " | ".join(" & ".join(f"'{term}'" for term in group) for group in groups)
            found = found.where(column("lexemes").bool_op("@@")(func.to_tsquery("english", match)))
        period = _period(query, number)
        found = found.where(*period, *_other_limits(query))
        if query.terms and not self.database.is_sqlite:
            return _recent_then_rest(db, found, period, limit)
        return db.execute(found.order_by(number.desc()).limit(limit)).all()


def _period(query: Query, number: ColumnElement[int]) -> list[ColumnElement[bool]]:
    which = []
    if query.since:
        which.append(number >= number_at(query.since))
    if query.until:
        which.append(number < number_at(query.until))
    if query.before_number:
        which.append(number < query.before_number)
    return which


def _other_limits(query: Query) -> Iterator[ColumnElement[bool]]:
    if query.channels is not None:
        yield run_index.c.channel.in_(query.channels)
    if query.ids is not None:
        yield run_index.c.run_id.in_(query.ids)
    if query.statuses is not None:
        yield runs.c.status.in_(query.statuses)
    if query.did_work:
        yield DID_WORK
    if query.outside_thread:
        yield runs.c.thread != query.outside_thread
    if query.closed_audiences:
        yield AUDIENCE.not_in(query.closed_audiences)


def _recent_then_rest(
    db: Connection, found: Any, period: list[ColumnElement[bool]], limit: int
) -> Sequence[Any]:
    """GIN keeps no order, and Postgres would sooner read every row in order than use it.

    Common words fill the page from the recent runs. For the rest, `+ 0` and the setting leave only GIN.
    """
    number = run_index.c.number
    edge = db.scalar(select(number).where(*period).order_by(number.desc()).offset(RECENT).limit(1))
    rows = db.execute(found.where(number > (edge or 0)).order_by(number.desc()).limit(limit)).all()
    if edge is None or len(rows) == limit:
        return list(rows)
    db.exec_driver_sql("SET LOCAL enable_seqscan = off")
    older = found.where(number + 0 <= literal(edge, BigInteger)).order_by((number + 0).desc())
    return [*rows, *db.execute(older.limit(limit - len(rows)))]
