"""Who may approve what."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from agents.toolbox.settings import ToolRule
from agents.types import Card, ToolError


@dataclass(frozen=True)
class Approvers:
    rule: Callable[[str], ToolRule]
    workspace: Sequence[str] = ()
    self_approval: bool = True

    def named(self, tools: Collection[str]) -> list[str] | None:
        """Those who may approve every one of these tools. None if the config names nobody."""
        lists = [names for tool in sorted({*tools}) if (names := self.rule(tool).approvers or self.workspace)]
        if not lists:
            return list(self.workspace) or None
        if common := [name for name in lists[0] if all(name in names for names in lists)]:
            return common
        raise ToolError(f"Nobody may approve all of {', '.join(sorted({*tools}))}. Ask for them separately.")

    def address(self, card: Card) -> Card:
        """Admins approve what nobody else can."""
        tools = [write.tool for write in card.writes] + [allowance.tool for allowance in card.allow]
        try:
            named = self.named([*tools, *(card.grants or [])])
        except ToolError:
            named = []
        names = [card.requester] if named is None else named
        if card.grants is None and any(write.summary for write in card.writes):
            # It was stored without the tools that its schedule would be allowed, so nobody can be added.
            names = [name for name in card.approvers if named is None or name in named]
        names = [name for name in names if name and (self.self_approval or name != card.requester)]
        return card.model_copy(
            update={"approvers": names, "admins_approve": not names, "self_approval": self.self_approval}
        )
