"""The code that the scripted model sends during the incident."""

from bot.playground.monitor import ALERT_NAME
from bot.playground.ops import MOST_ERRORS

LOOK = f"""
from tools import ops

servers = ops.list_servers()
failing = {{server["name"]: server for server in servers if server["error_rate"] > {MOST_ERRORS}}}
last_deploy = {{deploy["name"]: deploy for deploy in ops.list_deploys()}}
suspects = [last_deploy[name] for name in failing]
"""
NOTHING_FAILS = "No server is failing now, so there is nothing to roll back."
EXPLAIN = f"""
if suspects:
    version, previous = suspects[0]["version"], suspects[0]["previous"]
    worst = max(server["error_rate"] for server in failing.values())
    print(f"**Version {{version}} is the likely cause.** It has just gone to", end=" ")
    print(f"{{len(failing)}} servers, which now fail {{worst:.0%}} of requests.", end=" ")
    if others := [server["error_rate"] for server in servers if server["name"] not in failing]:
        print(f"The other {{len(others)}} fail {{max(others):.1%}}.", end=" ")
    print(f"I propose to roll back to {{previous}}.")
else:
    print({NOTHING_FAILS!r})
"""
STAGE = """
for deploy in suspects:
    ops.deploy(deploy["name"], body={"version": deploy["previous"]})
"""
FIND_CAUSE = LOOK + EXPLAIN
ROLL_BACK = LOOK + STAGE
ERRORS_HAVE_STOPPED = f"""
from tools import ops

all(server["error_rate"] <= {MOST_ERRORS} for server in ops.list_servers())
"""
CONFIRM = f"""
from tools import ops

servers = ops.list_servers()
versions = " or ".join(sorted({{server["version"] for server in servers}}))
worst = max(server["error_rate"] for server in servers)
print("**The errors have stopped.**" if worst <= {MOST_ERRORS} else "**The errors go on.**", end=" ")
print(f"All {{len(servers)}} servers run {{versions}}, and the worst fails {{worst:.1%}} of requests.")
"""


def _indented(source: str) -> str:
    return "\n".join(f"    {line}" for line in source.strip().splitlines())


WATCH_SCRIPT = f"""{LOOK.lstrip().replace("import ops", "import ops, schedules")}
if all({ALERT_NAME!r} in event["text"] for event in schedules.this_fire()["events"]):
{_indented(EXPLAIN)}
{_indented(STAGE)}
else:
    schedules.wake("This is not a known alert.")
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
reply(report.render(**narrative) + "\\n\\n_Scripted model. The skill works out every time._")
"""
