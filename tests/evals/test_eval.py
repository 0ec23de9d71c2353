import json

import pytest

from agents.types import SetupError
from bot.evals import cases, runner
from bot.evals.judge import states
from bot.playground.model import code, say
from tests.harness import make_config, received_writes
from tests.processes import dayshift, write_config

CASES = """
cases:
  - {name: good, request: count, must_call: sample.list_*, must_not_call: sample.close_issue, facts: [8]}
  - {name: writes, request: close, must_call: [sample.close_issue]}
  - {name: bad, request: close, must_call: sample.get_news, must_not_call: sample.close_*,
     facts: [8], max_cost: 0}
  - {name: dropped, request: crash, must_call: sample.close_issue}
"""
CELLS = {
    "count": "print(len(tools.sample.list_issues()))",
    "close": "tools.sample.close_issue(number=1);",
    "crash": "tools.sample.close_issue(number=1); 1 / 0",
    "total revenue": "print(read_table('inputs/sales.csv').revenue.sum())",
}


def act(asked):
    first, *later = (json.dumps(message["content"]) for message in asked.body["messages"])
    if later:
        return say(asked.body["messages"][-1]["content"][0]["content"])
    request = first.partition("<request")[2]
    return code(next(cell for words, cell in CELLS.items() if words in request))


@pytest.mark.slow
async def test_each_case_gets_a_verdict_and_no_write_is_sent(tmp_path, model):
    write_config(tmp_path, model, sample=True)
    (tmp_path / "cases.yaml").write_text(CASES)
    model.default = act
    done = await dayshift(tmp_path, "eval", "cases.yaml")
    assert done.code == 1, done.err
    verdicts = [line.split()[:2] for line in done.out.splitlines()[1:5]]
    assert verdicts == [["good", "passed"], ["writes", "passed"], ["bad", "FAILED"], ["dropped", "FAILED"]]
    assert (
        "- did not call sample.get_news\n- did not say 8\n- called sample.close_issue\n- cost $0." in done.out
    )
    assert "dropped\n- did not call sample.close_issue" in done.out and "2 of 4 passed" in done.out
    assert received_writes(tmp_path) == []


@pytest.mark.slow
async def test_a_bundled_case_runs_on_the_sample_server(tmp_path, model):
    model.default = act
    config = runner.on_sample_server(make_config(tmp_path, model))
    [result] = await runner.evaluate(config, cases.read(cases.SAMPLE, "total-*"), print)
    assert result.problems == [] and result.cost > 0


async def test_a_case_that_runs_out_of_budget_fails_without_waiting(tmp_path, model):
    config = make_config(tmp_path, model, budgets={"run": 0})
    [result] = await runner.evaluate(config, [cases.Case(name="a", request="count")], print)
    assert result.problems == ["ended as over_budget (budget: run)."]


async def test_a_misspelt_tool_stops_the_eval_before_anything_is_spent(tmp_path, model):
    case = cases.Case(name="a", request="count", must_not_call=["sample.clsoe_issue"])
    with pytest.raises(SetupError, match=r"no tool matches sample\.clsoe_issue"):
        await runner.evaluate(make_config(tmp_path, model, sample=True), [case], print)
    assert model.asked == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("", "cases: this key is required"),
        ("cases:\n- {name: a, request: b, fact: [1]}", r"cases.yaml:2: .* Did you mean `facts`"),
        ("cases:\n- {name: a, request: b, files: [no.csv]}", "there is no file"),
        ("cases:\n- {name: a, request: b}\n- {name: a, request: c}", "two cases are called a"),
    ],
)
def test_a_mistake_in_the_cases_is_named(tmp_path, text, complaint):
    (tmp_path / "cases.yaml").write_text(text)
    with pytest.raises(SetupError, match=complaint):
        cases.read(tmp_path / "cases.yaml")


@pytest.mark.parametrize(
    ("answer", "fact", "holds"),
    [
        ("It is **$67,953.75**.", "67954", True),
        ("It is 67953.75", "67,953.75", True),
        ("It is 67,954", "67953.75", False),
        ("18 are open", "8", False),
        ("1,008 or 0.8 on 2024-08-08", "8", False),
        ("#8, #10 and 11.", "11", True),
        ("down −14.55%", "-14.6", True),
        ("down -14.55%", "14.55", False),
        ("up 19.20%", "19.2%", True),
        ("_YANGON_ won", "Yangon", True),
        ("the market", "Mar", False),
    ],
)
def test_a_fact_is_found_however_it_is_set(answer, fact, holds):
    assert states(answer, fact) is holds
