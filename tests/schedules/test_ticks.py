import asyncio
import json
import sys
from datetime import timedelta

import pytest

from agents.types import now
from bot.playground.model import Reply, code, say, use
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from bot.schedules.stored import Tick
from tests.harness import received_writes, until
from tests.processes import dayshift, write_config

HELLO = "print('Good morning')"
VANISHING = """
import os
from bot.playground import sample, sample_data
def close_issue(self, number: int) -> dict:
    "Dies before it answers."
    os._exit(1)
sample_data.Sample.close_issue = close_issue
sample.main()
"""


@pytest.mark.slow
async def test_a_short_restart_fires_once_late_and_a_long_one_skips_and_offers_run_now(office, workspace):
    office.write({"cron": "30 8,11 * * *"}, script=HELLO)
    await office.open()
    await office.open(down_until="08:40")
    await office.wait(minutes=1)
    await office.open(down_until="10:00")
    assert await office.ticks() == ["done"] and len(office.posts()) == 1 and office.told() == []
    await office.open(down_until="22:00")
    await office.wait(minutes=1)
    assert await office.ticks() == ["done", "skipped"]
    assert len(office.told()) == 1 and "11:30" in office.told()[0]
    await workspace.click("Run now")
    await office.wait()
    assert [post.splitlines()[0] for post in office.posts()] == ["Good morning"] * 2


@pytest.mark.slow
async def test_a_restart_in_mid_digest_posts_one_and_a_reply_carries_on_from_its_run(
    office, workspace, model
):
    office.write({"prompt": "Digest"})
    await office.open()
    cell = code("open('outputs/notes.txt', 'w').write('x')\nprint('plums: 7')")
    model.script(cell, lambda asked: asyncio.Event().wait(), say("All quiet."), lambda asked: say("Seven."))
    await office.wait(hours=1, settle=False)
    await model.wait_for(2)
    await office.open()
    await office.wait()
    [post] = office.messages()
    assert content(post).startswith("All quiet.") and "Repeat this" not in content(post)
    await workspace.until(lambda: workspace.files(post), "the file, under the post")
    await workspace.answer(await workspace.mention("How many plums?", thread=post, user=BEN))
    assert "plums: 7" in model.asked[-1].text and "All quiet." in model.asked[-1].text


async def test_a_fire_knows_its_last_good_fire_and_state_and_may_post_nothing(office):
    script = (
        "from tools.schedules import this_fire, save_state\n"
        "fire = this_fire()\n"
        "save_state({'count': fire['state'].get('count', 0) + 1})\n"
        "assert '03-03' not in fire['now']\n"
        "if fire['since']: print(fire['since'][:16], fire['state'])"
    )
    office.write(script=script)
    await office.open()
    for hours in (1, 24, 24):
        await office.wait(hours=hours)
    assert await office.ticks() == ["done", "failed", "done"]
    assert [post.splitlines()[0] for post in office.posts()] == ["2026-03-02T09:00 {'count': 1}"]


async def test_skip_post_posts_nothing_and_a_scheduled_run_cannot_create_schedules(office, model):
    office.write({"prompt": "Anything?"})
    await office.open()
    model.script(
        code("import tools.schedules as s\ns.create('x', '* * * * *', prompt='Hi')"),
        use("skip_post", reason="Quiet"),
    )
    await office.wait(hours=1)
    assert "cannot create schedules" in model.asked[1].last
    assert (await office.ticks(), office.posts(), office.told()) == (["done"], [], [])


async def test_a_write_beyond_allow_goes_to_the_owner_and_ticks_are_skipped_while_it_waits(
    office, workspace, tmp_path
):
    script = (
        "from tools.sample import create_issue\n"
        "for t in 'AB': issue = create_issue(title=t)\n"
        "open('outputs/filed.txt', 'w').write('x')\n"
        "print(f\"Filed {issue['title']}\")"
    )
    office.write({"allow": {"sample.create_issue": 1}, "cron": "0 * * * *"}, script=script)
    await office.open(sample=True)
    await office.wait(hours=1, settle=False)
    await workspace.until(lambda: any("Approve 1 write" in told for told in office.told()))
    await office.wait(hours=1, settle=False)
    await office.wait(hours=1, settle=False)
    assert await office.ticks() == ["fired", "skipped", "skipped"] and len(received_writes(tmp_path)) == 1
    assert sum("I skipped" in told for told in office.told()) == 1
    await workspace.click("Run now")
    await office.whispered("Running job")
    await office.wait(settle=False)
    assert sum("I skipped" in told for told in office.told()) == 2 and office.posts() == []
    await workspace.click("Approve")
    await office.wait()
    [post] = office.messages()
    assert len(received_writes(tmp_path)) == 2 and content(post).startswith("Filed B")
    await workspace.until(lambda: workspace.files(post), "the file, under the post")


