"""Whatever keeps a watch from its work, the alert is in the channel with the reason, and no write is unapproved."""

import hmac
import json
import socket
import time
from datetime import timedelta

import pytest
import structlog

from agents.types import now
from bot import app
from bot.playground.model import code, fail, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, BEN, GENERAL
from bot.schedules import fires, pace, routines, webhooks
from bot.setup import schedule_checks
from tests.alerts.alerting import (
    KEYED,
    POSTS,
    alert_number,
    alerts,
    group,
    posted,
    send,
    shows,
    whisper,
    write,
)
from tests.harness import make_config, received_writes, until
from tests.processes import dayshift, write_config
from tests.runs.turns import calling
from tests.schedules.watching import EVENTS, MONITOR, SECRET, post, said, settle, told

pytestmark = pytest.mark.usefixtures("quick")
PAGE = "for event in events:\n    print('Page:', event['data']['page'])"


@pytest.mark.slow
async def test_bad_bodies_are_set_aside_by_name_and_the_real_page_is_posted(
    serve, workspace, model, tmp_path
):
    write(tmp_path, script=PAGE)
    bot = await serve()
    store = bot.scheduler.store
    async with bot.scheduler._beating:  # So that they come as one batch.
        for body in ("test one", {"page": "db"}, "test two", "test three", "test four"):
            await send(bot, body)
    await settle(bot)
    await send(bot, {"page": "api"})
    await settle(bot)
    assert [m.text for m in said(workspace, GENERAL) if m.kind == "dayshift_answer"] == [
        "Page: db",
        "Page: api",
    ]
    one, two, *_ = aside = alerts(workspace)
    assert len(aside) == 4 and one.text == ":bell: `test one` Set aside: the watch's script failed."
    assert (
        "TypeError" not in content(one)
        and "TypeError" in told(workspace)[0]
        and "`test one`" in told(workspace)[0]
    )
    assert "watching; 4 events set aside" in await whisper(workspace, "/dayshift schedules")

    await workspace.click("Discard", one, user=BEN)
    await posted(workspace, "Only the watch's owner, or an admin")
    await workspace.click("Discard", one)
    await shows(workspace, one, "Discarded by Ana.")
    write(tmp_path, script="print('Mended for', events[0]['text'])")
    await bot.scheduler.beat()
    await workspace.click("Try again", two)
    assert (await workspace.answer(two)).text == "Mended for test two"
    await settle(bot)
    assert "Set aside" not in content(two)
    write_config(tmp_path, model)
    assert (await dayshift(tmp_path, "schedules", "discard", "pages")).out == "Discarded 2 events.\n"
    assert await store.events.counts("failed", "unhandled") == {}


async def test_a_batch_that_had_written_is_not_tried_again(serve, workspace, tmp_path):
    script = "import tools.sample\nfor event in events:\n    tools.sample.create_issue(title=event['data']['page'])"
    write(tmp_path, script=script, allow={"sample.create_issue": 5})
    bot = await serve(sample=True)
    async with bot.scheduler._beating:
        await send(bot, {"page": "db"})
        await send(bot, "a test")
    await settle(bot)
    assert len(received_writes(tmp_path)) == 1
    assert ["after it had begun to act" in message.text for message in alerts(workspace)] == [True, True]


async def test_while_paused_or_past_a_ceiling_an_alert_is_shown_with_the_reason(
    serve, workspace, model, tmp_path
):
    write(tmp_path, KEYED, prompt="Look.", daily_budget=0)
    bot = await serve()

    async def reason_for(name):
        await send(bot, {"name": name})
        await settle(bot)
        return alerts(workspace)[-1].text.rpartition("` ")[2]

    assert "It reached this schedule's daily budget of $0.00" in await reason_for("one")
    await bot.services.switches.pause(ADMIN)
    assert await reason_for("two") == "Not looked into: an admin has paused Dayshift."
    await bot.services.switches.resume()
    await whisper(workspace, "/dayshift schedules pause pages")
    assert await reason_for("three") == "Not looked into: the watch is paused."
    await send(bot, {"name": "two", "state": "ok"})
    await shows(workspace, alerts(workspace)[1], "Resolved after")

    write(tmp_path, KEYED, prompt="Look.")
    await bot.scheduler.beat()
    model.default = say("Found.")
    await whisper(workspace, "/dayshift schedules resume pages")
    await whisper(workspace, "/dayshift schedules run pages")
    await settle(bot)
    assert [len(workspace.replies(each, "answer")) for each in alerts(workspace)] == [1, 0, 1]
    assert not any("Not looked into" in content(each) for each in alerts(workspace))


async def test_a_post_that_gets_no_reply_is_told_why_once_and_its_people_are_pinged(
    serve, workspace, monitor, tmp_path
):
    write(tmp_path, POSTS, script="raise KeyError('private')", notify=[BEN])
    bot = await serve()
    for text in ("Down: api", "Down"):
        alert = await workspace.say(text, user=monitor)
        await settle(bot)
        [loud] = [message for message in workspace.replies(alert) if f"<@{BEN}>" in message.text]
        assert "the watch's script failed" in loud.text and "private" not in workspace.render(alert)


