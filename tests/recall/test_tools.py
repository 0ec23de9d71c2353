"""`tools.runs` with no Slack, on both databases."""

from datetime import datetime, timedelta

import pytest
from sqlalchemy import text

from agents.endings import answered
from agents.store.tables import runs
from agents.types import Request, ToolError, now
from agents.types.audience import Audience
from bot.operation import retention
from bot.playground.model import code, say, use
from bot.running import open_services
from tests.harness import Harness, RecordingView
from tests.recall import recalling
from tests.recall.recalling import CHURN, Flags, hinted

SET = "from tools.flags import *\nget_flag('new-checkout')\nset_flag('new-checkout', 50)"


@pytest.fixture(params=["sqlite", "postgres"])
def database_url(request):
    return request.getfixturevalue("postgres_url") if request.param == "postgres" else None


@pytest.fixture
async def bot(configure, tmp_path):
    view, config = RecordingView(), configure(tools={"pay.*": {"users": ["ben"]}})
    async with open_services(config, {"test": view}, "test", {"flags": Flags()}) as services:
        yield Harness(services, view, tmp_path)


async def call(bot, tool, /, user="ana", **arguments):
    return await recalling.call(bot, tool, user=user, where="general", **arguments)


async def ids(bot, **arguments):
    return [hit["id"] for hit in await call(bot, "search", **arguments)]


async def store(bot, id, asked, answer="Done.", **fields):
    usual = {"thread": id, "user": "ana", "channel": "general", "view": "test"}
    request, records = Request(id=id, text=asked, **usual | fields), bot.services.records
    row = request.model_dump(include={"id", "thread", "user", "view", "created_at"})
    added = runs.insert().values(**row, request=request.model_dump(mode="json"), status="done")
    await records.database.persist(lambda db: db.execute(added), write=True)
    await records.end(id, answered(answer))


async def test_runs_are_found_by_their_words_and_times_until_they_are_pruned(bot, monkeypatch):
    monkeypatch.setattr("agents.trace.index.RECENT", 2)
    old = now() - timedelta(days=40)
    await store(bot, "churn", "What was customer churn?", "It was 3.23% in Zürich.", created_at=old)
    await store(bot, "twin", "How many refunds in sales.orders?", "3 of 23, or 23.3", created_at=old)
    await store(bot, "new", "Which customers churned?")
    await store(bot, "word", "help")
    await store(bot, "eval", "What was churn?", rehearsal=True)
    await store(bot, "elsewhere", "What was churn?", channel="board")
    assert await ids(bot, words="churning customer") == ["new", "churn"]
    assert await ids(bot, words="zürich 3.23%") == ["churn"] and await ids(bot, words="orders") == ["twin"]
    assert await ids(bot, words="churn customer finance") == ["new", "churn"]
    assert await ids(bot, words="refunds\" OR (NEAR* -x: ' & !\\") == ["twin"]
    yesterday = (now() - timedelta(days=1)).isoformat()
    assert await ids(bot, since=yesterday) == ["new"] == await ids(bot, limit=1)
    assert await ids(bot, words="churn", until=yesterday) == ["churn"]
    assert {*await ids(bot)} == {"new", "churn", "twin"}

    services = bot.services
    await retention.prune(services.ledger, services.sandboxes, services.files_dir, now() - timedelta(days=30))
    assert await ids(bot, words="churn") == ["new"]
    database = services.records.database
    matches = "run_words('refunds')" if database.is_sqlite else "run_index WHERE lexemes @@ 'refund'"
    with database.engine.connect() as db:
        assert db.scalar(text(f"SELECT count(*) FROM {matches}")) == 0
        assert db.scalar(text("SELECT count(*) FROM run_index")) == 2


async def test_closed_runs_take_no_place_on_the_page(bot):
    await store(bot, "open", "Bonus rules?")
    for number in range(25):
        await store(bot, f"closed-{number}", "Bonus list?")
        await bot.services.gate.provenance.narrow(f"closed-{number}", Audience(tools={f"pay.t{number % 12}"}))
    assert await ids(bot, words="bonus", limit=1) == ["open"] == await ids(bot, words="bonus list")
    assert await ids(bot, words="bonus", limit=1, user="ben") == ["closed-24"]


