import asyncio

import pytest
from PIL import Image
from pydantic import ValidationError

from agents import secrets
from agents.endings import Halt
from agents.store.tables import runs, threads
from agents.types import Caller, Request
from bot.playground.model import Reply, code, drop, fail, say, use
from bot.terminal.session import Session
from bot.terminal.view import TerminalView
from tests.harness import until
from tests.runs.turns import repeat


async def test_code_calls_a_tool_and_only_what_it_prints_reaches_the_model(start, model):
    bot = await start(sample=True)
    model.script(code("from tools.sample import list_tickers\nlen(list_tickers())"), repeat)
    outcome = await bot.ask("How many companies?")
    assert (outcome.status, outcome.answer, outcome.receipt.tool_calls) == ("done", "10", 1)
    assert "list_tickers" in model.asked[0].system
    assert "Bramble" not in model.asked[1].text
    [call] = await bot.trace(outcome, "tool")
    assert (call["tool"], call["caller"], call["user"]) == ("sample.list_tickers", "code", "ana")


async def test_an_openai_compatible_server_works_by_config(start, model):
    price = {"input": 1, "output": 1}
    bot = await start(model={"name": "openai:local", "base_url": f"{model.url}/v1", "price": price})
    model.script(code("6 * 7"), repeat)
    outcome = await bot.ask("Multiply")
    assert outcome.answer == "42"
    assert outcome.receipt.cost == sum(u.input + u.cache_read + u.output for u in model.billed)


async def test_a_second_delivery_is_the_same_request(start, model):
    bot = await start()
    model.script(say("Once."))
    request = await bot.send("Hello")
    assert await bot.runs.submit(request) is False
    assert (await bot.outcome(request.id)).answer == "Once."
    assert len(model.asked) == 1


@pytest.mark.slow
async def test_a_slow_queue_holds_up_no_ack_and_keeps_the_threads_order(start, monkeypatch):
    bot, free = await start(), asyncio.Event()
    queue = bot.services.workflows.start

    async def slow_for_the_first(request):
        if request.id == "first":
            await free.wait()
        await queue(request)

    monkeypatch.setattr(bot.services.workflows, "start", slow_for_the_first)
    for id in ("first", "second"):
        await bot.send(id=id, script="print(1)")
    free.set()
    await bot.outcome("second")
    assert [outcome.run_id for outcome in bot.view.outcomes] == ["first", "second"]


async def test_a_terminal_hears_that_its_request_could_not_be_queued(start, monkeypatch):
    bot = await start()

    async def full_disk(request):
        raise OSError("No space left")

    monkeypatch.setattr(bot.services.workflows, "start", full_disk)
    with pytest.raises(OSError, match="No space left"):
        await asyncio.wait_for(Session(bot.runs, TerminalView(), "t", as_json=False).ask("Hi", []), 10)


async def test_an_unreadable_run_hides_no_later_stop(start):
    parts = (await start()).services
    for id in "abc":
        await parts.records.store(Request(id=id, thread="t", user="ana", channel="c", view="test", text="Hi"))
    spoil = runs.update().where(runs.c.id == "a").values(request={})
    await parts.records.database.persist(lambda db: db.execute(spoil), write=True)
    with pytest.raises(ValidationError) as kept_alive:
        await parts.records.unfinished("t")

    await parts.records.flag_stop(["b"], "ana")
    with pytest.raises(Halt):
        await parts.gate.switches.check("b")
    del kept_alive


async def test_history_and_files_survive_a_restart_and_the_model_hears_that_variables_did_not(start, model):
    bot = await start()
    model.script(
        Reply(thinking="Hm.") + code("x = 1\nopen('outputs/a.txt', 'w').write('kept')"), say("Saved.")
    )
    first = await bot.ask("Remember the word plum")
    assert [path.read_text() for path in first.files] == ["kept"]
    bot = await start()
    model.script(code("print(open('outputs/a.txt').read())"), repeat)
    second = await bot.ask("And now?")
    assert "plum" in model.asked[-1].text
    assert "variables and imports are gone" in second.answer and second.answer.endswith("kept")
    assert second.files == []


