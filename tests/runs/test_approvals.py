import asyncio
import sys
from pathlib import Path

import pytest

from bot.playground.model import code, say, use
from tests.harness import until
from tests.runs.turns import repeat

IMPORT = "from tools.sample import *\n"
ONE = code(IMPORT + "create_issue(title='A')")
FLAKY = {"command": sys.executable, "args": [str(Path(__file__).with_name("flaky_server.py"))]}


def titles(bot):
    return [write["arguments"].get("title") for write in bot.writes()]


def plan(**allow):
    return use(
        "propose_plan",
        summary="File them",
        steps=["File"],
        allow={f"sample.{k}": v for k, v in allow.items()},
    )


@pytest.mark.slow
async def test_fifty_writes_make_one_card_and_are_sent_in_order_after_one_click(start, model):
    bot = await start(sample=True)
    model.script(code(IMPORT + "create_issue.map([{'title': f'T{n}'} for n in range(50)])"), repeat)
    waiting = await bot.ask("File fifty")
    assert waiting.status == "needs_approval" and len(waiting.card.writes) == 50
    assert bot.writes() == []
    done = await bot.decide(waiting)
    assert titles(bot) == [f"T{n}" for n in range(50)]
    assert done.status == "done" and '"number": 62' in done.answer and done.receipt.tool_calls == 50
    assert bot.view.closed[0].decision.user == "ana"


async def test_a_write_can_use_an_earlier_ones_result_now_or_in_a_later_cell(start, model):
    bot = await start(sample=True)
    first = "new = create_issue(title='A')\nadd_label(new['number'], f\"from-{new['number']}\")"
    model.script(code(IMPORT + first), code("close_issue(new['number'])"), say("Done."))
    await bot.decide(await bot.decide(await bot.ask("File, label, close")))
    assert [write["arguments"] for write in bot.writes()[1:]] == [
        {"number": 13, "label": "from-13"},
        {"number": 13},
    ]


async def test_a_failed_cell_stages_nothing_and_a_placeholder_cannot_be_branched_on(start, model):
    bot = await start(sample=True)
    branch = "new = create_issue(title='A')\ntry:\n    if new['number'] > 1: pass\nexcept Exception: pass"
    model.script(code(IMPORT + branch), code("close_issue(new['number'])"), say("No luck."))
    assert (await bot.ask("Go")).card is None
    assert "plan" in model.asked[1].last and "dropped" in model.asked[1].last
    assert "has not been sent" in model.asked[2].last and bot.writes() == []


async def test_leaving_a_write_out_also_leaves_out_what_needs_it(start, model):
    bot = await start(sample=True)
    model.script(code(IMPORT + "for t in 'AB': add_label(create_issue(title=t)['number'], t)"), repeat)
    waiting = await bot.ask("Go")
    done = await bot.decide(waiting, leave_out=[waiting.card.writes[0].number])
    assert [write["arguments"] for write in bot.writes()] == [{"title": "B"}, {"number": 13, "label": "B"}]
    assert done.answer.count(": not sent") == 2


async def test_a_scripts_batch_stops_at_a_failure_and_the_rest_comes_back_as_a_card(start):
    bot = await start(sample=True)
    script = IMPORT + "create_issue(title='A'); close_issue(999); create_issue(title='B')"
    short = await bot.decide(await bot.ask(script=script))
    assert "Sent the first 1 of 3" in short.answer and "close_issue" in short.answer
    assert [write.arguments for write in short.card.writes] == [{"title": "B"}]
    assert (await bot.decide(short)).status == "done"
    assert titles(bot) == ["A", None, "B"]


async def test_an_allowance_of_five_sends_five_and_stages_all_that_follow(start, model):
    bot = await start(sample=True)
    cell = "print([create_issue(title=str(n))['number'] + 0 for n in range(5)])\ncreate_issue(title='6th')\nclose_issue(1)"
    model.script(plan(create_issue=5, close_issue=1), code(IMPORT + cell))
    proposed = await bot.ask("Go")
    assert [allowance.count for allowance in proposed.card.allow] == [5, 1]
    waiting = await bot.decide(proposed)
    assert titles(bot) == list("01234")
    assert [write.tool for write in waiting.card.writes] == ["sample.create_issue", "sample.close_issue"]


