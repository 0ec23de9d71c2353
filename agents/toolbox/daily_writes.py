"""The bound on all that a schedule's grants may send in a day. Past it, each write asks with a card."""

from zoneinfo import ZoneInfo

from sqlalchemy import Connection, select

from agents.store.database import Database, Queries, reads
from agents.store.tables import runs, write_counts
from agents.types import Request, now

_c = write_counts.c


def count(database: Database, db: Connection, run_id: str) -> bool:
    """Count one write of the run, as part of the caller's transaction. False if the day's are used up."""
    request = db.scalar(select(runs.c.request).where(runs.c.id == run_id)) or {}
    if (most := request.get("daily_writes")) is None:
        return True
    id = _today(request["schedule"], request["timezone"])
    db.execute(database.insert(write_counts).values(id=id, sent=0, at=now()).on_conflict_do_nothing())
    return (
        db.execute(write_counts.update().where(_c.id == id, _c.sent < most).values(sent=_c.sent + 1)).rowcount
        == 1
    )


def _today(schedule: str | None, timezone: str | None) -> str:
    return f"{now().astimezone(ZoneInfo(timezone or 'UTC')):%F}:{schedule}"


class DailyWrites(Queries):
    @reads
    def are_used_up(self, db: Connection, request: Request) -> bool:
        sent = db.scalar(select(_c.sent).where(_c.id == _today(request.schedule, request.timezone)))
        return request.daily_writes is not None and sent is not None and sent >= request.daily_writes
