"""What is odd about an MCP server that works."""

from collections.abc import Iterator, Mapping

from agents.toolbox.mcp import McpToolset
from agents.types import Toolset
from bot.setup.findings import Finding, warning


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
