import json
import os
import re
from difflib import ndiff
from fnmatch import fnmatch
from urllib.parse import parse_qs, urlsplit

import pytest

from agents.types import SetupError
from bot import config
from bot.setup import presets, starter
from bot.setup.config_edit import add_server
from tests.processes import dayshift

GITHUB = presets.known()["github"]


@pytest.fixture(autouse=True)
def no_credentials(monkeypatch):
    """Loading a .env changes the environment, so each test gets a copy."""
    needed = {name for preset in presets.known().values() for name in preset.credentials}
    monkeypatch.setattr(os, "environ", {k: v for k, v in os.environ.items() if k not in needed})


@pytest.mark.slow
async def test_init_writes_files_that_load_and_prints_the_link(tmp_path):
    done = await dayshift(tmp_path, "init")
    link = re.search(r"https://\S+", done.out)[0]
    assert json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0])["settings"]["socket_mode_enabled"]
    assert config.load(tmp_path / "dayshift.yaml").schedules_file.is_file()
    assert (tmp_path / ".env").stat().st_mode & 0o077 == 0
    assert ".env" in (tmp_path / ".gitignore").read_text().split()


@pytest.mark.slow
async def test_the_example_runbook_runs_with_no_model_and_no_slack(tmp_path):
    assert "dayshift run hello name=Ana" in (await dayshift(tmp_path, "init")).out
    greeted = await dayshift(tmp_path, "run", "hello", "name=Ana", "seconds=0")
    assert greeted.code == 0 and "Hello, Ana." in greeted.out


def test_the_example_runbook_does_not_come_back_once_it_is_deleted(tmp_path):
    starter.write(tmp_path / "dayshift.yaml")
    (tmp_path / "runbooks" / "hello.py").unlink()
    starter.write(tmp_path / "dayshift.yaml")
    assert list((tmp_path / "runbooks").iterdir()) == []


async def test_init_overwrites_and_shadows_nothing(tmp_path):
    mine = {"dayshift.yml": "timezone: [broken", ".env": "A=1", ".gitignore": "x"}
    for name, text in mine.items():
        (tmp_path / name).write_text(text)
    done = await dayshift(tmp_path, "init")
    assert done.code == 0 and "Kept dayshift.yml" in done.out and "lists .env" in done.out
    assert {name: (tmp_path / name).read_text() for name in mine} == mine
    assert not (tmp_path / "dayshift.yaml").exists()


async def test_connect_names_the_credential_and_never_stores_it(tmp_path):
    first = await dayshift(tmp_path, "connect", "GitHub")
    assert first.code == 0 and "In .env, set GITHUB_TOKEN" in first.out
    second = await dayshift(tmp_path, "connect", "linear", env={"LINEAR_API_KEY": "lin-secret"})
    assert second.code == 0 and "set LINEAR_API_KEY" not in second.out
    assert "lin-secret" not in (tmp_path / "dayshift.yaml").read_text() + second.out
    unknown = await dayshift(tmp_path, "connect", "jira")
    assert unknown.code == 2 and "datadog" in unknown.err


async def test_connect_never_chooses_whose_account_is_used(tmp_path):
    unsaid = await dayshift(tmp_path, "connect", "atlassian")
    assert unsaid.code == 2 and "--identity personal" in unsaid.err
    assert not (tmp_path / "dayshift.yaml").exists()
    assert (await dayshift(tmp_path, "connect", "atlassian", "--identity", "personal")).code == 0
    server = config.load(tmp_path / "dayshift.yaml").mcpServers["atlassian"]
    assert (server.oauth.identity, server.url) == ("personal", "https://mcp.atlassian.com/v2/mcp")


