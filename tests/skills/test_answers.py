"""What an analysis leads with, and what research accepts as a source, when a model drives the run."""

from pathlib import Path

import pandas as pd
import pytest

from bot.playground.model import code, say, use
from tests.runs.test_subagents import cast
from tests.runs.turns import repeat
from tests.skills.host import SEARCH, Repository

LOAD = "from dayshift_guest.reports import load, reply\n"


@pytest.mark.slow
async def test_a_question_about_march_is_answered_about_march(start, model, tmp_path):
    days = pd.date_range("2026-01-01", "2026-03-30")
    rows = [f"{day:%F},{'North' if day.month == 3 else 'South'},{100 * day.month}" for day in days]
    (tmp_path / "sales.csv").write_text("\n".join(["Date,Region,Sales", *rows]))
    bot = await start()
    render = "reply(report.render(summary='March made 9,000.', findings='- North sold it all.'))"
    model.script(
        use("load_skill", name="data-analysis"),
        code(LOAD + "report = load('data-analysis').gather(focus='2026-03')"),
        code(render),
    )
    answer = (await bot.ask("How did March go?", files=[tmp_path / "sales.csv"])).answer
    assert "Answer a specific question with your own code" in model.asked[0].system
    assert "Groups: North: 9,000\n" in model.asked[2].last
    assert answer.splitlines()[2:] == [
        "March made 9,000.",
        "",
        "- North sold it all.",
        "",
        "- Total Sales, Mar 2026 (1 Mar to 30 Mar): **9,000**",
        "- Per day, against Feb 2026: **300** (▲ 50% from 200)",
    ]

    tries = """for focus in ('2026-02', '2026Q1', '2026', '', '2025-03', 'spring'):
    try: load('data-analysis').gather(focus=focus)
    except ValueError as error: print(error)"""
    model.script(code(LOAD + tries), say("Done."))
    await bot.ask("And the rest?")
    for shown in (
        "Total Sales, Feb 2026, against Jan 2026: 5,600 ▲ 81% from 3,100",
        "Total Sales, Q1 2026 (1 Jan to 30 Mar): 17,700",
        "Rows: 89",
        "No row is in 2025-03. The dates run from 2026-01-01 to 2026-03-30.",
        'Write "2026-03"',
    ):
        assert shown in model.asked[-1].last


@pytest.mark.slow
async def test_a_narrated_week_lists_only_cited_work_and_leads_with_no_count_of_lines(start, model, tmp_path):
    shop, today = Repository(tmp_path / "shop"), pd.Timestamp.now("UTC").floor("s")
    shop.commit((today - pd.Timedelta(hours=2)).isoformat(), "Add refunds", lines=900)
    shop.commit((today - pd.Timedelta(hours=1)).isoformat(), "Mend a typo", "README")
    bot = await start(git={"repositories": {"shop": str(shop.folder)}})
    render = "reply(report.render(summary='Good.', done='- Refunds [1]'))"
    model.script(code(LOAD + "report = load('weekly-report').gather()"), code(render))
    outcome = await bot.ask(skill="weekly-report")
    [saved] = [Path(file).read_text() for file in outcome.files if str(file).endswith(".md")]
    assert "Commits: **2**" in outcome.answer and "Lines changed" not in outcome.answer
    assert "1. Add refunds" in saved and "Mend a typo" not in saved
    assert saved.index("## Activity") < saved.index("Lines changed: **901**")


@pytest.mark.slow
async def test_research_takes_only_urls_that_a_tool_returned_and_a_refused_fetch_says_why(start, model):
    bot = await start(mcpServers={"finder": SEARCH})
    work = """found = tools.finder.search('stripe')
load('research').record(1, [{'claim': 'Recalled', 'url': 'https://recalled.example/a'}, {'claim': 'Seen', 'url': found}])
tools.web.fetch(found)"""
    plan = code(LOAD + "research = load('research')\nresearch.plan('Fees?', ['Stripe?'])")
    render = code("reply(research.gather().render('They fell [1].'))")
    parent = [plan, use("delegate", tasks=[{"prompt": "Stripe?"}]), render]
    cast(model, parent, lambda _, asked: code(LOAD + work) if "<task" in asked.last else repeat(asked))
    answer = (await bot.ask("Fees?", skill="research")).answer
    told = model.asked[3].last
    assert "Recorded 1.\nLeft out, because no tool returned https://recalled.example/a" in told
    assert "repeats the arguments" in told and "Search again with several words" in told
    assert r"They fell [\[1\]](https://stripe.example/pricing)" in answer and "1 source." in answer
    assert len(model.asked) == 5
