"""A script pauses, and goes on by running again from the top."""

import json
import math
import textwrap

import pytest

from agents.scripts import record
from agents.store.tables import script_events
from tests.harness import until

LONG = 3600


def script(source):
    return "from tools import ops, run, ToolError\n" + textwrap.dedent(source)


def kernels(bot):
    return [slot for slot in bot.services.sandboxes._slots.values() if not slot.sandbox.is_fresh]


async def test_the_use_of_a_result_pauses_at_a_card_and_goes_on_with_the_real_one(bot, ops, reads):
    source = """
        servers = ops.list_servers()
        print("Found", len(servers))
        done = [ops.deploy(server["name"], body={"version": "1.5"}) for server in servers[:2]]
        copy = ops.deploy("web-8", body={"version": f"after-{done[0]['previous']}"})
        if done[1]["previous"] == "1.4":
            print(type(copy).__name__, copy["version"], ops.get_server("web-1")["version"])
        """
    card = await bot.ask(script=script(source))
    assert (card.answer, len(card.card.writes), ops.changes, kernels(bot)) == ("", 3, [], [])
    done = await bot.decide(card)
    assert (done.status, done.answer) == ("done", "Found 8\ndict after-1.4 1.5")
    assert (len(ops.changes), reads) == (3, ["/servers", "/servers/web-1"])
    with bot.services.records.database.engine.connect() as db:
        assert db.execute(script_events.select()).all() == []


@pytest.mark.slow
async def test_the_clock_chance_and_files_are_as_they_were_and_nothing_runs_at_the_pause(start, bot, ops):
    source = """
        import datetime, json, random, secrets, time, uuid
        import numpy, pandas
        began, stopwatch = time.time(), time.monotonic()
        seen = [began, str(datetime.datetime.now()), str(pandas.Timestamp.now()), random.random(), str(uuid.uuid4())]
        seen += [secrets.token_hex(4), numpy.random.rand(), numpy.random.default_rng().random(), list({"a", "b", "c", "d"})]
        with open("outputs/log.txt", "a") as log:
            print("once", file=log)
        run.approve("Go", allow={"ops.deploy": 2})
        try:
            ops.deploy("web-1", body={"version": json.dumps(seen)})
            run.wait(3600)
        finally:
            ops.deploy("web-2", body={"version": "last"})
        print(json.dumps([seen, time.time() - began, time.monotonic() - stopwatch]))
        """
    waiting = await bot.decide(await bot.ask(script=script(source)))
    assert (waiting.status, waiting.files, len(ops.changes)) == ("waiting", [], 1)
    bot = await start(apis={"ops": ops.settings})
    done = await bot.decide(waiting)
    seen, by_clock, by_stopwatch = json.loads(done.answer)
    assert seen == json.loads(ops.versions["web-1"])
    assert by_clock > 0.1 and math.isclose(by_clock, by_stopwatch, abs_tol=0.1)
    assert ([file.read_text() for file in done.files], len(ops.changes)) == (["once\n"], 2)


@pytest.mark.slow
async def test_a_short_wait_ends_by_itself_and_counts_towards_no_limit(start, ops):
    bot = await start(limits={"seconds": 0.001})
    waiting = await bot.ask(script="import time\nbegan = time.time()\ntools.run.wait(1)\ntime.time() - began")
    assert (waiting.card.kind, waiting.card.summary) == ("wait", "Waiting 1 second")
    assert float((await bot.outcome(waiting.run_id)).answer) >= 1


@pytest.mark.slow
async def test_wait_until_keeps_only_its_last_look_and_tells_nobody_of_the_others(bot, ops, reads):
    ops.healthy_at["api"] = math.inf
    source = """
        print(len(ops.list_servers()))
        def look():
            service = ops.get_service("api")
            print("healthy:", service["healthy"])
            return service["healthy"] and service
        print(run.wait_until(look, every=1, timeout=3600)["name"])
        run.wait(3600)
        """
    waiting = await bot.ask(script=script(source))
    shown = len(bot.view.shown)
    await until(lambda: reads.count("/services/api") == 3)
    assert (len(bot.view.outcomes), len(bot.view.shown)) == (1, shown)
    ops.healthy_at["api"] = 0
    later = await bot.outcome(waiting.run_id)
    looks = reads.count("/services/api")
    done = await bot.decide(later)
    assert done.answer == "8\nhealthy: True\napi"
    assert (reads.count("/servers"), reads.count("/services/api"), done.receipt.tool_calls) == (1, looks, 3)


