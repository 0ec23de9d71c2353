import asyncio
import os
from datetime import timedelta

import pytest
from dbos import DBOS
from sqlalchemy import event, func, select

from agents.store import tables
from agents.types import Caller, Card, Request, now
from bot.operation import retention
from bot.playground.model import code, say, use
from bot.schedules.definitions import Schedule
from bot.schedules.store import ScheduleStore
from bot.schedules.stored import Notice, Tick
from tests.harness import until
from tests.operation.upkeep import upkeep_of

SAVE = code("open('outputs/a.txt', 'w').write('a')")
REMEMBER = code("from tools.memory import remember\nremember('Use euros')")
LEDGER = {"accounts", "holds"}


@pytest.fixture
def database_url(request):
    return request.getfixturevalue("postgres_url") if getattr(request, "param", None) == "postgres" else None


BACKGROUND = ("replicas", "commits", "line", "attempts", "tool_uses", "installation")
"""Tables that fill and empty in the background, and hold nothing of a thread's."""


def filled(bot):
    """The number of rows in each table that has any."""
    with bot.services.records.database.engine.connect() as db:
        counts = {
            t.name: db.scalar(select(func.count()).select_from(t)) for t in tables.metadata.sorted_tables
        }
    return {name: n for name, n in counts.items() if n and name not in BACKGROUND}


async def prune(parts, before):
    await retention.prune(parts.gate.ledger, parts.sandboxes, parts.files_dir, before)


async def settled():
    async def is_idle():
        return not await DBOS.list_workflows_async(status=["PENDING", "ENQUEUED"])

    await until(is_idle)


async def prune_all(bot):
    """Twice at once, as replicas may."""
    await settled()
    await asyncio.gather(*(prune(bot.services, now()) for _ in range(2)))


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
async def test_a_finished_thread_leaves_only_notes_and_this_months_ledger(start, model, tmp_path):
    bot = await start()
    model.script(SAVE, use("delegate", tasks=[{"prompt": "Look"}]), say("Seen."), REMEMBER, say("Done."))
    await bot.decide(await bot.ask("Plum, at https://example.com/plum"))
    await bot.services.records.alias("reply", "t")
    payer = Caller(run_id="", user="ana", channel="general")
    before, ceilings = filled(bot), await bot.services.gate.ledger.ceilings(payer)
    assert len(list(tmp_path.rglob("a.txt"))) == 2

    await prune(bot.services, now() - timedelta(days=2))
    assert filled(bot) == before and len(list(tmp_path.rglob("a.txt"))) == 2

    await prune_all(bot)
    assert filled(bot).keys() == {"lessons", *LEDGER} and filled(bot)["holds"] == before["holds"]
    assert await bot.services.gate.ledger.ceilings(payer) == ceilings
    assert await DBOS.list_workflows_async() == [] and not list(tmp_path.rglob("a.txt"))
    model.script(say("Afresh."))
    assert (await bot.ask("Again")).answer == "Afresh." and "Plum" not in model.asked[-1].text


async def test_a_card_that_waits_keeps_its_thread_and_can_still_be_approved(start, model):
    bot = await start()
    model.script(SAVE, REMEMBER, code("print(open('outputs/a.txt').read() * 3)"), lambda a: say(a.last))
    waiting = await bot.ask("Go")
    before = filled(bot)
    await prune_all(bot)
    assert filled(bot) == before
    assert "aaa" in (await bot.decide(waiting)).answer and filled(bot)["lessons"] == 1


@pytest.mark.slow
async def test_a_thread_in_use_loses_only_its_old_runs(start, model, tmp_path):
    bot = await start()
    model.script(SAVE, REMEMBER, say("Done."), say("Yes."), REMEMBER)
    old = await bot.decide(await bot.ask("Plum"))
    await settled()
    cutoff = now()
    recent = await bot.ask("Still there?")
    await prune(bot.services, cutoff)
    records = bot.services.records
    assert await records.run(old.run_id) is None and list(tmp_path.glob("*/workspaces/*/outputs/a.txt"))
    assert not await bot.runs.submit((await records.run(recent.run_id)).request)
    [write] = (await bot.ask("Once more")).card.writes
    assert write.number == 2 and "Plum" in model.asked[-1].text


async def test_old_spending_goes_and_its_months_total_stays(start):
    bot = await start()
    ledger, payer = bot.services.gate.ledger, Caller(run_id="doctor", user="ana", channel="general")
    ledger.clock = lambda: now() - timedelta(days=70)
    await ledger.charge(payer, "model", 500)
    await ledger.top_up("once", (await ledger.ceilings(payer))[1].account, 100)
    ledger.clock = now
    await prune_all(bot)
    assert filled(bot) == {"accounts": 1}


