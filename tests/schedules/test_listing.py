from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN

REMIND = "import tools.schedules as s\ns.create('tea', cron='0 0 1 1 *', reminder='Tea')"


async def test_the_list_of_schedules_follows_its_buttons(serve, workspace, model):
    bot = await serve()
    model.script(code(REMIND), say("Set."))
    mention = await workspace.mention("Remind me")
    await workspace.click("Approve")
    await workspace.answer(mention)

    async def click(label, reply):
        await workspace.click(label)
        await workspace.until(lambda: reply in content(workspace.ephemerals()[-1]), reply)
        [listing] = workspace.ephemerals()
        return listing

    await workspace.command("/dayshift schedules")
    listing = await click("Pause", "Paused tea.")
    _, resume, delete = listing.blocks[1]["elements"]
    assert resume["text"]["text"] == "Resume" and "cannot be undone" in delete["confirm"]["text"]["text"]
    await workspace.command("/dayshift pause", user=ADMIN)
    await click("Run now", "Dayshift is paused, so tea was not run")
    assert await bot.scheduler.store.history("tea", 1) == []
    assert content(await click("Delete", "Deleted")) == "Deleted tea."
