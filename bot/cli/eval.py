import asyncio
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agents.types import Json, SetupError, dollars
from bot.cli.options import AsJson, ConfigPath, print_json, set_up

if TYPE_CHECKING:
    from bot.evals.runner import Result


def evaluate(
    file: Annotated[Path | None, typer.Argument(help="A YAML file of cases.")] = None,
    sample: Annotated[
        bool, typer.Option("--sample", help="Use the sample server and, with no file, the bundled cases.")
    ] = False,
    only: Annotated[str, typer.Option(help="A glob over the cases' names.", show_default=False)] = "*",
    as_json: AsJson = False,
    config: ConfigPath = None,
) -> None:
    """Try a set of cases on the configured model, with no write sent. Exits with 1 if any fails."""
    if not (file or sample):
        raise SetupError("Name a file of cases, or try the bundled ones with `dayshift eval --sample`.")
    settings = set_up(config)
    from bot.evals import cases

    chosen = cases.read(file or cases.SAMPLE, only)
    from bot.evals import runner

    results = asyncio.run(
        runner.evaluate(runner.on_sample_server(settings) if sample else settings, chosen, _tell)
    )
    if as_json:
        print_json(list(map(_facts, results)))
    else:
        _table(results)
    sys.exit(1 if any(result.problems for result in results) else 0)


def _tell(result: "Result") -> None:
    print(f"· {result.name} {'failed' if result.problems else 'passed'}", file=sys.stderr)


def _facts(result: "Result") -> dict[str, Json]:
    return result.model_dump(exclude={"cost"}) | {
        "passed": not result.problems,
        "cost_usd": result.cost / 1e6,
    }


def _table(results: "list[Result]") -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    from bot.terminal.view import CONTROL

    table = Table(
        Column("Case", overflow="fold"), "Result", "Cost", "Time", Column("Run", no_wrap=True), box=None
    )
    for result in results:
        verdict = Text("FAILED", style="red") if result.problems else Text("passed", style="green")
        table.add_row(
            Text(result.name), verdict, dollars(result.cost), f"{result.seconds:.0f}s", result.run_id
        )
    Console().print(table)
    failures = [result for result in results if result.problems]
    for result in failures:
        print(CONTROL.sub("", "\n- ".join([f"\n{result.name}", *result.problems])))
    cost = dollars(sum(result.cost for result in results))
    advice = " `dayshift runs show RUN` shows what a case did." if failures else ""
    print(f"\n{len(results) - len(failures)} of {len(results)} passed, for {cost}.{advice}")
