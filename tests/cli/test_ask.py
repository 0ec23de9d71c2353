from unittest.mock import AsyncMock

import pytest

from agents.cards import PlanCard
from agents.types import Card, now
from bot.playground.model import say
from bot.terminal import questions
from tests.processes import dayshift, write_config


async def test_arguments_that_are_not_utf_8_are_taken(tmp_path, model):
    write_config(tmp_path, model)
    model.script(say("Open."))
    done = await dayshift(tmp_path, "ask", b"The caf\xe9?", "--thread", b"caf\xe9")
    assert (done.code, done.out) == (0, "Open.\n")


async def test_a_file_over_the_limit_is_refused_before_anything_is_spent(tmp_path, model):
    write_config(tmp_path, model)
    with (tmp_path / "big.csv").open("wb") as file:
        file.truncate(101 << 20)
    done = await dayshift(tmp_path, "ask", "Sum it", "--file", "big.csv")
    assert done.code == 2 and "big.csv is over the limit of 100 MB" in done.err and not model.asked


@pytest.mark.parametrize(("typed", "action"), [("g", "approve"), ("Go on", "approve"), ("d", "reject")])
async def test_a_card_takes_the_keys_that_its_prompt_shows(monkeypatch, typed, action):
    monkeypatch.setattr(PlanCard, "buttons", {"approve": "Go on", "reject": "Drop it"})
    monkeypatch.setattr(questions, "read_line", read := AsyncMock(side_effect=[typed, None]))
    card = Card(kind="plan", id="r.1", run_id="r", requester="ana", expires_at=now())
    decision = await questions.decide(card)
    read.assert_called_with("[g] Go on  [d] Drop it: ")
    assert decision and decision.action == action
