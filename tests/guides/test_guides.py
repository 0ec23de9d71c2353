"""Each guide, followed from its own page. Only the model's turns and people's clicks are written here."""

import hashlib
import hmac
import json
import os
import re
import subprocess
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import yaml

from bot.playground.model import code, say
from bot.playground.slack import render
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from tests.alerts.test_senders import pagerduty
from tests.apis.server import NUMBER, openapi, operation, record
from tests.guides.following import DOCS, Reader, add_to, blocks_of
from tests.harness import until
from tests.runs.turns import calling, repeat
from tests.schedules.watching import post, said
from tests.setup.test_api_presets import json_at, running

SALES = """
import tools
rows = tools.shop.query("SELECT region, sum(amount) / 100 AS sales FROM orders GROUP BY 1 ORDER BY 2 DESC")
print(f"{rows[0]['region']} sold the most.\\n\\n| Region | Sales |\\n|---|---|")
for row in rows:
    print(f"| {row['region']} | ${row['sales']:,.2f} |")
"""
GATHER = "from dayshift_guest.reports import load, reply\nreport = load('weekly-report').gather()"
RENDER = """
reply(report.render(
    summary="The new checkout page is live. Refunds are blocked.",
    done="- The new checkout page [1]",
    risks="- Refunds wait for the payment provider [2]",
))
"""


def last(messages):
    return messages[-1] if messages else None


def test_every_guide_is_followed_here():
    tests = Path(__file__).read_text("utf-8")
    assert [page.name for page in DOCS.glob("guides/*.md") if f'("{page.stem}"' not in tests] == []


@pytest.mark.slow
async def test_connect_your_api(practise, restart, deploys, workspace, model):
    reader = practise("connect-your-api")
    await reader.do(3)
    await restart()
    model.script(
        calling("deploys.restart", env="staging", service="worker"),
        say("The worker is restarting in staging."),
    )
    asked = await reader.type()
    card = await workspace.card(asked)
    await reader.see(lambda: card)
    assert deploys.restarts == []

    await workspace.click("Approve", card)
    await reader.see(lambda: last(workspace.replies(asked, "answer")))
    assert deploys.restarts == [("staging", "worker")]
    await reader.type(user=ADMIN)
    await reader.see(lambda: last(workspace.ephemerals(ADMIN)))


@pytest.mark.slow
async def test_put_your_script_in_chat(read, restart, folder, workspace, model):
    reader = read("put-your-script-in-chat")
    await reader.do(4)
    await restart()
    model.script(
        calling("sites.maintenance", site="shop", state="on"),
        lambda asked: say(f"Done: {re.search('shop is [a-z ]+', asked.last)[0]}."),
    )
    asked = await reader.type()
    card = await workspace.card(asked)
    await reader.see(lambda: card)
    assert not (folder / "shop.maintenance").exists()

    await workspace.click("Approve", card)
    await reader.see(lambda: last(workspace.replies(asked, "answer")))
    assert (folder / "shop.maintenance").exists()


@pytest.mark.slow
async def test_write_a_runbook(practise, restart, deploys, workspace, model):
    reader = practise("write-a-runbook")
    await reader.do(1)
    await restart()
    await reader.do(3)
    asked = await reader.type()
    card = await workspace.card(asked)
    await reader.see(lambda: card)
    assert deploys.restarts == []

    await workspace.click("Approve", card)
    await reader.see(lambda: last([m for m in workspace.replies(asked) if "Check now" in render.content(m)]))
    deploys.healthy_at.clear()
    await workspace.click("Check now")
    await reader.see(lambda: last(workspace.replies(asked, "answer")))
    assert deploys.restarts == [("staging", "worker")] and model.asked == []


@pytest.mark.slow
async def test_require_two_people_in_production(practise, restart, deploys, workspace, model):
    cy = workspace.add_user("Cy")
    workspace.set_group("oncall", ANA, BEN, cy)
    reader = practise("two-people-in-production")
    await reader.do(3)
    await restart()
    for env in ("staging", "prod"):
        model.script(
            calling("deploys.restart", env=env, service="api"), say(f"The api is restarting in {env}.")
        )
    staging = await reader.type()
    await reader.see(lambda: last(workspace.replies(staging, "answer")))

    prod = await reader.type()
    card = await workspace.card(prod)
    await reader.see(lambda: card)
    await workspace.click("Approve", card, user=ANA)
    await reader.see(lambda: last(workspace.ephemerals(ANA)))
    await workspace.click("Approve", card, user=BEN)
    await reader.see(lambda: card)
    assert deploys.restarts == [("staging", "api")]

    await workspace.click("Approve", card, user=cy)
    await workspace.answer(prod)
    assert deploys.restarts == [("staging", "api"), ("prod", "api")]


@pytest.mark.slow
async def test_ask_your_warehouse(read, restart, workspace, model):
    finance = workspace.add_channel("finance")
    reader = read("ask-your-warehouse")
    await reader.do(5)
    await restart()
    model.script(code(SALES), repeat)
    asked = await reader.type(channel=finance)
    await reader.see(lambda: last(workspace.replies(asked, "answer")))
    assert "Amounts are in cents." in model.asked[0].text and "region" in model.asked[0].text

    await workspace.click("Details")
    await reader.see(lambda: render.blocks(workspace.state.modals.get(ANA)))
    model.script(code(SALES), repeat)
    elsewhere = await workspace.answer(await workspace.mention("And here?"))
    assert "sold the most" not in render.content(elsewhere)


