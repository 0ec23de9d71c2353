"""Files and messages from other conversations, and posts with files or to a colleague."""

import re
from contextlib import contextmanager
from types import SimpleNamespace

import pytest
from sqlalchemy import select

from agents.sandbox.sandbox import as_current
from agents.skills.library import Library
from agents.skills.named import named_in
from agents.store.tables import frozen_files
from agents.types import Allowance, Request, ToolError
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.state import BOT_USER
from bot.playground.slack.workspace import ANA, BEN, GENERAL
from bot.slack.tools import SlackTools
from tests.builtin.calling import caller, calling

SALES = b"region,amount\nNorth,10\nSouth,32\nNorth,5\n"


@pytest.fixture
def tools(slack, database):
    return SlackTools(slack.outbox, slack.people, database=database)


@contextmanager
def sandbox(**files):
    """Yields the files that it holds."""

    async def save(name, content):
        files[f"inputs/{name}"] = content
        return f"inputs/{name}"

    async def read(path, limit):
        return files[path]

    with as_current(SimpleNamespace(save=save, workspace=SimpleNamespace(read=read))):
        yield files


def share(workspace, channel, name="sales.csv", data=SALES, **more):
    file = workspace.state.add_file(name, len(data), data)
    return workspace.state.add_message(channel, BEN, text="Here", files=[file], **more)


def link(message):
    within = f"?thread_ts={message.thread_ts}&cid={message.channel}" if message.thread_ts else ""
    return f"https://acme.slack.com/archives/{message.channel}/p{message.ts.replace('.', '')}{within}"


def ways_to(message):
    id = message.files[0].id
    return [
        ("message", {"link": link(message)}),
        ("download", {"file": link(message)}),
        ("download", {"file": id}),
        ("download", {"file": id, "channel": GENERAL}),
        ("download", {"file": f"https://acme.slack.com/files/{BEN}/{id}/sales.csv"}),
        ("download", {"file": "sales.csv", "channel": message.channel}),
    ]


async def refusal(call, tool, **arguments):
    with pytest.raises(ToolError) as raised:
        await call(tool, **arguments)
    return str(raised.value)


async def test_a_public_file_comes_by_its_id_its_name_or_a_link(workspace, tools):
    ops, call = workspace.add_channel("ops"), calling(tools)
    share(workspace, ops, data=b"older")
    posted = share(workspace, ops)
    for tool, arguments in ways_to(posted)[1:]:
        with sandbox() as files:
            assert files[await call(tool, **arguments)] == SALES
    newest = (await call("history", channel="#ops"))["messages"][-1]
    assert (newest["files"], newest["file_ids"]) == (["sales.csv"], [posted.files[0].id])
    for name, user in (("Q[1].xlsx", BEN), ("chart.png", BOT_USER)):
        workspace.state.add_message(ops, user, files=[workspace.state.add_file(name, 1, b"1")])
    with sandbox():
        for file, name in {"*": "Q[1].xlsx", "q[1].XLSX": "Q[1].xlsx", "*.csv": "sales.csv"}.items():
            assert await call("download", file=file, channel="#ops") == f"inputs/{name}"
        assert "The latest are: chart.png, Q" in await refusal(call, "download", file="x.csv", channel="#ops")


async def test_a_link_gives_its_message_with_replies_or_the_one_reply(workspace, tools):
    parent, call = share(workspace, workspace.add_channel("ops")), calling(tools)
    reply = workspace.state.add_message(parent.channel, ANA, text="Thanks", thread_ts=parent.ts)
    found = await call("message", link=f"this ({link(parent)})")
    assert (found["text"], [each["text"] for each in found["replies"]]) == ("Here", ["Thanks"])
    assert (await call("message", link=link(reply)))["text"] == "Thanks"
    assert "Copy link" in await refusal(call, "message", link="https://example.com/a")
    workspace.state.messages.remove(reply)
    assert "deleted" in await refusal(call, "message", link=link(reply))


