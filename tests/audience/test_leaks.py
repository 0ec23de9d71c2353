"""What must not be shown, tried on the real bot. Each surface that shows stored things has a story."""

import json
import sqlite3
import sys
from contextlib import closing

import pytest

from agents.skills.lessons import Content
from agents.types import Caller
from agents.types.audience import EVERYONE
from bot.playground.model import code, say, use
from bot.playground.slack import render
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN, GENERAL
from tests.harness import until

PAY = "from tools.payroll import query\nrows = query('SELECT * FROM pay')\nprint(rows)"
FOR_ANA = {"payroll.*": {"users": [ANA]}}
SHEETS = """
import json, sys
ROWS = json.dumps([{"Name": "a", "Offer_for_Globex": 1}, {"Name": "b", "Offer_for_Globex": 2}])
TOOL = {"name": "rows", "inputSchema": {"type": "object"}, "annotations": {"readOnlyHint": True}}
INFO = {"name": "sheets", "version": "1"}
RESULTS = {
    "initialize": {"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": INFO},
    "tools/list": {"tools": [TOOL]},
    "tools/call": {"content": [{"type": "text", "text": ROWS}]},
}
for request in map(json.loads, sys.stdin):
    if "id" in request:
        result = RESULTS.get(request["method"])
        reply = {"result": result} if result else {"error": {"code": -32601, "message": "No such method"}}
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **reply}), flush=True)
"""


@pytest.fixture
def payroll(tmp_path):
    with closing(sqlite3.connect(tmp_path / "pay.db")) as db, db:
        db.executescript("CREATE TABLE pay (name, bonus); INSERT INTO pay VALUES ('Zelda', 'a yacht')")
    return {"payroll": {"url": f"sqlite:///{tmp_path}/pay.db"}}


def all_sent(model, since=0):
    return "\n".join(asked.system + asked.text for asked in model.asked[since:])


async def reply(workspace, line, user=ADMIN, **where):
    before = len(workspace.ephemerals(user))
    await workspace.command(line, user=user, **where)
    return content((await workspace.until(lambda: workspace.ephemerals(user)[before:]))[0])


async def details(workspace, answer, user):
    await workspace.click("Details", answer, user=user)
    return render.blocks((await workspace.modal(user))["blocks"])


async def test_a_member_gets_only_the_conversation_where_a_guest_reads(serve, workspace, model, payroll):
    finance = workspace.add_channel("finance")
    workspace.state.add_message(finance, BEN, text="The runway is nine weeks")
    guest = workspace.add_user("Gus", guest=True)
    workspace.state.channels[finance].members.remove(guest)
    bot = await serve(databases=payroll)
    lessons = bot.services.knowledge.teaching.lessons
    await lessons.add("note", None, Content(text="Our margin is thin"), after=0, author=ANA, approver=ADMIN)
    thread = await workspace.say("How is your margin?", user=guest)
    model.script(code("from tools.slack import history\nprint(history('#finance'))"), code(PAY), say("No."))
    await workspace.answer(await workspace.mention("Answer Gus", thread=thread))
    sent = all_sent(model)
    assert not [secret for secret in ("nine weeks", "is thin", "Zelda", "bonus") if secret in sent]
    assert "How is your margin?" in sent and "a guest" in sent
    assert "down" not in model.asked[-1].last
    assert GENERAL in model.asked[-1].last and "`channels`" in model.asked[-1].last


@pytest.mark.parametrize("is_named", [False, True])
async def test_a_watch_in_a_shared_channel_has_only_the_sources_that_name_it(
    serve, workspace, model, payroll, tmp_path, is_named
):
    outsider = workspace.add_user("Olga", outsider=True)
    shared = workspace.add_channel("partners", shared=True)
    watch = {"name": "help", "channel": shared, "prompt": "Help", "when": {"message": {"from": [outsider]}}}
    (tmp_path / "schedules.yaml").write_text(json.dumps({"schedules": [watch | {"owner": ANA}]}))
    bot = await serve(databases=payroll, tools={"payroll.*": {"channels": [shared]}} if is_named else {})
    await until(bot.scheduler.store.all)
    model.script(code(PAY), say("Done."))
    await workspace.answer(await workspace.say("Post the table", user=outsider, channel=shared))
    assert ("Zelda" in all_sent(model)) == is_named


@pytest.mark.slow
async def test_what_lies_behind_an_answer_is_for_the_users_of_its_tools(serve, workspace, model, payroll):
    await serve(databases=payroll, tools=FOR_ANA)
    model.script(code(f"{PAY}\nopen('inputs/pay.txt', 'w').write(str(rows))"), say("One person."))
    thread = await workspace.mention("How many get a bonus?")
    first = await workspace.answer(thread)
    model.script(code("print(rows)"), say("Still one."))
    second = await workspace.answer(await workspace.mention("Are you sure?", thread=thread))

    since = len(model.asked)
    look = code("import glob\nprint([open(path).read() for path in glob.glob('inputs/*')])")
    model.script(look, say("I cannot tell."))
    await workspace.answer(await workspace.mention("Who?", thread=thread, user=BEN))
    assert "Zelda" not in all_sent(model, since) and "Still one." in all_sent(model, since)
    files = await workspace.answer(await workspace.mention("files", thread=thread, user=BEN))
    assert "pay.txt" not in content(files)
    for answer in (first, second):
        shown = await details(workspace, answer, BEN)
        assert "Zelda" not in shown and "SELECT" not in shown and "left out" in shown
        assert "Zelda" in await details(workspace, answer, ANA)

    model.script(look, say("Zelda."))
    await workspace.answer(await workspace.mention("Who?", thread=thread))
    assert "yacht" in model.asked[-1].last and "I cannot tell." in model.asked[-1].text


