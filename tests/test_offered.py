"""A program written against the first release's Python names. Change Dayshift to suit it, never the reverse."""

import asyncio
import importlib
import inspect

import pytest

from agents.runs.desk import Runs
from agents.types import Context, Decision, Remark, Request, Tool, ToolError
from bot.app import running, serving
from bot.config import load
from bot.playground.model import code, say
from tests.harness import until

NAMES = {
    "agents.types": """Json Micros Status now dollars keep_ends Value Settings SetupError ToolError NoSuchTool
        OutcomeUnknown Allowance Request Remark Context Receipt Write Scope Ceiling Decision Question Card
        Outcome Progress View Caller Tool Toolset Explanation Explains Parameter Stub Staged""",
    "bot.config": "FILE_NAMES HomePath Config load",
    "bot.playground.slack.workspace": "ANA BEN ADMIN GENERAL open_workspace Workspace",
    "bot.playground.sample": "ABOUT Tools describe call answer main",
}
MEMBERS = {
    "agents.types.Request": """id thread user channel view address position text script skill args since brief
        routine repeats only user_name timezone refusal admin plan budget allow schedule rehearsal created_at
        is_talk""",
    "agents.types.Card": """kind summary writes steps allow ceiling amount approvers admins_approve via about
        id run_id requester expires_at decision""",
    "agents.types.Outcome": "id run_id status answer files receipt card ran_code",
    "agents.types.Progress": "id run_id steps subagents receipt",
    "agents.types.Decision": "action user admin note leave_out amount",
    "agents.types.Caller": "run_id user channel thread schedule budget only via agent writes of",
    "agents.types.Tool": "name description input_schema output_schema read_only",
    "bot.config.Config": """data_dir database_url timezone model small_model sandbox slack access mcpServers
        tools git web budgets limits approvals skills_dirs skills schedules_file replicas operation
        rooted_at""",
    "bot.playground.slack.workspace.Workspace": """api_url environ add_user add_channel fail say mention dm
        command thread_from click press modal submit open_home replay thread replies answer card files
        ephemerals calls render until""",
}
CALLS = [
    # Each has the parameters that must be given, those that may follow by position, and those only by name.
    (running, "config views", "process toolsets", "database unconfined"),
    (serving, "config", "environ", "unconfined clock"),
    (load, "", "path", ""),
    (Runs.submit, "self request", "", "tended"),
    (Runs.decide, "self card_id decision", "", ""),
    (Runs.stop, "self run_id user admin", "", ""),
    (Runs.is_working, "self thread", "", ""),
]


@pytest.mark.parametrize("module", NAMES)
def test_a_module_keeps_its_names(module):
    assert set(NAMES[module].split()) - set(dir(importlib.import_module(module))) == set()


@pytest.mark.parametrize("path", MEMBERS)
def test_a_class_keeps_its_fields_and_methods(path):
    module, _, name = path.rpartition(".")
    kind = getattr(importlib.import_module(module), name)
    assert set(MEMBERS[path].split()) - {*dir(kind), *getattr(kind, "model_fields", ())} == set()


@pytest.mark.parametrize(
    ("function", "needed", "optional", "named"), CALLS, ids=[c[0].__name__ for c in CALLS]
)
def test_a_function_keeps_its_parameters_and_needs_no_more(function, needed, optional, named):
    signature, in_order = inspect.signature(function), f"{needed} {optional}".split()
    signature.bind(*needed.split())
    given = signature.bind(*in_order, **{name: name for name in named.split()}).arguments
    assert given == {name: name for name in [*in_order, *named.split()]}
    signature.bind(**given)


class Inbox:
    """A View with only the methods that the first release asked for."""

    def __init__(self):
        self.outcomes, self.shown, self.closed = asyncio.Queue(), [], []

    async def context(self, request, after, folder):
        (folder / "order.txt").write_text("bolts")
        return Context(
            remarks=[Remark(author="Ben", text="We are running low")], files=[folder / "order.txt"]
        )

    def progress(self, request, progress):
        self.shown.append(progress)

    async def deliver(self, request, outcome):
        self.outcomes.put_nowait((request.address, outcome))

    async def close_card(self, request, card):
        self.closed.append(card)

    async def next(self):
        address, outcome = await asyncio.wait_for(self.outcomes.get(), 60)
        assert address == {"ticket": 7}
        return outcome


