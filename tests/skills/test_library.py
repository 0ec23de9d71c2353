import json
from itertools import product

import pytest
import typer
from typer.testing import CliRunner

from agents.skills.library import Library
from agents.skills.settings import SkillSettings
from bot.cli import skills

BUNDLED = [
    "daily-digest",
    "data-analysis",
    "documents",
    "handover",
    "postmortem",
    "research",
    "weekly-report",
]


def write(folder, fields, file="SKILL.md", encoding="utf-8", newline="\n"):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / file).write_text(f"---\n{fields}\n---\nThe steps.\n---\nMore.\n", encoding, newline=newline)


def test_the_bundled_packs_load_cleanly_and_fit_the_prompt_whole():
    library = Library([])
    assert [(skill.name, skill.warnings) for skill in library.all()] == [(name, []) for name in BUNDLED]
    assert all(skill.description in library.overview() for skill in library.all())
    assert library.get("weekly").script == library.get("digest").script == "scripts/run.py"
    assert library.get("hand-over").name == "handover"
    assert library.get("research").needs == ["*search*"]


@pytest.mark.parametrize(
    ("fields", "description"),
    [
        ("description: Use when: the user asks", "Use when: the user asks"),
        ("description: Before --- after", "Before --- after"),
        ("description: Posts to #general daily", "Posts to #general daily"),
        ("description: Plain # a comment", "Plain"),
        ("description: >\n  One: two\n  ---\n  three", "One: two --- three"),
        ("description: [Beta] Does it", "[Beta] Does it"),
        ('description: "Says "hi" back"', 'Says "hi" back'),
        ('description: "Fun \\ud83c\\udf89"', "Fun 🎉"),
        ("Description: yes\ntags: [a, b]\nversion: 1.0", "yes"),
        ("description: Ok\nallowed-tools: Read, Write\nmetadata:\n\tn: 1\n\tdeep: {a: [1]}", "Ok"),
        ("description: Ok\nmetadata: [a]\nhint: [a] [b]", "Ok"),
    ],
)
def test_fields_are_read_as_their_author_meant_them(tmp_path, fields, description):
    write(tmp_path / "mine", f"name: mine\n{fields}")
    skill = Library([tmp_path]).get("mine")
    assert (skill.description, skill.body) == (description, "The steps.\n---\nMore.")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_saved_on_windows_loads_through_a_link(tmp_path, encoding):
    write(tmp_path / "elsewhere", "name: ../My Skill\ndescription: Café prices", "SKILL.MD", encoding, "\r\n")
    (tmp_path / "skills").mkdir()
    (tmp_path / "skills" / "linked").symlink_to(tmp_path / "elsewhere")
    skill = Library([tmp_path / "skills"]).get("linked")
    assert (skill.name, skill.description, len(skill.warnings)) == ("my-skill", "Café prices", 3)


def test_a_file_in_an_unknown_encoding_is_skipped_for_that_reason(tmp_path):
    write(tmp_path / "mine", "name: mine\ndescription: 处理表格文件和数据", encoding="gbk")
    assert ["as UTF-8" in entry.reason for entry in Library([tmp_path]).skipped()] == [True]


def test_only_a_skill_with_no_description_is_skipped(tmp_path):
    write(tmp_path / "blank", "name: blank\ndescription:")
    write(tmp_path / "one", "name: one\ndescription: First\nmetadata:\n  script: ../blank/SKILL.md")
    write(tmp_path / "copy", "name: one\ndescription: Second")
    library = Library([tmp_path, tmp_path / "absent"])
    assert [entry.folder.name for entry in library.skipped()] == ["blank"]
    assert (library.get("one").script, library.get("copy").description) == (None, "Second")
    with pytest.raises(LookupError, match="has no description"):
        library.get("blank")


def test_later_folders_override_and_edits_are_picked_up(tmp_path):
    library = Library([tmp_path / "a", tmp_path / "b"])
    assert library.is_bundled(library.get("research"))
    for folder, description in (("a", "First"), ("b", "Second"), ("b", "Edited again")):
        write(tmp_path / folder / "research", f"description: {description}")
        assert library.get("research").description == description
    (tmp_path / "b" / "research" / "SKILL.md").unlink()
    assert library.get("research").description == "First"


@pytest.mark.parametrize(
    ("name", "message"),
    [("wekly", "Did you mean weekly-report"), ("da", "daily-digest or data-analysis"), ("", "Try daily")],
)
def test_a_name_that_fits_no_one_skill_gets_suggestions(name, message):
    with pytest.raises(LookupError, match=message):
        Library([]).get(name)


def test_among_200_skills_each_is_found_and_the_overview_keeps_its_size(tmp_path):
    things = "invoice ticket lead contract shipment refund payroll vendor campaign incident"
    things += " budget survey expense backup licence order review quota résumé policy"
    verbs = "audit forecast merge export translate archive reconcile approve rank summarise"
    pairs = list(product(things.split(), verbs.split()))
    for thing, verb in pairs:
        write(
            tmp_path / f"{thing}-{verb}",
            f"description: Use to {verb} the team's {thing} records in a report.",
        )
    library = Library([tmp_path])
    for thing, verb in pairs[::7]:
        assert library.search(f"please {verb} our {thing}s")[0].name == f"{thing}-{verb}"
    assert library.search("status report for the week")[0].name == "weekly-report"
    assert library.search("xylophone") == []
    assert all(len(library.overview(limit).encode()) <= limit for limit in (0, 50, 300, 1000, 9000))
    overview = library.overview()
    assert (
        overview == Library([tmp_path]).overview() and "keywords" in overview and "weekly-report" in overview
    )


def test_a_channels_arguments_replace_the_usual_ones():
    settings = SkillSettings(args={"a": 1, "b": 2}, channels={"C0TEAM": {"b": 3}})
    assert (settings.args_for("C0TEAM"), settings.args_for("C0ELSE")) == ({"a": 1, "b": 3}, {"a": 1, "b": 2})


def test_skills_are_made_listed_and_checked_from_the_command_line(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    app = typer.Typer()
    app.add_typer(skills.app, name="skills")

    def run(line):
        return CliRunner().invoke(app, ["skills", *line.split()])

    assert [run(line).exit_code for line in ("new notes", "new ops --from weekly")] == [0, 0]
    assert 'load("ops")' in (tmp_path / "skills/ops/SKILL.md").read_text()
    assert {skill["name"] for skill in json.loads(run("list --json").stdout)} == {*BUNDLED, "notes", "ops"}
    assert run("check").stdout == "Loaded: 9. Warnings: 0. Errors: 0.\n"
    for line, advice in (("new notes", "exists"), ("new ../X", "such as x"), ("new research", "--from")):
        assert advice in str(run(line).exception)
    (tmp_path / "skills/ops/scripts/git.py").write_text("\ndef (")
    broken = run("check skills/ops")
    assert broken.exit_code == 1 and "git.py:2: error" in broken.stdout
