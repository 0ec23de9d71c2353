"""Every skill that can be loaded: the bundled packs, then the project's, and beside them those taught."""

import copy
import difflib
import os
import re
from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from agents.skills import ranking
from agents.skills.skill import Skill, Skipped, read, slug
from agents.skills.taught import TaughtSkills
from agents.types import Caller, SetupError
from dayshift_guest.text import clip

DEPTH = 3
"""Collections keep their skills in folders by topic."""
SUGGESTIONS = 5
_folder_slug = lru_cache(maxsize=4096)(slug)


class NoSuchSkill(SetupError, LookupError):
    pass


def bundled_folder() -> Path:
    in_wheel = Path(__file__).with_name("bundled")
    return in_wheel if in_wheel.is_dir() else Path(__file__).parents[2] / "skills"


class Library:
    def __init__(self, dirs: Sequence[Path], taught: TaughtSkills | None = None) -> None:
        """The bundled packs are always there. Each of `dirs` overrides what comes before it."""
        self._bundled = bundled_folder().resolve()
        self._dirs = list(dict.fromkeys([self._bundled, *(path.resolve() for path in dirs)]))
        self._read: dict[Path, tuple[object, Skill | Skipped]] = {}
        self._source, self._taught = taught, list[Skill]()

    async def seen_by(self, caller: Caller | None) -> "Library":
        """With the taught skills that `caller` may have, or with all for the operator. Others have none."""
        seen = copy.copy(self)
        seen._taught = await self._source.seen_by(caller) if self._source else []
        return seen

    def all(self) -> list[Skill]:
        """By name, as they are now. A taught skill is left out while its name leads to one on disk."""
        disk = self._on_disk()
        taught = [skill for skill in self._taught if not _matches(disk, skill.name)]
        return sorted(disk + taught, key=lambda skill: skill.name)

    def on_disk(self, name: str) -> str:
        """The skills on disk that a look-up of `name` would find first, if any."""
        names = [skill.name for skill in _matches(self._on_disk(), name)]
        names += [entry.folder.name for entry in self.skipped() if slug(entry.folder.name) == name]
        return _listed(names) if names else ""

    def folders(self, skills: Sequence[Skill]) -> dict[str, Path]:
        """By name, ready to be mounted."""
        for skill in skills:
            if skill.taught and self._source:
                self._source.unpack(skill)
        return {skill.name: skill.folder for skill in skills}

    def skipped(self) -> list[Skipped]:
        return [entry for found in self._scan() for entry in found if isinstance(entry, Skipped)]

    def is_bundled(self, skill: Skill) -> bool:
        return skill.folder.parent == self._bundled

    def get(self, name: str) -> Skill:
        """The skill with this name, or the only one with this word or prefix. Raises NoSuchSkill."""
        skills, wanted = self.all(), slug(name)
        broken = [entry for entry in self.skipped() if slug(entry.folder.name) == wanted]
        if exact := [skill for skill in skills if skill.name == wanted and not skill.taught]:
            return exact[0]
        if broken:
            raise NoSuchSkill(f"The skill {wanted} could not be loaded. {broken[0].reason}")
        matches = _matches([skill for skill in skills if not skill.taught], wanted) or _matches(
            skills, wanted
        )
        if len(matches) == 1:
            return matches[0]
        if matches:
            raise NoSuchSkill(f"{wanted!r} could be {_listed([skill.name for skill in matches])}.")
        names = [skill.name for skill in skills]
        close = difflib.get_close_matches(wanted, names) + [skill.name for skill in self.search(name)]
        close += [n for n in names if difflib.get_close_matches(wanted, n.split("-"), cutoff=0.75)]
        advice = f"Did you mean {_listed(close)}?" if close else f"Try {_listed(names)}."
        raise NoSuchSkill(f"There is no skill called {name[:80]!r}. {advice if names else ''}".strip())

    def search(self, query: str) -> list[Skill]:
        """Those that match any word of `query`, the best first."""
        skills = self.all()
        scores = ranking.scores([(skill.name, skill.description) for skill in skills], query)
        ranked = sorted(zip(scores, skills, strict=True), key=lambda s: (s[1].name != slug(query), -s[0]))
        return [skill for score, skill in ranked if score > 0]

    def overview(self, limit: int = 1000, tools: Collection[str] | None = None) -> str:
        """The fullest list that fits in `limit` bytes. The same skills give the same bytes.

        With `tools`, it leaves out the skills that need some other.
        """
        skills = [skill for skill in self.all() if tools is None or skill.can_run_with(tools)]
        for width in (None, 160, 100, 60):
            text = "\n".join(f"{skill.name}: {_shorten(skill.description, width)}" for skill in skills)
            if len(text.encode()) <= limit:
                return text
        text = f"{len(skills)} skills. load_skill also takes keywords, and finds those not named here."
        bundled = [skill.name for skill in skills if self.is_bundled(skill)]
        # Some names out of hundreds would help little, and those that match come with a request.
        tries = [f"{text}\n{', '.join(names)}" for names in ([skill.name for skill in skills], bundled)]
        return next((each for each in [*tries, text] if len(each.encode()) <= limit), "")

    def _on_disk(self) -> list[Skill]:
        skills: dict[str, Skill] = {}
        for found in self._scan():
            skills |= _by_name([skill for skill in found if isinstance(skill, Skill)])
        return list(skills.values())

    def _scan(self) -> list[list[Skill | Skipped]]:
        return [[self._current(file) for file in _skill_files(folder, DEPTH)] for folder in self._dirs]

    def _current(self, file: Path) -> Skill | Skipped:
        try:
            stat = file.stat()
        except OSError:
            return read(file)
        stamp = (stat.st_ino, stat.st_size, stat.st_ctime_ns)
        known, entry = self._read.get(file, (None, None))
        # A script that was missing may have been written since.
        waiting = isinstance(entry, Skill) and any("metadata.script" in text for text in entry.warnings)
        if entry is None or known != stamp or waiting:
            entry = read(file)
            self._read[file] = (stamp, entry)
        return entry


