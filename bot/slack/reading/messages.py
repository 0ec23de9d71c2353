"""A Slack message as plain text, wherever its content is: text, blocks or attachments."""

import re
import textwrap

from agents.types import Json
from bot.slack.markdown import unescape
from bot.slack.people import People
from bot.slack.reading.blocks import markup

MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
WORDY = ("section", "rich_text", "markdown", "header", "context", "table")
"""An app's `text` only repeats blocks of these kinds."""
COMINGS_AND_GOINGS = ("channel_join", "channel_leave", "group_join", "group_leave")


async def readable(message: Json, people: People) -> str:
    marked = _markup(message, own=people.me.wrote(message))
    names = await people.names(list(dict.fromkeys(re.findall(r"<@(\w+)", marked)))[:20])

    def plain(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[0] == "@":
            return f"@{label or names.get(target[1:], target[1:])}"
        if target[0] == "#":
            # Tools want the id.
            return f"#{label} ({target[1:]})" if label else target
        if target.startswith("!subteam^"):
            return f"{label or '@group'} ({target.partition('^')[2]})"
        if target[0] == "!":
            return label or f"@{target[1:]}"
        if not re.match(r"\w+:\S+$", target):
            return match[0]
        # Slack makes a link of any bare domain or address that someone types.
        typed = target.removeprefix("mailto:").removeprefix("tel:").removeprefix("http://")
        return label if label == typed else target if label in (None, target) else f"{label} ({target})"

    return unescape(MARKUP.sub(plain, marked)).strip()


def _markup(message: Json, own: bool) -> str:
    text = message.get("text") or ""
    blocks = [b for b in message.get("blocks") or [] if not (own and b.get("type") == "actions")]
    if not text:
        parts = [markup(blocks)]
    elif message.get("bot_id"):
        parts = ["" if any(block.get("type") in WORDY for block in blocks) else text, markup(blocks)]
    else:
        # What a person types is in both `text` and a rich_text block.
        parts = [text, markup([block for block in blocks if block.get("type") != "rich_text"])]
    for attachment in message.get("attachments") or []:
        parts.append(textwrap.indent(markup(_once(attachment)), "&gt; "))
    return "\n".join(filter(None, parts))


def _once(attachment: Json) -> Json:
    """A forwarded message has its words twice, as its author typed them and as blocks."""
    if not attachment.get("message_blocks"):
        return attachment
    blocks = [each.get("message", {}).get("blocks") or [] for each in attachment["message_blocks"]]
    typed = ("rich_text",) if attachment.get("text") else ()
    kept = [block for each in blocks for block in each if block.get("type") not in typed]
    return attachment | {"message_blocks": kept}
