"""Who may approve a card, as the config has it today."""

from agents.toolbox.approvers import Approvers
from agents.toolbox.rules import Rule
from agents.toolbox.settings import ToolRule
from agents.types import Card, Write, now


def may_approve(workspace, rules=None, **stored):
    write = Write(number=1, tool="schedules.create", arguments={}, summary="Every day")
    card = Card(
        kind="writes", writes=[write], id="r.1", run_id="r", requester="ana", expires_at=now(), **stored
    )
    approvers = Approvers(
        lambda tool: Rule.merged({tool: ToolRule(approvers=(rules or {}).get(tool))}), workspace
    )
    card = approvers.address(card)
    return [who for who in ("ana", "old", "new", "admin") if card.may_decide(who, admin=who == "admin")]


def test_the_approvers_of_what_a_schedule_may_write_must_approve_it():
    assert may_approve([], {"crm.send": ["new"]}, grants=["crm.send"], approvers=["old"]) == ["new"]
    assert may_approve([], grants=["crm.send"], approvers=["old"]) == ["ana"]


def test_each_rules_own_people_approve_when_an_edit_has_left_nobody_in_common():
    assert may_approve(["old"], {"crm.send": ["new"]}, grants=["crm.send"]) == ["old", "new"]
