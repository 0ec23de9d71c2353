"""What is odd about an MCP server that works, and who is signed in to it."""

from collections.abc import AsyncIterator, Iterator, Mapping

from agents.toolbox.mcp import McpToolset, PersonalToolset
from agents.toolbox.mcp.sign_in import SignIn
from agents.toolbox.sign_ins import SHARED, STATES, SignInError
from agents.types import Toolset
from bot.setup.findings import Finding, failed, ok, warning


def examine(toolsets: Mapping[str, Toolset]) -> Iterator[Finding]:
    for name, server in toolsets.items():
        if not isinstance(server, McpToolset):
            continue
        for flaw in server.flaws:
            yield warning(f"tools: {name}", f"{flaw}.")
        if (cwd := server.settings.cwd) and (cwd / ".env").is_file():
            yield warning(
                f"tools: {name}",
                f"It starts beside {cwd / '.env'}, and many servers load that file, secrets and all.\n"
                f"Set `mcpServers.{name}.cwd` to another folder, and pass what it needs in `env`.",
            )


async def sign_ins(toolsets: Mapping[str, Toolset]) -> AsyncIterator[Finding]:
    for name, server in toolsets.items():
        if isinstance(server, McpToolset | PersonalToolset) and server.sign_in:
            await server.list()  # Connecting is what finds a grant revoked.
            try:
                yield await _sign_in(f"sign-in: {name}", server.sign_in)
            except SignInError as error:
                yield failed(f"sign-in: {name}", str(error))


async def _sign_in(check: str, sign_in: SignIn) -> Finding:
    state = await sign_in.state(SHARED)
    if sign_in.is_personal:
        states = [await sign_in.state(owner) for owner in await sign_in.store.owners()]
        return ok(
            check, f"personal, {states.count('authorized')} signed in, {states.count('expired')} lapsed"
        )
    if not sign_in.needs_person:
        return ok(check, "client credentials, so nobody signs in")
    if state == "authorized":
        return ok(check, "shared, signed in")
    return failed(check, f"shared, {STATES[state]}.\nRun `dayshift login {sign_in.name}`.")
