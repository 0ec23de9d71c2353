import threading

from dbos import DBOS, _queue

from agents.durable.engine import LOOKS_TO_BEGIN
from bot.playground.model import say
from tests.harness import until


async def test_a_run_that_is_slow_to_get_its_task_is_not_started_twice(start, model, monkeypatch):
    bot, execute = await start(), _queue.execute_dequeued_workflow
    bot.services.workflows.queue.is_shared = True  # Only a replica takes its runs from DBOS's queue.
    taken, go_on = threading.Event(), threading.Event()

    def slowly(*arguments):
        taken.set()
        go_on.wait()
        return execute(*arguments)

    monkeypatch.setattr(_queue, "execute_dequeued_workflow", slowly)
    model.script(say("Once."))
    request = await bot.send("Hello")
    try:
        await until(taken.is_set)
        for _ in range(3):
            await bot.services.workflows.review()
        assert (await DBOS.get_workflow_status_async(request.id)).status == "PENDING"
    finally:
        go_on.set()
    assert (await bot.outcome(request.id)).answer == "Once." and len(model.asked) == 1


async def test_a_run_that_never_gets_its_task_is_started_again(start, model, monkeypatch):
    bot, dropped = await start(), []
    bot.services.workflows.queue.is_shared = True
    with monkeypatch.context() as patch:
        patch.setattr(_queue, "execute_dequeued_workflow", lambda *arguments: dropped.append(arguments))
        request = await bot.send("Hello")
        await until(lambda: dropped)
    model.script(say("At last."))
    for _ in range(LOOKS_TO_BEGIN):
        await bot.services.workflows.review()
    assert (await bot.outcome(request.id)).answer == "At last." and len(model.asked) == 1
