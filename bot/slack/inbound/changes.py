"""The Request changes modal: leave some writes out, or say what to change."""

import re

from agents.types import Card, Decision, Json
from agents.types.pauses.rows import apart, write_rows
from bot.slack import modals
from bot.slack.modals import Invalid
from bot.slack.people import Person

CALLBACK = "card:changes"
PICKED, TYPED, NOTE = "picked", "typed", "note"
MAX_BOXES = 10
LEAVING_OUT = "The rest are approved, except those that need the result of one left out."


def modal(card: Card, metadata: str) -> Json:
    rows = apart(card.writes, name_each=True)[1]
    fields = []
    if 1 < len(rows) <= modals.MAX_OPTIONS:
        options = [modals.option(f"{number}. {row}", str(number)) for number, row in enumerate(rows, 1)]
        kind = "checkboxes" if len(rows) <= MAX_BOXES else "multi_static_select"
        fields.append(modals.field(PICKED, "Leave out", {"type": kind, "options": options}, LEAVING_OUT))
    if len(rows) > MAX_BOXES:
        hint = f"Such as 3, 7-9. {LEAVING_OUT}"
        fields.append(modals.field(TYPED, "Leave out by row number", {"type": "plain_text_input"}, hint))
    note = {"type": "plain_text_input", "multiline": True}
    fields.append(modals.field(NOTE, "What should change?", note, "If you write here, nothing is sent yet."))
    return modals.modal(CALLBACK, "Request changes", "Submit", metadata, fields)


def decision(card: Card, view: Json, person: Person) -> Decision:
    """Raises Invalid."""
    given = modals.values(view)
    rows = sorted({*map(int, given.get(PICKED) or []), *_rows(given.get(TYPED) or "", len(card.writes))})
    who: Json = {"user": person.id, "admin": person.admin, "groups": sorted(person.groups)}
    if note := (given.get(NOTE) or "").strip():
        texts = write_rows(card.writes)
        left_out = [f"Leave out: {texts[row - 1][:200]}" for row in rows]
        return Decision(action="changes", note="\n".join([note, *left_out]), **who)
    if not rows:
        raise Invalid(NOTE, "Say what should change" + (", or leave some out." if len(given) > 1 else "."))
    numbers = [card.writes[row - 1].number for row in rows]
    if not card.writes_without(numbers):
        return Decision(action="reject", **who)
    return Decision(action="approve", leave_out=numbers, **who)


def _rows(typed: str, last: int) -> set[int]:
    rows: set[int] = set()
    tidy = re.sub(r"\s*(?:[-\u2013\u2014]|to)\s*", "-", re.sub(r"rows?|and|#", " ", typed.lower()))
    for part in re.findall(r"[^\s,;]+", tidy):
        match = re.fullmatch(r"(\d{1,6})(?:-(\d{1,6}))?\.?", part)
        first, end = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
        if not 1 <= first <= end <= last:
            raise Invalid(TYPED, f"{part[:20]} is not a row or a range from 1 to {last}. Write like 3, 7-9.")
        rows.update(range(first, end + 1))
    return rows
