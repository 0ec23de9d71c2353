"""Every table. A change here needs a new file in migrations/versions."""

from datetime import UTC, datetime

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Connection,
    DateTime,
    Dialect,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    false,
    select,
)

from agents.types import Card, Json


class Moment(TypeDecorator[datetime]):
    """A time with a zone. SQLite keeps none, so all are stored as UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


metadata = MetaData()
Document = JSON(none_as_null=True)

installation = Table("installation", metadata, Column("id", Text, primary_key=True))

threads = Table(
    "threads",
    metadata,
    Column("id", Text, primary_key=True),
    Column("conversation", Document),
    Column("process", Text, nullable=False),
    Column("generation", Integer, nullable=False),
    Column("used_at", Moment, nullable=False),
    Column("audience", Document, nullable=False, server_default="{}"),
    Column("branch_of", Text, index=True),
)

runs = Table(
    "runs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("thread", Text, nullable=False, index=True),
    Column("user", Text, nullable=False),
    Column("view", Text, nullable=False),
    Column("request", Document, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("read_by", Text),
    Column("stopped_by", Text),
    Column("state", Document),
    Column("answer", Text),
    Column("cause", Text),
    Column("held", Text),
    Column("calls", Document),
    Column("answered_at", Moment),
    Column("seconds", Float, nullable=False, default=0),
    Column("created_at", Moment, nullable=False, index=True),
    Column("audience", Document, nullable=False, server_default="{}"),
    Column("branch", Text),
    Index("ix_runs_user_view_created_at", "user", "view", "created_at"),
)

# The words of each run that has paused or ended. Its number rises with the run's time.
# A full-text index follows it: the table `run_words` on SQLite, and the column `lexemes` on Postgres.
run_index = Table(
    "run_index",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True, autoincrement=False),
    Column("run_id", Text, nullable=False, unique=True),
    Column("channel", Text, nullable=False),
    Column("words", Text, nullable=False),
)

queue = Table(
    "line",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("run_id", Text, nullable=False, index=True),
    Column("scope", Text, nullable=False),
    Column("thread", Text, nullable=False, index=True),
    Column("holder", Text, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("needs", Text, nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("admitted_at", Moment),
    Column("told", Boolean, nullable=False),
)

attempts = Table(
    "attempts",
    metadata,
    Column("workflow", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("step", Text, nullable=False),
    Column("crashes", Integer, nullable=False),
    Column("life", Text),
)

undelivered = Table(
    "undelivered",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("run_id", Text),
    Column("post", Document, nullable=False),
    Column("process", Text),
    Column("try_at", Moment, nullable=False),
    Column("at", Moment, nullable=False),
)

events = Table(
    "events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("run_id", Text, nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("kind", Text, nullable=False),
    Column("data", Document, nullable=False),
)

accounts = Table(
    "accounts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("spent", BigInteger, nullable=False, default=0),
    Column("held", BigInteger, nullable=False, default=0),
    Column("warned_in", Text),
)

top_ups = Table(
    "top_ups",
    metadata,
    Column("id", Text, primary_key=True),
    Column("account", Text, nullable=False, index=True),
    Column("amount", BigInteger, nullable=False),
)

holds = Table(
    "holds",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("channel", Text, nullable=False),
    Column("schedule", Text),
    Column("day", Text, nullable=False, index=True),
    Column("item", Text, nullable=False),
    Column("accounts", Document, nullable=False),
    Column("amount", BigInteger, nullable=False),
    Column("cost", BigInteger, index=True),
    Column("process", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
)

switches = Table(
    "switches",
    metadata,
    Column("name", Text, primary_key=True),
    Column("set_by", Text, nullable=False),
)

cards = Table(
    "cards",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False, index=True),
    Column("card", Document, nullable=False),
    Column("decision", Document),
    Column("state", Text, nullable=False, index=True),
    Column("expires_at", Moment, nullable=False),
)

grants = Table(
    "grants",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False, index=True),
    Column("tool", Text, nullable=False),
    Column("arguments", Document, nullable=False),
    Column("remaining", BigInteger, nullable=False),
)

writes = Table(
    "writes",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("number", BigInteger, primary_key=True),
    Column("run_id", Text, nullable=False, index=True),
    Column("step", Text, nullable=False, index=True),
    Column("tool", Text, nullable=False),
    Column("arguments", Document, nullable=False),
    Column("state", Text, nullable=False),
    Column("result", Document),
    Column("at", Moment, nullable=False, index=True),
    Column("allowance", Text),
)

script_events = Table(
    "script_events",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("event", Document, nullable=False),
)

frozen_files = Table(
    "frozen_files",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("content", LargeBinary, nullable=False),
)

lessons = Table(
    "lessons",
    metadata,
    Column("channel", Text, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("name", Text, primary_key=True),
    Column("version", Integer, primary_key=True),
    Column("content", Document),
    Column("restores", Integer),
    Column("author", Text, nullable=False),
    Column("approver", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

corrections = Table(
    "corrections",
    metadata,
    Column("id", Text, primary_key=True),
    Column("run_id", Text, nullable=False, index=True),
    Column("channel", Text, nullable=False),
    Column("user", Text, nullable=False),
    Column("asked", Text, nullable=False),
    Column("answer", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("at", Moment, nullable=False),
)

tool_uses = Table(
    "tool_uses",
    metadata,
    Column("conversation", Text, primary_key=True),
    Column("tool", Text, primary_key=True),
    Column("runs", BigInteger, nullable=False),
    Column("shape", Document),
)

completions = Table(
    "completions",
    metadata,
    Column("run_id", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("result", Document, nullable=False),
)

links = Table(
    "links",
    metadata,
    Column("thread", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
)

replicas = Table(
    "replicas",
    metadata,
    Column("id", Text, primary_key=True),
    Column("dead_at", Moment, nullable=False),
)

commits = Table(
    "commits",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Moment, nullable=False, index=True),
)

aliases = Table(
    "aliases",
    metadata,
    Column("name", Text, primary_key=True),
    Column("thread", Text, nullable=False, index=True),
)

schedules = Table(
    "schedules",
    metadata,
    Column("name", Text, primary_key=True),
    Column("schedule", Document, nullable=False),
    Column("standing", Document, nullable=False),
    Column("cursor", Moment),
)

ticks = Table(
    "ticks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("schedule", Text, nullable=False, index=True),
    Column("due", Moment, nullable=False),
    Column("status", Text, nullable=False, index=True),
    Column("reason", Text, nullable=False),
    Column("saved", Document),
    Column("retries", Integer, nullable=False, server_default="0"),
    Column("spent", BigInteger, nullable=False, server_default="0"),
)

watch_events = Table(
    "watch_events",
    metadata,
    Column("id", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("schedule", Text, nullable=False),
    Column("key", Text, nullable=False, index=True),
    Column("event", Document, nullable=False),
    Column("size", Integer, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("tick", Text, index=True),
    Column("at", Moment, nullable=False),
    Column("alert", Text, index=True),
    Column("alone", Boolean, nullable=False, server_default=false()),
    Index("ix_watch_events_schedule_id", "schedule", "id"),
)

alerts = Table(
    "alerts",
    metadata,
    Column("number", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    Column("id", Text, nullable=False, unique=True),
    Column("schedule", Text, nullable=False),
    Column("key", Text, index=True),
    Column("state", Text, nullable=False, index=True),
    Column("alert", Document, nullable=False),
    Column("has_note", Boolean, nullable=False),
    Column("due", Text, index=True),
    Column("try_at", Moment),
    Column("heard_at", Moment, nullable=False),
)

mutes = Table(
    "mutes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("schedule", Text, nullable=False),
    Column("mute", Document, nullable=False),
    Column("until", Moment, nullable=False),
)

# How many writes a schedule's grants have sent on a day.
write_counts = Table(
    "write_counts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("sent", BigInteger, nullable=False),
    Column("at", Moment, nullable=False),
)

# The ids that have been used, since a notice is told once. It waits in `undelivered` until it is sent.
notices = Table(
    "notices",
    metadata,
    Column("id", Text, primary_key=True),
    Column("at", Moment, nullable=False),
)

drafts = Table(
    "drafts",
    metadata,
    Column("id", Text, primary_key=True),
    Column("schedule", Document, nullable=False),
    Column("at", Moment, nullable=False),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("key", Text, primary_key=True),
    Column("server", Text, nullable=False),
    Column("owner", Text, nullable=False),
    Column("sealed", Text, nullable=False),
    Column("expires_at", Moment),
)


def stored_card(row: Json) -> Card:
    """Of a row of `cards`, where the decision has a column of its own."""
    return Card.model_validate(row.card | {"decision": row.decision})


def branch_of(db: Connection, run_id: str, thread: str) -> str:
    """The id of the history and the files that a run works on."""
    return str(db.scalar(select(runs.c.branch).where(runs.c.id == run_id)) or thread)