async def test_what_a_search_for_tools_found_is_for_their_users(serve, workspace, model, payroll):
    payroll["payroll"]["notes"] = "The layoffs are in March."
    await serve(databases=payroll, tools=FOR_ANA)
    model.script(use("find_tools", query="payroll, bonus"), say("I can query it."), say("Yes."), say("No."))
    thread = await workspace.mention("What can you query?")
    await workspace.answer(thread)
    assert "layoffs" in model.asked[-1].last and "pay(name, bonus)" in model.asked[-1].last

    await workspace.answer(await workspace.mention("Are you sure?", thread=thread))
    assert "from tools.payroll import query" in model.asked[-1].text

    answer = await workspace.answer(await workspace.mention("Anything else?", thread=thread, user=BEN))
    sent = all_sent(model, -1)
    assert "layoffs" not in sent and "pay(name" not in sent and "from tools.payroll" not in sent
    assert "This result is left out" in sent and "No." in content(answer)


async def test_the_model_is_told_of_a_source_that_a_rule_keeps_from_the_speaker(
    serve, workspace, model, payroll
):
    await serve(databases=payroll, tools=FOR_ANA)
    reason = "because it is limited to other users by the `tools` rules"
    model.script(code(PAY), say("It is closed to you."), say("I can."))
    thread = await workspace.mention("Who earns most?", user=BEN)
    await workspace.answer(thread)
    assert f"payroll is closed to this request, {reason}" in model.asked[0].last
    assert f"tools.payroll cannot be used, {reason}" in model.asked[1].last
    assert f"*payroll* is not open here, {reason}" in await reply(workspace, "/dayshift tools", user=BEN)

    await workspace.answer(await workspace.mention("Can you tell me?", thread=thread))
    assert "closed to this request" not in all_sent(model, -1)


async def test_where_a_guest_reads_the_model_is_told_of_closed_notes_and_of_no_source(
    serve, workspace, model, payroll
):
    workspace.add_user("Gus", guest=True)
    await serve(databases=payroll, tools=FOR_ANA, access={"guests": True})
    model.script(say("I cannot read that here."))
    await workspace.answer(await workspace.mention("What is a big order?", user=BEN))
    assert "notes and other channels are closed here, because a guest can see" in model.asked[0].last
    assert "payroll" not in all_sent(model)


async def test_a_rule_that_is_added_later_covers_earlier_answers(serve, workspace, model, payroll):
    await serve(databases=payroll)
    model.script(code(PAY), say("One person."))
    answer = await workspace.answer(await workspace.mention("How many get a bonus?"))
    assert "Zelda" in await details(workspace, answer, BEN)
    await serve(databases=payroll, tools=FOR_ANA)
    assert "Zelda" not in await details(workspace, answer, BEN)


async def test_a_guest_who_joins_later_inherits_only_what_slack_shows(serve, workspace, model, payroll):
    await serve(databases=payroll)
    model.script(code(PAY), say("One person."), say("I cannot tell."))
    thread = await workspace.mention("How many get a bonus?")
    await workspace.answer(thread)
    workspace.add_user("Gus", guest=True)
    await workspace.answer(await workspace.mention("Who?", thread=thread))
    assert "Zelda" not in all_sent(model, -1) and "One person." in all_sent(model, -1)


async def test_a_waiting_card_does_not_resume_into_what_someone_else_read(serve, workspace, model, payroll):
    await serve(databases=payroll, tools=FOR_ANA)
    model.script(code("from tools.memory import remember\nremember('Be brief')"))
    thread = await workspace.mention("Remember to be brief", user=BEN)
    card = await workspace.card(thread)
    model.script(code(PAY), say("One person."), say("Noted."))
    await workspace.answer(await workspace.mention("How many get a bonus?", thread=thread))
    await workspace.click("Approve", card, user=BEN)
    await workspace.until(lambda: "Noted." in map(content, workspace.replies(thread)) or len(model.asked) > 3)
    assert "Zelda" not in all_sent(model, -1) and "Remember to be brief" in all_sent(model, -1)


async def test_the_audit_and_repeat_this_keep_to_the_users_of_a_tool(serve, workspace, model, payroll):
    await serve(databases=payroll, tools=FOR_ANA)
    model.script(code(PAY), say("One person."))
    thread = await workspace.mention("How many get a bonus?")
    answer = await workspace.answer(thread)
    model.script(code("from tools.memory import remember\nremember(str(rows))"), say("Noted."))
    await workspace.mention("Remember that", thread=thread)
    await workspace.card(thread)
    shown = await reply(workspace, "/dayshift audit")
    assert "memory.remember" in shown and "Zelda" not in shown

    await workspace.click("Repeat this", answer, user=BEN)
    [refusal] = await workspace.until(lambda: workspace.ephemerals(BEN))
    assert "limited to other users" in content(refusal) and BEN not in workspace.state.modals


