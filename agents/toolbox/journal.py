"""The record of writes, and the allowances that let one through without a card.

A write moves from `staged` to `sending` once, in a transaction that commits before the call leaves.
One that is found still `sending` may or may not have happened, and is never sent again.
Only a 401 from a personal connection makes it `staged` once more.
"""

from collections.abc import Collection, Sequence
from typing import Literal

from sqlalchemy import ColumnElement, Connection, func, select

from agents.store.database import Queries, reads, transaction
from agents.store.tables import branch_of, grants, runs, writes
from agents.toolbox import daily_writes
from agents.types import Allowance, Caller, Json, Write, now

State = Literal["staged", "sending", "sent", "failed"]


class Journaled(Write):
    state: State
    result: Json = None
    """The tool's result, or the reason why there is none."""


class Journal(Queries):
    @transaction
    def enter(
        self, db: Connection, thread: str, run_id: str, step: str, tool: str, arguments: dict[str, Json]
    ) -> Write:
        # Runs in a thread take turns, and a cell's writes do too, so nobody else wants this number.
        last = db.scalar(select(func.max(writes.c.number)).where(writes.c.thread == thread))
        write = Write(number=(last or 0) + 1, tool=tool, arguments=arguments)
        row = {"thread": thread, "run_id": run_id, "step": step, "state": "staged", "at": now()}
        db.execute(writes.insert().values(**row, **write.model_dump(include={"number", "tool", "arguments"})))
        return write

    @transaction
    def begin(self, db: Connection, thread: str, write: Write) -> bool:
        """Claim the one attempt that a write gets."""
        staged = writes.update().where(_is(thread, write), writes.c.state == "staged")
        return db.execute(staged.values(state="sending", arguments=write.arguments, at=now())).rowcount == 1

    @transaction
    def end(self, db: Connection, thread: str, write: Write, state: State, result: Json) -> None:
        db.execute(writes.update().where(_is(thread, write)).values(state=state, result=result))

    async def numbered(self, thread: str, numbers: Collection[int]) -> list[Journaled]:
        return await self._find((writes.c.thread == thread) & writes.c.number.in_(numbers)) if numbers else []

    async def results(self, thread: str, numbers: Collection[int]) -> dict[int, Json]:
        return {w.number: w.result for w in await self.numbered(thread, numbers) if w.state == "sent"}

    @reads
    def open_to(self, db: Connection, caller: Caller, numbers: Collection[int]) -> list[int]:
        """Those of the thread's writes that were made on the caller's branch, as others' are not for it."""
        own = branch_of(db, caller.run_id, caller.thread)
        branch = func.coalesce(runs.c.branch, runs.c.thread)
        elsewhere = select(runs.c.id).where(runs.c.thread == caller.thread, branch != own)
        theirs = select(writes.c.number).where(
            writes.c.thread == caller.thread, writes.c.run_id.in_(elsewhere)
        )
        closed = set(db.scalars(theirs))
        return [number for number in numbers if number not in closed]

    async def results_for(self, caller: Caller, numbers: Collection[int]) -> dict[int, Json]:
        """For placeholders that code has written, which can name any write."""
        return await self.results(caller.thread, await self.open_to(caller, numbers)) if numbers else {}

    async def attempted_in(self, step: str) -> list[Journaled]:
        return await self._find((writes.c.step == step) & (writes.c.state != "staged"))

    async def attempted_by(self, run_id: str) -> list[Journaled]:
        return await self._find((writes.c.run_id == run_id) & (writes.c.state != "staged"))

    @reads
    def _find(self, db: Connection, which: ColumnElement[bool]) -> list[Journaled]:
        rows = db.execute(select(writes).where(which).order_by(writes.c.number))
        return [Journaled.from_row(row) for row in rows]

    @transaction
    def grant(self, db: Connection, run_id: str, source: str, allow: Sequence[Allowance]) -> None:
        """Give a run allowances, once for each `source`."""
        for index, allowance in enumerate(allow):
            row = {"id": f"{source}#{index}", "run_id": run_id, "remaining": allowance.count}
            added = self.database.insert(grants).values(**row, **allowance.model_dump(exclude={"count"}))
            db.execute(added.on_conflict_do_nothing())

    @transaction
    def use_allowance(self, db: Connection, run_id: str, write: Write) -> bool:
        """Count one call off an allowance that covers it, if there is one."""
        left = grants.c.remaining > 0
        rows = db.execute(select(grants).where(grants.c.run_id == run_id, grants.c.tool == write.tool, left))
        for row in sorted(rows, key=lambda row: -len(row.arguments)):
            if row.arguments.items() <= write.arguments.items():
                if not daily_writes.count(self.database, db, run_id):
                    return False
                used = grants.update().where(grants.c.id == row.id, left)
                own = (writes.c.run_id == run_id) & (writes.c.number == write.number)
                db.execute(writes.update().where(own).values(allowance=row.id))
                return db.execute(used.values(remaining=grants.c.remaining - 1)).rowcount == 1
        return False

    @transaction
    def give_back_allowances(self, db: Connection, step: str) -> None:
        """Those that a crash left counted off for a write that had not begun."""
        unsent = (writes.c.step == step) & (writes.c.state == "staged") & writes.c.allowance.is_not(None)
        for id in db.scalars(select(writes.c.allowance).where(unsent)).all():
            db.execute(grants.update().where(grants.c.id == id).values(remaining=grants.c.remaining + 1))
        db.execute(writes.update().where(unsent).values(allowance=None))

    @transaction
    def withdraw(self, db: Connection, run_id: str, source: str) -> None:
        """End the allowances that one `source` gave."""
        given = grants.c.id.startswith(f"{source}#", autoescape=True)
        db.execute(grants.update().where(grants.c.run_id == run_id, given).values(remaining=0))

    @transaction
    def revoke(self, db: Connection, run_id: str, tools: Collection[str]) -> None:
        db.execute(
            grants.update().where(grants.c.run_id == run_id, grants.c.tool.in_(tools)).values(remaining=0)
        )


def _is(thread: str, write: Write) -> ColumnElement[bool]:
    return (writes.c.thread == thread) & (writes.c.number == write.number)
