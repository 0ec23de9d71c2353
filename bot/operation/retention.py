"""Deletes what is old and finished. Any replica may do so, and the next round finishes one cut short."""

import asyncio
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

import structlog
from dbos import DBOS
from sqlalchemy import ColumnElement, Connection, Select, Table, exists, func, literal, select, tuple_

from agents.budget import spend
from agents.budget.ledger import Ledger
from agents.runs.records import UNFINISHED
from agents.sandbox.pool import Sandboxes
from agents.store import tables
from agents.store.database import Database, Queries, reads, transaction
from agents.store.tables import accounts, cards, events, holds, runs, threads, ticks, top_ups, writes
from agents.types import SetupError, ToolError
from bot.names import TERMINAL
from bot.schedules.events import ENDED
from bot.schedules.store import OPEN
from bot.schedules.stored import run_id_of

EVERY_SECONDS = 3600
BATCH = 100
"""Runs or rows to a transaction, so that SQLite's other writers never wait long."""
MAX_FOUND = 100_000
log = structlog.get_logger()


async def prune(ledger: Ledger, sandboxes: Sandboxes, files_dir: Path, before: datetime) -> None:
    old = Old(ledger.database, before)
    await old.end_runs_left_in_terminals()
    pruned = {"runs": await _prune_runs(old), "threads": await _prune_threads(old, sandboxes)}
    await old.delete_records_of_schedules()
    await old.delete_spending(_first_day_shown(ledger, before))
    await asyncio.to_thread(_prune_delivered_files, files_dir, before)
    if any(pruned.values()):
        log.info("pruned", before=before.isoformat(timespec="seconds"), **pruned)


async def _prune_runs(old: "Old") -> int:
    """Rows go last, as they are what leads to the workflows."""
    count = 0
    for candidates in _batches(await old.ids(select(runs.c.id).where(runs.c.created_at < old.before))):
        if not (batch := await old.runs(candidates)):
            continue
        unfinished = await DBOS.list_workflows_async(
            workflow_ids=[id for ids in batch.values() for id in ids],
            status=["PENDING", "ENQUEUED", "DELAYED"],
            load_input=False,
            load_output=False,
        )
        busy = {workflow.workflow_id for workflow in unfinished}
        if ended := [run for run, ids in batch.items() if busy.isdisjoint(ids)]:
            await DBOS.delete_workflows_async(
                [id for run in ended for id in batch[run]], delete_children=True
            )
            count += await old.delete_runs(ended)
    return count


async def _prune_threads(old: "Old", sandboxes: Sandboxes) -> int:
    count, loop = 0, asyncio.get_running_loop()

    def clear(thread: str) -> None:
        asyncio.run_coroutine_threadsafe(sandboxes.clear(thread), loop).result()

    for thread in await old.threads():
        try:
            # A run that begins after the thread was found quiet must not put its files there just yet.
            with sandboxes.withholding(thread):
                is_cleared = await old.clear_files(thread, clear)
            if is_cleared:
                count += await old.delete_thread(thread)
        except (ToolError, SetupError, OSError) as error:
            log.warning("could not delete a thread's files", thread=thread, reason=str(error))
    return count


def _first_day_shown(ledger: Ledger, before: datetime) -> date:
    """The ledger keeps this month, and the days that `spend` shows, however short the retention."""
    today = ledger.clock().astimezone(ledger.zone).date()
    return min(
        before.astimezone(ledger.zone).date(), today.replace(day=1), today - timedelta(days=spend.DAYS)
    )


def _prune_delivered_files(root: Path, before: datetime) -> None:
    """Only folders named as a run names them: with `data_dir: .`, the rest of outputs/ is someone's own."""
    for folder in root.glob("[0-9a-f]" * 16):
        with suppress(FileNotFoundError):  # Replicas may share the folder.
            if folder.stat().st_mtime < before.timestamp():
                shutil.rmtree(folder, ignore_errors=True)


