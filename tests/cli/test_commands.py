import json
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from bot.playground.model import code, say
from tests.harness import received_writes
from tests.processes import dayshift, installed_dayshift, write_config
from tests.runs.turns import repeat

TWO_ISSUES = code("from tools.sample import create_issue\ncreate_issue(title='A')\ncreate_issue(title='B')")


@pytest.mark.slow
async def test_ask_prints_one_object_and_a_named_thread_goes_on(tmp_path, model):
    write_config(tmp_path, model)
    (tmp_path / "a.csv").write_text("n\n20\n22\n")
    model.script(
        code("open('outputs/o.txt', 'w').write('hi')\nprint(read_table('inputs/a.csv').n.sum())"), repeat
    )
    done = await installed_dayshift(
        tmp_path, "ask", "Sum it", "--file", "a.csv", "--thread", "work", "--json"
    )
    result = json.loads(done.out)
    assert (done.code, result["status"], result["answer"]) == (0, "done", "42")
    assert (
        set(result) == {"run_id", "status", "answer", "files", "cost_usd", "untraced"}
        and result["cost_usd"] > 0
    )
    assert [Path(path).read_text() for path in result["files"]] == ["hi"]

    model.script(say("Still 42."))
    talk = await dayshift(tmp_path, "ask", "--thread", "work", typed="And again?\nfiles\n")
    assert "Still 42." in talk.out and "inputs/a.csv" in talk.out
    assert "Sum it" in model.asked[-1].text


@pytest.mark.slow
async def test_the_terminal_asks_before_it_writes(tmp_path, model):
    write_config(tmp_path, model, sample=True)
    model.script(TWO_ISSUES, TWO_ISSUES, say("Made B."))
    unattended = await dayshift(tmp_path, "ask", "File two", "--json")
    assert (unattended.code, json.loads(unattended.out)["status"]) == (1, "needs_approval")
    assert received_writes(tmp_path) == []
    attended = await dayshift(tmp_path, "ask", "File two", typed="what\nc\n1\n")
    assert attended.code == 0 and '2. sample.create_issue title: "B"' in attended.out
    assert [write["arguments"]["title"] for write in received_writes(tmp_path)] == ["B"]


@pytest.mark.slow
async def test_tools_can_be_listed_shown_and_called_but_not_to_write(tmp_path, model):
    write_config(tmp_path, model, sample=True)
    listed = json.loads((await dayshift(tmp_path, "tools", "list", "--json")).out)
    assert {"sample.get_issue": "read", "sample.close_issue": "write"}.items() <= {
        tool["name"]: tool["effect"] for tool in listed
    }.items()
    assert "get_issue(number: int)" in (await dayshift(tmp_path, "tools", "show", "sample.get_issue")).out
    assert (
        json.loads((await dayshift(tmp_path, "tools", "call", "sample.get_issue", "number=3")).out)["number"]
        == 3
    )
    refused = await dayshift(tmp_path, "tools", "call", "sample.close_issue", '{"number": 3}')
    assert refused.code == 1 and "is a write" in refused.err and received_writes(tmp_path) == []


async def test_a_mistake_in_the_config_exits_2_with_the_line_and_the_fix(tmp_path):
    (tmp_path / "other.yaml").write_text("timezone: UTC\nbudgest: {run: 1}\n")
    failed = await dayshift(tmp_path, "--config", "other.yaml", "ask", "Hello")
    assert failed.code == 2 and "other.yaml:2" in failed.err and "budgets" in failed.err
    assert "Traceback" not in failed.err


@pytest.mark.slow
async def test_with_no_terminal_jail_or_git_the_demo_plays_its_tour_and_nothing_of_the_users(tmp_path):
    skill = tmp_path / "skills" / "weekly-report"
    skill.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\ndescription: Mine.\nmetadata: {script: run.py}\n---\n")
    (skill / "run.py").write_text("print('My own skill')")
    (tmp_path / "schedules.yaml").write_text(
        "schedules: [{name: my-own, cron: '* * * * *', channel: '#general', script: skills/weekly-report/run.py}]"
    )
    (tmp_path / "mine.yaml").write_text("")
    played = await dayshift(tmp_path, "demo", "--config", "mine.yaml", env={"PATH": str(tmp_path)})
    assert played.code == 0, played.err
    shown = [
        "unconfined",
        "| Yangon |",
        "Scripted model",
        "QUIL** news",
        "Approved by Ana",
        "Ana added $1.00",
    ]
    shown += ["Refunds are blocked", "New routine", "$0.00 (the first run cost"]
    shown += ["| Honey |", "customers are active", "Not traced to any result: `$412.37`"]
    shown += ["Version 1.6 is the likely cause", "Approved by Ana and Ben", "*Resolved after"]
    shown += ["Postmortem:", "Restarted api"]
    assert played.out.count("Not traced") == 1
    assert (tmp_path / ".dayshift/demo/moss_and_quil.pdf").read_bytes().startswith(b"%PDF")
    assert [words for words in shown if words not in played.out] == []
    assert "My own skill" not in played.out and "my-own" not in played.out
    assert (tmp_path / ".dayshift/demo/sales_by_city.png").read_bytes().startswith(b"\x89PNG")


async def test_the_help_of_ask_says_what_json_does_at_a_card(tmp_path):
    shown = " ".join((await dayshift(tmp_path, "ask", "--help")).out.split())
    assert "exits with 1" in shown and "needs_approval" in shown and "again without --json" in shown


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "bot.cli", "--help"]
    shown = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in shown.stderr.splitlines()}
    assert "serve" in shown.stdout and "typer" in imported
    assert not imported & {
        "langchain_core",
        "anthropic",
        "dbos",
        "sqlalchemy",
        "modal",
        "mcp",
        "pandas",
        "aiohttp",
    }


async def test_version_needs_no_config_and_no_command(tmp_path):
    version = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]["version"]
    done = await dayshift(tmp_path, "--version")
    assert (done.code, done.out) == (0, f"dayshift {version}\n")
