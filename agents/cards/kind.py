"""What every kind of card has: its words, who may decide it, and what follows a decision."""

from dataclasses import dataclass
from typing import ClassVar

from agents import endings
from agents.actions.base import RunContext
from agents.cards.rows import apart
from agents.endings import Ending
from agents.model.messages import Message, user
from agents.types import Card, Decision, Request, keep_ends


@dataclass(frozen=True)
class Kind:
    card: Card
    """As `Cards` gives it, with the approvers that the config names today."""

    buttons: ClassVar[dict[str, str]] = {
        "approve": "Approve",
        "changes": "Request changes",
        "reject": "Reject",
    }
    """The label of each decision. Where `changes` is one, the requester's next message makes it too."""
    hears_plain_replies: ClassVar[bool] = False

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def prose(self) -> str:
        """Markdown."""
        return self.card.summary

    @property
    def caption(self) -> str:
        """A line above the rows."""
        return ""

    @property
    def shared(self) -> list[str]:
        """What the rows have in common, and so leave out."""
        return apart(self.card)[0]

    @property
    def rows(self) -> list[str]:
        return [f"{number}. {row}" for number, row in enumerate(apart(self.card)[1], 1)]

    @property
    def rows_repeat_prose(self) -> bool:
        return False

    @property
    def plain(self) -> str:
        """The card as the terminal shows it."""
        return self.card.summary

    @property
    def deciders(self) -> tuple[list[str], bool]:
        """Who may approve, and whether admins may too."""
        return self.card.approvers, self.card.admins_approve

    def may_decide(self, person: str, admin: bool, action: str = "approve") -> bool:
        """Deciders may do anything, and the requester and admins anything but approve."""
        (named, admins), own = self.deciders, person == self.card.requester
        if action in ("send", "answer"):  # To send is to let a copy leave a private conversation.
            return own and action == "send"
        if action != "approve":
            return own or admin or person in named
        return not self._is_barred(person) and (person in named or (admins and admin))

    def refusal(self, decision: Decision) -> str:
        """For someone who may not decide."""
        if decision.action != "approve":
            return "Only the requester or an approver can decide this."
        if self._is_barred(decision.user):
            return "You cannot approve your own request."
        return "You are not an approver for this."

    def decision_in(self, message: Request) -> Decision | None:
        """What a later message of the requester's decides, if anything."""
        is_change = "changes" in self.buttons and not message.plain_reply
        return Decision(action="changes", user=message.user) if is_change else None

    def verdict(self, decision: Decision, name: str) -> str:
        """Who decided what."""
        return {
            "approve": f"Approved by {name}.",
            "changes": f"{name} requested changes{': ' + decision.note if decision.note else '.'}",
            "reject": f"Rejected by {name}.",
            "expire": "Expired: nobody decided in time.",
            "void": f"Stopped by {name}.",
        }[decision.action]

    async def resume(self, context: RunContext, messages: list[Message]) -> Ending | None:
        """Act on the decision and tell the model of it. Returns an ending if the run does not go on."""
        decision = self.card.decision
        assert decision, "only a decided card is resumed"
        if decision.action == "approve":
            return await self.approved(context, decision, messages)
        if decision.action == "reject":
            return self.rejected(context, messages)
        if decision.action == "changes":
            context.state.refused = []
            said = f"Nothing on the card was done: changes were requested. {decision.note}"
            return self._go_on_unapproved(context, messages, said)
        stopped = self._stop(context, messages)
        if decision.action == "expire":
            return endings.stopped(
                "Nobody decided in time, so I have stopped. Ask again if you still need it."
            )
        return stopped

    def decided_before(self, context: RunContext, messages: list[Message]) -> Ending:
        """In place of `resume`, when the record of an earlier decision is lost."""
        said = "The card had been decided before, and the record of what followed is lost. What it lists may "
        self.tell(context, messages, said + "have been done. Check before you do any of it again.")
        return endings.stopped(
            "That card had already been decided, but my records of what followed are gone, as happens when "
            "a backup is restored. What it lists may have been done, so I will not send any of it again."
        )

    async def approved(
        self, context: RunContext, decision: Decision, messages: list[Message]
    ) -> Ending | None:
        raise NotImplementedError

    def rejected(self, context: RunContext, messages: list[Message]) -> Ending | None:
        return self._stop(context, messages)

    def _is_barred(self, person: str) -> bool:
        return person == self.card.requester and not self.card.self_approval

    def tell(self, context: RunContext, messages: list[Message], said: str) -> None:
        about = keep_ends(context.request.text, 300)
        messages.append(user(f'[About the request "{about}"]\n{said}'.strip()))

    def _stop(self, context: RunContext, messages: list[Message]) -> Ending:
        self.tell(context, messages, "The card was not approved, and nothing on it was done.")
        return endings.stopped()

    def _go_on_unapproved(self, context: RunContext, messages: list[Message], said: str) -> Ending | None:
        self.tell(context, messages, said)
        return endings.stopped("Nothing was sent.") if context.state.scripted else None
