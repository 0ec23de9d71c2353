"""The `tools` section of dayshift.yaml."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from agents.budget.settings import Dollars
from agents.settings import Id
from agents.toolbox import matching
from agents.types import Json, Settings
from agents.types.approvals import groups_among

MAX_APPROVALS = 10
MAX_CASES = 100
MAX_ARGUMENTS = 20


def _check_glob(glob: str) -> str:
    if "." not in glob and "*" not in glob:
        raise ValueError(f'this matches no tool, as names are server.tool. Write "{glob}.*" or "*.{glob}"')
    return glob


def _check_path(path: str) -> str:
    if not all(path.split(".")):
        raise ValueError("write an argument's name, or a path inside one, such as body.amount")
    return path


def _check_approval(rule: "ToolRule | Case") -> None:
    count, named = rule.approvals or 1, rule.approvers
    if rule.effect == "allow" and count > 1:
        raise ValueError("`effect: allow` asks nobody, so it cannot have `approvals`. Remove one of the two")
    if named and not groups_among(named) and count > len(set(named)):
        raise ValueError(
            f"{count} different people must approve, and `approvers` names {len(set(named))}. "
            "Name more people, or a user group"
        )


Glob = Annotated[str, AfterValidator(_check_glob)]
ArgumentPath = Annotated[str, AfterValidator(_check_path)]
Wanted = Annotated[Json, AfterValidator(matching.checked)]


class Case(Settings):
    """What holds in place of the rule's own keys for some arguments."""

    arguments: dict[ArgumentPath, Wanted] = Field(min_length=1, max_length=MAX_ARGUMENTS)
    """By name, or by a path such as `body.amount`: a value, a list of values, or a JSON Schema. All must
    match."""
    effect: Literal["allow", "write", "deny"] | None = None
    """Default: the rule's. A case that says who approves, or how many, always asks."""
    approvers: list[Id] | None = None
    """Default: the rule's."""
    approvals: int | None = Field(default=None, ge=1, le=MAX_APPROVALS)
    """Default: the rule's."""
    self_approval: bool | None = None
    """Default: the rule's."""

    @model_validator(mode="after")
    def _can_be_approved(self) -> Self:
        _check_approval(self)
        return self


class ToolRule(Settings):
    """What holds for the tools that a glob matches. For each key, the last rule that sets it wins."""

    effect: Literal["read", "write", "allow", "deny"] | None = None
    """With `allow`, a write is sent with no card. Default: read if the server marks the tool read-only,
    otherwise write."""
    channels: list[Id] | None = None
    """Ids of the only channels where the tool may be used."""
    users: list[Id] | None = None
    """Ids of the only people and user groups who may use it."""
    approvers: list[Id] | None = None
    """Ids of the people and user groups who may approve its writes."""
    approvals: int | None = Field(default=None, ge=1, le=MAX_APPROVALS)
    """How many different people must approve each write, up to 10. Default: 1."""
    self_approval: bool | None = None
    """Whether the requester's own approval counts. Default: `approvals.self_approval`."""
    when: list[Case] = Field(default_factory=list, max_length=MAX_CASES)
    """Up to 100 cases, by argument. The first that matches applies."""
    callers: list[Literal["code", "direct"]] | None = None
    """Whether it may be called from code, directly by the model, or both."""
    open_world: bool | None = None
    """Whether a read may open a URL that it is given, so that a made-up one needs a card. Default: what the
    server says, or else true."""
    price: Dollars | None = None
    """Dollars for each call, counted against the budgets."""

    @model_validator(mode="after")
    def _can_be_approved(self) -> Self:
        _check_approval(self)
        return self

    @property
    def people(self) -> list[str]:
        """Every person and user group that it names."""
        lists = [self.users, self.approvers, *(case.approvers for case in self.when)]
        return [id for ids in lists for id in ids or []]
