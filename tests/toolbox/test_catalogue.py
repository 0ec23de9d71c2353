from dataclasses import dataclass

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.toolbox.catalogue import Catalogue
from agents.toolbox.search import find, overview
from agents.toolbox.settings import ToolRule
from agents.toolbox.stubs import make_stub, python_names, signature
from agents.toolbox.toolset import BaseToolset
from agents.types import Caller, Tool, ToolError

CALLER = Caller(run_id="r", user="U1", channel="C1")


@dataclass
class Listed(BaseToolset):
    tools: list
    summary: str = "Things"
    problem: str | None = None

    async def list(self, caller=None):
        return self.tools

    async def call(self, name, arguments, caller):
        raise NotImplementedError


def catalogue(names, rules=None, server="my-hub"):
    tools = [Tool(name=name, read_only=name.startswith("get") or None) for name in names]
    return Catalogue(
        {server: Listed(tools)}, {glob: ToolRule(**rule) for glob, rule in (rules or {}).items()}
    )


async def test_a_tool_is_a_write_unless_its_server_or_a_rule_says_otherwise():
    rules = {"*.list": {"effect": "read"}, "*.get_token": {"effect": "write"}}
    entries = await catalogue(["send", "list", "get_token", "get"], rules).entries()

    assert [(entry.tool.name, entry.effect) for entry in entries] == [
        ("get", "read"),
        ("get_token", "write"),
        ("list", "read"),
        ("send", "write"),
    ]


async def test_later_rules_win_key_by_key():
    rules = {
        "*": {"effect": "deny", "users": ["U1"], "price": 1},
        "*.get": {"effect": "read", "price": "$0,5"},
    }
    entry = await catalogue(["get"], rules).resolve("my-hub.get")

    assert (entry.rule.effect, entry.rule.users, entry.rule.price) == ("read", ["U1"], 0.5)


@pytest.mark.parametrize("glob", ["my-hub.drop-*", "my_hub.drop_*", "my-hub.drop_all", "My_Hub.drop-all"])
@pytest.mark.parametrize("name", ["my-hub.drop-all", "my_hub.drop_all", "tools.my_hub.drop_all"])
async def test_a_deny_holds_in_every_spelling(glob, name):
    tools = catalogue(["drop-all"], {glob: {"effect": "deny"}})

    assert await tools.entries() == []
    with pytest.raises(ToolError, match="denied"):
        await tools.resolve(name)


@pytest.mark.parametrize("rule", [{"channels": ["C2"]}, {"users": []}, {"callers": ["direct"]}])
async def test_a_limited_tool_is_hidden_from_and_refused_to_other_callers(rule):
    tools = catalogue(["pay"], {"*.pay": rule})

    assert len(await tools.entries()) == 1
    assert await tools.entries(CALLER) == []
    with pytest.raises(ToolError, match="limited"):
        await tools.resolve("my-hub.pay", CALLER)
    with pytest.raises(ToolError, match="Names have the form"):
        await tools.resolve("my-hub.pays", CALLER)


async def test_an_unknown_name_gets_a_suggestion_or_the_reason_that_its_server_is_down():
    tools = catalogue(["get.issue"], server="git.hub")
    assert (await tools.resolve("git.hub.get.issue")).stub.function == "get_issue"
    for name in ("git.hub.get_isue", "get_issue"):
        with pytest.raises(ToolError, match=r"Did you mean git\.hub\.get\.issue"):
            await tools.resolve(name)

    tools.toolsets["git.hub"].problem = "it exited"
    with pytest.raises(ToolError, match="is down: it exited"):
        await tools.resolve("git.hub.other")


async def test_entries_are_kept_until_the_tools_change():
    tools = catalogue(["get-sum"])
    assert await tools.resolve("my-hub.get-sum") is await tools.resolve("my_hub.get_sum")

    tools.toolsets["my-hub"].tools.append(Tool(name="get_sum"))
    assert {entry.tool.name: entry.stub.function for entry in await tools.entries()} == {
        "get-sum": "get_sum_2",
        "get_sum": "get_sum",
    }


AWKWARD = st.sampled_from(["from", "from_", "None", "__debug__", "a-b", "a_b", "a_b_2", "2fa", "", "ﬁ", "fi"])
SCHEMAS = st.recursive(
    st.sampled_from([None, True, 1, "array", "object", "string", "#", "#/items"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["type", "items", "anyOf", "$ref", "properties", "enum"]), inner)
    ),
    max_leaves=8,
)


