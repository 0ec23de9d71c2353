"""Real programs: what they return, what they are given, and that nothing of them is left."""

import asyncio
import json
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

import pytest

from agents.toolbox.commands import process
from agents.toolbox.extra_content import ExtraContent, call_extra_content
from agents.types import OutcomeUnknown, ResultTooLarge, ToolError, Unavailable
from bot.config import load
from tests.builtin.calling import caller
from tests.harness import until

DETACHED = "setsid sleep 600 >/dev/null 2>&1 & echo $! > pid.new; mv pid.new pid"


pytestmark = pytest.mark.usefixtures("restored_environment")


@asynccontextmanager
async def opened(folder, **commands):
    (folder / "dayshift.yaml").write_text(json.dumps({"commands": {"ops": commands}}))
    async with load(folder / "dayshift.yaml").toolsets()["ops"].open(None, None) as toolset:
        yield toolset


@pytest.fixture
def beside():
    token = call_extra_content.set(ExtraContent())
    yield call_extra_content.get()
    call_extra_content.reset(token)


@pytest.fixture(params=["with a .env to hide", "with none"])
def home(request, tmp_path):
    if "hide" in request.param:
        (tmp_path / ".env").write_text("OTHER=1\n")
    return tmp_path


async def sh(folder, script, **keys):
    async with opened(folder, it={"run": ["sh", "-c", script], **keys}) as tools:
        return await tools.call("it", {}, caller())


def is_alive(folder):
    return Path("/proc", (folder / "pid").read_text().strip()).exists()


@pytest.mark.parametrize(
    ("written", "value"),
    [
        (b'{"up": [1, 2]}\n', {"up": [1, 2]}),
        (b'\xef\xbb\xbf{"up": 1}\r\n', {"up": 1}),
        (b"3\n", 3),
        (b"1.10\n", "1.10"),
        (b"007\n", "007"),
        (b"", ""),
        (b"  web up\n  db \x1b[31mdown\x1b[0m\n", "  web up\n  db down"),
        ("Zoë läuft\n".encode(), "Zoë läuft"),
        ("Zoë läuft\n".encode("cp1252"), "Zoë läuft"),
    ],
)
async def test_output_comes_as_json_or_text(tmp_path, written, value):
    (tmp_path / "written").write_bytes(written)
    assert await sh(tmp_path, "cat written") == value


async def test_a_failure_has_its_exit_code_and_the_end_of_what_it_said(home):
    with pytest.raises(ToolError) as raised:
        await sh(home, "echo step 1 done; seq 100000 >&2; echo no such host >&2; exit 3")
    said = str(raised.value)
    assert type(raised.value) is ToolError and said.startswith("ops.it failed with exit code 3.")
    assert "100000\nno such host" in said and "step 1 done" in said and len(said) < 2200


async def test_a_warning_reaches_the_model_and_other_exit_codes_can_mean_success(tmp_path, beside):
    assert await sh(tmp_path, "echo []; echo 2 hosts were skipped >&2; exit 1", exit_codes=[0, 1]) == []
    assert "2 hosts were skipped" in str(beside)


async def test_a_command_that_asks_gets_no_answer_and_does_not_wait(tmp_path):
    with pytest.raises(ToolError, match="exit code 1"):
        await sh(tmp_path, "read answer")


async def test_it_gets_only_the_secrets_that_its_entry_names(tmp_path):
    (tmp_path / ".env").write_text("BOT_SECRET=plum-plum-plum\nOPS_TOKEN=pear-pear-pear\n")
    seen = await sh(tmp_path, "env; cat .env", env={"TOKEN": "${OPS_TOKEN}"})
    assert "plum" not in seen and "TOKEN=pear-pear-pear" in seen


async def test_its_own_secret_is_masked_in_its_error(tmp_path):
    with pytest.raises(ToolError) as raised:
        await sh(tmp_path, "echo refused $DB_PASSWORD >&2; exit 1", env={"DB_PASSWORD": "letmeinnow"})
    assert str(raised.value).endswith("refused [secret]")