class Stock:
    """A Toolset with only the members that the first release asked for."""

    summary = "The parts in the store room"
    problem = None

    def __init__(self):
        self.orders = []

    async def list(self):
        schema = {"type": "object", "properties": {"part": {"type": "string"}}, "required": ["part"]}
        return [
            Tool(name="count", description="How many are left.", input_schema=schema, read_only=True),
            Tool(name="order", description="Order a box.", input_schema=schema, read_only=False),
        ]

    async def call(self, name, arguments, caller):
        if arguments["part"] != "bolts":
            raise ToolError("No such part.")
        if name == "count":
            return {"left": 12}
        self.orders.append((arguments, caller.user, caller.run_id))
        return {"order": "A-1"}


ORDER = """from pathlib import Path
from tools.stock import count, order
part = Path("inputs/order.txt").read_text()
try:
    count(part="nuts")
except Exception as error:
    print(error)
Path("outputs/left.txt").write_text(str(count(part=part)["left"]))
order(part=part)"""


def request(id, text):
    return Request(
        id=id, thread="desk", user="ana", channel="stores", view="inbox", address={"ticket": 7}, text=text
    )


@pytest.mark.slow
async def test_a_program_with_its_own_view_and_toolset(tmp_path, model):
    (tmp_path / "dayshift.yaml").write_text(f"model:\n  base_url: {model.url}\n")
    inbox, stock = Inbox(), Stock()
    async with running(
        load(tmp_path / "dayshift.yaml"), {"inbox": inbox}, "stores", {"stock": stock}
    ) as runs:
        assert isinstance(runs, Runs)

        async def is_idle():
            return not await runs.is_working("desk")

        model.script(code(ORDER, "Counting"), say("Ordered."))
        assert await runs.submit(request("first", "Order more")) is True
        assert await runs.submit(request("first", "Order more")) is False
        asking = await inbox.next()
        assert (asking.status, asking.run_id, asking.card.kind) == ("needs_approval", "first", "writes")
        assert [(w.tool, w.arguments) for w in asking.card.writes] == [("stock.order", {"part": "bolts"})]
        assert [(file.name, file.read_text()) for file in asking.files] == [("left.txt", "12")]
        assert stock.orders == [] and any("Counting" in progress.steps for progress in inbox.shown)

        assert "approver" in await runs.decide(asking.card.id, Decision(action="approve", user="ben"))
        assert await runs.decide(asking.card.id, Decision(action="approve", user="ana")) is None
        done = await inbox.next()
        assert (done.status, done.answer, done.card) == ("done", "Ordered.", None)
        assert done.receipt.cost > 0 and stock.orders == [({"part": "bolts"}, "ana", "first")]
        assert [(card.id, card.decision.user) for card in inbox.closed] == [(asking.card.id, "ana")]
        assert all(words in model.asked[1].text for words in ("We are running low", "No such part.", "A-1"))
        await until(is_idle)

        model.script(lambda asked: asyncio.Event().wait())
        assert await runs.submit(request("second", "Think it over"), tended=False) is True
        await model.wait_for(3)
        assert await runs.is_working("desk") is True
        assert "Only the person who asked" in await runs.stop("second", "ben", False)
        assert await runs.stop("second", user="ana", admin=False) == "Stopping."
        assert (await inbox.next()).status == "stopped"
        await until(is_idle)
        assert inbox.outcomes.empty()


@pytest.mark.slow
async def test_a_card_expires_in_a_programs_own_view(tmp_path, model):
    (tmp_path / "dayshift.yaml").write_text("approvals:\n  expire_hours: 0.0001\n")
    inbox, stock = Inbox(), Stock()
    async with running(load(tmp_path / "dayshift.yaml"), {"inbox": inbox}, toolsets={"stock": stock}) as runs:
        await runs.submit(request("first", "").model_copy(update={"script": ORDER}), tended=False)
        assert (await inbox.next()).status == "needs_approval"
        assert (await inbox.next()).status == "stopped"
    assert [card.decision.action for card in inbox.closed] == ["expire"] and stock.orders == []