def _matches(skills: list[Skill], wanted: str) -> list[Skill]:
    return (
        [skill for skill in skills if skill.name == wanted]
        or [skill for skill in skills if _folder_slug(skill.folder.name) == wanted]
        or [skill for skill in skills if skill.name.replace("-", "") == wanted.replace("-", "")]
        or [skill for skill in skills if f"-{wanted}-" in f"-{skill.name}-"]
        or [skill for skill in skills if wanted and f"-{wanted}" in f"-{skill.name}"]
    )


def _skill_files(folder: Path, depth: int) -> Iterator[Path]:
    try:
        names = sorted(os.listdir(folder))  # noqa: PTH208 (no Path is made for each entry)
    except OSError:
        return
    if own := [name for name in names if name.lower() == "skill.md"]:
        yield folder / own[0]
    elif depth:
        for name in names:
            if not name.startswith(".") and name not in ("node_modules", "__MACOSX"):
                yield from _skill_files(folder / name, depth - 1)


def _by_name(skills: list[Skill]) -> dict[str, Skill]:
    """Where two in one folder claim a name, as a copy does, the second goes by its folder's."""
    named: dict[str, Skill] = {}
    for skill in sorted(skills, key=lambda skill: skill.name != slug(skill.folder.name)):
        if first := named.get(skill.name):
            name = slug(skill.folder.name)
            while not name or name in named:
                name = f"{name or skill.name}-2"
            warning = f"{first.folder} has the name {skill.name} too, so this one is called {name}."
            skill = skill.model_copy(update={"name": name, "warnings": [*skill.warnings, warning]})
        named[skill.name] = skill
    return named


def _shorten(description: str, width: int | None) -> str:
    if width is None or len(description) <= width:
        return description
    return clip(re.split(r"(?<=\.) ", description)[0], width)


def _listed(names: list[str]) -> str:
    *others, last = list(dict.fromkeys(names))[:SUGGESTIONS]
    return f"{', '.join(others)} or {last}" if others else last
