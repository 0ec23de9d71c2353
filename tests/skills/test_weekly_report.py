import re
import shutil

import pytest
from markdown_it import MarkdownIt

from bot.playground.slack.workspace import BEN
from tests.skills.host import NOW, Repository

pytestmark = pytest.mark.asyncio(loop_scope="module")

TICKETS = """\
Issue key,Summary,Status,Assignee,Updated,Resolved,Due date
SHOP-1,Gift cards,Done,Ana,10/Mar/26 3:05 PM,10/Mar/26 3:05 PM,
SHOP-2,Old search,Done,Ben,03/Mar/26 9:00 AM,03/Mar/26 9:00 AM,
SHOP-3,Refund flow,In Progress,Ben,12/Mar/26 9:00 AM,,18/Mar/26 12:00 AM
SHOP-4,Tax rules,Blocked,Ana,11/Mar/26 9:00 AM,,
SHOP-5,Price import,To Do,,02/Mar/26 9:00 AM,,09/Mar/26 12:00 AM
SHOP-6,Dark mode,Won't Do,,02/Mar/26 9:00 AM,11/Mar/26 9:00 AM,
SHOP-7,Loyalty,Pondering,,02/Mar/26 9:00 AM,,
"""


@pytest.fixture
def shop(host):
    shop = Repository(host.folder / "shop")
    shop.commit("2026-02-24T10:00:00+01:00", "Start", lines=7)
    shop.commit("2026-03-01T22:59:59Z", "Late on Sunday in Berlin", lines=2)
    shop.commit("2026-03-01T23:00:00Z", "Midnight on Monday in Berlin", lines=5, who="Ben")
    shop.git("switch", "-c", "side")
    shop.commit("2026-03-04T10:00:00-08:00", "Add the cart", "web/cart.js", 40, who="Cy")
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "-m", "Merge side", "side", when="2026-03-05T10:00:00Z", who="Di")
    shop.commit("2026-03-09T00:00:00+01:00", "Add refunds", lines=12)
    shop.commit("2026-03-12T09:00:00+01:00", 'Revert "Add the cart"', "web/cart.js", 0, who="Ben")
    host.connect_git(shop=shop.folder)
    return shop


def figures(summary):
    return {label: int(n.replace(",", "")) for label, n in re.findall(r"- (.+): \*\*([\d,]+)\*\*", summary)}


def section(markdown, heading):
    return markdown.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]


def entry(number, title, updated, closed=None, pull=True, **more):
    updated, closed = (when and f"2026-03-{when}:00:00Z" for when in (updated, closed))
    return {
        "number": number,
        "title": title,
        "state": "closed" if closed else "open",
        "html_url": f"https://github.com/acme/shop/issues/{number}",
        "user": {"login": "ana"},
        "updated_at": updated,
        **({"closed_at": closed} if closed else {}),
        **({"pull_request": {"url": "x"} | ({"merged_at": closed} if closed else {})} if pull else {}),
        **more,
    }


@pytest.mark.parametrize(
    ("words", "since", "until"),
    [
        ("", "2026-03-06T16:00:00+01:00", NOW),
        ("last week", "2026-03-02T00:00:00+01:00", "2026-03-08T23:59:59+01:00"),
    ],
)
async def test_the_figures_are_those_of_git_log(host, shop, words, since, until):
    log = shop.git("log", "--no-merges", f"--since={since}", f"--until={until}", "--numstat", "--format=@%aN")
    authors = re.findall(r"(?m)^@(.*)", log)
    lines = sum(int(added) + int(removed) for added, removed in re.findall(r"(?m)^(\d+)\t(\d+)", log))
    summary = await host.without_model("weekly", words=words)
    assert len(authors) == 2
    assert figures(summary) == {"Commits": 2, "Contributors": len(set(authors)), "Lines changed": lines}
    assert "GitHub (Not connected); Slack (Not connected)" in summary
    assert [name.rpartition(".")[2] for name in await host.outputs()] == ["html", "md", "png"]


@pytest.mark.slow
async def test_github_gives_merged_stuck_and_completed_work_across_pages(host, shop):
    await host.connect_github(
        [
            *(entry(100 + n, f"Bump {n}", "10T09", "10T09") for n in range(120)),
            entry(1, "Merged the week before", "04T09", "04T09"),
            entry(2, "Waits for review", "02T09"),
            entry(3, "An old draft", "02T09", draft=True),
            entry(4, "Moving along", "12T09"),
            entry(5, "Crash at checkout", "11T09", "11T09", pull=False, state_reason="completed"),
            entry(6, "Never mind", "11T09", "11T09", pull=False, state_reason="not_planned"),
            entry(7, "Needs legal", "11T09", pull=False, labels=[{"name": "blocked"}]),
        ]
    )
    summary = await host.without_model(
        "weekly", args={"github": ["acme/shop", "acme/gone"], "repositories": []}
    )
    report = await host.saved(".md")
    assert figures(summary) == {"Pull requests merged": 120, "Issues completed": 1, "Pull requests stuck": 1}
    assert "**120** (▲ from 1)" in summary
    assert re.search(r"GitHub acme/gone \(.*422", summary)
    assert "[Waits for review](https://github.com/acme/shop/issues/2)" in section(report, "Risks")
    assert "no change for 11 days" in report and "Needs legal" in section(report, "Risks")
    assert "Moving along" in section(report, "In progress")
    assert "Never mind" not in report and "An old draft" not in report


