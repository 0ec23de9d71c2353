from datetime import timedelta

import pytest

from agents.types import now
from bot.playground.model import say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ANA, BEN, GENERAL
from tests.alerts.alerting import (
    KEYED,
    alert_number,
    alerts,
    group,
    posted,
    resolved,
    send,
    shows,
    whisper,
    write,
)
from tests.schedules.watching import MONITOR, said, settle

pytestmark = pytest.mark.usefixtures("quick")


@pytest.mark.parametrize("line", ["pages 2 hours db1", "Pages 2h db1", "2h pages db1", '120 min pages "db1"'])
async def test_a_mute_is_understood_as_people_write_it(serve, workspace, tmp_path, line):
    write(tmp_path, prompt="Look.")
    moment = now()
    bot = await serve(clock=lambda: moment)
    assert "Muted alerts that have `db1` in pages" in await whisper(workspace, f"/dayshift mute {line}", BEN)
    [mute] = await bot.scheduler.watching.muting.of("pages")
    assert mute.until - moment == timedelta(hours=2)


@pytest.mark.slow
async def test_a_mute_holds_back_what_matches_ends_by_itself_and_says_what_is_still_firing(
    serve, workspace, model, tmp_path
):
    write(tmp_path, prompt="Look.")
    model.default, ahead = say("Found."), timedelta()
    bot = await serve(clock=lambda: now() + ahead)
    assert "Muted alerts that have `db1`" in await whisper(workspace, "/dayshift mute pages 2h db1", BEN)
    assert (await posted(workspace, "Ben muted alerts that have `db1` until")).channel == GENERAL
    assert "alerts that have `db1` muted until" in await whisper(workspace, "/dayshift schedules")
    for body in (
        group(),
        group(),
        group(name="Blip"),
        resolved(name="Blip"),
        group(name="Load"),
        "db1 rebooted",
    ):
        await send(bot, body)
    await settle(bot)
    assert alerts(workspace) == [] and model.asked == []

    await send(bot, group("db1", "db2", name="Load"))
    await workspace.answer(await alert_number(workspace, 1))
    await settle(bot)

    ahead = timedelta(hours=2)
    bot = await serve(clock=lambda: now() + ahead)
    still, meanwhile = content(await posted(workspace, "has ended")).split("Meanwhile")
    assert "Still firing:\n- `DiskFull" in still and "Blip" not in still and "Load" not in still
    assert "2 others" in meanwhile and "`Blip" in meanwhile and "`db1 rebooted`" in meanwhile
    await settle(bot)
    _, disk = alerts(workspace)
    assert "1 repeat" in content(disk) and "muted" not in content(disk) and len(model.asked) == 2


@pytest.mark.slow
async def test_the_button_mutes_one_alert_also_when_it_fires_again(serve, workspace, tmp_path):
    write(tmp_path, KEYED, script="pass")
    bot = await serve()
    await send(bot, {"name": "api"})
    first = await alert_number(workspace, 1)
    await workspace.click("Mute", first, user=BEN)
    await workspace.submit({"For": "30 minutes"}, user=BEN)
    await shows(workspace, first, "muted until")
    await posted(workspace, "Ben muted `api` until")
    for body in ({"name": "api", "state": "ok"}, {"name": "api"}, {"name": "web"}):
        await send(bot, body)
    await settle(bot)
    assert "Resolved" in first.text and [each.text.split("`")[1] for each in alerts(workspace)] == [
        "api",
        "web",
    ]
    assert await whisper(workspace, "/dayshift unmute pages") == "Unmuted pages."
    assert "Still firing:\n- `api`" in content(await posted(workspace, "Ana ended the mute"))
    assert "Firing:* `api`" in (await alert_number(workspace, 3)).text


@pytest.mark.slow
async def test_a_reply_to_a_post_has_mute_too(serve, workspace, monitor, tmp_path):
    write(tmp_path, MONITOR, script="print('Seen.')")
    bot = await serve()
    await workspace.click(
        "Mute", await workspace.answer(await workspace.say("Triggered: disk", user=monitor))
    )
    assert "Give the words" in str((await workspace.submit()).reply)
    await workspace.submit({"Words": "disk"})
    disk, api = [await workspace.say(f"Triggered: {name}", user=monitor) for name in ("disk", "api")]
    await workspace.answer(api)
    await settle(bot)
    assert workspace.replies(disk) == []


async def test_only_a_full_member_of_the_channel_can_mute_and_a_mistake_names_its_fix(
    serve, workspace, tmp_path
):
    guest, private = workspace.add_user("Gus", guest=True), workspace.add_channel("ops", private=True)
    workspace.state.channels[private].members.remove(BEN)
    write(tmp_path, KEYED, script="pass", channel="#ops")
    bot = await serve(access={"guests": True})
    await bot.scheduler.beat()
    for user, line, reply in [
        (guest, "mute pages 1h", "Only full members"),
        (BEN, "mute pages 1h", "No channel that you are in has a watch pages"),
        (BEN, "unmute pages", "No channel that you are in has a watch pages"),
        (ANA, "mute other 1h", "No channel that you are in has a watch other"),
        (ANA, "mute pages", "Write `/dayshift mute NAME 2h`"),
        (ANA, "mute pages soon", "Write `/dayshift mute NAME 2h`"),
        (ANA, "mute pages 8d", "up to 7 days"),
        (ANA, f"mute pages 1h {'x' * 201}", "200 characters"),
        (ANA, "unmute pages", "pages is not muted"),
    ]:
        assert reply in await whisper(workspace, f"/dayshift {line}", user)
    await send(bot, {"name": "api"})
    await settle(bot)
    [alert] = said(workspace, private)
    await workspace.click("Acknowledge", alert, user=guest)
    await workspace.until(lambda: len(workspace.ephemerals(guest)) == 2)
    assert (await bot.scheduler.store.alerts.unshown()) == {} and "acknowledged" not in content(alert)
