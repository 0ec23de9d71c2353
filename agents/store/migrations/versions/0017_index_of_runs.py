"""The full-text index of runs, with those that are stored already."""

import json
from datetime import datetime, timedelta
from typing import Any

import sqlalchemy as sa
from alembic import op

from agents.secrets import redact

revision = "0017"
down_revision = "0016"

BATCH = 200
KEYWORDS = ("stop", "new", "files", "help", "run", "runbooks")
ADD = "INSERT INTO run_words (rowid, words) VALUES (new.number, new.words);"
REMOVE = "INSERT INTO run_words (run_words, rowid, words) VALUES ('delete', old.number, old.words);"
FULL_TEXT = {
    "sqlite": [
        "CREATE VIRTUAL TABLE run_words USING fts5"
        "(words, content=run_index, content_rowid=number, tokenize=porter, columnsize=0)",
        f"CREATE TRIGGER run_added AFTER INSERT ON run_index BEGIN {ADD} END",
        f"CREATE TRIGGER run_changed AFTER UPDATE ON run_index BEGIN {REMOVE} {ADD} END",
        f"CREATE TRIGGER run_removed AFTER DELETE ON run_index BEGIN {REMOVE} END",
    ],
    "postgresql": [
        # Postgres would take flags.set for a host's name, and keep it as one word.
        "ALTER TABLE run_index ADD lexemes tsvector GENERATED ALWAYS AS "
        "(to_tsvector('english', regexp_replace(words, '[[:punct:]]', ' ', 'g'))) STORED",
        "CREATE INDEX ix_run_index_lexemes ON run_index USING gin (lexemes) WITH (fastupdate = off)",
    ],
}

runs = sa.table(
    "runs",
    *map(sa.column, ["id", "status", "answer", "held"]),
    sa.column("request", sa.JSON),
    sa.column("created_at", sa.DateTime),
)
writes = sa.table("writes", *map(sa.column, ["run_id", "number", "tool"]), sa.column("arguments", sa.JSON))
corrections = sa.table("corrections", sa.column("id"), sa.column("asked"))


def upgrade() -> None:
    index = op.create_table(
        "run_index",
        sa.Column(
            "number",
            sa.BigInteger().with_variant(sa.Integer, "sqlite"),
            primary_key=True,
            autoincrement=False,
        ),
        sa.Column("run_id", sa.Text(), nullable=False, unique=True),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("words", sa.Text(), nullable=False),
    )
    db = op.get_bind()
    for statement in FULL_TEXT[db.dialect.name]:
        db.exec_driver_sql(statement)
    _index_stored_runs(db, index)


def _index_stored_runs(db: sa.Connection, index: sa.Table) -> None:
    """In batches, since the runs may not fit in memory."""
    order = (runs.c.created_at, runs.c.id)
    first = (
        sa.select(runs, corrections.c.asked)
        .outerjoin(corrections, corrections.c.id == runs.c.id)
        .where(runs.c.status.not_in(("queued", "merged")))
        .order_by(*order)
        .limit(BATCH)
    )
    batch, number = first, 0
    while found := db.execute(batch).all():
        written, rows = _written(db, [run.id for run in found]), []
        for run in found:
            if not (_is_keyword(run.request) or run.request.get("rehearsal")):
                number = max(number + 1, (run.created_at - datetime(1970, 1, 1)) // timedelta(microseconds=1))
                row = {"number": number, "run_id": run.id, "channel": run.request.get("channel", "")}
                rows.append(row | {"words": _words(run, written.get(run.id, ""))})
        if rows:
            db.execute(index.insert(), rows)
        last = found[-1]
        is_later = (runs.c.created_at > last.created_at) | (runs.c.id > last.id)
        batch = first.where(runs.c.created_at >= last.created_at, is_later)


def _is_keyword(request: dict[str, Any]) -> bool:
    is_talk = all(request.get(key) is None for key in ("script", "runbook", "skill", "schedule", "routine"))
    word = request.get("text", "").strip(" \n.!?`*_").lower()
    return bool(request.get("refusal")) or (is_talk and word in KEYWORDS)


def _written(db: sa.Connection, ids: list[str]) -> dict[str, str]:
    written: dict[str, str] = {}
    query = sa.select(writes).where(writes.c.run_id.in_(ids)).order_by(writes.c.number)
    for write in db.execute(query.execution_options(yield_per=BATCH)):
        arguments = json.dumps(write.arguments, ensure_ascii=False).replace("\\n", " ")[:300]
        written[write.run_id] = f"{written.get(write.run_id, '')} {write.tool} {arguments}"[:4000]
    return written


def _words(run: Any, written: str) -> str:
    request = run.request
    names = [request.get("skill"), request.get("schedule"), (request.get("runbook") or {}).get("name")]
    events = " ".join(str(event.get("text", ""))[:500] for event in request.get("events", []))
    texts = [run.asked, request.get("text"), *names, events, run.held, run.answer, written]
    return str(redact("\n".join(text[:4000].replace("\n", " ") for text in texts if text)))