async def test_a_trackers_export_fills_every_section(host):
    await host.upload("jira.csv", TICKETS)
    summary = await host.without_model("weekly")
    report = await host.saved(".md")
    assert "Tickets done: **1** (no change)" in summary and "unknown: Pondering" in summary
    keys = {
        h: re.findall(r"SHOP-(\d)", section(report, h)) for h in ("Done", "In progress", "Risks", "Next week")
    }
    assert keys == {"Done": ["1"], "In progress": ["3"], "Risks": ["4", "5"], "Next week": ["3"]}


async def test_the_tracker_may_be_any_kind_of_table(host):
    await host.upload("tickets.jsonl", '{"Summary": "Tax rules", "Status": "Blocked"}\n')
    await host.without_model("weekly")
    assert "Tax rules" in section(await host.saved(".md"), "Risks")


async def test_due_dates_that_cannot_be_read_are_reported_and_not_taken_for_none(host):
    await host.upload("tickets.csv", "Summary;Status;Due date\nTax;To Do;2. März 2026\nCart;In Progress;\n")
    assert "The dates in 'Due date', such as '2. März 2026', cannot be read" in await host.without_model(
        "weekly"
    )


async def test_a_model_follows_the_instructions_and_adds_only_narrative(host, shop):
    await host.connect_slack()
    host.say("03T09:00", "Shipped something long ago.")
    post = host.say("10T09:00", "Gift cards are live. No blockers here.")
    host.say("10T10:00", "Tax is blocked on legal. Next week I take on refunds.", BEN, under=post)
    gather, render = await host.snippets("weekly", words="with a focus on tax")
    brief = await host.cell(gather)
    assert "[2] #general Tue 10:00 Ben (reply): Tax is blocked" in brief and "long ago" not in brief
    summary = await host.cell(render.replace('risks="- ..."', 'risks="- **Tax** waits [2]"'))
    assert re.search(r"- \*\*Tax\*\* waits \[\\\[2\\\]\]\(http://.*/archives/.*thread_ts", summary)
    assert figures(summary)["Commits"] == 2 and "names no past period" not in summary
    report = await host.saved(".md")
    assert "Gift cards are live." in section(report, "Done") and "No blockers" not in report
    assert "blocked on legal" in section(report, "Risks") and "Reverted changes" in section(report, "Risks")
    assert "take on refunds" in section(report, "Next week")
    assert "no source [9]" in (await host.attempt("report.render(summary='So [9]')")).error


async def test_text_from_sources_stays_text(host, shop):
    subject = "<script>alert(1)</script> [win](https://evil.example) **now** {{ 7*7 }}"
    shop.commit("2026-03-12T10:00:00+01:00", subject, "$x^{$|<b>/a.py", 99)
    await host.upload("t.csv", "Title,Status,URL\nClick,Blocked,javascript:alert(1)\n")
    await host.cell((await host.snippets("weekly"))[0])
    await host.cell("report.render(summary='<img src=x> ![a](https://e.example/a.png) [b](javascript:x)')")
    html, markdown = await host.saved(".html"), await host.saved(".md")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; [win](https://evil.example) **now** {{ 7*7 }}" in html
    assert re.findall(r'<(?:script|img src)|javascript:|src="(?!data:)', html) == []
    rendered = MarkdownIt("commonmark").enable("table").render(markdown)
    assert re.findall(r'<script|<b>|<img src="(?!weekly)|href="(?:javascript|https://evil)', rendered) == []


async def test_with_no_source_it_says_why_and_saves_nothing(host):
    host.connect_git(shop=host.folder / "nowhere")
    answer = await host.without_model("weekly", args={"trackers": "x.csv"})
    assert "no source could be read" in answer and "Git shop: Cannot read shop" in answer
    assert "“trackers” is not a setting. Try tracker" in answer
    assert await host.outputs() == []


@pytest.mark.slow
async def test_a_copy_has_its_own_settings_and_edits_reach_a_live_kernel(host, shop):
    copy = shutil.copytree(host.library.get("weekly").folder, host.folder / "skills" / "ops")
    (copy / "SKILL.md").write_text("---\ndescription: Ours\nmetadata: {script: scripts/run.py}\n---\n")
    assert "**Ops, 2 to 8 Mar 2026**" in await host.without_model(
        "ops", args={"title": "Ops", "period": "last week"}
    )
    script = copy / "scripts" / "git.py"
    script.write_text(script.read_text().replace('"Contributors"', '"People"'))
    assert "People" in figures(await host.without_model("ops"))
    assert "Contributors" in figures(await host.without_model("weekly-report"))
