"""Cards as people meet them, on the whole bot."""

import sys
from pathlib import Path

import pytest

from bot.playground.model import code, say, use
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from tests.harness import received_writes, until
from tests.slack.test_conversations import held

FLAKY = {
    "flaky": {"command": sys.executable, "args": [str(Path(__file__).parents[1] / "runs/flaky_server.py")]}
}


def writing(*texts):
    return code(f"from tools.flaky import write\nfor text in {texts!r}: write(text=text)")


@pytest.fixture
def sent(tmp_path):
    log = tmp_path / "flaky.log"
    return lambda: log.read_text().splitlines() if log.exists() else []


async def told(workspace, label, card, user=ANA):
    """Click, and return the private answer."""
    before = len(workspace.ephemerals(user))
    await workspace.click(label, card, user=user)
    return (await workspace.until(lambda: workspace.ephemerals(user)[before:]))[0].text


async def closed(workspace, card):
    """The card's last line, once its buttons have gone."""
    await workspace.until(lambda: card.blocks[-1]["type"] != "actions", "the buttons to go")
    return content(card).splitlines()[-1]


@pytest.mark.slow
async def test_fifty_writes_are_sent_after_one_click_and_not_before(serve, workspace, model, tmp_path):
    await serve(sample=True)
    cell = "from tools.sample import *\nfor n in range(50): create_issue(title=f'Fix {n} <!here>')"
    model.script(code(cell), say("Filed."))
    asked = await workspace.mention("File them")
    card = await workspace.card(asked)
    assert 'Each is sample.create_issue\n1. title: "Fix 0 <!here>"' in content(card)
    assert '50. title: "Fix 49 <!here>"' in content(card)
    assert "Waiting for Ana, until" in content(card) and "Shortened" not in content(card)
    assert received_writes(tmp_path) == []
    await workspace.click("Approve")
    assert await closed(workspace, card) == "Approved by Ana."
    await workspace.answer(card)
    assert [w["arguments"]["title"] for w in received_writes(tmp_path)] == [
        f"Fix {n} <!here>" for n in range(50)
    ]
    assert workspace.state.pings == []


@pytest.mark.slow
async def test_a_wrong_late_or_second_click_is_answered_and_the_run_resumes_once(
    serve, workspace, model, sent
):
    settings = {"mcpServers": FLAKY, "access": {"approvers": [BEN]}}
    await serve("http", **settings)
    model.script(writing("one"), say("Sent."))
    card = await workspace.card(await workspace.mention("Go"))
    assert set(workspace.state.pings) == {f"<@{BEN}>"}
    outsider, bystander = workspace.add_user("Olga", outsider=True, admin=True), workspace.add_user("Cy")
    await serve("http", **settings)
    assert "other organisations" in await told(workspace, "Approve", card, outsider)
    assert "not an approver" in await told(workspace, "Approve", card, ANA)
    for label in ("Reject", "Request changes"):
        assert "Only the requester or an approver" in await told(workspace, label, card, bystander)
    assert sent() == []
    workspace.state.channels[card.channel].members.remove(outsider)  # Or the server is closed to the run.
    click = await workspace.click("Approve", card, user=BEN)
    await workspace.events.send(click.payload)
    await workspace.answer(card)
    await workspace.until(lambda: workspace.ephemerals(BEN))
    assert [message.text for message in workspace.ephemerals(BEN)] == ["That was already approved."]
    assert (sent(), len(model.asked), await closed(workspace, card)) == (["one"], 2, "Approved by Ben.")


async def test_a_card_that_expires_says_so(serve, workspace, model, sent):
    await serve(mcpServers=FLAKY, approvals={"expire_hours": 1e-7})
    model.script(writing("one"))
    card = await workspace.card(await workspace.mention("Go"))
    assert "expired" in await told(workspace, "Approve", card)
    assert await closed(workspace, card) == "Expired: nobody decided in time."
    assert "Nobody decided" in content(await workspace.answer(card)) and sent() == []


async def test_the_buttons_go_at_once_though_another_run_holds_the_thread(serve, workspace, model, sent):
    await serve(mcpServers=FLAKY)
    turn, release = held(say("Hello, Ben."))
    model.script(writing("one"), turn, writing("one, again"), say("I will leave it."))
    card = await workspace.card(await workspace.mention("Go"))
    await workspace.mention("Hi", user=BEN, thread=card)
    await model.wait_for(2)
    await workspace.click("Reject")
    assert await closed(workspace, card) == "Rejected by Ana."
    release.set()
    await workspace.until(lambda: len(workspace.replies(card, "answer")) == 2)
    assert workspace.replies(card, "card") == sent() == []
    assert card.edits == 1


