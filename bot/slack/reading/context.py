"""What a thread holds besides the request: earlier messages and files."""

from decimal import Decimal
from pathlib import Path

import structlog

from agents.types import Context, Json, Remark, Request, keep_ends
from bot.slack.destination import Address, Destination, alerts_among, kind
from bot.slack.outbox import SlackError
from bot.slack.people import People
from bot.slack.reading.downloads import RETRY_SECONDS, download
from bot.slack.reading.files import FileTexts, check_forwarded, file_name, files_of
from bot.slack.reading.messages import COMINGS_AND_GOINGS, readable

log = structlog.get_logger()

MAX_MESSAGES = 100
MAX_DOWNLOADS = 20
MAX_REMARK = 6000
UNREAD = (*COMINGS_AND_GOINGS, "tombstone")


async def gather(
    request: Request, after: str | None, folder: Path, destination: Destination, people: People
) -> Context:
    problems: list[str] = []
    position = after if after and Decimal(request.position or 0) < Decimal(after) else None
    try:
        messages = await _window(destination, after, request.position)
    except SlackError as error:
        messages, position = [], after or ""
        problems.append(
            f"The earlier messages could not be read ({error}). Paste what matters into the request."
        )
    if len(messages) > MAX_MESSAGES:
        messages = messages[: 1 if destination.thread_ts else 0] + messages[1 - MAX_MESSAGES :]
        problems.append(f"The conversation is long: only {len(messages)} of its messages were read.")
    messages = [m for m in messages if not people.me.wrote(m) or (after is None and kind(m) != "progress")]

    texts, said = FileTexts(destination.outbox), []
    shared: list[Json] = []
    # Newest first, as only so many files are opened.
    for message in reversed(messages):
        try:
            words = "" if message["ts"] == request.position else await readable(message, people)
            said.append((message, _lines(words, await texts.of(message, destination.channel))))
            shared = [*files_of(message), *shared]
        except Exception:
            # Any app may post any shape of message, and one must not cost the whole thread.
            log.exception("Could not read a message", run_id=request.id, ts=message["ts"])
            problems.append("One message could not be read. Paste what matters into the request.")
    paths = await _download([*shared, *Address.of(request).files], destination, folder, problems)
    remarks = [
        await _remark(message, text, paths, people)
        for message, text in reversed(said)
        if text or message["ts"] != request.position
    ]
    return Context(
        remarks=[remark for remark in remarks if remark.text],
        files=list(dict.fromkeys(paths.values())),
        problems=problems,
        alerts=alerts_among(filter(people.me.wrote, messages)),
        position=position,
    )


async def _download(
    files: list[Json], destination: Destination, folder: Path, problems: list[str]
) -> dict[str, Path]:
    """Where each file was saved, by its id. What was not is added to `problems`."""
    files = list({file["id"]: file for file in files}.values())
    if left_out := files[:-MAX_DOWNLOADS]:
        names = keep_ends(", ".join(map(file_name, left_out)), 500)
        problems.append(
            f"Only the newest {MAX_DOWNLOADS} files were fetched. Share these again, zipped: {names}"
        )
    paths = {}
    for file in files[-MAX_DOWNLOADS:]:
        try:
            await check_forwarded(destination.outbox, file, destination.channel)
            paths[file["id"]] = await download(destination.outbox, file, folder)
        except (SlackError, OSError) as error:
            problems.append(f"{file_name(file)} could not be fetched ({error}).")
    return paths


async def _window(destination: Destination, after: str | None, upto: str) -> list[Json]:
    """The messages in (after, upto], oldest first."""
    if not upto and not destination.thread_ts:
        return []
    found = {}
    async for message in destination.read(
        oldest=after, latest=upto or None, inclusive=True, retry_seconds=RETRY_SECONDS
    ):
        ts = Decimal(message["ts"])
        if Decimal(after or 0) < ts <= Decimal(upto or "inf") and message.get("subtype") not in UNREAD:
            found[ts] = message
        if not destination.thread_ts and len(found) > MAX_MESSAGES:
            break
    return [found[ts] for ts in sorted(found)]


async def _remark(message: Json, text: str, paths: dict[str, Path], people: People) -> Remark:
    if people.me.wrote(message):
        author = "Dayshift (you)"
    elif message.get("bot_id"):
        author = (
            f"{message.get('username') or (message.get('bot_profile') or {}).get('name', 'An app')} (app)"
        )
    else:
        author = await people.name(message.get("user", "Someone"))
    names = ", ".join(_saved_as(file, paths.get(file["id"])) for file in files_of(message))
    text = _lines(keep_ends(text, MAX_REMARK), names and f"(shared {names})")
    return Remark(author=author, text=text, own=people.me.wrote(message))


def _saved_as(file: Json, path: Path | None) -> str:
    name = file_name(file)
    return f"{name}, saved as {path.name}" if path and path.name != name else name


def _lines(*texts: str) -> str:
    return "\n".join(filter(None, texts))
