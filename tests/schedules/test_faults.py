import sys
from datetime import UTC, datetime, timedelta

import pytest
from pydantic import Field

from agents.store import tables
from agents.types import Caller, now
from bot.playground.model import Reply, say, use
from bot.playground.slack.workspace import ADMIN, ANA
from bot.schedules import cron, definitions
from bot.schedules.definitions import Schedule
from bot.schedules.stored import Notice
from tests.harness import received_writes, until
from tests.runs.turns import calling

HELLO = "print('Good morning')"
DOWN = {"tracker": {"command": "/no/such/server"}}
UP = {"tracker": {"command": sys.executable, "args": ["-m", "bot.playground.sample"]}}
SHORT_WAIT = {"outage_seconds": 0.1}


async def retried(office, times=1):
    async def is_waiting():
        await office.wait(settle=False)
        return (await office.bot.scheduler.store.history("job", 1))[0].retries == times

    await until(is_waiting)


async def test_a_fire_waits_out_its_server_across_a_restart_and_posts_once(office):
    office.write({"cron": "*/5 9 * * *"}, script="import tools.tracker\nprint('Up')")
    await office.open(mcpServers=DOWN)
    for minutes in (60, 5, 5, 5):
        await office.wait(minutes=minutes, settle=False)
    assert await office.ticks() == ["fired", "skipped", "skipped", "skipped"]
    await office.open(mcpServers=UP)
    await office.wait()
    assert (await office.ticks())[0] == "done" and len(office.posts()) == 1 and office.told() == []


async def test_past_catch_up_the_owner_is_told_once_and_outages_never_pause_a_schedule(office):
    office.write({"cron": "0 * * * *", "catch_up": "10m"}, script="import tools.tracker")
    await office.open(mcpServers=DOWN)
    for minutes in (60, 50, 50, 50):
        await office.wait(minutes=minutes, settle=False)
        await office.wait(minutes=10)
    [told] = office.told()
    assert await office.ticks() == ["failed"] * 4 and "tracker is down" in told


@pytest.mark.slow
async def test_a_fire_and_a_notice_wait_for_slack_and_are_tried_every_30_s_and_at_start_up(office, workspace):
    office.write(script=HELLO)
    await office.open()
    store, refusing = office.bot.scheduler.store, workspace.refuse()
    await store.notify(Notice(id="first", text="First", user=ANA))
    await office.wait(hours=1, settle=False)
    assert await office.ticks() == ["fired"] and office.posts() == office.told() == []
    refusing.times = 0
    await office.wait(seconds=25)
    assert len(office.posts()) == 1 and office.told() == ["First"]

    refusing = workspace.refuse()
    await store.notify(Notice(id="second", text="Second", user=ANA))
    await office.wait()
    refusing.times = 0
    await office.open()
    assert office.told() == ["First", "Second"]


async def test_a_script_that_slack_turns_away_midway_is_tried_again(office, workspace):
    office.write(script="import tools.slack\ntools.slack.history('#general')\nprint('Read')")
    await office.open()
    workspace.fail("conversations.history", "invalid_auth")
    await office.wait(hours=1, settle=False)
    await retried(office)
    await office.wait(seconds=25)
    assert await office.ticks() == ["done"] and len(office.posts()) == 1 and office.told() == []


@pytest.mark.slow
async def test_tries_through_a_models_outage_share_one_budget_and_one_post(office, model):
    def spend_and_go_out(asked):
        model.go_out()
        return use("find_tools", query="x") + Reply(usage={"output": 2000})

    office.write({"prompt": "Digest", "budget": 0.5})
    await office.open(model=SHORT_WAIT)
    keep = "import tools.schedules as s\ns.save_state({'seen': 1})"
    model.script(spend_and_go_out, use("execute_code", code=keep, title="Save"), say("Late."))
    await office.wait(hours=1, settle=False)
    await retried(office)
    model.come_back()
    await office.wait(seconds=25)
    parts, store = office.bot.services, office.bot.scheduler.store
    [tick], [post] = await store.history("job", 9), office.posts()
    assert post.startswith("Late.") and office.told() == []
    assert (await store.get("job")).state.saved == {"seen": 1}
    assert tick.spent == await parts.ledger.cost(tick.id) > 20_000
    assert (await parts.records.request(tick.run_id)).budget == 500_000 - tick.spent


async def test_a_fire_that_has_written_is_not_tried_again(office, model, tmp_path):
    def write_and_go_out(asked):
        model.go_out()
        return calling("sample.close_issue", number=1)

    office.write({"prompt": "Close it", "allow": {"sample.close_issue": 1}})
    await office.open(sample=True, model=SHORT_WAIT)
    model.script(write_and_go_out)
    await office.wait(hours=1)
    assert await office.ticks() == ["failed"] and len(received_writes(tmp_path)) == len(office.told()) == 1


