import asyncio
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated
from zoneinfo import ZoneInfo

import typer

from agents.types import Json, SetupError, dollars
from bot.cli.options import AsJson, ConfigPath, print_json, set_up
from dayshift_guest.text import clip

if TYPE_CHECKING:
    from agents.trace.archive import Archive
    from agents.trace.transcript import Summary, Transcript
    from bot.config import Config

app = typer.Typer(help="See what past runs did, and run their code again.", no_args_is_help=True)
RunId = Annotated[str | None, typer.Argument(help="A run's id, or the start of one. Default: the latest.")]
EXAMPLES = 3
WHERE_ELSE = (
    "See `dayshift runs list`. A demo's runs are kept apart, and only until it ends: use the command that "
    "its Details shows."
)


@app.command("list")
def list_runs(
    failed: Annotated[bool, typer.Option("--failed", help="Only failures, grouped by cause.")] = False,
    corrected: Annotated[bool, typer.Option("--corrected", help="Only those that were not right.")] = False,
    limit: Annotated[
        int | None, typer.Option(min=1, max=10**6, help="How many runs. Default: 20, or 1,000 failures.")
    ] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """List the latest runs."""
    settings = set_up(config)
    if corrected and failed:
        raise SetupError("Give either --failed or --corrected.")
    if corrected:
        return _list_corrections(settings, limit, as_json)
    with _archive(settings) as archive:
        runs = asyncio.run(archive.recent(limit or (1000 if failed else 20), failed=failed))
    zone, causes = ZoneInfo(settings.timezone), dict[str, list["Summary"]]()
    for run in runs:
        causes.setdefault(run.cause or "unknown", []).append(run)
    groups = sorted(causes.items(), key=lambda group: -len(group[1]))
    if as_json and failed:
        print_json([{"cause": cause, "runs": list(map(_facts, like))} for cause, like in groups])
    elif as_json:
        print_json(list(map(_facts, runs)))
    elif not runs:
        print("No run has failed." if failed else "There are no runs yet.")
    elif failed:
        for cause, like in groups:
            print(f"{len(like):,} failed with {cause}\n  Last said: {_brief(like[0].answer or '', 200)}")
            print(*(f"  {row}" for row in _rows(like[:EXAMPLES], zone)), sep="\n")
    else:
        print(*_rows(runs, zone), sep="\n")
    return None


@app.command()
def show(run: RunId = None, as_json: AsJson = False, config: ConfigPath = None) -> None:
    """Show a run's cells, tool calls, subagents, approvals, tokens, cost and time."""
    settings = set_up(config)
    from rich.console import Console
    from rich.markdown import Markdown

    from bot.terminal.view import CONTROL
    from bot.traces.markdown import render

    with _archive(settings) as archive:
        transcript = asyncio.run(_find(archive, run))
    text = CONTROL.sub("", render(transcript, ZoneInfo(settings.timezone)))
    if as_json:
        entries = [{"type": type(e).__name__, **e.model_dump(mode="json")} for e in transcript.entries]
        print_json(_facts(transcript) | {"tokens": dict(transcript.usage), "entries": entries})
    elif sys.stdout.isatty():
        Console().print(Markdown(text, hyperlinks=False))
    else:
        print(text, end="")


@app.command()
def export(
    run: RunId = None,
    script: Annotated[
        Path | None,
        typer.Option(help="Write the run's code to this file instead, with its inputs beside it."),
    ] = None,
    case: Annotated[
        bool, typer.Option("--case", help="Print the run's request as a case for `eval`.")
    ] = False,
    to: Annotated[
        Path | None, typer.Option(dir_okay=False, help="With --case: add it to this file, with its inputs.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Print a run's request and events as JSON Lines, or save it as a script or as a case."""
    from agents import figures

    settings = set_up(config)
    if (case and script) or (to and not case):
        raise SetupError("Give either --script FILE, or --case with or without --to FILE.")
    with _archive(settings) as archive:
        transcript = asyncio.run(_find(archive, run))
        if case:
            from bot.evals.export import export_case

            asyncio.run(export_case(settings, archive, transcript.request, to))
            return
        if script:
            from bot.terminal import replay

            written = asyncio.run(replay.export(settings, archive, transcript, script))
            print(*(f"Wrote {path}" for path in written), sep="\n")
            return
        request = transcript.request.model_dump(mode="json")
        first = {"run_id": request["id"], "at": request["created_at"], "kind": "request", "data": request}
        print(json.dumps(first))
        for event in asyncio.run(archive.events(transcript.request.id)):
            if event.kind not in figures.OWN_KINDS:
                print(json.dumps(event.model_dump(mode="json")))


@app.command("exec")
def execute(
    script: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="A Python file.")],
    file: Annotated[
        list[Path] | None,
        typer.Option(exists=True, dir_okay=False, help="A file for inputs/. May be repeated."),
    ] = None,
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Run a script in the sandbox, with no model. Writes still ask. Exits with 0 only when it is done."""
    settings = set_up(config)
    from bot.terminal import replay

    sys.exit(asyncio.run(replay.execute(settings, script, file or [], as_json=as_json)))


def _list_corrections(config: "Config", limit: int | None, as_json: bool) -> None:
    from agents.trace.corrections import Corrections

    with _archive(config) as archive:
        found = asyncio.run(Corrections(archive.database).recent(limit))
    if as_json:
        print_json([each.model_dump(mode="json") for each in found])
        return
    for each in found:
        time = f"{each.at.astimezone(ZoneInfo(config.timezone)):%b %d %R}"
        print(f"{each.run_id}  {time}  {_brief(each.asked, 60)}\n  {each.user}: {_brief(each.text, 200)}")
    if not found:
        print("No run has been corrected.")


@contextmanager
def _archive(config: "Config") -> "Iterator[Archive]":
    from agents.trace.archive import Archive
    from bot.data import open_database

    with open_database(config) as database:
        yield Archive(database)


async def _find(archive: "Archive", wanted: str | None) -> "Transcript":
    found = await (archive.matching(wanted) if wanted else archive.recent(1))
    if len(found) > 1:
        raise SetupError(
            f"{wanted} could be {', '.join(run.request.id for run in found)}. Give more of the id."
        )
    if not (found and (transcript := await archive.transcript(found[0].request.id))):
        raise SetupError(f"There is no run {wanted}. {WHERE_ELSE}" if wanted else "There are no runs yet.")
    return transcript


def _facts(run: "Summary") -> dict[str, Json]:
    where = run.request.model_dump(mode="json", include={"created_at", "user", "channel", "schedule", "text"})
    ending = run.model_dump(include={"status", "cause", "answer", "seconds"})
    return {"run_id": run.request.id, **where, **ending, "cost_usd": run.cost / 1e6}


def _rows(runs: "list[Summary]", zone: ZoneInfo) -> list[str]:
    rows = [
        (
            run.request.id,
            f"{run.request.created_at.astimezone(zone):%b %d %R}",
            run.status,
            dollars(run.cost),
            _brief(run.request.schedule or run.request.user_name or run.request.user, 20),
            _brief(run.asked, 60),
        )
        for run in runs
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]


def _brief(text: str, width: int) -> str:
    return clip("".join(filter(str.isprintable, " ".join(text.replace("```", "").split()))), width)
