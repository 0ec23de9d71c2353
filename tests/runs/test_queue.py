"""Who goes next, on the queue alone."""

from datetime import timedelta

import pytest

from agents.runs import queue as module
from agents.runs.queue import Rank, RunQueue, Turn
from agents.runs.records import Records
from agents.types import Request, now


class Queue:
    """Ids start with who asked: a letter for a person, `s` for a schedule, `w` for a watch."""

    def __init__(self, database, slots):
        self.stored, self.records, self.running = RunQueue(database, slots, ""), Records(database), []

    async def join(self, *ids, thread=None, **fields):
        for id in ids:
            fire = {"s": {"schedule": "digest"}, "w": {"schedule": "pages", "events": [{"text": "Down"}]}}
            request = Request(
                id=id, thread=thread or id, user=id[0], channel="c", view="v", **fire.get(id[0], {})
            )
            await self.records.store(request)
            self.running += [turn.id for turn in await self.stored.join(Turn.of(request, id, **fields))]

    async def end(self, *ids):
        for id in ids:
            self.running.remove(id)
            self.running += [turn.id for turn in await self.stored.leave(id)]


@pytest.mark.parametrize("who", "as")
async def test_neither_one_person_nor_the_schedules_take_the_last_slot(database, who):
    queue = Queue(database, 3)
    await queue.join(*(f"{who}{n}" for n in range(1, 6)))
    assert queue.running == [f"{who}1", f"{who}2"]
    await queue.join("b1", "c1")
    assert queue.running[2:] == ["b1"]
    await queue.end(f"{who}1")
    assert queue.running == [f"{who}2", "b1", "c1"]
    await queue.end("b1", "c1")
    assert queue.running == [f"{who}2", f"{who}3"]


async def test_schedules_and_one_busy_person_together_leave_the_last_slot(database):
    queue = Queue(database, 4)
    await queue.join("s1", "s2", "s3", "s4", "a1", "a2", "b1")
    assert queue.running == ["s1", "s2", "a1", "b1"]


async def test_approved_writes_go_first_then_people_in_order_and_in_turn_then_schedules(database):
    queue, order = Queue(database, 1), []
    await queue.join("z1", "s1", "a1", "a2", "b1", "c1")
    await queue.join("d1", rank=Rank.FIRST)
    while queue.running:
        order += queue.running
        await queue.end(*queue.running)
    assert order == ["z1", "d1", "a1", "b1", "a2", "c1", "s1"]


@pytest.mark.parametrize("slots", [1, 3, 8])
async def test_an_alert_takes_the_next_slot_that_schedules_may_have(database, slots):
    queue = Queue(database, slots)
    await queue.join(*(f"s{n}" for n in range(20)), "w1")
    await queue.end("s0")
    assert queue.running[-1] == "w1" and len(queue.running) == {1: 1, 3: 2, 8: 6}[slots]


async def test_a_storm_of_alerts_keeps_out_neither_schedules_nor_people(database):
    queue = Queue(database, 3)
    await queue.join("s1", "s2", "s3", "w1", "w2", "w3")
    await queue.end("s1", "s2")
    assert queue.running == ["w1", "s3"]
    await queue.end("s3")
    await queue.join("a1")
    assert queue.running == ["w1", "w2", "a1"]


@pytest.mark.parametrize("slots", [1, 2])
async def test_where_schedules_have_one_slot_watches_take_turns_with_them(database, slots):
    queue, order = Queue(database, slots), []
    await queue.join("w0", "s1", "s2", "w1", "w2")
    while queue.running:
        order += queue.running
        await queue.end(*queue.running)
    assert order == ["w0", "s1", "w1", "s2", "w2"]


async def test_a_thread_keeps_its_order_and_a_second_join_changes_nothing(database):
    queue = Queue(database, 8)
    await queue.join("s1", "a1", "a1", thread="t")
    await queue.join("b1", thread="t", rank=Rank.FIRST)
    for id in ("s1", "a1", "b1"):
        assert queue.running == [id]
        await queue.end(id)
    assert queue.running == []


async def test_schedules_are_not_starved_but_leave_a_newcomer_the_last_slot(database, monkeypatch):
    monkeypatch.setattr(module, "STARVING", timedelta())
    queue = Queue(database, 3)
    await queue.join("a1", "a2", "a3", "a4", "s1", "s2", "b1")
    assert queue.running == ["a1", "a2", "b1"]
    await queue.end("b1", "a1")
    assert queue.running == ["a2", "s1"]
    await queue.end("a2")
    assert queue.running == ["s1", "a3"]


async def test_a_crowd_of_people_does_not_starve_schedules(database, monkeypatch):
    monkeypatch.setattr(module, "STARVING", timedelta())
    queue = Queue(database, 2)
    await queue.join("a1", "b1", "s1", "s2", "c1", "d1")
    await queue.end("a1", "b1")
    assert queue.running == ["s1", "c1"]


async def test_a_run_that_was_let_in_and_that_no_replica_takes_up_is_told_once(database):
    queue, before = Queue(database, 3), now()
    await queue.join("a1", "b1")
    await queue.records.begin("a1")
    assert queue.running == ["a1", "b1"] and await queue.stored.to_tell(before) == []
    assert [turn.id for turn in await queue.stored.to_tell(now())] == ["b1"]
    assert await queue.stored.to_tell(now()) == []


async def test_replicas_share_one_line(database):
    here, there = Queue(database, 1), Queue(database, 1)
    await here.join("a1", "b1")
    await there.join("c1")
    await here.join("d1")
    await here.end("a1", "b1")
    assert (here.running, there.running) == (["c1"], [])
