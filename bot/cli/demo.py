import asyncio
import sys

from bot.cli.options import ConfigPath, set_up


def demo(config: ConfigPath = None) -> None:
    """Try the real bot on a local page. Needs no account.

    With --config it runs your own tools, skills and schedules. With no terminal it prints its tour.
    """
    settings = set_up(config)
    from bot.playground.demo import run

    attended = sys.stdin.isatty() and sys.stdout.isatty()
    sys.exit(asyncio.run(run(settings, own=bool(config), attended=attended)))
