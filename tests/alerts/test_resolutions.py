"""Which scripts are run for the end of an alert. Any other would take it for the start, and act again."""

import pytest

from bot.schedules.definitions import Schedule
from tests.alerts.alerting import alerts, group, resolved, send, shows, write
from tests.schedules.watching import settle

pytestmark = pytest.mark.usefixtures("quick")


def hears(script):
    return Schedule(name="pages", timezone="UTC", channel="C1", script=script).hears_resolutions


@pytest.mark.parametrize(
    "script",
    [
        "if event['resolved']: print('Over.')",
        "firing = [each for each in this_fire()['events'] if not each.get('resolved')]",
        "print(f\"{events[0]['resolved']}\")",
        "last = event.get('last_time')\nif not event['resolved']: print(last['resolved'])",
    ],
)
def test_a_script_that_reads_whether_its_event_is_resolved_hears_of_resolutions(script):
    assert hears(script)


@pytest.mark.parametrize(
    "script",
    [
        None,
        "restart()  # That has resolved it before.",
        "restart()\nprint('This should be resolved soon.')",
        "issues = sentry.list_issues(query='is:unresolved')",
        "pagerduty.update_incident(id, status='resolved')",
        "if ticket['status'] != 'resolved': restart()",
        "print(event['last_time']['resolved'])",
        "if last := event.get('last_time'): print(last.get('resolved'))",
        "last = event.get('last_time') or {}\nprint(last.get('resolved'))",
        "event['resolved'] is not Python (",
    ],
)
def test_a_script_that_only_has_the_word_does_not(script):
    assert not hears(script)


@pytest.mark.slow
async def test_a_fix_that_prints_the_word_is_not_made_again_when_its_alert_ends(serve, workspace, tmp_path):
    write(tmp_path, script="print('Restarted. It should be resolved soon.')")
    bot = await serve()
    for body in (group(), resolved()):
        await send(bot, body)
        await settle(bot)
    [alert] = alerts(workspace)
    await shows(workspace, alert, "Resolved")
    assert ["Restarted." in answer.text for answer in workspace.replies(alert, "answer")] == [True]
