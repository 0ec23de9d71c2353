"""2,000 events over 50 keys, with bad payloads, two `kill -9`, and the model down for a minute."""

import asyncio
import json
import random
import re
import socket
import time
from collections import Counter, defaultdict
from itertools import pairwise

import aiohttp
import pytest

from bot.playground.model import say
from bot.playground.slack.render import content
from bot.schedules import showing
from tests.alerts.alerting import alerts, group, resolved, write
from tests.harness import until
from tests.processes import Serving, write_config
from tests.schedules.watching import BEARER

pytestmark = pytest.mark.slow
KEYS, EACH, BAD = 50, 40, ["not JSON", '{"alerts": 7}', "[", '{"groupKey": null}', "\x00\xff", "[]"]
SCRIPT = "for event in events:\n    wake(event['data']['alerts'][0]['labels']['alertname'])"


def bodies(name, chance):
    """Mostly repeats. Some keys resolve and fire again, and half end resolved."""
    ends = {chance.randrange(1, EACH - 2)} if chance.random() < 0.3 else set()
    ends |= {EACH - 1} if chance.random() < 0.5 else set()
    began = "2026-03-02T08:00:00Z"
    for number in range(EACH):
        if number in ends:
            yield resolved(name=name, began=began, ended=f"2026-03-02T08:{number:02}:30Z")
            began = f"2026-03-02T08:{number + 1:02}:00Z"
        else:
            yield group(name=name, began=began)


@pytest.mark.timeout(420)
async def test_every_key_is_shown_and_ends_in_its_true_state(workspace, model, database_url, tmp_path):
    write(tmp_path, script=SCRIPT, prompt="Find the cause.", daily_budget=50)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    settings = {"slack": {"port": port, "api_url": workspace.api_url}, "replicas": {"dead_after_seconds": 3}}
    write_config(tmp_path, model, **settings, database_url=database_url)
    chance, statuses, lives = random.Random(7), Counter(), []
    plans = {f"Alert{number:02}": list(bodies(f"Alert{number:02}", chance)) for number in range(KEYS)}
    edits, firsts, waits = defaultdict(list), [], []

    def note_times(args):
        if "dayshift_alert" in str(args.get("metadata")):
            (edits[args["ts"]] if "ts" in args else firsts).append(time.monotonic())
        return chance.random() < 0.03

    async def send(session, texts):
        """As Alertmanager does: one at a time for a group, and again only after a 5xx or no reply."""
        for text in texts:
            while True:
                sent = time.monotonic()
                try:
                    async with session.post("/hooks/pages", data=text, headers=BEARER) as reply:
                        statuses[reply.status] += 1
                        waits.append(time.monotonic() - sent)
                        if reply.status < 500:
                            break
                except aiohttp.ClientError:
                    pass
                await asyncio.sleep(0.5)
            await asyncio.sleep(chance.uniform(0.2, 1))

    async def start():
        lives.append(await Serving.start(tmp_path, workspace.environ, tmp_path / f"serve-{len(lives)}.log"))
        await lives[-1].ready(120)

    def threads():
        found = defaultdict(list)
        for message in alerts(workspace):
            found[next(iter(re.findall(r"`(Alert\d\d):", message.text)), "bad")].append(message)
        return found

    def untrue():
        shown, wrong = threads(), []
        for name, plan in plans.items():
            states = ["firing" if "Firing:" in message.text else "resolved" for message in shown[name]]
            if states != [*["resolved"] * (len(states) - 1), plan[-1]["status"]]:
                wrong.append((name, states))
            elif states[-1] == "firing" and not workspace.replies(shown[name][-1], "answer"):
                wrong.append((name, "no triage"))
        return wrong

    def set_aside():
        return sum(int(next(iter(re.findall(r"\*(\d+) events", m.text)), 1)) for m in threads()["bad"])

    workspace.fail("chat.*", "429", times=float("inf"), when=note_times)
    model.default = say("Found.")
    try:
        await start()
        model.go_out()
        began = time.monotonic()
        async with aiohttp.ClientSession(f"http://127.0.0.1:{port}") as session, asyncio.TaskGroup() as tasks:
            for texts in [BAD, *([json.dumps(body) for body in plan] for plan in plans.values())]:
                tasks.create_task(send(session, texts))
            for count in (600, 1400):
                await until(lambda count=count: statuses[202] > count, 120)
                await lives[-1].kill()
                await start()
        # For a minute, or on a slow machine until an alert has met the outage.
        await until(lambda: any("the model is down" in message.text for message in alerts(workspace)), 120)
        model.go_out(began + 60 - time.monotonic())
        deadline = time.monotonic() + 240
        await until(lambda: time.monotonic() > deadline or (set_aside() >= len(BAD) and not untrue()), 300)
    finally:
        for life in lives:
            await life.kill()
    print(f"{time.monotonic() - began:.0f} s; the slowest reply took {max(waits):.2f} s")
    logs = "".join(life.log.read_text() for life in lives)
    print(
        statuses,
        len(alerts(workspace)),
        "messages,",
        sum(map(len, edits.values())),
        "edits,",
        len(model.asked),
    )
    assert untrue() == [] and set_aside() == len(BAD) and "Traceback" not in logs, logs[-5000:]
    assert statuses.keys() <= {200, 202} and statuses.total() == KEYS * EACH + len(BAD)
    assert all("Set aside" in content(message) for message in threads()["bad"])

    tags = [json.dumps(m.metadata) for m in workspace.state.messages if m.metadata]
    assert len(tags) == len(set(tags))
    for name, plan in plans.items():
        firings = 1 + sum(body["status"] == "resolved" for body in plan[:-1])
        assert len(threads()[name]) <= firings
        assert all(len(workspace.replies(message, "answer")) <= 1 for message in threads()[name])
    assert max(sum(at <= other < at + 10 for other in firsts) for at in firsts) <= 2 * showing.BURST + 12
    assert sum(later - at < 2.9 for times in edits.values() for at, later in pairwise(times)) <= len(
        [call for call in workspace.calls("chat.update") if call.error]
    )