@settings(derandomize=True, max_examples=100, deadline=None, database=None)
@given(st.dictionaries(AWKWARD | st.text(max_size=3), SCHEMAS, max_size=6), st.lists(AWKWARD, max_size=2))
def test_any_names_and_schemas_make_valid_python(properties, required):
    schema = {"properties": properties, "required": required}
    tool = Tool(name="t", input_schema=schema, output_schema=schema)
    functions = python_names(properties).values()
    namespace = {}
    for function in functions:
        source = f"def {signature(make_stub('s', tool, 's', function), tool)}: pass"
        exec(f"from __future__ import annotations\n{source}", {}, namespace)

    assert namespace.keys() - {"annotations"} == set(functions)
    assert len(set(functions)) == len(properties)


def test_a_signature_is_short_and_the_doc_holds_the_rest():
    schema = {
        "$defs": {"Row": {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}},
        "properties": {
            "state": {"enum": ["open", "closed"], "default": "open"},
            "from": {"type": ["string", "null"], "description": "First day."},
            "rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}},
        },
        "required": ["rows"],
    }
    tool = Tool(name="put", description="Put rows.", input_schema=schema)
    stub = make_stub("s", tool, "s", "put")

    assert signature(stub, tool) == (
        "put(rows: list[dict], state: Literal['open', 'closed'] = 'open', from_: str | tools.NULL = ...)"
    )
    assert stub.doc == "Put rows.\n\nrows: Keys: id: int.\nfrom_: First day."


@pytest.fixture
def large():
    nouns = "invoice customer repository ticket dashboard alert employee contract shipment warehouse"
    verbs = "list get create update delete search archive export assign merge"
    tools = [
        Tool(name=f"{verb}{noun.title()}", description=f"{verb.title()} the {noun} records. Résumé follows.")
        for verb in verbs.split()
        for noun in nouns.split()
    ]
    toolsets = {name: Listed(list(tools)) for name in ("acme", "billing", "crm", "depot", "erp")}
    toolsets["erp"].tools[0] = Tool(
        name="fx", description="Convert money between currencies.", read_only=True
    )
    return Catalogue(toolsets, {})


@pytest.mark.parametrize(
    ("query", "first"),
    [
        ("archiving old invoices in billing", "billing import archiveInvoice"),
        ("crm search repos", "crm import searchRepository"),
        ("currency conversion", "erp import fx"),
        ("depot.getAlert", "depot import getAlert"),
    ],
)
async def test_the_right_tool_is_found_among_500(large, query, first):
    entries = await large.entries()

    assert len(entries) == 500
    assert find(entries, query).startswith(f"from tools.{first}\n")


async def test_a_search_with_no_match_names_the_servers(large):
    assert "acme, billing" in find(await large.entries(), "weather")


@pytest.mark.parametrize("limit", [0, 3, 50, 130, 200, 600, 2500])
async def test_the_overview_never_passes_its_limit(large, limit):
    text = overview(await large.entries(), large.toolsets, limit)

    assert len(text.encode()) <= limit
    assert limit < 200 or ("find_tools" in text and "tools.erp" in text)


async def test_a_small_overview_has_signatures_and_does_not_vary_with_the_wording_of_a_problem():
    tools = [Tool(name="send", description="Send it. Then more."), Tool(name="get", read_only=True)]
    toolsets = {"mail": Listed(tools), "wiki": Listed([], problem="it exited")}
    before = overview(await Catalogue(toolsets, {}).entries(), toolsets)
    toolsets["wiki"].problem = "reconnecting"
    tools.reverse()

    assert (
        before == "from tools.mail import ...\n  get()\n  send()  # [write] Send it\nDown at present: wiki."
    )
    assert overview(await Catalogue(toolsets, {}).entries(), toolsets) == before


async def test_a_word_of_a_long_name_suggests_that_name():
    tools = catalogue(["post_services_by_service_name_restart"], {})
    with pytest.raises(ToolError, match=r"Did you mean my-hub\.post_services_by_service_name_restart\?"):
        await tools.resolve("my-hub.restart", CALLER)
