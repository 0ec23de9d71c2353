"""The line that a wrong answer gains, once the answer that corrects it is posted."""

import structlog

from agents.types import Json, Outcome
from bot.slack.blocks import section
from bot.slack.destination import Destination, Wrong, kind, payload
from bot.slack.markdown import clip, escape
from bot.slack.outbox import Refused

CORRECTED = "corrected"
MAX_TEXT = 4000
log = structlog.get_logger()


async def mark(destination: Destination, wrong: Wrong, outcome: Outcome) -> None:
    """May be called again. Raises Unreachable, so that the outcome is offered again."""
    try:
        messages = [m async for m in destination.read(oldest=wrong.ts, inclusive=True)]
        own = sorted(filter(destination.me.wrote, messages), key=lambda message: float(message["ts"]))
        answers = [message for message in own if kind(message) == "answer"]
        right = [m for m in answers if payload(m).get("key", "").startswith(f"{outcome.id}/")]
        # A schedule may have put a newer post in its place.
        marked = [m for m in answers if m["ts"] == wrong.ts and payload(m).get("run_id") == wrong.run_id]
        if right and marked:
            link = destination.me.link(destination.channel, right[0]["ts"], destination.thread_ts)
            await _add_line(
                destination, marked[0], f"*Marked not right.* <{escape(link)}|See the new answer>."
            )
    except Refused as refusal:
        log.warning("could not mark an answer as corrected", run_id=wrong.run_id, reason=str(refusal))


async def _add_line(destination: Destination, message: Json, line: str) -> None:
    blocks = message.get("blocks") or []
    if any(block.get("block_id") == CORRECTED for block in blocks):
        return
    await destination.outbox.call(
        "chat.update",
        channel=destination.channel,
        ts=message["ts"],
        text=clip(f"{line}\n{message.get('text', '')}", MAX_TEXT),
        blocks=[section(line) | {"block_id": CORRECTED}, *blocks],
        metadata=message["metadata"],
    )
