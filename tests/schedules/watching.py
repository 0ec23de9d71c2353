"""What the tests of watches share."""

import json

import aiohttp

from bot.playground.slack.render import content
from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ANA
from tests.harness import until

SECRET = "a-secret-of-the-test"
MONITOR = {"message": {"from": ["B0MONITOR"], "matching": "triggered"}}
HOOK = {"webhook": {"secret": SECRET}}
BEARER = {"Authorization": f"Bearer {SECRET}"}
EVENTS = "from tools.schedules import this_fire, wake\nevents = this_fire()['events']\n"


def write(folder, *entries):
    """An entry's `script` is its code, with `events` and `wake` at hand."""
    written = []
    for entry in entries:
        entry = {"name": "triage", "when": MONITOR, "channel": "#general", "owner": ANA} | entry
        if "script" in entry:
            (folder / f"{entry['name']}.py").write_text(EVENTS + entry["script"])
            entry["script"] = f"{entry['name']}.py"
        written.append(entry)
    (folder / "schedules.yaml").write_text(json.dumps({"schedules": written}))


def said(workspace, channel=None):
    return [m for m in workspace.state.messages if m.user.id == BOT_USER and channel in (None, m.channel)]


def told(workspace):
    return [content(message) for message in said(workspace, workspace.state.dm(ANA).id)]


async def post(port, name, body, headers=BEARER):
    async with (
        aiohttp.ClientSession() as session,
        session.post(f"http://127.0.0.1:{port}/hooks/{name}", data=body, headers=headers) as reply,
    ):
        return reply.status


async def settle(bot):
    """Beat until every event has had its fire, and every alert and notice is posted."""
    store = bot.scheduler.store

    async def is_quiet():
        await bot.scheduler.beat()
        return not (
            await store.events.counts("new", "waiting")
            or await store.open_ticks()
            or await store.alerts.unshown()
            or await store.notices.due()
        )

    await until(is_quiet)


def without_alert(reply):
    """A reply's notification begins with the alert that it is about."""
    return reply.text.rpartition("`: ")[2]
