import sys
from pathlib import Path

import pytest

from agents.toolbox.catalogue import Catalogue
from agents.toolbox.mcp import resources
from agents.toolbox.mcp.settings import McpServerSettings
from agents.toolbox.mcp.toolset import McpToolset
from agents.types import Caller, ToolError

SERVER = {"command": sys.executable, "args": [str(Path(__file__).with_name("resource_server.py"))]}


@pytest.mark.slow
async def test_code_lists_resources_reads_them_and_follows_a_link(monkeypatch):
    async with McpToolset("docs", McpServerSettings(**SERVER, resources=True)) as server:

        async def call(name, **arguments):
            return await server.call(name, arguments, Caller(run_id="r", user="ana", channel="general"))

        listed = [each.get("uri") or each["uri_template"] for each in await call("list_resources")]
        assert listed == ["docs://prices", "docs://logo", "docs://pages/{title}"]
        assert await call("read_resource", uri="docs://prices") == '{"tea": 1.10}'
        assert (await call("read_resource", uri="docs://logo"))["blob"] == "iVBORw=="
        link = await call("find", title="tea")
        assert await call("read_resource", uri=link["uri"]) == "All about tea"
        effects = {entry.tool.name: entry.effect for entry in await Catalogue({"docs": server}, {}).entries()}
        assert effects == {"find": "write", "list_resources": "read", "read_resource": "read"}

        with pytest.raises(ToolError, match=r"was refused.*docs://none"):
            await call("read_resource", uri="docs://none")
        with pytest.raises(ToolError, match=r"pass its \['uri'\]"):
            await call("read_resource", uri=link)
        monkeypatch.setattr(resources, "MAX_LISTED", 1)
        with pytest.raises(ToolError, match="too many to list"):
            await call("list_resources")
