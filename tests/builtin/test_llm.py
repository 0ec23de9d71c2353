import asyncio

import pytest

from agents.budget.breakers import Switches
from agents.budget.ledger import Ledger
from agents.budget.settings import BudgetSettings
from agents.endings import Halt
from agents.model.chat import THINKING_TOKENS, Model
from agents.model.settings import ModelSettings
from agents.toolbox.builtin.llm import LlmTools
from agents.trace.events import Trace
from agents.types import ToolError
from bot.playground.model import Reply, say
from tests.builtin.calling import calling


@pytest.fixture
def tools(database, model):
    def tools(base_url=model.url, **budgets):
        ledger = Ledger(database, BudgetSettings(**budgets), "UTC", "test")
        settings = ModelSettings(base_url=base_url, price={"input": 2, "output": 10})
        return LlmTools(Model(settings, ledger, Switches(database), Trace(database)), database)

    return tools


async def test_it_gives_text_a_choice_or_json(tools, model):
    model.script(say("Short."), say('"bug".'), say('```json\n{"n": [1]}\n```'))
    call = calling(tools())
    assert await call("ask", prompt="Summarise", max_tokens=50) == "Short."
    assert await call("ask", prompt="It crashes", choices=["Bug", "Idea"]) == "Bug"
    assert await call("ask", prompt="Count", as_json=True) == {"n": [1]}
    assert (model.asked[0].max_tokens, model.asked[0].effort) == (50 + THINKING_TOKENS, "low")
    assert '["Bug", "Idea"]' in model.asked[1].system


async def test_a_reply_of_the_wrong_form_gets_one_more_try(tools, model):
    model.script(say("Hard to say"), say("b"), say("No"), say("Still no"))
    call = calling(tools())
    assert await call("ask", prompt="Which?", choices=["a", "b"]) == "b"
    for _ in range(2):
        with pytest.raises(ToolError, match="not JSON"):
            await call("ask", prompt="Count", as_json=True)
    assert len(model.asked) == 4


async def test_a_run_buys_each_request_once_even_at_the_same_time_or_after_a_restart(tools, model):
    model.script(say("first"), say("second"))
    call = calling(tools())
    assert await asyncio.gather(*(call("ask", prompt="Same") for _ in range(8))) == ["first"] * 8
    assert await calling(tools())("ask", prompt="Same") == "first"
    assert await calling(tools(), run_id="another")("ask", prompt="Same") == "second"


async def test_half_a_reply_is_an_error(tools, model):
    model.script(Reply(text="The first", stop_reason="max_tokens"))
    with pytest.raises(ToolError, match="Raise max_tokens"):
        await calling(tools())("ask", prompt="Summarise")


async def test_an_empty_reply_is_an_error_and_is_not_kept(tools, model):
    model.script(say(" "), Reply(thinking="Hm. " * 3000, text="Short."))
    call = calling(tools())
    with pytest.raises(ToolError, match="empty"):
        await call("ask", prompt="Summarise")
    assert await call("ask", prompt="Summarise") == "Short."


async def test_the_budget_halts_the_run_before_anything_is_sent(tools, model):
    with pytest.raises(Halt) as raised:
        await calling(tools(run=0.001))("ask", prompt="Summarise")
    assert (raised.value.ending.status, model.asked) == ("over_budget", [])


async def test_without_a_model_there_is_no_tool(tools):
    assert await tools(base_url=None).list() == []
