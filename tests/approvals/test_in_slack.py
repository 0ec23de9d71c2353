"""Counts, user groups and edits to the rules, on the whole bot."""

import json
from contextlib import AsyncExitStack

import pytest

from agents.types.audience import Audience, Reader, may_read
from bot import reloading
from bot.app import serving
from bot.config import load
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN, GENERAL
from bot.slack import groups
from tests.approvals.shop import cell
from tests.harness import settings_for, until
from tests.runs.turns import repeat
from tests.slack.test_approvals import closed, told
from tests.slack.test_card_copies import copies, home

ON_CALL = {"arguments": {"env": "prod"}, "approvers": ["S0ONCALL"], "approvals": 2, "self_approval": False}


@pytest.mark.slow
async def test_two_of_the_on_call_group_approve_and_every_copy_says_who_is_still_needed(
    serve, workspace, model, shop
):
    cy, di = workspace.add_user("Cy"), workspace.add_user("Di")
    workspace.set_group("oncall", ANA, BEN, cy)
    workspace.state.channels[GENERAL].members.remove(BEN)
    await serve(apis=shop.apis, tools={"shop.restart": {"when": [ON_CALL]}})
    model.script(cell("restart(env='prod')"), say("Restarted."))
    card = await workspace.card(asked := await workspace.mention("Restart prod"))
    [copy] = copies(workspace, BEN)
    assert "The rule `shop.restart` when env is prod asks for 2 approvals, not counting the" in content(card)
    assert "Waiting for 2 of <!subteam^S0ONCALL>, until" in content(card)
    assert (
        await told(workspace, "Approve", card, ANA)
        == "You cannot approve your own request. It is waiting for 2 of @oncall."
    )
    assert (
        await told(workspace, "Approve", card, di)
        == "You are not an approver for this. It is waiting for 2 of @oncall."
    )
    assert "Approve 1 write?" in await home(workspace, cy)

    await workspace.click("Approve", copy, user=BEN)
    status = "Approved by Ben. Waiting for 1 more of <!subteam^S0ONCALL>, until"
    await workspace.until(lambda: status in content(card) and status in content(copy))
    assert "Sent to Ben in a DM." in content(card) and "asks for your approval" in content(copy)
    workspace.state.channels[GENERAL].members.add(BEN)
    assert "already approved" in await told(workspace, "Approve", card, BEN)
    assert "No approvals are waiting" in await home(workspace, BEN) and shop.writes == []

    workspace.set_group("oncall", di)  # The rota turns.
    assert (
        await told(workspace, "Approve", card, cy)
        == "You are not an approver for this. It is waiting for 1 more of @oncall."
    )
    await workspace.click("Approve", card, user=di)
    assert [await closed(workspace, shown) for shown in (card, copy)] == ["Approved by Ben and Di."] * 2
    await workspace.answer(asked)
    await workspace.command("/dayshift audit", user=ADMIN)
    [audit] = await workspace.until(lambda: workspace.ephemerals(ADMIN))
    assert "sent, asked by Ana, approved by Ben and Di" in content(audit) and shop.restarted == ["prod"]


async def test_the_second_approver_sees_what_the_first_left_out(serve, workspace, model, shop):
    await serve(apis=shop.apis, tools={"shop.restart": {"approvals": 2}})
    model.script(cell("restart(env='eu'); restart(env='us')"), say("Restarted."))
    card = await workspace.card(asked := await workspace.mention("Restart both"))
    assert "Waiting for 2 of Ana and the admins" in content(card)
    await workspace.click("Request changes", card)
    await workspace.submit({"Leave out": ['2. shop.restart (POST /restarts) env: "us"']})
    await workspace.until(
        lambda: "Approved by Ana, without row 2. Waiting for 1 more of the admins" in content(card)
    )
    await workspace.click("Approve", card, user=ADMIN)
    assert await closed(workspace, card) == "Approved by Ana and Admin, without row 2."
    await workspace.answer(asked)
    assert shop.restarted == ["eu"]


async def test_a_click_does_not_count_while_slack_cannot_say_who_is_in_the_group(
    serve, workspace, model, shop
):
    await serve(apis=shop.apis, access={"approvers": ["S0OPS"]})
    model.script(cell("restart()"), say("Restarted."))
    outage = workspace.fail("usergroups.list", "500", times=99)
    card = await workspace.card(await workspace.mention("Restart"))
    assert "I couldn't check that the approvers can see this." in content(card)
    outage.times = 0
    assert "because Slack has no user group S0OPS" in await told(workspace, "Approve", card, BEN)
    workspace.set_group("ops", BEN)
    workspace.state.scopes.remove("usergroups:read")
    said = await told(workspace, "Approve", card, BEN)
    assert "Your click did not count" in said and "add the usergroups:read scope" in said
    workspace.state.scopes.add("usergroups:read")
    workspace.fail("usergroups.list", "429", seconds=0.1)
    await workspace.click("Approve", card, user=BEN)
    assert await closed(workspace, card) == "Approved by Ben."


