"""What the playground starts with. All of it is generated, and says so."""

import csv
import io
import os
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from random import Random

from agents.types import now
from bot.config import Config
from bot.playground.slack.state import Channel, User
from bot.playground.slack.workspace import ADMIN, ANA, BEN, Workspace
from bot.schedules import definitions

CHATTER = (
    (13.5, ADMIN, "The talk in this channel is generated, so that reports have something to read."),
    (11.2, BEN, "Started on the new checkout page."),
    (9.1, ANA, "Fixed the rounding in the sales export."),
    (6.2, ANA, "Shipped saved carts this morning."),
    (5.1, BEN, "Working on search for phones."),
    (3.9, ADMIN, "We decided to keep the old invoice layout until spring."),
    (2.8, BEN, "Refunds are blocked: the payment provider's test system is down."),
    (1.2, ANA, "The new checkout page is live."),
    (0.4, ANA, "Next week I plan to move the product photos to the new storage."),
    (0.2, BEN, "Who is looking after the support inbox on Friday?"),
)
"""Days ago, who, and what."""
CHANGES = ("Speed up", "Add tests for", "Fix a crash in", "Simplify", "Translate")
AREAS = ("checkout", "search", "invoices", "refunds", "carts")
ALERTS = "C0ALERTS"
TABLES = """
CREATE TABLE customers (id INTEGER PRIMARY KEY, is_test BOOLEAN);
CREATE TABLE orders (customer INTEGER REFERENCES customers, placed DATE, product TEXT, total REAL);
"""


def sales_csv() -> bytes:
    """Generated sales, the same each time."""
    dice, text = Random("sales"), io.StringIO()
    writer = csv.writer(text)
    writer.writerow(["Date", "City", "Product", "Total"])
    for _ in range(1000):
        day = date(2026, 1, 1) + timedelta(days=dice.randrange(90))
        city, product = dice.choice(["Mandalay", "Naypyitaw", "Yangon"]), dice.choice(["Tea", "Rice", "Soap"])
        writer.writerow([day, city, product, f"{dice.uniform(10, 640):.2f}"])
    return text.getvalue().encode()


def add_chatter(workspace: Workspace) -> None:
    shop = workspace.add_channel("shop")
    workspace.add_channel("alerts")
    for days, user, text in CHATTER:
        message = workspace.state.add_message(shop, user, text=text)
        message.ts = f"{(now() - timedelta(days=days)).timestamp():.6f}"


def make_database(file: Path) -> None:
    """A shop's customers, and 90 days of their orders."""
    dice, today = Random("database"), now().date()
    customers = [(id, id % 20 == 0) for id in range(400)]
    orders = [
        (
            dice.randrange(len(customers)),
            str(today - timedelta(days=dice.randrange(90))),
            dice.choice(["Tea", "Rice", "Soap", "Honey"]),
            round(dice.uniform(5, 120), 2),
        )
        for _ in range(1284)
    ]
    with closing(sqlite3.connect(file)) as db, db:
        db.executescript(TABLES)
        db.executemany("INSERT INTO customers VALUES (?, ?)", customers)
        db.executemany("INSERT INTO orders VALUES (?, ?, ?, ?)", orders)


def make_repository(folder: Path) -> bool:
    """Two weeks of commits. False where there is no git."""
    if not shutil.which("git"):
        return False
    dice, commits = Random("commits"), []
    for hours in sorted(dice.sample(range(1, 14 * 24), 41), reverse=True):
        name, area = dice.choice(["Ana", "Ben", "Admin"]), dice.choice(AREAS)
        subject = f"{dice.choice(CHANGES)} {area}"
        lines = "".join(f"{dice.random()}\n" for _ in range(dice.randrange(5, 60)))
        when = f"{(now() - timedelta(hours=hours)).timestamp():.0f} +0000"
        commits.append(
            f"commit refs/heads/main\ncommitter {name} <{name.lower()}@example.com> {when}\n"
            f"data {len(subject)}\n{subject}\nM 644 inline {area}.txt\ndata {len(lines)}\n{lines}\n"
        )
    # A GIT_DIR from the user's shell would send these commits to a real repository.
    environ = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    folder.mkdir()
    for arguments, fed in (
        (["init", "--quiet"], ""),
        (["symbolic-ref", "HEAD", "refs/heads/main"], ""),
        (["fast-import", "--quiet"], "".join(commits)),
    ):
        done = subprocess.run(["git", *arguments], input=fed, text=True, cwd=folder, env=environ, check=False)
        if done.returncode:
            return False
    return True


def add_named(workspace: Workspace, config: Config) -> None:
    """Make the people and channels that a config and its schedules name."""
    schedules, rules = definitions.read(config.schedules_file, config.timezone), config.tools.values()
    users = [*config.access.people, *(schedule.owner for schedule in schedules)]
    users += [user for rule in rules for user in rule.people]
    channels = [*config.approvals.plan_channels, *(schedule.channel for schedule in schedules)]
    channels += [channel for rule in rules for channel in rule.channels or []]
    arguments = [schedule.args for schedule in schedules]
    for skill in config.skills.values():
        channels += skill.channels
        arguments += [skill.args, *skill.channels.values()]
    for named in (args.get("channels") for args in arguments):
        channels += map(str, named) if isinstance(named, list) else re.findall(r"[#\w-]+", str(named or ""))

    state = workspace.state
    people = [user.id for user in state.users.values() if not user.bot_id]
    for group in sorted(config.groups - {group["id"] for group in state.groups}):
        state.groups.append({"id": group, "handle": group.lower(), "name": group, "users": people})
    for user in filter(None, users):
        if user not in config.groups:
            state.users.setdefault(user, User(user, user))
    for written in channels:
        name = written.strip().removeprefix("#").lower()
        is_id = re.fullmatch(r"[CGD][A-Z0-9]{2,}", written)
        if is_id or all(channel.name != name for channel in state.channels.values()):
            id = written if is_id else state.new_id("C")
            state.channels.setdefault(id, Channel(id, name, set()))
    for channel in state.channels.values():
        channel.members.update(state.users)