@pytest.mark.slow
async def test_while_the_model_is_down_alerts_say_so_known_ones_are_answered_and_the_rest_follow(
    serve, workspace, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(fires, "RETRY_AFTER", timedelta(seconds=0.5))
    monkeypatch.setattr("agents.driver.patience.WATCH_OUTAGE_SECONDS", 0.1)
    monkeypatch.setattr("agents.model.breaker.LONGEST_PAUSE", 1)
    write(
        tmp_path,
        KEYED,
        script="print('Known.') if events[0]['key'] == 'disk' else wake('New')",
        prompt="Look.",
    )
    bot = await serve()
    model.go_out(failure=fail(529, retry_after=0))
    for name in ("api", "blip", "disk"):
        await send(bot, {"name": name})
    api, blip, disk = [await alert_number(workspace, number) for number in (1, 2, 3)]
    await shows(workspace, blip, "Not looked into yet: the model is down")
    assert (await workspace.answer(disk)).text == "`disk`: Known."
    await send(bot, {"name": "blip", "state": "ok"})

    async def only_one_is_open():
        return len(await bot.scheduler.store.open_ticks()) == 1

    await until(only_one_is_open)
    model.default = say("Found.")
    model.come_back()
    await workspace.answer(api, 60)
    await settle(bot)
    assert len(model.asked) == 1 and "model is down" not in content(api) + content(blip)


@pytest.mark.slow
async def test_a_model_that_a_script_wakes_does_not_get_what_the_rehearsal_granted_the_script(
    serve, workspace, model, monitor, tmp_path
):
    script = f"{EVENTS}import tools.sample\nfor event in events:\n"
    script += "    tools.sample.close_issue(1) if 'known' in event['text'] else wake('New')\nprint('Done.')"
    workspace.state.add_message(GENERAL, monitor, text="Triggered: known")
    bot = await serve(sample=True)
    asked = {"name": "refunds", "prompt": "Look.", "script": script, "when": MONITOR}
    model.script(calling("schedules.create", **asked), say("Watching."))
    mention = await workspace.mention("Watch the monitor")
    card = content(await workspace.card(mention))
    assert "`sample.close_issue` up to 1 a fire, by the script only, and at most 100 a day" in card
    await workspace.click("Approve")
    await workspace.answer(mention)
    await bot.scheduler.beat()

    await workspace.answer(await workspace.say("Triggered: known", user=monitor))
    model.script(code("import tools.sample\ntools.sample.close_issue(999)"))
    assert "999" in content(await workspace.card(await workspace.say("Triggered: close 999", user=monitor)))
    assert [write["arguments"] for write in received_writes(tmp_path)] == [{"number": 1}]
    assert "script_allow" in routines.export((await bot.scheduler.store.get("refunds")).schedule)


@pytest.mark.slow
async def test_a_write_that_makes_the_sender_send_again_ends_at_daily_writes(serve, workspace, tmp_path):
    script = "import tools.sample\ntools.sample.create_issue(title=events[0]['text'])"
    write(tmp_path, script=script, allow={"sample.create_issue": 1}, daily_writes=3)
    bot = await serve(sample=True)
    for number in range(3):
        await send(bot, f"echo {number}")
        await until(lambda number=number: len(received_writes(tmp_path)) > number)
    await settle(bot)
    bot = await serve(sample=True)
    await send(bot, "echo 3")
    alert = await alert_number(workspace, 1)
    card = await workspace.card(alert)
    assert "It has sent the 3 writes that `daily_writes` allows today" in workspace.render(alert)
    assert len(received_writes(tmp_path)) == 3
    await workspace.click("Approve", card)
    await until(lambda: len(received_writes(tmp_path)) == 4)


@pytest.mark.slow
async def test_a_webhook_is_taken_while_the_bot_starts_and_drains(
    configure, workspace, tmp_path, monkeypatch
):
    write(tmp_path, KEYED, script="pass")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    statuses, warn = [], app._warn_of_gaps

    async def deliver_meanwhile(services):
        statuses.append(await post(port, "pages", '{"name": "starting"}'))
        await warn(services)

    monkeypatch.setattr(app, "_warn_of_gaps", deliver_meanwhile)
    config = configure(slack={"host": "127.0.0.1", "port": port, "api_url": workspace.api_url})
    async with app.serving(config, workspace.environ) as bot:
        await settle(bot)
        await bot.drain()
        statuses.append(await post(port, "pages", '{"name": "draining"}'))
    (tmp_path / "schedules.yaml").write_text("schedules: [")
    async with app.serving(config, workspace.environ) as bot:
        await settle(bot)
    assert statuses == [202, 202, 503]
    assert [message.text.split("`")[1] for message in alerts(workspace)] == ["starting", "draining"]


async def test_each_sender_gets_the_status_that_it_needs_and_a_refusal_is_logged_and_shown_by_doctor(
    serve, workspace, model, tmp_path, monkeypatch
):
    monkeypatch.setattr(webhooks, "MAX_A_MINUTE", 2)
    write(tmp_path, script="print(*(event['kind'] for event in events))")
    bot = await serve()

    async def signed(header, body, prefix="", **headers):
        body = json.dumps(body).encode()
        headers[header] = prefix + hmac.new(SECRET.encode(), body, "sha256").hexdigest()
        return await post(bot.slack.port, "pages", body, headers)

    async def github(kind):
        return await signed("X-Hub-Signature-256", {"of": kind}, "sha256=", **{"X-GitHub-Event": kind})

    async def findings():
        await bot.scheduler.beat()
        config = make_config(tmp_path, model)
        return [each async for each in schedule_checks.refusals(config, schedule_checks.enabled(config)[1])]

    with structlog.testing.capture_logs() as logs:
        assert await post(bot.slack.port, "pages", "{}", {"X-Gitlab-Token": "nearly-" + SECRET}) == 401
    [logged] = [line for line in logs if line["event"] == "a webhook was refused"]
    assert logged["reason"] == "its X-Gitlab-Token does not match the secret" and SECRET not in str(logs)
    [warning] = await findings()
    assert "with 401, because its X-Gitlab-Token does not match" in str(warning) and "since" not in str(
        warning
    )

    assert await github("ping") == 200 and await bot.scheduler.store.events.latest("pages") is None
    assert await github("delete") == 202
    assert (
        await signed("Linear-Signature", {"type": "Issue", "webhookTimestamp": int(time.time() * 1000)})
        == 200
    )
    assert "It has taken one since" in str(await findings())
    await send(bot, group(), 503)
    await send(bot, {}, 429)
    assert await github("push") == 202
    await settle(bot)
    assert " ".join(message.text for message in said(workspace)) == "delete Issue push"

    await send(bot, group(*map(str, range(1000))), 413)
    assert (await posted(workspace, "max_alerts")).channel == GENERAL


@pytest.mark.slow
async def test_a_flood_under_a_paused_watch_shares_its_notes_and_each_post_gets_a_link_later(
    serve, workspace, monitor, tmp_path
):
    write(tmp_path, MONITOR, script="print('Seen', len(events))")
    bot = await serve()
    await bot.scheduler.beat()
    await whisper(workspace, "/dayshift schedules pause pages")
    posts = [workspace.state.add_message(GENERAL, monitor, text=f"Triggered: {n}") for n in range(30)]
    bot = await serve()
    shared = await posted(workspace, "the watch is paused. The same goes for 19 later posts.")
    await settle(bot)
    assert shared.thread_ts == posts[9].ts and len(said(workspace, GENERAL)) == 1 + 11
    await whisper(workspace, "/dayshift schedules resume pages")
    await whisper(workspace, "/dayshift schedules run pages")
    assert (await workspace.answer(posts[-1])).text == "`Triggered: 29`: Seen 30"
    await settle(bot)
    assert all(
        ["see the reply" in each.text for each in workspace.replies(post)] == [True] for post in posts[:-1]
    )


async def test_an_app_that_answers_every_reply_is_slowed_down_and_never_skipped(
    serve, workspace, monitor, tmp_path
):
    write(tmp_path, MONITOR, script="print('Seen', len(events))")
    ahead = timedelta()
    bot = await serve(clock=lambda: now() + ahead)
    await bot.scheduler.store.change("pages", fired_at=now(), streak=pace.AT_FULL_SPEED + 20)
    await workspace.say("Triggered", user=monitor)
    await until(bot.scheduler.store.open_ticks)
    for _ in range(3):
        await bot.scheduler.beat()
    last = await workspace.say("Triggered", user=monitor)

    async def both_wait():
        return await bot.scheduler.store.events.counts("waiting") == {"pages": 2}

    await until(both_wait)
    ahead = pace.LONGEST_GAP
    assert (await workspace.answer(last)).text == "`Triggered`: Seen 2"


async def test_a_script_that_hears_of_an_alert_only_after_its_end_sends_nothing_unasked(
    serve, workspace, tmp_path
):
    script = "import tools.sample\nprint('Over.') if events[0]['resolved'] else tools.sample.create_issue(title='Restart')"
    write(tmp_path, KEYED, script=script + "\npass", allow={"sample.create_issue": 1})
    bot = await serve(sample=True)
    async with bot.scheduler._beating:
        await send(bot, {"name": "api"})
        await send(bot, {"name": "api", "state": "ok"})
    await settle(bot)
    assert "Over." in workspace.render(*alerts(workspace)) and received_writes(tmp_path) == []
