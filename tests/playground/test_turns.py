"""The scripted model, given a prompt and no bot."""

import re
import sqlite3
from contextlib import closing

import pytest

from agents import prompts
from bot.playground import cells, seed, stops, turns
from bot.playground.model import Asked
from bot.slack.home import EXAMPLES

FILE = '<file path="inputs/mine.csv"/>\n'


def request(words, before="", brief=""):
    return f'{before}<request from="Ana">\n{words}\n</request>\n{brief}'


def reply_to(*said):
    messages = [{"role": ("user", "assistant")[at % 2], "content": it} for at, it in enumerate(said)]
    return turns.Turns({})(Asked({"messages": messages, "tools": [{"name": "execute_code"}]}, 0))


def notes(text):
    return prompts.render("workspace_notes", notes={"1": text}, more=0) + "\n"


@pytest.mark.parametrize("after_the_answer", [False, True])
def test_a_mention_during_a_scripted_run_leaves_no_markup_in_the_answer(after_the_answer):
    added = {"type": "text", "text": '<added_while_you_work from="Ana">\nAnd?\n</added_while_you_work>'}
    result = {"type": "tool_result", "tool_use_id": "1", "content": "Yangon sold the most."}
    rest = [[result], "Yangon.", [added]] if after_the_answer else [[result, added]]
    reply = reply_to(request(stops.SALES.text), "Adding up", *rest)
    assert reply.text.split("\n\n") == ["Yangon sold the most.", turns.NOT_HEEDED, turns.LABEL]


@pytest.mark.parametrize(
    ("words", "brief", "opening"),
    [
        (
            "Not right: it is Tea",
            prompts.render("correction", asked="?", answer="!", may_teach=True),
            "Your correction is kept",
        ),
        ("Forget what an active customer is", "", "Nothing was forgotten"),
        ("remember that a big order is over $100", "", "Nothing was kept"),
        ("A big order means one over $100", "", "Nothing was kept"),
        ("Summarise what was decided here this week", "", "A summary takes a model"),
        ("tidy up our stale issues", "[Plan mode: call propose_plan first.]", "Nothing was planned"),
        ("Every weekday at 9, post a digest of this channel", "", "Nothing was scheduled"),
        ("Why is the sky blue?", "", "Nothing was done or kept"),
    ],
)
def test_it_says_what_became_of_a_request_that_takes_a_model(words, brief, opening):
    reply = reply_to(request(words, brief=brief))
    assert reply.text.startswith(opening) and "ANTHROPIC_API_KEY" in reply.text
    assert not reply.calls and "table" not in reply.text


def test_homes_example_with_a_spreadsheet_is_played_once_there_is_one():
    assert f"_{turns.HOME_EXAMPLE}_" in EXAMPLES
    assert reply_to(request(turns.HOME_EXAMPLE, FILE)).calls[0].arguments["code"] == cells.TOTALS
    assert reply_to(request(turns.HOME_EXAMPLE)).text.startswith("Attach a table")


def test_a_note_that_was_removed_is_no_longer_claimed_in_its_thread():
    taught = request(stops.RECALL.text, notes(stops.DEFINITION))
    assert reply_to(taught).calls
    assert reply_to(taught, "Many.", request(stops.RECALL.text, notes(""))).text.startswith("I have no note")
    assert reply_to(taught, "Many.", request(stops.TEACH.text, notes(""))).calls


@pytest.mark.parametrize("cell", [cells.BEST_SELLERS, cells.ACTIVE])
def test_the_past_30_days_are_30(cell, tmp_path):
    seed.make_database(tmp_path / "shop.db")
    period = re.search(r"WHERE placed [^)]*\)", cell)[0]
    with closing(sqlite3.connect(tmp_path / "shop.db")) as db:
        assert db.execute(f"SELECT count(DISTINCT placed) FROM orders {period}").fetchone() == (30,)


def test_no_hint_offers_a_slash_command_since_hints_stand_over_threads():
    steps = [step for stop in stops.STOPS for step in (stop, stop.then) if step]
    assert [step.title for step in steps if re.search(r"/(dayshift|report)", step.hint)] == []
