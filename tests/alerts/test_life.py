"""What each event means for its alert, with no booted app."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from bot.schedules import pace
from bot.schedules.alerts.alert import Alert
from bot.schedules.alerts.life import LAPSE, step
from bot.schedules.alerts.mutes import Mute
from bot.schedules.events import Event
from bot.schedules.senders.reading import read
from bot.schedules.stored import ScheduleState
from bot.schedules.triggers import Webhook
from dayshift_guest.durations import length
from tests.alerts.alerting import group, resolved

NOW = datetime(2026, 3, 2, 9, tzinfo=UTC)
LATER = {"began": "2026-03-02T08:30:00Z"}


def event(body, time=NOW):
    return body if isinstance(body, Event) else read(json.dumps(body), {}, Webhook(), time).event


def timed(minute, **fields):
    return Event(text="", time=NOW, key="k", happened=NOW + timedelta(minutes=minute), **fields)


def live(*bodies, **options):
    alert, effects = None, []
    for body in bodies:
        taken = step("pages", alert, event(body), **options)
        alert = taken.alert
        effects.append(taken.effect)
    return " ".join(effects), alert


LIVES = {
    "a repeat": ([group(), group()], "fires repeats", "firing"),
    "down, up, down with the same body": ([group(), resolved(), group()], "fires resolves fires", "firing"),
    "resolved twice": ([group(), resolved(), resolved()], "fires resolves nothing", "resolved"),
    "a resolution that overtook its firing": ([resolved(), group()], "resolves nothing", "resolved"),
    "and then it is heard of again": ([resolved(), group(), group()], "resolves nothing fires", "firing"),
    "a stray resolution, then a new alert": ([resolved(), group(**LATER)], "resolves fires", "firing"),
    "the last time's resolution comes late": ([group(**LATER), resolved()], "fires nothing", "firing"),
    "a start that is still to come": (
        [group(began="2026-03-02T11:00:00Z"), resolved(ended="2026-03-02T09:05:00Z")],
        "fires resolves",
        "resolved",
    ),
    "the second resolution overtook": (
        [group(), resolved(), resolved(**LATER, ended="2026-03-02T08:40:00Z"), group(**LATER)],
        "fires resolves resolves nothing",
        "resolved",
    ),
    "by the sender's times": (
        [timed(2, resolved=True), timed(1), timed(1), timed(3)],
        "resolves nothing nothing fires",
        "firing",
    ),
    "an old resolution": ([timed(1), timed(3), timed(2, resolved=True)], "fires repeats nothing", "firing"),
    "a note that overtook the resolution": (
        [timed(1), timed(3, is_update=True), timed(2, resolved=True), timed(4, is_update=True)],
        "fires repeats resolves nothing",
        "resolved",
    ),
    "a day's silence": ([group(), event(group(), NOW + LAPSE)], "fires fires", "firing"),
}


@pytest.mark.parametrize(("bodies", "effects", "state"), LIVES.values(), ids=LIVES)
def test_an_alert_ends_in_its_true_state(bodies, effects, state):
    found, alert = live(*bodies)
    assert (found, alert.state) == (effects, state)


def test_a_resolved_alert_lasted_from_its_senders_start_to_its_end():
    assert length(live(group(), resolved())[1].lasted) == "12 min"
    seconds = (0, 59, 3600, 11_100, 187_200)
    assert [length(timedelta(seconds=n)) for n in seconds] == ["0 s", "59 s", "1 h", "3 h 5 min", "2 d 4 h"]


def test_a_group_that_gains_an_alert_has_news_and_one_that_loses_one_has_none():
    posted = Alert.of("pages", event(group("db1"))).with_(ts="1", tried_at=NOW, due=None)
    grown = step("pages", posted, event(group("db1", "db2"))).alert
    assert grown.due == "edit" and [news.lines for news in grown.news] == [[grown.lines[1]]]
    shrunk = step("pages", grown.with_(news=[], due=None), event(group("db2"))).alert
    assert (shrunk.due, shrunk.news, len(shrunk.lines)) == ("edit", [], 1)
    assert step("pages", shrunk.with_(due=None), event(group("db2"))).alert.due == "count"


def test_in_a_crowded_channel_an_alert_that_flaps_before_it_is_posted_keeps_one_message():
    _, alert = live(group(), resolved(), group(), resolved(), group(), is_crowded=True)
    assert (alert.state, alert.times) == ("firing", 3)


@pytest.mark.parametrize(
    ("words", "hosts", "is_covered"),
    [
        ("", ["db1"], True),
        ("disk DB1", ["db1"], True),
        ("disk memory", ["db1"], False),
        ("db1", ["db10"], False),
        ("db1", ["db1", "db2"], False),
        ("prometheus", ["db1"], False),
        ("(", ["db1"], True),
    ],
)
def test_a_mute_covers_a_group_only_if_each_of_its_alerts_has_all_the_words(words, hosts, is_covered):
    mute = Mute(schedule="pages", until=NOW, words=words)
    assert mute.covers(Alert.of("pages", event(group(*hosts)))) == is_covered


def test_a_loop_slows_to_a_fire_a_minute_and_a_backlog_or_a_lull_does_not():
    state, moment, gaps = ScheduleState(), NOW, []
    for _ in range(40):
        echo = Event(text="", time=moment + timedelta(seconds=1))
        begins = pace.not_before(state, echo) or echo.time
        gaps.append((begins - moment).seconds)
        state, moment = ScheduleState(fired_at=begins, streak=pace.streak(state, echo)), begins
    assert gaps[:21] == [1] * 21 and gaps[21:24] == [5, 10, 15] and gaps[-1] == 60
    assert pace.not_before(state, Event(text="", time=NOW)) is None
    assert pace.streak(state, Event(text="", time=moment + timedelta(minutes=3))) == 0
