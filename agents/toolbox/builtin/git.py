"""The `git` tools: the history of the configured repositories."""

import math
import re
from itertools import islice
from pathlib import Path
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import Field

from agents.toolbox.builtin.base import Builtin, Time, read
from agents.toolbox.builtin.repository import Repository
from agents.toolbox.builtin.settings import GitSettings
from agents.types import ToolError, Unavailable, Value

FIELDS = {"parents": "%P", "author": "%aN", "email": "%aE", "date": "%cI", "subject": "%s", "body": "%b"}
FORMAT = "%x00".join(["%H", *FIELDS.values()])
CHANGE = re.compile(r"\n?(\d+|-)\t(\d+|-)\t(.*)", re.DOTALL)

Line = Annotated[str, Field(pattern=r"^[^\x00\n]*$", max_length=1000)]


class Change(Value):
    path: str
    insertions: int
    deletions: int


class Commit(Value):
    sha: str
    author: str
    email: str
    date: str
    subject: str
    body: str
    merge: bool
    insertions: int
    deletions: int
    files: list[Change]
    url: str | None


class Log(Value):
    repo: str
    branch: str
    url: str | None
    commits: list[Commit]
    truncated: bool
    warnings: list[str]


class GitTools(Builtin):
    summary = "Commit history of the team's repositories"

    def __init__(self, settings: GitSettings, mirrors: Path, timezone: str = "UTC") -> None:
        self._known = {name: Repository(source, mirrors) for name, source in settings.repositories.items()}
        self.offered = bool(self._known)
        self.zone = ZoneInfo(timezone)

    @read
    async def repositories(self) -> list[str]:
        """Repository names."""
        return [*self._known]

    @read
    async def log(
        self,
        repo: str,
        since: Time | None = None,
        until: Time | None = None,
        branch: Line = "",
        path: Line = "",
        limit: Annotated[int, Field(ge=1, le=20_000)] = 2000,
    ) -> Log:
        """Commits with change statistics, newest first.

        Times are ISO, and `until` is not included. A commit has sha, author, email, date, subject,
        body, merge, insertions, deletions, files (path, insertions, deletions) and url.
        Pass on any warnings to the reader.
        """
        if not (repository := self._known.get(repo)):
            raise ToolError(
                f"There is no repository {repo[:100]}. These are set up: {', '.join(self._known)}."
            )
        try:
            warnings = await repository.fetch()
        except (ToolError, OSError) as error:
            kind = Unavailable if isinstance(error, Unavailable) else ToolError
            raise kind(f"Cannot read {repo}; check `git.repositories.{repo}`. {error}") from None
        current = await repository.branch()
        tips = await repository.tips(branch or current)
        if not tips and (branch or await repository.git("for-each-ref", "--count=1")):
            raise ToolError(f"{repo} has no branch {branch or current}. Pass another `branch`.")
        options = [f"--format={FORMAT}", f"--max-count={limit + 1}", "--encoding=UTF-8"]
        options += ["-z", "--numstat", "--no-show-signature", "--no-ext-diff", "--no-textconv", "--no-color"]
        # These are what --since and --until come to, without git's guessing at dates.
        options += [f"--max-age={math.ceil(since.timestamp())}"] if since else []
        options += [f"--min-age={math.ceil(until.timestamp()) - 1}"] if until else []
        output = await repository.git("log", *options, *tips, "--", *filter(None, [path])) if tips else ""
        page = await repository.page()
        commits = _commits(output, page)
        return Log(
            repo=repo,
            branch=branch or current,
            url=page,
            commits=commits[:limit],
            truncated=len(commits) > limit,
            warnings=warnings,
        )


def _commits(output: str, page: str | None) -> list[Commit]:
    entries: list[tuple[str, dict[str, str], list[Change]]] = []
    tokens = iter(output.split("\0")[:-1])
    for token in tokens:
        if change := CHANGE.fullmatch(token):
            added, removed = (0 if count == "-" else int(count) for count in change.group(1, 2))
            path = change[3] or [*islice(tokens, 2)][-1]  # A rename is followed by its old and new paths.
            entries[-1][2].append(Change(path=path, insertions=added, deletions=removed))
        else:
            entries.append((token.strip(), dict(zip(FIELDS, map(str.strip, tokens), strict=False)), []))
    folder = "commits" if "//bitbucket.org/" in (page or "") else "commit"
    return [
        Commit(
            sha=sha,
            merge=" " in fields.pop("parents"),
            insertions=sum(file.insertions for file in files),
            deletions=sum(file.deletions for file in files),
            files=files,
            url=page and f"{page}/{folder}/{sha}",
            **fields,
        )
        for sha, fields, files in entries
    ]
