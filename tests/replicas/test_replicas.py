import asyncio
import json
import signal

import aiohttp
import pytest

from agents.budget.ledger import Ledger
from agents.budget.settings import BudgetSettings
from agents.durable.replicas import Replica
from agents.types import Caller, SetupError
from bot.app import serving
from bot.playground.model import code, say, use
from bot.playground.slack.render import content
from bot.playground.slack.workspace import BEN
from tests.harness import make_config, received_writes, until
from tests.processes import dayshift, write_config
from tests.replicas.postgres import query

ON_SQLITE = pytest.mark.parametrize("database_url", [None], ids=["sqlite"])


def once_set(event, reply):
    async def turn(asked):
        await event.wait()
        return reply

    return turn


async def health(port):
    async with aiohttp.ClientSession() as session, session.get(f"http://127.0.0.1:{port}/healthz") as reply:
        return reply.status


async def test_sigterm_finishes_what_it_can_takes_nothing_new_and_hands_over_the_rest(
    serve_process, serve, workspace, model, database_url
):
    never_dead = {"drain_seconds": 3600, "dead_after_seconds": 3600}
    leaving = await serve_process(replicas=never_dead)
    assert await health(leaving.port) == 200
    finish = asyncio.Event()
    model.script(once_set(finish, say("Finished.")), once_set(asyncio.Event(), None))
    model.default = say("Carried on.")
    short = await workspace.mention("Short")
    await model.wait_for(1)
    long = await workspace.mention("Long")
    await model.wait_for(2)
    queued = await workspace.mention("Queued", thread=short, user=BEN)

    leaving.process.terminate()
    await until(lambda: not workspace.events.sockets)
    assert await health(leaving.port) == 503
    finish.set()
    assert "Finished." in content(await workspace.answer(short))
    waiting = "SELECT status FROM dbos.workflow_status ORDER BY created_at"
    await until(lambda: query(database_url, waiting)[0] == ("SUCCESS",))
    await serve(replicas={"dead_after_seconds": 3})
    await until(lambda: len(workspace.replies(queued, "answer")) == 2)
    assert not workspace.replies(long, "answer")

    leaving.process.terminate()
    assert await leaving.process.wait() == 0
    assert "Carried on." in content(await workspace.answer(long))
    owners = query(database_url, "SELECT executor_id FROM dbos.workflow_status ORDER BY created_at")
    assert owners[0] != owners[1] == owners[2]


@pytest.mark.slow
@ON_SQLITE
async def test_a_run_that_outlasts_the_drain_goes_on_at_the_next_start(serve, workspace, model):
    bot = await serve(replicas={"drain_seconds": 0.1})
    model.script(once_set(asyncio.Event(), None), say("Carried on."))
    mention = await workspace.mention("Go")
    await model.wait_for(1)
    await bot.drain()
    await serve()
    assert "Carried on." in content(await workspace.answer(mention))


async def test_a_frozen_replica_loses_its_run_and_its_hold_and_exits_when_it_wakes(
    serve_process, serve, workspace, model, database_url, tmp_path
):
    settings = {"sample": True, "replicas": {"dead_after_seconds": 3}}
    frozen = await serve_process(**settings)
    write, wake = code("from tools.sample import create_issue\ncreate_issue('Once')"), asyncio.Event()
    plan = use("propose_plan", summary="File it", steps=["File"], allow={"sample.create_issue": 5})
    model.script(plan, once_set(wake, write), write, say("Filed."))
    mention = await workspace.mention("File it")
    await workspace.click("Approve", await workspace.card(mention))
    await model.wait_for(2)
    [(hold, amount)] = query(database_url, "SELECT id, amount FROM holds WHERE cost IS NULL")

    frozen.process.send_signal(signal.SIGSTOP)
    wake.set()
    await serve(**settings)
    assert "Filed." in content(await workspace.answer(mention, seconds=60))
    frozen.process.send_signal(signal.SIGCONT)
    assert await frozen.process.wait() == 1 and "declared dead" in frozen.log.read_text()
    assert query(database_url, "SELECT cost FROM holds WHERE id = %s", hold) == [(amount,)]
    assert len(received_writes(tmp_path)) == len(workspace.replies(mention, "answer")) == 1


