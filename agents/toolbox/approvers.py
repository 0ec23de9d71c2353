"""Who may approve what, and how many must."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache

from agents.toolbox.rules import Rule, Ruling, Terms
from agents.types import Allowance, Card, ToolError, Write
from agents.types.approvals import Approval, Need, groups_among, is_named


def _nobody(group: str) -> Collection[str]:
    return ()


@dataclass
class Approvers:
    """The lists change when the config is edited."""

    rule: Callable[[str], Rule]
    workspace: Sequence[str] = ()
    self_approval: bool = True
    teachers: Sequence[str] = ()
    admins: Sequence[str] = ()
    """Only those whom the config names."""
    members: Callable[[str], Collection[str]] = _nobody
    """Of a user group, as last seen. It says whom to show a card, and never whose click counts."""

    def may_teach(self, person: str, admin: bool, groups: Collection[str] = ()) -> bool:
        return admin or is_named(person, groups, self.teachers)

    # What the rules ask.

    def ruling(self, write: Write) -> Ruling:
        return _ruling(self.rule(write.tool), write)

    def asked_by(self, writes: Iterable[Write], granted: Iterable[str] = ()) -> list[Terms]:
        """The terms of writes, and of the tools that they give a schedule leave to call.

        No rule decides who teaches. A write that a rule allows asks only if nothing beside it does.
        """
        rule = cache(self.rule)
        every = [terms for w in writes if not w.teaches for terms in _ruling(rule(w.tool), w).terms]
        # A schedule's leave covers no write that needs several people, so one is enough to give it.
        for own in (rule(tool).own_terms for tool in sorted(granted)):
            is_as_written = own.effect == "write" and own.approvals == 1
            every.append(own if is_as_written else replace(own, effect="write", approvals=1, rule=""))
        return _asking(every)

    def asked_by_plan(self, allow: Iterable[Allowance]) -> list[Terms]:
        """The terms of every write that the allowances could cover."""
        return _asking([t for each in allow for t in self.rule(each.tool).for_call(each.arguments).terms])

    def check(self, asked: Collection[Terms], requester: str, *, teaches: bool = False) -> None:
        """Raise ToolError rather than post a card that nobody could approve."""
        lists = [self._named(terms) for terms in asked if self._is_simple(terms)]
        common = _common(lists)
        if lists and not common:
            raise ToolError("Nobody may approve the writes to all of these tools. Ask for them separately.")
        is_known = not groups_among([*self.teachers, *self.admins])
        if teaches and lists and is_known and not any(map(self._is_named_teacher, common)):
            raise ToolError(
                "Teaching has other approvers than the rest of these writes. Ask for it separately."
            )
        for terms in asked:
            need = self._need(terms, requester)
            people = {*need.approvers, *(self.admins if need.admins_approve else ())}
            people -= set() if need.self_approval else {requester}
            is_counted = not groups_among(people) and (self.admins or not need.admins_approve)
            if need.count > 1 and is_counted and len(people) < need.count:
                raise ToolError(
                    f"Nobody was asked, because the rule {terms.rule} needs {need.in_words}, and only "
                    f"{len(people)} could give one. Someone else must ask, or the config must name more."
                )

    # Who is asked.

    def address(self, card: Card) -> Card:
        """The card with its needs, as the config has them now. Only writes are counted by need."""
        asked = [*self.asked_by(card.writes, card.grants), *self.asked_by_plan(card.allow)]
        needs = self.needs(asked, card.requester, teaches=any(write.teaches for write in card.writes))
        named = list(dict.fromkeys(id for need in needs for id in need.approvers))
        return card.model_copy(
            update={
                "needs": needs if card.question.approves_writes or card.allow else [],
                "approvers": named,
                "admins_approve": any(need.admins_approve for need in needs),
                "self_approval": any(need.self_approval for need in needs),
                "members": {group: frozenset(self.members(group)) for group in groups_among(named)},
            }
        )

    def needs(self, asked: Collection[Terms], requester: str, *, teaches: bool = False) -> list[Need]:
        """Each is met by its own people. Simple lists become one, of those who are on them all."""
        simple = [self._need(terms, requester) for terms in asked if self._is_simple(terms)]
        if teaches:
            simple = self._with_teaching(simple, requester)
        elif common := _common([need.approvers for need in simple]):
            simple = [_as_one(simple, common)]
        defaults = [terms for terms in asked if self._is_default(terms)]
        others = [terms for terms in asked if not (self._is_simple(terms) or terms in defaults)]
        needs = _distinct([*simple, *(self._need(terms, requester) for terms in others)])
        if not (needs or defaults):
            return [self._need(Terms(), requester)]
        return self._with_defaults(needs, [self._need(terms, requester) for terms in defaults], requester)

    def _with_teaching(self, simple: list[Need], requester: str) -> list[Need]:
        if both := [id for id in _common([need.approvers for need in simple]) if self._is_named_teacher(id)]:
            merged = _as_one(simple, both)
            return [merged.model_copy(update={"self_approval": merged.self_approval and self.self_approval})]
        teachers = [id for id in self.teachers if self.self_approval or id != requester]
        return [*simple, Need(approvers=teachers, admins_approve=True, self_approval=self.self_approval)]

    @staticmethod
    def _with_defaults(needs: list[Need], defaults: list[Need], requester: str) -> list[Need]:
        """Whoever approves the rest of a card also approves its writes for which nobody is named."""
        barring = [need for need in defaults if not need.self_approval]
        if not needs:
            chosen = barring or defaults
            return [_as_one(chosen, chosen[0].approvers)]
        if not barring or any(need.count > 1 or not need.self_approval for need in needs):
            return needs
        others = list(dict.fromkeys(id for need in needs for id in need.approvers if id != requester))
        return [*needs, _as_one(barring, others)]

    # Whether what was given is enough.

    def is_met(self, write: Write, approvals: Collection[Approval], requester: str) -> bool:
        """Whether these approvals are all that the rules now ask for this write."""
        ruling = self.ruling(write)
        return all(
            self._is_met(terms, approvals, requester) for terms in ruling.terms if terms.effect != "allow"
        )

    def _is_met(self, terms: Terms, approvals: Collection[Approval], requester: str) -> bool:
        need = self._need(terms, requester)
        if self._is_default(terms):
            return any(need.self_approval or approval.user != requester for approval in approvals)
        return not need.missing(approvals, requester)

    def suits_standing_grant(self, write: Write) -> bool:
        """A schedule's leave was given by one of the tool's own approvers, and covers no more than that."""
        own = self.rule(write.tool).own_terms
        return all(
            terms.approvals == 1
            and set(self._named(terms)) == set(self._named(own))
            and self._allows_self(terms) >= self._allows_self(own)
            for terms in self.ruling(write).terms
            if terms.effect != "allow"
        )

    def _need(self, terms: Terms, requester: str) -> Need:
        """With nobody named, the requester approves; admins do what the requester alone cannot."""
        named, allows_self = self._named(terms), self._allows_self(terms)
        names = [id for id in named or [requester] if id and (allows_self or id != requester)]
        return Need(
            approvers=names,
            admins_approve=not names if terms.approvals == 1 else not named,
            count=terms.approvals,
            self_approval=allows_self,
            rules=[terms.rule] if terms.rule and terms.effect == "write" else [],
        )

    def _named(self, terms: Terms) -> list[str]:
        return list(terms.approvers or self.workspace)

    def _allows_self(self, terms: Terms) -> bool:
        return self.self_approval if terms.self_approval is None else terms.self_approval

    def _is_default(self, terms: Terms) -> bool:
        return terms.approvals == 1 and not self._named(terms)

    def _is_simple(self, terms: Terms) -> bool:
        """Whether it asks for one of some people who are named by id, whatever the arguments."""
        named = self._named(terms)
        return terms.approvals == 1 and not terms.is_case and bool(named) and not groups_among(named)

    def _is_named_teacher(self, id: str) -> bool:
        return self.may_teach(id, id in self.admins)


def _ruling(rule: Rule, write: Write) -> Ruling:
    """No rule allows a write that the host describes itself, or a read that opens a made-up address."""
    ruling = rule.for_call(write.replaced | write.arguments)
    if not (write.summary or write.teaches or write.opens_made_up_url):
        return ruling
    asking = [replace(t, effect="write", rule="") if t.effect == "allow" else t for t in ruling.terms]
    return replace(ruling, terms=asking)


def _asking(every: Iterable[Terms]) -> list[Terms]:
    distinct = list(dict.fromkeys(every))
    return [terms for terms in distinct if terms.effect == "write"] or distinct


def _common(lists: Sequence[Sequence[str]]) -> list[str]:
    return [id for id in lists[0] if all(id in ids for ids in lists)] if lists else []


def _as_one(needs: Sequence[Need], approvers: list[str]) -> Need:
    return Need(
        approvers=approvers,
        admins_approve=not approvers,
        self_approval=all(need.self_approval for need in needs),
        rules=list(dict.fromkeys(rule for need in needs for rule in need.rules)),
    )


def _distinct(needs: Iterable[Need]) -> list[Need]:
    """Needs that differ only in the rules that ask for them are one."""
    found: dict[str, Need] = {}
    for need in needs:
        key = need.model_dump_json(exclude={"rules"})
        rules = [*found[key].rules, *need.rules] if key in found else need.rules
        found[key] = need.model_copy(update={"rules": list(dict.fromkeys(rules))})
    return list(found.values())
