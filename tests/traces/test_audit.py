import io
import json
import sqlite3
from contextlib import closing
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import openpyxl
import pytest
import typer
from sqlalchemy import event
from typer.testing import CliRunner

from agents.runs.records import Records
from agents.store import tables
from agents.toolbox.journal import Journal
from agents.trace.audit import Audit, Filter
from agents.types import Allowance, Card, Decision, Request, SetupError, now
from bot.cli.audit import audit
from bot.operation.retention import Old
from bot.playground.model import code, say
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from bot.slack.commands.audit import parse
from bot.traces.audit import WITHHELD, spreadsheet

ZONE = ZoneInfo("Asia/Tokyo")
TOKEN = "ghp_" + "a" * 36


@pytest.fixture
def database_url(request):
    return request.getfixturevalue("postgres_url") if getattr(request, "param", None) == "postgres" else None


async def stage(database, run, *states, tool="crm.update", arguments=None, **request):
    """A run of Ana's, with a write in each state."""
    request = {"user": "ana", "user_name": "Ana", "channel": "c", "view": "v"} | request
    await Records(database).store(Request(id=run, thread=run, **request))
    journal, made = Journal(database), []
    for state in states:
        made.append(await journal.enter(run, run, "step", tool, arguments or {"id": 1}))
        await journal.end(run, made[-1], state, "No such id" if state == "failed" else None)
    return made


def decide(database, run, number, action, user, leave_out=(), kind="writes", **question):
    card = Card(kind=kind, id=f"{run}.{number}", run_id=run, requester="ana", expires_at=now(), **question)
    decision = action and Decision(action=action, user=user, leave_out=leave_out).model_dump()
    row = {"id": card.id, "run_id": run, "state": "resumed", "expires_at": now(), "decision": decision}
    with database.engine.begin() as db:
        db.execute(tables.cards.insert().values(**row, card=card.model_dump(mode="json")))


async def found(database, limit=100, **wanted):
    return (await Audit(database).find(Filter(**wanted), ZONE, limit))[0][::-1]


@pytest.mark.parametrize("database_url", ["sqlite", "postgres"], indirect=True)
async def test_each_write_has_its_leave_and_its_outcome_until_its_run_is_pruned(database, monkeypatch):
    monkeypatch.setattr("agents.trace.audit.BATCH", 3)
    writes = await stage(database, "a", "sent", "staged", "failed", "sending", "staged", "staged")
    decide(database, "a", 9, "approve", "ben", leave_out=[2], writes=writes)
    decide(database, "a", 10, "approve", "cy", writes=writes[3:])
    decide(database, "a", 11, "reject", "ben", writes=writes[4:5])
    decide(database, "a", 12, None, "", writes=writes[5:])
    await stage(database, "b", "sent", "staged", tool="mail.send")
    decide(database, "b", 1, "approve", "cy", kind="plan", allow=[Allowance(tool="mail.send", count=1)])
    await stage(database, "c", "sent", schedule="nightly", user_name="the schedule", view="fire")
    assert [(w.outcome, w.grant, w.approver, w.declined_by) for w in await found(database)] == [
        ("sent", "card", "ben", None),
        ("left out", None, None, "ben"),
        ("failed", "card", "ben", None),
        ("unknown", "card", "cy", None),
        ("rejected", None, None, "ben"),
        ("waiting", None, None, None),
        ("sent", "plan", "cy", None),
        ("not sent", None, None, None),
        ("sent", "schedule", None, None),
    ]
    assert [w.outcome for w in await found(database, person="cy")] == ["unknown", "sent"]
    assert [len(await found(database, tool=tool)) for tool in ("MAIL", "*.update", "ma")] == [2, 7, 0]
    newest, is_cut = await Audit(database).find(Filter(), ZONE, 1)
    assert (newest[0].schedule, len(newest), is_cut) == ("nightly", 1, True)
    assert await Audit(database).names() == {"ana": "Ana"}
    await Old(database, now()).delete_runs(["a", "b"])
    assert [w.run_id for w in await found(database)] == ["c"]


async def test_days_are_whole_and_in_the_configured_zone(database):
    await stage(database, "a", "sent")
    with database.engine.begin() as db:
        db.execute(tables.writes.update().values(at=datetime(2026, 3, 1, 23, tzinfo=UTC)))
    day = date(2026, 3, 2)
    [write] = await found(database, since=day, until=day)
    assert write.time.isoformat() == "2026-03-02T08:00:00+09:00"
    assert not await found(database, until=day - timedelta(1)) + await found(
        database, since=day + timedelta(1)
    )


async def test_text_stays_text_in_the_spreadsheet_and_secrets_stay_out(database, tmp_path):
    await stage(database, "a", "failed", arguments={"key": TOKEN, "odd": "\ud800\uffff", "x": "é" * 40_000})
    names = {"ana": '=HYPERLINK("x")', "c": "007\x01"}
    (tmp_path / "a.xlsx").write_bytes(spreadsheet(await found(database), names, "Asia/Tokyo", True))
    head, row, last = openpyxl.load_workbook(tmp_path / "a.xlsx").active.rows
    cells = {heading.value: cell for heading, cell in zip(head, row, strict=True)}
    assert (cells["Requester"].value, cells["Requester"].data_type) == (names["ana"], "s")
    assert cells["Conversation"].value == r"007\x01" and cells["Time (Asia/Tokyo)"].is_date
    assert cells["Arguments"].value.startswith(r'{"key": "[secret]", "odd": "\ud800\uffff"')
    assert "characters left out" in cells["Arguments"].value and cells["Error"].value == "No such id"
    assert "Only the newest" in last[0].value


