"""A corrected run as a case: its request, and what set the corrected answer apart from the wrong one."""

import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

import yaml

from agents.trace.account import Account
from agents.trace.archive import Archive
from agents.trace.corrections import Correction, Corrections
from agents.types import Json, SetupError
from bot.config import Config
from bot.evals import cases, judge
from bot.terminal import replay
from bot.yaml_file import read_text

MAX_FACTS = 3
NOT_EXPECTED = ("memory.", "skills.", "schedules.", "slack.")
"""Tools that teach, and those that an eval does not have."""


async def export(config: Config, archive: Archive, wanted: str | None, file: Path | None) -> None:
    """Print the case, or add it to `file`. What needs a person's eye goes to stderr."""
    linked = chain(await Corrections(archive.database).recent(), wanted)
    first, again = await archive.account(linked[0].run_id), await archive.account(linked[-1].id)
    made = case(linked, again, await archive.answer(linked[-1].id))
    advice = ["Check its `facts` against what is true: they are guessed from the corrected answer."]
    if "facts" not in made:
        advice = ["The corrected answer has no new figure. Add `facts`: words that a right answer holds."]
    if first is None:
        advice.append("The run itself was pruned. Add any files that it read as `files`.")
    elif await archive.before(first.request):
        advice.append("It was a follow-up. Reword `request` so that it stands alone.")
    if file is None:
        print(f"cases:\n{_entry(made, linked, '  ')}", end="")
        advice.append("If it read uploads, `--to FILE` copies them too.")
    else:
        before = read_text(file) if file.exists() else ""
        if before.strip() and any(each.name == made["name"] for each in cases.read(file)):
            raise SetupError(f"{file} has the case {made['name']} already.")
        if first:
            copies, problems = await replay.copy_inputs(
                config, archive, first.request, file.parent / made["name"]
            )
            made |= (
                {"files": [f"{made['name']}/{copy.name}".replace("${", "$${") for copy in copies]}
                if copies
                else {}
            )
            advice += problems
        _append(file, before if before.strip() else "cases:", made, linked)
        print(f"Added {made['name']} to {file}. Run it with `dayshift eval {file}`.")
    print(*advice, sep="\n", file=sys.stderr)


def _append(file: Path, before: str, made: dict[str, Json], linked: Sequence[Correction]) -> None:
    """As text, so that the file's comments and layout stay."""
    dashes = (line for line in before.splitlines() if line.lstrip().startswith("-") and line.strip() != "---")
    text = f"{before.rstrip()}\n{_entry(made, linked, next(dashes, '  -').partition('-')[0])}"
    try:
        if yaml.safe_load(text)["cases"][-1] != made:
            raise yaml.YAMLError
        file.write_text(text, "utf-8")
    except yaml.YAMLError:
        raise SetupError(
            f"{file} does not end in a list that I can add to. Leave out --to, and paste."
        ) from None
    except OSError as error:
        raise SetupError(f"{file} cannot be written: {error.strerror}. Check the path.") from None


def _entry(made: dict[str, Json], linked: Sequence[Correction], indent: str) -> str:
    said = ("".join(filter(str.isprintable, " ".join(each.text.split()))) for each in linked)
    comments = [f"# {line}\n" for text in said for line in textwrap.wrap(f"Not right: {text}", 100)]
    return textwrap.indent(
        "".join(comments) + yaml.safe_dump([made], allow_unicode=True, sort_keys=False), indent
    )


def chain(corrections: Sequence[Correction], wanted: str | None) -> list[Correction]:
    """Those of one request, oldest first. `corrections` are newest first, and `wanted` starts an id."""
    found = [each for each in corrections if wanted in (each.run_id, each.id)] or [
        each
        for each in corrections
        if each.run_id.startswith(wanted or "") or each.id.startswith(wanted or "")
    ]
    if not found:
        about = f"Run {wanted} was not corrected" if wanted else "No run has been corrected"
        raise SetupError(f"{about}. `dayshift runs list --corrected` lists those that were.")
    linked = [found[0]]
    while before := next((each for each in corrections if each.id == linked[0].run_id), None):
        linked.insert(0, before)
    while after := next((each for each in corrections if each.run_id == linked[-1].id), None):
        linked.append(after)
    if wanted and (other := next((e for e in found if e.run_id not in {c.run_id for c in linked}), None)):
        raise SetupError(f"{wanted} could be {linked[0].run_id} or {other.run_id}. Give more of the id.")
    return linked


def case(linked: Sequence[Correction], again: Account | None, answer: str) -> dict[str, Json]:
    """`again` is the run that answered the last correction, with its `answer`, unless it was pruned."""
    told = " ".join(each.text for each in linked)
    new = [n for n in _numbers(answer or told) if not any(judge.states(each.answer, n) for each in linked)]
    facts = [number for number in new if judge.states(told, number)] or new
    calls = [call.tool for call in (again.calls if again else []) if not call.error and call.kind == "tool"]
    fields = {
        "name": f"corrected-{linked[0].run_id}",
        "request": linked[0].asked.replace("${", "$${"),  # Or the file's reader would fill in a secret.
        "must_call": sorted({tool for tool in calls if not tool.startswith(NOT_EXPECTED)}),
        "facts": facts[:MAX_FACTS],
    }
    return {key: value for key, value in fields.items() if value}


def _numbers(text: str) -> list[str]:
    found = judge.NUMBER.finditer(judge.DATE.sub(" ", text.replace("*", "")))
    return list(dict.fromkeys(f"{match[1]}{match[2]}{match[3] or ''}" for match in found))
