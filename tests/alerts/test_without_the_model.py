"""Handle these without the model."""

import re

import pytest
import yaml

from bot.playground.model import code, say, use
from bot.playground.slack.render import content
from bot.playground.slack.workspace import BEN, GENERAL
from tests.alerts.alerting import KEYED, alerts, posted, send, whisper, write
from tests.harness import received_writes
from tests.processes import dayshift, write_config
from tests.runs.turns import calling
from tests.schedules.watching import EVENTS, MONITOR, settle, told

pytestmark = pytest.mark.usefixtures("quick")
BUTTON = "Handle these without the model"
SCRIPT = f"""{EVENTS}import tools.sample
for event in events:
    if 'disk' in event['text']:
        tools.sample.create_issue(title='Clear the logs')
        print('The disk again.')
    else:
        wake('Unknown')
"""


@pytest.mark.slow
async def test_a_watch_in_the_file_learns_a_script_which_lasts_until_the_files_own_changes(
    serve, workspace, model, tmp_path
):
    write(tmp_path, KEYED, prompt="Find the cause.")
    bot = await serve(sample=True)

    async def triage(name, *turns):
        model.script(*turns)
        await send(bot, {"name": name})
        await settle(bot)
        return await workspace.answer(alerts(workspace)[-1])

    await triage("api", say("A deploy."))
    await triage("disk-1", say("The logs."))
    answer = await triage("disk-2", code("print('the triage ran this')"), say("The logs."))
    costs = [
        await bot.services.ledger.cost(tick.id) for tick in await bot.scheduler.store.history("pages", 9)
    ]
    await workspace.click(BUTTON, answer, user=BEN)
    await posted(workspace, "Only the watch's owner, or an admin")

    brittle = SCRIPT.replace("wake('Unknown')", "wake(event['data']['missing'])")
    model.script(
        use("propose_routine", script=brittle), use("propose_routine", script=SCRIPT), say("Learned.")
    )
    await workspace.click(BUTTON, answer)
    card = content(await workspace.card(answer))
    print(card)
    assert (
        "the triage ran this" in model.asked[-2].last
        and "fails on 1 of the past week's" in model.asked[-1].last
    )
    for words in ("past week's 3 events", "handled 2 without the model", "1 would still wake", "+    else:"):
        assert words in card
    assert "by the script only" in card and "schedules.yaml, which I leave as it is" in card
    saved = float(re.search(r"saved about \$([\d.]+)", card)[1])
    assert any(saved == pytest.approx((sum(costs) - cost) / 1e6, abs=0.005) for cost in costs) and saved > 0
    assert received_writes(tmp_path) == []
    await workspace.click("Approve")
    await posted(workspace, "Learned.")

    write(tmp_path, KEYED, prompt="Find the cause, briefly.")
    bot, asked = await serve(sample=True), len(model.asked)
    known = await triage("disk-3")
    assert known.text == "`disk-3`: The disk again." and BUTTON not in content(known)
    assert len(model.asked) == asked and len(received_writes(tmp_path)) == 1
    assert BUTTON in content(await triage("web", say("A deploy.")))
    assert "approved in Slack" in await whisper(workspace, "/dayshift schedules")

    write_config(tmp_path, model)
    keys = yaml.safe_load((await dayshift(tmp_path, "schedules", "export", "pages")).out)
    assert (tmp_path / keys["script"]).read_text() == SCRIPT and keys["script_allow"] == {
        "sample.create_issue": 1
    }
    write(tmp_path, KEYED, script="print('From the file.')")
    await bot.scheduler.beat()
    assert (await triage("disk-4")).text == "`disk-4`: From the file."
    assert "no longer runs" in told(workspace)[0]


@pytest.mark.slow
async def test_the_files_watch_takes_no_other_change_and_its_own_job_can_be_had_back(
    serve, workspace, model, monitor, tmp_path
):
    write(tmp_path, MONITOR, prompt="Look.", tools=["sample.list_issues"])
    bot = await serve(sample=True)
    model.script(say("The logs."))
    answer = await workspace.answer(await workspace.say("Triggered: disk", user=monitor))
    await settle(bot)
    harmless = f"{EVENTS}print('Known.') if 'disk' in events[0]['text'] else wake('Unknown')"
    model.script(calling("schedules.change", name="pages", script=harmless), say("I cannot."))
    await workspace.answer(await workspace.mention("Change its script"))
    assert "Change it there" in model.asked[-1].last

    model.script(
        calling("schedules.change", name="pages", script=harmless, allow={"sample.close_issue": 9}),
        use("propose_routine", script=SCRIPT),
        use("propose_routine", script=harmless),
        say("Learned."),
    )
    await workspace.click(BUTTON, answer)
    await workspace.card(answer)
    assert "give only `script`" in model.asked[-2].last and "create_issue" in model.asked[-1].last
    await workspace.click(BUTTON, answer)
    await posted(workspace, "already on it")
    await workspace.click("Approve")
    await posted(workspace, "Learned.")
    learned = (await bot.scheduler.store.get("pages")).schedule
    assert (learned.script, learned.tools, learned.allow) == (harmless, ["sample.list_issues"], {})
    assert "as schedules.yaml says again" in await whisper(workspace, "/dayshift schedules revert pages")
    assert (await bot.scheduler.store.get("pages")).schedule.script is None


@pytest.mark.slow
async def test_a_watch_made_in_slack_learns_a_second_kind_and_keeps_the_first_ones_grant(
    serve, workspace, model, monitor, tmp_path
):
    workspace.state.add_message(GENERAL, monitor, text="Triggered: disk")
    bot = await serve(sample=True)
    model.script(
        calling("schedules.create", name="pages", prompt="Look.", script=SCRIPT, when=MONITOR), say("On.")
    )
    mention = await workspace.mention("Watch the monitor")
    await workspace.click("Approve", await workspace.card(mention))
    await workspace.answer(mention)
    await bot.scheduler.beat()
    model.script(say("A deploy."))
    answer = await workspace.answer(await workspace.say("Triggered: api", user=monitor))
    await settle(bot)

    second = SCRIPT.replace("    else:", "    elif 'api' in event['text']:\n        pass\n    else:")
    model.script(use("propose_routine", script=second), say("Learned."))
    await workspace.click(BUTTON, answer)
    card = await workspace.card(answer)
    assert "1 of them by posting nothing" in content(card) and "+        pass" in content(card)
    await workspace.click("Approve", card)
    await posted(workspace, "Learned.")
    learned = (await bot.scheduler.store.get("pages")).schedule
    assert (learned.script, learned.script_allow, learned.allow) == (second, {"sample.create_issue": 1}, {})