async def test_digests_stop_at_their_share_people_go_on_and_the_admins_are_warned_once(
    office, workspace, model
):
    office.write({"prompt": "Digest"})
    await office.open(budgets={"schedules_daily": 1}, access={"admins": [ADMIN]})
    earlier = Caller(run_id="earlier", user="u", channel="c", schedule="other")
    await office.bot.services.ledger.charge(earlier, "model", 999_000)
    await office.wait(hours=1)
    await office.wait(minutes=1)
    [warning], [failure] = office.told(ADMIN), office.told()
    assert "Heads-up" in warning and all("the schedules' daily budget" in t for t in (warning, failure))
    model.script(say("Still here."))
    assert "Still here." in (await workspace.answer(await workspace.mention("Hello?"))).text


async def test_an_idle_beat_parses_nothing_and_works_out_no_times(office, monkeypatch, tmp_path):
    office.write({"timezone": "Asia/Tokyo"}, {"name": "b", "script": "b.py"}, script=HELLO)
    (tmp_path / "b.py").write_text(HELLO)
    await office.open()
    worked = []
    for module, name in ((definitions, "read_yaml"), (cron, "CronSim")):
        real = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *a, real=real, **k: worked.append(real) or real(*a, **k))
    await office.wait(minutes=1)
    assert worked == []
    (tmp_path / "b.py").unlink()
    await office.wait()
    assert worked and "must name a Python file" in office.told(ADMIN)[0]
    worked.clear()
    await office.wait()
    assert worked == []
    (tmp_path / "b.py").write_text("print('Back')")
    await office.wait()
    assert (await office.bot.scheduler.store.get("b")).schedule.script == "print('Back')"


@pytest.mark.slow
async def test_a_schedule_tick_or_notice_that_cannot_be_read_stops_no_other(office):
    office.write(script=HELLO)
    await office.open()
    store, time = office.bot.scheduler.store, office.time
    await store.put(Schedule(name="a", cron="0 9 * * *", timezone="Mars/Olympus", channel="C1"), time)
    with store.database.engine.begin() as db:
        db.execute(tables.schedules.insert().values(name="b", schedule={"when": "asked"}, standing={}))
        tick = {"id": "t", "schedule": "job", "due": time, "status": "due", "reason": "", "saved": [1]}
        db.execute(tables.ticks.insert().values(tick))
        notice = {"id": "n", "text": "New", "button": "snooze"}
        db.execute(
            tables.undelivered.insert().values(id="n", kind="notice", post=notice, try_at=now(), at=now())
        )
    await store.notify(Notice(id="plain", text="Plain", user=ANA))
    office.write(script="print('Edited')")
    await office.wait(hours=1)
    assert office.posts()[0].startswith("Edited") and office.told() == ["Plain"]


def test_a_new_field_changes_no_digest_until_it_is_set():
    class Later(Schedule):
        tags: list[str] = Field(default_factory=list)

    fields = {"name": "a", "timezone": "UTC", "channel": "C1", "at": datetime(2027, 1, 1, tzinfo=UTC)}
    fields |= {"allow": {"a.b": 1}, "catch_up": timedelta(days=7)}
    assert Schedule(**fields).digest == Later(**fields).digest
    assert Later(**fields, tags=["a"]).digest != Later(**fields).digest


@pytest.mark.parametrize(
    ("entry", "script"),
    [
        ({}, "tracker = 'Look at the tracker'\nprint(tracker)"),
        ({"prompt": "Remind us of the tracker", "tools": ["slack.history"]}, None),
        ({"prompt": "Say hello", "tools": []}, None),
    ],
)
async def test_a_server_that_a_fire_does_not_use_does_not_hold_it_back(office, model, entry, script):
    model.default = say("Hello.")
    office.write(entry, script=script)
    await office.open(mcpServers=DOWN)
    await office.wait(hours=1, settle=False)
    assert [tick.reason for tick in await office.bot.scheduler.store.history("job", 1)] == [""]
    await office.wait()
    assert await office.ticks() == ["done"] and len(office.posts()) == 1


async def test_a_fire_that_posts_without_a_server_that_is_down_never_pauses_its_schedule(office, model):
    office.write({"prompt": "Sum up Slack"})
    await office.open(mcpServers=DOWN)
    for hours in (1, 24, 24):
        model.script(use("call_tool", name="tracker.list_issues", arguments={}), say("Without the issues."))
        await office.wait(hours=hours)
    [told], state = office.told(), (await office.bot.scheduler.store.get("job")).state
    assert len(office.posts()) == 3 and "tracker is down" in told
    assert (state.paused, state.last_good) == (None, None)
