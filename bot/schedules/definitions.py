"""What a schedule is, and how schedules.yaml is read."""

import hashlib
import json
import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice, takewhile
from pathlib import Path
from typing import Annotated, Self
from zoneinfo import ZoneInfo

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    NonNegativeInt,
    PositiveInt,
    SecretStr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from agents.budget.settings import Dollars
from agents.types import Json, Micros, Settings, Value
from agents.types.zones import Timezone
from bot.schedules import cron, resolutions
from bot.schedules.triggers import OneOrMore, Posts, Trigger, shaped
from bot.yaml_file import read_text, read_yaml

FIRES_A_DAY = 5
"""A watch with no `daily_budget` may spend as much in a day as this many fires may."""
WRITES_A_DAY = 100
MAX_NOTIFIED = 20
WAKING = "have the script call tools.schedules.wake(reason) when the model should carry out the prompt"
UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


def duration(value: Json) -> Json:
    text = str(value).lower().strip()
    part = r"(\d+(?:\.\d+)?) *(s|m|h|d)(?:ec(?:ond)?s?|in(?:ute)?s?|(?:ou)?rs?|ays?)? *"
    if text not in ("0", "false") and not re.fullmatch(f"(?:{part})+", text):
        raise ValueError("write a length of time, such as 30m, 1h or 2d")
    return timedelta(seconds=min(sum(float(n) * UNITS[unit] for n, unit in re.findall(part, text)), 4e7))


MEMBER = "write a Slack member id, such as U0LEAD. It is in the profile's menu: Copy member ID"
PINGED = "write the id of a member or a user group, such as U0LEAD or S0ONCALL"
Name = Annotated[
    str, shaped(r"\w[\w-]{0,59}", "use up to 60 letters, digits and hyphens, as in morning-digest")
]
MemberId = Annotated[str, shaped(r"[UW][A-Z0-9]{2,}", MEMBER)]
PingedId = Annotated[str, shaped(r"[SUW][A-Z0-9]{2,}", PINGED)]
Cron = Annotated[str, AfterValidator(cron.parse)]


class FileScript(Value):
    """The part of an entry in schedules.yaml that a script approved in Slack stands in for."""

    script: str | None = None
    script_allow: dict[str, int] = Field(default_factory=dict)


