"""Replicas under load while things break. The seed fixes the requests and the faults, but not their timing."""

import asyncio
import itertools
import json
import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from bot.playground.model import code, fail, say, use
from bot.playground.prompt import Prompt
from bot.playground.slack.workspace import BEN, open_workspace
from tests.harness import settings_for, until
from tests.model.strict import StrictModel
from tests.processes import Serving
from tests.replicas.disk import small_disk
from tests.replicas.postgres import query
from tests.replicas.verdict import ESSAY_TOKENS, PRICE, judge, keep_evidence

KINDS = ("read", "write", "plan", "essay")
CELLS = {
    "read": "from tools.sample import list_tickers\nlist_tickers()\nprint('found', {number} * 7)",
    "write": "from tools.sample import create_issue\ncreate_issue('job {number}')",
    "plan": "import time\nfrom tools.sample import create_issue\n"
    "for part in 'ab':\n    create_issue('job {number}' + part)\n    time.sleep(1)",
}
TICK = (
    "import uuid\nfrom tools.sample import create_issue\n"
    "print(create_issue('tick ' + uuid.uuid4().hex)['title'])"
)
FULL_DATABASE = """
CREATE TABLE disk_is_full ();
CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
    IF EXISTS (SELECT FROM public.disk_is_full) THEN RAISE disk_full USING MESSAGE = 'No space left'; END IF;
    RETURN NULL;
END $$
"""
"""Postgres's own error for it. On a disk that is really full it may also crash, which is another fault here."""


@dataclass(frozen=True)
class Size:
    mentions: int
    kills: int
    schedules: int
    seconds: float
    """The mentions and the faults are spread over this long."""
    dead_after_seconds: float = 30
    full_disk_seconds: float = 15
    refusal_seconds: float = 10
    model_outage_seconds: float = 60
    replicas: int = 3
    patience: float = 600


async def play(folder, postgres, size, seed):
    """Raises AssertionError for a broken promise, and otherwise returns what happened."""
    async with StrictModel() as model, open_workspace() as workspace:
        with small_disk(folder / ".dayshift", megabytes=128) as disk:
            chaos = Chaos(folder, postgres, disk, size, seed, model, workspace)
            try:
                try:
                    await chaos.run()
                finally:
                    for replica in chaos.started:
                        await replica.kill()
                await until(lambda: not sandboxes_under(folder))
                return judge(chaos)
            except BaseException as error:
                error.add_note(f"The unanswered runs and the logs are in {keep_evidence(chaos)}")
                raise


