from datetime import UTC, date, datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path
from random import Random
from zoneinfo import ZoneInfo

import pytest
from typer.testing import CliRunner

from agents.types import Caller, SetupError, ToolError, now
from bot.cli.schedules import app
from bot.config import Config
from bot.schedules import cron, definitions
from bot.schedules.store import ScheduleStore
from bot.schedules.tools import ScheduleTools
from bot.setup import schedule_checks

ZONES = ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago", "Africa/Cairo"]


def first(expression, after, count, zone="UTC"):
    times = cron.times_after(cron.parse(expression), zone, datetime.fromisoformat(after))
    return [time.isoformat() for time in islice(times, count)]


@pytest.mark.parametrize("zone", ZONES)
def test_a_daily_schedule_fires_once_a_day_for_a_year_wherever_the_bot_happens_to_look(zone):
    dice = Random(zone)
    for hour in (0, 1, 2, 23, dice.randrange(24)):
        expression, days = f"{dice.choice([0, 15, 30])} {hour} * * *", []
        cursor = datetime(2027, 1, 1, tzinfo=ZoneInfo(zone)).astimezone(UTC) - timedelta(seconds=1)
        while len(days) < 365:
            # Often just after a fire, so that some looks fall inside the repeated hour.
            due = next(cron.times_after(expression, zone, cursor)).astimezone(UTC)
            moment = due + timedelta(minutes=dice.choice([0, 20, 45, 70, 3000]))
            passed = takewhile(
                moment.__ge__, (t.astimezone(UTC) for t in cron.times_after(expression, zone, cursor))
            )
            days += [time.astimezone(ZoneInfo(zone)).date() for time in passed]
            cursor = moment
        assert days[:365] == [date(2027, 1, 1) + timedelta(days=n) for n in range(365)], expression


def test_cron_means_what_crontab_means():
    saturday = "2027-03-06T00:00+00:00"
    assert (
        first("0 9 * * 1-5", saturday, 1)
        == first("0 9 * * Mon-Fri", saturday, 1)
        == ["2027-03-08T09:00:00+00:00"]
    )
    assert first("0 9 * * 0", saturday, 1) == first("0 9 * * 7", saturday, 1) == ["2027-03-07T09:00:00+00:00"]
    assert [time[8:10] for time in first("0 0 10 * mon", saturday, 3)] == ["08", "10", "15"]
    assert [time[8:10] for time in first("0 9 * * Sat-Sun", saturday, 3)] == ["06", "07", "13"]
    assert first("@daily", saturday, 1) == ["2027-03-07T00:00:00+00:00"]
    hourly = first("0 * * * *", "2027-11-07T00:30-04:00", 3, "America/New_York")
    assert [time[11:] for time in hourly] == ["01:00:00-04:00", "01:00:00-05:00", "02:00:00-05:00"]


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ('cron: "0 0 9 * * *"', "five fields"),
        ('cron: "61 9 * * *"', "bad minute"),
        ("cron: */5 * * * *", "quote"),
        ("channel: #team", "quote"),
        ("prompt: Summarise #team for me", "reads #team as a comment"),
        ("catch_up: soon", "30m"),
        ("script: gone.py", "must name a Python file"),
        ("owner: ana", "member id"),
    ],
)
def test_a_mistake_names_its_line_and_its_fix(tmp_path, line, fix):
    fields = {"cron": '"0 9 * * *"', "channel": "C0A", "prompt": "Hi"}
    rest = [f"    {key}: {value}" for key, value in fields.items() if not line.startswith(key)]
    (tmp_path / "s.yaml").write_text("\n".join(["schedules:", "  - name: a", f"    {line}", *rest]))
    with pytest.raises(SetupError, match=rf"(?is)s\.yaml:3.*{fix}"):
        definitions.read(tmp_path / "s.yaml", "UTC")


def test_a_file_as_people_save_it_is_read(tmp_path):
    text = 'timezone: europe/berlin\nschedules:\n- {name: a, cron: "@daily", channel: C0A, prompt: Hi, budget: "$0,50", catch_up: 2 hours}'
    (tmp_path / "s.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    [schedule] = definitions.read(tmp_path / "s.yaml", "UTC")
    assert (schedule.timezone, schedule.budget, schedule.catch_up) == (
        "Europe/Berlin",
        0.5,
        timedelta(hours=2),
    )
    (tmp_path / "s.yaml").write_text("")
    assert definitions.read(tmp_path / "s.yaml", "UTC") == []


def test_the_shipped_schedules_are_ready_to_enable():
    shipped = definitions.read(Path(__file__).parents[2] / "schedules.yaml", "UTC")
    assert [(s.skill, s.enabled) for s in shipped] == [("daily-digest", False), ("weekly-report", False)]


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("*/90 * * * *", "0 * * * *"),
        ("5,10-50/61 * * * *", "5,10 * * * *"),
        ("0 */36 * * *", "0 0 * * *"),
        ("0 9 */45 * *", "0 9 1 * *"),
        ("0 9 1 */18 *", "0 9 1 1 *"),
        ("0 9 * * mon/14", "0 9 * * mon"),
    ],
)
async def test_a_step_past_its_field_is_described_as_it_fires_and_gets_no_card(database, written, meant):
    assert first(written, "2027-03-06T00:00+00:00", 5) == first(meant, "2027-03-06T00:00+00:00", 5)
    assert cron.explain(written) == cron.explain(meant) and cron.overlong_step(meant) is None
    tools = ScheduleTools(ScheduleStore(database), "UTC", None, now)
    caller = Caller(run_id="r", user="u", channel="c")
    for tool in ("create", "change"):
        with pytest.raises(ToolError, match="steps past the end"):
            await tools.explain(tool, {"name": "a", "cron": written, "prompt": "Hi"}, caller)


def test_a_step_as_long_as_its_field_means_what_it_says():
    assert cron.overlong_step("*/60 */24 */31 */12 */7") is None


def test_a_file_with_a_step_past_its_field_loads_with_a_warning(tmp_path):
    (tmp_path / "dayshift.yaml").write_text("timezone: UTC")
    (tmp_path / "schedules.yaml").write_text(
        'schedules: [{name: a, cron: "*/90 * * * *", channel: C0A, prompt: Hi}]'
    )
    finding, [schedule] = schedule_checks.enabled(Config().rooted_at(tmp_path))
    assert finding.state == "warning" and "`*/90` steps past" in finding.text
    listed = CliRunner().invoke(app, ["list", "--config", str(tmp_path / "dayshift.yaml")])
    assert listed.exit_code == 0 and schedule.warning in listed.stderr and "90" not in listed.stdout
