import asyncio
import re

from bot.playground.model import say
from bot.playground.slack.render import content
from tests.harness import until
from tests.replicas.postgres import query
from tests.schedules.watching import said, without_alert, write

SCRIPT = "print(*(event['text'].split()[-1] for event in events))\nwake('a storm')"


async def test_200_alerts_across_two_replicas_and_a_kill_are_each_handled_once(
    serve_process, serve, workspace, model, database_url, tmp_path
):
    monitor = workspace.add_user("Monitor", app=True)
    write(tmp_path, {"script": SCRIPT, "prompt": "List them.", "daily_budget": 2})
    is_thinking, is_killed = asyncio.Event(), asyncio.Event()

    async def reply(asked):
        if "List them." not in str(asked):
            return say("Still here.")
        is_thinking.set()
        await is_killed.wait()
        return say(" ".join(sorted(set(re.findall(r"alert_\d+", str(asked))))))

    async def raise_alerts(numbers):
        async with asyncio.TaskGroup() as group:
            for number in numbers:
                group.create_task(workspace.say(f"Triggered: alert_{number}", user=monitor))
                await asyncio.sleep(0.03)

    model.default = reply
    doomed = await serve_process(replicas={"dead_after_seconds": 3})
    await raise_alerts(range(10))
    await until(is_thinking.is_set)
    bot = await serve(replicas={"dead_after_seconds": 3})
    await raise_alerts(range(10, 100))
    rest = asyncio.create_task(raise_alerts(range(100, 200)))
    await asyncio.sleep(0)
    await doomed.kill()
    question = await workspace.mention("Are you there?")
    assert "Still here." in content(await workspace.answer(question, 90))
    is_killed.set()
    await rest

    async def all_are_handled():
        return await bot.scheduler.store.events.counts("handled") == {"triage": 200}

    await until(all_are_handled, 120)
    replies = [text for text in map(without_alert, said(workspace)) if "alert_" in text]
    assert sorted(" ".join(replies).split()) == sorted(f"alert_{number}" for number in range(200))
    assert len(replies) <= 6
    [(spent,)] = query(
        database_url, "SELECT sum(spent + held) FROM accounts WHERE starts_with(id, 'own_daily')"
    )
    assert 0 < spent <= 2_000_000
