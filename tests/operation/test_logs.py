import json
import subprocess
import sys

import pytest

from bot.playground.model import fail, say, use

SECRET = "q7Lm2Xv9Rt4Kp8Wz3Nc6Hb1D"
NOISY = f"""
import logging, warnings, structlog
from agents import secrets
from bot import logs
secrets.learn([{SECRET!r}])
logs.configure(logging.INFO, as_json=True)
from dbos._logger import init_logger
init_logger()
with structlog.contextvars.bound_contextvars(run_id="r1"):
    logging.getLogger("dbos").error("no way in with %s", {SECRET!r})
    structlog.get_logger().warning("refused", error=ValueError({SECRET!r}))
    warnings.warn("old")
raise RuntimeError({SECRET!r})
"""


@pytest.mark.slow
def test_libraries_warnings_and_crashes_are_json_lines_without_secrets():
    log = subprocess.run([sys.executable, "-c", NOISY], capture_output=True, text=True).stderr
    library, ours, warning, crash = map(json.loads, log.splitlines())
    assert (library["logger"], library["event"]) == ("dbos", "no way in with [secret]")
    assert library["run_id"] == ours["run_id"] == warning["run_id"] == "r1"
    assert crash["exception"].endswith("RuntimeError: [secret]") and SECRET not in log


@pytest.mark.slow
async def test_serve_logs_json_and_a_subagents_lines_name_the_run(
    serve_process, workspace, model, monkeypatch
):
    monkeypatch.setenv("ACME_TOKEN", SECRET)
    serving = await serve_process()
    model.script(
        use("delegate", tasks=[{"prompt": "Look"}]),
        fail(529, retry_after=0, message=f"Busy, {SECRET}"),
        say("Found."),
        say(f"Done with {SECRET}."),
    )
    asked = await workspace.mention("Go")
    run_id = (await workspace.answer(asked)).metadata["event_payload"]["run_id"]
    lines = [json.loads(line) for line in serving.log.read_text().splitlines()]
    of_run = [(line["event"], line.get("agent")) for line in lines if line.get("run_id") == run_id]
    assert ("model failed", "subagent 1") in of_run and of_run[-1] == ("outcome", None)
    assert "Found" not in str(lines) and SECRET not in str(lines)
    assert "Done with [secret]." in workspace.render(asked)
