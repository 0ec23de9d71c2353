import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from bot.cli.options import AsJson, ConfigPath, set_up


def run(
    name: Annotated[str | None, typer.Argument(help="The runbook. Without one, list them.")] = None,
    arguments: Annotated[list[str] | None, typer.Argument(help="Each as key=value.")] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A file for inputs/. May be repeated."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Send no write, and skip the waits.")] = False,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Run a runbook in the terminal, with no model. Exits with 0 only when it is done.

    Its cards are put to you here, and the command stays until its waits are over.
    With --json nothing is asked of you: at a card it stops, and exits with 1.
    """
    settings = set_up(config)
    from bot.terminal import runbooks

    if name is None:
        sys.exit(asyncio.run(runbooks.show_all(settings, as_json=as_json)))
    running = runbooks.run(settings, name, arguments or [], file or [], dry_run=dry_run, as_json=as_json)
    sys.exit(asyncio.run(running))
