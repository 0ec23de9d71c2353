"""The `skills` tools: a procedure that the agent has worked out, saved for the whole workspace."""

import ast
import asyncio
import re
from collections.abc import Awaitable, Callable
from pathlib import PurePosixPath

from agents.skills.lessons import Content
from agents.skills.library import Library
from agents.skills.skill import MAX_DESCRIPTION, slug
from agents.skills.taught import files_of
from agents.toolbox.builtin.base import read, write
from agents.toolbox.builtin.teaching import SavingTools, Teaching, as_shown, check_room, diff, fenced
from agents.types import Caller, Json, ToolError
from agents.types.audience import may_read

MAX_INSTRUCTIONS = 20_000
MAX_FILES = 20
MAX_FILES_LENGTH = 60_000
"""Of all its files together."""
PATH = re.compile(r"(?:[A-Za-z0-9_][\w.-]{0,59}/){0,3}[A-Za-z0-9_][\w.-]{0,59}", re.ASCII)

Users = Callable[[str], Awaitable[list[tuple[str, str]]]]
"""The name and the channel of each schedule that uses a skill."""


class SkillTools(SavingTools):
    summary = 'On "learn this", save the procedure as a skill'

    def __init__(self, teaching: Teaching, library: Library, users: Users) -> None:
        self._teaching, self._library, self._users = teaching, library, users

    @write
    async def save(
        self,
        caller: Caller,
        name: str,
        description: str,
        instructions: str,
        files: dict[str, str] | None = None,
    ) -> Json:
        """Teach or change a skill: files maps path to text, and will be in skills/<name>/.

        `name` is lower-case words with hyphens. `description` says when to use it. Write `instructions`
        for someone who has not seen this thread: the steps and what to check, not this time's figures.
        A change without `files` keeps the present ones.
        """
        known = await self._teaching.admit(
            caller, "skill", {"given": [name, description, instructions, files]}
        )
        await self._check_name(name)
        before = known[name].content if name in known else None
        if before is None:
            check_room("skill", known)
        content = Content(
            description=_sized("description", " ".join(as_shown(description).split()), MAX_DESCRIPTION),
            text=_sized("instructions", as_shown(instructions).strip(), MAX_INSTRUCTIONS),
            files=before.files if before and files is None else _checked(files or {}),
        )
        if content == before:
            raise ToolError(f"The skill {name} is already just so.")
        versions = await self._teaching.lessons.versions("skill", name)
        arguments = {"name": name, "description": content.description, "instructions": content.text}
        head = f"**{'Change' if before else 'Teach'} the skill `{name}`**, for every channel."
        return await self._teaching.card(
            caller,
            arguments | {"files": content.files, "after": len(versions)},
            f"{head} {await self._used_by(name, caller)}",
            _shown(files_of(name, before) if before else {}, files_of(name, content)),
        )

    @read
    async def read(self, caller: Caller, name: str) -> dict[str, Json]:
        """A taught skill, to change and save: {name, description, instructions, files}."""
        taught = {lesson.name: lesson.content for lesson in await self._teaching.seen_by(caller, "skill")}
        if not (content := taught.get(slug(name))):
            raise ToolError(f"No skill called {name[:80]!r} was taught. For one on disk, use load_skill.")
        return {"name": slug(name), "instructions": content.text, **content.model_dump(exclude={"text"})}

    async def store(self, caller: Caller, arguments: dict[str, Json]) -> str:
        await self._teaching.approver(caller, arguments)
        await self._check_name(skill := arguments["name"])
        content = Content(text=arguments["instructions"], **arguments)
        lesson = await self._teaching.learn(caller, arguments, "skill", skill, content)
        return f"Saved {skill}, version {lesson.version}. Anyone can now ask for it, or use /report {skill}."

    async def _check_name(self, name: str) -> None:
        if not name or name != slug(name):
            raise ToolError(f"A name is lower-case words with hyphens, such as {slug(name) or 'month-end'}.")
        if rival := await asyncio.to_thread(self._library.on_disk, name):
            raise ToolError(f"{name} would be taken for {rival}, which is on disk. Choose another name.")

    async def _used_by(self, skill: str, caller: Caller) -> str:
        users, readers = await self._users(skill), self._teaching.readers
        reader = await readers.of(caller)
        named = [f"`{name}`" for name, channel in users if may_read(reader, await readers.audience(channel))]
        if hidden := len(users) - len(named):
            named.append(f"{hidden} in private conversations")
        return f"Routines and schedules that use it: {', '.join(named) or 'none'}."


def _sized(what: str, text: str, most: int) -> str:
    if not 0 < len(text) <= most:
        raise ToolError(f"`{what}` may have 1 to {most:,} characters, and this has {len(text):,}.")
    return text


def _checked(files: dict[str, str]) -> dict[str, str]:
    if len(files) > MAX_FILES or sum(map(len, files.values())) > MAX_FILES_LENGTH:
        raise ToolError(f"A skill may have {MAX_FILES} files, of {MAX_FILES_LENGTH:,} characters together.")
    taken = ["skill.md", *(path.lower() for path in files)]
    for path, text in files.items():
        if not PATH.fullmatch(path) or "__pycache__" in path:
            raise ToolError(f"{path[:80]!r} cannot be a file's path. Write it like scripts/close.py.")
        if taken.count(path.lower()) > 1 or {str(up) for up in PurePosixPath(path.lower()).parents} & {
            *taken
        }:
            raise ToolError(f"{path} clashes with another file. SKILL.md is made from `instructions`.")
        if odd := next((c for c in text if not c.isprintable() and c not in "\n\t\r"), None):
            raise ToolError(f"{path} has a character that a card cannot show. Write it as {odd!a}.")
        try:
            if path.endswith(".py"):
                compile(text, path, "exec", flags=ast.PyCF_ONLY_AST | ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
        except (SyntaxError, RecursionError, MemoryError) as error:
            raise ToolError(f"{path} is not valid Python: {error}") from None
    return {path: f"{as_shown(text)}\n" for path, text in sorted(files.items())}


def _shown(before: dict[str, str], after: dict[str, str]) -> str:
    parts = []
    for path in after | before:
        if path not in after:
            parts.append(f"`{path}` is deleted.")
        elif path not in before:
            parts.append(f"`{path}`\n{fenced(after[path])}")
        elif before[path] != after[path]:
            parts.append(f"`{path}`\n{diff(before[path], after[path])}")
    return "\n\n".join(parts)
