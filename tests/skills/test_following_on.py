"""The weekly report: a team's own figures, its headline, and what it takes from the last one."""

import sqlite3
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from bot.playground.model import code
from dayshift_guest.reports.parts import number_in
from tests.skills.host import Repository

NOW = datetime(2026, 3, 16, 8, tzinfo=UTC)
WEEK = timedelta(days=7)
GATHER = "from dayshift_guest.reports import load, reply\nreport = load('weekly-report').gather()"
IN_PERIOD = "FROM orders WHERE at >= :start AND at < :end"
REVENUE = {"title": "Revenue", "sql": f"SELECT sum(total) {IN_PERIOD}", "format": "${:,.0f}"}
UNSHIPPED = {"title": "Unshipped", "sql": "SELECT count(*) FROM orders WHERE NOT shipped"}
TICKETS = """\
Key,Summary,Status,Assignee,Resolved,URL
SHOP-3,Refund flow,{},Ben,{},https://tracker.example/SHOP-3
SHOP-4,Tax rules *for* the EU,Blocked,Ana,,
"""


@pytest.fixture
def shop(tmp_path):
    """An order a day since February: 100 on the first, and 10 more each day."""
    with sqlite3.connect(tmp_path / "shop.db") as db:
        db.execute("CREATE TABLE orders (at TEXT, city TEXT, total REAL, shipped INTEGER)")
        days = [(datetime(2026, 2, 1, 12) + timedelta(days=n), n) for n in range(43)]
        rows = [(str(day), ("Oslo", "<b>Rome</b>")[n % 2], 100 + 10 * n, n < 40) for day, n in days]
        db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", rows)
    return {"databases": {"shop": {"url": f"sqlite:///{tmp_path / 'shop.db'}"}}}


def script_run(bot, at=NOW, **fields):
    script = "from dayshift_guest.reports import load\nload('weekly-report').main()"
    args = {"repositories": [], "github": [], "channels": []} | fields.pop("args", {})
    return bot.ask(skill="weekly-report", script=script, created_at=at, args=args, **fields)


def saved(outcome, ending):
    return next(Path(file).read_text() for file in outcome.files if str(file).endswith(ending))


@pytest.mark.slow
async def test_own_figures_lead_and_are_compared_and_charted(start, shop, tmp_path):
    (tmp_path / "runbooks").mkdir()
    (tmp_path / "runbooks" / "uptime.py").write_text(
        "from datetime import date\n"
        "def main(start: date, end: date, service: str):\n"
        "    print(f'Uptime of {service}: {99 + start.day / 10:.1f}%')"
    )
    quiet = Repository(tmp_path / "quiet")
    quiet.commit("2026-03-03T10:00:00Z", "Long ago")
    bot = await start(**shop, git={"repositories": {"quiet": str(quiet.folder)}})
    uptime = {"title": "Uptime", "runbook": "uptime", "args": {"service": "api"}, "format": "{:.1%}"}
    cities = {"title": "By city", "sql": f"SELECT city, sum(total) AS total {IN_PERIOD} GROUP BY 1"}
    wrong = [{"title": "Two", "sql": "SELECT 1, 2"}, {"title": "Typo", "query": "SELECT 1"}]
    args = {"repositories": ["quiet"], "figures": [uptime, REVENUE, UNSHIPPED, *wrong], "sections": [cities]}
    outcome = await script_run(bot, args=args)
    answer, html = outcome.answer, saved(outcome, ".html")
    assert "- Revenue: **$3,430** (▲ 17% from $2,940)" in answer
    assert (
        "- Uptime, 9 to 15 Mar 2026: **99.9%** (▲ from 99.2%)" in answer and "- Unshipped: **3**\n" in answer
    )
    assert "Oslo · total 1,960" in answer and "&lt;b&gt;Rome" in html
    assert "gave 1 row of 2 columns" in answer and "Entry 5 of “figures” was left out" in answer
    assert "Commits" not in answer and 'alt="Revenue by week"' in html
    assert "Nothing" not in html and "Risks" not in html


@pytest.mark.slow
@pytest.mark.parametrize(
    ("period", "line"),
    [
        ("", "- Orders, 8 to 14 Mar 2026: **7** (no change)"),
        ("this month", "- Orders, 1 to 14 Mar 2026: **14** (no change)"),
        ("today", "- Orders, 15 Mar 2026 so far: **1**"),
        ("last week", "- Orders: **7** (no change)"),
    ],
)
async def test_a_figure_by_dates_says_which_days_it_counts(start, shop, period, line):
    by_dates = "SELECT count(*) FROM orders WHERE date(at) >= :start_date AND date(at) < :end_date"
    args = {"figures": [{"title": "Orders", "sql": by_dates}], "period": period}
    outcome = await script_run(await start(**shop), datetime(2026, 3, 15, 14, tzinfo=UTC), args=args)
    assert line in outcome.answer.splitlines()


