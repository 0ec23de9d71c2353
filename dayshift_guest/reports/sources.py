"""Reading from tools that may be absent or may fail, and keeping an account of it."""

import re
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from . import host
from .job import Job
from .parts import Item, Source, clip, count, day, note
from .periods import Period

OLD_THREADS = timedelta(days=14)
"""How long before the period a thread may have begun, and its new replies still be found."""
POSTS = 5000


@dataclass
class Sources:
    entries: list[Source] = field(default_factory=list)

    @property
    def gaps(self) -> list[Source]:
        return [source for source in self.entries if source.missing]

    def read(self, name: str, detail: str) -> None:
        self.entries.append(Source(name, detail))

    def miss(self, name: str, reason: str) -> None:
        self.entries.append(Source(name, clip(reason, 300), missing=True))

    @contextmanager
    def trying_whole(self, name: str) -> Iterator[None]:
        """As `trying`, for a tool that tells only the host of a cut. A script's post gets it from there."""
        earlier = host.ask("count_cuts") or 0
        with self.trying(name):
            yield
        for missing in host.ask("take_cuts", after=earlier) or []:
            self.miss(f"Part of {name}", missing)

    @contextmanager
    def trying(self, name: str) -> Iterator[None]:
        """One source that fails is named, and does not sink the report."""
        try:
            yield
        except (sys.modules["tools"].ToolError, ValueError, OSError) as error:
            self.miss(name, str(error))
        except (KeyError, TypeError) as error:
            self.miss(name, f"Its answer had a form that I do not know ({error!r}).")


def server(*functions: str, name: str | None = None) -> Any:
    """The first module of `tools` that has all these functions, or None."""
    tools = sys.modules["tools"]
    modules = (getattr(tools, found) for found in tools.__all__ if name in (None, found))
    return next((module for module in modules if all(hasattr(module, f) for f in functions)), None)


def servers(*functions: str) -> dict[str, Any]:
    """Every such module, by its name."""
    return {
        name: module for name in sys.modules["tools"].__all__ if (module := server(*functions, name=name))
    }


@dataclass(frozen=True)
class Message:
    channel: str
    author: str
    text: str
    url: str
    at: datetime
    is_reply: bool
    answered: bool
    """Someone else wrote in its thread afterwards, or the thread was not read."""
    attention: int
    """Its reactions and replies."""
    is_app: bool = False
    parent: "Message | None" = None

    def item(self, text: str = "") -> Item:
        where = note(self.author, self.channel, day(self.at))
        return Item(clip(text or self.text, 240), self.url, where, self.at)


def messages(
    job: Job, period: Period, sources: Sources, *, back: timedelta, in_full: bool = False
) -> list[Message] | None:
    """What people wrote, oldest first, from `back` before the period. None if no channel could be read.

    Every thread with a reply in the period is read, as time allows. `in_full` keeps other apps' posts too,
    in which only a model can tell trouble from noise.
    """
    if (channels := job.names("channels")) == []:
        return None
    if not (slack := server("history", "thread", name="slack")):
        sources.miss("Slack", "Not connected.")
        return None
    start = period.start - max(back, OLD_THREADS)
    read, share = [], seconds_left() / 2 / len(channels or [""])
    for channel in channels or [""]:
        with sources.trying(f"Slack {channel}".strip()):
            deadline = time.monotonic() + share
            read.append(_channel(slack, channel, job, period, start, sources, deadline, with_apps=in_full))
    return sorted((m for found in read for m in found), key=lambda m: m.at) if read else None


def _channel(
    slack: Any,
    channel: str,
    job: Job,
    period: Period,
    start: datetime,
    sources: Sources,
    deadline: float,
    *,
    with_apps: bool,
) -> list[Message]:
    """Threads that have not been read by the `deadline` are named as missing."""
    history = slack.history(
        channel=channel, since=start.isoformat(), until=period.end.isoformat(), limit=POSTS
    )
    name = f"#{history['name']}" if history["name"] else "this conversation"
    parents = [post for post in history["messages"] if post["reply_count"]]
    wanted = [p for p in parents if not p["last_reply"] or job.local(p["last_reply"]) >= period.start]
    threads = _replies(slack, history["channel"], wanted[::-1], deadline)
    found = []
    for post in history["messages"]:
        thread = [post, *threads.get(post["ts"], [])]
        unread = post["reply_count"] > 0 and post["ts"] not in threads
        parent = None
        for at, said in enumerate(thread):
            message = Message(
                channel=name,
                author=said["author"],
                text=said["text"],
                url=said["url"] or "",
                at=job.local(said["time"]),
                is_reply=at > 0,
                answered=unread or any(later["user"] != said["user"] for later in thread[at + 1 :]),
                attention=said["reactions"] + said["reply_count"],
                is_app=said["bot"],
                parent=parent,
            )
            parent = parent or message
            if not said["bot"] or (with_apps and not said["mine"]):
                found.append(message)
    people, apps = (sum(m.at in period and m.is_app == kind for m in found) for kind in (False, True))
    detail = f"{count(people, 'message')} from people{f' and {apps:,} from apps' if apps else ''}."
    oldest = job.local(history["messages"][0]["time"]) if history["truncated"] else start
    sources.read(f"Slack {name}", f"{detail} Threads begun before {day(oldest)} were not read.")
    if history["truncated"] and oldest >= period.before.start:
        sources.miss(f"Part of {name}", f"Only the latest {POSTS:,} posts were read.")
    if left := sum(post["ts"] not in threads or len(threads[post["ts"]]) >= POSTS for post in wanted):
        sources.miss(f"Part of {name}", f"The replies in {count(left, 'thread')} were not read.")
    return found


def _replies(slack: Any, channel: str, parents: list[Any], deadline: float) -> dict[str, list[Any]]:
    """By their parent's ts, for the threads that could be read in time."""
    pool = ThreadPoolExecutor(4)
    calls = {
        p["ts"]: pool.submit(slack.thread, ts=p["ts"], channel=channel, limit=POSTS + 1) for p in parents
    }
    done = wait(calls.values(), timeout=min(deadline - time.monotonic(), seconds_left())).done
    pool.shutdown(wait=False, cancel_futures=True)
    return {
        ts: call.result()["messages"][1:]
        for ts, call in calls.items()
        if call in done and not call.exception()
    }


def seconds_left() -> float:
    """Until the kernel stops this cell."""
    return signal.getitimer(signal.ITIMER_REAL)[0] or 3600


def sentences(message: Message) -> list[str]:
    prose = re.sub(r"```.*?```|^>[^\n]*", "", message.text, flags=re.DOTALL | re.MULTILINE)
    return [part.strip(" •-*") for part in re.split(r"(?<=[.!?])\s+|\n", prose) if part.strip(" •-*")]


def transcript(found: list[Message], room: int) -> list[str]:
    """As many messages as fit in `room` characters, in order. Those that drew most attention stay."""
    kept = {}
    for at, message in sorted(enumerate(found), key=lambda pair: (-pair[1].attention, -pair[0])):
        who = f"{message.author}{' (reply)' * message.is_reply}"
        line = f"  [{at + 1}] {message.channel} {message.at:%a %H:%M} {who}: {clip(message.text, 220)}"
        if (room := room - len(line)) < 0:
            break
        kept[at] = line
    return [f"Messages, {len(kept)} of {len(found)}:", *(kept[at] for at in sorted(kept))] if found else []