class Schedule(Value):
    """As it is stored, whether it came from the file or from Slack."""

    name: str
    cron: str | None = None
    at: datetime | None = None
    """For one that fires once."""
    timezone: str
    channel: str
    channel_name: str = Field(default="", exclude_if=lambda name: not name)
    """As its card showed it, for listings that cannot ask Slack."""
    prompt: str = ""
    skill: str | None = None
    args: dict[str, Json] = Field(default_factory=dict)
    script: str | None = None
    """The code itself."""
    runbook: str | None = Field(default=None, exclude_if=lambda name: name is None)
    """Its name. Each fire runs it as it is then."""
    reminder: str | None = None
    owner: str = ""
    budget: float | None = None
    allow: dict[str, int] = Field(default_factory=dict)
    tools: list[str] | None = None
    """The only tools that a fire may call."""
    catch_up: timedelta = timedelta(hours=1)
    enabled: bool = True
    in_file: bool = False
    first_cost: Micros | None = None
    """What the run that a routine was made from cost."""
    watch: Trigger | None = None
    """For one that fires on events: its `when` in the file."""
    sender_names: list[str] = Field(default_factory=list)
    """As its card showed them."""
    notify: list[str] = Field(default_factory=list)
    daily_budget: float | None = None
    daily_writes: int | None = Field(default=None, exclude_if=lambda most: most is None)
    script_allow: dict[str, int] = Field(default_factory=dict, exclude_if=lambda grants: not grants)
    """Grants that its script has, and a model that the script wakes has not."""
    file_script: FileScript | None = Field(default=None, exclude_if=lambda filed: filed is None)
    """What the file gives, when its `script` was approved in Slack instead."""
    replace: bool = Field(default=False, exclude_if=lambda replace: not replace)
    """Whether each fire edits one message."""

    @property
    def posts(self) -> Posts | None:
        return self.watch.message if self.watch else None

    @property
    def is_webhook(self) -> bool:
        return bool(self.watch and self.watch.webhook)

    @property
    def secret(self) -> SecretStr | None:
        """Of its webhook. Only one that was just read from the file has it."""
        return self.watch.webhook.secret if self.watch and self.watch.webhook else None

    @property
    def hears_resolutions(self) -> bool:
        """Any other script would take the end of an alert for its start, and might act on it again."""
        return resolutions.are_read_by(self.script or "")

    @property
    def writes_a_day(self) -> int | None:
        return WRITES_A_DAY if self.daily_writes is None and self.watch else self.daily_writes

    @property
    def as_filed(self) -> "Schedule":
        """Without a script that was approved in Slack in place of the file's."""
        if self.file_script is None:
            return self
        return self.model_copy(update=dict(self.file_script) | {"file_script": None})

    def keeping_approved_script(self, stored: "Schedule") -> "Schedule":
        """An entry of the file, with the script approved for it in Slack, until the file's own changes."""
        own = FileScript(script=self.script, script_allow=self.script_allow)
        if stored.file_script != own or not (self.prompt and self.watch):
            return self
        approved = {"script": stored.script, "script_allow": stored.script_allow, "file_script": own}
        return self.model_copy(update=approved)

    def most_a_day(self, usual: float) -> float | None:
        """Its own daily ceiling, given the `usual` budget of a fire."""
        if self.daily_budget is None and self.watch:
            return FIRES_A_DAY * (usual if self.budget is None else self.budget)
        return self.daily_budget

    @property
    def is_scripted(self) -> bool:
        """Whether code goes first, and not the model."""
        return self.script is not None or self.runbook is not None

    @property
    def is_routine(self) -> bool:
        return self.script is not None and not self.in_file

    @property
    def digest(self) -> str:
        """Waiting cards name it. It leaves out defaults, so that a new field does not change it."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()[:16]

    @property
    def when(self) -> str:
        if posts := self.posts:
            matching = f" that matches `{posts.matching}`" if posts.matching else ""
            return f"On each post by {' or '.join(self.sender_names or posts.senders)}{matching}"
        if self.watch:
            return f"On each POST to /hooks/{self.name}"
        if self.cron:
            return f"{cron.explain(self.cron)} ({self.timezone})"
        return f"Once, on {self.local(self.at)}" if self.at else "Never"

    def fires_a_day(self, after: datetime) -> int:
        """On a day when it fires. Every such day of a cron has the same times."""
        if (first := next(self.times_after(after), None)) is None:
            return 0
        midnight = first.replace(hour=0, minute=0, second=0) - timedelta(seconds=1)
        return len(list(takewhile(lambda due: due.date() == first.date(), self.times_after(midnight))))

    def local(self, time: datetime) -> str:
        return f"{time.astimezone(ZoneInfo(self.timezone)):%a %b %-d at %H:%M %Z}"

    def times_after(self, after: datetime) -> Iterator[datetime]:
        if self.cron:
            return cron.times_after(self.cron, self.timezone, after)
        return iter([self.at.astimezone(ZoneInfo(self.timezone))] if self.at and self.at > after else [])

    def has_time_in(self, after: datetime, until: datetime) -> bool:
        first = cron.first_after(self.cron, self.timezone, after) if self.cron else self.at
        return first is not None and after < first <= until

    def next_times(self, after: datetime, count: int) -> list[datetime]:
        return list(islice(self.times_after(after), count))


class Sources:
    """The files that schedules were read from, each as it was just before."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._versions: dict[Path, object] = {}

    def add(self, name: str) -> Path:
        path = self._folder / name
        self._versions.setdefault(path, _version(path))
        return path

    def are_unchanged(self) -> bool:
        return bool(self._versions) and all(_version(path) == was for path, was in self._versions.items())


def _version(path: Path) -> object:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


