import asyncio
import json
import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from agents.types import Caller, Json, Request, SetupError, ToolError
from bot.cli.options import AsJson, ConfigPath, set_up

if TYPE_CHECKING:
    from agents.toolbox.catalogue import Entry
    from agents.toolbox.gate import Gate
    from bot.config import Config

app = typer.Typer(help="Look at the tools, and try them.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="As server.tool.")]


@app.command("list")
def list_tools(context: typer.Context, as_json: AsJson = False, config: ConfigPath = None) -> None:
    """List every tool. Exits with 1 if a server is down."""
    sys.exit(asyncio.run(_list(set_up(context, config), as_json)))


@app.command()
def show(context: typer.Context, name: Name, as_json: AsJson = False, config: ConfigPath = None) -> None:
    """Show how code calls a tool."""
    asyncio.run(_show(set_up(context, config), name, as_json))


@app.command()
def call(
    context: typer.Context,
    name: Name,
    arguments: Annotated[
        list[str] | None, typer.Argument(help="One JSON object, or key=value pairs.")
    ] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Call a tool that only reads, and print its result."""
    sys.exit(asyncio.run(_call(set_up(context, config), name, arguments or [], as_json)))


@asynccontextmanager
async def _gate(config: "Config") -> "AsyncIterator[Gate]":
    from bot.app import open_tools
    from bot.data import open_database

    with open_database(config) as database:
        async with open_tools(config, database, uuid.uuid4().hex) as tools:
            yield tools.gate
            await tools.gate.trace.flush()


async def _find(gate: "Gate", name: str) -> "Entry":
    try:
        return await gate.catalogue.resolve(name)
    except ToolError as error:
        raise SetupError(str(error)) from None


def _facts(entry: "Entry") -> dict[str, Json]:
    return {
        "name": entry.name,
        "effect": entry.effect,
        "description": entry.tool.description,
        "signature": entry.signature,
        "input_schema": entry.tool.input_schema,
    }


async def _list(config: "Config", as_json: bool) -> int:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    async with _gate(config) as gate:
        entries = await gate.catalogue.entries()
        down = {name: toolset.problem for name, toolset in gate.catalogue.toolsets.items() if toolset.problem}
    if as_json:
        print(json.dumps([_facts(entry) for entry in entries], indent=2))
    elif entries:
        table = Table(Column("Tool", no_wrap=True), "Effect", "Does", box=None)
        for entry in entries:
            table.add_row(
                Text(entry.name), entry.effect, Text(entry.tool.description.partition("\n")[0][:120])
            )
        Console().print(table)
    if not (as_json or config.mcpServers):
        print("\nTo add your own tools, name a server under `mcpServers` in dayshift.yaml.")
    for name, problem in down.items():
        print(f"{name} is down: {problem}", file=sys.stderr)
    return 1 if down else 0


async def _show(config: "Config", name: str, as_json: bool) -> None:
    async with _gate(config) as gate:
        entry = await _find(gate, name)
    stub = entry.stub
    text = (
        f"{entry.name} ({entry.effect})\n\nfrom tools.{stub.module} import {stub.function}\n{entry.signature}"
    )
    print(json.dumps(_facts(entry), indent=2) if as_json else f"{text}\n\n{stub.doc}")


async def _call(config: "Config", name: str, words: list[str], as_json: bool) -> int:
    from agents.toolbox.cell_calls import CellCalls

    here = {"user": "terminal", "channel": "terminal"}
    id = uuid.uuid4().hex[:12]
    request = Request.model_validate({"id": id, "thread": id, "view": "terminal", **here})
    caller = Caller.of(request).model_copy(update={"via": "direct", "writes": "refuse"})
    async with _gate(config) as gate:
        await gate.links.heard(request.thread, " ".join(words))
        entry = await _find(gate, name)
        try:
            result = await CellCalls(gate, caller, id).call(name, _arguments(entry, words))
        except ToolError as error:
            advice = " Use `dayshift ask`, which asks for approval. If it only reads, give it `effect: read`."
            print(f"{error}{advice if entry.effect == 'write' else ''}", file=sys.stderr)
            return 1
    print(
        result
        if isinstance(result, str) and not as_json
        else json.dumps(result, indent=2, ensure_ascii=False)
    )
    return 0


def _arguments(entry: "Entry", words: list[str]) -> dict[str, Json]:
    if len(words) == 1 and isinstance(whole := _json_or_text(words[0]), dict):
        return whole
    if not all("=" in word and not word.startswith("{") for word in words):
        raise SetupError("""Give the arguments as key=value pairs, or as one JSON object: '{"days": 5}'.""")
    texts = {parameter.key for parameter in entry.stub.parameters if parameter.annotation.startswith("str")}
    pairs = (word.split("=", 1) for word in words)
    return {key: value if key in texts else _json_or_text(value) for key, value in pairs}


def _json_or_text(text: str) -> Json:
    try:
        return json.loads(text)
    except ValueError:
        return text
