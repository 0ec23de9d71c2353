"""The tools for pull requests and issues of GitHub's MCP server, over the items in a JSON file."""

import json
import sys
from pathlib import Path
from typing import Literal

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError

server = MCPServer("github")


def matches(item, term):
    key, _, value = term.partition(":")
    moments = {"merged": item.get("pull_request", {}).get("merged_at"), "closed": item.get("closed_at")}
    if key in moments:
        first, last = value.split("..")
        return bool(moments[key]) and first <= moments[key] <= last
    if key == "repo":
        if value != "acme/shop":
            raise ToolError("failed to search: 422 Validation Failed")
        return True
    kind = "pr" if "pull_request" in item else "issue"
    return {"is": value in (kind, item["state"], moments["merged"] and "merged")}[key]


def add_search(name, kind):
    @server.tool(name=name, structured_output=False)
    def search(
        query: str,
        sort: Literal["created", "updated", "comments"] = "created",
        order: Literal["asc", "desc"] = "desc",
        page: int = 1,
        perPage: int = 30,
    ) -> str:
        if kind == "issue":  # It matches by meaning, and a query of filters alone means nothing.
            return json.dumps({"total_count": 0, "incomplete_results": False})
        if perPage > 100 or page * perPage > 1000:
            raise ToolError("failed to search: 422")
        items = json.loads(Path(sys.argv[1]).read_text())
        found = [item for item in items if all(matches(item, term) for term in f"is:{kind} {query}".split())]
        shown = found[(page - 1) * perPage : page * perPage]
        # Go leaves out an empty list.
        return json.dumps(
            {"total_count": len(found), "incomplete_results": False} | ({"items": shown} if shown else {})
        )


def issues():
    return [item for item in json.loads(Path(sys.argv[1]).read_text()) if "pull_request" not in item]


@server.tool(structured_output=False)
def list_issues(
    owner: str,
    repo: str,
    state: Literal["OPEN", "CLOSED"],
    orderBy: Literal["CREATED_AT", "UPDATED_AT"],
    direction: Literal["ASC", "DESC"],
    since: str = "",
    perPage: int = 30,
    after: str = "0",
) -> str:
    found = [item for item in issues() if item["state"] == state.lower() and item["updated_at"] >= since]
    end = int(after) + min(perPage, 100)
    shown = [
        {key: item[key] for key in ("number", "title", "user", "updated_at")}
        | {"state": state, "labels": [label["name"] for label in item.get("labels", [])]}
        for item in found[int(after) : end]
    ]
    page = {"hasNextPage": end < len(found), "endCursor": str(end)}
    return json.dumps({"issues": shown, "totalCount": len(found), "pageInfo": page})


@server.tool(structured_output=False)
def issue_read(method: Literal["get"], owner: str, repo: str, issue_number: int) -> str:
    return json.dumps(next(item for item in issues() if item["number"] == issue_number))


if __name__ == "__main__":
    add_search("search_pull_requests", "pr")
    add_search("search_issues", "issue")
    server.run()
