"""The queue of work that waits or runs, and who goes next. All replicas share it.

Approved writes go first, then people, then schedules, and otherwise whoever came first. Among schedules, one
watch at a time goes ahead. A run cannot be put aside once it has a slot, so the last free one is kept for
someone who has none.
"""

from collections.abc import Collection
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Literal

from sqlalchemy import Connection, Select, case, exists, func, or_, select

from agents.store.database import Database, Queries, readable, reads, transaction
from agents.store.tables import cards, queue, replicas, runs
from agents.types import Json, Request, Value, now

SCHEDULES = ""
"""They hold slots as if they were one person."""
STARVING = timedelta(seconds=30)
"""After this long, one schedule at a time goes ahead of people."""
TOLD_AT_ONCE = 5
_other = queue.alias()
IS_WAITING = queue.c.admitted_at.is_(None)
NOT_BEGUN = or_(
    IS_WAITING,
    exists().where(runs.c.id == queue.c.id, runs.c.status == "queued"),
    exists().where(cards.c.id == queue.c.id, cards.c.state == "decided"),
)
"""A turn that was let in still waits if its slot is on a replica that is draining or has died."""
WAITS_SINCE = func.coalesce(queue.c.admitted_at, queue.c.queued_at)
IS_NEXT_IN_THREAD = ~exists().where(
    _other.c.thread == queue.c.thread,
    _other.c.scope == queue.c.scope,
    _other.c.needs != "nothing",
    (_other.c.number < queue.c.number) | _other.c.admitted_at.is_not(None),
)


class Rank(IntEnum):
    FIRST = 0
    PERSON = 1
    SCHEDULE = 2
    WATCH = 3
    """It counts as a schedule, but see `_next`."""


IS_SCHEDULE = queue.c.rank >= Rank.SCHEDULE.value
SHARED_RANK = case((IS_SCHEDULE, Rank.SCHEDULE.value), else_=queue.c.rank)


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
        if request.is_watch_fire:
            rank = Rank.WATCH
        usual = {"id": id, "run_id": request.id, "thread": request.thread, "holder": holder, "rank": rank}
        return cls.model_validate(usual | fields)

    @property
    def card_id(self) -> str | None:
        return None if self.id == self.run_id else self.id


