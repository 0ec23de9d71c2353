import sys

import pytest
import yaml

from bot.playground.model import code, say, use
from bot.playground.sample_data import Sample
from bot.playground.slack.render import content
from bot.playground.slack.workspace import GENERAL
from bot.schedules import definitions, routines
from dayshift_guest.scripts.names import names_in
from tests.harness import received_writes

SCRIPT = """from tools.sample import get_prices
from tools.schedules import this_fire
day = get_prices("MOSS", days=5, end=this_fire()["now"][:10])[-1]
print(f"MOSS closed at {day['close']}")
"""
RENAMING = """
from bot.playground import sample, sample_data
plain = sample_data.Sample.get_prices
def get_prices(self, ticker: str, days: int = 30, end: str | None = None) -> list[dict]:
    "Prices."
    return [{"last" if k == "close" else k: v for k, v in row.items()} for row in plain(self, ticker, days, end)]
sample_data.Sample.get_prices = get_prices
sample.main()
"""
COMPLAINING = """
from bot.playground import sample, sample_data
def get_issue(self, number: int) -> dict:
    "An issue."
    raise ValueError("list_connections failed for issue 403: it is down: connect, timed out")
sample_data.Sample.get_issue = get_issue
sample.main()
"""


@pytest.fixture
def pin(office, workspace, model):
    """Ask, click Repeat this, and return the card for the model's `scripts`."""

    async def pin(*scripts, where=GENERAL, **settings):
        await office.open(sample=True, **settings)
        model.script(
            code("kept = 1\nimport tools.sample\ntools.sample.get_prices('MOSS', days=1)"),
            say("It closed up."),
        )
        mention = await workspace.mention("How did MOSS close?")
        await workspace.answer(mention)
        model.script(
            *(use("propose_routine", script=script, name="moss") for script in scripts), say("Pinned.")
        )
        await workspace.click("Repeat this")
        await workspace.submit({"When": "Every day", "At": "09:00", "Where": where})
        return mention

    return pin


async def approve(workspace, mention):
    [card] = await workspace.until(lambda: workspace.replies(mention, "card"), "the card")
    shown = content(card)
    await workspace.click("Approve")
    await workspace.until(lambda: len(workspace.replies(mention, "answer")) == 2, "the last word")
    return shown


@pytest.mark.slow
async def test_a_routine_pinned_through_the_buttons_fires_30_times_with_no_model_call(
    pin, office, workspace, model, tmp_path
):
    card = await approve(workspace, await pin("print(kept)", SCRIPT))
    assert "rehearsal failed" in model.asked[3].last and "NameError" in model.asked[3].last
    assert all(
        words in card for words in ("get_prices(", "MOSS closed at", "`sample.get_prices`", "At 09:00")
    )
    calls, expected = len(model.asked), []
    for hours in [1] + [24] * 29:
        await office.wait(hours=hours)
        expected.append(f"MOSS closed at {Sample().get_prices('MOSS', 5, f'{office.time:%F}')[-1]['close']}")
    assert [post.splitlines()[0] for post in office.posts()] == expected and len(set(expected)) > 15
    assert len(model.asked) == calls and "$0.00 (the first run cost $0.0" in office.posts()[0]

    [kept] = await office.bot.scheduler.store.all()
    (tmp_path / "moss.py").write_text(kept.schedule.script)
    (tmp_path / "kept.yaml").write_text(
        yaml.safe_dump({"schedules": yaml.safe_load(routines.export(kept.schedule))})
    )
    [exported] = definitions.read(tmp_path / "kept.yaml", "UTC")
    assert (
        exported.model_copy(
            update={"in_file": False, "first_cost": kept.schedule.first_cost, "channel_name": "#general"}
        )
        == kept.schedule
    )


@pytest.mark.slow
async def test_a_renamed_field_gives_one_repair_card_and_approving_it_mends_the_routine(
    pin, office, workspace, model
):
    await approve(workspace, await pin(SCRIPT))
    await office.open(mcpServers={"sample": {"command": sys.executable, "args": ["-c", RENAMING]}})
    model.script(use("propose_routine", script=SCRIPT.replace("'close'", "'last'")), say("Mended."))
    await office.wait(hours=1)
    await workspace.until(lambda: any("Approve this" in told for told in office.told()), "the repair card")
    assert "KeyError" in model.asked[-1].text
    for _ in range(3):
        await office.wait(days=1)
    [card] = [told for told in office.told() if "Approve this" in told]
    assert "-print(" in card and "+print(" in card and "['last']" in card
    assert await office.ticks("moss") == ["failed", "skipped", "skipped", "skipped"] and office.posts() == []
    await workspace.click("Approve")
    await workspace.until(lambda: any("Mended." in told for told in office.told()))
    await office.wait(days=1)
    assert office.posts()[0].startswith("MOSS closed at")


