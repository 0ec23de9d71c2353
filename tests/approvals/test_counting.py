"""No route sends a two-person write on fewer than two people's clicks."""

import asyncio
from zoneinfo import ZoneInfo

import pytest

from agents.trace.audit import Audit, Filter
from agents.types import Allowance
from bot.playground.model import say, use
from bot.toolbox import apply_rules
from bot.traces import audit as words
from tests.approvals.shop import PROD, RULES, cell, script
from tests.runs.turns import repeat


async def audit(bot):
    writes, _ = await Audit(bot.services.ledger.database).find(Filter(), ZoneInfo("UTC"))
    return writes[::-1]


async def is_open(bot, waiting):
    return (await bot.runs.card(waiting.card.id)).decision is None


async def approved_by_two(bot, waiting):
    assert await bot.click(waiting, user="ben") is None and await is_open(bot, waiting)
    return await bot.decide(waiting, user="cy")


def plan(**allowance):
    return use("propose_plan", summary="Roll out", steps=["Restart"], allow={"shop.restart": allowance})


@pytest.fixture
def database_url(request):
    return request.getfixturevalue("postgres_url") if getattr(request, "param", "") == "postgres" else None


@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
async def test_two_different_people_approve_across_a_restart_and_the_audit_names_both(start, shop):
    bot = await start(apis=shop.apis, tools=RULES)
    waiting = await bot.ask(script=script("restart(env='PROD')"))
    assert waiting.card.rules == ["The rule `shop.restart` when env is prod asks for 2 approvals."]
    assert "not an approver" in await bot.click(waiting, user="ana", admin=True)
    clicks = await asyncio.gather(*(bot.click(waiting, user="ben") for _ in range(3)))
    assert None in clicks and "already approved" in await bot.click(waiting, user="ben")
    [write] = await audit(bot)
    assert words.told(write, {}) == "waiting, asked by ana, approved only by ben"

    bot = await start(apis=shop.apis, tools=RULES)
    assert "already approved" in await bot.click(waiting, user="ben") and shop.writes == []
    late = await asyncio.gather(bot.click(waiting, user="cy"), bot.click(waiting, user="di"))
    assert sorted(late, key=bool) == [None, "That was already approved."]
    assert (await bot.outcome(waiting.run_id)).status == "done" and shop.restarted == ["PROD"]
    [write] = await audit(bot)
    assert write.approvers == ["ben", "di" if late[0] else "cy"] and write.grant == "card"


async def test_one_rejection_ends_it_and_an_approver_who_is_replaced_stops_counting(start, shop, configure):
    bot = await start(apis=shop.apis, tools=RULES)
    waiting = await bot.ask(script=script("restart(env='prod')"))
    await bot.click(waiting, user="ben")
    assert (await bot.decide(waiting, "reject", user="cy")).status == "stopped"
    assert await bot.click(waiting, user="di") == "That was already rejected."
    assert words.told((await audit(bot))[0], {}) == "rejected by cy, asked by ana, approved only by ben"

    waiting = await bot.ask(script=script("restart(env='prod')"))
    await bot.click(waiting, user="ben")
    without_ben = {"shop.restart": {"when": [PROD | {"approvers": ["cy", "di"]}]}}
    apply_rules(configure(tools=without_ben), bot.services.gate, bot.services.ledger)
    assert await bot.click(waiting, user="cy") is None and await is_open(bot, waiting) and shop.writes == []
    await bot.decide(waiting, user="di")
    assert shop.restarted == ["prod"]


async def test_no_spelling_placeholder_or_mixed_batch_lowers_the_count(start, shop):
    bot = await start(apis=shop.apis, tools=RULES)
    for source in (
        "restart(env=' prod')",
        "restart(service='api')",
        "restart(env=note(text='prod')['text'])",
        "note(text='hi'); restart(env='prod'); restart(env='staging')",
    ):
        shop.writes.clear()
        waiting = await bot.ask(script=script(source))
        assert "not an approver" in await bot.click(waiting, user="ana")
        assert await bot.click(waiting, user="ben") is None and await is_open(bot, waiting), source
        assert shop.writes == []
        assert (await bot.decide(waiting, user="cy")).status == "done" and shop.restarted


async def test_each_rule_on_a_mixed_card_is_met_by_its_own_people(start, shop):
    bot = await start(apis=shop.apis, tools=RULES | {"shop.refund": {"approvers": ["cfo"]}})
    waiting = await bot.ask(script=script("refund(order_id=1); restart(env='prod')"))
    for user in ("cfo", "ben"):
        assert await bot.click(waiting, user=user) is None and await is_open(bot, waiting)
    await bot.decide(waiting, user="cy")
    assert shop.refunded == [1] and shop.restarted == ["prod"]


