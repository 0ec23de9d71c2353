"""The reports when a model drives the run, through the whole bot."""

import re
import tarfile
from pathlib import Path

import pytest

from agents.types import Request
from bot.playground.model import code, fail, say, use
from bot.playground.slack.render import content
from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ANA, BEN, GENERAL
from tests.runs.turns import repeat
from tests.skills import busy_week
from tests.skills.busy_week import DAY, HOUR, IMPORTANT, JOKES
from tests.skills.host import SEARCH

GATHER = "from dayshift_guest.reports import load, reply\nreport = load({!r}).gather()"
PRICE = {"input": 2, "output": 10}


def numbers(shown, texts):
    lines = re.findall(r"\[(\d+)\](.*)", shown)
    return [int(n) for text in texts for n, line in lines if text in line]


def screener(asked):
    return say(f"must: {', '.join(map(str, numbers(asked.last, IMPORTANT))) or 'none'}\nuseful: none")


def cast(model, *turns, small=screener):
    turns = list(turns)

    def play(asked):
        turn = turns.pop(0) if asked.tools else small
        return turn(asked) if callable(turn) else turn

    model.default = play


def citing(section, texts, then="reply"):
    def write(asked):
        bullets = "\n".join(f"- Point [{n}]" for n in numbers(asked.last, texts))
        return code(f"{then}(report.render(summary='In short.', {section}={bullets!r}))")

    return write


async def report(workspace, skill):
    """The answer, and the attached page."""
    post = await workspace.thread_from(f"/report {skill}")
    answer = content(await workspace.answer(post))
    files = await workspace.until(lambda: workspace.files(post), "the files")
    return answer, next(file.content.decode() for file in files if file.name.endswith(".html"))


def turns(model):
    return [asked for asked in model.asked if asked.tools]


@pytest.mark.slow
@pytest.mark.parametrize(("skill", "section"), [("daily-digest", "attention"), ("weekly-report", "risks")])
async def test_every_message_of_a_busy_day_is_read_and_only_the_cited_are_listed(
    serve, workspace, model, skill, section
):
    busy_week.fill(workspace, 400, DAY)
    await serve()
    cast(model, code(GATHER.format(skill)), citing(section, IMPORTANT))
    answer, page = await report(workspace, skill)

    screened = "\n".join(asked.last for asked in model.asked if not asked.tools)
    assert sorted(map(int, re.findall(r"\[(\d+)\]", screened))) == list(range(1, 401))
    assert len(turns(model)) == 2, "the summary was handed over, and nothing in it went back"
    assert re.findall(r"\\\[(\d+)\\\]", answer) == [str(n) for n in range(1, 11)]
    assert "our biggest account, gave notice" in page and "A model read 400 of 400 messages" in page
    assert "<code>db-primary</code> is at 97% and growing 🚨" in page and "this morning 🎉" in page
    assert not [joke for joke in JOKES if joke[:20] in page + answer]
    assert "keywords" not in page + answer and "Part of Slack" not in page and "memes.example" not in page
    if skill == "daily-digest":
        assert re.findall(r"<h2>(.*?)<", page)[0] == "Needs attention"


@pytest.mark.slow
async def test_a_quiet_day_needs_no_small_model_and_has_replies_under_their_parents(serve, workspace, model):
    old = busy_week.say(workspace, 5 * DAY, "Which carrier do we use?")
    busy_week.say(workspace, 6 * HOUR, "Yesterday's digest", BOT_USER)
    blocked = busy_week.say(workspace, 5 * HOUR, "blocked on the contract")
    busy_week.say(workspace, 4 * HOUR, "Going with DHL: https://docs.example/dhl", BEN, under=old)
    busy_week.say(workspace, 3 * HOUR, JOKES[0])
    busy_week.say(workspace, 2 * HOUR, "It is signed now.", BEN, under=blocked)
    await serve()
    cast(model, code(GATHER.format("daily-digest")), citing("decisions", ["DHL"]))
    answer, page = await report(workspace, "digest")
    brief = model.asked[1].last
    assert re.search(r"\[1\] .*blocked on the contract\n {4}\[4\] .*signed now", brief)
    assert re.search(r"\(earlier\) .*Which carrier do we use\?\n {4}\[2\] .*DHL", brief)
    assert len(model.asked) == 2 and "Yesterday's digest" not in brief
    assert "(https://docs.example/dhl)" in answer and "contract" not in page and "hairball" not in page
    assert re.search(r"Threads begun before \w+ \d+ \w+ were not read", page)


