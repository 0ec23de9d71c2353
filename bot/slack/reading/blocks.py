"""Blocks and attachments as Slack's markup.

One walk reads every kind, those that Slack adds later too: it keeps every value but those known to be
styling or plumbing, and names each kind that is not plain prose.
"""

import re

from agents.types import Json
from bot.slack.markdown import escape

PROSE = re.compile(
    r"|text|plain_text|mrkdwn|markdown|raw_text|raw_number|rich_text|section|header|context|divider|actions"
    r"|message|rich_text_list"
)
"""Kinds whose name would tell the reader nothing."""
INLINE = ("rich_text_section", "rich_text_preformatted", "rich_text_quote")
WORDS = (
    *("pretext", "author_name", "title", "rich_text_title", "subtitle", "label", "caption", "title_link"),
    *("text", "body", "fields", "elements", "blocks", "child_blocks", "block", "items", "message_blocks"),
    *("message", "rows", "element", "accessory", "actions", "alt_text", "footer"),
)
"""Keys that are shown without their name, in reading order. Any other follows, with its name."""
UNSHOWN = re.compile(
    r"type|id|(block|action|callback|app|bot|team|author)_id|team|channel_team|ts|fallback|files|confirm"
    r"|style|color|indent|offset|border|mrkdwn_in|column_settings|page_size|row_header_column_index"
    r"|dispatch_action_config|accessibility_label|(\w+_)?(icon|thumb|thumbnail)(_\w+)?"
    r"|(\w+_)?(width|height|bytes|alignment|html)"
)


def markup(node: Json, separator: str = "\n") -> str:
    if isinstance(node, list):
        texts = [*filter(None, map(markup, node))]
        return ("\n" if separator and any("\n" in text for text in texts) else separator).join(texts)
    if not isinstance(node, dict):
        return "" if node is None or isinstance(node, bool) else str(node)
    if (special := _special(node)) is not None:
        return special
    kind = str(node.get("type") or "")
    rest = [key for key in node if key not in WORDS and not UNSHOWN.fullmatch(key)]
    parts = [_rows(node[key]) if key == "rows" else markup(node[key]) for key in WORDS if key in node]
    parts += [f"{key}: {text}" for key in rest if (text := markup(node[key], ", "))]
    shown = [*filter(None, parts)] or [markup(node.get("fallback"))]
    if PROSE.fullmatch(kind) or (kind == "table" and any(shown)):
        return "\n".join(shown)
    separator = "\n" if any("\n" in part for part in shown) or "rows" in node else "; "
    return f"[{kind}] {separator.join(shown)}".strip()


def _special(node: dict[str, Json]) -> str | None:
    """What Slack's markup, or a reader, has a shorter way to write."""
    match node:
        case {"type": "text" | "raw_text" | "raw_number", "text": str(text)}:
            return escape(text)
        case {"type": "user" | "canvas_user_mention", "user_id": id}:
            return f"<@{id}>"
        case {"type": "channel", "channel_id": id}:
            return f"<#{id}>"
        case {"type": "broadcast", "range": id} | {"type": "usergroup", "usergroup_id": id}:
            return f"<!{id}>"
        case {"type": "link", "url": url}:
            return f"<{url}|{escape(node.get('text') or url)}>"
        case {"type": "emoji", "name": name}:
            return f":{name}:"
        case {"type": "date", "fallback": str(text)}:
            return escape(text)
        case {"type": kind} if kind in INLINE:
            return markup(node.get("elements"), "")
        case {"title": name} | {"label": name} | {"text": name} if _is_pair(node):
            return f"{markup(name)}: {markup(node['value'])}"
    return None


def _is_pair(node: dict[str, Json]) -> bool:
    return "value" in node and len(node.keys() - {"short"}) == 2


def _rows(rows: Json) -> str:
    if not isinstance(rows, list):
        return markup(rows)
    return "\n".join(" | ".join(map(markup, row)) if isinstance(row, list) else markup(row) for row in rows)
