import asyncio
import threading
from contextlib import closing
from datetime import UTC, datetime, timedelta
from random import Random

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import event

from agents.budget.ledger import Hold, Ledger
from agents.budget.settings import BudgetSettings
from agents.budget.spend import Spending
from agents.endings import Halt
from agents.store.database import Database
from agents.store.tables import metadata
from agents.types import Caller
from tests.harness import until


def payer(run="r", user="u", channel="c"):
    return Caller(run_id=run, user=user, channel=channel)


def test_the_migrations_make_the_tables_that_the_code_uses(tmp_path):
    database = Database(f"sqlite:///{tmp_path / 'new.db'}")
    database.migrate()
    with closing(database), database.engine.connect() as connection:
        but_full_text = {"include_name": lambda name, *_: not (name or "").startswith("run_words")}
        assert compare_metadata(MigrationContext.configure(connection, opts=but_full_text), metadata) == []


@pytest.mark.parametrize("seed", range(5))
async def test_no_interleaving_of_holds_settlements_failures_and_crashes_passes_a_ceiling(database, seed):
    dice, moment = Random(seed), [datetime(2027, 1, 30, 20, tzinfo=UTC)]
    settings = BudgetSettings(
        run=0.003, user_daily=0.005, channel_daily=0.006, total_daily=0.008, total_monthly=0.013
    )
    ledgers = [Ledger(database, settings, "Europe/Berlin", name, lambda: moment[0]) for name in "ab"]
    truly_billed, limits, refused = {}, {}, 0

    async def attempt():
        nonlocal refused
        ledger, who = (
            dice.choice(ledgers),
            payer(*(f"{k}{dice.randrange(n)}" for k, n in (("r", 12), ("u", 3), ("c", 2)))),
        )
        fate, most, share = dice.random(), dice.randint(1, 1500), dice.random()
        hold = await ledger.try_hold(who, "model", most, most // 3, 60)
        if not isinstance(hold, Hold):
            refused += 1
            return
        bill = 0 if fate < 0.2 else int(hold.amount * share)
        for ceiling in await ledger.ceilings(who):
            limits[ceiling.account] = ceiling.limit
            truly_billed[ceiling.account] = truly_billed.get(ceiling.account, 0) + bill
        if fate < 0.8:  # Otherwise its process dies, billed but unsettled.
            await ledger.settle(hold, bill)
        if fate < 0.3:
            await ledger.settle(hold, 0)

    for _ in range(16):
        await asyncio.gather(*(attempt() for _ in range(8)), ledgers[0].write_off(dice.choice("abxy")))
        for ceiling in await ledgers[0].ceilings(payer("r0", "u0", "c0")):
            assert ceiling.spent <= ceiling.limit
        moment[0] += timedelta(hours=dice.choice([0, 0, 12]))
    assert refused and all(truly_billed[account] <= limit for account, limit in limits.items())


async def test_five_holds_at_9_90_of_10_stay_within_10(database):
    ledger = Ledger(database, BudgetSettings(run=10), "UTC", "p")
    await ledger.charge(payer(), "earlier", 9_900_000)

    async def spend():
        hold = await ledger.hold(payer(), "model", 60_000, 30_000)
        await ledger.settle(hold, hold.amount)

    results = await asyncio.gather(*(spend() for _ in range(5)), return_exceptions=True)
    assert sum(isinstance(result, Halt) for result in results) == 3
    assert await ledger.cost("r") == 10_000_000


async def test_a_hold_waits_for_a_live_one_and_a_dead_one_becomes_spend(database):
    ledger = Ledger(database, BudgetSettings(run=1), "UTC", "p")
    live = await ledger.hold(payer(), "model", 900_000)
    assert (await ledger.try_hold(payer(), "model", 500_000, 500_000, 60)).may_clear
    waiting = asyncio.create_task(ledger.hold(payer(), "model", 500_000))
    await ledger.settle(live, 100_000)
    await waiting
    await ledger.write_off("p")
    assert await ledger.cost("r") == 600_000


async def test_a_stop_as_a_hold_commits_releases_the_hold(database):
    ledger = Ledger(database, BudgetSettings(run=1), "UTC", "p")
    has_begun, may_commit = threading.Event(), threading.Event()
    database.fence = lambda db: (has_begun.set(), may_commit.wait(30))
    holding = asyncio.create_task(ledger.hold(payer(), "model", 1_000_000))
    await until(has_begun.is_set)
    holding.cancel()
    may_commit.set()
    with pytest.raises(asyncio.CancelledError):
        await holding
    assert isinstance(await ledger.try_hold(payer(), "model", 1_000_000, 1_000_000, 60), Hold)


async def test_a_charge_with_a_key_is_made_once_even_when_it_used_up_the_budget(database):
    ledger = Ledger(database, BudgetSettings(run=1), "UTC", "p")
    await asyncio.gather(*(ledger.charge(payer(), "tool", 1_000_000, key="k") for _ in range(3)))
    assert await ledger.most_cost("r") == await ledger.cost("r") == 1_000_000


async def test_a_hold_reads_its_accounts_once(database):
    ledger, said = Ledger(database, BudgetSettings(), "UTC", "p"), []
    event.listen(database.engine, "after_cursor_execute", lambda db, cursor, sql, *_: said.append(sql))
    await ledger.hold(payer(), "model", 1)
    assert sum("FROM accounts" in sql for sql in said) == 1


async def test_schedules_stop_at_their_share_and_leave_the_rest_for_people(database):
    def fire(name, **more):
        return Caller(run_id=name, user=name, channel=name, schedule=name, **more)

    await Ledger(database, BudgetSettings(), "UTC", "p").charge(fire("morning"), "model", 900_000)
    ledger = Ledger(database, BudgetSettings(schedules_daily=1, total_daily=2), "UTC", "p")
    with pytest.raises(Halt) as halt:
        await ledger.hold(fire("noon"), "model", 200_000)
    ceiling = halt.value.ending.question.ceiling
    assert (ceiling.scope, ceiling.limit) == ("schedules_daily", 1_000_000)
    await ledger.charge(payer(), "model", 800_000)
    await ledger.charge(fire("draft", writes="rehearse"), "model", 200_000)
    share = (await Spending(ledger).statement()).schedules_today
    assert (share.spent, share.limit) == (900_000, 1_000_000)


@pytest.mark.parametrize(
    ("has_admins", "with_the_answer", "for_admins"),
    [(True, ["user_daily"], ["total_daily"]), (False, ["total_daily", "user_daily"], [])],
)
async def test_the_workspaces_warning_is_for_the_admins_if_there_are_any(
    database, has_admins, with_the_answer, for_admins
):
    ledger = Ledger(database, BudgetSettings(user_daily=1, total_daily=1), "UTC", "p", has_admins=has_admins)
    await ledger.charge(payer(), "model", 800_000)
    assert [ceiling.scope for ceiling in await ledger.warnings(payer(), "r.1")] == with_the_answer
    assert [ceiling.scope for ceiling in await ledger.warnings_for_admins()] == for_admins
