"""The stored runs and threads."""

from collections.abc import Collection
from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import Connection, bindparam, case, select

from agents.actions.base import State
from agents.endings import Ending
from agents.model.messages import Message
from agents.store.database import Queries, quick_read, reads, transaction
from agents.store.tables import aliases, branch_of, runs, script_events, threads
from agents.toolbox.fire_calls import CallSummary
from agents.trace.index import index_run
from agents.types import Request, Value, now
from agents.types.audience import Audience

WORKING = ("queued", "running")
UNFINISHED = (*WORKING, "needs_approval", "waiting", "over_budget")
EDIT_MARK = "~"
"""In the id of an edit, between the id of the first request and the time of the edit."""
UNFINISHED_IN = (
    select(runs)
    .where(runs.c.thread == bindparam("thread"), runs.c.status.in_(UNFINISHED))
    .order_by(runs.c.created_at)
)


class History(BaseModel):
    """What a thread keeps from one run to the next."""

    messages: list[Message] = Field(default_factory=list)
    position: str | None = None
    """How far into the thread the messages reach."""
    position_at: datetime | None = None

    def advance(self, request: Request, position: str) -> None:
        if self.position_at is None or request.created_at >= self.position_at:
            self.position, self.position_at = position or None, request.created_at


class Branch(Value):
    """One history of a thread, with its files."""

    id: str
    audience: Audience
    used_at: datetime


class Run(Value):
    request: Request
    status: str
    """`queued`, `running`, `merged` into the run that read it, or the status of its last outcome."""
    state: State | None
    seconds: float
    answer: str | None
    cause: str | None
    stopped_by: str | None
    branch: str | None = None
    """The id of the history and files that it works on, if not its thread's."""
    held: str | None = None
    """Of a scheduled run, as the next two are: see `Outcome.held`."""
    calls: CallSummary | None = None
    answered_at: datetime | None = None
    """When its answer was ready to post. The run may have failed after that."""


