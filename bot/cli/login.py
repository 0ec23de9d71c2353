import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from agents.toolbox.sign_ins import SHARED
from agents.types import SetupError
from bot.cli.options import ConfigPath, in_event_loop, set_up

if TYPE_CHECKING:
    from agents.toolbox.mcp.sign_in import SignIn
    from bot.config import Config

Name = Annotated[str, typer.Argument(help="A server under `mcpServers` that has `oauth`.")]
TERMINAL = "terminal"
STEPS = """1. Open this link in any browser, and sign in:

{link}

2. The browser then shows a page that cannot be reached. Copy that page's whole address."""


@in_event_loop
async def login(name: Name, config: ConfigPath = None) -> None:
    """Sign in to an MCP server: print the link, and read the address that is pasted back."""
    from bot.terminal.questions import read_line

    with _sign_in(set_up(config), name) as sign_in:
        if not sign_in.needs_person:
            raise SetupError(
                f"{name} uses client credentials, so nobody signs in. `dayshift doctor` tries them."
            )
        owner = TERMINAL if sign_in.is_personal else SHARED
        print(STEPS.format(link=await sign_in.link(owner, TERMINAL)), flush=True)
        if not (pasted := await read_line("3. Paste it here: ")):
            raise SetupError(f"\nNo address was pasted. Run `dayshift login {name}` again.")
        await sign_in.finish(owner, TERMINAL, pasted)
    if sign_in.is_personal:
        print(f"Signed in to {name}, for `dayshift ask` only. In Slack, people connect their own.")
    else:
        print(f"Signed in to {name}. A running bot uses it within 30 seconds.")


@in_event_loop
async def logout(
    name: Name,
    user: Annotated[str | None, typer.Option(help="The Slack id of a person to disconnect.")] = None,
    everyone: Annotated[bool, typer.Option("--everyone", help="End every sign-in to this server.")] = False,
    config: ConfigPath = None,
) -> None:
    """End a sign-in to an MCP server, and ask its provider to revoke it."""
    if user and everyone:
        raise SetupError("Give --user or --everyone, not both.")
    with _sign_in(set_up(config), name) as sign_in:
        wanted = user or (TERMINAL if sign_in.is_personal else SHARED)
        owners = [owner for owner in await sign_in.store.owners() if everyone or owner == wanted]
        for owner in owners:
            kept = "" if await sign_in.end(owner) else " The provider confirmed no revocation: check there."
            print(f"Signed out of {name}{'' if owner == SHARED else f', for {owner}'}.{kept}")
    if not owners:
        others = " For other people's, give --user or --everyone." * (sign_in.is_personal and not everyone)
        print(f"There is no such sign-in to {name}.{others}", file=sys.stderr)


@contextmanager
def _sign_in(config: "Config", name: str) -> Iterator["SignIn"]:
    from agents.toolbox.mcp.sign_in import SignIn
    from bot.data import open_database

    if (server := config.mcpServers.get(name)) is None:
        known = ", ".join(each for each, server in config.mcpServers.items() if server.oauth) or "none"
        raise SetupError(f"There is no server {name} under `mcpServers`. Those with `oauth`: {known}.")
    if not (server.oauth and server.url):
        raise SetupError(f"{name} takes no sign-in. With a `url`, give it `oauth: {{identity: shared}}`.")
    with open_database(config) as database:
        yield SignIn(name, server.url, server.oauth, database)
