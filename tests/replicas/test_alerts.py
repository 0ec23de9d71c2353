"""The tests of alerts that depend on the database, run again on Postgres."""

# ruff: noqa: F401

import json

import pytest

from tests.alerts.alerting import KEYED, alerts, write
from tests.alerts.conftest import quick
from tests.alerts.test_mutes import (
    test_a_mute_holds_back_what_matches_ends_by_itself_and_says_what_is_still_firing,
)
from tests.alerts.test_never_lost import (
    test_a_write_that_makes_the_sender_send_again_ends_at_daily_writes,
    test_while_paused_or_past_a_ceiling_an_alert_is_shown_with_the_reason,
)
from tests.alerts.test_threads import (
    test_an_alert_fires_repeats_resolves_and_fires_again_with_one_thread_and_one_card_each_time,
)
from tests.harness import until
from tests.schedules.watching import post, settle

pytestmark = pytest.mark.usefixtures("quick")


async def test_two_replicas_post_each_alert_once_and_agree_on_its_state(
    serve_process, serve, workspace, tmp_path
):
    write(tmp_path, KEYED, script="print('Seen.')")
    other, bot = await serve_process(), await serve()
    for number in range(32):
        body = {"name": f"alert-{number % 8}", "state": "ok" if number >= 28 else "bad"}
        assert await post((other.port, bot.slack.port)[number // 8 % 2], "pages", json.dumps(body)) == 202
    await settle(bot)
    shown = [(message.text.split("`")[1], "Firing" in message.text) for message in alerts(workspace)]
    assert shown == [(f"alert-{number}", number < 4) for number in range(8)]
    assert [len(workspace.replies(message, "answer")) for message in alerts(workspace)[:4]] == [1] * 4
