"""An alert: one time that a key fires, or an event with no key, and all that its message in Slack shows."""

import uuid
from datetime import datetime, timedelta
from typing import Literal, Self

from pydantic import Field

from agents.types import Json, Value, keep_ends
from agents.types.pauses.rows import visible
from bot.schedules.events import MAX_TITLE, Event

Due = Literal["post", "edit", "link", "count"]
"""What Slack lacks of it, the most urgent first: its message, a change, a link to a reply, or a repeat."""
URGENCY: tuple[Due, ...] = ("post", "edit", "link", "count")
MAX_MATCHED = 4000
MAX_NEWS = 10


class News(Value):
    """A line for the alert's thread, since an edit notifies nobody."""

    text: str
    lines: list[str] = Field(default_factory=list)
    """The sender's words."""
    is_loud: bool = False
    """Whether it pings, and is also sent to the channel."""


class Alert(Value):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:16])
    schedule: str
    key: str | None = None
    state: Literal["firing", "resolved", "lapsed", "plain"]
    """One with no key is `plain`. One that is `lapsed` was given up without a word of its end."""
    title: str
    lines: list[str] = Field(default_factory=list)
    link: str | None = None
    text: str = ""
    """Of its event, for a mute's words to be found in."""
    members: dict[str, str] = Field(default_factory=dict)
    events: int = 1
    """How many events with no key share its message. For a webhook, `lines` then has one for each."""
    times: int = 1
    """How often it fired before its message could be posted. 0 if only its resolution came."""
    repeats: int = 0

    fired_at: datetime
    heard_at: datetime
    resolved_at: datetime | None = None
    began: datetime | None = None
    ended: datetime | None = None
    as_of: datetime | None = None
    """The sender's times: of its start, its end, and the latest event that it has taken in."""
    awaits_firing: bool = False
    """Whether its resolution may have overtaken its firing."""

    acknowledged_by: str = ""
    muted_until: datetime | None = None
    note: str = ""
    """Why it has not been looked into, in the host's own words."""
    is_kept: bool = False
    """Whether its events wait for someone to try them again or discard them."""
    reply: str | None = None
    """The address of a reply that it shares with other alerts."""
    answer: str = ""
    """What its fire posted, for the next time that it fires."""

    under: str | None = None
    """The post that it came from. Its message goes in that thread."""
    home: str = ""
    """Its watch's `channel` when it fired, as written."""
    channel: str = ""
    ts: str | None = None
    pinged: list[str] = Field(default_factory=list)
    """By its message."""
    has_pinged: bool = False
    """Whether its watch's people have been pinged about it, so that its reply need not."""
    tried_at: datetime | None = None
    """When its message was first on its way."""
    due: Due | None = None
    version: int = 0
    """Moves on with each change to its message, other than a repeat."""
    news: list[News] = Field(default_factory=list)
    telling: list[News] = Field(default_factory=list)
    """The news that is on its way, which must not change until it has landed."""
    told: int = 0

    @classmethod
    def of(cls, name: str, event: Event) -> Self:
        return cls(
            schedule=name,
            key=event.key,
            state="firing" if event.key else "plain",
            title=event.headline,
            lines=event.lines,
            link=event.link,
            text=keep_ends(event.text, MAX_MATCHED),
            members=event.members,
            fired_at=event.time,
            heard_at=event.time,
            began=event.began,
            as_of=None if event.is_update else event.happened,
            under=event.ts,
            due="post",
        )

    @property
    def thread_ts(self) -> str | None:
        return self.under or self.ts

    @property
    def is_over(self) -> bool:
        return self.state in ("resolved", "lapsed")

    @property
    def is_hidden(self) -> bool:
        """Whether it has no message, and is to get none as things stand."""
        return self.ts is None and self.due is None

    @property
    def lasted(self) -> timedelta | None:
        if self.began and self.ended and self.began <= self.ended:
            return self.ended - self.began
        return self.resolved_at - self.fired_at if self.resolved_at and self.times else None

    def with_(self, **changes: Json) -> Self:
        """With changes that its message does not show."""
        return self.model_copy(update=changes)

    def changed(self, need: Due = "edit", **changes: Json) -> Self:
        """With changes that its message must show. One that is hidden stays so, unless `need` is `post`."""
        due: Due | None = None
        if need == "post" and self.ts:
            need = "edit"
        if need == "post" or not self.is_hidden:
            due = min(need, self.due or need, key=URGENCY.index)
        return self.with_(**changes, due=due, version=self.version + (need != "count"))

    def telling_of(self, news: News) -> Self:
        """Its first message will say as much, if that is not on its way yet."""
        return self.changed(news=[*self.news, news][-MAX_NEWS:]) if self.tried_at else self


def as_code(text: str) -> str:
    """A sender's words as one span of code, in which no markup counts."""
    inert = visible(" ".join(text.split())).replace("`", "'")[:MAX_TITLE]
    return f"`{inert}`"
