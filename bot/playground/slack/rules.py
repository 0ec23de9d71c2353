"""What Slack refuses in a message or a view, and what in one would ping or unfurl."""

import re
from collections.abc import Iterator

from agents.types import Json
from bot.playground.slack.state import Refusal

BLOCKS = {
    "actions",
    "context",
    "divider",
    "header",
    "image",
    "input",
    "markdown",
    "rich_text",
    "section",
    "table",
}
PING = re.compile(r"<(?:!(?:channel|here|everyone|subteam\^\w+)|@[UW]\w+)(?:\|[^>]*)?>")
BARE_PING = re.compile(r"(?<!\w)@(?:channel|here|everyone)\b")
LINK = re.compile(r"https?://[^\s|>)]+")
FENCED = re.compile(r"^ *(`{3,}|~{3,}).*?^ *\1", re.M | re.S)
TABLE = re.compile(r"^.*\|.*\n(?=.*\|)[ |:]*-[-|: ]*$(?:\n.*\|.*)*", re.M)


def nodes(tree: Json) -> Iterator[dict[str, Json]]:
    """Every object in a tree of blocks, outermost first."""
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    if isinstance(tree, list):
        for child in tree:
            yield from nodes(child)


def check_message(blocks: Json) -> None:
    _check_blocks(blocks, 50)
    markdown = [block["text"] for block in blocks if block["type"] == "markdown"]
    if sum(map(len, markdown)) > 12_000:
        raise Refusal("msg_blocks_too_long")
    prose, fences = FENCED.subn("", "\n\n".join(markdown))
    tables = TABLE.findall(prose)
    breaks = len(re.findall(r"^(?:#{1,6} |---+$)", prose, re.M))
    # Each of these becomes a block, and so does the prose after it.
    _within("blocks once expanded", range(len(blocks) + 2 * (fences + len(tables) + breaks)), 50, 0)
    _within("tables", tables + [block for block in blocks if block["type"] == "table"], 1, 0)
    for table in tables:
        _within("table rows", table.split("\n")[1:], 100)
        _within("table columns", table.split("\n")[1].strip(" |").split("|"), 20)
        header, _, *rows = table.split("\n")
        cells = "".join(cell.strip() for row in [header, *rows] for cell in row.split("|"))
        _within("characters in a table's cells", cells, 10_000, 0)


def check_view(view: Json, kind: str) -> None:
    try:
        if not isinstance(view, dict) or view.get("type") != kind:
            raise Refusal("", f"type must be {kind}")
        _check_blocks(view.get("blocks"), 100)
        _within("private_metadata", view.get("private_metadata", ""), 3000, 0)
        kinds = {block["type"] for block in view["blocks"]}
        if kind == "modal":
            if "markdown" in kinds:
                raise Refusal("", "a modal cannot hold a markdown block")
            for label in (
                {"title"} | ({"submit"} if "input" in kinds else set()) | {"submit", "close"} & set(view)
            ):
                _within(label, _text(view, label), 24)
    except Refusal as refusal:
        raise Refusal("invalid_arguments", refusal.detail) from None


def pings(text: str, blocks: list[Json], *, link_names: bool = False) -> list[str]:
    found = PING.findall(text) + (BARE_PING.findall(text) if link_names else [])
    for node in nodes(blocks):
        kind = node.get("type")
        if kind in ("mrkdwn", "markdown"):
            found += PING.findall(node["text"])
        if kind == "mrkdwn" and not node.get("verbatim"):
            found += BARE_PING.findall(node["text"])
        if kind in ("broadcast", "user", "usergroup"):
            found.append(str(node))
    return found


def links(text: str, blocks: list[Json]) -> list[str]:
    texts = [node["text"] for node in nodes(blocks) if node.get("type") in ("mrkdwn", "markdown")]
    return LINK.findall(" ".join([text, *texts]))


def _check_blocks(blocks: Json, most: int) -> None:
    if not isinstance(blocks, list) or not all(isinstance(block, dict) for block in blocks):
        raise Refusal("invalid_blocks_format")
    _within("blocks", blocks, most, 0)
    _distinct("block_id", blocks)
    for block in blocks:
        if block.get("type") not in BLOCKS:
            raise Refusal("invalid_blocks", f"unsupported type: {block.get('type')}")
        _distinct("action_id", list(nodes(block)))
    for node in nodes(blocks):
        _check_node(node)


def _check_node(node: dict[str, Json]) -> None:
    for key in ("action_id", "block_id"):
        _within(key, node.get(key, ""), 255, 0)
    match node.get("type"):
        case "mrkdwn" | "plain_text":
            _within("text", node.get("text", ""), 3000)
        case "markdown" if not node.get("text"):
            raise Refusal("invalid_blocks", "markdown needs text")
        case "section":
            _within("section fields", node.get("fields", []), 10, 0 if "text" in node else 1)
        case "header":
            _within("header", _text(node, "text"), 150)
        case "context":
            _within("context elements", node.get("elements", []), 10)
        case "actions":
            _within("actions elements", node.get("elements", []), 25)
        case "button":
            _within("button text", _text(node, "text"), 75)
            _within("button value", node.get("value", "-"), 2000)
            if "confirm" in node:
                for key, most in (("title", 100), ("text", 300), ("confirm", 30), ("deny", 30)):
                    _within(f"confirm {key}", _text(node["confirm"], key), most)
        case "static_select" | "multi_static_select" | "checkboxes" | "radio_buttons":
            _within("options", node.get("options", []), 100 if "select" in node["type"] else 10)
            for option in node["options"]:
                _within("option text", _text(option, "text"), 75)
                _within("option description", _text(option, "description"), 75, 0)
        case "table":
            _within("table rows", node.get("rows", []), 100)
            for row in node["rows"]:
                _within("table columns", row, 20)


def _text(node: dict[str, Json], key: str) -> str:
    return str(node[key].get("text", "")) if isinstance(node.get(key), dict) else ""


def _within(what: str, value: Json, most: int, least: int = 1) -> None:
    if not least <= len(value) <= most:
        raise Refusal("invalid_blocks", f"{what}: {len(value)} is not within {least} to {most}")


def _distinct(key: str, among: list[Json]) -> None:
    ids = [node[key] for node in among if key in node]
    if len(ids) != len(set(ids)):
        raise Refusal("invalid_blocks", f"{key} is used twice")
