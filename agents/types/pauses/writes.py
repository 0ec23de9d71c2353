"""The pause at a cell's staged writes, and the base of every pause that holds writes."""

from collections import Counter
from collections.abc import Collection
from itertools import groupby
from typing import Literal, Self, cast

from pydantic import Field

from agents.types.base import Json
from agents.types.decisions import Decision, Write
from agents.types.origins import Origin
from agents.types.pauses.base import PausedRun
from agents.types.pauses.question import Question
from agents.types.pauses.rows import apart, count, gist_of

MAX_SAID = 1000
PRINTED = "Before these writes, the script printed:"
MADE_UP_URL = "No person or tool gave a web address here. Opening it sends all that it holds to that site."
HELD_BACK = (
    'A row marked "held back" was approved before, but no longer follows from the data. '
    "Approving sends it all the same."
)


def writes_without(writes: list[Write], numbers: Collection[int]) -> list[Write]:
    """The writes that remain when these go, and with them all that need their results."""
    gone = set(numbers)
    for write in writes:
        if write.needs & gone:
            gone.add(write.number)
    return [write for write in writes if write.number not in gone]


class HoldsWrites(Question):
    """A question with writes that are sent once it is approved."""

    writes: list[Write] = Field(default_factory=list)
    said: str = ""
    """The model's words beside the call that staged the writes. Nothing holds it to them."""
    printed: str = ""
    """The end of what a script printed before the writes, where that is not posted until they are sent."""
    grants: list[str] = Field(default_factory=list)
    """Tools that the writes give leave to call. Their approvers must approve too."""
    via: Literal["code", "direct"] = "code"
    """How the writes were made."""
    origin: Origin | None = None
    """The code that staged them. A direct call has none."""

    def explained(self, said: str, *, is_posted: bool = False) -> Self:
        if self.said or (is_posted and all(write.summary for write in self.writes)):
            return self
        said = said.strip()
        if len(said) > MAX_SAID:
            said = f"{said[:MAX_SAID]}\u2026"
        return self.model_copy(update={"said": said})

    def with_printed(self, printed: str) -> Self:
        ending = printed if len(printed) <= MAX_SAID else f"\u2026{printed[-MAX_SAID:]}"
        return self.model_copy(update={"printed": ending})

    @property
    def shared(self) -> list[str]:
        return apart(self.writes)[0]

    @property
    def rows(self) -> list[str]:
        return [f"{number}. {row}" for number, row in enumerate(apart(self.writes)[1], 1)]

    @property
    def gist(self) -> str:
        return gist_of(self.writes)


class WritesPause(HoldsWrites):
    kind: Literal["writes"] = "writes"

    approves_writes = True
    replaces_unsent = True

    @staticmethod
    def about(writes: list[Write], **fields: Json) -> "WritesPause":
        return cast(WritesPause, Question.about(writes, **fields))

    @property
    def title(self) -> str:
        return "Approve this?" if self.rows_repeat_prose else f"Approve {count(len(self.writes))}?"

    @property
    def caption(self) -> str:
        """Rows may be cut, but every tool among them is named."""
        said = self._warnings
        if len(self.writes) > 5:
            tools = Counter(write.tool for write in self.writes)
            said.append(", ".join(f"{times} \u00d7 `{tool}`" for tool, times in tools.items()))
        return " ".join(said)

    @property
    def _warnings(self) -> list[str]:
        said = [MADE_UP_URL] if any(write.opens_made_up_url for write in self.writes) else []
        return [*said, HELD_BACK] if any(write.is_held_back for write in self.writes) else said

    @property
    def rows_repeat_prose(self) -> bool:
        return len(self.writes) == 1 and bool(self.writes[0].summary) and not self.writes[0].is_held_back

    @property
    def plain(self) -> str:
        return "\n".join(["These writes wait for approval:", *self.shared, *self.rows, *self._warnings])

    def verdict(self, decision: Decision, name: str) -> str:
        if not (decision.action == "approve" and decision.leave_out):
            return super().verdict(decision, name)
        kept = {write.number for write in writes_without(self.writes, decision.leave_out)}
        left_out = [row for row, write in enumerate(self.writes, 1) if write.number not in kept]
        noun = "rows" if len(left_out) > 1 else "row"
        return f"Approved by {name}, without {noun} {_ranges(left_out)}."

    async def approved(self, run: PausedRun, decision: Decision) -> None:
        run.tell("The writes were approved. The host reports what became of each.")
        await run.send_writes()

    def rejected(self, run: PausedRun) -> None:
        run.refuse(write.tool for write in self.writes)
        run.tell("The writes were rejected and not sent. Do not try them again in any form. Say so briefly.")
        if run.is_script:
            if all(write.is_held_back for write in self.writes):
                run.stop("What was held back was not sent.")
            else:
                run.stop_script()


def _ranges(rows: list[int]) -> str:
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