@pytest.mark.slow
async def test_an_outage_or_a_lost_right_is_reported_and_not_repaired(pin, office, workspace, model):
    await approve(workspace, await pin(SCRIPT))
    calls = len(model.asked)
    await office.open(mcpServers={"sample": {"command": "/no/such/server"}})
    await office.wait(hours=1, settle=False)
    await office.wait(hours=1)
    await office.open(sample=True, tools={"sample.*": {"users": ["U0CFO"]}})
    await office.wait(hours=23)
    reasons = [tick.reason for tick in await office.bot.scheduler.store.history("moss", 2)]
    assert "limited to other users" in reasons[0] and "sample is down" in reasons[1]
    assert len(model.asked) == calls and len(office.told()) == 1


@pytest.mark.slow
async def test_an_error_that_only_sounds_like_an_outage_gets_a_repair(pin, office, workspace, model):
    await approve(workspace, await pin("import tools.sample\nprint(tools.sample.get_issue(1)['title'])"))
    await office.open(mcpServers={"sample": {"command": sys.executable, "args": ["-c", COMPLAINING]}})
    model.script(say("I cannot mend that."))
    await office.wait(hours=1)
    await workspace.until(lambda: any("cannot mend" in told for told in office.told()), "the repair")
    assert "list_connections failed for issue 403" in model.asked[-1].text


@pytest.mark.parametrize(
    ("script", "is_named"),
    [
        ("from tools.schedules import this_fire\nopen('outputs/change.png', 'w')", False),
        ("import tools.schedules\nchange = row.change  # the change", False),
        ("import tools.schedules\nif rare: tools.schedules.change('a')", True),
        ("import tools.schedules as s\nif rare: s.change('a')", True),
        ("from tools import schedules\nif rare: schedules.change('a')", True),
        ("from tools.schedules import change as alter", True),
        ("from tools.schedules import *\nif rare: change('a')", True),
    ],
)
def test_a_script_names_a_tool_only_in_code_that_leads_to_it(script, is_named):
    assert ("tools.schedules.change" in names_in(script)) == is_named


async def test_a_routine_cannot_take_a_channels_tool_or_notes_elsewhere(pin, workspace, model):
    mention = await pin(
        "import tools.memory\nprint(tools.memory.list_notes())",
        SCRIPT,
        where=workspace.add_channel("other"),
        tools={"sample.*": {"channels": [GENERAL]}},
    )
    await workspace.until(lambda: len(workspace.replies(mention, "answer")) == 2)
    assert all("rehearsal failed" in asked.last for asked in model.asked[-2:])
    assert workspace.replies(mention, "card") == []


@pytest.mark.slow
async def test_a_rehearsal_sends_no_write_and_a_fire_may_call_only_the_pinned_tools(
    pin, office, workspace, tmp_path
):
    script = (
        "import tools.sample as s, tools.schedules\n"
        "s.close_issue(1)\n"
        "open('outputs/change.png', 'w').close()\n"
        "tools.schedules.save_state({'a': 1})\n"
        "print(tools.schedules.this_fire()['state'], hasattr(s, 'get_' + 'news'))"
    )
    card = await approve(workspace, await pin(script))
    assert "schedules.change" not in card
    assert "`sample.close_issue` up to 1" in card and received_writes(tmp_path) == []
    await office.wait(hours=1)
    assert office.posts()[0].startswith("{} False") and len(received_writes(tmp_path)) == 1


async def test_a_rehearsal_shows_that_a_result_was_cut(pin, workspace):
    for text in "ab":
        await workspace.say(text)
    mention = await pin("import tools.slack\nprint(len(tools.slack.history(limit=2)['messages']))")
    card = content(await workspace.card(mention))
    assert "Reading stopped after the newest 2 messages of #general." in card