async def test_nothing_private_reaches_another_conversation_by_an_id_or_a_link(workspace, tools):
    board, legal = (workspace.add_channel(name, private=True) for name in ("board", "legal"))
    group, closed = workspace.add_channel("mpdm", private=True), workspace.add_channel("closed")
    workspace.state.channels[group].group_dm = True
    for private in (board, group, closed, workspace.state.dm(BEN).id):
        secret = share(workspace, private)
        with sandbox() as files:
            for tool, arguments in ways_to(secret):
                assert await calling(tools, channel=private, user=BEN)(tool, **arguments)
        workspace.state.channels[private].private = True
        with sandbox() as files:
            for elsewhere in (GENERAL, legal, workspace.state.dm(ANA).id):
                for tool, arguments in ways_to(secret):
                    said = await refusal(calling(tools, channel=elsewhere), tool, **arguments)
                    assert "open only from inside" in said
            disguised = link(secret).replace(private, GENERAL)
            assert "deleted" in await refusal(calling(tools), "download", file=disguised)
            hidden = await refusal(calling(tools), "download", file=secret.files[0].id)
            unknown = await refusal(calling(tools), "download", file="F99999999")
            assert re.sub(r"F\d+", "", hidden) == re.sub(r"F\d+", "", unknown) and not files


async def test_a_forwarded_message_does_not_open_a_private_file(workspace, tools):
    secret = share(workspace, workspace.add_channel("board", private=True))
    unfurl = {"is_msg_unfurl": True, "files": [secret.files[0].wire()]}
    forwarded = workspace.state.add_message(GENERAL, BEN, text="See", attachments=[unfurl])
    with sandbox():
        for file in ("sales.csv", link(forwarded)):
            assert "open only from inside" in await refusal(calling(tools), "download", file=file)


async def test_guests_and_shared_channels_reach_only_their_own_files(workspace, tools):
    guest, partner = workspace.add_user("Gus", guest=True), workspace.add_channel("partner", shared=True)
    public = share(workspace, workspace.add_channel("ops"))
    for user, channel in ((guest, GENERAL), (ANA, partner)):
        call = calling(tools, user=user, channel=channel)
        with sandbox() as files:
            for tool, arguments in ways_to(public):
                assert "Only this conversation" in await refusal(call, tool, **arguments)
            share(workspace, channel, "own.csv")
            assert await call("download", file="own.csv") == "inputs/own.csv" and len(files) == 1


async def test_a_dm_is_staged_only_from_one_full_member_to_another(workspace, tools):
    partner = workspace.add_channel("partner", shared=True)
    guest, outsider = workspace.add_user("Gus", guest=True), workspace.add_user("Olga", outsider=True)
    workspace.state.channels[GENERAL].members -= {guest, outsider}
    for name in ("Cy Ng", "Cy Roy"):
        workspace.state.channels[partner].members.remove(workspace.add_user(name))

    async def stage(to, who=None, **more):
        return await tools.explain("post", {"text": "Hi", "channel": to, **more}, caller(**who or {}))

    for to in ("@ben", BEN, f"<@{BEN}|Ben>"):
        assert (await stage(to)).arguments["recipient"] == BEN
    assert "private conversation" in (await stage("@me", {"channel": workspace.state.dm(ANA).id})).summary
    assert (await stage("@Ben", {"channel": partner})).summary
    for said, to, who in [
        ("not a full member", guest, {}),
        ("not a full member", outsider, {}),
        ("only for a full member", BEN, {"user": guest}),
        ("only for a full member", BEN, {"user": outsider}),
        ("2 people match", "@Cy", {}),
        ("Nobody here", "@Dayshift", {}),
        ("someone who is in it", "@Cy", {"channel": partner}),
    ]:
        with pytest.raises(ToolError, match=said):
            await stage(to, who)
    with pytest.raises(ToolError, match="Bad arguments"):
        await stage("", recipient=BEN)
    assert await tools.is_write("post", {"text": "Hi", "recipient": BEN}, caller())
    assert "no public channel" in await refusal(calling(tools), "post", text="Hi", channel=BEN)
    staged = await stage("@Ben")
    workspace.state.users[BEN].bot_id = "B1"
    assert "Nobody here" in await refusal(calling(tools), "post", **staged.arguments)
    assert not workspace.calls("chat.postMessage")


async def test_files_have_limits_and_a_failed_upload_says_what_was_posted(
    workspace, tools, database, monkeypatch
):
    async def stage(*files, run="r"):
        return await tools.explain("post", {"text": "Hi", "files": list(files)}, caller(run_id=run))

    monkeypatch.setattr("bot.slack.posting.posts.MAX_BYTES", 10)
    monkeypatch.setattr("bot.slack.posting.frozen.MAX_RUN_BYTES", 10)
    with sandbox(a=b"123456", b=b"654321", empty=b""):
        await stage("b", run="ended")
        staged = await stage("a")
        for said, files in {
            "at most 10": "a" * 11,
            "empty": ["empty"],
            "together": "ab",
            "in all": "b",
        }.items():
            with pytest.raises(ToolError, match=said):
                await stage(*files)
    with database.engine.connect() as db:
        assert db.scalars(select(frozen_files.c.run_id)).all() == ["r"]
    assert "is gone" in await refusal(calling(tools, run_id="other"), "post", **staged.arguments)
    workspace.fail("files.getUploadURLExternal", "file_uploads_disabled")
    assert "The text was posted" in await refusal(calling(tools), "post", **staged.arguments)


