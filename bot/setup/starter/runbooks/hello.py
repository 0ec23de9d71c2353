# Each file in this folder is a runbook. Copy this one to start your own, or delete it.
# Run it with `dayshift run hello name=Ana`, or in Slack with `/dayshift run hello`.
# `dayshift tools list` shows what else you can import from `tools`. A write waits for approval.

from tools import run


def main(name: str, seconds: float = 2) -> None:
    """An example, which waits and then greets someone. It changes nothing.

    name: Whom to greet.
    seconds: How long to wait first.
    """
    run.wait(seconds, f"Waiting to greet {name}")
    print(f"Hello, {name}.")
