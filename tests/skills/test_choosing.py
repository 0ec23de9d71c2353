"""Which file and which period a report covers."""

import io
import re
from datetime import timedelta

import openpyxl
import pandas as pd
import pytest

from bot.playground.model import code, say, use
from dayshift_guest.file_names import named_files

LOAD = "from dayshift_guest.reports import load\n"
in_shared_kernel = pytest.mark.asyncio(loop_scope="module")


@pytest.mark.parametrize(
    ("words", "found", "missing"),
    [
        ("of Money.CSV, please", ["money.csv"], []),
        ("of `inputs/money.csv`.", ["money.csv"], []),
        ("_money.csv_", ["money.csv"], []),
        ("of Q1 money.csv", ["Q1 money.csv"], []),
        ("old-money.csv and old_money.csv", [], ["old-money.csv", "old_money.csv"]),
        ("money.csv.zip", [], ["money.csv.zip"]),
        ("money for v1.2, e.g. from https://example.com/a.csv", [], []),
    ],
)
def test_a_file_is_named_only_by_its_whole_name(words, found, missing):
    assert named_files(words, ["money.csv", "Q1 money.csv", "money"]) == (found, missing)


@pytest.mark.slow
@in_shared_kernel
async def test_an_analysis_with_no_model_follows_the_words_or_says_that_it_cannot(host):
    rows = [f"2026-0{1 + n % 3}-01,{'AB'[n % 2]},item {n},{n},{10 * n}" for n in range(1, 7)]
    await host.upload("shop.csv", "\n".join(["Date,Shop,Item,Unit_count,Total", *rows]))
    words = "run data analysis on shop.csv please: average unit count by item"
    followed = await host.without_model("data-analysis", words=words)
    assert "Average Unit_count" in followed.replace("\\", "") and "item 6" in followed
    assert "not understood" not in followed
    unknown = await host.without_model("data-analysis", words="shop.csv by Colour")
    assert "not understood: \u201cby Colour\u201d" in unknown and "Date, Shop, Item" in unknown
    await host.cell("import os; os.remove('inputs/shop.csv')")


@in_shared_kernel
async def test_the_named_file_is_analysed_or_said_to_be_missing(host):
    await host.upload("money.csv", "amount\n5\n")
    await host.upload("people.csv", "age\n30\n")
    assert "Analysis of money.csv" in await host.without_model("data-analysis", words="of money.csv")
    missing = await host.without_model("data-analysis", words="nothere.csv")
    assert "There is no file nothere.csv" in missing and "Analysis" not in missing
    assert "one table" in await host.without_model("data-analysis", words="money.csv and people.csv")
    assert "Also here: money.csv" in await host.without_model("data-analysis")


@in_shared_kernel
async def test_a_name_means_the_file_that_was_last_shared_under_it(host):
    await host.upload("money.csv", "amount\n5\n")
    await host.cell("import os; os.utime('inputs/money.csv', (0, 0))")
    await host.upload("money.csv", "amount\n7\n")
    assert "**7**" in await host.without_model("data-analysis", words="of money.csv")


@in_shared_kernel
async def test_the_named_tracker_is_read(host):
    await host.upload("tickets.csv", "Title,Status\nRefunds,Blocked\n")
    await host.upload("other.csv", "Title,Status\nTax,Blocked\n")
    summary = await host.without_model("weekly", words="tickets.csv")
    assert "Refunds" in summary and "Tax" not in summary and "no past period" not in summary


@in_shared_kernel
@pytest.mark.parametrize(
    "words", ["Write the weekly report. Compare with last week's", "compare this week to last week"]
)
async def test_a_script_does_not_report_the_period_that_is_only_compared_with(host, words):
    await host.upload("tickets.csv", "Title,Status\nRefunds,Blocked\n")
    assert "to 13 Mar 2026" in (await host.without_model("weekly", words=words)).splitlines()[0]


@in_shared_kernel
@pytest.mark.parametrize("form", ["[h]:mm", "h:mm"])
async def test_an_analysis_adds_up_durations_in_hours(host, form):
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Who", "Break", "Worked"])
    for who, hours in [("Ana", 7.5), ("Ben", 8), ("Ana", 9), ("Ben", 6)]:
        book.active.append([who, timedelta(minutes=30), timedelta(hours=hours)])
        for cell in book.active[book.active.max_row][1:]:
            cell.number_format = form
    book.save(file)
    await host.sandbox.workspace.write("inputs/time.xlsx", file.getvalue())
    assert "Total Worked in hours: **30.50**" in await host.without_model("data-analysis")
    assert re.search("6:00:00 to 0?9:00:00", await host.saved(".md"))


@pytest.mark.slow
async def test_a_model_passes_the_period_and_none_is_guessed_from_the_request(start, model, tmp_path):
    rows = [f"{day:%F},1" for day in pd.date_range("2026-01-01", "2026-03-31")]
    (tmp_path / "sales.csv").write_text("\n".join(["Date,Sales", *rows]))
    bot = await start()
    cell = """weekly, digest = load('weekly-report').gather(tracker=[]), load('daily-digest').gather()
print('Current:', weekly.week.period.end == weekly.week.job.now, digest.period.end == digest.job.now)
print('Focus:', repr(load('data-analysis').gather().focus))
load('weekly-report').gather(period='around Easter')"""
    skills = [use("load_skill", name=name) for name in ("weekly-report", "daily-digest", "data-analysis")]
    model.script(*skills, code(LOAD + cell), say("Done."))
    asked = "Write the weekly report, like that of last week. I am back in March."
    await bot.ask(asked, files=[tmp_path / "sales.csv"])
    told = model.asked[-1].last
    assert "Current: True True" in told and "Focus: ''" in told
    assert "ValueError: period='around Easter' names no past period" in told