@pytest.mark.slow
async def test_a_dm_waits_for_its_card_and_sends_the_file_as_it_was_staged(serve, workspace, model):
    await serve(tools={"slack.post": {"effect": "read"}})
    await workspace.say("", user=BEN, files={"sales.csv": SALES})
    cell = """from tools import slack
totals = read_table(slack.download("sales.csv")).groupby("region").sum()
totals.to_csv("totals.csv")
slack.post(text=f"North has {totals.amount.North} <!here>", channel="@Ben", files=["totals.csv"])
open("totals.csv", "w").write("changed")"""
    model.script(code(cell), say("Sent."))
    card = await workspace.card(await workspace.mention("Send Ben the totals"))
    assert all(words in content(card) for words in ("Send a DM to", "Ben", "totals.csv", "North has 15"))
    his = workspace.state.dm(BEN).id
    await serve()
    assert not workspace.state.visible(his)
    await workspace.click("Approve", card)
    await workspace.until(lambda: workspace.state.visible(his)[1:])
    text, upload = workspace.state.visible(his)
    assert "North has 15" in content(text) and "Ana asked me to send this" in content(text)
    assert [(f.name, f.content) for f in upload.files] == [
        ("totals.csv", b"region,amount\nNorth,15\nSouth,32\n")
    ]
    assert workspace.state.pings == []


async def test_a_grant_covers_posts_with_or_without_files_but_no_dm(serve, workspace):
    bot, ops = await serve(), workspace.add_channel("ops")
    script = """from tools import slack
open("a.txt", "w").write("A")
first = slack.post(text="Plain", channel="#ops")
slack.post(text="Filed", channel="#ops", thread_ts=first["ts"], files=["a.txt"])
slack.post(text="Psst", channel="@Ben")"""
    origin = {"id": "r", "thread": "r", "user": ANA, "channel": GENERAL, "view": "slack", "schedule": "daily"}
    await bot.runs.submit(Request(**origin, script=script, allow=[Allowance(tool="slack.post", count=9)]))
    [card] = await workspace.until(lambda: [m for m in workspace.state.messages if m.kind == "dayshift_card"])
    await workspace.until(lambda: workspace.state.visible(ops)[2:])
    plain, filed, upload = workspace.state.visible(ops)
    assert content(plain) == "Plain" and "schedule daily" in content(filed)
    assert (upload.thread_ts, upload.files[0].content) == (plain.ts, b"A")
    assert "Psst" in content(card) and not workspace.state.visible(workspace.state.dm(BEN).id)


@pytest.mark.slow
async def test_with_no_model_a_csv_is_analysed_by_mention_or_by_report(serve, workspace):
    await serve(model={"base_url": None})
    asked = await workspace.mention("run `data-analysis` on this", files={"first.csv": SALES})
    assert "first.csv" in content(await workspace.answer(asked, 90))
    await workspace.say("", files={"second.csv": SALES})
    await workspace.say("", files={"cat.png": b"png"})
    await workspace.say("", user=BEN, files={"his.csv": SALES})
    opener = await workspace.thread_from("/report data-analysis")
    assert "`data-analysis` on second.csv" in opener.text
    assert "47" in content(await workspace.answer(opener, 90))


def test_a_skill_counts_as_named_only_whole_and_alone():
    skills = Library([]).all()
    assert named_in("Data analysis, please", skills) == "data-analysis"
    for text in ("analysis", "metadata-analysis", "data-analysis or weekly-report", "research this"):
        assert named_in(text, skills) is None


async def test_a_post_to_an_archived_channel_gets_no_card(serve, workspace, model):
    workspace.state.channels[workspace.add_channel("old")].archived = True
    await serve()
    model.script(code("import tools\ntools.slack.post('Hello', channel='#old')"), say("It is archived."))
    asked = await workspace.mention("Tell #old")
    await workspace.until(lambda: workspace.replies(asked, "answer") or workspace.replies(asked, "card"))
    assert workspace.replies(asked, "card") == [] and "#old is archived" in model.asked[-1].last
