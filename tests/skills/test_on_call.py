"""The hand-over and the postmortem, after a real incident in the local workspace."""

import io
import json
import re
from datetime import datetime, timedelta

import docx
import pytest

from agents.types import Caller, now
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, BEN, GENERAL
from tests.alerts import alerting
from tests.harness import until
from tests.schedules import watching
from tests.skills.host import Repository

LOAD = "from dayshift_guest.reports import load, reply\n"
OPS = {"restart": {"run": ["echo", "{service}"], "params": {"service": {"type": "string"}}}}


def ago(minutes):
    return now().replace(microsecond=0) - timedelta(minutes=minutes)


def backdate(message, minutes):
    message.ts = f"{ago(minutes).timestamp():.6f}"
    return message


def fired(name, minutes, host="api-1"):
    return alerting.group(host, name=name, began=ago(minutes).isoformat())


async def resolve(bot, body, minutes):
    [alert] = body["alerts"]
    ended = {
        "name": alert["labels"]["alertname"],
        "began": alert["startsAt"],
        "ended": ago(minutes).isoformat(),
    }
    await alerting.send(bot, alerting.resolved(alert["labels"]["instance"], **ended))
    await watching.settle(bot)


@pytest.fixture
async def night(serve, workspace, model, tmp_path, monkeypatch):
    """An incident that is over, an alert that still fires, a mute, a card that waits, and a private alert."""
    monkeypatch.setattr("bot.schedules.alerts.store.EDIT_SECONDS", 0)
    monkeypatch.setattr("bot.schedules.showing.POST_SECONDS", 0)
    shop = Repository(tmp_path / "shop")
    shop.commit(ago(3000).isoformat(), "Long ago")
    shop.commit(ago(65).isoformat(), "Shrink the *connection* pool", who="Cy")
    secret = workspace.add_channel("security", private=True)
    hook = {"when": watching.HOOK, "script": "pass"}
    watching.write(tmp_path, hook | {"name": "pages"}, hook | {"name": "breaches", "channel": secret})
    bot = await serve(commands={"ops": OPS}, git={"repositories": {"shop": str(shop.folder)}})
    await watching.settle(bot)
    await alerting.send(bot, errors := fired("CheckoutErrors", 47))
    alert = await alerting.alert_number(workspace, 1)
    backdate(await workspace.say("One in five payments fails. <b>Looking</b>.", thread=alert, user=BEN), 43)
    backdate(await workspace.say("The pool is exhausted, since Cy's change I think.", thread=alert), 31)
    model.script(code("tools.ops.restart(service='checkout')"), say("Restarted checkout."))
    asked, card = await workspace.mention("Restart checkout", thread=alert), await workspace.card(alert)
    await workspace.click("Approve")
    await alerting.posted(workspace, "Restarted checkout.")
    await resolve(bot, errors, 0)
    backdate(asked, 25), backdate(card, 24)

    await alerting.send(bot, fired("DiskFull", 130, "db-2"))
    assert await watching.post(bot.slack.port, "breaches", json.dumps(fired("Intruder", 5))) == 202
    await bot.scheduler.beat()
    await workspace.command("/dayshift mute pages 2h staging")
    model.script(code("tools.ops.restart(service='worker')"))
    await workspace.card(await workspace.mention("Restart the worker too"))
    await watching.settle(bot)
    return bot, alert, secret


async def report(workspace, line):
    second = now().second
    await until(lambda: now().second != second)  # A period ends on a whole second.
    thread = await workspace.thread_from(line)
    return thread, content(await workspace.answer(thread))


@pytest.mark.slow
async def test_a_hand_over_lists_what_fired_was_changed_and_is_open(night, workspace, model):
    bot, _, secret = night
    render = (
        "reply(report.render(summary='Checkout is well again.', notes='- The pool may be too small [2]'))"
    )
    model.script(code(LOAD + "report = load('handover').gather()"), code(render))
    calls = len(model.asked)
    thread, post = await report(workspace, "/report handover")
    assert len(model.asked) == calls + 2 and "The pool is exhausted" in model.asked[-1].last
    lists = dict(re.findall(r"\*\*([A-Z][\w ]+)\*\*\n\n((?:- .*\n?)+)", post))
    assert "Alerts fired: **2** · Still firing: **1** · Changes: **1** · Waiting: **1**" in post
    assert re.search(r"DiskFull.*, 2 h 10 min · not acknowledged", lists["Still firing"])
    assert "Approval of ops.restart" in lists["Waiting"] and "worker" not in lists["Changed"]
    assert re.search(r"ops.restart service=checkout.* · asked and approved by Ana\)", lists["Changed"])
    assert re.search(r"CheckoutErrors.*resolved after 47 min", lists["Fired"]) and "staging" in lists["Muted"]
    files = await until(lambda: workspace.files(thread))
    assert all(b"pool" in file.content and b"Long ago" not in file.content for file in files)

    chosen = "for name in ('#genral', 'general'): load('handover').gather(channels=[name], repositories=[])"
    model.script(code(LOAD + chosen), say("Done."))
    await report(workspace, "/report handover")
    assert model.asked[-1].last.count("Still firing: 1") == 2 and "No channel #genral" in model.asked[-1].last

    async def watches_seen_from(channel):
        caller, tools = Caller(run_id="", user=ANA, channel=channel), bot.services.gate.catalogue.toolsets
        found = await tools["schedules"].call("alerts", {"since": ago(600).isoformat()}, caller)
        return {each["watch"] for each in found["alerts"] + found["mutes"]}

    assert await watches_seen_from(GENERAL) == {"pages"}
    assert await watches_seen_from(secret) == {"pages", "breaches"}
    workspace.state.channels[secret].members.add(workspace.add_user("Gus", guest=True))
    assert await watches_seen_from(secret) == {"breaches"}


