"""A message's files, and the words of those that are really text: emails, clips and canvases."""

import asyncio
import re

from agents.toolbox.builtin.pages import html_text
from agents.types import Json, keep_ends
from bot.slack.outbox import Outbox, Refused, SlackError
from bot.slack.reading.downloads import PATIENCE, fetch, is_canvas, is_stub

MAX_FETCHED = 20
MAX_BYTES = 2 * 2**20
MAX_TEXT = 50_000


def files_of(message: Json) -> list[Json]:
    """Its own files, and those of the messages that it forwards."""
    forwarded = [a for a in message.get("attachments") or [] if a.get("is_share") or a.get("is_msg_unfurl")]
    return [file for holder in [message, *forwarded] for file in holder.get("files") or []]


def file_name(file: Json) -> str:
    return str(file.get("name") or file.get("title") or f"file {file['id']}")


def shared_files(message: Json) -> str:
    names = ", ".join(map(file_name, files_of(message)))
    return names and f"(shared {names})"


class FileTexts:
    """For one reading of a conversation, which fetches at most MAX_FETCHED files."""

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        self._fetched: set[str] = set()

    async def of(self, message: Json) -> str:
        texts = []
        for file in files_of(message):
            try:
                texts.append(keep_ends(await self._read(file), MAX_TEXT))
            except SlackError as error:
                texts.append(f"[{file_name(file)} was not read: {error}]")
        return "\n".join(filter(None, texts))

    async def _read(self, file: Json) -> str:
        if is_stub(file):
            self._count(file)
            file = (await self._outbox.call("files.info", file=file["id"], patience=PATIENCE))["file"]
        if is_canvas(file):
            return f"[canvas] {file.get('title') or file_name(file)}\n{await self._page(file)}"
        if file.get("filetype") == "email":
            lines = [f"[email] {file.get('subject') or file_name(file)}"]
            lines += [
                f"{key.title()}: {_addresses(file[key])}" for key in ("from", "to", "cc") if file.get(key)
            ]
            lines += [f"Attached: {each.get('filename')}" for each in file.get("attachments") or []]
            return "\n".join([*lines, file.get("plain_text") or await self._page(file)])
        if "transcription" in file and str(file.get("subtype")).startswith("slack_"):
            return f"[clip] {await self._transcript(file) or '(Slack has no transcript of it at present)'}"
        return await self._transcript(file)

    async def _transcript(self, file: Json) -> str:
        preview = (file.get("transcription") or {}).get("preview") or {}
        if not (preview.get("has_more") and file.get("vtt")):
            rest = " … (the rest is missing)" if preview.get("has_more") else ""
            return f"{preview.get('content', '')}{rest}"
        captions = await self._fetch({"id": file["id"], "url_private": file["vtt"]})
        cues = re.findall(r"-->.*\n((?:.+\n?)+)", "\n".join(captions.splitlines()))
        return " ".join(" ".join(cues).split())

    async def _page(self, file: Json) -> str:
        return await asyncio.to_thread(html_text, await self._fetch(file))

    async def _fetch(self, file: Json) -> str:
        self._count(file)
        return (await fetch(self._outbox, file, MAX_BYTES)).decode(errors="replace")

    def _count(self, file: Json) -> None:
        if file["id"] not in self._fetched and len(self._fetched) == MAX_FETCHED:
            raise Refused(f"only {MAX_FETCHED} files are opened at a time: read its message alone")
        self._fetched.add(file["id"])


def _addresses(people: list[Json]) -> str:
    return ", ".join(person.get("original") or person.get("address", "") for person in people)
