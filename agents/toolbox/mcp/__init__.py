from agents.toolbox.mcp.toolset import McpToolset

__all__ = ["McpToolset"]
