import uuid
from typing import TYPE_CHECKING, Annotated

import typer

from agents.types import Json, SetupError, ToolError
from bot.cli.options import AsJson, ConfigPath, in_event_loop, print_json, set_up
from bot.cli.tools import Name, Words, parse_arguments

if TYPE_CHECKING:
    from agents.toolbox.catalogue import Catalogue, Entry

app = typer.Typer(help="Look at what the `tools` rules do.", no_args_is_help=True)


@app.command()
@in_event_loop
async def check(
    name: Name,
    arguments: Words = None,
    user: Annotated[str | None, typer.Option(help="The id of the person who asks.")] = None,
    channel: Annotated[str | None, typer.Option(help="The id of the channel that they ask in.")] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Say what would happen to a call, and by which line of the config. Nothing is called."""
    from agents.types.pauses.rows import visible
    from bot.data import open_database
    from bot.setup import slack_only
    from bot.setup.rule_report import Reporter
    from bot.toolbox import open_tools

    settings = set_up(config)
    for flag, id in (("--user", user), ("--channel", channel)):
        if id and id.startswith(("@", "#")):
            raise SetupError(f"{flag} takes an id. Slack shows that of {id} in its profile or details.")
    with open_database(settings) as database:
        async with open_tools(settings, database, uuid.uuid4().hex, slack_only.toolsets(settings)) as tools:
            entry = await _find(tools.gate.catalogue, name)
            given = _as_sent(entry, parse_arguments(entry, arguments or []))
            report = await Reporter(settings, tools.gate, entry, user, channel).report(given)
    if as_json:
        print_json(report.model_dump())
        return
    lines = [f"  {line.where}  {line.key}" for line in report.lines] or [
        "  No rule decides this: it is the default."
    ]
    for line in (report.text, *lines, *report.notes):
        print(visible(line))


async def _find(catalogue: "Catalogue", name: str) -> "Entry":
    """A denied tool too. Of a server that cannot be listed here, only the name is known."""
    for entry in await catalogue.every_entry():
        if name.removeprefix("tools.") in (entry.name, entry.in_code):
            return entry
    try:
        return catalogue.unlisted(name) or await catalogue.resolve(name)
    except ToolError as error:
        raise SetupError(str(error)) from None


def _as_sent(entry: "Entry", given: dict[str, Json]) -> dict[str, Json]:
    """Under the names that are sent, with `body.amount` as a field of `body`."""
    from agents.toolbox.rules import keys_by_name

    sent, keys = {parameter.key for parameter in entry.stub.parameters}, keys_by_name(entry.stub.parameters)
    arguments: dict[str, Json] = {}
    for path, value in given.items():
        first, *rest = [path] if path in sent else path.split(".")
        *outer, last = [keys.get(first, first), *rest]
        holder = arguments
        for key in outer:
            holder = holder.setdefault(key, {})
            if not isinstance(holder, dict):
                raise SetupError(f"`{key}` is given both as a value and as a path. Give it once.")
        holder[last] = value
    return arguments
