import json

import pytest

from agents.trace.archive import Archive
from agents.trace.transcript import Cell, Transcript
from agents.types import Request, now
from bot.playground.model import code, fail, say, use
from bot.traces import markdown
from bot.traces.script import script
from tests.processes import dayshift, write_config


def archive_of(bot):
    return Archive(bot.services.records.database)


async def test_an_account_shows_cells_calls_subagents_approvals_and_cost(start, model):
    bot = await start(sample=True)
    model.script(
        use("delegate", tasks=[{"prompt": "Count the issues"}]),
        code("for n in range(1, 10):\n    tools.sample.get_issue(number=n)\nprint('```', n)", "Count"),
        say("Nine."),
        code("tools.sample.close_issue(number=4)\n1 / 0", "First try"),
        code("tools.sample.close_issue(number=1);", "Close"),
        say("Closed."),
    )
    done = await bot.decide(await bot.ask("Close the first"))
    transcript = await archive_of(bot).transcript(done.run_id)
    assert [(cell.agent, len(cell.calls)) for cell in transcript.cells] == [
        ("subagent 1", 9),
        ("main", 1),
        ("main", 1),
    ]
    assert transcript.cost == done.receipt.cost == sum(call.cost for call in transcript.model_calls)
    assert transcript.usage.output == sum(usage.output for usage in model.billed)
    text, at = markdown.render(transcript), 0
    for expected in (
        "Tool calls: 10 · Model calls: 6",
        "## Cell 1: `First try`",
        "its staged writes were dropped",
        "ZeroDivisionError",
        '`sample.close_issue {"number": 1}` · **staged**',
        "**Approved** by `ana`",
        "**sent**",
        "## Done\n\n```\nClosed.",
        "# Subagent 1\n\n```\nCount the issues",
        "and 4 more calls to `sample.get_issue`",
        "````\n``` 9\n````",
    ):
        at = text.index(expected, at)


async def test_runs_are_listed_grouped_shown_and_exported(tmp_path, start, model):
    bot = await start()
    write_config(tmp_path, model)
    model.script(fail(401), fail(401))
    await bot.ask("one", id="aa1")
    await bot.ask("two", id="aa2")
    await bot.ask(script="print('\\x1b[2J')\nraise KeyError('x')", id="bb")
    listed = (await dayshift(tmp_path, "runs", "list", "--failed")).out
    assert (
        listed.index("2 failed with model: 401") < listed.index("aa2") < listed.index("1 failed with script")
    )
    shown = (await dayshift(tmp_path, "runs", "show")).out
    assert "# Run `bb`" in shown and "KeyError" in shown and "\x1b" not in shown
    lines = (await dayshift(tmp_path, "runs", "export", "b")).out.splitlines()
    assert [json.loads(line)["kind"] for line in lines] == ["request", "cell", "outcome"]
    assert len(await archive_of(bot).matching("aa")) == 2 and not await archive_of(bot).matching("%")


@pytest.mark.slow
async def test_an_exported_script_runs_again_with_no_model_and_its_writes_ask(tmp_path, start, model):
    bot = await start(sample=True)
    write_config(tmp_path, model, sample=True)
    (tmp_path / "sales.csv").write_text("city,total\nA,5\nB,7\n")
    model.script(code("sales = read_table('inputs/sales.csv')\nprint('noise')"), say("Read."))
    await bot.ask("Read this", files=[tmp_path / "sales.csv"])
    model.script(
        use("load_skill", name="data-analysis"),
        code("total = int(sales.total.sum())\ntools.sample.close_issue(number=9)\ntotal = sales.nope"),
        use("delegate", tasks=[{"prompt": "Save the number of open issues"}]),
        code("total = len(await tools.sample.list_issues.aio())\nopen('open.txt', 'w').write(str(total))"),
        say("Saved."),
        code(
            "from dayshift_guest.reports import load\nload('data-analysis')\ntotal, open('open.txt').read()"
        ),
        code("tools.sample.close_issue(number=2);"),
        code("tools.sample.close_issue(number=1);"),
        say("Done."),
    )
    done = await bot.decide(await bot.decide(await bot.ask("Go on"), "changes", note="Not 2, but 1"))
    asked = len(model.asked)

    exported = await dayshift(tmp_path, "runs", "export", done.run_id, "--script", "job.py")
    assert "Wrote job.inputs/sales.csv" in exported.out, exported.err
    again = await dayshift(tmp_path, "runs", "exec", "job.py", typed="a\n")
    assert again.code == 0 and "(12, '8')" in again.out and "noise" not in again.out, again.out
    assert "wait for approval" in again.out and len(model.asked) == asked
    assert [write["arguments"] for write in bot.writes()] == [{"number": 1}] * 2


def account_of(*cells):
    """Each cell is its code, and the line at which it failed."""
    request = Request(id="r", thread="t", user="u", channel="c", view="v", text="two\nlines")
    entries = [
        Cell(at=now(), title="a\nb", code=source, output="", error=line and "It failed", line=line, seconds=0)
        for source, line in cells
    ]
    return Transcript(request=request, status="done", answer="", cause="", seconds=0, cost=0, entries=entries)


def test_a_script_keeps_what_a_failed_cell_left_behind_and_echoes_each_cell(capsys):
    failed = "import functools\n@functools.cache\ndef two(): return 2\n"
    failed += "rows = []\nfor n in (1, 2):\n  rows.append(n)"
    transcript = account_of(
        (f"{failed}\nprint('noise')\nrows = nope", 8),
        ("rows = (", 1),
        ("é = 'é'; (é,\n rows)  # shown", None),
        ("two()", None),
    )
    exec(script(transcript), {})
    assert capsys.readouterr().out == "('é', [1, 2])\n2\n"


def test_a_run_with_no_good_cell_has_no_script():
    assert script(account_of(("1 / 0", 1))) is None