@pytest.mark.slow
async def test_a_tool_that_fails_is_not_yet_and_the_timeout_can_be_caught(bot, ops):
    source = """
        try:
            run.wait_until(lambda: ops.get_server("web-9"), timeout=1)
        except TimeoutError as error:
            print(error, "|", error.__cause__)
        run.wait(3600)
        """
    waiting = await bot.ask(script=script(source))
    assert "There is no web-9" in waiting.card.question.problem
    later = await bot.outcome(waiting.run_id)
    ops.versions["web-9"] = "1.4"  # The last look stands, whatever has happened since.
    done = await bot.decide(later)
    assert done.answer.startswith("It was still not true after 1 seconds. |") and "no web-9" in done.answer


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('run.wait_until(lambda: ops.restart("api"))', "may only read, and it called `ops.restart`"),
        ("run.wait_until(lambda: run.wait(5))", "may only read, and it called `tools.run.wait`"),
        ("run.wait(8 * 86400)", "at most seven days"),
        ('run.wait("10m")', "a number of seconds"),
        ('run.wait_until(ops.get_service("api")["healthy"])', "takes a function"),
        ('run.approve("Go", allow={"ops.restrat": 1})', "Did you mean ops.restart?"),
    ],
)
async def test_a_mistake_with_a_pause_fails_at_once(bot, ops, line, said):
    outcome = await bot.ask(script=script(line))
    assert (outcome.status, ops.changes) == ("failed", []) and said in outcome.answer


@pytest.mark.slow
async def test_a_write_that_fails_raises_at_its_own_line_and_what_followed_it_is_decided_afresh(bot, ops):
    source = """
        ops.deploy("web-1", body={"version": "1.5"})
        try:
            ops.deploy("web-99", body={"version": "1.5"})
            ops.deploy("web-2", body={"version": "1.5"})
        except ToolError:
            ops.deploy("web-1", body={"version": "1.4"})
        run.wait(3600)
        print("Over")
        """
    undo = await bot.decide(await bot.ask(script=script(source)))
    assert "**Failed:** `ops.deploy`" in undo.answer
    assert [write.arguments["body"] for write in undo.card.writes] == [{"version": "1.4"}]
    done = await bot.decide(await bot.decide(undo))
    assert (done.answer, ops.changes) == ("Over", [("deploy", "web-1", "1.5"), ("deploy", "web-1", "1.4")])


async def test_a_runbook_that_fails_names_its_line_and_the_writes_that_were_sent(bot, ops, runbook):
    runbook(
        "two",
        """\
        def main():
            tools.ops.restart("api")
            print("Restarted.")
            tools.ops.deploy("web-99", body={"version": "1.5"})
        """,
    )
    failed = await bot.decide(await bot.ask("run two"))
    assert failed.status == "failed" and failed.answer.startswith("The runbook `two` failed.")
    assert failed.answer.count("There is no web-99") == 1 and "It had printed:\n\nRestarted." in failed.answer
    assert 'Line 4, in main: tools.ops.deploy("web-99"' in failed.answer
    assert failed.answer.endswith('This run had sent 1 write.\n- `ops.restart` with `{"name": "api"}`')


async def test_a_row_that_is_left_out_stays_out_and_a_read_after_the_last_write_is_fresh(bot, ops, runbook):
    runbook(
        "both",
        """\
        def main():
            for name in ("web-1", "web-2"):
                print(tools.ops.deploy(name, body={"version": "1.5"})["previous"])
            print([server["version"] for server in tools.ops.list_servers()[:2]])
        """,
    )
    card = await bot.ask("run both")
    done = await bot.decide(card, leave_out=[card.card.writes[0].number])
    assert (done.answer, ops.changes) == ("(not sent)\n1.4\n['1.4', '1.5']", [("deploy", "web-2", "1.5")])


