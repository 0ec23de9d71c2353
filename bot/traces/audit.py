"""The audit in words, and as a spreadsheet."""

import io
import json
import re
from collections.abc import Mapping, Sequence
from datetime import datetime

from agents.trace.audit import AuditedWrite
from agents.types import keep_ends
from agents.types.approvals import joined

WITHHELD = "(from a conversation or a tool that is not open to you)"
MAX_CELL = 32_000
"""Excel takes 32,767 characters."""
WIDTHS = {
    "Tool": 28,
    "Arguments": 70,
    "Requester": 24,
    "Approver or grant": 30,
    "Outcome": 22,
    "Error": 40,
    "Conversation": 20,
    "Run": 32,
    "Before": 50,
}
NOT_IN_XML = re.compile("[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
Names = Mapping[str, str]
"""What to call people and conversations, by id."""


def requester(write: AuditedWrite, names: Names) -> str:
    name = names.get(write.requester, write.requester)
    return f"schedule {write.schedule}{name and f' of {name}'}" if write.schedule else name


def leave(write: AuditedWrite, names: Names) -> str:
    approvers = joined(names.get(id, id) for id in write.approvers)
    return {
        "card": f"approved by {approvers}",
        "plan": f"plan approved by {approvers}",
        "schedule": "the schedule's grant",
        "request": "the request's grant",
        "rule": f"allowed by the rule {write.rule}".replace("`", ""),
        None: approvers and f"approved only by {approvers}",
    }[write.grant]


def outcome(write: AuditedWrite, names: Names) -> str:
    if not write.declined_by:
        return write.outcome
    did = "stopped" if write.outcome == "not sent" else write.outcome
    return f"{did} by {names.get(write.declined_by, write.declined_by)}"


def told(write: AuditedWrite, names: Names) -> str:
    facts = (outcome(write, names), f"asked by {requester(write, names)}", leave(write, names))
    return ", ".join(filter(None, facts))


def arguments(write: AuditedWrite) -> str:
    return WITHHELD if write.arguments is None else json.dumps(write.arguments, ensure_ascii=False)


def before(write: AuditedWrite) -> str:
    return json.dumps(write.before, ensure_ascii=False) if write.before else ""


def cut_short(shown: int) -> str:
    return f"Only the newest {shown:,} writes are here. Narrow the dates to see older ones."


def spreadsheet(writes: Sequence[AuditedWrite], names: Names, zone: str, is_cut: bool) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell import Cell, WriteOnlyCell
    from openpyxl.styles import Font

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Writes")

    def cell(value: str | datetime) -> Cell:
        if isinstance(value, datetime):
            return WriteOnlyCell(sheet, value.replace(tzinfo=None, microsecond=0))
        made = WriteOnlyCell(sheet, _storable(value))
        made.data_type = "s"  # Or what starts with = would be a formula.
        return made

    def bold(text: str) -> Cell:
        made = cell(text)
        made.font = Font(bold=True)
        return made

    widths = {f"Time ({zone})": 22} | WIDTHS
    for letter, width in zip("ABCDEFGHIJ", widths.values(), strict=True):
        sheet.column_dimensions[letter].width = width
    sheet.freeze_panes, sheet.auto_filter.ref = "A2", f"A1:J{len(writes) + 1}"
    sheet.append([bold(heading) for heading in widths])
    for write in writes:
        people = (requester(write, names), leave(write, names), outcome(write, names))
        origin = (names.get(write.channel, write.channel), write.run_id)
        row = (write.time, write.tool, arguments(write), *people, write.error or "", *origin, before(write))
        sheet.append([cell(value) for value in row])
    if is_cut:
        sheet.append([bold(cut_short(len(writes)))])
    book.save(file := io.BytesIO())
    return file.getvalue()


def _storable(text: str) -> str:
    """A spreadsheet reads `_x0041_` as `A`, unless its underscore is spelled in that way too."""
    shown = NOT_IN_XML.sub(lambda match: ascii(match[0])[1:-1], text)
    return keep_ends(re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", shown), MAX_CELL)