@pytest.mark.slow
async def test_a_hand_overs_model_sees_the_newest_changes_and_hears_of_closed_ones(serve, workspace, model):
    tools = {"ops.*": {"effect": "allow"}, "ops.wipe": {"users": [BEN]}}
    await serve(commands={"ops": OPS | {"wipe": {"run": ["true"]}}}, tools=tools)
    model.script(code("for n in range(33): tools.ops.restart(f'web-{n}.')"), say("Done."))
    await workspace.answer(await workspace.mention("Restart them"))
    model.script(code("tools.ops.wipe()"), say("Done."))
    await workspace.answer(await workspace.mention("Wipe", user=BEN))

    gather = LOAD + "tools.runs.search(limit=1)\nreport = load('handover').gather(period='1h')"
    model.script(code(gather), code("reply(report.render(summary='Quiet.'))"))
    _, post = await report(workspace, "/report handover")
    brief = model.asked[-1].last
    assert "Changed, the newest 30 of 33:" in brief and "web-32." in brief and "web-2." not in brief
    assert "Some changes are left out" in brief and "Some changes are left out" in post
    assert "ops.wipe" not in brief + post and "Part of Changes" in post and "Part of Alerts" not in post


@pytest.mark.slow
async def test_a_postmortem_has_each_write_at_the_time_when_it_was_sent(night, workspace, model):
    _, alert, _ = night
    render = "reply(report.render(title='Checkout errors', summary='Payments failed [3].', cause=%r))"
    model.script(
        code(LOAD + "report = load('postmortem').gather()"),
        code(render % "See [99]"),
        code(render % "Not established. Ana suspects the pool [5]."),
    )
    await workspace.mention("Write the post-mortem", thread=alert)
    [file] = await workspace.until(lambda: workspace.files(alert))
    assert '<skill name="postmortem"' in model.asked[-3].text  # No turn went on loading it.
    assert "There is no entry [99]" in model.asked[-1].last
    document = docx.Document(io.BytesIO(file.content))
    before, timeline = (
        [[cell.text for cell in row.cells] for row in table.rows][1:] for table in document.tables
    )
    text = "\n".join(paragraph.text for paragraph in document.paragraphs)
    assert "Shrink the *connection* pool" in before[-1][3] and "Long ago" not in str(before)
    assert "Ben: One in five payments fails. <b>Looking</b>." in timeline[1][3]
    assert "Write the post-mortem" not in str(timeline) and "worker" not in str(timeline)
    [change] = [row for row in timeline if row[2] == "Change"]
    sent = datetime.strptime(change[1][-8:], "%H:%M:%S")
    assert (now().replace(tzinfo=None) - sent).seconds < 120  # Its card is 24 minutes old.
    assert change[3] == "ops.restart service=checkout\nasked and approved by Ana"
    assert re.search(r"First reply by a person: .*, after 4 min\nFirst change: .*, after 47 min", text)
    assert "Ana suspects the pool [5]" in text and "To fill in: Who was affected" in text
    assert "Dayshift: Restarted checkout." in [row[3] for row in timeline]


@pytest.mark.slow
async def test_both_follow_a_watch_on_posts_whose_fire_wrote_with_no_model(serve, workspace, tmp_path):
    monitor = workspace.add_user("Monitor", app=True)
    watching.write(
        tmp_path, {"script": "print(tools.ops.restart(service='api'))", "allow": {"ops.restart": 1}}
    )
    bot = await serve(commands={"ops": OPS}, model={"base_url": None})
    await watching.settle(bot)
    alert = await workspace.say("API latency triggered", user=monitor)
    await workspace.answer(alert)
    await watching.settle(bot)

    _, post = await report(workspace, "/report handover")
    assert "Alerts fired: **1**" in post and "[API latency triggered](" in post
    assert "asked by the schedule triage, with a standing grant" in post
    asked, post = await report(
        workspace, f"/report postmortem {workspace.state.url}/archives/{GENERAL}/p{alert.ts.replace('.', '')}"
    )
    assert "**Postmortem: API latency triggered**" in post and "First change: " in post
    [file] = await workspace.until(lambda: workspace.files(asked))
    cells = [row.cells[3].text for row in docx.Document(io.BytesIO(file.content)).tables[-1].rows]
    assert "Dayshift: api" in cells  # Without the small print that names the watch.
    assert "fill in: summary, impact, cause, fix, action items" in post
    assert "Ask in the incident's thread" in (await report(workspace, "/report postmortem"))[1]
