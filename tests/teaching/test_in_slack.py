"""Teaching and corrections, on the whole bot."""

import json

import pytest

from agents.skills.lessons import Content
from bot.evals import cases
from bot.playground.model import Reply, code, say, use
from bot.playground.slack import render
from bot.playground.slack.render import content
from bot.playground.slack.workspace import ADMIN, ANA, BEN
from tests.harness import until
from tests.processes import dayshift, write_config
from tests.runs.turns import repeat
from tests.slack.test_commands import reply
from tests.teaching.test_learning import ACTIVE, remember, save

LOOK = code("import glob\nprint(glob.glob('skills/bird-count/*.*'))")


async def seed(bot):
    lessons, who = bot.services.knowledge.teaching.lessons, {"author": ANA, "approver": ADMIN}
    await lessons.add("note", None, Content(text=ACTIVE), after=0, **who)
    skill = Content(text="Count the herons.", description="Counts birds", files={"a.py": "print(1)\n"})
    await lessons.add("skill", "bird-count", skill, after=0, **who)
    return lessons


@pytest.mark.slow
async def test_guests_and_shared_channels_get_nothing_that_was_taught(serve, workspace, model):
    shared = workspace.add_channel("partners", shared=True)
    await seed(await serve(access={"guests": True}))
    model.script(use("load_skill", name="bird-count"), LOOK, repeat)
    thread = await workspace.mention("Count")
    assert "a.py" in content(await workspace.answer(thread)) and ACTIVE in model.asked[0].text

    guest = workspace.add_user("Gus", guest=True)
    reads = "import tools\nfor f, a in [(tools.memory.list_notes, 'workspace'), (tools.skills.read, 'bird-count')]:\n"
    reads += "    try: print(f(a))\n    except tools.ToolError as e: print(e)"
    for where in ({"user": guest, "thread": thread}, {"channel": shared}):
        model.script(use("load_skill", name="bird-count"), code(reads), remember("More"), LOOK, repeat)
        assert content(await workspace.answer(await workspace.mention("Count", **where))).startswith("[]")
        sent = model.asked[-1].system + model.asked[-1].text
        assert not any(words in sent for words in ("active customer", "herons", "Counts birds"))
        assert "There is no skill called" in sent and sent.count("are not open here") == 3
        where.pop("thread", None)
        assert "no skill called" in await reply(workspace, "/report bird-count", **where)
        assert "bird" not in await reply(workspace, "/dayshift skills", **where)
        assert "not open here" in await reply(workspace, "/dayshift taught", **where)


@pytest.mark.slow
async def test_a_card_names_its_private_source_and_the_skills_schedules(serve, workspace, model, tmp_path):
    private = workspace.add_channel("board", private=True)
    usual = {"cron": "0 9 1 1 *", "skill": "bird-count", "owner": ANA}
    entries = [
        usual | {"name": "yearly", "channel": "#general"},
        usual | {"name": "hush", "channel": private},
    ]
    (tmp_path / "schedules.yaml").write_text(json.dumps({"schedules": entries}))
    bot = await serve()
    await seed(bot)
    await until(bot.scheduler.store.all)
    model.script(save("Count the egrets."), remember("Tax is 19%"), say("Saved."), say("Nine."))
    public = await workspace.card(await workspace.mention("Change it"))
    assert "`yearly`, 1 in private conversations" in content(public) and "comes from" not in content(public)
    secret = await workspace.card(await workspace.mention("Remember", channel=private))
    assert "comes from a private conversation" in content(secret) and "Waiting for an admin" in content(
        secret
    )
    await workspace.click("Approve", public, user=ADMIN)
    await workspace.answer(public)
    await workspace.answer(await workspace.thread_from("/report bird", user=BEN))
    assert "Count the egrets." in model.asked[-1].text and "Tax" not in model.asked[-1].text


async def test_anyone_reads_what_was_taught_and_a_teacher_takes_it_back(serve, workspace, model, tmp_path):
    lessons = await seed(await serve(access={"teachers": [BEN]}))
    long = Content(text="<!channel> & ``` " * 1100 + "The end.", description="Counts birds")
    await lessons.add("skill", "bird-count", long, after=1, author=BEN, approver=BEN)
    listed = await reply(workspace, "/dayshift taught")
    assert "taught by Ana, approved by Admin" in listed and "bird-count" in listed and "Remove" not in listed
    await workspace.click("Read")
    read = render.blocks(await workspace.modal())
    assert "The end." in read and "Version 2: taught by Ben" in read and "Version 1" in read

    async def click(label, on, user=BEN):
        before = len(workspace.ephemerals(user))
        await workspace.click(label, on, user=user)
        return (await workspace.until(lambda: workspace.ephemerals(user)[before:]))[0]

    assert "active" not in await reply(workspace, "/dayshift taught birds", BEN)
    page = workspace.ephemerals(BEN)[-1]
    assert "Only an admin" in content(await click("Remove", page, ANA))
    back = await click("Go back to version 1", page)
    assert "changed in the meantime" in content(await click("Remove", page))
    write_config(tmp_path, model)
    assert (await dayshift(tmp_path, "skills", "export", "bird-count", "--to", "git")).code == 0
    assert "Count the herons." in (tmp_path / "git/bird-count/SKILL.md").read_text()
    assert (tmp_path / "git/bird-count/a.py").read_text() == "print(1)\n"
    await click("Remove", back)
    assert await lessons.current("skill") == [] and not workspace.state.pings
    assert "removed by Ben" in await reply(workspace, "/dayshift taught removed")


@pytest.mark.slow
async def test_a_correction_is_answered_kept_listed_and_becomes_a_case(serve, workspace, model, tmp_path):
    await serve()
    model.script(code("print(400 + 12)"), say("There are 412 customers."), say("Ten."), say("Nine."))
    question = await workspace.mention("How many ${HOME} customers?", files={"all.csv": b"id\n1\n"})
    wrong = await workspace.answer(question)
    await workspace.click("Not right", await workspace.answer(await workspace.dm("My salary?")))
    await workspace.submit({"What is wrong?": "Too high"})
    await until(lambda: len(model.asked) == 4)

    model.script(
        code("print(300 + 77)"), Reply(text="There are 377.", calls=remember(ACTIVE).calls), say("Saved.")
    )
    await workspace.click("Not right", wrong, user=BEN)
    sent = await workspace.submit({"What is wrong?": "Count only <active> ones"}, user=BEN)
    await workspace.events.send(sent.payload)
    card = await workspace.card(question)
    [said] = workspace.replies(question, "request")
    assert "&lt;active&gt; ones" in said.text and "377" in content(await workspace.answer(said))
    assert all(
        words in model.asked[4].last
        for words in ("<active> ones", "How many ${HOME} customers?", "would recur")
    )
    await workspace.click("Approve", card, user=ADMIN)
    await workspace.answer(card)

    assert "Only an admin" in await reply(workspace, "/dayshift corrections")
    listed = await reply(workspace, "/dayshift corrections", ADMIN)
    assert listed.count("ones") == 1 and "Ben in #general" in listed and "salary" not in listed

    write_config(tmp_path, model)
    (tmp_path / "cases.yaml").write_text("# Ours\ncases:\n- {name: old, request: Hi}")
    assert (await dayshift(tmp_path, "runs", "export", "--case", "--to", "cases.yaml")).code == 0
    _, case = cases.read(tmp_path / "cases.yaml")
    assert (case.request, case.facts) == ("How many ${HOME} customers?", [])
    assert [file.read_bytes() for file in case.files] == [b"id\n1\n"]
    assert (tmp_path / "cases.yaml").read_text().startswith("# Ours")
