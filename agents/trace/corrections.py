"""What people said was not right. A correction has its own copy of the exchange, and so outlives its run."""

from datetime import datetime

from sqlalchemy import Connection, exists, select

from agents.store.database import Queries, reads, transaction
from agents.store.tables import corrections
from agents.types import Value


class Correction(Value):
    id: str
    """That of the run that answers again."""
    run_id: str
    """The run that was not right."""
    channel: str
    user: str
    asked: str
    """The first request, also where an answer to a correction is corrected in turn."""
    answer: str
    text: str
    at: datetime


class Corrections(Queries):
    @transaction
    def add(self, db: Connection, correction: Correction) -> None:
        db.execute(self.database.insert(corrections).values(correction.model_dump()).on_conflict_do_nothing())

    @reads
    def recent(self, db: Connection, limit: int | None = None) -> list[Correction]:
        """Newest first."""
        rows = db.execute(select(corrections).order_by(corrections.c.at.desc()).limit(limit))
        return [Correction.from_row(row) for row in rows]

    @reads
    def is_marked(self, db: Connection, run_id: str) -> bool:
        """Whether someone has said that this run was not right."""
        return bool(db.scalar(select(exists().where(corrections.c.run_id == run_id))))

    @reads
    def get(self, db: Connection, id: str) -> Correction | None:
        row = db.execute(select(corrections).filter_by(id=id)).first()
        return Correction.from_row(row) if row else None