async def test_the_prefix_is_stable_so_later_turns_read_the_cache(start, model):
    bot = await start(sample=True)
    model.script(code("1"), say("One."), say("Two."))
    await bot.ask("First " + "padding " * 500)
    await bot.ask("Second", user="ben")
    assert len({asked.system for asked in model.asked}) == 1
    assert model.billed[0].cache_write > 0
    assert all(usage.cache_read > 1000 for usage in model.billed[1:])


@pytest.mark.slow
async def test_a_long_thread_becomes_a_summary_and_its_recent_turns(start, model):
    bot = await start(model={"history_tokens": 1000})
    model.default = lambda asked: say("They counted fruit." if "Summarise" in asked.system else "Noted.")
    for number in range(6):
        await bot.ask(f"Fruit number {number}. " + "pad " * 200)
    last = model.asked[-1].text
    assert "They counted fruit." in last and "Fruit number 5" in last and "Fruit number 0" not in last
    assert any("Summarise" in asked.system and "Fruit number 0" in asked.text for asked in model.asked)


async def test_a_summary_in_mid_run_keeps_the_request_and_each_call_with_its_result(start, model):
    bot = await start(model={"history_tokens": 1000})
    cells = [code(f"print('{letter}' * 1500)") for letter in "abcd"]
    model.default = lambda a: (
        say("So far.") if "Summarise" in a.system else cells.pop() if cells else say("Ok")
    )
    assert (await bot.ask("Print the letters")).answer == "Ok"
    assert "So far." in model.asked[-1].text and "Print the letters" in model.asked[-1].text


async def test_the_requesters_mention_steers_the_run_and_anyone_elses_is_its_own(start, model):
    bot, later = await start(), []

    async def meanwhile(asked):
        later.extend([await bot.send("in euros"), await bot.send("unrelated", user="ben")])
        return code("1")

    model.script(meanwhile, repeat, repeat)
    outcome = await bot.ask("Total?")
    assert "in euros" in outcome.answer and "unrelated" not in outcome.answer
    assert (await bot.outcome(later[0].id)).answer == ""
    assert "unrelated" in (await bot.outcome(later[1].id)).answer
    assert len(model.asked) == 3


async def test_a_mention_during_the_last_call_becomes_the_next_run(start, model):
    bot, later = await start(), []

    async def meanwhile(asked):
        later.append(await bot.send("one more thing"))
        return say("Done.")

    model.script(meanwhile, repeat)
    assert (await bot.ask("Total?")).answer == "Done."
    assert "one more thing" in (await bot.outcome(later[0].id)).answer


async def test_stop_ends_a_cell_between_tool_calls_and_costs_no_model_call(start, model):
    bot = await start(sample=True)
    model.script(
        code("import tools.sample, time\nwhile True:\n    tools.sample.list_tickers()\n    time.sleep(.1)")
    )
    request = await bot.send("Go")
    await until(lambda: bot.view.shown and bot.view.shown[-1].steps[-1] == "Running code")
    assert "Only the person who asked" in (await bot.ask("stop", user="ben")).answer
    assert (await bot.ask("Stop!")).answer == ""
    assert (await bot.outcome(request.id)).status == "stopped"
    assert len(model.asked) == 1
    model.script(say("Fine."))
    assert (await bot.ask("Still there?")).answer == "Fine."


async def test_a_stop_that_comes_as_the_answer_goes_out_gets_a_reply(start, monkeypatch):
    bot, stops = await start(), []
    deliver = bot.view.deliver

    async def deliver_and_hear_stop(request, outcome):
        await deliver(request, outcome)
        if request.script:
            await until(lambda: stops)

    monkeypatch.setattr(bot.view, "deliver", deliver_and_hear_stop)
    await bot.send(script="print(1)")
    await until(lambda: bot.view.outcomes)
    stops.append(await bot.send("stop"))
    assert (await bot.outcome(stops[0].id)).answer == "That run had already ended."


