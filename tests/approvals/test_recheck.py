"""A card that has waited is rehearsed again at the click."""

from datetime import UTC, datetime, timedelta

import pytest

from agents.actions.origins import relied_on
from agents.cards.comparing import made_again
from agents.types import now
from agents.types.origins import Made, RanCell
from bot.playground.model import code, say, use
from tests.approvals.shop import cell, script
from tests.harness import until

AT_ONCE = {"recheck_seconds": 0}
REFUND = "for order in list_orders(status='returned'): refund(order_id=order['id'], body={'amount': order['amount']})"


@pytest.fixture
async def bot(start, shop):
    return await start(apis=shop.apis, approvals=AT_ONCE)


def held(outcome):
    return [write.arguments.get("order_id") for write in outcome.card.writes if write.is_held_back]


@pytest.mark.slow
async def test_three_of_fifty_were_refunded_meanwhile(bot, shop, model):
    shop.stock(50)
    model.script(cell(REFUND), say("Refunded 47."))
    waiting = await bot.ask("Refund the returns")
    for number in (7, 8, 30):
        shop.orders[number]["status"] = "refunded"
    shop.orders[51] = {"id": 51, "status": "returned", "amount": 1}
    again = await bot.decide(waiting)
    assert shop.refunded == [number for number in range(1, 51) if number not in (7, 8, 30)]
    assert held(again) == [7, 8, 30] and len(model.asked) == 1
    assert again.answer.startswith("Sent 47 writes.") and "held back 3 of 50" in again.answer
    assert "no longer follows from the data" in again.card.question.caption
    done = await bot.decide(again, "reject")
    assert done.answer == "Refunded 47." and len(shop.writes) == 47 and "held back" in model.asked[-1].text


@pytest.mark.slow
async def test_a_card_that_has_not_waited_or_rests_on_no_read_is_not_rehearsed(start, shop, model):
    bot = await start(apis=shop.apis)
    waiting = await bot.ask(script=script(REFUND))
    shop.orders[1]["status"] = "refunded"
    assert (await bot.decide(waiting)).answer == "Sent 3 writes." and shop.reads == 1

    bot = await start(apis=shop.apis, approvals=AT_ONCE, tools={"shop.note": {"callers": ["direct"]}})
    assert (await bot.decide(await bot.ask(script=script("restart()")))).answer == "Sent 1 write."
    model.script(use("call_tool", name="shop.note", arguments={"text": "hi"}), say("Noted."))
    assert (await bot.decide(await bot.ask("Note it"))).answer == "Noted." and len(shop.writes) == 5


@pytest.mark.slow
async def test_what_needs_a_held_write_is_held_too_and_approving_them_overrules_the_recheck(bot, shop):
    source = (
        "for o in list_orders(): note(text=refund(order_id=o['id'], body={'amount': o['amount']})['amount'])"
    )
    waiting = await bot.ask(script=script(source))
    shop.orders[2]["amount"] = 99
    again = await bot.decide(waiting, leave_out=[waiting.card.writes[0].number])
    assert shop.writes == [("/orders/3/refund", {"amount": 13}), ("/notes", {"text": "13"})]
    assert held(again) == [2, None]
    assert (await bot.decide(again)).answer == "Sent 2 writes."
    assert shop.writes[2:] == [("/orders/2/refund", {"amount": 12}), ("/notes", {"text": "12"})]


@pytest.mark.slow
async def test_the_time_and_chance_hold_nothing_back_and_hide_no_change(bot, shop):
    source = """import time, uuid, datetime
for id, amount in {(str(o['id']), o['amount']) for o in list_orders(status='returned')}:
    note = f"{amount} back on {datetime.datetime.now():%d %b at %H:%M:%S.%f}, {time.time()}, {uuid.uuid4()}"
    refund(order_id=id, body={'note': note, 'amount': time.time_ns()})"""
    shop.stock(6)
    waiting = await bot.ask(script=script(source))
    shop.orders[2]["status"], shop.orders[4]["amount"] = "refunded", 77
    shop.orders[9] = {"id": 9, "status": "returned", "amount": 12}
    again = await bot.decide(waiting)
    assert sorted(held(again)) == ["2", "4"] and sorted(shop.refunded) == [1, 3, 5, 6]
    shown = [write.arguments["body"] for write in waiting.card.writes]
    assert all(given in shown for _, given in shop.writes)


@pytest.mark.slow
async def test_the_code_sees_the_clock_as_it_was(bot, shop):
    due = now() + timedelta(seconds=2)
    source = f"import time\nif list_orders() and time.time() < {due.timestamp()}: refund(order_id=1)"
    waiting = await bot.ask(script=script(source))
    await until(lambda: now() > due)
    assert (await bot.decide(waiting)).answer == "Sent 1 write." and shop.reads == 2


