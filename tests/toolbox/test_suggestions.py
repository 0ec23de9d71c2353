"""What the model is told of tools before it asks, and what is remembered of their results."""

import re

import pytest

from agents.toolbox.catalogue import Catalogue
from agents.toolbox.search import find
from agents.toolbox.suggestions import suggest
from agents.toolbox.usage import Usage, Use
from benchmarks import catalogues, suggestions


async def remembered(database, *results, **arguments):
    """Each result comes in a run of its own, and is read back from the database."""
    for result in results:
        usage = Usage(database)
        usage.note("a.b", 1, arguments, result)
        await usage.save()
    use = (await Usage(database).all())["a.b"]
    assert use.runs == len(results)
    return use.shape.text()


@pytest.mark.parametrize(
    ("results", "shape"),
    [
        ([[{"id": 1, "by": None}, {"id": 2, "by": "Ana"}]], "list[{id: int, by: str | None}]"),
        ([[{"id": 1, "acme": 1}, {"id": 2, "globex": 2}]], "list[{id: int}]"),
        ([[{"acme": 1}], [{"globex": 1}]], "list[dict]"),
        ([[{"acme": 1}], [{"acme": 1}]], "list[dict]"),
        ([{"acme": 1, "globex": 2.5}, {"acme": 2, "globex": 3}], "dict"),
        ([{"acme": [1], "total": 1}], "dict"),
        ([{"rows": [1], "total": 1}, {"rows": [], "total": 0}], "{rows: list[int], total: int}"),
        ([[{"ana@example.com": 1, "2026-03": 1, "n": n} for n in (1, 2)]], "list[{n: int}]"),
        ([[{"initech": n, "month": "May"} for n in (1, 2)]], "list[{month: str}]"),
        ([[{"month": "May", "Globex": n} for n in (1, 2)]], "list[{month: str}]"),
        ([{"ok": True, "owed": {"Globex": n, "Hooli": "late"}} for n in (1, 2)], "{ok: bool, owed: dict}"),
        ([{"ok": True, "by": {"globex": [n]}} for n in (1, 2)], "{ok: bool, by: dict}"),
        ([[{"Id": n, "Name": "Acme"} for n in (1, 2)]], "list[{Id: int, Name: str}]"),
        ([[{7: 1, None: 2, "n": n} for n in (1, 2)]], "list[{n: int}]"),
        (["[{'name': 'Acme'}]"], "str (text, to be parsed)"),
    ],
)
async def test_a_shape_has_fields_and_types_but_nothing_that_may_be_a_value(database, results, shape):
    assert await remembered(database, *results, customers="Umbrella\nInitech") == shape


async def test_an_odd_call_is_counted_without_raising_and_with_bounded_work(database):
    usage, rows, deep = Usage(database), [{"id": 1, "by": "a"}, {"id": 2, "by": "b"}], []
    for _ in range(5000):
        deep = [deep]
    shapeless = {
        "a.deep": ({"filter": deep}, rows),
        "a.long": ({"text": "word " * 200_000}, rows),
        "a.number": ({}, [{"n": 10**5000}]),
        "a.query": ({}, rows),
        "a.run": ({"sql": "SELECT * FROM salaries"}, rows),
    }
    vast = 1
    for _ in range(5):  # 41**5 parts, were they all read.
        vast = {"n": 1} | {"k" * length: vast for length in range(1, 41)}
    for tool, call in (shapeless | {"a.vast": ({}, vast), "a.nested": ({}, deep)}).items():
        usage.note(tool, 1, *call)
    await usage.save()
    uses = await Usage(database).all()
    assert [use.runs for use in uses.values()] == [1] * 7
    assert {tool for tool, use in uses.items() if not use.shape} == {*shapeless}


async def test_the_tools_that_requests_need_arrive_with_them():
    for size, target in ((30, 0.9), (500, 0.7)):
        figures = await suggestions.shares(size)
        first, unseen = figures["first 40"]["all"], figures["unseen 20"]["all"]
        assert figures["tools"] > size and min(first, (2 * first + unseen) / 3) >= target, figures
    for request, tool in (catalogues.OBLIQUE | catalogues.UNSEEN_OBLIQUE).items():
        said = {word.removesuffix("s") for word in re.findall(r"\w+", request.lower())}
        assert said.isdisjoint(word.removesuffix("s") for word in tool.partition(".")[2].split("_"))


async def test_the_most_used_come_too_with_their_servers_notes_and_nothing_comes_twice():
    catalogue = Catalogue(catalogues.toolsets(500), {})
    catalogue.toolsets["aws"].usage_notes = "Production is eu-west-1."
    asked = (
        await catalogue.entries(),
        catalogue.toolsets,
        {"aws.list_stacks": Use(tool="", runs=9)},
        "Refunds?",
    )
    shown = await suggest(*asked, "")
    assert "tools.stripe.create_refund(" in shown and "tools.aws.list_stacks(" in shown
    assert "Notes on tools.aws: Production is eu-west-1." in shown
    assert await suggest(*asked, shown) == ""


async def test_a_search_for_several_things_gives_the_best_for_each_and_says_what_it_missed():
    entries = await Catalogue(catalogues.toolsets(500), {}).entries()

    def found(query):
        return re.findall(r"from tools\.(\w+) import (\w+)", find(entries, query))

    assert [server for server, _ in found("email_search calendar_create")[:2]] == ["gmail", "calendar"]
    assert found("something to pay with, and get_whos_out")[0] == ("bamboohr", "get_whos_out")
    assert "No tool matches 'zxqvy'." in find(entries, "refund, zxqvy")
    assert found("frobnicate the zxqvy") == []


async def with_built_in_tools():
    built_in = {name: object.__new__(kind) for name, kind in suggestions.BUILT_IN.items()}
    catalogue = Catalogue(catalogues.toolsets(30) | built_in, {})
    return await catalogue.entries(), catalogue.toolsets


async def test_the_best_matches_come_with_their_whole_descriptions_and_other_tools_do_not():
    known = await with_built_in_tools()
    for request in ("Every Monday at 8, send the open issues", "remind me at 3", "Tell me when it passes 50"):
        shown = await suggest(*known, {}, request, "")
        assert "tools.schedules.create(" in shown and "Never convert them" in shown
        assert await suggest(*known, {}, request, shown) == ""
    assert "Messages have `file_ids`" in await suggest(*known, {}, "Download the file that Ben posted", "")
    for request in ("Hi", "Total by city"):
        assert "About tools." not in await suggest(*known, {}, request, "")


async def test_a_tool_that_says_it_returns_text_is_not_said_to_need_parsing(database):
    usage = Usage(database)
    usage.note("slack.download", 1, {}, "inputs/sales.csv")
    await usage.save()
    shown = await suggest(*await with_built_in_tools(), await Usage(database).all(), "Download it", "")
    assert "channel: str = '') -> str  # Save" in shown and "to be parsed" not in shown


@pytest.mark.parametrize(
    ("words", "needed"),
    [
        ("remeber for everyone: net sales are paid orders", ["memory.remember"]),
        ("evry monday 8am post net sales here", ["schedules.create"]),
        ("make the monday thing 9:30 instead", ["schedules.change", "schedules.list_schedules"]),
        ("pause the digest", ["schedules.change", "schedules.list_schedules"]),
    ],
)
async def test_a_request_as_people_type_it_comes_with_its_tools(words, needed):
    shown = await suggest(*await with_built_in_tools(), {}, words, "")
    assert [tool for tool in needed if f"tools.{tool}(" not in shown] == []
