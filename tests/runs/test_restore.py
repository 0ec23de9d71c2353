"""A backup is restored that had a card open, which has been approved since."""

import json
import sqlite3
from contextlib import closing

import pytest

from agents.types import Decision
from bot.playground.model import say
from bot.playground.slack.render import content
from tests.harness import received_writes, until
from tests.runs.test_approvals import ONE


def copy(source, target):
    with closing(sqlite3.connect(source)) as old, closing(sqlite3.connect(target)) as new:
        old.backup(new)


@pytest.mark.slow
@pytest.mark.parametrize("then", ["a message", "stop", "expire", "approve"])
async def test_nothing_is_sent_again_and_nobody_hears_that_nothing_was_done(
    serve, workspace, model, tmp_path, then
):
    bot = await serve(sample=True)
    model.script(ONE, say("Filed."))
    model.default = say("The next answer.")
    asked = await workspace.mention("Go")
    card, run_id = await workspace.card(asked), f"{asked.channel}-{asked.ts}"

    async def is_idle():
        return not await bot.runs.is_working(run_id)

    await until(is_idle)
    copy(tmp_path / ".dayshift/dayshift.db", tmp_path / "backup.db")
    await workspace.click("Approve", card)
    filed = await workspace.answer(asked)
    await until(is_idle)
    if then == "stop":  # Only the card is left to tell.
        for message in [filed, *workspace.replies(asked, "progress")]:
            await workspace.delete(message)

    bot = await serve(sample=True, database_url=f"sqlite:///{tmp_path}/backup.db")
    if then in ("expire", "approve"):
        await bot.runs._settle(await bot.runs.card(f"{run_id}.1"), Decision(action=then))
    elif then == "stop":
        await workspace.mention("stop", thread=asked)
    if then != "a message":
        await workspace.until(lambda: "may have been done" in workspace.render(asked))
    await workspace.mention("And now?", thread=asked)
    await workspace.until(lambda: "The next answer." in workspace.render(asked))

    story, prompt = workspace.render(asked), json.dumps(model.asked[-1].body["messages"])
    assert story.count("may have been done") == 1 and "Nobody decided" not in story
    assert "may have been done" in prompt and "othing on" not in prompt
    assert "Approved by" in content(card) and len(received_writes(tmp_path)) == 1
