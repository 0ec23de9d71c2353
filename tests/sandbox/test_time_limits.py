"""A cell can ask for more time, up to what the operator allows."""

import pytest
from pydantic import ValidationError

from agents.sandbox.settings import SandboxSettings
from agents.settings import Limits
from bot.playground.model import say, use


@pytest.mark.parametrize(
    ("settings", "asked", "given"),
    [
        ({}, 600, 600),
        ({}, 5000, 900),
        ({"timeout_seconds": 1200}, 5000, 1200),
        ({"timeout_seconds": 30, "max_timeout_seconds": 30}, 600, 30),
        ({"max_timeout_seconds": 900}, None, 120),
        ({"max_timeout_seconds": 900}, 600, 600),
        ({"max_timeout_seconds": 900}, 5000, 900),
        ({"max_timeout_seconds": 900}, 5, 5),
    ],
)
def test_the_time_that_a_cell_gets(settings, asked, given):
    assert SandboxSettings(**settings).seconds_for(asked) == given


def test_a_most_below_the_usual_is_refused():
    with pytest.raises(ValidationError, match="Raise it, or lower"):
        SandboxSettings(timeout_seconds=1200, max_timeout_seconds=900)


def test_a_run_has_time_for_the_longest_cell_and_a_turn_after_it():
    assert SandboxSettings().longest_seconds == 900 < Limits().seconds


@pytest.mark.slow
async def test_a_cell_that_ran_out_of_time_asks_for_more(start, model):
    bot = await start(sandbox={"timeout_seconds": 0.2, "max_timeout_seconds": 60})
    slow = "import time; time.sleep(0.5); print('finished')"
    model.script(
        use("execute_code", code=slow), use("execute_code", code=slow, timeout_seconds=50), say("Done.")
    )
    await bot.ask("Go")
    assert "timeout_seconds, up to 60" in model.asked[0].system and "scikit-learn" in model.asked[0].system
    assert "time limit of 0.2 seconds" in model.asked[1].last and "up to 60" in model.asked[1].last
    assert "finished" in model.asked[2].last
