"""Who must approve something, and who has."""

import re
from collections.abc import Collection, Iterable

from pydantic import Field

from agents.types.base import Value

GROUP = re.compile(r"S[A-Z0-9]{2,}")


def groups_among(ids: Iterable[str]) -> set[str]:
    """Those that name a user group, and not one person."""
    return {id for id in ids if GROUP.fullmatch(id)}


def is_named(person: str, groups: Collection[str], ids: Collection[str]) -> bool:
    """Whether a list of ids names a person who is in these groups."""
    return person in ids or any(group in ids for group in groups)


class Approval(Value):
    """One person's click, with what they were at that moment."""

    user: str
    admin: bool = False
    groups: list[str] = Field(default_factory=list)
    leave_out: list[int] = Field(default_factory=list)


class Need(Value):
    """So many different people from among these must approve. A card is approved once each need is met."""

    approvers: list[str] = Field(default_factory=list)
    """People and user groups."""
    admins_approve: bool = False
    count: int = 1
    self_approval: bool = True
    rules: list[str] = Field(default_factory=list)
    """The `tools` rules that ask for it, in words."""

    def accepts(self, approval: Approval, requester: str) -> bool:
        if approval.user == requester and not self.self_approval:
            return False
        if self.admins_approve and approval.admin:
            return True
        return is_named(approval.user, approval.groups, self.approvers)

    def missing(self, approvals: Iterable[Approval], requester: str) -> int:
        """How many more people must approve."""
        people = {approval.user for approval in approvals if self.accepts(approval, requester)}
        return max(self.count - len(people), 0)

    @property
    def in_words(self) -> str:
        """What it asks for, but not of whom."""
        many = "1 approval" if self.count == 1 else f"{self.count} approvals"
        return many if self.self_approval else f"{many}, not counting the requester's"


def joined(names: Iterable[str], last: str = "and") -> str:
    """As in "Ana, Ben and Cy"."""
    *first, final = [*names] or [""]
    return f"{', '.join(first)} {last} {final}" if first else final