async def test_deleting_a_schedule_voids_the_card_of_its_fire(office, workspace, tmp_path):
    office.write(script="import tools.memory\ntools.memory.remember('x')\nprint('Noted')")
    await office.open()
    await office.wait(hours=1, settle=False)
    await workspace.until(lambda: any("[ Approve ]" in told for told in office.told()))
    (tmp_path / "schedules.yaml").unlink()
    await office.wait()
    await workspace.until(lambda: not any("[ Approve ]" in told for told in office.told()))
    assert await office.ticks() == ["skipped"] and office.posts() == []


@pytest.mark.slow
async def test_a_job_that_keeps_reaching_its_ceiling_tells_its_owner_once_and_then_pauses(
    office, workspace, model
):
    office.write({"prompt": "Spend", "budget": 0.05, "cron": "0 * * * *"})
    await office.open()
    model.default = lambda asked: use("find_tools", query="x") + Reply(usage={"output": asked.max_tokens})
    for _ in range(5):
        await office.wait(hours=1)
    assert await office.ticks() == ["failed"] * 3 and office.posts() == []
    assert sum(usage.output * 10 for usage in model.billed) <= 3 * 50_000
    first, second = office.told()
    assert "budget of $0.05" in first and "paused" in second
    model.default = say("Cheap now.")
    await workspace.click("Resume")
    await office.wait(hours=1)
    assert office.posts()[0].startswith("Cheap now.")


async def test_a_job_whose_server_is_down_fails_before_spending_and_with_no_owner_tells_its_channel(
    office, model
):
    office.write({"prompt": "What changed?", "owner": None})
    await office.open(mcpServers={"tracker": {"command": "/no/such/server"}})
    await office.wait(hours=1, settle=False)
    await office.wait(hours=1)
    assert await office.ticks() == ["failed"] and model.asked == []
    assert "tracker is down" in office.posts()[0]


async def test_edits_are_picked_up_and_a_bad_one_keeps_the_last_good_schedules(office, tmp_path):
    await office.open()
    office.write(script=HELLO)
    await office.wait()
    (tmp_path / "job.py").write_text("print('Edited')")
    await office.wait()
    async with office.bot.scheduler._beating:
        (tmp_path / "schedules.yaml").write_text("")  # As an editor leaves it for a moment.
        await office.bot.scheduler._read_file()
        assert len(await office.bot.scheduler.store.all()) == 1
        office.write({"cron": "0 25 * * *", "script": "job.py"})
    await office.wait()
    await office.open()
    await office.wait(hours=1)
    assert office.posts()[0].startswith("Edited")
    [told] = office.told(ADMIN)
    assert "schedules.yaml:5" in told and "bad hour" in told


