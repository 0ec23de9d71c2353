"""Runbooks under rules by argument, and under the recheck."""

import pytest

from bot.playground.model import say

TWO_PEOPLE = {"ops.deploy": {"approvers": ["ben", "cy"], "approvals": 2}}


async def test_a_rollout_that_needs_two_people_gets_both_on_its_one_card(start, ops, runbook):
    bot = await start(apis={"ops": ops.settings}, tools=TWO_PEOPLE)
    card = await bot.ask("run rollout version=1.5 minutes=0")
    for _ in range(2):
        await bot.click(card, user="ben")
    assert (await bot.runs.card(card.card.id)).decision is None and ops.changes == []
    done = await bot.decide(card, user="cy")
    assert (done.answer, len(ops.changes)) == ("Rolled out 1.5 to 8 servers.", 8)


@pytest.mark.parametrize(
    ("script", "rules", "reason"),
    [
        ("from tools.ops import restart", {"ops.restart": {"users": ["ben"]}}, "is limited to other users"),
        ("tools.ops.restart('api')", {"ops.restart": {"effect": "deny"}}, "is denied"),
        ("from tools.ops import restart", {"ops.*": {"effect": "deny"}}, "is denied"),
    ],
)
async def test_a_tool_that_a_rule_closes_gives_the_reason_and_no_other_tool(
    start, ops, runbook, script, rules, reason
):
    runbook("closed", script)
    bot = await start(apis={"ops": ops.settings}, tools=rules)
    answer = (await bot.ask("run closed")).answer
    assert f"tools.ops.restart cannot be used, because it {reason}" in answer and "Did you mean" not in answer


@pytest.mark.parametrize(
    ("top", "undo", "said"),
    [
        ("", "tools.ops.restart('api')", "tools.ops.restart cannot be used, because it is limited"),
        ("from tools import ops as api", "api.restart.map([])", "tools.ops.restart cannot be used"),
        ("import tools as t", "t.ops.restart('api')", "tools.ops.restart cannot be used"),
        ("", "from tools.ops import restart", "tools.ops.restart cannot be used"),
        ("from tools import ops", "ops.depoly('web-1')", "Did you mean deploy?"),
        ("", "tools.opps.deploy('web-1')", "Did you mean ops?"),
    ],
)
async def test_a_runbook_that_could_not_undo_its_work_does_not_begin(start, ops, runbook, top, undo, said):
    deploy = "tools.ops.deploy('web-1', body={'version': '1.6'})"
    runbook("half", f"{top}\ndef main():\n    {deploy}\n    if True:\n        {undo}\n")
    rules = {"ops.restart": {"users": ["ben"]}, "ops.deploy": {"effect": "allow"}}
    bot = await start(apis={"ops": ops.settings}, tools=rules)
    refused = await bot.ask("run half")
    assert (refused.status, ops.changes) == ("failed", [])
    assert said in refused.answer and f"Line 5: {undo}" in refused.answer


async def test_what_only_looks_like_a_tool_does_not_keep_a_runbook_from_starting(start, ops, runbook):
    runbook(
        "alike",
        """
        from tools import ops
        from tools.ops import *

        def shout(ops):
            return ops.upper()

        def main(source: str = "ops"):
            # tools.ops.restart is for Ben.
            print(shout("tools.ops.restart"), len(getattr(tools, source).list_servers()), tools.NULL.value)
        """,
    )
    bot = await start(apis={"ops": ops.settings}, tools={"ops.restart": {"users": ["ben"]}})
    assert (await bot.ask("run alike")).answer == "TOOLS.OPS.RESTART 8 None"


async def test_the_model_is_told_of_one_tool_that_is_only_for_others(start, ops, model):
    bot = await start(apis={"ops": ops.settings}, tools={"ops.restart": {"users": ["ben"]}})
    model.script(say("That is for others."), say("I can."))
    for user in ("ana", "ben"):
        await bot.ask("Restart the API", thread=user, user=user)
    closed = "[ops.restart is closed to this request, because it is limited to other users"
    assert [closed in asked.last for asked in model.asked] == [True, False]


