"""Every runbook: the files in the project's folder, and beside them those that were saved from chat."""

import asyncio
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import lru_cache
from pathlib import Path

from agents.runbooks.runbook import MAX_SCRIPT, Runbook
from agents.runbooks.signature import BadSignature
from agents.skills import ranking
from agents.skills.lessons import MOST, Lesson, Lessons
from agents.skills.skill import slug
from agents.types import Caller, SetupError
from agents.types.audience import MEMBERS, Reader, Readers, may_read
from dayshift_guest.text import UNICODE, clip, decode, encoding_of

NONE_YET = (
    "There are no runbooks yet. Put a script in the `runbooks` folder, or click Repeat this under an answer."
)


class NoSuchRunbook(SetupError, LookupError):
    pass


@dataclass(frozen=True)
class Runbooks:
    """Those that one caller may run, as they were when they were looked for."""

    by_name: Mapping[str, Runbook]
    problems: Mapping[str, str]
    """By name, why a file cannot be run."""

    def has(self, name: str) -> bool:
        return slug(name) in self.by_name or slug(name) in self.problems

    def get(self, name: str) -> Runbook:
        """Only by its whole name, since a guess could start the wrong one. Raises NoSuchRunbook."""
        wanted = slug(name.removesuffix(".py"))
        if wanted in self.problems:
            raise NoSuchRunbook(f"The runbook `{wanted}` cannot be run. {self.problems[wanted]}")
        if wanted in self.by_name:
            return self.by_name[wanted]
        close = get_close_matches(wanted, self.by_name) or [each.name for each in self.search(name)[:3]]
        named = " or ".join(f"`{other}`" for other in close)
        advice = f"Did you mean {named}?" if close else "`run` alone lists them."
        shown = clip(name, 60).replace("`", "'")
        raise NoSuchRunbook(f"There is no runbook called `{shown}`. {advice if self.by_name else NONE_YET}")

    def search(self, words: str) -> list[Runbook]:
        """Those that match any of the words, the best first."""
        every = list(self.by_name.values())
        scores = ranking.scores([(each.name, each.description) for each in every], words) if every else []
        return [each for score, each in sorted(zip(scores, every, strict=True), key=_best) if score > 0]


def _best(scored: tuple[float, Runbook]) -> float:
    return -scored[0]


@dataclass(frozen=True)
class RunbookLibrary:
    folder: Path
    lessons: Lessons
    readers: Readers

    async def seen_by(self, caller: Caller | None) -> Runbooks:
        """With no caller, all. A file comes before a saved runbook of its name."""
        saved = await self.lessons.current("runbook")
        is_closed = saved and caller and not may_read(await self.readers.of(caller), MEMBERS)
        return await self._with_files([] if is_closed else saved)

    async def read_by(self, reader: Reader) -> Runbooks:
        return await self._with_files(
            await self.lessons.current("runbook") if may_read(reader, MEMBERS) else []
        )

    async def _with_files(self, saved: list[Lesson]) -> Runbooks:
        found = {lesson.name: _read(lesson.name, lesson.text, lesson.version) for lesson in saved}
        if self.folder.is_dir():
            found |= await asyncio.to_thread(on_disk, self.folder)
        by_name = {name: each for name, each in sorted(found.items()) if isinstance(each, Runbook)}
        return Runbooks(by_name, {name: each for name, each in found.items() if isinstance(each, str)})


def on_disk(folder: Path) -> dict[str, Runbook | str]:
    """By name, each runbook or else what is wrong with its file."""
    files = [file for file in sorted(folder.glob("*.[pP][yY]")) if not file.name.startswith((".", "_"))]
    found: dict[str, Runbook | str] = {}
    for at, file in enumerate(files):
        name = slug(file.stem)
        if name in found:
            found[name] = f"Two files have this name, {file.name} among them. Rename one."
        elif at >= MOST["runbook"]:
            found[name] = f"The folder may hold {MOST['runbook']} runbooks. Remove some."
        else:
            found[name] = _file(file, name)
    return found


def _file(file: Path, name: str) -> Runbook | str:
    try:
        status = file.stat()
        read = _read_file(file, name, (status.st_ino, status.st_size, status.st_ctime_ns))
    except OSError as error:
        read = f"It cannot be read: {error.strerror}."
    except UnicodeDecodeError:
        read = "This is not UTF-8 text. Save the file as UTF-8."
    return f"{file.name}: {read}" if isinstance(read, str) else read


@lru_cache(maxsize=MOST["runbook"])
def _read_file(file: Path, name: str, version: object) -> Runbook | str:
    if file.stat().st_size > 4 * MAX_SCRIPT:
        return f"A runbook may have {MAX_SCRIPT:,} characters at most."
    data = file.read_bytes()
    return _read(name, re.sub(r"\r\n?", "\n", decode(data, encoding_of(data, UNICODE))), None)


@lru_cache(maxsize=MOST["runbook"])
def _read(name: str, script: str, version: int | None) -> Runbook | str:
    try:
        return Runbook.read(name, script, version)
    except BadSignature as error:
        return str(error)
