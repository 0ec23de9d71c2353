"""The files that were last posted at the top level of a conversation."""

from contextlib import suppress

from agents.types import Json
from bot.slack.outbox import Outbox, Refused
from bot.slack.reading.downloads import GONE, is_stub
from bot.slack.reading.files import files_of

MAX_MESSAGES = 200
MAX_STUBS = 10


async def recent_files(outbox: Outbox, channel: str, patience: float) -> list[tuple[Json, Json]]:
    """Each with its message, newest first."""
    messages = outbox.pages(
        "conversations.history",
        "messages",
        channel=channel,
        limit=MAX_MESSAGES,
        max_pages=1,
        patience=patience,
    )
    found = [(message, file) async for message in messages for file in files_of(message)]
    for _, stub in [pair for pair in found if is_stub(pair[1])][:MAX_STUBS]:
        with suppress(Refused):
            stub |= (await outbox.call("files.info", file=stub["id"], patience=patience))["file"]
    return [(message, file) for message, file in found if file.get("mode") not in GONE]
