"""A server's resources, offered as two tools that only read."""

import mcp_types
from mcp import Client
from mcp.shared.exceptions import MCPError

from agents.types import Json, Tool, ToolError

MAX_LISTED = 10_000
MAX_PAGES = 1000
TOOLS = (
    Tool(
        name="list_resources",
        description="List what read_resource can read. Each has a `name`, and a `uri` or else a "
        "`uri_template` whose {parts} you fill in.",
        input_schema={"type": "object", "properties": {}},
        output_schema={"type": "array", "items": {"type": "object"}},
        read_only=True,
    ),
    Tool(
        name="read_resource",
        description="Read a resource, or follow a tool's resource_link, by its `uri`. Gives text as a str, "
        "bytes as a dict with a base64 `blob`, and several parts as a list of those.",
        input_schema={"type": "object", "properties": {"uri": {"type": "string"}}, "required": ["uri"]},
        read_only=True,
    ),
)


async def call(client: Client, name: str, arguments: dict[str, Json]) -> Json:
    if name == "list_resources":
        return await _list(client)
    if not isinstance(uri := arguments.get("uri"), str):
        raise ToolError(
            "read_resource takes `uri` as a str. Of a link or a listed resource, pass its ['uri']."
        )
    parts = [
        part.text if isinstance(part, mcp_types.TextResourceContents) else _plain(part)
        for part in (await client.read_resource(uri)).contents
    ]
    return parts[0] if len(parts) == 1 else parts


async def _list(client: Client) -> list[Json]:
    found: list[Json] = []
    for method, key in (("list_resources", "resources"), ("list_resource_templates", "resource_templates")):
        cursor = None
        for number in range(1, MAX_PAGES + 1):
            try:
                page = await getattr(client, method)(cursor=cursor)
            except MCPError as error:
                if error.code != mcp_types.METHOD_NOT_FOUND:
                    raise
                break
            found += map(_plain, getattr(page, key))
            if len(found) > MAX_LISTED or number == MAX_PAGES:
                raise ToolError(
                    f"There are over {MAX_LISTED:,} resources or {MAX_PAGES:,} pages of them, which is too "
                    "many to list. Find the `uri` with one of the server's tools."
                )
            if not (cursor := page.next_cursor):
                break
    return found


def _plain(part: Json) -> Json:
    return part.model_dump(mode="json", exclude_none=True, exclude={"annotations", "meta", "icons"})
