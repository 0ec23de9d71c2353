"""What the tests of alerts share."""

import json

from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, GENERAL
from tests.schedules import watching
from tests.schedules.watching import HOOK, SECRET, post, said

KEYED = {"webhook": {"secret": SECRET, "key": "name", "resolved": "state == 'ok'"}}
POSTS = {"message": {"from": ["B0MONITOR"], "matching": "^down", "key": r"^\w+: (\S+)", "resolved": "^up"}}


def write(folder, when=HOOK, **entry):
    """One watch, called pages."""
    watching.write(folder, {"name": "pages", "when": when} | entry)


async def send(bot, body, status=202):
    assert await post(bot.slack.port, "pages", body if isinstance(body, str) else json.dumps(body)) == status


def group(
    *hosts, name="DiskFull", status="firing", began="2026-03-02T08:00:00Z", ended="0001-01-01T00:00:00Z"
):
    """As Alertmanager sends it."""
    alerts = [
        {
            "status": status,
            "labels": {"alertname": name, "instance": host},
            "annotations": {"summary": "The disk is full"},
            "startsAt": began,
            "endsAt": ended,
            "generatorURL": "http://prometheus.example:9090/graph?g0.expr=disk&g0.tab=1",
            "fingerprint": f"{name}-{host}",
        }
        for host in hosts or ["db1"]
    ]
    return {
        "version": "4",
        "groupKey": f'{{}}:{{alertname="{name}"}}',
        "status": status,
        "alerts": alerts,
        "commonAnnotations": {"summary": "The disk is full"},
        "truncatedAlerts": 0,
    }


def resolved(*hosts, ended="2026-03-02T08:12:00Z", **more):
    return group(*hosts, status="resolved", ended=ended, **more)


def alerts(workspace):
    """The first messages at the top of the channel."""
    return [m for m in said(workspace, GENERAL) if m.kind == "dayshift_alert" and not m.thread_ts]


def cards(workspace):
    return [message for message in said(workspace) if message.kind == "dayshift_card"]


async def alert_number(workspace, number):
    return (await workspace.until(lambda: alerts(workspace)[number - 1 :], f"alert {number}"))[0]


async def shows(workspace, message, words):
    await workspace.until(lambda: words in content(message), words)


async def posted(workspace, words):
    return (await workspace.until(lambda: [m for m in said(workspace) if words in content(m)], words))[-1]


async def whisper(workspace, line, user=ANA, **where):
    earlier = len(workspace.ephemerals(user))
    await workspace.command(line, user=user, **where)
    return content((await workspace.until(lambda: workspace.ephemerals(user)[earlier:]))[-1])
