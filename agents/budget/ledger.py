"""Money is held against every ceiling before it is spent, and settled afterwards."""

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Any
from zoneinfo import ZoneInfo

from sqlalchemy import BindParameter, ColumnElement, Connection, Row, bindparam, func, select

from agents import endings
from agents.budget.settings import BudgetSettings, micros
from agents.endings import Ending, Halt
from agents.store.database import Database, Queries, quick_read, reads, transaction
from agents.store.tables import accounts, holds, top_ups
from agents.types import Caller, Ceiling, Micros, Scope, Value, now

WAIT_SECONDS = 120
WARN_AT = 0.8
WORKSPACE = Caller(run_id="", user="", channel="", schedule="any")
WORKSPACE_SCOPES = ("schedules_daily", "total_daily", "total_monthly")
UNATTENDED_SCOPES = ("own_daily", "schedules_daily")
Periods = dict[str, tuple[Scope, datetime | None]]
"""Accounts, the narrowest first, each with its scope and the time at which it resets."""

# Built once, since every model call runs these.
IDS: BindParameter[list[str]] = bindparam("ids", expanding=True)
ACCOUNTS = select(accounts).where(accounts.c.id.in_(IDS))
SPENT = select(accounts.c.spent).where(accounts.c.id == bindparam("id"))
LOCKED = ACCOUNTS.order_by(accounts.c.id).with_for_update()
"""Always in one order, so that two transactions cannot deadlock."""
TOP_UPS = select(top_ups).where(top_ups.c.account.in_(IDS))
MOVE = (
    accounts.update()
    .where(accounts.c.id.in_(IDS))
    .values(held=accounts.c.held + bindparam("to_held"), spent=accounts.c.spent + bindparam("to_spent"))
)
SETTLE = (
    holds.update().where(holds.c.id == bindparam("hold"), holds.c.cost.is_(None)).returning(holds.c.accounts)
)


class Hold(Value):
    id: str
    amount: Micros


class Shortfall(Value):
    ceiling: Ceiling
    may_clear: bool
    """Whether there could be room once the live holds are settled."""


