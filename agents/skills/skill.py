"""One skill, read from its folder."""

import re
from collections.abc import Collection
from fnmatch import fnmatchcase
from pathlib import Path

from pydantic import Field

from agents.skills import front_matter
from agents.types import Json, Value
from dayshift_guest.text import UNICODE, WESTERN, decode, encoding_of

FIELDS = {"name", "description", "license", "compatibility", "metadata", "allowed-tools"}
MAX_NAME = 64
MAX_DESCRIPTION = 1024


class Skill(Value):
    name: str
    """Safe as the name of a folder or a file."""
    description: str
    body: str
    folder: Path
    warnings: list[str] = Field(default_factory=list)
    script: str | None = None
    """A path in the folder. It makes the skill's result with no model."""
    prefers_model: bool = False
    """Whether the script is only for when no model is set up."""
    needs: list[str] = Field(default_factory=list)
    """Globs over `server.tool`, of which one must match a tool."""
    needs_hint: str = ""
    """What to say when none does."""
    takes_file: bool = False
    """Whether `/report` gives it the requester's latest upload when no file is named."""
    taught: bool = Field(default=False, exclude=True)
    """Whether it comes from the database. Its folder is then made by `Library.folders`."""

    def can_run_with(self, tools: Collection[str]) -> bool:
        return not self.needs or any(
            _meets(tool.lower(), glob.lower()) for tool in tools for glob in self.needs
        )


def _meets(tool: str, need: str) -> bool:
    """A skill that needs some search does not mean that of Dayshift's own runs, which is always there."""
    return fnmatchcase(tool, need) and (tool != "runs.search" or need.startswith("runs."))


class Skipped(Value):
    folder: Path
    reason: str


def slug(text: str) -> str:
    return "-".join(re.findall(r"[^\W_]+", text.lower()))[:MAX_NAME].strip("-")


def read(file: Path) -> Skill | Skipped:
    folder = file.parent
    try:
        fields, body, warnings = front_matter.split(_decode(file.read_bytes()))
    except OSError as error:
        return Skipped(folder=folder, reason=f"{file.name} cannot be read: {error.strerror}.")
    except UnicodeDecodeError:
        return Skipped(folder=folder, reason=f"{file.name} is in an unknown encoding. Save it as UTF-8.")
    description = _text(fields.get("description"))
    if description in ("null", "~") or not slug(description):
        reason = f"{file.name} has no description. Start it with `description: ...` between two lines of ---."
        return Skipped(folder=folder, reason=reason)
    written = _text(fields.get("name"))
    name = slug(written) or slug(folder.name) or "skill"
    metadata = fields.get("metadata") or {}
    checks = {
        f"Rename {file.name} to SKILL.md.": file.name != "SKILL.md",
        f"There is no `name`, so it is called {name}.": not written,
        f"Names are lower-case words with hyphens, so it is called {name}.": written not in ("", name),
        f"The name {name} is unlike its folder's, {folder.name}.": name != slug(folder.name),
        f"The description is cut at {MAX_DESCRIPTION:,} characters.": len(description) > MAX_DESCRIPTION,
        f"These fields are ignored: {', '.join(sorted(fields.keys() - FIELDS))}.": fields.keys() - FIELDS,
        "`allowed-tools` is ignored: a skill grants nothing.": "allowed-tools" in fields,
        "`metadata` is ignored: write it as `key: value` lines.": not isinstance(metadata, dict),
        "There are no instructions below the fields.": not body,
    }
    warnings += [warning for warning, applies in checks.items() if applies]
    metadata = metadata if isinstance(metadata, dict) else {}
    script = _script(folder, _text(metadata.get("script")), warnings)
    needs = _text(metadata.get("needs")).replace(",", " ").split()
    hint = f"{name} needs a tool that matches {' or '.join(needs)}. Connect one under `mcpServers`."
    return Skill(
        name=name,
        description=description[:MAX_DESCRIPTION],
        body=body,
        folder=folder,
        warnings=warnings,
        script=script,
        prefers_model=str(metadata.get("prefers-model")).lower() in ("true", "yes"),
        needs=needs,
        takes_file=str(metadata.get("takes-file")).lower() in ("true", "yes"),
        needs_hint=_text(metadata.get("needs-hint")) or (hint if needs else ""),
    )


def _decode(data: bytes) -> str:
    # Accents come singly or in pairs. Another script is refused, since nobody would see it garbled.
    return decode(data, encoding_of(data, UNICODE if re.search(rb"[\x80-\xff]{4}", data) else WESTERN))


def _text(value: Json) -> str:
    parts = value if isinstance(value, list) else [value]
    words = " ".join(part for part in parts if isinstance(part, str)).split()
    # YAML's escapes can spell an emoji as two surrogates, which UTF-8 cannot hold.
    return " ".join(words).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _script(folder: Path, written: str, warnings: list[str]) -> str | None:
    if not written:
        return None
    path, home = folder / written.replace("\\", "/"), folder.resolve()
    if path.is_file() and path.resolve().is_relative_to(home):
        return path.resolve().relative_to(home).as_posix()
    warnings.append(f"`metadata.script` is ignored: {written} is not a file in the skill's folder.")
    return None