class Chaos:
    def __init__(self, folder, postgres, disk, size, seed, model, workspace):
        self.disk, self.starting = disk, asyncio.Lock()
        self.folder, self.postgres, self.size, self.seed = folder, postgres, size, seed
        self.model, self.workspace, self.url = model, workspace, postgres.new_database()
        self.started, self.mentions, self.takeovers = [], {}, []
        self.attempts, self.overloads, self.saw_sandbox = Counter(), 0, False
        self.ceiling = max(3, size.mentions // 8) * ESSAY_TOKENS * PRICE
        """For each user. Ben asks for all the essays, which would cost more."""
        self.outage, self.back_at, self.numbers = asyncio.Lock(), 0, itertools.count()

    async def run(self):
        size, dice = self.size, Random(self.seed)
        self._set_up(dice)
        for replica in [await self._start() for _ in range(size.replicas)]:
            await replica.ready(size.patience)
        await self._query(FULL_DATABASE)
        tables = "SELECT schemaname || '.' || tablename FROM pg_tables WHERE schemaname IN ('public', 'dbos')"
        for table in {name for [name] in await self._query(tables)} - {"public.disk_is_full"}:
            await self._query(
                f"CREATE TRIGGER refuse BEFORE INSERT OR UPDATE ON {table} EXECUTE FUNCTION refuse()"
            )
        kinds = [KINDS[number % len(KINDS)] for number in range(size.mentions)]
        dice.shuffle(kinds)
        acts = [
            *(self._ask(number, kind) for number, kind in enumerate(kinds)),
            *(self._bring_due(f"job-{number}") for number in range(size.schedules)),
        ]
        faults = [*(self._kill(dice.random()) for _ in range(size.kills)), self._restart_postgres()]
        dice.shuffle(faults)
        async with asyncio.TaskGroup() as group:
            for fault in (self._fill_disks(), self._refuse_in_slack(), self._take_the_model_out()):
                group.create_task(after(dice.uniform(0.1, 0.7) * size.seconds, fault))
            for act in acts:
                group.create_task(after(dice.uniform(0, size.seconds), act))
            for number, fault in enumerate(faults):
                group.create_task(after(size.seconds * (number + dice.random()) / (len(faults) + 1), fault))
        self._write_schedules(enabled=False)
        busy = (
            "SELECT name FROM schedules WHERE (schedule->>'enabled')::bool "
            "UNION SELECT id FROM ticks WHERE status IN ('due', 'fired') "
            "UNION SELECT id FROM line UNION SELECT id FROM undelivered "
            "UNION SELECT workflow_uuid FROM dbos.workflow_status WHERE status IN ('PENDING', 'ENQUEUED')"
        )
        await self._until_none(busy)
        # The last is killed, so that its sandboxes must end unasked.
        *leaving, last = self._living()
        for replica in leaving:
            replica.process.terminate()
        codes = [await replica.process.wait() for replica in leaving]
        assert set(codes) <= {0, -signal.SIGTERM}, "one that is still starting has no handler yet"
        await last.kill()

    def _set_up(self, dice):
        self.model.default = self._turn
        limits = Random(dice.random())
        for methods in ("chat.*", "conversations.replies"):
            self.workspace.fail(methods, "429", times=float("inf"), when=lambda _: limits.random() < 0.05)
        self.workspace.events.retry_delays = [times * self.size.dead_after_seconds for times in (0, 2, 10)]
        self.timezone = "UTC" if datetime.now(UTC).hour < 22 else "Asia/Tokyo"  # No new day, no new ceiling.
        self.ticks_channel = self.workspace.add_channel("ticks")
        (self.folder / "tick.py").write_text(TICK)
        self._write_schedules(enabled=True)

    def _write_config(self, number):
        """Each replacement starts with other settings than those under which the runs that it takes began."""
        changes = max(0, number + 1 - self.size.replicas)
        plenty = dict.fromkeys(["run", "channel_daily", "total_daily", "total_monthly"], 1000 + changes)
        settings = settings_for(
            self.folder,
            self.model,
            sample=True,
            database_url=self.url,
            timezone=self.timezone,
            limits={"steps": 30 - changes % 20, "seconds": 900 + changes, "subagents": 1 + changes % 3},
            approvals={"expire_hours": 24 + changes, "plan_channels": [self.ticks_channel] * (changes % 2)},
            tools={"sample.list_tickers": {"price": 0.001}} if changes % 2 else {},
            slack={"port": 0, "api_url": self.workspace.api_url},
            model={"price": {"input": 0, "output": PRICE}, "max_output_tokens": ESSAY_TOKENS},
            budgets={**plenty, "user_daily": self.ceiling / 1e6},
            replicas={"dead_after_seconds": self.size.dead_after_seconds},
        )
        self._replace("dayshift.yaml", settings)

    def _replace(self, name, settings):
        (draft := self.folder / "draft.yaml").write_text(json.dumps(settings))
        draft.replace(self.folder / name)

    def _write_schedules(self, enabled):
        usual = {"cron": "* * * * *", "channel": "#ticks", "script": "tick.py", "enabled": enabled}
        entries = [
            {"name": f"job-{number}", "allow": {"sample.create_issue": 5}, **usual}
            for number in range(self.size.schedules)
        ]
        self._replace("schedules.yaml", {"schedules": entries})

    async def _turn(self, asked):
        self.saw_sandbox = self.saw_sandbox or bool(sandboxes_under(self.folder))
        _, kind, number = Prompt.of(asked).words.split()  # The rest of the prompt may quote other requests.
        turn = sum(message["role"] == "assistant" for message in asked.body["messages"])
        self.attempts[number, turn] += 1
        dice = Random(f"{self.seed} {number} {turn} {self.attempts[number, turn]}")
        await asyncio.sleep(dice.uniform(0.1, 1))
        if self.attempts[number, turn] == 1 and dice.random() < 0.15:
            self.overloads += 1
            return fail(529, retry_after=0.2)
        if kind == "essay":
            return replace(say("An essay."), usage={"output": ESSAY_TOKENS})
        # The allowance is wider than the need, so that it would not hide a repeat.
        plan = use("propose_plan", summary="File two", steps=["File"], allow={"sample.create_issue": 10})
        turns = [*([plan] if kind == "plan" else []), code(CELLS[kind].format(number=number))]
        return turns[turn] if turn < len(turns) else say(asked.last)

    async def _ask(self, number, kind):
        workspace = self.workspace
        user = BEN if kind == "essay" else workspace.add_user(f"Person {number}")
        mention = await workspace.mention(f"Do {kind} {number}", user=user)
        self.mentions[number] = kind, mention

        first = await self._reply(mention, "card", "answer")
        if kind in ("write", "plan") and first.kind == "dayshift_card":
            card, clicks = replace(first), 0  # As it was first seen, with its buttons.
            while clicks < 2:
                clicks += (await workspace.click("Approve", card, user=user)).acked
                await asyncio.sleep(0.5)
            await self._reply(mention, "answer")

    async def _reply(self, mention, *kinds):
        deadline = time.monotonic() + self.size.patience
        while not (found := [reply for kind in kinds for reply in self.workspace.replies(mention, kind)]):
            assert time.monotonic() < deadline, self.workspace.render(mention)
            await asyncio.sleep(0.5)
        return found[0]

    async def _bring_due(self, name):
        """Spares the wait for the next minute: every replica finds that a tick has just been missed."""
        await self._query("UPDATE schedules SET cursor = cursor - interval '1 minute' WHERE name = %s", name)

    async def _kill(self, chance):
        """Kill a replica that has runs under way, if one has soon, and start another."""
        working = "SELECT DISTINCT executor_id FROM dbos.workflow_status WHERE status = 'PENDING' ORDER BY 1"
        for _ in range(50):
            ids, living = [id for [id] in await self._query(working)], self._living()
            if busy := [each for each in living if any(f"-{each.process.pid}-" in id for id in ids)]:
                break
            await asyncio.sleep(0.1)
        victim, killed_at = (busy or living)[int(chance * len(busy or living))], time.monotonic()
        async with self.starting:
            await victim.kill()
            await self._start()
        if busy:
            left = "SELECT 1 FROM dbos.workflow_status WHERE status = 'PENDING' AND executor_id LIKE %s"
            await self._until_none(left, f"%-{victim.process.pid}-%")
            self.takeovers.append(time.monotonic() - max(killed_at, self.back_at))

    async def _restart_postgres(self):
        async with self.outage:
            await asyncio.to_thread(self.postgres.crash)
            try:
                await asyncio.sleep(self.size.dead_after_seconds + 1)  # Long enough for all to look dead.
            finally:
                await asyncio.to_thread(self.postgres.start)
            self.back_at = time.monotonic()
        await self._supervise()

    async def _fill_disks(self):
        """That of `data_dir`, and that of the database."""
        await self._query("INSERT INTO disk_is_full DEFAULT VALUES")
        with self.disk.full():
            await asyncio.sleep(self.size.full_disk_seconds)
        await self._query("DELETE FROM disk_is_full")
        self.back_at = time.monotonic()
        await self._supervise()

    async def _refuse_in_slack(self):
        refusal = self.workspace.refuse("invalid_auth")
        calls = self.workspace.server.calls
        await until(lambda: any(call.error == "invalid_auth" for call in calls), self.size.patience)
        await asyncio.sleep(self.size.refusal_seconds)
        refusal.times = 0
        await self._supervise()

    async def _take_the_model_out(self):
        self.model.go_out()
        await until(lambda: self.model.turned_away, self.size.patience)
        await asyncio.sleep(self.size.model_outage_seconds)
        self.model.come_back()

    async def _supervise(self):
        """One that was starting has said that it has no database, or no Slack. Start it again."""
        for replica in self._living():
            await until(
                lambda replica=replica: replica.port or replica.process.returncode is not None,
                self.size.patience,
            )
        async with self.starting:
            while len(self._living()) < self.size.replicas:
                await self._start()

    async def _start(self):
        self._write_config(number := next(self.numbers))
        log, within = self.folder / f"serve-{number}.log", self.disk.enter(self.folder)
        self.started.append(await Serving.start(self.folder, self.workspace.environ, log, within))
        return self.started[-1]

    def _living(self):
        return [replica for replica in self.started if replica.process.returncode is None]

    async def _query(self, statement, *parameters):
        async with self.outage:
            return await asyncio.to_thread(query, self.url, statement, *parameters)

    async def _until_none(self, statement, *parameters):
        deadline = time.monotonic() + self.size.patience
        while rows := await self._query(statement, *parameters):
            assert time.monotonic() < deadline, f"still there: {rows}"
            await asyncio.sleep(0.3)


async def after(seconds, work):
    await asyncio.sleep(seconds)
    await work


def sandboxes_under(folder):
    """The processes that have a workspace in `folder` mounted. A jail ends with its first process."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with suppress(OSError):
            if str(folder / ".dayshift/workspaces").encode() in path.read_bytes():
                found.append(path.parent.name)
    return found