async def test_a_thread_that_was_with_another_replica_gets_no_stale_variables(start, model):
    bot, look = await start(), code("print(globals().get('total', 'gone'))")
    model.default = lambda asked: say(asked.last)
    model.script(code("total = 41"))
    await bot.ask("Set it")
    model.script(look)
    assert (await bot.ask("Look")).answer == "41"
    await bot.services.records.enter("t", "another replica")
    model.script(look)
    answer = (await bot.ask("Look again")).answer
    assert "new kernel" in answer and answer.endswith("gone")


async def test_a_replica_beside_a_live_one_takes_nothing_of_it(start, database):
    peer, payer = Replica(database, 60), Caller(run_id="r", user="u", channel="c")
    ledger = Ledger(database, BudgetSettings(), "UTC", peer.id)
    async with peer.alive():
        hold = await ledger.hold(payer, "model", 1000)
        await start(replicas={"dead_after_seconds": 3})
        beats = set()
        others = "SELECT dead_at FROM replicas WHERE id <> %s"
        url = str(database.engine.url).replace("+psycopg", "")
        await until(lambda: beats.update(query(url, others, peer.id)) or len(beats) > 8)
        await ledger.settle(hold, 10)
    assert await ledger.cost("r") == 10


async def test_an_outage_of_the_database_makes_nobody_dead(start, postgres, database_url):
    await start(replicas={"dead_after_seconds": 6})
    [(own,)], beats = query(database_url, "SELECT id FROM replicas"), set()
    own_row = "SELECT dead_at FROM replicas WHERE id = %s"
    await until(lambda: beats.update(query(database_url, own_row, own)) or len(beats) > 7)
    query(database_url, "INSERT INTO replicas VALUES ('peer', (now() + '3s') AT TIME ZONE 'UTC')")
    postgres.crash()
    await asyncio.sleep(3.5)  # The length of the outage.
    await asyncio.to_thread(postgres.start)
    beats = set()
    await until(lambda: beats.update(query(database_url, own_row, own)) or len(beats) > 2)
    assert query(database_url, own_row, "peer")
    await until(lambda: not query(database_url, own_row, "peer"))


@ON_SQLITE
async def test_a_second_serve_on_one_sqlite_file_is_refused_from_any_data_dir(
    serve, workspace, model, tmp_path
):
    await serve()
    (tmp_path / "link.db").symlink_to(tmp_path / ".dayshift/dayshift.db")
    for settings in ({}, {"data_dir": "other", "database_url": "sqlite:///link.db"}):
        slack = {"port": 0, "api_url": workspace.api_url}
        with pytest.raises(SetupError, match=r"Another `dayshift serve` is using .*dayshift\.db.*Postgres"):
            async with serving(make_config(tmp_path, model, slack=slack, **settings), workspace.environ):
                pass


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.parametrize("database_url", [None], ids=[pytest.HIDDEN_PARAM])
@pytest.mark.slow
async def test_ask_works_beside_serve_and_takes_none_of_its_runs(
    request, serve, workspace, model, tmp_path, kind
):
    settings = {"database_url": request.getfixturevalue("postgres_url")} if kind == "postgres" else {}
    await serve(**settings)
    finish = asyncio.Event()
    model.script(once_set(finish, say("For Slack.")), say("For the terminal."))
    mention = await workspace.mention("Go")
    await model.wait_for(1)
    write_config(tmp_path, model, **settings)
    asked = await dayshift(tmp_path, "ask", "Hello", "--json")
    assert json.loads(asked.out)["answer"] == "For the terminal.", asked.err
    finish.set()
    assert "For Slack." in content(await workspace.answer(mention)) and len(model.asked) == 2
