"""The rules for one tool, merged, and what they say of one call."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any, Literal, Self

from pydantic import Field

from agents.toolbox import matching
from agents.toolbox.settings import Case, ToolRule
from agents.types import Json, Parameter, ToolError
from agents.types.approvals import joined

ABOUT_APPROVAL = ("approvals", "approvers", "self_approval")
Place = tuple[str | int, ...]
"""Under `tools` in the config: a glob, and then a key, or `when` and a position."""


class PlacedCase(Case):
    glob: str
    position: int
    """In its own rule's `when`, from 0."""

    @property
    def in_words(self) -> str:
        conditions = (f"{path} {_condition(wanted)}" for path, wanted in self.arguments.items())
        return f"`{self.glob}` when {joined(conditions)}"


@dataclass(frozen=True)
class Terms:
    """What one case, or the rule's own keys, ask of a write. None stands for the workspace's default."""

    effect: Literal["allow", "write", "deny"] = "write"
    approvers: tuple[str, ...] | None = None
    approvals: int = 1
    self_approval: bool | None = None
    rule: str = ""
    """The rule that asks, in words. Empty if none does."""
    places: tuple[Place, ...] = ()
    is_case: bool = False
    makes_write: bool = False
    """Whether it makes a write of a tool that otherwise reads."""


@dataclass(frozen=True)
class Ruling:
    terms: Sequence[Terms]
    """Those of every case that may apply. All of them hold, so the strictest decides."""
    undecided: Sequence[str] = ()
    """The arguments because of which there are several."""

    @property
    def is_allowed(self) -> bool:
        return all(terms.effect == "allow" for terms in self.terms)

    @property
    def denial(self) -> Terms | None:
        return next((terms for terms in self.terms if terms.effect == "deny"), None)

    def raise_if_denied(self, tool: str) -> None:
        if not (denial := self.denial):
            return
        which = f" ({denial.rule})" if denial.is_case else ""
        said = f"{tool} is denied with these arguments by the `tools` rules in the config{which}."
        if self.undecided and any(terms.effect != "deny" for terms in self.terms):
            names = joined(f"`{path}`" for path in self.undecided)
            said += f" Without a plain, known value for {names}, the strictest case applies. Give one."
        raise ToolError(said)


