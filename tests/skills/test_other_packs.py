import json
import re
from contextlib import closing
from ipaddress import ip_network

import pytest
from aiohttp import web
from aiohttp.test_utils import RawTestServer

from agents.store.database import Database
from agents.toolbox.builtin.links import Links
from agents.toolbox.builtin.settings import WebSettings
from agents.toolbox.builtin.web import WebTools
from bot.playground.slack.workspace import BEN

pytestmark = pytest.mark.asyncio(loop_scope="module")

FEED = """<rss version="2.0"><channel><title>Trade News</title>
<item><title>Card fees fall</title><link>https://news.example/fees</link>
<pubDate>Fri, 13 Mar 2026 08:00:00 GMT</pubDate></item>
<item><title>Stale</title><pubDate>Sun, 01 Mar 2026 08:00:00 GMT</pubDate></item>
<item><title>Timeless</title></item></channel></rss>"""


async def serve_feed(host):
    async def answer(request):
        return web.Response(text=FEED, content_type="text/xml", status=200 if request.path == "/rss" else 404)

    server = await host.stack.enter_async_context(RawTestServer(answer))
    database = host.stack.enter_context(closing(Database(f"sqlite:///{host.folder / 'links.db'}")))
    database.migrate()
    host.toolsets["web"] = WebTools(WebSettings(private_networks=[ip_network("127.0.0.1")]), Links(database))
    return str(server.make_url("/rss"))


@pytest.mark.slow
async def test_the_digest_lists_decisions_open_questions_links_and_news(host):
    await host.connect_slack()
    feed = await serve_feed(host)
    old = host.say("11T09:00", "We decided this before the period. Which carrier do we use?")
    host.say("13T08:00", "We decided to use DHL.", BEN, under=old)
    answered = host.say("13T09:00", "Is the sale on Monday?")
    host.say("13T09:05", "Yes.", BEN, under=answered)
    host.say("13T10:00", "Who owns the VAT filing?", BEN)
    host.say("13T11:00", "We haven't decided on prices. See <https://docs.example/p_(1)?a=1|the notes>.")
    summary = await host.without_model("digest", args={"feeds": [feed, f"{feed}/gone"]})
    _, decisions, questions, links, news = summary.split("\n\n**")
    assert decisions.count("\n- ") == 1 and "We decided to use DHL." in decisions
    assert questions.count("\n- ") == 1 and "VAT filing" in questions
    assert "(https://docs.example/p_%281%29?a=1)" in links
    assert news.count("\n- ") == 1 and "[Card fees fall](https://news.example/fees)" in news and "404" in news
    assert "Left out for having no date: 1" in await host.saved(".html")

    gather, render = await host.snippets("digest", args={"feeds": feed})
    assert "[6] Card fees fall" in await host.cell(gather)
    narrated = await host.cell(render.replace("[7]", "[4]").replace("[12]", "[6]"))
    assert "](https://news.example/fees)" in narrated and "DHL" not in narrated


async def test_a_scheduled_digest_is_silent_without_news_but_not_without_a_source(host):
    await host.connect_slack()
    host.say("13T08:00", "We decided to use DHL.")
    host.say("13T10:00", "Good morning")
    tick = {"scheduled": True, "since": "2026-03-13T08:00:00Z"}
    assert await host.without_model("digest", **tick) == ""
    assert "No decisions" in await host.without_model("digest", words="since 9am")
    broken = await host.without_model("digest", **tick, args={"channels": ["#general", "#nowhere"]})
    assert "Slack #nowhere" in broken
    assert await host.outputs() == []


