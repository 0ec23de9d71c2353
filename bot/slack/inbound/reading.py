"""A Slack message as plain text, wherever its content is: text, blocks or attachments."""

import asyncio
import re
import textwrap

from agents.types import Json
from bot.slack.markdown import unescape
from bot.slack.people import People

MARKUP = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


async def readable(message: Json, people: People) -> str:
    markup = _markup(message)
    users = list(dict.fromkeys(re.findall(r"<@(\w+)", markup)))[:20]
    names = dict(zip(users, await asyncio.gather(*map(people.name, users)), strict=True))

    def plain(match: re.Match[str]) -> str:
        target, label = match[1], match[2]
        if target[0] == "@":
            return f"@{label or names.get(target[1:], target[1:])}"
        if target[0] == "#":
            # Tools want the id.
            return f"#{label} ({target[1:]})" if label else target
        if target[0] == "!":
            return label or f"@{target[1:]}"
        if not re.match(r"\w+:\S+$", target):
            return match[0]
        # Slack makes a link of any bare domain or address that someone types.
        typed = target.removeprefix("mailto:").removeprefix("tel:").removeprefix("http://")
        return label if label == typed else target if label in (None, target) else f"{label} ({target})"

    return unescape(MARKUP.sub(plain, markup)).strip()


def _markup(message: Json) -> str:
    text, blocks = message.get("text") or "", message.get("blocks") or []
    if message.get("bot_id") or not text:
        parts = [_flat(blocks) or text]
    else:
        # What a person types is in both `text` and a rich_text block.
        parts = [text, _flat([block for block in blocks if block.get("type") != "rich_text"])]
    for attachment in message.get("attachments") or []:
        keys = ("pretext", "author_name", "title", "title_link", "text", "fields", "blocks", "footer")
        shown = _flat([attachment.get(key) for key in keys]) or attachment.get("fallback", "")
        parts.append(textwrap.indent(shown, "&gt; "))
    return "\n".join(filter(None, parts))


def _flat(node: Json, separator: str = "\n") -> str:
    if isinstance(node, list):
        return separator.join(text for child in node if (text := _flat(child)))
    if not isinstance(node, dict):
        return "" if node is None else str(node)
    match node:
        case {"type": "actions"}:
            return ""
        case {"type": "user", "user_id": id}:
            return f"<@{id}>"
        case {"type": "channel", "channel_id": id}:
            return f"<#{id}>"
        case {"type": "link", "url": url}:
            return f"<{url}|{node.get('text', url)}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"type": "table", "rows": rows}:
            return "\n".join(" | ".join(map(_flat, row)) for row in rows)
        case {"type": "rich_text_section" | "rich_text_preformatted" | "rich_text_quote"}:
            return _flat(node.get("elements"), "")
        case {"title": title, "value": value}:
            return f"{title}: {value}"
    return _flat([node.get(key) for key in ("title", "text", "fields", "elements", "alt_text")])