@pytest.mark.slow
async def test_reading_stops_in_time_to_write_and_the_report_says_what_went_unread(serve, workspace, model):
    busy_week.fill(workspace, 900, DAY)
    await serve(model={"price": PRICE}, budgets={"run": 0.23})
    cast(model, code(GATHER.format("daily-digest")), citing("attention", IMPORTANT))
    answer, page = await report(workspace, "digest")
    read = int(re.search(r"A model read (\d+) of 900", page)[1])
    shown = set(map(int, re.findall(r"\[(\d+)\]", turns(model)[1].last)))
    screened = {int(n) for a in model.asked if not a.tools for n in re.findall(r"\[(\d+)\]", a.last)}
    gap = re.search(r"(\d+) messages, from .* went unread, because the budget did not cover them", answer)
    assert 0 < read == len(screened) < 900 and 900 in screened
    assert int(gap[1]) == 900 - len(screened | shown) and gap[0] in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("small", "reason"), [(say("What a busy team!"), "could not be understood"), (say(""), "model failed")]
)
async def test_what_the_small_model_fails_to_read_can_be_paged_or_is_named(
    serve, workspace, model, small, reason
):
    busy_week.fill(workspace, 250, DAY)
    await serve()
    gather, render = code(GATHER.format("daily-digest")), code("reply(report.render(summary='Quiet.'))")
    cast(model, gather, code("report.more()"), render, small=small)
    answer, _ = await report(workspace, "digest")
    shown = set(re.findall(r"\[(\d+)\] ", "".join(asked.last for asked in turns(model)[1:])))
    assert "report.more()" in turns(model)[1].last and len(shown) > 150
    assert re.search(rf"{250 - len(shown)} messages, .* went unread, because .*{reason}", answer)


@pytest.mark.slow
async def test_a_figure_made_up_deep_in_a_narrative_goes_back_once_and_is_then_named(serve, workspace, model):
    busy_week.say(workspace, HOUR, "We refunded 22,417 dollars.")
    await serve()
    findings = "[{'claim': 'Refunds', 'url': tools.slack.history()['messages'][0]['url']}]"
    gather = f"r = load('research'); r.plan('Q', ['P']); r.record(1, {findings}); report = r.gather()"
    render = code("reply(report.render(summary='Refunds rose [1].', detail='They came to $29,999.'))")
    cast(
        model,
        use("load_skill", name="digest"),
        code(f"{GATHER.format('daily-digest')}\n{gather}"),
        render,
        render,
    )
    answer = content(await workspace.answer(await workspace.mention("How are refunds?")))
    assert "$29,999" in model.asked[3].last and len(model.asked) == 4
    assert "Refunds rose" in answer and "$29,999" in answer and "They came to" not in answer


async def test_a_summary_is_not_handed_over_by_a_cell_that_fails_or_a_script(start, model):
    bot = await start()
    cell = "from dayshift_guest.reports import reply\nreply('Half done')\n"
    model.script(code(cell + "1 / 0"), say("It failed."), code(cell), say("Welcome."))
    assert (await bot.ask("Go")).answer == "It failed."
    assert (await bot.ask("Again")).answer == "Half done"
    assert (await bot.ask("Thanks")).answer == "Welcome." and model.asked[-1].text.count("Half done") == 5
    assert (await bot.ask(script=cell + "print('and more')")).answer == "Half done\nand more"


@pytest.mark.slow
async def test_a_script_run_calls_no_model_and_labels_its_keywords(serve, workspace, model):
    busy_week.fill(workspace, 250, DAY)
    bot = await serve()
    post = await workspace.say("Routine")
    script = GATHER.format("weekly-report") + "\nprint(report.render())"
    where = {"thread": "t", "view": "slack", "address": {"channel": GENERAL, "thread_ts": post.ts}}
    await bot.runs.submit(Request(id="1", user=ANA, channel=GENERAL, skill="weekly", script=script, **where))
    await workspace.until(lambda: workspace.files(post), "the files")
    said = "".join(content(m) for m in workspace.state.messages if m.thread_ts == post.ts)
    assert re.search(r"Messages, \d+ of 2\d\d:", said) and "picked by keywords" in said
    assert "Slack posts: **" not in said and "db-primary" not in said and model.asked == []
    files = {Path(file.name).suffix: file.content for file in workspace.files(post)}
    assert (
        files.keys() == {".md", ".html"} and b"Slack posts: **" in files[".md"]
    )  # No headline, and no chart.


@pytest.mark.slow
async def test_the_first_releases_copies_of_the_skills_still_work(serve, workspace, model, tmp_path):
    with tarfile.open(Path(__file__).with_name("skills-0.1.0.tar.gz")) as release:
        release.extractall(tmp_path / "skills", filter="data")
    busy_week.say(workspace, HOUR, "Chatter")
    busy_week.say(workspace, HOUR - 1, "We decided to use DHL. Gift cards are live.")
    await serve(mcpServers={"finder": SEARCH})
    table = "__import__('pandas').DataFrame({'Date': ['2026-01-01', '2026-01-02'], 'Sales': [4, 5]})"
    research = (
        "r = load('research'); r.plan('Q', ['P']); r.record(1, [{'claim': 'C', 'url': 'https://a.example'}])"
    )
    cell = f"""from dayshift_guest.reports import load
{research}
reports = [load(name).gather() for name in ('daily-digest', 'weekly-report')]
for report in reports: print(report.render(summary='So [2]'), hasattr(report, 'more'))
print(r.gather().render('So [1]'), load('data-analysis').gather({table}).render('Up'))
for name in ('daily-digest', 'weekly-report'): load(name).main()"""
    names = ["daily-digest", "weekly-report", "research", "data-analysis"]
    cast(
        model, *(use("load_skill", name=name) for name in names), code(cell), repeat, repeat, small=fail(400)
    )
    await workspace.answer(await workspace.mention("Reports"))
    printed = model.asked[5].last
    assert printed.count(r"So [\[2\]](http") == 2 and printed.count("False") == 2
    assert "Total Sales: **9**" in printed and "1 source" in printed and "Traceback" not in printed
    assert "[We decided to use DHL.]" in printed and "“Gift cards are live.”" in printed
