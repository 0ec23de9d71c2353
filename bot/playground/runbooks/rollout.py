from tools import ToolError, ops, run

MOST_ERRORS = 0.05


def main(version: str, first: int = 3, minutes: float = 5) -> None:
    """Put a version on a few servers, watch them, and then do the rest or else undo those.

    version: In the playground 1.5 is good, and 1.6 fails requests.
    first: How many servers get it first.
    minutes: How long to watch them.
    """
    before = {each["name"]: each["version"] for each in ops.list_servers() if each["version"] != version}
    if not before:
        print(f"Every server runs {version} already.")
        return
    trial, rest = list(before)[:first], list(before)[first:]
    run.approve(
        f"Put {version} on {', '.join(trial)}, and watch them for {minutes:g} minutes. "
        f"If they are well, put it on the other {len(rest)}. If not, put them back.",
        allow={"ops.deploy": len(trial) + max(len(trial), len(rest))},
    )

    changed = []
    try:
        for name in trial:
            changed.append(name)  # First, since a write that got no reply may have happened.
            ops.deploy(name, body={"version": version})
        run.status(f"{version} is on {len(trial)} of {len(before)} servers.")
        run.wait(minutes * 60, "Watching the first servers")
        failing = [name for name in trial if ops.get_server(name)["error_rate"] > MOST_ERRORS]
        problem = f"{', '.join(failing)} failed too many requests" if failing else ""
    except ToolError as error:
        problem = str(error)

    if problem:
        for name in changed:
            ops.deploy(name, body={"version": before[name]})
        run.status(f"{version} was taken back.")
        print(f"**Undone:** {problem}. Put back: {', '.join(changed)}.")
        return
    for name in rest:
        ops.deploy(name, body={"version": version})
    run.status(f"{version} is on all {len(before)} servers.")
    print(f"Rolled out {version} to {len(before)} servers.")
