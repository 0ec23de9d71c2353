"""Records this release with a run in flight at each step: `python -m tests.releases.record_in_flight`.

Run it once for each release that changes its steps or cards, after adding a story for each new one.
Never rewrite an earlier release's folder.
"""

import asyncio
import base64
import gzip
import json
import re
import shutil
import sqlite3
import sys
import tempfile
from contextlib import closing
from datetime import timedelta
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

from dbos import DBOS

import agents
from bot.app import serving
from bot.playground.model import ScriptedModel
from bot.playground.slack.workspace import BEN, open_workspace
from tests.harness import make_config, received_writes, until
from tests.releases.stories import NINE, SETTINGS, STORIES, channel_of, column, decide, offering, turn_for

PATIENCE = 240
SUBAGENTS = {"early": r"^C0TEAM-.*/1$", "midway": r"^C0TEAM-.*/2$"}
RUNS = "SELECT id FROM runs WHERE id LIKE"
MESSAGE = ("channel", "ts", "text", "thread_ts", "blocks", "metadata")


class Holds:
    """Stands in front of DBOS's steps, and keeps each story's workflow where it is to be found."""

    def __init__(self):
        self.left = {name: story.hold for name, story in STORIES.items() if story.hold}
        self._run_step = DBOS.run_step_async

    async def run_step(self, options, work):
        name = next((name for name in self.left if self._is_at(name, options["name"])), None)
        hold = self.left.get(name)

        async def stay(when):
            if hold and hold.when == when:
                del self.left[name]
                await asyncio.Event().wait()

        async def held_work():
            result = await work()
            await stay("during")
            return result

        await stay("before")
        result = await self._run_step(options, held_work)
        await stay("after")
        return result

    def _is_at(self, name, step):
        own = SUBAGENTS.get(name, f"^{channel_of(name)}-" if STORIES[name].start else name)
        return self.left[name].step == step and re.search(own, DBOS.workflow_id)


async def begin(workspace, name, story, opened, holds):
    match story.start.split():
        case ["mention"]:
            opened[name] = await workspace.mention(f"story-{name}", channel=channel_of(name))
        case ["keyword"]:
            await workspace.mention("help", channel=channel_of(name))
        case ["report"]:
            await workspace.command(f"/report data-analysis story-{name}", channel=channel_of(name))
        case ["behind", other]:
            await until(lambda: other not in holds.left, PATIENCE)
            await workspace.mention(f"story-{name}", user=BEN, thread=opened[other])
    for label in story.clicked:
        if label == "Repeat this":
            await workspace.click(label, await offering(workspace, name, label, PATIENCE))
            await workspace.submit({"At": "18:00"})
        else:
            await decide(workspace, name, label, PATIENCE)
    if story.hold:
        await until(lambda: name not in holds.left, PATIENCE)
    elif story.to_click:
        await offering(workspace, name, story.to_click[0], PATIENCE)


async def record(folder, target):
    holds, opened, bought, time = Holds(), {}, [], [NINE - timedelta(hours=1)]
    async with ScriptedModel() as model, open_workspace() as workspace:

        async def play(asked):
            turn, reply = turn_for(asked)
            if turn == "steering 0":
                thread = await until(lambda: opened.get("steering"))
                said = await workspace.mention("Make it purple", thread=thread)
                await until(lambda: column(folder / ".dayshift/dayshift.db", f"{RUNS} '%{said.ts}'"))
            bought.append(turn)
            return reply

        model.default = play
        started = {name: story for name, story in STORIES.items() if story.start}
        for name in started:
            workspace.add_channel(name)
        workspace.fail("chat.*", "restricted_action", times=99, when=lambda a: "Finished refused" in str(a))
        slack = {"port": 0, "api_url": workspace.api_url}
        config = make_config(folder, model, slack=slack, model={"history_tokens": 3000}, **SETTINGS)
        # Past the setting's limit, so that the cards are open on any later date.
        lasting = config.approvals.model_copy(update={"expire_hours": 24 * 365 * 200})
        config = config.model_copy(update={"approvals": lasting})
        with patch.object(DBOS, "run_step_async", holds.run_step):
            async with serving(config, workspace.environ, clock=lambda: time[0]):
                await asyncio.gather(*(begin(workspace, *each, opened, holds) for each in started.items()))
                await workspace.until(
                    lambda: "Finished pinned" in workspace.render(opened["pinned"]), "schedules", PATIENCE
                )
                time[0] = NINE
                await until(lambda: not holds.left, PATIENCE)
                facts = {
                    "stories": list(STORIES),
                    "steps": step_names(),
                    "bought": sorted(bought),
                    "writes": received_writes(folder),
                }
                save(config.data_dir, workspace, facts, target)


def step_names():
    """Those written out in the source, and those of the actions that are a step."""
    root, names = Path(agents.__file__).parents[1], set()
    for file in [*root.glob("agents/**/*.py"), *root.glob("bot/**/*.py")]:
        names.update(re.findall(r'(?:steps\.run\(\s*|tool_name = )"([^"]+)"', file.read_text()))
    return sorted(names - {"delegate", "skip_post"})


def save(data, workspace, facts, target):
    # A copy of the live database is what `kill -9` would leave.
    with closing(sqlite3.connect(data / "dayshift.db")) as live, closing(sqlite3.connect(":memory:")) as copy:
        live.backup(copy)
        dump = "\n".join(copy.iterdump()) + "\n"
    messages = [
        {"user": message.user.id} | {key: getattr(message, key) for key in MESSAGE}
        for message in workspace.state.messages
        if not message.only_for
    ]
    pickles = [base64.b64decode(found).decode("latin-1") for found in re.findall(r"'(gAS[\w+/=]+)'", dump)]
    for path in (data.parent, Path(agents.__file__).parents[1], sys.prefix):
        assert not any(str(path) in text for text in [dump, str(messages), *pickles]), f"{path} is stored"
    target.mkdir()
    (target / "dayshift.sql.gz").write_bytes(gzip.compress(dump.encode(), mtime=0))
    (target / "slack.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
    (target / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    for file in [*data.glob("workspaces/*/inputs/*"), *data.glob("workspaces/*/outputs/*")]:
        kept = target / file.relative_to(data)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, kept)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(record(Path(scratch), Path(__file__).with_name(f"{version('dayshift')}-in-flight")))
