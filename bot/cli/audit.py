import asyncio
import sys
from datetime import datetime
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from agents.types import SetupError
from bot.cli.options import AsJson, ConfigPath, print_json, set_up
from dayshift_guest.text import clip


def audit(
    person: Annotated[str | None, typer.Option(help="Who asked or decided: an id or a name.")] = None,
    tool: Annotated[str | None, typer.Option(help="A tool, a server or a glob.")] = None,
    since: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The first day.")] = None,
    until: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="The last day.")] = None,
    limit: Annotated[int, typer.Option(min=1, max=10**6, help="How many of the newest.")] = 10_000,
    xlsx: Annotated[Path | None, typer.Option(dir_okay=False, help="Save a spreadsheet here.")] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """List every write, newest first: who asked, who approved, and what became of it."""
    from agents.trace.audit import Audit, Filter
    from agents.types.pauses.rows import count, visible
    from bot.data import open_database
    from bot.traces import audit as words

    settings = set_up(config)
    if xlsx and xlsx.suffix.lower() != ".xlsx":
        raise SetupError("--xlsx takes a file whose name ends in .xlsx, such as audit.xlsx.")
    with open_database(settings) as database:
        names = asyncio.run(Audit(database).names())
        try:
            days = (since.date() if since else None, until.date() if until else None)
            wanted = Filter(_id_of(person, names) if person else None, tool, *days)
        except ValueError as error:
            raise SetupError(str(error)) from None
        writes, is_cut = asyncio.run(Audit(database).find(wanted, ZoneInfo(settings.timezone), limit))
    if xlsx:
        try:
            xlsx.write_bytes(words.spreadsheet(writes, names, settings.timezone, is_cut))
        except OSError as error:
            raise SetupError(f"Cannot write {xlsx}: {error.strerror}. Choose another place.") from None
    if as_json:
        print_json([write.model_dump() | {"time": write.time.isoformat()} for write in writes])
    elif xlsx:
        print(f"Saved {count(len(writes))} in {xlsx}.")
    elif not writes:
        hint = " Someone who has only approved is found by id." if person and person not in names else ""
        print("There are no writes." if wanted == Filter() else f"No write matches.{hint}")
    else:
        for write in writes:
            print(visible(f"{write.time:%Y-%m-%d %H:%M:%S}  {write.tool}  {words.told(write, names)}"))
            before = f"before: {words.before(write)}" if write.before else ""
            for detail in filter(None, [words.arguments(write), before, write.error]):
                print(f"    {visible(clip(detail, 200))}")
    if is_cut:
        print(f"{words.cut_short(limit)} Or raise --limit.", file=sys.stderr)


def _id_of(person: str, names: dict[str, str]) -> str:
    """Raises ValueError if the name is shared."""
    found = [id for id, name in names.items() if name.casefold() == person.removeprefix("@").casefold()]
    if len(found) > 1 and person not in names:
        raise ValueError(f"Several people are called {person}. Give one of their ids: {', '.join(found)}.")
    return found[0] if found and person not in names else person
