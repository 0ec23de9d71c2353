import asyncio
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agents.types import SetupError
from bot.cli.options import AsJson, ConfigPath, print_json, print_table, set_up

if TYPE_CHECKING:
    from agents.skills.skill import Skill

app = typer.Typer(
    help="Look at the skills, check them, start a new one, and export a taught one.", no_args_is_help=True
)

STARTER = """\
---
name: {name}
description: "Say here what this skill does and when to use it: the model chooses by these words."
---

Write the steps as you would for a new colleague: what to fetch, what to work out, and what a good
answer looks like.

In the sandbox, this folder is at `skills/{name}/` and its settings are in `inputs/{name}.json`.
"""


@app.command("list")
def list_skills(as_json: AsJson = False, config: ConfigPath = None) -> None:
    """List every skill on disk. `export` lists those that were taught."""
    from agents.skills.library import Library

    library = Library(set_up(config).skills_dirs)
    if as_json:
        print_json([skill.model_dump(mode="json", exclude={"body"}) for skill in library.all()])
    else:
        rows = (
            [s.name, "bundled" if library.is_bundled(s) else "project", s.description] for s in library.all()
        )
        print_table(["Skill", "From", "Does"], rows)
    for entry in library.skipped():
        print(f"{entry.folder} is skipped. {entry.reason}", file=sys.stderr)


@app.command()
def export(
    name: Annotated[str | None, typer.Argument(help="A taught skill. Default: list those there are.")] = None,
    to: Annotated[
        Path | None, typer.Option(help="The folder to make it in. Default: the project's skills.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Write a taught skill out as a folder, to keep in git."""
    from agents.skills.lessons import Lessons
    from agents.skills.skill import slug
    from agents.skills.taught import write_folder
    from bot.data import open_database

    settings = set_up(config)
    with open_database(settings) as database:
        taught = {lesson.name: lesson.content for lesson in asyncio.run(Lessons(database).current("skill"))}
    known = f"Taught skills: {', '.join(sorted(taught))}." if taught else "No skill has been taught."
    if name is None:
        return print(known)
    if not (content := taught.get(name := slug(name))):
        raise SetupError(f"No skill called {name} was taught. {known if taught else ''}".strip())
    if not (home := to or next(reversed(settings.skills_dirs), None)):
        raise SetupError("`skills_dirs` is empty. Name a folder with --to.")
    if (folder := home / name).exists():
        raise SetupError(f"{folder} exists already. Remove it, or name another folder with --to.")
    try:
        write_folder(name, content, folder)
    except OSError as error:
        raise SetupError(f"Cannot write {folder}: {error.strerror}.") from None
    print(f"Wrote {folder}")
    if any(folder.resolve().is_relative_to(each.resolve()) for each in settings.skills_dirs):
        print("A skill on disk wins, so this copy is now the one in use, and Slack can no longer change it.")
    return None


@app.command()
def check(
    target: Annotated[str | None, typer.Argument(help="A skill's name, or a folder. Default: all.")] = None,
    config: ConfigPath = None,
) -> None:
    """Show what is wrong with skills. Exits with 1 if one cannot be loaded or has a broken script."""
    from agents.skills.library import Library

    dirs = set_up(config).skills_dirs
    path = Path(target).resolve() if target and Path(target).exists() else None
    path = path.parent if path and path.is_file() else path
    library = Library([path] if path else dirs)
    skills, skipped = library.all(), library.skipped()
    if path:
        skills = [skill for skill in skills if skill.folder.is_relative_to(path)]
        if not (skills or skipped):
            raise SetupError(f"There is no SKILL.md in {path}.")
    elif target:
        skipped = [entry for entry in skipped if entry.folder.name == target]
        skills = [] if skipped else [library.get(target)]
    errors = [f"{entry.folder}: error: {entry.reason}" for entry in skipped]
    errors += [error for skill in skills for error in _syntax_errors(skill)]
    warnings = [f"{skill.folder}: warning: {warning}" for skill in skills for warning in skill.warnings]
    total = f"Loaded: {len(skills)}. Warnings: {len(warnings)}. Errors: {len(errors)}."
    print(*warnings, *errors, total, sep="\n")
    sys.exit(1 if errors else 0)


@app.command()
def new(
    name: Annotated[str, typer.Argument(help="Lower-case words with hyphens.")],
    source: Annotated[str | None, typer.Option("--from", help="Start from a copy of this skill.")] = None,
    config: ConfigPath = None,
) -> None:
    """Start a skill in the project's folder of skills."""
    from agents.skills.library import Library
    from agents.skills.skill import slug

    dirs = set_up(config).skills_dirs
    if not name or name != slug(name):
        raise SetupError(f"A name is lower-case words with hyphens, such as {slug(name) or 'sales-report'}.")
    if not dirs:
        raise SetupError("`skills_dirs` is empty. Name a folder there, such as `skills_dirs: [skills]`.")
    if (folder := dirs[-1] / name).exists():
        raise SetupError(f"{folder} exists already. Edit it, or choose another name.")
    library = Library(dirs)
    original = library.get(source) if source else None
    if not original and any(skill.name == name for skill in library.all()):
        raise SetupError(f"There is a skill called {name}. To override it with a copy, add --from {name}.")
    try:
        if original:
            _copy(original, folder)
        else:
            folder.mkdir(parents=True)
            (folder / "SKILL.md").write_text(STARTER.format(name=name), encoding="utf-8")
    except OSError as error:
        raise SetupError(f"Cannot write {folder}: {error}") from None
    print(f"Edit {folder / 'SKILL.md'}, then run `dayshift skills check {name}`.")


def _copy(skill: "Skill", folder: Path) -> None:
    shutil.copytree(skill.folder, folder, symlinks=True, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    file = next(path for path in folder.iterdir() if path.name.lower() == "skill.md")
    text = (skill.folder / file.name).read_bytes()
    for mention in ("name: {}", "skills/{}/", "inputs/{}.json", 'load("{}")'):
        text = text.replace(mention.format(skill.name).encode(), mention.format(folder.name).encode())
    file.unlink()  # it may be a link to the original
    (folder / "SKILL.md").write_bytes(text)


def _syntax_errors(skill: "Skill") -> Iterator[str]:
    import jinja2

    for file in sorted(path for path in skill.folder.rglob("*") if path.is_file()):
        try:
            if file.suffix == ".py":
                compile(file.read_bytes(), file, "exec")
            elif file.suffix == ".j2":
                jinja2.Environment().parse(file.read_text(encoding="utf-8", errors="replace"))
        except (SyntaxError, jinja2.TemplateSyntaxError) as error:
            yield f"{file}:{error.lineno}: error: {error.args[0]}"
