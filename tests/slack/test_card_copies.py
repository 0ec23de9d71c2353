"""Cards for approvers who are not in the conversation."""

import pytest

from bot.playground.model import code, say
from bot.playground.slack import render
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN, GENERAL
from tests.slack.test_approvals import closed, told

NOTE = say("For the audit. I was **unsure** of the rate. <!here>") + code(
    "from tools.memory import remember\nremember('The rate is 4')"
)


def copies(workspace, user):
    return [m for m in workspace.state.visible(workspace.state.dm(user).id) if m.kind == "dayshift_card"]


async def home(workspace, user):
    workspace.state.homes.pop(user, None)
    await workspace.open_home(user)
    return render.blocks(await workspace.until(lambda: workspace.state.homes.get(user)))


@pytest.mark.slow
async def test_absent_approvers_get_a_copy_and_one_click_decides_them_all(serve, workspace, model):
    cy = workspace.add_user("Cy")
    workspace.state.channels[GENERAL].members -= {BEN, cy}
    settings = {"access": {"approvers": [BEN, cy, ADMIN]}}
    await serve(**settings)
    model.script(NOTE, say("Kept."))
    workspace.fail("chat.postMessage", "drop_after", times=2)
    card = await workspace.card(asked := await workspace.mention("Keep the rate"))
    [bens], [cys] = copies(workspace, BEN), copies(workspace, cy)
    assert "Sent to Ben and Cy in a DM." in content(card) and copies(workspace, ADMIN) == []
    for shown in (content(card), content(bens)):
        assert "In the model's own words:\n> For the audit." in shown and "The rate is 4" in shown
    assert "Keep the rate" in content(bens) and workspace.replies(asked, "answer") == []

    await serve(**settings)
    await workspace.click("Approve", bens, user=BEN)
    assert [await closed(workspace, shown) for shown in (card, bens, cys)] == ["Approved by Ben."] * 3
    assert content(await workspace.answer(card)).startswith("Kept.") and len(model.asked) == 2
    assert "<!here>" not in workspace.state.pings


async def test_a_card_leaves_a_private_channel_only_when_its_requester_sends_it(serve, workspace, model):
    private = workspace.add_channel("merger", private=True)
    workspace.state.channels[private].members.remove(BEN)
    await serve(access={"approvers": [BEN]})
    model.script(NOTE, say("Kept."))
    card = await workspace.card(await workspace.mention("Keep the secret rate", channel=private))
    assert "Ben cannot see this conversation" in content(card)
    assert "Only the person who asked" in await told(workspace, "Send to approver", card, ADMIN)
    assert copies(workspace, BEN) == [] and "No approvals are waiting" in await home(workspace, BEN)

    click = await workspace.click("Send to approver", card, user=ANA)
    await workspace.events.send(click.payload)
    await workspace.until(lambda: "Sent to Ben in a DM." in content(card) and card.edits == 2)
    [copy] = copies(workspace, BEN)
    assert "Send to approver" not in content(card)
    for shown in (content(copy), await home(workspace, BEN)):
        assert "The rate is 4" in shown and "secret" not in shown and "merger" not in shown.lower()

    on_home = workspace.state.homes[BEN]
    buttons = next(block for block in on_home["blocks"] if block["type"] == "actions")["elements"]
    await workspace.press(on_home, buttons[0], user=BEN)
    assert [await closed(workspace, shown) for shown in (card, copy)] == ["Approved by Ben."] * 2
    await workspace.until(lambda: "No approvals are waiting" in render.blocks(workspace.state.homes[BEN]))
    assert content(await workspace.answer(card)).startswith("Kept.")


async def test_a_teaching_card_in_a_dm_can_be_sent_to_the_admins(serve, workspace, model):
    await serve()
    model.script(code("from tools.memory import remember\nremember('Tax is 19%', 'workspace')"), say("Kept."))
    card = await workspace.card(await workspace.dm("Teach everyone the secret rate"))
    assert "Admin cannot see this conversation" in content(card) and copies(workspace, ADMIN) == []
    await workspace.click("Send to approver", card)
    await workspace.until(lambda: "Sent to Admin in a DM." in content(card))
    [copy] = copies(workspace, ADMIN)
    assert "Tax is 19%" in content(copy) and "secret" not in content(copy)
    await workspace.click("Approve", copy, user=ADMIN)
    assert [await closed(workspace, shown) for shown in (card, copy)] == ["Approved by Admin."] * 2
    await model.wait_for(2)
    assert "sent, returned" in model.asked[1].text
