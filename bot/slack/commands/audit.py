"""`/dayshift audit`: the newest writes for an admin, and all of them as a spreadsheet in their DM."""

import asyncio
import re
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

from agents.trace.audit import Audit, AuditedWrite, Filter
from agents.types.audience import ToolAudience, may_read
from agents.types.pauses.rows import count
from bot.slack.audience import all_seen_by, reader_alone
from bot.slack.blocks import listing, small_print
from bot.slack.channels import Channels
from bot.slack.markdown import one_line
from bot.slack.people import Person
from bot.slack.responder import Command, Reply, Responder
from bot.traces import audit as words

SHOWN = 10
CONTENT: dict[str, str | None] = {"arguments": None, "before": None, "error": None, "result": None}
"""What is withheld of a write whose run the reader may not read."""
USAGE = (
    "Give any of a person, a tool or server, and a first and last day or a number of days, "
    "as in `/dayshift audit @Ana github 2026-03-01 2026-03-31` or `/dayshift audit 7d`."
)


@dataclass(frozen=True)
class AuditCommand:
    audit: Audit
    of_tool: ToolAudience
    zone: ZoneInfo
    responder: Responder

    async def show(self, command: Command) -> Reply:
        try:
            wanted = parse(command.text, datetime.now(self.zone).date())
        except ValueError as error:
            return f"{error} {USAGE}"
        found, is_cut = await self.audit.find(wanted, self.zone)
        if not found:
            return "There are no writes." if wanted == Filter() else f"No write matches. {USAGE}"
        places = await all_seen_by(command.person, Channels(self.responder.outbox, retry_seconds=10))
        writes = [self._as_seen(write, command.person, places) for write in found]
        ids = {id for write in writes for id in write.people}
        names = places | await self.responder.people.names(ids)
        head = f"*{count(len(writes))}*, newest first. Times are in {self.zone.key}."
        notes = [words.cut_short(len(writes))] if is_cut else []
        notes.append(await self._send_spreadsheet(command, writes, names, is_cut))
        lines = [_line(write, names) for write in writes[:SHOWN]]
        return [*listing([head, *lines], ""), small_print(" ".join(notes))]

    def _as_seen(self, write: AuditedWrite, person: Person, places: dict[str, str]) -> AuditedWrite:
        if write.channel not in places:
            return _withheld(write)
        if not may_read(reader_alone(person, write.channel), write.audience, self.of_tool):
            return write.model_copy(update=CONTENT)
        return write

    async def _send_spreadsheet(
        self, command: Command, writes: list[AuditedWrite], names: words.Names, is_cut: bool
    ) -> str:
        book = await asyncio.to_thread(words.spreadsheet, writes, names, self.zone.key, is_cut)
        if problem := await self.responder.send_file(command, "audit.xlsx", book):
            return f"I couldn't send the spreadsheet ({problem})."
        return "The whole list is in your DM with me, as a spreadsheet."


def parse(text: str, today: date) -> Filter:
    """Raises ValueError."""
    people = re.findall(r"<@(\w+)[^>]*>", text)
    # Slack takes a name such as slack.post for a domain, and makes a link of it.
    rest = re.sub(r"<http[^|>]*\|([^>]*)>", r"\1", re.sub(r"<@[^>]*>", " ", text))
    days, tools = [], []
    for word in rest.replace("`", " ").split():
        if back := re.fullmatch(r"([1-9]\d{0,3})d", word):
            days.append(today - timedelta(days=int(back[1]) - 1))
        elif re.fullmatch(r"[\d/.-]+", word):
            try:
                days.append(date.fromisoformat(word))
            except ValueError:
                raise ValueError(f"{word[:40]} is not a date that I can read.") from None
        elif word.startswith("@"):
            raise ValueError(f"Choose {word[:40]} from the list that Slack shows as you type.")
        else:
            tools.append(word)
    if len(people) > 1 or len(tools) > 1 or len(days) > 2:
        raise ValueError("I couldn't read that.")
    return Filter(next(iter(people), None), next(iter(tools), None), *days)


def _withheld(write: AuditedWrite) -> AuditedWrite:
    """An error often repeats the arguments, and a run's id holds its conversation's."""
    hidden = CONTENT | {"channel": "", "run_id": ""}
    return write.model_copy(update=hidden | {"schedule": write.schedule and "(private)"})


def _line(write: AuditedWrite, names: words.Names) -> str:
    told = one_line(words.told(write, names), 200)
    shown = one_line(words.arguments(write).replace("`", "'"), 140)
    detail = f"_{shown}_" if write.arguments is None else f"`{shown}`"
    if write.before:
        detail += " was `" + one_line(words.before(write).replace("`", "'"), 100) + "`"
    return f"• {write.time:%b %-d %H:%M} `{one_line(write.tool, 80)}` {told}\n    {detail}"
