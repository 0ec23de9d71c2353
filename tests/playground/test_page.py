import json
import socket
import sys

import aiohttp
import pytest
from yarl import URL

from bot.playground import stops
from bot.playground.autoplay import Autoplay, Derailed
from bot.playground.model import code, say
from bot.playground.page.markup import Texts
from bot.playground.page.server import open_page
from bot.playground.slack.state import State
from bot.playground.slack.workspace import ADMIN, ANA, GENERAL
from bot.playground.tour import Tour
from tests.harness import received_writes
from tests.playground.visitor import Visitor
from tests.processes import dayshift


async def test_only_the_page_itself_can_drive_the_playground(serve, workspace, model, session):
    async with open_page(Tour(workspace, await serve()), []) as url:
        page, form = URL(url), {"user": ANA, "place": GENERAL, "text": "Hello"}
        own, rebound = str(page.origin()), f"other.example:{page.port}"

        async def status(address, **headers):
            async with session.post(address, data=form, headers=headers) as response:
                return response.status

        assert await status(f"{url}say", Origin="https://other.example") == 403
        assert await status(f"{url}say", Origin="null") == await status(f"{url}say") == 403
        assert await status(f"{url}say", Host=rebound, Origin=f"http://{rebound}") == 403
        assert await status(page.with_path("/guess/say"), Origin=own) == 404
        for behind in (f"{workspace.api_url}auth.test", f"{model.url}/v1/messages"):
            assert await status(behind, Origin=own) == await status(behind, Host=rebound) == 403
        assert workspace.state.messages == []

        visitor = Visitor(session, url)
        assert await visitor.say("Hello") == GENERAL and "Hello" in await visitor.look()
        assert "Type a message" in await visitor.say("  ")
        assert "no longer there" in await visitor.say("Hello", place="C0GONE")
        thread = f"{GENERAL}/{workspace.state.messages[0].ts}"
        assert "does not work in a thread" in await visitor.say("/report", place=thread)
        await visitor.say("/dayshift help")
        await visitor.see("lists the skills")
        assert "lists the skills" not in await visitor.look(user=ADMIN)


def test_html_and_script_links_in_a_message_stay_text():
    texts = Texts(State())
    typed = (
        "<img src=x> [a](javascript:alert(1)) ![b](https://example.com/b.png) <javascript:x|c> *<i>* `<u>`"
    )
    for html in (texts.markdown(typed), texts.mrkdwn(typed)):
        assert not any(tag in html for tag in ("<img", "<i>", "<u>", 'href="javascript'))
    assert texts.mrkdwn('<https://example.com/"x|a &amp; b> *bold* snake_case_name') == (
        '<a href="https://example.com/&#34;x" target="_blank">a &amp; b</a> <b>bold</b> snake_case_name'
    )


def test_typed_names_become_what_slack_would_send(workspace):
    workspace.set_group("oncall", ANA)
    assert Texts(workspace.state).with_ids(
        "@Ana, @oncall in #general; not @Zed or ben@ana or x.org/#general"
    ) == ("<@U0ANA>, <!subteam^S0ONCALL> in <#C0GENERAL|general>; not @Zed or ben@ana or x.org/#general")


async def test_the_unattended_tour_never_approves_a_write_to_another_server(
    serve, workspace, model, tmp_path
):
    journal = {"SAMPLE_WRITES": str(tmp_path / "writes.jsonl")}
    mine = {"command": sys.executable, "args": ["-m", "bot.playground.sample"], "env": journal}
    tour = Tour(workspace, await serve(mcpServers={"mine": mine}))
    model.script(code("import tools.mine\ntools.mine.close_issue(1)"))
    with pytest.raises(Derailed, match="did not approve"):
        _ = [messages async for messages in Autoplay(tour).play(stops.WRITES)]
    assert received_writes(tmp_path) == []


@pytest.fixture
def project(tmp_path):
    """The port of its metrics is taken, as it is beside a running `serve`."""
    skill = tmp_path / "skills" / "mine"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\ndescription: Mine.\nmetadata: {script: run.py}\n---\n")
    (skill / "run.py").write_text("import tools.own\nprint(len(tools.own.list_tickers()), 'companies')")
    schedule = {"name": "count", "cron": "0 0 1 1 *", "channel": "#ops", "owner": "U0LEAD"}
    schedule["script"] = "skills/mine/run.py"
    (tmp_path / "schedules.yaml").write_text(json.dumps({"schedules": [schedule]}))
    own = {"command": sys.executable, "args": ["-m", "bot.playground.sample"]}
    config = {"mcpServers": {"own": own}, "tools": {"own.close_*": {"channels": ["C0FINANCE"]}}}
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config["operation"] = {"metrics_port": taken.getsockname()[1]}
        (tmp_path / "dayshift.yaml").write_text(json.dumps(config))
        yield


@pytest.mark.slow
async def test_with_a_config_it_runs_the_users_tools_skills_and_schedules(project, demo, session, tmp_path):
    running = await demo("--config", "dayshift.yaml")
    visitor = Visitor(session, running.url)
    assert "Writes to your servers are REAL" in running.printed
    await visitor.see("10 companies", await visitor.say("/report mine"))
    upload = aiohttp.FormData({"user": ANA, "place": GENERAL, "text": ""})
    upload.add_field("file", b"Fruit,Sold\nPlum,3\nFig,4\n", filename="fruit.csv")
    await session.post(f"{running.url}say", data=upload, headers=visitor.headers, raise_for_status=True)
    await visitor.see("Analysis of fruit.csv", await visitor.say("/report data-analysis"))
    nav = await visitor.look()
    assert stops.INCIDENT.title not in nav and stops.PIN.title in nav
    assert "#C0FINANCE" in nav and "U0LEAD" in nav
    ops = nav.partition(">#ops<")[0].rpartition('href="#')[2].partition('"')[0]
    await visitor.say("/dayshift schedules run count", user="U0LEAD")
    await visitor.see("10 companies", ops)
    assert await running.interrupt() == 0 and not (tmp_path / ".dayshift").exists()


@pytest.mark.slow
async def test_without_the_flag_it_takes_only_the_model_and_answers_any_question(
    project, demo, session, model, tmp_path
):
    config = json.loads((tmp_path / "dayshift.yaml").read_text()) | {"model": {"base_url": model.url}}
    (tmp_path / "dayshift.yaml").write_text(json.dumps(config))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    visitor = Visitor(session, (await demo("--port", str(port))).url)
    assert URL(visitor.url).port == port
    model.script(say("Because of scattering."))
    shown = await visitor.see("scattering", await visitor.say("@dayshift Why is the sky blue?"))
    assert "Scripted" not in shown and "#ops" not in shown and "REAL" not in shown
    prompt = model.asked[0].system
    assert "tools.sample" in prompt and "tools.own" not in prompt and "Mine." not in prompt


@pytest.mark.slow
async def test_a_port_that_is_taken_is_refused_with_the_fix(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        refused = await dayshift(tmp_path, "demo", "--port", str(port))
    assert refused.code == 2 and f"Port {port} is in use. Give another --port" in refused.err
    assert "Traceback" not in refused.err and refused.out == ""
