"""Records what this release stores, for later releases to open: `python -m tests.releases.record`.

It plays the stories up to where each is held, once on SQLite and once on Postgres. Run it for each release,
after raising the version and adding a story for each new step, card or table. Until the release is out,
`--again` replaces its recordings. Never rewrite those of an earlier release.
"""

import asyncio
import base64
import gzip
import json
import os
import random
import re
import shutil
import sys
import tempfile
import tomllib
from collections import Counter
from datetime import timedelta
from pathlib import Path
from unittest.mock import patch

from dbos import DBOS

import agents
from agents import endings
from agents.types import Question, WaitPause
from bot.app import serving
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, BEN, open_workspace
from tests.harness import make_config, received_writes, until
from tests.model.strict import StrictModel
from tests.releases.databases import UNFINISHED, Postgres, Sqlite
from tests.releases.scene import PATIENCE, SECRET_KEY, Scene, channel_of, remembered_by, requester_of
from tests.releases.stories import HOOK_SECRET, NINE, STORIES, turn_for
from tests.replicas.postgres import running_postgres
from tests.schedules.watching import post
from tests.sign_in.provider import open_provider

ROOT = Path(agents.__file__).parents[1]
TOLD = {name: story for name, story in STORIES.items() if not story.retired}
SUBAGENTS = {"early": r"^C0TEAM-.*/1$", "midway": r"^C0TEAM-.*/2$"}
MESSAGE = ("channel", "ts", "text", "thread_ts", "blocks", "metadata")
PORTS = range(20_000, 32_000)
"""A sign-in is stored under its server's address, so the test needs the same port. None of these is handed out."""


class Holds:
    """Stands in front of DBOS's steps, and keeps each story's workflow where it is to be found."""

    def __init__(self):
        self.left = {name: story.hold for name, story in TOLD.items() if story.hold}
        self._run_step = DBOS.run_step_async
        self._taken = Counter()
        self._held = []

    async def run_step(self, options, work):
        name, step = next(filter(self._is_in, self.left), None), options["name"]
        self._taken[name, step] += 1
        hold = self.left.get(name)

        async def stay(when):
            if hold and (hold.when, hold.step, hold.times) == (when, step, self._taken[name, step]):
                del self.left[name]
                self._held.append(DBOS.workflow_id)
                await asyncio.Event().wait()

        async def held_work():
            if name and TOLD[name].bug_in == step:
                return {"halt": endings.bug(DBOS.workflow_id).model_dump(mode="json"), "seconds": 0}
            result = await work()
            await stay("during")
            return result

        await stay("before")
        result = await self._run_step(options, held_work)
        await stay("after")
        return result

    async def reached(self, name, workspace):
        await workspace.until(lambda: name not in self.left, f"{name} to get to {TOLD[name].hold}", PATIENCE)

    def keeps(self, workflow):
        """Whether it is held, or waits for a subagent that is."""
        return any(f"{held}.".startswith(f"{workflow}.") for held in self._held)

    def _is_in(self, name):
        own = f"^({channel_of(name)}-[^/]*$|{name}@)"
        return re.search(SUBAGENTS.get(name, own), DBOS.workflow_id)


async def begin(name, scene, port, opened, holds):
    workspace, story, text = scene.workspace, TOLD[name], f"story-{name}"
    match (story.start or "later").split():
        case ["later"]:
            return
        case ["mention"]:
            opened[name] = await workspace.mention(text, channel=channel_of(name))
        case ["dm"]:
            await workspace.dm(text, user=requester_of(name), files=story.files)
        case ["keyword"]:
            await workspace.mention("help", channel=channel_of(name))
        case ["report"]:
            await workspace.command(f"/report data-analysis {text}", channel=channel_of(name))
        case ["behind", other]:
            await holds.reached(other, workspace)
            thread = await until(lambda: opened.get(other))  # Its run may be held before Slack has the ack.
            await workspace.mention(text, user=BEN, thread=thread)
        case ["alert"]:
            await workspace.say(text, user="U0MONITOR", channel=channel_of(name))
        case ["alert", "behind", other]:
            await holds.reached(other, workspace)
            await workspace.say(text, user="U0MONITOR", channel=channel_of(other))
        case ["mute"]:
            await workspace.command(f"/dayshift mute {name} 7d plum", channel=channel_of(name))
        case ["webhook"]:
            bearer = {"Authorization": f"Bearer {HOOK_SECRET}"}
            assert await post(port, name, '{"tag": "quince"}', bearer) == 202
    for label in story.clicked:
        await scene.press(name, label)
    if story.first_approver:
        card = await scene.offering(name, "Approve")
        await workspace.click("Approve", card, user=story.first_approver)
        await workspace.until(lambda: "Approved by" in content(card), "a first approval", PATIENCE)
    if story.hold:
        await holds.reached(name, workspace)
    elif story.to_click:
        await scene.offering(name, story.to_click[0])