@pytest.mark.slow
async def test_a_long_card_is_attached_and_rows_are_left_out_by_number(serve, workspace, model, sent):
    await serve(mcpServers=FLAKY)
    texts = [f"{row} {'word ' * 50}end" for row in range(1, 121)]
    model.script(writing(*texts), say("Sent."))
    asked = await workspace.mention("Go")
    card = await workspace.card(asked)
    [file] = await workspace.until(lambda: workspace.files(asked))
    assert file.name in content(card) and "and 70 more" in content(card)
    assert all(text in file.content.decode() for text in texts)
    await workspace.click("Request changes")
    for typed, problem in (("", "Say what"), ("2, 121", "121 is not a row"), ("9-3", "9-3"), ("all", "all")):
        refused = await workspace.submit({"Leave out by row number": typed})
        assert problem in str(refused.reply["errors"])
    await workspace.submit({"Leave out by row number": "rows 2 and 4 – 119"})
    assert await closed(workspace, card) == "Approved by Ana, without rows 2, 4-119."
    await workspace.answer(card)
    assert sent() == [texts[0], texts[2], texts[119]]


async def test_a_note_sends_nothing_and_a_ticked_row_is_left_out(serve, workspace, model, sent):
    await serve(mcpServers=FLAKY)
    model.script(writing("a", "b"), writing("A", "C"), say("Sent."))
    asked = await workspace.mention("Go")
    first = await workspace.card(asked)
    await workspace.click("Request changes")
    await workspace.submit({"What should change?": "Capitals", "Leave out": ['2. flaky.write text: "b"']})
    second = await workspace.card(asked, 2)
    assert "Ana requested changes: Capitals" in content(first)
    assert "Capitals" in model.asked[1].last and 'text: "b"' in model.asked[1].last and sent() == []
    await workspace.click("Request changes")
    await workspace.submit({"Leave out": ['1. flaky.write text: "A"']})
    await workspace.answer(second)
    assert (sent(), await closed(workspace, second)) == (["C"], "Approved by Ana, without row 1.")


async def test_a_plan_shows_its_allowance_and_stop_closes_a_card(serve, workspace, model, sent):
    await serve(mcpServers=FLAKY)
    plan = use("propose_plan", summary="Tell <!channel>", steps=["Draft", "Send"], allow={"flaky.write": 1})
    model.script(plan, writing("one", "two"))
    asked = await workspace.mention("plan: go")
    shown = content(await workspace.card(asked))
    assert "1. Draft\n2. Send" in shown and "flaky.write, up to 1 time" in shown
    await workspace.click("Approve")
    extra = await workspace.card(asked, 2)
    await workspace.mention("stop", thread=asked)
    assert (await closed(workspace, extra), sent(), workspace.state.pings) == ("Stopped by Ana.", ["one"], [])


async def test_only_an_admin_adds_to_a_daily_budget_and_the_requester_may_stop(serve, workspace, model):
    await serve(budgets={"user_daily": 0, "run": 2})
    model.script(say("Here."))
    card = await workspace.card(await workspace.mention("Go"))
    assert "Add $2.00" in content(card) and "Waiting for an admin" in content(card)
    assert "Only an admin" in await told(workspace, "Add budget", card)
    await workspace.click("Add budget", user=ADMIN)
    assert await closed(workspace, card) == "Admin added $2.00."
    assert content(await workspace.answer(card)).startswith("Here.")
    card = await workspace.card(await workspace.mention("Go", user=BEN))
    await workspace.click("Stop", card, user=BEN)
    assert await closed(workspace, card) == "Stopped by Ben."


@pytest.mark.slow
async def test_kill_before_during_and_after_a_batch_repeats_no_write(serve_process, workspace, model, sent):
    bot = await serve_process(mcpServers=FLAKY)
    turn, release = held(say("Finished."))
    model.script(writing("one", "hang", "three"), say("The second may not have arrived."))
    model.default = turn
    asked = await workspace.mention("Go")
    await workspace.card(asked)

    await bot.kill()
    bot = await serve_process(mcpServers=FLAKY)
    assert sent() == []
    await workspace.click("Approve")
    await until(lambda: "hang" in sent())

    await bot.kill()
    bot = await serve_process(mcpServers=FLAKY)
    rest = await workspace.card(asked, 2)
    assert "Outcome unknown" in workspace.render(asked)
    assert "three" in content(rest) and '"hang"' not in content(rest)
    await workspace.click("Approve", rest)
    await model.wait_for(3)

    await bot.kill()
    release.set()
    await serve_process(mcpServers=FLAKY)
    assert content(await workspace.answer(rest)).startswith("Finished.")
    assert sent() == ["one", "hang", "three"]
    assert len(workspace.replies(asked, "card")) == 2 and "[ Approve ]" not in workspace.render(asked)