@pytest.mark.slow
async def test_the_requester_counts_only_where_the_rule_lets_them(start, shop):
    rules = {
        "shop.restart": {"approvers": ["ana", "ben", "cy"], "approvals": 2},
        "shop.refund": {"approvers": ["ana", "ben"], "approvals": 2},
        "shop.note": {"self_approval": True},
    }
    bot = await start(apis=shop.apis, tools=rules, approvals={"self_approval": False})
    assert (await bot.decide(await bot.ask(script=script("note(text='hi')")))).status == "done"
    waiting = await bot.ask(script=script("restart()"))
    assert await bot.click(waiting) == "You cannot approve your own request."
    assert (await approved_by_two(bot, waiting)).status == "done"
    mixed = await bot.ask(script=script("note(text='hi'); update_order(order_id=1, body={})"))
    assert await bot.click(mixed) == "You cannot approve your own request."
    impossible = await bot.ask(script=script("refund(order_id=1)"), thread="other")
    assert impossible.card is None and "only 1 could give one" in impossible.answer


async def test_nothing_is_sent_that_either_approver_left_out(start, shop):
    bot = await start(apis=shop.apis, tools=RULES)
    three = script("for name in 'abc': restart(env='prod', service=name)")
    waiting = await bot.ask(script=three)
    first, second, _ = (write.number for write in waiting.card.writes)
    await bot.click(waiting, user="ben", leave_out=[first])
    await bot.click(waiting, user="ben")
    await bot.decide(waiting, user="cy", leave_out=[second])
    assert [given["service"] for _, given in shop.writes] == ["c"]
    assert [words.outcome(write, {}) for write in await audit(bot)] == [
        "left out by ben",
        "left out by cy",
        "sent",
    ]

    waiting = await bot.ask(script=three)
    numbers = [write.number for write in waiting.card.writes]
    await bot.click(waiting, user="ben", leave_out=numbers[:1])
    assert (await bot.decide(waiting, user="cy", leave_out=numbers[1:])).status == "stopped"
    assert len(shop.writes) == 1


@pytest.mark.slow
async def test_a_plan_needs_the_clicks_of_all_that_it_could_cover(start, shop, model):
    bot = await start(apis=shop.apis, tools=RULES)
    model.script(plan(count=2), cell("restart(env='prod'); restart(env='prod')"), say("Rolled out."))
    waiting = await bot.ask("Roll out")
    assert "not an approver" in await bot.click(waiting)
    assert (await approved_by_two(bot, waiting)).answer == "Rolled out." and shop.restarted == ["prod"] * 2
    assert {words.leave(write, {}) for write in await audit(bot)} == {"plan approved by ben and cy"}

    model.script(plan(count=2, arguments={"env": "dev"}), cell("restart(env='dev'); restart(env='prod')"))
    waiting = await bot.decide(await bot.ask("Roll out", thread="dev"))
    assert shop.restarted[2:] == ["dev"] and [need.count for need in waiting.card.needs] == [2]


async def test_a_plan_that_one_person_approved_does_not_cover_what_has_come_to_need_two(
    start, shop, model, configure
):
    bot = await start(apis=shop.apis)

    def after_an_edit(asked):
        apply_rules(configure(tools=RULES), bot.services.gate, bot.services.ledger)
        return cell("restart(env='prod')")

    model.script(plan(count=5), after_an_edit)
    waiting = await bot.decide(await bot.ask("Roll out"))
    assert waiting.card.kind == "writes" and shop.writes == []


@pytest.mark.slow
async def test_a_schedules_grant_covers_no_case_that_asks_for_more_than_its_rule(start, shop):
    cases = [
        PROD,
        {"arguments": {"env": "eu"}, "approvers": ["eve"]},
        {"arguments": {"env": "us"}, "self_approval": False},
    ]
    bot = await start(apis=shop.apis, tools={"shop.restart": {"when": cases}, "shop.note": {"approvals": 2}})
    allow = [Allowance(tool=tool, count=9) for tool in ("shop.restart", "shop.note")]
    sources = ["restart(env='prod')", "restart(env='eu')", "restart(env='us')", "restart()", "note(text='a')"]
    for source in sources:
        fire = await bot.ask(script=script(source), allow=allow, schedule="nightly", thread=source)
        assert fire.status == "needs_approval" and shop.writes == [], source
    fire = await bot.ask(script=script("restart(env='dev')"), allow=allow, schedule="nightly")
    assert fire.status == "done" and shop.restarted == ["dev"]


