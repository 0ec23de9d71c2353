"""What the host tells a skill, in inputs/<name>.json."""

import difflib
import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self
from zoneinfo import ZoneInfo

from ..file_names import TABLES, named_files

ONE_MESSAGE_SECONDS = 2
"""Files that reach inputs/ within so long of each other were shared together."""


@dataclass(frozen=True)
class Job:
    folder: Path
    now: datetime
    """In the team's time zone."""
    channel: str
    words: str
    since: datetime | None
    """A schedule's last good fire."""
    scheduled: bool
    args: dict[str, Any]
    previous: str = ""
    """A schedule's last post."""
    thread_ts: str = ""
    """Of the Slack thread that asked."""
    position: str = ""
    """The `ts` of the message that asked."""

    @classmethod
    def of(cls, script: str, overrides: Mapping[str, Any]) -> Self:
        """The job of the skill that `script` belongs to, whatever a copy of it is called."""
        folder = Path(script).parents[1]
        file = folder.parents[1] / "inputs" / f"{folder.name}.json"
        told = json.loads(file.read_bytes()) if file.exists() else {}
        given = {**told.get("args", {}), **overrides}
        args = {key: value for key, value in given.items() if value is not None}
        zone = ZoneInfo(args.pop("timezone", told.get("timezone", "UTC")))

        def moment(key: str) -> datetime | None:
            """Both ends are cut alike, so that one period begins where the last one ended."""
            written = told.get(key)
            return (
                datetime.fromisoformat(written).astimezone(zone).replace(microsecond=0) if written else None
            )

        return cls(
            folder=folder,
            now=moment("now") or datetime.now(zone).replace(microsecond=0),
            channel=told.get("channel", ""),
            words=told.get("words") or "",
            since=moment("since"),
            scheduled=told.get("scheduled", False),
            args=args,
            previous=told.get("previous") or "",
            position=told.get("position") or "",
            thread_ts=told.get("thread_ts") or "",
        )

    def names(self, key: str) -> list[str] | None:
        """A setting that lists things, or names just one. None when it is not set."""
        if (value := self.args.get(key)) is None:
            return None
        parts = value if isinstance(value, list | tuple) else str(value or "").split(", ")
        return list(dict.fromkeys(str(part).strip() for part in parts if part))

    def tables(self) -> list[Path]:
        """The uploads, newest first. A .json file is often no table, so those come last."""
        jobs = {f"{skill.name}.json" for skill in self.folder.parent.iterdir()}
        tables = [p for p in self._uploads() if p.suffix.lower() in TABLES and p.name not in jobs]
        return sorted(tables, key=lambda p: (p.suffix.lower() != ".json", p.stat().st_mtime), reverse=True)

    def newest_table(self) -> Path | None:
        return next(iter(self.tables()), None)

    def named_files(self) -> list[str]:
        """The paths of the uploads that the request names, then the names of those that are not here."""
        found, missing = self.names_as_typed()
        return [*(str(self._latest(Path("inputs", name))) for name in found), *missing]

    def names_as_typed(self) -> tuple[list[str], list[str]]:
        """Of the files that the request names: those that are here, and those that are not."""
        return named_files(self.words, [path.name for path in self._uploads()])

    def _uploads(self) -> list[Path]:
        return [path for path in Path("inputs").glob("*") if path.is_file()]

    def _latest(self, path: Path) -> Path:
        """A file that is shared again under the same name is saved with a number, as sales-2.csv."""
        numbered = re.compile(rf"{re.escape(path.stem)}-([2-9]|1\d){re.escape(path.suffix)}", re.IGNORECASE)
        shared = path.stat().st_mtime + ONE_MESSAGE_SECONDS
        later = [p for p in self._uploads() if numbered.fullmatch(p.name) and p.stat().st_mtime > shared]
        return max(later, key=lambda p: p.stat().st_mtime, default=path)

    def unknown(self, known: Collection[str]) -> list[str]:
        """A sentence for each setting that the skill does not have."""
        return [
            f"“{key}” is not a setting. Try {', '.join(difflib.get_close_matches(key, known) or known)}."
            for key in self.args
            if key not in known
        ]

    def local(self, moment: str) -> datetime:
        return datetime.fromisoformat(moment).astimezone(self.now.tzinfo)
