"""What the local workspace holds: people, channels, messages, files and views."""

import itertools
import mimetypes
import secrets
import time
from dataclasses import dataclass, field

from agents.types import Json
from bot.slack.manifest import OPTIONAL_SCOPES, SCOPES

TEAM = "T0PLAYGROUND"
APP = "A0DAYSHIFT"
BOT = "B0DAYSHIFT"
BOT_USER = "U0DAYSHIFT"


class Refusal(Exception):
    """An `ok: false` answer, with Slack's name for the error."""

    def __init__(self, error: str, detail: str = "") -> None:
        super().__init__(f"{error} {detail}".strip())
        self.error, self.detail = error, detail


@dataclass
class User:
    id: str
    name: str
    admin: bool = False
    guest: bool = False
    team: str = TEAM
    timezone: str = "UTC"
    bot_id: str | None = None

    def wire(self) -> Json:
        return {
            "id": self.id,
            "team_id": self.team,
            "name": self.name,
            "real_name": self.name,
            "profile": {"display_name": self.name, "real_name": self.name},
            "tz": self.timezone,
            "is_admin": self.admin,
            "is_restricted": self.guest,
            "is_bot": self.bot_id is not None,
        }


@dataclass
class Channel:
    id: str
    name: str
    members: set[str]
    private: bool = False
    shared: bool = False
    archived: bool = False
    read_only: bool = False
    dm_with: str | None = None
    group_dm: bool = False

    def wire(self) -> Json:
        if self.dm_with:
            return {"id": self.id, "is_im": True, "user": self.dm_with}
        return {
            "id": self.id,
            "name": self.name,
            "is_channel": True,
            "is_im": False,
            "is_mpim": self.group_dm,
            "is_private": self.private,
            "is_ext_shared": self.shared,
            "is_archived": self.archived,
            "is_member": BOT_USER in self.members,
        }


@dataclass
class File:
    id: str
    name: str
    size: int
    url: str
    content: bytes | None = field(default=None, repr=False)
    title: str = ""
    completed: bool = False
    more: dict[str, Json] = field(default_factory=dict)
    """What Slack adds for its kind, such as an email's `subject`."""
    served_as: str = ""
    """The content type of its download, where that is not its `mimetype`."""
    moved_to: str = ""
    """Where its download redirects, as on Enterprise Grid."""

    def wire(self) -> Json:
        return {
            "id": self.id,
            "name": self.name,
            "title": self.title or self.name,
            "size": self.size,
            "mode": "hosted",
            "mimetype": mimetypes.guess_type(self.name)[0] or "application/octet-stream",
            "url_private": self.url,
            "url_private_download": self.url,
            **self.more,
        }


@dataclass
class Message:
    channel: str
    ts: str
    user: User
    text: str = ""
    thread_ts: str | None = None
    blocks: list[Json] = field(default_factory=list)
    attachments: list[Json] = field(default_factory=list)
    files: list[File] = field(default_factory=list)
    metadata: Json = None
    reactions: list[str] = field(default_factory=list)
    only_for: str | None = None
    """Who sees it, when it is ephemeral."""
    edits: int = 0
    edited_at: str | None = None
    """When its author last changed its words."""
    deleted: bool = False
    """A deleted message that has replies stays, as a tombstone."""

    @property
    def is_spent_progress(self) -> bool:
        """Whether it has shrunk to one word, and so says nothing that the next message does not."""
        has_ended = self.metadata and self.metadata["event_payload"].get("ended")
        return bool(has_ended and len(self.blocks) == 1)

    @property
    def kind(self) -> str | None:
        """The `event_type` of its metadata."""
        return self.metadata["event_type"] if self.metadata else None

    def wire(self, *, metadata: bool = False, stubs: bool = False) -> Json:
        if self.deleted:
            tombstone = {"subtype": "tombstone", "user": "USLACKBOT", "text": "This message was deleted."}
            return {"type": "message", "ts": self.ts, **tombstone}
        files = [
            {"id": file.id, "file_access": "check_file_info"} if stubs else file.wire() for file in self.files
        ]
        optional = {
            "thread_ts": self.thread_ts,
            "bot_id": self.user.bot_id,
            "bot_profile": self.user.bot_id and {"name": self.user.name},
            "subtype": files and "file_share",
            "edited": self.edited_at and {"user": self.user.id, "ts": self.edited_at},
            "blocks": self.blocks,
            "attachments": self.attachments,
            "files": files,
            "metadata": metadata and self.metadata,
        }
        always = {"type": "message", "ts": self.ts, "user": self.user.id, "team": self.user.team}
        return always | {"text": self.text} | {key: value for key, value in optional.items() if value}