async def record(folder, database, target):
    holds, opened, bought, time = Holds(), {}, [], [NINE - timedelta(hours=1)]

    async def has(rows):
        await workspace.until(lambda: database.column(f"SELECT 1 FROM {rows}"), rows, PATIENCE)

    def is_at_rest():
        """Otherwise the model or Slack could be ahead of the dump."""
        return all(map(holds.keeps, database.column(UNFINISHED)))

    async def play(asked):
        turn, reply = turn_for(asked)
        if turn == "steering 0":
            thread = await until(lambda: opened.get("steering"))
            said = await workspace.mention("Make it purple", thread=thread)
            await has(f"runs WHERE id LIKE '%{said.ts}'")
        bought.append(turn)
        return reply

    async with (
        StrictModel() as model,
        open_workspace() as workspace,
        open_provider(random.choice(PORTS)) as provider,
    ):
        model.default, scene = play, Scene(workspace, provider)
        scene.set(TOLD, folder)
        workspace.state.trigger_seconds = PATIENCE  # All the stories begin at once.
        workspace.fail(
            "chat.*", "restricted_action", times=999, when=lambda a: "Finished undelivered" in str(a)
        )
        workspace.fail(
            "conversations.history", "invalid_auth", when=lambda a: channel_of("retried") in str(a)
        )
        settings = {"slack": {"port": 0, "api_url": workspace.api_url}, "model": {"history_tokens": 3500}}
        config = make_config(folder, model, database_url=database.url, **settings, **scene.settings)
        # Past the setting's limit, so that the cards are open on any later date.
        lasting = config.approvals.model_copy(update={"expire_hours": 24 * 365 * 200})
        config = config.model_copy(update={"approvals": lasting})
        with (
            patch.object(DBOS, "run_step_async", holds.run_step),
            patch.object(WaitPause, "expiry", Question.expiry),
            patch("socket.gethostname", lambda: "recorder"),
            patch.dict(os.environ, SECRET_KEY),
        ):
            async with serving(config, workspace.environ, clock=lambda: time[0]) as bot:
                await share_an_account(scene, bot)
                await asyncio.gather(*(begin(name, scene, bot.slack.port, opened, holds) for name in TOLD))
                await has("schedules WHERE name = 'quiet'")
                time[0] = NINE
                await asyncio.gather(*(holds.reached(name, workspace) for name in holds.left))
                await asyncio.gather(*(has(story.stored) for story in TOLD.values() if story.stored))
                await workspace.until(is_at_rest, "the end of every workflow that is not held", PATIENCE)
                facts = {
                    "stories": list(TOLD),
                    "steps": step_names(),
                    "bought": sorted(bought),
                    "writes": received_writes(folder),
                    "provider": remembered_by(provider),
                }
                save(database.dump(), config.data_dir, workspace, facts, target)


async def share_an_account(scene, bot):
    team = bot.services.gate.catalogue.toolsets["team"]
    address = scene.provider.consent(await team.sign_in.link("shared", ADMIN), "team")
    await team.sign_in.finish("shared", ADMIN, address)
    team.sign_in_changed("shared")
    await until(team.list, PATIENCE)


def step_names():
    """Those written out in the source, and those of the actions that are a step."""
    names = set()
    for file in [*ROOT.glob("agents/**/*.py"), *ROOT.glob("bot/**/*.py")]:
        names.update(re.findall(r'(?:steps\.(?:run|wait)\(\s*|tool_name = )"([^"]+)"', file.read_text()))
    return sorted(names - {"delegate", "skip_post"})


def save(dump, data, workspace, facts, target):
    messages = [
        {"user": message.user.id} | {key: getattr(message, key) for key in MESSAGE}
        for message in workspace.state.messages
        if not message.only_for
    ]
    pickles = [base64.b64decode(found).decode("latin-1") for found in re.findall(r"'(gAS[\w+/=]+)'", dump)]
    for path in (data.parent, ROOT, sys.prefix):
        assert not any(str(path) in text for text in [dump, str(messages), *pickles]), f"{path} is stored"
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir()
    (target / "dayshift.sql.gz").write_bytes(gzip.compress(dump.encode(), mtime=0))
    (target / "slack.jsonl").write_text("".join(json.dumps(message) + "\n" for message in messages))
    (target / "facts.json").write_text(json.dumps(facts, indent=1) + "\n")
    for file in [*data.glob("workspaces/*/inputs/*"), *data.glob("workspaces/*/outputs/*")]:
        kept = target / file.relative_to(data)
        kept.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, kept)


async def main():
    # Not the installed version, which lags behind until the next install.
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    target = Path(__file__).with_name(version)
    if target.exists() and sys.argv[1:] != ["--again"]:
        sys.exit(f"{version} is recorded. Raise the version, or add --again if it is not yet released.")
    with tempfile.TemporaryDirectory() as scratch:
        await record(Path(scratch), Sqlite(Path(scratch)), target)
    with tempfile.TemporaryDirectory() as scratch, running_postgres() as server:
        database = Postgres(server.new_database())
        await record(Path(scratch), database, target.with_name(f"{version}-postgres"))
    print(f"Recorded {version}. Check it with `pytest tests/releases`.")


if __name__ == "__main__":
    asyncio.run(main())
