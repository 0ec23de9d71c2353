"""The `dayshift` command. A command imports its heavy libraries only when it runs."""

import gc
import io
import sys


def main() -> None:
    import typer

    from agents.secrets import redact
    from agents.types import SetupError
    from bot.cli import (
        ask,
        audit,
        connect,
        demo,
        doctor,
        eval,
        init,
        login,
        options,
        rules,
        run,
        runs,
        schedules,
        serve,
        skills,
        spend,
        tools,
    )

    gc.set_threshold(50_000)  # At the default, the start searches all its imports many times.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # The locale may not hold what a run wrote.
    app = typer.Typer(
        help="A Slack bot that answers by writing Python that calls your tools.",
        callback=options.before_command,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for command in (serve.serve, ask.ask, demo.demo, init.init, connect.connect, doctor.doctor, spend.spend):
        app.command()(command)
    app.command()(run.run)
    app.command()(audit.audit)
    app.command()(login.login)
    app.command()(login.logout)
    app.command("eval")(eval.evaluate)
    app.add_typer(tools.app, name="tools")
    app.add_typer(rules.app, name="rules")
    app.add_typer(skills.app, name="skills")
    app.add_typer(runs.app, name="runs")
    app.add_typer(schedules.app, name="schedules")
    try:
        app(prog_name="dayshift")
    except SetupError as error:
        print(redact(str(error)), file=sys.stderr)
        sys.exit(2)
    finally:
        gc.freeze()  # Or the exit searches them too, for about a second.
