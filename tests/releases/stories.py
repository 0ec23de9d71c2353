"""Runs that one release starts and a later one finishes, and the model that plays both halves.

A recorded story must stay as it is. To cover something new, add one.
"""

import json
import re
import sqlite3
from contextlib import closing
from dataclasses import dataclass, field
from datetime import UTC, datetime
from string import ascii_lowercase

from bot.playground.model import code, say, use

NINE = datetime(2026, 3, 2, 9, tzinfo=UTC)
SETTINGS = {
    "sample": True,
    "sandbox": {"max_kernels": 64},
    "tools": {
        "sample.add_label": {"price": 1.2},
        "sample.get_news": {"price": 1.2},
        "sample.close_issue": {"callers": ["direct"]},
    },
}


@dataclass(frozen=True)
class Hold:
    """Where the process dies: `before` a step, `during` it (done but not recorded), or `after` it."""

    when: str
    step: str


@dataclass(frozen=True)
class Story:
    turns: list = field(default_factory=list)
    """The model's, up to its answer."""
    hold: Hold | None = None
    start: str | None = "mention"
    """Or `report`, `keyword`, `behind NAME`. None if another story starts it."""
    clicked: tuple = ()
    """Buttons that are pressed before the upgrade."""
    to_click: tuple = ()
    saw: tuple = ()
    """What the model must be shown after the upgrade."""
    writes: tuple = ()
    """The first argument that is text, or else the tool, of each write that the server must get."""
    answer: str | None = ""
    """By default the model's. None if nothing is posted."""


def issues(*titles):
    calls = "".join(f"create_issue(title={title!r})\n" for title in titles)
    return code(f"from tools.sample import create_issue\n{calls}")


def schedules(source):
    return code(f"from tools.schedules import change, create\n{source}")


def plan(count):
    return use("propose_plan", summary="File them.", steps=["File"], allow={"sample.create_issue": count})


def delegate(*names, wait):
    return use("delegate", tasks=[{"prompt": f"task-{name}"} for name in names], wait=wait)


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
    "refused": Story([], Hold("after", "last word"), answer="went wrong"),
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


def column(file, query):
    with closing(sqlite3.connect(file, timeout=30)) as database:
        return [value for [value] in database.execute(query)]


def channel_of(name):
    return f"C0{name.upper()}"


async def offering(workspace, name, label, seconds):
    """The message in a story's channel that has this button, once there is one."""

    def find():
        here = (message for message in workspace.state.messages if message.channel == channel_of(name))
        return next((message for message in here if _has_button(message, label)), None)

    return await workspace.until(find, f"{label} in the story {name}", seconds)


async def decide(workspace, name, label, seconds):
    card = await offering(workspace, name, label, seconds)
    await workspace.click(label, card)
    await workspace.until(lambda: not _has_button(card, label), f"a closed card in the story {name}", seconds)


def _has_button(message, label):
    return f'"text": "{label}"' in json.dumps([b for b in message.blocks if b["type"] == "actions"])
