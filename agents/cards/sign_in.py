"""The card of a personal connection that a run needs. It may also hold approved writes that wait for it."""

from functools import partial
from typing import ClassVar

from agents.actions.base import RunContext
from agents.cards.kind import Kind
from agents.cards.rows import count
from agents.cards.sending import carry_on
from agents.endings import Ending
from agents.model.messages import Message
from agents.types import Decision, keep_ends


class SignInCard(Kind):
    buttons: ClassVar[dict[str, str]] = {"connect": "Connect", "reject": "Stop"}
    """Connect decides nothing. The sign-in that it starts approves the card when it succeeds."""

    @property
    def title(self) -> str:
        return f"Connect {self.card.server}?"

    @property
    def prose(self) -> str:
        return f"To go on, I need you to sign in to {self.card.server}. I use your account only in this DM."

    @property
    def plain(self) -> str:
        return self.prose

    @property
    def caption(self) -> str:
        writes = len(self.card.writes)
        return f"Already approved, and waiting for the sign-in: {count(writes)}." if writes else ""

    @property
    def deciders(self) -> tuple[list[str], bool]:
        return [self.card.requester], False

    def verdict(self, decision: Decision, name: str) -> str:
        words = {"approve": f"Connected by {name}.", "reject": f"Stopped by {name}."}
        return words.get(decision.action) or super().verdict(decision, name)

    async def approved(
        self, context: RunContext, decision: Decision, messages: list[Message]
    ) -> Ending | None:
        tools = await context.steps.run("list tools", str, partial(self._tools, context))
        self.tell(
            context, messages, f"{self.card.server} is now connected. Carry on from where you were.{tools}"
        )
        return await carry_on(context, self.card, decision, messages)

    async def _tools(self, context: RunContext) -> str:
        """The system prompt was written before these could be listed."""
        entries = await context.gate.catalogue.entries(context.caller)
        if not (own := [entry for entry in entries if entry.server == self.card.server]):
            return ""
        lines = "\n".join(entry.signature + "  # write" * (entry.effect == "write") for entry in own)
        return (
            f" Import from tools.{own[0].stub.module} (find_tools has their docs):\n{keep_ends(lines, 4000)}"
        )

    def _is_barred(self, person: str) -> bool:
        return False