async def test_an_allowance_covers_only_its_fixed_arguments_and_its_own_run(start, model):
    bot = await start(sample=True)
    fixed = {"count": 9, "arguments": {"label": "ok"}}
    model.script(
        plan(add_label=fixed), code(IMPORT + "add_label(1, 'ok'); add_label(1, 'other')"), say("Ok.")
    )
    waiting = await bot.decide(await bot.ask("Go"))
    assert [write.arguments["label"] for write in waiting.card.writes] == ["other"]
    await bot.decide(waiting, "reject")
    model.script(code("add_label(2, 'ok')"))
    assert (await bot.ask("Again")).status == "needs_approval"
    assert len(bot.writes()) == 1


async def test_in_plan_mode_no_code_runs_before_approval(start, model):
    bot = await start(sample=True, approvals={"plan_channels": ["C0CAREFUL"]})
    touch = code("open('outputs/ran', 'w').write('x')")
    for where in ({"text": "Plan: go"}, {"text": "go", "channel": "C0CAREFUL"}):
        model.script(touch, use("call_tool", name="sample.list_tickers"), plan(), touch, say("Done."))
        proposed = await bot.ask(**where)
        assert proposed.card.kind == "plan" and proposed.files == [] and proposed.receipt.tool_calls == 0
        assert len((await bot.decide(proposed)).files) == 1


async def test_every_click_gets_an_answer_and_the_run_resumes_once(start, model):
    bot = await start(sample=True)
    model.script(ONE, say("Filed."))
    waiting = await bot.ask("Go")
    bot = await start(sample=True)
    assert "not an approver" in await bot.click(waiting, user="ben")
    assert "Only the requester" in await bot.click(waiting, "reject", user="ben")
    replies = await asyncio.gather(*(bot.click(waiting) for _ in range(5)))
    assert sorted(replies, key=bool) == [None, *["That was already approved."] * 4]
    assert (await bot.outcome(waiting.run_id)).answer == "Filed."
    assert "already approved" in await bot.click(waiting, "reject")
    assert titles(bot) == ["A"]


async def test_a_card_expires_by_itself_and_a_late_click_sends_nothing(start, model):
    bot = await start(sample=True, approvals={"expire_hours": 1e-6})
    model.script(ONE, ONE)
    late = await bot.ask("Go")
    assert "expired" in await bot.click(late)
    assert (await bot.outcome(late.run_id)).status == "stopped"
    ignored = await bot.ask("Go")
    assert await bot.services.cards.overdue(["test"], "another process") == []
    await bot.runs.expire_cards()
    assert "Nobody decided" in (await bot.outcome(ignored.run_id)).answer
    assert [card.decision.action for card in bot.view.closed] == ["expire", "expire"] and bot.writes() == []


async def test_who_may_approve_follows_the_config(start, model):
    rules = {"sample.close_issue": {"approvers": ["cfo"]}}
    bot = await start(
        sample=True, tools=rules, access={"approvers": ["lead", "ana"]}, approvals={"self_approval": False}
    )
    model.script(ONE, code("close_issue(1)"), code("create_issue(title='B'); close_issue(2)"), repeat)
    waiting = await bot.ask("Go")
    assert "your own request" in await bot.click(waiting)
    assert "not an approver" in await bot.click(waiting, user="boss", admin=True)
    waiting = await bot.decide(waiting, user="lead")
    assert "not an approver" in await bot.click(waiting, user="lead")
    assert "Ask for them separately" in (await bot.decide(waiting, user="cfo")).answer
    assert len(bot.writes()) == 2


async def test_without_self_approval_or_named_approvers_another_admin_decides(start, model):
    bot = await start(sample=True, approvals={"self_approval": False})
    model.script(ONE, say("Filed."))
    waiting = await bot.ask("Go")
    assert await bot.click(waiting, admin=True)
    assert (await bot.decide(waiting, user="boss", admin=True)).answer == "Filed."


async def test_after_a_rejection_there_is_no_card_for_that_tool_until_a_person_speaks(start, model):
    bot = await start(sample=True)
    variation = code("create_issue(title='A, but nicer')")
    model.script(ONE, variation, plan(create_issue=1), say("Fine."), ONE)
    assert (await bot.decide(await bot.ask("Go"), "reject")).answer == "Fine."
    assert all("was rejected" in asked.last for asked in model.asked[2:4])
    assert (await bot.ask("Do it after all")).status == "needs_approval"
    assert bot.writes() == []


