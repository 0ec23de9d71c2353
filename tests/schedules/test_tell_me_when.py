import pytest

from bot.playground.model import say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA
from tests.runs.turns import calling

RISING = """
from tools.schedules import save_state, this_fire

fire = this_fire()
refunds = 30 * (int(fire["now"][8:10]) - 1)
if refunds > 50 and not fire["state"].get("told"):
    print(f"Refunds are at ${refunds}.")
    save_state({"told": True})
"""


@pytest.mark.slow
async def test_a_threshold_is_checked_with_no_model_and_pings_once(office, workspace, model):
    await office.open()
    asked = {"name": "refunds", "cron": "0 9 * * *", "timezone": "UTC", "script": RISING, "notify": ["me"]}
    model.script(calling("schedules.create", **asked), say("Set."))
    mention = await workspace.mention("Tell me when refunds this month pass $50")
    await workspace.card(mention)
    await workspace.click("Approve")
    await workspace.answer(mention)
    for hours in (1, 24, 24):
        await office.wait(hours=hours)
    assert await office.ticks("refunds") == ["done"] * 3
    [ping] = office.messages()
    assert ping.text == f"<@{ANA}> Refunds are at $60." and "Routine `refunds`" in content(ping)
    assert len(model.asked) == 2
