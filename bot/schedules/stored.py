"""What is stored about a schedule: its state, its ticks and its notices."""

import re
from datetime import UTC, datetime
from typing import Literal

from pydantic import Field

from agents.types import Json, Micros, Value, now
from bot.schedules.alerts.mutes import Mute
from bot.schedules.definitions import Schedule

Button = Literal["run", "resume"]


class Refusal(Value):
    """Of a webhook's delivery."""

    at: datetime
    status: int
    reason: str


class KeptMessage(Value):
    """The one message of a schedule that has `replace`."""

    channel: str
    posted_by: str
    """The run that posted it."""
    posted_at: datetime
    """When that began, so that the message can be found again after a crash."""
    ts: str | None = None
    """None until Slack is known to have it."""
    shows: str
    """The latest run that began to write it."""
    as_of: datetime
    """That run's time."""
    digest: str = ""
    """Of the last answer that was shown in full."""


class ScheduleState(Value):
    """What has become of a schedule."""

    paused: str | None = None
    """Why."""
    last_good: datetime | None = None
    previous: str | None = None
    """The post of the last good fire that had one."""
    message: KeptMessage | None = None
    saved: dict[str, Json] = Field(default_factory=dict)
    servers: list[str] = Field(default_factory=list)
    """Those that its last good fire called."""
    failures: int = 0
    told: list[str] = Field(default_factory=list)
    """What the owner has been told since the last good fire."""
    repair: str | None = None
    """The run of the one repair that a broken routine gets."""
    fired_at: datetime | None = None
    """When a watch's latest fire began."""
    streak: int = 0
    """How many of its fires in a row were each on an event that closely followed the fire before."""
    refused: Refusal | None = None
    """The last delivery that its webhook refused."""


class StoredSchedule(Value):
    schedule: Schedule
    state: ScheduleState = ScheduleState()
    cursor: datetime | None = None
    """Ticks up to here have been dealt with; or, for a watch, its channel has been read."""
    unhandled: int = 0
    """How many events wait for Run now. Only `ScheduleStore.all` gives this and the next two."""
    set_aside: int = 0
    mutes: list[Mute] = Field(default_factory=list)

    @property
    def is_active(self) -> bool:
        return self.schedule.enabled and not self.state.paused


def run_id_of(tick_id: str, retries: int) -> str:
    return f"{tick_id}-retry{retries}" if retries else tick_id


def tick_id_of(run_id: str) -> str:
    return re.sub(r"-retry\d+$", "", run_id)


class Tick(Value):
    id: str
    """Also the id of its first run, and of that run's thread."""
    schedule: str
    due: datetime
    status: Literal["due", "fired", "done", "failed", "skipped"] = "due"
    reason: str = ""
    """While it is open: why its last try failed."""
    saved: dict[str, Json] | None = None
    """What the fire asked to save. It counts only if the fire succeeds."""
    retries: int = 0
    """How many of its runs have failed for a passing cause."""
    spent: Micros = 0
    """By those runs."""

    @property
    def run_id(self) -> str:
        return run_id_of(self.id, self.retries)

    @classmethod
    def at(cls, schedule: Schedule, due: datetime) -> "Tick":
        return cls(id=f"{schedule.name}@{due.astimezone(UTC):%Y%m%dT%H%M%S}", schedule=schedule.name, due=due)

    @classmethod
    def by_hand(cls, schedule: Schedule, due: datetime) -> "Tick":
        tick = cls.at(schedule, due)
        return tick.model_copy(update={"id": f"{tick.id}-now"})

    @property
    def is_by_hand(self) -> bool:
        return self.id.endswith("-now")


class Notice(Value):
    """For `user`; or else `channel`; or else the admins."""

    id: str
    text: str
    user: str = ""
    channel: str = ""
    schedule: str = ""
    button: Button | None = None
    notify: list[str] = Field(default_factory=list)
    is_reminder: bool = False
    """A reminder goes to the channel, and mentions the user and those in `notify`."""
    marks: str | None = None
    """The `ts` of a kept message in the channel. The notice is then written on that, and posted nowhere."""
    at: datetime = Field(default_factory=now)

    @classmethod
    def about(cls, schedule: Schedule, id: str, text: str, button: Button | None) -> "Notice":
        text = f"**Schedule `{schedule.name}`:** {text}"
        return cls(
            id=id,
            text=text,
            user=schedule.owner,
            channel=schedule.channel,
            schedule=schedule.name,
            button=button,
        )