async def test_changes_can_be_asked_for_on_the_card_or_by_a_mention(start, model):
    bot = await start(sample=True)
    model.script(ONE, code("create_issue(title='B')"), code("create_issue(title='C')"), say("Filed."))
    second = await bot.decide(await bot.ask("Go"), "changes", note="Call it B")
    assert "Call it B" in model.asked[1].last
    await bot.send("No, call it C")
    third = await bot.outcome(second.run_id)
    assert "No, call it C" in model.asked[2].last
    assert "already requested" in await bot.click(second)
    await bot.decide(third)
    assert titles(bot) == ["C"]


async def test_stop_and_new_void_the_threads_cards(start, model):
    bot = await start(sample=True)
    for word, user in (("stop", "ana"), ("new", "ben")):
        model.script(ONE)
        waiting = await bot.ask("Go")
        await bot.ask(word, user=user)
        assert (await bot.outcome(waiting.run_id)).status == "stopped"
        assert "stopped" in await bot.click(waiting)
    assert bot.writes() == [] and len(model.asked) == 2


async def test_every_route_to_a_write_meets_the_same_gate(start, model):
    bot = await start(
        sample=True, tools={"sample.close_*": {"effect": "deny"}, "sample.add_*": {"callers": ["direct"]}}
    )
    routes = (
        "import importlib, threading\n"
        "create = getattr(importlib.import_module('tools.sample'), 'create_' + 'issue')\n"
        "await create.aio(title='async')\n"
        "worker = threading.Thread(target=create, kwargs={'title': 'thread'}); worker.start(); worker.join()"
    )
    direct = use("call_tool", name="tools.sample.add_label", arguments={"number": 1, "label": "direct"})
    model.script(code(routes), use("call_tool", name="sample.close_issue", arguments={"number": 1}), direct)
    assert [write.arguments["title"] for write in (await bot.ask("Go")).card.writes] == ["async", "thread"]
    assert (await bot.ask("Go", thread="other")).card.writes[0].arguments["label"] == "direct"
    assert "denied" in model.asked[2].last and bot.writes() == []


async def test_a_tool_that_was_denied_while_its_card_waited_is_not_called(start, model):
    bot = await start(sample=True)
    model.script(ONE, repeat)
    waiting = await bot.ask("Go")
    bot = await start(sample=True, tools={"sample.create_issue": {"effect": "deny"}})
    assert "denied" in (await bot.decide(waiting)).answer and bot.writes() == []


async def test_a_script_stages_its_writes_and_a_rehearsal_sends_none(start, model):
    bot = await start(sample=True)
    script = IMPORT + "create_issue(title='A')\nprint('Ready')"
    rehearsed = await bot.ask(
        script=script, rehearsal=True, allow=[{"tool": "sample.create_issue", "count": 1}]
    )
    assert (rehearsed.status, rehearsed.card, bot.writes()) == ("done", None, [])
    assert (await bot.decide(await bot.ask(script=script))).answer == "Sent 1 write."
    granted = await bot.ask(script=script, allow=[{"tool": "sample.create_issue", "count": 1}])
    assert granted.status == "done" and titles(bot) == ["A", "A"] and model.asked == []


async def test_a_connection_that_drops_in_a_write_is_reported_and_the_write_is_not_sent_again(
    start, model, tmp_path
):
    bot = await start(mcpServers={"flaky": FLAKY})
    retry = "import tools.flaky\nfor _ in range(2):\n    try: tools.flaky.write('die')\n    except tools.ToolError as e: print(e)"
    model.script(use("propose_plan", summary="Go", steps=[], allow={"flaky.write": 5}), code(retry))
    waiting = await bot.decide(await bot.ask("Go"))
    assert "Outcome unknown" in waiting.answer and len(waiting.card.writes) == 1
    assert (tmp_path / "flaky.log").read_text() == "die\n"


@pytest.mark.slow
async def test_a_cell_that_had_written_is_not_run_again_after_a_restart(start, model, tmp_path):
    bot = await start(mcpServers={"flaky": FLAKY})
    cell = "import tools.flaky, time\ntools.flaky.write('once')\ntime.sleep(100)"
    model.script(code(cell), code("import tools.flaky\ntools.flaky.write('again')"))
    request = await bot.send("Go", allow=[{"tool": "flaky.write", "count": 5}])
    await until((tmp_path / "flaky.log").exists)
    bot = await start(mcpServers={"flaky": FLAKY})
    assert (await bot.outcome(request.id)).status == "needs_approval"
    assert "restarted" in model.asked[1].last and "once" in model.asked[1].last
    assert (tmp_path / "flaky.log").read_text() == "once\n"
