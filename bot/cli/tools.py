import json
import sys
import uuid
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from agents.types import Caller, Json, SetupError, ToolError
from bot.cli.options import AsJson, ConfigPath, in_event_loop, print_json, print_table, set_up
from bot.names import TERMINAL

if TYPE_CHECKING:
    from agents.toolbox.catalogue import Entry
    from agents.toolbox.gate import Gate
    from bot.config import Config

app = typer.Typer(help="Look at the tools, and try them.", no_args_is_help=True)
Name = Annotated[str, typer.Argument(help="As server.tool.")]
Words = Annotated[list[str] | None, typer.Argument(help="One JSON object, or key=value pairs.")]


@app.command("list")
@in_event_loop
async def list_tools(as_json: AsJson = False, config: ConfigPath = None) -> None:
    """List every tool. Exits with 1 if a server is down."""
    from agents.toolbox.sources import SECTIONS

    settings = set_up(config)
    async with _gate(settings) as gate:
        entries = await gate.catalogue.entries()
        down = {name: toolset.problem for name, toolset in gate.catalogue.toolsets.items() if toolset.problem}
    if as_json:
        print_json([_facts(entry) for entry in entries])
    elif entries:
        rows = ([e.name, e.effect, e.tool.description.partition("\n")[0][:120]] for e in entries)
        print_table(["Tool", "Effect", "Does"], rows)
    if not (as_json or settings.toolsets()):
        print(f"\nTo add your own tools, make an entry under {SECTIONS} in dayshift.yaml.")
    for name, problem in down.items():
        print(f"{name} is down: {problem}", file=sys.stderr)
    sys.exit(1 if down else 0)


@app.command()
@in_event_loop
async def show(name: Name, as_json: AsJson = False, config: ConfigPath = None) -> None:
    """Show how code calls a tool."""
    async with _gate(set_up(config)) as gate:
        entry = await _find(gate, name)
    if as_json:
        print_json(_facts(entry))
    else:
        usage = f"from tools.{entry.stub.module} import {entry.stub.function}\n{entry.signature}"
        print(f"{entry.name} ({entry.effect})", usage, entry.stub.doc, sep="\n\n")


@app.command()
@in_event_loop
async def call(
    name: Name,
    arguments: Words = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Call a tool that only reads, and print its result."""
    from agents.toolbox.cell_calls import CellCalls

    id, words = uuid.uuid4().hex[:12], arguments or []
    caller = Caller(run_id=id, thread=id, user=TERMINAL, channel=TERMINAL, via="direct", writes="refuse")
    async with _gate(set_up(config)) as gate:
        await gate.links.trust(caller.thread, " ".join(words))
        entry = await _find(gate, name)
        calls = CellCalls(gate, caller, id)
        try:
            result = await calls.call(name, parse_arguments(entry, words))
        except ToolError as error:
            advice = " Use `dayshift ask`, which asks for approval. If it only reads, give it `effect: read`."
            sys.exit(f"{error}{advice if entry.effect == 'write' and not calls.called else ''}")
    is_text = isinstance(result, str) and not as_json
    print(result if is_text else json.dumps(result, indent=2, ensure_ascii=False))
    for cut in calls.extra_content.cuts:
        print(cut.missing, file=sys.stderr)


@asynccontextmanager
async def _gate(config: "Config") -> "AsyncIterator[Gate]":
    from bot.data import open_database
    from bot.toolbox import open_tools

    with open_database(config) as database:
        async with open_tools(config, database, uuid.uuid4().hex) as tools:
            try:
                yield tools.gate
            finally:
                await tools.trace.flush()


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


def parse_arguments(entry: "Entry", words: list[str]) -> dict[str, Json]:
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
