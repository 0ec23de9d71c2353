"""The card of a cell's staged writes."""

from collections import Counter
from itertools import groupby

from agents.actions.base import RunContext
from agents.cards.kind import Kind
from agents.cards.rows import count
from agents.cards.sending import send, without
from agents.endings import Ending
from agents.model.messages import Message
from agents.types import Decision


class WritesCard(Kind):
    @property
    def title(self) -> str:
        return "Approve this?" if self.rows_repeat_prose else f"Approve {count(len(self.card.writes))}?"

    @property
    def caption(self) -> str:
        """Rows may be cut, but every tool among them is named."""
        tools = Counter(write.tool for write in self.card.writes)
        tally = ", ".join(f"{times} \u00d7 `{tool}`" for tool, times in tools.items())
        return tally if len(self.card.writes) > 5 else ""

    @property
    def rows_repeat_prose(self) -> bool:
        return len(self.card.writes) == 1 and bool(self.card.writes[0].summary)

    @property
    def plain(self) -> str:
        return "\n".join(["These writes wait for approval:", *self.shared, *self.rows])

    def verdict(self, decision: Decision, name: str) -> str:
        if not (decision.action == "approve" and decision.leave_out):
            return super().verdict(decision, name)
        kept = {write.number for write in without(self.card.writes, set(decision.leave_out))}
        out = [row for row, write in enumerate(self.card.writes, 1) if write.number not in kept]
        return f"Approved by {name}, without row{'s' * (len(out) > 1)} {_ranges(out)}."

    async def approved(
        self, context: RunContext, decision: Decision, messages: list[Message]
    ) -> Ending | None:
        self.tell(context, messages, "The writes were approved. The host reports what became of each.")
        return await send(context, self.card, decision, messages)

    def rejected(self, context: RunContext, messages: list[Message]) -> Ending | None:
        context.state.refused += [write.tool for write in self.card.writes]
        said = "The writes were rejected and not sent. Do not try them again in any form. Say so briefly."
        return self._go_on_unapproved(context, messages, said)


def _ranges(rows: list[int]) -> str:
    runs = [[row for _, row in run] for _, run in groupby(enumerate(rows), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