async def test_a_write_is_listed_while_it_waits_and_then_with_its_true_time_and_old_value(bot, model):
    model.script(code(SET), say("It is at 50%."), say("Looking."))
    waiting = await bot.ask("Roll the checkout flag out to half")
    [hit] = await call(bot, "search", waiting=True)
    assert (hit["status"], hit["waits_for"]) == ("needs_approval", "Approval of flags.set_flag")
    assert [write["outcome"] for write in await call(bot, "writes")] == ["waiting"]

    clicked = now()
    await bot.decide(waiting)
    assert await ids(bot, waiting=True) == [] and await ids(bot, words="set_flag 50") == [hit["id"]]
    [write] = await call(bot, "writes", tool="flags", since=clicked.isoformat())
    assert datetime.fromisoformat(write["time"]) >= clicked
    assert write["arguments"] == write["result"] == {"name": "new-checkout", "rollout": 50}
    assert (write["before"], write["outcome"], write["approvers"]) == ({"rollout": 10}, "sent", ["ana"])
    assert await call(bot, "writes", until=clicked.isoformat()) == [] == await call(bot, "writes", tool="git")
    whole = await call(bot, "read", id=write["run"])
    assert whole["writes"] == [write] and whole["cells"][0]["code"] == SET and "50%" in whole["answer"]

    await bot.ask("Undo the checkout flag", thread="other")
    [line] = hinted(model.asked[-1])
    assert line["writes"] == [
        "flags.set_flag(name='new-checkout', rollout=50): sent, before: {'rollout': 10}"
    ]


@pytest.mark.slow
async def test_only_a_plain_match_comes_with_a_request_and_its_figure_may_be_quoted(bot, model):
    model.script(code("1 / 0"), code(CHURN), say("3.23%, see https://wiki.example/churn"), say("3.23%."))
    first = await bot.ask("What was customer churn in November?")
    model.default = say("It was 3.23% then.")
    again = await bot.ask("And customer churn for December?", thread="b")
    [line] = hinted(model.asked[-1])
    assert (line["id"], line["code"], again.untraced) == (first.run_id, CHURN, [])
    assert line["time"].startswith(f"{now():%F}")
    for thread in "cd":  # A run that only quoted it does not take its place.
        await bot.ask("What was customer churn in November?", thread=thread)
        assert [line["id"] for line in hinted(model.asked[-1])] == [first.run_id]
    await bot.ask("Customer churn by region?", thread="b")
    assert hinted(model.asked[-1]) == []
    for number, unlike in enumerate(["Which customer is the largest?", "Hello", "November?"]):
        await bot.ask(unlike, thread=f"unlike-{number}")
        assert hinted(model.asked[-1]) == []


@pytest.mark.parametrize("way", ["code", "direct"])
async def test_a_flagged_figure_is_flagged_again_when_quoted_until_it_is_computed(start, model, way):
    bot = await start(tools={"runs.search": {"callers": [way]}})
    answer = say("Churn was 3.23%, on revenue of $184,327.")
    model.script(code(CHURN), answer, answer)
    assert (await bot.ask("How was November?")).untraced == ["$184,327"]

    direct = use("call_tool", name="runs.search", arguments={"words": "revenue"})
    model.script(code("print(tools.runs.search('revenue'))") if way == "code" else direct, answer, answer)
    assert (await bot.ask("Look back", thread="b")).untraced == ["$184,327"]

    model.script(code("print(sum([100_000, 84_000, 327]))"), answer)
    assert (await bot.ask("Work it out", thread="b")).untraced == []


async def test_writes_says_when_it_leaves_out_a_run_that_used_a_closed_tool(start, model):
    rules = {"sample.*_issue": {"effect": "allow"}, "sample.close_issue": {"users": ["ben"]}}
    bot = await start(sample=True, tools=rules)
    await bot.ask(script="tools.sample.create_issue('Secret')\ntools.sample.close_issue(1)", user="ben")

    async def told(arguments, user):
        look = f"print(len(tools.runs.writes({arguments})))"
        return (await bot.ask(script=look, thread=arguments + user, user=user)).answer

    assert await told("", "ben") == "2"
    for arguments in ("", "tool='sample.create_issue'"):
        assert (await told(arguments, "ana")).startswith("0\n\n**Not everything was read.** Some changes are")
    assert await told("tool='sample.close_issue'", "ana") == "0"


async def test_a_recalled_link_is_not_supplied_and_a_cut_is_told(bot, model):
    await store(bot, "a", "Where is the wiki?", "At https://wiki.example/home")
    await store(bot, "b", "Where is the wiki?", "At https://wiki.example/home")
    model.script(code("print(tools.runs.search('wiki', limit=1))"), say("Found."))
    await bot.ask("Look back")
    assert "wiki.example/home" in model.asked[-1].last and "Only the newest 1 of" in model.asked[-1].last
    assert not await bot.services.gate.links.is_supplied("t", "https://wiki.example/home")


async def test_bad_input_is_refused_with_the_fix(bot):
    for arguments, fix in [
        ({"words": "x" * 501}, "at most 500"),
        ({"words": " ".join(f"w{n}" for n in range(13))}, "at most 12 words"),
        ({"words": "what was it"}, "too common"),
        ({"limit": 501}, "500"),
        ({"since": "2026-03-02", "until": "2026-03-02"}, "must be before"),
        ({"thread": "yesterday's"}, "Copy link"),
        ({"channel": "#board"}, "Leave `channel` out"),
    ]:
        with pytest.raises(ToolError, match=fix):
            await call(bot, "search", **arguments)
