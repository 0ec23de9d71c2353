from bot.cli import schedules
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, GENERAL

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


async def test_cards_the_audit_and_the_terminal_say_what_a_schedule_is_and_was(
    serve, workspace, model, configure
):
    await serve()
    both = f"{REMIND}\ns.create('cake', cron='0 0 2 1 *', reminder='Cake')"
    change = "import tools.schedules as s\ns.change('tea', cron='30 10 1 1 *', reminder='Green tea')"
    cards = []
    for source in (both, change):
        model.script(code(source), say("Set."))
        card = await workspace.card(mention := await workspace.mention("Go"))
        cards.append(content(card))
        await workspace.click("Approve", card)
        await workspace.answer(mention)
    assert 'name: "cake", cron: "0 0 2 1 *"' in cards[0] and "draft" not in cards[0]
    now, until_now = cards[1].split("Until now:")
    assert "When: At 10:30" in now and "When: At 00:00" in until_now and "\nTea\n" in until_now

    await workspace.command("/dayshift audit", user=ADMIN)
    [audit] = map(content, await workspace.until(lambda: workspace.ephemerals(ADMIN)))
    assert '"cron": "30 10 1 1 *", "reminder": "Green tea"}` was `{"cron": "0 0 1 1 *"' in audit
    assert "draft" not in audit
    [row, _] = await schedules._rows(configure())
    assert (row["channel"], row["channel_name"]) == (GENERAL, "#general")