async def test_a_script_that_takes_another_path_stops_before_it_sends_more(bot, ops):
    source = """
        import pathlib
        mark = pathlib.Path("inputs/mark")
        run.approve("Go", allow={"ops.deploy": 5})
        ops.deploy("web-2" if mark.exists() else "web-1", body={"version": "1.5"})
        mark.touch()
        run.wait(3600)
        """
    stopped = await bot.decide(await bot.decide(await bot.ask(script=script(source))))
    assert stopped.cause == "script: another path" and "came to a write to `ops.deploy`" in stopped.answer
    assert ops.changes == [("deploy", "web-1", "1.5")]


async def test_calls_side_by_side_are_answered_from_the_record_in_any_order(bot, ops, reads):
    source = """
        names = [f"web-{n}" for n in range(1, 9)]
        before = ops.get_server.map(names)
        run.approve("Go", allow={"ops.deploy": 8})
        done = ops.deploy.map([{"name": each["name"], "body": {"version": "1.5"}} for each in before])
        run.wait(3600)
        print([each["name"] for each in done] == names)
        """
    done = await bot.decide(await bot.decide(await bot.ask(script=script(source))))
    assert (done.answer, len(reads), len(ops.changes)) == ("True", 8, 8)


async def test_too_much_to_keep_stops_only_a_script_that_pauses(bot, monkeypatch):
    monkeypatch.setattr(record, "MAX_MB", 0)
    assert (await bot.ask(script=script("len(ops.list_servers())"))).answer == "8"
    refused = await bot.ask(script=script("ops.list_servers()\nrun.wait(5)"))
    assert refused.status == "failed" and "read it after the last pause" in refused.answer


async def test_stop_ends_a_wait_and_shows_what_was_printed_and_sent(bot, ops):
    source = 'ops.restart("api")\nprint("Restarted.")\nrun.wait(3600)\nops.restart("worker")'
    waiting = await bot.decide(await bot.ask(script=script(source)))
    assert "Only the person who asked" in await bot.runs.check_now(waiting.run_id, "ben", admin=False)
    assert await bot.runs.stop(waiting.run_id, "ana", admin=False) == "Stopping."
    stopped = await bot.outcome(waiting.run_id)
    assert stopped.answer.startswith("Restarted.\n\nStopped.\n\nThis run had sent 1 write.")
    assert ops.changes == [("restart", "api")]


async def test_a_wait_outlasts_a_pause_of_dayshift(bot):
    waiting = await bot.ask(script="tools.run.wait(3600)\nprint('Over')")
    await bot.services.switches.pause("admin")
    await bot.runs.expire(waiting.card)
    assert (await bot.runs.card(waiting.card.id)).decision is None
    await bot.services.switches.resume()
    await bot.runs.expire(waiting.card)
    assert (await bot.outcome(waiting.run_id)).answer == "Over"


async def test_a_script_does_not_go_on_with_what_its_requester_may_no_longer_read(start, bot, ops):
    waiting = await bot.ask(script=script("servers = ops.list_servers()\nrun.wait(3600)\nprint(servers)"))
    bot = await start(apis={"ops": ops.settings}, tools={"ops.*": {"users": ["ben"]}})
    stopped = await bot.decide(waiting)
    assert stopped.answer == "I stopped the script: what it had read is limited to other users."


async def test_a_rehearsal_skips_the_waits_and_ends_where_it_needs_a_result(bot, ops):
    source = (
        'run.approve("Go")\nrun.wait(3600)\nprint("Here")\nif ops.restart("api")["job"]:\n    print("Not")'
    )
    outcome = await bot.ask(script=script(source), rehearsal=True)
    assert (
        outcome.answer
        == "Here\n\n(The rehearsal ends here, because the next line needs the result of a write.)"
    )
    assert (outcome.status, ops.changes) == ("done", [])