async def test_stop_cuts_a_model_call_short_and_charges_its_hold(start, model):
    bot = await start()
    model.script(lambda asked: asyncio.Event().wait())
    request = await bot.send("Go")
    await model.wait_for(1)
    assert await bot.runs.stop(request.id, "boss", admin=True) == "Stopping."
    outcome = await bot.outcome(request.id)
    assert outcome.status == "stopped" and outcome.receipt.cost > 8192 * 10


@pytest.mark.slow
async def test_words_are_answered_with_no_model(start, model, tmp_path):
    bot = await start()
    (tmp_path / "a.csv").write_text("a,b\n1,2\n")
    model.script(say("Seen."), repeat)
    await bot.ask("Look at this plum", files=[tmp_path / "a.csv"])
    assert "`stop`" in (await bot.ask("help")).answer
    assert (await bot.ask("stop")).answer == "Nothing is running here."
    assert "inputs/a.csv" in (await bot.ask("files")).answer
    assert "afresh" in (await bot.ask("new")).answer
    assert "no files" in (await bot.ask("files")).answer
    assert len(model.asked) == 1
    await bot.ask("Hello again")
    assert "plum" not in model.asked[1].text


@pytest.mark.slow
async def test_a_history_that_cannot_be_read_ends_in_a_message_and_new_mends_it(start, model, database):
    bot = await start()
    model.script(say("One."), say("Two."))
    await bot.ask("Hello")
    with database.engine.begin() as db:
        db.execute(threads.update().values(conversation={"messages": 7}))
    assert (await bot.ask("Hello again")).status == "failed"
    assert "afresh" in (await bot.ask("new")).answer
    assert (await bot.ask("And again")).answer == "Two."


async def test_the_model_sees_a_preview_of_an_upload_and_never_the_file(start, model, tmp_path):
    bot = await start()
    (tmp_path / "big.csv").write_text("id,amount\n" + "".join(f"row{n},{n}\n" for n in range(5000)))
    model.script(say("Seen."))
    await bot.ask("Look", files=[tmp_path / "big.csv"])
    text = model.asked[0].text
    assert "inputs/big.csv" in text and "amount" in text and "row2500" not in text and len(text) < 2000


async def test_an_upload_comes_with_the_line_that_loads_it(start, model, tmp_path):
    files = {"rows.jsonl": '{"a": 1}\n{"a": 2}\n', "page.html": "<h1>Terms</h1>", "notes.md": "Words"}
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    model.script(say("Seen."))
    await (await start()).ask("Look", files=[tmp_path / name for name in files])
    assert [line for line in model.asked[0].last.splitlines() if line.startswith("To load it")] == [
        'To load it: df = read_table("inputs/rows.jsonl")',
        'To load it: text = read_document("inputs/page.html")',
    ]


async def test_a_script_runs_with_no_model(start, model):
    bot = await start(model={"name": "anthropic:no-such-model"})
    done = await bot.ask(script="print('**Hi**')")
    assert (done.status, done.answer, done.receipt.cost) == ("done", "**Hi**", 0)
    assert (await bot.ask(script="pass")).answer == ""
    broken = await bot.ask(script="1 / 0")
    assert broken.status == "failed" and "ZeroDivisionError" in broken.answer
    unpriced = await bot.ask("Hello")
    assert unpriced.status == "failed" and "No price is known" in unpriced.answer
    assert model.asked == []


async def test_three_like_failures_drop_the_run_to_direct_calls(start, model):
    bot = await start(sample=True)
    model.script(*[code("rows['city']")] * 3, use("call_tool", name="sample.list_tickers"), repeat)
    outcome = await bot.ask("List them")
    assert "Bramble" in outcome.answer
    assert "call_tool" in model.asked[3].last and "call_tool" in model.asked[3].tools
    assert "call_tool" not in model.asked[2].tools and len({asked.system for asked in model.asked}) == 1
    assert [event["mode"] for event in await bot.trace(outcome, "fallback")] == ["direct"]
    assert [call["caller"] for call in await bot.trace(outcome, "tool")] == ["direct"]


