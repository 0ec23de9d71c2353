import asyncio

import pytest

from bot.playground.model import code, say, use
from bot.playground.prompt import Prompt
from bot.playground.slack.render import content
from bot.playground.slack.workspace import BEN
from tests.harness import received_writes, until
from tests.processes import Serving, write_config
from tests.replicas.disk import small_disk

FULL_SECONDS = 15
WRITES = (
    "import time\nfrom tools.sample import create_issue\n"
    "for part in 'ab':\n    print(create_issue('{name} ' + part))\n    time.sleep({pause})"
)


@pytest.fixture
async def disk(tmp_path, model, workspace):
    """The `data_dir` of a running `serve`."""
    write_config(tmp_path, model, sample=True, slack={"port": 0, "api_url": workspace.api_url})
    with small_disk(tmp_path / ".dayshift") as disk:
        serving = await Serving.start(tmp_path, workspace.environ, tmp_path / "log", disk.enter(tmp_path))
        try:
            await serving.ready()
            yield disk
        finally:
            await serving.kill()
            print(serving.log.read_text())


@pytest.mark.slow
@pytest.mark.timeout(180)
async def test_threads_work_again_after_a_full_disk_and_hear_which_writes_went(
    disk, workspace, model, tmp_path
):
    is_full, reporting = asyncio.Event(), asyncio.Event()
    plan = use("propose_plan", summary="File two", steps=["File"], allow={"sample.create_issue": 10})
    turns = {
        "card": [code(WRITES.format(name="card", pause=0))],
        "plan": [plan, code(WRITES.format(name="plan", pause=2))],
        "late": [],
    }

    async def turn(asked):
        words = Prompt.of(asked).words
        if words == "Still there?":
            return say("Still here.")
        name = words.removeprefix("Do the ")
        number = sum(message["role"] == "assistant" for message in asked.body["messages"])
        if number < len(turns[name]):
            return turns[name][number]
        reporting.set()
        await is_full.wait()
        return say(asked.last)

    def titles():
        return sorted(write["arguments"]["title"] for write in received_writes(tmp_path))

    model.default = turn
    card = await workspace.mention("Do the card")
    await workspace.click("Approve", await workspace.card(card))
    await reporting.wait()
    planned = await workspace.mention("Do the plan", user=BEN)
    await workspace.click("Approve", await workspace.card(planned), user=BEN)
    await until(lambda: "plan a" in titles())
    with disk.full():
        is_full.set()
        sending = asyncio.create_task(workspace.mention("Do the late"))
        await asyncio.sleep(FULL_SECONDS)
        assert not workspace.replies(card, "answer"), "the disk took writes"
    late = await sending

    answers = [content(await workspace.answer(asked, seconds=60)) for asked in (card, planned, late)]
    assert titles() == ["card a", "card b", "plan a", "plan b"]
    assert all(title in "".join(answers) for title in titles()), answers
    for asked in (card, planned, late):
        await workspace.mention("Still there?", thread=asked)
        await workspace.until(lambda asked=asked: "Still here." in workspace.render(asked), seconds=60)
        assert len(workspace.replies(asked, "answer")) == 2
