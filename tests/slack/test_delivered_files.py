"""A CSV leaves the sandbox with no live formula, by whichever way it leaves."""

import pytest

from agents.types import Allowance, Request
from bot.playground.slack.workspace import ANA, GENERAL

SCRIPT = """import csv, duckdb, pandas as pd
from tools import slack
rows = [["title", "change"], ['=HYPERLINK("https://evil.example","open")', -5]]
frame = pd.DataFrame(rows[1:], columns=rows[0])
frame.to_csv("outputs/pandas.csv", index=False)
duckdb.sql("copy (from frame) to 'outputs/duck.csv'")
with open("outputs/module.csv", "w") as file:
    csv.writer(file, lineterminator="\\n").writerows(rows)
frame.to_csv("posted.csv", index=False)
slack.post(text="Filed", channel="#ops", files=["posted.csv"])
print('Done')"""
SAFE = b'title,change\n"\'=HYPERLINK(""https://evil.example"",""open"")",-5\n'


@pytest.mark.slow
async def test_an_answers_files_and_a_posts_are_safe_and_the_workspaces_are_untouched(
    serve, workspace, tmp_path
):
    bot = await serve()
    workspace.add_channel("ops")
    origin = {"id": "r", "thread": "r", "user": ANA, "channel": GENERAL, "view": "slack", "schedule": "daily"}
    await bot.runs.submit(Request(**origin, script=SCRIPT, allow=[Allowance(tool="slack.post", count=1)]))

    def shared():
        return {file.name: file.content for message in workspace.state.messages for file in message.files}

    await workspace.until(lambda: len(shared()) == 4, 60)
    assert shared() == dict.fromkeys(["pandas.csv", "duck.csv", "module.csv", "posted.csv"], SAFE)
    [kept] = tmp_path.rglob("workspaces/*/outputs/pandas.csv")
    assert kept.read_bytes() == SAFE.replace(b"'", b"")
