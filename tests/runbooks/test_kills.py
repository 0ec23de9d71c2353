"""`kill -9` at each point of the guarded rollout repeats no write and loses none."""

import asyncio
import os
import signal
import sys
import traceback
from collections import Counter

import pytest

from agents.cards.store import Cards
from agents.runs.records import Records
from agents.scripts.store import ScriptEvents
from agents.toolbox.journal import Journal
from agents.types import Decision, Request
from bot.app import running
from bot.config import Config
from bot.playground.slack.render import content
from tests import forked
from tests.harness import settings_for
from tests.runs.test_crashes import FileView

pytestmark = pytest.mark.slow
TAKEN_FOR_DEAD, FAILED = 1, 2
"""Exit codes. On a busy machine a replica can miss its beats, and it is then started again."""
POINTS = {
    "a write has a number": (Journal, "enter"),
    "the record is stored": (ScriptEvents, "replace_from"),
    "an allowance is counted off": (Journal, "use_allowance"),
    "a write's result is stored": (Journal, "end"),
    "a card or a wait is stored": (Cards, "post"),
    "the run has paused": (Records, "end"),
    "a card is approved": (Cards, "approve"),
    "a wait is over": (Cards, "decide"),
    "a plan's allowances are granted": (Journal, "grant"),
    "a stretch has begun": (Records, "begin"),
}


def live(folder, settings, version, point, number):
    """One life of a replica. The first to pass `point` for the `number`th time dies there."""
    owner, name = POINTS[point]
    real = getattr(owner, name)

    async def then_die(*arguments, **options):
        result = await real(*arguments, **options)
        with (folder / "passed").open("a") as passed:
            if passed.write("x") and passed.tell() == number:
                passed.flush()
                os.kill(os.getpid(), signal.SIGKILL)
        return result

    async def main():
        config = Config.model_validate(settings).rooted_at(folder.parent)
        async with running(config, {"test": FileView(folder)}, "test") as runs:
            id, text = folder.name, f"run rollout version={version} first=2 minutes=60"
            await runs.submit(Request(id=id, thread=id, user="ana", channel="c", view="test", text=text))
            while (await runs.run(id)).status not in ("done", "failed", "stopped"):
                for card in await runs.open_cards():
                    if card.kind == "wait":
                        await runs.check_now(id, "ana", admin=False)
                    else:
                        (folder / f"card-{card.id}").touch()
                        await runs.decide(card.id, Decision(action="approve", user="ana"))
                await asyncio.sleep(0.05)

    setattr(owner, name, then_die)
    try:
        asyncio.run(main())
    except Exception:
        traceback.print_exc()
        sys.exit(FAILED)


async def rollout(folder, settings, replicas, *plan):
    """Replicas are started again until the run has ended. Returns how many died."""
    folder.mkdir()

    async def lives():
        deaths = 0
        while True:
            process = forked.server.Process(target=live, args=(folder, settings, *plan))
            await asyncio.to_thread(process.start)
            try:
                await asyncio.to_thread(process.join)
            finally:
                process.kill()
            if process.exitcode == TAKEN_FOR_DEAD:
                continue
            if process.exitcode != -signal.SIGKILL:
                assert process.exitcode == 0
                return deaths
            deaths += 1

    return sum(await asyncio.gather(*(lives() for _ in range(replicas))))


# The record is stored at the card (1), before the first servers (2, 3), at the wait (4), and before the rest.
CASES = [
    *(("a write has a number", number) for number in (2, 3)),
    *(("the record is stored", number) for number in (1, 3, 4, 6)),
    ("an allowance is counted off", 4),
    *(("a write's result is stored", number) for number in (1, 2, 4)),
    *((point, number) for point in list(POINTS)[4:6] for number in (1, 2)),
    ("a card is approved", 1),
    ("a wait is over", 1),
    ("a plan's allowances are granted", 1),
    ("a stretch has begun", 3),
]


@pytest.mark.timeout(900)
@pytest.mark.parametrize("where", ["sqlite", "postgres"])
async def test_a_kill_at_each_point_repeats_no_write_and_loses_none(
    request, tmp_path, model, ops, runbook, where
):
    url = request.getfixturevalue("postgres_url") if where == "postgres" else None
    settings = settings_for(
        tmp_path, model, database_url=url, apis={"ops": ops.settings}, replicas={"dead_after_seconds": 3}
    )
    for at, (point, number) in enumerate(CASES):
        version = ("1.5", "1.6")[at % 2]
        ops.versions, ops.changes = {f"web-{n}": "1.4" for n in range(1, 5)}, []
        folder = tmp_path / f"case-{at}"
        deaths = await rollout(folder, settings, 2 if url else 1, version, point, number)
        good = [(f"web-{n}", "1.5") for n in range(1, 5)]
        undone = [(f"web-{n}", each) for each in ("1.6", "1.4") for n in (1, 2)]
        found = deaths, [change[1:] for change in ops.changes], len(list(folder.glob("card-*")))
        assert found == (1, good if version == "1.5" else undone, 1), (point, number)
        assert '"done"' in (folder / "outcomes").read_text().splitlines()[-1]


async def test_a_kill_while_a_write_is_in_flight_says_so_and_never_sends_it_again(
    serve_process, workspace, ops, runbook
):
    first = await serve_process(apis={"ops": ops.settings})

    async def kill_at_second_write(request):
        if len(ops.changes) == 2:
            await first.kill()

    ops.on_request = kill_at_second_write
    asked = await workspace.thread_from("/dayshift run rollout version=1.5")
    await workspace.click("Approve", await workspace.card(asked))
    await first.process.wait()
    await serve_process(apis={"ops": ops.settings})
    undo = await workspace.card(asked, 2)
    assert "**Outcome unknown:** `ops.deploy`" in content(await workspace.answer(asked))
    await workspace.click("Approve", undo)
    await workspace.until(lambda: "Undone" in content(workspace.thread(asked)[-1]))
    assert Counter(ops.changes) == Counter(
        [
            ("deploy", "web-1", "1.5"),
            ("deploy", "web-2", "1.5"),
            ("deploy", "web-1", "1.4"),
            ("deploy", "web-2", "1.4"),
        ]
    )
