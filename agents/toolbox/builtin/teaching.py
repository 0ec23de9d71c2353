"""What the tools that teach share: who may ask, what the card says, and the proof that it was approved."""

import difflib
import re

from sqlalchemy import Connection, select

from agents.secrets import redact
from agents.skills.lessons import MOST, Content, Kind, Lesson, Lessons
from agents.store.database import Database, Queries, reads
from agents.store.tables import cards, stored_card
from agents.toolbox.builtin.base import Builtin
from agents.types import Caller, Explanation, Json, ToolError, placeholders
from agents.types.audience import ASK_ELSEWHERE, MEMBERS, Readers, may_read

PRIVATE = "**This comes from a private conversation.** Approving shares it with the whole workspace."


class Teaching(Queries):
    """A staged write holds all that will be stored, and as `after` the version that it follows."""

    def __init__(self, database: Database, readers: Readers | None = None) -> None:
        super().__init__(database)
        self.lessons, self.readers = Lessons(database), readers or Readers()

    async def seen_by(self, caller: Caller, kind: Kind) -> list[Lesson]:
        reader = await self.readers.of(caller)
        if not may_read(reader, MEMBERS):
            closed = f"The workspace's {kind}s are not open here"
            raise ToolError(f"{closed}, because {reader.reason}. {ASK_ELSEWHERE}")
        return await self.lessons.current(kind)

    async def admit(self, caller: Caller, kind: Kind, arguments: dict[str, Json]) -> dict[str, Lesson]:
        """Raises ToolError unless the caller may propose this. Returns what is in force, by name."""
        if caller.schedule:
            raise ToolError("A scheduled run cannot teach. Say in your answer what should be taught.")
        if placeholders.mentioned(arguments):
            raise ToolError(f"A {kind} cannot hold a placeholder. Teach it once that write has been sent.")
        return {lesson.name: lesson for lesson in await self.seen_by(caller, kind)}

    async def card(self, caller: Caller, arguments: dict[str, Json], head: str, body: str) -> Explanation:
        """Warnings come before the body, where a card that is too long is not cut."""
        private = [PRIVATE] if (await self.readers.of(caller)).is_private else []
        summary = "\n\n".join([head, *private, body])
        return Explanation(arguments=arguments, summary=summary, teaches=True)

    async def learn(
        self,
        caller: Caller,
        arguments: dict[str, Json],
        kind: Kind,
        name: str | None,
        content: Content | None,
    ) -> Lesson:
        approver, after = await self.approver(caller, arguments), arguments.get("after", 0)
        return await self.lessons.add(kind, name, content, after=after, author=caller.user, approver=approver)

    async def approver(self, caller: Caller, arguments: dict[str, Json]) -> str:
        """Who approved a card with just these arguments. Raises ToolError if nobody did."""
        if (approver := await self._approver(caller.run_id, arguments)) is None:
            raise ToolError(
                "Nothing is learned without a card. Ask for this in Slack, or with `dayshift ask`."
            )
        return approver

    @reads
    def _approver(self, db: Connection, run_id: str, arguments: dict[str, Json]) -> str | None:
        for row in db.execute(
            select(cards).filter_by(run_id=run_id).order_by(cards.c.expires_at.desc())
        ).all():
            card = stored_card(row)
            is_on_it = any(write.teaches and write.arguments == arguments for write in card.writes)
            is_asked = is_on_it and card.question.approves_writes
            if is_asked and card.decision and card.decision.action == "approve":
                return card.decision.user
        return None


class SavingTools(Builtin):
    """Tools whose method `save` only makes a card. Once that is approved, `store` does the saving."""

    is_housekeeping = True
    offers_data = False
    supplies_links = False
    reach = "workspace"

    async def store(self, caller: Caller, arguments: dict[str, Json]) -> str:
        raise NotImplementedError

    async def is_write(self, name: str, arguments: dict[str, Json], caller: Caller) -> bool:
        return name == "save"

    async def explain(self, name: str, arguments: dict[str, Json], caller: Caller) -> Explanation:
        if name != "save":  # A rule has made a write of a read.
            return Explanation(arguments=arguments, summary="")
        return Explanation.model_validate(await super().call(name, arguments, caller))

    async def call(self, name: str, arguments: dict[str, Json], caller: Caller) -> Json:
        if name == "save":
            return await self.store(caller, arguments)
        return await super().call(name, arguments, caller)


def check_room(kind: Kind, known: dict[str, Lesson]) -> None:
    if len(known) >= MOST[kind]:
        raise ToolError(f"The workspace has {MOST[kind]:,} {kind}s, the most it can keep. Remove one first.")


def as_shown(text: str) -> str:
    """What is stored must be what the card shows, and that has no secret and no invisible character."""
    spaced = re.sub(r"[^\S\n\t]", " ", "\n".join(text.splitlines()))
    cleaned: str = redact("".join(c for c in spaced if c.isprintable() or c in "\n\t"))
    return cleaned


def fenced(text: str, language: str = "") -> str:
    """As a code block, so that no link or formatting can hide a word."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def diff(before: str, after: str) -> str:
    lines = list(difflib.unified_diff(before.splitlines(), after.splitlines(), lineterm=""))[2:]
    return fenced("\n".join("…" if line.startswith("@@") else line for line in lines[1:]), "diff")
