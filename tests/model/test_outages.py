import asyncio
from types import SimpleNamespace

import pytest

from agents.endings import Cause, Halt
from agents.model import breaker, chat
from agents.model.failures import AttemptFailed
from agents.model.messages import Message, user
from bot.playground.model import ScriptedModel, drop, fail, say, use
from bot.setup import checks
from tests.harness import until
from tests.model.talking import PAYER, turn
from tests.schedules.conftest import office

__all__ = ["office"]


@pytest.fixture
def short_pauses(monkeypatch):
    for module in (breaker, chat):
        monkeypatch.setattr(module, "FIRST_PAUSE", 0.002)


@pytest.mark.slow
async def test_forty_digests_that_fall_due_in_an_outage_all_post(office, model):
    office.write(*({"name": f"digest-{number}", "prompt": "Digest"} for number in range(40)))
    await office.open()
    model.default = say("All quiet.")
    model.go_out()
    await office.wait(hours=1, settle=False)
    await until(lambda: office.bot.services.model.breaker.is_open)
    model.go_out(3)
    await until(lambda: len(office.posts()) == 40, 120)
    assert all(post.startswith("All quiet.") for post in office.posts())
    assert office.told() == [] and len(model.billed) == 40


@pytest.mark.slow
async def test_a_held_run_can_be_stopped_and_its_wait_is_not_its_time(start, model):
    bot = await start(limits={"seconds": 2.5})
    await bot.services.model.prepare()
    model.go_out(failure=fail(529, 30))
    held = await bot.send("Go")
    await until(lambda: model.turned_away)
    await bot.send("stop")
    bot.patience = 20
    assert (await bot.outcome(held.id)).status == "stopped"
    model.come_back()
    model.script(fail(529, 3), use("find_tools", query="prices"), say("Late."))
    late = await bot.ask("Again")
    assert (late.status, late.answer) == ("done", "Late.")


async def test_a_waiting_call_holds_no_money_and_no_slot(connect, model):
    client = connect(max_concurrent=1)
    model.script(fail(529, 30), say("Next."))
    waiting = asyncio.create_task(turn(client))
    await model.wait_for(1)
    assert (await asyncio.wait_for(turn(client), 20)).message.text == "Next."
    spent = await client.ledger.cost(PAYER.run_id)
    await client.ledger.write_off("test")
    assert await client.ledger.cost(PAYER.run_id) == spent and not waiting.done()
    waiting.cancel()


def test_probes_come_soon_at_first_and_then_every_thirty_seconds(monkeypatch):
    clock = SimpleNamespace(monotonic=lambda: second)
    monkeypatch.setattr(breaker, "time", clock)
    second, guard, probes = 0, breaker.ProviderBreaker(), []
    for _ in range(breaker.FAILURES):
        guard.failed("529")
    for second in range(100):
        for _ in range(40):
            if guard.admit():
                probes.append(second)
                guard.failed("529")
    assert probes == [1, 3, 7, 15, 31, 61, 91]
    guard.answered()
    assert guard.admit() and guard.admit()


async def test_a_wait_that_runs_out_ends_as_an_outage(connect, model, short_pauses):
    client = connect(outage_seconds=0.5)
    model.go_out()
    with pytest.raises(Halt, match="HTTP 529") as raised:
        await turn(client)
    assert raised.value.ending.cause == Cause.MODEL_OUTAGE and await client.ledger.cost(PAYER.run_id) == 0


@pytest.mark.parametrize("failure", [fail(502), drop()])
async def test_an_outage_that_may_be_billed_is_probed_cheaply(connect, model, short_pauses, failure):
    client = connect()
    model.default = say("Back.")
    model.go_out(failure=failure)
    asking = asyncio.create_task(turn(client))
    await until(lambda: len(model.turned_away) >= 8)
    model.come_back()
    assert (await asking).message.text == "Back."
    assert [bool(asked.tools) for asked in model.turned_away[:8]] == [True] * 3 + [False] * 5
    whole, probe = client.price.worst(2500, 8192), 1500
    assert await client.ledger.cost(PAYER.run_id) < 3 * whole + len(model.turned_away) * probe


async def test_a_request_that_alone_keeps_failing_is_bought_four_times_at_most(connect, model, short_pauses):
    model.default = lambda asked: fail(504) if asked.tools else say("OK")
    with pytest.raises(Halt, match="HTTP 504"):
        await turn(connect())
    assert [bool(asked.tools) for asked in model.asked] == [True, True, True, False, True]


async def test_in_the_terminal_a_wrong_address_fails_quickly_and_doctor_never_waits(
    connect, model, short_pauses
):
    async with ScriptedModel() as gone:
        pass
    with pytest.raises(Halt, match=r"3 attempts.*model\.base_url"):
        await turn(connect(base_url=gone.url, unattended=False))
    model.go_out()
    finding = await checks.model("model", connect(unattended=False))
    assert finding.state == "failed" and len(model.turned_away) == 3


async def test_a_server_that_answers_500_to_a_history_gets_it_repaired(connect, model, short_pauses):
    client = connect("chat")
    model.default = lambda asked: fail(500, message="No image input") if asked.images else say("OK")
    messages = [user("Go"), Message(role="user", text="A chart", image="iVBORw0KGgo=")]
    for _ in range(2):
        assert (await turn(client, messages)).message.text == "OK"
    assert sum(bool(asked.images) for asked in model.asked) == 4
    model.default = lambda asked: fail(500) if asked.tools else say("OK")
    with pytest.raises(Halt, match="Say `new`"):
        await turn(client, messages)


@pytest.mark.parametrize(
    "fields",
    [
        {"code": 403},
        {"response": SimpleNamespace(status_code=403)},
        {"response": {"ResponseMetadata": {"HTTPStatusCode": 403}}},
    ],
)
def test_a_bad_key_is_no_outage_in_other_providers_sdks(fields):
    wrapped = RuntimeError("Denied")
    wrapped.__cause__ = type("SdkError", (Exception,), fields)()
    failure = AttemptFailed(wrapped)
    assert (failure.status, failure.retryable, failure.may_be_billed) == (403, False, False)