@dataclass
class Grant:
    """A `trigger_id` or a `response_url`: good for a few uses, for a short time."""

    user: str
    uses: int
    expires: float
    channel: str = ""
    message: Message | None = None

    def use(self, expired: str, used: str) -> None:
        if time.monotonic() > self.expires:
            raise Refusal(expired)
        if self.uses == 0:
            raise Refusal(used)
        self.uses -= 1


class State:
    def __init__(self) -> None:
        self.url = ""
        self.bot_token = f"xoxb-{secrets.token_hex(12)}"
        self.app_token = f"xapp-{secrets.token_hex(12)}"
        self.signing_secret = secrets.token_hex(16)
        self.scopes = {*SCOPES, *OPTIONAL_SCOPES, "channels:join"}
        self.groups: list[Json] = []
        self.page_size = 100
        self.users = {BOT_USER: User(BOT_USER, "Dayshift", bot_id=BOT)}
        self.channels: dict[str, Channel] = {}
        self.messages: list[Message] = []
        self.files: dict[str, File] = {}
        self.modals: dict[str, Json] = {}
        """The open modal of each user."""
        self.homes: dict[str, Json] = {}
        self.triggers: dict[str, Grant] = {}
        self.trigger_seconds = 3.0
        """How long after a click a form can be opened."""
        self.response_urls: dict[str, Grant] = {}
        self.pings: list[str] = []
        self.unfurls: list[str] = []
        self._serial = itertools.count(1)
        self._micros = 0

    def new_id(self, prefix: str) -> str:
        return f"{prefix}{next(self._serial):08d}"

    def add_message(self, channel: str, user: str, **content: Json) -> Message:
        self._micros = max(self._micros + 1, time.time_ns() // 1000)
        ts = f"{self._micros // 10**6}.{self._micros % 10**6:06d}"
        parent = content.get("thread_ts")
        if parent and not any(m.ts == parent and not m.deleted for m in self.messages):
            # A reply to a deleted message is not refused: it shows at the top level.
            alive = any(m.thread_ts == parent and m.user.id != BOT_USER for m in self.messages)
            content["thread_ts"] = parent if alive or user != BOT_USER else None
        self.messages.append(Message(channel, ts, self.users[user], **content))
        return self.messages[-1]

    def add_file(self, name: str, size: int, content: bytes | None = None) -> File:
        id = self.new_id("F")
        self.files[id] = File(id, name, size, f"{self.url}/files/{id}/download", content)
        return self.files[id]

    def visible(self, channel: str) -> list[Message]:
        return [m for m in self.messages if m.channel == channel and not m.only_for]

    def dm(self, user: str) -> Channel:
        id = f"D{user[1:]}"
        return self.channels.setdefault(
            id, Channel(id, self.users[user].name, {user, BOT_USER}, private=True, dm_with=user)
        )

    def trigger(self, user: str) -> str:
        id = secrets.token_hex(8)
        self.triggers[id] = Grant(user, 1, time.monotonic() + self.trigger_seconds)
        return id

    def response_url(self, user: str, channel: str, message: Message | None = None) -> str:
        id = secrets.token_hex(8)
        self.response_urls[id] = Grant(user, 5, time.monotonic() + 1800, channel, message)
        return f"{self.url}/respond/{id}"
