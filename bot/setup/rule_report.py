"""What would happen to one call, and by which lines of the config. Nothing is called."""

import os
from collections.abc import Collection
from contextlib import suppress
from typing import Literal

from pydantic import Field

from agents.toolbox.catalogue import Entry
from agents.toolbox.gate import Gate
from agents.toolbox.rules import Place
from agents.types import Caller, Json, SetupError, ToolError, Value, Write
from agents.types.approvals import Need, groups_among, joined
from agents.types.audience import Audience, Reader, why_not
from bot.config import Config
from bot.yaml_file import Lines

ANYONE = "the requester"
Verdict = Literal["read", "allow", "ask", "deny"]


class Line(Value):
    where: str
    """The file and the line."""
    key: str


class Report(Value):
    tool: str
    verdict: Verdict
    text: str
    needs: list[Need] = Field(default_factory=list)
    lines: list[Line] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)


class Reporter:
    def __init__(
        self, config: Config, gate: Gate, entry: Entry, user: str | None, channel: str | None
    ) -> None:
        self._config, self._gate, self._entry = config, gate, entry
        self._user, self._channel = user, channel
        self._caller = Caller(run_id="", user=user or ANYONE, channel=channel or "")
        self._lines = Lines(config.file.path if config.file else None)
        self._notes: list[str] = []

    async def report(self, arguments: dict[str, Json]) -> Report:
        entry, rule = self._entry, self._entry.rule
        if rule.is_denied:
            return self._made("deny", "is refused: it is denied.", self._places(rule.own_terms.places))
        if refusal := await self._closed_to_caller():
            return refusal
        self._note_unknown(arguments)
        is_read = await self._gate.only_reads(entry, arguments, self._caller)
        write = (
            Write(number=0, tool=entry.name, arguments=arguments)
            if is_read
            else await self._staged(arguments)
        )
        ruling = self._gate.approvers.ruling(write)
        if ruling.undecided:
            names = joined(f"`{path}`" for path in ruling.undecided)
            self._notes.append(f"With no plain value for {names}, every case that could match applies.")
        if denial := ruling.denial:
            return self._made(
                "deny", "is refused: it is denied with these arguments.", self._places(denial.places)
            )
        if is_read:
            places = self._places([(rule.set_by["effect"], "effect")] if rule.effect == "read" else [])
            return self._made("read", "is a read, and runs at once.", places)
        if ruling.is_allowed:
            places = self._places([place for terms in ruling.terms for place in terms.places])
            return self._made("allow", "is a write, and is sent with no card.", places)
        return self._asking(write)

    async def _closed_to_caller(self) -> Report | None:
        rule, audience = self._entry.rule, self._entry.audience
        limits = {
            "channels": (self._channel, "--channel", Audience(channels=audience.channels)),
            "users": (self._user, "--user", Audience(users=audience.users, user_lists=audience.user_lists)),
        }
        for key, (given, flag, limit) in limits.items():
            if (ids := getattr(rule, key)) is None:
                continue
            if given is None:
                self._notes.append(f"It is only for these {key}: {', '.join(ids) or 'none'}. Try {flag}.")
            elif refusal := why_not(await self._reader(ids if key == "users" else ()), limit):
                return self._made(
                    "deny", f"is refused: it {refusal}.", self._places([(rule.set_by[key], key)])
                )
        if rule.callers is not None and len(set(rule.callers)) < 2:
            self._notes.append(f"It may be called only by: {', '.join(rule.callers) or 'nothing'}.")
        return None

    async def _reader(self, ids: Collection[str]) -> Reader:
        reader = Reader(user=self._caller.user, channel=self._caller.channel)
        if reader.user in ids or not groups_among(ids):
            return reader
        from bot.slack.connection import connect  # Here, as only a user group needs Slack.

        settings = self._config.slack.model_copy(update={"host": "127.0.0.1", "port": 0})
        try:
            async with connect(settings, self._config.access, os.environ) as slack:
                groups = slack.people.groups
                groups.follow(groups_among(ids))
                await groups.refresh(is_click=True)
        except SetupError as error:
            raise SetupError(
                f"Only Slack can say whether {reader.user} is in a user group.\n{error}"
            ) from None
        return reader.model_copy(update={"groups": groups.of(reader.user), "doubt": groups.doubt_about(ids)})

    def _note_unknown(self, arguments: dict[str, Json]) -> None:
        stub = self._entry.stub
        known = [parameter.key for parameter in stub.parameters]
        if not stub.takes_any and (unknown := [f"`{key}`" for key in arguments if key not in known]):
            self._notes.append(f"It has no argument {joined(unknown, 'or')}. It takes: {', '.join(known)}.")

    async def _staged(self, arguments: dict[str, Json]) -> Write:
        """With the defaults that its toolset fills in, where that takes these arguments."""
        entry = self._entry
        write = Write(number=0, tool=entry.name, arguments=arguments)
        if entry.server == "schedules":  # The host describes each of its writes, which takes Slack.
            return write.model_copy(update={"summary": "A schedule"})
        with suppress(ToolError):
            toolset = self._gate.catalogue.toolsets[entry.server]
            explained = await toolset.explain(entry.tool.name, arguments, self._caller)
            return write.model_copy(
                update={"replaced": arguments, **explained.model_dump(exclude={"grants"})}
            )
        return write

    def _asking(self, write: Write) -> Report:
        approvers, requester = self._gate.approvers, self._caller.user
        asked = approvers.asked_by([write])
        lines = self._places([place for terms in asked for place in terms.places])
        if write.teaches:
            lines += self._workspace_line("access", "teachers")
        if any(terms.approvers is None for terms in asked):
            lines += self._workspace_line("access", "approvers")
        if write.teaches or any(terms.self_approval is None for terms in asked):
            lines += self._workspace_line("approvals", "self_approval")
        try:
            approvers.check(asked, requester, teaches=write.teaches)
        except ToolError as error:
            return self._made("deny", f"is refused. {error}", lines)
        if write.summary and self._entry.rule.for_call(write.replaced | write.arguments).is_allowed:
            self._notes.append("`effect: allow` does not cover it, because the host describes it on a card.")
        needs = approvers.needs(asked, requester, teaches=write.teaches)
        text = f"is a write, and waits on a card for {'; and '.join(map(_in_words, needs))}."
        return self._made("ask", text, lines).model_copy(update={"needs": needs})

    def _places(self, places: Collection[Place]) -> list[Line]:
        return [self._line("tools", *place) for place in dict.fromkeys(places)]

    def _workspace_line(self, section: str, key: str) -> list[Line]:
        return [self._line(section, key)] if key in getattr(self._config, section).model_fields_set else []

    def _line(self, *location: str | int) -> Line:
        steps = (f"case {step + 1}" if isinstance(step, int) else step for step in location)
        return Line(where=self._lines.of(*location), key=" > ".join(steps))

    def _made(self, verdict: Verdict, text: str, lines: list[Line]) -> Report:
        name = self._entry.name
        return Report(tool=name, verdict=verdict, text=f"{name} {text}", lines=lines, notes=self._notes)


def _in_words(need: Need) -> str:
    names = [f"the group {id}" if groups_among([id]) else id for id in need.approvers]
    names += ["the admins"] if need.admins_approve else []
    return f"{need.in_words}{',' if not need.self_approval else ''} from {joined(names, 'or')}"
