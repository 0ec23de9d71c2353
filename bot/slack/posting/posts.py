"""Staging a post and sending it.

Staging adds two arguments that code cannot give: `recipient`, whom a DM's card named, and `frozen`,
the digests of the files' copies.
"""

from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath

from agents.sandbox.delivery import read_for_delivery
from agents.sandbox.sandbox import current_sandbox
from agents.toolbox.builtin.teaching import fenced
from agents.types import Caller, Explanation, Json, OutcomeUnknown, ToolError
from agents.types.pauses.rows import visible
from bot.slack.access import Access
from bot.slack.audience import RETRY_SECONDS, is_public
from bot.slack.blocks import small_print
from bot.slack.destination import Destination
from bot.slack.markdown import as_mrkdwn, clip, split
from bot.slack.outbound import uploads
from bot.slack.outbox import Limited, Unreachable
from bot.slack.posting import recipients
from bot.slack.posting.frozen import FrozenFiles
from bot.slack.posting.wording import as_posted
from bot.slack.reading.downloads import safe_name

ADDED = ("recipient", "frozen")
MAX_FILES = uploads.MAX_UNZIPPED
MAX_BYTES = 25 * 2**20
"""Of one post's files together."""
IN_DOUBT = "Slack did not confirm the post."
PRIVATE = "**This comes from a private conversation.**"


@dataclass(frozen=True)
class Post:
    text: str
    channel: str = ""
    thread_ts: str | None = None
    files: list[str] | None = None
    recipient: str | None = None
    frozen: list[str] = field(default_factory=list)


def one_message(markdown: str) -> str:
    if len(parts := split(markdown)) != 1:
        raise ToolError(f"This needs {len(parts)} messages; post them in turn." if parts else "No text.")
    return parts[0]


@dataclass(frozen=True)
class Posts:
    access: Access
    frozen: FrozenFiles | None

    async def stage(self, caller: Caller, post: Post, arguments: dict[str, Json]) -> Explanation:
        """A DM gets a summary, and so a card whatever a grant says."""
        post = replace(post, text=await as_posted(self.access, caller, post.text))
        arguments = arguments | {"text": post.text}
        one_message(post.text)
        is_dm = recipients.is_person(post.channel)
        user = await recipients.find(self.access, caller, post.channel) if is_dm else None
        if user and post.thread_ts:
            raise ToolError("A DM cannot go into a thread. Leave out thread_ts.")
        contents = await _read(post.files or [])
        digests = [await self._store.keep(caller.run_id, content) for content in contents]
        arguments = arguments | ({"frozen": digests} if digests else {})
        if not user:
            return Explanation(arguments=arguments, summary="")
        lines = [f"**Send a DM to** {_code(recipients.described(user))}. It will say who asked for it."]
        lines += [] if is_public(await self.access.here(caller)) else [PRIVATE]
        if files := list(zip(post.files or [], contents, strict=True)):
            listed = ", ".join(f"{_code(_name(path))} ({_size(len(content))})" for path, content in files)
            lines.append(f"Attached: {listed}")
        summary = "\n\n".join([*lines, fenced(visible(post.text, keep="\n"))])
        return Explanation(arguments=arguments | {"recipient": user["id"]}, summary=summary)

    async def send(self, caller: Caller, post: Post) -> tuple[str, str]:
        """Returns the message's channel and ts."""
        text, outbox = one_message(post.text), self.access.outbox
        contents = [await self._store.get(caller.run_id, digest) for digest in post.frozen]
        files = list(map(uploads.InMemory, map(_name, post.files or []), contents))
        there = await self._destination(caller, post)
        blocks: list[Json] = [{"type": "markdown", "text": text}]
        if post.recipient or contents:
            blocks.append(small_print(await self._byline(caller, post)))

        async def give_up() -> None:
            """Asked before a post that may have landed would be sent again."""
            raise OutcomeUnknown(IN_DOUBT)

        try:
            posted = await outbox.call(
                "chat.postMessage",
                retry_seconds=RETRY_SECONDS,
                landed=give_up,
                channel=there.channel,
                thread_ts=there.thread_ts,
                text=clip(as_mrkdwn(text), 3000),
                blocks=blocks,
                unfurl_links=False,
                unfurl_media=False,
            )
        except Limited:
            raise
        except Unreachable:
            raise OutcomeUnknown(IN_DOUBT) from None
        if failed := await uploads.share(there, files):
            reasons = ", ".join(f"{name} ({reason})" for name, reason in failed.items())
            raise ToolError(f"The text was posted, so do not repeat it. These were not attached: {reasons}.")
        return there.channel, posted["ts"]

    @property
    def _store(self) -> FrozenFiles:
        if not self.frozen:
            raise ToolError("Files cannot be attached here. Those in outputs/ go with the answer.")
        return self.frozen

    async def _destination(self, caller: Caller, post: Post) -> Destination:
        """People and channels may have changed while the card waited."""
        here = Destination.from_now(self.access.outbox, self.access.people.me, caller.channel)
        if post.recipient:
            user = await recipients.find(self.access, caller, f"@{post.recipient}")
            return await here.direct(user["id"])
        there = await self.access.to_post(caller, post.channel)
        return replace(here, channel=there["id"], thread_ts=post.thread_ts)

    async def _byline(self, caller: Caller, post: Post) -> str:
        name = caller.user and await self.access.people.name(caller.user)
        if caller.schedule:
            return f"Sent by the schedule {caller.schedule}{name and f', for {name}'}."
        is_to_another = post.recipient not in (None, caller.user)
        return f"{name} asked me to send this.{f' A reply here does not reach {name}.' * is_to_another}"


async def _read(paths: list[str]) -> list[bytes]:
    if not paths:
        return []
    if len(paths) > MAX_FILES:
        raise ToolError(f"A post holds at most {MAX_FILES} files. Zip them.")
    if not (sandbox := current_sandbox.get()):
        raise ToolError("There is no sandbox here to take files from.")
    contents: list[bytes] = []
    for path in paths:
        contents.append(await read_for_delivery(sandbox.workspace, path, MAX_BYTES))
        if not contents[-1]:
            raise ToolError(f"{path} is empty, and Slack takes no empty file. Close it before you post.")
        if sum(map(len, contents)) > MAX_BYTES:
            raise ToolError(f"A post's files may have {MAX_BYTES >> 20} MB together. Send fewer.")
    return contents


def _name(path: str) -> str:
    return safe_name(PurePosixPath(path).name)


def _code(text: str) -> str:
    return "`" + visible(text).replace("`", "'") + "`"


def _size(size: int) -> str:
    return f"{size / 2**20:.1f} MB" if size >= 2**20 else f"{max(size / 2**10, 1):.0f} KB"