@pytest.mark.slow
async def test_a_runbook_for_a_figure_cannot_write_or_pause_whatever_is_granted(start, shop, tmp_path):
    (tmp_path / "runbooks").mkdir()
    scripts = {
        "writes": "tools.sample.create_issue(title='Hello', body='')\nprint(1)",
        "waits": "tools.run.wait(60)\nprint(2)",
        "reads": "def main():\n    return len(tools.shop.query('SELECT * FROM orders'))",
    }
    for name, script in scripts.items():
        (tmp_path / "runbooks" / f"{name}.py").write_text(script)
    bot = await start(**shop, sample=True)
    figures = [{"title": name, "runbook": name} for name in (*scripts, "absent")]
    allow = [{"tool": "sample.create_issue", "count": 5}]
    outcome = await script_run(bot, args={"figures": figures}, allow=allow)
    assert (outcome.status, outcome.card, bot.writes()) == ("done", None, [])
    assert "- reads: **43**" in outcome.answer and "absent (" in outcome.answer
    assert "issue is a write" in outcome.answer and "waits (It pauses" in outcome.answer


@pytest.mark.slow
async def test_a_report_by_hand_follows_on_from_the_channels_last(start, shop, tmp_path, model):
    bot, tickets = await start(**shop), tmp_path / "tickets.csv"
    args = {"figures": [UNSHIPPED], "repositories": [], "github": [], "channels": []}
    tickets.write_text(TICKETS.format("In Progress", ""))
    first = await script_run(bot, NOW - WEEK, args=args, files=[tickets], thread="first")
    assert "Since the last report" not in first.answer

    with sqlite3.connect(tmp_path / "shop.db") as db:
        db.execute("UPDATE orders SET shipped = 0 WHERE total > 450")
    tickets.write_text(TICKETS.format("Done", "2026-03-12"))
    for thread in ("second", "the same week again"):
        answer = (await script_run(bot, args=args, files=[tickets], thread=thread)).answer
        assert "- Unshipped: **7** (▲ from 3)" in answer
        assert "- [Refund flow](https://tracker.example/SHOP-3) → **Settled.**" in answer
        assert r"- Tax rules \*for\* the EU → **Still open.** Blocked." in answer
    elsewhere = await script_run(bot, args=args, thread="elsewhere", channel="other")
    assert "Since the last report" not in elsewhere.answer

    render = (
        "reply(report.render(summary='Quiet.', risks='- Stock is low', still_open={%r: 'Legal has it.'}))"
    )
    model.script(code(GATHER), code(render % "L7"), code(render % "L1"))
    third = await bot.ask(skill="weekly-report", created_at=NOW + WEEK, args=args, thread="third")
    assert "L1 Tax rules *for* the EU" in model.asked[1].last and "L2" not in model.asked[1].last
    assert "left no 'L7' open. It left: L1." in model.asked[2].last
    assert "the EU → **Still open.** Legal has it." in third.answer

    # A schedule is told its own last post, and needs no tool for it.
    fields = {"previous": third.answer, "only": ["shop.query"], "thread": "fourth", "channel": "other"}
    fourth = await script_run(bot, NOW + 2 * WEEK, args=args, **fields)
    assert "- Stock is low → **No news.**" in fourth.answer and "the EU → **No news.**" in fourth.answer


@pytest.mark.slow
async def test_a_link_from_the_last_post_raises_no_doubt(start, shop, model):
    bot = await start(**shop)
    previous = (
        "**Weekly report, 2 to 8 Mar 2026**\n\n**Risks**\n\n- Tax waits [\\[1\\]](https://old.example/4)"
    )
    model.script(code(GATHER), code("reply(report.render(summary='Quiet.'))"))
    args = {"figures": [UNSHIPPED]}
    outcome = await bot.ask(skill="weekly-report", created_at=NOW, args=args, previous=previous)
    assert "Tax waits" in outcome.answer and "**No news.**" in outcome.answer
    assert (outcome.caveats, len(model.asked)) == ([], 2)


@pytest.mark.slow
async def test_a_long_brief_of_the_last_report_is_no_gap_in_this_one(start, shop, model):
    bot, args = await start(**shop), {"figures": [UNSHIPPED]}
    model.script(code(f"{GATHER}\nprint('x' * 5000)"), code("reply(report.render(risks='- Tax waits'))"))
    await bot.ask(skill="weekly-report", created_at=NOW - WEEK, args=args, thread="first")
    answer = (await script_run(bot, args=args)).answer
    assert "Tax waits" in answer and "Not everything was read" not in answer


@pytest.mark.slow
async def test_a_team_with_its_own_figures_and_no_repository_is_missing_none(start, shop):
    unset = {"repositories": None, "github": None}
    answer = (await script_run(await start(**shop), args=unset | {"figures": [REVENUE]})).answer
    assert "Revenue: **$3,430**" in answer and "Not included" not in answer


@pytest.mark.parametrize(
    ("printed", "format", "value"),
    [
        ("Revenue: $1,200.50", "", 1200.5),
        ("-$5", "", -5),
        ("$-5", "", -5),
        ("Change: \u22125", "", -5),
        ("\u20133.2%", "", -3.2),
        ("Signups \u2013 5", "", 5),
        (".5", "", 0.5),
        ("No.5", "", 5),
        ("2.5e-05", "", 0.000025),
        ("99.5%", "{:.1%}", 0.995),
        ("99.5 %", "{:.1%}", 0.995),
        ("120 ms", "", 120),
        ("3 MB", "", 3),
        ("$1.2M", "${:.1f}M", 1.2),
        ("$1.2M", "${:,.0f}", None),
        ("1.5k users", "", None),
        ("USD 3 million", "", None),
        ("12 of 30", "", None),
        ("1.234,56", "", None),
    ],
)
def test_a_printed_figure_keeps_its_sign_and_its_size_or_is_refused(printed, format, value):
    assert number_in(printed, format) == value