class Old(Queries):
    """What nothing has touched since `before`."""

    def __init__(self, database: Database, before: datetime) -> None:
        super().__init__(database)
        self.before = before

    @transaction
    def end_runs_left_in_terminals(self, db: Connection) -> None:
        """No process resumes those, or lets their cards expire."""
        left = select(runs.c.id).where(
            runs.c.view == TERMINAL,
            runs.c.status.in_(UNFINISHED),
            runs.c.created_at < self.before,
            ~exists().where(events.c.run_id == runs.c.id, events.c.at >= self.before),
            ~exists().where(cards.c.run_id == runs.c.id, cards.c.expires_at >= self.before),
        )
        for ids in _batches(list(db.scalars(left))):
            db.execute(runs.update().where(runs.c.id.in_(ids)).values(status="stopped"))
            db.execute(cards.update().where(cards.c.run_id.in_(ids)).values(state="resumed"))
            db.execute(tables.queue.delete().where(tables.queue.c.run_id.in_(ids)))

    @reads
    def runs(self, db: Connection, among: list[str]) -> dict[str, list[str]]:
        """Each with the ids of its workflows. A thread with unfinished work keeps all."""
        other = runs.alias()
        open_ticks = db.execute(select(ticks.c.id, ticks.c.retries).where(ticks.c.status.in_(OPEN)))
        query = select(runs.c.id).where(
            runs.c.id.in_(set(among) - {run_id_of(*tick) for tick in open_ticks}),
            ~exists().where(other.c.thread == runs.c.thread, other.c.status.in_(UNFINISHED)),
            ~exists().where(events.c.run_id == runs.c.id, events.c.at >= self.before),
            ~exists().where(cards.c.run_id == runs.c.id, cards.c.state != "resumed"),
        )
        batch = {id: [id] for id in db.scalars(query)}
        for card in db.execute(select(cards.c.id, cards.c.run_id).where(cards.c.run_id.in_(list(batch)))):
            batch[card.run_id].append(card.id)
        return batch

    @transaction
    def delete_runs(self, db: Connection, ids: list[str]) -> int:
        for table in (
            events,
            cards,
            tables.grants,
            tables.completions,
            tables.frozen_files,
            tables.run_index,
        ):
            db.execute(table.delete().where(table.c.run_id.in_(ids)))
        # The numbers stay taken while the thread lasts, or an old placeholder would name a new write.
        emptied = {"arguments": {}, "state": "failed", "result": "Its record was pruned."}
        db.execute(writes.update().where(writes.c.run_id.in_(ids)).values(emptied))
        own = [f"run:{id}" for id in ids]
        db.execute(accounts.delete().where(accounts.c.id.in_(own)))
        db.execute(top_ups.delete().where(top_ups.c.account.in_(own)))
        return db.execute(runs.delete().where(runs.c.id.in_(ids))).rowcount

    @property
    def _quiet(self) -> ColumnElement[bool]:
        thread = func.coalesce(threads.c.branch_of, threads.c.id)
        return (threads.c.used_at < self.before) & ~exists().where(runs.c.thread == thread)

    @reads
    def threads(self, db: Connection) -> list[str]:
        return list(db.scalars(select(threads.c.id).where(self._quiet)))

    @reads
    def clear_files(self, db: Connection, thread: str, clear: Callable[[str], None]) -> bool:
        """On Postgres the row is locked meanwhile, which keeps out other pruners and any new run."""
        row = select(threads.c.id).where(threads.c.id == thread, self._quiet)
        if is_quiet := db.scalar(row.with_for_update(skip_locked=True)) is not None:
            clear(thread)
        return is_quiet

    @transaction
    def delete_thread(self, db: Connection, thread: str) -> int:
        if deleted := db.execute(threads.delete().where(threads.c.id == thread, self._quiet)).rowcount:
            for table in (writes, tables.links, tables.aliases):
                db.execute(table.delete().where(table.c.thread == thread))
        return deleted

    async def delete_records_of_schedules(self) -> None:
        """A schedule keeps its latest tick, which listings show, and a waiting card keeps its draft."""
        notices, drafts = tables.notices, tables.drafts
        is_ended = (ticks.c.due < self.before) & ticks.c.status.not_in(OPEN)
        is_latest = tuple_(ticks.c.schedule, ticks.c.due).in_(await self._latest_ticks())
        await self._delete(ticks, is_ended & ~is_latest)
        watched = tables.watch_events
        await self._delete(watched, (watched.c.at < self.before) & watched.c.state.in_(ENDED))
        alerts = tables.alerts
        is_done_with = alerts.c.due.is_(None) & ~exists().where(watched.c.alert == alerts.c.id)
        await self._delete(alerts, (alerts.c.heard_at < self.before) & is_done_with)
        await self._delete(tables.write_counts, tables.write_counts.c.at < self.before)
        await self._delete(notices, notices.c.at < self.before)
        await self._delete(
            drafts, (drafts.c.at < self.before) & drafts.c.id.not_in(await self._drafts_in_use())
        )

    @reads
    def _latest_ticks(self, db: Connection) -> list[tuple[str, datetime]]:
        latest = select(ticks.c.schedule, func.max(ticks.c.due)).group_by(ticks.c.schedule)
        names = set(db.scalars(select(tables.schedules.c.name)))
        return [(name, due) for name, due in db.execute(latest) if name in names]

    @reads
    def _drafts_in_use(self, db: Connection) -> set[str]:
        waiting = select(writes.c.arguments).where(
            writes.c.run_id.in_(select(runs.c.id).where(runs.c.status.in_(UNFINISHED)))
        )
        return {str(arguments["draft"]) for arguments in db.scalars(waiting) if "draft" in arguments}

    async def delete_spending(self, first_day: date) -> None:
        """Each month's total stays. `doctor` and `tools call` leave spending and events, but no run."""
        day = f"{first_day:%F}"
        settled = (
            (holds.c.day < day) & holds.c.cost.is_not(None) & ~exists().where(runs.c.id == holds.c.run_id)
        )
        await self._delete(
            accounts, accounts.c.id.in_(select(literal("run:") + holds.c.run_id).where(settled))
        )
        await self._delete(holds, settled)
        for scope in ("own_daily:", "user_daily:", "channel_daily:", "schedules_daily:", "total_daily:"):
            for table, account in ((accounts, accounts.c.id), (top_ups, top_ups.c.account)):
                is_past = account.startswith(scope) & (func.substr(account, len(scope) + 1, len(day)) < day)
                await self._delete(table, is_past)
        await self._delete(
            events, (events.c.at < self.before) & ~exists().where(runs.c.id == events.c.run_id)
        )

    async def _delete(self, table: Table, which: ColumnElement[bool]) -> None:
        """The search is a read, so that the writer is held only to delete a batch by its keys."""
        while ids := await self.ids(select(table.c.id).where(which).limit(MAX_FOUND)):
            for batch in _batches(ids):
                await self._delete_rows(table, batch)

    @reads
    def ids(self, db: Connection, query: Select[Any]) -> list[Any]:
        return list(db.scalars(query))

    @transaction
    def _delete_rows(self, db: Connection, table: Table, ids: list[Any]) -> None:
        db.execute(table.delete().where(table.c.id.in_(ids)))


def _batches(ids: list[Any]) -> Iterator[list[Any]]:
    return (ids[start : start + BATCH] for start in range(0, len(ids), BATCH))