@pytest.mark.slow
async def test_earlier_cells_are_rehearsed_too_although_the_kernel_is_gone(start, bot, shop, model):
    model.script(
        cell("orders = list_orders(status='returned')"),
        code("print(get_order(order_id=1))"),
        code("import json\njson.dump([o['id'] for o in orders], open('outputs/ids.json', 'w'))"),
        code("batch = note(text='batch 7')"),
        code(
            "for id in json.load(open('outputs/ids.json')): refund(order_id=id, body={'note': batch['text']})"
        ),
    )
    waiting = await bot.decide(await bot.ask("Refund the returns"))
    assert len(waiting.card.question.origin.cells) == 4
    bot = await start(apis=shop.apis, approvals=AT_ONCE)
    shop.orders[3]["status"] = "refunded"
    again = await bot.decide(waiting)
    assert shop.refunded == [1, 2] and held(again) == [3] and shop.writes[-1][1] == {"note": "batch 7"}
    assert [path for path, _ in shop.writes].count("/notes") == 1


@pytest.mark.slow
async def test_the_threads_kernel_and_files_are_left_alone(bot, shop, model, tmp_path):
    (tmp_path / "skip.txt").write_text("1")
    source = """orders = [o for o in list_orders(status='returned') if o['id'] != int(open('inputs/skip.txt').read())]
open('outputs/log.txt', 'a').write('once')
for o in orders: refund(order_id=o['id'])"""
    model.script(
        cell(source),
        code("print(len(orders), open('outputs/log.txt').read())"),
        lambda asked: say(asked.last),
    )
    waiting = await bot.ask("Refund", files=[tmp_path / "skip.txt"])
    shop.orders[3]["status"] = "refunded"
    done = await bot.decide(await bot.decide(waiting), "reject")
    assert shop.refunded == [2] and done.answer == "2 once"


async def test_the_model_is_not_asked_again_and_what_it_never_saw_is_held(bot, shop, model):
    source = "for o in list_orders():\n    if tools.llm.ask(str(o), choices=['yes', 'no']) == 'yes': refund(order_id=o['id'])"
    model.default = say("yes")
    waiting = await bot.ask(script=script(source))
    shop.orders[2]["name"] = "Edited"
    again = await bot.decide(waiting)
    assert shop.refunded == [1, 3] and held(again) == [2] and len(model.asked) == 3
    assert again.receipt.cost == waiting.receipt.cost and "the model is not asked again" in again.answer


@pytest.mark.slow
async def test_what_cannot_be_rehearsed_is_sent_and_the_thread_is_told(bot, shop, model):
    waiting = await bot.ask(script=script(REFUND))
    shop.status["/orders"] = 503
    done = await bot.decide(waiting)
    assert shop.refunded == [1, 2, 3] and "because `shop.list_orders` could not be reached" in done.answer

    model.script(cell("print(get_order(order_id=1))"), code("note(text='It is refunded')"), say("Done."))
    done = await bot.decide(await bot.ask("Refund it", thread="typed"))
    assert done.answer.startswith("Done.\n\nThe card had waited, and I could not recheck")
    assert "typed into the code" in done.answer and len(shop.writes) == 4


@pytest.mark.parametrize("read", ["list_orders(status='returned')", "list_orders.all()"])
async def test_ids_that_the_model_typed_in_are_read_again(bot, shop, model, read):
    shop.stock(4)
    shop.orders[3]["updated_at"] = "2026-03-01"
    model.script(cell(f"print({read})"), code("for id in [1, 2, 3, 4]: refund(order_id=id)"))
    waiting = await bot.ask("Refund the returns")
    shop.orders[2]["status"], shop.orders[3]["updated_at"] = "refunded", "2026-03-02"
    del shop.orders[4]
    again = await bot.decide(waiting)
    assert shop.refunded == [1, 3] and held(again) == [2, 4] and shop.reads == 2
    assert "has changed or gone" in again.answer and "could not" not in again.answer


@pytest.mark.slow
async def test_stop_during_a_recheck_sends_nothing(bot, shop):
    source = "import time\nif len(list_orders()) < 3: time.sleep(60)\nrefund(order_id=1)"
    waiting = await bot.ask(script=script(source))
    del shop.orders[3]
    await bot.click(waiting)
    await until(lambda: shop.reads == 2)
    await bot.runs.stop(waiting.run_id, "ana", False)
    assert (await bot.outcome(waiting.run_id)).status == "stopped" and shop.writes == []


@pytest.mark.slow
async def test_the_recheck_works_on_modal(modal_service, start, shop, tmp_path):
    bot = await start(apis=shop.apis, approvals=AT_ONCE, sandbox={"backend": "modal"})
    (tmp_path / "status.txt").write_text("returned")
    source = REFUND.replace("'returned'", "open('inputs/status.txt').read()")
    waiting = await bot.ask(script=script(source), files=[tmp_path / "status.txt"])
    shop.orders[2]["status"] = "refunded"
    assert held(await bot.decide(waiting)) == [2] and shop.refunded == [1, 3]