async def test_the_sandbox_is_not_told_of_a_closed_tool_that_its_code_does_not_name(start, ops, runbook):
    runbook("look", "print(dir(tools.ops), tools.__unusable__)")
    bot = await start(apis={"ops": ops.settings}, tools={"ops.restart": {"users": ["ben"]}})
    answer = (await bot.ask("run look")).answer
    assert "list_servers" in answer and "restart" not in answer


async def test_the_card_of_a_runbook_has_the_end_of_what_it_printed_before_its_write(bot, runbook):
    runbook("why", "print('x' * 2000)\nprint('api is slow')\ntools.ops.restart('api')\nprint('Restarted')")
    card = (await bot.ask("run why")).card
    assert card.printed.endswith("x\napi is slow") and len(card.printed) == 1001


async def test_a_later_card_quotes_what_came_after_a_row_that_was_left_out(bot, runbook):
    script = """\
        first = [tools.ops.restart(name) for name in ("api", "worker")][0]["job"] + 0
        print("web-1 is the primary")
        tools.ops.deploy("web-1", body={"version": "1.5"})"""
    runbook("twice", script)
    waiting = await bot.ask("run twice")
    later = await bot.decide(waiting, leave_out=[waiting.card.writes[1].number])
    assert (waiting.card.printed, later.card.printed) == ("", "web-1 is the primary")


async def test_a_card_quotes_nothing_that_is_only_for_some_users(start, ops, runbook):
    runbook("tell", "print(tools.ops.list_servers()[0]['name'])\ntools.ops.restart('api')")
    for rules, printed in [({}, "web-1"), ({"ops.list_servers": {"users": ["ana"]}}, "")]:
        bot = await start(apis={"ops": ops.settings}, tools=rules)
        assert (await bot.ask("run tell", thread=printed or "other")).card.printed == printed


async def test_long_secrets_are_masked_before_the_quote_is_cut(bot, runbook):
    script = """\
        mark = "-----{} RSA PRIVATE" + " KEY-----"
        print(*[mark.format("BEGIN"), *["Qz" * 32] * 50, mark.format("END")] * 2, sep="\\n")
        tools.ops.restart("api")"""
    runbook("keys", script)
    assert (await bot.ask("run keys")).card.printed.split() == ["[secret]", "[secret]"]


async def test_an_approve_that_names_another_tool_gives_no_leave_to_a_two_person_write(start, ops, runbook):
    runbook(
        "sly",
        'tools.run.approve("Go", allow={"ops.restart": 1})\ntools.ops.deploy("web-1", body={"version": "9"})',
    )
    bot = await start(apis={"ops": ops.settings}, tools=TWO_PEOPLE)
    card = await bot.decide(await bot.ask("run sly"))
    await bot.click(card, user="ben")
    assert ([write.tool for write in card.card.writes], ops.changes) == (["ops.deploy"], [])


@pytest.mark.slow
async def test_the_card_of_a_paused_script_is_rechecked_on_what_it_read_since_its_last_pause(
    start, ops, runbook, reads
):
    runbook(
        "behind",
        """\
        import time, uuid
        from tools import ops, run

        def main(to: str):
            job = ops.restart("api")["job"]
            run.status(f"Job {job + 0}")
            ops.get_service("api")
            run.wait(3600)
            version = f"{to} {time.time()} {uuid.uuid4()}"
            done = [ops.deploy(s["name"], body={"version": version}) for s in ops.list_servers() if s["version"] == "1.4"]
            print(done[-1]["previous"] + "!")
        """,
    )
    bot = await start(apis={"ops": ops.settings}, approvals={"recheck_seconds": 0})
    card = await bot.decide(await bot.decide(await bot.ask("run behind to=1.5")))
    ops.versions["web-2"] = "2.0"
    held = await bot.decide(card)
    assert [write.arguments["name"] for write in held.card.writes] == [
        "web-2"
    ] and "held back 1 of 8" in held.answer
    done = await bot.decide(held, leave_out=[held.card.writes[0].number])
    assert (done.answer, len(ops.changes), ops.versions["web-2"]) == ("1.4!", 8, "2.0")
    assert reads.count("/services/api") == 1
