"""What a server says of itself and its tools."""

from collections.abc import Callable

import mcp_types
from mcp import Client
from mcp.shared.exceptions import MCPError

from agents.toolbox.mcp import resources
from agents.toolbox.mcp.results import to_tool, wraps_blocks
from agents.toolbox.settings import McpServerSettings
from agents.types import Tool, ToolError

MAX_PAGES = 1000
WRAPPED = (
    "Its results come wrapped in a list of blocks. Give it `unwrap: true`, "
    "then check the routines that call it"
)


async def list_tools(
    client: Client, settings: McpServerSettings, on_flaw: Callable[[str], None]
) -> tuple[Tool, ...]:
    # A tool of the server's own takes the place of one with its name.
    tools = {tool.name: tool for tool in resources.TOOLS if settings.resources}
    cursor, wrapped = None, False
    for _ in range(MAX_PAGES):
        try:
            page = await client.list_tools(cursor=cursor)
        except MCPError as error:
            if not (settings.resources and error.code == mcp_types.METHOD_NOT_FOUND):
                raise
            break
        tools |= {tool.name: to_tool(tool, settings.unwrap) for tool in page.tools}
        wrapped |= any(map(wraps_blocks, page.tools))
        if not (cursor := page.next_cursor):
            break
    else:
        raise ToolError(f"its list of tools has more than {MAX_PAGES:,} pages")
    if wrapped and not settings.unwrap:
        on_flaw(WRAPPED)
    return tuple(tools.values())


def summary_of(client: Client) -> str:
    info = client.server_info
    described = info and (info.description or info.title)
    lines = (described or client.instructions or "").strip().splitlines()
    return lines[0].lstrip("# ")[:200] if lines else ""