class RunQueue(Queries):
    """Each change returns the turns that it let in, which the caller must start."""

    def __init__(self, database: Database, slots: int, scope: str) -> None:
        """`slots` are each replica's. A process with workflows of its own has a `scope` of its own."""
        super().__init__(database)
        self.slots, self.scope = slots, scope
        self.is_shared = not (scope or database.is_sqlite)
        """Whether there may be other replicas."""
        self._ours = queue.c.scope == scope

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
    def release_stopped(self, db: Connection, run_id: str) -> list[Turn]:
        """For a run that was stopped, and has only to say so."""
        self.database.lock(db, "line")
        return self._admit(db, stopped=run_id)

    @transaction
    def leave(self, db: Connection, id: str) -> list[Turn]:
        self.database.lock(db, "line")
        gone = db.execute(queue.delete().where(queue.c.id == id).returning(queue)).first()
        return self._admit(db, left=Turn.from_row(gone) if gone and gone.needs == "slot" else None)

    @transaction
    def admit(self, db: Connection) -> list[Turn]:
        """There may be room although no turn has ended, since each new replica brings slots."""
        self.database.lock(db, "line")
        return self._admit(db)

    @reads
    def is_empty(self, db: Connection) -> bool:
        return not db.scalar(select(exists().where(self._ours)))

    @reads
    def left_out(self, db: Connection, views: Collection[str], before: datetime) -> list[Request]:
        """The requests that were stored and never joined."""
        is_missing = runs.c.view.in_(views) & ~exists().where(queue.c.run_id == runs.c.id)
        which = (runs.c.status == "queued") & (runs.c.created_at < before) & is_missing
        rows = db.scalars(select(runs.c.request).where(which).order_by(runs.c.created_at))
        return readable(Request.model_validate, rows)

    @reads
    def admitted(self, db: Connection, before: datetime) -> list[Turn]:
        return _turns(db, select(queue).where(self._ours, queue.c.admitted_at < before))

    @reads
    def ids_of(self, db: Connection, run_id: str) -> list[str]:
        return list(db.scalars(select(queue.c.id).where(queue.c.run_id == run_id)))

    async def to_tell(self, before: datetime) -> list[Turn]:
        """Some that have waited since `before`, each only once. One a person, as posts are rate-limited."""
        return [turn for turn in await self._untold(before) if await self._mark_told(turn)]

    @reads
    def _untold(self, db: Connection, before: datetime) -> list[Turn]:
        which = self._ours, ~queue.c.told, queue.c.holder != SCHEDULES, NOT_BEGUN, before > WAITS_SINCE
        firsts = select(func.min(queue.c.number)).where(*which).group_by(queue.c.holder).correlate(None)
        return _turns(
            db, select(queue).where(queue.c.number.in_(firsts)).order_by("number").limit(TOLD_AT_ONCE)
        )

    @transaction
    def _mark_told(self, db: Connection, turn: Turn) -> bool:
        untold = queue.update().where(queue.c.id == turn.id, NOT_BEGUN, ~queue.c.told)
        return db.execute(untold.values(told=True)).rowcount == 1

    @transaction
    def clear(self, db: Connection) -> None:
        db.execute(queue.delete().where(self._ours))

    def _add(self, db: Connection, turn: Turn) -> None:
        row = {"scope": self.scope, "queued_at": now(), "told": False}
        db.execute(self.database.insert(queue).on_conflict_do_nothing(), turn.model_dump(mode="json") | row)

    def _admit(self, db: Connection, left: Turn | None = None, stopped: str | None = None) -> list[Turn]:
        if stopped and db.scalar(select(runs.c.stopped_by).where(runs.c.id == stopped)) is not None:
            # A run that has started must close its history, so it waits for its thread like any other.
            needs = case((queue.c.id == stopped, "nothing"), else_="thread")
            db.execute(queue.update().where(queue.c.run_id == stopped, IS_WAITING).values(needs=needs))
        waiting = select(queue).where(self._ours, IS_WAITING)
        free_to_go = (queue.c.needs == "nothing") | ((queue.c.needs == "thread") & IS_NEXT_IN_THREAD)
        turns = [self._let_in(db, turn) for turn in _turns(db, waiting.where(free_to_go))]
        holding = _turns(db, select(queue).where(self._ours, ~IS_WAITING, queue.c.needs == "slot"))
        slots = self.slots * ((self.is_shared and db.scalar(select(func.count()).select_from(replicas))) or 1)
        heads = waiting.where(queue.c.needs == "slot", IS_NEXT_IN_THREAD).limit(1)
        while len(holding) < slots and (turn := _next(db, heads, slots, holding, left)):
            turns.append(self._let_in(db, turn))
            holding.append(turn)
        return turns

    def _let_in(self, db: Connection, turn: Turn) -> Turn:
        db.execute(queue.update().where(queue.c.id == turn.id).values(admitted_at=now()))
        return turn


def _next(
    db: Connection, heads: Select[Json], slots: int, holding: list[Turn], leaving: Turn | None
) -> Turn | None:
    """`leaving` has just given up a slot."""
    holders, left = [turn.holder for turn in holding], leaving.holder if leaving else None
    order = [SHARED_RANK, queue.c.number]
    if not any(turn and turn.rank == Rank.WATCH for turn in (*holding, leaving)):
        # An alert must not wait for all the reports of nine o'clock, nor a storm of alerts keep them out.
        order.insert(1, queue.c.rank != Rank.WATCH.value)
    is_last = len(holders) == slots - 1
    if holders.count(SCHEDULES) >= max(slots - 2, 2):
        # Or the first person to come would take the last slot, and the second would wait for a schedule.
        heads = heads.where(~IS_SCHEDULE)
    if slots == 1:  # With no slot to keep free, people take turns.
        chosen = heads.order_by(order[0], queue.c.holder == (left or SCHEDULES), *order[1:])
    else:
        has_none = (queue.c.rank == Rank.PERSON.value) & queue.c.holder.not_in(holders)
        chosen = heads.where(or_(queue.c.rank == Rank.FIRST.value, has_none)) if is_last else heads
        chosen = chosen.order_by(*order)
    turn = next(iter(_turns(db, chosen)), None)
    is_crowded = left is not None and len(set(holders)) == len(holders)
    if (
        turn
        and turn.rank == Rank.PERSON
        and SCHEDULES not in (*holders, left)
        and (is_crowded or not is_last)
    ):
        starving = heads.where(IS_SCHEDULE, queue.c.queued_at < now() - STARVING)
        return next(iter(_turns(db, starving.order_by(*order))), turn)
    return turn


def _turns(db: Connection, rows: Select[Json]) -> list[Turn]:
    return [Turn.from_row(row) for row in db.execute(rows)]
