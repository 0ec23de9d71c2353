from bot.playground.model import code, say
from bot.playground.slack.render import content

COUNT = code("print(3)")
REMIND = code("import tools.schedules as s\ns.create('tea', cron='0 0 1 1 *', reminder='Tea')")
CLOSE = code("import tools.sample\ntools.sample.close_issue(1)")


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
    assert not await is_offered(CLOSE, say("I left it open."), click="Reject")
    assert not await is_offered(REMIND, say("I will remind you."), click="Approve")
