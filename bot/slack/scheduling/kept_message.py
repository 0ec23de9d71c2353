"""The message of a schedule that has `replace`: its blocks, and a line that says that it is out of date."""

import time
from contextlib import suppress
from datetime import datetime

from agents.types import Json, Outcome
from bot.slack.blocks import mrkdwn, section, small_print
from bot.slack.destination import Tag, payload
from bot.slack.markdown import as_mrkdwn, clip, escape, split, unescape
from bot.slack.outbound.answers import footer
from bot.slack.outbox import Outbox, Refused

MARK = "mark"
"""The id of the block that a later fire, or the lack of one, adds."""
BYLINE = "byline"


def tag(outcome: Outcome, schedule: str) -> Tag:
    return Tag(
        "answer", outcome.run_id, f"{outcome.id}/1", {"kept_for": schedule, "at": f"{time.time():.6f}"}
    )


def content(
    part: str, outcome: Outcome, lead: str, byline: str, coming: str, *, is_plain: bool
) -> tuple[str, list[Json]]:
    """Its text and its blocks. `coming` says when the next is due. `is_plain` is for refused Markdown."""
    if is_plain:
        body = [section(escape(unescape(text))) for text in split(part, 2000)]
    else:
        body = [{"type": "markdown", "text": part}]
    elements = [mrkdwn(escape(text)) for text in (byline, coming and f"· {coming}") if text]
    times = {"type": "context", "block_id": BYLINE, "elements": elements}
    blocks = [*([section(lead)] if lead else []), *body, times, *footer(outcome)]
    return clip(f"{lead} {as_mrkdwn(part)}".strip(), 3000), blocks


async def read(outbox: Outbox, channel: str, ts: str) -> Json:
    """None if it is gone, or cannot be read."""
    with suppress(Refused):
        thread = await outbox.call(
            "conversations.replies", channel=channel, ts=ts, limit=1, include_all_metadata=True
        )
        return next(iter(thread["messages"]), None)
    return None


async def mark(outbox: Outbox, channel: str, ts: str, text: str, at: datetime, *, warns: bool = True) -> None:
    """Put a line on the message in place of any earlier one, unless a fire has written it since `at`."""
    line = section(f":warning: *{escape(text)}*") if warns else small_print(text)
    message = await read(outbox, channel, ts) or {}
    if not payload(message).get("kept_for") or float(payload(message)["at"]) > at.timestamp():
        return
    as_read = [block for block in message["blocks"] if block.get("block_id") != MARK]
    # The update that it announced is past, or will not come.
    as_read = [b | {"elements": b["elements"][:1]} if b.get("block_id") == BYLINE else b for b in as_read]
    same = {"channel": channel, "ts": ts, "text": message["text"], "metadata": message["metadata"]}
    # Slack gives Markdown back as other blocks, and may not take those again.
    for blocks in (as_read, [section(message["text"])]):
        with suppress(Refused):
            await outbox.call("chat.update", blocks=[line | {"block_id": MARK}, *blocks], **same)
            return