@pytest.mark.slow
async def test_a_schedule_from_slack_uses_the_requesters_zone_and_is_managed_from_anywhere_in_its_channel(
    office, workspace, model
):
    workspace.state.users[ANA].timezone = "America/Los_Angeles"
    await office.open(sample=True)
    create = "import tools.schedules as s\ns.create('standup', '0 9 * * *', prompt='Say hi', budget=0.2, allow={'sample.close_issue': 2})"
    model.script(code(create), say("Scheduled."), say("Hi."))
    mention = await workspace.mention("Every day at 9, say hi")
    [card] = await workspace.until(lambda: workspace.replies(mention, "card"))
    for words in (
        "At 09:00 every day (America/Los_Angeles)",
        "Mon Mar 2 at 09:00 PST",
        "Wed Mar 4",
        "$0.20",
        "close_issue` up to 2",
    ):
        assert words in content(card)
    assert await office.bot.scheduler.store.all() == []
    await workspace.click("Approve")
    await workspace.answer(mention)
    await office.wait(hours=1)
    assert office.posts() == []
    await office.wait(hours=8)
    assert office.posts()[0].startswith("Hi.")

    change = code("import tools.schedules as s\ns.change(s.list_schedules()[0]['name'], cron='0 10 * * *')")
    model.script(change, lambda asked: say(asked.last), change, say("Moved."))
    assert "Only the owner" in content(await workspace.answer(await workspace.mention("Move it", user=BEN)))
    mention = await workspace.mention("Move it")
    await workspace.click("Approve")
    await workspace.answer(mention)
    await workspace.command("/dayshift schedules", user=BEN)
    [listing] = await office.whispered("At 10:00", BEN)
    assert "Last: done on Mon Mar 2 at 09:00 PST, $0.00" in content(listing)
    await workspace.click("Delete", user=BEN)
    await office.whispered("Only a schedule's owner", BEN)
    await workspace.command("/dayshift schedules")
    await workspace.click("Pause")
    await office.wait(days=1)
    assert await office.ticks("standup") == ["done"]
    await workspace.click("Delete")
    await office.whispered("Deleted")
    assert await office.bot.scheduler.store.all() == []


async def test_a_reminder_fires_once_with_no_model_and_even_a_plan_cannot_skip_its_card(
    office, workspace, model
):
    await office.open()
    plan = use("propose_plan", summary="Remind", steps=[], allow={"schedules.create": 1})
    model.script(
        plan,
        code("import tools.schedules as s\ns.create('call', at='2026-03-03T15:00', reminder='Call <!here>')"),
        say("Will do."),
    )
    mention = await workspace.mention("Remind me tomorrow at 3")
    await workspace.click("Approve")
    await workspace.until(lambda: len(workspace.replies(mention, "card")) == 2)
    await workspace.click("Approve", workspace.replies(mention, "card")[1])
    await workspace.answer(mention)
    await office.wait(days=2)
    assert len(office.posts()) == 1 and "Reminder: Call" in office.posts()[0] and len(model.asked) == 3
    assert set(workspace.state.pings) == {f"<@{ANA}>"} and await office.bot.scheduler.store.all() == []


async def test_a_slow_slack_call_holds_up_only_its_own_schedule_or_notice(office, workspace):
    slow = workspace.add_channel("slow")
    held_up = {"name": "a", "channel": slow, "owner": workspace.add_user("Sol")}
    office.write(held_up, {"name": "b", "channel": "#nowhere"}, {}, script=HELLO)
    await office.open()
    workspace.fail("users.info", "delay", seconds=600, when=lambda args: args["user"] == held_up["owner"])
    workspace.fail("conversations.open", "delay", seconds=600)
    office.time += timedelta(hours=1)

    async def only_the_slow_one_is_open():
        await office.bot.scheduler.beat()
        return await office.ticks() == ["done"] and await office.ticks("b") == ["failed"]

    await until(only_the_slow_one_is_open, seconds=20)
    assert await office.ticks("a") == ["fired"] and office.messages(slow) == office.told() == []


@pytest.mark.slow
async def test_shipped_digests_follow_on_in_the_schedules_zone_and_cover_a_failed_fire(office, workspace):
    async def decide(what):
        await workspace.say(f"We decided on {what}.")

    office.time = now() - timedelta(minutes=2)
    office.write({"skill": "daily-digest", "cron": "@yearly", "timezone": "Asia/Tokyo"})
    await office.open(model={"base_url": None})

    async def fire():
        office.time = max(now(), office.time) + timedelta(seconds=1)
        [kept] = await office.bot.scheduler.store.all()
        await office.bot.scheduler.store.add(Tick.by_hand(kept.schedule, office.time))
        await office.wait()

    await decide("plums")
    await fire()
    await until(lambda: now() > office.time)
    await decide("pears")
    workspace.fail("conversations.history", "missing_scope")
    await fire()
    await fire()
    assert await office.ticks() == ["done", "failed", "done"]
    first, _, last = office.posts()
    assert "plums" in first and "pears" in last and "plums" not in last
    assert any(b"Asia/Tokyo" in file.content for file in workspace.state.files.values())


