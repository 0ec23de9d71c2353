"""`/dayshift taught`: what the workspace was taught, to read, and for teachers to remove or take back."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from slack_bolt.async_app import AsyncApp

from agents.skills import ranking
from agents.skills.lessons import Kind, Lesson, earlier
from agents.skills.taught import files_of
from agents.toolbox.approvers import Approvers
from agents.toolbox.builtin.teaching import Teaching
from agents.types import Json, ToolError, Value
from agents.types.audience import ASK_ELSEWHERE, MEMBERS, may_read
from bot.slack import modals
from bot.slack.blocks import button, section, small_print
from bot.slack.markdown import escape, one_line
from bot.slack.responder import Command, Reply, Responder

READ, REMOVE, BACK, MORE = "taught:read", "taught:remove", "taught:back", "taught:more"
KINDS: tuple[Kind, ...] = ("runbook", "skill", "note")
PAGE = 10
SECTION_SIZE = 2900
MAX_SECTIONS, MAX_VERSIONS = 90, 20
NOTHING = 'Nothing has been taught yet. Mention me with "remember, for everyone: …", or say "learn this".'


class Pointer(Value):
    """What a button acts on: the version that was shown beside it."""

    kind: Kind
    name: str
    version: int


@dataclass(frozen=True)
class Taught:
    teaching: Teaching
    approvers: Approvers
    responder: Responder

    def register(self, app: AsyncApp) -> None:
        for action in (READ, REMOVE, BACK, MORE):
            self.responder.on_click(app, action, partial(self._act, action), replace=action == MORE)

    async def show(self, command: Command) -> Reply:
        """Words after the command narrow the list, and `removed` lists what was removed."""
        return await self._refusal(command) or await self._page(command, command.text.strip()[:200], 0)

    async def _act(self, action: str, command: Command) -> Reply:
        if refusal := await self._refusal(command):
            return refusal
        if action == MORE:
            start, _, words = command.value.partition(" ")
            return await self._page(command, words, int(start))
        at = Pointer.model_validate_json(command.value)
        versions = await self.teaching.lessons.versions(at.kind, at.name)
        if action == READ:
            sheet = modals.sheet(f"Taught {at.kind}", await self._whole(versions))
            await self.responder.outbox.open_view(command.trigger, sheet)
            return None
        return await self._change(command, at, earlier(versions[: at.version]) if action == BACK else None)

    async def _change(self, command: Command, at: Pointer, target: Lesson | None) -> Reply:
        person = command.person
        if not self.approvers.may_teach(person.id, person.admin, person.groups):
            only = "Only an admin, or someone in `access.teachers`, can change what was taught."
            return f"{only} {person.doubt}." if person.doubt else only
        content, restores = (target.content, target.version) if target else (None, None)
        try:
            lesson = await self.teaching.lessons.add(
                at.kind,
                at.name,
                content,
                after=at.version,
                author=person.id,
                approver=person.id,
                restores=restores,
            )
        except ToolError as error:
            return str(error)
        done = f"is back at version {restores}" if target else "is removed"
        return [section(escape(f"The {lesson.title} {done}.")), *await self._row(command, lesson)]

    async def _refusal(self, command: Command) -> str | None:
        reader = await self.teaching.readers.of(command.caller)
        if may_read(reader, MEMBERS):
            return None
        return f"What the workspace was taught is not open here, because {reader.reason}. {ASK_ELSEWHERE}"

    async def _page(self, command: Command, words: str, start: int) -> Reply:
        lessons = self.teaching.lessons
        every = [lesson for kind in KINDS for lesson in reversed(await lessons.latest(kind))]
        found = [lesson for lesson in every if (lesson.content is None) == (words.lower() == "removed")]
        if words and words.lower() != "removed":
            texts = [(lesson.title, f"{_gist(lesson)} {lesson.text}") for lesson in found]
            scores = await asyncio.to_thread(ranking.scores, texts, words)
            found = [
                found[at] for at in sorted(range(len(found)), key=lambda at: -scores[at]) if scores[at] > 0
            ]
        if not (page := found[start : start + PAGE]):
            return "Nothing matches. `/dayshift taught removed` lists what was removed." if every else NOTHING
        blocks = [section(f"*Taught to the workspace*: {start + 1} to {start + len(page)} of {len(found):,}")]
        for lesson in page:
            blocks += await self._row(command, lesson)
        if len(found) > start + PAGE:
            blocks.append({"type": "actions", "elements": [button("More", MORE, f"{start + PAGE} {words}")]})
        return [
            *blocks,
            small_print("Narrow the list with `/dayshift taught WORDS`, or `/dayshift taught removed`."),
        ]

    async def _row(self, command: Command, lesson: Lesson) -> list[Json]:
        value = Pointer.from_row(lesson).model_dump_json()
        buttons = [button("Read", READ, value)]
        if self.approvers.may_teach(command.person.id, command.person.admin, command.person.groups):
            versions = await self.teaching.lessons.versions(lesson.kind, lesson.name)
            if target := earlier(versions[: lesson.version]):
                buttons.append(button(f"Go back to version {target.version}", BACK, value))
            if lesson.content:
                buttons.append(button("Remove", REMOVE, value, "danger"))
        gist = one_line(_gist(lesson), 160)
        text = f"*{escape(lesson.title)}* {gist}\n_{escape(await self._credit(lesson))}_"
        return [section(text), {"type": "actions", "elements": buttons}]

    async def _whole(self, versions: Sequence[Lesson]) -> list[Json]:
        shown = next(lesson for lesson in reversed(versions) if lesson.content)
        assert shown.content
        blocks = [section(f"*{escape(shown.title)}*, version {shown.version}")]
        files = files_of(shown.name, shown.content) if shown.kind == "skill" else {"": shown.text}
        for path, text in files.items():
            pieces = [f"```\n{piece}\n```" for piece in _pieces(text)] or ["Empty."]
            blocks += map(section, [f"`{path}`\n{pieces[0]}" if len(path) else pieces[0], *pieces[1:]])
        if len(blocks) > MAX_SECTIONS:
            blocks[MAX_SECTIONS:] = [small_print(f"`dayshift skills export {shown.name}` has the rest.")]
        credits = [escape(await self._credit(lesson)) for lesson in reversed(versions[-MAX_VERSIONS:])]
        return [*blocks, section("\n".join(["*Versions*", *credits]))]

    async def _credit(self, lesson: Lesson) -> str:
        author, approver = [await self.responder.people.name(id) for id in (lesson.author, lesson.approver)]
        did = (
            f"back to version {lesson.restores},"
            if lesson.restores
            else "taught"
            if lesson.content
            else "removed"
        )
        return f"Version {lesson.version}: {did} by {author}, approved by {approver}, {lesson.at:%b %-d, %Y}"


def _gist(lesson: Lesson) -> str:
    return (lesson.content and lesson.content.description) or lesson.text


def _pieces(text: str) -> list[str]:
    """Escaped, each short enough for a code block in a section, and with nothing left out."""
    pieces: list[str] = []
    for line in text.rstrip().replace("``", "`\u200b`\u200b").splitlines(keepends=True):
        for part in (escape(line[at : at + 500]) for at in range(0, len(line), 500)):
            if not pieces or len(pieces[-1] + part) > SECTION_SIZE - 260:
                pieces.append("")
            pieces[-1] += part
    return [piece.rstrip("\n") for piece in pieces]
