"""The playground as `dayshift demo` sets it up, in this process. Each story shares one."""

import io

import docx
import pytest

from agents.sandbox.kernel import Kernel
from bot.config import Config
from bot.playground import stops
from bot.playground.autoplay import Autoplay
from bot.playground.demo import open_playground
from bot.playground.page.server import open_page
from bot.playground.seed import ALERTS
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, BEN, GENERAL
from tests.alerts.alerting import shows
from tests.alerts.conftest import quick
from tests.harness import until
from tests.playground.visitor import Visitor

__all__ = ["quick"]
pytestmark = pytest.mark.usefixtures("quick")
ROLLBACK = [("deploy", f"web-{number}", "1.4") for number in (1, 2, 3)]


@pytest.fixture
async def tour(monkeypatch):
    monkeypatch.setattr(Kernel, "warm", lambda self: None)
    async with open_playground(Config(), recovery_seconds=0) as (tour, _):
        yield tour


@pytest.fixture
async def visitor(tour, session):
    async with open_page(tour, []) as url:
        yield Visitor(session, url)


async def approve_twice(workspace, card):
    await workspace.click("Approve", card)
    await shows(workspace, card, "Waiting for 1 more")
    await workspace.click("Approve", card, user=BEN)


async def play(tour, step):
    return [messages async for messages in Autoplay(tour).play(step)][-1]


@pytest.mark.slow
async def test_an_incident_is_rolled_back_only_by_two_people_and_then_resolves(tour, visitor):
    workspace, ops = tour.workspace, tour.monitor.ops
    ops.start_seconds = 3600
    alert = await tour.begin(stops.INCIDENT)
    card, place = await workspace.card(alert), f"{ALERTS}/{alert.ts}"
    assert "Firing" in content(alert) and "gone to 3 of the 8 servers" in content(card)
    assert await visitor.begin(stops.INCIDENT) == place
    assert "not over yet" in await visitor.begin(stops.POSTMORTEM, place)

    await workspace.click("Approve", card)
    await shows(workspace, card, "Waiting for 1 more")
    assert ops.changes == []
    await workspace.click("Approve", card, user=BEN)
    await visitor.see("Waiting for the errors to stop", place)
    assert ops.changes == ROLLBACK and "Firing" in content(alert)

    ops.recovers_at.clear()
    await workspace.click("Check now")
    await visitor.see("All 8 servers run 1.4", place)
    await shows(workspace, alert, "Resolved after")


@pytest.mark.slow
async def test_a_postmortem_has_the_triage_and_a_script_handles_the_next_incident(tour, visitor):
    workspace, ops = tour.workspace, tour.monitor.ops
    rejected = await tour.begin(stops.INCIDENT)
    await workspace.click("Reject", await workspace.card(rejected))
    await visitor.see("nothing was sent", f"{ALERTS}/{rejected.ts}")
    await until(lambda: _has_no_work(tour))
    assert ops.changes == []

    alert = (await play(tour, stops.INCIDENT))[0]
    assert alert is not rejected and ops.changes == ROLLBACK
    [file] = (await play(tour, stops.POSTMORTEM))[-1].files
    document = docx.Document(io.BytesIO(file.content))
    timeline = "\n".join(row.cells[3].text for row in document.tables[-1].rows)
    assert "Dayshift: Version 1.6 is the likely cause." in timeline
    assert timeline.count("approved by Ana and Ben") == 3 and "Resolved after" in timeline

    await workspace.click("Handle these without the model")
    proposal = await workspace.card(alert, 2)
    assert "handled 2 without the model" in content(proposal)
    await workspace.click("Approve", proposal)
    await visitor.see("From now on a script", f"{ALERTS}/{alert.ts}")
    again = await tour.begin(stops.INCIDENT)
    card = await workspace.card(again)
    assert "Version 1.6 is the likely cause" in content(card) and ops.changes == ROLLBACK
    await approve_twice(workspace, card)
    await visitor.see("The errors have stopped", f"{ALERTS}/{again.ts}")
    assert "$0.00 " in content(workspace.replies(again, "answer")[-1]) and ops.changes == ROLLBACK * 2

    await visitor.say("/dayshift audit @Ben", user=ADMIN)
    await visitor.see("6 writes", user=ADMIN)


async def _has_no_work(tour):
    return not await tour.bot.scheduler.store.open_ticks()


@pytest.mark.slow
async def test_a_visitor_who_strays_from_the_tour_is_told_what_to_do(tour, visitor):
    question = f"@Dayshift {stops.SALES.text}"
    place = await visitor.say(question, files={"fruit.csv": b"Fruit,Sold\nPlum,3\nFig,4\n"})
    await visitor.see("which fruit.csv lacks", place)
    await visitor.say(question, place, files={"mine.csv": b"City,Total\nOslo,3\nLima,4\nOslo,5\n"})
    await visitor.see("<strong>Oslo</strong> sold the most", place)
    await visitor.see(
        "My scripted code failed", await visitor.say(question, files={"a.bin": bytes(range(256))})
    )

    await visitor.see("Ask in an incident", await visitor.say(f"@Dayshift {stops.POSTMORTEM.text}"))

    assert "Ana has no routine yet" in await visitor.begin(stops.FIRE)
    await play(tour, stops.PIN)
    assert "Ben has no routine yet" in await visitor.begin(stops.FIRE, user=BEN)
    assert await visitor.begin(stops.FIRE) == GENERAL
