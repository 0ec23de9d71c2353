"""The code that the scripted model sends during the incident."""

import textwrap

from bot.playground.monitor import ALERT_NAME
from bot.playground.ops import MOST_ERRORS

LOOK = f"""
servers = ops.list_servers()
failing = {{server["name"]: server for server in servers if server["error_rate"] > {MOST_ERRORS}}}
last_deploy = {{deploy["name"]: deploy for deploy in ops.list_deploys()}}
suspects = [last_deploy[name] for name in failing]
"""
NOTHING_FAILS = "No server is failing now, so there is nothing to roll back."
EXPLAIN = """
worst = max(server["error_rate"] for server in failing.values())
finding = (
    f"**Version {suspects[0]['version']} is the likely cause.** It has just gone to "
    f"{len(failing)} of the {len(servers)} servers, and those now fail {worst:.0%} of requests. "
    f"I propose to roll them back to {suspects[0]['previous']}."
)
"""
DEPLOY_PREVIOUS = """
for deploy in suspects:
    ops.deploy(deploy["name"], body={"version": deploy["previous"]})
"""
IS_WELL = f'all(server["error_rate"] <= {MOST_ERRORS} for server in ops.list_servers())'
REPORT = f"""
servers = ops.list_servers()
versions = " or ".join(sorted({{server["version"] for server in servers}}))
worst = max(server["error_rate"] for server in servers)
print("**The errors have stopped.**" if worst <= {MOST_ERRORS} else "**The errors go on.**", end=" ")
print(f"All {{len(servers)}} servers run {{versions}}, and the worst fails {{worst:.1%}} of requests.")
"""
WAITING = "Waiting for the errors to stop"


def _indented(source: str) -> str:
    return textwrap.indent(source.strip(), "    ")


FIND_CAUSE = f"""from tools import ops
{LOOK}
if suspects:
{_indented(EXPLAIN)}
    print(finding)
else:
    print({NOTHING_FAILS!r})
"""
ROLL_BACK = f"from tools import ops\n{LOOK}{DEPLOY_PREVIOUS}"
ERRORS_HAVE_STOPPED = f"from tools import ops\n\n{IS_WELL}"
CONFIRM = f"from tools import ops\n{REPORT}"
WATCH_SCRIPT = f"""from tools import ops, run, schedules
{LOOK}
if any({ALERT_NAME!r} not in event["text"] for event in schedules.this_fire()["events"]):
    schedules.wake("This is not a known alert.")
elif suspects:
{_indented(EXPLAIN)}
    run.approve(finding, allow={{"ops.deploy": len(suspects)}})
{_indented(DEPLOY_PREVIOUS)}
    run.wait_until(
        lambda: {IS_WELL},
        every=2,
        title={WAITING!r},
    )
{_indented(REPORT)}
else:
    print({NOTHING_FAILS!r})
"""
GATHER = """
from dayshift_guest.reports import load, reply

report = load("postmortem").gather()
"""
WRITE_UP = """
from tools import ops

incident, narrative = report.incident, {}
if incident.alerts:
    began = incident.began.isoformat()
    shipped = [deploy for deploy in ops.list_deploys() if deploy["at"] <= began]
    narrative["title"] = incident.title.rpartition(": ")[2]
    if shipped:
        narrative["cause"] = f"Version {shipped[-1]['version']} was deployed just before the alert fired."
    rows = [
        str(number)
        for number, entry in enumerate(report.entries, 1)
        if entry.kind == "Change" and "another thread" not in entry.who
    ]
    if sent := [change for change in incident.changes if not change.trouble]:
        narrative["fix"] = f"{len(sent)} servers were rolled back [{', '.join(rows)}]."
    narrative["summary"] = " ".join(narrative[part] for part in ("cause", "fix") if part in narrative)
reply(report.render(**narrative) + "\\n\\n_Scripted model. The times come from the skill's code._")
"""
