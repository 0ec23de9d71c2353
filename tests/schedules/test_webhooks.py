import asyncio
import hmac
import json
import os
import shutil
import socket
from datetime import timedelta

import aiohttp
import pytest
from sqlalchemy import select

from agents.store.tables import schedules, watch_events
from agents.types import now
from bot.operation.retention import Old
from bot.playground.slack.render import content
from bot.schedules import webhooks
from tests.harness import until
from tests.schedules.watching import BEARER, HOOK, SECRET, post, said, settle, write


async def test_a_delivery_needs_the_secret_counts_once_and_is_limited(
    serve, workspace, tmp_path, monkeypatch
):
    monkeypatch.setattr(webhooks, "MAX_A_MINUTE", 6)
    script = "print(*('n%d' % event['data']['n'] for event in events))"
    write(tmp_path, {"name": "deploys", "when": HOOK, "script": script})
    ahead = timedelta()
    bot = await serve(mode="http", clock=lambda: now() + ahead)

    async def deliver(body, headers=BEARER, name="deploys"):
        return await post(bot.slack.port, name, body, headers)

    def signed(body, id):
        digest = hmac.new(SECRET.encode(), body, "sha256").hexdigest()
        return {"X-Hub-Signature-256": f"sha256={digest}", "X-GitHub-Delivery": id}

    one, two = b'{"n": 1}', b'{"n": 2}'
    for wrong in ({}, {"Authorization": "Bearer é"}, signed(two, "a")):
        assert await deliver(one, wrong) == 401
    assert await deliver(one, name="other") == 404
    assert await deliver(b" " * (webhooks.MAX_BYTES + 1)) == 413
    assert [await deliver(one), await deliver(one)] == [202, 200]
    assert [await deliver(two, signed(two, id)) for id in "aab"] == [202, 200, 202]
    await settle(bot)
    ahead = timedelta(minutes=11)
    assert [await deliver(one), await deliver(b"{}")] == [202, 429]
    await settle(bot)
    assert " ".join(message.text for message in said(workspace)) == "n1 n2 n2 n1"

    database = bot.scheduler.store.database
    with database.engine.connect() as db:
        assert SECRET not in str([db.execute(select(table)).all() for table in (schedules, watch_events)])
    await Old(database, now() + timedelta(minutes=5)).delete_records_of_schedules()
    assert await bot.scheduler.store.events.counts("handled") == {"deploys": 1}


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ("payload=%7B%22a%22%3A1%7D", {"a": 1}),
        ("a=1&b=", {"a": "1", "b": ""}),
        ("The disk is full", None),
        ("[NaN]", None),
        ("[" * 5000, None),
    ],
    ids=["GitHub's form", "form", "words", "NaN", "deep"],
)
def test_a_body_is_parsed_if_it_can_be(text, data):
    assert webhooks.event_from(text, now(), is_form=True).data == data


@pytest.mark.skipif(
    not (shutil.which("prometheus-alertmanager") or os.environ.get("CI")),
    reason="needs prometheus-alertmanager",
)
async def test_alertmanager_fires_a_watch(serve, workspace, tmp_path):
    script = "print(events[0]['data']['status'], events[0]['data']['alerts'][0]['labels']['alertname'])"
    write(tmp_path, {"name": "alerts", "when": HOOK, "script": script})
    bot = await serve()
    hook = {
        "url": f"http://127.0.0.1:{bot.slack.port}/hooks/alerts",
        "http_config": {"authorization": {"credentials": SECRET}},
    }
    config = {
        "route": {"receiver": "dayshift", "group_wait": "0s"},
        "receivers": [{"name": "dayshift", "webhook_configs": [hook]}],
    }
    (tmp_path / "alertmanager.yml").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    process = await asyncio.create_subprocess_exec(
        "prometheus-alertmanager",
        f"--config.file={tmp_path / 'alertmanager.yml'}",
        f"--storage.path={tmp_path / 'alertmanager'}",
        f"--web.listen-address={address}",
        "--cluster.listen-address=",
    )

    async def raise_alert():
        alerts = [{"labels": {"alertname": "DiskFull"}}]
        try:
            async with aiohttp.request("POST", f"http://{address}/api/v2/alerts", json=alerts) as reply:
                return reply.ok
        except aiohttp.ClientConnectionError:
            return False

    try:
        await until(raise_alert)
        [message] = await until(lambda: said(workspace))
    finally:
        process.kill()
        await process.wait()
    assert "firing DiskFull" in content(message)
