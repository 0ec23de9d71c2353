"""A post's files as they were when it was staged. Approval may come on another replica."""

import hashlib

from sqlalchemy import Connection, exists, func, select

from agents.runs.records import UNFINISHED
from agents.store.database import Queries, reads, transaction
from agents.store.tables import frozen_files, runs
from agents.types import ToolError

MAX_RUN_BYTES = 100 * 2**20


class FrozenFiles(Queries):
    @transaction
    def keep(self, db: Connection, run_id: str, content: bytes) -> str:
        """Returns its digest. The copies of runs that have ended go meanwhile."""
        is_needed = exists().where(runs.c.id == frozen_files.c.run_id, runs.c.status.in_(UNFINISHED))
        db.execute(frozen_files.delete().where(frozen_files.c.run_id != run_id, ~is_needed))
        digest = hashlib.sha256(content).hexdigest()[:16]
        others = (frozen_files.c.run_id == run_id) & (frozen_files.c.digest != digest)
        kept = db.scalar(select(func.sum(func.length(frozen_files.c.content))).where(others)) or 0
        if kept + len(content) > MAX_RUN_BYTES:
            raise ToolError(f"One run may attach {MAX_RUN_BYTES >> 20} MB in all. Send fewer, or zip them.")
        added = self.database.insert(frozen_files).values(run_id=run_id, digest=digest, content=content)
        db.execute(added.on_conflict_do_nothing())
        return digest

    @reads
    def get(self, db: Connection, run_id: str, digest: str) -> bytes:
        content = db.scalar(select(frozen_files.c.content).filter_by(run_id=run_id, digest=digest))
        if content is None:
            raise ToolError("Not sent: the copy of a file that was approved is gone. Post it again.")
        return bytes(content)
