"""A step that brings the bot down is given up, and no other is. Each start is a process of its own."""

import asyncio
import json
import os
import signal
import sys
from pathlib import Path

import pytest
from dbos import DBOS

from agents.durable.crashes import Crashes
from agents.toolbox.builtin.base import Builtin, read
from agents.types import Request
from bot.app import running
from bot.config import Config
from bot.playground.model import code, say, use
from tests import forked
from tests.harness import RecordingView, settings_for, until

GIVEN_UP = "went down three times"


class Machine(Builtin):
    summary = "For the test"

    def __init__(self, folder, company):
        super().__init__()
        self.folder, self.company, self.is_busy = folder, company, False

    @read
    async def crash(self) -> None:
        """Kill the bot, once the innocent run is under way too. On the last try it may be alone."""
        note(self.folder, "crash")
        if self.company and notes(self.folder).count("crash") < 3:
            await until(lambda: self.is_busy)
        os.kill(os.getpid(), signal.SIGKILL)

    @read
    async def work(self) -> str:
        """Outlasts two crashes. It then waits a while for the third, which would catch it if it could."""
        self.is_busy = True
        if notes(self.folder).count("work") < 2:
            note(self.folder, "work")
            await asyncio.Event().wait()
        await asyncio.sleep(2)
        return "worked"

    @read
    async def leave(self) -> None:
        """As a library might."""
        sys.exit(1)


class FileView(RecordingView):
    def __init__(self, folder):
        super().__init__()
        self.folder = folder

    async def deliver(self, request, outcome):
        with (self.folder / "outcomes").open("a") as file:
            print(json.dumps([request.id, [outcome.status, outcome.answer]]), file=file)


def note(folder, word):
    with (folder / "notes").open("a") as file:
        print(word, file=file)


def notes(folder):
    return (folder / "notes").read_text().split() if (folder / "notes").exists() else []


def live(folder, settings, texts):
    """One life of the bot, until it dies or has no more to do."""

    async def main():
        config = Config.model_validate(settings).rooted_at(folder)
        toolsets = {"machine": Machine(folder, company=len(texts) > 1)}
        async with running(config, {"test": FileView(folder)}, "test", toolsets) as runs:
            for text in texts:
                await runs.submit(
                    Request(id=text, thread=text, user=text, channel="c", view="test", text=text)
                )
            for text in texts:
                while await runs.is_working(text):
                    await asyncio.sleep(0.05)

    asyncio.run(main())


def play(asked):
    """Calls the tool that the request names, and then repeats what it saw."""
    if "<task" in asked.last:
        return code("tools.machine.crash()")
    if "delegate-it" in asked.last:
        return use("delegate", tasks=[{"prompt": "Go"}])
    named = [word for word in ("crash", "work", "leave") if f"{word}-it" in asked.last]
    return code(f"print(tools.machine.{named[0]}())") if named else say(asked.last)


@pytest.fixture
def lives(tmp_path, model, database_url):
    """Starts the bot again until it ends by itself. Gives the exit codes and the outcomes."""
    model.default = play
    settings = settings_for(tmp_path, model, database_url=database_url, replicas={"dead_after_seconds": 3})

    async def lives(*texts):
        codes = []
        while len(codes) < 5 and 0 not in codes:
            process = forked.server.Process(target=live, args=(tmp_path, settings, texts))
            await asyncio.to_thread(process.start)
            try:
                await asyncio.to_thread(process.join, 100)
            finally:
                process.kill()
            codes.append(process.exitcode)
        said = Path(tmp_path, "outcomes").read_text().splitlines() if 0 in codes else []
        return codes, dict(map(json.loads, said))

    return lives


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.mark.slow
@pytest.mark.timeout(400)
async def test_a_cell_that_kills_the_bot_is_given_up_after_three_and_the_run_beside_it_finishes(
    lives, tmp_path
):
    codes, outcomes = await lives("crash-it", "work-it")
    assert codes == [-9, -9, -9, 0] and notes(tmp_path).count("crash") == 3
    assert outcomes["crash-it"][0] == "failed" and GIVEN_UP in outcomes["crash-it"][1]
    assert outcomes["work-it"][0] == "done" and "worked" in outcomes["work-it"][1]


@pytest.mark.slow
@pytest.mark.timeout(400)
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_subagent_that_kills_the_bot_ends_its_whole_run(lives):
    codes, outcomes = await lives("delegate-it")
    assert codes == [-9, -9, -9, 0] and GIVEN_UP in outcomes["delegate-it"][1]


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_a_tool_that_exits_fails_its_run_and_leaves_the_bot_up(lives):
    codes, outcomes = await lives("leave-it")
    assert codes == [0] and outcomes["leave-it"][0] == "failed"


@pytest.mark.slow
@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_orderly_restarts_do_not_count(start, model):
    bot, restarts = await start(), 4
    model.script(*[lambda asked: asyncio.Event().wait()] * restarts, say("Done."))
    request = await bot.send("Take your time")
    for number in range(1, restarts + 1):
        await model.wait_for(number)
        bot = await start()
    assert (await bot.outcome(request.id)).answer == "Done."


@pytest.mark.parametrize("database_url", ["sqlite"], indirect=True)
async def test_being_killed_in_the_middle_of_a_drain_does_not_count(serve, workspace, model):
    bot = await serve(replicas={"drain_seconds": 0})
    model.script(lambda asked: asyncio.Event().wait())
    await workspace.mention("Take your time")
    await model.wait_for(1)
    [workflow] = await DBOS.list_workflows_async(status="PENDING")
    await bot.drain()
    next_start = Crashes(bot.services.records.database)
    assert await next_start.count(workflow.workflow_id, workflow.workflow_id, "the model's turn") == 0
