"""A server on the MCP SDK with resources, and a tool that links to one."""

from mcp.server.mcpserver import MCPServer
from mcp_types import ResourceLink

server = MCPServer("library")
server.resource("docs://prices", name="prices")(lambda: '{"tea": 1.10}')
server.resource("docs://logo", name="logo", mime_type="image/png")(lambda: b"\x89PNG")


@server.resource("docs://pages/{title}")
def page(title: str) -> str:
    return f"All about {title}"


@server.tool(structured_output=False)
def find(title: str) -> ResourceLink:
    return ResourceLink(name=title, uri=f"docs://pages/{title}")


if __name__ == "__main__":
    server.run()
