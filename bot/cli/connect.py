import os
import shutil
from typing import Annotated

import typer

from agents.types import SetupError
from bot.cli.options import ConfigPath, set_up


def connect(
    name: Annotated[str | None, typer.Argument(help="Without one, list the known servers.")] = None,
    config: ConfigPath = None,
) -> None:
    """Add a known MCP server, with its read rules, or a database to dayshift.yaml."""
    from bot.config import config_file
    from bot.setup import presets
    from bot.setup.config_edit import add_server

    known = presets.known()
    listing = "\n".join(f"  {each:10} {preset.about}" for each, preset in known.items())
    if name is None:
        print(f"`dayshift connect NAME` adds one of these:\n{listing}")
        return
    if (name := name.lower()) not in known:
        raise SetupError(
            f"{name} is not a known server. Add it under `mcpServers`, or choose from:\n{listing}"
        )
    path = config_file(config)
    if path.exists():
        set_up(path)  # A mistake that is there already gets its line and its fix.
    preset = known[name]
    if add_server(path, name, preset):
        print(f"Added {name} to {path}. {preset.note}")
    else:
        print(f"{path} has a server or database called {name} already, so it is unchanged.")
    set_up(path)
    steps = preset.missing(os.environ)
    if (program := preset.server.get("command")) and not shutil.which(program):
        steps.append(f"Install {program}, which starts this server.")
    if "oauth" in preset.server:
        if not os.environ.get("DAYSHIFT_SECRET_KEY"):
            steps.append("In .env, set DAYSHIFT_SECRET_KEY to what `openssl rand -hex 32` prints.")
        steps.append(f"Run `dayshift login {name}`.")
    print("\nNext:", *steps, "Run `dayshift doctor`, then restart `dayshift serve`.", sep="\n- ")
