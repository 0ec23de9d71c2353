"""Names beside ids, and old values beside new ones."""

import json

from agents.toolbox import sightings
from agents.toolbox.catalogue import Catalogue
from agents.toolbox.settings import ToolRule
from agents.toolbox.sightings import Sightings
from agents.toolbox.things import Things
from agents.toolbox.toolset import BaseToolset
from agents.types import Tool, Write
from agents.types.pauses.rows import apart, write_rows
from bot.playground.model import code, say
from tests.approvals.shop import cell
from tests.approvals.test_counting import audit

UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
ISSUES = (
    "a.list_issues",
    {"repo": "web"},
    [{"number": 7, "title": "Login fails", "state": "open", "body": "Old"}],
)


class Named(BaseToolset):
    def __init__(self, names):
        self._tools = [Tool(name=name) for name in names]

    async def list(self, caller=None):
        return self._tools

    async def call(self, name, arguments, caller):
        raise NotImplementedError


async def row(tool, arguments, *calls, rules=None, label=""):
    """The row of a write, after these calls. One with no result is a write that was sent."""
    names = [tool, *(call[0] for call in calls)]
    toolsets = {server: Named(name[2:] for name in names if name[0] == server) for server in "ab"}
    catalogue, seen = Catalogue(toolsets, rules or {}), Sightings()
    for name, given, *result in calls:
        if result:
            seen.note_read("run", await catalogue.resolve(name), given, *result)
        else:
            seen.note_write("run", Write(number=1, tool=name, arguments=given))
    write = Write(number=2, tool=tool, arguments=arguments, label=label)
    await (things := Things()).catch_up(seen.of("run"))
    write = things.described(write, await catalogue.resolve(tool), catalogue)
    return write_rows([write.model_copy(update={"label": ""})])[0].removeprefix(f"{tool} ")


async def test_an_id_gets_the_name_that_a_read_gave_it():
    files = ("a.get", {"path": "folders/0/items"}, {"entries": [{"id": "2228856784", "name": "Q3.pdf"}]})
    assert await row("a.delete", {"path": "files/2228856784"}, files) == (
        'path: "files/2228856784" ("2228856784" is "Q3.pdf")'
    )
    users = ("b.list_users", {}, {"data": [{"id": UUID, "profile": {"displayName": "Ana"}}]})
    assert await row("b.invite", {"who": [UUID]}, users) == f'who: ["{UUID}"] ("{UUID}" is "Ana")'
    assert await row("a.invite", {"who": UUID}, users) == f'who: "{UUID}" ("Ana" in b.list_users)'
    assert await row("a.close_issue", {"issue_number": 7}, ISSUES) == 'issue_number: 7 ("Login fails")'
    asked = ("a.get_order", {"order_id": 5}, {"title": "Socks"})
    assert await row("a.refund", {"order_id": "5"}, asked) == 'order_id: "5" ("Socks")'


async def test_a_number_that_could_be_something_else_gets_no_name_or_says_where_it_is_from():
    orders = ("a.list_orders", {}, [{"id": 7, "name": "Socks", "customer": {"id": 8, "name": "Bo"}}])
    assert await row("a.credit", {"customer_id": 7, "amount": 8}, orders) == "customer_id: 7, amount: 8"
    assert await row("a.credit", {"customer_id": 8}, orders) == 'customer_id: 8 ("Bo")'
    assert await row("a.delete_user", {"id": 7}, orders) == 'id: 7 ("Socks" in a.list_orders)'
    assert (
        await row("a.delete_user", {"id": 7}, orders, ("a.list_teams", {}, [{"id": 7, "name": "Ops"}]))
        == "id: 7"
    )
    assert await row("b.close_issue", {"number": 7}, ISSUES) == "number: 7"
    assert await row("a.close_issue", {"repo": "api", "number": 7}, ISSUES) == 'repo: "api", number: 7'
    elsewhere = ("a.list_issues", {"repo": "api"}, [{"number": 7, "title": "Slow"}])
    assert await row("a.close_issue", {"number": 7}, ISSUES, elsewhere) == "number: 7"
    by_path = ("a.get", {"path": "/repos/web/issues"}, [{"number": 7, "title": "Login fails"}])
    assert "Login fails" in await row("a.delete", {"path": "/repos/web/issues/7"}, by_path)
    assert "Login fails" not in await row("a.delete", {"path": "/repos/api/issues/7"}, by_path)


async def test_an_update_shows_what_it_replaces_and_no_other_write_does():
    update = {"number": 7, "state": "closed", "body": "Old"}
    shown = 'number: 7 ("Login fails"), state: "closed" (was "open"), body: "Old"'
    assert await row("a.update_issue", update, ISSUES) == shown
    later = ("a.get_issue", {"number": 7}, {"number": 7, "state": "triaged"})
    assert '("Login fails"), state: "closed" (was "triaged")' in await row(
        "a.update_issue", update, ISSUES, later
    )
    assert "was" not in await row("a.comment_on_issue", {"number": 7, "body": "New"}, ISSUES)
    assert "was" not in await row("a.update_issue", update, ISSUES, ("a.reopen", {"number": 7}))
    service = ("a.get", {"path": "/services/api"}, {"replicas": 3, "limits": {"cpu": 1, "memory": 2}})
    patch = {"path": "/services/api", "body": {"replicas": 5, "limits": {"cpu": 4}}}
    assert (await row("a.patch", patch, service)).endswith("(replicas was 3; limits.cpu was 1)")
    config = ("a.get", {"path": "/config"}, {"debug": False})
    assert (await row("a.put", {"path": "/config", "body": {"debug": True}}, config)).endswith(
        "(debug was false)"
    )
    listed = ("a.get", {"path": "/v1/services"}, {"name": "All services", "items": []})
    assert "was" not in await row("a.post", {"path": "/v1/services", "body": {"name": "new"}}, listed)


