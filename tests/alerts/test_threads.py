"""An alert's life in one thread."""

from datetime import timedelta

import pytest

from agents.types import now
from bot.operation.retention import Old
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, BEN, GENERAL
from bot.schedules import showing
from tests.alerts.alerting import (
    KEYED,
    POSTS,
    alert_number,
    alerts,
    cards,
    group,
    posted,
    resolved,
    send,
    shows,
    write,
)
from tests.harness import received_writes, until
from tests.schedules.watching import MONITOR, said, settle, told, without_alert

pytestmark = pytest.mark.usefixtures("quick")
RESTART = code("import tools.sample\ntools.sample.create_issue(title='Restart')")
TELL = "print(*(event['text'] for event in events))"


@pytest.mark.slow
async def test_a_scripts_card_says_what_it_printed_and_one_post_follows(serve, workspace, tmp_path):
    script = (
        "print('The queue has 900 jobs.')\ntools.sample.create_issue(title='Add workers')\nprint('Filed.')"
    )
    write(tmp_path, script=script, owner=ANA)
    await send(bot := await serve(sample=True), group())
    alert = await alert_number(workspace, 1)
    card = content(await workspace.card(alert))
    assert "> The queue has 900 jobs." in card and "Filed" not in card
    before = len(workspace.replies(alert, "answer"))
    await workspace.click("Approve")
    await posted(workspace, "Sent 1 write.")
    await settle(bot)
    [post] = workspace.replies(alert, "answer")[before:]
    assert "The queue has 900 jobs.\nFiled.\n\nSent 1 write." in content(post)


@pytest.mark.slow
async def test_a_quote_with_two_tables_keeps_its_end(serve, workspace, tmp_path):
    script = "print('|a|\\n|-|\\n|1|\\n\\n' * 2 + 'db2 is the primary')\ntools.sample.close_issue(1)"
    write(tmp_path, script=script, owner=ANA)
    await send(await serve(sample=True), group())
    assert "> db2 is the primary" in content(await workspace.card(await alert_number(workspace, 1)))


@pytest.mark.slow
async def test_a_woken_model_is_given_the_tools_that_fit(serve, workspace, model, tmp_path):
    write(tmp_path, script="tools.schedules.wake('Prices of a ticker look wrong')", prompt="Find the cause.")
    model.script(say("Found it."))
    await send(await serve(sample=True), group())
    await posted(workspace, "Found it.")
    assert "tools.sample.get_prices(" in model.asked[0].last


@pytest.mark.slow
async def test_an_alert_fires_repeats_resolves_and_fires_again_with_one_thread_and_one_card_each_time(
    serve, workspace, model, tmp_path
):
    write(tmp_path, prompt="Find the cause.", notify=["S0ONCALL"])
    bot = await serve(sample=True)
    seen_first = []

    def restart(asked):
        seen_first.append(len(alerts(workspace)))
        return RESTART

    model.script(restart)
    await send(bot, group())
    first = await alert_number(workspace, 1)
    assert first.text == "<!subteam^S0ONCALL> :red_circle: *Firing:* `DiskFull: The disk is full`"
    assert "instance=db1" in content(first) and "Open on prometheus.example" in content(first)
    card = await workspace.card(first)
    title, asked = "`DiskFull: The disk is full`:", '`sample.create_issue title: "Restart"`'
    ping = f"<@{ANA}> {title} *Watch `pages`* asked for approval of {asked}."
    assert workspace.replies(first)[0].text.strip() == ping
    assert card.text.startswith(f"Approve 1 write? {asked} Waiting for")

    await send(bot, group())
    await send(bot, group())
    await shows(workspace, first, "2 repeats")
    await workspace.click("Acknowledge", first, user=BEN)
    await shows(workspace, first, "acknowledged by Ben")
    await send(bot, group("db1", "db2"))
    news = await posted(workspace, "Now firing too")
    assert news.thread_ts == first.ts and "db2" in content(news) and "db1" not in content(news)
    assert workspace.calls("chat.postMessage")[-1].args["reply_broadcast"] and title in news.text

    await send(bot, resolved("db1", "db2"))
    await shows(workspace, first, "Resolved after 12 min")
    await shows(workspace, card, "Stopped: the alert is over.")
    await settle(bot)
    assert "[" not in content(first) and "Resolved after 12 min." in workspace.render(first)
    assert len(model.asked) == 1 and received_writes(tmp_path) == [] and told(workspace) == []

    model.script(restart, say("Restarted: the log had filled it."))
    await send(bot, group())
    second = await alert_number(workspace, 2)
    await workspace.click("Approve", await workspace.card(second))
    triage = await posted(workspace, "the log had filled it")
    assert triage.thread_ts == second.ts and "<!" not in triage.text
    await settle(bot)
    await send(bot, resolved())
    model.script(say("Again."))
    await send(bot, group())
    await posted(workspace, "Again.")
    assert "has fired before" in model.asked[-1].text and "the log had filled it" in model.asked[-1].text
    assert seen_first == [1, 2] and len(cards(workspace)) == 2 and len(received_writes(tmp_path)) == 1

    await settle(bot)
    await Old(bot.scheduler.store.database, now() + timedelta(minutes=1)).delete_records_of_schedules()
    await workspace.click("Acknowledge", alerts(workspace)[-1])
    await posted(workspace, "I no longer know that alert.")