class Rule(ToolRule):
    """All the rules that match one tool."""

    when: list[PlacedCase] = Field(default_factory=list)  # type: ignore[assignment]
    set_by: dict[str, str] = Field(default_factory=dict)
    """The glob of the rule that set each key."""

    @classmethod
    def merged(cls, by_glob: Mapping[str, ToolRule]) -> "Rule":
        """The last rule wins, and its cases are tried first.

        Only an exception lifts a denial, or allows what a rule has named approvers for: a wider rule cannot.
        """
        keys: dict[str, Any] = {}
        set_by: dict[str, str] = {}
        cases: list[PlacedCase] = []
        denials: list[str] = []
        guards: list[str] = []
        for glob, rule in by_glob.items():
            own = rule.model_dump(exclude_unset=True, exclude={"when"})
            keys |= own
            set_by |= dict.fromkeys(own, glob)
            if rule.effect == "deny":
                denials.append(glob)
                cases = [case for case in cases if case.effect == "deny"]
            elif "effect" in own:
                denials = [denial for denial in denials if not _lies_within(glob, denial)]
            if rule.effect == "allow":
                guards = [guard for guard in guards if not _lies_within(glob, guard)]
            elif _asks(rule):
                guards.append(glob)
            is_exception = all(_lies_within(glob, denial) for denial in denials)
            placed = [
                PlacedCase.model_construct(**dict(case), glob=glob, position=position)
                for position, case in enumerate(rule.when)
                if is_exception or case.effect == "deny"
            ]
            cases = [*placed, *cases]
        if denials:
            keys["effect"], set_by["effect"] = "deny", denials[-1]
        elif guards and keys.get("effect") == "allow":
            del keys["effect"], set_by["effect"]
        return cls.model_construct(**keys, when=cases, set_by=set_by)

    def spelled_for(self, parameters: Sequence[Parameter]) -> Self:
        """With each argument under the name that is sent, where a case has the name that Python gives it."""
        keys = keys_by_name(parameters)

        def respelled(path: str) -> str:
            first, dot, rest = path.partition(".")
            return keys.get(first, first) + dot + rest

        cases = [
            case.model_copy(
                update={"arguments": {respelled(path): each for path, each in case.arguments.items()}}
            )
            for case in self.when
        ]
        return self.model_copy(update={"when": cases})

    @property
    def is_denied(self) -> bool:
        """Whatever the arguments are."""
        return self.effect == "deny" and all(case.effect in (None, "deny") for case in self.when)

    @property
    def says_if_it_writes(self) -> bool:
        """If not, the tool's server says."""
        return self.effect in ("read", "write")

    def for_call(self, arguments: dict[str, Json]) -> Ruling:
        """A case that may match counts along with the later ones, up to the first that does match."""
        terms: list[Terms] = []
        undecided: dict[str, None] = {}
        for case in self.when:
            answers = {path: matching.matches(path, each, arguments) for path, each in case.arguments.items()}
            answer = matching.all_of(answers.values())
            if answer is False:
                continue
            terms.append(self._terms_of(case))
            if answer:
                return Ruling(terms, list(undecided))
            undecided |= dict.fromkeys(path for path in answers if answers[path] is None)
        return Ruling([*terms, self.own_terms], list(undecided))

    @cached_property
    def own_terms(self) -> Terms:
        """Those of a call that no case matches."""
        effect = self.effect if self.effect in ("allow", "deny") else "write"
        deciding = ["effect"] if effect != "write" else ABOUT_APPROVAL
        places = tuple((self.set_by[key], key) for key in deciding if key in self.set_by)
        return Terms(
            effect=effect,
            approvers=tuple(self.approvers or ()) or None,
            approvals=self.approvals or 1,
            self_approval=self.self_approval,
            rule=joined(dict.fromkeys(f"`{glob}`" for glob, _ in places)),
            places=places,
        )

    def _terms_of(self, case: PlacedCase) -> Terms:
        own = self.own_terms
        effect = case.effect or own.effect
        if case.effect is None and own.effect == "allow" and _asks(case):
            effect = "write"
        inherited = [key for key in ABOUT_APPROVAL if key in self.set_by and getattr(case, key) is None]
        places: list[Place] = [(case.glob, "when", case.position)]
        if effect == "write":
            places += [(self.set_by[key], key) for key in inherited]
        return Terms(
            effect=effect,
            approvers=tuple(case.approvers or ()) or own.approvers,
            approvals=case.approvals or own.approvals,
            self_approval=own.self_approval if case.self_approval is None else case.self_approval,
            rule=case.in_words,
            places=tuple(places),
            is_case=True,
            makes_write=case.effect == "write",
        )


def keys_by_name(parameters: Sequence[Parameter]) -> dict[str, str]:
    """By its name in Python, the name under which each is sent, where no other is sent under the first."""
    sent = {parameter.key for parameter in parameters}
    return {parameter.name: parameter.key for parameter in parameters if parameter.name not in sent}


def _asks(rule: ToolRule | Case) -> bool:
    return bool(rule.approvers or rule.approvals or rule.self_approval is False)


def _lies_within(glob: str, other: str) -> bool:
    return fnmatchcase(glob.lower().replace("-", "_"), other.lower().replace("-", "_"))


BOUNDS = {
    "minimum": "at least",
    "maximum": "at most",
    "exclusiveMinimum": "over",
    "exclusiveMaximum": "under",
}


def _condition(wanted: Json) -> str:
    if isinstance(wanted, dict) and wanted and wanted.keys() <= BOUNDS.keys():
        return "is " + " and ".join(f"{BOUNDS[key]} {bound}" for key, bound in wanted.items())
    if isinstance(wanted, dict):
        return f"fits {json.dumps(wanted, ensure_ascii=False)}"
    values = wanted if isinstance(wanted, list) else [wanted]
    return "is " + joined((each if isinstance(each, str) else json.dumps(each) for each in values), "or")
