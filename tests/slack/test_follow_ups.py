"""Questions, and replies that do not mention the bot."""

import pytest

from bot.playground.model import code, say, use
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN, GENERAL
from bot.slack.inbound.follow_ups import is_courtesy
from tests.slack.test_approvals import closed, told
from tests.slack.test_conversations import held

WHICH = use("ask_user", question="Which year? <!here>", options=["Calendar", "Fiscal"])
NOTE = code("from tools.memory import remember\nremember('Sales are in euros')")
REQUESTER = {GENERAL: {"follow_ups": "requester"}}


async def ignored(bot, message):
    return await bot.runs.run(f"{message.channel}-{message.ts}") is None


async def answers(workspace, asked, count):
    return await workspace.until(lambda: workspace.replies(asked, "answer")[count - 1 :], "an answer")


@pytest.mark.slow
async def test_a_question_survives_a_restart_and_only_the_requester_answers_it_once(serve, workspace, model):
    await serve()
    model.script(WHICH, say("Fiscal it is."), WHICH, say("From March, then."))
    asked = await workspace.mention("Total for the year")
    card = await workspace.card(asked)
    assert "[ Calendar ] [ Fiscal ]" in content(card) and "Use ask_user" in model.asked[0].system

    bot = await serve(channels={GENERAL: {"follow_ups": "questions"}})
    assert "Only the person who asked" in await told(workspace, "Calendar", card, ADMIN)
    assert await ignored(bot, await workspace.say("Calendar, surely", user=BEN, thread=asked))
    assert await ignored(bot, await workspace.say(f"<@{BEN}> are you sure?", thread=asked))
    click = await workspace.click("Fiscal", card)
    await workspace.events.send(click.payload)
    assert content(await workspace.answer(card)).startswith("Fiscal it is.")
    assert await closed(workspace, card) == "Ana answered: Fiscal"
    assert (await workspace.until(workspace.ephemerals))[0].text == "That was already answered."
    assert len(model.asked) == 2 and "answered your question: Fiscal" in model.asked[1].last
    assert await ignored(bot, await workspace.say("And last year?", thread=asked))

    card = await workspace.card(asked := await workspace.mention("Total for the year"))
    await workspace.say("Neither: see this", thread=asked, files={"year.txt": b"From March"})
    assert content(await workspace.answer(card)).startswith("From March, then.")
    assert await closed(workspace, card) == "Ana answered: Neither: see this"
    assert len(model.asked) == 4 and "inputs/year.txt" in model.asked[3].text
    assert workspace.state.pings == []


async def test_an_option_that_is_also_a_keyword_answers_the_question(serve, workspace, model):
    await serve()
    model.script(use("ask_user", question="Which customers?", options=["New", "Existing"]), say("Ten."))
    card = await workspace.card(asked := await workspace.mention("Count the customers"))
    await workspace.say("new", thread=asked)
    assert await closed(workspace, card) == 'Ana answered: "new"'
    assert content(await workspace.answer(card)).startswith("Ten.")


async def test_a_question_that_expires_is_not_guessed_at(serve, workspace, model):
    await serve(approvals={"expire_hours": 1e-7})
    model.script(WHICH)
    card = await workspace.card(await workspace.mention("Total for the year"))
    assert "expired" in await told(workspace, "Fiscal", card)
    assert "will not guess" in content(await workspace.answer(card)) and len(model.asked) == 1


async def test_a_plain_reply_counts_until_someone_else_joins(serve, workspace, model):
    bot = await serve(channels=REQUESTER)
    model.script(say("Ten."), say("Nine."), say("Eight."))
    asked = await workspace.mention("How many?")
    await workspace.answer(asked)
    for text in ("Thanks! :pray:", f"<@{BEN}> look", "<!here> look"):
        assert await ignored(bot, await workspace.say(text, thread=asked))
    assert await ignored(bot, await workspace.say("Lunch?", thread=await workspace.say("Hello")))
    await workspace.say("And last week?", thread=asked)
    await answers(workspace, asked, 2)

    for user in (BEN, ADMIN, ANA):
        assert await ignored(bot, await workspace.say("What about the week before?", user=user, thread=asked))
    assert len(model.asked) == 2
    await workspace.mention("The week before?", thread=asked)
    await answers(workspace, asked, 3)


@pytest.mark.slow
async def test_a_plain_reply_neither_overtakes_nor_decides_nor_voids_a_card(serve, workspace, model):
    bot = await serve(channels=REQUESTER)
    turn, release = held(NOTE)
    model.script(turn, say("Use the card."), say("Click Approve."), say("Kept."))
    asked = await workspace.mention("Remember that sales are in euros")
    await model.wait_for(1)
    await workspace.say("No hurry", thread=asked)
    release.set()
    card = await workspace.card(asked)
    await answers(workspace, asked, 1)
    await workspace.say("Yes, approve", thread=asked)
    await answers(workspace, asked, 2)
    assert "did not decide it" in model.asked[2].last
    await workspace.say("stop", thread=asked)
    assert "A card is waiting" in content((await answers(workspace, asked, 3))[0])
    assert (await bot.runs.card(f"{GENERAL}-{asked.ts}.1")).decision is None
    await workspace.click("Approve", card)
    assert content((await answers(workspace, asked, 4))[0]).startswith("Kept.")
    assert "sent, returned" in model.asked[3].text


@pytest.mark.parametrize(
    ("text", "last_answer", "expected"),
    [
        ("Perfect, thank you so much!", "Shall I chart it?", True),
        (":+1:", "Ten.", True),
        ("ok", "Ten.", True),
        ("ok", "Shall I chart it?", False),
        ("thanks, now by city", "Ten.", False),
        ("empty", "Ten.", False),
        ("?", "Ten.", False),
        ("按城市", "Ten.", False),
    ],
)
def test_thanks_asks_for_nothing(text, last_answer, expected):
    assert is_courtesy(text, last_answer) == expected
