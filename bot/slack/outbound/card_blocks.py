"""How a card looks. Whatever does not fit is cut here, and is whole in `whole`."""

import re
from collections.abc import Callable, Mapping

from agents.types import Card, Decision, Json
from agents.types.approvals import Need, groups_among, joined
from agents.types.pauses.writes import PRINTED
from bot.slack.blocks import button, mrkdwn, section, small_print
from bot.slack.markdown import clip, escape, grouped, split
from bot.slack.pings import pings

PREFIX = "card:"
"""Of a button's action id, before its decision. The button's value is its card's id."""
ANSWER, SEND = f"{PREFIX}answer:", f"{PREFIX}send"
"""The number of its option follows `ANSWER`."""
PROSE_SIZE = 3500
SECTION_SIZE, SECTIONS = 2400, 3
MAX_ROWS = 50
STATUS = f"{PREFIX}status"
"""The id of the block that says who has approved, and who is still needed."""


def whole(card: Card) -> str:
    question = card.question
    parts = [question.title, question.prose, question.caption, "\n".join([*question.shared, *question.rows])]
    return "\n\n".join(filter(None, parts)) + "\n"


def body(card: Card, *, plain: bool = False) -> tuple[list[Json], bool]:
    """The blocks that say what is asked, and whether anything was cut. `plain` uses no `markdown` block."""
    question = card.question
    blocks = [section(f"*{question.title}*")]
    prose = split(question.prose, SECTION_SIZE if plain else PROSE_SIZE)
    if prose:
        blocks.append(section(prose[0]) if plain else {"type": "markdown", "text": prose[0]})
    if card.said:
        blocks += [small_print("In the model's own words:"), _quote(card.said, plain)]
    if card.printed:
        blocks += [small_print(PRINTED), _quote(card.printed, plain)]
    if caption := question.caption:
        blocks.append(section(clip(escape(caption), 800)))
    # In a code block, so that nothing in an argument is taken for formatting.
    lines = [] if question.rows_repeat_prose else [*(shared := question.shared), *question.rows]
    rows = [escape(line).replace("```", r"\u0060" * 3) for line in lines]
    groups = _fit(rows[: MAX_ROWS + len(shared)]) if rows else []
    shown = [row for group in groups for row in group]
    if more := len(rows) - len(shown):
        groups[-1].append(f"… and {more} more")
    blocks += [section("\n".join(["```", *group, "```"])) for group in groups]
    if card.rules:
        blocks.append(small_print(clip(" ".join(card.rules), 1000)))
    return blocks, len(prose) > 1 or shown != rows


def buttons(card: Card, *, may_send: bool = False) -> list[Json]:
    """A block, or none for a question with no options."""
    labels, styles = card.question.buttons.items(), card.question.button_styles
    elements = [button(label, PREFIX + action, card.id, styles.get(action)) for action, label in labels]
    elements += [button(label, f"{ANSWER}{number}", card.id) for number, label in enumerate(card.options)]
    if may_send:
        elements.insert(0, button("Send to approver", SEND, card.id))
    return [{"type": "actions", "elements": elements}] if elements else []


def status(card: Card, names: Mapping[str, str]) -> str:
    """Escaped. `names` has the requester's, and those of the people who have approved."""
    # Approvers are mentioned, as they may not be watching the thread.
    who = awaited(card, lambda id: escape(names[id]) if id == card.requester else _mention(id))
    expiry = card.expires_at
    until = f"<!date^{expiry.timestamp():.0f}^{{date_short_pretty}} at {{time}}|{expiry:%b %-d at %H:%M %Z}>"
    how = " Pick one, or reply here." if card.options else " Reply here."
    given = [
        escape(card.question.verdict(Decision(action="approve", leave_out=each.leave_out), names[each.user]))
        for each in card.approvals
    ]
    waiting = f"Waiting for {who}, until {until}.{how if card.question.hears_plain_replies else ''}"
    return clip(" ".join([*given, waiting]), 3000)


def missing(card: Card) -> list[tuple[Need, int]]:
    """With nothing missing, the rules have been eased since the last click, and one more completes it."""
    anyone = Need(approvers=card.deciders.approvers, admins_approve=card.deciders.admins_approve)
    return card.missing or [(anyone, 1)]


def awaited(card: Card, name: Callable[[str], str]) -> str:
    """Who must still approve. `name` writes the id of a person or a group."""
    return "; and for ".join(dict.fromkeys(_wanted(card, need, count, name) for need, count in missing(card)))


def status_block(text: str) -> Json:
    return {"type": "context", "block_id": STATUS, "elements": [mrkdwn(text)]}


def with_status(blocks: list[Json], text: str) -> list[Json]:
    """A posted card's blocks, with this in place of its status, or else above its buttons."""
    if any(block.get("block_id") == STATUS for block in blocks):
        return [status_block(text) if block.get("block_id") == STATUS else block for block in blocks]
    return [*blocks[:-1], status_block(text), *blocks[-1:]]


def _wanted(card: Card, need: Need, count: int, name: Callable[[str], str]) -> str:
    done = {each.user for each in card.approvals} if card.missing else set()
    shown = [name(id) for id in need.approvers if id not in done]
    if need.count == 1:
        return joined([*shown, "an admin"] if need.admins_approve else shown, "or")
    more = " more" if count < need.count else ""
    return f"{count}{more} of {joined([*shown, 'the admins'] if need.admins_approve else shown)}"


def _quote(markdown: str, plain: bool) -> Json:
    """Every line is marked, so that a model's or a script's words cannot pass for the host's."""
    parts = split("\n".join(f"> {line}" for line in markdown.splitlines()), PROSE_SIZE)
    if plain or len(parts) > 1:  # Such as two tables, which one message cannot hold.
        bold = re.sub(r"\*\*(.+?)\*\*", r"*\1*", markdown)
        return section(clip("\n".join(f"> {escape(line)}" for line in bold.splitlines()), 3000))
    return {"type": "markdown", "text": parts[0]}


def _fit(rows: list[str]) -> list[list[str]]:
    """The first rows, a list for each section, cut as little as lets them all in."""
    for width in (SECTION_SIZE - 1, 1000, 500, 250, 135):
        groups = list(grouped((clip(row, width) for row in rows), SECTION_SIZE))
        if len(groups) <= SECTIONS:
            break
    return groups[:SECTIONS]


def _mention(id: str) -> str:
    return pings([id]) if groups_among([id]) or re.fullmatch(r"[UW][A-Z0-9]+", id) else escape(id)
