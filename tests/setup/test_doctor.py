import json
import sys

import pytest

from agents.budget.breakers import Switches
from bot.playground.model import fail
from bot.setup.doctor import examine
from tests.harness import make_config
from tests.processes import dayshift, write_config
from tests.runs.turns import oblige

NO_HINTS = """
from bot.playground import sample
describe = sample.describe
sample.describe = lambda *tool: describe(*tool) | {"annotations": {}}
sample.main()
"""


@pytest.fixture
def doctor(tmp_path, model, workspace, monkeypatch):
    """`await doctor(**config)` gives the findings as lines of text."""
    model.default = oblige
    for name, value in workspace.environ.items():
        monkeypatch.setenv(name, value)

    async def doctor(**settings):
        config = make_config(tmp_path, model, slack={"api_url": workspace.api_url}, **settings)
        return "\n".join([f"{f.state} {f.check}: {f.text}" async for f in examine(config)])

    return doctor


@pytest.mark.slow
async def test_doctor_passes_beside_a_running_bot_and_leaves_it_alone(tmp_path, model, workspace, serve):
    bot = await serve()
    write_config(tmp_path, model, sample=True, slack={"api_url": workspace.api_url, "port": bot.slack.port})
    model.default = oblige
    done = await dayshift(tmp_path, "doctor", "--json", env=workspace.environ)
    found = {finding["check"]: finding for finding in json.loads(done.out)}
    assert done.code == 0 and {finding["state"] for finding in found.values()} == {"ok"}, done.out
    assert found["sandbox"]["text"] == "local: ran a cell that made a tool call."
    assert "This check cost $0.000" in found["model"]["text"]
    assert found["tools: sample"]["text"] == "6 reads, 3 writes"
    assert len(workspace.events.sockets) == 1 and workspace.state.messages == []
    assert (await workspace.answer(await workspace.mention("Still there?"))).text == "OK"


@pytest.mark.slow
async def test_doctor_makes_a_tool_call_through_modal_and_pays_for_it(doctor, modal_service):
    said = await doctor(sandbox={"backend": "modal"})
    assert "ok sandbox: modal: ran a cell that made a tool call. This check cost $0.00" in said


async def test_bad_modal_credentials_come_with_the_fix(doctor, modal_service, monkeypatch):
    monkeypatch.setenv("MODAL_TOKEN_SECRET", "as-wrong")
    [line] = [
        line for line in (await doctor(sandbox={"backend": "modal"})).splitlines() if "sandbox:" in line
    ]
    assert line.startswith("failed") and "MODAL_TOKEN" in line


async def test_every_failure_is_found_in_one_go_with_its_fix(doctor, tmp_path, model, workspace, monkeypatch):
    model.default = fail(401)
    workspace.state.scopes -= {"files:write"}
    monkeypatch.setenv("SLACK_APP_TOKEN", "xapp-wrong")
    monkeypatch.delenv("POSTGRES_URL", raising=False)
    (tmp_path / "skills/empty").mkdir(parents=True)
    (tmp_path / "skills/empty/SKILL.md").write_text("Nothing here.")
    said = await doctor(
        small_model={"name": "anthropic:unheard-of", "base_url": model.url},
        mcpServers={
            "postgres": {"command": "no-such-program"},
            "old": {"command": sys.executable, "args": ["-c", NO_HINTS]},
        },
        tools={"old.get_*": {"effect": "read"}, "old.*_issue": {"effect": "write"}},
    )
    for expected in (
        "failed model: The model gave no answer (HTTP 401: Scripted failure 401). Check ANTHROPIC_API_KEY.",
        "failed small_model: No price is known",
        "the program no-such-program was not found",
        "In .env, set POSTGRES_URL to",
        "gives no hint: old.add_label, old.list_issues, old.list_tickers.",
        "empty is skipped. SKILL.md has no description",
        "failed slack: Missing scopes: files:write. Add them",
        "failed slack: Slack refused SLACK_APP_TOKEN (invalid_auth)",
    ):
        assert expected in said
    assert "xapp-wrong" not in said


async def test_the_model_is_not_called_when_the_budget_has_no_room(doctor, model):
    assert "Raise `budgets.total_daily`" in await doctor(budgets={"total_daily": 0})
    assert model.asked == []


async def test_a_pause_is_named(doctor, database):
    await Switches(database).pause("U0ADMIN")
    assert "warning paused: Dayshift is paused" in await doctor()


async def test_without_slack_it_says_what_works_already(doctor, monkeypatch):
    monkeypatch.delenv("SLACK_BOT_TOKEN")
    said = await doctor()
    assert "failed slack: SLACK_BOT_TOKEN is not set" in said and "`dayshift ask` works without Slack" in said


async def test_slack_is_still_checked_when_the_database_will_not_open(doctor, tmp_path):
    (tmp_path / "notes.db").write_text("not a database, but long enough to be read as one")
    said = await doctor(database_url="sqlite:///notes.db")
    assert "failed database: Cannot open the database" in said and "ok slack: It has all" in said


async def test_each_schedules_channels_are_checked_without_posting(doctor, tmp_path, workspace):
    workspace.add_channel("news")
    workspace.add_channel("sales", bot=False)
    (tmp_path / "schedules.yaml").write_text("""
    schedules:
      - &good {name: good, cron: "@daily", channel: "#general", skill: digest, args: {channels: ["#news"]}}
      - {<<: *good, name: uninvited, channel: "#sales"}
      - {<<: *good, name: paused, channel: "#sales", enabled: false}
      - {<<: *good, name: blind, args: {channels: "#news, #sales, #gone"}}
      - {<<: *good, name: misspelt, skill: daily-digets}
    """)
    said = await doctor()
    for expected in (
        "5 schedules in the file, 4 enabled",
        "ok schedule: good: It can post to #general and read #news.",
        "failed schedule: uninvited: I am not in #sales",
        "failed schedule: blind: It cannot read #sales. I am not in that channel.",
        "It cannot read #gone. There is no public channel",
        "Did you mean daily-digest",
    ):
        assert expected in said
    assert workspace.state.messages == [] and not workspace.calls("conversations.join")