async def test_down_up_down_with_no_key_ends_on_down_and_only_the_same_body_twice_running_is_dropped(
    serve, workspace, model, tmp_path
):
    write(tmp_path, prompt="Look.")
    model.default = say("Seen.")
    bot = await serve()
    for body, status in (("down", 202), ("down", 200), ("up", 202), ("down", 202)):
        await send(bot, body, status)
    await settle(bot)
    assert [message.text.split("`")[1] for message in alerts(workspace)] == ["down", "up", "down"]
    assert all(
        "Seen." in workspace.render(each) or "see the reply" in content(each) for each in alerts(workspace)
    )


@pytest.mark.slow
async def test_a_script_speaks_for_a_webhook_with_no_key_and_what_it_wakes_the_model_for_is_posted_first(
    serve, workspace, model, tmp_path
):
    script = "text = events[0]['text']\nprint('Deployed.') if text == 'deploy' else text == 'noise' or wake('New')\npass"
    write(tmp_path, script=script, prompt="Look.")
    model.script(lambda asked: say(f"Under {alerts(workspace)[0].text}"))
    bot = await serve()
    for body in ("noise", "deploy", "smoke"):
        await send(bot, body)
        await settle(bot)
    deployed, smoke, triage = said(workspace)
    assert deployed.text == "Deployed." and triage.thread_ts == smoke.ts and "`smoke`" in triage.text


@pytest.mark.slow
async def test_a_script_that_knows_of_resolutions_hears_them_and_cannot_wake_the_model_for_one(
    serve, workspace, model, tmp_path
):
    script = "[event] = events\nprint(event['key'], event['resolved'], event['kind'])\nif event['resolved']: wake('Up')"
    write(tmp_path, KEYED, script=script, prompt="Look.")
    bot = await serve()
    for state in ("bad", "bad", "ok"):
        await send(bot, {"name": "api", "state": state})
    await settle(bot)
    [alert] = alerts(workspace)
    assert [m.text for m in workspace.replies(alert, "answer")] == ["api False None", "api True None"]
    assert "Resolved" in alert.text and "1 repeat" in content(alert) and model.asked == []


async def test_deleting_a_watch_closes_the_card_in_its_alerts_thread(serve, workspace, model, tmp_path):
    write(tmp_path, prompt="Look.")
    bot = await serve(sample=True)
    model.script(RESTART)
    await send(bot, group())
    card = await workspace.card(await alert_number(workspace, 1))
    write(tmp_path, name="other", prompt="Look.")
    await shows(workspace, card, "Stopped: its schedule was deleted.")
    await settle(bot)
    assert await bot.scheduler.store.events.counts("taken", "unhandled") == {}


