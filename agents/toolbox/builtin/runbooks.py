"""The `runbooks` tools: a script with parameters, saved for the whole workspace as a skill is."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from agents.runbooks import words
from agents.runbooks.library import NoSuchRunbook, RunbookLibrary, on_disk
from agents.runbooks.parameters import WrongArgument
from agents.runbooks.runbook import Runbook
from agents.runbooks.signature import BadSignature
from agents.skills.lessons import Content
from agents.skills.skill import slug
from agents.toolbox.builtin.base import read, write
from agents.toolbox.builtin.teaching import SavingTools, Teaching, as_shown, check_room, diff, fenced
from agents.toolbox.extra_content import report_cut
from agents.types import Caller, Json, ToolError, Write, keep_ends
from agents.types.jobs import RunbookCall
from agents.types.pauses.rows import count

MOST_FOUND = 50


@dataclass(frozen=True)
class Trial:
    """What a runbook did in its rehearsal."""

    printed: str
    files: list[str]
    staged: list[Write]


class RunbookTools(SavingTools):
    summary = "Scripts that people run by name"

    def __init__(self, teaching: Teaching, library: RunbookLibrary) -> None:
        self._teaching, self._library = teaching, library
        self.rehearse: Callable[[Caller, str, RunbookCall], Awaitable[Trial]] | None = None
        """Raises ToolError. Set later, since runs need their tools first."""

    @write
    async def save(
        self, caller: Caller, name: str, script: str, example: dict[str, Json] | None = None
    ) -> Json:
        """Save a runbook: a script with a typed, documented `def main(...)`.

        It must stand alone, and what it prints is posted. Use Literal for choices. It can pause with
        tools.run.wait(seconds), wait_until(check, every, timeout) and approve(summary, allow), and a write's
        result is real. It is rehearsed first, with the arguments in `example`.
        """
        known = await self._teaching.admit(caller, "runbook", {"given": [name, script]})
        await self._check_name(name)
        before = known[name].text if name in known else None
        if before is None:
            check_room("runbook", known)
        runbook = _read(name, script)
        if runbook.script == before:
            raise ToolError(f"The runbook {name} is already just so.")
        try:
            call = runbook.call(example or {})
        except WrongArgument as wrong:
            raise ToolError(f"`example` has the arguments for its rehearsal. {wrong}") from None
        if self.rehearse is None or caller.writes == "rehearse":
            raise ToolError("A runbook cannot be saved from here. Ask in Slack, or with `dayshift ask`.")
        trial = await self.rehearse(caller, runbook.script, call)
        versions = await self._teaching.lessons.versions("runbook", name)
        head = (
            f"**{'Change' if before else 'Save'} the runbook `{name}`**, for every channel. "
            f"Anyone can then start it with `run {runbook.usage}`, under their own rights."
        )
        code = diff(before, runbook.script) if before else fenced(runbook.script, "python")
        arguments = {"name": name, "script": runbook.script, "after": len(versions)}
        return await self._teaching.card(caller, arguments, head, f"{code}\n\n{_told(trial, call)}")

    @read
    async def find(self, caller: Caller, words: str = "") -> list[dict[str, str]]:
        """The runbooks, or those that match: each has name, usage and description."""
        runbooks = await self._library.seen_by(caller)
        found = runbooks.search(words) if words.strip() else list(runbooks.by_name.values())
        if found[MOST_FOUND:]:
            report_cut(f"Only {MOST_FOUND} of {len(found)} runbooks are listed.", "Give more exact words.")
        return [
            {"name": each.name, "usage": each.usage, "description": each.description}
            for each in found[:MOST_FOUND]
        ]

    @read
    async def read(self, caller: Caller, name: str) -> dict[str, str]:
        """A runbook, to change and save: {name, script}."""
        try:
            runbook = (await self._library.seen_by(caller)).get(name)
        except NoSuchRunbook as error:
            raise ToolError(str(error)) from None
        return {"name": runbook.name, "script": runbook.script}

    async def store(self, caller: Caller, arguments: dict[str, Json]) -> str:
        await self._teaching.approver(caller, arguments)
        await self._check_name(arguments["name"])
        runbook = _read(arguments["name"], arguments["script"])
        content = Content(text=runbook.script, description=runbook.description)
        lesson = await self._teaching.learn(caller, arguments, "runbook", runbook.name, content)
        return f"Saved version {lesson.version}. Anyone can now use `/dayshift run {runbook.usage}`."

    async def _check_name(self, name: str) -> None:
        if not name or name != slug(name):
            raise ToolError(
                f"A name is lower-case words with hyphens, such as {slug(name) or 'restart-api'}."
            )
        if name in await asyncio.to_thread(on_disk, self._library.folder):
            raise ToolError(f"{name} is a file in the runbooks folder. Change it there, or rename this.")


def _read(name: str, script: str) -> Runbook:
    if odd := next((c for c in script if not c.isprintable() and c not in "\n\t\r"), None):
        raise ToolError(f"The script has a character that a card cannot show. Write it as {odd!a}.")
    try:
        runbook = Runbook.read(name, f"{as_shown(script).strip()}\n")
    except BadSignature as error:
        raise ToolError(str(error)) from None
    if not runbook.description:
        raise ToolError("Give `main` a docstring that says what the runbook does. People choose by it.")
    return runbook


def _told(trial: Trial, call: RunbookCall) -> str:
    said = [f"**Rehearsal**, with no write sent:\n{fenced(f'run {words.spelled(call)}')}"]
    said.append(
        f"It printed:\n{fenced(keep_ends(trial.printed, 1500))}" if trial.printed else "It printed nothing."
    )
    if trial.files:
        said.append(f"It saved {len(trial.files)} file{'' if len(trial.files) == 1 else 's'}.")
    if trial.staged:
        tools = Counter(write.tool for write in trial.staged)
        named = ", ".join(f"{times} \u00d7 `{tool}`" for tool, times in tools.items())
        said.append(f"It came to {count(len(trial.staged))}: {named}. Saving it approves none of them.")
    return "\n\n".join(said)
