"""Dayshift's MCP client, for `conformance client --command`. The suite appends its server's URL."""

import asyncio
import json
import os
import secrets
import sys
import tempfile
from contextlib import closing

import httpx2

from agents.store.database import Database
from agents.toolbox.mcp import McpToolset
from agents.toolbox.mcp.sign_in import SHARED, SignedOut, SignIn, SignInError
from agents.toolbox.settings import McpServerSettings, OAuthSettings
from agents.types import Caller, ToolError

SCENARIO = os.environ.get("MCP_CONFORMANCE_SCENARIO", "")
SIGN_INS = 3
CALLER = Caller(run_id="conformance", user="terminal", channel="terminal")
EXAMPLES = {"string": "a", "number": 2, "integer": 2, "boolean": True}


def example(schema):
    return {
        key: EXAMPLES.get(str(schema["properties"][key].get("type"))) for key in schema.get("required", [])
    }


async def configure(url, context, database):
    """The `oauth` section that an operator would write."""
    oauth = {key: context[key] for key in ("client_id", "client_secret") if key in context}
    if oauth:
        found = await SignIn("server", url, OAuthSettings(), database).auth(SHARED).discover()
        oauth["issuer"] = context.get("issuer") or found.authorization_server.issuer
    if "client-credentials" in SCENARIO:
        oauth["grant"] = "client_credentials"
    if "cimd" in SCENARIO:
        oauth["client_metadata_url"] = "https://conformance-test.local/client-metadata.json"
    return OAuthSettings(**oauth)


async def main(url):
    context = json.loads(os.environ.get("MCP_CONFORMANCE_CONTEXT", "{}"))
    if not SCENARIO.startswith("auth/"):
        return await use(url, context, None)
    os.environ["DAYSHIFT_SECRET_KEY"] = secrets.token_hex(32)
    with tempfile.TemporaryDirectory() as folder, closing(Database(f"sqlite:///{folder}/db")) as database:
        database.migrate()
        sign_in = SignIn("server", url, await configure(url, context, database), database)
        for _ in range(SIGN_INS):
            try:
                return await use(url, context, sign_in)
            except SignedOut as error:
                print(error)
            try:  # As `dayshift login` does. The suite's own server consents at once.
                async with httpx2.AsyncClient() as browser:
                    page = await browser.get(await sign_in.link(SHARED, "terminal"))
                await sign_in.finish(SHARED, "terminal", page.headers["location"])
            except SignInError as error:
                return str(error)
    return "It still wants a sign-in."


async def use(url, context, sign_in):
    async with McpToolset("server", McpServerSettings(url=url, timeout_seconds=15), sign_in) as server:
        tools = await server.list()
        if server.needs_sign_in:
            raise SignedOut(server.problem)
        if server.problem:
            return server.problem
        calls = [{"name": tool.name, "arguments": example(tool.input_schema)} for tool in tools]
        if "json_schema_echo" in (schemas := {tool.name: tool.input_schema for tool in tools}):
            schema = schemas["json_schema_2020_12_tool"]
            calls = [{"name": "json_schema_echo", "arguments": {"schema": schema}}]
        for call in context.get("toolCalls", calls):
            try:
                print(await server.call(call["name"], call["arguments"], CALLER))
            except SignedOut:
                raise
            except ToolError as error:
                print(error)
    return 0


if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[-1])))
