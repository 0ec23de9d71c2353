from typing import Annotated

import typer

from agents.types import SetupError
from bot.cli.options import ConfigPath

SOCKET = "Under Basic Information, make an app-level token with connections:write. That is SLACK_APP_TOKEN."
HTTP = "Under Basic Information, copy SLACK_SIGNING_SECRET. In the config, set `slack: {mode: http}`."
STEPS = """
1. Open this link to create the Slack app:

{link}

2. Install the app to your workspace. Its Bot User OAuth Token is SLACK_BOT_TOKEN.
3. {secret}
4. Put those two and ANTHROPIC_API_KEY in {env}.
5. Run `dayshift doctor`, then `dayshift serve`."""


def init(
    request_url: Annotated[
        str | None, typer.Option(help="For HTTP in place of Socket Mode: the public URL of /slack/events.")
    ] = None,
    config: ConfigPath = None,
) -> None:
    """Write starter files, never overwriting, and print the link that creates the Slack app."""
    from bot.config import config_file
    from bot.setup import starter
    from bot.slack.manifest import create_link

    if request_url and not (request_url.startswith("https://") and request_url.endswith("/slack/events")):
        raise SetupError("Write --request-url in full, as in https://bot.example.com/slack/events.")
    path = config_file(config)
    if path.is_dir():
        raise SetupError(f"{path} is a folder. Name the file: --config {path / 'dayshift.yaml'}")
    written = starter.write(path)
    for file, is_new in written.items():
        print(f"Wrote {file}" if is_new else f"Kept {file}, which was there already")
        if file.name == ".gitignore" and not is_new:
            print("  Make sure that it lists .env and .dayshift/.")
    secret = HTTP if request_url else SOCKET
    print(STEPS.format(link=create_link(request_url), secret=secret, env=path.with_name(".env")))
    if any(file.name == "hello.py" for file in written):
        print("\nThe example runbook needs none of that. Try `dayshift run hello name=Ana`.")