@pytest.mark.slow
async def test_a_group_can_be_the_users_the_admins_and_the_teachers(
    serve, workspace, model, shop, monkeypatch
):
    monkeypatch.setattr(groups, "FRESH_SECONDS", 0)
    cy = workspace.add_user("Cy")
    access = {"admins": [workspace.set_group("leads", BEN)], "teachers": [workspace.set_group("tutors", cy)]}
    rules = {
        "shop.list_orders": {"users": [workspace.set_group("finance", ANA)]},
        "shop.get_order": {"users": [ANA]},
    }
    bot = await serve(apis=shop.apis, access=access, tools=rules)
    read = cell("print(len(list_orders()), get_order(order_id=1)['amount'])")
    model.script(read, repeat, code("print('still', len(list_orders()))"), repeat, read, repeat)
    answer = await workspace.answer(asked := await workspace.mention("Count"))
    assert content(answer).startswith("3 11")
    assert content(await workspace.answer(await workspace.mention("Again", thread=asked))).startswith(
        "still 3"
    )
    workspace.set_group("finance", BEN)
    assert "list_orders" in content(await workspace.answer(await workspace.mention("Count")))
    assert shop.reads == 3

    people = bot.slack.people
    assert (
        await people.admins() == [BEN]
        and (await people.get(BEN)).admin
        and not (await people.get(ADMIN)).admin
    )
    model.script(code("tools.memory.remember('A rate', scope='workspace')"), say("Kept."))
    card = await workspace.card(await workspace.mention("Keep it"))
    assert (
        await told(workspace, "Approve", card, ADMIN)
        == "You are not an approver for this. It is waiting for @tutors or an admin."
    )
    await workspace.click("Approve", card, user=cy)
    assert await closed(workspace, card) == "Approved by Cy."


def test_what_came_from_two_groups_tools_is_for_those_in_both():
    first, second = (Audience(user_lists=[ids]) for ids in (["S0ONE"], ["S0TWO", "U1"]))
    both = Audience.model_validate_json(first.narrowed(second).model_dump_json())
    readers = [("U1", ["S0ONE"]), ("U2", ["S0ONE", "S0TWO"]), ("U2", ["S0ONE"]), ("U1", [])]
    assert [may_read(Reader(user=user, groups=ids), both) for user, ids in readers] == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.slow
async def test_a_reminder_can_be_ones_own_to_approve_where_nothing_else_is(serve, workspace, model):
    own = {"arguments": {"reminder": {"minLength": 1}}, "self_approval": True}
    await serve(approvals={"self_approval": False}, tools={"schedules.create": {"when": [own]}})
    create = "tools.schedules.create(name='{0}', cron='0 9 * * *', {0}='Stand up')"
    model.script(code(create.format("prompt")), code(create.format("reminder")), say("Set."))
    card = await workspace.card(await workspace.mention("Every day"))
    assert (
        await told(workspace, "Approve", card)
        == "You cannot approve your own request. It is waiting for an admin."
    )
    card = await workspace.card(asked := await workspace.mention("Remind me"))
    await workspace.click("Approve", card)
    assert "1 write sent" in content(await workspace.answer(asked))


@pytest.fixture
async def served_from_file(tmp_path, model, workspace, shop, configure, monkeypatch):
    """The bot, and the way to save its config with other sections."""
    monkeypatch.setattr(reloading, "LOOK_SECONDS", 0.05)
    configure()
    file, slack = tmp_path / "dayshift.yaml", {"host": "127.0.0.1", "port": 0, "api_url": workspace.api_url}

    def save(**sections):
        file.write_text(
            json.dumps(settings_for(tmp_path, model, slack=slack, apis=shop.apis, **sections), indent=1)
        )

    save(tools={"shop.note": {"effect": "deny"}})
    async with AsyncExitStack() as stack:
        yield await stack.enter_async_context(serving(load(file), workspace.environ)), save


@pytest.mark.slow
async def test_an_edit_applies_with_no_restart_and_a_bad_one_keeps_the_rules(
    served_from_file, workspace, model, shop, tmp_path
):
    bot, save = served_from_file
    rule = bot.services.gate.catalogue.rule
    model.script(cell("restart()"), cell("note(text='hi')"), say("Done."))
    card = await workspace.card(asked := await workspace.mention("Restart"))
    access = {"approvers": [workspace.set_group("ops", BEN)], "admins": [BEN], "guests": True}
    save(access=access, tools={"shop.note": {"effect": "allow"}})
    await until(lambda: rule("shop.note").effect == "allow")
    assert (await bot.slack.people.admit(workspace.add_user("Gus", guest=True))).guest
    assert (
        await told(workspace, "Approve", card) == "You are not an approver for this. It is waiting for @ops."
    )

    def notices():
        return [content(m) for m in workspace.state.visible(workspace.state.dm(BEN).id)]

    save(access=access, tools={"shop.note": {"efect": "deny"}})
    [notice] = await workspace.until(notices)
    assert (
        "I kept the last good" in notice and "dayshift.yaml:" in notice and "Did you mean `effect`?" in notice
    )
    (tmp_path / "dayshift.yaml").write_text("")
    assert "is empty" in (await workspace.until(lambda: notices()[1:]))[0]
    save(access=access, tools={"shop.notte": {"effect": "deny"}})
    assert (
        "matches no tool, so it does nothing. Did you mean shop.note?"
        in (await workspace.until(lambda: notices()[2:]))[0]
    )
    await workspace.click("Approve", card, user=BEN)
    assert "2 writes sent" in content(await workspace.answer(asked))

    save()
    await until(lambda: rule("shop.note").effect is None)
    assert (await bot.slack.people.get(ADMIN)).admin and len(notices()) == 3
