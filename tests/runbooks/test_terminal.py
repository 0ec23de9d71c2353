import json

import pytest

from tests.processes import dayshift, write_config


@pytest.mark.slow
async def test_a_runbook_in_the_terminal_asks_at_its_card_and_stays_through_its_wait(
    tmp_path, model, ops, runbook
):
    write_config(tmp_path, model, apis={"ops": ops.settings})
    listed = await dayshift(tmp_path, "run")
    assert "rollout version=TEXT [first=3] [minutes=5]\n    Put a version" in listed.out
    wrong = await dayshift(tmp_path, "run", "restart", "service=db")
    assert wrong.code == 2 and "one of: api, worker.\nUsage: dayshift run restart" in wrong.err

    tried = await dayshift(tmp_path, "run", "rollout", "version=1.5", "--dry-run", "--json")
    assert (json.loads(tried.out)["status"], tried.err.count("Not sent: ops.deploy"), ops.changes) == (
        "done",
        8,
        [],
    )
    done = await dayshift(tmp_path, "run", "rollout", "version=1.5", "minutes=0.02", typed="y\n")
    assert (done.code, len(ops.changes), model.asked) == (0, 8, [])
    assert (
        "Watching the first servers. Waits until" in done.err and "Rolled out 1.5 to 8 servers." in done.out
    )
