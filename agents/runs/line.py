"""The line of work that waits or runs, and who goes next. All replicas share it.

Approved writes go first, then people, then schedules, and otherwise whoever came first. A run cannot be
put aside once it has a slot, so the last free one is kept for someone who has none.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Literal

from sqlalchemy import ColumnElement, Connection, Select, case, exists, func, or_, select

from agents.store.database import Database, Queries, readable, reads, transaction
from agents.store.tables import cards, line, replicas, runs
from agents.types import Json, Request, Value, now

SCHEDULES = ""
"""They hold slots as if they were one person."""
STARVING = timedelta(seconds=30)
"""After this long, one schedule at a time goes ahead of people."""
TOLD_AT_ONCE = 5
_other = line.alias()
IS_WAITING = line.c.admitted_at.is_(None)
NOT_BEGUN = or_(
    IS_WAITING,
    exists().where(runs.c.id == line.c.id, runs.c.status == "queued"),
    exists().where(cards.c.id == line.c.id, cards.c.state == "decided"),
)
"""A turn that was let in still waits if its slot is on a replica that is draining or has died."""
WAITS_SINCE = func.coalesce(line.c.admitted_at, line.c.queued_at)
IS_NEXT_IN_THREAD = ~exists().where(
    _other.c.thread == line.c.thread,
    _other.c.scope == line.c.scope,
    _other.c.needs != "nothing",
    (_other.c.number < line.c.number) | _other.c.admitted_at.is_not(None),
)


class Rank(IntEnum):
    FIRST = 0
    PERSON = 1
    SCHEDULE = 2


class Turn(Value):
    """One workflow: a run from its start, or from a decided card."""

    id: str
    """The run's, or the card's."""
    run_id: str
    thread: str
    holder: str
    rank: Rank
    needs: Literal["slot", "thread", "nothing"] = "slot"
    """A slot includes the thread."""

    @classmethod
    def of(cls, request: Request, id: str, **fields: Json) -> "Turn":
        holder, rank = (request.user, Rank.PERSON) if request.policy.attended else (SCHEDULES, Rank.SCHEDULE)
        usual = {"id": id, "run_id": request.id, "thread": request.thread, "holder": holder, "rank": rank}
        return cls.model_validate(usual | fields)

    @property
    def card_id(self) -> str | None:
        return None if self.id == self.run_id else self.id


class Line(Queries):
    """Each change returns the turns that it let in, which the caller must start."""

    def __init__(self, database: Database, slots: int, scope: str) -> None:
        """`slots` are each replica's. A process with workflows of its own has a `scope` of its own."""
        super().__init__(database)
        self.slots, self.scope = slots, scope
        self._ours = line.c.scope == scope

    @transaction
    def join(self, db: Connection, turn: Turn) -> list[Turn]:
        self.database.lock(db, "line")
        is_due = (
            exists().where(cards.c.id == turn.id, cards.c.state == "decided")
            if turn.card_id
            else exists().where(runs.c.id == turn.id, runs.c.status.in_(("queued", "merged")))
        )
        if db.scalar(select(is_due)):
            self._add(db, turn)
        return self._admit(db, stopped=turn.run_id)

    @transaction
    def hurry(self, db: Connection, run_id: str) -> list[Turn]:
        """For a run that was stopped, and has only to say so."""
        self.database.lock(db, "line")
        return self._admit(db, stopped=run_id)

    @transaction
    def leave(self, db: Connection, id: str) -> list[Turn]:
        self.database.lock(db, "line")
        gone = db.execute(line.delete().where(line.c.id == id).returning(line.c.holder, line.c.needs)).first()
        return self._admit(db, left=gone.holder if gone and gone.needs == "slot" else None)

    @transaction
    def review(self, db: Connection, views: Collection[str]) -> list[Turn]:
        """Replicas come and go, and an earlier release ran its workflows with no line."""
        self.database.lock(db, "line")
        working = select(runs.c.request).where(runs.c.status == "running", self._missing(views))
        for request in [] if self.scope else readable(Request.model_validate, db.scalars(working)):
            resumed = select(cards.c.id).where(cards.c.run_id == request.id, cards.c.state == "resumed")
            latest = max(db.scalars(resumed), key=lambda id: (len(id), id), default=request.id)
            self._add(db, Turn.of(request, latest), admitted_at=now())
        return self._admit(db)

    @reads
    def left_out(self, db: Connection, views: Collection[str], before: datetime) -> list[Request]:
        """The requests that were stored and never joined."""
        which = (runs.c.status == "queued") & (runs.c.created_at < before) & self._missing(views)
        rows = db.scalars(select(runs.c.request).where(which).order_by(runs.c.created_at))
        return readable(Request.model_validate, rows)

    @reads
    def admitted(self, db: Connection, before: datetime) -> list[Turn]:
        return _turns(db, select(line).where(self._ours, line.c.admitted_at < before))

    @reads
    def ids_of(self, db: Connection, run_id: str) -> list[str]:
        return list(db.scalars(select(line.c.id).where(line.c.run_id == run_id)))

    async def to_tell(self, before: datetime) -> list[Turn]:
        """Some that have waited since `before`, each only once. One a person, as posts are rate-limited."""
        return [turn for turn in await self._untold(before) if await self._mark_told(turn)]

    @reads
    def _untold(self, db: Connection, before: datetime) -> list[Turn]:
        which = self._ours, ~line.c.told, line.c.holder != SCHEDULES, NOT_BEGUN, before > WAITS_SINCE
        firsts = select(func.min(line.c.number)).where(*which).group_by(line.c.holder).correlate(None)
        return _turns(
            db, select(line).where(line.c.number.in_(firsts)).order_by("number").limit(TOLD_AT_ONCE)
        )

    @transaction
    def _mark_told(self, db: Connection, turn: Turn) -> bool:
        untold = line.update().where(line.c.id == turn.id, NOT_BEGUN, ~line.c.told)
        return db.execute(untold.values(told=True)).rowcount == 1

    @transaction
    def clear(self, db: Connection) -> None:
        db.execute(line.delete().where(self._ours))

    def _missing(self, views: Collection[str]) -> ColumnElement[bool]:
        return runs.c.view.in_(views) & ~exists().where(line.c.run_id == runs.c.id)

    def _add(self, db: Connection, turn: Turn, admitted_at: datetime | None = None) -> None:
        row = {"scope": self.scope, "queued_at": now(), "admitted_at": admitted_at, "told": False}
        db.execute(self.database.insert(line).on_conflict_do_nothing(), turn.model_dump(mode="json") | row)

    def _admit(self, db: Connection, left: str | None = None, stopped: str | None = None) -> list[Turn]:
        if stopped and db.scalar(select(runs.c.stopped_by).where(runs.c.id == stopped)) is not None:
            # One that has begun has a history to close, which takes its thread.
            needs = case((line.c.id == stopped, "nothing"), else_="thread")
            db.execute(line.update().where(line.c.run_id == stopped, IS_WAITING).values(needs=needs))
        waiting = select(line).where(self._ours, IS_WAITING)
        free_to_go = (line.c.needs == "nothing") | ((line.c.needs == "thread") & IS_NEXT_IN_THREAD)
        turns = [self._let_in(db, turn) for turn in _turns(db, waiting.where(free_to_go))]
        holding = select(line.c.holder).where(self._ours, ~IS_WAITING, line.c.needs == "slot")
        holders = list(db.scalars(holding))
        is_shared = not (self.scope or self.database.is_sqlite)
        slots = self.slots * ((is_shared and db.scalar(select(func.count()).select_from(replicas))) or 1)
        heads = waiting.where(line.c.needs == "slot", IS_NEXT_IN_THREAD).limit(1)
        while len(holders) < slots and (turn := _next(db, heads, slots, holders, left)):
            turns.append(self._let_in(db, turn))
            holders.append(turn.holder)
        return turns

    def _let_in(self, db: Connection, turn: Turn) -> Turn:
        db.execute(line.update().where(line.c.id == turn.id).values(admitted_at=now()))
        return turn


