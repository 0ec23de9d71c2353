"""Watches get alerts, mutes and a count of their writes. What a rehearsal granted becomes the script's."""

import hashlib
import json
from typing import Any

import sqlalchemy as sa
from alembic import op

from agents.store.migrations import stored

revision = "0015"
down_revision = "0014"

Json = Any
DOCUMENT = sa.JSON(none_as_null=True)
PAUSED_ITSELF = "it failed 3 times in a row"
NEW_TRIGGER_KEYS = {"message": ("key", "resolved"), "webhook": ("key", "resolved", "time")}
DEFAULTS: dict[str, Json] = {"prompt": "", "owner": "", "catch_up": "PT1H", "enabled": True, "in_file": False}
DEFAULTS |= {"args": {}, "allow": {}, "script_allow": {}, "sender_names": [], "notify": []}
"""Of a schedule's fields, where that is not None. Its digest leaves them out."""

schedules = sa.table(
    "schedules", sa.column("name"), sa.column("schedule", DOCUMENT), sa.column("standing", DOCUMENT)
)
runs = sa.table("runs", sa.column("id"), sa.column("status"), sa.column("request", DOCUMENT))
grants = sa.table(
    "grants", *map(sa.column, ["id", "run_id", "tool", "remaining"]), sa.column("arguments", DOCUMENT)
)


def upgrade() -> None:
    _add_tables()
    _change_schedules()


def _add_tables() -> None:
    op.add_column("watch_events", sa.Column("alert", sa.Text()))
    op.add_column("watch_events", sa.Column("alone", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.create_index("ix_watch_events_alert", "watch_events", ["alert"])
    op.create_index("ix_watch_events_schedule_id", "watch_events", ["schedule", "id"])
    op.create_table(
        "alerts",
        sa.Column("number", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("id", sa.Text(), nullable=False, unique=True),
        sa.Column("schedule", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), index=True),
        sa.Column("state", sa.Text(), nullable=False, index=True),
        sa.Column("alert", DOCUMENT, nullable=False),
        sa.Column("has_note", sa.Boolean(), nullable=False),
        sa.Column("due", sa.Text(), index=True),
        sa.Column("try_at", sa.DateTime()),
        sa.Column("heard_at", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "mutes",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("schedule", sa.Text(), nullable=False),
        sa.Column("mute", DOCUMENT, nullable=False),
        sa.Column("until", sa.DateTime(), nullable=False),
    )
    op.create_table(
        "write_counts",
        sa.Column("id", sa.Text(), primary_key=True),
        sa.Column("sent", sa.BigInteger(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
    )


def _change_schedules() -> None:
    db = op.get_bind()
    digests, regranted = {}, set()
    for name, schedule, standing in db.execute(sa.select(schedules)).all():
        before = _digest(schedule)
        _reshape(schedule)
        if _digest(schedule) != before:
            digests[before] = _digest(schedule)
            regranted.add(name)
        standing = {key: value for key, value in standing.items() if key not in ("echoes", "replied_at")}
        if schedule.get("watch") and standing.get("paused") == PAUSED_ITSELF:
            standing |= {"paused": None, "failures": 0, "told": []}
        db.execute(
            schedules.update().where(schedules.c.name == name).values(schedule=schedule, standing=standing)
        )
    stored.rewrite_column("drafts", "id", "schedule", _reshape)
    if regranted:
        _rename_digests(digests)
        _end_grants(regranted)


def _reshape(schedule: Json) -> None:
    """Rehearsed and explicit grants were kept as one, so all are taken to be the script's."""
    for kind, keys in NEW_TRIGGER_KEYS.items():
        if (trigger := (schedule.get("watch") or {}).get(kind)) is not None:
            trigger.update(dict.fromkeys(keys))
    if schedule.get("script") and schedule.get("prompt") and not schedule.get("in_file"):
        schedule["script_allow"], schedule["allow"] = schedule.get("allow", {}), {}


def _digest(schedule: Json) -> str:
    given = json.loads(
        json.dumps({key: value for key, value in schedule.items() if value != DEFAULTS.get(key)})
    )
    for part in stored.dicts_in(given.get("watch")):
        for key in [key for key, value in part.items() if value is None]:
            del part[key]
    return hashlib.sha256(json.dumps(given, sort_keys=True).encode()).hexdigest()[:16]


def _rename_digests(digests: dict[str, str]) -> None:
    """A waiting change names the schedule that it replaces by its digest."""

    def change(document: Json) -> None:
        for value in stored.dicts_in(document):
            if value.keys() == {"name", "draft", "replaces"} and isinstance(value["replaces"], str):
                value["replaces"] = digests.get(value["replaces"], value["replaces"])

    stored.rewrite_column("cards", "id", "card", change)
    stored.rewrite_column("undelivered", "id", "post", change)
    stored.rewrite_column("writes", ["thread", "number"], "arguments", change)
    stored.rewrite_steps(change)


def _end_grants(names: set[str]) -> None:
    """Their fires in flight ask with a card. A spent row keeps a grant from being given later."""
    db = op.get_bind()
    unfinished = runs.c.status.in_(("queued", "running", "needs_approval", "over_budget"))
    for id, request in db.execute(sa.select(runs.c.id, runs.c.request).where(unfinished)).all():
        for index, allowance in enumerate(
            request.get("allow", []) if request.get("schedule") in names else []
        ):
            db.execute(grants.delete().where(grants.c.id == f"{id}#{index}"))
            row = {
                "id": f"{id}#{index}",
                "run_id": id,
                "tool": allowance["tool"],
                "arguments": {},
                "remaining": 0,
            }
            db.execute(grants.insert().values(row))
