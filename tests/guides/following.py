"""Follows a page of docs/guides as its reader does, from the top, with the page's own files and commands.

| On the page | It is |
|---|---|
| A block whose first comment is a file's name | Saved, or added to the file if that exists |
| A `console` block | Run. Each command must print what the page shows under it |
| A quotation | Typed in Slack |
| A `text` block | What the bot must then show |

A line of `...` stands for any lines.
"""

import asyncio
import os
import re
import shlex
import sys
import textwrap
from asyncio.subprocess import PIPE, STDOUT
from dataclasses import dataclass, field
from pathlib import Path

from bot.playground.slack import render
from bot.playground.slack.workspace import Workspace
from tests.processes import dayshift

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"(?ms)^( *)```(\w+)\n(.*?)^\1```$|^ *> ([^\n]+)")
VARYING = [
    r"\d\d:\d\d:\d\d UTC",
    r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun) (?=[A-Z][a-z]{2} \d)",
    r"\b[A-Z][a-z]{2} \d\d?(, \d{4}| at \d\d:\d\d(:\d\d)?| \d\d:\d\d)",
    r"(?<=Weekly report, ).*",
    r"(?<=Resolved after )[^:]+",
    r"(?<=dayshift.yaml:)\d+",
    r"\$0\.\d+",
    r"\b\d+(\.\d)?s\b",
]
"""Dates, durations, the config's line numbers and costs, which differ from one reader to the next."""


@dataclass
class Block:
    kind: str
    text: str


def blocks_of(page):
    return [
        Block(kind, textwrap.dedent(text)) if kind else Block("typed", typed)
        for _, kind, text, typed in BLOCK.findall(page)
    ]


def plain(text):
    """The lines as a person reads them, with no markup."""
    text = re.sub(r"<!subteam\^S0(\w+)>", lambda group: f"@{group[1].lower()}", text)
    text = re.sub(r"<[^|<>]+\|([^>]+)>", r"\1", text)
    text = re.sub(r"\[(.+?)\]\(http[^)]*\)", r"\1", text)
    text = re.sub(r"[`\\]|\*|(?<!\w)_|_(?!\w)|(?<!\w):[a-z_]+:(?!\w)", "", text)
    lines = [" ".join(line.split()) for line in text.splitlines()]
    return "".join(f"{line}\n" for line in lines if line)


def matches(shown, real):
    def steady(text):
        return re.sub("|".join(VARYING), "~", plain(text))

    lines = steady(shown).splitlines(keepends=True)
    pattern = "".join(r"(.*\n)*" if line == "...\n" else re.escape(line) for line in lines)
    return re.fullmatch(pattern, steady(real)) is not None


def add_to(file, text):
    """As the guides say: where the file already has a top-level key, the new lines go under it."""
    content = file.read_text()
    for key, under in re.findall(r"(?m)^(\w+:.*\n)((?: .*\n)*)", text):
        if f"\n{key}" in content:
            content = content.replace(f"\n{key}", f"\n{key}{under}", 1)
        else:
            content += key + under
    file.write_text(content)


@dataclass
class Reader:
    page: str
    blocks: list
    folder: Path
    workspace: Workspace
    addresses: dict = field(default_factory=dict)
    """Where each server of the page is in this test."""
    typed: str = ""
    """The answer to a command's question."""

    def take(self, kind):
        block = self.blocks.pop(0)
        assert block.kind == kind, f"The page goes on with {block}"
        return block.text

    async def do(self, count):
        """Save or run the next blocks."""
        for _ in range(count):
            if self.blocks[0].kind == "console":
                await self._run(self.take("console"))
            else:
                self._save(self.blocks.pop(0).text)

    async def type(self, **where):
        """Returns the message under which the bot answers, if there is one."""
        text = self.take("typed")
        if text.startswith("/"):
            return await self.workspace.thread_from(text, **where)
        assert text.startswith("@Dayshift ")
        return await self.workspace.mention(text.removeprefix("@Dayshift "), **where)

    async def see(self, look):
        """Wait until the message that `look` gives, or its text, reads as the page's next block."""
        shown = self.take("text")

        def real():
            found = look()
            text = found if isinstance(found, str) else render.content(found) if found else ""
            return re.sub(r"<@(\w+)>", lambda id: f"@{self.workspace.state.users[id[1]].name}", text)

        try:
            await self.workspace.until(lambda: matches(shown, real()))
        except TimeoutError:
            raise AssertionError(f"The page shows:\n{shown}\nThe bot shows:\n{plain(real())}") from None

    def _here(self, text):
        for theirs, ours in self.addresses.items():
            text = text.replace(theirs, ours)
        assert set(re.findall(r"https?://[^/\s]+", text)) <= set(self.addresses.values()), text
        return text

    def _save(self, text):
        file = self.folder / re.search(r"(?m)^# (\S+\.\w+)$", text)[1]
        file.parent.mkdir(exist_ok=True)
        if file.exists():
            add_to(file, self._here(text))
        else:
            file.write_text(self._here(text))

    async def _run(self, console):
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:(?!\$ ).*\n)*)", console):
            printed = await self._output(self._here(command))
            for theirs, ours in self.addresses.items():
                printed = printed.replace(ours, theirs)
            assert matches(shown, printed), f"For `{command}` the page shows:\n{shown}\nIt prints:\n{printed}"

    async def _output(self, command):
        if command.startswith("dayshift "):
            done = await dayshift(self.folder, *shlex.split(command)[1:], typed=self.typed)
            return done.err + done.out
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        environ = os.environ | {"PATH": path, "NO_PROXY": "127.0.0.1"}
        process = await asyncio.create_subprocess_shell(
            command, cwd=self.folder, env=environ, stdout=PIPE, stderr=STDOUT
        )
        printed = (await process.communicate())[0].decode()
        assert process.returncode == 0, printed
        return printed
