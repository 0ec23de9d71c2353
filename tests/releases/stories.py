"""Runs that one release starts and a later one finishes, and the model that plays both halves.

A recorded story must stay as it is. To cover something new, add one.
"""

import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from string import ascii_lowercase

from bot.playground.model import code, say, use
from bot.playground.slack.workspace import ADMIN, BEN

CY = "U0CY"
"""An approver who is in none of the stories' channels."""
NINE = datetime(2026, 3, 2, 9, tzinfo=UTC)
SETTINGS = {
    "sample": True,
    "sandbox": {"max_kernels": 64},
    "tools": {
        "sample.add_label": {"price": 1.2},
        "sample.get_news": {"price": 1.2},
        "sample.close_issue": {
            "callers": ["direct"],
            "when": [{"arguments": {"number": 2}, "approvers": [ADMIN, BEN], "approvals": 2}],
        },
        "memory.remember": {"approvers": [CY]},
    },
}


@dataclass(frozen=True)
class Hold:
    """Where the process dies: `before` a step, `during` it (done but not recorded), or `after` it."""

    when: str
    step: str
    times: int = 1
    """The how-manyth step of that name."""


@dataclass(frozen=True)
class Story:
    turns: list = field(default_factory=list)
    """The model's, up to its answer."""
    hold: Hold | None = None
    start: str | None = "mention"
    """Or `dm`, `report`, `keyword`, `behind NAME`, `alert`, `alert behind NAME`, `webhook`, `mute`, and `later` for
    a mention after the upgrade. None if another story or the clock starts it."""
    clicked: tuple = ()
    """Buttons that are pressed before the upgrade."""
    to_click: tuple = ()
    saw: tuple = ()
    """What the model must be shown after the upgrade."""
    writes: tuple = ()
    """The first argument that is text, or else the tool, of each write that the server must get."""
    answer: str | None = ""
    """By default the model's. None if nothing is posted."""
    approver: str | None = None
    """Who presses the buttons, if not the requester."""
    first_approver: str | None = None
    """Who gives the first of two approvals, before the upgrade."""
    files: dict | None = None
    schedule: dict | None = None
    """Its entry in schedules.yaml, with the source as its `script`."""
    bug_in: str | None = None
    """A step that fails before the upgrade."""
    stored: str | None = None
    """Rows, as in `SELECT 1 FROM ...`, that the recording waits for."""
    retired: bool = False
    """Whether only earlier releases can get to where it is held."""


def issues(*titles):
    calls = "".join(f"create_issue(title={title!r})\n" for title in titles)
    return code(f"from tools.sample import create_issue\n{calls}")


def schedules(source):
    return code(f"from tools.schedules import change, create\n{source}")


def plan(count):
    return use("propose_plan", summary="File them.", steps=["File"], allow={"sample.create_issue": count})


def delegate(*names, wait):
    return use("delegate", tasks=[{"prompt": f"task-{name}"} for name in names], wait=wait)


def teach(instructions):
    return code(f"import tools\ntools.skills.save('bird-count', 'Counts birds', {instructions!r})")


def remember(text, scope):
    return code(f"import tools\ntools.memory.remember({text!r}, {scope!r})")


FIND = use("find_tools", query="tickers")
DRAW = code("from PIL import Image\nImage.new('RGB', (8, 8)).save('outputs/dot.png')\nprint('pl' + 'um')")
CHAIN = code("""from tools.sample import create_issue
first = create_issue(title='batch one')
create_issue(title='batch two', body=f"After {first['title']}")
create_issue(title='batch three')""")
PRICED = code("""from tools.sample import add_label, create_issue
create_issue(title='before the top-up')
add_label(number=1, label='after the top-up')""")
FIRES = schedules("""create('scripted', '0 9 * * *', script="print('Fired by', 'a script')")
create('quiet', '0 9 * * *', prompt='story' + '-quiet')""")
CONNECT = code("from tools.wiki import connect_account\nconnect_account()")
WHOAMI = code("from tools.wiki import whoami\nprint(whoami())")
WHICH = use("ask_user", question="Which year?", options=["Calendar", "Fiscal"])
SEND_FILE = code("""import tools.slack
open('totals.csv', 'w').write('as staged')
tools.slack.post(text='The totals', channel='@Ben', files=['totals.csv'])
open('totals.csv', 'w').write('changed')""")
WATCH = {
    "when": {"message": {"from": ["B0MONITOR"]}},
    "prompt": "Find the cause.",
    "script": """from tools.schedules import this_fire, wake
for event in this_fire()['events']:
    print('Finished', 'known.') if 'known' in event['text'] else wake('No runbook' + ' has it')""",
}
HOOK_SECRET = "a-secret-of-the-stories"
HOOK = {
    "when": {"webhook": {"secret": HOOK_SECRET}},
    "script": "import tools.schedules\nprint('Deployed', tools.schedules.this_fire()['events'][0]['data']['tag'])",
}
COUNTER = """from tools.schedules import this_fire, save_state
count = this_fire()["state"].get("count", 0) + 1
save_state({"count": count})
print(f"Fire number {count}")"""
PAYS_AND_READS = """import tools.sample, tools.slack
tools.sample.get_news('MOSS')
tools.slack.history('#retried')
print('Finished', 'retried.')"""