class ScheduleEntry(Settings):
    name: Name
    """What commands and notices call it. Its state and history go with the name."""
    cron: Cron | None = None
    """As crontab reads it: 0 and 7 are Sunday. `@daily` works too. One that misleads is refused."""
    when: Trigger | None = None
    """In place of `cron`, to fire on events."""
    timezone: Timezone | None = None
    """Default: the file's."""
    channel: str = Field(min_length=1)
    """Where it posts: an id, or a name in quotes such as "#team"."""
    prompt: str = ""
    """What to ask the agent. With `skill`, the words that follow its name, such as `last week`."""
    skill: str | None = None
    """A skill to run, such as `weekly-report`."""
    args: dict[str, Json] = Field(default_factory=dict)
    """For the skill's scripts, or the runbook's parameters."""
    runbook: str | None = None
    """The name of a runbook to run, with no model."""
    script: str | None = None
    """A Python file that runs in the sandbox with no model. With `prompt`, it can `wake` one."""
    owner: MemberId | None = None
    """Whose rights it runs with, and who is told when it fails. Without one, notices go to the channel."""
    budget: Dollars | None = None
    """For each fire. Default: `budgets.run`."""
    daily_budget: Dollars | None = None
    """For all its fires in a day. Default: five times `budget` for a watch, and none with `cron`."""
    notify: Annotated[list[PingedId], OneOrMore] = Field(default_factory=list, max_length=MAX_NOTIFIED)
    """The ids of the members or user groups that each of its posts pings."""
    replace: bool = False
    """With `true`, each fire edits one message instead of posting another. It needs `cron`."""
    allow: dict[str, PositiveInt] = Field(default_factory=dict)
    """How many writes to each tool a fire may make without asking."""
    script_allow: dict[str, PositiveInt] = Field(default_factory=dict)
    """As `allow`, but for the script alone: a model that it wakes must ask."""
    daily_writes: NonNegativeInt | None = None
    """All that its grants may send in a day. Default: 100 for a watch, and no limit with `cron`."""
    tools: list[str] | None = None
    """The only tools that it may call. Default: all that its owner may use in its channel."""
    catch_up: Annotated[timedelta, BeforeValidator(duration)] = timedelta(hours=1)
    """A tick missed by less than this fires once, late. A watch handles missed posts this old."""
    enabled: bool = True
    """With `false` it stays in the file and never ticks."""

    @field_validator("script")
    @classmethod
    def _read_script(cls, name: str | None, info: ValidationInfo) -> str | None:
        if name is None:
            return None
        assert isinstance(info.context, Sources)
        if "\n" in name or not (path := info.context.add(name)).is_file():
            raise ValueError("this must name a Python file, by its path from the folder of this file")
        return read_text(path)

    @model_validator(mode="after")
    def _one_job(self) -> Self:
        has_other_job = bool(self.prompt or self.skill or self.script is not None)
        if not (has_other_job or self.runbook):
            raise ValueError("say what to run: give `prompt`, `skill`, `script` or `runbook`")
        if has_other_job and self.runbook:
            raise ValueError("a `runbook` runs by itself, so remove `prompt`, `skill` and `script`")
        if (self.cron is None) == (self.when is None):
            raise ValueError("give either `cron`, to fire at set times, or `when`, to fire on events")
        if self.when and self.when.webhook and self.when.webhook.secret is None:
            raise ValueError('a webhook needs a secret: write `webhook: {secret: "${HOOK_SECRET}"}`')
        if self.replace and self.when:
            raise ValueError("`replace` needs `cron`. A watch replies under each alert, so remove `replace`")
        if self.script_allow and self.script is None:
            raise ValueError("`script_allow` is for a `script`. For the model's writes, use `allow`")
        if never_wakes(self):
            raise ValueError(f"give either `prompt` or `script`, or {WAKING}")
        return self


class SchedulesFile(Settings):
    timezone: Timezone | None = None
    """Default: `timezone` in dayshift.yaml."""
    schedules: list[ScheduleEntry] = Field(default_factory=list, max_length=1000)

    @field_validator("schedules")
    @classmethod
    def _distinct(cls, entries: list[ScheduleEntry]) -> list[ScheduleEntry]:
        names = [entry.name for entry in entries]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise ValueError(f"two schedules are called {twice}. Rename one")
        return entries


def never_wakes(job: Schedule | ScheduleEntry) -> bool:
    """Whether it has a prompt that its script would never let the model carry out."""
    return bool(job.prompt and job.script is not None and not job.skill and "wake" not in job.script)


def read(path: Path, timezone: str, sources: Sources | None = None) -> list[Schedule]:
    """No file means no schedules. Raises SetupError with the line and the fix."""
    sources = sources or Sources(path.parent)
    if not sources.add(path.name).exists():
        return []
    file = read_yaml(path, SchedulesFile, context=sources)
    return [
        Schedule(
            **entry.model_dump(exclude_none=True, exclude={"when", "timezone"}),
            timezone=entry.timezone or file.timezone or timezone,
            watch=entry.when,
            in_file=True,
        )
        for entry in file.schedules
    ]
