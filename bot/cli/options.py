"""What the commands share."""

import logging
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from bot.config import Config

ConfigPath = Annotated[
    Path | None, typer.Option("--config", help="Default: dayshift.yaml in this folder.", show_default=False)
]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def before_command(context: typer.Context, config: ConfigPath = None) -> None:
    context.obj = config


def set_up(context: typer.Context, path: Path | None, level: int = logging.ERROR) -> "Config":
    """Read the config, which may be named before or after the command, and start the log."""
    from agents import secrets
    from bot import config, credentials, logs

    loaded = config.load(path or context.obj)
    secrets.learn(credentials.find(loaded, os.environ))
    usual = "json" if context.command.name == "serve" and not sys.stderr.isatty() else "text"
    logs.configure(level, as_json=(loaded.operation.log_format or usual) == "json")
    return loaded
