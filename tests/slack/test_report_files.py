"""A command cannot carry a file. A report gets one that is named, or your own if it takes one."""

import pytest

from bot.playground.model import say
from bot.playground.slack.workspace import BEN
from tests.slack.test_commands import openers, reply

TABLE = b"name,iban\nBen,DE89370400440532013000\n"


def add_skill(folder, name, metadata=""):
    (folder / "skills" / name).mkdir(parents=True)
    (folder / "skills" / name / "SKILL.md").write_text(f"---\ndescription: Sums.\n{metadata}---\nAdd up.")


@pytest.mark.slow
async def test_a_report_gets_a_file_only_if_it_is_named_or_yours_and_wanted(
    serve, workspace, model, tmp_path
):
    add_skill(tmp_path, "sales")
    add_skill(tmp_path, "audit", "metadata:\n  takes-file: true\n")
    await serve()

    async def taken(line):
        model.script(say("Done."))
        opener = await workspace.thread_from(line)
        await workspace.answer(opener)
        return [name for name in ("payroll.csv", "mine.csv") if name in model.asked[-1].text]

    await workspace.say("For HR", user=BEN, files={"payroll.csv": TABLE})
    assert await taken("/report sales Germany") == []
    assert await taken("/report data-analysis") == []
    await workspace.say("Mine", files={"mine.csv": TABLE})
    assert await taken("/report sales Germany") == []
    assert await taken("/report audit") == ["mine.csv"]
    assert await taken("/report sales payroll.csv") == ["payroll.csv"]
    assert "on payroll.csv" in openers(workspace)[-1].text


async def test_a_file_that_is_named_and_missing_is_not_replaced_by_another(serve, workspace):
    await serve()
    await workspace.say("Mine", files={"here.csv": TABLE})
    assert "no file `nothere.csv`" in await reply(workspace, "/report data-analysis nothere.csv")
    assert not openers(workspace)
