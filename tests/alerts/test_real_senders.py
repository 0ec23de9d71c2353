"""A real Prometheus and Alertmanager, on loopback."""

import pytest
import yaml
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from bot.playground.model import code, say
from bot.playground.slack.render import content
from tests.alerts.alerting import alerts, cards, write
from tests.schedules.watching import SECRET, settle
from tests.setup.test_api_presets import running

pytestmark = pytest.mark.slow
ALERTMANAGER = ("--storage.path=data", "--cluster.listen-address=")
CLEAR = code("import tools.ops\ntools.ops.post('/clear')")
RULE = {"alert": "DiskFull", "expr": "disk_full == 1", "annotations": {"summary": "The disk is full"}}


@pytest.mark.timeout(240)
async def test_an_alert_fires_repeats_is_mended_by_an_approved_write_resolves_and_fires_again(
    serve, workspace, model, tmp_path
):
    disk = {"full": 1, "cleared": 0}

    async def service(request):
        if request.method == "POST":
            disk.update(full=0, cleared=disk["cleared"] + 1)
        return web.Response(text=f"disk_full {disk['full']}\n")

    def alertmanager(_):
        hook = {"url": f"http://127.0.0.1:{bot.slack.port}/hooks/pages"}
        hook["http_config"] = {"basic_auth": {"username": "alertmanager", "password": SECRET}}
        timing = {"group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
        return {
            "route": {"receiver": "dayshift", "group_by": ["alertname"], **timing},
            "receivers": [{"name": "dayshift", "webhook_configs": [hook]}],
        }

    def prometheus(_):
        return {
            "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
            "rule_files": [str(tmp_path / "rules.yml")],
            "alerting": {"alertmanagers": [{"static_configs": [{"targets": [url.removeprefix("http://")]}]}]},
            "scrape_configs": [
                {"job_name": "db", "static_configs": [{"targets": [f"127.0.0.1:{site.port}"]}]}
            ],
        }

    async def see(look, what):
        return await workspace.until(look, what, 90)

    write(tmp_path, prompt="Find the cause, and mend it.")
    (tmp_path / "rules.yml").write_text(yaml.safe_dump({"groups": [{"name": "disks", "rules": [RULE]}]}))
    model.script(CLEAR, say("I cleared the logs."), CLEAR)
    async with RawTestServer(service) as site:
        bot = await serve(apis={"ops": {"url": str(site.make_url("/"))}})
        for folder in ("alertmanager", "prometheus"):
            (tmp_path / folder).mkdir()
        with (
            running("prometheus-alertmanager", tmp_path / "alertmanager", alertmanager, *ALERTMANAGER) as url,
            running("prometheus", tmp_path / "prometheus", prometheus, "--storage.tsdb.path=data"),
        ):
            [first] = await see(lambda: alerts(workspace), "the alert")
            assert "Firing:* `DiskFull: The disk is full`" in first.text
            card = await workspace.card(first)
            await see(lambda: "repeats" in content(first), "a count of repeats")
            assert len(model.asked) == 1 and disk["cleared"] == 0

            await workspace.click("Approve", card)
            await see(lambda: "Resolved after" in first.text, "the resolution")
            await settle(bot)
            assert "I cleared the logs." in workspace.render(first) and len(model.asked) == 2

            disk["full"] = 1
            [second] = await see(lambda: alerts(workspace)[1:], "the second alert")
            again = await workspace.card(second)
            await see(lambda: "repeat" in content(second), "its repeat")
            disk["full"] = 0
            await see(lambda: "Resolved after" in second.text and "Stopped" in content(again), "its end")
            await settle(bot)
    print(workspace.render(first), workspace.render(second), sep="\n\n")
    assert [each.thread_ts for each in cards(workspace)] == [each.ts for each in alerts(workspace)]
    assert len(model.asked) == 3 and "I cleared the logs." in model.asked[2].text and disk["cleared"] == 1
