"""A pause that a person resolves: the words of its card, who may decide it, and what follows."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import ClassVar, Self

from agents.types.approvals import Approval, Need, is_named
from agents.types.base import Json, now
from agents.types.decisions import Decision, Write
from agents.types.pauses.base import Pause, PausedRun
from agents.types.requests import Request

NOT_APPROVED = "The card was not approved, and nothing on it was done."


@dataclass(frozen=True)
class Deciders:
    """The people who have a say in one card."""

    requester: str
    approvers: list[str]
    admins_approve: bool
    self_approval: bool = True
    needs: Sequence[Need] = ()
    """What the config asks. With none, any one of the approvers is enough."""
    members: Mapping[str, Collection[str]] = field(default_factory=dict)
    """Of the user groups among the approvers."""

    def groups_of(self, person: str) -> list[str]:
        return [group for group, members in self.members.items() if person in members]

    def names(self, person: str) -> bool:
        return is_named(person, self.groups_of(person), self.approvers)

    def is_barred(self, person: str) -> bool:
        return person == self.requester and not self.self_approval

    def may_approve(self, person: str, admin: bool) -> bool:
        if self.is_barred(person):
            return False
        if self.needs:
            approval = Approval(user=person, admin=admin, groups=self.groups_of(person))
            return any(need.accepts(approval, self.requester) for need in self.needs)
        return self.names(person) or (self.admins_approve and admin)


class Question(Pause):
    """What a run needs a person to decide. A `Card` shows it."""

    summary: str = ""

    buttons: ClassVar[dict[str, str]] = {
        "approve": "Approve",
        "changes": "Request changes",
        "reject": "Reject",
    }
    """The label of each decision. Where `changes` is one, the requester's next message makes it too."""
    button_styles: ClassVar[dict[str, str]] = {"approve": "primary", "reject": "danger"}
    goes_on_at: ClassVar[str] = "approve"
    """The decision that it waits for."""
    hears_plain_replies: ClassVar[bool] = False
    """Whether it is answered in words, which need not be addressed to the bot."""
    approves_writes: ClassVar[bool] = False
    """Whether approving it is what gives its writes leave to be sent."""
    refusal_says_who: ClassVar[bool] = False
    """Whether its `refusal` itself says who may decide. If not, a view adds their names."""
    replaces_unsent: ClassVar[bool] = False
    """Whether it takes the place of writes that an earlier card left unsent. If not, they wait for it."""

    @staticmethod
    def about(writes: list[Write], **fields: Json) -> "Question":
        """The question whether to send these writes."""
        summary = "\n\n".join(write.summary for write in writes if write.summary)
        return Question.model_validate({"kind": "writes", "summary": summary, "writes": writes, **fields})

    def explained(self, said: str, *, is_posted: bool = False) -> Self:
        """With the model's words, if its card has a use for them. `is_posted` if they can stand above it."""
        return self

    def expiry(self, usual: timedelta) -> datetime:
        """When time decides its card, if nobody has."""
        return now() + usual

    # The words of its card.

    @property
    def title(self) -> str:
        raise NotImplementedError

    @property
    def prose(self) -> str:
        """Markdown."""
        return self.summary

    @property
    def caption(self) -> str:
        """A line above the rows."""
        return ""

    @property
    def shared(self) -> list[str]:
        """What the rows have in common, and so leave out."""
        return []

    @property
    def rows(self) -> list[str]:
        return []

    @property
    def gist(self) -> str:
        """What it asks for, in one plain line for a notification."""
        return ""

    @property
    def rows_repeat_prose(self) -> bool:
        return False

    @property
    def plain(self) -> str:
        """The card as plain text."""
        return self.prose or self.title

    def verdict(self, decision: Decision, name: str) -> str:
        """Who decided what."""
        return {
            "approve": f"Approved by {name}.",
            "changes": f"{name} requested changes{': ' + decision.note if decision.note else '.'}",
            "reject": f"Rejected by {name}.",
            "expire": "Expired: nobody decided in time.",
            "void": f"Stopped by {name}.",
        }[decision.action]

    # Who may decide.

    def deciders(self, configured: Deciders) -> Deciders:
        """Given those whom the config names for it."""
        return configured

    def may_decide(self, deciders: Deciders, person: str, admin: bool, action: str) -> bool:
        """Approvers may do anything, and the requester and admins anything but approve."""
        is_requester = person == deciders.requester
        if action == "approve":
            return deciders.may_approve(person, admin)
        if action == "send":  # To send is to let a copy leave a private conversation.
            return is_requester
        if action == "answer":
            return False
        return is_requester or admin or deciders.names(person)

    def refusal(self, deciders: Deciders, decision: Decision) -> str:
        """For someone who may not decide."""
        if decision.action != "approve":
            return "Only the requester or an approver can decide this."
        if deciders.is_barred(decision.user):
            return "You cannot approve your own request."
        return "You are not an approver for this."

    def decision_in(self, message: Request) -> Decision | None:
        """What a later message of the requester's decides, if anything."""
        if "changes" in self.buttons and not message.plain_reply:
            return Decision(action="changes", user=message.user)
        return None

    # What follows a decision.

    async def resume(self, run: PausedRun, decision: Decision) -> None:
        if decision.action == "approve":
            await self.approved(run, decision)
        elif decision.action == "reject":
            self.rejected(run)
        elif decision.action == "changes":
            run.forget_refusals()
            run.tell(f"Nothing on the card was done: changes were requested. {decision.note}")
            if run.is_script:
                run.stop_script()
        elif decision.action == "expire":
            run.tell(NOT_APPROVED)
            run.stop("Nobody decided in time, so I have stopped. Ask again if you still need it.")
        else:
            run.tell(NOT_APPROVED)
            run.stop()

    async def approved(self, run: PausedRun, decision: Decision) -> None:
        raise NotImplementedError

    def rejected(self, run: PausedRun) -> None:
        run.tell(NOT_APPROVED)
        run.stop()