class Ledger(Queries):
    def __init__(
        self,
        database: Database,
        settings: BudgetSettings,
        timezone: str,
        process: str,
        clock: Callable[[], datetime] = now,
        *,
        has_admins: bool = False,
    ) -> None:
        """With no admins to warn of the workspace's ceilings, those warnings go with answers too."""
        super().__init__(database)
        self.settings = settings
        self.zone = ZoneInfo(timezone)
        self.process = process
        self.clock = clock
        self.has_admins = has_admins

    async def hold(
        self, payer: Caller, item: str, most: Micros, least: Micros | None = None, *, seconds: float = 60
    ) -> Hold:
        """Reserve `most`, or as much as fits above `least`, for work that ends within `seconds`.

        Waits while other holds are in the way, and halts the run when a ceiling is.
        """
        least = most if least is None else least

        async def attempt() -> Hold | Shortfall:
            committing = asyncio.ensure_future(self.try_hold(payer, item, most, least, seconds))
            try:
                return await asyncio.shield(committing)
            except asyncio.CancelledError:  # A stop cannot call the transaction back.
                await asyncio.shield(self._release(committing))
                raise

        return await self._when_there_is_room(attempt, most, least)

    async def charge(self, payer: Caller, item: str, cost: Micros, key: str | None = None) -> None:
        """Pay in advance for something whose price is known, once for each `key`."""
        attempt = partial(self._try_charge, payer, item, cost, key or uuid.uuid4().hex)
        await self._when_there_is_room(attempt, cost, cost)

    async def _when_there_is_room(
        self, attempt: Callable[[], Awaitable[Hold | Shortfall]], most: Micros, least: Micros
    ) -> Hold:
        deadline, pause = time.monotonic() + WAIT_SECONDS, 0.02
        while isinstance(result := await attempt(), Shortfall):
            if not result.may_clear or time.monotonic() > deadline:
                raise Halt(self._ending(result.ceiling, most, least))
            await asyncio.sleep(pause := min(pause * 1.5, 0.5))
        return result

    async def _release(self, committing: Awaitable[Hold | Shortfall]) -> None:
        if isinstance(hold := await committing, Hold):
            await self.settle(hold, 0)

    @transaction
    def try_hold(
        self, db: Connection, payer: Caller, item: str, most: Micros, least: Micros, seconds: float
    ) -> Hold | Shortfall:
        return self._reserve(db, uuid.uuid4().hex, payer, item, most, least, seconds)

    @transaction
    def _try_charge(
        self, db: Connection, payer: Caller, item: str, cost: Micros, key: str
    ) -> Hold | Shortfall:
        self.database.lock(db, key)
        if db.scalar(select(holds.c.id).where(holds.c.id == key)):
            return Hold(id=key, amount=cost)
        if isinstance(result := self._reserve(db, key, payer, item, cost, cost, 0), Hold):
            settle_in(db, result, cost)
        return result

    def _reserve(
        self, db: Connection, id: str, payer: Caller, item: str, most: Micros, least: Micros, seconds: float
    ) -> Hold | Shortfall:
        moment = self.clock()
        periods = self._periods(payer, moment)
        ids = sorted(periods)
        db.execute(self.database.insert(accounts).on_conflict_do_nothing(), [{"id": each} for each in ids])
        rows = db.execute(LOCKED, {"ids": ids}).all()
        held = {row.id: row.held for row in rows}
        ceilings = self._ceilings(db, payer, periods, rows)
        if reached := [ceiling for ceiling in ceilings if least > max(ceiling.limit - ceiling.spent, 0)]:
            # The widest first: raising the run's budget is no use when the month's is spent.
            return Shortfall(ceiling=reached[-1], may_clear=False)
        room, tightest = min(
            ((max(c.limit - c.spent - held[c.account], 0), c) for c in ceilings), key=lambda pair: pair[0]
        )
        if room < least:
            return Shortfall(ceiling=tightest, may_clear=True)
        hold = Hold(id=id, amount=min(most, room))
        db.execute(MOVE, {"ids": ids, "to_held": hold.amount, "to_spent": 0})
        row = {
            **hold.model_dump(),
            **payer.model_dump(include={"run_id", "user", "channel", "schedule"}),
            "day": f"{moment.astimezone(self.zone):%F}",
            "item": item,
            "accounts": ids,
            "process": self.process,
            "expires_at": moment + timedelta(seconds=seconds + 30),
        }
        db.execute(holds.insert(), row)
        return hold

    @transaction
    def settle(self, db: Connection, hold: Hold, cost: Micros) -> None:
        """Turn a hold into spending. Only the first settlement counts."""
        settle_in(db, hold, cost)

    async def write_off(self, process: str | None = None) -> None:
        """Count as spent, in full, the holds that are overdue or belong to a dead `process`."""
        for hold in await self._open((holds.c.expires_at < self.clock()) | (holds.c.process == process)):
            await self.settle(hold, hold.amount)

    @transaction
    def top_up(self, db: Connection, id: str, account: str, amount: Micros) -> None:
        """Raise a ceiling for its present period, once for each `id`."""
        added = self.database.insert(top_ups).values(id=id, account=account, amount=amount)
        db.execute(added.on_conflict_do_nothing())

    @transaction
    def warnings(self, db: Connection, payer: Caller, outcome_id: str) -> list[Ceiling]:
        """The daily and monthly ceilings that are nearly reached. Only one outcome is told of each."""
        unwarned = func.coalesce(accounts.c.warned_in, outcome_id) == outcome_id
        claim = accounts.update().where(unwarned).values(warned_in=outcome_id)
        return [
            ceiling
            for ceiling in sorted(self._read_ceilings(db, payer), key=lambda ceiling: ceiling.account)
            if _is_nearly_reached(ceiling)
            and not self._is_for_admins(ceiling)
            and db.execute(claim.where(accounts.c.id == ceiling.account)).rowcount
        ]

    @reads
    def warnings_for_admins(self, db: Connection) -> list[Ceiling]:
        """Each comes up until it is marked as warned of."""
        return [
            ceiling
            for ceiling in self._read_ceilings(db, WORKSPACE)
            if _is_nearly_reached(ceiling)
            and self._is_for_admins(ceiling)
            and not db.scalar(select(accounts.c.warned_in).where(accounts.c.id == ceiling.account))
        ]

    @transaction
    def mark_warned(self, db: Connection, ceiling: Ceiling, notice_id: str) -> None:
        db.execute(accounts.update().where(accounts.c.id == ceiling.account).values(warned_in=notice_id))

    def _is_for_admins(self, ceiling: Ceiling) -> bool:
        return self.has_admins and ceiling.scope in WORKSPACE_SCOPES

    @reads
    def ceilings(self, db: Connection, payer: Caller) -> list[Ceiling]:
        return self._read_ceilings(db, payer)

    async def workspace_ceilings(self) -> list[Ceiling]:
        return [ceiling for ceiling in await self.ceilings(WORKSPACE) if ceiling.scope in WORKSPACE_SCOPES]

    @quick_read
    def cost(self, db: Connection, run_id: str) -> Micros:
        return cost_in(db, run_id)

    @reads
    def most_cost(self, db: Connection, run_id: str) -> Micros:
        """With the holds that are still open, as those of a dead process are for a while."""
        return sum(row.spent + row.held for row in db.execute(ACCOUNTS, {"ids": [f"run:{run_id}"]}))

    @reads
    def _open(self, db: Connection, which: ColumnElement[bool]) -> list[Hold]:
        rows = db.execute(select(holds.c.id, holds.c.amount).where(holds.c.cost.is_(None), which))
        return [Hold(id=row.id, amount=row.amount) for row in rows]

    def _periods(self, payer: Caller, moment: datetime) -> Periods:
        today = moment.astimezone(self.zone).replace(hour=0, minute=0, second=0, microsecond=0)
        tomorrow = today + timedelta(days=1)
        next_month = (today.replace(day=1) + timedelta(days=32)).replace(day=1)
        periods: list[tuple[Scope, str, datetime | None]] = [
            ("run", payer.run_id, None),
            ("own_daily", f"{today:%F}:{payer.schedule}", tomorrow),
            ("user_daily", f"{today:%F}:{payer.user}", tomorrow),
            ("channel_daily", f"{today:%F}:{payer.channel}", tomorrow),
            ("schedules_daily", f"{today:%F}", tomorrow),
            ("total_daily", f"{today:%F}", tomorrow),
            ("total_monthly", f"{today:%Y-%m}", next_month),
        ]
        is_unattended = payer.schedule is not None and payer.writes != "rehearse"
        return {
            f"{scope}:{key}": (scope, resets_at)
            for scope, key, resets_at in periods
            if is_unattended or scope not in UNATTENDED_SCOPES
        }

    def _read_ceilings(self, db: Connection, payer: Caller) -> list[Ceiling]:
        periods = self._periods(payer, self.clock())
        return self._ceilings(db, payer, periods, db.execute(ACCOUNTS, {"ids": list(periods)}).all())

    def _ceilings(
        self, db: Connection, payer: Caller, periods: Periods, rows: Sequence[Row[Any]]
    ) -> list[Ceiling]:
        """An account with no ceiling is still kept, so that one set at noon counts the morning."""
        limits = {scope: micros(limit) for scope, limit in self.settings}
        if payer.budget is not None:
            limits["run"] = payer.budget
        if payer.daily_budget is not None:
            limits["own_daily"] = payer.daily_budget
        spent, added = {row.id: row.spent for row in rows}, db.execute(TOP_UPS, {"ids": list(periods)}).all()
        return [
            Ceiling(
                account=account,
                scope=scope,
                limit=limits[scope] + sum(each.amount for each in added if each.account == account),
                spent=spent.get(account, 0),
                resets_at=resets_at,
            )
            for account, (scope, resets_at) in periods.items()
            if scope in limits
        ]

    def _ending(self, ceiling: Ceiling, most: Micros, least: Micros) -> Ending:
        """Offers one run's budget, or whole cents enough for the next step if that is more."""
        missing = ceiling.spent + most - ceiling.limit
        offer = max(micros(self.settings.run), -(-missing // 10_000) * 10_000)
        return endings.over_budget(ceiling, least, offer)


def cost_in(db: Connection, run_id: str) -> Micros:
    return db.scalar(SPENT, {"id": f"run:{run_id}"}) or 0


def settle_in(db: Connection, hold: Hold, cost: Micros) -> None:
    if ids := db.scalar(SETTLE, {"hold": hold.id, "cost": cost}):
        db.execute(LOCKED, {"ids": ids}).all()
        db.execute(MOVE, {"ids": ids, "to_held": -hold.amount, "to_spent": cost})


def _is_nearly_reached(ceiling: Ceiling) -> bool:
    return ceiling.resets_at is not None and 0 < ceiling.spent >= WARN_AT * ceiling.limit
