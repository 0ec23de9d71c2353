"""What a runbook's source and a person's words are read as."""

import pytest

from agents.runbooks import words
from agents.runbooks.library import on_disk
from agents.runbooks.parameters import WrongArgument
from agents.runbooks.runbook import Runbook
from agents.runbooks.signature import BadSignature

EVERY_TYPE = '''\
import datetime, enum, typing
from decimal import Decimal
from typing import Annotated, Literal, Optional

Env = Literal["staging", "prod"]
USUAL = 3

class Size(enum.Enum):
    SMALL = "s"
    LARGE = "l"

async def main(
    env: Env, /, note="", count: int = USUAL, ratio=0.5, force=False, *, price: Optional[Decimal] = None,
    day: datetime.date = datetime.date.today(), at: datetime.datetime | None = None, size: Size = Size.SMALL,
    hosts: list[str] = [], ports: Annotated[typing.List[int], "Which to open"] = [80, 443],
):
    """Deploy it,
    with care.

    Args:
        env (str): Where to.
    """
    return [env, note, count, ratio, force, price, day, at, size, hosts, ports]

if __name__ == "__main__":
    main()
'''
DEPLOY = Runbook.read("deploy", EVERY_TYPE)


def test_the_signature_gives_the_usage_and_the_docstring_the_help():
    assert DEPLOY.usage == (
        "deploy env=staging|prod [note=TEXT] [count=3] [ratio=0.5] [force=no] [price=DECIMAL] "
        "[day=DATE] [at=DATETIME] [size=s|l] [hosts=TEXT,…] [ports=80,443]"
    )
    assert DEPLOY.description == "Deploy it, with care."
    assert {each.name: each.help for each in DEPLOY.parameters if each.help} == {
        "env": "Where to.",
        "ports": "Which to open",
    }


async def test_arguments_arrive_as_values_of_their_types_and_are_never_code(bot, runbook):
    runbook("deploy", EVERY_TYPE)
    said = (
        """run deploy ENV=Prod note=“'); import os # a=b” count=007 force=Yes price=0.10 day=2026-03-01 """
        "at=2026-03-01T09:00Z size=l hosts=a, b ports=[1,2]"
    )
    assert (await bot.ask(said)).answer == (
        """['prod', "'); import os # a=b", 7, 0.5, True, Decimal('0.10'), datetime.date(2026, 3, 1), """
        "datetime.datetime(2026, 3, 1, 9, 0, tzinfo=datetime.timezone.utc), <Size.LARGE: 'l'>, ['a', 'b'], [1, 2]]"
    )


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("a=1 b=two words c='x y'", {"a": "1", "b": "two words", "c": "x y"}),
        ("a = 1,  b= 2\nc=`3`", {"a": "1", "b": "2", "c": "3"}),
        ("--dry-run=yes a= b=", {"dry-run": "yes", "a": "", "b": ""}),
        (
            "url=https://x.example/?q=1&r=2 why=it's 'fine' now",
            {"url": "https://x.example/?q=1&r=2", "why": "it's 'fine' now"},
        ),
        ('q="a=1 b=2" to=#ops (C0OPS)', {"q": "a=1 b=2", "to": "#ops"}),
        ("selector=app=web\u00a0n=2", {"selector": "app=web", "n": "2"}),
    ],
)
def test_words_as_people_type_them(typed, meant):
    assert words.pairs(typed) == meant


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("env=production", "`env` cannot be `production`. Give one of: staging, prod."),
        ("env=prod cuont=2", "no parameter `cuont`. Did you mean `count`?"),
        ("env=prod count=1,000", "Give a whole number"),
        ("env=prod ratio=nan", "Give a number"),
        ("env=prod day=03/01/2026", "Give a date, such as 2026-03-01"),
        ("env=prod force=maybe", "Give yes or no"),
        ("env=prod Env=staging", "`env` is given twice"),
        ("prod", "Write each argument as key=value"),
        ("count=2", "`deploy` needs `env` (one of: staging, prod)"),
        ("env=prod note=" + "x" * 3001, "3,000 characters"),
        ("env=prod hosts=" + "x," * 101, "100 items"),
        ("env=prod note=" + " " * 40_000 + "x", "40,000 characters"),
    ],
    ids=lambda value: value[:20],
)
def test_a_wrong_argument_is_refused_with_what_to_give(typed, said):
    with pytest.raises(WrongArgument) as refusal:
        DEPLOY.call(words.pairs(typed))
    assert said in str(refusal.value)


def test_a_number_from_yaml_is_not_taken_for_text():
    with pytest.raises(WrongArgument, match="put its value in quotes"):
        DEPLOY.call({"env": "prod", "note": 1.10})


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("def main(:\n  pass", "Line 1: this is not valid Python"),
        ("def main(**more): pass", "name each parameter"),
        ("\ndef main(x: dict): pass", "Line 2: `x` has a type that nobody could type in"),
        ("A = B\nB = A\ndef main(x: A): pass", "`x` has a type"),
        ("def main(x: Literal[names()]): pass", "write out the choices"),
        ("def main(): pass\nasyncio.run(main())", "Line 2: remove this call"),
        ("", "1 to 60,000 characters"),
    ],
)
def test_a_signature_that_makes_no_form_names_its_line(source, said):
    with pytest.raises(BadSignature, match=said):
        Runbook.read("x", source)


def test_files_as_people_save_them_and_one_bad_file_costs_only_itself(tmp_path):
    source = 'def main(city="Zürich"):\n    """Größe."""\n'
    for name, encoding in {
        "Plain_One": "utf-8",
        "bom": "utf-8-sig",
        "wide": "utf-16",
        "old": "cp1252",
    }.items():
        (tmp_path / f"{name}.py").write_bytes(source.replace("\n", "\r\n").encode(encoding))
    for ignored in ("_helpers.py", ".#bom.py", "notes.txt"):
        (tmp_path / ignored).write_text("(")
    found = on_disk(tmp_path)
    assert found.pop("old") == "old.py: This is not UTF-8 text. Save the file as UTF-8."
    assert {name: each.script for name, each in found.items()} == dict.fromkeys(
        ["plain-one", "bom", "wide"], source
    )


@pytest.mark.parametrize(
    ("parameter", "shown"),
    [
        ("at: date = date(2026, 12, 1)", "2026-12-01"),
        ("at: date = dt.date.fromisoformat('2026-12-01')", "2026-12-01"),
        ("at: datetime = datetime(2026, 12, 1, 9)", "2026-12-01T09:00:00"),
        ("at: Decimal = Decimal('2.50')", "2.50"),
    ],
)
def test_a_default_is_shown_as_it_can_be_typed(parameter, shown):
    runbook = Runbook.read("x", f"def main({parameter}): pass")
    assert runbook.usage == f"x [at={shown}]" and runbook.call({"at": shown}).values == {"at": shown}


def test_a_line_of_spaces_ends_the_description_as_an_empty_one_does():
    source = 'def main():\n    """Restart it.\n       \n    Only in the daytime.\n    """'
    assert Runbook.read("restart", source).description == "Restart it."
