import pytest

from bot.playground.model import code, say, use
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, BEN

COUNT = code("print(3)")
REMIND = code("import tools.schedules as s\ns.create('tea', cron='0 0 1 1 *', reminder='Tea')")
CAUGHT = code("import tools\ntry: tools.sample.get_issue(9999)\nexcept tools.ToolError as e: print(e)")
CLOSE = code("import tools.sample\ntools.sample.close_issue(1)")


@pytest.mark.slow
async def test_repeat_this_is_offered_only_under_a_result(serve, workspace, model):
    await serve(sample=True)
    thread = None

    async def is_offered(*turns, click=None):
        nonlocal thread
        model.script(*turns)
        mention = await workspace.mention("Go", thread=thread)
        thread = thread or mention
        if click:
            await workspace.click(click, await workspace.card(mention))
        return "Repeat this" in content(await workspace.answer(mention))

    assert await is_offered(COUNT, say("There are 3.\n\nShall I chart them?"))
    assert not await is_offered(COUNT, say("There are several sheets. Which do you mean?"))
    assert not await is_offered(COUNT, code("import tools.payroll"), say("I cannot reach the payroll."))
    assert not await is_offered(CAUGHT, say("There is no such issue."))
    assert not await is_offered(CLOSE, say("I left it open."), click="Reject")
    assert not await is_offered(REMIND, say("I will remind you."), click="Approve")


@pytest.mark.slow
async def test_of_a_wrong_answer_and_its_correction_only_the_correction_can_be_repeated(
    serve, workspace, model
):
    await serve()
    model.script(COUNT, say("There are 3."))
    asked = await workspace.mention("How many customers?")
    wrong = await workspace.answer(asked)
    model.script(code("print(2)\ntools.memory.remember('Trials are no customers')"), say("There are 2."))
    await workspace.click("Not right", wrong)
    await workspace.submit({"What is wrong?": "Leave out trials"})
    await workspace.click("Approve", await workspace.card(asked))
    [right] = await workspace.until(lambda: [m for m in workspace.replies(asked) if "are 2." in content(m)])

    await workspace.click("Repeat this", wrong)
    await workspace.until(lambda: any("was marked Not right" in content(m) for m in workspace.ephemerals()))
    assert ANA not in workspace.state.modals

    model.script(say("That is all."))
    await workspace.click("Repeat this", right)
    await workspace.submit({"When": "When someone asks"})
    await workspace.until(lambda: len(model.asked) == 5)
    brief = model.asked[-1].last.partition("The request was: ")[2]
    assert brief.startswith("How many customers?\nIt was then corrected") and "Leave out trials" in brief
    assert "print(2)" in brief and "print(3)" not in brief


def fields(view):
    return {block["label"]["text"]: block["element"] for block in view["blocks"]}


@pytest.mark.slow
async def test_the_form_asks_only_what_can_be_chosen(serve, workspace, model):
    await serve()
    model.script(COUNT, say("There are 3."), COUNT, say("There are 3."))
    await workspace.click("Repeat this", await workspace.answer(await workspace.mention("Go")))
    assert fields(await workspace.modal())["Where"]["filter"]["include"] == ["public"]

    async def choose(rhythm, labels):
        view = await workspace.modal()
        assert view["blocks"][0]["dispatch_action"]
        chosen = fields(view)["When"] | {"block_id": "rhythm", "selected_option": {"value": rhythm}}
        await workspace.press(view, chosen)
        await workspace.until(lambda: [*fields(workspace.state.modals[ANA])] == labels, str(labels))

    await choose("When someone asks", ["When"])
    await choose("Every day", ["When", "At", "Where"])

    await workspace.click("Repeat this", await workspace.answer(await workspace.dm("Go", user=BEN)), user=BEN)
    assert [*fields(await workspace.modal(BEN))] == ["When", "At"]
    model.script(use("propose_routine", script="print(3)", name="three"))
    await workspace.submit({"When": "Every day"}, user=BEN)
    await workspace.until(lambda: any("Where: this DM" in content(m) for m in workspace.state.messages))