async def test_a_schedule_keeps_its_state_its_latest_tick_and_what_is_still_to_do(start):
    bot, long_ago = await start(), now() - timedelta(days=9)
    store = ScheduleStore(bot.services.records.database)
    schedule = Schedule(name="job", cron="0 9 * * *", channel="C1", timezone="UTC", prompt="Digest")
    await store.put(schedule, long_ago)
    await store.change("job", saved={"seen": 7})
    await store.keep_draft(schedule)
    for day, status in enumerate(["done", "fired", "failed", "done"]):
        await store.add(
            Tick.at(schedule, long_ago + timedelta(days=day)).model_copy(update={"status": status})
        )
    for id in ("sent", "unsent"):
        await store.notify(Notice(id=id, text="Hello"))
    await store.notices.forget("notice/sent")
    await prune_all(bot)
    assert [tick.status for tick in await store.history("job", 9)] == ["done", "fired"]
    assert (await store.get("job")).state.saved == {"seen": 7} and "drafts" not in filled(bot)
    assert [notice.post.id for notice in await store.notices.due()] == ["unsent"]


@pytest.mark.slow
async def test_files_on_modal_are_pruned_too(modal_service, start, model):
    bot = await start(sandbox={"backend": "modal"})
    model.script(SAVE, say("Saved."))
    await bot.ask("Go")
    assert list(modal_service.folder.glob("vo-*/**/a.txt"))
    await prune_all(bot)
    assert not list(modal_service.folder.glob("vo-*/**/a.txt")) and not modal_service.running


@pytest.mark.slow
async def test_files_that_the_local_jail_left_are_pruned_after_a_move_to_modal(
    modal_service, start, model, tmp_path
):
    model.script(SAVE, say("Saved."))
    await (await start()).ask("Go")
    await settled()
    await prune_all(await start(sandbox={"backend": "modal"}))
    assert not list(tmp_path.glob("*/workspaces/*/outputs/a.txt"))


async def test_a_request_that_comes_as_its_thread_is_pruned_keeps_its_attachments(start, model, tmp_path):
    bot, upload = await start(), tmp_path / "new.csv"
    upload.write_text("n\n1\n")
    model.script(SAVE, say("Saved."))
    await bot.ask("Go")
    await settled()
    sandboxes, coming = bot.services.sandboxes, []
    clear = sandboxes.clear

    async def attach():
        async with sandboxes.lease("t", user="ana") as sandbox:
            await sandbox.put([upload])

    async def clear_late(thread):
        coming.append(asyncio.create_task(attach()))
        await asyncio.wait(coming, timeout=0.5)
        await clear(thread)

    sandboxes.clear = clear_late
    await prune(bot.services, now())
    await coming[0]
    assert [file.name for file in tmp_path.glob("*/workspaces/*/*puts/*")] == ["new.csv"]


async def test_runs_that_a_terminal_left_unfinished_are_pruned(start):
    bot, long_ago = await start(), now() - timedelta(days=9)
    records, cards = bot.services.records, bot.services.cards
    for id, expires_at in {"killed": None, "expired": long_ago, "open": now() + timedelta(days=1)}.items():
        here = {"thread": id, "user": "terminal", "channel": "terminal", "view": "terminal"}
        await records.store(Request(id=id, text="Go", created_at=long_ago, **here))
        await records.begin(id)
        if expires_at:
            asked = {"kind": "plan", "summary": "Go on?", "requester": "terminal"}
            await cards.post(Card(id=f"{id}.1", run_id=id, expires_at=expires_at, **asked))
    await prune(bot.services, now() - timedelta(days=2))
    assert [id for id in ("killed", "expired", "open") if await records.run(id)] == ["open"]


async def test_the_setting_starts_a_round_at_once_which_spares_folders_that_no_run_made(start):
    parts = (await start()).services
    old, new = "0" * 16, "f" * 16
    for name, days in ((old, 4), (new, 2), ("reports", 4)):
        (parts.files_dir / name).mkdir(parents=True)
        os.utime(parts.files_dir / name, (0, (now() - timedelta(days=days)).timestamp()))
    async with upkeep_of(parts, retention_days=3):
        await until(lambda: not (parts.files_dir / old).exists())
    await prune(parts, now() - timedelta(days=3))
    assert {folder.name for folder in parts.files_dir.iterdir()} == {new, "reports"}


@pytest.mark.slow
async def test_a_year_of_ticks_goes_in_small_transactions_with_work_in_proportion(database):
    store, start = ScheduleStore(database), now() - timedelta(days=400)
    schedule = Schedule(name="job", cron="*/5 * * * *", channel="C1", timezone="UTC", prompt="Digest")
    await store.put(schedule, start)
    steps, deleted = [], []
    # SQLite counts its own steps, in thousands.
    event.listen(
        database.engine, "checkout", lambda db, *_: db.set_progress_handler(lambda: steps.append(1), 1000)
    )
    event.listen(
        database.engine, "after_cursor_execute", lambda db, cursor, *_: deleted.append(cursor.rowcount)
    )

    async def steps_to_prune(count):
        done = [Tick.at(schedule, start + timedelta(minutes=5 * n)) for n in range(count)]
        with database.engine.begin() as db:
            db.execute(tables.ticks.delete())
            db.execute(tables.ticks.insert(), [tick.model_dump() | {"status": "done"} for tick in done])
        steps.clear(), deleted.clear()
        await retention.Old(database, now()).delete_records_of_schedules()
        assert [tick.id for tick in await store.history("job", 9)] == [done[-1].id]
        assert max(deleted) == retention.BATCH
        return len(steps)

    assert await steps_to_prune(8000) < 12 * await steps_to_prune(1000)