async def test_an_analysis_compares_whole_periods_and_finds_the_outlier(host):
    days = [
        f"{day:02}.{month:02}.2026"
        for month, last in ((1, 31), (2, 28), (3, 4))
        for day in range(1, last + 1)
    ]
    amounts = ["900,50" if day == "10.02.2026" else f"{10 + n % 3},00" for n, day in enumerate(days)]
    rows = [f"{1000 + n};{day};{'NS'[n % 2]};{amounts[n]}" for n, day in enumerate(days)]
    await host.upload("orders.csv", "\n".join(["Order ID;Date;Region;Amount", *rows]))
    values = [float(amount.replace(",", ".")) for amount in amounts]
    gather, render = await host.snippets("data-analysis")
    brief = await host.cell(gather.replace('FILE.csv"', 'orders.csv", period="month"'))
    assert "Mar 2026 (partial)" in brief and "['1040', '2026-02-10', 'N', 900.5]" in brief
    summary = await host.cell(render)
    assert f"Total Amount: **{sum(values):,.2f}**" in summary
    assert f"Feb 2026: **{sum(values[31:59]):,.2f}** (▲ 252% from {sum(values[:31]):.0f})" in summary
    assert len(await host.outputs()) == 4
    wrong = await host.attempt("analysis.gather('orders.csv', value='Price')")
    assert "It can be: 'Order ID', 'Amount', 'rows'" in wrong.error


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        ("name\nAna\nBen\n", "Rows: **2**"),
        ("month,rate\n2026-01,1.5\n2026-02,\n2026-03,3\n", "Mar 2026: **3** (▲ 100% from 1.50)"),
        ("date,total\n2026-01-01,5\n", "total: **5**"),
        ("组,sales\n甲,1\n乙,2\n甲,3\n乙,4\n", "Total sales: **10**"),
        ("a,b\n", "no rows"),
        (None, "Attach a CSV"),
    ],
)
async def test_odd_tables_get_an_analysis_or_a_reason(host, table, shown):
    if table:
        await host.upload("odd.csv", table)
    answer = await host.without_model("data-analysis")
    assert shown in answer and "Warning" not in answer


async def test_research_merges_findings_and_refuses_an_invented_source(host):
    plan, gather, _ = await host.snippets("research")
    tasks = json.loads(await host.cell(plan))
    assert [task["kind"] for task in tasks] == ["research", "research"]
    findings = [
        {"claim": "Fees fell <b>", "url": "https://www.a.example/x/?utm_source=y", "title": "A"},
        {"claim": "Fees fell <b>", "url": "https://b.example/z"},
        {"claim": "It began in May", "url": "https://a.example/x#top"},
    ]
    code = tasks[0]["prompt"].partition("with: ")[2].partition("[{")[0]
    await host.cell(f"{code}{findings})")
    assert "needs a claim" in (await host.attempt(f"{code}[{{'claim': 'I recall'}}])")).error
    assert "Fees fell <b> [1, 2]\n- It began in May [1]\nSecond part?\n- No findings." in await host.cell(
        gather
    )
    assert "no source [3]" in (await host.attempt("report.render('So [3]')")).error
    summary = await host.cell("print(report.render('They fell [2].'))")
    assert "(https://b.example/z)" in summary and "Nothing was found for: Second part?" in summary
    assert "Fees fell &lt;b&gt;" in await host.saved(".html")


async def test_markup_in_a_tables_names_and_values_stays_text_in_the_analysis(host):
    groups = ["$5^^ to $9", "<script>alert(1)</script>", "<img src=x onerror=y>"]
    rows = [f"2026-01-{day:02},{groups[day % 3]},{day}" for day in range(1, 29)]
    await host.upload("<i>.csv", "\n".join(["Date,<u>Group</u>,<b>Amount</b>", *rows]))
    await host.load("data-analysis")
    await host.cell(
        "from dayshift_guest.reports import load\n"
        "report = load('data-analysis').gather('inputs/<i>.csv')\n"
        "report.render(summary='<script>x</script> [a](javascript:b)', findings='- <u>c</u>')"
    )
    html = await host.saved(".html")
    assert "&lt;script&gt;alert(1)" in html and "&lt;b&gt;Amount" in html
    assert not re.search(r'<script|<img src=x|<[ui]>|<b>Amount|href="javascript', html)


async def test_any_table_is_analysed_but_json_only_when_there_is_no_other(host):
    await host.upload("first.json", '[{"n": 1}, {"n": 2}]')
    assert "Analysis of first.json" in await host.without_model("data-analysis")
    await host.upload("rows.jsonl", '{"n": 1}\n{"n": 2}\n')
    await host.upload("settings.json", '{"debug": true}')
    assert "Analysis of rows.jsonl" in await host.without_model("data-analysis")
