import asyncio
import sys
from pathlib import Path
from typing import Annotated

import typer

from agents.types import SetupError
from bot.cli.options import AsJson, ConfigPath, set_up


def ask(
    text: Annotated[
        str | None, typer.Argument(help="The request. Without one, start a conversation.")
    ] = None,
    file: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A file to attach. May be repeated."),
    ] = None,
    thread: Annotated[
        str | None, typer.Option(help="A name for a conversation to keep and come back to.")
    ] = None,
    plan: Annotated[bool, typer.Option("--plan", help="Approve a plan before any code runs.")] = False,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Ask in the terminal, with no Slack. Exits with 0 only when the run is done.

    With --json nothing is asked of you. A run that needs a decision stops there
    and exits with 1: `status` is needs_approval or over_budget, and `answer`
    says what waited. None of that is sent. To approve it, ask again without
    --json.
    """
    if (text is None and as_json) or (text is not None and not text.strip()):
        raise SetupError('Give a request, as in: dayshift ask "Total by city" --file sales.csv')
    settings = set_up(config)
    from bot.terminal.session import converse

    sys.exit(asyncio.run(converse(settings, text, file or [], thread, plan=plan, as_json=as_json)))
