"""Dayshift's MCP client, for `conformance client --command`. The suite appends its server's URL."""

import asyncio
import json
import os
import sys

from agents.toolbox.mcp import McpToolset
from agents.toolbox.settings import McpServerSettings
from agents.types import Caller, ToolError

CALLER = Caller(run_id="conformance", user="terminal", channel="terminal")
EXAMPLES = {"string": "a", "number": 2, "integer": 2, "boolean": True}


def example(schema):
    return {
        key: EXAMPLES.get(str(schema["properties"][key].get("type"))) for key in schema.get("required", [])
    }


async def main(url):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    async with McpToolset("server", McpServerSettings(url=url, timeout_seconds=15)) as server:
        tools = await server.list()
        if server.problem:
            return server.problem
        calls = [{"name": tool.name, "arguments": example(tool.input_schema)} for tool in tools]
        if "json_schema_echo" in (schemas := {tool.name: tool.input_schema for tool in tools}):
            schema = schemas["json_schema_2020_12_tool"]
            calls = [{"name": "json_schema_echo", "arguments": {"schema": schema}}]
        for call in context.get("toolCalls", calls):
            try:
                print(await server.call(call["name"], call["arguments"], CALLER))
            except ToolError as error:
                print(error)
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[-1])))