def test_the_command_lists_what_a_release_stored(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("dayshift.yaml").write_text("timezone: UTC\n")
    Path(".dayshift").mkdir()
    with closing(sqlite3.connect(".dayshift/dayshift.db")) as stored:
        stored.executescript((Path(__file__).parents[1] / "releases/0.1.0/dayshift.sql").read_text())
    (app := typer.Typer()).command()(audit)

    def run(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    assert [(w["tool"], w["requester"], w["approver"], w["outcome"]) for w in json.loads(run("--json"))] == [
        ("sample.create_issue", ANA, None, "waiting"),
        ("schedules.create", ADMIN, ADMIN, "sent"),
    ]
    assert run("--person", "admin").splitlines()[0][21:] == (
        "schedules.create  sent, asked by Admin, approved by Admin"
    )
    assert run("--tool", "sample", "--xlsx", "a.xlsx") == "Saved 1 write in a.xlsx.\n"
    assert run("--until", "2020-01-01") == "No write matches.\n"
    for said, words in {
        "Swap": "--since 2026-03-02 --until 2026-03-01",
        "Cannot write": "--xlsx missing/a.xlsx",
    }.items():
        with pytest.raises(SetupError, match=said):
            run(*words.split())


def test_the_slash_commands_words_become_a_filter():
    today = date(2026, 3, 10)
    typed = "<@U1|ana lee> <http://slack.post|slack.post> 2026-03-01 2026-03-02"
    assert parse(typed, today) == Filter("U1", "slack.post", date(2026, 3, 1), date(2026, 3, 2))
    assert parse("7d", today) == Filter(since=date(2026, 3, 4))
    for text in ("last week", "03/01/2026", "@ana", "9999-12-31"):
        with pytest.raises(ValueError):
            parse(text, today)


@pytest.mark.slow
async def test_an_admin_sees_privately_and_without_the_words_of_other_peoples_dms(serve, workspace, model):
    bot = await serve(sample=True)
    await stage(bot.services.records.database, "fire", "sent", user=BEN, schedule="layoffs")
    for ask, title in ((workspace.mention, "Open"), (workspace.dm, "Salaries")):
        model.script(code(f"from tools.sample import *\ncreate_issue(title={title!r})"), say("Filed."))
        card = await workspace.card(await ask("File it"))
        await workspace.click("Approve", card)
        await workspace.answer(card)
    for user in (BEN, ADMIN):
        await workspace.command("/dayshift audit", user=user)
        await workspace.until(lambda user=user: workspace.ephemerals(user))
    assert "Only an admin" in content(workspace.ephemerals(BEN)[0])
    shown = content(workspace.ephemerals(ADMIN)[0])
    assert shown.count("sent, asked by Ana, approved by Ana") == 2
    assert "Open" in shown and "Salaries" not in shown
    assert "schedule (private) of Ben" in shown and "layoffs" not in shown
    [message] = await workspace.until(lambda: [m for m in workspace.state.messages if m.files])
    assert message.channel == workspace.state.dm(ADMIN).id
    rows = list(openpyxl.load_workbook(io.BytesIO(message.files[0].content)).active.values)[1:]
    hidden, seen = (WITHHELD, ""), ('{"title": "Open"}', "#general")
    assert [(row[2], row[7] or "") for row in rows] == [hidden, seen, hidden] and "layoffs" not in str(rows)


async def test_a_write_that_needed_a_left_out_one_is_left_out_too(database):
    [first] = await stage(database, "a", "staged")
    second = await Journal(database).enter("a", "a", "step", "crm.label", {"id": "<<write 1.id>>"})
    decide(database, "a", 1, "approve", "ana", leave_out=[1], writes=[first, second])
    assert [(w.outcome, w.approver, w.declined_by) for w in await found(database)] == [
        ("left out", None, "ana")
    ] * 2


@pytest.mark.slow
async def test_a_page_and_its_names_take_no_more_steps_over_many_writes_than_over_few(database):
    steps = []

    def count_steps(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1)

    async def steps_with(first, last):
        request = {"user": "ana", "user_name": "Ana", "channel": "c"}
        run = {"user": "ana", "view": "v", "request": request, "status": "done"}
        write = {"number": 1, "step": "s", "tool": "crm.update", "arguments": {}, "state": "sent"}
        times = {str(number): now() + timedelta(seconds=number) for number in range(first, last)}
        with database.engine.begin() as db:
            db.execute(
                tables.runs.insert(),
                [run | {"id": id, "thread": id, "created_at": at} for id, at in times.items()],
            )
            db.execute(
                tables.writes.insert(),
                [write | {"run_id": id, "thread": id, "at": at} for id, at in times.items()],
            )
        steps.clear()
        assert [write.run_id for write in await found(database, 2)] == [str(last - 2), str(last - 1)]
        assert await Audit(database).names() == {"ana": "Ana"}
        return len(steps)

    event.listen(database.engine, "checkout", count_steps)
    few = await steps_with(0, 50)
    assert await steps_with(50, 5000) <= 2 * few