class Records(Queries):
    @transaction
    def store(self, db: Connection, request: Request) -> bool:
        """False if the request is stored already."""
        row = request.model_dump(include={"id", "thread", "user", "view", "created_at"})
        added = self.database.insert(runs).values(
            **row, request=request.model_dump(mode="json"), status="queued"
        )
        return db.scalar(added.on_conflict_do_nothing().returning(runs.c.id)) is not None

    @transaction
    def alias(self, db: Connection, name: str, thread: str) -> None:
        """Make requests to the thread `name` carry on `thread`, as replies to a scheduled post do."""
        db.execute(self.database.insert(aliases).values(name=name, thread=thread).on_conflict_do_nothing())

    @reads
    def thread_behind(self, db: Connection, name: str) -> str:
        return str(db.scalar(select(aliases.c.thread).where(aliases.c.name == name)) or name)

    @reads
    def run(self, db: Connection, run_id: str) -> Run | None:
        row = db.execute(select(runs).where(runs.c.id == run_id)).first()
        return Run.from_row(row) if row else None

    @reads
    def status(self, db: Connection, run_id: str) -> str | None:
        status: str | None = db.scalar(select(runs.c.status).where(runs.c.id == run_id))
        return status

    @reads
    def request(self, db: Connection, run_id: str) -> Request:
        return Request.model_validate(db.scalar(select(runs.c.request).where(runs.c.id == run_id)))

    @quick_read
    def unfinished(self, db: Connection, thread: str) -> list[Run]:
        rows = db.execute(UNFINISHED_IN, {"thread": thread}).all()
        return [Run.from_row(row) for row in rows]

    @reads
    def with_edits(self, db: Connection, run_id: str) -> list[Run]:
        """A request and the edits of its message, oldest first."""
        thread = select(runs.c.thread).where(runs.c.id == run_id).scalar_subquery()
        is_version = (runs.c.id == run_id) | runs.c.id.startswith(run_id + EDIT_MARK, autoescape=True)
        rows = db.execute(select(runs).where(runs.c.thread == thread, is_version).order_by(runs.c.id))
        return [Run.from_row(row) for row in rows]

    @transaction
    def reword(self, db: Connection, run_id: str, text: str) -> None:
        """So that what later looks back at the request, such as a correction, finds its edited words."""
        stored = db.execute(select(runs.c.request).where(runs.c.id == run_id)).scalar_one()
        db.execute(runs.update().where(runs.c.id == run_id).values(request=stored | {"text": text}))

    @reads
    def has_asked(self, db: Connection, thread: str, user: str) -> bool:
        """In person: a schedule of theirs does not count."""
        theirs = db.scalars(select(runs.c.request).where(runs.c.thread == thread, runs.c.user == user)).all()
        return any(request.get("schedule") is None for request in theirs)

    @reads
    def unfinished_among(self, db: Connection, ids: Collection[str]) -> set[str]:
        return set(db.scalars(select(runs.c.id).where(runs.c.status.in_(UNFINISHED)))).intersection(ids)

    @transaction
    def begin(self, db: Connection, run_id: str) -> Run:
        db.execute(
            runs.update().where(runs.c.id == run_id, runs.c.status != "merged").values(status="running")
        )
        return Run.from_row(db.execute(select(runs).where(runs.c.id == run_id)).one())

    @transaction
    def merge(self, db: Connection, ids: Collection[str], step: str) -> None:
        """Mark queued requests as read by a step of another run."""
        db.execute(runs.update().where(runs.c.id.in_(ids)).values(status="merged", read_by=step))

    @reads
    def merged_by(self, db: Connection, thread: str, step: str) -> list[Request]:
        rows = select(runs.c.request).where(runs.c.thread == thread, runs.c.read_by == step)
        return [Request.model_validate(row) for row in db.scalars(rows.order_by(runs.c.created_at))]

    @transaction
    def flag_stop(self, db: Connection, ids: Collection[str], by: str) -> None:
        """`by` is the id of the request that said so, or of the user who clicked."""
        db.execute(runs.update().where(runs.c.id.in_(ids)).values(stopped_by=by))

    @reads
    def flagged_by(self, db: Connection, request: Request) -> list[str]:
        """The ids of the runs that this request told to stop."""
        flagged = select(runs.c.id).where(runs.c.thread == request.thread, runs.c.stopped_by == request.id)
        return list(db.scalars(flagged))

    @transaction
    def hold_output(self, db: Connection, run_id: str, output: str) -> None:
        db.execute(runs.update().where(runs.c.id == run_id).values(held=output))

    @transaction
    def mark_answered(self, db: Connection, run_id: str) -> None:
        db.execute(runs.update().where(runs.c.id == run_id).values(answered_at=now()))

    @transaction
    def end(
        self, db: Connection, run_id: str, ending: Ending, state: State | None = None, seconds: float = 0
    ) -> None:
        values = ending.model_dump(include={"status", "answer", "cause"})
        # Only a run that may go on needs its system prompt again.
        stored = state and state.model_dump(
            mode="json", exclude=None if ending.status in UNFINISHED else {"frame"}
        )
        db.execute(runs.update().where(runs.c.id == run_id).values(**values, state=stored, seconds=seconds))
        index_run(self.database, db, run_id)
        if ending.status not in UNFINISHED and (state is None or state.scripted or state.woken):
            db.execute(script_events.delete().where(script_events.c.run_id == run_id))

    @transaction
    def enter(self, db: Connection, thread: str, process: str) -> int:
        """Return the thread's generation, which moves on whenever another process takes the thread."""
        row = {"process": process, "used_at": now()}
        generation = threads.c.generation + case((threads.c.process == process, 0), else_=1)
        entered = self.database.insert(threads).values(id=thread, generation=0, **row)
        upsert = entered.on_conflict_do_update(index_elements=["id"], set_={**row, "generation": generation})
        return int(db.execute(upsert.returning(threads.c.generation)).scalar_one())

    @reads
    def branches(self, db: Connection, thread: str) -> list[Branch]:
        rows = select(threads.c.id, threads.c.audience, threads.c.used_at)
        found = db.execute(rows.where((threads.c.id == thread) | (threads.c.branch_of == thread)))
        return [Branch.from_row(row) for row in found]

    @transaction
    def add_branch(self, db: Connection, thread: str, id: str) -> None:
        row = {"id": id, "branch_of": thread, "process": "", "generation": 0, "used_at": now()}
        db.execute(self.database.insert(threads).values(row).on_conflict_do_nothing())

    @reads
    def branch_of(self, db: Connection, request: Request) -> str:
        return branch_of(db, request.id, request.thread)

    @transaction
    def start_afresh(self, db: Connection, branch: str, history: History) -> None:
        """For a branch whose files are gone, so that it holds nothing that is only for some."""
        values = {"conversation": history.model_dump(mode="json"), "audience": {}}
        db.execute(threads.update().where(threads.c.id == branch).values(values))

    @reads
    def history(self, db: Connection, thread: str) -> History:
        return History.model_validate(
            db.scalar(select(threads.c.conversation).where(threads.c.id == thread)) or {}
        )

    @transaction
    def remember(self, db: Connection, thread: str, history: History) -> None:
        db.execute(
            threads.update()
            .where(threads.c.id == thread)
            .values(conversation=history.model_dump(mode="json"))
        )