async def test_a_signal_leaves_the_outcome_unknown(home):
    with pytest.raises(OutcomeUnknown, match=r"was ended by SIGKILL\. It may have done a part"):
        await sh(home, "kill -9 $$")


@pytest.mark.slow
async def test_past_its_time_it_can_tidy_up_and_then_all_of_it_ends(home):
    script = f"trap 'echo rolled back >&2; exit 0' TERM; {DETACHED}; sleep 600 & wait"
    with pytest.raises(OutcomeUnknown, match=r"(?s)stopped after 2 s.*rolled back"):
        await sh(home, script, timeout_seconds=2)
    assert not is_alive(home)


async def test_what_it_leaves_in_the_background_is_ended_and_the_model_is_told(home, beside):
    assert await sh(home, f"{DETACHED}; sleep 600 & echo started") == "started"
    assert not is_alive(home) and "in the background was ended" in str(beside)


@pytest.mark.slow
async def test_stopping_the_run_ends_even_a_command_that_will_not_stop(tmp_path):
    calling = asyncio.create_task(sh(tmp_path, f"trap '' TERM; {DETACHED}; sleep 600"))
    await until((tmp_path / "pid").exists)
    calling.cancel()
    await asyncio.wait([calling])
    assert not is_alive(tmp_path)


@pytest.mark.slow
async def test_nothing_outlives_a_bot_that_is_killed(home):
    command = {"run": ["sh", "-c", f"{DETACHED}; sleep 600"], "effect": "read"}
    (home / "dayshift.yaml").write_text(json.dumps({"commands": {"ops": {"it": command}}}))
    with subprocess.Popen([sys.executable, "-m", "bot.cli", "tools", "call", "ops.it"], cwd=home) as bot:
        await until((home / "pid").exists)
        assert is_alive(home)
        bot.kill()
    await until(lambda: not is_alive(home))


async def test_an_endless_read_is_refused_at_the_limit(tmp_path):
    with pytest.raises(ResultTooLarge, match="32 MB"):
        await sh(tmp_path, "yes", effect="read")


async def test_a_write_that_talks_too_much_is_left_to_finish(tmp_path, monkeypatch, beside):
    monkeypatch.setattr(process, "MAX_FRAME", 100_000)
    assert (await sh(tmp_path, "seq 100000; echo deployed")).endswith("100000\ndeployed")
    assert "only the end of it was kept" in str(beside)


@pytest.mark.parametrize(
    ("content", "mode", "keys", "fix"),
    [
        (b"#!/bin/sh\n", 0o755, {"run": ["no-such-program"]}, "Install it"),
        (b"#!/bin/sh\n", 0o755, {"run": ["deploy.sh"]}, "write ./deploy.sh"),
        (b"#!/bin/sh\n", 0o755, {"cwd": "nowhere"}, "is not a folder"),
        (b"#!/bin/sh\n", 0o644, {}, "chmod +x"),
        (b"#!/bin/sh\r\n", 0o755, {}, "Windows line ends"),
        (b"\xef\xbb\xbf#!/bin/sh\n", 0o755, {}, "byte order mark"),
    ],
)
async def test_a_program_that_cannot_start_is_named_by_doctor_and_gets_no_card(
    tmp_path, content, mode, keys, fix
):
    (tmp_path / "deploy.sh").write_bytes(content)
    (tmp_path / "deploy.sh").chmod(mode)
    async with opened(tmp_path, it={"run": ["./deploy.sh"]} | keys, fine={"run": ["true"]}) as tools:
        [finding] = await tools.examine("ops")
        assert finding.state == "failed" and "`commands.ops.it`" in finding.text and fix in finding.text
        with pytest.raises(Unavailable, match="cannot run"):
            await tools.validate((await tools.list())[0], {}, caller(), [])
        assert await tools.call("fine", {}, caller()) == ""


async def test_a_missing_interpreter_is_a_plain_failure(tmp_path):
    (tmp_path / "deploy").write_text("#!/no/such/shell\n")
    (tmp_path / "deploy").chmod(0o755)
    async with opened(tmp_path, it={"run": ["./deploy"]}) as tools:
        with pytest.raises(ToolError, match=r"deploy cannot be started.*#! line"):
            await tools.call("it", {}, caller())