async def test_code_that_now_fails_on_the_data_sends_nothing(bot, shop):
    waiting = await bot.ask(
        script=script("assert get_order(order_id=1)['status'] == 'returned'\nrefund(order_id=1)")
    )
    shop.orders[1]["status"] = "refunded"
    again = await bot.decide(waiting)
    assert shop.writes == [] and held(again) == [1] and "now fails with AssertionError." in again.answer


async def test_a_write_that_left_at_once_is_not_sent_again_by_the_recheck(start, shop):
    bot = await start(apis=shop.apis, approvals=AT_ONCE, tools={"shop.note": {"effect": "allow"}})
    source = "import time\nsaid = note(text=str(time.time()))\nfor o in list_orders(): refund(order_id=o['id'], body={'note': said['text']})"
    assert (await bot.decide(await bot.ask(script=script(source)))).answer == "Sent 3 writes."
    assert len(shop.writes) == 4


@pytest.mark.slow
async def test_adding_budget_is_no_approval_of_what_was_held_back(start, shop):
    bot = await start(apis=shop.apis, approvals=AT_ONCE, tools={"shop.refund": {"price": 0.6}})
    waiting = await bot.ask(script=script(REFUND))
    shop.orders[1]["status"] = "refunded"
    paused = await bot.decide(waiting)
    assert paused.card.kind == "budget" and shop.refunded == [2]
    shop.status["/orders"] = 503
    again = await bot.decide(paused, amount=5_000_000)
    assert shop.refunded == [2, 3] and held(again) == [1]


@pytest.mark.parametrize(
    ("sources", "kept"),
    [
        (["a = 1", "b = 2", "go(a)"], [0, 2]),
        (["a = 1", "a = 2", "go(a)"], [1, 2]),
        (["a = []", "a.append(1)", "print(a)", "go(a)"], [0, 1, 3]),
        (["a = 1", "a = a + 1", "a += 1", "go(a)"], [0, 1, 2, 3]),
        (["a = {}", "fill(a)", "a['k'] = 1", "go(a)"], [0, 1, 2, 3]),
        (["k = 1", "def f(): return k", "go(f())"], [0, 1, 2]),
        (["def f(n): return k + n", "n = 0", "k = 1", "go(f(2))"], [0, 2, 3]),
        (["a = 1", "if x: a = 2", "go(a)"], [0, 1, 2]),
        (["for row in old: pass", "a = 1", "a = 2\nfor row in a: go(row)"], [2]),
        (["from tools.x import *", "not python", "go()"], [0, 2]),
        (["save('outputs/a.csv')", "save('outputs/b.csv')", "go(load('outputs/a.csv'))"], [0, 2]),
        (["import json", "json.dumps(read())", "go(json.loads('1'))"], [0, 2]),
        (["import a", "a = read()", "go(a)"], [1, 2]),
    ],
)
def test_only_the_cells_that_a_cell_relies_on_are_kept(sources, kept):
    cells = [RanCell(code=source, started_at=now(), ended_at=now()) for source in sources]
    assert [cell.code for cell in relied_on(cells)] == [sources[at] for at in kept]


def test_a_write_counts_once_and_a_time_that_a_tool_gave_is_no_difference():
    then, later = datetime(2026, 3, 1, 22, tzinfo=UTC), datetime(2026, 3, 2, 8, tzinfo=UTC)

    def again(staged, rehearsed):
        made = [
            [Made(number=n, tool="a.b", arguments={"x": x}) for n, x in enumerate(xs, 1)]
            for xs in (staged, rehearsed)
        ]
        return made_again(*made, [(then, then), (later, later)])[0]

    assert again(["a", "a", 1, "2"], ["a", True, 2]) == {1}
    assert again(["At 2026-03-01T23:00:05+01:00."], ["At 2026-03-02 08:00:01."]) == {1}
    assert again(["Due 2026-04-01T10:00"], ["Due 2026-04-02T10:00"]) == set()


@pytest.mark.slow
async def test_a_row_that_is_held_back_says_what_changed_and_has_the_value_as_it_is_now(bot, shop):
    raise_by_one = "update_order(order_id=1, body={'status': get_order(order_id=1)['status'] + '!'})"
    waiting = await bot.ask(script=script(f"{raise_by_one}\n{REFUND}"))
    shop.orders[1]["status"] = "lost"
    del shop.orders[2]
    again = await bot.decide(waiting)
    assert again.card.writes[0].before == {"body": {"status": "lost"}}
    assert [row.partition(") ")[0] for row in again.card.question.rows] == [
        '1. (held back: status is now "lost"',
        '2. (held back: status is now "lost"',
        "3. (held back: shop.list_orders no longer gives 2",
    ]


async def test_a_rule_can_name_an_operation_as_its_document_does(start, shop):
    bot = await start(apis=shop.apis, tools={"shop.listOrders": {"effect": "deny"}})
    assert "list_orders" not in [entry.tool.name for entry in await bot.services.gate.catalogue.entries()]
