"""What a thread holds besides the request: earlier messages and files."""

from decimal import Decimal
from pathlib import Path

from agents.types import Context, Json, Remark, Request, keep_ends
from bot.slack.inbound.downloads import PATIENCE, download
from bot.slack.inbound.reading import readable
from bot.slack.outbound.destination import Address, Destination, kind
from bot.slack.outbox import SlackError
from bot.slack.people import People

MAX_MESSAGES = 100
MAX_DOWNLOADS = 20
MAX_REMARK = 6000
WORTH_READING = (None, "file_share", "thread_broadcast", "bot_message", "me_message")


async def gather(
    request: Request, after: str | None, folder: Path, destination: Destination, people: People
) -> Context:
    problems: list[str] = []
    try:
        messages = await _window(destination, after, request.position)
    except SlackError as error:
        messages = []
        problems.append(
            f"The earlier messages could not be read ({error}). Paste what matters into the request."
        )
    if len(messages) > MAX_MESSAGES:
        messages = messages[: 1 if destination.thread_ts else 0] + messages[1 - MAX_MESSAGES :]
        problems.append(f"The conversation is long: only {len(messages)} of its messages were read.")
    messages = [m for m in messages if not people.me.wrote(m) or (after is None and kind(m) != "progress")]
    remarks = [await _remark(m, people) for m in messages if m["ts"] != request.position]

    own = Address.of(request).files
    shared = list({f["id"]: f for f in [*(f for m in messages for f in m.get("files") or []), *own]}.values())
    if left_out := shared[:-MAX_DOWNLOADS]:
        names = keep_ends(", ".join(map(_name, left_out)), 500)
        problems.append(
            f"Only the newest {MAX_DOWNLOADS} files were fetched. Share these again, zipped: {names}"
        )
    paths = []
    for file in shared[-MAX_DOWNLOADS:]:
        try:
            paths.append(await download(destination.outbox, file, folder))
        except (SlackError, OSError) as error:
            problems.append(f"{_name(file)} could not be fetched ({error}).")
    return Context(
        remarks=[r for r in remarks if r.text], files=list(dict.fromkeys(paths)), problems=problems
    )


async def _window(destination: Destination, after: str | None, upto: str) -> list[Json]:
    """The messages in (after, upto], oldest first."""
    if not upto and not destination.thread_ts:
        return []
    found = {}
    async for message in destination.read(
        oldest=after, latest=upto or None, inclusive=True, patience=PATIENCE
    ):
        ts = Decimal(message["ts"])
        if Decimal(after or 0) < ts <= Decimal(upto or "inf") and message.get("subtype") in WORTH_READING:
            found[ts] = message
        if not destination.thread_ts and len(found) > MAX_MESSAGES:
            break
    return [found[ts] for ts in sorted(found)]


async def _remark(message: Json, people: People) -> Remark:
    if people.me.wrote(message):
        author = "Dayshift (you)"
    elif message.get("bot_id"):
        author = (
            f"{message.get('username') or (message.get('bot_profile') or {}).get('name', 'An app')} (app)"
        )
    else:
        author = await people.name(message.get("user", "Someone"))
    lines = [keep_ends(await readable(message, people), MAX_REMARK), shared_files(message)]
    return Remark(author=author, text="\n".join(filter(None, lines)), own=people.me.wrote(message))


def shared_files(message: Json) -> str:
    names = ", ".join(map(_name, message.get("files") or []))
    return names and f"(shared {names})"


def _name(file: Json) -> str:
    return str(file.get("name") or f"file {file['id']}")
