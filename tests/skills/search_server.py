"""A search engine that knows one page."""

from mcp.server.mcpserver import MCPServer
from mcp_types import ToolAnnotations

server = MCPServer("search")


@server.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)
def search(query: str) -> str:
    return "https://stripe.example/pricing"


server.run()