COUNTS_LOOKS = """with open('inputs/looks', 'a') as looks:
    looks.write('x')
len(open('inputs/looks').read()) == 3"""
RUNBOOKS = {
    "greet": "def main(who: str):\n    print('Finished', who + '.')",
    "staged": """import random
def main():
    mark = random.random()
    tools.run.approve("File two.", allow={"sample.create_issue": 2})
    first = tools.sample.create_issue(title="before the wait", body=str(mark))
    tools.run.status("One of two")
    tools.run.wait(3600)
    tools.sample.create_issue(title="after the wait")
    print("Finished", "rollout." if first["body"] == str(mark) else "wrongly.")""",
}
PAGE = {
    "when": {"webhook": {"secret": HOOK_SECRET, "key": "tag"}},
    "allow": {"sample.create_issue": 1},
    "script": """import tools.sample
tools.sample.create_issue(title='under a grant')
tools.sample.create_issue(title='under an open alert')
print('Finished', 'paged.')""",
}
QUIET_PAGE = {"when": {"webhook": {"secret": HOOK_SECRET}}, "script": "print('Finished', 'muted.')"}

STORIES = {
    "begun": Story([], Hold("after", "begin")),
    "actions": Story(
        [FIND, use("load_skill", name="data-analysis"), DRAW, use("view_image", path="outputs/dot.png")],
        Hold("after", "view_image"),
        saw=("list_tickers", "read_table", "plum"),
    ),
    "team": Story([delegate("early", "midway", wait=True)], saw=("Finished early", "Finished midway")),
    "early": Story([], Hold("after", "record"), start=None, answer=None),
    "midway": Story([FIND], Hold("after", "find_tools"), start=None, saw=("list_tickers",), answer=None),
    "dismissal": Story(
        [delegate("wanted", "unwanted", wait=False), use("collect", ids=[1])], Hold("after", "dismiss")
    ),
    "wanted": Story(start=None, answer=None),
    "unwanted": Story(start=None, answer=None),
    "batch": Story(
        [CHAIN],
        Hold("after", "send"),
        clicked=("Approve",),
        saw=("After batch one",),
        writes=("batch one", "batch two", "batch three"),
    ),
    "sending": Story(
        [issues("in flight", "next in line")],
        Hold("during", "send"),
        clicked=("Approve",),
        writes=("in flight", "next in line"),
    ),
    "steering": Story([FIND, FIND], Hold("after", "think again"), saw=("Make it purple",)),
    "compaction": Story(
        [code("print('ab ' * 1900)"), code("print('cd ' * 1900)")], Hold("after", "compact"), saw=("quince",)
    ),
    "topup": Story(
        [PRICED],
        Hold("after", "recall"),
        clicked=("Approve", "Add budget"),
        writes=("before the top-up", "after the top-up"),
    ),
    "skill": Story([], Hold("after", "context"), start="report", saw=("read_table",)),
    "grant": Story(
        [plan(2), issues("granted one"), issues("granted two")],
        Hold("after", "execute_code"),
        clicked=("Approve",),
        writes=("granted one", "granted two"),
    ),
    "cell": Story(
        [plan(2), issues("in a cut cell")],
        Hold("during", "execute_code"),
        clicked=("Approve",),
        saw=("restarted",),
        writes=("in a cut cell",),
    ),
    "direct": Story(
        [use("call_tool", name="sample.close_issue", arguments={"number": 1})],
        Hold("after", "call_tool"),
        to_click=("Approve",),
        writes=("close_issue",),
    ),
    "proposal": Story(
        [plan(1), issues("proposed")],
        Hold("after", "propose_plan"),
        to_click=("Approve",),
        writes=("proposed",),
    ),
    "unposted": Story([], Hold("before", "deliver")),
    "queued": Story(start="behind unposted", saw=("Finished unposted",)),
    "halfposted": Story([], Hold("during", "deliver")),
    "delivered": Story([], Hold("after", "deliver")),
    "refused": Story([], Hold("after", "last word"), answer="went wrong", retired=True),
    "keyword": Story([], Hold("after", "word"), start="keyword", answer="Ask me a question"),
    "pinned": Story([FIRES], clicked=("Approve",)),
    "scripted": Story([], Hold("before", "deliver"), start=None, answer="Fired by a script"),
    "quiet": Story([use("skip_post")], Hold("after", "doubt"), start=None, answer=None),
    "routine": Story(
        [code("print('once')"), say("Shown."), use("propose_routine", script="print('again')", name="again")],
        Hold("after", "propose_routine"),
        clicked=("Repeat this",),
        to_click=("Approve",),
    ),
    "writes": Story([issues("on a card")], to_click=("Approve",), writes=("on a card",)),
    "plan": Story([plan(1), issues("planned")], to_click=("Approve",), writes=("planned",)),
    "budget": Story([code("import tools.sample\ntools.sample.get_news('MOSS')")], to_click=("Add budget",)),
    "creation": Story(
        [schedules("create('created', '0 12 * * *', reminder='Lunch')")], to_click=("Approve",)
    ),
    "change": Story(
        [
            schedules("create('changed', '0 13 * * *', reminder='Tea')"),
            schedules("change('changed', cron='0 16 * * *')"),
        ],
        clicked=("Approve",),
        to_click=("Approve",),
    ),
    # From 0.2.0 on.
    "bug": Story([], Hold("after", "last word"), bug_in="finish", answer="went wrong"),
    "undelivered": Story(stored="undelivered"),
    "upload": Story(
        [issues("with a file"), code("print(read_table('inputs/fruit.csv').b.sum() * 1000)")],
        start="dm",
        files={"fruit.csv": b"a,b\n1,2\n"},
        to_click=("Approve",),
        saw=("2000",),
        writes=("with a file",),
    ),
    "asking": Story([WHICH], Hold("after", "ask_user"), to_click=("Calendar",), saw=("question: Calendar",)),
    "question": Story([WHICH], to_click=("Fiscal",), saw=("question: Fiscal",)),
    "figure": Story([code("print(6 * 7)"), say("It is 4,321.")], Hold("after", "think", times=2)),
    "untraced": Story(
        [code("print(6 * 7)"), say("It is 8,765."), say("Still 8,765.")],
        Hold("after", "finish"),
        answer="Still 8,765.",
        stored="events WHERE kind = 'check' AND CAST(data AS TEXT) LIKE '%8,765%'",
    ),
    "handover": Story(
        [code("from dayshift_guest.reports import reply\nreply('Finished' + ' handover.')")],
        Hold("after", "hand over"),
    ),
    "stranger": Story([CONNECT, WHOAMI], start="dm", to_click=("Connect",), saw=("diary_of_stranger",)),
    "member": Story(
        [CONNECT, WHOAMI],
        Hold("after", "list tools"),
        start="dm",
        clicked=("Connect",),
        saw=("diary_of_member",),
    ),
    "shaped": Story(
        [code("import tools.team\ntools.team.whoami()")], stored="tool_uses WHERE tool = 'team.whoami'"
    ),
    "taught": Story(
        [
            teach("Count the herons."),
            teach("Count the egrets."),
            remember("Tax is 19%", "workspace"),
            code("import tools\ntools.skills.save('bird-count', 'Counts birds', 'Count the ' + 'ibises.')"),
            use("load_skill", name="bird-count"),
        ],
        clicked=("Approve", "Approve", "Approve"),
        to_click=("Approve",),
        approver=ADMIN,
        saw=("Count the ibises.",),
    ),
    "later": Story(
        [use("find_tools", query="team whoami"), code("import tools.team\nprint(tools.team.whoami())")],
        start="later",
        saw=("Tax is 19%", "'diary_of_team': 'team'"),
    ),
    "corrected": Story([say("Nine.")], clicked=("Not right",), stored="corrections"),
    "frozen": Story([SEND_FILE], to_click=("Approve",), stored="frozen_files"),
    "copied": Story(
        [remember("The rate is 4", "channel")], to_click=("Approve",), approver=CY, saw=("sent, returned",)
    ),
    "woken": Story([], Hold("after", "script"), start="alert", schedule=WATCH, saw=("No runbook has it",)),
    "known": Story(start="alert behind woken", stored="watch_events WHERE state = 'waiting'"),
    "roused": Story(
        [issues("from an alert")],
        start="alert",
        schedule=WATCH,
        to_click=("Approve",),
        approver=BEN,
        writes=("from an alert",),
    ),
    "hooked": Story([], Hold("after", "begin"), start="webhook", schedule=HOOK, answer="Deployed quince"),
    "counter": Story(
        start=None,
        schedule={"cron": "0,5 9 * * *", "script": COUNTER},
        answer="Fire number 2",
        stored="ticks WHERE schedule = 'counter' AND status = 'done'",
    ),
    "retried": Story(
        start=None,
        schedule={"cron": "0 9 * * *", "script": PAYS_AND_READS, "budget": 3},
        stored="ticks WHERE retries = 1 AND spent > 0",
    ),
    # From 0.3.0 on.
    "napping": Story([use("wait", seconds=1)], Hold("after", "wait"), saw=("The wait is over",)),
    "waking": Story(
        [use("wait", seconds=3600)], Hold("after", "wake"), clicked=("Check now",), saw=("clicked Check now",)
    ),
    "looking": Story(
        [use("wait", seconds=3600, until=COUNTS_LOOKS)],
        Hold("after", "wait on"),
        clicked=("Check now",),
        to_click=("Check now",),
        saw=("The condition holds",),
    ),
    "booked": Story(
        [use("run_runbook", name="greet", arguments={"who": "booked"})], Hold("after", "run_runbook")
    ),
    "reported": Story(
        [use("run_runbook", name="greet", arguments={"who": "first"}, report_back=True)],
        Hold("after", "end runbook"),
        saw=("Finished first.",),
    ),
    "rollout": Story(
        [use("run_runbook", name="staged")],
        clicked=("Approve",),
        to_click=("Check now",),
        writes=("before the wait", "after the wait"),
    ),
    "saved": Story(
        [use("propose_runbook", name="nothing", script='def main():\n    """Does nothing."""')],
        Hold("after", "propose_runbook"),
        to_click=("Approve",),
        approver=ADMIN,
        saw=("Saved version 1",),
    ),
    "halved": Story(
        [use("call_tool", name="sample.close_issue", arguments={"number": 2})],
        first_approver=ADMIN,
        to_click=("Approve",),
        approver=BEN,
        writes=("close_issue",),
    ),
    "paged": Story(
        start="webhook",
        schedule=PAGE,
        to_click=("Approve",),
        approver=BEN,
        writes=("under a grant", "under an open alert"),
        stored="write_counts",
    ),
    "muted": Story(start="mute", schedule=QUIET_PAGE, answer=None, stored="mutes"),
}


def turn_for(asked):
    """Which turn of which story is asked for, and the reply. Each reply carries a mark of its place."""
    name = (re.findall(r"story-(\w+)", asked.text) or re.findall(r"task-(\w+)", asked.text))[-1]
    marks = re.findall(rf"turn-{name}-(\w)", asked.text)
    if not asked.tools:
        return f"{name} summary", say(f"In story-{name}, up to turn-{name}-{max(marks)}, the word is quince.")
    taken = ascii_lowercase.index(max(marks)) + 1 if marks else 0
    reply = [*STORIES[name].turns, say(f"Finished {name}.")][taken]
    return f"{name} {taken}", say(f"(turn-{name}-{ascii_lowercase[taken]}) ") + reply