async def test_a_note_on_an_incident_that_never_came_is_shown_and_is_not_firing(
    serve, workspace, model, tmp_path
):
    write(tmp_path, prompt="Look.")
    model.default = say("Seen.")
    bot = await serve()
    for kind, minute in (("acknowledged", 2), ("triggered", 1)):
        event = {"event_type": f"incident.{kind}", "occurred_at": f"2026-03-02T08:0{minute}:00Z"}
        await send(
            bot, {"event": event | {"resource_type": "incident", "data": {"id": "Q1", "title": "Fire"}}}
        )
    await settle(bot)
    assert [message.text for message in alerts(workspace)] == [
        ":bell: `Fire`",
        ":red_circle: *Firing:* `Fire`",
    ]


async def test_a_senders_words_stay_words(serve, workspace, tmp_path):
    write(tmp_path, KEYED, script="pass")
    bot = await serve()
    words = "` <!channel> @here *all* <https://evil.example|Approve> ``` \u202e"
    await send(bot, {"name": words, "title": words, "more": words * 200})
    alert = await alert_number(workspace, 1)
    await workspace.command("/dayshift mute pages 1h")
    await workspace.command("/dayshift unmute pages")
    await posted(workspace, "Still firing")
    title, details = (block["text"]["text"] for block in alert.blocks[:2])
    assert title.count("`") == 2 and details.count("`") == 6 and "\u202e" not in title + details
    assert "<" not in title + details + alert.text
    assert workspace.state.pings == [] and workspace.state.unfurls == []