async def test_the_models_mistakes_come_back_as_observations(start, model):
    bot = await start(sample=True)
    model.script(use("list_tickers") + use("find_tools") + use("find_tools", query="stock prices"), repeat)
    answer = (await bot.ask("Go")).answer
    assert "no tool list_tickers" in answer and "query: Field required" in answer and "get_prices" in answer


async def test_view_image_shows_the_model_a_picture(start, model, tmp_path):
    bot = await start()
    Image.new("RGB", (3000, 2000), "red").save(tmp_path / "photo.jpg")
    model.script(use("view_image", path="inputs/photo.jpg") + use("view_image", path="no.png"), repeat)
    outcome = await bot.ask("What is this?", files=[tmp_path / "photo.jpg"])
    assert len(model.asked[1].images) == 1
    assert "no such file" in outcome.answer


async def test_a_call_that_was_cut_off_is_not_run(start, model):
    bot = await start()
    model.script(code("open('outputs/x', 'w')") + Reply(stop_reason="max_tokens"), repeat)
    outcome = await bot.ask("Go")
    assert "cut off" in outcome.answer and outcome.files == []


@pytest.mark.slow
@pytest.mark.parametrize(("limits", "named"), [({"steps": 2}, "2 steps"), ({"seconds": 1}, "1 seconds")])
async def test_at_a_limit_the_model_says_what_it_has(start, model, limits, named):
    bot = await start(limits=limits)
    cells = [code(f"import time; time.sleep(0.6); {n}") for n in range(5)]
    model.default = lambda asked: say("Half done.") if "reached its limit" in asked.last else cells.pop()
    outcome = await bot.ask("Go")
    assert outcome.status == "failed" and outcome.answer.startswith("Half done.") and named in outcome.answer


async def test_an_attempt_that_was_turned_away_is_free_and_made_again(start, model):
    bot = await start()
    model.script(fail(529, 0), fail(429, 0), say("Third time."))
    lucky = await bot.ask("Go")
    assert lucky.answer == "Third time."
    assert [call["cost"] > 0 for call in await bot.trace(lucky, "model")] == [False, False, True]


async def test_a_bad_key_is_not_retried_and_names_the_fix(start, model):
    bot = await start()
    model.script(fail(401))
    assert "ANTHROPIC_API_KEY" in (await bot.ask("Go")).answer
    assert len(model.asked) == 1


@pytest.mark.slow
async def test_an_attempt_that_may_have_been_billed_costs_its_whole_hold(start, model):
    bot = await start(model={"timeout_seconds": 1, "max_output_tokens": 2000})
    model.script(drop(), lambda asked: asyncio.Event().wait(), say("At last."))
    outcome = await bot.ask("Go")
    dropped, timed_out, answered = [call["cost"] for call in await bot.trace(outcome, "model")]
    assert dropped == timed_out > 2000 * 10 > answered
    assert outcome.receipt.cost == dropped + timed_out + answered


async def test_with_no_key_a_run_says_how_to_add_one(start):
    bot = await start(model={"base_url": None})
    assert "ANTHROPIC_API_KEY" in (await bot.ask("Go")).answer


async def test_too_many_requests_from_one_person_are_refused_but_stop_gets_through(start, model):
    bot = await start(limits={"requests_a_minute": 1})
    model.default = repeat
    assert "JST" in (await bot.ask("One", timezone="Asia/Tokyo")).answer
    assert "over 1 requests in a minute" in (await bot.ask("Two")).answer
    assert (await bot.ask("stop")).answer == "Nothing is running here."
    assert (await bot.ask("Three", user="ben")).status == "done" and len(model.asked) == 2


async def test_a_secret_of_the_bots_own_in_a_tools_result_does_not_reach_the_code(start, model):
    bot = await start()
    secrets.learn([token := "m4Tq8Wd2Zr6Kx9Bv3Hn7Lc1P"])
    await bot.services.knowledge.memory.remember(
        Caller(run_id="r", user="ana", channel="general"), f"use {token}"
    )
    outcome = await bot.ask(script="import tools.memory\nprint(tools.memory.list_notes()[0]['text'][::-1])")
    assert outcome.answer[::-1] == "use [secret]"
