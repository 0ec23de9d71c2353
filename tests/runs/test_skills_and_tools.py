import json
import sys
from pathlib import Path

import pytest
from aiohttp import web

from agents.skills.lessons import Content, Lessons
from bot.playground.model import code, say, use
from tests.runs.turns import repeat


def write_skill(folder, name, description, body="Follow the plum rule.", metadata=None):
    home = folder / "skills" / name
    home.mkdir(parents=True, exist_ok=True)
    fields = f"name: {name}\ndescription: {description}\nmetadata: {json.dumps(metadata or {})}"
    (home / "SKILL.md").write_text(f"---\n{fields}\n---\n{body}\n")
    return home


async def test_a_skill_is_loaded_on_demand_with_read_only_files_and_survives_compaction(
    start, model, tmp_path
):
    bot = await start(model={"history_tokens": 1000})
    (write_skill(tmp_path, "fruit", "Counts fruit") / "rule.txt").write_text("two plums")
    cell = "print(open('skills/fruit/rule.txt').read())\nopen('skills/fruit/rule.txt', 'w')"
    model.script(use("load_skill", name="fruit"), code(cell), repeat)
    answer = (await bot.ask("Count")).answer
    assert "Counts fruit" in model.asked[0].system and "plum rule" not in model.asked[0].system
    assert "two plums" in answer and "Read-only" in answer
    model.default = say("Noted.")
    for _ in range(4):
        await bot.ask("pad " * 300)
    assert "Summary" in model.asked[-1].text and model.asked[-1].text.count("plum rule") == 1


async def test_with_no_model_a_skills_script_runs_with_the_channels_settings(start, tmp_path):
    home = write_skill(tmp_path, "fruit", "Counts fruit", metadata={"script": "run.py"})
    (home / "run.py").write_text(
        "import json\ns = json.load(open('inputs/fruit.json'))\nprint(s['words'], s['args'])"
    )
    bot = await start(
        model={"base_url": None}, skills={"fruit": {"args": {"n": 1}, "channels": {"big": {"n": 9}}}}
    )
    assert (await bot.ask("last week", skill="fruit")).answer == "last week {'n': 1}"
    assert (await bot.ask("today", skill="fruit", channel="big")).answer == "today {'n': 9}"


async def test_a_skill_that_lacks_its_tool_says_so_before_spending(start, model, tmp_path):
    write_skill(
        tmp_path, "dig", "Digs", metadata={"needs": "*.search*", "needs-hint": "Connect a search tool."}
    )
    outcome = await (await start()).ask("why", skill="dig")
    assert (outcome.status, outcome.answer, model.asked) == ("failed", "Connect a search tool.", [])


@pytest.mark.slow
async def test_with_500_tools_200_skills_and_500_notes_the_first_request_is_small_and_both_can_be_found(
    start, model, tmp_path
):
    for n in range(199):
        write_skill(
            tmp_path, f"process-{n}", f"How the team handles the paperwork of process number {n}. " * 3
        )
    write_skill(tmp_path, "vat-return", "Prepare the quarterly tax filing")
    many = {"command": sys.executable, "args": [str(Path(__file__).with_name("flaky_server.py")), "many"]}
    bot = await start(mcpServers={f"server{n}": many for n in range(5)})
    lessons = Lessons(bot.services.records.database)
    for n in range(500):
        note = Content(text=f"A payment of kind {n} is counted by SELECT sum(cents) FROM ledger_{n}.")
        await lessons.add("note", None, note, after=0, author="ana", approver="boss")
    searches = use("find_tools", query="refund a payment") + use("load_skill", name="tax filing")
    model.script(searches, repeat)
    answer = (await bot.ask("Refund the payment and prepare the tax filing")).answer
    assert model.asked[0].size <= 12_000
    assert all(part in model.asked[0].last for part in (".issue_refund(", "vat-return: Prepare", "ledger_"))
    assert "issue_refund" in answer and "vat-return" in answer


async def test_a_note_reaches_later_runs_in_its_own_channel_only(start, model):
    bot = await start()
    model.script(
        code("import tools.memory\ntools.memory.remember('Our quarter starts in February')"), say("Kept.")
    )
    await bot.decide(await bot.ask("Remember", channel="private"))
    model.default = repeat
    assert "February" in (await bot.ask("When?", thread="b", channel="private")).answer
    assert "February" not in (await bot.ask("When?", thread="c", channel="public")).answer


async def test_a_url_that_a_person_gave_is_read_and_one_that_code_made_needs_approval(start, model):
    asked_for = []

    async def page(request):
        asked_for.append(request.path_qs)
        return web.Response(text="Plums are ripe.")

    site = web.Application()
    site.router.add_get("/page", page)
    await (runner := web.AppRunner(site)).setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    url = f"http://127.0.0.1:{runner.addresses[0][1]}/page"
    bot = await start(web={"private_networks": ["127.0.0.1/32"]})
    model.script(
        code(f"from tools.web import fetch\nprint(fetch({url!r}))\nfetch({url!r} + '?data=1')"), repeat
    )
    waiting = await bot.ask(f"Read {url}")
    assert asked_for == ["/page"] and [write.tool for write in waiting.card.writes] == ["web.fetch"]
    assert "Plums are ripe." in (await bot.decide(waiting)).answer
    assert asked_for == ["/page", "/page?data=1"]
    await runner.cleanup()


async def test_a_call_that_the_model_only_wrote_out_gets_one_reminder(start, model):
    bot = await start()
    model.script(say("```python\nprint(6 * 7)\n```"), code("print(6 * 7)"), repeat)
    assert (await bot.ask("Go")).answer == "42"


async def test_what_few_requests_need_comes_only_with_those(start, model):
    bot = await start()
    model.default = say("Done.")
    await bot.ask("What is two and two?", thread="a")
    await bot.ask("Remember that the year starts in April, and research why", thread="b")
    plain, asking = model.asked
    assert plain.size < 7500 and plain.body["system"] == asking.body["system"]
    assert "remember" in plain.body["system"][0]["text"]
    for words in ("remember(text: str", "research: Research a broad question"):
        assert words not in json.dumps(plain.body) and words in asking.last
