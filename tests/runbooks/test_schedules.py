"""A schedule or a watch runs a runbook, and a fire can wait."""

from bot.playground.model import code, say
from bot.playground.slack.render import content
from tests.alerts.alerting import KEYED, alert_number, posted, send, write
from tests.harness import until
from tests.schedules.conftest import Office

GREET = 'def main(who: str, times: int = 1):\n    """Greet."""\n    print("Hello", who * times)'


async def test_each_fire_runs_the_runbook_as_it_is_then(serve, workspace, tmp_path, runbook, model):
    runbook("greet", GREET)
    office = Office(serve, workspace, tmp_path)
    office.write({"runbook": "greet", "args": {"who": "a", "times": 2}})
    await office.open()
    await office.wait(hours=1)
    assert office.posts()[0].startswith("Hello aa\nSchedule `job`: run greet who=a times=2")
    runbook("greet", GREET.replace("who", "name"))
    await office.wait(days=1)
    await until(lambda: "`greet` has no parameter `who`" in "".join(office.told()))
    assert (len(office.posts()), model.asked) == (1, [])


async def test_a_schedule_for_a_runbook_is_rehearsed_on_its_card(serve, workspace, runbook, model):
    runbook("greet", GREET)
    bot = await serve()
    create = "tools.schedules.create('hello', '0 9 * * *', runbook='greet', args=%r)"
    model.script(code(create % {"times": 2}), code(create % {"who": "all"}), say("Done."))
    asked = await workspace.mention("Greet all, every day")
    await workspace.click("Approve", card := await workspace.card(asked))
    assert "`greet` needs `who`" in model.asked[1].last
    assert "Runbook: `greet who=all`" in content(card) and "Hello all" in content(card)
    assert (await until(lambda: bot.scheduler.store.get("hello"))).schedule.runbook == "greet"


async def test_a_watchs_runbook_waits_in_its_alerts_thread_and_a_rules_writes_count_towards_its_day(
    serve, workspace, tmp_path, ops, runbook
):
    write(tmp_path, KEYED, runbook="restart", args={"service": "api"}, daily_writes=1)
    bot = await serve(apis={"ops": ops.settings}, tools={"ops.restart": {"effect": "allow"}})
    await send(bot, {"name": "api", "state": "down"})
    alert, live = await alert_number(workspace, 1), await posted(workspace, "Waiting to check again")
    await send(bot, {"name": "api", "state": "ok"})
    await workspace.click("Check now", live)
    answer = await posted(workspace, "It is still healthy")
    assert live.thread_ts == answer.thread_ts == alert.ts
    await until(lambda: content(live) == "api is healthy after job 1.\nDone")

    await send(bot, {"name": "api", "state": "down"})
    await workspace.card(await alert_number(workspace, 2))
    assert ops.changes == [("restart", "api")]


async def test_a_routine_that_waits_with_no_status_posts_only_its_result(serve, workspace, tmp_path):
    office = Office(serve, workspace, tmp_path)
    office.write(script="tools.run.wait(0.1)\nprint('Later')")
    await office.open()
    await office.wait(hours=1)
    assert [post.splitlines()[0] for post in office.posts()] == ["Later"] and office.told() == []