async def test_a_change_never_undoes_one_that_was_approved_while_it_waited(office, workspace, model):
    await office.open(sample=True)
    start = "import tools.schedules as s, tools.sample\n"
    model.script(
        code(
            start
            + "s.create('x', '0 9 * * *', reminder=f\"See {tools.sample.create_issue(title='A')['number']}\")"
        ),
        code(start + "s.create('x', '0 9 * * *', reminder='Hi')"),
        code(start + "s.change('x', enabled=False)\ns.change('x', reminder='Bye')"),
        say("Partly."),
    )
    mention = await workspace.mention("Remind me")
    for number in (1, 2):
        await workspace.click("Approve", await workspace.card(mention, number))
    await workspace.answer(mention)
    assert "cannot hold a placeholder" in model.asked[1].last and "in the meantime" in model.asked[3].last
    [kept] = await office.bot.scheduler.store.all()
    assert (kept.schedule.enabled, kept.schedule.reminder) == (False, "Hi")


async def test_a_fire_cannot_keep_quiet_about_a_write_whose_outcome_is_unknown(office, model):
    office.write({"prompt": "File it", "allow": {"flaky.close_issue": 1}})
    await office.open(mcpServers={"flaky": {"command": sys.executable, "args": ["-c", VANISHING]}})
    model.script(code("import tools.flaky\ntools.flaky.close_issue(1)"), use("skip_post"), say("Nothing."))
    await office.wait(hours=1)
    assert "Outcome unknown" in office.posts()[0]


@pytest.mark.slow
async def test_the_commands_list_preview_and_dry_run_a_schedule(office, model, tmp_path):
    write_config(tmp_path, model, sample=True, timezone="America/New_York")
    office.write(
        {"allow": {"sample.close_issue": 1}},
        script="import tools.sample\ntools.sample.close_issue(1)\nprint('Closed')",
    )
    listed, fires, dry = await asyncio.gather(
        dayshift(tmp_path, "schedules", "list", "--json"),
        dayshift(
            tmp_path, "schedules", "next", "job", "--from", "2027-03-13T00:00Z", "--count", "2", "--json"
        ),
        dayshift(tmp_path, "schedules", "run", "job", "--dry-run"),
    )
    assert [row["name"] for row in json.loads(listed.out)] == ["job"]
    assert json.loads(fires.out) == ["2027-03-13T09:00:00-05:00", "2027-03-14T09:00:00-04:00"]
    assert (dry.code, dry.out) == (0, "Closed\n") and "Not sent: sample.close_issue" in dry.err
    assert received_writes(tmp_path) == []


@pytest.mark.slow
async def test_a_script_posts_every_minute_from_a_real_serve_with_no_model_key(
    office, serve_process, tmp_path
):
    office.write(
        {"cron": "* * * * *"}, {"name": "yearly", "cron": "@yearly", "script": "other.py"}, script=HELLO
    )
    (tmp_path / "other.py").write_text("print('By hand')")
    await serve_process(model={"base_url": None})
    assert (await dayshift(tmp_path, "schedules", "run", "yearly")).code == 0
    assert any(post.startswith("By hand") for post in office.posts())
    await until(lambda: any(post.startswith("Good morning") for post in office.posts()), seconds=80)


async def test_a_script_on_a_cron_wakes_the_model_only_when_it_says_so(office, model):
    script = (
        "from tools.schedules import this_fire, wake\n"
        "if this_fire()['since']:\n"
        "    wake('The queue is long')\n"
        "else:\n"
        "    print('All is well')"
    )
    office.write({"prompt": "Find the cause", "tools": ["schedules.this_fire"]}, script=script)
    await office.open()
    await office.wait(hours=1)
    assert office.posts()[0].startswith("All is well") and model.asked == []
    model.script(say("A worker is stuck."))
    await office.wait(days=1)
    [asked] = model.asked
    assert "Find the cause" in asked.text and "The queue is long" in asked.text
    assert await office.ticks() == ["done", "done"] and office.posts()[1].startswith("A worker is stuck.")
