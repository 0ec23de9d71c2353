"""How a card looks. Whatever does not fit is cut here, and is whole in `whole`."""

import re
from collections import Counter
from itertools import groupby

from agents.runs.decisions import count, without
from agents.types import Card, Decision, Json, dollars
from bot.card_text import allowance_row, write_rows
from bot.slack.blocks import button, section
from bot.slack.markdown import clip, escape, split

APPROVE, CHANGES, REJECT = "card:approve", "card:changes", "card:reject"
"""Action ids. A button's value is its card's id."""
PROSE_SIZE = 3500
SECTION_SIZE, SECTIONS = 2400, 3
MAX_ROWS = 50


def title(card: Card) -> str:
    if card.kind == "writes" and len(card.writes) == 1 and card.writes[0].summary:
        return "Approve this?"
    return {
        "writes": f"Approve {count(len(card.writes))}?",
        "plan": "Approve this plan?",
        "budget": f"Add {dollars(card.amount)} of budget?",
    }[card.kind]


def whole(card: Card) -> str:
    return (
        "\n\n".join(filter(None, [title(card), _prose(card), _caption(card), "\n".join(_rows(card))])) + "\n"
    )


def body(card: Card, *, plain: bool = False) -> tuple[list[Json], bool]:
    """The blocks that say what is asked, and whether anything was cut. `plain` uses no `markdown` block."""
    blocks = [section(f"*{title(card)}*")]
    prose = split(_prose(card), SECTION_SIZE if plain else PROSE_SIZE)
    if prose:
        blocks.append(section(prose[0]) if plain else {"type": "markdown", "text": prose[0]})
    if caption := _caption(card):
        blocks.append(section(clip(escape(caption), 800)))
    # In a code block, so that nothing in an argument is taken for formatting.
    rows = [escape(row).replace("```", r"\u0060" * 3) for row in _rows(card)]
    if len(card.writes) == 1 and card.writes[0].summary and card.kind == "writes":
        rows = []  # Its summary has said what it does, and its arguments only refer to that.
    groups = _fit(rows)
    shown = [row for group in groups for row in group]
    if more := len(rows) - len(shown):
        groups[-1].append(f"… and {more} more")
    blocks += [section("\n".join(["```", *group, "```"])) for group in groups]
    return blocks, len(prose) > 1 or shown != rows


def buttons(card: Card) -> Json:
    if card.kind == "budget":
        elements = [button("Add budget", APPROVE, card.id, "primary"), button("Stop", REJECT, card.id)]
    else:
        elements = [
            button("Approve", APPROVE, card.id, "primary"),
            button("Request changes", CHANGES, card.id),
            button("Reject", REJECT, card.id, "danger"),
        ]
    return {"type": "actions", "elements": elements}


def deciders(card: Card, requester: str) -> str:
    """Escaped. Approvers are mentioned, as they may not be watching the thread; `requester` is a name."""
    if card.ceiling:
        names = [escape(requester), "an admin"] if card.ceiling.scope == "run" else ["an admin"]
    else:
        names = [escape(requester) if id == card.requester else _mention(id) for id in card.approvers]
        names += ["an admin"] if card.admins_approve else []
    who = " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))
    expiry = card.expires_at
    until = f"<!date^{expiry.timestamp():.0f}^{{date_short_pretty}} at {{time}}|{expiry:%b %-d at %H:%M %Z}>"
    return f"Waiting for {who}, until {until}."


def verdict(card: Card, decision: Decision, name: str) -> str:
    """Who decided what, unescaped."""
    match decision.action, card.kind:
        case "approve", "budget":
            return f"{name} added {dollars(decision.amount or card.amount)}."
        case "approve", _ if decision.leave_out:
            kept = {write.number for write in without(card.writes, set(decision.leave_out))}
            out = [row for row, write in enumerate(card.writes, 1) if write.number not in kept]
            return f"Approved by {name}, without row{'s' * (len(out) > 1)} {_ranges(out)}."
        case "approve", _:
            return f"Approved by {name}."
        case "changes", _:
            return f"{name} requested changes{': ' + decision.note if decision.note else '.'}"
        case "expire", _:
            return "Expired: nobody decided in time."
        case "reject", "writes" | "plan":
            return f"Rejected by {name}."
        case _:
            return f"Stopped by {name}."


def _prose(card: Card) -> str:
    steps = [f"{number}. {' '.join(step.split())}" for number, step in enumerate(card.steps, 1)]
    return "\n".join([card.summary, "", *steps]).strip()


def _caption(card: Card) -> str:
    if card.kind == "plan":
        return "It may then make these writes without asking:" if card.allow else "Each write will still ask."
    if card.kind == "budget":
        return f"Already approved, and waiting for budget: {count(len(card.writes))}." if card.writes else ""
    # Rows may be cut, but every tool among them is named.
    tools = Counter(write.tool for write in card.writes)
    tally = ", ".join(f"{times} \u00d7 `{tool}`" for tool, times in tools.items())
    return tally if len(card.writes) > 5 else ""


def _rows(card: Card) -> list[str]:
    writes = [f"{number}. {row}" for number, row in enumerate(write_rows(card), 1)]
    return [*writes, *map(allowance_row, card.allow)]


def _fit(rows: list[str]) -> list[list[str]]:
    """The first rows, a list for each section, cut as little as lets them all in."""
    for width in (SECTION_SIZE - 1, 1000, 500, 250, 135):
        groups: list[list[str]] = []
        for row in (clip(row, width) for row in rows[:MAX_ROWS]):
            if not groups or len("\n".join([*groups[-1], row])) > SECTION_SIZE:
                groups.append([])
            groups[-1].append(row)
        if len(groups) <= SECTIONS:
            break
    return groups[:SECTIONS]


def _mention(user: str) -> str:
    return f"<@{user}>" if re.fullmatch(r"[UW][A-Z0-9]+", user) else escape(user)


def _ranges(rows: list[int]) -> str:
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
