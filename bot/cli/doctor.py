import sys

import typer

from bot.cli.options import AsJson, ConfigPath, in_event_loop, print_json, set_up

COLOURS = {"ok": "green", "warning": "yellow", "failed": "red"}


@in_event_loop
async def doctor(as_json: AsJson = False, config: ConfigPath = None) -> None:
    """Check everything, and say how to fix what fails. Makes two tiny, paid calls to each model."""
    settings, findings = set_up(config), []
    from bot.setup.doctor import examine

    async for finding in examine(settings):
        findings.append(finding)
        if not as_json:
            state = typer.style(f"{finding.state:7}", fg=COLOURS[finding.state])
            typer.echo(f"{state}  {finding.check:16} {finding.text}".replace("\n", "\n" + " " * 26))
    failures = sum(finding.state == "failed" for finding in findings)
    if as_json:
        print_json([finding.model_dump() for finding in findings])
    else:
        print(f"\n{failures} to fix." if failures else "\nReady for `dayshift serve`.")
    sys.exit(1 if failures else 0)