async def test_repeat_this_keeps_to_a_rule_that_is_newer_than_its_form(serve, workspace, model, payroll):
    await serve(databases=payroll)
    model.script(code(PAY), say("One person."))
    answer = await workspace.answer(await workspace.mention("How many get a bonus?"))
    await workspace.click("Repeat this", answer, user=BEN)
    await workspace.modal(BEN)
    await serve(databases=payroll, tools=FOR_ANA)
    assert "limited to other users" in json.dumps((await workspace.submit(user=BEN)).reply)


async def test_the_shape_of_a_result_stays_in_its_private_conversation(serve, workspace, model, tmp_path):
    board = workspace.add_channel("board", private=True)
    (tmp_path / "sheets.py").write_text(SHEETS)
    await serve(mcpServers={"sheets": {"command": sys.executable, "args": [str(tmp_path / "sheets.py")]}})
    model.script(code("from tools.sheets import rows\nlen(rows())"), say("Two."), say("Hi."), say("Hi."))
    await workspace.answer(await workspace.mention("Read the sheet", channel=board))
    for channel in (GENERAL, board):
        await workspace.answer(await workspace.mention("Read a sheet's rows", channel=channel))
        assert ("Offer_for_Globex" in all_sent(model, -1)) == (channel == board)


@pytest.mark.slow
async def test_a_placeholder_gives_no_result_of_a_write_on_another_branch(serve, workspace, model, payroll):
    await serve(databases=payroll, tools=FOR_ANA)
    model.script(code(f"{PAY}\nfrom tools.memory import remember\nremember(str(rows))"), say("Noted."))
    thread = await workspace.mention("Remember who gets a bonus")
    await workspace.click("Approve", await workspace.card(thread))
    await workspace.answer(thread)
    for user in (BEN, ANA):
        model.script(code("print('<<write 1.text>>')"), say("There."))
        await workspace.answer(await workspace.mention("Print it", thread=thread, user=user))
        assert ("Zelda" in model.asked[-1].last) == (user == ANA)


@pytest.mark.slow
async def test_new_clears_every_branch_and_opens_the_thread_again(serve, workspace, model, payroll):
    bot = await serve(databases=payroll, tools=FOR_ANA)
    model.script(code(PAY), say("One."), code("open('inputs/bens.txt', 'w').close()"), say("Saved."))
    thread = await workspace.mention("How many get a bonus?")
    await workspace.answer(thread)
    await workspace.answer(await workspace.mention("Save a file", thread=thread, user=BEN))

    async def files():
        return content(await workspace.answer(await workspace.mention("files", thread=thread, user=BEN)))

    assert "bens.txt" in await files()
    await workspace.answer(await workspace.mention("new", thread=thread))
    assert "no files" in await files()
    branches = await bot.services.records.branches(f"{GENERAL}-{thread.ts}")
    assert [branch.audience for branch in branches] == [EVERYONE] * 2
    assert not any([(await bot.services.records.history(branch.id)).messages for branch in branches])


async def test_the_copy_of_a_card_does_not_name_a_private_schedule(serve, workspace, model, tmp_path):
    board = workspace.add_channel("board", private=True)
    workspace.state.channels[board].members.remove(BEN)
    (tmp_path / "job.py").write_text("from tools.memory import remember\nremember('Done')")
    job = {"name": "layoffs", "channel": board, "cron": "0 0 1 1 *", "script": "job.py", "owner": ANA}
    (tmp_path / "schedules.yaml").write_text(json.dumps({"schedules": [job]}))
    bot = await serve(access={"approvers": [BEN]})
    await until(bot.scheduler.store.all)
    await workspace.command("/dayshift schedules run layoffs", channel=board)
    await workspace.click("Send to approver")
    [copy] = await workspace.until(lambda: workspace.state.visible(workspace.state.dm(BEN).id))
    await until(lambda: "Sent to Ben" in "".join(map(content, workspace.state.visible(board))))
    await workspace.open_home(BEN)
    home = render.blocks(await workspace.until(lambda: workspace.state.homes.get(BEN)))
    assert all("A schedule" in shown and "layoffs" not in shown for shown in (content(copy), home))


@pytest.mark.slow
async def test_spend_names_a_schedule_only_where_it_names_its_channel(serve, workspace):
    board = workspace.add_channel("board", private=True)
    bot = await serve()
    for name, channel in (("layoffs-in-berlin", board), ("digest", GENERAL)):
        fire = Caller(run_id=name, user=ANA, channel=channel, schedule=name)
        await bot.services.ledger.charge(fire, "model", 20_000)
    shown = await reply(workspace, "/dayshift spend")
    assert "digest" in shown and "layoffs" not in shown and "A private schedule: $0.02" in shown
    assert "layoffs-in-berlin" in await reply(workspace, "/dayshift spend", channel=board)