@pytest.fixture
def pages(read, restart, workspace, model):
    """Follows the steps that both senders share. Gives the reader, the bot and the latest alert's message."""
    channel = workspace.add_channel("alerts")
    workspace.set_group("oncall", BEN)
    model.default = say("This is a test event, so there is no cause to find.")

    def alert():
        return last([message for message in said(workspace, channel) if not message.thread_ts])

    async def pages(without):
        reader = read("take-pages", without)
        await reader.do(2)
        bot = await restart()
        reader.addresses["http://127.0.0.1:3000"] = f"http://127.0.0.1:{bot.slack.port}"
        await reader.do(1)
        await reader.see(alert)
        await reader.see(lambda: last(workspace.replies(alert(), "answer")))
        return reader, alert

    return pages


@pytest.mark.slow
async def test_take_pagerdutys_pages(pages, restart, folder, workspace):
    reader, alert = await pages(without="From Alertmanager")
    secret, env = "the-secret-that-pagerduty-made", folder / ".env"
    env.write_text(re.sub("HOOK_SECRET=.*", f"HOOK_SECRET={secret}", env.read_text()))
    bot = await restart()

    async def send(kind):
        event = pagerduty(
            kind, id="Q1", title="Checkout is failing", status=kind, service={"summary": "Shop"}
        )
        event["event"]["occurred_at"] = datetime.now(UTC).isoformat()
        body = json.dumps(event).encode()
        signature = hmac.new(secret.encode(), body, hashlib.sha256).hexdigest()
        assert await post(bot.slack.port, "pages", body, {"X-PagerDuty-Signature": f"v1={signature}"}) == 202

    await send("triggered")
    await reader.see(alert)
    await send("resolved")
    await workspace.until(lambda: "Resolved" in render.content(alert()))


@pytest.mark.slow
async def test_take_alertmanagers_pages(pages, folder):
    reader, alert = await pages(without="From PagerDuty")
    await reader.do(1)
    config = yaml.safe_load(
        (folder / "alertmanager.yml").read_text().replace("SECRET", os.environ["HOOK_SECRET"])
    )
    config["route"] |= {"group_wait": "0s", "group_interval": "1s"}
    options = ("--storage.path=alertmanager", "--cluster.listen-address=")
    with running("prometheus-alertmanager", folder, lambda _: config, *options) as url:
        reader.addresses["http://127.0.0.1:9093"] = url
        await until(lambda: json_at(f"{url}/api/v2/status"))
        await reader.do(1)
        await reader.see(alert)
        ended = f"--end={datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"
        subprocess.run(
            [
                "amtool",
                f"--alertmanager.url={url}",
                "alert",
                "add",
                "DiskFull",
                "instance=db1",
                ended,
                "--annotation=summary=The disk is full",
            ],
            check=True,
        )
        await until(lambda: "Resolved" in render.content(alert()))
        await reader.see(alert)


@pytest.mark.slow
async def test_teach_it_your_business(read, restart, workspace, model):
    reader = read("teach-it-your-business")
    await reader.do(1)
    await restart()
    note = "Active customer: has ordered in the last 90 days."
    model.script(
        calling("memory.remember", text=note, scope="workspace"), say("Noted."), say("I will count them.")
    )
    asked = await reader.type()
    card = await workspace.card(asked)
    await reader.see(lambda: card)
    await workspace.click("Approve", card, user=BEN)
    await workspace.answer(asked)

    await workspace.answer(await reader.type(channel=workspace.add_channel("sales")))
    assert note in model.asked[-1].text
    await reader.type(user=BEN)
    await reader.see(lambda: last(workspace.ephemerals(BEN)))


@pytest.mark.slow
async def test_get_a_weekly_report(read, restart, folder, workspace, model):
    git = ["git", "-C", folder.parent / "shop", "-c", "user.name=Ana", "-c", "user.email=ana@example.com"]
    (folder.parent / "shop").mkdir()
    subprocess.run([*git, "init", "-q"], check=True)
    yesterday = (datetime.now(UTC) - timedelta(days=1)).isoformat()
    for subject in ("Add the checkout page", "Save carts"):
        commit = [*git, "commit", "-q", "--allow-empty", "-m", subject]
        subprocess.run(commit, env=os.environ | {"GIT_COMMITTER_DATE": yesterday}, check=True)
    shop = workspace.add_channel("shop")
    for text in ("The new checkout page is live.", "Refunds are blocked by the payment provider."):
        workspace.state.add_message(shop, BEN, text=text)

    reader = read("weekly-report")
    await reader.do(3)
    await restart()
    model.script(code(GATHER), code(RENDER))
    asked = await reader.type(channel=shop)
    await reader.see(lambda: last(workspace.replies(asked, "answer")))
    await workspace.until(lambda: {"html", "md"} <= {f.name.split(".")[-1] for f in workspace.files(asked)})


@pytest.mark.slow
async def test_the_reference_shows_what_rules_check_prints(tmp_path, workspace):
    page = (DOCS / "rules.md").read_text("utf-8")
    reader = Reader(page, blocks_of(page), tmp_path, workspace)
    await reader.do(1)
    refund = operation("refund", body=record(amount=NUMBER))
    (tmp_path / "billing.json").write_text(json.dumps(openapi({"POST /refunds": refund})))
    add_to(
        tmp_path / "dayshift.yaml", "apis:\n  billing: {url: 'http://127.0.0.1:9', openapi: billing.json}\n"
    )
    await reader.do(1)
    assert reader.blocks == []
