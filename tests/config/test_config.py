import os
from pathlib import Path
from unittest.mock import patch

import pytest

from agents.types import SetupError
from bot.config import load

CLEAN = """\
timezone: Europe/Berlin
budgets:
  run: 5
mcpServers:
  files: {command: npx, args: ["-y", "8080"]}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with patch.dict(os.environ):
        yield


def read(text, encoding="utf-8"):
    Path("dayshift.yaml").write_bytes(text.encode(encoding))
    return load(None)


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "---\n", "budgets:\n  # run: 2\nmcpServers:\n"])
def test_an_empty_file_gives_the_same_defaults_as_none(text):
    assert load(None) == read(text)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "utf-8"),
        (CLEAN.replace("run: 5", "run: $5"), "utf-8"),
        (CLEAN.replace("run: 5", "run: 5,00"), "utf-8"),
        (CLEAN.replace("run: 5", "run: ${UNSET_BUDGET:-5} #dollars"), "utf-8"),
        (CLEAN.replace("Europe/Berlin", "europe/berlin"), "utf-8"),
        (CLEAN.replace('"8080"', "8080"), "utf-8"),
        (CLEAN.replace("{command", "{type: stdio, disabled: no, command"), "utf-8"),
        (CLEAN + "  old: {command: gone, disabled: true}\n", "utf-8"),
    ],
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(text, encoding):
    assert read(text, encoding) == read(CLEAN)


def test_arguments_stay_as_they_were_typed():
    config = read("mcpServers:\n  a: {command: x, args: [010, 1.10, no, 1:30, 2025-01-02, true, '$${HOME}']}")

    assert config.mcpServers["a"].args == ["010", "1.10", "no", "1:30", "2025-01-02", "true", "${HOME}"]


def test_entries_can_share_keys_through_an_alias():
    config = read("tools:\n  a.*: &base {effect: read, price: 1}\n  b.*: {price: 2, <<: *base}")

    assert (config.tools["b.*"].effect, config.tools["b.*"].price) == ("read", 2)


def test_paths_and_dotenv_are_found_beside_the_config(tmp_path):
    os.environ["TEST_PORT"] = "4000"
    home = tmp_path / "team"
    home.mkdir()
    (home / ".env").write_bytes("\ufeffexport TEST_TOKEN='a: #b'\r\nTEST_PORT=1\r\n".encode())
    (home / "bot.yaml").write_text(
        "slack: {port: '${TEST_PORT}'}\n"
        "database_url: sqlite:///runs.db\n"
        "mcpServers:\n"
        "  near: {command: x}\n"
        "  far: {command: x, cwd: servers, env: {TOKEN: '${TEST_TOKEN}'}}\n"
    )
    config = load(Path("team/bot.yaml"))

    assert (config.slack.port, config.mcpServers["far"].env) == (4000, {"TOKEN": "a: #b"})
    assert (config.data_dir, config.skills_dirs) == (home / ".dayshift", [home / "skills"])
    assert [server.cwd for server in config.mcpServers.values()] == [home, home / "servers"]
    assert config.database_url == f"sqlite:///{home}/runs.db"
    assert "a: #b" not in repr(config)


BOMB = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))


@pytest.mark.parametrize(
    ("text", "line", "fix"),
    [
        ("timezone: UTC\nbudget:\n  run: 1", 2, "Did you mean `budgets`?"),
        ("mcp_servers: {}", 1, "Did you mean `mcpServers`?"),
        ("mcpServers:\n  a:\n    command: x\n    timeout: 5", 4, "Did you mean `timeout_seconds`?"),
        ("budgets:\nuser_daily: 1", 2, "Indent it under `budgets`"),
        ("timezone: UTC\n\ntimezone: UTC", 3, "also on line 1"),
        ("timezone: Berlin", 1, "Did you mean Europe/Berlin?"),
        ("timezone: GMT+2", 1, "such as Europe/Berlin"),
        ("budgets:\n  total_monthly: 1.500", 2, "Write 1500 or 1.5,"),
        ("limits:\n  tool_calls: 5.000", 2, "Write 5000 or 5,"),
        ("approvals:\n  plan_channels: ['#ops']", 2, "write the id"),
        ("approvals:\n  plan_channels:\n  - C0OPS, C0PROD", 3, "one id"),
        ("approvals:\n  plan_channels: [ops]", 2, "write the id"),
        ("access:\n  admins: ['@ana']", 2, "write the id"),
        ("access:\n  approvers: [U0ANA U0BEN]", 2, "one id"),
        ("budgets: {run: 5,00}", 1, "such as 5.00"),
        ("budgets:\n  run: lots", 2, "amount in dollars"),
        ("budgets:\n\trun: 1", 2, "not tabs"),
        ("budgets:\n  run:1", 1, "space after each colon"),
        ("slack:\n  mode: sockets", 2, "'socket' or 'http'"),
        ("skills_dirs: skills", 1, "expected a list"),
        ("data_dir: #team", 1, "reads #team as a comment"),
        ("data_dir: post to #team", 1, "reads #team as a comment"),
        ("data_dir: */5 * * * *", 1, "starts with *"),
        ("data_dir: Use when: asked", 1, "holds a colon"),
        ("data_dir: “data”", 1, "curly quotes"),
        ("data_dir: ${UNSET_FOLDER}", 1, "Add UNSET_FOLDER=... to .env"),
        ("slack: {port: ${PORT}}", 1, "quotes around a variable"),
        ("tools:\n  a.b:\n    channels: [#team]\n", 3, "starts with #"),
        ("tools:\n  a.b:\n    channels: ['#team']", 3, "write the id"),
        ("tools:\n  github: {effect: deny}", 2, 'Write "github.*"'),
        ("mcpServers:\n  a: {type: sse, url: 'http://localhost/sse'}", 2, "legacy SSE"),
        ("mcpServers:\n  a: {args: [x]}", 2, "either `command`"),
        ("mcpServers:\n  a: {url: localhost/hush}", 2, "starting with https://"),
        ("mcpServers:\n  a:\n    headers: {Key: 'hush}\n", 3, "quotes"),
        ("```yaml\ntimezone: UTC\n```", 1, "backticks"),
        ("- a list", 1, "`key: value`"),
        ("a: &a [*a]", 1, "holds itself"),
        pytest.param("[" * 2000 + "]" * 2000, 1, "nested", id="deep"),
        pytest.param(BOMB, None, "fewer aliases", id="aliases"),
    ],
)
def test_a_mistake_names_its_line_and_fix_and_shows_no_secret(text, line, fix):
    with pytest.raises(SetupError) as mistake:
        read(text)

    assert str(mistake.value).startswith(f"dayshift.yaml:{line}: " if line else "dayshift.yaml:")
    assert fix in str(mistake.value)
    assert "hush" not in str(mistake.value)


@pytest.mark.parametrize("line", ["TOKEN: hush", "TOKEN='hush", "hush", "TOKEN=“hush”"])
def test_a_line_of_dotenv_that_would_be_skipped_or_misread_is_reported(line):
    Path(".env").write_text(f"A=1\n\n{line}\n", encoding="utf-8")

    with pytest.raises(SetupError, match=r"^\.env:3: ") as mistake:
        load(None)
    assert "hush" not in str(mistake.value)


def test_dotenv_expands_variables_except_in_single_quotes():
    Path(".env").write_text("TEST_A=\nTEST_A='p${x}q'\nTEST_B=\"${TEST_A}!\"\nTEST_C='old'\nTEST_C=new\n")
    load(None)
    assert [os.environ[f"TEST_{name}"] for name in "ABC"] == ["p${x}q", "p${x}q!", "new"]


def test_a_file_that_is_missing_or_in_another_encoding_is_reported():
    with pytest.raises(SetupError, match=r"other\.yaml cannot be read"):
        load(Path("other.yaml"))
    with pytest.raises(SetupError, match=r":2: .* Save the file as UTF-8"):
        read("\ndata_dir: café", "cp1252")


def test_a_format_for_dollars_is_no_variable():
    config = read('skills:\n  weekly-report:\n    args: {figures: [{format: "${:,.0f}"}]}')

    assert config.skills["weekly-report"].args == {"figures": [{"format": "${:,.0f}"}]}