@pytest.mark.parametrize(
    ("name", "reads", "writes"),
    [
        (
            "atlassian",
            "getJiraIssue listJiraProjects searchConfluence atlassianUserInfo discover executeRead",
            "executeWrite executeDestructive addOrEditJiraIssueComment updateConfluenceContent",
        ),
        ("datadog", "search_datadog_logs get_datadog_metric analyze_datadog_logs", "edit_datadog_notebook"),
        ("notion", "notion-fetch notion-query-data-sources", "notion-update-page"),
        ("sentry", "get_sentry_resource search_sentry_tools", "execute_sentry_tool update_issue"),
    ],
)
def test_a_preset_lets_its_servers_reads_run_and_none_of_its_writes(name, reads, writes):
    globs = presets.known()[name].tools
    tools = f"{reads} {writes}".split()
    assert [tool for tool in tools if any(fnmatch(f"{name}.{tool}", glob) for glob in globs)] == reads.split()


def test_connect_leaves_a_postgres_mcp_server_as_it_is(tmp_path):
    path, text = tmp_path / "dayshift.yaml", "mcpServers: {postgres: {command: uvx}}"
    path.write_text(text)
    assert not add_server(path, "postgres", presets.known()["postgres"])
    assert path.read_text() == text


@pytest.mark.parametrize("name", presets.known())
def test_a_preset_loads_before_its_credential_is_set_and_uses_it_after(tmp_path, name):
    path, preset = tmp_path / "dayshift.yaml", presets.known()[name]
    preset = preset.with_identity(name, "shared" if "oauth" in preset.server else None)
    assert add_server(path, name, preset) and not add_server(path, name, preset)
    assert all(glob.startswith(f"{name}.") for glob in config.load(path).tools)
    (tmp_path / ".env").write_text("".join(f"{key}=https://value-of-{key}\n" for key in preset.credentials))
    loaded = getattr(config.load(path), preset.section)[name].model_dump_json()
    assert all(f"value-of-{key}" in loaded for key in preset.credentials)


@pytest.mark.parametrize(
    "text",
    [
        "# only a comment",
        "---\ntimezone: UTC  # ours\n...\n",
        "mcpServers:   # servers\n  # none yet\n\ntools:\n# the end\n",
        "mcpServers:\n    # a\n    a: {command: x}  # keep\n\ntools:\n    'github.get_me': {effect: deny}",
        "\ufeff# Windows\r\nmcpServers:\r\n  mine:\r\n    command: x\r\n",
        "  timezone: UTC\n",
    ],
)
def test_connect_only_adds_lines(tmp_path, text):
    path = tmp_path / "dayshift.yaml"
    path.write_bytes(text.encode())
    add_server(path, "github", GITHUB)
    after = path.read_bytes().decode()
    assert not [line for line in ndiff(text.splitlines(), after.splitlines()) if line.startswith("- ")]
    assert after.count("\r\n") == (after.count("\n") if "\r" in text else 0)
    assert "github" in config.load(path).mcpServers


@pytest.mark.parametrize(
    "text",
    [
        "mcpServers: {}  # none\ntools: {'*.get_*': {effect: deny}}\n",
        'mcpServers: null\ntools:\n  "*.get_*": {effect: deny}\n',
        '{"mcpServers": {}, "tools": {"*.get_*": {"effect": "deny"}}}',
        '{"tools": {"github.get_*": {"effect": "deny"}}}',
    ],
)
def test_the_users_own_rules_still_win(tmp_path, text):
    path = tmp_path / "dayshift.yaml"
    path.write_text(text)
    add_server(path, "github", GITHUB)
    loaded = config.load(path)
    assert "github" in loaded.mcpServers and [*loaded.tools.values()][-1].effect == "deny"


def test_a_file_that_cannot_be_edited_safely_is_left_and_the_entry_is_shown(tmp_path):
    path, text = tmp_path / "dayshift.yaml", "skills: &none {}\nmcpServers: *none\n"
    path.write_text(text)
    with pytest.raises(SetupError, match=r"(?s)Add this yourself:.*github:"):
        add_server(path, "github", GITHUB)
    assert path.read_text() == text
