"""The model waits, starts runbooks and saves them."""

import math

import pytest

from agents.actions import code as code_action
from bot.playground.model import code, say, use
from tests.harness import until
from tests.runs.turns import repeat

HEALTHY = 'service = tools.ops.get_service("api")\nprint(service)\nservice["healthy"]'
COUNT = '''\
def main(version: str = "1.4"):
    """Count the servers that run a version."""
    print(sum(server["version"] == version for server in tools.ops.list_servers()), "servers")
'''


@pytest.mark.slow
async def test_restart_wait_until_healthy_and_check_again_takes_one_card_and_four_calls(
    bot, model, ops, reads
):
    ops.start_seconds = math.inf
    model.script(
        code('tools.ops.restart("api")'),
        use("wait", seconds=300, until=HEALTHY, every=1, title="Waiting for the API"),
        use("wait", seconds=600, until=HEALTHY, every=600),
        repeat,
    )
    waiting = await bot.decide(await bot.ask("Restart the API, wait until it is healthy, and check again"))
    assert (waiting.status, waiting.card.summary) == ("waiting", "Waiting for the API")
    await until(lambda: len(reads) == 3)
    ops.healthy_at["api"] = 0
    later = await bot.outcome(waiting.run_id)
    assert (waiting.card.question.describe("ten"), later.card.question.describe("ten")) == (
        "Looks every 1 second, until ten.",
        "Waits until ten, and then checks.",
    )
    looks = len(reads)
    done = await bot.decide(later)
    assert "The condition holds." in done.answer and "'healthy': True" in done.answer
    assert (len(model.asked), len(reads), ops.changes) == (4, looks + 1, [("restart", "api")])


@pytest.mark.slow
async def test_a_mention_wakes_it_and_a_plans_allowance_lasts_across_the_wait(bot, model, ops):
    model.script(
        use("propose_plan", summary="Later", steps=["Restart"], allow={"ops.restart": 1}),
        use("wait", seconds=3600),
        say("Ben's answer."),
        code('tools.ops.restart("api")'),
        say("Done."),
    )
    waiting = await bot.decide(await bot.ask("Restart in an hour"))
    assert (await bot.ask("Something else", user="ben")).answer == "Ben's answer."
    assert (await bot.runs.run(waiting.run_id)).status == "waiting"
    await bot.send("Do it now")
    done = await bot.outcome(waiting.run_id)
    assert (done.answer, ops.changes) == ("Done.", [("restart", "api")])
    assert "which ended the wait" in model.asked[3].text and "Do it now" in model.asked[3].last


async def test_a_condition_that_cannot_work_is_refused_before_any_wait(bot, model, ops):
    model.script(
        code("known = True"),
        use("wait", seconds=60, until="known"),
        use("wait", seconds=60, until='tools.ops.restart("api")'),
        use("wait", seconds=60, until="print(True)"),
        use("wait", seconds=10**6),
        code("tools.run.wait(5)"),
        say("No."),
    )
    assert ((await bot.ask("Wait")).answer, ops.changes) == ("No.", [])
    expected = [
        "NameError",
        "only reads are allowed",
        "end it with an expression",
        "seven days",
        "your `wait` tool",
    ]
    assert [words in asked.last for words, asked in zip(expected, model.asked[2:], strict=True)] == [True] * 5


async def test_a_cell_that_sleeps_for_long_is_told_and_can_show_its_status(bot, model, monkeypatch):
    monkeypatch.setattr(code_action, "LONG_SLEEP_SECONDS", 0.05)
    model.script(code('import time\ntools.run.status("Half-way")\ntime.sleep(0.1)'), repeat)
    outcome = await bot.ask("Go")
    assert "call your `wait` tool" in outcome.answer
    assert outcome.status_line == bot.view.shown[-1].status_line == "Half-way"


@pytest.mark.slow
async def test_the_model_is_shown_a_matching_runbook_and_starts_it_in_one_call(bot, model, ops):
    model.script(
        use("run_runbook", name="rollout", arguments={}),
        use("run_runbook", name="rollout", arguments={"version": "1.5", "minutes": 0}),
    )
    card = await bot.ask("Please roll version 1.5 out to the servers")
    assert "rollout version=TEXT [first=3] [minutes=5]: Put a version" in model.asked[0].text
    assert "`rollout` needs `version`" in model.asked[1].last
    done = await bot.decide(card)
    assert (done.answer, len(ops.changes), len(model.asked)) == ("Rolled out 1.5 to 8 servers.", 8, 2)


@pytest.mark.slow
async def test_it_can_read_the_output_of_runbooks_that_pause_and_carry_on(bot, model, ops):
    start = {"name": "restart", "report_back": True}
    model.script(
        use("run_runbook", **start, arguments={"service": "api", "minutes": 0}),
        use("run_runbook", **start, arguments={"service": "worker", "minutes": 0}),
        say("Both are back."),
    )
    done = await bot.decide(await bot.decide(await bot.ask("Restart both")))
    assert (done.answer, ops.changes) == ("Both are back.", [("restart", "api"), ("restart", "worker")])
    assert "Restarted worker (job 2)" in model.asked[2].text


@pytest.mark.slow
async def test_a_saved_runbook_is_rehearsed_needs_a_teacher_and_has_versions(start, model, ops, runbook):
    bot = await start(apis={"ops": ops.settings}, access={"teachers": ["lead"]})
    changed = COUNT.replace('"servers")', '"of them")')
    model.script(
        code(f"tools.runbooks.save('rollout', {COUNT!r})"),
        code(f"tools.runbooks.save('count', {COUNT.replace('list_servers', 'list_all')!r})"),
        code(f"tools.runbooks.save('count', {COUNT!r})"),
        say("Saved."),
        code(f"tools.runbooks.save('count', {changed!r}, example={{'version': '9'}})"),
        say("Changed."),
    )
    card = await bot.ask("Save that as a runbook")
    assert "is a file in the runbooks folder" in model.asked[1].last
    assert "The rehearsal failed" in model.asked[2].last and "Line 3" in model.asked[2].last
    assert COUNT in card.card.summary and "It printed:\n```\n8 servers\n```" in card.card.summary
    assert await bot.click(card) == "You are not an approver for this."
    await bot.decide(card, user="lead")
    assert (await bot.ask("run count", user="ben", thread="other")).answer == "8 servers"
    change = await bot.ask("Change it")
    assert "+    print(sum" in change.card.summary and "0 of them" in change.card.summary
    await bot.decide(change, user="lead")
    assert (await bot.services.runbooks.seen_by(None)).get("count").version == 2


async def test_a_skill_that_names_a_script_runs_it_although_there_is_a_model(bot, model, tmp_path):
    (folder := tmp_path / "skills" / "hello").mkdir(parents=True)
    (folder / "SKILL.md").write_text("---\ndescription: Greet.\nmetadata:\n  script: run.py\n---\nGreet.")
    (folder / "run.py").write_text("print('Hello')")
    assert ((await bot.ask(skill="hello")).answer, model.asked) == ("Hello", [])
