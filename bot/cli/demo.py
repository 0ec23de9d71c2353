import asyncio
import sys
from typing import Annotated

import typer

from bot.cli.options import ConfigPath, set_up


def demo(
    port: Annotated[
        int | None, typer.Option(min=1, max=65535, help="The page's port. Default: any free one.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Try the real bot on a local page. Needs no account.

    With --config it runs your own tools, skills and schedules. With no terminal and no --port, it
    prints its tour.
    """
    settings = set_up(config)
    from bot.playground.demo import run

    if port is None and sys.stdin.isatty() and sys.stdout.isatty():
        port = 0
    sys.exit(asyncio.run(run(settings, own=bool(config), port=port)))