def _next(
    db: Connection, heads: Select[Json], slots: int, holders: list[str], left: str | None
) -> Turn | None:
    """`left` has just given up a slot."""
    is_last = len(holders) == slots - 1
    if holders.count(SCHEDULES) >= max(slots - 2, 2):
        # Or the first person to come would take the last slot, and the second would wait for a schedule.
        heads = heads.where(line.c.rank != Rank.SCHEDULE.value)
    if slots == 1:  # With no slot to keep free, people take turns.
        chosen = heads.order_by(line.c.rank, line.c.holder == (left or SCHEDULES), line.c.number)
    else:
        has_none = (line.c.rank == Rank.PERSON.value) & line.c.holder.not_in(holders)
        chosen = heads.where(or_(line.c.rank == Rank.FIRST.value, has_none)) if is_last else heads
        chosen = chosen.order_by(line.c.rank, line.c.number)
    turn = next(iter(_turns(db, chosen)), None)
    is_crowded = left is not None and len(set(holders)) == len(holders)
    if (
        turn
        and turn.rank == Rank.PERSON
        and SCHEDULES not in (*holders, left)
        and (is_crowded or not is_last)
    ):
        starving = heads.where(line.c.rank == Rank.SCHEDULE.value, line.c.queued_at < now() - STARVING)
        return next(iter(_turns(db, starving.order_by(line.c.number))), turn)
    return turn


def _turns(db: Connection, rows: Select[Json]) -> list[Turn]:
    return [Turn.from_row(row) for row in db.execute(rows)]
