"""Lists the runbooks, and runs one, in the terminal."""

import json
import sys
import uuid
from pathlib import Path

from agents.runbooks import words
from agents.runbooks.library import NONE_YET, RunbookLibrary, Runbooks
from agents.runbooks.parameters import WrongArgument
from agents.runbooks.runbook import Runbook
from agents.skills.lessons import Lessons
from agents.store.database import Database
from agents.types import Json, SetupError
from agents.types.audience import Readers
from agents.types.jobs import RunbookCall
from bot.config import Config
from bot.data import open_database
from bot.names import TERMINAL
from bot.running import running
from bot.terminal.session import Session
from bot.terminal.view import TerminalView


async def show_all(config: Config, *, as_json: bool) -> int:
    """Returns the exit code, which is 1 if a file cannot be run."""
    with open_database(config) as database:
        runbooks = await _all(config, database)
    every = runbooks.by_name.values()
    if as_json:
        print(json.dumps([each.model_dump(exclude={"script"}) for each in every], indent=2))
    else:
        print("\n".join(f"{each.usage}\n    {each.description}".strip() for each in every) or NONE_YET)
    for problem in runbooks.problems.values():
        print(problem, file=sys.stderr)
    return int(bool(runbooks.problems))


async def run(
    config: Config, name: str, arguments: list[str], files: list[Path], *, dry_run: bool, as_json: bool
) -> int:
    """Returns the exit code. Raises SetupError for a wrong name or argument."""
    with open_database(config) as database:
        call = _call((await _all(config, database)).get(name), arguments)
        id, view = uuid.uuid4().hex[:12], TerminalView()
        async with running(config, {TERMINAL: view}, database=database) as runs:
            session = Session(runs, view, f"{TERMINAL}-{id}", as_json)
            text = f"run {words.spelled(call)}"
            outcome = await session.ask(text, files, id=id, runbook=call, rehearsal=dry_run)
            if dry_run:
                await session.show_unsent(id)
    return 0 if outcome.status == "done" else 1


async def _all(config: Config, database: Database) -> Runbooks:
    return await RunbookLibrary(config.runbooks_dir, Lessons(database), Readers()).seen_by(None)


def _call(runbook: Runbook, arguments: list[str]) -> RunbookCall:
    """The shell has split the words and taken the quotes off, so each value is just as it came."""
    given: dict[str, Json] = {}
    try:
        for argument in arguments:
            key, equals, value = argument.partition("=")
            if not equals or key in given:
                raise WrongArgument(key, f"Write each argument once, as key=value. `{argument[:60]}` is not.")
            given[key] = value
        return runbook.call(given)
    except WrongArgument as wrong:
        raise SetupError(f"{wrong}\nUsage: dayshift run {runbook.usage}") from None