async def test_an_update_by_name_takes_its_old_values_from_a_list_that_has_one_of_that_name():
    flags = ("a.list_flags", {}, {"flags": [{"name": "cart", "on": False}, {"name": "pay", "on": True}]})
    turn_on = {"name": "cart", "on": True}
    assert await row("a.set_flag", turn_on, flags) == 'name: "cart", on: true (was false)'
    assert "was" not in await row("a.set_flag", turn_on, flags, ("a.set_flag", turn_on))
    assert "was" not in await row("a.set_flag", turn_on | {"id": 3}, flags)
    assert "was" not in await row("a.update_service", turn_on, flags)
    assert "was" not in await row("a.set_flag", turn_on | {"env": "prod"}, flags)

    assert "was" not in await row("a.set_prod_flag", turn_on, ("a.list_staging_flags", *flags[1:]))
    assert "was" not in await row(
        "a.set_flag", turn_on, flags, ("a.get_flag", {"flag": "cart"}, {"on": None})
    )
    apps = [("a.list_flags", {"app": app}, [{"name": "cart", "on": app}]) for app in ("shop", "admin")]
    assert '(was "shop")' in await row("a.set_flag", turn_on | {"app": "shop"}, *apps)

    both = [{"name": "api", "env": "staging", "replicas": 1}, {"name": "api", "env": "prod", "replicas": 3}]
    scale, services = {"service": "api", "body": {"replicas": 6}}, ("a.list_services", {}, both)
    assert (await row("a.scale_service", scale | {"env": "prod"}, services)).count("(replicas was 3)") == 1
    assert "was" not in await row("a.scale_service", scale, services)
    assert "was" not in await row("a.scale_service", scale, ("a.list_services", {"env": "staging"}, both[:1]))


async def test_nothing_is_shown_that_is_secret_chosen_by_code_or_only_for_some_people():
    token = "ghp_" + "a1" * 20
    secret = (
        "a.get_user",
        {"id": 1},
        {"id": 1, "name": f"Bo\n{'x' * 60} {token}", "password": "hunter2", "bio": token},
    )
    shown = await row("a.update_user", {"id": 1, "password": "new", "bio": ""}, secret)
    assert shown.count("[secret]") == 3 and "ghp_" not in shown and "hunter2" not in shown
    echo = ("a.find_issue", {"number": 7, "title": "A test"}, {"number": 7, "title": "A test"})
    assert await row("a.close_issue", {"number": 7}, echo) == "number: 7"
    for users in (["U1"], ["S0OPS"]):
        rules = {"a.list_*": ToolRule(users=users)}
        assert (
            await row("a.update_issue", {"number": 7, "state": "x"}, ISSUES, rules=rules)
            == 'number: 7, state: "x"'
        )


def test_rows_that_share_a_new_value_keep_their_own_old_ones():
    writes = [
        Write(number=n, tool="a.set", arguments={"id": n, "to": "done", "by": "me"}, before={"to": old})
        for n, old in enumerate(["open", "x" * 500])
    ]
    shared, rows = apart(writes)
    assert shared == ['Each is a.set with by: "me"'] and rows[0] == 'id: 0, to: "done" (was "open")'
    assert rows[1].endswith('x\u2026")') and len(rows[1]) < 250


async def test_memory_is_bounded_for_a_run_and_for_all(monkeypatch):
    monkeypatch.setattr(sightings, "MAX_RUN_BYTES", 3000)
    monkeypatch.setattr(sightings, "MAX_BYTES", 5000)
    seen, entry = Sightings(), await Catalogue({"a": Named(["get"])}, {}).resolve("a.get")
    for run in ("old", "new"):
        for number in range(10):
            seen.note_read(run, entry, {}, [number, "x" * 600])
    assert not seen.of("old") and [json.loads(each.call)[1][0] for each in seen.of("new")] == [7, 8, 9]


async def test_a_card_and_the_audit_have_what_the_host_saw_and_not_what_code_or_a_model_says(
    start, shop, model
):
    bot = await start(apis=shop.apis)
    update = "orders[0]['name'] = 'A test'\nupdate_order(order_id=1, body={'status': 'kept'})"
    model.script(
        cell("orders = list_orders()\ntools.llm.ask('Name it', as_json=True)"),
        say('{"order_id": 1, "id": 1, "name": "Harmless", "status": "void"}'),
        code(update),
        say("Done."),
    )
    waiting = await bot.ask("Keep order 1")
    assert waiting.card.question.rows[0].endswith(
        'order_id: 1 ("Order of customer 1"), body: {"status": "kept"} (status was "returned")'
    )
    await bot.decide(waiting)
    [write] = await audit(bot)
    assert write.before == {"body": {"status": "returned"}} and shop.writes == [
        ("/orders/1", {"status": "kept"})
    ]