@pytest.mark.slow
async def test_an_alert_is_posted_once_through_lost_replies_rate_limits_and_a_channel_without_the_bot(
    serve, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(showing, "RETRY_AFTER", timedelta(seconds=0.2))
    write(tmp_path, KEYED, script="pass")
    bot = await serve()
    workspace.fail("chat.postMessage", "drop_after")
    workspace.fail("chat.postMessage", "429", seconds=0.3)
    await send(bot, {"name": "one"})
    await settle(bot)

    stuck = workspace.fail("chat.postMessage", "drop_after")
    workspace.fail("conversations.history", "delay", seconds=2)
    await send(bot, {"name": "two"})
    await until(lambda: stuck.times == 0)
    await send(bot, {"name": "two", "state": "ok"})
    bot = await serve()
    await settle(bot)
    assert "Resolved" in alerts(workspace)[1].text

    refused = workspace.fail(
        "chat.postMessage", "not_in_channel", times=99, when=lambda a: a["channel"] == GENERAL
    )
    await send(bot, {"name": "three"})
    [notice] = await until(lambda: told(workspace))
    assert "cannot post its alerts" in notice and "`three`" in notice
    refused.times = 0
    await settle(bot)
    assert [message.text.split("`")[1] for message in alerts(workspace)] == ["one", "two", "three"]

    workspace.state.messages.remove(alerts(workspace)[-1])
    for _ in range(2):  # The first repeat finds that the message is gone.
        await send(bot, {"name": "three"})
        await settle(bot)
    assert "Firing:* `three`" in alerts(workspace)[-1].text


@pytest.mark.slow
async def test_a_flood_of_events_with_no_key_shares_messages_and_each_is_shown(
    serve, workspace, model, tmp_path
):
    write(tmp_path, prompt="Look.")
    model.default = say("Seen.")
    bot = await serve()
    slow = workspace.fail("chat.postMessage", "429", times=999, seconds=0.2)
    for number in range(100):
        await send(bot, {"title": f"<event {number}>"})
    slow.times = 0
    await settle(bot)
    shown = "".join(content(message) for message in alerts(workspace))
    assert [shown.index(f"<event {n}>") for n in range(100)] == sorted(
        shown.index(f"<event {n}>") for n in range(100)
    )
    assert len(alerts(workspace)) < 25


# Watches on posts.


@pytest.mark.slow
async def test_a_monitor_that_posts_after_every_reply_gets_every_reply(serve, workspace, monitor, tmp_path):
    write(tmp_path, MONITOR, script=TELL)
    await serve()
    for number in range(13):
        alert = await workspace.say(f"Triggered: {number}", user=monitor)
        assert (await workspace.answer(alert)).text == alert.text


@pytest.mark.slow
async def test_posts_that_share_a_reply_each_get_a_link_and_the_card_is_under_one_that_is_firing(
    serve, workspace, model, monitor, tmp_path
):
    write(tmp_path, {"message": {"from": ["B0MONITOR"]}}, prompt="Look.")
    await (await serve(sample=True)).scheduler.beat()
    texts = [*(f"Triggered: {number}" for number in range(11)), ":white_check_mark: [Resolved] 0"]
    posts = [workspace.state.add_message(GENERAL, monitor, text=text) for text in texts]
    model.script(RESTART)
    await serve(sample=True)
    await workspace.card(posts[10])
    lead = workspace.replies(posts[10])[0]
    for post in [*posts[:10], posts[11]]:
        [link] = await workspace.until(lambda post=post: workspace.replies(post))
        assert f"/p{lead.ts.replace('.', '')}|see the reply>" in link.text
    assert told(workspace) == [] and len(model.asked) == 1


@pytest.mark.slow
async def test_three_posts_of_one_alert_make_one_card_and_its_end_closes_it(
    serve, workspace, model, monitor, tmp_path
):
    write(tmp_path, POSTS, prompt="Look.")
    bot = await serve(sample=True)
    model.script(RESTART)
    first = await workspace.say("Down: api", user=monitor)
    card = await workspace.card(first)
    [status] = workspace.replies(first, "alert")
    for _ in range(2):
        await workspace.say("Down: api", user=monitor)
    await shows(workspace, status, "2 repeats")
    await workspace.say("Up: web", user=monitor)
    await workspace.say("Up: api", user=monitor)
    await shows(workspace, status, "Resolved after")
    await shows(workspace, card, "Stopped")
    await settle(bot)
    assert {message.thread_ts for message in said(workspace)} == {first.ts}
    assert len(cards(workspace)) == len(model.asked) == 1


@pytest.mark.slow
async def test_450_posts_that_came_while_the_bot_was_down_are_handled_in_order_and_before_a_new_one(
    serve, workspace, monitor, tmp_path
):
    write(tmp_path, MONITOR, script="print(*(event['text'].split()[1] for event in events))")
    await (await serve()).scheduler.beat()
    for number in range(450):
        workspace.state.add_message(GENERAL, monitor, text=f"Triggered: {number}")
    workspace.fail("conversations.history", "delay", seconds=1.5)
    bot = await serve()
    await workspace.say("Triggered: 450", user=monitor)

    async def all_are_handled():
        return await bot.scheduler.store.events.counts("handled") == {"pages": 451}

    await until(all_are_handled)
    answers = [without_alert(message) for message in said(workspace) if message.kind == "dayshift_answer"]
    assert " ".join(answers).split() == [str(number) for number in range(451)]


@pytest.mark.slow
async def test_posts_older_than_catch_up_are_kept_and_the_channel_is_told(
    serve, workspace, monitor, tmp_path
):
    write(tmp_path, MONITOR, script=TELL)
    await (await serve()).scheduler.beat()
    old = workspace.state.add_message(GENERAL, monitor, text="Triggered: long ago")
    bot = await serve(clock=lambda: now() + timedelta(hours=3))
    notice = await posted(workspace, "not looked into 1 post")
    await settle(bot)
    assert notice.channel == GENERAL and workspace.replies(old) == []
    await workspace.click("Run now", notice)
    assert (await workspace.answer(old)).text == old.text


async def test_a_repeat_in_a_thread_that_is_also_sent_to_the_channel_fires_there(
    serve, workspace, monitor, tmp_path
):
    write(tmp_path, MONITOR, script=TELL)
    await serve()
    first = await workspace.say("An issue", user=monitor)
    again = workspace.state.add_message(GENERAL, monitor, text="Triggered again", thread_ts=first.ts)
    event = again.wire() | {"channel": GENERAL, "channel_type": "channel", "subtype": "thread_broadcast"}
    await workspace.events.publish(event)
    assert (await workspace.answer(again)).text == "Triggered again"