@pytest.mark.slow
async def test_approved_writes_keep_just_their_approvals_through_a_pause_for_budget(start, shop):
    priced = {"shop.restart": RULES["shop.restart"] | {"price": 0.6}}
    bot = await start(apis=shop.apis, tools=priced)
    two = script("restart(env='prod'); restart(env='prod')")
    paused = await approved_by_two(bot, await bot.ask(script=two))
    assert paused.card.kind == "budget" and len(shop.writes) == 1
    assert (await bot.decide(paused)).status == "done" and len(shop.writes) == 2

    paused = await approved_by_two(bot, await bot.ask(script=two))
    stricter = {"shop.restart": {"price": 0.6, "when": [PROD | {"approvals": 3}]}}
    bot = await start(apis=shop.apis, tools=stricter)
    again = await bot.decide(paused, user="di", admin=True)
    assert len(shop.writes) == 3 and "needs another approval" in again.answer
    assert [(need.count, missing) for need, missing in again.card.missing] == [(3, 3)]


async def test_the_rest_of_a_batch_needs_two_people_again(start, shop):
    bot = await start(apis=shop.apis, tools=RULES)
    rest = await approved_by_two(
        bot, await bot.ask(script=script("refund(order_id=99); restart(env='prod')"))
    )
    assert shop.restarted == []
    await approved_by_two(bot, rest)
    assert shop.restarted == ["prod"]


@pytest.mark.slow
async def test_a_denied_case_is_refused_at_staging_and_at_sending(start, shop, model):
    denial = {"when": [{"arguments": {"status": "secret"}, "effect": "deny"}]}
    rules = {"shop.restart": {"when": [{"arguments": {"env": "vault"}, "effect": "deny"}]}}
    bot = await start(apis=shop.apis, tools={"shop.list_orders": denial})
    waiting = await bot.ask(script=script("restart(env=note(text='vault')['text'])"), thread="early")

    bot = await start(apis=shop.apis, tools=rules | {"shop.list_orders": denial})
    assert "is denied with these arguments" in (await bot.decide(waiting)).answer and shop.restarted == []
    model.script(cell("restart()"), repeat)
    assert "Without a plain, known value for `env`" in (await bot.ask("Restart")).answer
    read = await bot.ask(script=script("list_orders(status='paid'); list_orders(status='Secret')"))
    assert "when status is secret" in read.answer and shop.reads == 1


async def test_a_write_that_a_rule_allows_leaves_at_once_and_is_audited(start, shop):
    dry = {"arguments": {"dry_run": "all"}, "effect": "allow"}
    bot = await start(
        apis=shop.apis, tools={"shop.restart": {"when": [dry]}, "shop.*_order": {"effect": "allow"}}
    )
    source = "get_order(order_id=1); print(update_order(order_id=1, body={'status': 'kept'}), restart(dry_run='all'))"
    done = await bot.ask(script=script(source))
    assert done.answer == "{'status': 'kept'} {'dry-run': 'all'}" and done.receipt.writes == 2
    update, restart = await audit(bot)
    assert update.before == {"body": {"status": "returned"}}
    assert (
        words.told(restart, {}) == "sent, asked by ana, allowed by the rule shop.restart when dry-run is all"
    )


@pytest.mark.slow
async def test_a_rule_allows_nothing_out_of_turn_in_a_rehearsal_or_from_a_subagent(start, shop, model):
    bot = await start(apis=shop.apis, tools=RULES | {"memory.*": {"effect": "allow"}})
    behind = await bot.ask(script=script("note(text='first'); restart(env='staging')"))
    assert len(behind.card.writes) == 2 and shop.writes == []
    await bot.decide(behind)
    assert [path for path, _ in shop.writes] == ["/notes", "/restarts"]

    await bot.ask(script=script("restart(env='staging')"), rehearsal=True)
    model.script(
        use("delegate", tasks=[{"prompt": "Restart"}]),
        cell("tools.shop.restart(env='staging')"),
        repeat,
        repeat,
    )
    assert "only reads are allowed" in (await bot.ask("Delegate it", thread="team")).answer
    teaching = "import tools; tools.memory.remember('A rate', scope='workspace')"
    assert (await bot.ask(script=teaching, thread="lesson")).card.writes[0].teaches
    assert len(shop.writes) == 2


@pytest.mark.slow
async def test_a_rules_leave_ends_with_an_unknown_outcome_and_a_script_does_not_use_it_twice(start, shop):
    bot = await start(apis=shop.apis, tools=RULES | {"shop.list_orders": {"price": 0.6}})
    shop.status["/restarts"] = 502
    retry = "try: restart(env='staging')\nexcept Exception: restart(env='staging')"
    assert (await bot.ask(script=script(retry))).status == "needs_approval" and len(shop.writes) == 1

    shop.status.clear()
    paused = await bot.ask(
        script=script("restart(env='staging'); list_orders(); list_orders()"), thread="again"
    )
    again = await bot.decide(paused, amount=5_000_000)
    assert again.status == "done" and len(shop.writes) == 2
