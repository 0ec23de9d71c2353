"""The kinds of pause, with no booted app: who may decide each, and how each is stored."""

from datetime import timedelta

import pytest
from pydantic import ValidationError

from agents.endings import Ending, asking
from agents.types import (
    KINDS,
    Allowance,
    AskPause,
    BudgetPause,
    Card,
    Ceiling,
    Decision,
    PlanPause,
    Question,
    SignInPause,
    WaitPause,
    Write,
    WritesPause,
    now,
)

WRITE = Write(number=1, tool="crm.send", arguments={"to": "Ben"})


def budget(scope, resets_in=None):
    resets_at = None if resets_in is None else now() + timedelta(hours=resets_in)
    return BudgetPause(ceiling=Ceiling(account="a", scope=scope, limit=10**6, resets_at=resets_at), amount=5)


QUESTIONS = {
    "writes": WritesPause(writes=[WRITE], said="As asked.", grants=["crm.call"], via="direct"),
    "plan": PlanPause(summary="Mail them", steps=["Read"], allow=[Allowance(tool="crm.send", count=2)]),
    "budget": budget("run"),
    "daily budget": budget("total_daily", resets_in=5),
    "yesterday's budget": budget("total_daily", resets_in=-5),
    "sign_in": SignInPause(server="crm", writes=[WRITE]),
    "question": AskPause(summary="Which?", options=["East", "West"]),
    "wait": WaitPause.lasting(60, "Until it is up"),
}
PEOPLE = ("requester", "approver", "admin", "other")
RULES = {
    "default": {"approvers": ["requester"]},
    "named": {"approvers": ["approver"]},
    "admins": {"approvers": [], "admins_approve": True},
    "not one's own": {"approvers": ["requester", "approver"], "self_approval": False},
}


def card_of(question, **rules):
    return Card(question=question, id="r.1", run_id="r", requester="requester", expires_at=now(), **rules)


@pytest.mark.parametrize(
    ("question", "rules", "action", "allowed"),
    [
        ("writes", "default", "approve", "requester"),
        ("writes", "named", "approve", "approver"),
        ("writes", "admins", "approve", "admin"),
        ("writes", "not one's own", "approve", "approver"),
        ("writes", "default", "reject", "requester admin"),
        ("writes", "named", "reject", "requester approver admin"),
        ("writes", "not one's own", "changes", "requester approver admin"),
        ("writes", "named", "send", "requester"),
        ("writes", "default", "answer", ""),
        ("plan", "named", None, "approver"),
        ("plan", "not one's own", "approve", "approver"),
        ("plan", "named", "changes", "requester approver admin"),
        ("budget", "named", "approve", "requester admin"),
        ("budget", "not one's own", "approve", "requester admin"),
        ("daily budget", "default", "approve", "admin"),
        ("daily budget", "named", "reject", "requester admin"),
        ("yesterday's budget", "named", "approve", "requester admin"),
        ("sign_in", "named", "approve", "requester"),
        ("sign_in", "admins", "approve", "requester"),
        ("sign_in", "not one's own", "approve", "requester"),
        ("sign_in", "named", "reject", "requester admin"),
        ("wait", "named", "approve", "requester admin"),
        ("wait", "not one's own", "approve", "requester admin"),
        ("wait", "named", "reject", "requester admin"),
        ("wait", "default", "answer", ""),
        ("question", "named", None, "requester"),
        ("question", "admins", "answer", "requester"),
        ("question", "default", "approve", ""),
        ("question", "default", "reject", ""),
        ("question", "default", "send", ""),
    ],
)
def test_who_may_decide(question, rules, action, allowed):
    card = card_of(QUESTIONS[question], **RULES[rules])
    assert [who for who in PEOPLE if card.may_decide(who, who == "admin", action)] == allowed.split()


@pytest.mark.parametrize(
    ("question", "rules", "action", "who", "refusal"),
    [
        ("writes", "named", "approve", "approver", None),
        ("writes", "named", "approve", "requester", "You are not an approver for this."),
        ("writes", "not one's own", "approve", "requester", "You cannot approve your own request."),
        ("plan", "named", "reject", "other", "Only the requester or an approver can decide this."),
        ("budget", "named", "approve", "other", "Only the person who asked, or an admin, can raise this run's budget of $1.00."),
        ("daily budget", "default", "approve", "requester", "Only an admin can raise the workspace's daily budget of $1.00."),
        ("question", "default", "approve", "requester", "This is a question. Pick an option, or reply to it."),
        ("question", "default", "answer", "other", "Only the person who asked can answer this."),
    ],
)  # fmt: skip
def test_a_refusal_says_why(question, rules, action, who, refusal):
    card = card_of(QUESTIONS[question], **RULES[rules])
    assert card.refusal(Decision(action=action, user=who)) == refusal


def test_the_tables_have_every_kind():
    assert {question.kind for question in QUESTIONS.values()} == set(KINDS)


@pytest.mark.parametrize("question", QUESTIONS.values(), ids=QUESTIONS)
def test_a_pause_is_read_back_as_its_own_class_from_a_step_and_from_a_card(question):
    assert Ending.model_validate_json(asking(question).model_dump_json()).question == question
    card = card_of(question, approvers=["approver"])
    stored = card.model_dump(mode="json")
    assert Card.model_validate(stored) == card
    assert stored.items() >= question.model_dump(mode="json").items() and "question" not in stored


def test_a_record_with_the_keys_of_every_kind_keeps_only_those_of_its_own():
    stored = {
        "kind": "plan",
        "summary": "Mail them",
        "steps": ["Read"],
        "allow": [],
        "options": [],
        "said": "",
    }
    stored |= {"writes": [], "server": "", "ceiling": None, "amount": 0, "approvers": [], "via": "code"}
    assert Question.model_validate(stored) == PlanPause(summary="Mail them", steps=["Read"])


def test_a_view_may_read_any_offered_member_of_any_card():
    card = card_of(Question(kind="question", summary="Which?"))
    assert isinstance(card.question, AskPause) and (card.kind, card.summary) == ("question", "Which?")
    assert (card.writes, card.steps, card.allow, card.ceiling, card.amount) == ([], [], [], None, 0)
    assert Card.about([WRITE]) == WritesPause(writes=[WRITE])


def test_a_kind_that_does_not_exist_is_refused_with_those_that_do():
    with pytest.raises(ValidationError, match="The kinds are: budget, plan, question, sign_in, wait, writes"):
        Ending.model_validate({"status": "needs_approval", "question": {"kind": "vote"}})


def test_two_kinds_cannot_share_a_tag():
    with pytest.raises(TypeError, match="'plan' is taken"):

        class Another(PlanPause):
            pass
